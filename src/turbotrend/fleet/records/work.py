"""The work that an aircraft's monitor is told of. It follows from the events, and from confirmed causes."""

from dataclasses import replace
from datetime import datetime, time
from typing import NamedTuple

from sqlalchemy import select

from turbotrend.core.findings import Alert, Kind
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import ReviewState, StoredAlert, StoredEvent, StoredReview
from turbotrend.fleet.records.alerts import on_record
from turbotrend.fleet.records.cases import find_cases
from turbotrend.fleet.results import Installation


class Work(NamedTuple):
    entry: Maintenance
    learn: int | None = None  # logs for the baseline that it starts


def entry_of(event: StoredEvent) -> Maintenance:
    assert event.time
    done = event.time if event.has_hour else datetime.combine(event.time, time.min)
    return Maintenance(done, event.aircraft, event.position, event.kind, event.part, event.note, event.has_hour)


def work_on(store: Store, aircraft: str, known: list[Installation]) -> list[Work]:
    """The work on an aircraft, in order of effect.

    It is what is recorded, and a change wherever an engine left for another position.
    """
    events = [event for event in store.events(aircraft) if event.time and event.kind.changes_engine]
    entries = _with_confirmed_parts(store, aircraft, list(map(entry_of, events)))
    found = [Work(entry, event.learn) for entry, event in zip(entries, events, strict=True)]
    recorded = {(event.time, event.position) for event in events if event.kind.starts_baseline}
    left = {(each.until, each.position) for each in known if each.aircraft == aircraft and each.until}
    for until, position in sorted(left - recorded):
        found.append(Work(Maintenance(until, aircraft, position, EventKind.ENGINE_CHANGE, None, "")))
    return sorted(found, key=lambda work: work.entry.takes_effect)


def _with_confirmed_parts(store: Store, aircraft: str, entries: list[Maintenance]) -> list[Maintenance]:
    """The first repair after an alert is of its confirmed cause, unless the repair's own words name a part."""
    if not any(entry.kind is EventKind.REPAIR and not entry.part for entry in entries):
        return entries
    with_cause = select(StoredReview.alert).where(StoredReview.verdict == ReviewState.CONFIRMED)
    causes = {}  # by the repair's place
    for case in find_cases(store, StoredAlert.aircraft == aircraft, StoredAlert.id.in_(with_cause)):
        alert, review = case.alert, case.decision
        if not (review and review.cause) or alert.kind not in (Kind.TREND, Kind.WEAR) or alert.mechanical:
            continue
        place = next((place for place, entry in enumerate(entries) if _is_repair_after(entry, alert)), None)
        if place is None:
            continue
        if alert.kind is Kind.TREND or not _answers_a_fault(store, entries[place], alert.engine):
            causes[place] = review.cause
    return [
        replace(entry, part=causes.get(place)) if entry.kind is EventKind.REPAIR and not entry.part else entry
        for place, entry in enumerate(entries)
    ]


def _is_repair_after(entry: Maintenance, alert: Alert) -> bool:
    raised = alert.raised.time
    return bool(raised and entry.kind.repairs and entry.position in (alert.engine, None) and entry.time > raised)


def _answers_a_fault(store: Store, repair: Maintenance, position: int) -> bool:
    """Whether the engine had a trend going on at this repair, which is then likelier to be of that than of wear."""
    for record in on_record(store, repair.aircraft):
        alert = record.alert
        is_fault = alert.kind is Kind.TREND and not (alert.mechanical or record.row.withdrawn)
        had_ended = alert.ended and alert.ended.time and alert.ended.time < repair.time
        if is_fault and alert.engine == position and not had_ended and _is_repair_after(repair, alert):
            return True
    return False
