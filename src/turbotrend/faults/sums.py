"""Running sums of a flight's residuals, from which the level, slope or ramp of any part of it costs a subtraction.

Time t is counted in admitted blocks, so it stands still while the engines idle. A block has a weight w and a value r.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from turbotrend.core.arrays import Floats, Ints, Records
from turbotrend.core.compiled import bare_piece, brief_kernel, piece

# Each field is the sum of the product that it names: `wtr` is Σ w · t · r.
SUMS = np.dtype([(product, "f8") for product in ("w", "wt", "wtt", "wr", "wtr")])

RAMP_BLOCKS = (6, 12, 24, 48, 96)  # that a ramp may have lasted
REFERENCE_RATIO = 8  # a ramp is measured against so many times its length before it ...
SHORTEST_REFERENCE, LONGEST_REFERENCE = 12, 160  # ... within these blocks; a shorter ramp needs only its own length
KEPT_ROWS = RAMP_BLOCKS[-1] + LONGEST_REFERENCE + 1
RAMP_VARIANCE = 3.0  # in white noise of unit variance, that of a ramp's height is about this over its length
NO_WEIGHT = 1e-6  # what rounding may leave of a difference of weights that is zero
FILLED_BLOCKS = 6  # a signal that is missing for no longer is filled in
OUTLIER_BLOCKS = 3  # a jump that lasts no longer, such as oil pressure at zero g, is passed over
SMOOTHING = 0.25  # the weight of the newest block in the level that a jump is measured from


class JumpLimits(NamedTuple):
    """For each channel, in %: the most that a healthy residual moves from one block to the next but one."""

    alone: Floats
    from_siblings: Floats


class SumRows(NamedTuple):
    """Row k holds `SUMS` over the flight's blocks up to the k-th of those that are kept."""

    signals: Records  # rows × S
    novelty: Records  # rows. It is never missing, so its `w` is the blocks' whole weight
    conditions: Records  # rows × the baseline's conditions


@dataclass
class RunningSums:
    rows: SumRows  # the last holds all of the flight so far
    count: int  # of blocks admitted in this flight
    levels: Floats  # each signal's recent residual, smoothed
    missing: Ints  # for how many blocks each signal has been missing
    jumped: int  # how many blocks in a row have jumped

    @classmethod
    def empty(cls, signals: int, conditions: int) -> Self:
        return cls(no_sums(signals, conditions), 0, np.full(signals, np.nan), np.zeros(signals, np.int64), 0)

    def row_of(self, count: int) -> int:
        """The row that holds the flight's first `count` blocks."""
        return row_before(self.rows, self.count - count)

    def up_to(self, count: int) -> SumRows:
        """The rows as they were after the flight's first `count` blocks."""
        end = self.row_of(count) + 1
        return self.rows if count == self.count else SumRows(*(part[:end] for part in self.rows))

    def copy_of(self, count: int) -> SumRows:
        """A copy of just the row that holds the flight's first `count` blocks."""
        row = self.row_of(count)
        return SumRows(*(part[row : row + 1].copy() for part in self.rows))

    def add(self, residuals: Floats, weights: Floats, novelty: Floats, conditions: Floats, limits: JumpLimits) -> Ints:
        """Add a row for each block that is admitted, and return those blocks' places. Blocks are the first axis."""
        blocks = residuals, weights, novelty, conditions
        admitted, self.rows, self.jumped = _add_blocks(
            self.rows, self.count, *blocks, limits, self.levels, self.missing, self.jumped
        )
        self.count += len(admitted)
        return admitted


@piece
def row_before(rows: SumRows, blocks: int) -> int:
    """The row that holds all of the flight so far but its last so many blocks."""
    return len(rows.novelty) - 1 - blocks


def no_sums(signals: int, conditions: int) -> SumRows:
    """The one row of a flight that has no block yet."""
    return SumRows(np.zeros((1, signals), SUMS), np.zeros(1, SUMS), np.zeros((1, conditions), SUMS))


