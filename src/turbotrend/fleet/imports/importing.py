"""Adding logs, taking them out, and changing the profile. Each is one transaction: whole, or not at all."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy import func, select

from turbotrend.core.errors import InputError
from turbotrend.core.profile import Profile
from turbotrend.core.work import Progress
from turbotrend.fleet.cache.replay import rewind
from turbotrend.fleet.cache.updating import update
from turbotrend.fleet.db.files import ORIGINALS
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredAircraft, StoredAlert, StoredBaseline, StoredLog
from turbotrend.fleet.imports import placing
from turbotrend.fleet.imports.admission import NewLog, admit
from turbotrend.fleet.imports.arrivals import Arrivals, receive
from turbotrend.fleet.records import cases
from turbotrend.fleet.records.inputs import check_learn, signed, text
from turbotrend.fleet.results import Added
from turbotrend.ingest.intake import Outcome, outcome_of, worth_saying
from turbotrend.ingest.sources.files import File, natural_order


@dataclass(frozen=True)
class ImportOptions:
    learn: int | None = None
    aircraft: str | None = None
    profile: Profile | None = None
    map_file: Path | None = None
    loose: bool = False  # a log that nothing names is refused, and not put under a stand-in name
    progress: Progress | None = None
    typed: bool = False  # so that the map, which is for recorders' files, does not apply


def add(store: Store, files: Sequence[File], options: ImportOptions) -> Added:
    check_learn(options.learn)
    aircraft = text(options.aircraft, "the aircraft's name", needed=False) or None
    notes: list[str] = []
    changed = set(change_profile(store, options.profile, notes)) if options.profile else set()
    is_new = not store.setting("profile")
    last_alert = store.session.scalar(select(func.max(StoredAlert.id))) or 0
    with store.files.staging():
        map_file = options.map_file or (_last_map(store, notes) if files and not options.typed else None)
        insist = bool(aircraft or options.map_file)
        arrivals = receive(store, files, map_file, insist, options.progress)
        store.profile = arrivals.profile if is_new else store.profile
        fleet = admit(store, arrivals, {file.folder for file in files}, aircraft, options.loose)
        if options.map_file and arrivals.known:
            notes.append("Files that are stored were not read again. To give them this map, first remove their logs.")
        if fleet:
            store.use_profile(store.profile)
            _keep_map(store, options.map_file)
        _enter(store, fleet, arrivals, notes)
    changed |= set(fleet) | _set_learn(store, {*fleet, *arrivals.known_aircraft}, options.learn, notes)
    with _telling_of_new_baselines(store, set(fleet), "a log that came late", notes):
        update(store, changed, options.progress)
    read = [outcome_of(result) for result in arrivals.results if not result.passed_over]
    passed_over = [result.file.name for result in arrivals.results if result.passed_over]
    outcomes = {outcome.path: outcome for outcome in (*arrivals.known, *read)}
    return Added(
        files=[outcomes[file.path] for file in files if file.path in outcomes],
        notes=(arrivals.notes if fleet and is_new else []) + notes + worth_saying(read, passed_over),
        aircraft=sorted(fleet, key=natural_order),
        raised=cases.find_cases(store, StoredAlert.id > last_alert),
    )


def remove(store: Store, log_ids: Iterable[int], by: str, why: str) -> list[str]:
    """Take logs out of their aircraft's histories. Their files stay in the store."""
    gone, notes = defaultdict(list), list[str]()
    for log in (store.get(StoredLog, number, "log") for number in set(log_ids)):
        if log.removed:
            raise InputError(f"log {log.id} was already removed {log.removed}")
        log.removed = signed(by, why)
        gone[log.aircraft].append(log)
    for aircraft, logs in gone.items():
        placing.put_in_order(store, aircraft, [], logs)
    with _telling_of_new_baselines(store, set(gone), "the removal of a log", notes):
        update(store, gone)
    return notes


def change_profile(store: Store, profile: Profile, notes: list[str]) -> list[str]:
    """Returns the aircraft that must now be replayed. Baselines stay, unless their flights now read otherwise."""
    old, names = store.profile, store.names()
    if names and profile.engine_type is not old.engine_type:
        raise InputError(f"this store holds {old.engine_type}s: keep {profile.engine_type}s in a store of their own")
    for name in old.extra_channels.keys() & profile.extra_channels.keys() if names else ():
        if (unit := old.channels[name].unit) != profile.channels[name].unit:
            raise InputError(f"the store holds {name} in {unit}: keep that unit in the profile, or rename the channel")
    store.use_profile(profile)
    store.set("profile_is_chosen", "yes")
    if not names or old.model_dump() == profile.model_dump():
        return []
    notes.append(f"The profile is now {profile.name}, and every flight has been checked against it.")
    for name in names:
        rewind(store, name)
        store.note(name, datetime.now(), f"The profile was changed from {old.name} to {profile.name}.")
    return names


