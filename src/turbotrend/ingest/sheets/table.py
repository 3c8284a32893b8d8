"""A table of typed readings as rows, and rows as logs for the monitor."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import accumulate, groupby
from typing import TypeVar

import numpy as np

from turbotrend.core.channels import Channel, Role, Signal
from turbotrend.core.log import Log, Source, UnreadColumn
from turbotrend.ingest.parsing.texts import TextColumn

T = TypeVar("T")
Cell = float | str  # a canonical value, or a remark or a serial number
OIL_ADDED = "oil_added"


@dataclass(frozen=True, eq=False)
class TableHeading:
    """What the rows of one table share."""

    name: str
    start: datetime  # from which an alert's seconds count
    columns: dict[Signal, Source]
    unread: tuple[UnreadColumn, ...]  # these two are as a `Log`'s
    blank: tuple[Signal, ...]
    log: int = 0  # in a store

    def is_like(self, other: "TableHeading") -> bool:
        return self is other or vars(self) | {"log": 0} == vars(other) | {"log": 0}


@dataclass(eq=False, slots=True)
class Row:
    """One reading. A blank cell is left out."""

    aircraft: str
    time: datetime
    cells: dict[Signal, Cell]
    heading: TableHeading
    id: int = 0  # in a store


@dataclass(frozen=True)
class ReadingTable:
    """One aircraft's part of a table."""

    log: Log
    texts: dict[Signal, TextColumn]
    channels: frozenset[str] = frozenset()  # that its header names, though a column may be empty

    @property
    def heading(self) -> TableHeading:
        assert self.log.start
        worded = {signal: Source(column.headers[0], "") for signal, column in self.texts.items()}
        return TableHeading(self.log.name, self.log.start, self.log.sources | worded, self.log.unread, self.log.blank)

    def rows(self, aircraft: str) -> list[Row]:
        """Its rows in time order, less those that hold nothing."""
        heading, signals = self.heading, [*self.log.values, *self.texts]
        columns = [
            *(column.tolist() for column in self.log.values.values()),
            *(each.cells for each in self.texts.values()),
        ]
        rows = []
        for seconds, *line in zip(self.log.seconds.tolist(), *columns, strict=True):
            # NaN is the one value that differs from itself.
            if cells := {s: cell for s, cell in zip(signals, line, strict=True) if cell == cell and cell != ""}:
                rows.append(Row(aircraft, heading.start + timedelta(seconds=round(seconds)), cells, heading))
        return rows

    def columns_for(self, earlier: Row) -> list[Signal]:
        """The signals in which it can differ from an earlier copy's row. To drop a column is not to blank it."""
        signals = [*self.log.values, *self.texts]
        engines = {None, *(signal.engine for signal in signals)}
        named = self.channels | {signal.channel for signal in self.texts}
        return signals + [
            each for each in earlier.cells if each not in signals and each.channel in named and each.engine in engines
        ]

    def last_times(self, count: int) -> list[datetime]:
        assert self.log.start
        return [self.log.start + timedelta(seconds=seconds) for seconds in self.log.seconds[-count:].tolist()]

    def checksum(self) -> str:
        """A checksum of its times and cells, whatever its name."""
        checksum = hashlib.sha256(repr((self.log.start, list(self.log.values), self.texts)).encode())
        for column in (self.log.seconds, *self.log.values.values()):
            checksum.update(np.nan_to_num(column, nan=-np.inf).tobytes())
        return checksum.hexdigest()


def is_check(row: Row, channels: Mapping[str, Channel]) -> bool:
    """Whether an engine was read, rather than only its hours, a top-up or a remark written down."""
    known = (channels[signal.channel] for signal in row.cells if signal.channel in channels)
    return any(channel.of_engine and channel.role is not Role.RECORD for channel in known)


def checks_of(rows: Iterable[Row], channels: Mapping[str, Channel]) -> list[Row]:
    """What the monitor is given, in time order. A top-up that stands alone counts with the next check."""
    checks: list[Row] = []
    top_ups: list[Row] = []
    is_checked = {row: is_check(row, channels) for row in rows}
    for row in sorted(is_checked, key=lambda row: (row.time, is_checked[row])):
        if is_checked[row]:
            checks.append(_with_oil(row, top_ups) if top_ups else row)
            top_ups = []
        elif any(signal.channel == OIL_ADDED for signal in row.cells):
            top_ups.append(row)
    return checks


def _with_oil(check: Row, top_ups: Sequence[Row]) -> Row:
    cells, columns = dict(check.cells), dict(check.heading.columns)
    for row in top_ups:
        for signal in (signal for signal in row.cells if signal.channel == OIL_ADDED):
            cells[signal] = float(cells.get(signal, 0.0)) + float(row.cells[signal])
            columns.setdefault(signal, row.heading.columns[signal])
    return replace(check, cells=cells, heading=replace(check.heading, columns=columns))


def interleave(logs: Sequence[tuple[T, datetime]], checks: Sequence[Row]) -> list[T | list[Row]]:
    """An aircraft's recorded logs, in their order, with each run of checks where its times put it.

    Each log comes with its start; an undated one, with the latest that it can have had.
    """
    starts = list(accumulate((start for _, start in reversed(logs)), min))[::-1]
    steps: list[T | list[Row]] = []
    taken = 0
    for (log, _), start in zip(logs, starts, strict=True):
        end = bisect_right(checks, start, taken, key=lambda row: row.time)
        steps += [*runs_of(checks[taken:end]), log]
        taken = end
    return [*steps, *runs_of(checks[taken:])]


def runs_of(checks: Iterable[Row]) -> Iterator[list[Row]]:
    """The stretches of consecutive checks that come from one table."""
    current: TableHeading | None = None

    def heading(row: Row) -> TableHeading:
        nonlocal current
        current = current if current and current.is_like(row.heading) else row.heading
        return current

    return (list(run) for _, run in groupby(checks, heading))


def as_log(run: Sequence[Row], channels: Mapping[str, Channel]) -> Log:
    heading = run[0].heading
    sources = {signal: source for signal, source in heading.columns.items() if signal.channel in channels}
    values = {signal: np.array([row.cells.get(signal, np.nan) for row in run], np.float64) for signal in sources}
    seconds = np.array([(row.time - heading.start).total_seconds() for row in run])
    log = Log(heading.name, seconds, values, heading.start, run[0].aircraft, sources, is_typed=True)
    return replace(log, unread=heading.unread, blank=tuple(each for each in heading.blank if each not in values))
