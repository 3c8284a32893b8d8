"""Typed readings: as rows for the monitor, and under the names and in the units that they were entered with."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, select

from turbotrend.core.channels import Signal
from turbotrend.core.gauge import Gauge
from turbotrend.core.log import Source, UnreadColumn
from turbotrend.core.wording import dated
from turbotrend.fleet.db.columns import column_of, signal_of
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredBaseline, StoredCorrection, StoredLog, StoredReading, StoredSheet
from turbotrend.fleet.results import QueriedReading, ReadingCorrection, TypedReading, TypedValue
from turbotrend.ingest.parsing.text_names import TEXT_CHANNELS
from turbotrend.ingest.sheets.table import Cell, Row, TableHeading
from turbotrend.ingest.time.typed import looks_typed
from turbotrend.monitor.queries import Query

TIME, AIRCRAFT, REMOVED = "time", "aircraft", "removed"  # what a correction may be of, besides a cell
NOT_REMOVED = StoredReading.removed.is_(None)
DECIMALS = 6  # more than anyone types, and fewer than a change of units and back leaves exact


def stored_cells(cells: Mapping[Signal, Cell]) -> dict[str, Cell]:
    return {column_of(signal): cell for signal, cell in cells.items()}


def cells_of(stored: Mapping[str, Cell]) -> dict[Signal, Cell]:
    return {signal_of(name): cell for name, cell in stored.items()}


def headings(store: Store, *conditions: ColumnElement[bool]) -> dict[int, TableHeading]:
    """The headings of tables of readings, by their logs' numbers."""
    query = select(StoredLog.name, StoredLog.start, StoredSheet).join(StoredSheet).where(*conditions)
    return {sheet.log: _heading(name, start, sheet) for name, start, sheet in store.session.execute(query) if start}


def _heading(name: str, start: datetime, sheet: StoredSheet) -> TableHeading:
    columns = {signal_of(column): Source(*source) for column, source in sheet.columns.items()}
    unread, blank = tuple(UnreadColumn(*each) for each in sheet.unread), tuple(map(signal_of, sheet.blank))
    return TableHeading(name, start, columns, unread, blank, sheet.log)


def rows_of(store: Store, *conditions: ColumnElement[bool]) -> list[Row]:
    """The stored readings that meet the conditions, in time order."""
    query = select(StoredReading.aircraft, StoredReading.time, StoredReading.cells, StoredReading.log, StoredReading.id)
    found = store.session.execute(query.where(*conditions).order_by(StoredReading.time, StoredReading.id)).all()
    known = headings(store, StoredLog.id.in_(select(StoredReading.log).where(*conditions))) if found else {}
    return [Row(aircraft, time, cells_of(cells), known[log], number) for aircraft, time, cells, log, number in found]


def corrected_since(store: Store, baseline: StoredBaseline) -> Sequence[StoredCorrection]:
    """The corrections of values and times in its logs' readings that came after it, the last first."""
    query = select(StoredCorrection).join(StoredReading).order_by(StoredCorrection.id.desc())
    found = store.session.scalars(
        query.where(StoredCorrection.id > baseline.corrections, StoredReading.log.in_(baseline.logs))
    )
    return [made for made in found if signal_of(made.column).channel not in (*TEXT_CHANNELS, AIRCRAFT, REMOVED)]


def as_learned(store: Store, baseline: StoredBaseline) -> list[Row]:
    """The readings of its logs as they stood when it was learned, with any that have since been removed."""
    rows = {row.id: row for row in rows_of(store, StoredReading.log.in_(baseline.logs))}
    for made in corrected_since(store, baseline):
        row = rows[made.reading]
        if made.column == TIME:
            row.time = datetime.fromisoformat(made.old)
        elif made.old is None:
            row.cells.pop(signal_of(made.column), None)
        else:
            row.cells[signal_of(made.column)] = made.old
    return list(rows.values())