@brief_kernel
def _add_blocks(
    rows: SumRows,
    count: int,
    residuals: Floats,
    weights: Floats,
    novelty: Floats,
    conditions: Floats,
    limits: JumpLimits,
    levels: Floats,
    missing: Ints,
    jumped: int,
) -> tuple[Ints, SumRows, int]:
    """Returns the places of the blocks that are admitted, the `rows` with one more for each, and the new `jumped`.

    `levels` and `missing` are those of `RunningSums`, and are brought up to date.
    """
    admitted, values, jumped = _admit(residuals, limits, levels, missing, jumped)
    of_novelty = _extended(rows.novelty.reshape(-1, 1), novelty.reshape(-1, 1), weights, admitted, count)
    extended = SumRows(
        _extended(rows.signals, values, weights, admitted, count),
        of_novelty.reshape(len(of_novelty)),
        _extended(rows.conditions, conditions, weights, admitted, count),
    )
    return admitted, extended, jumped


@piece
def _extended(rows: Records, values: Floats, weights: Floats, admitted: Ints, count: int) -> Records:
    """The last KEPT_ROWS of `rows`, and one more for each `admitted` block.

    `values` is blocks × columns, and `count` blocks have been admitted before these.
    """
    kept, columns = min(len(rows), KEPT_ROWS), rows.shape[1]
    extended = np.empty((kept + len(admitted), columns), SUMS)
    for row in range(kept):
        for column in range(columns):
            extended[row, column] = rows[len(rows) - kept + row, column]
    for number, block in enumerate(admitted):
        t, row = float(count + number), kept + number
        for column in range(columns):
            w, r = (0.0, 0.0) if np.isnan(values[block, column]) else (weights[block], values[block, column])
            before, after = extended[row - 1, column], extended[row, column]
            after.w, after.wt, after.wtt = before.w + w, before.wt + w * t, before.wtt + w * t * t
            after.wr, after.wtr = before.wr + w * r, before.wtr + w * t * r
    return extended


@piece
def _admit(
    residuals: Floats, limits: JumpLimits, levels: Floats, missing: Ints, jumped: int
) -> tuple[Ints, Floats, int]:
    """Returns the blocks that are neither empty nor brief jumps, `residuals` with brief gaps filled, and `jumped`."""
    channels = len(limits.alone)
    admitted = np.empty(len(residuals), np.int64)
    values = np.empty(residuals.shape)
    added = 0
    moves = np.empty(channels)
    for block in range(len(residuals)):
        present, jumps = _find_moves(residuals, block, levels, limits, moves)
        jumped = jumped + 1 if jumps else 0
        if not present or 0 < jumped <= OUTLIER_BLOCKS:
            continue
        for signal in range(len(levels)):
            value, channel = residuals[block, signal], signal % channels
            missing[signal] = missing[signal] + 1 if np.isnan(value) else 0
            level = np.nan if missing[signal] > FILLED_BLOCKS else levels[signal]
            # A missing signal moves as its siblings do, unless their move is so large that it may be their fault.
            if np.isnan(value) and abs(moves[channel]) < limits.alone[channel] / 2:
                value = level + moves[channel]
            levels[signal] = value if jumps or np.isnan(level) else level + SMOOTHING * (value - level)
            values[block, signal] = value
        admitted[added] = block
        added += 1
    return admitted[:added], values, jumped


@bare_piece
def _find_moves(residuals: Floats, block: int, levels: Floats, limits: JumpLimits, moves: Floats) -> tuple[bool, bool]:
    """Set each channel's mean move from its level. Returns whether any signal is present, and whether any jumps."""
    present = jumps = False
    for channel in range(len(moves)):
        total, count, lowest, highest = 0.0, 0, np.inf, -np.inf
        for signal in range(channel, len(levels), len(moves)):
            present |= not np.isnan(residuals[block, signal])
            move = residuals[block, signal] - levels[signal]
            if not np.isnan(move):
                total = total + move
                count = count + 1
                lowest = min(lowest, move)
                highest = max(highest, move)
        moves[channel] = total / max(count, 1)
        jumps |= max(highest, -lowest) > limits.alone[channel] or highest - lowest > limits.from_siblings[channel]
    return present, jumps


