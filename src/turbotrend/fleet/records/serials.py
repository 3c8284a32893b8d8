"""Keeping the record of serial numbers true. An engine is in one place at a time, and leaves it only by a change."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from sqlalchemy import func, select

from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import END_OF_DAY, EventKind
from turbotrend.core.wording import dated
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredEngine, StoredEvent, StoredFlight
from turbotrend.fleet.records.installations import (
    INSTALLATION_KINDS,
    installation_at,
    installation_events,
    installations,
    installations_at_position,
    serial_key,
    unrecorded_removals,
)
from turbotrend.fleet.results import Installation, SerialNumber
from turbotrend.ingest.sources.files import natural_order


def spelt_as_before(store: Store, serial: str) -> str:
    known = (event.serial for event in installation_events(store))
    return next((each for each in known if each and serial_key(each) == serial_key(serial)), serial)


def date_from_change(store: Store, event: StoredEvent) -> None:
    """A serial number with no date is the present engine's; on the day of a change with no hour, the new one's."""
    changes = [each for each in _at_its_position(store, event) if each.kind is EventKind.ENGINE_CHANGE]
    if event.time:
        if any(not each.has_hour and _is_same_day(each, event) for each in changes):
            event.time, event.has_hour = datetime.combine(event.time, END_OF_DAY), False
        return
    assert event.position
    own = installations_at_position(installations(store), event.aircraft, event.position)
    if own and own[-1].since and (changes or len(own) > 1):
        event.time, event.has_hour = own[-1].since, own[-1].since.time() != END_OF_DAY


def check_new(store: Store, event: StoredEvent) -> None:
    """Refuse an event that the record contradicts at its own time."""
    for earlier in _at_its_position(store, event):
        is_same_time = earlier.time == event.time or not (earlier.has_hour and event.has_hour)
        if earlier.kind is event.kind is EventKind.ENGINE_CHANGE and _is_same_day(earlier, event) and is_same_time:
            fix = "undo that if it is wrong" if earlier.serial else "to name the new engine, record it as installed"
            raise InputError(f"that engine's change is already on record, as event {earlier.id}: {fix}")
    when, known = event.time or datetime.min, installations(store)
    assert event.position
    stay = installation_at(known, event.aircraft, event.position, when)
    for other in known:
        since = other.since or datetime.min
        if not (event.serial and other.serial and since <= when < (other.until or datetime.max)):
            continue
        where = f"{other.serial} is on record at {_place(other)} {_since(other)}"
        if event.kind is EventKind.INSTALLED and other is stay:
            raise InputError(
                f"{where}: record an engine change if it was replaced, or undo the event that is wrong. "
                "To name an engine that was there before it, give the date from which that one was there"
            )
        if other.serial == event.serial and other is not stay:
            if event.kind is EventKind.INSTALLED and not stay:
                raise InputError(f"{where}: record an engine change if it was moved, or undo the event that is wrong")
            if since == when:
                raise InputError(f"{where}, and can't be in two places")


@contextmanager
def checking_removals(store: Store, event: StoredEvent, moved: bool | None) -> Iterator[None]:
    """Wrap the recording or undoing of an event, which may take an engine from where no change is on record.

    That ends the baseline and the alerts there, so a mistyped serial number must not do it. `moved` says whether it is
    meant. If that is not said, it is believed only of an engine change, and only if that place has not flown since.
    """
    before = {(each.aircraft, each.position, each.until) for each in unrecorded_removals(store)}
    yield
    store.session.flush()
    for stay in unrecorded_removals(store):
        if (stay.aircraft, stay.position, stay.until) in before:
            continue
        for other in installation_events(store):
            if (other.aircraft, other.position, other.time) == (stay.aircraft, stay.position, stay.until):
                raise InputError(
                    f"{_place(stay)} would have {stay.serial} and then {other.serial}, with no engine change between "
                    f"them: first undo {'the event that is wrong' if other is event else f'event {other.id}'}"
                )
        flown = _has_flown_since(store, stay)
        is_likely = moved is None and event.kind is EventKind.ENGINE_CHANGE and not flown
        if not (event.undone or moved or is_likely):
            has_flown = f", which has flown after {_until(stay)}" if flown else ""
            raise InputError(
                f"{stay.serial} is on record at {_place(stay)}{has_flown}. "
                f"Check the serial number. If the engine did move, {_place(stay)} must learn a new baseline: "
                "first record the engine change there, or say that it was moved"
            )


def effects(store: Store, event: StoredEvent) -> list[str]:
    """What an event that stands means for the engines' whereabouts, where its author may not expect it."""
    if event.undone or event.kind not in INSTALLATION_KINDS or not event.position:
        return []
    known, place, said = installations(store), (event.aircraft, event.position), []
    stay = installation_at(known, *place, event.time or datetime.min)
    for gone in unrecorded_removals(store):
        if event.serial and gone.serial == event.serial:
            said.append(
                f"{gone.serial} was on record at {_place(gone)}, and now leaves it on {_until(gone)}. {_place(gone)} "
                "learns a new baseline from then, and its engine has no serial number on record."
            )
    if event.kind is EventKind.INSTALLED and stay:
        until = f", until {_until(stay)}" if stay.until else ""
        said.append(f"{stay.serial} is the engine at {_place(stay)} {_since(stay)}{until}.")
    elif stay and not stay.serial:
        removed = (each.serial for each in known if (each.aircraft, each.position, each.until) == (*place, event.time))
        if serial := next(removed, None):
            said.append(
                f"{serial} is taken to be the engine that left {_place(stay)}. The new one has no serial number."
            )
    return said


def serial_numbers(store: Store) -> list[SerialNumber]:
    """Each engine that has one, in their order; then each position whose engine has none."""
    stays = defaultdict(list)
    for each in installations(store):
        if each.serial:
            stays[serial_key(each.serial)].append(each)
    named = [
        SerialNumber(own[-1].serial, None if own[-1].until else _place(own[-1]), own)
        for _, own in sorted(stays.items(), key=lambda item: natural_order(item[0]))
    ]
    rows = store.session.execute(select(StoredEngine.aircraft, StoredEngine.position).filter_by(serial=None))
    unnamed = sorted((f"{aircraft}/{position}" for aircraft, position in rows), key=natural_order)
    return named + [SerialNumber(None, engine, []) for engine in unnamed]


def _at_its_position(store: Store, event: StoredEvent) -> list[StoredEvent]:
    return [
        each
        for each in installation_events(store)
        if (each.aircraft, each.position) == (event.aircraft, event.position)
    ]


def _is_same_day(one: StoredEvent, other: StoredEvent) -> bool:
    return bool(one.time and other.time and one.time.date() == other.time.date())


def _has_flown_since(store: Store, stay: Installation) -> bool:
    of_engine = StoredFlight.has_engine(stay.position)
    later = select(func.count()).where(
        StoredFlight.aircraft == stay.aircraft, StoredFlight.time > stay.until, of_engine
    )
    return bool(store.session.scalar(later))


def _place(stay: Installation) -> str:
    return f"{stay.aircraft}/{stay.position}"


def _since(stay: Installation) -> str:
    return f"from {dated(stay.since)}" if stay.since else "from its first log"


def _until(stay: Installation) -> str:
    return dated(stay.until) if stay.until else "now"
