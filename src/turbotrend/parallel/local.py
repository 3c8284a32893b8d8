"""The work on this machine's cores.

They are shared by threads: a process would take longer to import and load the kernels than a fleet takes to watch.
"""

import os
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from io import BufferedRandom

from turbotrend.baseline.blocks import NO_BLOCKS, Blocks
from turbotrend.core.log import Log
from turbotrend.core.profile import Profile
from turbotrend.core.work import THREADS
from turbotrend.monitor.digest import Segment, digest
from turbotrend.monitor.monitor import learn_together
from turbotrend.monitor.training import pools
from turbotrend.parallel.job import DigestedLog, Findings, Job, segments_in

# Of blocks, which is about 700 flight hours of a twin. The rest wait on disk, which costs no more than new memory does.
IN_MEMORY_BYTES = 100_000_000


class Local(ExitStack):
    map_runs = None  # the reader's own threads will do

    def __init__(self) -> None:
        super().__init__()
        self._threads = ThreadPoolExecutor(THREADS)
        self.callback(self._threads.shutdown, cancel_futures=True)
        self._lock = threading.Lock()
        self._room = IN_MEMORY_BYTES
        self._disk: BufferedRandom | None = None

    def keep(self, log: Log, profile: Profile) -> DigestedLog:
        segments = digest(log, profile)
        with self._lock:
            self._room -= sum(segment.blocks.size for segment in segments)
            if self._room >= 0:
                return DigestedLog.of(segments, segments.copy)
            self._disk = self._disk or self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            start = self._disk.seek(0, os.SEEK_END)
            for segment in segments:
                segment.blocks.write(self._disk)
        emptied = [(replace(segment, blocks=NO_BLOCKS), len(segment.blocks.seconds)) for segment in segments]
        return DigestedLog.of(segments, partial(self._fetch, self._disk, start, emptied))

    def _fetch(self, disk: BufferedRandom, start: int, emptied: list[tuple[Segment, int]]) -> list[Segment]:
        """`emptied` has each segment without its blocks, and how many those were."""
        with self._lock:
            disk.seek(start)
            return [replace(each, blocks=Blocks.read(disk, each.header.signals, count)) for each, count in emptied]

    def watch(self, fleet: Mapping[str, Sequence[DigestedLog]], job: Job) -> Iterator[Findings]:
        """Each aircraft's, pool by pool. One pool learns at a time, since learning takes the most memory."""
        for pool in pools(job.profiles):
            monitors = {aircraft: job.begin(aircraft) for aircraft in pool}
            segments = {aircraft: segments_in(fleet[aircraft]) for aircraft in monitors}
            rest = learn_together(monitors, segments, job.profiles[pool[0]], self._threads.map)
            yield from self._threads.map(
                job.finish, pool, monitors.values(), rest.values(), [fleet[name] for name in pool]
            )
