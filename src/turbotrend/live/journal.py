"""A file that a killed process can carry on from: a snapshot, and then a line for each thing that has happened since.

A line costs microseconds, so every row is written down before it is used. A new snapshot replaces the file at once.
"""

import itertools
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.files import lock, move, replace_file

MOST_LINES, MOST_BYTES = 2000, 8_000_000  # since the snapshot: all of them are gone over again at a restart
SYNC_S = 10.0  # what a power cut may cost. A kill costs nothing
RETRY_S = 30.0  # between tries at a disk that has failed


class UnavailableError(InputError):
    """The file is in use, or can't be written."""


class Journal(ExitStack):
    """Once it has begun, a disk that fails stops only the saving. `notice` is told."""

    def __init__(self, path: Path, notice: Callable[[str], None]) -> None:
        super().__init__()
        self.path, self._notice = path, notice
        self._file: IO[bytes] | None = None
        self._lines = self._bytes = 0
        self._unsynced_since: float | None = None
        self._begun = False
        self.failed_at: float | None = None  # unless all is saved
        lock_file = path.with_name(f".{path.name}.lock")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self.was_used = lock_file.exists()
            lock(self.enter_context(lock_file.open("ab")))
        except OSError as error:
            self.close()
            why = "another `watch` is using it" if isinstance(error, BlockingIOError) else error.strerror
            raise UnavailableError(
                f"the state can't be kept in {path} ({why}): name another file", Cure(CureKind.STATE)
            ) from error
        self.callback(self._close_file)

    def read(self) -> tuple[list[bytes], bool]:
        """The whole lines, and whether there is more: the last may be cut short, or left as zeros by a power cut."""
        sound, zero, _ = self.path.read_bytes().partition(b"\0")
        *lines, unended = sound.split(b"\n")
        return lines, bool(unended or zero)

    def begin(self, *snapshot: bytes) -> None:
        self._close_file()
        with self._surviving_disk_errors():
            replace_file(self.path, b"".join(line + b"\n" for line in snapshot))
            self._file = self.path.open("ab")
            if self.failed_at is not None:
                self._notice("The state is being saved again.")
            self._lines, self._bytes, self._unsynced_since, self._begun, self.failed_at = 0, 0, None, True, None

    def add(self, line: bytes) -> None:
        if not self._file:
            return
        try:
            self._bytes += self._file.write(line + b"\n")
            self._file.flush()
        except OSError as error:
            self._fail(error)
        self._lines += 1
        self._unsynced_since = self._unsynced_since or time.monotonic()

    @property
    def needs_snapshot(self) -> bool:
        if self.failed_at is not None:
            return time.monotonic() - self.failed_at >= RETRY_S
        return self._lines >= MOST_LINES or self._bytes >= MOST_BYTES

    def sync(self, now: bool = False) -> None:
        if self._file and self._unsynced_since and (now or time.monotonic() - self._unsynced_since > SYNC_S):
            with self._surviving_disk_errors():
                os.fsync(self._file.fileno())
            self._unsynced_since = None

    def set_aside(self, ending: str = "old") -> Path:
        """Rename the file, by adding this ending. An older one of that name is first given a number."""
        self._close_file()
        aside = self.path.with_name(f"{self.path.name}.{ending}")
        if aside.exists():
            numbered = (aside.with_name(f"{aside.name}.{number}") for number in itertools.count(1))
            move(aside, next(name for name in numbered if not name.exists()))
        move(self.path, aside)
        return aside

    @contextmanager
    def _surviving_disk_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not self._begun:
                raise
            self._fail(error)

    def _fail(self, error: OSError) -> None:
        if self.failed_at is None:
            self._notice(
                f"THE STATE CAN'T BE SAVED in {self.path}: {error.strerror}. The watch goes on, but a restart would "
                "forget what comes until that is mended."
            )
        self.failed_at = time.monotonic()
        self._close_file()

    def _close_file(self) -> None:
        if self._file:
            with suppress(OSError):  # it tries once more to write what a full disk refused
                self._file.close()
            self._file = None
