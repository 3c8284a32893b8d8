"""The times of a stream's rows, which come a few at once and must be read in microseconds."""

import math
import re
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.core.log import FLIGHT_GAP_S
from turbotrend.ingest.parsing import names
from turbotrend.ingest.parsing.columns import NO_TIME, UNNAMED_TIME, ColumnPlan
from turbotrend.ingest.parsing.header import Preamble, Row
from turbotrend.ingest.problems import NAME_THE_TIME, DateOrderError, of_a_stream
from turbotrend.ingest.time.row_times import row_times, utc_offsets
from turbotrend.ingest.time.time_columns import TimeColumn
from turbotrend.ingest.time.times import DAY_S, LONGEST_STEP_IN_DAYS, MIDNIGHT_FALL_S, TimeKind

_RECENT_ROWS = 100  # at 1 Hz they span the turn of a minute, which tells 115959 as a clock from a count of seconds
_LONGEST_PLAIN_STEP_S = 30  # a longer step may be what shows that the times are not what they seemed


def _iso(text: str) -> float:
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


_SHORTCUTS: tuple[Callable[[str], float], ...] = (float, _iso, lambda clock: _iso(f"1970-01-01 {clock}"))


_split_at_minutes = re.compile(r"(.*?\d:)([0-5]\d):([0-5]\d(?:[.,]\d+)?)(.*)", re.ASCII).fullmatch


def _hour_and_seconds(stamp: str) -> tuple[str, float]:
    """A stamp's text without its minutes and seconds, and the seconds that those come to."""
    if not (parts := _split_at_minutes(stamp)):
        raise ValueError(stamp)
    return f"{parts[1]}:{parts[4]}", 60 * int(parts[2]) + float(parts[3].replace(",", "."))


def _within_the_hour(known_stamp: str, known_seconds: float) -> Callable[[str], float]:
    """A shortcut for stamps of any spelling that differ from a known one only in their minutes and seconds."""
    known_hour, past_the_hour = _hour_and_seconds(known_stamp)
    start = round(known_seconds - past_the_hour)

    def shortcut(stamp: str) -> float:
        hour, seconds = _hour_and_seconds(stamp)
        if hour != known_hour:
            raise ValueError(stamp)
        return start + seconds

    return shortcut


class _TimedRow(NamedTuple):
    cells: Row
    seconds: float  # as read then, before any midnights were added; NaN if it had no time


