"""A store in one zip file, made while it is in use, and the store again from that."""

import io
import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.files import TEMPORARY, drafting, move, remove, scratch_folder, sweep, sync_file, sync_folder
from turbotrend.core.work import Progress, silent
from turbotrend.fleet.db import contents
from turbotrend.fleet.db.damage import DamagedPartError
from turbotrend.fleet.db.database import FILE, FORMAT, RESTORING, Database, newer_format_error, sqlite_of
from turbotrend.fleet.db.files import NAME, ORIGINALS, SAMPLES, FileStore, content_name, subfolder_of, write

MISSING = "missing.txt"  # in a backup: the files that its database names, and that the store no longer had
_FIRST_NAME_AT = 30  # bytes into a zip file
_SIGNS_OF_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, EOFError, NotImplementedError, sqlite3.DatabaseError)


def back_up(database: Database, target: Path, progress: Progress = silent, without: Collection[str] = ()) -> int:
    """Write a backup, and return its number of files. Each is checked on the way; those in `without` are left out.

    An older `target` stays until this has been written and read back, and for good if it has a record that this lacks.
    No lock is needed: the database is copied as it stood at one moment, and the files that it names never change.
    """
    _check_is_replaceable(target)
    database.verify()
    with scratch_folder(target.parent) as scratch:
        database.copy_to(snapshot := scratch / FILE)
        with closing(sqlite3.connect(snapshot)) as ours:
            named = _named_in(ours, database)
            if target.exists() and target.stat().st_size:
                _check_holds_all_of(target, ours, named, scratch)
        names, missing = sorted(named.difference(without)), sorted(named.intersection(without))
        with drafting(target) as draft:
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                archive.write(snapshot, FILE)
                for done, name in enumerate(names, 1):
                    _pack(database.folder / name, name, archive)
                    progress("Backing up", done, len(names))
                if missing:
                    archive.writestr(MISSING, "\n".join(missing))
            _read_back(draft, target)
    return len(names)


def files_of(database: Database) -> set[str]:
    """The names of the files that a backup of this store would hold."""
    with database.reading() as session:
        return _named_in(sqlite_of(session), database)


def take_files(backup: Path, files: FileStore, names: Collection[str]) -> set[str]:
    """Put into a store each of these files that a backup has a good copy of. Returns those."""
    taken = set()
    with _opened(backup) as archive:
        for name in names:
            with suppress(*_SIGNS_OF_DAMAGE), archive.open(name) as content:
                if files.put_back(name, content):
                    taken.add(name)
    return taken


def restore(backup: Path, folder: Path, progress: Progress = silent) -> None:
    """Restore a backup into a folder that is new or empty, or in which a restore was cut short.

    It is a store only once all is there, since the database comes last. Its first opening removes RESTORING.
    """
    with _opened(backup) as archive:
        mark, checksum = folder / RESTORING, b"%x" % archive.getinfo(FILE).CRC
        if (folder / FILE).exists() and mark.is_file() and mark.read_bytes() == checksum:
            return
        _make_ready(folder)
        mark.write_bytes(checksum)
        try:
            if sum(entry.file_size for entry in archive.infolist()) > shutil.disk_usage(folder).free:
                raise InputError(f"there is not room for the store in {folder}")
            _unpack_all(archive, folder, progress)
        except BaseException:
            if not (folder / FILE).exists():
                _clear(folder)
            raise


def _named_in(connection: sqlite3.Connection, database: Database) -> set[str]:
    """The files that a database names. How a newer format names them is not known, so then all are taken."""
    return contents.files_named_in(connection) if database.format <= FORMAT else FileStore(database.folder).names()


def _check_is_replaceable(target: Path) -> None:
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"{target}: name a zip file, in a folder that exists")
    if not (target.exists() and target.stat().st_size):
        return
    try:
        with zipfile.ZipFile(target) as archive:
            if {name for name in archive.namelist() if not NAME.fullmatch(name)} - {MISSING} == {FILE}:
                return
    except _SIGNS_OF_DAMAGE as error:
        with target.open("rb") as file:
            if file.read(_FIRST_NAME_AT + len(FILE)).endswith(FILE.encode()):
                raise _unreadable(target) from error
    raise _not_a_backup(target)


def _check_holds_all_of(older: Path, ours: sqlite3.Connection, named: set[str], scratch: Path) -> None:
    try:
        with zipfile.ZipFile(older) as archive:
            extracted = archive.extract(FILE, scratch / "older")
        with closing(sqlite3.connect(extracted)) as theirs:
            if not contents.format_of(theirs):
                raise _not_a_backup(older)
            lacking = contents.records_lacking(ours, theirs)
            is_later = contents.changes_in(theirs) > contents.changes_in(ours)
            originals = {name for name in contents.files_named_in(theirs) if subfolder_of(name) == ORIGINALS}
            # A column map may have been replaced before any log used it.
            originals -= {value for (value,) in theirs.execute("SELECT value FROM settings")}
    except _SIGNS_OF_DAMAGE as error:
        raise _unreadable(older) from error
    if other_files := len(originals - named):
        lacking["files"] = other_files
    if lacking or is_later:
        which = ", ".join(f"{table}: {count:,}" for table, count in lacking.items()) or "later changes"
        raise InputError(
            f"{older} holds records that this store lacks ({which}), so it was left alone. It is another store's "
            "backup, or this store has lost them: choose another name, or restore it into a new folder"
        )


