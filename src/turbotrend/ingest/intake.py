"""From what the user named to each aircraft's logs, in flight order, with every file accounted for."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Generic, TypeVar

from turbotrend.core.errors import Cure
from turbotrend.core.log import Log
from turbotrend.core.mechanical import Sample
from turbotrend.core.profile import Profile
from turbotrend.core.work import Progress
from turbotrend.ingest.batch import Result, RunMapper
from turbotrend.ingest.identity.aircraft import (
    Identity,
    find_duplicates,
    find_overlaps,
    flight_order,
    identify,
)
from turbotrend.ingest.identity.owners import Naming, Owner
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.identity.unit_changes import Levels, find_unit_changes, levels_of
from turbotrend.ingest.logs import Attribution, ParsedLog
from turbotrend.ingest.losses import Loss, sentences, sentences_for_files
from turbotrend.ingest.mechanical.fleet import place_samples, samples_by_aircraft
from turbotrend.ingest.mechanical.placing import stays_in_sheets
from turbotrend.ingest.mechanical.table import SampleTable
from turbotrend.ingest.options import Options
from turbotrend.ingest.profile_choice import ProfileChoice, Profiles
from turbotrend.ingest.profile_reading import read_by_profile
from turbotrend.ingest.sheets.copies import as_copies, merge_copies
from turbotrend.ingest.sheets.events import RowEvent, doubts_in_words, events_in
from turbotrend.ingest.sheets.table import ReadingTable, Row, as_log, checks_of, interleave
from turbotrend.ingest.sources.files import File, Input, find_files, natural_order

T = TypeVar("T")

_MOST_NAMED = 5  # of the files that were passed over


class Outcome(StrEnum):
    ACCEPTED = "accepted"
    DUPLICATE = "duplicate"
    REFUSED = "refused"


@dataclass(frozen=True)
class FileOutcome:
    path: str
    outcome: Outcome
    rows: int
    reason: str | None = None
    notes: list[str] = field(default_factory=list)  # what was assumed, and its losses in words
    losses: list[Loss] = field(default_factory=list)
    aircraft: list[str] = field(default_factory=list)  # that its logs went to
    cure: Cure | None = None  # of a refusal


@dataclass(frozen=True)
class Intake(Generic[T]):
    profiles: dict[str, Profile]  # by aircraft
    files: list[FileOutcome]
    aircraft: dict[str, list[T]]  # in flight order
    notes: list[str]  # for the user: the profiles that the data chose, what was lost, and files passed over
    samples: dict[str, list[Sample]] = field(default_factory=dict)  # by aircraft, which need have no log
    events: dict[str, list[RowEvent]] = field(default_factory=dict)  # that typed readings tell of, by aircraft


@dataclass
class Entry(Generic[T]):
    """One log on its way in."""

    kept: T
    identity: Identity
    levels: Levels
    notes: list[str]
    attribution: Attribution
    path: str = ""
    outcome: Outcome = Outcome.ACCEPTED
    reason: str | None = None
    losses: list[Loss] = field(default_factory=list)
    aircraft: str = ""
    doubt: str = ""  # of whose it is
    recorder: str = ""  # the key of its header
    table: ReadingTable | None = None  # its rows, if they are typed readings
    name: str = ""  # of its file, with its sheet's if there are several

    def give_to(self, owner: Owner) -> str:
        """Give the log to its owner, and return that aircraft. If the owner names none, the log is refused."""
        self.aircraft, self.doubt = owner.aircraft, owner.doubt
        if not owner.aircraft:
            self.outcome, self.reason = Outcome.REFUSED, owner.doubt
        return owner.aircraft

    @property
    def profile(self) -> Profile:
        return self.attribution.profile


def take_in(
    sources: Input | Iterable[Input],
    *,
    keep: Callable[[Log, Profile], T],
    profile: Profiles | None = None,
    map_file: Path | None = None,
    aircraft: str | None = None,
    progress: Progress | None = None,
    map_runs: RunMapper | None = None,
    leave_out: Callable[[File], bool] | None = None,
) -> Intake[T]:
    """Read files, folders, archives and data frames. One that is refused never stops the rest.

    Each Log is given to `keep` in the thread that read it, and then dropped. If `keep` raises `InputError`, the file is
    refused for that reason. For an aircraft that has no `profile`, the data chooses a generic one.
    """
    files = [file for file in find_files(sources) if not (leave_out and leave_out(file))]
    choice = ProfileChoice.for_files(files, profile, aircraft)
    options = choice.options(map_file)
    results = read_entries(files, keep, choice, options, progress, map_runs)
    logs = _by_aircraft(results, choice.naming)
    notes = choice.notes({name: [entry.attribution for entry in entries] for name, entries in logs.items()})
    rows = _merge_tables(logs, notes)
    fleet, events = {}, {}
    for name, entries in logs.items():
        accepted = accepted_in_order(name, entries, options)
        readings = sorted((row for entry in accepted for row in rows.get(id(entry), ())), key=lambda row: row.time)
        fleet[name] = _with_readings(accepted, readings, keep, has_copies=len(entries) > 1)
        events[name], doubtful_remarks = events_in(readings)
        notes += doubts_in_words(doubtful_remarks)
    engines = {name: _engine_positions(entries) for name, entries in logs.items()}
    sampled = results_with_samples(results)
    place_samples(sampled, choice.naming, engines, stays_in_sheets(events), spares=True)
    samples = samples_by_aircraft([result.samples for result in sampled if result.samples])
    outcomes = [outcome_of(result) for result in results if not result.passed_over]
    notes += notes_on_files(outcomes, [result.file.name for result in results if result.passed_over])
    notes += doubts_of_owners(results)
    profiles = {name: logs[name][0].profile for name, kept in fleet.items() if kept}
    profiles |= {name: choice.without_logs(name) for name in samples if name not in profiles}
    return Intake(profiles, outcomes, {name: kept for name, kept in fleet.items() if kept}, notes, samples, events)


def read_entries(
    files: Sequence[File],
    keep: Callable[[Log, Profile], T],
    choice: ProfileChoice,
    options: Options,
    progress: Progress | None = None,
    map_runs: RunMapper | None = None,
) -> list[Result[Entry[T]]]:
    """Read each file by itself, before the logs are set against each other."""

    def enter(parsed: ParsedLog) -> Entry[T]:
        assert parsed.attribution
        identity = identify(parsed.log, parsed.exact)
        kept, levels = keep(parsed.log, parsed.attribution.profile), levels_of(parsed.log, identity)
        entry = Entry(kept, identity, levels, parsed.notes, parsed.attribution, losses=parsed.losses)
        entry.recorder, entry.table, entry.name = parsed.recorder, parsed.table, parsed.log.name
        return entry

    results = read_by_profile(files, choice, options, enter, progress, map_runs)
    for result in results:
        for entry in result.kept:
            entry.path = result.file.path
    return results


def _by_aircraft(results: Sequence[Result[Entry[T]]], naming: Naming) -> dict[str, list[Entry[T]]]:
    """The logs that are not duplicates, under their aircraft."""
    entries = [(result.file, entry) for result in results for entry in result.kept]
    for number, original in duplicates_among([entry for _, entry in entries]).items():
        entry = entries[number][1]
        entry.outcome, entry.reason = Outcome.DUPLICATE, f"the same flight as {entries[original][0].path}"
    logs = defaultdict(list)
    spelled: dict[str, str] = {}
    for file, entry in entries:
        if entry.outcome is Outcome.ACCEPTED and (name := entry.give_to(naming.owner(file.path, entry.identity.tail))):
            entry.aircraft = spelled.setdefault(aircraft_key(name), name)
            logs[entry.aircraft].append(entry)
    return {name: logs[name] for name in sorted(logs, key=natural_order)}


def _engine_positions(entries: Iterable[Entry[T]]) -> set[int]:
    return {signal.engine for entry in entries for signal in entry.identity.signals if signal.engine}


def duplicates_among(entries: Sequence[Entry[T]]) -> dict[int, int]:
    """As `find_duplicates`. Tables of readings that differ at all are left to be merged by row."""
    found = {}
    for number, original in find_duplicates([entry.identity for entry in entries]).items():
        one, other = entries[number].table, entries[original].table
        if not one or (other and one.checksum() == other.checksum()):
            found[number] = original
    return found


def _merge_tables(logs: Mapping[str, list[Entry[T]]], notes: list[str]) -> dict[int, list[Row]]:
    """The rows that count of each table of typed readings, by the `id` of its entry."""
    entries = [entry for own in logs.values() for entry in own if entry.table]
    copies = as_copies((entry.path, entry.aircraft, entry.table) for entry in entries if entry.table)
    merged, rows = merge_copies(list(dict.fromkeys(copies))), {}
    for entry, copy in zip(entries, copies, strict=True):
        rows[id(entry)] = merged.rows[copy].get(entry.aircraft, [])
        if other := merged.clashes.get((copy, entry.aircraft)):
            _refuse_overlap(entry, entry.aircraft, other.path)
        elif not rows[id(entry)] and copy in merged.newer:
            entry.outcome, entry.reason = Outcome.DUPLICATE, f"an older copy of {merged.newer[copy].path}"
    notes += merged.notes
    return rows


def _with_readings(
    entries: list[Entry[T]], rows: list[Row], keep: Callable[[Log, Profile], T], has_copies: bool
) -> list[T]:
    """The recorded logs, with each reading where its own time puts it."""
    if not entries:
        return []
    profile = entries[0].profile
    recorded = [(entry, entry.identity.start or datetime.max) for entry in entries if not entry.table]
    checks = checks_of(rows, profile.channels)
    if len(entries) == 1 and len(checks) == entries[0].identity.rows and not has_copies:
        return [entries[0].kept]  # just as it was read
    steps = interleave(recorded, checks)
    return [keep(as_log(step, profile.channels), profile) if isinstance(step, list) else step.kept for step in steps]


def _refuse_overlap(entry: Entry[T], aircraft: str, other: str) -> None:
    what, fix = f"it overlaps {other}", "give each aircraft its own folder"
    if entry.path == other:
        what, fix = "two of its sheets overlap", "give each a column of tail numbers, or join them into one table"
    entry.outcome = Outcome.REFUSED
    entry.reason = f"{what} in time with different values, so the two can't both be of {aircraft}: {fix}"


def accepted_in_order(aircraft: str, entries: list[Entry[T]], options: Options) -> list[Entry[T]]:
    """One aircraft's logs in flight order, less those that can't be part of its history."""
    recorded = [entry for entry in entries if not entry.table]
    for number, other in find_overlaps([entry.identity for entry in recorded]).items():
        _refuse_overlap(recorded[number], aircraft, recorded[other].path)
    entries = [entry for entry in entries if entry.outcome is Outcome.ACCEPTED]
    entries = [entries[number] for number in flight_order([(entry.path, entry.identity.start) for entry in entries])]
    channels = entries[0].profile.channels if entries else {}
    density_known = options.mapping.knows_density
    for number, reason in find_unit_changes([e.levels for e in entries], channels, density_known).items():
        entries[number].outcome, entries[number].reason = Outcome.REFUSED, reason
    return [entry for entry in entries if entry.outcome is Outcome.ACCEPTED]


def outcome_of(result: Result[Entry[T]]) -> FileOutcome:
    """What became of a file. One with several logs is refused if any is, and a duplicate only if all are."""
    if result.problem:
        return FileOutcome(result.file.path, Outcome.REFUSED, 0, str(result.problem), cure=result.problem.cure)
    if result.samples:
        of_logs = outcome_of(replace(result, samples=None)) if result.kept else None
        return _outcome_of_samples(of_logs, result.file, result.samples)
    deciding = min(result.kept, key=lambda e: (Outcome.REFUSED, Outcome.ACCEPTED, Outcome.DUPLICATE).index(e.outcome))
    rows = sum(entry.identity.rows for entry in result.kept)
    notes = list(dict.fromkeys(note for entry in result.kept for note in entry.notes))
    losses = losses_of(result.kept)
    aircraft = list(dict.fromkeys(entry.aircraft for entry in result.kept if entry.outcome is Outcome.ACCEPTED))
    notes += sentences(losses)
    return FileOutcome(result.file.path, deciding.outcome, rows, deciding.reason, notes, losses, aircraft)


def losses_of(entries: Sequence[Entry[T]]) -> list[Loss]:
    """A file's losses, each once. All the logs of a table repeat its losses, but two sheets' are their own."""
    by_table: dict[str, Counter[Loss]] = defaultdict(Counter)
    for entry in entries:
        if entry.losses:
            by_table[entry.name] |= Counter(entry.losses)
    return [loss for losses in by_table.values() for loss in losses.elements()]


def results_with_samples(results: Sequence[Result[Entry[T]]]) -> list[Result[Entry[T]]]:
    """The results whose samples count. A daily sheet that is refused may be another aircraft's, with its samples."""
    return [each for each in results if each.samples and all(e.outcome is not Outcome.REFUSED for e in each.kept)]


