"""Values that move into their neighbours' columns part of the way down a log.

In text such rows are of another width, which `sources.widths` judges. A spreadsheet pads them all to one width, and
then only the values show it: from one row to the next, columns leap to what the column beside them had, and the row's
numbers end earlier or later.
"""

from collections.abc import Mapping
from itertools import starmap

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.stack import stacked
from turbotrend.ingest.long_arrays import steps_outside
from turbotrend.ingest.losses import Loss, broken_rows
from turbotrend.ingest.parsing.cells import parse_cell
from turbotrend.ingest.parsing.numbers import as_text
from turbotrend.ingest.parsing.sentinels import blank_sentinels
from turbotrend.ingest.problems import ShiftedRowsError
from turbotrend.ingest.sources.sheet import Sheet, Wanted
from turbotrend.ingest.sources.widths import most_broken_rows, unlikeness

_SHIFTS = (1, -1, 2, -2)  # in columns, to the right
_ALIKE, _UNLIKE = 0.03, 0.15  # of `unlikeness`
_LEAST_LEAP = 5.0  # as written: a quick first test
_WATCHED_COLUMNS = 3  # the last columns that are read: any shift that does harm moves one of them
_FEWEST_SIGNS = 2  # one may be chance
_MOST_JUDGED = 1000  # leaps in one column
_STEADY_SHARE = 0.2  # of a leap: the most that a steady column moves in a step


@np.errstate(invalid="ignore", over="ignore")  # sentinels are still there, and may be infinite
def suspect_rows(numbers: Mapping[int, Floats], width: int) -> Ints:
    """The rows below which values may have moved, in a table of `width` columns.

    Each is judged only by the next, so many logs can be searched at once, and most then need no look of their own.
    """
    leaps = np.unique(np.concatenate([_leaps(column) for column in _watched(numbers)]))
    if _unread(numbers, width):
        return leaps
    return leaps[_may_have_moved(stacked(numbers, leaps), stacked(numbers, leaps + 1))]


@np.errstate(invalid="ignore", over="ignore")
def blank_shifted_rows(numbers: Mapping[int, Floats], sheet: Sheet, losses: list[Loss]) -> None:
    """Blank shifted rows in place, if they are few; more refuse the log. `numbers` are as written, by place."""
    watched, width = _watched(numbers), len(sheet.preamble.header.labels)
    if not (leaping := [(column, rows[:_MOST_JUDGED]) for column in watched if len(rows := _leaps(column))]):
        return
    leaps = np.unique(np.concatenate([rows for _, rows in leaping]))
    rows = np.concatenate((leaps, leaps + 1))
    cells = np.full((width, len(rows)), np.nan)
    cells[list(numbers)] = stacked(numbers, rows)
    is_sudden = any(starmap(_has_sudden_leap, leaping))
    if is_sudden and (unread := _unread(numbers, width)):  # rare, so worth reading the sheet again
        cells[unread] = _numbers_at(sheet, rows)[unread]
    blank_sentinels(cells.reshape(-1))  # a reading that comes back after a lost one has not leapt
    before, after = cells[:, : len(leaps)], cells[:, len(leaps) :]  # places × leaps
    if not _may_have_moved(before, after).any():
        return
    # Blanks tell nothing in the last row, which may be cut short, nor if a slow channel leaves many.
    is_often_blank = np.count_nonzero(np.diff(np.isnan(watched[-1]))) > 2 * len(leaps)
    blanks_count = (leaps + 2 < len(watched[-1])) & (is_sudden and not is_often_blank)
    if not (shifts := _shifts(before, after, blanks_count)).any():
        return
    offsets = np.zeros(len(watched[0]), np.int64)
    offsets[leaps + 1] = shifts
    np.cumsum(offsets, out=offsets)
    shifted = np.flatnonzero(offsets != np.median(offsets))
    if len(shifted) > most_broken_rows(len(offsets)):
        raise ShiftedRowsError(
            f"at row {leaps[shifts != 0][0] + 2:,} of its data the values move into other columns: "
            "split the file there, and give each part its own header"
        )
    for column in numbers.values():
        column[shifted] = np.nan
    losses.append(broken_rows(len(shifted)))