def _not_a_backup(path: Path) -> InputError:
    return InputError(f"{path} exists and is not a backup, so it was left alone: choose another name")


def _unreadable(older: Path) -> InputError:
    return InputError(
        f"{older} is a damaged backup, and may hold what this store lacks, so it was left alone: choose another name, "
        "or delete it"
    )


def _pack(path: Path, name: str, archive: zipfile.ZipFile) -> None:
    entry = zipfile.ZipInfo(name) if name.startswith(SAMPLES) else name  # Parquet is packed already
    with (
        path.open("rb") if path.is_file() else io.BytesIO() as content,
        archive.open(entry, "w", force_zip64=True) as copy,
    ):
        if content_name(subfolder_of(name), content, copy) != name:
            raise DamagedPartError(f"{path} is missing or damaged: check the store", Cure(CureKind.CHECK))


def _read_back(draft: Path, target: Path) -> None:
    with suppress(*_SIGNS_OF_DAMAGE), zipfile.ZipFile(draft) as archive:
        if archive.testzip() is None:
            return
    raise InputError(f"the backup did not read back as it was written, so {target} was left alone: try another disk")


@contextmanager
def _opened(backup: Path) -> Iterator[zipfile.ZipFile]:
    if not backup.is_file():
        raise InputError(f"there is no file {backup}")
    if not zipfile.is_zipfile(backup):
        raise InputError(f"{backup} is damaged or cut short, or is not a store's backup: take another backup")
    try:
        with zipfile.ZipFile(backup) as archive:
            if FILE not in archive.namelist():
                raise InputError(f"{backup} is not a store's backup")
            yield archive
    except _SIGNS_OF_DAMAGE as error:
        raise InputError(
            f"{backup} is damaged ({error}): take another backup. If there is none, unpack what you can of it into a "
            "new folder, and check that",
            Cure(CureKind.CHECK),
        ) from error


def _make_ready(folder: Path) -> None:
    if folder.is_dir():
        sweep(folder)
        if (folder / RESTORING).exists() and not (folder / FILE).exists():
            _clear(folder)
    if folder.exists() and (not folder.is_dir() or any(not p.name.startswith(TEMPORARY) for p in folder.iterdir())):
        raise InputError(f"{folder} is not empty: restore into a new folder, so that nothing is overwritten")
    folder.mkdir(parents=True, exist_ok=True)


def _clear(folder: Path) -> None:
    """Remove what a restore has written."""
    for subfolder in (ORIGINALS, SAMPLES):
        shutil.rmtree(folder / subfolder, ignore_errors=True)
    remove(folder / RESTORING)


def _unpack_all(archive: zipfile.ZipFile, folder: Path, progress: Progress) -> None:
    with scratch_folder(folder) as scratch:
        # Someone may have zipped a store's folder by hand, with its latest changes still in the log.
        for name in {FILE, f"{FILE}-wal"}.intersection(archive.namelist()):
            _unpack(archive, name, scratch / name)
        names = _to_restore(scratch / FILE, archive)
        for done, name in enumerate(names, 1):
            if _unpack(archive, name, folder / name) != name:
                raise zipfile.BadZipFile(f"{name} is not what was backed up")
            progress("Restoring", done, len(names))
        for path in (*(folder / name for name in names), scratch / FILE):
            sync_file(path)
        for subfolder in {parent for name in names for parent in (folder / name).parents[:2]}:
            sync_folder(subfolder)
        move(scratch / FILE, folder / FILE)
    sync_folder(folder)


def _to_restore(database: Path, archive: zipfile.ZipFile) -> list[str]:
    """Check that a backup's database can be restored, and return the files that the backup must hold."""
    with closing(sqlite3.connect(database)) as connection:
        found = contents.format_of(connection)
        if found and found > FORMAT:
            raise newer_format_error(archive.filename, found)
        if flaw := contents.flaw_in(connection) if found else "it holds no store":
            raise sqlite3.DatabaseError(f"{FILE}: {flaw}")
        missing = archive.read(MISSING).decode(errors="replace").split() if MISSING in archive.namelist() else []
        return sorted(contents.files_named_in(connection).difference(missing))


def _unpack(archive: zipfile.ZipFile, name: str, path: Path) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(name) as content:
        return write(subfolder_of(name), content, path)
