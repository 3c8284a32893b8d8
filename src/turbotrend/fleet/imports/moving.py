"""Putting right whose logs are whose: moving logs, letting removed ones back, and renaming an aircraft."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

import sqlalchemy as sql

from turbotrend.core.errors import InputError
from turbotrend.fleet.cache.replay import rewind
from turbotrend.fleet.cache.survey import WorkSurvey
from turbotrend.fleet.cache.updating import telling_of_new_baselines, update
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import Removal, StoredAircraft, StoredLog, Table
from turbotrend.fleet.imports import placing
from turbotrend.fleet.imports.corrections import ReadingEditor
from turbotrend.fleet.imports.naming import spellings
from turbotrend.fleet.records import profiles
from turbotrend.fleet.records.alerts import Change, ChangeKind, merge_changes
from turbotrend.fleet.records.inputs import When, read_period, signed, text
from turbotrend.fleet.records.moved_reviews import carry_reviews, reviewed_alerts
from turbotrend.fleet.records.sheets import is_sheet
from turbotrend.fleet.results import LogCount
from turbotrend.ingest.identity.aircraft import find_overlaps
from turbotrend.ingest.identity.paths import aircraft_key


def matching(logs: Iterable[StoredLog], named: str | None, since: When | None, until: When | None) -> list[StoredLog]:
    """`named` is a part of the file's path, in which `*` stands for anything. A bare date counts as that whole day."""
    pattern = f"*{(named or '').strip().casefold().replace('[', '[[]')}*"
    found = [
        log for log in logs if fnmatchcase(log.path.casefold(), pattern) or fnmatchcase(log.name.casefold(), pattern)
    ]
    first, last = read_period(since, until)
    if first or last:
        found = [log for log in found if log.start and (first or log.start) <= log.start <= (last or log.start)]
    return found


def count_logs(store: Store) -> list[LogCount]:
    def count(*conditions: sql.ColumnElement[bool]) -> Counter[str]:
        query = sql.select(StoredLog.aircraft, sql.func.count()).where(*conditions).group_by(StoredLog.aircraft)
        return Counter(dict(store.session.execute(query).all()))

    in_use = count(StoredLog.place.is_not(None))
    removed = count(StoredLog.place.is_(None), StoredLog.removal == Removal.BY_A_PERSON)
    return [LogCount(name, in_use[name], removed[name]) for name in store.names()]


def move(store: Store, log_ids: Iterable[int], to: str, by: str, why: str) -> list[str]:
    """The alerts that they raised stay on record with their old aircraft, withdrawn, and the new one raises its own.

    One that it raises again takes the old one's reviews.
    """
    signature, name = signed(by, why), text(to, "the aircraft's name")
    name = next((each for each in store.names() if aircraft_key(each) == aircraft_key(name)), name)
    leaving = _by_aircraft(store, log_ids)
    for log in (log for logs in leaving.values() for log in logs):
        if log.removed or log.aircraft == name:
            raise InputError(
                f"log {log.id} " + (f"was removed {log.removed}" if log.removed else f"is {name}'s already")
            )
    notes, changes, editor = list[str](), {}, ReadingEditor(store, by)
    reviewed = reviewed_alerts(store, leaving)
    for source, logs in leaving.items():
        _make_ready(store, name, store.aircraft(source))
        recorded = [log for log in logs if not is_sheet(store, log)]
        _check_free(store, name, recorded)
        placing.put_in_order(store, source, [], recorded)
        for log in logs:
            if is_sheet(store, log):
                editor.move(log, name, why)
            log.aircraft = name
        placing.put_in_order(store, name, recorded)
        moved = f"moved from {source} to {name}"
        notes.append(f"{_count(logs)} {moved}.")
        for aircraft in (source, name):
            store.add_note_event(aircraft, f"{_span(logs)}: {_count(logs)} {moved} {signature}")
            changes[aircraft] = Change(ChangeKind.PAST, f"{_count(logs)} {moved}")
    with_logs = {aircraft for aircraft in changes if profiles.has_logs(store, aircraft)}
    with telling_of_new_baselines(store, with_logs, "the move of logs", notes):
        update(store, merge_changes(changes, editor.finish(notes)))
    before = WorkSurvey.of(store, {name})  # a confirmed cause may say what a repair was of
    if carried := carry_reviews(store, reviewed, name):
        change = Change(ChangeKind.REMARKS, "its reviews came with its logs")
        update(store, {name: change} | before.rewind(store, change.words))
    return notes + carried


