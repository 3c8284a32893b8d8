"""The files that the record names, and that a check found to be beyond mending."""

import json

from turbotrend.fleet.db.store import Store

LostFiles = dict[str, bool]  # by name, whether someone has accepted the loss


def lost_files(store: Store) -> LostFiles:
    lost: LostFiles = json.loads(store.setting("lost_files") or "{}")
    return lost


def set_lost_files(store: Store, lost: LostFiles) -> None:
    if lost != lost_files(store):
        store.set("lost_files", json.dumps(lost))
