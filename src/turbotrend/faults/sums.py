"""Running sums of a flight's residuals, from which the level, slope or ramp of any stretch costs a subtraction.

Time here is counted in admitted blocks, so it stands still while the engines idle.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.compiled import kernel

# For each signal, and last for the novelty: sums of the weight w, times powers of the time t and the residual r.
W, WT, WTT, WR, WTR = range(5)
WINDOWS = (6, 12, 24, 48, 96)  # blocks that a ramp may have lasted
REFERENCE_RATIO = 8  # a ramp is measured against so many times its length before it ...
LONGEST_REFERENCE = 160  # ... up to this many blocks
LOOK_BACK = WINDOWS[-1] + LONGEST_REFERENCE + 1
RAMP_OVERLAP = 3  # of the ramps that the noise is measured on
HOLD_BLOCKS = 6  # a signal that is missing for no longer is filled in
OUTLIER_BLOCKS = 3  # a jump that lasts no longer, such as oil pressure at zero g, is passed over
SMOOTHING = 0.25


@dataclass
class Sums:
    """The last rows of sums, (rows, signals + 1, W … WTR), and what is needed to go on."""

    rows: Floats
    count: int  # blocks admitted in this flight; the last row holds them all
    recent: Floats  # each signal's smoothed level, and for how many blocks it has been missing
    jumps: Ints  # blocks in a row that jumped

    @classmethod
    def empty(cls, signals: int) -> Self:
        return cls(np.zeros((1, signals + 1, 5)), 0, np.full((2, signals), np.nan), np.zeros(1, np.int64))

    def add(self, residuals: Floats, weights: Floats, novelty: Floats, gates: Floats) -> Ints:
        """Add a row for each block that is admitted, and return those blocks' places.

        `gates` is 2 × channels: the largest believable jump of a signal, and of its difference from its siblings.
        """
        kept = self.rows[-LOOK_BACK:]
        rows = np.empty((len(kept) + len(residuals), *kept.shape[1:]))
        rows[: len(kept)] = kept
        admitted = _add(residuals, weights, novelty, gates, self.count, self.recent, self.jumps, rows[len(kept) - 1 :])
        self.rows, self.count = rows[: len(kept) + len(admitted)], self.count + len(admitted)
        return admitted


@kernel
def _add(
    residuals: Floats,
    weights: Floats,
    novelty: Floats,
    gates: Floats,
    count: int,
    recent: Floats,
    jumps: Ints,
    rows: Floats,
) -> Ints:
    signals, channels = residuals.shape[1], gates.shape[1]
    admitted, added = np.empty(len(residuals), np.int64), 0
    moves = np.empty(channels)
    for block in range(len(residuals)):
        present, jumped = _moves(residuals[block], recent[0], gates, moves)
        jumps[0] = jumps[0] + 1 if jumped else 0
        if not present or 0 < jumps[0] <= OUTLIER_BLOCKS:
            continue
        time = float(count + added)
        for signal in range(signals + 1):
            value = novelty[block]
            if signal < signals:
                value, level = residuals[block, signal], recent[0, signal]
                recent[1, signal] = recent[1, signal] + 1 if np.isnan(value) else 0.0
                if recent[1, signal] > HOLD_BLOCKS:
                    level = np.nan
                if np.isnan(value):
                    move = moves[signal % channels]  # it moves as its siblings do, unless that may be their fault
                    value = level + move if abs(move) < gates[0, signal % channels] / 2 else np.nan
                recent[0, signal] = value if jumped or np.isnan(level) else level + SMOOTHING * (value - level)
            weight, value = (0.0, 0.0) if np.isnan(value) else (weights[block], value)
            before, after = rows[added, signal], rows[added + 1, signal]
            after[W], after[WT] = before[W] + weight, before[WT] + weight * time
            after[WTT] = before[WTT] + weight * time * time
            after[WR], after[WTR] = before[WR] + weight * value, before[WTR] + weight * time * value
        admitted[added] = block
        added += 1
    return admitted[:added]


@kernel
def _moves(residuals: Floats, levels: Floats, gates: Floats, moves: Floats) -> tuple[bool, bool]:
    """Set each channel's mean move from its level. Returns whether any signal is present, and whether any jumped."""
    present = jumped = False
    for channel in range(len(moves)):
        total, count, lowest, highest = 0.0, 0, np.inf, -np.inf
        for signal in range(channel, len(residuals), len(moves)):
            present |= not np.isnan(residuals[signal])
            move = residuals[signal] - levels[signal]
            if not np.isnan(move):
                total, count, lowest, highest = total + move, count + 1, min(lowest, move), max(highest, move)
        moves[channel] = total / max(count, 1)
        jumped |= max(highest, -lowest) > gates[0, channel] or highest - lowest > gates[1, channel]
    return present, jumped


