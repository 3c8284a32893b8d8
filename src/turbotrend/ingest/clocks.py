"""From the columns that tell the time, of whatever kind, to one number of seconds for each row."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.errors import InputError
from turbotrend.core.log import FLIGHT_GAP_S
from turbotrend.core.units import conversion
from turbotrend.ingest import names
from turbotrend.ingest.cells import as_text, to_numbers
from turbotrend.ingest.columns import Column
from turbotrend.ingest.growing import Growing
from turbotrend.ingest.problems import DateOrderError
from turbotrend.ingest.stamps import parse_stamps

DAY_S = 86_400
EPOCH = datetime(1970, 1, 1)
_SPREADSHEET_EPOCH_DAYS = 25_569  # from 30 December 1899
_TICKS_PER_S = {"ms": 1e3, "us": 1e6, "ns": 1e9}


class Kind(Enum):
    MOMENT = auto()  # seconds since 1970
    DATE = auto()  # the same, but the time of day is not known
    CLOCK = auto()  # since midnight
    ELAPSED = auto()  # since anything


class Times(NamedTuple):
    seconds: Floats  # NaN where a row has none
    kind: Kind


class TimeColumn:
    """Gathers one column, batch by batch. What it holds is judged once it is whole."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.day_first: bool | None = None  # what its own dates show
        self.swappable = False  # they show nothing, and would differ the other way round
        self.example = ""
        self._seconds = Growing()
        self._dates: list[tuple[Ints, Ints]] = []  # each run of one date, and its length
        self._kind: Kind | None = None  # where the column's type tells
        self._is_text: bool | None = None
        self._short = False

    def add(self, cells: pl.Series) -> None:
        dtype = cells.dtype
        dates = None
        if isinstance(dtype, pl.Datetime | pl.Duration):
            self._kind = Kind.MOMENT if isinstance(dtype, pl.Datetime) else Kind.ELAPSED
            seconds = cells.to_physical().to_numpy() / _TICKS_PER_S[dtype.time_unit]
        elif dtype in (pl.Date, pl.Time):
            self._kind = Kind.DATE if dtype == pl.Date else Kind.CLOCK
            seconds = cells.to_physical().to_numpy() * (float(DAY_S) if dtype == pl.Date else 1e-9)
        elif dtype.is_numeric():
            seconds = cells.cast(pl.Float64).to_numpy()
        else:
            seconds, dates = self._from_text(as_text(cells))
        self._seconds.add(seconds)
        if dates is None or not len(dates):
            self._dates.append((np.zeros(1, np.int64), np.array([len(seconds)])))
        else:
            starts = np.concatenate(([0], np.flatnonzero(dates[1:] != dates[:-1]) + 1, [len(dates)]))
            self._dates.append((dates[starts[:-1]], starts[1:] - starts[:-1]))

    def _from_text(self, cells: pl.Series) -> tuple[Floats, Ints | None]:
        if self._is_text is None and len(cells) > cells.null_count():
            filled = cells.drop_nulls() if cells.null_count() else cells
            some = [filled[place * len(filled) // 5].strip(" '\"=") for place in range(5)]
            self.example = some[2]
            self._is_text = sum(map(_is_number, some)) < 3
        if self._is_text:
            stamps = parse_stamps(cells)
            self._short |= stamps.short
            return stamps.clock, stamps.dates
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.null_count() > cells.null_count():
            numbers = to_numbers({0: cells.alias(self.column.label)}, decimal_comma=True)[0].values
        return numbers.to_numpy(), None

    def times(self, day_first: bool | None, has_date: bool = False) -> Times | None:
        """The whole column, or None if it holds no times. Call it once."""
        seconds = self._seconds.values
        seconds[np.abs(seconds) > 1e20] = np.nan
        if np.isnan(seconds).all():
            return None
        if self._is_text:
            found = self._from_stamps(seconds, day_first, has_date)
        else:
            found = Times(seconds, self._kind) if self._kind else _from_numbers(seconds, self.column)
        if found.kind is Kind.MOMENT and not np.nan_to_num(found.seconds[:: len(seconds) // 64 + 1] % DAY_S).any():
            return found if np.nan_to_num(found.seconds % DAY_S).any() else Times(found.seconds, Kind.DATE)
        return found

    def _from_stamps(self, seconds: Floats, day_first: bool | None, has_date: bool) -> Times:
        codes, lengths = (np.concatenate(part) for part in zip(*self._dates, strict=True))
        # A spreadsheet puts a time of day on the last days of 1899.
        if all(0 <= code < 19_000_102 for code in codes.tolist()):
            unit = self.column.meaning.unit.lower()
            if self._short and unit in ("mm:ss", "m:s"):
                return Times(seconds / 60, Kind.ELAPSED)
            if self._short and not has_date and not unit.startswith(("h", "ч")) and np.all(np.diff(seconds[:50])):
                raise InputError(
                    f"the time {self.example!r} could be hours and minutes, or minutes and seconds: say which with "
                    '--map, as in time = "mm:ss" or "hh:mm" under [units]'
                )
            return Times(seconds, Kind.CLOCK)
        readings = {first: _days(codes, first) for first in ((True, False) if codes.min() < 0 else (True,))}
        if len(readings) > 1 and not np.array_equal(readings[True], readings[False], equal_nan=True):
            self.day_first = _order_shown(readings, seconds, lengths)
            self.swappable = self.day_first is None
            day_first = day_first if self.day_first is None else self.day_first
            if day_first is None:
                raise DateOrderError(
                    f"day and month could be swapped in {self.example!r}, and no other log settles it: give --map a "
                    'file that says dates = "day-first" or dates = "month-first"'
                )
        seconds += np.repeat(readings.get(bool(day_first), readings[True]) * DAY_S, lengths)
        return Times(seconds, Kind.MOMENT)


def _is_number(text: str) -> bool:
    return text.lstrip("+-").replace(" ", "").replace(",", "", 1).replace(".", "", 1).isdigit() or _is_float(text)


def _is_float(text: str) -> bool:
    return text.lower().replace("e-", "e").replace("e+", "e").replace("e", "", 1).replace(".", "", 1).isdigit()


def _days(codes: Ints, day_first: bool) -> Floats:
    """Days since 1970 for dates written as 20260514; NaN for those that don't exist."""
    days = {}
    for code in set(codes.tolist()):
        year, month, day = abs(code) // 10_000, abs(code) // 100 % 100, abs(code) % 100
        if code < 0 and not day_first:
            month, day = day, month
        try:
            days[code] = float((date(year, month, day) - EPOCH.date()).days)
        except ValueError:
            days[code] = np.nan
    return np.array([days[code] for code in codes.tolist()])


def _order_shown(readings: dict[bool, Floats], clock: Floats, lengths: Ints) -> bool | None:
    """Whether the day comes first, if a date exists in only one order, or a flight runs through midnight."""
    only = {first: np.any(np.isnan(readings[not first]) & ~np.isnan(readings[first])) for first in readings}
    if only[True] and only[False]:
        raise InputError("some of its dates have the day first and others the month: write them all one way")
    if not (only[True] or only[False]):
        changes = np.cumsum(lengths)[:-1]
        at_midnight = clock[changes] - clock[changes - 1] < FLIGHT_GAP_S - DAY_S
        only = {first: np.any(at_midnight & (np.diff(days) == 1)) for first, days in readings.items()}
    return bool(only[True]) if only[True] != only[False] else None


def _from_numbers(numbers: Floats, column: Column) -> Times:
    """A time written as a number is known by its header's unit, or else by its size and its steps."""
    some = numbers[len(numbers) // 2 :][:2000]
    some = some[~np.isnan(some)] if not np.isnan(some).all() else numbers[~np.isnan(numbers)]
    size, steps = float(np.median(some)), np.abs(np.diff(some))
    step = float(np.median(steps[steps > 0])) if steps.any() else 0.0
    unit = conversion(column.meaning.unit, "s")
    is_date = column.meaning.name == names.DATE
    if 1.99e13 < size < 2.1e13 or (1.99e7 < size < 2.1e7 and is_date):  # digits, as in 20260514120000
        codes, clock = np.divmod(np.nan_to_num(numbers), 1e6 if size > 1e13 else 1)
        return Times(_days(codes.clip(0, 1e8).astype(np.int64), True) * DAY_S + _from_digits(clock), Kind.MOMENT)
    for ticks in (1, *_TICKS_PER_S.values()):
        if 6.3e8 * ticks < size < 4.2e9 * ticks and (unit is None or np.isclose(unit[0] * ticks, 1)):
            return Times(numbers / ticks, Kind.MOMENT)
    if unit:
        return Times(numbers * unit[0], Kind.ELAPSED)
    if 30_000 < size < 80_000 and (is_date or 0 < step < 9e-4):
        return Times(np.round((numbers - _SPREADSHEET_EPOCH_DAYS) * DAY_S, 2), Kind.MOMENT)
    if is_date or (size < 2 and 0 < step < 9e-4):  # days, counted or as a spreadsheet's time of day
        return Times(np.round(numbers * DAY_S, 2), Kind.ELAPSED if is_date else Kind.CLOCK)
    in_digits = np.all(some % 100 < 60) and np.all(some % 10_000 < 6000) and size < 240_000
    if "hhmm" in column.meaning.unit.lower() or (in_digits and step < 20 and _skips_forty(numbers, step)):
        return Times(_from_digits(numbers), Kind.CLOCK)
    if step >= 100 and len(some) > 3:
        raise InputError(
            f"{column.label!r} has no unit, and steps by {step:g}: give its unit with --map, as in "
            'time = "ms" or "s" under [units]'
        )
    return Times(numbers, Kind.ELAPSED)


def _skips_forty(numbers: Floats, step: float) -> bool:
    """As 115959 does on its way to 120000."""
    steps = np.diff(numbers[:100_000]) - step
    return bool(np.any(np.isclose(steps, 40) | np.isclose(steps, 4040))) and not np.any(numbers % 100 >= 60)


def _from_digits(clock: Floats) -> Floats:
    return clock // 10_000 * 3600 + clock // 100 % 100 * 60 + clock % 100


def row_times(columns: Sequence[TimeColumn], day_first: bool | None) -> Times:
    """The best that the columns give together."""
    has_date = any(column.column.meaning.name == names.DATE for column in columns)
    found: dict[Kind, Floats] = {}
    problems = []
    for column in columns:
        try:
            times = column.times(day_first, has_date)
        except InputError as problem:
            problems.append(problem)
            continue
        if times and times.kind is Kind.MOMENT and np.fmin.reduce(times.seconds) < np.fmax.reduce(times.seconds):
            return times
        if times:
            found.setdefault(times.kind, times.seconds)
    if problems:
        raise problems[0]
    day, within = found.get(Kind.DATE), found.get(Kind.CLOCK, found.get(Kind.ELAPSED))
    if Kind.MOMENT in found:  # one moment on every row: the start
        start = found[Kind.MOMENT]
        return Times(start if within is None else start + within - np.fmin.reduce(within), Kind.MOMENT)
    if day is not None and within is not None:
        return Times(day + within, Kind.MOMENT if Kind.CLOCK in found else Kind.DATE)
    for kind in (Kind.CLOCK, Kind.ELAPSED, Kind.DATE):
        if kind in found:
            return Times(found[kind], kind)
    example = f", such as {columns[0].example[:40]!r}" if columns[0].example else ""
    raise InputError(
        f"{columns[0].column.label!r} holds no times that can be read{example}: write them as 2026-05-14 12:00:00"
    )


def moment(seconds: float) -> datetime:
    return EPOCH + timedelta(seconds=round(seconds, 6))
