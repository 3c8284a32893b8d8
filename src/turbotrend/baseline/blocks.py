"""Rows at any rate become blocks of ten seconds, which are all that the later steps see."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from turbotrend.core.arrays import Floats, Ints, Singles
from turbotrend.core.channels import Signal
from turbotrend.core.compiled import kernel

BLOCK_S = 10.0
# What a block holds of each signal. The first three are NaN where it has no possible sample.
MEAN = 0  # with the highest and lowest sample pulled in to their neighbours, so that a spike does no harm
SPREAD = 1  # second highest less second lowest; -1 where every sample is the same
RISE = 2  # last sample less first
COUNT = 3  # of possible samples
IMPOSSIBLE = 4  # count of the others


@dataclass(frozen=True)
class Blocks:
    """Consecutive blocks of one flight. Ten seconds with no rows make no block."""

    signals: tuple[Signal, ...]
    seconds: Floats  # of each block's first row, since the log's
    known: Floats  # of the row that showed the block to be complete
    rows: Ints
    stats: Singles  # blocks × signals × (MEAN … IMPOSSIBLE)

    def with_signals(self, signals: tuple[Signal, ...]) -> Self:
        """`signals` are these, and then any number that have no samples."""
        if len(signals) == len(self.signals):
            return self
        nothing = np.tile(
            np.array([np.nan] * 3 + [0, 0], np.float32), (len(self.stats), len(signals) - len(self.signals), 1)
        )
        return replace(self, signals=signals, stats=np.concatenate([self.stats, nothing], axis=1))


@kernel
def block_starts(seconds: Floats, flight_start: float) -> Ints:
    """The rows that open a block. A row is in block ⌊(seconds − flight_start) / BLOCK_S⌋."""
    starts, count, last = np.empty(len(seconds), np.int64), 0, -1.0
    for row in range(len(seconds)):
        # The allowance keeps a time such as 19.999999999 from a 10 Hz clock in the block that it was meant for.
        number = np.floor((seconds[row] - flight_start) / BLOCK_S + 1e-6)
        if number != last:
            starts[count], count, last = row, count + 1, number
    return starts[:count]


def summarise(signals: tuple[Signal, ...], seconds: Floats, values: Floats, edges: Ints, possible: Floats) -> Blocks:
    """The blocks between consecutive `edges`. `values` is signals × rows, and `possible` has each signal's range."""
    stats = np.empty((len(edges) - 1, len(signals), 5), np.float32)
    _summarise(values, edges, possible, stats)
    known = seconds[np.minimum(edges[1:], len(seconds) - 1)]
    return Blocks(signals, seconds[edges[:-1]], known, edges[1:] - edges[:-1], stats)


@kernel
def _summarise(values: Floats, edges: Ints, possible: Floats, stats: Singles) -> None:
    """Fill `stats`, blocks × signals × (MEAN … IMPOSSIBLE). With a block's n possible samples sorted as x₁ ≤ … ≤ xₙ:

        MEAN = (x₂ + x₂ + x₃ + … + xₙ₋₁ + xₙ₋₁) / n        SPREAD = xₙ₋₁ − x₂

    With fewer than three, they are the plain mean and range.
    """
    for signal in range(len(values)):
        floor, ceiling = possible[signal, 0], possible[signal, 1]
        for block in range(len(edges) - 1):
            count = impossible = 0
            total = 0.0
            first = last = np.nan
            lowest = low = np.inf
            highest = high = -np.inf
            for value in values[signal, edges[block] : edges[block + 1]]:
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
            out = stats[block, signal]
            out[MEAN] = (total + (low - lowest) - (highest - high)) / count if count else np.nan
            out[SPREAD] = np.nan if count == 0 else -1.0 if highest == lowest else high - low
            out[RISE] = last - first
            out[COUNT] = count
            out[IMPOSSIBLE] = impossible
