"""What every part of `Fleet` stands on: the open store, and a transaction in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from sqlalchemy import ColumnElement
from sqlalchemy.orm import Mapped

from turbotrend.core.errors import InputError
from turbotrend.fleet.cache import updating
from turbotrend.fleet.db.damage import DamagedCacheError
from turbotrend.fleet.db.database import Database
from turbotrend.fleet.db.files import FileStore
from turbotrend.fleet.db.store import Store


class FleetBase:
    """`Fleet` opens the store. Its parts, each in a file of its own, derive from this."""

    folder: Path
    _database: Database
    _files: FileStore
    _today: datetime | None

    @property
    def today(self) -> datetime:
        return self._today or datetime.now()

    @contextmanager
    def _reading(self) -> Iterator[Store]:
        with self._database.reading() as session:
            yield Store(session, self._files)

    @contextmanager
    def _writing(self) -> Iterator[Store]:
        with self._database.writing() as session:
            store = Store(session, self._files)
            # The difference between the two analyses would be taken for news, and would alter the alerts on record.
            if updating.is_outdated(store):
                raise InputError(f"another release of turbotrend has since opened {self.folder}: start this one again")
            check_cache(store)
            yield store
            updating.count_rows(store)


def check_cache(store: Store) -> None:
    if updating.has_lost_rows(store):
        raise DamagedCacheError


def of_aircraft(store: Store, column: Mapped[str], aircraft: str | None) -> list[ColumnElement[bool]]:
    """The condition for one aircraft's rows, or none for all rows."""
    return [column == store.aircraft(aircraft).name] if aircraft else []