def _watched(numbers: Mapping[int, Floats]) -> list[Floats]:
    return [numbers[place] for place in sorted(numbers)[-_WATCHED_COLUMNS:]]


def _unread(numbers: Mapping[int, Floats], width: int) -> list[int]:
    """The places that values may have moved to or from unseen."""
    return [place for place in range(min(numbers), width) if place not in numbers]


def _leaps(column: Floats) -> Ints:
    """The rows that are unlike the next."""
    rows = steps_outside(column, -_LEAST_LEAP, _LEAST_LEAP)
    return rows[unlikeness(column[rows], column[rows + 1]) > _UNLIKE] if len(rows) else rows


def _has_sudden_leap(column: Floats, leaps: Ints) -> bool:
    """Whether it leaps from a steady reading, and then stays or comes straight back, as no start or climb does."""
    earlier, before, after, later = (column.take(leaps + step, mode="clip") for step in (-1, 0, 1, 2))
    steady_step = _STEADY_SHARE * np.abs(after - before)
    settles = np.minimum(np.abs(later - after), np.abs(later - before)) < steady_step
    return bool(np.any((np.abs(before) > 1) & (np.abs(before - earlier) < steady_step) & settles))


def _numbers_at(sheet: Sheet, rows: Ints) -> Floats:
    """What every column holds in some rows: places × rows."""
    places = range(len(sheet.preamble.header.labels))
    found, first = np.full((len(places), len(rows)), np.nan), 0
    for batch in sheet.read(Wanted((), places)):
        is_in_batch = (rows >= first) & (rows < first + len(batch[0]))
        for own, place in zip(found, places, strict=True):
            texts = as_text(batch[place].gather(rows[is_in_batch] - first))
            own[is_in_batch] = [parse_cell(text or "").value for text in texts]
        first += len(batch[0])
    return found


def _has_leapt(before: Floats, after: Floats) -> Bools:
    return (unlikeness(after, before) > _UNLIKE) & (np.abs(after) > 1)


def _may_have_moved(before: Floats, after: Floats) -> Bools:
    """For each row, whether it shows any sign of a shift: leaps, or a blank that comes or goes."""
    leaps = np.count_nonzero(_has_leapt(before, after), axis=0)
    may_have: Bools = (leaps >= _FEWEST_SIGNS) | (np.isnan(before) != np.isnan(after)).any(axis=0)
    return may_have


def _shifts(before: Floats, after: Floats, blanks_count: Bools) -> Ints:
    """By how many columns the values have moved from each row to the next; mostly 0. Both are places × rows.

    Each value that has moved is a sign. Where `blanks_count`, blanks are too: one that a value has moved
    into, and a row whose numbers end that much earlier or later.
    """
    has_leapt = _has_leapt(before, after)
    lengthening = (_blanks_at_end(before) - _blanks_at_end(after)) * blanks_count
    shifts, most_signs = np.zeros(len(lengthening), np.int64), np.full(len(lengthening), _FEWEST_SIGNS - 1)
    for shift in _SHIFTS:
        targets, sources = slice(max(shift, 0), min(shift, 0) or None), slice(max(-shift, 0), min(-shift, 0) or None)
        from_source = unlikeness(after[targets], before[sources])
        fills_a_blank = np.isnan(before[targets]) & has_leapt[sources] & blanks_count
        has_moved = (has_leapt[targets] | fills_a_blank) & (from_source < _ALIKE)
        # All that lies right of a moved value moves too.
        is_contradicted = ((np.cumsum(has_moved, axis=0) > 0) & (from_source > _UNLIKE)).any(axis=0)
        signs = (has_moved.sum(axis=0) + (lengthening == shift)) * ~is_contradicted
        shifts[signs > most_signs] = shift
        most_signs = np.maximum(signs, most_signs)
    return shifts


def _blanks_at_end(cells: Floats) -> Ints:
    blanks: Ints = np.argmax(~np.isnan(cells[::-1]), axis=0)
    return blanks
