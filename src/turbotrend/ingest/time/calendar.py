"""Dates and times of day that are given in parts, each in a column of its own."""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.ingest.time.times import DAY_S, days_of

_LAST_SHORT_YEAR = 99


def date_of_parts(year: Floats, month: Floats, day: Floats) -> Floats:
    """Each date's midnight, in seconds since 1970; NaN for one that doesn't exist."""
    year = np.where(year <= _LAST_SHORT_YEAR, year + 2000, year)
    exists = _within(year, 10_000) & _within(month, 13) & _within(day, 32)
    codes = np.zeros(len(year), np.int64)
    codes[exists] = 10_000 * year[exists] + 100 * month[exists] + day[exists]
    distinct, which = np.unique(codes, return_inverse=True)
    return days_of(distinct, day_first=True)[which] * DAY_S


def clock_of_parts(hour: Floats, minute: Floats, second: Floats) -> Floats:
    """Seconds since midnight; NaN where a part is out of its range. A minute may have a leap second."""
    exists = _within(hour, 24) & _within(minute, 60) & _within(second, 61)
    clock = np.full(len(hour), np.nan)
    clock[exists] = 3600 * hour[exists] + 60 * minute[exists] + second[exists]
    return clock


def _within(part: Floats, end: int) -> np.ndarray:
    return (part >= 0) & (part < end)