def let_back(store: Store, log_ids: Iterable[int], by: str, why: str) -> dict[str, Change]:
    """Undo removals. A note on the aircraft keeps the record of them. `update` must follow."""
    signature, changes, editor = signed(by, why), {}, ReadingEditor(store, by)
    for aircraft, logs in _by_aircraft(store, log_ids).items():
        removals = defaultdict(list)
        for log in logs:
            if not log.is_removed_by_a_person:
                raise InputError(f"log {log.id} " + (f"gave way {log.removed}" if log.removed else "is not removed"))
            for twin, _ in placing.same_flights(store, placing.FINGERPRINT.load(log.fingerprint).identity):
                if log.rows >= placing.FEW_ROWS or twin.aircraft == aircraft:
                    raise InputError(f"log {log.id}'s flight is in the store again, as {twin.aircraft}'s log {twin.id}")
            removals[log.removed].append(log)
        recorded = [log for log in logs if not is_sheet(store, log)]
        _check_free(store, aircraft, recorded)
        for removal, own in removals.items():
            store.add_note_event(aircraft, f"{_span(own)}: {_count(own)} let back {signature}. Removed {removal}")
        for log in logs:
            if is_sheet(store, log):
                editor.let_back(log, why)
            log.let_back()
        placing.put_in_order(store, aircraft, recorded)
        changes[aircraft] = Change(ChangeKind.PAST, f"{_count(logs)} let back")
    return merge_changes(changes, editor.finish([]))


def rename(store: Store, aircraft: str, to: str, by: str) -> str:
    """All that is on record goes with it, and so do later logs that give its old name. Returns the new name."""
    old, name, by = store.aircraft(aircraft), text(to, "the new name"), text(by, "who did it")
    if name == old.name:
        raise InputError(f"it is called {name} already")
    if other := next(
        (each for each in store.names() if each != old.name and aircraft_key(each) == aircraft_key(name)), None
    ):
        raise InputError(f"the store has an aircraft {other}: if the two are one, move {old.name}'s logs to it")
    was, table = old.name, Table.metadata.tables[StoredAircraft.__tablename__]
    if earlier := spellings(store).get(aircraft_key(name)):
        _forget_name(store.aircraft(earlier), name)
    old.former_names = [*old.former_names, was]
    store.session.flush()
    store.session.execute(sql.text("PRAGMA defer_foreign_keys = ON"))  # until the commit
    referring = [
        key.parent for each in Table.metadata.sorted_tables for key in each.foreign_keys if key.references(table)
    ]
    for column in (table.c.name, *referring):
        store.session.execute(sql.update(column.table).where(column == was).values({column.name: name}))
    store.forget_rows()
    store.add_note_event(name, f"{was} was renamed {name} by {by}.")
    update(store, {name: Change(ChangeKind.REMARKS, "the aircraft was renamed")})
    return name


def _by_aircraft(store: Store, log_ids: Iterable[int]) -> dict[str, list[StoredLog]]:
    found = defaultdict(list)
    for number in sorted(set(log_ids)):
        log = store.get(StoredLog, number, "log")
        found[log.aircraft].append(log)
    if not found:
        raise InputError("no logs were chosen")
    return found


def _make_ready(store: Store, name: str, source: StoredAircraft) -> None:
    """The stored values must mean the same on the aircraft that they go to. A new one takes after the old."""
    if name not in store.names():
        if earlier := spellings(store).get(aircraft_key(name)):
            _forget_name(store.aircraft(earlier), name)
        new = StoredAircraft(name=name, learn=source.learn, units=source.units)
        new.profile, new.profile_is_chosen = source.profile, source.profile_is_chosen
        store.add_aircraft(new)
    else:
        profiles.check_fit(store, [source.name], store.profile_of(name))
        target = store.aircraft(name)
        for channel, unit in source.units.items():
            if target.units.get(channel, unit) != unit:
                raise InputError(f"{source.name} has {channel} in {unit}, and {name} in {target.units[channel]}")
        if (units := source.units | target.units) != target.units:
            target.units = units
            rewind(store, name)
    store.forget_profiles()


def _forget_name(aircraft: StoredAircraft, name: str) -> None:
    aircraft.former_names = [each for each in aircraft.former_names if aircraft_key(each) != aircraft_key(name)]


def _check_free(store: Store, aircraft: str, logs: Sequence[StoredLog]) -> None:
    """An aircraft flies one flight at a time."""
    there = [
        (log, fingerprint.identity) for log, fingerprint in placing.recorded_logs(store, StoredLog.aircraft == aircraft)
    ]
    every = [(log, placing.FINGERPRINT.load(log.fingerprint).identity) for log in logs] + there
    for one, other in sorted(find_overlaps([identity for _, identity in every]).items())[:1]:
        first, second = every[one][0], every[other][0]
        raise InputError(
            f"{first.name} (log {first.id}) overlaps {second.name} (log {second.id}) in time, so the two can't both "
            f"be {aircraft}'s. Nothing was changed"
        )


def _count(logs: Sequence[StoredLog]) -> str:
    return "1 log was" if len(logs) == 1 else f"{len(logs):,} logs were"


def _span(logs: Sequence[StoredLog]) -> str:
    return logs[0].name if len(logs) == 1 else f"{logs[0].name} to {logs[-1].name}"
