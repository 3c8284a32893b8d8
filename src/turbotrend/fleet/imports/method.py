"""Changing the method by which a whole store is watched."""

from turbotrend.core.profile import MonitorMethod
from turbotrend.fleet.cache.replay import forget_baselines, rewind
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.records.alerts import Change, ChangeKind


def change_method(store: Store, method: MonitorMethod, by: str, notes: list[str]) -> dict[str, Change]:
    """Set the store's method, and return the aircraft to replay.

    Each baseline is learned again, from its flights on record.
    """
    before = {name: store.profile_of(name).method for name in store.names()}
    store.set("method", method)
    store.forget_profiles()
    changed = [name for name, old in before.items() if old is not method]
    for name in changed:
        rewind(store, name)
        forget_baselines(store, name)
        store.add_note_event(name, f"The method was changed from {before[name]} to {method}.", by)
    if changed:
        notes.append(f"The store's method is now {method}, and every flight has been analysed again by it.")
    return dict.fromkeys(changed, Change(ChangeKind.PAST, f"the method was changed to {method}"))
