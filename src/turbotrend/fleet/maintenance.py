"""Recording events, and taking them back."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import EventKind
from turbotrend.fleet.cache.updating import update
from turbotrend.fleet.cache.work_changes import WorkSnapshot
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredEvent
from turbotrend.fleet.records import profiles, serials
from turbotrend.fleet.records.inputs import (
    LONGEST_NOTE,
    When,
    check_learn,
    checked_choice,
    checked_text,
    end_of,
    read_time,
    signed,
)
from turbotrend.fleet.records.installations import INSTALLATION_KINDS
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
    moved: bool | None = None,
) -> StoredEvent:
    what = checked_choice(EventKind, kind, "kind of event")
    aircraft, position = (own.name, None) if (own := store.find_aircraft(target)) else store.engine(target)
    names_engine = what in INSTALLATION_KINDS
    serial = checked_text(serial, "the serial number", needed=what is EventKind.INSTALLED) or None
    check_learn(learn)
    if names_engine and position is None:
        position = _only_engine(store, aircraft)
    if serial and not names_engine:
        raise InputError("only `installed` and `engine_change` take a serial number: put a part's in the note")
    if learn and not what.starts_baseline:
        raise InputError(f"`{what}` starts no new baseline, so there is nothing to learn")
    given = None if what is EventKind.INSTALLED and not when else read_time(when or now, now)
    event = StoredEvent(
        kind=what,
        aircraft=aircraft,
        position=position,
        time=end_of(given) if given else None,
        has_hour=given is None or isinstance(given, datetime),
        part=_part_in(note) if what is EventKind.REPAIR and note.strip() else None,
        by=checked_text(by, "who did it"),
        note=checked_text(note, "a note that says why", LONGEST_NOTE, what in (EventKind.REBASELINE, EventKind.NOTE)),
        serial=serial and serials.spelt_as_before(store, serial),
        learn=learn,
    )
    if what is EventKind.INSTALLED:
        serials.date_from_change(store, event)
    _check_is_new(store, event)
    if names_engine:
        serials.check_new(store, event)
    with _redoing(store, event, "recorded"), serials.checking_removals(store, event, moved):
        store.session.add(event)
    return event


def undo(store: Store, event_id: int, by: str, why: str) -> StoredEvent:
    """The event stays on record, and has no more effect."""
    event = store.get(StoredEvent, event_id, "event")
    if event.undone:
        raise InputError(f"event {event_id} was already undone {event.undone}")
    if event.kind is EventKind.NOTE and event.note.startswith(f"{profiles.CHANGED} from"):
        raise InputError(f"event {event_id} only tells of a change of profile: to go back, set the old profile again")
    with _redoing(store, event, "undone"), serials.checking_removals(store, event, None):
        event.undone = signed(by, why)
    return event


def _only_engine(store: Store, aircraft: str) -> int:
    positions = store.positions(aircraft)
    if len(positions) != 1:
        raise InputError(f"say which engine, as in {aircraft}/1")
    return positions[0]


def _part_in(note: str) -> str | None:
    """A note is free text, so it names a part only if it reads as a maintenance log's entry would."""
    try:
        parts = {work.part for work in understand(note) if work.kind is EventKind.REPAIR}
    except InputError:
        return None
    return parts.pop() if len(parts) == 1 else None


def _check_is_new(store: Store, event: StoredEvent) -> None:
    def key_of(one: StoredEvent) -> object:
        return one.kind, one.position, one.time, one.serial, one.note

    for earlier in store.events(event.aircraft):
        if key_of(earlier) == key_of(event):
            raise InputError(f"that is already on record, as event {earlier.id}")


@contextmanager
def _redoing(store: Store, event: StoredEvent, done: str) -> Iterator[None]:
    before = WorkSnapshot.of(store, {event.aircraft})
    yield
    store.session.flush()
    update(store, before.rewind(store, f"event {event.id} ({event.kind.replace('_', ' ')}) was {done}"))