class StreamClock:
    """Reads new rows together with the recent ones, as a file of those rows would be read.

    If that changes the times of the recent rows, `notice` is told. While the rows come at an ordinary pace, a shortcut
    that gave the same answer stands in.
    """

    def __init__(
        self, plan: ColumnPlan, preamble: Preamble, day_first: bool | None, notice: Callable[[str, str], None]
    ) -> None:
        self._plan, self._preamble, self._day_first, self._notice = plan, preamble, day_first, notice
        self._places = [column.place for column in sorted(plan.times, key=lambda c: c.meaning.name != names.DATE)]
        self._offset_column = plan.others.get(names.UTC_OFFSET)
        self._stamp_places = self._places + ([self._offset_column.place] if self._offset_column else [])
        self._kind = TimeKind.ELAPSED
        self._shortcut: Callable[[str], float] | None = None
        self._recent: deque[_TimedRow] = deque(maxlen=_RECENT_ROWS)
        self._first: list[_TimedRow] = []  # kept where a start in one column may date the seconds in another
        self._midnights = _Midnights()

    @property
    def dated(self) -> bool:
        return self._kind.is_dated

    def read(self, rows: Sequence[Row]) -> list[float]:
        """Each row's time in seconds, or NaN. A time of day goes on counting past midnight."""
        try:
            seconds = self._by_shortcut(rows) or self._in_full(rows)
        except DateOrderError:
            raise
        except InputError as problem:
            if len(rows) > 1:  # one row must not cost the others
                return [second for row in rows for second in self.read([row])]
            self._notice("times refused", f"Rows are passed over, since {of_a_stream(problem)}.")
            return [math.nan]
        self._recent.extend(map(_TimedRow, rows[-_RECENT_ROWS:], seconds[-_RECENT_ROWS:]))
        if len(self._places) > 1 and not self._first:
            self._first = [row for row in map(_TimedRow, rows, seconds) if not math.isnan(row.seconds)][:1]
        return list(map(self._midnights.add, seconds)) if self._kind is TimeKind.CLOCK else seconds

    def _stamp(self, row: Row) -> str:
        return " ".join([row[place].strip() for place in self._stamp_places])

    def _by_shortcut(self, rows: Sequence[Row]) -> list[float] | None:
        if self._shortcut and self._recent:
            with suppress(ValueError):
                seconds = [self._shortcut(self._stamp(row)) for row in rows]
                steps = (after - before for before, after in pairwise([self._recent[-1].seconds, *seconds]))
                if all(LONGEST_STEP_IN_DAYS < step <= _LONGEST_PLAIN_STEP_S or step == 0 for step in steps):
                    return seconds
        return None

    def _in_full(self, rows: Sequence[Row]) -> list[float]:
        earlier = [*self._first, *self._recent]
        table = [row.cells for row in earlier] + list(rows)
        columns = [TimeColumn(column) for column in self._plan.times]
        for column in columns:
            place = column.column.place
            column.add(pl.Series([row[place] or None for row in table], dtype=pl.String))
        offsets = utc_offsets([row[self._offset_column.place] for row in table]) if self._offset_column else None
        times = row_times(columns, self._day_first, self._preamble, offsets)
        if times is None and columns[0].column.meaning == UNNAMED_TIME:
            raise InputError(NO_TIME, NAME_THE_TIME)
        if times is None:
            return [math.nan] * len(rows)
        seconds: list[float] = times.seconds.tolist()
        if any(abs(now - row.seconds) > 1e-3 for now, row in zip(seconds, earlier, strict=False)):
            self._notice(
                "times changed",
                f"The time {self._stamp(rows[-1])[:60]!r} shows that the times before it were read wrongly, so a new "
                "flight may begin here: send times as 2026-05-14 12:00:00.",
            )
        self._day_first = next((c.day_first for c in columns if c.day_first is not None), self._day_first)
        self._kind, self._shortcut = times.kind, self._find_shortcut(table, seconds)
        return seconds[len(earlier) :]

    def _find_shortcut(self, rows: Sequence[Row], seconds: Sequence[float]) -> Callable[[str], float] | None:
        """A shortcut that gives the last row the time that it has just been found to have."""
        stamp = self._stamp(rows[-1])
        if seconds[-1] and not self._offset_column:  # zero is the same in any unit
            for shortcut in _SHORTCUTS:
                with suppress(ValueError):
                    if math.isclose(shortcut(stamp), seconds[-1], rel_tol=1e-15):
                        return shortcut
        # This one is made from the row before, so that the last row can test it.
        if len(rows) > 1 and seconds[-2] < seconds[-1]:
            with suppress(ValueError):
                shortcut = _within_the_hour(self._stamp(rows[-2]), seconds[-2])
                if math.isclose(shortcut(stamp), seconds[-1], rel_tol=1e-15):
                    return shortcut
        return None


class _Midnights:
    """Counts the days that times of day pass. A wild time, which no next one bears out, leaves the count alone."""

    def __init__(self) -> None:
        self._last = math.nan  # in seconds since the first day's midnight
        self._trusted_time_of_day, self._trusted_days = math.nan, 0

    def add(self, time_of_day: float) -> float:
        """The seconds since the first day's midnight."""
        if math.isnan(time_of_day):
            return time_of_day
        days = self._trusted_days + (time_of_day < self._trusted_time_of_day - MIDNIGHT_FALL_S)
        seconds = time_of_day + days * DAY_S
        if math.isnan(self._last) or abs(seconds - self._last) <= FLIGHT_GAP_S:
            self._trusted_time_of_day, self._trusted_days = time_of_day, days
        self._last = seconds
        return seconds
