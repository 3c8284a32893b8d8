"""One typed reading, by hand: adding it, correcting it, removing it and bringing it back."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from turbotrend.core.errors import InputError
from turbotrend.fleet import views
from turbotrend.fleet.cache.updating import noting_new_baselines, update
from turbotrend.fleet.db.columns import column_of, signal_of
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredLog, StoredReading
from turbotrend.fleet.imports import importing
from turbotrend.fleet.imports.corrections import ReadingEditor
from turbotrend.fleet.imports.readings import Values, as_file, moment_of, read_values
from turbotrend.fleet.records.inputs import LONGEST_NOTE, When, checked_text
from turbotrend.fleet.records.readings import AIRCRAFT, TIME, headings
from turbotrend.fleet.results import Added
from turbotrend.ingest.intake import Outcome
from turbotrend.monitor.queries import Query


class QueriedError(InputError):
    """A new reading would be queried, and so has not been stored."""

    def __init__(self, queries: list[Query]) -> None:
        super().__init__(" ".join(query.summary for query in queries))
        self.queries = queries


def add(store: Store, aircraft: str, when: When, values: Values, now: datetime, by: str, ask: bool) -> Added:
    """Add one reading. With `ask`, one that would be queried raises QueriedError, which undoes the transaction."""
    file = as_file(store, aircraft, when, now, values, by)
    added = importing.add(store, [file], importing.ImportOptions(aircraft=aircraft, from_form=True, by=by))
    if added.files[0].outcome is Outcome.REFUSED:
        raise InputError(f"the reading can't be used: {added.files[0].reason}")
    if ask and added.aircraft:
        newest = store.last_id(StoredReading)
        if queries := [each.query for each in views.queries(store, added.aircraft[0]) if each.reading == newest]:
            raise QueriedError(queries)
    return added


def correct(
    store: Store, number: int, values: Values, when: When | None, aircraft: str | None, now: datetime, by: str, why: str
) -> list[str]:
    """Correct a reading's values, time or aircraft, and return any notes."""
    reading = store.get(StoredReading, number, "reading")
    why = checked_text(why, "the reason", LONGEST_NOTE, needed=False)
    if reading.removed:
        raise InputError(f"reading {number} was removed {reading.removed}. Bring it back before you correct it")
    columns = headings(store, StoredLog.id == reading.log)[reading.log].columns
    cells = read_values(store, reading.aircraft, values, columns)
    new: dict[str, object] = {column_of(signal): cell for signal, (cell, _) in cells.items()}
    if when:
        new[TIME] = moment_of(when, now).isoformat()
    if aircraft:
        new[AIRCRAFT] = _fit_to_take(store, reading, store.aircraft(aircraft).name)
    with _editing(store, by, "a corrected reading") as (editor, notes):
        if not [made for column, entry in new.items() if (made := editor.correct(reading, column, entry, why))]:
            raise InputError(f"that is how reading {number} stands already")
        if not reading.cells:
            raise InputError("that would leave the reading with no values: remove it instead")
        for signal, (cell, source) in cells.items():
            if cell is not None:
                editor.name_column(reading, signal, source, replace=False)
    return notes


def remove(store: Store, number: int, by: str, why: str) -> list[str]:
    reading = store.get(StoredReading, number, "reading")
    if reading.removed:
        raise InputError(f"reading {number} was already removed {reading.removed}")
    with _editing(store, by, "the removal of a reading") as (editor, notes):
        editor.remove(reading, why)
    return notes


def restore(store: Store, number: int, by: str, why: str) -> list[str]:
    reading = store.get(StoredReading, number, "reading")
    if not reading.removed:
        raise InputError(f"reading {number} has not been removed")
    if store.get(StoredLog, reading.log, "log").removed:
        raise InputError(f"reading {number} was removed with its whole log: add that again")
    with _editing(store, by, "a reading that was brought back") as (editor, notes):
        editor.restore(reading, checked_text(why, "the reason", LONGEST_NOTE))
    return notes


def _fit_to_take(store: Store, reading: StoredReading, aircraft: str) -> str:
    """Check that an aircraft has a reading's gauges, in the same units, and return its name."""
    ours, theirs = store.profile_of(reading.aircraft).channels, store.profile_of(aircraft).channels
    for channel in (signal_of(name).channel for name in reading.cells):
        if channel in ours and (channel not in theirs or theirs[channel].unit != ours[channel].unit):
            raise InputError(f"{aircraft} has no such gauge of {ours[channel].label}: remove it, and type it again")
    return aircraft


@contextmanager
def _editing(store: Store, by: str, cause: str) -> Iterator[tuple[ReadingEditor, list[str]]]:
    editor, notes = ReadingEditor(store, checked_text(by, "who did it")), list[str]()
    yield editor, notes
    changes = editor.finish(notes)
    with noting_new_baselines(store, set(changes) - editor.restarted, cause, notes):
        update(store, changes)
