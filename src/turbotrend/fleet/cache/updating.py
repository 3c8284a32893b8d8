"""After any change: run the monitors that it touches, and write down how their engines now stand."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from sqlalchemy import delete, func, select

from turbotrend.core.work import Progress
from turbotrend.fleet.cache.learning import BaselineLearner
from turbotrend.fleet.cache.replay import StoredMonitor
from turbotrend.fleet.cache.standings import write_standings
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import CACHE, StoredNote
from turbotrend.fleet.records import baselines, profiles
from turbotrend.fleet.records.alerts import Change, ChangeKind
from turbotrend.fleet.records.installations import installations
from turbotrend.fleet.records.sheets import convert_older_tables
from turbotrend.fleet.records.work import work_on
from turbotrend.monitor.training import pools

NOT_ANALYSIS = ("api", "app", "ingest", "live", "onnx_export", "papers", "parallel", "sim")  # no part in the cache
POOL_GREW = Change(ChangeKind.PAST, "its baseline was learned with more aircraft")


def update(store: Store, changes: Mapping[str, Change], progress: Progress | None = None) -> None:
    """Run the monitors of the aircraft in `changes`, which says why, and write down how their engines stand."""
    known, done = installations(store), 0

    def begin(aircraft: str) -> StoredMonitor:
        return StoredMonitor(store, aircraft, work_on(store, aircraft, known))

    for members in pools({name: store.profile_of(name) for name in store.names()}):
        learner, monitors = BaselineLearner(store, members), {name: begin(name) for name in members if name in changes}
        if progress and any(not monitor.view.baseline for monitor in monitors.values()):
            progress("Learning baselines", done, len(changes))
        learner.pool_first_baselines(monitors, begin)
        while monitors:
            monitor = monitors.pop(next(iter(monitors)))  # so that it is freed when it is done
            learner.run_to_end(monitor)
            monitor.save()
            write_standings(store, monitor, known, changes.get(monitor.aircraft, POOL_GREW))
            store.session.flush()
            done += monitor.aircraft in changes
            if progress:
                progress("Watching aircraft", done, len(changes))


@contextmanager
def noting_new_baselines(store: Store, names: set[str], cause: str, notes: list[str]) -> Iterator[None]:
    """Wrap an `update`, so that each baseline that it replaces is noted for the user and on the record."""
    before = baselines.in_use(store, names)
    yield
    for name in baselines.replaced(before):
        notes.append(f"{name}'s learning flights have changed with {cause}, so its baseline is learned again.")
        store.add_note_event(name, notes[-1])


def rebuild(store: Store, progress: Progress | None = None) -> list[StoredNote]:
    """Make the whole cache again from the record. Returns the notes on where this analysis disagrees with it."""
    last_note = store.last_id(StoredNote)
    for table in CACHE:
        store.session.execute(delete(table))
    profiles.follow_built_in_profiles(store)
    convert_older_tables(store)
    before = baselines.in_use(store, store.names())
    update(store, dict.fromkeys(store.names(), Change(ChangeKind.NEW_ANALYSIS, "a new analysis")), progress)
    for name in baselines.replaced(before):
        said = f"{name}'s first learning flights no longer give a baseline, so other flights are used."
        store.session.add(StoredNote(text=said))
    store.set("analysed_by", _analysis_checksum())
    count_rows(store)
    return list(store.session.scalars(select(StoredNote).where(StoredNote.id > last_note).order_by(StoredNote.id)))


def is_outdated(store: Store) -> bool:
    return store.setting("analysed_by") != _analysis_checksum()


def count_rows(store: Store) -> None:
    """Record the cache's size at the end of a change.

    A row that went missing would otherwise pass for an engine or a flight that never was.
    """
    store.set("cache_rows", json.dumps(_rows(store)))


def has_lost_rows(store: Store) -> bool:
    counted = json.loads(store.setting("cache_rows") or "{}")
    return any(rows < counted.get(table, 0) for table, rows in _rows(store).items())


def _rows(store: Store) -> dict[str, int]:
    counts = select(*(select(func.count()).select_from(table).scalar_subquery() for table in CACHE))
    return dict(zip((table.__tablename__ for table in CACHE), store.session.execute(counts).one(), strict=True))


@cache
def _analysis_checksum() -> str:
    """A checksum of the code that makes the cache.

    Unlike a version number, nobody can forget to change it. An edit that alters nothing costs a rebuild's time, and no
    more: what a baseline is learned from, and every alert, is in the record.
    """
    package, checksum = Path(__file__).parents[2], hashlib.sha256()
    for part in sorted(part for part in package.iterdir() if part.name not in NOT_ANALYSIS):
        for folder, _, names in sorted(os.walk(part)):
            for name in sorted(name for name in names if name.endswith((".py", ".toml"))):
                checksum.update(Path(folder, name).read_bytes().replace(b"\r\n", b"\n"))
    return checksum.hexdigest()
