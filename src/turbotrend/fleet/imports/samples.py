"""Taking an import's tables of samples into the store, and taking one out again."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import select

from turbotrend.core.errors import InputError
from turbotrend.core.mechanical import Sample
from turbotrend.fleet.cache.updating import update
from turbotrend.fleet.db.store import NotFoundError, Store, in_batches
from turbotrend.fleet.db.tables import StoredAircraft, StoredSample
from turbotrend.fleet.imports.admission import NewLog, engine_positions
from turbotrend.fleet.imports.arrivals import Arrivals
from turbotrend.fleet.imports.wording import MOST_NAMED, notes_on_new_aircraft
from turbotrend.fleet.records.alerts import Change, ChangeKind
from turbotrend.fleet.records.inputs import AHEAD, checked_text, signed
from turbotrend.fleet.records.installations import installations
from turbotrend.fleet.records.samples import find_samples, keep_samples, without_unchanged
from turbotrend.ingest.identity.owners import Naming
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.intake import results_with_samples
from turbotrend.ingest.mechanical.fleet import place_samples
from turbotrend.ingest.mechanical.merging import Merger, differences, merge
from turbotrend.ingest.mechanical.placing import Stay, stays_in_samples, stays_in_sheets
from turbotrend.ingest.mechanical.table import SampleTable
from turbotrend.ingest.sheets.events import events_in
from turbotrend.ingest.sources.files import File

LONGEST_REASON = 1000  # characters that are kept of what a table corrected in one sample
TABLES_NAMED = 10  # in the error for a table that the store does not have


def enter_samples(
    store: Store, arrivals: Arrivals, fleet: dict[str, list[NewLog]], naming: Naming, by: str, notes: list[str]
) -> dict[str, Change]:
    """Take in an import's samples, and return the aircraft to assess.

    This follows its logs and events, which may say whose they are.
    """
    results = results_with_samples(arrivals.results)
    if not results:
        return {}
    engines = engine_positions(store, fleet)
    by_serial = any(each.serial and not each.position for r in results if r.samples for each in r.samples.samples)
    place_samples(results, naming, engines, _stays(store, fleet, engines) if by_serial else [])
    changes: dict[str, Change] = {}
    for result in results:
        if (table := result.samples) and table.samples:
            try:
                changes |= _enter(store, table, result.file, arrivals, by, notes)
            except InputError as problem:
                table.samples, table.problem = [], str(problem)
    return changes


def _stays(store: Store, fleet: dict[str, list[NewLog]], engines: dict[str, set[int]]) -> list[Stay]:
    """Where engines were: by the events, or else by the sheets that have just come, or else by older samples."""
    stays = [
        Stay(each.serial, each.aircraft, each.position, each.since or datetime.min, each.until or datetime.max)
        for each in installations(store)
        if each.serial
    ]
    shown = stays_in_samples((sample for _, sample in find_samples(store, StoredSample.removed.is_(None))), engines)
    tables = ((name, log.entry.table) for name, logs in fleet.items() for log in logs)
    coming = stays_in_sheets({name: events_in(table.rows(name))[0] for name, table in tables if table})
    for more in (coming, shown):
        known = {aircraft_key(stay.serial) for stay in stays}
        stays += [stay for stay in more if aircraft_key(stay.serial) not in known]
    return stays


def _enter(
    store: Store, table: SampleTable, file: File, arrivals: Arrivals, by: str, notes: list[str]
) -> dict[str, Change]:
    names = {checked_text(name, "its aircraft's name") for name in {each.aircraft for each in table.samples}}
    if (latest := max(each.time for each in table.samples)) > datetime.now() + AHEAD:
        raise InputError(f"a sample is dated {latest:%Y-%m-%d}, which is in the future: correct it")
    original = arrivals.originals[file.path]
    by_name = (StoredSample.given_as == file.name) & StoredSample.aircraft.in_(names)
    last = store.session.scalar(select(StoredSample.original).where(by_name).order_by(StoredSample.id.desc()).limit(1))
    # A sample that was filed under the wrong aircraft moves when its row is corrected.
    may_be_these = StoredSample.aircraft.in_(names) | (StoredSample.given_as == file.name)
    numbers, given = without_unchanged(store, table.samples, may_be_these)
    stored = [each for batch in in_batches(numbers) for each in find_samples(store, StoredSample.id.in_(batch))]
    standing = [(row, sample) for row, sample in stored if not row.removed]
    if last == original.name:
        # The same file again must not undo what has been done since, unless it is named to bring its samples back.
        held = [sample for row, sample in stored if not (file.named and row.removed)]
        merger = Merger(added=merge(held, given, takes_away=False).added)
    else:
        merger = merge([sample for _, sample in standing], given)
    if not merger:
        table.adds_nothing = True
        return {}
    known = store.names()
    new = sorted(names - set(known))
    for name in new:
        store.add_aircraft(StoredAircraft(name=name))
    notes += notes_on_new_aircraft(new, known)
    store.files.keep([original])
    changes = _mark_replaced(merger, standing, file.name, by, notes)
    for place in (*merger.corrected, *merger.removed):
        standing[place][0].gave_way_to = original.name
    keep_samples(store, [*merger.corrected.values(), *merger.added], file.name, original.name)
    store.session.flush()
    return changes


def _mark_replaced(
    merger: Merger, standing: list[tuple[StoredSample, Sample]], name: str, by: str, notes: list[str]
) -> dict[str, Change]:
    """Mark the samples that give way, and say what was done."""
    rows, said = [row for row, _ in standing], []
    for place, now in merger.corrected.items():
        what = "; ".join(differences(standing[place][1], now))
        rows[place].removed = signed(by, f"{name} corrects {what}"[:LONGEST_REASON])
        said.append(f"{now.aircraft}/{now.position}'s sample of {now.time:%Y-%m-%d}: {what}.")
    for row in (rows[place] for place in merger.removed):
        row.removed = signed(by, f"{name} no longer has it")
        said.append(f"{row.aircraft}/{row.position}'s sample of {row.time:%Y-%m-%d} is no longer there.")
    counts = {"new": len(merger.added), "corrected": len(merger.corrected), "removed": len(merger.removed)}
    told = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    notes.append(" ".join([f"Samples in {name}: {told}.", *said[:MOST_NAMED]]))
    touched = {rows[place].aircraft for place in (*merger.corrected, *merger.removed)}
    touched |= {str(each.aircraft) for each in merger.corrected.values()}
    added = {str(each.aircraft): Change(ChangeKind.NEW_DATA, "samples were added") for each in merger.added}
    return added | dict.fromkeys(touched, Change(ChangeKind.PAST, f"{name} corrected its samples"))


def remove_samples(store: Store, table: str, aircraft: Iterable[str], by: str, why: str) -> int:
    """Remove the samples that came in files of this name, and return how many.

    With no `aircraft`, any aircraft's go.
    """
    own = [StoredSample.aircraft.in_(names)] if (names := [store.aircraft(each).name for each in aircraft]) else []
    standing = find_samples(store, StoredSample.removed.is_(None), *own)
    rows = [row for row, sample in standing if table in (sample.file, row.given_as)]
    if not rows:
        tables = ", ".join(sorted({sample.file for _, sample in standing})[:TABLES_NAMED]) or "none"
        raise NotFoundError(f"the store has no such samples from {table!r}; its tables of samples are: {tables}")
    for row in rows:
        row.removed = signed(by, why)
    store.session.flush()
    update(store, {row.aircraft: Change(ChangeKind.PAST, f"the samples of {table} were removed") for row in rows})
    return len(rows)
