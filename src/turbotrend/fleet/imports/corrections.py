"""Changing typed readings, by hand or from a sheet. Each change is on record, with what stood there before."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, func, select

from turbotrend.core.channels import Signal
from turbotrend.core.errors import InputError
from turbotrend.core.log import Source
from turbotrend.fleet.cache.replay import rewind
from turbotrend.fleet.db.columns import column_of, signal_of
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import Checkpoint, StoredCorrection, StoredFlight, StoredLog, StoredReading, StoredSheet
from turbotrend.fleet.imports.remarks import follow_remarks
from turbotrend.fleet.records.alerts import Change, ChangeKind, merge_changes
from turbotrend.fleet.records.inputs import signed
from turbotrend.fleet.records.readings import AIRCRAFT, NOT_REMOVED, REMOVED, TIME
from turbotrend.fleet.records.samples import follow_move, follow_removal
from turbotrend.fleet.records.sheets import next_place
from turbotrend.ingest.parsing.text_names import TEXT_CHANNELS
from turbotrend.ingest.sheets.pairing import same_cell
from turbotrend.ingest.sheets.table import Row


def entry_in(reading: StoredReading | Row, column: str) -> Any:
    """A reading's value in the form that a correction stores: a cell, None for a blank, the time or the aircraft."""
    if column in (TIME, AIRCRAFT):
        return reading.time.isoformat() if column == TIME else reading.aircraft
    return reading.cells.get(signal_of(column)) if isinstance(reading, Row) else reading.cells.get(column)


