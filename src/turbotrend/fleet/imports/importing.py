"""Adding files to a store. An import is one transaction: it is done whole, or not at all."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from turbotrend.core.profile import MonitorMethod
from turbotrend.core.work import Progress
from turbotrend.fleet.cache.replay import rewind
from turbotrend.fleet.cache.updating import noting_new_baselines, update
from turbotrend.fleet.cache.work_changes import WorkSnapshot
from turbotrend.fleet.db.files import ORIGINALS, content_name
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import PROGRAM, Removal, StoredAircraft, StoredAlert, StoredEvent, StoredLog
from turbotrend.fleet.imports import merging, placing, profile_changes
from turbotrend.fleet.imports.admission import NewLog, admit
from turbotrend.fleet.imports.arrivals import Arrivals, receive
from turbotrend.fleet.imports.corrections import ReadingEditor
from turbotrend.fleet.imports.events import GivenEvents, new_events
from turbotrend.fleet.imports.method import change_method
from turbotrend.fleet.imports.naming import naming_in
from turbotrend.fleet.imports.recognising import Recognised, keep_out, recognise
from turbotrend.fleet.imports.remaking import mend_copies
from turbotrend.fleet.imports.samples import enter_samples
from turbotrend.fleet.imports.stamps import Originals, keep_stamps, name_originals
from turbotrend.fleet.imports.wording import notes_on_new_aircraft
from turbotrend.fleet.records import baselines, cases, profiles, recorders
from turbotrend.fleet.records.alerts import Change, ChangeKind, merge_changes
from turbotrend.fleet.records.inputs import check_learn, checked_text
from turbotrend.fleet.results import Added
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.intake import Outcome, doubts_of_owners, notes_on_files, outcome_of
from turbotrend.ingest.options import Options
from turbotrend.ingest.profile_choice import OneProfile, ProfileChoice, Profiles, by_pattern
from turbotrend.ingest.sources.files import File, natural_order


@dataclass(frozen=True)
class ImportOptions:
    learn: int | None = None
    aircraft: str | None = None
    profile: Profiles | None = None
    map_file: Path | None = None
    refuse_unnamed: bool = False  # a log that nothing names is refused, and not put under a stand-in name
    progress: Progress | None = None
    from_form: bool = False  # so that the map, which is for recorders' files, does not apply
    events: GivenEvents | None = None
    chosen: Mapping[str, str] = field(default_factory=dict)  # the aircraft of single logs: see `Naming.chosen`
    by: str = PROGRAM  # to whom a sheet's corrections are put down
    method: MonitorMethod | None = None  # for the whole store, from now on


class ImportPlan(NamedTuple):
    """What is settled before any file is read."""

    choice: ProfileChoice
    options: Options
    originals: Originals
    recognised: Recognised
    to_read: list[File]


def plan_import(
    store: Store, files: Sequence[File], options: ImportOptions, named: Mapping[str, int], notes: list[str]
) -> ImportPlan:
    """Settle how files are to be read, and write nothing. `named` are profiles on record, by pattern."""
    aircraft = checked_text(options.aircraft, "the aircraft's name", needed=False) or None
    naming = naming_in(store, files, aircraft, options.chosen, options.refuse_unnamed)
    choice = profiles.choice(store, named, naming)
    map_file = options.map_file or (_last_map(store, notes) if files and not options.from_form else None)
    reading = choice.options(map_file)
    new_map = _stored_name(options.map_file) if options.map_file else None

    def is_wanted(removed: StoredLog) -> bool:
        """Whether a removed log is to be read anew, as it is when it is given another aircraft or another map."""
        is_anothers = aircraft and naming.known.get(aircraft_key(aircraft)) != removed.aircraft
        return bool(is_anothers or (options.map_file and new_map != removed.map_file))

    originals = name_originals(store, files)
    recognised = recognise(store, files, originals.names, is_wanted, by_name=not options.refuse_unnamed)
    to_read = [file for file in files if file.path not in recognised.outcomes]
    return ImportPlan(
        choice, reading if options.from_form else recorders.with_answers(store, reading), originals, recognised, to_read
    )


def add(store: Store, files: Sequence[File], options: ImportOptions) -> Added:
    check_learn(options.learn)
    notes: list[str] = []
    given: Mapping[str, OneProfile] = by_pattern(options.profile)
    named = {pattern: profiles.put_on_record(store, profile) for pattern, profile in given.items()}
    last_alert = store.last_id(StoredAlert)
    by = checked_text(options.by, "who added the logs")
    by_method = change_method(store, options.method, by, notes) if options.method else {}
    plan = plan_import(store, files, options, named, notes)
    known = plan.recognised
    with store.files.staging():
        mend_copies(store, _by_stored_name(files, plan, options.map_file), known.logs)
        arrivals = receive(store, plan.to_read, plan.originals.names, plan.choice, plan.options, options.progress)
        keep_out(known.staying_out, arrivals.results)
        fleet = admit(store, arrivals, plan.choice.naming)
        if options.map_file:
            notes += _notes_on_map(store, known, fleet)
        events = new_events(store, options.events, fleet, notes) if options.events else []
        if fleet:
            _keep_map(store, options.map_file)
        editor = ReadingEditor(store, by)
        tables = merging.add_typed if options.from_form else merging.merge
        entered = enter(editor, fleet, arrivals, store.setting("map") or None, notes, tables)
        sampled = enter_samples(store, arrivals, fleet, plan.choice.naming, editor.by, notes)
    keep_stamps(store, plan.originals)
    attributions = {name: [log.entry.attribution for log in own] for name, own in fleet.items()}
    by_profile = profile_changes.after_import(
        store, named, attributions, known.aircraft | _already_stored(store, arrivals) | set(sampled), notes
    )
    relearning = _set_learn(store, {*fleet, *known.aircraft}, options.learn, notes)
    by_learning = dict.fromkeys(relearning, Change(ChangeKind.PAST, f"learning was set to {options.learn} logs"))
    by_events = _record_events(store, events)
    changed = merge_changes(by_method, by_learning | entered | by_profile, by_events, sampled, editor.finish(notes))
    # An event that starts a baseline is itself the record of it, so those aircraft need no note.
    restarted = {event.aircraft for event in events if event.kind.starts_baseline}
    cause = "a late log or a corrected reading" if editor.has_edited else "a log that came late"
    with noting_new_baselines(store, set(fleet) - restarted - editor.restarted, cause, notes):
        update(store, changed, options.progress)
    notes += doubts_of_owners(arrivals.results)
    read = [outcome_of(result) for result in arrivals.results if not result.passed_over]
    passed_over = [result.file.name for result in arrivals.results if result.passed_over]
    outcomes = known.outcomes | {outcome.path: outcome for outcome in read}
    return Added(
        files=[outcomes[file.path] for file in files if file.path in outcomes],
        notes=notes + notes_on_files(read, passed_over),
        aircraft=sorted({*fleet, *sampled}, key=natural_order),
        raised=cases.find_cases(store, StoredAlert.id > last_alert),
    )


def _already_stored(store: Store, arrivals: Arrivals) -> set[str]:
    """The aircraft that the files are of, though the store had their logs."""
    entries = (entry for result in arrivals.results for entry in result.kept)
    keys = {aircraft_key(entry.attribution.aircraft) for entry in entries if entry.outcome is Outcome.DUPLICATE}
    return {name for name in store.names() if aircraft_key(name) in keys}


def _last_map(store: Store, notes: list[str]) -> Path | None:
    """The column map that was last given. It serves until another is, so that an upload needs none."""
    if name := store.setting("map"):
        notes.append("Read with the store's column map.")
    return store.files.checked_path(name, "its column map") if name else None


def _stored_name(map_file: Path) -> str | None:
    """What a map is called in the store; None for an empty file, which stands for no map."""
    with map_file.open("rb") as content:
        return content_name(ORIGINALS, content) if map_file.stat().st_size else None


def _by_stored_name(files: Sequence[File], plan: ImportPlan, map_file: Path | None) -> dict[str, File]:
    """All that an import brings, which the store may have a damaged copy of."""
    brought = {name: file for file in files if (name := plan.originals.names[file.path])}
    if map_file and (name := _stored_name(map_file)):
        brought[name] = File(str(map_file), lambda: map_file.open("rb"))
    return brought


def _notes_on_map(store: Store, known: Recognised, fleet: dict[str, list[NewLog]]) -> Iterator[str]:
    if known.outcomes:
        yield "Files that are stored were not read again. To give them this map, make it their recorder's answers."
    keys = {log.entry.recorder for own in fleet.values() for log in own}
    for row in (row for key, row in recorders.by_key(store).items() if key in keys and row.answers):
        yield f"The answers on record for recorder {row.id} come before this map."


def _keep_map(store: Store, map_file: Path | None) -> None:
    if map_file:
        with map_file.open("rb") as content:
            staged = store.files.stage(ORIGINALS, content)
        is_empty = not staged.path.stat().st_size
        store.set("map", "" if is_empty else staged.name)
        store.files.keep([] if is_empty else [staged])


def enter(
    editor: ReadingEditor,
    fleet: dict[str, list[NewLog]],
    arrivals: Arrivals,
    map_file: str | None,
    notes: list[str],
    take_tables: merging.TakeTables,
) -> dict[str, Change]:
    """Put admitted logs on record, in their places. `map_file` is the name in the store of the map that read them.

    Tables of typed readings go through the `editor`. One that proves to add nothing is dropped from `fleet`.
    """
    store, known, stored = editor.store, editor.store.names(), []

    def put_on_record(log: NewLog) -> StoredLog:
        stored.append((log, row := _record_of(store, log, arrivals, map_file)))
        return row

    changes = _place(store, fleet, put_on_record)
    take_tables(editor, [log for own in fleet.values() for log in own if log.entry.table], put_on_record, notes)
    store.files.keep(file for log, _ in stored for file in (arrivals.originals[log.file.path], log.entry.kept.staged))
    recorders.put_on_record(store, (_recorder_of(log) for log, _ in stored))
    unsettled = {r.file.path for r in arrivals.results if any(e.outcome is Outcome.REFUSED for e in r.kept)}
    for log, row in stored:
        row.settled = log.file.path not in unsettled
    for name in list(fleet):
        fleet[name] = [log for log in fleet[name] if log.accepted]
        if not fleet[name]:
            del fleet[name]
    notes += notes_on_new_aircraft([name for name in fleet if name not in known], known)
    return changes


def _record_of(store: Store, log: NewLog, arrivals: Arrivals, map_file: str | None) -> StoredLog:
    """Make a log's row, without adding it. Its aircraft is added, if that is new."""
    if not store.has_aircraft(log.aircraft):
        folder = json.dumps(log.file.folder) if log.by_folder else None
        store.add_aircraft(StoredAircraft(name=log.aircraft, folder=folder))
    return StoredLog(
        aircraft=log.aircraft,
        name=log.entry.kept.name,
        path=log.file.path,
        start=log.entry.identity.start,
        end=log.end,
        rows=log.entry.identity.rows,
        added=arrivals.time,
        original=arrivals.originals[log.file.path].name,
        samples=log.entry.kept.staged.name,
        map_file=map_file,
        recorder=_recorder_of(log),
        fingerprint=placing.FINGERPRINT.dump(placing.Fingerprint.of(log.entry.identity, log.entry.levels)),
    )


