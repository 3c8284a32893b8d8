"""Setting new logs against the stored ones: whose they are, whether they are new, and where they go."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import PurePath

import numpy as np
from sqlalchemy import ColumnElement, and_, func, or_, select, update

from turbotrend.core.channels import Signal
from turbotrend.core.log import Log, Source
from turbotrend.core.saving import Codec
from turbotrend.fleet.cache.replay import rewind
from turbotrend.fleet.db.store import Store, in_batches
from turbotrend.fleet.db.tables import IN_FLIGHT_ORDER, Checkpoint, StoredLog, StoredReading, StoredSheet
from turbotrend.ingest.identity.aircraft import Identity, flight_order, may_be_one_time, same_flight
from turbotrend.ingest.identity.unit_changes import Levels
from turbotrend.ingest.sources.files import natural_order
from turbotrend.monitor.formats import NAMES

WIDEST_UTC_OFFSET = timedelta(hours=14)  # the same flight may come in UTC and in local time
SAME_TIME_S = 1e-3  # within which two logs' rows are of one time
SAME_VALUE = 1e-6  # the relative difference within which they have one value
LOGS_FOR_UNITS = 10  # stored logs that a new one's units are checked against
FEW_ROWS = 16  # two aircraft may well have so few readings alike


@dataclass(frozen=True)
class Fingerprint:
    """What is stored to know a log again."""

    identity: Identity
    power: float
    delta: float
    readings: list[tuple[Signal, float]]
    sources: list[tuple[Signal, Source]]

    @classmethod
    def of(cls, identity: Identity, levels: Levels) -> "Fingerprint":
        return cls(identity, levels.power, levels.delta, list(levels.values.items()), list(levels.sources.items()))

    @property
    def levels(self) -> Levels:
        return Levels(self.power, self.delta, dict(self.readings), dict(self.sources))


def recorded_logs(store: Store, *conditions: ColumnElement[bool]) -> list[tuple[StoredLog, Fingerprint]]:
    rows = store.session.execute(select(StoredLog, StoredLog.fingerprint).where(IN_FLIGHT_ORDER, *conditions)).all()
    fingerprints = FINGERPRINT.load_all([fingerprint for _, fingerprint in rows])
    return list(zip((log for log, _ in rows), fingerprints, strict=True))


FINGERPRINT = Codec(
    Fingerprint,
    NAMES | {Fingerprint: "identity power delta readings sources", Identity: "rows start tail spans signals means"},
)


def same_flights(store: Store, new: Identity) -> list[tuple[StoredLog, Fingerprint]]:
    """The stored logs, of any aircraft, that are this same flight."""
    alike = StoredLog.rows == new.rows
    if new.start:
        # Adding nothing keeps SQLite on the index of starts: all of a fleet's logs may have one length.
        as_long = StoredLog.rows + 0 == new.rows
        near = StoredLog.start.between(new.start - WIDEST_UTC_OFFSET, new.start + WIDEST_UTC_OFFSET)
        alike = or_(and_(near, as_long), StoredLog.start == new.start, and_(StoredLog.start.is_(None), as_long))
    candidates = store.session.execute(select(StoredLog.id, StoredLog.start).where(alike))
    numbers = [number for number, start in candidates if not (start and new.start) or may_be_one_time(start, new.start)]
    found = (each for batch in in_batches(numbers) for each in recorded_logs(store, StoredLog.id.in_(batch)))
    return [(log, fingerprint) for log, fingerprint in found if same_flight(new, fingerprint.identity)]


def stored_until(store: Store) -> dict[str, datetime | None]:
    """For each aircraft that has logs, the latest of their ends; None if all are undated."""
    query = select(StoredLog.aircraft, func.max(StoredLog.end)).group_by(StoredLog.aircraft)
    return dict(store.session.execute(query).all())


def overlapping(store: Store, aircraft: str, start: datetime, end: datetime) -> list[tuple[StoredLog, Fingerprint]]:
    return recorded_logs(store, StoredLog.aircraft == aircraft, StoredLog.end >= start, StoredLog.start <= end)


def last_recorded(store: Store, aircraft: str) -> list[Fingerprint]:
    """The fingerprints of an aircraft's latest recorded logs, oldest first."""
    own = select(StoredLog.fingerprint).where(StoredLog.aircraft == aircraft, IN_FLIGHT_ORDER)
    return FINGERPRINT.load_all(
        store.session.scalars(own.order_by(StoredLog.place.desc()).limit(LOGS_FOR_UNITS)).all()[::-1]
    )


