"""Reading many files at once, keeping only what the caller makes of each."""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, Generic, TypeVar

import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.core.forks import on_threads
from turbotrend.core.work import THREADS, Progress
from turbotrend.ingest import limits
from turbotrend.ingest.logs import ParsedLog, read_file
from turbotrend.ingest.mechanical.files import logs_and_samples
from turbotrend.ingest.mechanical.table import SampleTable
from turbotrend.ingest.options import Options
from turbotrend.ingest.problems import DateOrderError, NotALogError, ReadAloneError, UnknownColumnsError
from turbotrend.ingest.sources.files import WEB_SUFFIXES, File
from turbotrend.ingest.sources.formats import is_meant_as_table
from turbotrend.ingest.sources.together import opened_together

T = TypeVar("T")

RUN_FILES, RUN_BYTES = 64, 12 * limits.MB  # unpacked: what one task reads
_RUNS_A_THREAD = 2  # at least, where there are files enough
_USUAL_PACKING_RATIO = 10  # of gzip and Parquet
_LARGE_BYTES = 50 * limits.MB  # such files are read one at a time
_LARGE_FILE_LOCK = threading.Lock()
_TEXT_SUFFIXES = (".txt", ".log", ".asc", ".prn")  # of notes, but of a log if the file holds a table


@dataclass
class Result(Generic[T]):
    """What came of reading one file."""

    file: File
    kept: list[T] = field(default_factory=list)  # one for each log in the file
    problem: InputError | None = None
    day_first: bool | None = None
    samples: SampleTable | None = None  # of mechanical health; a file may have these and no log

    @property
    def passed_over(self) -> bool:
        """Whether it is something else that lay in a folder of logs, and so is not reported as refused."""
        if isinstance(self.problem, UnknownColumnsError) and self.file.suffix in _TEXT_SUFFIXES:
            return False
        is_of_a_page = self.problem is not None and self.file.suffix in WEB_SUFFIXES  # it can read as a damaged table
        return (is_of_a_page or isinstance(self.problem, NotALogError)) and not is_meant_as_table(self.file)


ReadLogs = Callable[[File, Options], list[ParsedLog]]
ReadRun = Callable[[Sequence[File]], list[Result[Any]]]
RunMapper = Callable[[ReadRun, Sequence[Sequence[File]]], Iterable[list[Result[Any]]]]  # works as `map` does


def read_files(
    files: Sequence[File],
    options: Options,
    keep: Callable[[ParsedLog], T],
    progress: Progress | None = None,
    read: ReadLogs = read_file,
    map_runs: RunMapper | None = None,
) -> list[Result[T]]:
    """A result for each file, in order. `keep` runs where the log was read, and may refuse it.

    Runs of files are read on threads, unless `map_runs` shares them out in some other way, such as over a cluster.
    """
    read_once = partial(_read_once, read, keep, map_runs or _on_threads)
    results: list[Result[T]] = []
    for result in read_once(files, options):
        results.append(result)
        if progress:
            progress("Reading logs", len(results), len(files))
    for day_first, numbers in _settled_orders(results).items():
        read_again(results, numbers, read_once, options.with_day_first(day_first))
    return results


def read_again(
    results: list[Result[T]],
    numbers: Sequence[int],
    read: Callable[[Sequence[File], Options], Iterable[Result[T]]],
    options: Options,
) -> None:
    """Replace the results that have these `numbers` by what their files give with other options."""
    for number, result in zip(numbers, read([results[number].file for number in numbers], options), strict=True):
        results[number] = result


def _read_once(
    read: ReadLogs, keep: Callable[[ParsedLog], T], map_runs: RunMapper, files: Sequence[File], options: Options
) -> Iterator[Result[T]]:
    return chain.from_iterable(map_runs(partial(_read_run, read, keep, options), _runs(files)))


def _runs(files: Sequence[File]) -> list[list[File]]:
    """Runs of files that follow each other, since those are mostly alike. Even a few make a run for each thread."""
    most_files = min(RUN_FILES, math.ceil(len(files) / (_RUNS_A_THREAD * THREADS)))
    runs: list[list[File]] = []
    room = 0
    for file in files:
        size = RUN_BYTES + 1 if isinstance(file.content, pl.DataFrame) else _unpacked_size(file)
        if not runs or size > room or len(runs[-1]) == most_files:
            runs.append([])
            room = RUN_BYTES
        runs[-1].append(file)
        room -= size
    return runs


def is_large(file: File) -> bool:
    return _unpacked_size(file) > _LARGE_BYTES


def _unpacked_size(file: File) -> int:
    """Roughly, in bytes."""
    return file.size * (_USUAL_PACKING_RATIO if file.name.lower().endswith((".gz", ".parquet")) else 1)


def _on_threads(read_run: ReadRun, runs: Sequence[Sequence[File]]) -> Iterator[list[Result[Any]]]:
    return on_threads([partial(read_run, run) for run in runs])


def _read_run(read: ReadLogs, keep: Callable[[ParsedLog], T], options: Options, run: Sequence[File]) -> list[Result[T]]:
    """Files that are alike share a query. One that is refused is read again alone, so that its reason is its own."""

    def attempt(file: File, opened: File) -> Result[T]:
        try:
            logs, samples = logs_and_samples(read, opened, options)
            day_first = logs[0].day_first if logs else None
            return Result(file, [keep(parsed) for parsed in logs], day_first=day_first, samples=samples)
        except InputError as problem:
            # A new error, since the old one's traceback holds on to the rows.
            return Result(file, problem=type(problem)(str(problem), problem.cure))

    def result_of(file: File, opened: File) -> Result[T]:
        if opened.sheet:
            with suppress(ReadAloneError):
                result = attempt(file, opened)
                if result.problem is None or isinstance(result.problem, DateOrderError):  # its rows were read
                    return result
        with _LARGE_FILE_LOCK if is_large(file) else nullcontext():
            return attempt(file, file)

    return list(map(result_of, run, opened_together(run)))


def _settled_orders(results: Sequence[Result[T]]) -> dict[bool, list[int]]:
    """The numbers of the files whose dates could be swapped, by the `day_first` that other files show.

    Those in the same folder decide, or else all of them.
    """
    in_folder: dict[tuple[str, ...], set[bool]] = defaultdict(set)
    anywhere: set[bool] = set()
    for result in results:
        if result.day_first is not None:
            in_folder[result.file.folder].add(result.day_first)
            anywhere.add(result.day_first)
    settled = defaultdict(list)
    for number, result in enumerate(results):
        if isinstance(result.problem, DateOrderError):
            orders = in_folder[result.file.folder] or anywhere
            if len(orders) == 1:
                (day_first,) = orders
                settled[day_first].append(number)
    return settled
