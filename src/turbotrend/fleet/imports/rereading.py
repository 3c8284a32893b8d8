"""Reading stored logs again from their originals, all of them or none: with other answers, or to mend their dates."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import func, select

from turbotrend.core.errors import InputError
from turbotrend.core.work import Progress
from turbotrend.fleet.cache.updating import noting_new_baselines, update
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import IN_FLIGHT_ORDER, Removal, StoredLog, StoredSheet
from turbotrend.fleet.imports import merging, moving, placing, profile_changes
from turbotrend.fleet.imports.admission import admit
from turbotrend.fleet.imports.arrivals import Arrivals, receive
from turbotrend.fleet.imports.corrections import ReadingEditor
from turbotrend.fleet.imports.importing import enter
from turbotrend.fleet.imports.naming import naming_of_stored, tail_in
from turbotrend.fleet.imports.wording import TYPED_BY, logs_were
from turbotrend.fleet.records import profiles, recorders
from turbotrend.fleet.records.alerts import Change, ChangeKind, merge_changes
from turbotrend.fleet.records.inputs import checked_text
from turbotrend.fleet.records.recorders import Answers
from turbotrend.fleet.records.sheets import is_sheet
from turbotrend.ingest.column_guide import recorder_in
from turbotrend.ingest.identity.owners import Naming
from turbotrend.ingest.intake import Outcome, notes_on_files, outcome_of
from turbotrend.ingest.sources.files import File
from turbotrend.ingest.time.rollover import GPS_ERA, start_has_rolled_over


class _RereadReason(NamedTuple):
    """Why logs are read again."""

    how: str  # as in "it was read again, ..."
    event: str  # a sentence for the aircraft's record


def _other_answers(by: str) -> _RereadReason:
    return _RereadReason(f"with the answers that {by} gave", "The answers for its recorder were changed.")


_ROLLED_OVER = _RereadReason(
    "with its date moved on by 1,024 weeks", "New logs show that its GPS dates had fallen back."
)


def original_of(store: Store, log: StoredLog) -> File:
    path = store.files.checked_path(log.original, log.path)
    return _as_file(log, path, path.stat().st_size)


def _as_file(log: StoredLog, original: Path, size: int = 0) -> File:
    return File(log.path, lambda: original.open("rb"), size=size)


def map_of_log(store: Store, log: StoredLog) -> Path | None:
    return store.files.checked_path(log.map_file, "its column map") if log.map_file else None


def answer(store: Store, answers: Mapping[str, Answers], by: str, progress: Progress | None = None) -> list[str]:
    """Replace recorders' answers, given by their keys, and read their logs again. Returns any notes."""
    vocabulary, by = profiles.choice(store, {}, Naming()).options(None).vocabulary, checked_text(by, "who did it")
    given = {key: recorders.checked(own, vocabulary) for key, own in answers.items()}
    recorders.put_on_record(store, (key for key, own in given.items() if own))
    changed = [row for key, row in recorders.by_key(store).items() if given.get(key, row.answers) != row.answers]
    if not changed:
        return []
    for row in changed:
        row.answers, row.changed = given[row.key], datetime.now()
    find_recorders(store)
    query = select(StoredLog).where(StoredLog.recorder.in_([row.key for row in changed]), StoredLog.removed.is_(None))
    notes: list[str] = []
    changes = _read_again(store, store.session.scalars(query).all(), by, _other_answers(by), notes, progress)
    with noting_new_baselines(store, set(changes), "the new reading of its logs", notes):
        update(store, changes, progress)
    return notes


def let_back(store: Store, log_ids: Iterable[int], by: str, why: str) -> list[str]:
    """Put removed logs back.

    One whose recorder has been given other answers since it was added is read again, as the others were.
    """
    logs = [store.get(StoredLog, number, "log") for number in set(log_ids)]
    changes, notes = moving.let_back(store, [log.id for log in logs], by, why), list[str]()
    find_recorders(store)
    known = recorders.by_key(store)
    outdated = [log for log in logs if log.recorder in known and known[log.recorder].changed]
    changes |= _read_again(store, outdated, by, _other_answers(by), notes, None)
    with noting_new_baselines(store, set(changes), "the return of a log", notes):
        update(store, changes)
    return notes


def mend_gps_rollover(store: Store, aircraft: Sequence[str], by: str, progress: Progress | None) -> list[str]:
    """Read again the logs whose GPS dates newer logs show to have fallen back.

    They would otherwise stay first, and be learned as healthy.
    """
    wanted: list[StoredLog] = []
    starts = select(StoredLog.aircraft, func.min(StoredLog.start), func.max(StoredLog.start))
    starts = starts.where(StoredLog.aircraft.in_(aircraft), IN_FLIGHT_ORDER).group_by(StoredLog.aircraft)
    for name, earliest, latest in store.session.execute(starts).all():
        if earliest and latest and earliest < latest - GPS_ERA / 2:
            own = store.session.scalars(select(StoredLog).where(StoredLog.aircraft == name, IN_FLIGHT_ORDER))
            wanted += [log for log in own if log.start and start_has_rolled_over(log.start, latest)]
    notes: list[str] = []
    if changes := _read_again(store, wanted, by, _ROLLED_OVER, notes, progress):
        with noting_new_baselines(store, set(changes), "the new dates of its logs", notes):
            update(store, changes, progress)
    return notes


