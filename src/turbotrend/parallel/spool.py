"""Where digests wait between reading and watching: in memory while there is room, and then in a file with no name."""

import os
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from io import FileIO
from typing import NamedTuple

from turbotrend.baseline.blocks import NO_BLOCKS, Blocks
from turbotrend.core.forks import is_fork, shared_lock
from turbotrend.monitor.digest import Segment
from turbotrend.parallel.job import DigestedLog

# This holds the blocks of about 700 flight hours of a twin. Beyond it, the file is as quick as new memory is.
IN_MEMORY_BYTES = 100_000_000

_open_spools: dict[int, "Spool"] = {}  # by `id`, which is the same in a fork


class _Spooled(NamedTuple):
    """A log whose blocks are in a spool's file."""

    offset: int  # of its first block, in bytes
    segments: list[Segment]  # without their blocks
    block_counts: list[int]  # of each segment


class Spool(ExitStack):
    """Threads and forks may use it at once. A fork puts all that it has in the file, where its parent can find it.

    Where the temporary folder is full or can't be written to, the digests stay in memory.
    """

    def __init__(self) -> None:
        super().__init__()
        self._lock, self._bytes_left = shared_lock(), IN_MEMORY_BYTES
        self._file: FileIO | None = None  # unbuffered, since forks share its position
        with suppress(OSError):
            self._file = self.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        _open_spools[id(self)] = self
        self.callback(_open_spools.pop, id(self))

    def keep(self, segments: list[Segment]) -> DigestedLog:
        with self._lock:
            self._bytes_left -= sum(segment.blocks.size for segment in segments)
            if self._file and (self._bytes_left < 0 or is_fork()):
                with suppress(OSError):
                    return DigestedLog.of(segments, partial(_fetch, id(self), _append(self._file, segments)))
        return DigestedLog.of(segments, segments.copy)

    def fetch(self, log: _Spooled) -> list[Segment]:
        assert self._file
        with self._lock:
            self._file.seek(log.offset)
            return [
                replace(segment, blocks=Blocks.read(self._file, segment.header.signals, count))
                for segment, count in zip(log.segments, log.block_counts, strict=True)
            ]


def _append(file: FileIO, segments: list[Segment]) -> _Spooled:
    offset = file.seek(0, os.SEEK_END)
    with open(file.fileno(), "wb", closefd=False) as buffered:
        for segment in segments:
            segment.blocks.write(buffered)
    without_blocks = [replace(segment, blocks=NO_BLOCKS) for segment in segments]
    return _Spooled(offset, without_blocks, [len(segment.blocks.seconds) for segment in segments])


def _fetch(spool_id: int, log: _Spooled) -> list[Segment]:
    """A spool can't be pickled, so what a fork sends back names it by its `id`."""
    return _open_spools[spool_id].fetch(log)
