"""Putting right whose logs are whose: moving logs, letting removed ones back, and renaming an aircraft."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import sqlalchemy as sql

from turbotrend.core.errors import InputError
from turbotrend.fleet.cache.replay import rewind
from turbotrend.fleet.cache.updating import noting_new_baselines, update
from turbotrend.fleet.cache.work_changes import WorkSnapshot
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredAircraft, StoredLog, Table
from turbotrend.fleet.imports import placing
from turbotrend.fleet.imports.corrections import ReadingEditor
from turbotrend.fleet.imports.wording import logs_were
from turbotrend.fleet.records import profiles
from turbotrend.fleet.records.alerts import Change, ChangeKind, merge_changes
from turbotrend.fleet.records.inputs import checked_text, signed
from turbotrend.fleet.records.moved_reviews import carry_reviews, reviewed_alerts
from turbotrend.fleet.records.sheets import is_sheet
from turbotrend.ingest.identity.aircraft import find_overlaps
from turbotrend.ingest.identity.paths import aircraft_key


def move(store: Store, log_ids: Iterable[int], to: str, by: str, why: str) -> list[str]:
    """Give logs to another aircraft. Their alerts stay on record with the old one, withdrawn.

    The new one raises its own, and one that it raises again takes the old one's reviews.
    """
    signature, name = signed(by, why), checked_text(to, "the aircraft's name")
    name = store.name_as_stored(name) or name
    leaving = _by_aircraft(store, log_ids)
    for log in (log for logs in leaving.values() for log in logs):
        if log.removed or log.aircraft == name:
            raise InputError(
                f"log {log.id} " + (f"was removed {log.removed}" if log.removed else f"is {name}'s already")
            )
    notes, changes, editor = list[str](), {}, ReadingEditor(store, by)
    reviewed = reviewed_alerts(store, leaving)
    for source, logs in leaving.items():
        _prepare_target(store, name, store.aircraft(source))
        recorded = [log for log in logs if not is_sheet(store, log)]
        _check_no_overlap(store, name, recorded)
        placing.put_in_order(store, source, [], recorded)
        for log in logs:
            if is_sheet(store, log):
                editor.move(log, name, why)
            log.aircraft = name
        placing.put_in_order(store, name, recorded)
        moved = f"moved from {source} to {name}"
        notes.append(f"{logs_were(len(logs))} {moved}.")
        for aircraft in (source, name):
            store.add_note_event(aircraft, f"{_span(logs)}: {logs_were(len(logs))} {moved} {signature}")
            changes[aircraft] = Change(ChangeKind.PAST, f"{logs_were(len(logs))} {moved}")
    with_logs = {aircraft for aircraft in changes if profiles.has_logs(store, aircraft)}
    with noting_new_baselines(store, with_logs, "the move of logs", notes):
        update(store, merge_changes(changes, editor.finish(notes)))
    before = WorkSnapshot.of(store, {name})  # a confirmed cause may say what a repair was of
    if carried := carry_reviews(store, reviewed, name):
        change = Change(ChangeKind.REVIEW_OR_NOTE, "its reviews came with its logs")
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
        _check_no_overlap(store, aircraft, recorded)
        for removal, own in removals.items():
            store.add_note_event(
                aircraft, f"{_span(own)}: {logs_were(len(own))} let back {signature}. Removed {removal}"
            )
        for log in logs:
            if is_sheet(store, log):
                editor.let_back(log, why)
            log.let_back()
        placing.put_in_order(store, aircraft, recorded)
        changes[aircraft] = Change(ChangeKind.PAST, f"{logs_were(len(logs))} let back")
    return merge_changes(changes, editor.finish([]))


def rename(store: Store, aircraft: str, to: str, by: str) -> str:
    """Rename an aircraft, and return its new name.

    All that is on record goes with it, and so do later logs that give its old name.
    """
    old, name, by = store.aircraft(aircraft), checked_text(to, "the new name"), checked_text(by, "who did it")
    if name == old.name:
        raise InputError(f"it is called {name} already")
    if (other := store.name_as_stored(name)) and other != old.name:
        raise InputError(f"the store has an aircraft {other}: if the two are one, move {old.name}'s logs to it")
    was, table = old.name, Table.metadata.tables[StoredAircraft.__tablename__]
    _free_former_name(store, name)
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
    update(store, {name: Change(ChangeKind.REVIEW_OR_NOTE, "the aircraft was renamed")})
    return name


def _by_aircraft(store: Store, log_ids: Iterable[int]) -> dict[str, list[StoredLog]]:
    found = defaultdict(list)
    for number in sorted(set(log_ids)):
        log = store.get(StoredLog, number, "log")
        found[log.aircraft].append(log)
    if not found:
        raise InputError("no logs were chosen")
    return found


def _prepare_target(store: Store, name: str, source: StoredAircraft) -> None:
    """Check that the source's stored values mean the same on the aircraft they go to.

    If that is new, make it like the source.
    """
    if name not in store.names():
        _free_former_name(store, name)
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


def _free_former_name(store: Store, name: str) -> None:
    """Take a name that is about to be used again from the aircraft that once had it."""
    if aircraft := store.find_aircraft(name):
        aircraft.former_names = [each for each in aircraft.former_names if aircraft_key(each) != aircraft_key(name)]


def _check_no_overlap(store: Store, aircraft: str, logs: Sequence[StoredLog]) -> None:
    """Refuse logs that overlap each other or the aircraft's own, since it flies one flight at a time."""
    there = [
        (log, fingerprint.identity) for log, fingerprint in placing.recorded_logs(store, StoredLog.aircraft == aircraft)
    ]
    every = [(log, placing.FINGERPRINT.load(log.fingerprint).identity) for log in logs] + there
    if overlaps := find_overlaps([identity for _, identity in every]):
        one, other = min(overlaps.items())
        first, second = every[one][0], every[other][0]
        raise InputError(
            f"{first.name} (log {first.id}) overlaps {second.name} (log {second.id}) in time, so the two can't both "
            f"be {aircraft}'s. Nothing was changed"
        )


def _span(logs: Sequence[StoredLog]) -> str:
    return logs[0].name if len(logs) == 1 else f"{logs[0].name} to {logs[-1].name}"
