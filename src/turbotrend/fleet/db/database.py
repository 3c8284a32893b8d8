"""Opening a store's database, and its transactions. One writer works at a time; readers never wait."""

import errno
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.files import drafting
from turbotrend.core.saving import GarbledError
from turbotrend.fleet.db import contents
from turbotrend.fleet.db.damage import DamagedDatabaseError, StaleDatabaseError
from turbotrend.fleet.db.files import FileStore
from turbotrend.fleet.db.tables import StoredNote

FORMAT = 4  # the newest revision in migrations/versions
FILE = "store.db"
SAVED_FILE = "store.format-{}.db"  # the database as it was before a migration
CHANGES = "store.changes"  # how many the database has had, so that an older copy of it shows
RESTORING = "restoring"  # lies in the folder from the start of a restore until the store has been opened
MIGRATIONS = Path(__file__).with_name("migrations")
LONGEST_WAIT_S = 3600.0  # for another writer
BUSY_TIMEOUT_S = 1.0  # of each try for a lock, which Ctrl-C can't interrupt
PAGE_BYTES = 4096  # SQLite's default, which every store has
_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "foreign_keys = ON",
    "journal_size_limit = 16000000",
    "secure_delete = OFF",  # some builds write zeros over each checkpoint that is dropped, which doubles the writing
)


class Database:
    """To open one changes nothing in it. Only `migrate` makes it fit for the tables of this release."""

    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder, self.format = folder, 0  # 0 while it is empty
        self._last_seen: tuple[int, ...] = ()
        with self._explaining_errors():
            # Asked first, since another process may be making the store just now.
            self._must_exist = (folder / CHANGES).exists() or FileStore(folder).has_any()
            if not (folder / FILE).is_file():
                if (folder / RESTORING).exists():
                    raise InputError(
                        f"the restore into {folder} was cut short: restore the backup again", Cure(CureKind.RESTORE)
                    )
                if not (create or self._must_exist):
                    raise InputError(f"{folder} is not a store: adding logs makes one")
            folder.mkdir(parents=True, exist_ok=True)
        self._must_exist |= not create
        self._engine = create_engine(
            URL.create("sqlite", database=str(folder.absolute() / FILE)),
            connect_args={"isolation_level": None, "timeout": BUSY_TIMEOUT_S},
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _configure)
        try:
            with self.reading() as session:
                self.format = self._format(session)
        except BaseException:
            self.close()  # or Windows would not let the damaged file be moved away
            raise
        self._must_exist = bool(self.format)

    def migrate(self) -> list[StoredNote]:
        """Bring it to this release's format, whole or not at all. It is first saved, and a note says where."""
        if self.format == FORMAT:
            return []
        with self.writing() as session:
            found, notes = self._format(session), []  # another process may have been quicker
            if found > FORMAT:
                raise newer_format_error(self.folder, found)
            if 0 < found < FORMAT:
                self._save_as(saved := SAVED_FILE.format(found))
                notes = [StoredNote(text=f"The store is now in format {FORMAT}. Its old database is in {saved}.")]
            _run_migrations(session.connection())
            session.add_all(notes)
        self.format, self._must_exist = FORMAT, True
        return notes

    def end_restore(self) -> None:
        with suppress(OSError):  # nearly always there is none
            (self.folder / RESTORING).unlink()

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
            connection = sqlite_of(session)
            rows_before, changes = connection.total_changes, contents.changes_in(connection) + 1
            yield session
            session.flush()
            if connection.total_changes == rows_before:
                return
            connection.execute(f"PRAGMA user_version = {changes}")
            session.commit()
        self._after_commit(changes)

    def verify(self) -> None:
        """Read all of it, and raise if it is damaged."""
        with self.reading() as session:
            if flaw := contents.flaw_in(sqlite_of(session)):
                raise DamagedDatabaseError(self.folder, f"in {FILE}, {flaw}")

    def copy_to(self, path: Path) -> None:
        with self._explaining_errors(), self._engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(path),))

    def _save_as(self, name: str) -> None:
        """Keep a copy of the database in the store's folder. The writer calls this before it has written anything."""
        with drafting(self.folder / name) as draft:
            self.copy_to(draft)

    def _after_commit(self, changes: int) -> None:
        """Note the number of changes, and tidy up. The commit stands, whatever fails here.

        SQLite's log is emptied into the database, unless a reader is in the way, so that losing the log loses nothing.
        """
        with suppress(OSError):
            # Of one width, so that neither a cut nor a rival writer can leave a larger number.
            (self.folder / CHANGES).write_bytes(b"%012d\n" % changes)
        with suppress(DBAPIError, sqlite3.Error, OSError), closing(self._engine.raw_connection()) as connection:
            cursor = connection.cursor()
            cursor.execute("PRAGMA busy_timeout = 0")
            try:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                cursor.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_S * 1000:.0f}")
            self._last_seen = _state_of(self.folder / FILE)

    @contextmanager
    def _session(self, begin: str) -> Iterator[Session]:
        with self._explaining_errors():
            self._check_file()
            made = self._changes_made()  # before the transaction begins, which must then see them all
            with Session(self._engine, expire_on_commit=False) as session:
                _execute_when_free(sqlite_of(session), begin)
                self._check_is_latest(session, made)
                yield session

    def _check_file(self) -> None:
        """Refuse a file that is missing, empty or cut short.

        SQLite would take an empty one for a new database, and read zeros for what was cut from a last page.
        """
        path = self.folder / FILE
        state = _state_of(path)
        if self._must_exist and not (state and state[0]):
            raise DamagedDatabaseError(self.folder, f"{FILE} is {'empty' if state else 'missing'}")
        if state != self._last_seen:
            # After a power cut, the log has the rest of a page that was being written.
            if state and state[0] % PAGE_BYTES and not any(_state_of(self.folder / f"{FILE}-wal")[:1]):
                raise DamagedDatabaseError(self.folder, f"{FILE} is cut short")
            self._engine.dispose()  # open connections may hold pages of a file that has been replaced
            self._last_seen = state

    def _changes_made(self) -> int:
        with suppress(OSError, ValueError):
            return int((self.folder / CHANGES).read_bytes())
        return 0

    def _check_is_latest(self, session: Session, made: int) -> None:
        """Refuse a database that is an older copy of this store's.

        One from before changes were counted is let through: that is how people go back to an earlier release.
        """
        held = contents.changes_in(sqlite_of(session))
        if held < made and (held or self.format == FORMAT):
            how = f"{FILE} is an older copy, which lacks the last {made - held:,} of its {made:,} changes"
            raise StaleDatabaseError(self.folder, how)

    def _format(self, session: Session) -> int:
        found = contents.format_of(sqlite_of(session))
        if found is None:
            raise InputError(f"{self.folder / FILE} is some other program's database")
        if self._must_exist and not found:
            raise DamagedDatabaseError(self.folder, f"{FILE} is empty")
        return found

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except GarbledError as error:
            raise DamagedDatabaseError(self.folder, f"a record in {FILE} can't be read") from error
        except (DBAPIError, sqlite3.Error, OSError) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            code = _primary_code(cause)
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise DamagedDatabaseError(self.folder, f"{FILE} is cut short or garbled") from error
            if self.format == FORMAT and str(cause).startswith(("no such table", "no such column")):
                raise DamagedDatabaseError(self.folder, f"{FILE} has {cause}") from error
            if advice := _advice(cause, code):
                raise InputError(f"the store in {self.folder} {advice}") from error
            raise


