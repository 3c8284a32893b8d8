"""A fleet that remembers: add each day's logs to a store, record maintenance, and review alerts."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Self

import polars as pl
from sqlalchemy import func, select

from turbotrend.api import upkeep
from turbotrend.api.arguments import checked, checked_methods
from turbotrend.api.fleet_logs import STOOD_FOR, FleetLogs
from turbotrend.api.upkeep import Warn, log_warning, mending, self_mending
from turbotrend.assessment.results import Analysis
from turbotrend.core.errors import InputError
from turbotrend.core.profile import MonitorMethod, Profile
from turbotrend.core.results import ResultTable
from turbotrend.core.work import Progress, silent
from turbotrend.expert.states import Outlook
from turbotrend.fleet import audit, comparing, export, maintenance, reviewing, views
from turbotrend.fleet.cache import chain, updating
from turbotrend.fleet.check import Checked
from turbotrend.fleet.db import backups
from turbotrend.fleet.db.damage import DamagedCacheError
from turbotrend.fleet.db.database import Database
from turbotrend.fleet.db.files import FileStore
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import (
    PROGRAM,
    ReviewState,
    StoredAlert,
    StoredEvent,
    StoredLog,
    StoredNote,
    StoredReading,
)
from turbotrend.fleet.imports import importing, outcomes, reading_changes, rereading
from turbotrend.fleet.imports.events import GivenEvents
from turbotrend.fleet.imports.readings import Values
from turbotrend.fleet.imports.samples import remove_samples
from turbotrend.fleet.records import profiles, serials
from turbotrend.fleet.records.cases import find_cases
from turbotrend.fleet.records.inputs import When, choice
from turbotrend.fleet.records.installations import installations
from turbotrend.fleet.records.readings import typed_readings
from turbotrend.fleet.records.recorders import Answers
from turbotrend.fleet.results import (
    Added,
    AuditFile,
    Case,
    EngineFile,
    Installation,
    ProfileInUse,
    QueriedReading,
    SerialNumber,
    Standing,
    Stint,
    TypedReading,
)
from turbotrend.ingest.maintenance.log import MaintenanceLog
from turbotrend.ingest.profile_choice import OneProfile, Profiles
from turbotrend.ingest.profiles import Layer
from turbotrend.ingest.sources.files import File, Input, find_files
from turbotrend.monitor.traces import Trace


@checked_methods
@self_mending
class Fleet(FleetLogs):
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

    @property
    def today(self) -> datetime:
        return self._today or datetime.now()

    def profile_of(self, aircraft: str) -> Profile:
        """An aircraft that is not in the store has the whole fleet's, if there is one, or else a generic one."""
        with self._reading() as store:
            return store.profile_of(aircraft)

    def methods(self) -> list[MonitorMethod]:
        """By which its engines are watched: just one, unless their profiles name different ones."""
        with self._reading() as store:
            return sorted({store.profile_of(name).method for name in store.names() or [""]})

    def profiles(self) -> ResultTable[ProfileInUse]:
        """Each that some aircraft has."""
        with self._reading() as store:
            return ResultTable(profiles.in_use(store), ProfileInUse)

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
            last_alert = store.session.scalar(select(func.max(StoredAlert.id))) or 0
            notes = rereading.answer(store, answers, by, progress) if answers else []
            added = importing.add(store, files, options)
            notes += rereading.mend_rolled_over(store, added.aircraft, by, progress)
            if notes:  # stored logs were read again, which may have raised alerts too
                raised = find_cases(store, StoredAlert.id > last_alert)
                added = replace(added, notes=list(dict.fromkeys(notes + added.notes)), raised=raised)
            return outcomes.keep(store, added) if files else added

    def add_reading(self, aircraft: str, when: When | None, values: Values, *, by: str, ask: bool = False) -> Added:
        """One steady reading, or one engine's, or an oil top-up by itself.

        `values` are named as a log's columns are, such as "tgt 1", "OAT (°F)" or "remark". With no unit in its name, a
        value is in its channel's canonical unit. Blank ones are left out. With `ask`, a reading that would be queried
        is not stored: a `QueriedError` has the questions.
        """
        with self._writing() as store:
            return reading_changes.add(store, aircraft, when or self.today, values, self.today, by, ask)

    def correct_reading(
        self,
        reading_id: int,
        values: Values | None = None,
        *,
        when: When | None = None,
        aircraft: str | None = None,
        by: str,
        why: str = "",
    ) -> list[str]:
        """Change some of a reading's values, its time or its aircraft, and return any notes.

        A value with no unit in its name is in the unit that the reading was typed in. None makes it blank.
        """
        with self._writing() as store:
            return reading_changes.correct(store, reading_id, values or {}, when, aircraft, self.today, by, why)

    def remove_reading(self, reading_id: int, *, by: str, why: str) -> list[str]:
        """Leave it out of the analysis, even if its sheet is added again. It stays on record. Returns any notes."""
        with self._writing() as store:
            return reading_changes.remove(store, reading_id, by, why)

    def restore_reading(self, reading_id: int, *, by: str, why: str) -> list[str]:
        """Bring a removed reading back into the analysis, and return any notes."""
        with self._writing() as store:
            return reading_changes.restore(store, reading_id, by, why)

    def reading(self, reading_id: int) -> TypedReading:
        """As it now stands, with its corrections."""
        with self._reading() as store:
            number = store.get(StoredReading, reading_id, "reading").id
            return next(typed_readings(store, StoredReading.id == number))

    def readings(self, aircraft: str | None = None, time: datetime | None = None) -> ResultTable[TypedReading]:
        """In time order, with those that were removed; or only those of one `time`."""
        with self._reading() as store:
            own = [StoredReading.aircraft == store.aircraft(aircraft).name] if aircraft else []
            return ResultTable(typed_readings(store, *own, *[StoredReading.time == time] * bool(time)), TypedReading)

    def queries(self, aircraft: str) -> ResultTable[QueriedReading]:
        """The typed entries that are to be checked, in time order."""
        with self._reading() as store:
            return ResultTable(views.queries(store, aircraft), QueriedReading)

    def remove_log(self, *log_ids: int, by: str, why: str) -> list[str]:
        """Take logs out, a sheet with all that it changed, and return any notes. `let_back` undoes it."""
        with self._writing() as store:
            return importing.remove(store, log_ids, by, why)

    def remove_samples(self, table: str, aircraft: str | None = None, *, by: str, why: str) -> int:
        """Take out the samples that a file of this name brought, and return how many. Adding it brings them back."""
        with self._writing() as store:
            return remove_samples(store, table, [aircraft] if aircraft else [], by, why)

    def record(
        self,
        kind: str,
        engine: str,
        when: When | None = None,
        *,
        by: str,
        note: str = "",
        serial: str | None = None,
        learn: int | None = None,
        moved: bool | None = None,
    ) -> StoredEvent:
        """Record an event on an engine, or on all of an aircraft's.

        Args:
            kind: One of `EventKind`. A change of engine, module or sensor, or a `rebaseline`, starts a new baseline.
            when: A date will do. By default now; but `installed` names the engine that is there, for all its stay.
            serial: Of the engine that is there afterwards.
            learn: How many logs the new baseline is to be learned from.
            moved: Whether the `serial` is meant to come from another position, which then learns a new baseline too.
                By default that is refused if that position has flown since. `effects` tells of it.
        """
        with self._writing() as store:
            return maintenance.record(store, kind, engine, when, self.today, by, note, serial, learn, moved)

    def effects(self, event_id: int) -> list[str]:
        """In sentences, what an event means for which engine is where."""
        with self._reading() as store:
            return serials.effects(store, store.get(StoredEvent, event_id, "event"))

    def undo(self, event_id: int, *, by: str, why: str) -> StoredEvent:
        """Take an event back. If it started a baseline, the old one returns, and so do its alerts."""
        with self._writing() as store:
            return maintenance.undo(store, event_id, by, why)

    def review(
        self, alert_id: int, verdict: str, *, by: str, why: str = "", cause: str | None = None, seen: str | None = None
    ) -> Case:
        """Mark an alert "acknowledged", "confirmed" with its `cause`, or "dismissed" or "reopened" with `why`.

        Give the case's `revision` as `seen`, and the review is refused if the alert has changed or been reviewed since.
        """
        with self._writing() as store:
            reviewing.review(store, alert_id, verdict, by, why, cause, seen)
            return find_cases(store, StoredAlert.id == alert_id)[0]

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
            return importing.set_profile(store, profile, names, by, progress)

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

    def ranked(self, aircraft: str | None = None) -> ResultTable[Standing]:
        """Every engine, most in need of attention first."""
        with self._reading() as store:
            return ResultTable(comparing.ranked(store, self.today, aircraft), Standing)

    def engine(self, engine: str) -> EngineFile:
        """All that is known of one engine position, such as "AC07/2"."""
        with self._reading() as store:
            file = views.engine_file(store, engine, self.today)
            return replace(file, engine=comparing.compared(store, [file.engine], self.today)[0])

    def flight(self, engine: str, number: int) -> Trace:
        """Measured against expected. `number` is the flight's place among the engine's, from 0."""
        with self._reading() as store:
            return views.flight_trace(store, *store.engine(engine), number)

    def status(self, aircraft: str | None = None, *, compare: bool = True) -> Analysis:
        """What `analyze` would give, with reviews and events counted in. It reads every engine's whole history.

        To `compare` an engine that is still learning, it reads the whole fleet's list too.
        """
        with self._reading() as store:
            found = views.analysis(store, aircraft, self.today, traces=False)
            return replace(found, engines=comparing.compared(store, found.engines, self.today)) if compare else found

    def report(self, aircraft: str | None = None) -> Analysis:
        """The same, with each alert's flight traced."""
        with self._reading() as store:
            found = views.analysis(store, aircraft, self.today, traces=True)
            return replace(found, engines=comparing.compared(store, found.engines, self.today))

    def history(self, serial: str) -> ResultTable[Stint]:
        """An engine's time on each airframe, in order."""
        with self._reading() as store:
            return ResultTable(views.history(store, serial, self.today), Stint)

    def audit(self, serial: str, since: When | None = None, until: When | None = None) -> AuditFile:
        """All that is on record of one engine, for an auditor. A bare date counts as that whole day."""
        with self._reading() as store:
            return audit.audit_file(store, serial, since, until, self.today)

    def serials(self) -> ResultTable[SerialNumber]:
        """Every engine's serial number and where it is, and then the engines that have none on record."""
        with self._reading() as store:
            return ResultTable(serials.serial_numbers(store), SerialNumber)

    def installations(self) -> ResultTable[Installation]:
        """Which engine was at which position, and when."""
        with self._reading() as store:
            return ResultTable(installations(store), Installation)

    def case(self, alert_id: int) -> Case:
        """One alert, with its reviews."""
        with self._reading() as store:
            return find_cases(store, StoredAlert.id == store.get(StoredAlert, alert_id, "alert").id)[0]

    def cases(self, everything: bool = False, state: str | None = None) -> ResultTable[Case]:
        """The alerts that are open, on a removed engine too; with `everything`, all that were ever raised.

        With a `state`, such as "dismissed", all that are in it, open or not.
        """
        with self._reading() as store:
            if state is not None:
                wanted = choice(ReviewState, state, "state")
                return ResultTable((case for case in find_cases(store) if case.state is wanted), Case)
            pending = StoredAlert.active.is_(True) | StoredAlert.left_with.is_not(None)
            return ResultTable(find_cases(store) if everything else find_cases(store, pending), Case)

    def causes(self, alert_id: int | None = None) -> dict[str, str]:
        """The known causes, or those that suit one alert, with their names for people. Any other may be given too."""
        with self._reading() as store:
            return reviewing.fleet_causes(store) if alert_id is None else reviewing.causes_to_offer(store, alert_id)

    def events(self, aircraft: str | None = None) -> ResultTable[StoredEvent]:
        """In time order, with those that were undone."""
        with self._reading() as store:
            own = [StoredEvent.aircraft == store.aircraft(aircraft).name] if aircraft else []
            query = select(StoredEvent).where(*own).order_by(StoredEvent.time, StoredEvent.id)
            return ResultTable(store.session.scalars(query), StoredEvent)

    def notes(self) -> ResultTable[StoredNote]:
        """What upgrades have done to the store as a whole, oldest first. An alert's own notes are in its `Case`."""
        with self._reading() as store:
            return ResultTable(store.notes(), StoredNote)

    def logs(self, aircraft: str | None = None, limit: int | None = None, offset: int = 0) -> ResultTable[StoredLog]:
        """The last added first, with those that were removed."""
        with self._reading() as store:
            own = [StoredLog.aircraft == store.aircraft(aircraft).name] if aircraft else []
            query = select(StoredLog).where(*own).order_by(StoredLog.id.desc()).limit(limit).offset(offset)
            return ResultTable(store.session.scalars(query), StoredLog)

    def original(self, log_id: int) -> tuple[str, Path]:
        """The name that a log's file came under, and where its copy is."""
        with self._reading() as store:
            log = store.get(StoredLog, log_id, "log")
        return Path(log.path).name.removesuffix(".gz"), self._files.checked_path(log.original, log.path)

    def outlook(self, hours: int = 100) -> Outlook:
        """The Markov chain of engine states, and the chance of a fault within `hours` of running."""
        with self._reading() as store:
            return chain.outlook(store, hours)

    def export(self, table: str, engine: str | None = None, *, metric: bool = False) -> str:
        """As CSV, of all or a part: engines, flights, trends, checks, alerts, reviews, events, logs, samples or usage.

        Values are in the units of the logs, or else in `metric` ones, as in the JSON.
        """
        with self._reading() as store:
            return export.export(store, table, engine, self.today, metric)

    @mending
    def _bring_up_to_date(self, progress: Progress | None) -> None:
        with self._reading() as store:
            if not updating.is_outdated(store):
                _check_cache(store)
                return
        with self._database.writing() as session:
            if updating.is_outdated(store := Store(session, self._files)):  # unless another process was quicker
                self.upgrade_notes += updating.rebuild(store, progress)
                rereading.find_recorders(store)

    def _files_in(
        self, store: Store, logs: Input | Iterable[Input], root: Path | None, events: MaintenanceLog | None = None
    ) -> list[File]:
        own, stored = self.folder.absolute().parts[1:], store.session.scalar(select(func.max(StoredLog.id))) or 0
        files = [file for file in find_files(logs) if file.named or file.folder[: len(own)] != own]  # it may lie there
        return [_shown(file, root, stored) for file in files if not (events and events.is_file(file))]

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
            _check_cache(store)
            yield store
            updating.count_rows(store)


def backup(folder: str | Path, target: str | Path, progress: Progress | None = None, warn: Warn = log_warning) -> int:
    """As `Fleet.backup`, with no need to open the store: it may be in any format, and is not migrated."""
    with closing(Database(Path(folder))) as database:
        files, damage = upkeep.back_up(database, Path(target), progress)
    upkeep.tell(damage, warn)
    return files


def restore(
    backup: str | Path, folder: str | Path, progress: Progress | None = None, warn: Warn = log_warning
) -> Fleet:
    """Make a store from a backup, in a folder that is new or empty, and open it."""
    backups.restore(Path(backup), Path(folder), progress or silent)
    return Fleet(folder, progress=progress, warn=warn)


def _check_cache(store: Store) -> None:
    if updating.has_lost_rows(store):
        raise DamagedCacheError


def _shown(file: File, root: Path | None, stored: int) -> File:
    """Data frames are numbered on from the stored logs, since an undated log's name gives its order."""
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
