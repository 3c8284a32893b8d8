"""Taking logs out of their aircraft's histories."""

from collections import defaultdict
from collections.abc import Iterable

from turbotrend.core.errors import InputError
from turbotrend.fleet.cache.updating import noting_new_baselines, update
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import Removal, StoredLog
from turbotrend.fleet.imports import placing
from turbotrend.fleet.imports.corrections import ReadingEditor
from turbotrend.fleet.records.alerts import Change, ChangeKind, merge_changes
from turbotrend.fleet.records.inputs import signed
from turbotrend.fleet.records.sheets import is_sheet


def remove(store: Store, log_ids: Iterable[int], by: str, why: str) -> list[str]:
    """Take logs out of their aircraft's histories. Their files stay in the store."""
    gone, notes, editor = defaultdict(list), list[str](), ReadingEditor(store, by)
    for log in (store.get(StoredLog, number, "log") for number in set(log_ids)):
        if log.removed:
            raise InputError(f"log {log.id} was already removed {log.removed}")
        log.remove(Removal.BY_A_PERSON, signed(by, why))
        gone[log.aircraft].append(log)
        if is_sheet(store, log):
            editor.take_back(log, why)
    for aircraft, logs in gone.items():
        placing.put_in_order(store, aircraft, [], [log for log in logs if not is_sheet(store, log)])
    with noting_new_baselines(store, set(gone), "the removal of a log", notes):
        update(store, merge_changes({name: _removal(logs) for name, logs in gone.items()}, editor.finish(notes)))
    return notes


def _removal(logs: list[StoredLog]) -> Change:
    return Change(
        ChangeKind.PAST, f"log {logs[0].id} was removed" if len(logs) == 1 else f"{len(logs)} logs were removed"
    )
