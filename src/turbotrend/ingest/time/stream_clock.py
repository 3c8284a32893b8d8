"""The times of a stream's rows, which come a few at once and must be read in microseconds."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.ingest.parsing import names
from turbotrend.ingest.parsing.columns import ColumnPlan
from turbotrend.ingest.parsing.header import Row
from turbotrend.ingest.time.time_columns import TimeColumn, in_utc, row_times, utc_offsets
from turbotrend.ingest.time.times import DAY_S, TimeKind


def _iso(text: str) -> float:
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


_SHORTCUTS: tuple[Callable[[str], float], ...] = (float, _iso, lambda clock: _iso(f"1970-01-01 {clock}"))


class StreamClock:
    """Reads times as a file's are read, and then by whichever shortcut gave the same answer, while it keeps working."""

    def __init__(self, plan: ColumnPlan, day_first: bool | None) -> None:
        self._plan, self._day_first = plan, day_first
        self._places = [column.place for column in sorted(plan.times, key=lambda c: c.meaning.name != names.DATE)]
        self._shortcut: Callable[[str], float] | None = None
        self._kind = TimeKind.ELAPSED
        self._last, self._midnights = -math.inf, 0

    @property
    def dated(self) -> bool:
        return self._kind in (TimeKind.MOMENT, TimeKind.DATE)

    def read(self, rows: Sequence[Row]) -> list[float]:
        """Each row's time in seconds, or NaN. A time of day goes on counting past midnight."""
        seconds = self._by_shortcut(rows) or self._in_full(rows)
        for place, second in enumerate(seconds):
            if not math.isnan(second):
                # One row can't tell a spreadsheet's day number from seconds, but the step to the next can.
                if self._kind is TimeKind.ELAPSED and 30_000 < self._last < second < min(self._last + 9e-4, 80_000):
                    raise InputError(f"{second} is a spreadsheet's day number: write times as 2026-05-14 12:00:00")
                self._midnights += self._kind is TimeKind.CLOCK and second < self._last - DAY_S / 2
                self._last = second
                seconds[place] += self._midnights * DAY_S
        return seconds

    def _stamp(self, row: Row) -> str:
        return " ".join(row[place].strip() for place in self._places)

    def _by_shortcut(self, rows: Sequence[Row]) -> list[float] | None:
        if self._shortcut:
            with suppress(ValueError):
                seconds = [self._shortcut(self._stamp(row)) for row in rows]
                if all(abs(second - self._last) < DAY_S for second in seconds):
                    return seconds
        return None

    def _in_full(self, rows: Sequence[Row]) -> list[float]:
        columns = [TimeColumn(column, whole=False) for column in self._plan.times]
        for column in columns:
            column.add(pl.Series([row[column.column.place] for row in rows], dtype=pl.String))
        times = row_times(columns, self._day_first)
        if times is None:
            return [math.nan] * len(rows)
        self._day_first = next((c.day_first for c in columns if c.day_first is not None), self._day_first)
        self._kind, self._shortcut = times.kind, None
        if offset := self._plan.others.get(names.UTC_OFFSET):
            times = in_utc(times, utc_offsets([row[offset.place] for row in rows]))
        elif times.seconds[-1]:  # zero is the same in any unit
            for shortcut in _SHORTCUTS:
                with suppress(ValueError):
                    if math.isclose(shortcut(self._stamp(rows[-1])), times.seconds[-1], rel_tol=1e-15):
                        self._shortcut = shortcut
        return list(times.seconds.tolist())
