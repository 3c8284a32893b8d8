"""Keeping the events that readings tell of on record, for as long as their remarks and serial numbers say so."""

from collections.abc import Collection, Mapping
from datetime import datetime

from sqlalchemy import select

from turbotrend.core.maintenance import EventKind
from turbotrend.core.wording import some_of
from turbotrend.fleet.cache.survey import WorkSurvey
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredEvent, StoredReading, StoredSheet
from turbotrend.fleet.records.alerts import Change
from turbotrend.fleet.records.inputs import LONGEST_NAME, LONGEST_NOTE, signed, stored_time
from turbotrend.fleet.records.installations import installations, serial_at
from turbotrend.fleet.records.readings import STANDING, rows_of
from turbotrend.fleet.records.work import entry_of
from turbotrend.ingest.parsing.texts import TEXT_CHANNELS
from turbotrend.ingest.sheets.events import RowEvent, doubts_in_words, events_in, is_same_work

NAMED = 5  # events in one sentence


def follow_remarks(
    store: Store, touched: Mapping[str, Collection[int]], by: str, notes: list[str]
) -> dict[str, Change]:
    """`touched` are the readings that have changed, by aircraft. Returns the monitors to be run."""
    if not (names := [name for name in touched if _has_words(store, name)]):
        return {}
    before, made, undone, doubts = WorkSurvey.of(store, names), [], [], []
    for name in names:
        rows = rows_of(store, StoredReading.aircraft == name, STANDING)
        wanted, found = events_in(rows)
        doubts += [doubt for doubt in found if doubt.row.id in touched[name]]
        # One that a person undid counts too, or the sheet's next copy would bring it back.
        own = select(StoredEvent).where(StoredEvent.aircraft == name, StoredEvent.reading.is_not(None))
        on_record = {_essence(event): event for event in store.session.scalars(own)}
        events = [(told, _event(told, by, is_first=told.row is rows[0])) for told in wanted]
        missing = [(told, event) for told, event in events if not on_record.pop(_essence(event), None)]
        for event in (event for event in on_record.values() if not event.undone):
            event.undone = signed(by, f"reading {event.reading} no longer tells of it")
            event.reading = None
            undone.append(event)
        made += [event for told, event in missing if _put_on_record(store, told, event, notes)]
    for what, told_of in ("Recorded from the readings", made), ("Taken back, with the readings' corrections", undone):
        notes += [f"{what}: {some_of(list(map(_in_words, told_of)), NAMED)}."] if told_of else []
    notes += doubts_in_words(doubts)
    return before.rewind(store, "a reading's remark or serial number was taken in") if made or undone else {}


def _has_words(store: Store, aircraft: str) -> bool:
    logs = select(StoredReading.log).where(StoredReading.aircraft == aircraft)
    own = select(StoredSheet.columns).where(StoredSheet.log.in_(logs))
    told = select(StoredEvent.id).where(StoredEvent.aircraft == aircraft, StoredEvent.reading.is_not(None)).limit(1)
    names = (name for columns in store.session.scalars(own) for name in columns)
    return bool(store.session.scalar(told)) or any(name.partition(" ")[0] in TEXT_CHANNELS for name in names)


def _event(told: RowEvent, by: str, is_first: bool) -> StoredEvent:
    work = told.work
    time: datetime | None = work.time if work.has_hour else stored_time(work.time.date())
    return StoredEvent(
        kind=work.kind,
        aircraft=work.aircraft,
        position=work.position,
        time=None if work.kind is EventKind.INSTALLED and is_first else time,
        has_hour=work.has_hour,
        part=work.part,
        by=by,
        note=work.words[:LONGEST_NOTE],
        serial=told.serial and told.serial[:LONGEST_NAME],
        reading=told.row.id,
    )


def _essence(event: StoredEvent) -> object:
    """An engine's first serial number stays as it is when earlier readings come."""
    return event.kind, event.position, event.kind is EventKind.INSTALLED or event.time, event.part, event.serial


def _put_on_record(store: Store, told: RowEvent, event: StoredEvent, notes: list[str]) -> bool:
    """Unless a person or a maintenance log has told of that work, which may leave only the serial number to add."""
    others = (each for each in store.events(event.aircraft) if each.time and each.reading is None)
    same = next((each for each in others if is_same_work(told, entry_of(each))), None)
    if same or event.kind is EventKind.INSTALLED:
        if not (event.serial and event.position):
            return False
        then = max(told.work.time, same.time if same and same.time else datetime.min)
        if serial_at(installations(store), event.aircraft, event.position, then):
            return False
        event.kind, event.time = EventKind.INSTALLED, then if same else event.time
    store.session.add(event)
    store.session.flush()
    return True


def _in_words(event: StoredEvent) -> str:
    what = f"serial number {event.serial}" if event.kind is EventKind.INSTALLED else event.kind.replace("_", " ")
    engine = event.aircraft + f"/{event.position}" * bool(event.position)
    return f"{what} of {engine}" + (f" on {event.time:%Y-%m-%d}" if event.time else "")
