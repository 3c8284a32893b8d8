"""The work on this machine's cores. Forks read and watch a large fleet, and threads a small one."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any

from turbotrend.core.first_kernel import start_numba
from turbotrend.core.forks import in_forks, on_threads
from turbotrend.core.log import Log
from turbotrend.core.profile import Profile
from turbotrend.core.work import THREADS
from turbotrend.ingest.batch import ReadRun, Result, is_large
from turbotrend.ingest.sources.files import File
from turbotrend.monitor.digest import digest
from turbotrend.monitor.monitor import learn_pool
from turbotrend.monitor.training import pools
from turbotrend.parallel.job import DigestedLog, Findings, Job, segments_in
from turbotrend.parallel.spool import Spool

FEWEST_TO_FORK = 200  # files or flights: fewer are done in the time that forks take to start and to load their kernels


class Local(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._spool = self.enter_context(Spool())

    def keep(self, log: Log, profile: Profile) -> DigestedLog:
        return self._spool.keep(digest(log, profile))

    def map_runs(self, read_run: ReadRun, runs: Sequence[Sequence[File]]) -> Iterator[list[Result[Any]]]:
        """Each run's results, in order. Forks can't take turns at large files, nor share an open archive."""
        tasks, files = [partial(read_run, run) for run in runs], [file for run in runs for file in run]
        if len(files) < FEWEST_TO_FORK or not all(file.is_on_disk and not is_large(file) for file in files):
            return on_threads(tasks)
        start_numba()
        return in_forks(tasks, use_polars=True)

    def watch(self, fleet: Mapping[str, Sequence[DigestedLog]], job: Job) -> Iterator[Findings]:
        """Each aircraft's findings, pool by pool. One pool learns at a time, since learning takes the most memory."""
        for pool in pools(job.profiles):
            monitors = {aircraft: job.begin(aircraft) for aircraft in pool}
            segments = {aircraft: segments_in(fleet[aircraft]) for aircraft in monitors}
            with ThreadPoolExecutor(THREADS) as threads:
                rest, outcomes = learn_pool(monitors, segments, job.profiles[pool[0]], threads.map)
            tasks = [
                partial(job.finish, name, monitors[name], rest[name], fleet[name], outcomes.get(name)) for name in pool
            ]
            flights = sum(log.flights for name in pool for log in fleet[name])
            yield from in_forks(tasks) if len(tasks) > 1 and flights >= FEWEST_TO_FORK else on_threads(tasks)
