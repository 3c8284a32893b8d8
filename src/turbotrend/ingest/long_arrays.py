"""Work on long columns that never holds one twice."""

from typing import TypeVar

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Ints

K = TypeVar("K")

_PIECE = 1 << 18  # rows


class GrowingArray:
    """A column that is gathered batch by batch."""

    def __init__(self) -> None:
        self.values: Floats = np.empty(0)

    def add(self, batch: Floats) -> None:
        held = len(self.values)
        if not held:
            self.values = np.array(batch, dtype=np.float64)
            return
        # The system grows a large block by mapping more pages to it, so this copies nothing.
        self.values.resize(held + len(batch), refcheck=False)
        self.values[held:] = batch


def keep_rows(columns: dict[K, Floats], rows: Ints | Bools) -> None:
    """Replace the columns by these rows of them, one column at a time."""
    for key in columns:
        columns[key] = columns[key][rows]


def steps_outside(times: Floats, low: float, high: float) -> Ints:
    """The rows from which the step to the next is not within `low` to `high`, or is not known."""
    if len(times) > _PIECE + 1:
        starts = range(0, len(times) - 1, _PIECE)
        return np.concatenate([start + steps_outside(times[start : start + _PIECE + 1], low, high) for start in starts])
    steps = times[1:] - times[:-1]
    return (~((steps >= low) & (steps <= high))).nonzero()[0]


def shift_runs(times: Floats, shifts: Floats, starts: Ints) -> None:
    """Add `shifts[0]` to the rows before `starts[0]`, and each later shift from its start on, in place."""
    for shift, run in zip(shifts.tolist(), np.split(times, starts), strict=True):
        run += shift
