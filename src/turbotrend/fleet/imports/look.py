"""A look at files before they are added: whose each would be, and what each column would be taken for."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import func, select

from turbotrend.core.channels import Channel
from turbotrend.core.errors import Cure, InputError
from turbotrend.core.profile import Profile
from turbotrend.core.results import BaseResult
from turbotrend.fleet.db.store import NotFoundError, Store
from turbotrend.fleet.db.tables import StoredLog, StoredRecorder
from turbotrend.fleet.imports.admission import overlaps_stored, preview_admission
from turbotrend.fleet.imports.importing import ImportOptions, ImportPlan, plan_import
from turbotrend.fleet.imports.recognising import keep_out
from turbotrend.fleet.imports.rereading import map_of_log, original_of
from turbotrend.fleet.records import profiles, recorders
from turbotrend.fleet.records.recorders import Answers
from turbotrend.ingest.batch import Result
from turbotrend.ingest.column_guide import ColumnReading, column_guide, recorder_in
from turbotrend.ingest.identity.aircraft import find_overlaps
from turbotrend.ingest.identity.owners import NamedBy, Naming, Owner, log_key
from turbotrend.ingest.identity.paths import aircraft_key, is_plain
from turbotrend.ingest.intake import Entry, FileOutcome, Outcome, losses_of, outcome_of, read_entries
from turbotrend.ingest.losses import Loss, LossKind, sentences_for_files
from turbotrend.ingest.options import Options
from turbotrend.ingest.problems import DateOrderError
from turbotrend.ingest.sources.files import File, natural_order

LOGS_TRIED = 20  # of a recorder's latest, for one whose original is sound

Read = Result[Entry[None]]


@dataclass(frozen=True)
class LikeLogs:
    """Logs that go to one aircraft for one reason."""

    aircraft: str  # empty if there is no telling
    named_by: NamedBy
    is_new: bool  # to the store
    doubt: str
    must_ask: bool  # the aircraft is no more than a stand-in
    logs: list[str]  # their paths; a tail number in the log follows in brackets
    first: datetime | None  # of their starts, or of a sheet's readings
    last: datetime | None


@dataclass(frozen=True)
class RefusedFiles:
    reason: str  # of the first file
    files: list[str]
    cure: Cure | None = None


@dataclass(frozen=True)
class Recorder(BaseResult):
    """The logs that have one header."""

    key: str
    id: int | None  # None until it is on record
    example: str  # the file that the columns' cells are from
    stored: dict[str, int]  # how many of its logs each aircraft has
    answers: dict[str, Any]  # the tables of a map file
    columns: list[ColumnReading]
    files: int = 0  # this and what follows are of the files that are looked at
    problems: Sequence[RefusedFiles] = ()
    notes: Sequence[str] = ()  # what is assumed, mended or left out
    asks_date_order: bool = False
    unread: Sequence[str] = ()  # the headers of columns that are not read, and may be an engine's


@dataclass(frozen=True)
class Preview(BaseResult):
    groups: list[LikeLogs]
    recorders: list[Recorder]
    readable: int  # files
    others: list[FileOutcome]  # the duplicates, and what holds no table
    notes: list[str]
    may_correct: bool = False  # they hold a sheet of readings, of an aircraft that the store has


def look(
    store: Store, files: Sequence[File], options: ImportOptions, drafts: Mapping[str, Answers], of_new: Profile | None
) -> Preview:
    """Say what an import would do, and store nothing.

    `drafts` are answers to try, by the recorder's key, and `of_new` is the profile for aircraft that are new.
    """
    notes: list[str] = []
    plan = plan_import(store, files, options, {}, notes)
    choice = replace(plan.choice, fleet_profile=of_new or plan.choice.fleet_profile)
    plan = plan._replace(choice=choice, options=recorders.with_answers(store, plan.options, drafts))
    results = read_entries(plan.to_read, lambda log, profile: None, choice, plan.options, options.progress)
    results = [result for result in results if not result.passed_over]
    keep_out(plan.recognised.staying_out, results)
    preview_admission(store, results, plan.options, choice.naming)
    by_recorder, tables, others = defaultdict(list), [], list(plan.recognised.outcomes.values())
    for result in results:
        outcome = outcome_of(result)
        keys = [entry.recorder for entry in result.kept] or [recorder_in(result.file) or ""]
        if outcome.outcome is Outcome.DUPLICATE or keys == [""]:
            others.append(outcome)
            continue
        tables.append(result)
        for key in dict.fromkeys(keys):
            by_recorder[key].append(result)
    found = [_recorder(store, plan, key, own, drafts) for key, own in by_recorder.items()]
    readable = sum(outcome_of(result).outcome is Outcome.ACCEPTED for result in tables)
    sheets = {entry.attribution.aircraft for result in tables for entry in result.kept if entry.table}
    sheets |= {each.aircraft or "" for result in tables if result.samples for each in result.samples.samples}
    may_correct = any(aircraft_key(name) in choice.naming.known for name in sheets)
    return Preview(list(_groups(store, tables, choice.naming)), found, readable, others, notes, may_correct)


def stored_recorders(store: Store, number: int | None = None) -> list[Recorder]:
    """The recorders whose logs are stored, or the one with this number, each with its latest log's columns.

    A log whose original is lost is passed over. With none left, a recorder is listed without its columns.
    """
    rows = recorders.by_key(store).values() if number is None else [store.get(StoredRecorder, number, "recorder")]
    choice, found = profiles.choice(store, {}, Naming()), []
    for row in rows:
        query = select(StoredLog.id).where(StoredLog.recorder == row.key)
        query = query.order_by(StoredLog.place.is_(None), StoredLog.id.desc()).limit(LOGS_TRIED)
        if logs := [store.get(StoredLog, each, "log") for each in store.session.scalars(query).all()]:
            log, columns = logs[0], []
            asked_for = None if number is None else log  # so that its damage is named
            if sound := next((each for each in logs if _can_be_read_again(store, each)), asked_for):
                log, told = sound, recorders.with_answers(store, choice.options(map_of_log(store, sound)))
                options = Options.of(store.profile_of(log.aircraft), told.mapping)
                columns = column_guide(original_of(store, log), row.key, options)
            found.append(Recorder(row.key, row.id, log.name, _stored(store, row.key), row.answers, columns))
    if number is not None and not found:
        raise NotFoundError(f"the store has no log of recorder {number}")
    return found


def channels(store: Store) -> dict[str, Channel]:
    """Every channel that a column may be said to be."""
    return profiles.choice(store, {}, Naming()).options(None).vocabulary.channels


def _can_be_read_again(store: Store, log: StoredLog) -> bool:
    return all(map(store.files.is_sound, filter(None, (log.original, log.map_file))))


def _stored(store: Store, key: str) -> dict[str, int]:
    query = select(StoredLog.aircraft, func.count()).where(StoredLog.recorder == key, StoredLog.place.is_not(None))
    counts = dict(store.session.execute(query.group_by(StoredLog.aircraft)).all())
    return {name: counts[name] for name in sorted(counts, key=natural_order)}


def _recorder(store: Store, plan: ImportPlan, key: str, results: list[Read], drafts: Mapping[str, Answers]) -> Recorder:
    row = recorders.by_key(store).get(key)
    entries = [entry for result in results for entry in result.kept if entry.recorder == key]
    example = max(results, key=lambda result: (bool(result.kept), result.file.size))
    own_profiles = {entry.profile.key: entry.profile for entry in example.kept}.values()
    ways = [Options.of(profile, plan.options.mapping) for profile in own_profiles] or [plan.options]
    losses, problems = defaultdict[str, list[Loss]](list), defaultdict[str, list[FileOutcome]](list)
    for result in results:
        own = [entry for entry in result.kept if entry.recorder == key]
        losses[result.file.path] += [*losses_of(own), *(result.samples.losses if result.samples else ())]
    for file in (file for file in map(outcome_of, results) if file.outcome is Outcome.REFUSED):
        problems[kind_of_reason(str(file.reason))].append(file)
    assumed = {kind_of_reason(note): note for entry in entries for note in entry.notes}
    try:
        # A mixed fleet's sheet may have torque in psi, which only its turboprop's profile reads.
        guides = [column_guide(example.file, key, options) for options in ways]
        columns = [max(column, key=lambda each: each.is_read) for column in zip(*guides, strict=True)]
    except InputError:  # its problem says why
        columns = []
    return Recorder(
        key=key,
        id=row.id if row else None,
        example=example.file.name,
        stored=_stored(store, key),
        answers=dict(drafts.get(key, row.answers if row else {})),
        columns=columns,
        files=len(results),
        problems=[
            RefusedFiles(str(own[0].reason), [file.path for file in own], own[0].cure) for own in problems.values()
        ],
        notes=[*sentences_for_files(losses), *assumed.values()],
        asks_date_order=any(isinstance(result.problem, DateOrderError) for result in results),
        unread=sorted({loss.column for own in losses.values() for loss in own if loss.kind is LossKind.UNREAD_COLUMN}),
    )


def kind_of_reason(reason: str) -> str:
    """A key that is the same for reasons that differ only in their figures, or in the file that they name."""
    return re.sub(r"\S*\d\S*", "", re.split(r"(?<=same flight as)|(?<=already stored)|(?<=it overlaps)", reason)[0])


def _groups(store: Store, results: Sequence[Read], naming: Naming) -> Iterator[LikeLogs]:
    """Group the logs by their owner. A file that can't be read yet is placed by its path alone."""
    groups: dict[Owner, dict[str, list[Entry[None]]]] = defaultdict(lambda: defaultdict(list))
    spelt: dict[str, str] = {}
    for result in results:
        accepted = [entry for entry in result.kept if entry.outcome is Outcome.ACCEPTED]
        tails = [entry.identity.tail for entry in accepted] or [None]
        if result.samples and not result.kept:  # a serial number places its sample by itself
            tails = [each.aircraft for each in result.samples.samples if each.aircraft or not each.serial]
        for tail in dict.fromkeys(tails):
            owner = _owner_with_doubt(naming, result.file.path, tail)
            owner = owner._replace(aircraft=spelt.setdefault(aircraft_key(owner.aircraft), owner.aircraft))
            groups[owner][log_key(result.file.path, tail)] += [e for e in accepted if e.identity.tail == tail]
    for owner in sorted(groups, key=lambda owner: (natural_order(owner.aircraft), owner.series, owner.doubt)):
        identities = [entry.identity for own in groups[owner].values() for entry in own]
        starts = [identity.start for identity in identities if identity.start]
        is_new = aircraft_key(owner.aircraft) not in naming.known
        is_stand_in = is_new and bool(owner.aircraft) and owner.named_by is NamedBy.FOLDER and is_plain(owner.aircraft)
        doubt = owner.doubt
        if is_stand_in and not doubt:
            doubt = f"Only the folder's name, {owner.aircraft}, says whose they are."
        recorded = [e.identity for own in groups[owner].values() for e in own if not e.table]
        if not is_new and (clashes := sum(overlaps_stored(store, owner.aircraft, each) for each in recorded)):
            doubt = (
                f"{owner.aircraft} has stored logs of the same time as {clashes:,} of them, which will be refused "
                f"unless the readings agree. {doubt}"
            ).strip()
        if overlaps := find_overlaps(recorded):
            doubt = f"{len(overlaps):,} of them overlap in time, so they are not all one aircraft's. {doubt}".strip()
        starts += [time for own in groups[owner].values() for e in own if e.table for time in e.table.last_times(1)]
        first, last = min(starts, default=None), max(starts, default=None)
        must_ask = is_stand_in or bool(owner.series)
        yield LikeLogs(owner.aircraft, owner.named_by, is_new, doubt, must_ask, list(groups[owner]), first, last)


def _owner_with_doubt(naming: Naming, path: str, tail: str | None) -> Owner:
    """A log's owner, with a doubt if one aircraft was named for all the files and this log gives another."""
    owner, own = naming.owner(path, tail), replace(naming, aircraft=None).owner(path, tail)
    if own.named_by in (NamedBy.TAIL, NamedBy.FILE) and aircraft_key(own.aircraft) != aircraft_key(owner.aircraft):
        return owner._replace(doubt=f"By {own.named_by}, they are {own.aircraft}'s.")
    return owner