def sheets_before(store: Store, aircraft: str, start: datetime | None) -> list[Fingerprint]:
    """The last tables of readings, oldest first; none for a copy of one, which may be correcting a unit."""
    own = (StoredLog.aircraft == aircraft, StoredLog.removed.is_(None))
    end = store.session.scalar(select(func.max(StoredLog.end)).join(StoredSheet).where(*own))
    if not (start and end and end < start):
        return []
    last = (
        select(StoredLog.fingerprint).join(StoredSheet).where(*own).order_by(StoredLog.end.desc()).limit(LOGS_FOR_UNITS)
    )
    return FINGERPRINT.load_all(store.session.scalars(last).all()[::-1])


def contains(whole: Log, part: Log) -> bool:
    """Whether every row of `part` is in `whole`, as in a download that has since been added to."""
    if not (whole.start and part.start and set(part.values) <= set(whole.values)):
        return False
    seconds = part.seconds + (part.start - whole.start).total_seconds()
    rows = np.searchsorted(whole.seconds, seconds - SAME_TIME_S).clip(max=len(whole.seconds) - 1)
    return bool(np.allclose(whole.seconds[rows], seconds, rtol=0, atol=SAME_TIME_S)) and all(
        (np.isclose(whole.values[signal][rows], values, rtol=SAME_VALUE) | np.isnan(values)).all()
        for signal, values in part.values.items()
    )


def put_in_order(store: Store, aircraft: str, new: Sequence[StoredLog], gone: Sequence[StoredLog] = ()) -> bool:
    """Give every log its place, and rewind the monitor to before the first that has moved. Returns whether any has."""
    own = (StoredLog.aircraft == aircraft, IN_FLIGHT_ORDER)
    query = select(StoredLog.place, StoredLog.start).where(*own).order_by(StoredLog.place.desc()).limit(1)
    last = store.session.execute(query).first()
    count = 0 if last is None or last.place is None else last.place + 1
    latest = (last.start or datetime.max) if last else datetime.min
    store.session.add_all(new)
    is_late = _rewind_readings(store, aircraft, min((log.start for log in new if log.start), default=datetime.max))
    if not gone and all(log.start and log.start > latest for log in new):
        for place, log in enumerate(sorted(new, key=lambda log: (log.start, natural_order(log.path))), count):
            log.place = place
        return is_late
    first_moved = min((log.place or 0 for log in gone), default=count)
    for log in gone:
        log.place = None
    for log in new:
        log.place = -1
    places = select(StoredLog.id, StoredLog.path, StoredLog.start, StoredLog.place).where(*own).order_by(StoredLog.id)
    logs = store.session.execute(places).all()
    names = {aircraft, *store.aircraft(aircraft).former_names}
    order = flight_order([(_path_within_aircraft(names, log.path), log.start) for log in logs])
    moved = [{"id": logs[index].id, "place": place} for place, index in enumerate(order) if logs[index].place != place]
    if moved:
        store.session.execute(update(StoredLog), moved)
    first_moved = min([first_moved, *(each["place"] for each in moved)])
    if any(log.start for log in new):  # it bounds the times of the undated logs before it
        while 0 < first_moved <= len(order) and not logs[order[first_moved - 1]].start:
            first_moved -= 1
    rewind(store, aircraft, Checkpoint.logs > first_moved)
    return is_late or first_moved < count


def _rewind_readings(store: Store, aircraft: str, start: datetime) -> bool:
    """Returns whether the monitor has taken a typed reading that comes after a log with this start."""
    later = (StoredReading.aircraft == aircraft, StoredReading.time > start)
    if is_late := bool(store.session.scalar(select(StoredReading.id).where(*later).limit(1))):
        rewind(store, aircraft, Checkpoint.until > start)
    return is_late


def _path_within_aircraft(names: set[str], path: str) -> str:
    """What orders undated logs: their paths inside the aircraft's folder, wherever that was on the day."""
    parts = PurePath(path).parts
    last = max((place for place, part in enumerate(parts[:-1]) if part in names), default=len(parts) - 2)
    return "/".join(parts[last + 1 :])
