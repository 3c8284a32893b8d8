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
from turbotrend.monitor.baselines import pools
from turbotrend.monitor.digest import Stretch, digest
from turbotrend.monitor.monitor import Monitor
from turbotrend.monitor.together import learn_together
from turbotrend.parallel.job import Findings, Job, Parcel, stretches_in

IN_MEMORY_BYTES = 100_000_000  # of digests, which is about 700 flight hours of a twin; the rest wait on disk


class Local(ExitStack):
    map_files = None  # the reader's own threads will do

    def __init__(self) -> None:
        super().__init__()
        self._threads = ThreadPoolExecutor(THREADS)
        self.callback(self._threads.shutdown, cancel_futures=True)
        self._lock = threading.Lock()
        self._room = IN_MEMORY_BYTES
        self._disk: IO[bytes] | None = None

    def keep(self, log: Log, profile: Profile) -> Parcel:
        stretches = digest(log, profile)
        with self._lock:
            self._room -= sum(stretch.blocks.stats.nbytes for stretch in stretches)
            if self._room >= 0:
                return Parcel.of(stretches, stretches.copy)
            self._disk = self._disk or self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            start = self._disk.seek(0, os.SEEK_END)
            # Straight into the nameless file: beside a huge log there is no room for a copy.
            pickle.dump(stretches, self._disk, pickle.HIGHEST_PROTOCOL)
            return Parcel.of(stretches, partial(self._fetch, self._disk, start))

    def _fetch(self, disk: IO[bytes], start: int) -> list[Stretch]:
        with self._lock:
            disk.seek(start)
            stretches: list[Stretch] = pickle.load(disk)
        return stretches

    def watch(self, fleet: Mapping[str, Sequence[Parcel]], job: Job) -> Iterator[Findings]:
        """Each aircraft's, in order. One pool learns at a time, since learning takes the most memory."""

        def finish(aircraft: str, monitor: Monitor, rest: Iterator[Stretch]) -> Findings:
            monitor.watch(rest)
            return job.conclude(aircraft, monitor.state, fleet[aircraft])

        names = list(fleet)
        for pool in pools(len(names)):
            monitors = {names[place]: Monitor(job.profile, job.learn) for place in pool}
            stretches = {aircraft: stretches_in(fleet[aircraft]) for aircraft in monitors}
            rest = learn_together(monitors, stretches, job.profile, self._threads.map)
            yield from self._threads.map(finish, monitors, monitors.values(), rest)
