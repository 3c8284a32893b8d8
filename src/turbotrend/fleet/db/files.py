"""The store's files: originals as they came, and their samples as Parquet.

Each is named for its content and never changes. It is on the disk, whole, before the database refers to it.
"""

import errno
import hashlib
import io
import os
import re
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import polars as pl

from turbotrend.core.errors import Cure, CureKind
from turbotrend.core.files import drafting, move, sync_file, sync_folder
from turbotrend.core.log import Log
from turbotrend.core.profile import Profile
from turbotrend.core.work import Progress, silent
from turbotrend.fleet.db.columns import column_of
from turbotrend.fleet.db.damage import DamagedPartError
from turbotrend.monitor.digest import LogHeader
from turbotrend.monitor.formats import LOG_HEADER

ORIGINALS, SAMPLES, INCOMING = "originals", "samples", "incoming"
NAME = re.compile(r"(originals|samples)/[0-9a-f]{2}/[0-9a-f]{64}")  # a subfolder, and the content's SHA-256
CHUNK_BYTES = 1 << 16
_SYNCS_AT_ONCE = 8
_PARQUET = b"PAR1"  # begins and ends every such file
# The errors that show a file to be gone. Others, such as a lack of permission, say nothing of its content.
_GONE = (errno.ENOENT, errno.ENOTDIR, errno.EIO)


@dataclass(frozen=True)
class Staged:
    """A file that is written, but not yet part of the store."""

    name: str
    path: Path


def content_name(subfolder: str, content: IO[bytes], copy: IO[bytes] | None = None) -> str:
    """What a file of this content is called in the store. It may be written to a `copy` on the way."""
    checksum = hashlib.sha256()
    while chunk := content.read(CHUNK_BYTES):
        checksum.update(chunk)
        if copy:
            copy.write(chunk)
    digits = checksum.hexdigest()
    return f"{subfolder}/{digits[:2]}/{digits}"


def subfolder_of(name: str) -> str:
    return name.partition("/")[0]


def write(subfolder: str, content: IO[bytes], path: Path) -> str:
    """Copy the content to `path`, and return its name in the store."""
    with path.open("wb") as copy:
        return content_name(subfolder, content, copy)


class FileStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @contextmanager
    def staging(self) -> Iterator[None]:
        """Give the one writer a folder for staged files, and clear away what it or a killed one leaves there."""
        self._clear_staged()
        (self.folder / INCOMING).mkdir(exist_ok=True)
        try:
            yield
        finally:
            self._clear_staged()

    def _clear_staged(self) -> None:
        """Remove only our own staged files, since users too keep new logs in a folder of this name."""
        incoming = self.folder / INCOMING
        with suppress(OSError):
            for path in list(incoming.glob("[0-9a-f]" * 32)):
                path.unlink()
            incoming.rmdir()  # only if it is empty

    def stage(self, subfolder: str, content: IO[bytes]) -> Staged:
        path = self.folder / INCOMING / uuid.uuid4().hex
        return Staged(write(subfolder, content, path), path)

    def stage_samples(self, log: Log) -> Staged:
        columns = {"seconds": log.seconds} | {column_of(signal): values for signal, values in log.values.items()}
        content, header = io.BytesIO(), LOG_HEADER.dump(LogHeader.of(log)).decode()
        pl.DataFrame(columns).write_parquet(content, statistics=False, metadata={"turbotrend": header})
        content.seek(0)
        return self.stage(SAMPLES, content)

    def keep(self, files: Iterable[Staged]) -> None:
        """Make staged files part of the store.

        One that is kept already is passed over: a sheet's readings and its samples share their original.
        """
        new = {file.name: file.path for file in files if file.path.exists() or not (self.folder / file.name).exists()}
        _sync_all(sync_file, new.values())
        subfolders = {(self.folder / name).parent for name in new}
        for subfolder in subfolders:
            subfolder.mkdir(parents=True, exist_ok=True)
        for name, draft in new.items():
            move(draft, self.folder / name)
        _sync_all(
            sync_folder, {each for subfolder in subfolders for each in (subfolder, subfolder.parent, self.folder)}
        )

    def put_back(self, name: str, content: IO[bytes]) -> bool:
        """Replace a missing or damaged file, if this is its very content, and return whether it is.

        This needs no write transaction.
        """
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(DamagedPartError), drafting(path) as draft:
            if write(subfolder_of(name), content, draft) != name:
                raise _damaged(draft)
            return True
        return False

    def names(self) -> set[str]:
        """The names of all the files that are there, sound or not."""
        return set(self._listed())

    def has_any(self) -> bool:
        return any(self._listed())

    def is_sound(self, name: str) -> bool:
        with _unless_gone(), (self.folder / name).open("rb") as content:
            return content_name(subfolder_of(name), content) == name
        return False

    # Quick looks, which are taken at thousands of files each morning. To join paths would be half of their cost.

    def size_of(self, name: str) -> int | None:
        """A file's size in bytes; None if it is not there."""
        try:
            return os.stat(f"{self.folder}/{name}").st_size  # noqa: PTH116
        except OSError:
            return None

    def ends_as_parquet(self, name: str) -> bool:
        try:
            with io.FileIO(f"{self.folder}/{name}") as file:
                file.seek(-len(_PARQUET), os.SEEK_END)
                return file.read(len(_PARQUET)) == _PARQUET
        except OSError:
            return False

    def unsound(self, names: Collection[str], progress: Progress = silent) -> set[str]:
        """Those of these files that are missing or damaged."""
        found = set()
        for done, name in enumerate(sorted(names), 1):
            if not self.is_sound(name):
                found.add(name)
            progress("Checking files", done, len(names))
        return found

    def checked_path(self, name: str, what: str) -> Path:
        """Where a file is, for what will read it without checking. `what` is how people know it."""
        if not self.is_sound(name):
            raise DamagedPartError(f"the store's copy of {what} is missing or damaged: give it that file again")
        return self.folder / name

    def read_log(self, name: str, profile: Profile, staged: Path | None = None) -> Log:
        """Read a log's samples, without the channels that the profile no longer has."""
        path, content = staged or self.folder / name, b""
        with _unless_gone():
            content = path.read_bytes()
        if content_name(SAMPLES, io.BytesIO(content)) != name:
            raise _damaged(path)
        header = LOG_HEADER.load(pl.read_parquet_metadata(content)["turbotrend"])
        table = pl.read_parquet(content, parallel="none")
        values = {
            s: table[column_of(s)].to_numpy(writable=True) for s in header.signals if s.channel in profile.channels
        }
        log = Log(header.name, table["seconds"].to_numpy(writable=True), values, header.start, None, header.units)
        return replace(log, unread=header.unread, blank=header.blank)

    def _listed(self) -> Iterator[str]:
        paths = (path for subfolder in (ORIGINALS, SAMPLES) for path in self.folder.glob(f"{subfolder}/??/*"))
        return filter(NAME.fullmatch, (path.relative_to(self.folder).as_posix() for path in paths))


def _sync_all(sync: Callable[[Path], None], paths: Iterable[Path]) -> None:
    """Sync many paths at once, which takes a disk little longer than one."""
    with ThreadPoolExecutor(_SYNCS_AT_ONCE) as pool:
        list(pool.map(sync, paths))


@contextmanager
def _unless_gone() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _GONE:
            raise


def _damaged(path: Path) -> DamagedPartError:
    return DamagedPartError(
        f"{path} is missing or damaged: check the store, to learn whose it is and how to mend it", Cure(CureKind.CHECK)
    )
