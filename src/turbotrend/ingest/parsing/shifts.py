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
_MOST_JUDGED = 1000  # leaps in one column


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


@np.errstate(invalid="ignore", over="ignore")  # sentinels are still there, and may be infinite
def _leaps(numbers: Mapping[int, Floats]) -> Ints:
    """The rows that are unlike the next in one of the last columns."""
    found = []
    for column in (numbers[place] for place in sorted(numbers)[-_WATCHED:]):
        if len(rows := steps_outside(column, -_LEAST_LEAP, _LEAST_LEAP)):
            found.append(rows[unlikeness(column[rows], column[rows + 1]) > _UNLIKE][:_MOST_JUDGED])
    return np.unique(np.concatenate(found)) if found else np.empty(0, np.int64)


@np.errstate(invalid="ignore", over="ignore")
def _shifts_after(rows: Ints, numbers: Mapping[int, Floats]) -> Ints:
    """By how many columns the values have moved in the row below each of these; mostly 0."""
    before, after = np.full((2, max(numbers) + 1, len(rows)), np.nan)  # places × rows
    for place, column in numbers.items():
        before[place], after[place] = column[rows], column[rows + 1]
    has_leapt = (unlikeness(after, before) > _UNLIKE) & (np.abs(after) > 1)
    shifts, most_moved = np.zeros(len(rows), np.int64), np.full(len(rows), _FEWEST_MOVED - 1)
    for shift in _SHIFTS if has_leapt.sum(axis=0).max() >= _FEWEST_MOVED else ():
        targets, sources = slice(max(shift, 0), min(shift, 0) or None), slice(max(-shift, 0), min(-shift, 0) or None)
        from_source = unlikeness(after[targets], before[sources])
        has_moved = has_leapt[targets] & (from_source < _ALIKE)
        # All that lies right of a moved value moves too.
        is_belied = ((np.cumsum(has_moved, axis=0) > 0) & (from_source > _UNLIKE)).any(axis=0)
        moved = has_moved.sum(axis=0) * ~is_belied
        shifts[moved > most_moved] = shift
        most_moved = np.maximum(moved, most_moved)
    return shifts
