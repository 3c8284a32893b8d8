"""Keeping the events that readings tell of on record, for as long as their remarks and serial numbers say so."""

from collections.abc import Collection, Mapping
from datetime import datetime

from sqlalchemy import select

from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import EventKind
from turbotrend.core.wording import some_of
from turbotrend.fleet.cache.work_changes import WorkSnapshot
from turbotrend.fleet.db.columns import signal_of
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredEvent, StoredReading, StoredSheet
from turbotrend.fleet.imports.wording import MOST_NAMED
from turbotrend.fleet.records import serials
from turbotrend.fleet.records.alerts import Change
from turbotrend.fleet.records.inputs import LONGEST_NAME, LONGEST_NOTE, end_of, signed
from turbotrend.fleet.records.installations import installations, serial_at
from turbotrend.fleet.records.readings import NOT_REMOVED, rows_of
from turbotrend.fleet.records.work import entry_of
from turbotrend.ingest.parsing.text_names import TEXT_CHANNELS
from turbotrend.ingest.sheets.events import RowEvent, doubts_in_words, events_in, is_same_work


def follow_remarks(
    store: Store, touched: Mapping[str, Collection[int]], by: str, notes: list[str]
) -> dict[str, Change]:
    """Record and undo events to suit the `touched` readings, given by aircraft. Returns the monitors to be run."""
    if not (names := [name for name in touched if _has_words(store, name)]):
        return {}
    before, made, undone, doubts = WorkSnapshot.of(store, names), [], [], []
    for name in names:
        rows = rows_of(store, StoredReading.aircraft == name, NOT_REMOVED)
        wanted, found = events_in(rows)
        doubts += [doubt for doubt in found if doubt.row.id in touched[name]]
        # One that a person undid counts too, or the sheet's next copy would bring it back.
        own = select(StoredEvent).where(StoredEvent.aircraft == name, StoredEvent.reading.is_not(None))
        on_record = {_event_key(event): event for event in store.session.scalars(own)}
        events = [(told, _event(told, by, is_first=told.row is rows[0])) for told in wanted]
        missing = [(told, event) for told, event in events if not on_record.pop(_event_key(event), None)]
        for event in (event for event in on_record.values() if not event.undone):
            event.undone = signed(by, f"reading {event.reading} no longer tells of it")
            event.reading = None
            undone.append(event)
        made += [(told, event) for told, event in missing if _is_news(store, told, event)]
    recorded = _put_on_record(store, made, notes)
    for what, told_of in (
        ("Recorded from the readings", recorded),
        ("Taken back, with the readings' corrections", undone),
    ):
        if told_of:
            notes.append(f"{what}: {some_of(list(map(_in_words, told_of)), MOST_NAMED)}.")
    notes += doubts_in_words(doubts)
    return before.rewind(store, "a reading's remark or serial number was taken in") if recorded or undone else {}


def _has_words(store: Store, aircraft: str) -> bool:
    logs = select(StoredReading.log).where(StoredReading.aircraft == aircraft)
    own = select(StoredSheet.columns).where(StoredSheet.log.in_(logs))
    told = select(StoredEvent.id).where(StoredEvent.aircraft == aircraft, StoredEvent.reading.is_not(None)).limit(1)
    names = (name for columns in store.session.scalars(own) for name in columns)
    return bool(store.session.scalar(told)) or any(signal_of(name).channel in TEXT_CHANNELS for name in names)


def _event(told: RowEvent, by: str, is_first: bool) -> StoredEvent:
    work = told.work
    time: datetime | None = work.time if work.has_hour else end_of(work.time.date())
    return StoredEvent(
        kind=work.kind,
        aircraft=work.aircraft,
        position=work.position,
        time=None if work.kind is EventKind.INSTALLED and is_first else time,
        has_hour=work.has_hour,
        part=work.part,
        by=by,
        note=work.words[:LONGEST_NOTE],
        reading=told.row.id,
    )


def _event_key(event: StoredEvent) -> object:
    """What tells an event from the others that readings tell of.

    One that comes of a serial number has an hour, and its note alone tells it.
    """
    return (event.position, event.note) + (() if event.has_hour else (event.kind, event.time, event.part))


def _is_news(store: Store, told: RowEvent, event: StoredEvent) -> bool:
    """Whether an event adds to the record.

    If a person or a maintenance log has told of that work, only its serial number can, and the event is made into one
    of installation.
    """
    others = (each for each in store.events(event.aircraft) if each.time and each.reading is None)
    same = next((each for each in others if is_same_work(told, entry_of(each))), None)
    if same or event.kind is EventKind.INSTALLED:
        if not (told.serial and event.position):
            return False
        then = max(told.work.time, same.time if same and same.time else datetime.min)
        if serial_at(installations(store), event.aircraft, event.position, then):
            return False
        event.kind, event.time = EventKind.INSTALLED, then if same else event.time
    return True


def _put_on_record(store: Store, new: list[tuple[RowEvent, StoredEvent]], notes: list[str]) -> list[StoredEvent]:
    """The changes come before their serial numbers, since an engine may have gone from one aircraft to another."""
    recorded = [event for _, event in new if event.kind is not EventKind.INSTALLED]
    store.session.add_all(recorded)
    for told, event in sorted(new, key=lambda each: each[0].work.time):
        if not told.serial:
            continue
        try:
            with store.session.begin_nested(), serials.checking_removals(store, event, None):
                event.serial = serials.spelt_as_before(store, told.serial[:LONGEST_NAME])
                store.session.add(event)
        except InputError:
            notes.append(
                f"The readings give {told.work.aircraft}/{told.work.position} the serial number {told.serial}, which "
                "is on record elsewhere at that time, so it is not taken. Correct the one that is wrong."
            )
        else:
            if event.kind is EventKind.INSTALLED:
                recorded.append(event)
    return recorded


def _in_words(event: StoredEvent) -> str:
    what = f"serial number {event.serial}" if event.kind is EventKind.INSTALLED else event.kind.replace("_", " ")
    engine = f"{event.aircraft}/{event.position}" if event.position else event.aircraft
    return f"{what} of {engine}" + (f" on {event.time:%Y-%m-%d}" if event.time else "")
