"""Which engine was where. That follows from the events alone."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import select

from turbotrend.core.maintenance import EventKind
from turbotrend.core.spelling import fold
from turbotrend.fleet.db.store import NotFoundError, Store
from turbotrend.fleet.db.tables import StoredEvent
from turbotrend.fleet.results import Installation


def installations(store: Store) -> list[Installation]:
    """In time order. An engine that turns up elsewhere leaves an unknown one in its place, until that is named."""
    kinds = (EventKind.INSTALLED, EventKind.ENGINE_CHANGE)
    query = (
        select(StoredEvent)
        .where(StoredEvent.kind.in_(kinds), StoredEvent.undone.is_(None))
        .order_by(StoredEvent.time, StoredEvent.id)
    )
    found: list[Installation] = []
    at: dict[tuple[str, int], int] = {}  # each position's latest, in `found`
    of: dict[str, int] = {}  # and each serial's

    def install(serial: str | None, aircraft: str, position: int, time: datetime | None) -> None:
        if (last := at.get((aircraft, position))) is not None:
            found[last] = replace(found[last], until=time or datetime.min)
        at[aircraft, position] = len(found)
        if serial:
            of[serial] = len(found)
        found.append(Installation(serial, aircraft, position, time, None))

    for event in store.session.scalars(query):
        assert event.position is not None
        last = at.get((event.aircraft, event.position))
        names_unknown = event.kind is EventKind.INSTALLED and last is not None and found[last].serial is None
        was = found[of[event.serial]] if event.serial and event.serial in of else None
        if was and was.until is None and (was.aircraft, was.position) != (event.aircraft, event.position):
            install(None, was.aircraft, was.position, event.time)
        if names_unknown and last is not None and event.serial:
            found[last], of[event.serial] = replace(found[last], serial=event.serial), last
        else:
            install(event.serial, event.aircraft, event.position, event.time)
    return [each for each in found if each.until is None or each.until > (each.since or datetime.min)]


def stays_of(store: Store, serial: str) -> list[Installation]:
    """Of one engine, in time order."""
    if stays := [each for each in installations(store) if each.serial and fold(each.serial) == fold(serial.strip())]:
        return stays
    raise NotFoundError(f"the store has no engine with the serial number {serial!r}")


def installation_at(known: list[Installation], aircraft: str, position: int, time: datetime) -> Installation | None:
    begun = (each for each in reversed(known) if (each.since or time) <= time)
    return next((each for each in begun if (each.aircraft, each.position) == (aircraft, position)), None)


def serial_at(known: list[Installation], aircraft: str, position: int, time: datetime = datetime.max) -> str | None:
    found = installation_at(known, aircraft, position, time)
    return found.serial if found else None
