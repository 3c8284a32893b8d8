"""Writing files so that a kill or a power cut loses nothing and leaves nothing behind, on Windows too."""

import errno
import os
import re
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from turbotrend.core.errors import InputError

HEAD_BYTES = 200  # each of our files has the mark of its kind within so many
TEMPORARY = ".turbotrend-tmp-"  # begins the name of every draft and scratch folder
RETRY_S = 5.0  # for a virus scanner, an indexer or a sync client to let go of a file
_ABANDONED_AFTER_S = 86_400  # for a temporary file that never got its lock
_NO_FOLDER_SYNC = (errno.EACCES, errno.EINVAL, errno.ENOTSUP)  # as Windows and some network drives answer
_ILLEGAL = re.compile(r'[\x00-\x1f<>:"/\\|?*]|[. ]\Z')
_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[0-9¹²³]) *(\.|\Z)", re.IGNORECASE)


def has_mark(path: Path, mark: str) -> bool:
    """Whether a file has this text near its start, as each kind of file that turbotrend writes has."""
    with path.open("rb") as file:
        return mark.encode() in file.read(HEAD_BYTES)


def check_replaceable(path: Path, what: str, is_ours: Callable[[Path], bool]) -> None:
    """Refuse to write over anything but an empty file or one of the same kind, which `what` names for the message."""
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_ours(path))):
        raise InputError(f"{path} exists and is not {what}, so it was left alone: name another file")


def replace_file(path: Path, content: bytes, durable: bool = True) -> None:
    """The file holds either the old content or the new, whenever the run ends. See `drafting`."""
    with drafting(path, durable) as draft:
        draft.write_bytes(content)


@contextmanager
def drafting(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yields where to write a file, which takes the place of `path` if all goes well. Close it before the block ends.

    Unless it is `durable`, a power cut may still damage it. That will do for what is easily made again, and is quicker.
    """
    place = Path(os.path.realpath(path))  # a link goes on pointing at it
    if path.exists() and not path.is_file():
        raise FileExistsError(errno.EEXIST, "it is not an ordinary file", str(path))
    try:
        with temporary_name(place.parent) as draft:
            yield draft
            if durable:
                sync_file(draft)
            with suppress(OSError):  # there may be no old file, or no modes on this drive
                shutil.copymode(place, draft)
            move(draft, place)
    except OSError as error:
        if TEMPORARY in str(error.filename):  # a name that the user never gave
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    if durable:
        sync_folder(place.parent)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty folder until the block ends. By default it is a private one, among the system's temporary files."""
    with temporary_name(parent or Path(tempfile.gettempdir())) as folder:
        folder.mkdir(0o777 if parent else 0o700)
        yield folder


@contextmanager
def temporary_name(parent: Path) -> Iterator[Path]:
    """A new name, for a file or a folder that is removed when the block ends, or else by a later `sweep`.

    Beside it lies a locked file. The system lets go of a lock when its process dies, which is how a sweep can tell.
    """
    sweep(parent)
    path = parent / f"{TEMPORARY}{secrets.token_hex(4)}"
    lock_file = path.with_suffix(".lock")
    file = lock_file.open("xb", buffering=0)
    try:
        with file:
            with suppress(OSError):  # a drive that has no locks
                lock(file)
                file.write(b"locked")
            yield path
    finally:
        _discard(lock_file)


def sweep(folder: Path) -> None:
    """Remove the temporary files that killed runs left in a folder. Those of a running process stay."""
    for lock_file in list(folder.glob(f"{TEMPORARY}*.lock")):
        with suppress(OSError):  # it is in use, is another user's, or has just gone
            found = lock_file.stat()
            if found.st_size:
                with lock_file.open("r+b") as file:
                    lock(file)
            elif time.time() - found.st_mtime < _ABANDONED_AFTER_S:  # its process may be about to lock it
                continue
            _discard(lock_file)


def lock(file: IO[bytes]) -> None:
    """Hold a file that was just opened, until it is closed. Raises BlockingIOError if something else holds it."""
    if sys.platform == "win32":
        import msvcrt

        try:
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        except PermissionError as error:
            raise BlockingIOError(errno.EAGAIN, "it is in use") from error
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def move(source: Path, target: Path) -> None:
    """Rename in one step, replacing any file at `target`. Both must be on one drive."""
    _retry_while_open(lambda: source.replace(target))


def remove(path: Path) -> None:
    """Delete a file, if it is there."""
    _retry_while_open(lambda: path.unlink(missing_ok=True))


def sync_file(path: Path) -> None:
    """Make what was written to a file survive a power cut."""
    with path.open("r+b", buffering=0) as file:  # Windows syncs only what is open for writing
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make a new name in a folder survive a power cut, where the system has a way to ask for that."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _NO_FOLDER_SYNC:
            raise


def portable_name(name: str) -> str:
    """One file's name as Windows too will take it: `_` for each illegal character, and before a device's name."""
    name = _ILLEGAL.sub("_", name)
    return f"_{name}" if not name or _DEVICE.match(name) else name


def _retry_while_open(change: Callable[[], object]) -> None:
    """Windows refuses to replace or remove a file while any program has it open."""
    deadline = time.monotonic() + RETRY_S
    while True:
        try:
            change()
            return
        except PermissionError as error:
            if time.monotonic() > deadline:
                why = f"{error.strerror}; close any program that has it open"
                raise PermissionError(error.errno, why, error.filename2 or error.filename) from error
            time.sleep(0.05)


def _discard(lock_file: Path) -> None:
    """Delete a temporary file or folder, and last its lock file, so that a later sweep finds whatever is left."""
    path = lock_file.with_suffix("")
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
        lock_file.unlink()
