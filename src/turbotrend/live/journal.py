"""A file that a killed process can carry on from: a snapshot, and then a line for each thing that has happened since.

A line costs microseconds, so every row is written down before it is used. A new snapshot replaces the file at once.
"""

import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from turbotrend.core.errors import InputError
from turbotrend.core.files import replace_file

MOST_LINES, MOST_BYTES = 2000, 8_000_000  # since the snapshot: all of them are gone over again at a restart
SYNC_S = 10.0  # what a power cut may cost. A kill costs nothing


class UnavailableError(InputError):
    """The file is in use, or can't be written."""


class Journal(ExitStack):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self._file: IO[bytes] | None = None
        self._lines = self._bytes = 0
        self._unsynced_since: float | None = None
        self.callback(self._close_file)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = self.enter_context(path.with_name(f".{path.name}.lock").open("wb"))
            if sys.platform != "win32":
                import fcntl

                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            self.close()
            why = "another `watch` is using it" if isinstance(error, BlockingIOError) else error.strerror
            raise UnavailableError(f"the state can't be kept in {path} ({why}): give --state another file") from error

    def read(self) -> list[bytes]:
        """The whole lines. The last may have been cut short, or left as zeros by a power cut."""
        return self.path.read_bytes().partition(b"\0")[0].split(b"\n")[:-1] if self.path.exists() else []

    def begin(self, *snapshot: bytes) -> None:
        self._close_file()
        replace_file(self.path, b"".join(line + b"\n" for line in snapshot))
        self._file = self.path.open("ab")
        self._lines, self._bytes, self._unsynced_since = 0, 0, None

    def add(self, line: bytes) -> None:
        assert self._file, "a journal begins with a snapshot"
        self._lines += 1
        self._bytes += self._file.write(line + b"\n")
        self._file.flush()
        self._unsynced_since = self._unsynced_since or time.monotonic()

    @property
    def is_long(self) -> bool:
        return self._lines >= MOST_LINES or self._bytes >= MOST_BYTES

    def sync(self, now: bool = False) -> None:
        if self._file and self._unsynced_since and (now or time.monotonic() - self._unsynced_since > SYNC_S):
            os.fsync(self._file.fileno())
            self._unsynced_since = None

    def set_aside(self) -> Path:
        self._close_file()
        return self.path.replace(self.path.with_name(f"{self.path.name}.old"))

    def _close_file(self) -> None:
        if self._file:
            self._file.close()
            self._file = None
