"""Adding a sheet of typed readings, by row. It is set against its own last copy, so only what was changed in it counts.

| In the sheet                          | In the store                                                         |
|---------------------------------------|----------------------------------------------------------------------|
| A new row                             | A new reading, unless the form or another table has already given it |
| A changed cell, date or tail          | A correction                                                         |
| A row that is as it was               | Nothing, so that a correction or a removal by hand stands            |
| A row that has gone                   | The reading is kept, and that is said                                |
| It is older than the store's own copy | It corrects nothing                                                  |
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, time
from typing import Any

from sqlalchemy import ColumnElement, select

from turbotrend.core.wording import counted, dated, some_of
from turbotrend.fleet.db.columns import column_of, signal_of
from turbotrend.fleet.db.tables import StoredCorrection, StoredLog, StoredReading, StoredSheet
from turbotrend.fleet.imports.admission import NewLog
from turbotrend.fleet.imports.corrections import ReadingEditor, entry_in
from turbotrend.fleet.imports.wording import MOST_NAMED
from turbotrend.fleet.records import sheets
from turbotrend.fleet.records.readings import AIRCRAFT, NOT_REMOVED, TIME, correction_of, rows_of
from turbotrend.fleet.records.sheets import LastCopy
from turbotrend.ingest.intake import Outcome
from turbotrend.ingest.sheets.copies import Copy, as_copies, oldest_first
from turbotrend.ingest.sheets.pairing import (
    Likeness,
    Overlap,
    Pairs,
    changed_cells,
    has_hour,
    pair_copies,
    pair_others,
    same_cell,
)
from turbotrend.ingest.sheets.table import Row

FEW_READINGS = 5  # so few say little of which sheet a table is a copy of
_STILL_IN_SHEET = "Still in it, though removed from the store"
OF_A_KEPT_LOG = StoredReading.log.in_(select(StoredLog.id).where(StoredLog.removed.is_(None)))

Enter = Callable[[NewLog], StoredLog]  # makes a log's record, and puts its aircraft on record if that is new
TakeTables = Callable[[ReadingEditor, Sequence[NewLog], Enter, list[str]], None]  # with a list for its notes


def merge(
    editor: ReadingEditor, logs: Sequence[NewLog], enter: Enter, notes: list[str], read_again: bool = False
) -> None:
    """Take in sheets of readings. A table that changes nothing, or can't be its aircraft's, is rejected.

    One that is `read_again` with other answers is no older copy, and a column that it has lost was misread.
    """
    copies = as_copies((log.file.path, log.aircraft, log.entry.table) for log in logs if log.entry.table)
    logs_of: dict[Copy, dict[str, NewLog]] = defaultdict(dict)
    for log, copy in zip(logs, copies, strict=True):
        logs_of[copy][log.aircraft] = log
    for copy in oldest_first(list(logs_of)):
        notes += _Merge(editor, copy, logs_of[copy], enter, read_again).run()


def add_typed(editor: ReadingEditor, logs: Sequence[NewLog], enter: Enter, notes: list[str]) -> None:
    """A reading from the form corrects none: it is the same as one that is stored, or else another."""
    for log in logs:
        _add_typed(editor, log, enter, notes)


def _add_typed(editor: ReadingEditor, log: NewLog, enter: Enter, notes: list[str]) -> None:
    assert log.entry.table
    store, (row,) = editor.store, log.entry.table.rows(log.aircraft)
    for other in rows_of(store, StoredReading.aircraft == row.aircraft, StoredReading.time == row.time, NOT_REMOVED):
        if not changed_cells(other, row, row.cells):
            return log.reject(Outcome.DUPLICATE, f"it is already stored, as reading {other.id}")
        if Likeness.of(other, row).different and has_hour(row.time):
            said = f"reading {other.id} has other values for {dated(row.time)}: correct that, or give this its own time"
            return log.reject(Outcome.REFUSED, said)
        if Likeness.of(other, row).different:
            notes.append(f"It counts as another check that day. If it was to correct reading {other.id}, remove one.")
    stored = enter(log)
    sheets.add_sheet(store, stored, log.entry.table, None)
    sheets.add_readings(store, stored, [row])
    return editor.added([row])


class _Merge:
    """Sets one copy of a sheet against the last, and changes the stored readings to suit."""

    def __init__(
        self, editor: ReadingEditor, copy: Copy, logs: dict[str, NewLog], enter: Enter, read_again: bool
    ) -> None:
        self._read_again = read_again
        self._editor, self._store, self._copy, self._logs, self._enter = editor, editor.store, copy, logs, enter
        self._rows: dict[str, list[Row]] = {}  # by aircraft, of the tables that have changed
        self._last: dict[str, LastCopy] = {}  # likewise
        self._book: int | None = None
        self._entered: dict[str, tuple[StoredLog, StoredSheet]] = {}
        self._history: dict[tuple[int, str], list[StoredCorrection]] = defaultdict(list)  # by reading and column
        self._told: dict[str, list[str]] = defaultdict(list)  # the readings that each sentence is about
        self._removed: set[int] = set()  # readings
        self._added = 0

    def run(self) -> list[str]:
        """Do the merge, and return what the user is to be told."""
        self._find_last_copies()
        if not self._rows:
            return []
        self._read_history()
        pairs = pair_copies([row for last in self._last.values() for row in last.rows], self._all_rows())
        lacking = self._lacking(pairs)
        goes_on = self._goes_on(pairs)
        if self._is_an_excerpt(pairs, ends_sooner=bool(lacking) and not goes_on):
            pairs, self._last, self._book, lacking = {}, {}, None, {}
        changes = [(row, column) for row, was in pairs.items() for column in self._changed(was, row)]
        only_goes_back = bool(changes) and all(self._goes_back(pairs[row].id, row, name) for row, name in changes)
        is_older = not goes_on and (bool(lacking) or (only_goes_back and len(pairs) == len(self._all_rows())))
        for row, was in pairs.items():
            row.id = was.id
        for aircraft in list(self._rows):
            self._take_unpaired(aircraft, corrects=not is_older)
        if is_older:
            return self._reject_as_older(lacking, len({row for row, _ in changes}))
        for row, column in changes:
            is_new_column = column not in (TIME, AIRCRAFT) and signal_of(column) not in pairs[row].heading.columns
            self._correct(row, column, may_go_back=not (lacking or is_new_column), is_new_column=is_new_column)
        self._note_what_stands(pairs, set(changes))
        self._save_as_last_copy(pairs)
        self._reject_unchanged("it has nothing that the store lacks")
        return self._sentences()

    # Which sheet it is

    def _find_last_copies(self) -> None:
        for aircraft, log in self._logs.items():
            table = self._copy.tables[aircraft]
            meanwhile = (StoredLog.end >= table.log.start, StoredLog.start <= log.end)
            rivals = self._current(StoredLog.aircraft == aircraft, *meanwhile)
            checksum = table.checksum()
            if same := next((pair for pair in rivals if pair[0].checksum == checksum), None):
                self._book = same[0].book
                log.reject(Outcome.DUPLICATE, f"all its readings are stored, from {same[1].name}")
                continue
            rows = self._rows[aircraft] = table.rows(aircraft)
            copies = [LastCopy.of(self._store, sheet, aircraft) for sheet, _ in rivals]
            overlaps = {last: overlap for last in copies if (overlap := Overlap.of(rows, last.rows)).is_of_a_copy}
            if overlaps:
                last = self._last[aircraft] = max(overlaps, key=lambda last: overlaps[last].alike)
                self._book = last.sheet.book
        self._refuse_renamed()
        # An aircraft with a row or two may share none with its last copy, and a mistyped tail has left the sheet.
        gained = sum(len(self._rows[name]) - len(last.rows) + len(last.missing) for name, last in self._last.items())
        for sheet, stored in self._current(StoredSheet.book == self._book) if self._book and self._rows else ():
            is_unchanged = stored.aircraft in self._logs and stored.aircraft not in self._rows
            most = FEW_READINGS if stored.aircraft in self._logs else max(FEW_READINGS, gained)
            if stored.aircraft not in self._last and not is_unchanged and stored.rows <= most:
                self._last[stored.aircraft] = LastCopy.of(self._store, sheet, stored.aircraft)

    def _refuse_renamed(self) -> None:
        """Refuse a table that gives a stored aircraft's whole history a new name.

        Taken as a new aircraft, it would lose its limits, chart and reviews.
        """
        known = self._store.names()
        for name in [name for name in self._rows if name not in known]:
            is_this_sheet = (StoredSheet.book == self._book) | (StoredLog.path == self._copy.path)
            gone = self._current(is_this_sheet, StoredLog.aircraft.not_in(self._logs), StoredLog.rows > FEW_READINGS)
            for sheet, stored in gone:
                overlap = Overlap.of(self._rows[name], LastCopy.of(self._store, sheet, name).rows)
                if overlap.is_of_a_copy and overlap.alike > FEW_READINGS:
                    del self._rows[name]
                    self._logs[name].reject(
                        Outcome.REFUSED,
                        f"{name}'s readings are stored as {stored.aircraft}'s. If that is its new name, rename "
                        f"{stored.aircraft} in the store, and add the sheet again",
                    )
                    break

    def _current(self, *conditions: ColumnElement[bool]) -> list[tuple[StoredSheet, StoredLog]]:
        """The sheets that no later copy has followed, the last added first."""
        query = select(StoredSheet, StoredLog).join(StoredLog).where(StoredSheet.rows.is_not(None), *conditions)
        found = self._store.session.execute(query.where(StoredLog.removed.is_(None)).order_by(StoredLog.id.desc()))
        return [(sheet, log) for sheet, log in found]

    def _read_history(self) -> None:
        """Read the corrections and removals so far. Those of a log that was then removed count for nothing."""
        query = select(StoredCorrection).outerjoin(StoredLog, StoredCorrection.log == StoredLog.id)
        for made in self._store.session.scalars(query.where(StoredLog.removed.is_(None)).order_by(StoredCorrection.id)):
            self._history[made.reading, made.column].append(made)
        gone = select(StoredReading.id).where(StoredReading.aircraft.in_(self._rows), ~NOT_REMOVED)
        self._removed = set(self._store.session.scalars(gone))

    def _lacking(self, pairs: Pairs) -> dict[str, Row]:
        """By aircraft, the newest row of its last copy, if this copy has not got it."""
        found, lacking = set(pairs.values()), {}
        for aircraft, last in self._last.items():
            there = [row for row in last.rows if row.id not in last.missing and row.id not in self._removed]
            if there and aircraft in self._rows and there[-1] not in found:
                lacking[aircraft] = there[-1]
        return lacking

    def _goes_on(self, pairs: Pairs) -> bool:
        """Whether it has a row that comes after all that it shares with the last copy."""
        return any(rows and rows[-1] not in pairs and name in self._last for name, rows in self._rows.items())

    def _is_an_excerpt(self, pairs: Pairs, ends_sooner: bool) -> bool:
        """Whether it is only some rows of a sheet, which must not be taken for what that sheet now says."""
        both = [(rows, self._last[name].rows) for name, rows in self._rows.items() if rows and name in self._last]
        if not (both and all(new[0].time > old[0].time for new, old in both)):
            return False
        is_renamed = both[0][1][0].heading.name != self._copy.name
        return ends_sooner or (is_renamed and len(pairs) < sum(len(old) for _, old in both) / 2)

    def _all_rows(self) -> list[Row]:
        return [row for rows in self._rows.values() for row in rows]

    def _changed(self, was: Row, row: Row) -> list[str]:
        if (was.cells, was.time, was.aircraft) == (row.cells, row.time, row.aircraft):
            return []
        columns = was.cells | row.cells if self._read_again else self._copy.tables[row.aircraft].columns_for(was)
        cells = [column_of(signal) for signal in changed_cells(was, row, columns)]
        return cells + [name for name in (TIME, AIRCRAFT) if entry_in(was, name) != entry_in(row, name)]

    def _goes_back(self, reading: int, row: Row, column: str) -> bool:
        """Whether a row gives a value that the stored reading once had, and was corrected from."""
        history = [] if self._read_again else self._history.get((reading, column), [])
        return any(same_cell(made.old, entry_in(row, column)) for made in history)

    # What it changes

    def _take_unpaired(self, aircraft: str, corrects: bool) -> None:
        """Take in the rows that the last copy did not have. The form or another table may have given them already."""
        if not (rows := [row for row in self._rows[aircraft] if not row.id]):
            return None
        taken = {row.id for row in self._all_rows()}
        others = [row for row in self._readings_beside(rows) if row.id not in taken]
        if aircraft not in self._last and Overlap.of(rows, others).is_of_another_aircraft:
            del self._rows[aircraft]
            return self._logs[aircraft].reject(
                Outcome.REFUSED,
                f"it has other readings than {aircraft} has on most of the same days. If it is another aircraft's, say "
                f"which; if it is to take the place of {others[0].heading.name}, first remove that",
            )
        for row, was in pair_others(others, rows).items():
            row.id = was.id
            for column in self._changed(was, row) if corrects else ():
                if column != TIME and entry_in(row, column) is not None:  # a blank or a bare date says nothing
                    self._correct(row, column, may_go_back=False, is_new_column=False)
            for column in (TIME, AIRCRAFT) if corrects else ():
                if (made := self._history.get((row.id, column))) and made[-1].old == entry_in(row, column):
                    self._tell_of_stale(row, column)
            if was.id in self._removed:
                self._tell(_STILL_IN_SHEET, row)
        if new := [row for row in rows if not row.id]:
            sheets.add_readings(self._store, self._log_of(aircraft), new)
            self._editor.added(new)
            self._added += len(new)
        return None

    def _readings_beside(self, rows: Sequence[Row]) -> list[Row]:
        """The stored readings that these rows may be.

        They are those of the same days, and each whose date or tail was corrected, as it was before.
        """
        first, last = datetime.combine(rows[0].time, time.min), datetime.combine(rows[-1].time, time.max)
        own = (StoredReading.aircraft == rows[0].aircraft, StoredReading.time.between(first, last))
        found = rows_of(self._store, *own, OF_A_KEPT_LOG)
        moves = [made for (_, column), own in self._history.items() if column in (TIME, AIRCRAFT) for made in own]
        moved = rows_of(self._store, StoredReading.id.in_({made.reading for made in moves}), OF_A_KEPT_LOG)
        by_number = {row.id: row for row in moved}
        for made in (made for made in moves if made.reading in by_number):
            was: dict[str, Any] = {made.column: datetime.fromisoformat(made.old) if made.column == TIME else made.old}
            found.append(replace(by_number[made.reading], **was))
        return found

    def _correct(self, row: Row, column: str, may_go_back: bool, is_new_column: bool) -> None:
        reading, new = self._store.get(StoredReading, row.id, "reading"), entry_in(row, column)
        if same_cell(entry_in(reading, column), new):
            return None
        if not may_go_back and self._goes_back(row.id, row, column):
            return self._tell_of_stale(row, column)
        log, source = self._log_of(row.aircraft), row.heading.columns.get(signal_of(column))
        if source:
            self._editor.name_column(reading, signal_of(column), source, replace=True)
        if is_new_column and isinstance(new, str) and entry_in(reading, column) is None:
            self._editor.write(reading, column, new)
        elif made := self._editor.correct(reading, column, new, f"changed in {self._copy.name}", log.id):
            self._tell("Corrected", row, correction_of(made, row.heading.columns).said)
        return None

    def _log_of(self, aircraft: str) -> StoredLog:
        """A table goes on record with the first thing that it changes."""
        if aircraft not in self._entered:
            log = self._enter(self._logs[aircraft])
            sheet = sheets.add_sheet(self._store, log, self._copy.tables[aircraft], self._book)
            self._entered[aircraft], self._book = (log, sheet), sheet.book
        return self._entered[aircraft][0]

    def _save_as_last_copy(self, pairs: Pairs) -> None:
        """Store what this copy says of each reading, and which it has dropped, for the next copy to be set against."""
        found = {row.id for row in self._all_rows()}
        for aircraft in {*self._rows, *self._last}:
            last, rows = self._last.get(aircraft), self._rows.get(aircraft, [])
            gone = [row for row in last.rows if row.id not in found] if last else []
            if last and aircraft in self._logs:
                for row in (row for row in gone if row.id not in last.missing and row.id not in self._removed):
                    self._tell("No longer in it, and kept in the store until removed there", row)
            missing = {row.id for row in gone} if rows or not last else last.missing
            said = sheets.packed(sorted([*rows, *gone], key=lambda row: row.time), missing) if rows or gone else None
            if aircraft in self._entered:
                self._entered[aircraft][1].rows, said = said, None
            if last:
                last.sheet.rows = said
                if said and rows:
                    last.sheet.checksum = self._copy.tables[aircraft].checksum()

    def _reject_unchanged(self, reason: str) -> None:
        for aircraft, log in self._logs.items():
            if aircraft not in self._entered and (log.accepted or log.entry.outcome is Outcome.DUPLICATE):
                log.reject(Outcome.DUPLICATE, reason)

    # What is said

    def _reject_as_older(self, lacking: dict[str, Row], differing: int) -> list[str]:
        if lacking:
            row = next(iter(lacking.values()))
            why = f"it lacks {row.aircraft}'s reading of {dated(row.time)}"
            advice = f"If that row was deleted on purpose, remove reading {row.id}, and add the sheet again."
        else:
            why = "it has only values that were since corrected"
            advice = "If they are right after all, correct the readings in the store."
        self._reject_unchanged(f"it is an older copy of a stored sheet: {why}")
        unheeded = f" It differs in {counted(differing, 'reading')}, which stay as they are." if differing else ""
        return [f"{self._copy.name} is taken for an older copy, since {why}.{unheeded} {advice}", *self._sentences()]

    def _note_what_stands(self, pairs: Pairs, changes: set[tuple[Row, str]]) -> None:
        rows = {row.id: row for row in pairs}
        for (number, column), made in self._history.items():
            row = rows.get(number)
            is_there = row and (column in (TIME, AIRCRAFT) or signal_of(column) in row.heading.columns)
            if row and is_there and (row, column) not in changes and not same_cell(made[-1].new, entry_in(row, column)):
                self._tell_of_stale(row, column)
        for number in sorted(self._removed & rows.keys()):
            self._tell(_STILL_IN_SHEET, rows[number])

    def _tell_of_stale(self, row: Row, column: str) -> None:
        made = correction_of(self._history[row.id, column][-1], row.heading.columns)
        self._tell("Corrected in the store, which stands, but not yet in the sheet", row, f"{made.said} by {made.by}")

    def _tell(self, what: str, row: Row, detail: str = "") -> None:
        which = f"reading {row.id}: {detail}" if detail else f"reading {row.id}"
        self._told[what].append(f"{row.aircraft} {dated(row.time)} ({which})")

    def _sentences(self) -> list[str]:
        told = [f"{what}: {some_of(readings, MOST_NAMED)}." for what, readings in self._told.items()]
        if self._added and (self._last or told):
            told.insert(0, f"{counted(self._added, 'new reading')}.")
        return [f"{self._copy.name}: {' '.join(told)}"] if told else []