def typed_readings(
    store: Store, *conditions: ColumnElement[bool], position: int | None = None
) -> Iterator[TypedReading]:
    """The readings in time order, with their corrections.

    With a `position`, only that engine's part of those that have one.
    """
    removed = dict(store.session.execute(select(StoredReading.id, StoredReading.removed).where(*conditions)).all())
    corrections = defaultdict(list)
    query = select(StoredCorrection).join(StoredReading).where(*conditions).order_by(StoredCorrection.id)
    for correction in store.session.scalars(query):
        corrections[correction.reading].append(correction)
    for row in rows_of(store, *conditions):
        columns = row.heading.columns
        own = [signal for signal in columns if position is None or signal.engine in (position, None)]
        names = {*map(column_of, own), TIME, AIRCRAFT, REMOVED}
        made = [each for each in corrections[row.id] if each.column in names]
        written = [*row.cells, *(signal_of(each.column) for each in made)]
        engines = {signal.engine for signal in written} - {None}
        if position is None or position in engines or not engines:
            values = [_value(signal, row.cells[signal], columns) for signal in own if signal in row.cells]
            shown = [correction_of(each, columns) for each in made]
            yield TypedReading(
                row.time, values, row.heading.log, removed[row.id], row.id, row.aircraft, row.heading.name, shown
            )


def undated_readings(store: Store, stored: StoredLog, position: int) -> Iterator[TypedReading]:
    """One engine's readings in a table that has no dates, and so is kept only as a log."""
    log = store.files.read_log(stored.samples, store.profile_of(stored.aircraft))
    own = [signal for signal in log.values if signal.engine in (position, None)]
    for row in range(len(log.seconds)) if looks_typed(log.seconds) else ():
        cells = {signal: log.values[signal].item(row) for signal in own if not np.isnan(log.values[signal][row])}
        if any(signal.engine for signal in cells):
            values = [_value(signal, cell, log.sources) for signal, cell in cells.items()]
            yield TypedReading(None, values, stored.id, stored.removed, None, stored.aircraft, stored.name, [])


def with_readings(store: Store, aircraft: str, queries: Iterable[Query]) -> list[QueriedReading]:
    """Pair each query with its reading, in time order and once.

    Of two checks on one day, it is the one that has the value.
    """
    found = {}
    for query in sorted(queries, key=lambda query: query.time or datetime.min):
        rows = rows_of(store, StoredReading.aircraft == aircraft, StoredReading.time == query.time, NOT_REMOVED)
        signals = Signal(query.channel, query.engine), Signal(query.channel)
        values = {row.id: row.cells[signal] for row in rows for signal in signals if signal in row.cells}
        number = min(values, key=lambda each: abs(float(values[each]) - query.value), default=None)
        entry = number or (query.log, query.time, query.seconds)
        found[entry, query.channel, query.engine] = QueriedReading(number, query)
    return list(found.values())


def correction_of(stored: StoredCorrection, columns: Mapping[Signal, Source]) -> ReadingCorrection:
    name, old, new = stored.column, stored.old, stored.new
    if source := columns.get(signal_of(name)):
        name, old, new = header_of(signal_of(name), columns), as_typed(old, source), as_typed(new, source)
    elif name == TIME:
        old, new = (dated(datetime.fromisoformat(each)) for each in (old, new))
    return ReadingCorrection(name, old, new, stored.by, stored.time, stored.why, stored.log)


def as_typed(cell: Any, source: Source) -> Any:
    """A number in its column's unit. Words and blanks stay as they are."""
    return round(Gauge.showing(source).value(cell), DECIMALS) if isinstance(cell, float) else cell


def header_of(signal: Signal, columns: Mapping[Signal, Source]) -> str:
    """A column's header, with its engine where several engines share it, as in a sheet with a row for each."""
    header = columns[signal].header
    is_shared = signal.engine and sum(source.header == header for source in columns.values()) > 1
    return f"Engine {signal.engine}: {header}" if is_shared else header


def _value(signal: Signal, cell: Cell, columns: Mapping[Signal, Source]) -> TypedValue:
    source = columns[signal]
    return TypedValue(header_of(signal, columns), as_typed(cell, source), Gauge.showing(source).unit, column_of(signal))
