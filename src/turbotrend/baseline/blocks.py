"""Rows at any rate become blocks of ten seconds, which are all that the later steps see."""

from dataclasses import dataclass, replace
from io import BufferedIOBase, RawIOBase
from typing import Any, Self

import numpy as np

from turbotrend.core.arrays import Floats, Ints, Records
from turbotrend.core.channels import Signal
from turbotrend.core.compiled import bare_piece, kernel

BLOCK_S = 10.0
CLOCK_ROUNDING = 1e-6  # blocks: keeps a time such as 19.999999999 s in the block that it was meant for
# What a block holds of each signal, in its unit. The first three are NaN where it has no possible sample.
STATS = np.dtype(
    [
        ("mean", "f4"),  # with the highest and lowest sample pulled in to their neighbours, so a spike does no harm
        ("spread", "f4"),  # second highest less second lowest; -1 where every sample is the same
        ("rise", "f4"),  # last sample less first
        ("count", "i4"),  # of possible samples
        ("impossible", "i4"),  # count of the others
    ]
)
NO_SAMPLES = np.array((np.nan, np.nan, np.nan, 0, 0), STATS)


@dataclass(frozen=True)
class Blocks:
    """Consecutive blocks of one flight. Ten seconds with no rows make no block."""

    signals: tuple[Signal, ...]
    seconds: Floats  # of each block's first row, since the log's
    known: Floats  # of the row that showed the block to be complete
    rows: Ints
    stats: Records  # blocks × signals, of STATS

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(array.nbytes for array in (self.seconds, self.known, self.rows, self.stats))

    def write(self, file: BufferedIOBase) -> None:
        """Write only the numbers, as they lie in memory."""
        for array in (self.seconds, self.known, self.rows, self.stats):
            file.write(array.data)

    @classmethod
    def read(cls, file: RawIOBase, signals: tuple[Signal, ...], count: int) -> Self:
        """Read `count` blocks that `write` has written."""
        seconds, known, rows = np.empty(count), np.empty(count), np.empty(count, np.int64)
        stats = np.empty((count, len(signals)), STATS)
        for array in (seconds, known, rows, stats):
            file.readinto(array.data)
        return cls(signals, seconds, known, rows, stats)

    def with_signals(self, signals: tuple[Signal, ...]) -> Self:
        """These blocks with empty columns added. `signals` must begin with the ones that they have."""
        if len(signals) == len(self.signals):
            return self
        nothing = np.full((len(self.stats), len(signals) - len(self.signals)), NO_SAMPLES)
        return replace(self, signals=signals, stats=np.concatenate([self.stats, nothing], axis=1))


NO_BLOCKS = Blocks((), np.zeros(0), np.zeros(0), np.zeros(0, np.int64), np.zeros((0, 0), STATS))


@kernel
def make_blocks(
    seconds: Floats, values: Floats, flight_start: float, possible: Floats, peaks: Floats, with_last: bool
) -> tuple[Floats, Floats, Ints, Records, int]:
    """The arrays of `Blocks`, and the row that opens the last block. That is unfinished, and given only `with_last`.

    A row is in block ⌊(seconds − flight_start) / BLOCK_S⌋. `values` is signals × rows, of which there is at least one,
    and `possible` is signals × (lowest, highest). `peaks` is raised to each signal's highest possible sample.
    """
    edges, count, current = np.empty(len(seconds) + 1, np.int64), 0, -1.0
    for row in range(len(seconds)):
        number = np.floor((seconds[row] - flight_start) / BLOCK_S + CLOCK_ROUNDING)
        if number != current or row == 0:
            edges[count], count, current = row, count + 1, number
    edges[count] = len(seconds)

    began, known, rows = np.empty(count), np.empty(count), np.empty(count, np.int64)
    for block in range(count):
        first, end = edges[block], edges[block + 1]
        began[block] = seconds[first]
        known[block] = seconds[min(end, len(seconds) - 1)]
        rows[block] = end - first
    stats = np.empty((count, len(values)), STATS)
    _summarise_all(values, edges, possible, stats, peaks)
    given = count if with_last else count - 1
    return began[:given], known[:given], rows[:given], stats[:given], edges[count - 1]


@bare_piece
def _summarise_all(values: Floats, edges: Ints, possible: Floats, stats: Records, peaks: Floats) -> None:
    """Fill `stats` and raise `peaks`. Block k has the rows from `edges`[k] up to `edges`[k + 1]."""
    for signal in range(len(values)):
        floor, ceiling, peak = possible[signal, 0], possible[signal, 1], -np.inf
        for block in range(len(stats)):
            samples = values[signal, edges[block] : edges[block + 1]]
            peak = max(peak, _summarise(samples, floor, ceiling, stats[block, signal]))
        if peak > -np.inf and not peaks[signal] >= peak:
            peaks[signal] = peak


@bare_piece
def _summarise(samples: Floats, floor: float, ceiling: float, stats: Any) -> float:
    """Fill one record of STATS, and return the highest possible sample. With the n of those sorted as x₁ ≤ … ≤ xₙ:

        mean = (x₂ + x₂ + x₃ + … + xₙ₋₁ + xₙ₋₁) / n        spread = xₙ₋₁ − x₂

    With fewer than three, they are the plain mean and range.
    """
    count = impossible = 0
    total = 0.0
    first = last = np.nan
    lowest = low = np.inf
    highest = high = -np.inf
    for value in samples:
        if floor <= value <= ceiling:
            first = value if count == 0 else first
            last = value
            count += 1
            total += value
            low, lowest = min(low, max(lowest, value)), min(lowest, value)
            high, highest = max(high, min(highest, value)), max(highest, value)
        elif not np.isnan(value):
            impossible += 1
    if count < 3:
        low, high = lowest, highest
    stats.mean = (total + (low - lowest) - (highest - high)) / count if count else np.nan
    stats.spread = np.nan if count == 0 else -1.0 if highest == lowest else high - low
    stats.rise, stats.count, stats.impossible = last - first, count, impossible
    return highest
