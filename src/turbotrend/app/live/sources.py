"""Lines from standard input, or from a file that is still being written."""

import codecs
import os
import queue
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from turbotrend.core.errors import InputError
from turbotrend.ingest.sources.delimited import encoding_of
from turbotrend.live.decoder import UnendedLine

CHUNK_BYTES = 1 << 18
LONGEST_LINE = 1 << 20  # bytes; a longer one is malformed, and is not kept
RECENT_BYTES = 256  # of a followed file: if the last so many that were read have changed, it was rewritten
POLL_S = 0.02


class LineSource(Protocol):
    name: str
    trouble: str  # why no line can come, if that is known

    def read(self, timeout_s: float) -> list[str] | None:
        """The lines that have come, waiting for the first no longer than this; None once there can be no more."""

    def taken(self) -> None:
        """Those lines are safely written down."""


class Lines:
    """Cuts bytes into whole lines. Each chunk's encoding is judged anew, so that noise on the line spoils no other."""

    def __init__(self) -> None:
        self._utf16: codecs.IncrementalDecoder | None = None
        self._begun = False
        self._rest = b""

    def feed(self, data: bytes, last: bool = False) -> list[str]:
        if data and not self._begun:
            self._begun = True
            if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                self._utf16 = codecs.getincrementaldecoder("utf-16")(errors="replace")
        data = self._utf16.decode(data, last).encode() if self._utf16 else data
        ending = b"\n" if last else b""
        whole, _, self._rest = (self._rest + data + ending).replace(b"\r", b"\n").rpartition(b"\n")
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

    name, trouble = "standard input", ""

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
    """A file from its start. It may not exist yet, and a recorder may empty, rename or replace it for each flight.

    It is open only while new bytes are read, since on Windows an open file can't be renamed, replaced or deleted.
    """

    def __init__(self, path: Path) -> None:
        self.name, self.trouble = str(path), ""
        self._path = path
        self._seen: os.stat_result | None = None  # the file, when it was last read
        self._lines, self._offset = Lines(), 0
        self._recent = b""

    def read(self, timeout_s: float) -> list[str]:
        until = time.monotonic() + timeout_s
        while True:
            try:
                lines, self.trouble = self._more(), ""
            except OSError as error:  # the recorder may have it locked, or a drive may be away
                lines, self.trouble = [], str(error.strerror).lower()
            if lines or time.monotonic() >= until:
                return lines
            time.sleep(POLL_S)

    def _more(self) -> list[str]:
        if self._seen and not _is_same(self._path, self._seen):
            renamed = next((path for path in self._path.parent.iterdir() if _is_same(path, self._seen)), None)
            if renamed and (rest := self._new_bytes(renamed)):
                return self._lines.feed(rest)
            self._seen = None
        now, seen = self._path.stat(), self._seen
        if seen and now.st_size == self._offset and now.st_mtime_ns == seen.st_mtime_ns:
            return []
        new, self._seen = self._new_bytes(self._path), now
        if new is not None:
            return self._lines.feed(new)
        last = self._lines.end()
        self._lines, self._offset, self._recent, self._seen = Lines(), 0, b"", None
        return last

    def _new_bytes(self, path: Path) -> bytes | None:
        """None if the file does not go on from what has been read."""
        with path.open("rb", buffering=0) as file:
            file.seek(self._offset - len(self._recent))
            data = file.read(len(self._recent) + CHUNK_BYTES)
        if not data.startswith(self._recent):
            return None
        new, self._recent = data[len(self._recent) :], data[-RECENT_BYTES:]
        self._offset += len(new)
        return new

    def taken(self) -> None:
        pass


def _is_same(path: Path, seen: os.stat_result) -> bool:
    try:
        return os.path.samestat(path.stat(), seen)
    except OSError:
        return False