def _place(store: Store, fleet: dict[str, list[NewLog]], put_on_record: merging.Enter) -> dict[str, Change]:
    """Put the recorded logs on record in flight order, and return what that changes for each aircraft."""
    changes = {}
    for name, logs in fleet.items():
        if not (own := [log for log in logs if not log.entry.table]):
            continue
        rows = list(map(put_on_record, own))
        replaced = {old.id: (old, log) for log in own for old in log.replaces}
        for old, log in replaced.values():
            old.remove(Removal.REPLACED, f"{log.entry.kept.name} is a fuller copy")
            log.entry.notes.append(f"It takes the place of {old.name}, which it is a fuller copy of.")
        if placing.put_in_order(store, name, rows, [old for old, _ in replaced.values()]):
            changes[name] = Change(ChangeKind.PAST, "a fuller copy of a log came" if replaced else "a log came late")
        else:
            changes[name] = Change(ChangeKind.NEW_DATA, "logs were added")
    return changes


def _recorder_of(log: NewLog) -> str:
    """The key of a log's recorder; empty for a data frame, which no recorder wrote."""
    return log.entry.recorder if callable(log.file.content) else ""


def _record_events(store: Store, events: list[StoredEvent]) -> dict[str, Change]:
    if not events:
        return {}
    before = WorkSnapshot.of(store, {event.aircraft for event in events})
    store.session.add_all(events)
    return before.rewind(store, "a maintenance log was added")


def _set_learn(store: Store, names: set[str], learn: int | None, notes: list[str]) -> set[str]:
    """Set how many logs to learn from, and return the aircraft that take it. One with a baseline does not."""
    differing = [each for each in map(store.aircraft, sorted(names)) if learn and each.learn != learn]
    fixed = {row.aircraft for row in baselines.in_use(store, [each.name for each in differing])}
    for each in (each for each in differing if each.name not in fixed):
        each.learn = learn
        rewind(store, each.name)
    if fixed:
        notes.append(
            f"The number of logs to learn from changes no baseline that is made ({', '.join(sorted(fixed))}): "
            "record a rebaseline for that."
        )
    return {each.name for each in differing} - fixed
