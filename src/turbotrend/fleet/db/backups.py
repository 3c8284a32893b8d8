"""A store in one zip file, made while it is in use, and the store again from that."""

import io
import os
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

from turbotrend.core.errors import InputError
from turbotrend.core.files import sync_folder
from turbotrend.core.work import Progress
from turbotrend.fleet.db.database import FILE, FORMAT, Database
from turbotrend.fleet.db.files import NAME, SAMPLES, name_of, write

_FILES = """
    SELECT original FROM logs UNION SELECT samples FROM logs UNION SELECT map_file FROM logs WHERE map_file NOT NULL
    UNION SELECT value FROM settings WHERE name = 'map' AND value != ''
"""


def back_up(database: Database, target: Path, progress: Progress | None = None) -> int:
    """Returns the number of files, each of which is checked on the way. An older `target` stays until this is whole.

    No lock is needed: the database is copied as it stood at one moment, and the files that it names never change.
    """
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"{target}: name a zip file, in a folder that exists")
    if target.exists() and not _is_backup(target):
        raise InputError(f"{target} exists and is not a backup: choose another name")
    with tempfile.TemporaryDirectory(prefix=".turbotrend-", dir=target.parent) as scratch:
        snapshot, draft = Path(scratch, FILE), Path(scratch, "backup.zip")
        database.copy_to(snapshot)
        # Which files a newer format's database names is not known, so all are taken.
        names = _named_files(snapshot) if 0 < database.format <= FORMAT else _all_files(database.folder)
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.write(snapshot, FILE)
                for done, name in enumerate(names, 1):
                    _pack(database.folder / name, name, archive)
                    if progress:
                        progress("Backing up", done, len(names))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    sync_folder(target.parent)
    return len(names)


def restore(backup: Path, folder: Path, progress: Progress | None = None) -> None:
    """Into a folder that is new or empty. It is a store only once all is there, since the database comes last."""
    if not backup.is_file():
        raise InputError(f"there is no file {backup}")
    if not _is_backup(backup):
        raise InputError(f"{backup} is not a store's backup, or is cut short")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty: restore into a new folder, so that nothing is overwritten")
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / "restoring.db"
    try:
        names = _unpack_all(backup, draft, progress)
        for subfolder in {parent for name in names for parent in (folder / name).parents[:2]}:
            sync_folder(subfolder)
        draft.replace(folder / FILE)
        sync_folder(folder)
    except BaseException as error:
        for made in folder.iterdir():
            shutil.rmtree(made) if made.is_dir() else made.unlink()
        if isinstance(error, zipfile.BadZipFile | zlib.error | KeyError | EOFError | sqlite3.DatabaseError):
            raise InputError(f"{backup} is damaged: {error}") from error
        raise


def _unpack_all(backup: Path, database: Path, progress: Progress | None) -> list[str]:
    """The database, and beside it the files that it names, which are returned."""
    folder = database.parent
    with zipfile.ZipFile(backup) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > shutil.disk_usage(folder).free:
            raise InputError(f"there is not room for the store in {folder}")
        _unpack(archive, FILE, database)
        if (found := _format(database)) > FORMAT:
            raise InputError(f"{backup} is in format {found}, and this turbotrend knows up to {FORMAT}: upgrade it")
        names = _named_files(database)
        for done, name in enumerate(names, 1):
            if not NAME.fullmatch(name) or _unpack(archive, name, folder / name) != name:
                raise zipfile.BadZipFile(f"{name} is not what was backed up")
            if progress:
                progress("Restoring", done, len(names))
    return names


def _is_backup(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return FILE in archive.namelist()
    except zipfile.BadZipFile:
        return False


def _format(database: Path) -> int:
    with closing(sqlite3.connect(database)) as connection:
        (found,) = connection.execute(
            "SELECT coalesce(max(CAST(version_num AS INTEGER)), 0) FROM alembic_version"
        ).fetchone()
    return int(found)


def _all_files(folder: Path) -> list[str]:
    names = (path.relative_to(folder).as_posix() for path in folder.glob("*/*/*"))
    return sorted(filter(NAME.fullmatch, names))


def _named_files(database: Path) -> list[str]:
    with closing(sqlite3.connect(database)) as connection:
        return [name for (name,) in connection.execute(_FILES)]


def _pack(path: Path, name: str, archive: zipfile.ZipFile) -> None:
    entry = zipfile.ZipInfo(name) if name.startswith(SAMPLES) else name  # Parquet is packed already
    with (
        path.open("rb") if path.is_file() else io.BytesIO() as content,
        archive.open(entry, "w", force_zip64=True) as copy,
    ):
        if name_of(name.partition("/")[0], content, copy) != name:
            raise InputError(f"{path} is missing or damaged: copy it from an earlier backup, and then make this one")


def _unpack(archive: zipfile.ZipFile, name: str, path: Path) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(name) as content:
        return write(name.partition("/")[0], content, path)
