"""The samples on record. One that is corrected or removed stays, marked with by whom, when and why."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import ColumnElement, select

from turbotrend.core.log import Source
from turbotrend.core.mechanical import Sample
from turbotrend.core.saving import Codec
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import PROGRAM, StoredLog, StoredSample
from turbotrend.fleet.records.inputs import signed

# A sample's aircraft and position are left out, since its row has columns for them.
SAMPLE = Codec(
    Sample,
    {Sample: "time file values sources below debris -aircraft -position serial", Source: "header unit scale offset"},
)


def find_samples(store: Store, *conditions: ColumnElement[bool]) -> list[tuple[StoredSample, Sample]]:
    """The stored samples in time order, with those that are removed."""
    rows = store.session.scalars(select(StoredSample).where(*conditions).order_by(StoredSample.time, StoredSample.id))
    return [(row, replace(SAMPLE.load(row.sample), aircraft=row.aircraft, position=row.position)) for row in rows]


def current_samples(store: Store, aircraft: str) -> list[Sample]:
    query = select(StoredSample.position, StoredSample.sample).order_by(StoredSample.time, StoredSample.id)
    rows = store.session.execute(query.where(StoredSample.aircraft == aircraft, StoredSample.removed.is_(None))).all()
    samples = SAMPLE.load_all([row.sample for row in rows])
    return [replace(each, aircraft=aircraft, position=row.position) for each, row in zip(samples, rows, strict=True)]


def tables_of_samples(store: Store) -> dict[str, str]:
    """The name that each table of samples was given under, by its original's name in the store."""
    query = select(StoredSample.original, StoredSample.gave_way_to, StoredSample.given_as).distinct()
    rows = store.session.execute(query).all()
    corrections = {row.gave_way_to: row.given_as for row in rows if row.gave_way_to}  # some only took rows away
    return corrections | {row.original: row.given_as for row in rows}


def without_unchanged(
    store: Store, samples: Sequence[Sample], *conditions: ColumnElement[bool]
) -> tuple[list[int], list[Sample]]:
    """The numbers of the stored samples that meet the conditions, and `samples`, less those that are in both.

    Years of rows are then neither decoded nor paired. Each engine's first and last stay, to show what a table spans.
    """
    columns = StoredSample.id, StoredSample.aircraft, StoredSample.position, StoredSample.sample, StoredSample.removed
    stored, standing = set[int](), defaultdict[object, list[int]](list)
    for number, aircraft, position, saved, removed in store.session.execute(select(*columns).where(*conditions)):
        stored.add(number)
        if not removed:
            standing[aircraft, position, saved].append(number)
    in_order = sorted(samples, key=lambda each: each.time)
    lasts = {(each.aircraft, each.position): id(each) for each in in_order}
    firsts = {(each.aircraft, each.position): id(each) for each in reversed(in_order)}
    kept, left = {*firsts.values(), *lasts.values()}, []
    for sample in samples:
        twins = standing.get((sample.aircraft, sample.position, SAMPLE.dump(sample)))
        if twins and id(sample) not in kept:
            stored.remove(twins.pop())
        else:
            left.append(sample)
    return sorted(stored), left


def follow_removal(store: Store, log: StoredLog, is_removed: bool) -> None:
    """A sheet's samples go with its log, and those that it corrected stand again; or the reverse, if it is let back.

    The log is marked as removed in either case.
    """
    own = select(StoredSample).where(StoredSample.aircraft == log.aircraft)
    for row in store.session.scalars(own.where(StoredSample.original == log.original)):
        if row.removed == (None if is_removed else log.removed):
            row.removed = log.removed if is_removed else None
    for row in store.session.scalars(own.where(StoredSample.gave_way_to == log.original)):
        row.removed = None if is_removed else row.removed or signed(PROGRAM, f"{log.name} was let back")


def follow_move(store: Store, log: StoredLog, aircraft: str) -> None:
    """Give a sheet's samples to another aircraft, before its log is moved."""
    own = select(StoredSample).where(StoredSample.aircraft == log.aircraft, StoredSample.original == log.original)
    for row in store.session.scalars(own):
        row.aircraft = aircraft


def keep_samples(store: Store, samples: Iterable[Sample], given_as: str, original: str) -> None:
    now = datetime.now()
    for sample in samples:
        assert sample.aircraft and sample.position
        row = StoredSample(
            aircraft=sample.aircraft,
            position=sample.position,
            time=sample.time,
            sample=SAMPLE.dump(sample),
            given_as=given_as,
            original=original,
            added=now,
        )
        store.session.add(row)
