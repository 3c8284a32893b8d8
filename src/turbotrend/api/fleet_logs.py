"""The part of `Fleet` that looks after its logs: a look before they are added, recorders, and putting slips right."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from sqlalchemy import select

from turbotrend.core.channels import Channel
from turbotrend.core.results import ResultTable
from turbotrend.core.settings import read_toml
from turbotrend.core.work import Progress
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredLog, StoredRecorder
from turbotrend.fleet.imports import importing, look, moving, outcomes, rereading
from turbotrend.fleet.imports.look import Preview, Recorder
from turbotrend.fleet.imports.outcomes import PastImport
from turbotrend.fleet.records import profiles
from turbotrend.fleet.records.inputs import When
from turbotrend.fleet.records.recorders import Answers
from turbotrend.fleet.results import Added, LogCount
from turbotrend.ingest.profiles import load_profile
from turbotrend.ingest.sources.files import File, Input

# Under a `root`, a character that Windows refuses in a name is written as one for private use, and is shown as it was.
STAND_INS = {ord(letter): 0xF000 + ord(letter) for letter in '<>"|?*'}
STOOD_FOR = {stand_in: letter for letter, stand_in in STAND_INS.items()}


class FleetLogs(ABC):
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
            aircraft=aircraft, loose=bool(root), progress=progress, chosen=aircraft_of or {}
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
            return ResultTable(moving.count_logs(store), LogCount)

    def find_logs(
        self, aircraft: str, *, named: str | None = None, since: When | None = None, until: When | None = None
    ) -> ResultTable[StoredLog]:
        """As `logs`, but only those whose path holds `named` and that start between two dates, which are included."""
        with self._reading() as store:
            query = select(StoredLog).filter_by(aircraft=store.aircraft(aircraft).name).order_by(StoredLog.id.desc())
            return ResultTable(moving.matching(store.session.scalars(query), named, since, until), StoredLog)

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

    @abstractmethod
    def _files_in(self, store: Store, logs: Input | Iterable[Input], root: Path | None) -> list[File]: ...

    @abstractmethod
    def _reading(self) -> AbstractContextManager[Store]: ...

    @abstractmethod
    def _writing(self) -> AbstractContextManager[Store]: ...
