"""Reading an import's files, and putting their copies and samples where the store can take them in."""

import io
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial
from typing import IO

import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.core.log import Log
from turbotrend.core.profile import Profile
from turbotrend.core.work import THREADS, Progress
from turbotrend.fleet.db.files import ORIGINALS, Staged
from turbotrend.fleet.db.store import Store
from turbotrend.ingest.batch import Result
from turbotrend.ingest.intake import Entry, read_entries
from turbotrend.ingest.options import Options
from turbotrend.ingest.profile_choice import ProfileChoice
from turbotrend.ingest.sources.files import File


@dataclass(frozen=True)
class SamplesFile:
    name: str  # of the log
    stage: Callable[[], Staged]
    seconds: float  # from its first row to its last

    @cached_property
    def staged(self) -> Staged:
        return self.stage()


@dataclass
class Arrivals:
    options: Options
    results: list[Result[Entry[SamplesFile]]]  # of the files that were read
    originals: dict[str, Staged] = field(default_factory=dict)  # of the files that hold a log, by path
    time: datetime = field(default_factory=datetime.now)


def receive(
    store: Store,
    files: Sequence[File],
    names: Mapping[str, str | None],
    choice: ProfileChoice,
    options: Options,
    progress: Progress | None,
) -> Arrivals:
    """Read files, and stage their originals and samples.

    `names` are what they were to be called in the store, by path, before they were read.
    """

    def keep(log: Log, profile: Profile) -> SamplesFile:
        if log.is_typed:  # most of a sheet's tables are as they were, and need not be written
            return SamplesFile(log.name, partial(store.files.stage_samples, log), float(log.seconds[-1]))
        staged = store.files.stage_samples(log)
        store.digests.prepare(staged.name, log, profile)
        return SamplesFile(log.name, lambda: staged, float(log.seconds[-1]))

    arrivals = Arrivals(options, read_entries(files, keep, choice, options, progress))
    with ThreadPoolExecutor(THREADS) as pool:

        def copy(result: Result[Entry[SamplesFile]]) -> Staged:
            with open_file(result.file) as content:
                original = store.files.stage(ORIGINALS, content)
            if original.name != names[result.file.path]:
                result.samples = None
                result.kept, result.problem = [], InputError("it changed while it was read: add it when it is complete")
            return original

        holding = [result for result in arrivals.results if result.kept or result.samples]
        arrivals.originals = dict(zip((result.file.path for result in holding), pool.map(copy, holding), strict=True))
    return arrivals


def open_file(file: File) -> IO[bytes]:
    """Open what the store keeps as a file's original. For a data frame that is a Parquet file."""
    if not isinstance(file.content, pl.DataFrame):
        return file.content()
    content = io.BytesIO()
    file.content.write_parquet(content)
    content.seek(0)
    return content
