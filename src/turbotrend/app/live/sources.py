"""Lines from standard input, or from a file that is still being written."""

import codecs
import os
import queue
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Protocol

from turbotrend.core.errors import InputError
from turbotrend.ingest.sources.delimited import encoding_of
from turbotrend.live.decoder import UnendedLine

CHUNK_BYTES = 1 << 18
LONGEST_LINE = 1 << 20  # bytes; a longer one is malformed, and is not kept
POLL_S = 0.02


class LineSource(Protocol):
    name: str

    def read(self, timeout_s: float) -> list[str] | None:
        """The lines that have come, waiting for the first no longer than this; None once there can be no more."""

    def taken(self) -> None:
        """Those lines are safely written down."""


class Lines:
    """Cuts bytes into whole lines. Each chunk's encoding is judged anew, so that noise on the line spoils no other."""

    def __init__(self) -> None:
        self._wide: codecs.IncrementalDecoder | None = None
        self._begun = False
        self._rest = b""

    def feed(self, data: bytes, last: bool = False) -> list[str]:
        if data and not self._begun:
            self._begun = True
            if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                self._wide = codecs.getincrementaldecoder("utf-16")(errors="replace")
        data = self._wide.decode(data, last).encode() if self._wide else data
        whole, _, self._rest = (self._rest + data + b"\n" * last).replace(b"\r", b"\n").rpartition(b"\n")
        self._rest = self._rest if len(self._rest) <= LONGEST_LINE else b"?"
        whole, encoding = whole.replace(b"\0", b""), "utf-8"
        if not whole.isascii():
            with suppress(InputError):
                encoding = encoding_of(whole)
        return [line for line in whole.decode(encoding, errors="replace").split("\n") if line]

    def end(self) -> list[str]:
        """What is left when the bytes stop, which may be in the middle of a line."""
        return [UnendedLine(line) for line in self.feed(b"", last=True)]


class StandardInput:
    """A thread does the waiting, since a pipe has no time limit on every system. It never reads ahead."""

    name = "standard input"

    def __init__(self, descriptor: int) -> None:
        self._lines = Lines()
        self._wanted: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._chunks: queue.SimpleQueue[bytes | OSError] = queue.SimpleQueue()
        self._asked = self._ended = False
        threading.Thread(target=self._fetch, args=[descriptor], daemon=True).start()

    def _fetch(self, descriptor: int) -> None:
        chunk: bytes | OSError = b"-"
        while chunk:
            self._wanted.get()
            try:
                chunk = os.read(descriptor, CHUNK_BYTES)
            except OSError as error:
                chunk = error
            self._chunks.put(chunk)

    def read(self, timeout_s: float) -> list[str] | None:
        if self._ended:
            return None
        if not self._asked:
            self._wanted.put(None)
            self._asked = True
        try:
            chunk = self._chunks.get(timeout=timeout_s)
        except queue.Empty:
            return []
        if isinstance(chunk, OSError):
            raise chunk
        self._asked, self._ended = False, not chunk
        return self._lines.end() if self._ended else self._lines.feed(chunk)

    def taken(self) -> None:
        pass


class FollowedFile:
    """A file from its start. It may not exist yet, and a recorder may empty or replace it for each flight."""

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._path = path
        self._file: IO[bytes] | None = None
        self._lines = Lines()
        self._recent = b""  # the last bytes read, by which a file that was rewritten in place is told

    def read(self, timeout_s: float) -> list[str]:
        until = time.monotonic() + timeout_s
        while not (lines := self._more()) and time.monotonic() < until:
            time.sleep(POLL_S)
        return lines

    def _more(self) -> list[str]:
        try:
            self._file = file = self._file or self._path.open("rb", buffering=0)
            is_replaced = not os.path.samestat(self._path.stat(), os.fstat(file.fileno()))
        except FileNotFoundError:
            is_replaced = False
        if self._file is None:
            return []
        self._file.seek(-len(self._recent), os.SEEK_CUR)
        data = self._file.read(len(self._recent) + CHUNK_BYTES)
        if data.startswith(self._recent) and (len(data) > len(self._recent) or not is_replaced):
            new, self._recent = data[len(self._recent) :], data[-256:]
            return self._lines.feed(new)
        last = self._lines.end()
        self.close()
        return last

    def taken(self) -> None:
        pass

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file, self._lines, self._recent = None, Lines(), b""
