"""After any change: run the monitors that it touches, and write down how their engines now stand."""

import hashlib
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path

from sqlalchemy import delete, func, select

from turbotrend.core.work import Progress
from turbotrend.fleet.cache.replay import StoredMonitor, rewind
from turbotrend.fleet.cache.standings import conclude
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import CACHE, StoredBaseline, StoredFlight
from turbotrend.fleet.records.installations import installations, restarts
from turbotrend.monitor.training import TrainingFlights, learn_baselines, pools

ANALYSIS = ("core", "networks", "detect", "baseline", "faults", "expert", "monitor", "assessment", "fleet")


def update(store: Store, changed: Collection[str], progress: Progress | None = None) -> None:
    names, known, done = store.names(), installations(store), set[str]()

    def begin(aircraft: str, afresh: bool = False) -> StoredMonitor:
        return StoredMonitor(store, aircraft, restarts(store.events(aircraft), known, aircraft), afresh)

    for members in pools(names):
        replays = {name: begin(name) for name in members if name in changed}
        if due := _first_trainings(replays):
            if progress:
                progress("Learning baselines", len(done), len(changed))
            _learn_together(store, members, due, replays, begin)
        while replays:
            replay = replays.pop(next(iter(replays)))
            replay.finish()
            replay.save()
            conclude(store, replay, known)
            store.session.flush()
            done |= {replay.aircraft} & set(changed)
            if progress:
                progress("Watching aircraft", len(done), len(changed))


def rebuild(store: Store, progress: Progress | None = None) -> None:
    """Make the whole cache again from the samples and the events."""
    for table in CACHE:
        store.session.execute(delete(table))
    update(store, store.names(), progress)
    store.set("analysed_by", _analyst())


def is_outdated(store: Store) -> bool:
    return store.setting("analysed_by") != _analyst()


@cache
def _analyst() -> str:
    """A checksum of the code that makes the cache. Unlike a version number, nobody can forget to change it."""
    package, checksum = Path(__file__).parents[2], hashlib.sha256()
    for path in sorted(
        path for part in ANALYSIS for path in (package / part).rglob("*") if path.suffix in (".py", ".toml")
    ):
        checksum.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return checksum.hexdigest()


def _first_trainings(replays: dict[str, StoredMonitor]) -> dict[str, TrainingFlights]:
    """Those that are now complete, and have not taught a baseline before."""
    due = {}
    for name, replay in replays.items():
        if not replay.monitor.view.baseline and (training := replay.next_training()):
            if baseline := replay.known_baseline():
                replay.adopt(baseline)
            else:
                due[name] = training
    return due


def _learn_together(
    store: Store,
    members: list[str],
    due: dict[str, TrainingFlights],
    replays: dict[str, StoredMonitor],
    begin: Callable[[str, bool], StoredMonitor],
) -> None:
    """The aircraft that have a baseline lend their learning flights, and keep it, unless it has yet to watch a flight.

    So it makes no difference whether a fleet's last learning flights come in one import or in several.
    """
    flights_of = {}
    for name in members:
        if name in due:
            flights_of[name] = due[name]
        elif (watched := _flights_watched(store, name)) is not None:
            replay = begin(name, True)
            if training := replay.next_training():
                flights_of[name] = training
                if not watched:
                    rewind(store, name)
                    due[name], replays[name] = training, replay
    for name, outcome in learn_baselines(flights_of, store.profile).items():
        if name in due:
            replays[name].adopt(outcome.baseline)


def _flights_watched(store: Store, aircraft: str) -> int | None:
    """Since its first baseline, before this change; None if it has none."""
    first = store.session.scalar(
        select(func.min(StoredBaseline.first_flight)).where(StoredBaseline.aircraft == aircraft)
    )
    flights = store.session.scalar(select(func.count()).where(StoredFlight.aircraft == aircraft))
    return None if first is None else (flights or 0) - first
