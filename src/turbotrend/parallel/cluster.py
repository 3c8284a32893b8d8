"""The work on a Dask cluster.

Workers read the logs and keep their digests. Only what tells logs apart comes back, so that duplicates and aircraft are
settled here, as they are locally. No task changes its inputs, so Dask can repeat those of a worker that dies.
"""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.metadata import version
from operator import getitem
from pathlib import Path
from typing import Any, TypeVar

import distributed
import polars as pl
from distributed import Future

from turbotrend.core.errors import InputError
from turbotrend.core.log import Log
from turbotrend.core.profile import Profile
from turbotrend.ingest.batch import ReadRun, Result
from turbotrend.ingest.sources.files import File, find_files
from turbotrend.monitor.digest import Segment, digest
from turbotrend.monitor.training import TrainingFlights, TrainingOutcome, learn_baselines, pools
from turbotrend.parallel.job import DigestedLog, Findings, Job, pack, segments_in, unpack

CONNECT_TIMEOUT_S = 10  # for the scheduler to answer, and then for a first worker
REPLACEMENT_TIMEOUT_S = 30  # for another worker, once the last has gone
POLL_S = 2.0  # between checks that there still is a worker

_LOG = logging.getLogger(__name__)
_SCHEDULER_LOST = "the Dask scheduler was lost before the work was done"

T = TypeVar("T")
RunDigests = list[bytes]  # packed, one for each log


@dataclass(frozen=True)
class _Packed:
    """Opens a log that carries its own digest."""

    packed: bytes

    def __call__(self) -> list[Segment]:
        return unpack(self.packed)


@dataclass(frozen=True)
class _OnWorker:
    """Stands for a digest that stays with the workers, until a task there is given its run's digests."""

    run: int
    place: int

    def __call__(self) -> list[Segment]:
        raise LookupError("this digest is on a worker")


@dataclass(frozen=True)
class _FileAddress:
    """How a worker finds a file that was listed here, whatever folder it was started in."""

    on_disk: Path  # the file itself, or the archive that holds it
    within: str  # the rest of its path
    listed: File  # with no content


class Cluster(ExitStack):
    def __init__(self, address: str) -> None:
        super().__init__()
        self._address = address
        self._client = self.enter_context(_connect(address))
        self._digests: list[Future[RunDigests]] = []

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        super().__exit__(kind, error, traceback)
        if isinstance(error, distributed.KilledWorker):
            raise InputError("the same task killed several workers: give each more memory") from error
        if isinstance(error, distributed.client.FutureCancelledError):
            raise InputError(_SCHEDULER_LOST) from error

    @staticmethod
    def keep(log: Log, profile: Profile) -> DigestedLog:
        segments = digest(log, profile)
        return DigestedLog.of(segments, _Packed(pack(segments)))

    def map_runs(self, read_run: ReadRun, runs: Sequence[Sequence[File]]) -> Iterator[list[Result[Any]]]:
        """A run with a data frame or a pipe, which no worker could open, is read here."""
        sent: dict[int, Future[list[Result[Any]]]] = {}
        for number, run in enumerate(runs):
            if all(addresses := list(map(_address_of, run))):
                results_and_digests = self._submit(_read, read_run, _UnsearchedList(addresses), len(self._digests))
                sent[number] = self._submit(getitem, results_and_digests, 0)
                self._digests.append(self._submit(getitem, results_and_digests, 1))
        for number, run in enumerate(runs):
            results = self._result(sent.pop(number)) if number in sent else read_run(run)
            yield [replace(result, file=file) for result, file in zip(results, run, strict=True)]

    def watch(self, fleet: Mapping[str, Sequence[DigestedLog]], job: Job) -> Iterator[Findings]:
        """Each aircraft's findings, pool by pool."""
        found: list[Future[Findings]] = []
        for pool in pools(job.profiles):
            logs = {aircraft: self._task_arguments(fleet[aircraft]) for aircraft in pool}
            flights = [
                self._submit(_training_flights, job.only(name), name, *arguments) for name, arguments in logs.items()
            ]
            outcomes = self._submit(_outcomes, job.profiles[pool[0]], _UnsearchedList(pool), *flights)
            for place, (aircraft, arguments) in enumerate(logs.items()):
                learned = self._submit(getitem, outcomes, place)
                found.append(self._submit(_watch, job.only(aircraft), aircraft, learned, *arguments))
        self._digests.clear()  # so that each is freed when its last task is done
        found.reverse()
        while found:
            yield self._result(found.pop())

    def _result(self, future: "Future[T]") -> T:
        """Wait for a result, while there are workers. By itself Dask would wait for ever for one to come."""
        timeout_s = POLL_S
        while True:
            try:
                return future.result(timeout_s)
            except TimeoutError:
                if future.status == "error":  # the task's own
                    raise
            timeout_s = 2 * timeout_s if future.status == "finished" else POLL_S  # for a slow network
            self._await_a_worker()

    def _await_a_worker(self) -> None:
        try:
            if not self._client.nthreads():
                _LOG.warning("The cluster has lost its last worker. Waiting %g s for another.", REPLACEMENT_TIMEOUT_S)
                self._client.wait_for_workers(1, timeout=REPLACEMENT_TIMEOUT_S)
        except TimeoutError as error:
            raise InputError(
                f"the cluster has no workers left: start some with `dask worker {self._address}`, and run this again"
            ) from error
        except OSError as error:
            raise InputError(_SCHEDULER_LOST) from error

    def _task_arguments(self, logs: Sequence[DigestedLog]) -> tuple["_UnsearchedList", dict[int, "Future[RunDigests]"]]:
        """One aircraft's logs, and by run the digests that they need."""
        numbers = {log.open.run for log in logs if isinstance(log.open, _OnWorker)}
        return _UnsearchedList(list(logs)), {number: self._digests[number] for number in numbers}

    def _submit(self, task: Callable[..., Any], *arguments: Any) -> "Future[Any]":
        future: Future[Any] = self._client.submit(task, *arguments, pure=False)
        return future