def find_recorders(store: Store) -> None:
    """Find the recorder of each log that an earlier release stored. A reading that was typed in has none."""
    logs = store.session.scalars(select(StoredLog).filter_by(recorder=None, removed=None)).all()
    for log in logs:
        # Only the header is read. If the file is damaged, the log is left for the next time.
        file = _as_file(log, store.files.folder / log.original)
        log.recorder = "" if TYPED_BY in log.path else recorder_in(file)
    recorders.put_on_record(store, (log.recorder or "" for log in logs))


def _read_again(
    store: Store,
    wanted: Sequence[StoredLog],
    by: str,
    cause: _RereadReason,
    notes: list[str],
    progress: Progress | None,
) -> dict[str, Change]:
    """Each log gives way to its new reading, and stays on record as a removed one does. `update` must follow.

    The latest copy of a sheet of typed readings corrects them instead.
    """
    originals = {log.original for log in wanted}
    if not originals:
        return {}
    of_files = [
        log for log in store.session.scalars(select(StoredLog).order_by(StoredLog.id)) if log.original in originals
    ]
    logs = [log for log in of_files if not (log.removed or is_sheet(store, log))]
    current = set(store.session.scalars(select(StoredSheet.log).where(StoredSheet.rows.is_not(None))))
    tables, editor = [log for log in of_files if log.id in current and not log.removed], ReadingEditor(store, by)
    counts = Counter(log.aircraft for log in logs)
    for log in logs:
        log.remove(Removal.REPLACED, f"it was read again, {cause.how}")
    for aircraft, count in counts.items():
        placing.put_in_order(store, aircraft, [], [log for log in logs if log.aircraft == aircraft])
        _forget_what_its_logs_settled(store, aircraft)
        notes.append(f"{aircraft}: {logs_were(count, 'stored log')} read again.")
        store.add_note_event(aircraft, f"{cause.event} {notes[-1]}", by)
    entered, kept_out = set(counts), [log for log in of_files if log.is_removed_by_a_person]
    for batch in _batches(logs + tables):
        entered |= _take_in(editor, batch, kept_out, notes, progress)
    changes = dict.fromkeys(entered, Change(ChangeKind.PAST, "its logs were read again"))
    return merge_changes(changes, editor.finish(notes))


def _forget_what_its_logs_settled(store: Store, aircraft: str) -> None:
    """Forget an aircraft's units and engine type if it has no logs left, since they may be just what was misread."""
    if not profiles.has_logs(store, aircraft):
        row = store.aircraft(aircraft)
        row.units, row.profile = {}, row.profile if row.profile_is_chosen else None
        store.forget_profiles()


def _batches(logs: Sequence[StoredLog]) -> Iterator[list[StoredLog]]:
    """Logs that can be read together: they had one map, and no two of their files have one path."""
    files_at: dict[str, list[str]] = defaultdict(list)
    batches = defaultdict(list)
    for log in logs:
        if log.original not in files_at[log.path]:
            files_at[log.path].append(log.original)
        batches[log.map_file, files_at[log.path].index(log.original)].append(log)
    yield from batches.values()


def _take_in(
    editor: ReadingEditor, logs: list[StoredLog], removed: list[StoredLog], notes: list[str], progress: Progress | None
) -> set[str]:
    """Read one batch of logs again and put them on record. Returns their aircraft."""
    store = editor.store
    by_path, map_file = {log.path: log for log in logs}, logs[0].map_file
    choice = profiles.choice(store, {}, naming_of_stored(store, logs))
    options = recorders.with_answers(store, choice.options(map_of_log(store, logs[0])))
    files, names = [original_of(store, log) for log in by_path.values()], {log.path: log.original for log in logs}
    last = store.last_id(StoredLog)
    with store.files.staging():
        arrivals = receive(store, files, names, choice, options, progress)
        _leave_out(removed, logs, arrivals)
        fleet = admit(store, arrivals, choice.naming)
        enter(editor, fleet, arrivals, map_file, notes, partial(merging.merge, read_again=True))
        outcomes = [outcome_of(result) for result in arrivals.results]
        if refused := [each for each in outcomes if each.outcome is Outcome.REFUSED]:
            log = by_path[refused[0].path]
            others = f" (and {len(refused) - 1:,} more)" if len(refused) > 1 else ""
            raise InputError(
                f"nothing was changed, since {log.aircraft}'s stored log {log.name}{others} "
                f"would now be refused: {refused[0].reason}"
            )
    for new in store.session.scalars(select(StoredLog).where(StoredLog.id > last)):
        new.added = by_path[new.path].added  # which is when an undated log counts as flown
    profile_changes.after_import(
        store, {}, {name: [log.entry.attribution for log in own] for name, own in fleet.items()}, (), notes
    )
    notes += [note for note in notes_on_files(outcomes, []) if note not in notes]
    return set(fleet)


def _leave_out(removed: list[StoredLog], logs: list[StoredLog], arrivals: Arrivals) -> None:
    """Drop from a file's new reading the logs that a person had removed."""
    originals = {log.path: log.original for log in logs}
    wanted = {(log.original, log.name, tail_in(log)) for log in logs}
    out = {(log.original, log.name, tail_in(log)) for log in removed} - wanted
    for result in arrivals.results:
        named = ((entry, (originals[entry.path], entry.kept.name, entry.identity.tail)) for entry in result.kept)
        # Another aircraft's table of readings in it may have been followed by a later copy.
        result.kept = [e for e, key in named if (key in wanted if e.table else key not in out)] or result.kept
