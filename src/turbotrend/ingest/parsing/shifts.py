"""Values that move into their neighbours' columns part of the way down a log.

In text such rows are of another width, which `sources.widths` judges. A spreadsheet pads them all to one width, and
then only the values show it: from one row to the next, several columns leap to what the column beside them had.
"""

from collections.abc import Mapping

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.ingest.long_arrays import steps_outside
from turbotrend.ingest.losses import Loss, broken_rows
from turbotrend.ingest.problems import ShiftedRowsError
from turbotrend.ingest.sources.widths import most_accidents, unlikeness

_SHIFTS = (1, -1, 2, -2)  # in columns, to the right
_ALIKE, _UNLIKE = 0.03, 0.15  # of `unlikeness`
_LEAST_LEAP = 5.0  # as written: a quick first test
_WATCHED = 3  # the last columns, which any shift moves
_FEWEST_MOVED = 2  # columns: one may be chance
_MOST_JUDGED = 10_000  # leaps


def blank_shifted_rows(numbers: Mapping[int, Floats], losses: list[Loss]) -> None:
    """In place, if they are few. More refuse the log. `numbers` are as written, by place."""
    if not len(leaps := _leaps(numbers)) or not (shifts := _shifts_after(leaps, numbers)).any():
        return
    offsets = np.zeros(len(next(iter(numbers.values()))), np.int64)
    offsets[leaps + 1] = shifts
    np.cumsum(offsets, out=offsets)
    shifted = np.flatnonzero(offsets != np.median(offsets))
    if len(shifted) > most_accidents(len(offsets)):
        raise ShiftedRowsError(
            f"at row {leaps[shifts != 0][0] + 2:,} of its data the values move into other columns: "
            "split the file there, and give each part its own header"
        )
    for column in numbers.values():
        column[shifted] = np.nan
    losses.append(broken_rows(len(shifted)))


def _leaps(numbers: Mapping[int, Floats]) -> Ints:
    """The rows that are unlike the next in one of the last columns."""
    found = []
    for column in (numbers[place] for place in sorted(numbers)[-_WATCHED:]):
        if len(rows := steps_outside(column, -_LEAST_LEAP, _LEAST_LEAP)):
            found.append(rows[unlikeness(column[rows], column[rows + 1]) > _UNLIKE][:_MOST_JUDGED])
    return np.unique(np.concatenate(found)) if found else np.empty(0, np.int64)


def _shifts_after(rows: Ints, numbers: Mapping[int, Floats]) -> Ints:
    """By how many columns the values have moved in the row below each of these; mostly 0."""
    shifts, most_moved = np.zeros(len(rows), np.int64), np.full(len(rows), _FEWEST_MOVED - 1)
    for shift in _SHIFTS:
        moved, is_belied = np.zeros(len(rows), np.int64), np.zeros(len(rows), bool)
        for place in sorted(place for place in numbers if place - shift in numbers):
            after = numbers[place][rows + 1]
            from_own, from_other = (unlikeness(after, numbers[source][rows]) for source in (place, place - shift))
            is_belied |= (moved > 0) & (from_other > _UNLIKE)  # all that lies right of a moved value moves too
            moved += (from_own > _UNLIKE) & (from_other < _ALIKE) & (np.abs(after) > 1)
        is_better = (moved > most_moved) & ~is_belied
        shifts[is_better], most_moved[is_better] = shift, moved[is_better]
    return shifts
