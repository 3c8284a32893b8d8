"""Getting a stored log's files back: its samples from its original, and its original from an import."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import product

import polars as pl

from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.fleet.db.damage import DamagedPartError
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredLog
from turbotrend.fleet.imports.arrivals import open_file
from turbotrend.fleet.imports.naming import naming_of_stored
from turbotrend.fleet.imports.placing import FINGERPRINT
from turbotrend.fleet.imports.recognising import KnownLog
from turbotrend.fleet.records import profiles
from turbotrend.fleet.records.lost_files import lost_files
from turbotrend.fleet.records.recorders import with_answers
from turbotrend.fleet.records.samples import tables_of_samples
from turbotrend.ingest.identity.aircraft import identify, same_flight
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.logs import ParsedLog
from turbotrend.ingest.profile_reading import read_logs
from turbotrend.ingest.sources.files import File


def remake_samples(store: Store, log: StoredLog) -> bool:
    """Make a log's samples again from its original, which is sound, and return whether that could be done.

    A newer reader may give other bytes, and then the log gets new samples. They must still be of the flight on record,
    and lack none of its signals, as they would if its column map were lost.
    """
    known, alike = FINGERPRINT.load(log.fingerprint).identity, None
    needed = {signal for signal in known.signals if signal.channel in store.profile_of(log.aircraft).channels}
    for parsed in _readings_of(store, log):
        found = identify(parsed.log, parsed.exact)
        if found.start == known.start:
            staged = store.files.stage_samples(replace(parsed.log, name=log.name))
            if staged.name == log.samples:
                alike = staged
                break
            if not alike and needed.issubset(found.signals) and same_flight(found, known):
                alike = staged
    if alike:
        store.files.keep([alike])
        log.samples = alike.name
    return alike is not None


def mend_copies(store: Store, files: Mapping[str, File], logs: Mapping[str, list[KnownLog]]) -> None:
    """Of an import's `files` that the store already has, make good its own copies. Both are by the original's name.

    Raises DamagedPartError if there is then more to mend. A whole folder may be added every morning, so what was only
    found in one gets a quick look, which notices a file that is cut, empty or gone.
    """
    lost, damaged = lost_files(store), []
    not_of_logs = {*lost, *tables_of_samples(store), store.setting("map")}
    for name, file in files.items():
        own, size = logs.get(name, []), store.files.size_of(name)
        if size is None and not (own or name in not_of_logs):  # it is new
            continue
        looks_whole = size == file.size and all(store.files.ends_as_parquet(log.samples) for log in own)
        if looks_whole and not file.named and name not in lost:
            continue
        if not store.files.is_sound(name):
            with open_file(file) as content:
                store.files.put_back(name, content)
            lost[name] = False
        unmended = (log.samples for log in own if log.samples not in lost and not store.files.is_sound(log.samples))
        if name in lost or any(unmended):
            damaged.append(file.path)
    if damaged:
        raise DamagedPartError(f"the store's copy of {damaged[0]} is damaged: check the store", Cure(CureKind.CHECK))


def _readings_of(store: Store, log: StoredLog) -> Iterator[ParsedLog]:
    """The logs in an original, read in each way that it may have been when it was added."""
    path = store.files.folder / log.original
    files = [File(log.path, lambda: path.open("rb"), size=path.stat().st_size)]
    if store.files.ends_as_parquet(log.original):  # it may have come as a data frame, or been typed
        with suppress(pl.exceptions.PolarsError):
            files.append(File(log.path, pl.read_parquet(path.read_bytes())))
    maps = [store.files.folder / log.map_file] if log.map_file and store.files.is_sound(log.map_file) else []
    # Its own date on record shows whether its GPS had rolled over.
    latest = {aircraft_key(log.aircraft): log.start} if log.start else {}
    choice = replace(profiles.choice(store, {}, naming_of_stored(store, [log])), latest=latest)
    # Other logs in its folder may have settled whether the day comes first. A removed log may predate any answers.
    for day_first, is_answered, map_file, file in product((None, True, False), (True, False), (*maps, None), files):
        with suppress(InputError):
            options = choice.options(map_file)
            options = with_answers(store, options) if is_answered else options
            if day_first is not None:
                options = options.with_day_first(day_first)
            yield from read_logs(choice, file, options)
