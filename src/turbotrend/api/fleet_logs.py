"""The part of `Fleet` that looks after its logs: adding them, a look beforehand, recorders, and mistakes."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl
from sqlalchemy import select

from turbotrend.api.fleet_base import FleetBase, of_aircraft
from turbotrend.core.channels import Channel
from turbotrend.core.profile import MonitorMethod
from turbotrend.core.results import ResultTable
from turbotrend.core.settings import read_toml
from turbotrend.core.work import Progress
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import (
    PROGRAM,
    StoredAlert,
    StoredLog,
    StoredRecorder,
)
from turbotrend.fleet.imports import importing, look, moving, outcomes, removing, rereading
from turbotrend.fleet.imports.events import GivenEvents
from turbotrend.fleet.imports.look import Preview, Recorder
from turbotrend.fleet.imports.outcomes import PastImport
from turbotrend.fleet.records import profiles
from turbotrend.fleet.records.cases import find_cases
from turbotrend.fleet.records.inputs import When
from turbotrend.fleet.records.logs import count_logs, logs_matching
from turbotrend.fleet.records.recorders import Answers
from turbotrend.fleet.results import (
    Added,
    LogCount,
)
from turbotrend.ingest.maintenance.log import MaintenanceLog
from turbotrend.ingest.profile_choice import Profiles
from turbotrend.ingest.profiles import load_profile
from turbotrend.ingest.sources.files import File, Input, find_files

# Under a `root`, a character that Windows refuses in a name is written as one for private use, and is shown as it was.
STAND_INS = {ord(letter): 0xF000 + ord(letter) for letter in '<>"|?*'}
STOOD_FOR = {stand_in: letter for letter, stand_in in STAND_INS.items()}


class FleetLogs(FleetBase):
    def add(
        self,
        logs: Input | Iterable[Input] = (),
        *,
        learn: int | None = None,
        aircraft: str | None = None,
        profile: Profiles | None = None,
        map_file: str | Path | None = None,
        events: Input | MaintenanceLog | None = None,
        method: str | None = None,
        by: str = PROGRAM,
        aircraft_of: Mapping[str, str] | None = None,
        answers: Mapping[str, Answers] | None = None,
        root: Path | None = None,
        progress: Progress | None = None,
    ) -> Added:
        """Take in logs, in any order, and watch them. Most arguments are those of `analyze`, and are remembered.

        A `profile` is for the aircraft in these logs, and no others. A `method` is for the whole store: to change it,
        give it with no logs.

        `events` is a maintenance log, whose new entries go on record as given `by` someone. If it is refused, no log
        is added either.

        `aircraft_of` gives single logs their aircraft, and `answers` are by a recorder's key: `look` lists both.

        `root` is for files that were copied to a scratch folder. Paths are recorded from there down, each file gets
        an outcome, and a log whose aircraft only that folder could name is refused.

        Returns:
            `Added`: what became of each of the `files`, and the alerts that they `raised`.
        """
        mapping = Path(map_file) if map_file else None
        options = importing.ImportOptions(
            learn, aircraft, profile, mapping, bool(root), progress, chosen=aircraft_of or {}, by=by
        )
        options = replace(options, method=MonitorMethod.named(method))
        log = None
        if events is not None:
            log = events if isinstance(events, MaintenanceLog) else MaintenanceLog.read(events, mapping)
            options = replace(options, events=GivenEvents(log, by, self.today))
        with self._writing() as store:
            files = self._files_in(store, logs, root, log)
            last_alert = store.last_id(StoredAlert)
            notes = rereading.answer(store, answers, by, progress) if answers else []
            added = importing.add(store, files, options)
            notes += rereading.mend_gps_rollover(store, added.aircraft, by, progress)
            if notes:  # stored logs were read again, which may have raised alerts too
                raised = find_cases(store, StoredAlert.id > last_alert)
                added = replace(added, notes=list(dict.fromkeys(notes + added.notes)), raised=raised)
            return outcomes.keep(store, added) if files else added

    def look(
        self,
        logs: Input | Iterable[Input],
        *,
        aircraft: str | None = None,
        aircraft_of: Mapping[str, str] | None = None,
        answers: Mapping[str, Answers] | None = None,
        profile: str | None = None,
        root: Path | None = None,
        progress: Progress | None = None,
    ) -> Preview:
        """Whose each log would be, and what each column would be taken for. Nothing is stored.

        The arguments are those of `add`, but `profile` is only for aircraft that are new: one that is in use, by its
        name, or a built-in one.
        """
        options = importing.ImportOptions(
            aircraft=aircraft, refuse_unnamed=bool(root), progress=progress, chosen=aircraft_of or {}
        )
        with self._reading() as store:
            in_use = {each.name: each.profile for each in profiles.in_use(store)}
            of_new = (in_use.get(profile) or load_profile(profile)) if profile else None
            return look.look(store, self._files_in(store, logs, root), options, answers or {}, of_new)

    def imports(self) -> ResultTable[PastImport]:
        """The latest, the last first."""
        with self._reading() as store:
            return ResultTable(outcomes.latest(store), PastImport)

    def outcomes(self, import_id: int) -> Added:
        """What `add` gave then. A file's losses are among its notes."""
        with self._reading() as store:
            return outcomes.of_import(store, import_id)

    def recorders(self) -> ResultTable[Recorder]:
        """Each header that the stored logs came with, what its columns are taken for, and the answers given for it."""
        with self._reading() as store:
            return ResultTable(look.stored_recorders(store), Recorder)

    def recorder(self, recorder_id: int) -> Recorder:
        """One of `recorders`, by its id."""
        with self._reading() as store:
            return look.stored_recorders(store, recorder_id)[0]

    def set_answers(
        self, recorder_id: int, answers: Answers | str | Path, *, by: str, progress: Progress | None = None
    ) -> list[str]:
        """Say how a recorder's logs are read, by a map file or its tables, and return any notes.

        Its stored logs are read again. If one of them would be refused, nothing is changed.
        """
        given = read_toml(Path(answers)) if isinstance(answers, str | Path) else answers
        with self._writing() as store:
            return rereading.answer(
                store, {store.get(StoredRecorder, recorder_id, "recorder").key: given}, by, progress
            )

    def channels(self) -> dict[str, Channel]:
        """Those that any of the fleet's profiles has."""
        with self._reading() as store:
            return look.channels(store)

    def aircraft(self) -> list[str]:
        """Their names, with those that have no logs left."""
        with self._reading() as store:
            return store.names()

    def log_counts(self) -> ResultTable[LogCount]:
        """How many logs each aircraft has."""
        with self._reading() as store:
            return ResultTable(count_logs(store), LogCount)

    def logs(self, aircraft: str | None = None, limit: int | None = None, offset: int = 0) -> ResultTable[StoredLog]:
        """The last added first, with those that were removed."""
        with self._reading() as store:
            conditions = of_aircraft(store, StoredLog.aircraft, aircraft)
            query = select(StoredLog).where(*conditions).order_by(StoredLog.id.desc()).limit(limit).offset(offset)
            return ResultTable(store.session.scalars(query), StoredLog)

    def original(self, log_id: int) -> tuple[str, Path]:
        """The name that a log's file came under, and where its copy is."""
        with self._reading() as store:
            log = store.get(StoredLog, log_id, "log")
        return Path(log.path).name.removesuffix(".gz"), self._files.checked_path(log.original, log.path)

    def remove_log(self, *log_ids: int, by: str, why: str) -> list[str]:
        """Take logs out, a sheet with all that it changed, and return any notes. `let_back` undoes it."""
        with self._writing() as store:
            return removing.remove(store, log_ids, by, why)

    def find_logs(
        self, aircraft: str, *, named: str | None = None, since: When | None = None, until: When | None = None
    ) -> ResultTable[StoredLog]:
        """As `logs`, but only those whose path holds `named` and that start between two dates, which are included."""
        with self._reading() as store:
            query = select(StoredLog).filter_by(aircraft=store.aircraft(aircraft).name).order_by(StoredLog.id.desc())
            return ResultTable(logs_matching(store.session.scalars(query), named, since, until), StoredLog)

    def move_log(self, *log_ids: int, to: str, by: str, why: str) -> list[str]:
        """Give logs to another aircraft, which may be new, and return any notes. Events stay where they are."""
        with self._writing() as store:
            return moving.move(store, log_ids, to, by, why)

    def let_back(self, *log_ids: int, by: str, why: str) -> list[str]:
        """Put removed logs back into the history, and return any notes."""
        with self._writing() as store:
            return rereading.let_back(store, log_ids, by, why)

    def rename(self, aircraft: str, to: str, *, by: str) -> str:
        """Its logs, events, alerts and reviews go with it, and so do later logs that give its old name."""
        with self._writing() as store:
            return moving.rename(store, aircraft, to, by)

    def _files_in(
        self, store: Store, logs: Input | Iterable[Input], root: Path | None, events: MaintenanceLog | None = None
    ) -> list[File]:
        """The files to read. The store itself may lie in a folder of logs, and so may the maintenance log."""
        inside = self.folder.absolute().parts[1:]
        stored = store.last_id(StoredLog)
        files = [file for file in find_files(logs) if file.named or file.folder[: len(inside)] != inside]
        return [_as_recorded(file, root, stored) for file in files if not (events and events.is_file(file))]


def _as_recorded(file: File, root: Path | None, stored: int) -> File:
    """A file under the path that goes on record.

    Data frames are numbered on from the `stored` logs, since an undated log's name gives its order.
    """
    if isinstance(file.content, pl.DataFrame):
        return replace(file, path=f"frame {stored + int(file.path.split()[-1])}")
    if not (file.path + "".join(file.folder)).isascii():  # an old recorder may write names in an encoding of its own
        path, *folder = (os.fsencode(name).decode(errors="backslashreplace") for name in (file.path, *file.folder))
        file = replace(file, path=path, folder=tuple(folder))
    if root and Path(file.path).is_relative_to(root):
        depth = len(root.absolute().parts) - 1
        path = Path(file.path).relative_to(root).as_posix()  # as the browser gave it
        path, *folder = (name.translate(STOOD_FOR) for name in (path, *file.folder[depth:]))
        return replace(file, path=path, folder=tuple(folder), named=True)
    return file
