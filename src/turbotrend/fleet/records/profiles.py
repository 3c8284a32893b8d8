"""Each aircraft's profile. Its values are on record, and so is the built-in profile that it rests on."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from sqlalchemy import func, select

from turbotrend.core.errors import InputError
from turbotrend.core.profile import Profile
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredLog, StoredNote, StoredProfile
from turbotrend.fleet.results import ProfileInUse
from turbotrend.ingest.identity.owners import Naming
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.profile_choice import OneProfile, ProfileChoice, SettledProfile
from turbotrend.ingest.profiles import BUILT_IN, Layer, chart_layer, load_profile, profile_layers, profile_of_layers
from turbotrend.ingest.sources.files import natural_order

CHANGED = "The profile was changed"  # so begins the note of it among an aircraft's events


def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def in_use(store: Store) -> list[ProfileInUse]:
    users: dict[int, list[str]] = defaultdict(list, {store.fleet_profile: []} if store.fleet_profile else {})
    for aircraft in store.fleet():
        if aircraft.profile:
            users[aircraft.profile].append(aircraft.name)
    profiles = {number: store.stored_profile(number) for number in sorted(users)}
    return [
        ProfileInUse(
            id=number,
            name=profile.name,
            engine_type=profile.engine_type,
            aircraft=sorted(users[number], key=natural_order),
            limits=len(profile.limits),
            is_for_new_aircraft=number == store.fleet_profile,
            profile=profile,
        )
        for number, profile in profiles.items()
    ]


def put_on_record(store: Store, given: OneProfile | int | list[Layer]) -> int:
    """Store a profile, and return its number.

    A name that is neither built in nor a file's may be that of a profile in use.
    """
    if isinstance(given, int):
        return store.get(StoredProfile, given, "profile").id
    if isinstance(given, str) and given.lower() not in built_in_names() and not Path(given).is_file():
        namesakes = [each.id for each in in_use(store) if each.name == given]
        if len(namesakes) > 1:
            raise InputError(f"the store has several profiles called {given}: give the file of the one that you mean")
        if namesakes:
            return namesakes[0]
    layers = given if isinstance(given, list) else _layers_of(given)
    profile = given if isinstance(given, Profile) else profile_of_layers(layers)
    rows = store.session.scalars(select(StoredProfile).order_by(StoredProfile.id))
    row = next((row for row in rows if _alike(store.stored_profile(row.id), profile)), None)
    row = row or StoredProfile(content=profile.model_dump_json(), layers=layers)
    row.layers = layers or row.layers
    store.session.add(row)
    store.session.flush()
    return row.id


def with_chart(store: Store, aircraft: Iterable[str], chart: Path) -> list[Layer]:
    """The profile that these aircraft have, with this chart in place of any that it had."""
    numbers = {store.aircraft(name).profile for name in aircraft}
    if len(numbers) != 1 or not (number := numbers.pop()):
        raise InputError("a chart is for one type: say whose it is, of the aircraft that have logs and share a profile")
    profile, layers = store.stored_profile(number), store.get(StoredProfile, number, "profile").layers
    return [*(layers or [profile.model_dump(mode="json", by_alias=True)]), chart_layer(chart, profile)]


def _layers_of(profile: OneProfile) -> list[Layer]:
    """The layers that a profile is made from.

    There are none for a `Profile` that is not built in, since it does not say.
    """
    if not isinstance(profile, Profile):
        return profile_layers(profile)
    return [profile.name] if profile.name in built_in_names() and _alike(profile, load_profile(profile.name)) else []


def choice(store: Store, named: Mapping[str, int], naming: Naming) -> ProfileChoice:
    """How new logs are to be read. `named` are profiles on record, by pattern."""
    rows = [(row, row.profile) for row in store.fleet() if row.profile]
    profiles = {number: store.stored_profile(number) for number in {number for _, number in rows}}
    settled = {
        aircraft_key(row.name): SettledProfile(profiles[number], row.profile_is_chosen, row.units)
        for row, number in rows
    }
    fleet_profile = store.stored_profile(store.fleet_profile) if store.fleet_profile else None
    by_pattern = {pattern: store.stored_profile(number) for pattern, number in named.items()}
    starts = select(StoredLog.aircraft, func.max(StoredLog.start)).where(StoredLog.place.is_not(None))
    latest = {
        aircraft_key(name): start for name, start in store.session.execute(starts.group_by(StoredLog.aircraft)) if start
    }
    return ProfileChoice(by_pattern, settled, fleet_profile, naming, latest)


def has_logs(store: Store, aircraft: str) -> bool:
    return bool(store.session.scalar(select(StoredLog.id).filter_by(aircraft=aircraft, removed=None).limit(1)))


def check_fit(store: Store, aircraft: Iterable[str], given: Profile) -> None:
    """Refuse a profile by which these aircraft's stored values would mean something else."""
    for own in (own for own in map(store.aircraft, aircraft) if own.profile and has_logs(store, own.name)):
        old, new = store.profile_of(own.name), given.in_units(own.units)
        if new.engine_type.has_fan != old.engine_type.has_fan:
            raise InputError(
                f"{own.name}'s logs were read as a {old.engine_type}'s, and {new.name} is for {new.engine_type}s, "
                "whose N1 is another shaft. If that was wrong, first remove its logs"
            )
        for name in (*own.units, *(old.extra_channels.keys() & new.extra_channels.keys())):
            if (unit := old.channels[name].unit) != new.channels[name].unit:
                raise InputError(
                    f"the store holds {own.name}'s {name} in {unit}, and the profile {new.name} has it in "
                    f"{new.channels[name].unit}: give the profile's figures for it in {unit}"
                )


def follow_built_in_profiles(store: Store) -> None:
    """Follow the built-in profiles, where this release has corrected them."""
    for each in in_use(store):
        row = store.get(StoredProfile, each.id, "profile")
        if not (row.layers and isinstance(row.layers[0], str)):
            continue
        said = f"This release corrects the built-in profile {row.layers[0]}"
        try:
            new = profile_of_layers(row.layers)
            check_fit(store, each.aircraft, new)
        except InputError as error:
            said += f", but the store's profile {each.name} does not fit it, and stays as it was: {error}"
        else:
            if _alike(each.profile, new):
                continue
            row.content = new.model_dump_json()
            store.forget_profiles()
            said += f", in {', '.join(_differences(each.profile, new))}. Every flight has been checked against it."
        if said not in (note.text for note in store.notes() if "stays as it was" in note.text):
            store.session.add(StoredNote(text=said))


def _alike(one: Profile, other: Profile) -> bool:
    return one.model_dump() == other.model_dump()


def _differences(old: Profile, new: Profile) -> list[str]:
    """Where two profiles differ, as keys of their files, such as "limits.max_tgt"."""
    before, after, keys = old.model_dump(by_alias=True), new.model_dump(by_alias=True), []
    for key, value in after.items():
        if isinstance(value, dict) and isinstance(was := before[key], dict):
            keys += [f"{key}.{name}" for name in was | value if was.get(name) != value.get(name)]
        elif value != before[key]:
            keys.append(key)
    return keys