@kernel
def fit_ramp(rows: Floats, row: int, count: int, length: int, heights: Floats) -> float:
    """Fit a level followed by a ramp over the last `length` of the flight's first `count` blocks, which `row` sums.

    Sets each signal's height at the ramp's end, NaN if it had a gap. Returns the variance that the heights
    would have in white noise of unit variance; infinite if the flight is too young.
    """
    reference = min(count - length, REFERENCE_RATIO * length, LONGEST_REFERENCE)
    if reference < min(length, 12):
        return np.inf
    now, onset, start = rows[row], rows[row - length], rows[row - length - reference]
    origin = count - length - 1.0
    weight = now[-1, W] - start[-1, W]
    w, wt, wtt = now[-1, W] - onset[-1, W], now[-1, WT] - onset[-1, WT], now[-1, WTT] - onset[-1, WTT]
    mean = (wt - origin * w) / weight
    spread = wtt - 2 * origin * wt + origin * origin * w - mean * mean * weight
    for signal in range(len(heights)):
        moment = now[signal, WTR] - onset[signal, WTR] - origin * (now[signal, WR] - onset[signal, WR])
        height = length * (moment - mean * (now[signal, WR] - start[signal, WR])) / spread
        heights[signal] = height if now[signal, W] - start[signal, W] > weight - 1e-6 else np.nan
    return float(length * length / spread)


@kernel
def mean_of(rows: Floats, row: int, blocks: int, means: Floats) -> None:
    """Set each signal's mean over the `blocks` up to `row`, or as many as there are; NaN if it has none."""
    now, before = rows[row], rows[max(row - blocks, 0)]
    for signal in range(len(means)):
        weight = now[signal, W] - before[signal, W]
        means[signal] = (now[signal, WR] - before[signal, WR]) / weight if weight > 1e-6 else np.nan


@kernel
def novelty_of(rows: Floats, row: int, blocks: int) -> float:
    return float((rows[row, -1, WR] - rows[row - blocks, -1, WR]) / (rows[row, -1, W] - rows[row - blocks, -1, W]))


@kernel
def every_ramp(rows: Floats, length: int) -> Floats:
    """A whole flight's ramps of one length, overlapping, each scaled to the same variance: ramps × signals."""
    stride = length // RAMP_OVERLAP
    heights = np.full((len(rows) // stride + 1, rows.shape[1] - 1), np.nan)
    for row in range(0, len(rows), stride):
        variance = fit_ramp(rows, row, row, length, heights[row // stride])
        for signal in range(heights.shape[1]):
            heights[row // stride, signal] /= np.sqrt(variance)
    return heights


# A flight in brief, for each signal and last for the novelty.
LEVEL, CHANGE, COVERAGE = range(3)
MIN_COVERAGE = 0.3
MIN_CHANGE_BLOCKS = 12


@kernel
def summarise(row: Floats, count: int) -> Floats:
    """(LEVEL … COVERAGE) × (signals + 1) from a row of sums. The novelty's coverage is the flight's whole weight."""
    summary = np.full((3, len(row)), np.nan)
    for signal in range(len(row)):
        w, wt, wtt, wr, wtr = row[signal, W], row[signal, WT], row[signal, WTT], row[signal, WR], row[signal, WTR]
        summary[COVERAGE, signal] = w / row[-1, W]
        if summary[COVERAGE, signal] >= MIN_COVERAGE:
            summary[LEVEL, signal] = wr / w
        if summary[COVERAGE, signal] > 0.9 and count >= MIN_CHANGE_BLOCKS:
            summary[CHANGE, signal] = count * (wtr - wt * wr / w) / (wtt - wt * wt / w)
    summary[COVERAGE, -1] = row[-1, W]
    return summary
