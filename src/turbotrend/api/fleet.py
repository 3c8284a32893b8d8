"""A fleet that remembers: add each day's logs to a store, record maintenance, and review alerts.

Here a store is opened, set up and looked after. The other methods of `Fleet` are in the `fleet_*.py` beside this.
"""

from collections.abc import Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Self

from turbotrend.api import upkeep
from turbotrend.api.arguments import checked, for_public_methods
from turbotrend.api.fleet_base import check_cache
from turbotrend.api.fleet_engines import FleetEngines
from turbotrend.api.fleet_logs import FleetLogs
from turbotrend.api.fleet_readings import FleetReadings
from turbotrend.api.fleet_record import FleetRecord
from turbotrend.api.upkeep import Warn, log_warning, mending
from turbotrend.core.profile import MonitorMethod, Profile
from turbotrend.core.results import ResultTable
from turbotrend.core.work import Progress, silent
from turbotrend.fleet.cache import updating
from turbotrend.fleet.check import Checked
from turbotrend.fleet.db import backups
from turbotrend.fleet.db.database import Database
from turbotrend.fleet.db.files import FileStore
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import (
    PROGRAM,
    StoredNote,
)
from turbotrend.fleet.imports import profile_changes, rereading
from turbotrend.fleet.records import profiles
from turbotrend.fleet.results import (
    ProfileInUse,
)
from turbotrend.ingest.profile_choice import OneProfile
from turbotrend.ingest.profiles import Layer


@for_public_methods(checked)
@for_public_methods(mending)
class Fleet(FleetLogs, FleetReadings, FleetRecord, FleetEngines):
    """A store, open. Threads may share one, and other processes may have the same store open.

    Each change is made whole or not at all. An engine is named as in "AC07/2". Times are on the logs' clock.

    Args:
        folder: Where the store is.
        create: Make one if there is none.
        today: The date by which an engine is stale. By default it is the real one.
        progress: Told how far it has got, if the store was analysed by another release and must be analysed again.
        warn: Told of any damage that is met, and of what was done about it. By default it is logged.

    Its methods that list things give tables, with `to_pandas()` and `to_polars()`. See docs/reference/store.md.

    Example:
        >>> import tempfile, turbotrend
        >>> fleet = turbotrend.simulate(tempfile.mkdtemp(), aircraft=1, flights=12)
        >>> with turbotrend.Fleet(tempfile.mkdtemp(), create=True) as store:
        ...     added = store.add(fleet.logs, learn=fleet.learn)
        ...     sorted(line.id for line in store.ranked())
        ['AC01/1', 'AC01/2']
    """

    @checked
    def __init__(
        self,
        folder: str | Path,
        create: bool = False,
        today: datetime | None = None,
        progress: Progress | None = None,
        warn: Warn = log_warning,
    ) -> None:
        self.folder, self._today, self._warn = Path(folder), today, warn
        self._database, self._files = Database(self.folder, create), FileStore(self.folder)
        try:
            self.upgrade_notes = self._database.migrate()  # made by this opening, if it is a new release's first
            self._bring_up_to_date(progress=progress)
        except BaseException:
            self.close()
            raise
        self._database.end_restore()

    def __repr__(self) -> str:
        return f"Fleet({str(self.folder)!r})"

    def close(self) -> None:
        """Let go of the store's database. A `with` block does this."""
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def profile_of(self, aircraft: str) -> Profile:
        """An aircraft that is not in the store has the whole fleet's, if there is one, or else a generic one."""
        with self._reading() as store:
            return store.profile_of(aircraft)

    def methods(self) -> list[MonitorMethod]:
        """The methods by which its engines are watched: just one, unless their profiles name different ones."""
        with self._reading() as store:
            return sorted({store.profile_of(name).method for name in store.names() or [""]})

    def profiles(self) -> ResultTable[ProfileInUse]:
        """Each profile that some aircraft has."""
        with self._reading() as store:
            return ResultTable(profiles.in_use(store), ProfileInUse)

    def set_profile(
        self,
        profile: OneProfile | int | list[Layer],
        progress: Progress | None = None,
        *,
        aircraft: str | Sequence[str] | None = None,
        by: str = PROGRAM,
    ) -> list[str]:
        """Check some aircraft's flights against another profile, and return any notes.

        It may also be one of `profiles`, by its name or id. With no `aircraft` it is for all of them, and for any
        that is added while they all have it. A table in its place is a maker's chart, to add to the profile they have.
        """
        names = [aircraft] if isinstance(aircraft, str) else aircraft
        with self._writing() as store:
            return profile_changes.set_profile(store, profile, names, by, progress)

    def rebuild(self, progress: Progress | None = None) -> ResultTable[StoredNote]:
        """Analyse every stored flight again, as a new release does by itself. Returns any notes that this made."""
        with self._writing() as store:
            return ResultTable(updating.rebuild(store, progress), StoredNote)

    def backup(self, target: str | Path, progress: Progress | None = None) -> int:
        """Write the store to a zip file, even while it is in use. Returns how many files besides the database."""
        return backup(self.folder, target, progress, self._warn)

    def check(
        self, backup: str | Path | None = None, accept_loss: bool = False, progress: Progress | None = None
    ) -> Checked:
        """Read all of the store, and mend what can be mended. See `upkeep.check`, which needs no open store."""
        return upkeep.check(self.folder, backup, accept_loss, progress)

    @mending
    def _bring_up_to_date(self, progress: Progress | None) -> None:
        with self._reading() as store:
            if not updating.is_outdated(store):
                check_cache(store)
                return
        with self._database.writing() as session:
            if updating.is_outdated(store := Store(session, self._files)):  # unless another process was quicker
                self.upgrade_notes += updating.rebuild(store, progress)
                rereading.find_recorders(store)


def backup(folder: str | Path, target: str | Path, progress: Progress | None = None, warn: Warn = log_warning) -> int:
    """As `Fleet.backup`, with no need to open the store: it may be in any format, and is not migrated."""
    with closing(Database(Path(folder))) as database:
        files, damage = upkeep.back_up(database, Path(target), progress)
    upkeep.warn_of(damage, warn)
    return files


def restore(
    backup: str | Path, folder: str | Path, progress: Progress | None = None, warn: Warn = log_warning
) -> Fleet:
    """Make a store from a backup, in a folder that is new or empty, and open it."""
    backups.restore(Path(backup), Path(folder), progress or silent)
    return Fleet(folder, progress=progress, warn=warn)
