"""Reading an import's files, and putting their copies and samples where the store can take them in."""

import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import polars as pl
from sqlalchemy import select

from turbotrend.core.errors import InputError
from turbotrend.core.log import Log
from turbotrend.core.profile import Profile
from turbotrend.core.work import Progress
from turbotrend.fleet.db.files import ORIGINALS, Staged, name_of
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredLog
from turbotrend.fleet.imports.remaking import restock
from turbotrend.ingest.batch import Result
from turbotrend.ingest.intake import Entry, FileOutcome, Outcome, read_entries
from turbotrend.ingest.logs import Options
from turbotrend.ingest.problems import refusing_damage
from turbotrend.ingest.profile_choice import ProfileChoice
from turbotrend.ingest.sources.files import File

THREADS = 4
BATCH = 5000  # names in one query


@dataclass(frozen=True)
class Samples:
    name: str  # of the log
    staged: Staged
    seconds: float  # from its first row to its last


@dataclass
class Arrivals:
    options: Options
    results: list[Result[Entry[Samples]]]  # of the files that were read
    originals: dict[str, Staged] = field(default_factory=dict)  # of the files that hold a log, by path
    known: list[FileOutcome] = field(default_factory=list)  # of those that the store already had, byte for byte
    known_aircraft: set[str] = field(default_factory=set)  # whose those are


def receive(
    store: Store,
    files: Sequence[File],
    choice: ProfileChoice,
    map_file: Path | None,
    insist: bool,
    progress: Progress | None,
) -> Arrivals:
    """A file whose log was removed stays out, unless it is named by itself or `insist` is set."""
    with ThreadPoolExecutor(THREADS) as pool:
        names = dict(zip((file.path for file in files), pool.map(_name, files), strict=True))
        known = _known(store, files, names, insist)
        arrivals = _read(store, [file for file in files if file.path not in known], choice, map_file, progress)

        def copy(result: Result[Entry[Samples]]) -> Staged:
            with _open(result.file) as content:
                original = store.files.stage(ORIGINALS, content)
            if original.name != names[result.file.path]:
                result.kept, result.problem = [], InputError("it changed while it was read: add it when it is complete")
            return original

        holding = [result for result in arrivals.results if result.kept]
        arrivals.originals = dict(zip((result.file.path for result in holding), pool.map(copy, holding), strict=True))
    arrivals.known = [outcome for outcome, _ in known.values()]
    arrivals.known_aircraft = {name for _, names in known.values() for name in names}
    return arrivals


def _read(
    store: Store, files: list[File], choice: ProfileChoice, map_file: Path | None, progress: Progress | None
) -> Arrivals:
    def keep(log: Log, _: Profile) -> Samples:
        return Samples(log.name, store.files.stage_samples(log), float(log.seconds[-1]))

    options = choice.options(map_file)
    return Arrivals(options, read_entries(files, keep, choice, options, progress))


def _open(file: File) -> IO[bytes]:
    """A data frame's original is its Parquet file."""
    if not isinstance(file.content, pl.DataFrame):
        return file.content()
    content = io.BytesIO()
    file.content.write_parquet(content)
    content.seek(0)
    return content


def _name(file: File) -> str | None:
    """None if it can't be read, which the reader will explain."""
    try:
        with refusing_damage(), _open(file) as content:
            return name_of(ORIGINALS, content)
    except InputError:
        return None


def _known(
    store: Store, files: Sequence[File], names: dict[str, str | None], insist: bool
) -> dict[str, tuple[FileOutcome, set[str]]]:
    """By path, with the aircraft."""
    wanted, logs = list(set(filter(None, names.values()))), dict[str, list[StoredLog]]()
    for first in range(0, len(wanted), BATCH):
        query = select(StoredLog).where(StoredLog.original.in_(wanted[first : first + BATCH]))
        for log in store.session.scalars(query.order_by(StoredLog.id)):
            logs.setdefault(log.original, []).append(log)
    restock(store, {name: file for file in files if (name := names[file.path])}, logs, _open)
    known = {}
    for file in files:
        own = [log for log in logs.get(names[file.path] or "", []) if log.settled]
        kept = [log for log in own if not log.removed]
        if own and (kept == own or not (insist or file.named)):
            log = (kept or own)[-1]
            reason = (
                f"it was removed {log.removed}" if log.removed else f"already stored, as {log.aircraft}'s {log.name}"
            )
            known[file.path] = (
                FileOutcome(file.path, Outcome.DUPLICATE, sum(log.rows for log in kept or [log]), reason),
                {each.aircraft for each in kept or [log]},
            )
    return known
