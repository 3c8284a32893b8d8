"""Which engine was where. That follows from the events alone."""

from dataclasses import replace
from datetime import datetime

from turbotrend.core.maintenance import EventKind
from turbotrend.fleet.db.store import NotFoundError, Store
from turbotrend.fleet.db.tables import StoredEvent
from turbotrend.fleet.results import Installation
from turbotrend.ingest.identity.paths import aircraft_key

INSTALLATION_KINDS = (EventKind.INSTALLED, EventKind.ENGINE_CHANGE)  # the events that say which engine is where


def serial_key(serial: str | None) -> str:
    """The same for CAE-831234 and cae 831234."""
    return aircraft_key(serial or "")


def installation_events(store: Store) -> list[StoredEvent]:
    """The events that say which engine is where, in time order, without those that were undone."""
    return store.all_events(StoredEvent.kind.in_(INSTALLATION_KINDS), StoredEvent.undone.is_(None))


def installations(store: Store) -> list[Installation]:
    """Which engine was at which position when, in time order.

    An engine that turns up elsewhere leaves an unknown one in its place, until that is named.
    """
    found: list[Installation] = []
    latest_at: dict[tuple[str, int], int] = {}  # the index in `found` of each position's latest installation
    latest_of: dict[str, int] = {}  # and that of each serial number's

    def install(serial: str | None, aircraft: str, position: int, time: datetime | None) -> None:
        if (last := latest_at.get((aircraft, position))) is not None:
            found[last] = replace(found[last], until=time or datetime.min)
        latest_at[aircraft, position] = len(found)
        if serial:
            latest_of[serial] = len(found)
        found.append(Installation(serial, aircraft, position, time, None))

    for event in installation_events(store):
        assert event.position is not None
        last = latest_at.get((event.aircraft, event.position))
        names_unknown = event.kind is EventKind.INSTALLED and last is not None and found[last].serial is None
        was = found[latest_of[event.serial]] if event.serial and event.serial in latest_of else None
        if was and was.until is None and (was.aircraft, was.position) != (event.aircraft, event.position):
            install(None, was.aircraft, was.position, event.time)
        if names_unknown and last is not None and event.serial:
            found[last], latest_of[event.serial] = replace(found[last], serial=event.serial), last
        else:
            install(event.serial, event.aircraft, event.position, event.time)
    return [each for each in found if each.until is None or each.until > (each.since or datetime.min)]


def unrecorded_removals(store: Store) -> set[Installation]:
    """The stays that end with no engine change on record there that day. Each starts a new baseline all the same."""
    changes = (event for event in installation_events(store) if event.kind is EventKind.ENGINE_CHANGE)
    recorded = {(event.aircraft, event.position, event.time and event.time.date()) for event in changes}
    return {
        each
        for each in installations(store)
        if each.until and (each.aircraft, each.position, each.until.date()) not in recorded
    }


def installations_of(store: Store, serial: str) -> list[Installation]:
    """One engine's installations, in time order."""
    key = serial_key(serial)
    if stays := [each for each in installations(store) if each.serial and serial_key(each.serial) == key]:
        return stays
    raise NotFoundError(f"the store has no engine with the serial number {serial!r}")


def installations_at_position(known: list[Installation], aircraft: str, position: int) -> list[Installation]:
    """The installations at one position, in time order."""
    return [each for each in known if (each.aircraft, each.position) == (aircraft, position)]


def installation_at(known: list[Installation], aircraft: str, position: int, time: datetime) -> Installation | None:
    latest_first = installations_at_position(known, aircraft, position)[::-1]
    return next((each for each in latest_first if (each.since or time) <= time), None)


def serial_at(known: list[Installation], aircraft: str, position: int, time: datetime = datetime.max) -> str | None:
    found = installation_at(known, aircraft, position, time)
    return found.serial if found else None
