"""Recording events, and taking them back."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time

from sqlalchemy import select

from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import EventKind
from turbotrend.core.spelling import fold
from turbotrend.fleet.cache.replay import rewind
from turbotrend.fleet.cache.updating import update
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import Checkpoint, StoredAircraft, StoredEvent, StoredFlight
from turbotrend.fleet.records.alerts import Change, Changed
from turbotrend.fleet.records.inputs import LONGEST_NOTE, When, check_learn, choice, read_time, signed, text
from turbotrend.fleet.records.installations import Restart, installations, restarts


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
    event = StoredEvent(
        kind=what,
        aircraft=aircraft,
        position=position,
        time=None if what is EventKind.INSTALLED and not when else _moment(store, aircraft, what, when or now, now),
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


def _moment(store: Store, aircraft: str, kind: EventKind, when: When, now: datetime) -> datetime:
    """A bare date means that day's end, so that a flight from before the work is never learned as one after it."""
    given = read_time(when, now)
    if isinstance(given, datetime):
        return given
    first, last = datetime.combine(given, time.min), datetime.combine(given, time(23, 59, 59))
    query = select(StoredFlight.time).where(StoredFlight.aircraft == aircraft, StoredFlight.time.between(first, last))
    flown = sorted(store.session.scalars(query))
    if flown and (kind.starts_baseline or kind is EventKind.WASH):
        times = ", ".join(f"{each:%H:%M}" for each in flown[:10])
        raise InputError(f"{aircraft} flew on {given} (at {times}): give the time too, to say which flights came after")
    return last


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
    """Replay from the first baseline that the change starts or takes back, on this aircraft or on an engine's last."""

    def survey() -> dict[str, set[Restart]]:
        known = installations(store)
        names = {event.aircraft} | {each.aircraft for each in known if each.until}
        return {name: set(restarts(store.events(name), known, name)) for name in names}

    before, were = survey(), set(installations(store))
    yield
    after, changed = survey(), {event.aircraft} | {each.aircraft for each in were ^ set(installations(store))}
    restarted = {name: moved for name in changed if (moved := before.get(name, set()) ^ after.get(name, set()))}
    for name, moved in restarted.items():
        rewind(store, name, Checkpoint.until >= min(restart.time for restart in moved))
    words = f"event {event.id} ({event.kind.replace('_', ' ')}) was {done}"
    update(store, {name: Change(Changed.PAST if name in restarted else Changed.REMARKS, words) for name in changed})
