"""Looking after a store: checks, backups, and the mending that any use of it sets off when it meets damage."""

import logging
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import wraps
from io import IOBase
from pathlib import Path
from typing import Any, Protocol

from turbotrend.core.errors import InputError
from turbotrend.core.files import remove
from turbotrend.core.work import Progress, silent
from turbotrend.fleet import cache
from turbotrend.fleet.check import Checked, Damage, Mending, check_files
from turbotrend.fleet.check import check as check_database
from turbotrend.fleet.db import backups
from turbotrend.fleet.db.damage import DamagedCacheError, DamagedPartError, StaleDatabaseError
from turbotrend.fleet.db.database import CHANGES, FILE, FORMAT, Database
from turbotrend.fleet.db.files import FileStore
from turbotrend.fleet.db.tables import StoredNote

MOST_WARNINGS = 10
Warn = Callable[[str], object]  # told, a line at a time, of damage that was met on the way
log_warning: Warn = logging.getLogger("turbotrend").warning


def check(
    folder: str | Path, backup: str | Path | None = None, accept_loss: bool = False, progress: Progress | None = None
) -> Checked:
    """Read all of a store, and mend what can be mended. A damaged database is an `InputError`.

    Args:
        folder: Where the store is.
        backup: One that lends its copies of the files that are damaged.
        accept_loss: Go on without what is lost: files, or the changes that an older copy of the database lacks.
    """
    folder, damage = Path(folder), []
    try:
        with closing(Database(folder)) as database, database.reading():
            pass
    except StaleDatabaseError:
        if not accept_loss:
            raise
        remove(folder / CHANGES)
        damage = [Damage(Mending.ACCEPTED, f"{FILE} was replaced by an older copy. What was entered since is lost.")]
    with closing(Database(folder)) as database:
        notes = database.migrate()
        with database.writing() as session:
            session.add_all(StoredNote(text=each.text) for each in damage)
        found = check_database(database, Path(backup) if backup else None, accept_loss, progress or silent)
    return Checked(found.files, damage + found.damage, found.spare, notes + found.notes)


def back_up(database: Database, target: Path, progress: Progress | None = None) -> tuple[int, list[Damage]]:
    """Returns how many files it holds, and the damage that was met.

    Damaged files are mended, also from the backup that is to be replaced. Those that can't be are left out.
    """
    progress = progress or silent
    try:
        return backups.back_up(database, target, progress), []
    except DamagedPartError:
        older = target if target.exists() and target.stat().st_size else None
    if database.format == FORMAT:
        damage = check_database(database, older, progress=progress).damage
    else:
        damage = check_files(database, older, progress)
    unmended = FileStore(database.folder).unsound({name for each in damage for name in each.files})
    return backups.back_up(database, target, progress, unmended), damage


def warn_of(damage: Sequence[Damage], warn: Warn) -> None:
    """Warn of the damage that a command met on its way: the first few losses and repairs. A check lists them all."""
    for outcome, others in ((Mending.LOST, "More losses, which a check lists"), (Mending.MENDED, "More repairs")):
        found = [each.text for each in damage if each.outcome is outcome]
        for text in found[:MOST_WARNINGS]:
            warn(text)
        if found[MOST_WARNINGS:]:
            warn(f"{others}: {len(found) - MOST_WARNINGS:,}.")


class _OpenStore(Protocol):
    _database: Database
    _warn: Warn
    upgrade_notes: list[StoredNote]


def mending(method: Callable[..., Any]) -> Callable[..., Any]:
    """A method that meets a damaged file or cache has the store checked, and is then tried once more.

    That is safe, since a change that failed has changed nothing.
    """

    @wraps(method)
    def run(self: _OpenStore, *arguments: Any, **options: Any) -> Any:
        arguments = tuple(map(_repeatable, arguments))
        options = {name: _repeatable(value) for name, value in options.items()}
        try:
            return method(self, *arguments, **options)
        except Exception as error:
            if not _may_be_damage(error):
                raise
            progress = options.get("progress") or silent
            found = check_database(self._database, progress=progress, cache_failed=isinstance(error, DamagedCacheError))
            if not (found.damage or isinstance(error, DamagedPartError)):
                raise
        self.upgrade_notes += found.notes
        warn_of(found.damage, self._warn)
        return method(self, *arguments, **options)

    return run


def _repeatable(argument: Any) -> Any:
    return list(argument) if isinstance(argument, Iterator) and not isinstance(argument, IOBase) else argument


def _may_be_damage(error: Exception) -> bool:
    """A garbled row of the cache can make the code that reads it fail in any way."""
    if isinstance(error, InputError):
        return isinstance(error, DamagedPartError)
    modules = (frame.f_globals["__name__"] for frame, _ in traceback.walk_tb(error.__traceback__))
    return isinstance(error, AssertionError | LookupError | TypeError | ValueError) and any(
        module.startswith(cache.__name__) for module in modules
    )
