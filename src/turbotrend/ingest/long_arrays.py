"""Work on long columns that never holds one twice."""

from typing import TypeVar

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Ints

K = TypeVar("K")

_ROWS_AT_ONCE = 1 << 18  # rows


class GrowingArray:
    """A column that is gathered batch by batch."""

    def __init__(self) -> None:
        self.values: Floats = np.empty(0)

    def add(self, batch: Floats) -> None:
        rows_before = len(self.values)
        if not rows_before:
            self.values = np.array(batch, dtype=np.float64)
            return
        # The system grows a large block by mapping more pages to it, so this copies nothing.
        self.values.resize(rows_before + len(batch), refcheck=False)
        self.values[rows_before:] = batch


def keep_rows(columns: dict[K, Floats], rows: Ints | Bools) -> None:
    """Replace the columns by these rows of them, one column at a time."""
    for key in columns:
        columns[key] = columns[key][rows]


def steps_outside(times: Floats, low: float, high: float) -> Ints:
    """The rows from which the step to the next is not within `low` to `high`, or is not known."""
    if len(times) > _ROWS_AT_ONCE + 1:
        starts = range(0, len(times) - 1, _ROWS_AT_ONCE)
        return np.concatenate(
            [start + steps_outside(times[start : start + _ROWS_AT_ONCE + 1], low, high) for start in starts]
        )
    steps = times[1:] - times[:-1]
    return (~((steps >= low) & (steps <= high))).nonzero()[0]


def shift_runs(times: Floats, shifts: Floats, starts: Ints) -> None:
    """Add `shifts[0]` to the rows before `starts[0]`, and each later shift from its start on, in place."""
    for shift, run in zip(shifts.tolist(), np.split(times, starts), strict=True):
        run += shift


def last_true(rows: Bools) -> int:
    """The number of the last row that is True, or of the very last if none is."""
    return len(rows) - 1 - int(np.argmax(rows[::-1]))


def neighbours(known: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """For each of `rows`, the nearest `known` row above and below. Past an end of `known`, both are that end."""
    after = np.searchsorted(known, rows)
    return known[np.maximum(after - 1, 0)], known[np.minimum(after, len(known) - 1)]


def rows_by_code(codes: Ints) -> list[Ints]:
    """The rows that have each code, from the lowest code up."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
