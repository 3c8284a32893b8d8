"""The work on this machine's cores.

They are shared by threads: a process would take longer to import and load the kernels than a fleet takes to watch.
"""

import os
import pickle
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import IO

from turbotrend.core.log import Log
from turbotrend.core.profile import Profile
from turbotrend.core.work import THREADS
from turbotrend.monitor.digest import Segment, digest
from turbotrend.monitor.monitor import learn_together
from turbotrend.monitor.training import pools
from turbotrend.parallel.job import DigestedLog, Findings, Job, segments_in

IN_MEMORY_BYTES = 100_000_000  # of digests, which is about 700 flight hours of a twin; the rest wait on disk


class Local(ExitStack):
    map_runs = None  # the reader's own threads will do

    def __init__(self) -> None:
        super().__init__()
        self._threads = ThreadPoolExecutor(THREADS)
        self.callback(self._threads.shutdown, cancel_futures=True)
        self._lock = threading.Lock()
        self._room = IN_MEMORY_BYTES
        self._disk: IO[bytes] | None = None

    def keep(self, log: Log, profile: Profile) -> DigestedLog:
        segments = digest(log, profile)
        with self._lock:
            self._room -= sum(segment.blocks.stats.nbytes for segment in segments)
            if self._room >= 0:
                return DigestedLog.of(segments, segments.copy)
            self._disk = self._disk or self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            start = self._disk.seek(0, os.SEEK_END)
            # Straight into the nameless file: beside a huge log there is no room for a copy.
            pickle.dump(segments, self._disk, pickle.HIGHEST_PROTOCOL)
            return DigestedLog.of(segments, partial(self._fetch, self._disk, start))

    def _fetch(self, disk: IO[bytes], start: int) -> list[Segment]:
        with self._lock:
            disk.seek(start)
            segments: list[Segment] = pickle.load(disk)
        return segments

    def watch(self, fleet: Mapping[str, Sequence[DigestedLog]], job: Job) -> Iterator[Findings]:
        """Each aircraft's, pool by pool. One pool learns at a time, since learning takes the most memory."""
        for pool in pools(job.profiles):
            monitors = {aircraft: job.begin(aircraft) for aircraft in pool}
            segments = {aircraft: segments_in(fleet[aircraft]) for aircraft in monitors}
            rest = learn_together(monitors, segments, job.profiles[pool[0]], self._threads.map)
            yield from self._threads.map(
                job.finish, pool, monitors.values(), rest.values(), [fleet[name] for name in pool]
            )