class _UnsearchedList:
    """Keeps Dask from searching a long list for futures."""

    def __init__(self, items: list[Any]) -> None:
        self.items = items


def _connect(address: str) -> Any:
    logging.getLogger("distributed").setLevel(logging.ERROR)
    try:
        client: Any = distributed.Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: give one, as in tcp://head:8786") from error
    with ExitStack() as unless_ready:
        unless_ready.callback(client.close)
        try:
            client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_S)
        except TimeoutError as error:
            raise InputError(f"the scheduler has no workers: start some with `dask worker {address}`") from error
        ours = version("turbotrend")
        for worker, theirs in client.run(version, "turbotrend", on_error="return").items():
            if isinstance(theirs, ImportError) or (isinstance(theirs, str) and theirs != ours):
                raise InputError(f"the worker at {worker} needs turbotrend {ours} installed, as it is here")
        unless_ready.pop_all()
    return client


def _address_of(file: File) -> _FileAddress | None:
    path = Path(file.path)
    try:
        on_disk = next((each for each in (path, *path.parents) if each.exists()), None)
    except OSError:
        return None
    if isinstance(file.content, pl.DataFrame) or not (on_disk and on_disk.is_file()):
        return None
    return _FileAddress(on_disk.absolute(), str(path.relative_to(on_disk)), replace(file, content=pl.DataFrame()))


def _read(read_run: ReadRun, addresses: _UnsearchedList, number: int) -> tuple[list[Result[Any]], RunDigests]:
    """On a worker: the results of the run with this `number`, and its digests, which stay there."""
    digests: RunDigests = []

    def leave_here(log: DigestedLog) -> DigestedLog:
        assert isinstance(log.open, _Packed)
        digests.append(log.open.packed)
        return replace(log, open=_OnWorker(number, len(digests) - 1))

    results = []
    for address, result in zip(addresses.items, read_run(list(map(_find, addresses.items))), strict=True):
        kept = [replace(entry, kept=leave_here(entry.kept)) for entry in result.kept]
        results.append(replace(result, file=address.listed, kept=kept))
    return results, digests


def _find(address: _FileAddress) -> File:
    if address.on_disk.is_file():
        files = _files_in(address.on_disk, address.on_disk.stat().st_mtime_ns)
        if file := files.get(address.on_disk / address.within):
            return replace(address.listed, content=file.content)
    raise InputError(f"a worker can't see {address.on_disk}: every machine needs the logs at the same path")


@lru_cache(maxsize=2)
def _files_in(on_disk: Path, changed_ns: int) -> dict[Path, File]:
    """Remembered, so that a large archive is not listed again for each of its files."""
    return {Path(file.path): file for file in find_files(on_disk)}


def _with_their_digests(logs: _UnsearchedList, digests: dict[int, RunDigests]) -> list[DigestedLog]:
    return [
        replace(log, open=_Packed(digests[at.run][at.place])) if isinstance(at := log.open, _OnWorker) else log
        for log in logs.items
    ]


def _training_flights(
    job: Job, aircraft: str, logs: _UnsearchedList, digests: dict[int, RunDigests]
) -> TrainingFlights | None:
    monitor = job.begin(aircraft)
    monitor.gather(segments_in(_with_their_digests(logs, digests)))
    return monitor.training_flights()


def _outcomes(
    profile: Profile, pool: _UnsearchedList, *flights: TrainingFlights | None
) -> list[TrainingOutcome | None]:
    outcomes = learn_baselines(dict(zip(pool.items, flights, strict=True)), profile)
    return [outcomes.get(aircraft) for aircraft in pool.items]


def _watch(
    job: Job, aircraft: str, learned: TrainingOutcome | None, logs: _UnsearchedList, digests: dict[int, RunDigests]
) -> Findings:
    """The learning flights are gone over again, which is quicker than fetching a monitor that has seen them."""
    monitor, opened = job.begin(aircraft), _with_their_digests(logs, digests)
    rest = monitor.gather(segments_in(opened))
    return job.finish(aircraft, monitor, rest, opened, learned)
