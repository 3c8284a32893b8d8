"""The store's profile. Its values are on record, and so is the built-in profile that it rests on."""

import json
from pathlib import Path

from turbotrend.core.errors import InputError
from turbotrend.core.profile import Profile
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredNote
from turbotrend.ingest.profiles import BUILT_IN, Layer, load_profile, profile_layers, profile_of_layers


def layers_of(profile: Profile | str | Path) -> list[Layer]:
    """Empty for a `Profile` that is not a built-in one, since it does not say what it was made from."""
    if not isinstance(profile, Profile):
        return profile_layers(profile)
    is_built_in = profile.name in (path.stem for path in BUILT_IN.glob("*.toml"))
    return [profile.name] if is_built_in and _alike(profile, load_profile(profile.name)) else []


def set_profile(store: Store, profile: Profile, layers: list[Layer]) -> bool:
    """Returns whether its values differ from the last one's."""
    old, has_logs = store.profile, bool(store.names())
    if has_logs and profile.engine_type is not old.engine_type:
        raise InputError(f"this store holds {old.engine_type}s: keep {profile.engine_type}s in a store of their own")
    for name in old.extra_channels.keys() & profile.extra_channels.keys() if has_logs else ():
        if (unit := old.channels[name].unit) != profile.channels[name].unit:
            raise InputError(f"the store holds {name} in {unit}: keep that unit in the profile, or rename the channel")
    store.set("profile", profile.model_dump_json())
    store.set("profile_layers", json.dumps(layers))
    store.profile = profile
    return not _alike(old, profile)


def take_corrections(store: Store) -> None:
    """Follow the built-in profile, if this release has corrected it."""
    layers, old = json.loads(store.setting("profile_layers") or "[]"), store.profile
    if not (layers and isinstance(layers[0], str)):
        return
    said = f"This release corrects the built-in profile {layers[0]}"
    try:
        if not set_profile(store, profile_of_layers(layers), layers):
            return
        said += f", in {', '.join(_differences(old, store.profile))}. Every flight has been checked against it."
    except InputError as error:
        said += f", but the store's profile does not fit it, and stays as it was: {error}"
    if said not in (note.text for note in store.notes()[-1:]):
        store.session.add(StoredNote(text=said))


def _alike(one: Profile, other: Profile) -> bool:
    return one.model_dump() == other.model_dump()


def _differences(old: Profile, new: Profile) -> list[str]:
    """As keys of the profile's file, such as "limits.max_tgt"."""
    before, after, keys = old.model_dump(by_alias=True), new.model_dump(by_alias=True), []
    for key, value in after.items():
        if isinstance(value, dict) and isinstance(was := before[key], dict):
            keys += [f"{key}.{name}" for name in was | value if was.get(name) != value.get(name)]
        elif value != before[key]:
            keys.append(key)
    return keys
