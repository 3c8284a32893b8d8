"""Finding the damage in a store, and mending what can be mended.

| What is damaged       | What is done                                                                  |
|-----------------------|-------------------------------------------------------------------------------|
| A log's samples       | They are remade from its original                                             |
| Its original          | It is named. Its readings are safe in its samples                             |
| Both                  | The log is left out of the history until either is back. Its alerts are held  |
| The cache             | It is made again                                                              |
| The rest of store.db  | Nothing can be: that is an error, which tells how to restore a backup         |
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from pydantic_core import from_json
from sqlalchemy import select, text

from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.files import sweep
from turbotrend.core.results import BaseResult
from turbotrend.core.work import Progress, silent
from turbotrend.fleet import views
from turbotrend.fleet.cache import chain, ranking, updating
from turbotrend.fleet.db import backups, contents
from turbotrend.fleet.db.damage import DamagedError
from turbotrend.fleet.db.database import Database, sqlite_of
from turbotrend.fleet.db.files import ORIGINALS, FileStore, subfolder_of
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import Checkpoint, LearnedBaseline, Removal, StoredLog, StoredNote
from turbotrend.fleet.imports import placing
from turbotrend.fleet.imports.remaking import remake_samples
from turbotrend.fleet.imports.rereading import find_recorders
from turbotrend.fleet.records.lost_files import lost_files, set_lost_files
from turbotrend.fleet.records.samples import tables_of_samples
from turbotrend.fleet.records.sheets import is_sheet

_MAP_AGAIN = "Add any log with the same map, or check the store against a backup."


class ManyLostError(DamagedError):
    """Most of the logs' files are gone."""


class Mending(StrEnum):
    MENDED = "mended"
    LOST = "lost"
    ACCEPTED = "accepted"  # lost, and someone has said to go on without it


@dataclass(frozen=True)
class Damage:
    outcome: Mending
    text: str  # what it is, and what was done or is left to do
    log: int | None = None  # its number
    files: list[str] = field(default_factory=list)  # within the store's folder


@dataclass(frozen=True)
class Checked(BaseResult):
    files: int  # that the record names
    damage: list[Damage]
    spare: list[str]  # originals that the record does not name, as an interrupted import leaves them
    notes: list[StoredNote]  # that analysing it again has made

    @property
    def is_whole(self) -> bool:
        return all(each.outcome is not Mending.LOST for each in self.damage)


def check(
    database: Database,
    backup: Path | None = None,
    accept_loss: bool = False,
    progress: Progress = silent,
    cache_failed: bool = False,
) -> Checked:
    """Find a store's damage, and mend what can be mended.

    `backup` lends its copies of damaged files. With `cache_failed`, the cache is known to be unreadable.
    """
    database.verify()
    sweep(database.folder)
    with database.writing() as session:
        store = Store(session, FileStore(database.folder))
        names = contents.files_named_in(sqlite_of(session))
        files = _FileCheck(store, store.files.unsound(names, progress), accept_loss)
        with store.files.staging():
            files.mend(backup)
        damage, notes = list(files.damage()), []
        is_outdated = updating.is_outdated(store)
        if not (is_outdated or files.history_changed) and (cache_failed or not _cache_is_sound(store, progress)):
            damage.append(Damage(Mending.MENDED, "The store's analysis was damaged, and has been made again."))
            is_outdated = True
        if is_outdated or files.history_changed:
            notes = updating.rebuild(store, progress)
        find_recorders(store)  # this may be an earlier release's store, opened for the first time
    spare = sorted(name for name in store.files.names() - names if subfolder_of(name) == ORIGINALS)
    return Checked(len(names), damage, spare, notes)


def check_files(database: Database, backup: Path | None, progress: Progress) -> list[Damage]:
    """Check the files of a store in another release's format.

    Its database must stay as it is, so only a backup can mend them.
    """
    files = FileStore(database.folder)
    unsound = files.unsound(backups.files_of(database), progress)
    unsound -= backups.take_files(backup, files, unsound) if backup else set()
    with database.reading() as session:
        logs = session.execute(text("SELECT id, aircraft, name, original, samples FROM logs")).all()
    damage = []
    for log in logs:
        if own := [name for name in (log.original, log.samples) if name in unsound]:
            outcome, said = Mending.LOST, "has lost its original, which is missing or damaged. Add its file again."
            if log.original not in unsound:
                outcome, said = Mending.MENDED, "has its samples missing or damaged. They will be remade on opening."
            damage.append(Damage(outcome, f"{log.aircraft}'s {log.name} (log {log.id}) {said}", log.id, own))
    others = sorted(unsound.difference(*(each.files for each in damage)))
    return damage + [Damage(Mending.LOST, f"{name} is missing or damaged.", None, [name]) for name in others]


