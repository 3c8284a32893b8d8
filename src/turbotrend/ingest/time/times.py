"""The kinds of time that a log may keep, and times written as numbers."""

from datetime import date, datetime, timedelta
from enum import Enum, auto
from typing import NamedTuple, TypeVar

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.log import FLIGHT_GAP_S
from turbotrend.core.units import conversion
from turbotrend.ingest.parsing import names
from turbotrend.ingest.parsing.columns import LogColumn

Code = TypeVar("Code", int, Ints)

DAY_S = 86_400
YEAR_S = 365.25 * DAY_S
EPOCH = datetime(1970, 1, 1)
EARLIEST_SET_S, LATEST_SET_S = 20 * YEAR_S, 130 * YEAR_S  # 1990 and 2100: a clock outside them was never set
GPS_ERA_S = 1024 * 7 * DAY_S  # GPS counts weeks in ten bits, so an old receiver's dates fall back by this
_SAMPLE_ROWS = 2000
SPREADSHEET_EPOCH_DAYS = 25_569  # from 30 December 1899
DAYS_TO_1904 = 1462  # from then to the day 0 of workbooks from older Macs
SERIAL_DATES = (30_000, 80_000)  # a spreadsheet's day numbers, from 1982 to 2119
FIRST_REAL_DATE = 1900_01_02  # a spreadsheet puts a time of day on a date before this,
DAY_0_OF_MACS = 1904_01_01  # or on this one
LONGEST_STEP_IN_DAYS = 9e-4  # 78 s: numbers that step by less count days, since no log has over 1,000 rows a second
MIDNIGHT_FALL_S = 2 * 3600 + FLIGHT_GAP_S  # a time of day that falls by more than any clock change is on the next day
_CLOCK_SKIPS = (40, 4040, -235_960)  # beyond a step, of a time written as 115959: at a minute, an hour and midnight
TICKS_PER_S = {"ms": 1e3, "us": 1e6, "ns": 1e9}


class TimeKind(Enum):
    MOMENT = auto()  # seconds since 1970
    DATE = auto()  # the same, but the time of day is not known
    CLOCK = auto()  # since midnight
    ELAPSED = auto()  # since anything

    @property
    def is_dated(self) -> bool:
        return self in (TimeKind.MOMENT, TimeKind.DATE)


class Times(NamedTuple):
    seconds: Floats  # NaN where a row has none
    kind: TimeKind
    unreadable: str = ""  # one of the stamps that were written but could not be read


def moment(seconds: float) -> datetime:
    return EPOCH + timedelta(microseconds=round(float(seconds) * 1e6))


def is_new_year(seconds: float) -> bool:
    """Whether a time is in a year's first ten minutes, where clocks start counting when they have lost their power."""
    return 0 < seconds < LATEST_SET_S and f"{moment(seconds):%m-%d %H:%M}" < "01-01 00:10"


def is_unset(first_stamp: float) -> bool:
    """Whether a clock began where they do when they have lost their power: at a new year, or at GPS's 6 January."""
    if not EARLIEST_SET_S < first_stamp < LATEST_SET_S:
        return True
    return is_new_year(first_stamp) or f"{moment(first_stamp):%y-%m-%d}" == "80-01-06"


def split_date(code: Code) -> tuple[Code, Code, Code]:
    """The year, month and day of a date that is written as 20260514, whatever its sign."""
    return abs(code) // 10_000, abs(code) // 100 % 100, abs(code) % 100


def days_of(codes: Ints, day_first: bool) -> Floats:
    """Days since 1970 for dates written as 20260514; NaN for those that don't exist.

    A negative code is a date whose day and month could be swapped, and is read by `day_first`.
    """
    days = {}
    for code in set(codes.tolist()):
        year, month, day = split_date(code)
        if code < 0 and not day_first:
            month, day = day, month
        try:
            days[code] = float((date(year, month, day) - EPOCH.date()).days)
        except ValueError:
            days[code] = np.nan
    return np.array([days[code] for code in codes.tolist()])


