"""Where digests wait between reading and watching: in memory while there is room, and then in a file with no name."""

import os
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from io import BufferedRandom

from turbotrend.baseline.blocks import NO_BLOCKS, Blocks
from turbotrend.core.forks import is_fork, shared_lock
from turbotrend.monitor.digest import Segment
from turbotrend.parallel.job import DigestedLog

# Of blocks, which is about 700 flight hours of a twin. The file costs no more than new memory does.
IN_MEMORY_BYTES = 100_000_000

_open_spools: dict[int, "Spool"] = {}  # by `id`, which is the same in a fork


class Spool(ExitStack):
    """Threads and forks may use it at once. A fork puts all that it has in the file, where its parent can find it."""

    def __init__(self) -> None:
        super().__init__()
        self._lock, self._room = shared_lock(), IN_MEMORY_BYTES
        self._file: BufferedRandom | None = None
        _open_spools[id(self)] = self
        self.callback(_open_spools.pop, id(self))

    def file(self) -> BufferedRandom:
        """It is made on first use, which must come before a fork that is to write to it."""
        self._file = self._file or self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        return self._file

    def keep(self, segments: list[Segment]) -> DigestedLog:
        with self._lock:
            self._room -= sum(segment.blocks.size for segment in segments)
            if self._room >= 0 and not is_fork():
                return DigestedLog.of(segments, segments.copy)
            file = self.file()
            start = file.seek(0, os.SEEK_END)
            for segment in segments:
                segment.blocks.write(file)
            file.flush()
        emptied = [(replace(segment, blocks=NO_BLOCKS), len(segment.blocks.seconds)) for segment in segments]
        return DigestedLog.of(segments, partial(_fetch, id(self), start, emptied))

    def fetch(self, start: int, emptied: list[tuple[Segment, int]]) -> list[Segment]:
        """`emptied` has each segment without its blocks, and how many those were."""
        with self._lock:
            file = self.file().raw  # forks share its position, of which a buffer would keep its own idea
            file.seek(start)
            return [replace(each, blocks=Blocks.read(file, each.header.signals, count)) for each, count in emptied]


def _fetch(spool: int, start: int, emptied: list[tuple[Segment, int]]) -> list[Segment]:
    return _open_spools[spool].fetch(start, emptied)