def newer_format_error(where: object, found: int) -> InputError:
    return InputError(f"{where} is in format {found}, and this turbotrend knows up to {FORMAT}: upgrade it")


def sqlite_of(session: Session) -> sqlite3.Connection:
    """The connection beneath a session, in the same transaction."""
    return cast(sqlite3.Connection, session.connection().connection.driver_connection)


def _state_of(path: Path) -> tuple[int, ...]:
    """A file's size, and what else tells that it has changed; empty if there is none.

    The file is not opened, since to close it would undo SQLite's locks.
    """
    with suppress(FileNotFoundError):
        found = path.stat()
        return found.st_size, found.st_mtime_ns, found.st_ino
    return ()


def _primary_code(error: BaseException | None) -> int:
    """SQLite's result code, without the detail in its upper bytes; 0 for an error that is not SQLite's."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _advice(error: BaseException | None, code: int) -> str | None:
    number = getattr(error, "errno", None)
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) or number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"can't be written ({error}). Nothing was changed: make room on the disk, and run this again"
    if code == sqlite3.SQLITE_BUSY:
        return "is busy with another import: run this again when that is done"
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN) or isinstance(error, OSError):
        return f"can't be used: {error}"
    return None


def _configure(connection: sqlite3.Connection, record: Any) -> None:
    for pragma in _PRAGMAS:
        _execute_when_free(connection, f"PRAGMA {pragma}")


def _execute_when_free(connection: Any, statement: str) -> None:
    """Wait for a lock in short spells, since Ctrl-C can't interrupt SQLite's own waiting."""
    deadline = time.monotonic() + LONGEST_WAIT_S
    while True:
        try:
            connection.execute(statement).fetchall()
            return
        except sqlite3.OperationalError as error:
            if _primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _run_migrations(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, str(FORMAT))
