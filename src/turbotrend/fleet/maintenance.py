"""Recording events, and taking them back."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from sqlalchemy import select

from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import EventKind
from turbotrend.core.spelling import fold
from turbotrend.fleet.cache.survey import WorkSurvey
from turbotrend.fleet.cache.updating import update
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredAircraft, StoredEvent
from turbotrend.fleet.records.inputs import (
    LONGEST_NOTE,
    When,
    check_learn,
    choice,
    read_time,
    signed,
    stored_time,
    text,
)
from turbotrend.fleet.records.installations import installations
from turbotrend.ingest.maintenance.words import understand


def record(
    store: Store,
    kind: str,
    target: str,
    when: When | None,
    now: datetime,
    by: str,
    note: str,
    serial: str | None,
    learn: int | None,
) -> StoredEvent:
    what = choice(EventKind, kind, "kind of event")
    aircraft, position = (target, None) if store.session.get(StoredAircraft, target) else store.engine(target)
    names_engine = what in (EventKind.INSTALLED, EventKind.ENGINE_CHANGE)
    serial = text(serial, "the serial number", needed=what is EventKind.INSTALLED) or None
    check_learn(learn)
    if names_engine and position is None:
        raise InputError(f"say which engine, as in {aircraft}/1")
    if serial and not names_engine:
        raise InputError("only `installed` and `engine_change` take a serial number: put a part's in the note")
    if learn and not what.starts_baseline:
        raise InputError(f"`{what}` starts no new baseline, so there is nothing to learn")
    given = None if what is EventKind.INSTALLED and not when else read_time(when or now, now)
    event = StoredEvent(
        kind=what,
        aircraft=aircraft,
        position=position,
        time=stored_time(given) if given else None,
        has_hour=given is None or isinstance(given, datetime),
        part=_part_in(note) if what is EventKind.REPAIR and note.strip() else None,
        by=text(by, "who did it"),
        note=text(note, "a note that says why", LONGEST_NOTE, what in (EventKind.REBASELINE, EventKind.NOTE)),
        serial=serial and _spelt_as_before(store, serial),
        learn=learn,
    )
    _check_against_record(store, event)
    with _redoing(store, event, "recorded"):
        store.session.add(event)
    return event


def undo(store: Store, event_id: int, by: str, why: str) -> StoredEvent:
    """The event stays on record, and has no more effect."""
    event = store.get(StoredEvent, event_id, "event")
    if event.undone:
        raise InputError(f"event {event_id} was already undone {event.undone}")
    with _redoing(store, event, "undone"):
        event.undone = signed(by, why)
    return event


def _part_in(note: str) -> str | None:
    """A note is free text, so it names a part only if it reads as a maintenance log's entry would."""
    try:
        parts = {work.part for work in understand(note) if work.kind is EventKind.REPAIR}
    except InputError:
        return None
    return parts.pop() if len(parts) == 1 else None


def _spelt_as_before(store: Store, serial: str) -> str:
    known = store.session.scalars(
        select(StoredEvent.serial).where(StoredEvent.serial.is_not(None), StoredEvent.undone.is_(None))
    )
    return next((each for each in known if each and fold(each) == fold(serial)), serial)


def _check_against_record(store: Store, event: StoredEvent) -> None:
    def essence(one: StoredEvent) -> object:
        return one.kind, one.position, one.time, one.serial, one.note

    for earlier in store.events(event.aircraft):
        if essence(earlier) == essence(event):
            raise InputError(f"that is already on record, as event {earlier.id}")
    when = event.time or datetime.min
    for other in installations(store):
        since, here = other.since or datetime.min, (other.aircraft, other.position) == (event.aircraft, event.position)
        if not (event.serial and other.serial and since <= when < (other.until or datetime.max)):
            continue
        where = f"{other.serial} is on record at {other.aircraft}/{other.position} at that time"
        if event.kind is EventKind.INSTALLED and (here or other.serial == event.serial):
            raise InputError(
                f"{where}: record an engine_change if an engine was moved, or undo the event that is wrong"
            )
        if other.serial == event.serial and not here and since == when:
            raise InputError(f"{where}, and can't be in two places")


@contextmanager
def _redoing(store: Store, event: StoredEvent, done: str) -> Iterator[None]:
    before = WorkSurvey.of(store, {event.aircraft})
    yield
    store.session.flush()
    update(store, before.rewind(store, f"event {event.id} ({event.kind.replace('_', ' ')}) was {done}"))
