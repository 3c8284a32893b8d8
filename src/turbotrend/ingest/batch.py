"""Reading many files at once, keeping only what the caller makes of each."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, TypeVar

from turbotrend.core.errors import InputError
from turbotrend.core.work import THREADS, Progress
from turbotrend.ingest import limits
from turbotrend.ingest.logs import Options, ParsedLog, read_file
from turbotrend.ingest.mechanical.files import logs_and_samples
from turbotrend.ingest.mechanical.table import SampleTable
from turbotrend.ingest.problems import DateOrderError, NotALogError, UnknownColumnsError
from turbotrend.ingest.sources.files import WEB_SUFFIXES, File
from turbotrend.ingest.sources.formats import is_meant_as_table

T = TypeVar("T")

_LARGE_BYTES = 50 * limits.MB  # such files are read one at a time
_ONE_LARGE = threading.Lock()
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
        """Something else that lay in a folder of logs."""
        if isinstance(self.problem, UnknownColumnsError) and self.file.suffix in _TEXT_SUFFIXES:
            return False
        is_of_a_page = self.problem is not None and self.file.suffix in WEB_SUFFIXES  # it can read as a damaged table
        return (is_of_a_page or isinstance(self.problem, NotALogError)) and not is_meant_as_table(self.file)


Attempt = Callable[[File, Options], Result[Any]]
FileMapper = Callable[[Attempt, Sequence[File], Sequence[Options]], Iterable[Result[Any]]]  # works as `map` does


def read_files(
    files: Sequence[File],
    options: Options,
    keep: Callable[[ParsedLog], T],
    progress: Progress | None = None,
    read: Callable[[File, Options], list[ParsedLog]] = read_file,
    map_files: FileMapper | None = None,
) -> list[Result[T]]:
    """A result for each file, in order. `keep` runs where the log was read, and may refuse it.

    The files are read on threads, unless `map_files` shares them out in some other way, such as over a cluster.
    """
    attempt, map_files = partial(_attempt, read, keep), map_files or _on_threads
    results: list[Result[T]] = []
    for result in map_files(attempt, files, [options] * len(files)):
        results.append(result)
        if progress:
            progress("Reading logs", len(results), len(files))
    if orders := _settled_orders(results):
        settled = [replace(options, mapping=replace(options.mapping, day_first=order)) for order in orders.values()]
        for number, result in zip(
            orders, map_files(attempt, [files[number] for number in orders], settled), strict=True
        ):
            results[number] = result
    return results


def _attempt(
    read: Callable[[File, Options], list[ParsedLog]], keep: Callable[[ParsedLog], T], file: File, options: Options
) -> Result[T]:
    unpacked = file.size * (10 if file.name.lower().endswith((".gz", ".parquet")) else 1)
    try:
        with _ONE_LARGE if unpacked > _LARGE_BYTES else nullcontext():
            parsed_logs, samples = logs_and_samples(read, file, options)
            day_first = parsed_logs[0].day_first if parsed_logs else None
            return Result(file, [keep(parsed) for parsed in parsed_logs], day_first=day_first, samples=samples)
    except InputError as problem:
        # A new error, since the old one's traceback holds on to the rows.
        return Result(file, problem=type(problem)(str(problem), problem.cure))


def _on_threads(attempt: Attempt, files: Sequence[File], options: Sequence[Options]) -> Iterator[Result[Any]]:
    with ThreadPoolExecutor(THREADS) as pool:
        yield from pool.map(attempt, files, options)


def _settled_orders(results: Sequence[Result[T]]) -> dict[int, bool]:
    """For each file whose dates could be swapped, whether the day is first in its folder, or else in all logs."""
    shown: dict[tuple[str, ...] | None, set[bool]] = defaultdict(set)
    for result in results:
        if result.day_first is not None:
            shown[result.file.folder].add(result.day_first)
            shown[None].add(result.day_first)
    return {
        number: next(iter(orders))
        for number, result in enumerate(results)
        if isinstance(result.problem, DateOrderError) and len(orders := shown[result.file.folder] or shown[None]) == 1
    }
