"""Putting a maintenance log on record. Giving the same log again, or a longer one, adds only what is new."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import select

from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredEvent, StoredLog
from turbotrend.fleet.imports.admission import NewLog, engine_positions
from turbotrend.fleet.records.inputs import LONGEST_NOTE, checked_text, end_of, read_time
from turbotrend.fleet.records.installations import installation_at, installations
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.maintenance.log import Flown, MaintenanceLog


@dataclass(frozen=True)
class GivenEvents:
    log: MaintenanceLog
    by: str
    now: datetime


def new_events(
    store: Store, given: GivenEvents, coming: Mapping[str, Sequence[NewLog]], notes: list[str]
) -> list[StoredEvent]:
    """The maintenance log's events that are not on record.

    Nothing is stored yet, and the `coming` logs count with the store's.
    """
    by, fleet = checked_text(given.by, "who gave the maintenance log"), _flown(store, coming)
    if not fleet:
        raise InputError("there are no flight logs for the maintenance log to be set against: add some with it")
    new, known = [], 0
    for aircraft, entries in _placed(store, given.log, fleet).items():
        by_day = defaultdict(list)
        # Those that were undone count too, or tomorrow's copy of the log would bring them back.
        for event in store.all_events(StoredEvent.aircraft == aircraft):
            by_day[event.time and event.time.date()].append(event)
        own = [entry for entry in entries if not any(_is_same(entry, old) for old in by_day[entry.time.date()])]
        known += len(entries) - len(own)
        new += [_event(entry, by, given.now) for entry in own]
    notes += _notes_on_removed_engines(store, new)
    already = f", {known:,} already on record" if known else ""
    notes.append(f"Events in the maintenance log: {len(new):,} new{already}.")
    return new


def _placed(store: Store, log: MaintenanceLog, fleet: Mapping[str, Flown]) -> dict[str, list[Maintenance]]:
    """A maintenance log's entries, by aircraft. Its older rows may call one by a former name."""
    former = {old: name for name in store.names() if name in fleet for old in store.aircraft(name).former_names}
    former = {old: name for old, name in former.items() if aircraft_key(old) not in map(aircraft_key, fleet)}
    try:
        return log.place(fleet)
    except InputError:
        if not former:
            raise
    placed = defaultdict[str, list[Maintenance]](list)
    for aircraft, entries in log.place({**fleet, **{old: fleet[name] for old, name in former.items()}}).items():
        name = former.get(aircraft, aircraft)
        placed[name] += [replace(entry, aircraft=name) for entry in entries]
    return placed


def _notes_on_removed_engines(store: Store, new: list[StoredEvent]) -> list[str]:
    """A serial number that was given for today's engine goes to the one before it, once an earlier change is known."""
    known = installations(store)
    stays = (
        installation_at(known, event.aircraft, event.position, event.time)
        for event in new
        if event.kind is EventKind.ENGINE_CHANGE and event.position and event.time
    )
    return [
        f"{stay.serial} is taken to be the engine that left {stay.aircraft}/{stay.position}. If it is the one that is "
        "there now, undo its event and record it again."
        for stay in dict.fromkeys(stays)
        if stay and stay.serial and not stay.until
    ]


def _flown(store: Store, coming: Mapping[str, Sequence[NewLog]]) -> dict[str, Flown]:
    with_date = select(StoredLog.aircraft).where(StoredLog.start.is_not(None), StoredLog.place.is_not(None))
    dated = set(store.session.scalars(with_date.distinct()))
    dated |= {aircraft for aircraft, logs in coming.items() if any(log.entry.identity.start for log in logs)}
    engines = engine_positions(store, coming)
    return {aircraft: Flown(positions, aircraft in dated) for aircraft, positions in engines.items()}


def _is_same(entry: Maintenance, event: StoredEvent) -> bool:
    """Whether an entry is an event of its day that is on record.

    Work that was also recorded by hand, perhaps in other words, was still done only once.
    """
    return (
        (event.kind, event.position) == (entry.kind, entry.position)
        and (event.time == entry.time or not (event.has_hour and entry.has_hour))
        and (event.part in (entry.part, None) if entry.kind.changes_engine else event.note == entry.words.strip())
    )


def _event(entry: Maintenance, by: str, now: datetime) -> StoredEvent:
    return StoredEvent(
        kind=entry.kind,
        aircraft=entry.aircraft,
        position=entry.position,
        time=end_of(read_time(entry.time if entry.has_hour else entry.time.date(), now)),
        has_hour=entry.has_hour,
        part=entry.part,
        by=by,
        note=checked_text(entry.words, "an event of the maintenance log", LONGEST_NOTE, needed=False),
    )