class _FileCheck:
    """What becomes of the files that are `unsound`, and of their logs."""

    def __init__(self, store: Store, unsound: set[str], accept_loss: bool) -> None:
        self._store, self._lost, self._accept_loss = store, set(unsound), accept_loss
        self._lost_before = lost_files(store)
        self._concerned = unsound | self._lost_before.keys()
        query = select(StoredLog).order_by(StoredLog.id)
        self._all_logs = store.session.scalars(query).all() if self._concerned else []
        self._logs = [log for log in self._all_logs if {log.original, log.samples} & self._concerned]
        self._files_were = {log.id: [log.original, log.samples] for log in self._logs}
        self._remade: set[int] = set()
        self.history_changed = False

    def mend(self, backup: Path | None) -> None:
        store = self._store
        if backup:
            self._lost -= backups.take_files(backup, store.files, self._lost)
        to_remake = [log for log in self._logs if log.samples in self._lost and log.original not in self._lost]
        for log in to_remake:
            before = log.samples
            if remake_samples(store, log):
                self._remade.add(log.id)
                self.history_changed |= log.samples != before
        self._lost -= {self._files_were[number][1] for number in self._remade}
        lost = [log for log in self._logs if log.samples in self._lost and log.place is not None]
        self._leave_out([log for log in lost if not is_sheet(store, log)])  # a sheet's readings are safe
        for log in self._logs:
            if log.removal is Removal.FILES_LOST and log.samples not in self._lost:
                self._bring_back(log)
        self._record_losses()

    def damage(self) -> Iterator[Damage]:
        for log in self._logs:
            files = [name for name in self._files_were[log.id] if name in self._concerned]
            said = f"{log.aircraft}'s {log.name} (log {log.id}) {self._state_of(log)}"
            yield Damage(self._outcome(files), said, log.id, files)
        others = sorted(self._concerned.difference(*self._files_were.values()))
        tables = tables_of_samples(self._store) if others else {}
        for name in others:
            yield Damage(self._outcome([name]), self._state_of_other(name, tables.get(name)), None, [name])

    def _leave_out(self, logs: list[StoredLog]) -> None:
        """Take lost logs out of the history, unless they are most of the logs.

        Then they are more likely on their way, in a folder that is half copied.
        """
        if len(logs) > max(len(self._all_logs) / 2, 1) and not self._accept_loss:
            raise ManyLostError(
                f"the store in {self._store.files.folder} is damaged: the files of {len(logs):,} of its "
                f"{len(self._all_logs):,} logs are missing or garbled. If it is being copied, wait; or else restore a "
                "backup into a new folder",
                Cure(CureKind.RESTORE),
            )
        for log in logs:
            log.remove(Removal.FILES_LOST, "its files were lost")
            placing.put_in_order(self._store, log.aircraft, [], [log])
            self._store.add_note_event(log.aircraft, f"{log.name} (log {log.id}) {self._state_of(log)}")
            self.history_changed = True

    def _bring_back(self, log: StoredLog) -> None:
        """Put a lost log back, unless its flight has meanwhile been added from another file."""
        if not placing.same_flights(self._store, placing.FINGERPRINT.load(log.fingerprint).identity):
            log.let_back()
            placing.put_in_order(self._store, log.aircraft, [log])
            self._store.add_note_event(log.aircraft, f"{log.name} (log {log.id}), whose files were lost, is back.")
            self.history_changed = True

    def _record_losses(self) -> None:
        accepted = {name: self._accept_loss or self._lost_before.get(name, False) for name in sorted(self._lost)}
        set_lost_files(self._store, accepted)
        # Baselines are learned again from removed logs too.
        changed = self._lost ^ self._lost_before.keys()
        self.history_changed |= any(log.samples in changed for log in self._logs)

    def _outcome(self, files: list[str]) -> Mending:
        if not (lost := self._lost.intersection(files)):
            return Mending.MENDED
        is_accepted = self._accept_loss or all(self._lost_before.get(name) for name in lost)
        return Mending.ACCEPTED if is_accepted else Mending.LOST

    def _state_of(self, log: StoredLog) -> str:
        """What has become of a log, in words that follow its name."""
        again = f"Add {log.path} again, or check the store against a backup."
        if log.recorder == "":  # it was typed in, or came as a data frame
            again = "Check the store against a backup."
        elif is_sheet(self._store, log):  # whose file goes on changing
            again = f"Add {log.path} as it was on {log.added:%Y-%m-%d}, or check the store against a backup."
        if log.samples in self._lost and is_sheet(self._store, log):
            return f"has lost its files, which are missing or damaged. Its readings are safe. {again}"
        if log.samples in self._lost:
            why = "so is its original" if log.original in self._lost else "its original no longer reads as it did"
            if log.map_file in self._lost and log.original not in self._lost:
                why, again = "so is the column map that it was read with", _MAP_AGAIN
            left_out = ""
            if log.removal is Removal.FILES_LOST:
                left_out = " It is left out of the history, and its alerts stay."
            return f"is lost: its file of samples is missing or damaged, and {why}.{left_out} {again}"
        if log.original in self._lost:
            return f"has lost its original, which is missing or damaged. Its readings are safe. {again}"
        if log.id in self._remade:
            return "had its samples missing or damaged. They have been remade from its original."
        return "had a file missing or damaged, which is now back."

    def _state_of_other(self, name: str, table: str | None) -> str:
        """What has become of a file that is no log's: a `table` of samples, or else a column map."""
        user = next((f" of {log.aircraft}'s {log.name}" for log in self._all_logs if log.map_file == name), "")
        copy = f"The store's copy of {table or f'the column map{user}'}"
        if name not in self._lost:
            return f"{copy} was missing or damaged, and is back."
        same_again = "Its samples are safe. Add that file as it was then, or check the store against a backup."
        return f"{copy} is missing or damaged. {same_again if table else _MAP_AGAIN}"


def _cache_is_sound(store: Store, progress: Progress) -> bool:
    """Whether all of it can be read, and the fleet's list has the very engines that the monitors have."""
    saved = (Checkpoint.state, Checkpoint.bookmark, LearnedBaseline.learned, LearnedBaseline.joined)
    with suppress(InputError, AssertionError, LookupError, TypeError, ValueError):
        for column in saved:
            for content in store.session.scalars(select(column)):
                from_json(content)
        names, today, engines = store.names(), datetime.now(), set()
        for done, name in enumerate(names, 1):
            engines |= {engine.id for engine in views.analysis(store, name, today, traces=False).engines}
            progress("Checking the analysis", done, len(names))
        chain.outlook(store, views.OUTLOOK_HOURS)
        return engines == {line.id for line in ranking.ranked(store, today)} and not updating.has_lost_rows(store)
    return False
