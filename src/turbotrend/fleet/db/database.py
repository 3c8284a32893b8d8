"""Opening a store's database, and its transactions. One writer works at a time; readers never wait."""

import errno
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, inspect
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from turbotrend.core.errors import InputError
from turbotrend.core.files import drafting
from turbotrend.fleet.db.tables import StoredNote

FORMAT = 3  # the newest revision in migrations/versions
FILE = "store.db"
SAVED_FILE = "store.format-{}.db"  # the database as it was before a migration
MIGRATIONS = Path(__file__).with_name("migrations")
PATIENCE_S = 3600.0  # for another writer


class Database:
    """To open one changes nothing in it. Only `migrate` makes it fit for the tables of this release."""

    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder = folder
        if not (create or (folder / FILE).is_file()):
            raise InputError(f"{folder} is not a store: `turbotrend fleet add` makes one")
        self._engine = create_engine(
            URL.create("sqlite", database=str(folder.absolute() / FILE)),
            connect_args={"isolation_level": None, "timeout": 1.0},
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _configure)
        with self._explained():
            folder.mkdir(parents=True, exist_ok=True)
        with self.reading() as session:
            self.format = self._format(session.connection())  # 0 while it is empty

    def migrate(self) -> list[StoredNote]:
        """Bring it to this release's format, whole or not at all. It is first saved, and a note says where."""
        if self.format == FORMAT:
            return []
        with self.writing() as session:
            found, notes = self._format(session.connection()), []  # another process may have been quicker
            if found > FORMAT:
                raise InputError(
                    f"{self.folder} is in format {found}, and this turbotrend knows up to {FORMAT}: upgrade it"
                )
            if 0 < found < FORMAT:
                self._save_as(saved := SAVED_FILE.format(found))
                notes = [StoredNote(text=f"The store is now in format {FORMAT}. Its old database is in {saved}.")]
            _run_migrations(session.connection())
            session.add_all(notes)
        self.format = FORMAT
        return notes

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """The store as it stood at one moment."""
        with self._session("BEGIN") as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """All that is done inside reaches the disk, or none of it."""
        with self._session("BEGIN IMMEDIATE") as session:
            yield session
            session.commit()

    def copy_to(self, path: Path) -> None:
        with self._explained(), self._engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(path),))

    def _save_as(self, name: str) -> None:
        """For the one writer, before it has written anything."""
        with drafting(self.folder / name) as draft:
            self.copy_to(draft)

    @contextmanager
    def _session(self, begin: str) -> Iterator[Session]:
        with self._explained(), Session(self._engine, expire_on_commit=False) as session:
            _patiently(session.connection().connection.driver_connection, begin)
            yield session

    def _format(self, connection: Connection) -> int:
        tables = inspect(connection).get_table_names()
        if not tables:
            return 0
        known = {"alembic_version", "aircraft", "logs"} <= set(tables)
        found = str(known and connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar())
        if not found.isdecimal():
            raise InputError(f"{self.folder / FILE} is some other program's database")
        return int(found)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error, OSError) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if advice := _advice(cause):
                raise InputError(f"the store in {self.folder} {advice}") from error
            raise


def _advice(error: BaseException | None) -> str | None:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    number = getattr(error, "errno", None)
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) or number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"can't be written ({error}). Nothing was changed: make room on the disk, and run this again"
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return "is damaged: restore a backup into a new folder, with `turbotrend fleet restore`"
    if code == sqlite3.SQLITE_BUSY:
        return "is busy with another import: run this again when that is done"
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN) or isinstance(error, OSError):
        return f"can't be used: {error}"
    return None


def _configure(connection: sqlite3.Connection, record: Any) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "journal_size_limit = 16000000"):
        _patiently(connection, f"PRAGMA {pragma}")


def _patiently(connection: Any, statement: str) -> None:
    """Wait for a lock in short spells, since Ctrl-C can't interrupt SQLite's own waiting."""
    deadline = time.monotonic() + PATIENCE_S
    while True:
        try:
            connection.execute(statement).fetchall()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _run_migrations(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, str(FORMAT))
