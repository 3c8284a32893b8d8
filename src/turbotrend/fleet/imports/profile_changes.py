"""Giving aircraft their profiles: when they are new, and when a person names another."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from turbotrend.core.wording import listed
from turbotrend.core.work import Progress
from turbotrend.fleet.cache.replay import forget_baselines, rewind
from turbotrend.fleet.cache.updating import update
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import PROGRAM
from turbotrend.fleet.records import profiles
from turbotrend.fleet.records.alerts import Change, ChangeKind
from turbotrend.fleet.records.inputs import checked_text
from turbotrend.ingest.logs import Attribution
from turbotrend.ingest.profile_choice import (
    EVERY,
    OneProfile,
    check_patterns,
    notes_on_engine_types,
    pattern_for,
    some_aircraft,
)
from turbotrend.ingest.profiles import Layer, is_chart_file, load_profile


def change(
    store: Store, aircraft: Collection[str], number: int, notes: list[str], by: str = PROGRAM
) -> dict[str, Change]:
    """Give aircraft a profile, and return those that must be replayed. Each baseline keeps its flights and its pool."""
    given, changed = store.stored_profile(number), []
    profiles.check_fit(store, aircraft, given)
    for own in map(store.aircraft, aircraft):
        if own.profile not in (None, number):
            old = store.profile_of(own.name)
            rewind(store, own.name)
            if (old.engine_type, old.method) != (given.engine_type, store.method or given.method):
                forget_baselines(store, own.name)
            store.add_note_event(own.name, f"{profiles.CHANGED} from {old.name} to {given.name}.", by)
            changed.append(own.name)
        own.profile, own.profile_is_chosen = number, True
    _end_fleet_profile(store)
    if changed:
        notes.append(
            f"The profile of {some_aircraft(changed)} is now {given.name}, "
            "and every flight has been checked against it."
        )
    earlier = [each for each in profiles.in_use(store) if each.name == given.name and each.id != number]
    if aircraft and (others := [name for each in earlier for name in each.aircraft]):
        notes.append(
            f"Another profile that is also called {given.name}, and differs, stays with {some_aircraft(others)}."
        )
    return dict.fromkeys(changed, Change(ChangeKind.PAST, f"the profile was changed to {given.name}"))


def after_import(
    store: Store,
    named: Mapping[str, int],
    attributions: Mapping[str, Sequence[Attribution]],
    also_in_files: Collection[str],
    notes: list[str],
) -> dict[str, Change]:
    """Settle the profiles and units of the aircraft whose logs were just read, and return those to replay."""
    present = {*attributions, *also_in_files}
    new = {name: own for name, own in attributions.items() if not store.aircraft(name).profile}
    by_profile = defaultdict(list)
    for name in store.names():
        pattern = pattern_for(name, named)
        if pattern is not None and (name in present or EVERY not in pattern):
            by_profile[named[pattern]].append(name)
            new.pop(name, None)
    notes += check_patterns(named, store.names(), unnamed=bool(new))
    changes: dict[str, Change] = {}
    fleet_profile = store.fleet_profile  # as it was when the logs were read
    for number, names in by_profile.items():
        changes |= change(store, names, number, notes)
    _give_unnamed(store, new, fleet_profile, notes)
    for name, own in attributions.items():
        row, before = store.aircraft(name), store.profile_of(name)
        units = {channel: unit for each in own for channel, unit in each.units.items()} | row.units
        if units != row.units:  # a gauge that its earlier logs did not have
            row.units = units
            store.forget_profiles()
            if store.profile_of(name).key != before.key:
                rewind(store, name)
    return changes


def _give_unnamed(
    store: Store, new: Mapping[str, Sequence[Attribution]], fleet_profile: int | None, notes: list[str]
) -> None:
    """Give a profile to the new aircraft that none was named for, and say which.

    They get no limits that were not meant for them.
    """
    if not new:
        return
    numbers = {
        kind: fleet_profile or profiles.put_on_record(store, load_profile(kind))
        for kind in {own[0].profile.engine_type for own in new.values()}
    }
    for name, own in new.items():
        row = store.aircraft(name)
        row.profile, row.profile_is_chosen = numbers[own[0].profile.engine_type], bool(fleet_profile)
    store.forget_profiles()
    if fleet_profile:
        notes.append(
            f"{some_aircraft(new)}: given the whole fleet's profile, {store.stored_profile(fleet_profile).name}."
        )
        return
    notes += notes_on_engine_types(new, say_whose=len(new) < len(store.names()))
    if others := [each.name for each in profiles.in_use(store) if each.name != each.engine_type]:
        notes.append(
            f"Other aircraft have the profile {listed(list(dict.fromkeys(others)), 'or')}. "
            f"That does not apply to {some_aircraft(new)} until you set it."
        )


def _end_fleet_profile(store: Store) -> None:
    """Once a fleet is mixed, nothing says of which type a new aircraft is."""
    if store.fleet_profile and any(each.profile not in (None, store.fleet_profile) for each in store.fleet()):
        store.set("fleet_profile", "")
    store.forget_profiles()


def set_profile(
    store: Store,
    given: OneProfile | int | list[Layer],
    aircraft: Sequence[str] | None,
    by: str,
    progress: Progress | None,
) -> list[str]:
    """Give aircraft a profile. With no `aircraft` it is the whole fleet's, and so also that of any that joins it."""
    names = store.names() if aircraft is None else [store.aircraft(name).name for name in aircraft]
    if is_chart_file(given):
        given = profiles.with_chart(store, names, Path(str(given)))
    number, notes = profiles.put_on_record(store, given), list[str]()
    changed = change(store, names, number, notes, checked_text(by, "who set the profile"))
    if aircraft is None:
        store.set("fleet_profile", str(number))
        store.forget_profiles()
    update(store, changed, progress)
    return notes
