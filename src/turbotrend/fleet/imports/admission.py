"""Which of an import's logs go into the store, and why the others don't."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import select

from turbotrend.core.errors import InputError
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredEngine, StoredLog, StoredSheet
from turbotrend.fleet.imports import placing
from turbotrend.fleet.imports.arrivals import Arrivals
from turbotrend.fleet.records.inputs import checked_text
from turbotrend.ingest.batch import Result
from turbotrend.ingest.identity.aircraft import Identity, find_overlaps, same_flight
from turbotrend.ingest.identity.owners import NamedBy, Naming, Owner
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.identity.unit_changes import find_unit_changes
from turbotrend.ingest.intake import Entry, Outcome, accepted_in_order, duplicates_among
from turbotrend.ingest.options import Options
from turbotrend.ingest.sources.files import File


@dataclass
class NewLog:
    file: File
    entry: Entry[Any]  # it keeps a `SamplesFile`, unless it is only looked at
    aircraft: str = ""
    by_folder: bool = False  # that is what named its aircraft
    replaces: list[StoredLog] = field(default_factory=list)  # that it is a fuller copy of
    stored: StoredLog | None = None  # once it is on record

    @property
    def accepted(self) -> bool:
        return self.entry.outcome is Outcome.ACCEPTED

    @property
    def end(self) -> datetime | None:
        start = self.entry.identity.start
        return start and start + timedelta(seconds=self.entry.kept.seconds)

    def reject(self, outcome: Outcome, reason: str) -> None:
        self.entry.outcome, self.entry.reason = outcome, reason


def admit(store: Store, arrivals: Arrivals, naming: Naming) -> dict[str, list[NewLog]]:
    """The logs that are accepted, by aircraft. The others' entries say why not."""
    logs = _new_logs(arrivals.results)
    spelt, fleet = dict(naming.known), defaultdict(list)
    stored_until = placing.stored_until(store)  # most logs come after all that is stored, and need few questions
    for log in (log for log in logs if log.accepted):
        log.entry.path = log.file.path
        owner = naming.owner(log.file.path, log.entry.identity.tail)
        _name_aircraft(log, owner, spelt)
        if stored_until:
            _reject_if_stored(store, log)
        if log.accepted:
            log.entry.give_to(owner._replace(aircraft=log.aircraft))
        start, until = log.entry.identity.start, stored_until.get(log.aircraft)
        if log.accepted and not log.entry.table and start and until and start <= until:
            _check_against_overlapping(store, log)
        if log.accepted:
            fleet[log.aircraft].append(log)
    for name, own in fleet.items():
        accepted_in_order(name, [log.entry for log in own if not log.entry.table], arrivals.options)
        if name in stored_until:
            _check_against_units(store, name, [log for log in own if log.accepted], arrivals.options)
    return {name: kept for name, own in fleet.items() if (kept := [log for log in own if log.accepted])}


def preview_admission(store: Store, results: Sequence[Result[Entry[None]]], options: Options, naming: Naming) -> None:
    """Mark the entries that are copies, or differ in a unit from the stored logs, as `admit` will find them."""
    spelt, fleet = dict(naming.known), defaultdict(list)
    for log in (log for log in _new_logs(results) if log.accepted):
        _name_aircraft(log, naming.owner(log.file.path, log.entry.identity.tail), spelt)
        _reject_if_stored(store, log)
        if log.accepted and aircraft_key(log.aircraft) in naming.known:
            fleet[log.aircraft].append(log)
    for name, own in fleet.items():
        _check_against_units(store, name, own, options)


def overlaps_stored(store: Store, aircraft: str, new: Identity) -> bool:
    """Whether the aircraft has a log of that time, which is not the same flight from its start."""
    if not (new.start and new.spans):
        return False
    end = new.start + timedelta(seconds=new.spans[-1][1] - new.spans[0][0])
    others = (fingerprint.identity for _, fingerprint in placing.overlapping(store, aircraft, new.start, end))
    return any(find_overlaps([new, old]) and not same_flight(new, old) for old in others)


def _new_logs(results: Sequence[Result[Entry[Any]]]) -> list[NewLog]:
    """Every log that was read. Those that repeat another among them are rejected."""
    logs = [NewLog(result.file, entry) for result in results for entry in result.kept]
    for number, original in duplicates_among([log.entry for log in logs]).items():
        logs[number].reject(Outcome.DUPLICATE, f"the same flight as {logs[original].file.path}")
    return logs


