"""When each entry's work was done. An hour is given only where one was written."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.ingest.parsing.cells import parse_cell
from turbotrend.ingest.time.stamps import parse_stamps
from turbotrend.ingest.time.times import (
    DAY_S,
    FIRST_REAL_DATE,
    SERIAL_DATES,
    SPREADSHEET_EPOCH_DAYS,
    days_of,
    moment,
    orders_shown,
)

_FIRST_DATE, _LAST_DATE = 1950_00_00, 2100_00_00  # a year outside is a slip of the finger
_NO_SUCH_TIME = re.compile(r"(?<![\d:])(2[4-9]|[3-9]\d|\d{3,}):|:[6-9]\d")


class When(NamedTuple):
    time: datetime
    has_hour: bool


def read_dates(dates: Sequence[str], hours: Sequence[str], day_first: bool | None) -> list[When | str]:
    """For each row, its time or what is wrong with it. `hours` come from a column of their own, and may be blank.

    The order of day and month in 03/04/2026 is that which the other dates show, or else `day_first`.
    """
    rows = list(zip(dates, hours, strict=True))
    distinct = list(dict.fromkeys(rows))  # a fleet's table has each date many times
    read = _read_each([date for date, _ in distinct], [hour for _, hour in distinct], day_first)
    by_cells = dict(zip(distinct, read, strict=True))
    return [by_cells[row] for row in rows]


def _read_each(dates: Sequence[str], hours: Sequence[str], day_first: bool | None) -> list[When | str]:
    written = [_from_serial(date, hour) for date, hour in zip(dates, hours, strict=True)]
    stamps, clocks = parse_stamps([date for date, _ in written]), parse_stamps([hour for _, hour in written])
    days, swappable = _days(stamps.dates, day_first)
    # A time column may repeat the date, but not contradict it.
    is_hour = ~np.isnan(clocks.clock) & ((abs(clocks.dates) < FIRST_REAL_DATE) | (clocks.dates == stamps.dates))
    found: list[When | str] = []
    for row, (date, hour) in enumerate(zip(dates, hours, strict=True)):
        if np.isnan(days[row]) or _NO_SUCH_TIME.search(date):
            found.append(f"the date {date[:40]!r} can't be read: write it as 2026-05-14, or 2026-05-14 07:30")
        elif swappable[row]:
            found.append("day and month could be swapped: write the dates as 2026-05-14")
        elif hour and (not is_hour[row] or _NO_SUCH_TIME.search(hour)):
            found.append(f"the time {hour[:40]!r} can't be read: write it as 07:30, or leave it blank")
        else:
            clock = float(clocks.clock[row] if hour else stamps.clock[row])
            # Spreadsheets and data frames write a bare date as its midnight, so that is no hour.
            found.append(When(moment(days[row] * DAY_S + clock), has_hour=clock != 0))
    return found


def _from_serial(date: str, hour: str) -> tuple[str, str]:
    """A date and a time as text, where a spreadsheet left them as numbers of days: 46156.3125, or 46156 and 0.3125."""
    day, part_of_day = parse_cell(date), parse_cell(hour)
    if day.unit or not SERIAL_DATES[0] < day.value < SERIAL_DATES[1]:
        return date, hour  # beside a date in words, 0.30 is as likely half past midnight
    if not part_of_day.unit and 0 <= part_of_day.value < 1:
        hour = f"{moment(min(round(part_of_day.value * DAY_S), DAY_S - 1)):%H:%M:%S}"
    return str(moment(round((day.value - SPREADSHEET_EPOCH_DAYS) * DAY_S))), hour


def _days(codes: Ints, day_first: bool | None) -> tuple[Floats, list[bool]]:
    """Days since 1970, NaN where there is no such date; and which of them hang on an order that nothing shows."""
    codes = np.where((abs(codes) > _FIRST_DATE) & (abs(codes) < _LAST_DATE), codes, 0)
    days = {first: days_of(codes, first) for first in (True, False)}
    if shown := orders_shown(days):
        day_first = shown[0] if len(shown) == 1 else None
    if day_first is not None:
        return days[day_first], [False] * len(codes)
    return np.fmax(days[True], days[False]), (abs(days[True] - days[False]) > 0).tolist()
