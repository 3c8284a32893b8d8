"""The store's files: originals as they came, and their samples as Parquet.

Each is named for its content and never changes. It is on the disk, whole, before the database refers to it.
"""

import hashlib
import io
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import polars as pl

from turbotrend.core.channels import Signal
from turbotrend.core.errors import InputError
from turbotrend.core.files import move, sync_folder
from turbotrend.core.log import Log
from turbotrend.core.profile import Profile
from turbotrend.monitor.digest import LogHeader
from turbotrend.monitor.formats import LOG_HEADER

ORIGINALS, SAMPLES, INCOMING = "originals", "samples", "incoming"
NAME = re.compile(r"[a-z]+/[0-9a-f]{2}/[0-9a-f]{64}")  # a subfolder, and the content's SHA-256
CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Staged:
    """A file that is written, but not yet part of the store."""

    name: str
    path: Path


def name_of(subfolder: str, content: IO[bytes], copy: IO[bytes] | None = None) -> str:
    checksum = hashlib.sha256()
    while chunk := content.read(CHUNK_BYTES):
        checksum.update(chunk)
        if copy:
            copy.write(chunk)
    digits = checksum.hexdigest()
    return f"{subfolder}/{digits[:2]}/{digits}"


def write(subfolder: str, content: IO[bytes], path: Path) -> str:
    """Right through to the disk. Returns the name that the content has."""
    with path.open("wb") as copy:
        name = name_of(subfolder, content, copy)
        copy.flush()
        os.fsync(copy.fileno())
    return name


class FileStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @contextmanager
    def staging(self) -> Iterator[None]:
        """For the one writer. It also clears away what a killed one left."""
        incoming = self.folder / INCOMING
        shutil.rmtree(incoming, ignore_errors=True)
        incoming.mkdir(exist_ok=True)
        try:
            yield
        finally:
            shutil.rmtree(incoming, ignore_errors=True)

    def stage(self, subfolder: str, content: IO[bytes]) -> Staged:
        path = self.folder / INCOMING / uuid.uuid4().hex
        return Staged(write(subfolder, content, path), path)

    def stage_samples(self, log: Log) -> Staged:
        columns = {"seconds": log.seconds} | {_column(signal): values for signal, values in log.values.items()}
        content, header = io.BytesIO(), LOG_HEADER.dump(LogHeader.of(log)).decode()
        pl.DataFrame(columns).write_parquet(content, statistics=False, metadata={"turbotrend": header})
        content.seek(0)
        return self.stage(SAMPLES, content)

    def keep(self, files: Iterable[Staged]) -> None:
        folders = set()
        for file in set(files):
            path = self.folder / file.name
            path.parent.mkdir(parents=True, exist_ok=True)
            move(file.path, path)
            folders |= {path.parent, path.parent.parent, self.folder}
        for folder in folders:
            sync_folder(folder)

    def read_log(self, name: str, profile: Profile, staged: Path | None = None) -> Log:
        """Without the channels that the profile no longer has."""
        path = staged or self.folder / name
        try:
            content = path.read_bytes()
        except FileNotFoundError:
            content = b""
        if name_of(SAMPLES, io.BytesIO(content)) != name:
            raise InputError(f"{path} is missing or damaged: copy it from a backup, or restore one into a new folder")
        header = LOG_HEADER.load(pl.read_parquet_metadata(content)["turbotrend"])
        table = pl.read_parquet(content, parallel="none")
        values = {s: table[_column(s)].to_numpy(writable=True) for s in header.signals if s.channel in profile.channels}
        return Log(header.name, table["seconds"].to_numpy(writable=True), values, header.start, None, header.units)


def _column(signal: Signal) -> str:
    return signal.channel if signal.engine is None else f"{signal.channel} {signal.engine}"
