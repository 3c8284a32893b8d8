"""From all the columns that tell the time to one number of seconds for each row."""

import re
from collections.abc import Sequence

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.ingest.long_arrays import neighbours
from turbotrend.ingest.parsing import avidyne, names
from turbotrend.ingest.parsing.header import Preamble
from turbotrend.ingest.time.calendar import clock_of_parts, date_of_parts
from turbotrend.ingest.time.time_columns import TimeColumn
from turbotrend.ingest.time.times import (
    DAY_S,
    EARLIEST_SET_S,
    TimeKind,
    Times,
    is_unset,
)


def row_times(
    columns: Sequence[TimeColumn], day_first: bool | None, preamble: Preamble, offsets: Floats | None
) -> Times | None:
    """Each row's time, or None if no column holds times. `offsets` are each row's from UTC, if a column gives them."""
    times = _combined(columns, day_first)
    if times is None:
        return None
    times = avidyne.dated_by_title(times, preamble)
    if offsets is not None and times.kind is TimeKind.MOMENT and not np.isnan(offsets).all():
        np.subtract(times.seconds, offsets, out=times.seconds)
    return times


def _combined(columns: Sequence[TimeColumn], day_first: bool | None) -> Times | None:
    """The best that the columns give together: a whole stamp, or a start or a date with the seconds since."""
    parts = {
        column.column.meaning.name: column.numbers for column in columns if column.column.meaning.name in names.PARTS
    }
    whole = [column for column in columns if column.column.meaning.name not in names.PARTS]
    has_date = names.YEAR in parts or any(column.column.meaning.name == names.DATE for column in whole)
    found = _of_parts(parts)
    running: list[Times] = []  # the clocks that give the date too
    problems = []
    for column in sorted(whole, key=lambda column: column.column.meaning.name == names.DATE):
        try:
            times = column.times(
                day_first, has_date, found[TimeKind.CLOCK].seconds if TimeKind.CLOCK in found else None
            )
        except InputError as problem:  # another column may do without this one
            problems.append(problem)
            continue
        if times and times.kind is TimeKind.MOMENT and _moves(times.seconds):
            if len(columns) == 1 or _timed_share(times) == 1:
                return times
            running.append(times)
        elif times and (times.kind not in found or _timed_share(times) > 2 * _timed_share(found[times.kind])):
            found[times.kind] = times
    if running:
        best = max(running, key=_timed_share)
        if _timed_share(best) or not found.keys() >= {TimeKind.DATE, TimeKind.CLOCK}:
            return _filled_in(best, found.get(TimeKind.ELAPSED))
    if problems:
        raise problems[0]
    start, day = found.get(TimeKind.MOMENT), found.get(TimeKind.DATE)
    within = found.get(TimeKind.CLOCK) or found.get(TimeKind.ELAPSED)
    if start and within:  # one moment on every row
        return Times(
            start.seconds + within.seconds - np.fmin.reduce(within.seconds), TimeKind.MOMENT, within.unreadable
        )
    if day and within:
        np.add(day.seconds, within.seconds, out=day.seconds)
        return Times(
            day.seconds,
            TimeKind.MOMENT if TimeKind.CLOCK in found else TimeKind.DATE,
            day.unreadable or within.unreadable,
        )
    return start or within or day


def _moves(seconds: Floats) -> bool:
    return bool(seconds[0] < seconds[-1] or np.fmin.reduce(seconds) < np.fmax.reduce(seconds))


def _of_parts(parts: dict[str, Floats]) -> dict[TimeKind, Times]:
    """The date and the time of day, where columns give all their parts."""
    found = {}
    if parts.keys() >= {*names.DATE_PARTS}:
        found[TimeKind.DATE] = date_of_parts(*(parts[name] for name in names.DATE_PARTS))
    if parts.keys() >= {names.HOUR, names.MINUTE}:
        hour, minute = parts[names.HOUR], parts[names.MINUTE]
        second, ms = (parts.get(name, np.zeros(len(hour))) for name in (names.SECOND, names.MILLISECOND))
        found[TimeKind.CLOCK] = clock_of_parts(hour, minute, second + ms / 1000)
    return {kind: Times(seconds, kind) for kind, seconds in found.items() if not np.isnan(seconds).all()}


def _timed_share(times: Times) -> float:
    """The share of the rows that have a time. A clock with dates has one only once it has been set."""
    known = ~np.isnan(times.seconds)
    if times.kind.is_dated:
        first = float(times.seconds[known.argmax()])
        known &= times.seconds > (max(first + DAY_S, EARLIEST_SET_S) if is_unset(first) else EARLIEST_SET_S)
    return float(known.mean())


def _filled_in(dated: Times, elapsed: Times | None) -> Times:
    """Where a clock has no time yet, a counter that runs beside it gives the time since or until it has one."""
    if elapsed is None or not len(both := np.flatnonzero(~np.isnan(dated.seconds + elapsed.seconds))):
        return dated
    missing = np.flatnonzero(np.isnan(dated.seconds))
    runs = np.cumsum(np.diff(elapsed.seconds, prepend=-np.inf) < 0)  # the counter starts again at each power-up
    above, below = neighbours(both, missing)
    for known in (below, above):  # the row above has the last word
        same = runs[known] == runs[missing]
        dated.seconds[missing[same]] = (dated.seconds[known] + elapsed.seconds[missing] - elapsed.seconds[known])[same]
    return dated


def utc_offsets(cells: Sequence[str | None]) -> Floats:
    """Offsets from UTC in seconds, from cells such as -06:00; NaN for any other."""
    offsets = {}
    for cell in set(cells):
        found = re.fullmatch(r"\s*([-+]?)(\d\d?)(?::?(\d\d))?\s*", cell or "")
        if found:
            sign, hours, minutes = found.groups(default="0")
            offsets[cell] = (-1 if sign == "-" else 1) * (3600 * int(hours) + 60 * int(minutes))
    return np.array([offsets.get(cell, np.nan) for cell in cells], dtype=np.float64)