def _last_map(store: Store, notes: list[str]) -> Path | None:
    """A map serves until another is given, so that an upload needs none."""
    if name := store.setting("map"):
        notes.append("Read with the store's column map. --map gives it another, and an empty file gives it none.")
    return store.files.folder / name if name else None


def _keep_map(store: Store, map_file: Path | None) -> None:
    if map_file:
        with map_file.open("rb") as content:
            staged = store.files.stage(ORIGINALS, content)
        store.set("map", staged.name if staged.path.stat().st_size else "")
        store.files.keep([staged])


def _enter(store: Store, fleet: dict[str, list[NewLog]], arrivals: Arrivals, notes: list[str]) -> None:
    now, map_file = datetime.now(), store.setting("map") or None
    unsettled = {r.file.path for r in arrivals.results if any(e.outcome is Outcome.REFUSED for e in r.kept)}
    logs = [log for own in fleet.values() for log in own]
    store.files.keep(file for log in logs for file in (arrivals.originals[log.file.path], log.entry.kept.staged))
    known = store.names()
    if known and (new := [name for name in fleet if name not in known]):
        notes.append(f"New to the store: {', '.join(new)}.")
    for name, own in fleet.items():
        if name not in known:
            store.session.add(
                StoredAircraft(name=name, folder=json.dumps(own[0].file.folder) if own[0].by_folder else None)
            )
            store.session.flush()
        rows = [
            StoredLog(
                aircraft=name,
                name=log.entry.kept.name,
                path=log.file.path,
                start=log.entry.identity.start,
                end=log.end,
                rows=log.entry.identity.rows,
                added=now,
                original=arrivals.originals[log.file.path].name,
                samples=log.entry.kept.staged.name,
                map_file=map_file,
                settled=log.file.path not in unsettled,
                marks=placing.FINGERPRINT.dump(placing.Fingerprint.of(log.entry.identity, log.entry.levels)),
            )
            for log in own
        ]
        replaced = {old.id: (old, log) for log in own for old in log.replaces}
        for old, log in replaced.values():
            old.removed = f"on {now:%Y-%m-%d %H:%M}: {log.entry.kept.name} is a fuller copy"
            log.entry.notes.append(f"It takes the place of {old.name}, which it is a fuller copy of.")
        placing.put_in_order(store, name, rows, [old for old, _ in replaced.values()])


def _set_learn(store: Store, names: set[str], learn: int | None, notes: list[str]) -> set[str]:
    """Returns the aircraft that take it. One that has a baseline keeps it."""
    differing = [each for each in map(store.aircraft, sorted(names)) if learn and each.learn != learn]
    fixed = set(_lessons(store, {each.name for each in differing}))
    for each in (each for each in differing if each.name not in fixed):
        each.learn = learn
        rewind(store, each.name)
    if fixed:
        notes.append(
            f"--learn changes no baseline that is made ({', '.join(sorted(fixed))}): record a rebaseline for that."
        )
    return {each.name for each in differing} - fixed


def _lessons(store: Store, names: set[str]) -> dict[str, set[str]]:
    """The lessons of each aircraft's baselines that are in use."""
    found: dict[str, set[str]] = {}
    query = select(StoredBaseline.aircraft, StoredBaseline.lesson).where(StoredBaseline.first_flight.is_not(None))
    for aircraft, lesson in store.session.execute(query.where(StoredBaseline.aircraft.in_(names))):
        found.setdefault(aircraft, set()).add(lesson)
    return found


@contextmanager
def _telling_of_new_baselines(store: Store, names: set[str], cause: str, notes: list[str]) -> Iterator[None]:
    """A baseline changes with its learning flights, and never without a record."""
    before = _lessons(store, names)
    yield
    after = _lessons(store, names)
    for name in (name for name, lessons in before.items() if lessons - after.get(name, set())):
        notes.append(f"{name}'s learning flights have changed with {cause}, so its baseline is learned again.")
        store.note(name, datetime.now(), notes[-1])
