"""Putting a table of typed readings on record, with what it said of each, for its next copy to be set against."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic_core import from_json, to_json
from sqlalchemy import func, insert, select

from turbotrend.fleet.db.columns import column_of
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import IN_FLIGHT_ORDER, Removal, StoredLog, StoredReading, StoredSheet
from turbotrend.fleet.records.readings import cells_of, headings, stored_cells
from turbotrend.ingest.sheets.table import ReadingTable, Row
from turbotrend.ingest.time.typed import looks_typed

_FEW_ROWS = 8  # so few may be typed readings, however close together they are
_RECORDED_S = 5.0  # rows that are on average closer than this are surely a recorder's


@dataclass(eq=False)
class LastCopy:
    """One aircraft's rows, as the latest copy of a sheet had them. A reading may since have been corrected."""

    sheet: StoredSheet
    rows: list[Row]
    missing: set[int]  # the readings that an earlier copy had, and this lacked

    @classmethod
    def of(cls, store: Store, sheet: StoredSheet, aircraft: str) -> "LastCopy":
        assert sheet.rows
        heading = headings(store, StoredLog.id == sheet.log)[sheet.log]
        rows, missing = from_json(sheet.rows)
        said = [Row(aircraft, datetime.fromisoformat(at), cells_of(cells), heading, id) for id, at, cells in rows]
        return cls(sheet, said, set(missing))


def packed(rows: Iterable[Row], missing: Collection[int] = ()) -> bytes:
    return to_json([[(row.id, row.time, stored_cells(row.cells)) for row in rows], sorted(missing)])


def add_sheet(store: Store, log: StoredLog, table: ReadingTable, book: int | None) -> StoredSheet:
    log.place = None if log.removed else next_place(store, log.aircraft)
    store.session.add(log)
    store.session.flush()
    columns = {column_of(signal): list(source) for signal, source in table.heading.columns.items()}
    unread, blank = list(map(list, table.log.unread)), list(map(column_of, table.log.blank))
    sheet = StoredSheet(
        log=log.id, book=book or log.id, columns=columns, unread=unread, blank=blank, checksum=table.checksum()
    )
    store.session.add(sheet)
    store.session.flush()
    return sheet


def next_place(store: Store, aircraft: str) -> int:
    """The place for an aircraft's next sheet. Sheets are in the order in which they came."""
    last = store.session.scalar(
        select(func.max(StoredLog.place)).join(StoredSheet).where(StoredLog.aircraft == aircraft)
    )
    return 0 if last is None else last + 1


def is_sheet(store: Store, log: StoredLog) -> bool:
    return store.session.get(StoredSheet, log.id) is not None


def add_readings(store: Store, log: StoredLog, rows: Sequence[Row]) -> None:
    """Store new readings, and give each row its number."""
    last = store.last_id(StoredReading)
    for number, row in enumerate(rows, last + 1):
        row.id = number
    shared = {"aircraft": log.aircraft, "log": log.id, "removed": log.removed}
    if new := [shared | {"id": row.id, "time": row.time, "cells": stored_cells(row.cells)} for row in rows]:
        store.session.connection().execute(insert(StoredReading), new)


def convert_older_tables(store: Store) -> None:
    """Make readings of the tables that formats before 3 kept only as logs.

    One that a longer copy replaced has nothing to add.
    """
    query = select(StoredLog).outerjoin(StoredSheet).where(StoredSheet.log.is_(None), StoredLog.start.is_not(None))
    books: dict[str, int] = {}
    unplaced = set()
    for log in store.session.scalars(query.order_by(StoredLog.id)).all():
        assert log.start and log.end
        is_recorded = log.rows > _FEW_ROWS and (log.end - log.start).total_seconds() < _RECORDED_S * log.rows
        if is_recorded or log.removal is Removal.REPLACED:
            continue
        if not store.files.is_sound(log.samples):
            continue
        samples = store.files.read_log(log.samples, store.profile_of(log.aircraft))
        if looks_typed(samples.seconds):
            table = ReadingTable(samples, {})
            place, rows = log.place, table.rows(log.aircraft)
            sheet, log.place = add_sheet(store, log, table, books.get(log.original)), place
            add_readings(store, log, rows)
            sheet.rows = packed(rows) if log.rows > 1 else None
            books[log.original] = sheet.book
            unplaced.add(log.aircraft)
    for aircraft in unplaced:
        placed = select(StoredLog).where(StoredLog.aircraft == aircraft, IN_FLIGHT_ORDER).order_by(StoredLog.place)
        for place, log in enumerate(store.session.scalars(placed).all()):
            log.place = place
