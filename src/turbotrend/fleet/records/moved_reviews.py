"""When logs move to another aircraft, the reviews of the alerts that they raised go with them.

Only an alert that is raised again on the same evidence takes them. Among another aircraft's flights the logs may raise
something else, and a dismissal of the old alert must not hide that.
"""

from collections.abc import Iterable

from turbotrend.core.findings import Alert
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredAlert, StoredNote, StoredReview
from turbotrend.fleet.records.alerts import CLEARLY_APART_S, on_record
from turbotrend.fleet.records.cases import reviews_of
from turbotrend.fleet.records.matching import RecordedAlert, seconds_between


def reviewed_alerts(store: Store, aircraft: Iterable[str]) -> list[RecordedAlert]:
    """These aircraft's alerts that have reviews and are not withdrawn, as they are before the move."""
    standing = [record for name in aircraft for record in on_record(store, name) if not record.row.withdrawn]
    reviewed = reviews_of(store, StoredAlert.id.in_([record.row.id for record in standing]))
    return [record for record in standing if record.row.id in reviewed]


def carry_reviews(store: Store, reviewed: list[RecordedAlert], to: str) -> list[str]:
    """After the move, copy reviews to the alerts that are raised again.

    Returns a note on each; if there is any, `update` must follow.
    """
    reviews = reviews_of(store, StoredAlert.aircraft.in_({to, *(record.row.aircraft for record in reviewed)}))
    there = [record for record in on_record(store, to) if not record.row.withdrawn]
    notes = []
    for old in (record for record in reviewed if record.row.withdrawn):
        new = next((each for each in there if _is_raised_again(old.alert, each.alert)), None)
        if new is None:
            continue
        has_had = {review.time for review in reviews[new.row.id]}  # the logs may be moving back
        store.session.add_all([_copy(each, new.row.id) for each in reviews[old.row.id] if each.time not in has_had])
        notes.append(f"Alert {old.row.id} is now alert {new.row.id}, on {to}/{new.row.position}, with its reviews.")
        store.session.add_all(StoredNote(alert=each.row.id, text=notes[-1]) for each in (old, new))
    return notes


def _is_raised_again(old: Alert, new: Alert) -> bool:
    apart_s = seconds_between(old.raised, new.raised)
    is_alike = (old.engine, old.kind, set(old.channels)) == (new.engine, new.kind, set(new.channels))
    return is_alike and old.raised.log == new.raised.log and apart_s is not None and abs(apart_s) <= CLEARLY_APART_S


def _copy(review: StoredReview, alert: int) -> StoredReview:
    """One finding is one precedent, so the copy takes it over."""
    precedent, review.precedent = review.precedent, None
    return StoredReview(
        alert=alert,
        verdict=review.verdict,
        by=review.by,
        time=review.time,
        why=review.why,
        cause=review.cause,
        extent=review.extent,
        precedent=precedent,
    )