def orders_shown(days_by_order: dict[bool, Floats]) -> list[bool]:
    """Each value of `day_first` that some date exists only with. `days_by_order` has `days_of` the dates, both ways."""
    return [
        first for first, days in days_by_order.items() if np.any(~np.isnan(days) & np.isnan(days_by_order[not first]))
    ]


def from_numbers(numbers: Floats, column: LogColumn, days_from_1904: bool = False) -> Times:
    """A time written as a number is known by its header's unit, or else by its size and its steps."""
    middle = len(numbers) // 2
    # The size is judged past the middle, since a clock may be set only after the start.
    some = _present(numbers[middle : middle + _SAMPLE_ROWS], numbers)
    steps = np.abs(np.diff(_present(numbers[: middle + _SAMPLE_ROWS][-_SAMPLE_ROWS:], numbers)))
    size, step = float(np.median(some)), float(np.median(steps[steps > 0])) if steps.any() else 0.0
    unit = conversion(column.meaning.unit, "s")
    is_date = column.meaning.name == names.DATE
    if 1.99e13 < size < 2.1e13 or (1.99e7 < size < 2.1e7 and is_date):  # digits, as in 20260514120000 or 20260514
        codes, clock = np.divmod(np.nan_to_num(numbers), 1e6 if size > 1e13 else 1)
        days = days_of(codes.clip(0, 1e8).astype(np.int64), day_first=True)
        return Times(days * DAY_S + _from_digits(clock), TimeKind.MOMENT)
    for ticks in (1, *TICKS_PER_S.values()):
        if EARLIEST_SET_S < size / ticks < LATEST_SET_S and (unit is None or np.isclose(unit[0] * ticks, 1)):
            return Times(numbers / ticks, TimeKind.MOMENT)  # Unix time
    if unit:
        return Times(numbers * unit[0], TimeKind.ELAPSED)
    steps_in_days = 0 < step < LONGEST_STEP_IN_DAYS
    if SERIAL_DATES[0] < size < SERIAL_DATES[1] and (is_date or steps_in_days):
        days = numbers - SPREADSHEET_EPOCH_DAYS + DAYS_TO_1904 * days_from_1904
        return Times(np.round(days * DAY_S, 2), TimeKind.MOMENT)
    if is_date or (size < 2 and steps_in_days):  # days, counted or as a spreadsheet's time of day
        return Times(np.round(numbers * DAY_S, 2), TimeKind.ELAPSED if is_date else TimeKind.CLOCK)
    could_be_clock = np.all(some % 100 < 60) and np.all(some % 10_000 < 6000) and size < 240_000  # as in 115959
    if "hhmm" in column.meaning.unit.lower() or (
        could_be_clock and 0 < step < 20 and _skips_like_a_clock(numbers, step)
    ):
        return Times(_from_digits(numbers), TimeKind.CLOCK)
    if step >= 100 and len(some) > 3:
        raise InputError(
            f"{column.label!r} has no unit, and steps by {step:g}: say whether it is in milliseconds or seconds",
            Cure(CureKind.MAP, 'time = "ms" or "s"', "units"),
        )
    return Times(numbers, TimeKind.ELAPSED)


def _present(sample: Floats, numbers: Floats) -> Floats:
    """The sample without its NaNs, or if that leaves nothing, all the numbers without theirs."""
    known = sample[~np.isnan(sample)]
    return known if len(known) else numbers[~np.isnan(numbers)]


def _skips_like_a_clock(numbers: Floats, step: float) -> bool:
    """Whether the numbers skip as the digits of a clock do, from 115859 to 115900."""
    skips = np.diff(numbers[:100_000]) - step
    has_skip = np.any(np.isclose(skips[:, None], _CLOCK_SKIPS, rtol=0, atol=0.01))
    return bool(has_skip) and not np.any(numbers % 100 >= 60)


def _from_digits(clock: Floats) -> Floats:
    return clock // 10_000 * 3600 + clock // 100 % 100 * 60 + clock % 100
