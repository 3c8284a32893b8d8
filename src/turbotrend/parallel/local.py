"""The work on this machine's cores: threads read and learn, and forks watch."""

import mmap
import os
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from io import BufferedRandom, BytesIO

from turbotrend.baseline.blocks import NO_BLOCKS, Blocks
from turbotrend.core.forks import in_forks, on_threads
from turbotrend.core.log import Log
from turbotrend.core.profile import Profile
from turbotrend.core.work import THREADS
from turbotrend.monitor.digest import Segment, digest
from turbotrend.monitor.monitor import learn_together
from turbotrend.monitor.training import pools
from turbotrend.parallel.job import DigestedLog, Findings, Job, segments_in

# Of blocks, which is about 700 flight hours of a twin. The rest wait on disk, which costs no more than new memory does.
IN_MEMORY_BYTES = 100_000_000
FEWEST_TO_FORK = 200  # flights: fewer are watched in the time that forks would take to load their kernels


class Local(ExitStack):
    map_runs = None  # the reader's own threads will do

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._room = IN_MEMORY_BYTES
        self._disk: BufferedRandom | None = None

    def keep(self, log: Log, profile: Profile) -> DigestedLog:
        segments = digest(log, profile)
        size = sum(segment.blocks.size for segment in segments)
        with self._lock:
            self._room -= size
            if self._room >= 0 or not size:
                return DigestedLog.of(segments, segments.copy)
            self._disk = self._disk or self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            start = self._disk.seek(0, os.SEEK_END)
            for segment in segments:
                segment.blocks.write(self._disk)
            self._disk.flush()
            end = self._disk.tell()
        emptied = [(replace(segment, blocks=NO_BLOCKS), len(segment.blocks.seconds)) for segment in segments]
        return DigestedLog.of(segments, partial(self._fetch, self._disk, start, end, emptied))

    def _fetch(self, disk: BufferedRandom, start: int, end: int, emptied: list[tuple[Segment, int]]) -> list[Segment]:
        """`emptied` has each segment without its blocks, and how many those were."""
        # Forks share the file's position, so it is mapped and not read.
        skipped = start % mmap.ALLOCATIONGRANULARITY
        with mmap.mmap(disk.fileno(), skipped + end - start, access=mmap.ACCESS_READ, offset=start - skipped) as mapped:
            stored = BytesIO(mapped[skipped:])
        return [replace(each, blocks=Blocks.read(stored, each.header.signals, count)) for each, count in emptied]

    def watch(self, fleet: Mapping[str, Sequence[DigestedLog]], job: Job) -> Iterator[Findings]:
        """Each aircraft's, pool by pool. One pool learns at a time, since learning takes the most memory."""
        for pool in pools(job.profiles):
            monitors = {aircraft: job.begin(aircraft) for aircraft in pool}
            segments = {aircraft: segments_in(fleet[aircraft]) for aircraft in monitors}
            with ThreadPoolExecutor(THREADS) as threads:
                rest = learn_together(monitors, segments, job.profiles[pool[0]], threads.map)
            tasks = [partial(job.finish, name, monitors[name], rest[name], fleet[name]) for name in pool]
            flights = sum(log.flights for name in pool for log in fleet[name])
            yield from in_forks(tasks) if flights >= FEWEST_TO_FORK else on_threads(tasks)