def _outcome_of_samples(of_logs: FileOutcome | None, file: File, table: SampleTable) -> FileOutcome:
    """What became of a file with samples. `of_logs` is what became of its logs, if it has any."""
    if of_logs and of_logs.outcome is Outcome.REFUSED:
        return of_logs
    outcome, reason = Outcome.ACCEPTED, None
    if table.problem:
        outcome = Outcome.REFUSED
        reason = f"its readings are taken, but not its samples: {table.problem}" if of_logs else table.problem
    elif table.adds_nothing and of_logs:
        outcome, reason = of_logs.outcome, of_logs.reason
    elif table.adds_nothing:
        outcome, reason = Outcome.DUPLICATE, "its samples are there already, or were taken out"
    base = of_logs or FileOutcome(file.path, outcome, table.rows)
    sampled = [] if table.adds_nothing else [str(sample.aircraft) for sample in table.samples]
    return replace(
        base,
        outcome=outcome,
        reason=reason,
        notes=[*base.notes, *table.notes, *sentences(table.losses)],
        losses=[*base.losses, *table.losses],
        aircraft=list(dict.fromkeys([*base.aircraft, *sampled])),
    )


def doubts_of_owners(results: Sequence[Result[Entry[T]]]) -> list[str]:
    """A note on the logs that were taken for an aircraft's, though they may be another's."""
    taken = (entry for result in results for entry in result.kept if entry.outcome is Outcome.ACCEPTED)
    return list(dict.fromkeys(f"{e.doubt} They are taken for {e.aircraft}'s logs." for e in taken if e.doubt))


def notes_on_files(outcomes: Sequence[FileOutcome], passed_over: Sequence[str]) -> list[str]:
    """What was lost of the files that were used, and which were passed over."""
    notes = sentences_for_files({file.path: file.losses for file in outcomes if file.outcome is Outcome.ACCEPTED})
    if passed_over:
        named, others = passed_over[:_MOST_NAMED], passed_over[_MOST_NAMED:]
        more = f" and {len(others)} more" if others else ""
        notes.append(f"Passed over, as not logs: {', '.join(named)}{more}.")
    return notes
