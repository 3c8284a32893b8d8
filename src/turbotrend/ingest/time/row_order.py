"""Which way time runs down a table whose rows are taken as steps. Many programs export the newest row first."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.ingest.parsing.names import DATE, TIME, before_brackets, get_vocabulary
from turbotrend.ingest.time.stamps import parse_stamps
from turbotrend.ingest.time.times import DAY_S, days_of, split_date

STAMPS_TO_JUDGE_BY = 50
NEARLY_ALL = 0.8  # of the steps: the others may be midnight, a clock that was set, or the start of another recording
FEWEST_STEPS = 10  # from which a column's order says more than chance
_CLOCK_OR_COUNTER = re.compile(
    r"(cycles?|steps?|samples?|index|row|flights?|rec|record|frame|scan|seq|sequence|id)( no| number| id)?"
    r"|(engine |total )?hours|tsn|csn|x value|(created|recorded|logged|measured) (at|on)|zeit|uhrzeit|temps|tiempo"
)


class RowOrder(NamedTuple):
    is_newest_first: bool = False
    note: str | None = None


def row_order(rows: pl.DataFrame) -> RowOrder:
    """By the column of times that moves in most rows. Rows that are in no order of time are refused."""
    clocks = [(name, steps[steps != 0], np.flatnonzero(steps < 0)) for name, steps in _steps_of_time(rows)]
    if not any(len(steps) for _, steps, _ in clocks):
        return RowOrder()
    name, steps, falls = max(clocks, key=lambda clock: len(clock[1]))
    if len(falls) >= NEARLY_ALL * len(steps):
        return RowOrder(True, f"{name!r} runs backwards, so the rows are taken from the last one up.")
    if len(steps) >= FEWEST_STEPS and len(falls) > (1 - NEARLY_ALL) * max(len(steps), rows.height - 1):
        raise InputError(
            f"its rows are in no order of {name!r}: sort them by it, since each is taken to follow the last"
        )
    if len(falls):
        where = "once" if len(falls) == 1 else f"{len(falls):,} times"
        return RowOrder(False, f"{name!r} goes back {where}, but the rows are taken in the order in which they stand.")
    return RowOrder()


def holds_stamps(column: pl.Series) -> bool:
    """Whether it holds dates, with or without times of day."""
    if column.dtype in (pl.Date, pl.Datetime):
        return True
    some = column.drop_nulls().head(STAMPS_TO_JUDGE_BY)
    return column.dtype == pl.String and bool(len(some)) and bool(np.mean(parse_stamps(some).dates != 0) > 0.5)


def as_datetimes(stamps: pl.Series) -> pl.Series:
    """A column that `holds_stamps`, as times. It stays text if nothing shows which of day and month comes first."""
    if stamps.dtype != pl.String:
        return stamps.cast(pl.Datetime("us")) if stamps.dtype == pl.Date else stamps
    clock, dates, _ = parse_stamps(stamps)
    best, other = sorted((days_of(dates, day_first) for day_first in (True, False)), key=lambda d: np.isnan(d).sum())
    if np.isnan(best).sum() == np.isnan(other).sum() and not np.array_equal(best, other, equal_nan=True):
        return stamps
    microseconds = np.round(1e6 * (DAY_S * best + clock))
    return pl.Series(stamps.name, microseconds, nan_to_null=True).cast(pl.Int64).cast(pl.Datetime("us"))


def _steps_of_time(rows: pl.DataFrame) -> Iterator[tuple[str, Floats]]:
    """The name and the steps from row to row of the first column of dates, and of each clock or counter."""
    dated = next(filter(holds_stamps, rows), None)
    days = None if dated is None else _seconds(dated)
    if dated is not None and days is not None:
        is_of_rows = dated.name == rows.columns[0] or _is_named_as_time(dated.name)
        if is_of_rows or _goes_one_way(_steps(days)):
            yield dated.name, _steps(days)
    for column in rows:
        if (dated is None or column.name != dated.name) and (_is_named_as_time(column.name) or _holds_clock(column)):
            times = _seconds(column)
            if column.dtype not in (pl.String, pl.Time):
                steps = _steps(times)
            elif days is None:
                steps = (_steps(times) + DAY_S / 2) % DAY_S - DAY_S / 2  # across midnight
            else:
                steps = _steps(days // DAY_S * DAY_S + times % DAY_S)
            if _goes_one_way(steps):  # or else it is something like each flight's duration
                yield column.name, steps


def _holds_clock(column: pl.Series) -> bool:
    """Whether it holds times of day."""
    if column.dtype != pl.String:
        return column.dtype == pl.Time
    return bool(column.drop_nulls().head(STAMPS_TO_JUDGE_BY).str.contains(r"^\s*\d\d:\d\d:\d\d").any())


def _goes_one_way(steps: Floats) -> bool:
    return bool(max(np.sum(steps > 0), np.sum(steps < 0)) >= NEARLY_ALL * np.count_nonzero(steps))


def _is_named_as_time(name: str) -> bool:
    """A capital T is a temperature."""
    meaning = None if re.match(r"T\b", name) else get_vocabulary().meaning(name)
    words = " ".join(re.findall(r"[^\W_]+", before_brackets(name.lower())))
    return bool(meaning and meaning.name in (TIME, DATE)) or bool(_CLOCK_OR_COUNTER.fullmatch(words))


def _seconds(column: pl.Series) -> Floats:
    """Numbers that rise with the time; NaN for a cell that gives none."""
    if column.dtype in (pl.Date, pl.Datetime):
        return (column.cast(pl.Datetime("us")).dt.epoch("us") / 1e6).to_numpy()
    if column.dtype == pl.Time:
        return (column.to_physical() / 1e9).to_numpy()
    if column.dtype != pl.String:
        return np.full(len(column), np.nan) if column.dtype.is_nested() else column.to_physical().cast(float).to_numpy()
    clock, dates, _ = parse_stamps(column)
    year, month, day = split_date(dates)
    ways = [(month, day), (np.where(dates < 0, day, month), np.where(dates < 0, month, day))]
    # Every month counts as 31 days, which keeps the order.
    times = [DAY_S * (12 * 31 * year + 31 * month + day) + clock for month, day in ways if month.max() <= 12]
    # Where day and month could be swapped, the rows follow each other more closely the right way.
    return min(times, key=lambda own: float(np.abs(_steps(own)).sum()), default=np.full(len(column), np.nan))


def _steps(times: Floats) -> Floats:
    return np.diff(times[~np.isnan(times)])