def engine_positions(store: Store, coming: Mapping[str, Sequence[NewLog]]) -> dict[str, set[int]]:
    """Each aircraft's engine positions: those that the store has, and those of the logs that are coming in."""
    engines: dict[str, set[int]] = defaultdict(set)
    for aircraft, position in store.session.execute(select(StoredEngine.aircraft, StoredEngine.position)):
        engines[aircraft].add(position)
    for aircraft, logs in coming.items():
        engines[aircraft] |= {signal.engine for log in logs for signal in log.entry.identity.signals if signal.engine}
    return dict(engines)


def _name_aircraft(log: NewLog, owner: Owner, spelt: dict[str, str]) -> None:
    try:
        name = checked_text(owner.aircraft, "its aircraft's name", needed=False)
    except InputError as error:
        return log.reject(Outcome.REFUSED, str(error))
    log.aircraft, log.by_folder = spelt.setdefault(aircraft_key(name), name), owner.named_by is NamedBy.FOLDER
    return None


def _reject_if_stored(store: Store, log: NewLog) -> None:
    if log.entry.table:
        _check_against_sheets(store, log)
    else:
        _check_against_same_flights(store, log)


def _check_against_sheets(store: Store, log: NewLog) -> None:
    """A table with no tail numbers may have come before from another folder. Its own aircraft's are merged with it."""
    table = log.entry.table
    if table and not table.log.tail and log.entry.identity.rows >= placing.FEW_ROWS:
        same = select(StoredLog).join(StoredSheet).where(StoredSheet.checksum == table.checksum())
        if old := store.session.scalar(same.where(StoredLog.aircraft != log.aircraft, StoredLog.removed.is_(None))):
            log.reject(Outcome.DUPLICATE, f"the same readings as {old.aircraft}'s {old.name}, which is stored")


def _check_against_same_flights(store: Store, log: NewLog) -> None:
    new = log.entry.identity
    for old, fingerprint in placing.same_flights(store, new):
        if new.rows < placing.FEW_ROWS and old.aircraft != log.aircraft:
            continue
        fuller = (new.rows, len(new.signals)) > (old.rows, len(fingerprint.identity.signals))
        if not fuller or not set(fingerprint.identity.signals) <= set(new.signals):
            log.reject(Outcome.DUPLICATE, f"the same flight as {old.aircraft}'s {old.name}, which is stored")
        elif new.rows == old.rows or len(new.spans) <= 1:  # one of several flights must be seen to hold the shorter
            log.aircraft = old.aircraft
            log.replaces.append(old)


def _check_against_overlapping(store: Store, log: NewLog) -> None:
    new = log.entry.identity
    if not (new.start and log.end):
        return None
    for old, fingerprint in placing.overlapping(store, log.aircraft, new.start, log.end):
        if old in log.replaces or not find_overlaps([new, fingerprint.identity]):
            continue
        theirs = store.files.read_log(old.samples, log.entry.profile)
        ours = store.files.read_log(log.entry.kept.staged.name, log.entry.profile, log.entry.kept.staged.path)
        if placing.contains(theirs, ours):
            return log.reject(Outcome.DUPLICATE, f"all its rows are in {old.aircraft}'s {old.name}, which is stored")
        if not placing.contains(ours, theirs):
            return log.reject(
                Outcome.REFUSED,
                f"it overlaps {old.aircraft}'s {old.name} in time, with different readings. If it corrects that log, "
                f"first remove that (log {old.id}); if it is another aircraft's, say which",
            )
        log.replaces.append(old)
    return None


def _check_against_units(store: Store, aircraft: str, logs: list[NewLog], options: Options) -> None:
    recorded = placing.last_recorded(store, aircraft)
    density_known = options.mapping.knows_density
    for log in logs:
        earlier = recorded or placing.sheets_before(store, aircraft, log.entry.identity.start)
        levels = [*(fingerprint.levels for fingerprint in earlier), log.entry.levels]
        if reason := find_unit_changes(levels, log.entry.profile.channels, density_known).get(len(earlier)):
            log.reject(Outcome.REFUSED, reason)