@dataclass
class ReadingEditor:
    """Gathers one transaction's changes, so that each monitor is run once, from the earliest."""

    store: Store
    by: str
    restarted: set[str] = field(default_factory=set)  # the aircraft whose events have changed, once it has finished
    _since: dict[str, datetime] = field(default_factory=dict)  # by aircraft
    _touched: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # likewise, the readings
    _edited: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # those that were there before

    @property
    def has_edited(self) -> bool:
        return any(self._edited.values())

    def added(self, rows: list[Row]) -> None:
        for row in rows:
            self._touch(row)

    def correct(
        self, reading: StoredReading, column: str, new: Any, why: str, log: int | None = None
    ) -> StoredCorrection | None:
        """Change one value, and return the record of that; None if it has that value already."""
        old = entry_in(reading, column)
        if same_cell(old, new):
            return None
        self.write(reading, column, new)
        return self._record(reading, column, old, new, why, log)

    def write(self, reading: StoredReading, column: str, new: Any) -> None:
        """Change one value with no record. By itself that suits only the words in a column that a sheet has gained."""
        is_words = signal_of(column).channel in TEXT_CHANNELS
        self._edit(reading, matters=not is_words)
        if column == TIME:
            reading.time = datetime.fromisoformat(new)
        elif column == AIRCRAFT:
            reading.aircraft = new
        else:
            reading.cells = {name: cell for name, cell in (reading.cells | {column: new}).items() if cell is not None}
        self._edit(reading, matters=not is_words)

    def name_column(self, reading: StoredReading, signal: Signal, source: Source, replace: bool) -> None:
        """Give a reading's table a column for a value that it had none for or, with `replace`, had in another unit."""
        sheet, name = self.store.get(StoredSheet, reading.log, "sheet"), column_of(signal)
        if name not in sheet.columns or (replace and Source(*sheet.columns[name]).unit != source.unit):
            sheet.columns = sheet.columns | {name: list(source)}

    def remove(self, reading: StoredReading, why: str) -> None:
        reading.removed = signed(self.by, why)
        self._edit(reading)

    def restore(self, reading: StoredReading, why: str) -> None:
        self._record(reading, REMOVED, reading.removed, None, why, None)
        reading.removed = None
        self._edit(reading)

    def take_back(self, log: StoredLog, why: str) -> None:
        """With a sheet's log that is removed go the readings that it brought, and its corrections that still stand."""
        log.place = None
        follow_removal(self.store, log, is_removed=True)
        self._reverse(log, f"{log.name} was removed: {why}")
        for reading in self._brought_by(log, NOT_REMOVED):
            reading.removed = log.removed
            self._edit(reading)

    def let_back(self, log: StoredLog, why: str) -> None:
        """Undo `take_back`, while the log is still marked as removed."""
        readings = self._brought_by(log, StoredReading.removed == log.removed)
        there = select(StoredReading.time).where(StoredReading.aircraft == log.aircraft, NOT_REMOVED)
        times = set(self.store.session.scalars(there.where(StoredReading.log > log.id)))
        if readings and all(reading.time in times for reading in readings):
            raise InputError(f"log {log.id}'s readings are in the store again")
        log.place = next_place(self.store, log.aircraft)
        follow_removal(self.store, log, is_removed=False)
        self._reverse(log, f"{log.name} was let back: {why}")
        for reading in (reading for reading in readings if reading.time not in times):
            reading.removed = None
            self._edit(reading)

    def move(self, log: StoredLog, aircraft: str, why: str) -> None:
        """Give another aircraft the readings that a sheet's log brought, before the log itself is moved."""
        for reading in self._brought_by(log, StoredReading.aircraft == log.aircraft):
            self.correct(reading, AIRCRAFT, aircraft, why)
        follow_move(self.store, log, aircraft)
        log.place = next_place(self.store, aircraft)

    def _brought_by(self, log: StoredLog, condition: ColumnElement[bool]) -> Sequence[StoredReading]:
        return self.store.session.scalars(select(StoredReading).where(StoredReading.log == log.id, condition)).all()

    def _reverse(self, log: StoredLog, why: str) -> None:
        """Reverse the log's last correction of each entry, unless something else has changed that entry since."""
        made = select(StoredCorrection).where(StoredCorrection.log == log.id).order_by(StoredCorrection.id)
        for last in {(each.reading, each.column): each for each in self.store.session.scalars(made)}.values():
            reading = self.store.get(StoredReading, last.reading, "reading")
            if same_cell(entry_in(reading, last.column), last.new):
                self.correct(reading, last.column, last.old, why, log.id)

    def finish(self, notes: list[str]) -> dict[str, Change]:
        """Rewind the monitors, and bring the events in the remarks up to date. Returns the monitors to be run."""
        self.store.session.flush()
        changes = {name: self._change(name) for name in self._touched}
        for name, since in self._since.items():
            rewind(self.store, name, Checkpoint.until >= since)
        by_events = follow_remarks(self.store, self._touched, self.by, notes)
        self.restarted = set(by_events)
        return merge_changes(changes, by_events)

    def _change(self, aircraft: str) -> Change:
        if edited := self._edited[aircraft]:
            which = f"reading {min(edited)} was" if len(edited) == 1 else f"{len(edited):,} readings were"
            return Change(ChangeKind.PAST, f"{which} corrected or removed")
        last = self.store.session.scalar(select(func.max(StoredFlight.time)).where(StoredFlight.aircraft == aircraft))
        if last and self._since[aircraft] < last:
            return Change(ChangeKind.PAST, "a reading came late")
        return Change(ChangeKind.NEW_DATA, "readings were added")

    def _record(
        self, reading: StoredReading, column: str, old: Any, new: Any, why: str, log: int | None
    ) -> StoredCorrection:
        made = StoredCorrection(reading=reading.id, column=column, old=old, new=new, by=self.by, why=why, log=log)
        self.store.session.add(made)
        return made

    def _edit(self, reading: StoredReading, matters: bool = True) -> None:
        self._edited[reading.aircraft].add(reading.id)
        self._touch(reading, matters)

    def _touch(self, reading: StoredReading | Row, matters: bool = True) -> None:
        """Note that a reading has changed. The monitor is rewound to it only if the change `matters` to the monitor."""
        self._touched[reading.aircraft].add(reading.id)
        if matters:
            self._since[reading.aircraft] = min(reading.time, self._since.get(reading.aircraft, datetime.max))