@brief_kernel
def mean_between(earlier: Any, later: Any) -> float:
    """The weighted mean of the blocks that `later` sums and `earlier` does not; NaN if there are none."""
    weight = later.w - earlier.w
    return float((later.wr - earlier.wr) / weight) if weight > NO_WEIGHT else np.nan


@brief_kernel
def find_means(columns: Records, row: int, blocks: int, means: Floats) -> None:
    """Set each column's mean over the `blocks` up to `row`."""
    for column in range(len(means)):
        means[column] = mean_between(columns[row - blocks, column], columns[row, column])


@brief_kernel
def fit_ramp(rows: SumRows, row: int, count: int, available: int, length: int, heights: Floats) -> tuple[float, float]:
    """Fit a level, and then a ramp over the last `length` of the `count` blocks that `row` holds.

    No more than the last `available` blocks are used, nor any before a signal's gap that leaves enough.
    With x = max(t − onset, 0), by weighted least squares,

        height = length · Σ w (x − x̄) r / Σ w (x − x̄)²

    Sets each signal's height, NaN if it had a gap. Returns the variance of a height in white noise of unit variance,
    which is infinite if too few blocks are available, and the height of the same ramp in the novelty.
    """
    reference = reference_for(length, available)
    if reference < min(length, SHORTEST_REFERENCE):
        return np.inf, 0.0
    reference = gapless_reference(rows, row, length, reference)
    onset_row = row - length
    first_row = row - length - reference
    onset = count - length - 1.0
    now, before = rows.novelty[row], rows.novelty[onset_row]
    weight = now.w - rows.novelty[first_row].w
    w, wt, wtt = now.w - before.w, now.wt - before.wt, now.wtt - before.wtt
    mean_x = (wt - onset * w) / weight
    spread = wtt - 2 * onset * wt + onset * onset * w - mean_x * mean_x * weight
    for signal in range(len(heights)):
        first, last = rows.signals[first_row, signal], rows.signals[row, signal]
        moment = _centred_moment(first, rows.signals[onset_row, signal], last, onset, mean_x)
        heights[signal] = length * moment / spread if not has_gap(rows, signal, first_row, row) else np.nan
    novelty_moment = _centred_moment(rows.novelty[first_row], before, now, onset, mean_x)
    return float(length * length / spread), float(length * novelty_moment / spread)


@bare_piece
def reference_for(length: int, available: int) -> int:
    """How many blocks before a ramp of this length it is measured against, of the `available` ones that end with it."""
    return min(available - length, REFERENCE_RATIO * length, LONGEST_REFERENCE)


@bare_piece
def gapless_reference(rows: SumRows, row: int, length: int, reference: int) -> int:
    """The `reference`, halved until it leaves out the gaps of all signals that are whole in the shortest one.

    One engine often reaches its power before the other. That must not cost the comparison between them for long.
    """
    shortest = min(length, SHORTEST_REFERENCE)
    onset = row - length
    for signal in range(rows.signals.shape[1]):
        if has_gap(rows, signal, onset - shortest, row):
            continue
        while has_gap(rows, signal, onset - reference, row):
            reference = max(reference // 2, shortest)
    return reference


@bare_piece
def has_gap(rows: SumRows, signal: int, first_row: int, row: int) -> bool:
    """Whether a signal is missing from any block between these two rows."""
    whole = rows.novelty[row].w - rows.novelty[first_row].w
    return bool(rows.signals[row, signal].w - rows.signals[first_row, signal].w < whole - NO_WEIGHT)


@bare_piece
def _centred_moment(first: Any, at_onset: Any, last: Any, onset: float, mean_x: float) -> float:
    """Σ w (x − x̄) r."""
    return float(last.wtr - at_onset.wtr - onset * (last.wr - at_onset.wr) - mean_x * (last.wr - first.wr))
