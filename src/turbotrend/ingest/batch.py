"""Reading many files at once, keeping only what the caller makes of each."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from turbotrend.core.errors import InputError
from turbotrend.ingest import limits
from turbotrend.ingest.files import File
from turbotrend.ingest.formats import is_meant_as_table
from turbotrend.ingest.logs import Options, Reading, read_file
from turbotrend.ingest.problems import DateOrderError, NotALogError

T = TypeVar("T")
Progress = Callable[[str, int, int], None]

_LARGE_BYTES = 50 * limits.MB  # such files are read one at a time
_MOST_THREADS = 8


@dataclass
class Result(Generic[T]):
    file: File
    kept: list[T] = field(default_factory=list)  # one for each log in the file
    problem: InputError | None = None
    day_first: bool | None = None

    @property
    def passed_over(self) -> bool:
        """Something else that lay in a folder of logs."""
        return isinstance(self.problem, NotALogError) and not is_meant_as_table(self.file)


def read_files(
    files: Sequence[File],
    options: Options,
    keep: Callable[[Reading], T],
    progress: Progress | None = None,
    read: Callable[[File, Options], list[Reading]] = read_file,
) -> list[Result[T]]:
    """A result for each file, in order. `keep` runs in the thread that read the log, and may refuse it."""
    one_large = threading.Lock()

    def attempt(file: File, options: Options) -> Result[T]:
        try:
            with one_large if file.size > _LARGE_BYTES else nullcontext():
                readings = read(file, options)
                return Result(file, [keep(reading) for reading in readings], day_first=readings[0].day_first)
        except InputError as problem:
            # A new error, since the old one's traceback holds on to the rows.
            return Result(file, problem=type(problem)(str(problem)))

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    results: list[Result[T]] = []
    with ThreadPoolExecutor(min(cores, _MOST_THREADS)) as pool:
        for result in pool.map(attempt, files, [options] * len(files)):
            results.append(result)
            if progress:
                progress("Reading logs", len(results), len(files))
        again = {
            number: pool.submit(
                attempt, files[number], replace(options, mapping=replace(options.mapping, day_first=order))
            )
            for number, order in _settled_orders(results).items()
        }
        for number, future in again.items():
            results[number] = future.result()
    return results


def _settled_orders(results: Sequence[Result[T]]) -> dict[int, bool]:
    """For each file whose dates could be swapped, whether the day comes first in its folder, or else in all the logs."""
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
