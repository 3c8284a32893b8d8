"""One column that tells the time: stamps, dates, a clock or a counter, as text or as numbers."""

import math
import re

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.log import FLIGHT_GAP_S
from turbotrend.ingest.long_arrays import GrowingArray, shift_runs
from turbotrend.ingest.parsing import names
from turbotrend.ingest.parsing.cells import parse_cell
from turbotrend.ingest.parsing.columns import UNNAMED_TIME, LogColumn
from turbotrend.ingest.parsing.numbers import as_text, to_numbers
from turbotrend.ingest.problems import DateOrderError
from turbotrend.ingest.time.stamps import month_number, parse_stamps
from turbotrend.ingest.time.times import (
    DAY_0_OF_MACS,
    DAY_S,
    FIRST_REAL_DATE,
    TICKS_PER_S,
    TimeKind,
    Times,
    days_of,
    from_numbers,
    orders_shown,
    split_date,
)

_MOST_YEARS = 12  # among the first rows of a table
_has_digit = re.compile(r"\d").search


def _is_number(text: str) -> bool:
    cell = parse_cell(text)
    return not math.isnan(cell.value) and not cell.unit


class TimeColumn:
    """Gathers one column, batch by batch, and then judges what it holds."""

    def __init__(self, column: LogColumn, days_from_1904: bool = False) -> None:
        self.column, self._days_from_1904 = column, days_from_1904
        self._unreadable = ""
        self.day_first: bool | None = None  # what its own dates show
        self.swappable = False  # they show nothing, and would differ the other way round
        self.example = ""
        self._seconds = GrowingArray()
        self._dates: list[tuple[Ints, Ints]] = []  # each run of one date, and its length
        self._kind: TimeKind | None = None  # where the column's type tells
        self._is_text: bool | None = None
        self._has_two_parts = False

    def is_written_as_numbers(self, cells: pl.Series) -> bool:
        """Whether it is text that holds numbers. Those are read with the table's, and given to `add_numbers`."""
        if cells.dtype != pl.String or self.column.meaning.name in names.PARTS:
            return False
        self._judge_text(cells)
        return self._is_text is False

    @property
    def numbers(self) -> Floats:
        """The values of a column that holds one part of a date or a time."""
        return self._seconds.values

    def add_numbers(self, numbers: Floats) -> None:
        self._seconds.add(numbers)

    def add(self, cells: pl.Series) -> None:
        dtype = cells.dtype
        dates = None
        if isinstance(dtype, pl.Datetime | pl.Duration):
            self._kind = TimeKind.MOMENT if isinstance(dtype, pl.Datetime) else TimeKind.ELAPSED
            ticks = cells.to_numpy()
            seconds = ticks.view(np.int64) / TICKS_PER_S[dtype.time_unit]
            seconds[np.isnat(ticks)] = np.nan
        elif dtype in (pl.Date, pl.Time):
            self._kind = TimeKind.DATE if dtype == pl.Date else TimeKind.CLOCK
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

    def _judge_text(self, cells: pl.Series) -> None:
        """The first batch with digits in it shows whether the column holds stamps or numbers."""
        if self._is_text is None and len(cells) > cells.null_count():
            filled = cells.drop_nulls() if cells.null_count() else cells
            some = [filled[place * len(filled) // 5][:64].strip(" '\"=") for place in range(5)]
            self.example = some[2]
            plain, with_digits = (sum(bool(test(cell)) for cell in some) for test in (_is_number, _has_digit))
            self._is_text = with_digits > 2 * plain if with_digits else None

    def _from_text(self, cells: pl.Series) -> tuple[Floats, Ints | None]:
        if self.column.meaning.name in names.PARTS:
            numbers = {cell: month_number(cell) or parse_cell(cell).value for cell in cells.drop_nulls().unique()}
            return np.array([numbers.get(cell, np.nan) for cell in cells.to_list()], np.float64), None
        self._judge_text(cells)
        if self._is_text:
            # 12.00.05 could be a date, but a log's years don't change from row to row.
            is_dotted = self.column.meaning.name == names.TIME and re.fullmatch(r"\d\d?\.\d\d\.\d\d", self.example)
            if is_dotted and cells.head(500).str.tail(2).n_unique() > _MOST_YEARS:
                cells = cells.str.replace_all(".", ":", literal=True)
            stamps = parse_stamps(cells)
            unread = (cells[place] or "" for place in np.flatnonzero(np.isnan(stamps.clock))[:1000].tolist())
            self._unreadable = self._unreadable or next(filter(_has_digit, unread), "")
            self._has_two_parts |= stamps.has_two_parts
            return stamps.clock, stamps.dates
        return to_numbers({0: cells.alias(self.column.label)}, decimal_comma=True)[0].values, None

    def times(self, day_first: bool | None, has_date: bool, clock: Floats | None) -> Times | None:
        """The column, or None if it holds no times. Call it once. `has_date` and `clock` are from the others."""
        seconds = self._seconds.values
        if not self._is_text and self._kind is None:
            if self.column.meaning == UNNAMED_TIME:  # numbers could be anything
                return None
            seconds[(seconds > 1e20) | (seconds < -1e20)] = np.nan
        if not len(seconds) or (math.isnan(seconds[0]) and np.isnan(seconds).all()):
            return None
        if self._is_text:
            found = self._from_stamps(seconds, day_first, has_date, clock)._replace(unreadable=self._unreadable)
        elif self._kind:
            found = Times(seconds, self._kind)
        else:
            found = from_numbers(seconds, self.column, self._days_from_1904)
        if found.kind is TimeKind.MOMENT and not _has_time_of_day(found.seconds):
            return found._replace(kind=TimeKind.DATE)
        return found

    def _from_stamps(self, seconds: Floats, day_first: bool | None, has_date: bool, clock: Floats | None) -> Times:
        codes, lengths = (np.concatenate(part) for part in zip(*self._dates, strict=True))
        if all(0 <= code < FIRST_REAL_DATE or code == DAY_0_OF_MACS for code in codes.tolist()):
            unit = self.column.meaning.unit.lower()
            if self._has_two_parts and unit in ("mm:ss", "m:s"):
                return Times(seconds / 60, TimeKind.ELAPSED)
            if (
                self._has_two_parts
                and not has_date
                and not unit.startswith(("h", "ч"))
                and np.all(np.diff(seconds[:50]))
            ):
                raise InputError(
                    f"the time {self.example!r} could be hours and minutes, or minutes and seconds: say which",
                    Cure(CureKind.MAP, 'time = "mm:ss" or "hh:mm"', "units"),
                )
            return Times(seconds, TimeKind.CLOCK)
        days_by_order = {first: days_of(codes, first) for first in ((True, False) if codes.min() < 0 else (True,))}
        if len(days_by_order) > 1 and not np.array_equal(days_by_order[True], days_by_order[False], equal_nan=True):
            self.day_first = _order_shown(days_by_order, seconds if clock is None else clock, lengths)
            self.swappable = self.day_first is None
            day_first = day_first if self.day_first is None else self.day_first
            if day_first is None:
                raise DateOrderError(
                    f"day and month could be swapped in {self.example!r}, and no other log settles it: "
                    "say which is first",
                    Cure(CureKind.MAP, 'dates = "day-first" or "month-first"'),
                )
        days = days_by_order.get(bool(day_first), days_by_order[True])
        for code in np.abs(codes[np.isnan(days) & (codes != 0)])[:1].tolist():
            year, month, day = split_date(code)
            self._unreadable = f"{year}-{month:02}-{day:02} (no such date)"
        shift_runs(seconds, days * DAY_S, np.cumsum(lengths)[:-1])
        return Times(seconds, TimeKind.MOMENT)


def _has_time_of_day(seconds: Floats) -> bool:
    """The first two rows spare most logs a look at all of them."""
    return any(second % DAY_S > 0 for second in seconds[:2].tolist()) or bool(np.any(seconds % DAY_S > 0))


def _order_shown(days_by_order: dict[bool, Floats], clock: Floats, lengths: Ints) -> bool | None:
    """Whether the day comes first, if a date exists in only one order, or a flight runs through midnight."""
    shown = orders_shown(days_by_order)
    if len(shown) > 1:
        raise InputError("some of its dates have the day first and others the month: write them all one way")
    if not shown:
        changes = np.cumsum(lengths)[:-1]
        at_midnight = clock[changes] - clock[changes - 1] < FLIGHT_GAP_S - DAY_S
        shown = [first for first, days in days_by_order.items() if np.any(at_midnight & (np.diff(days) == 1))]
    return shown[0] if len(shown) == 1 else None
