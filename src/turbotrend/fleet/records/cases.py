"""Alerts across replays. A replay may move an alert, drop it or bring it back; its number and its reviews stay."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, select

from turbotrend.core.findings import Alert, Kind, Moment
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import ReviewState, StoredAlert, StoredReview
from turbotrend.fleet.results import Case
from turbotrend.ingest.sources.files import natural_order
from turbotrend.monitor.formats import ALERT, MOMENT


def find_cases(store: Store, *conditions: ColumnElement[bool]) -> list[Case]:
    rows = store.session.scalars(select(StoredAlert).where(*conditions).order_by(StoredAlert.id)).all()
    alerts, reviews = ALERT.load_all([row.alert for row in rows]), reviews_of(store, *conditions)
    return [
        Case(row.id, f"{row.aircraft}/{row.position}", alert, verdict_of(own), row.active, row.flight, own)
        for row, alert in zip(rows, alerts, strict=True)
        for own in [reviews[row.id]]
    ]


def travelling(store: Store) -> dict[str, list[Case]]:
    """By serial number, the alerts that nobody had settled when their engine was taken out."""
    has_left = StoredAlert.left_with.is_not(None)
    serials = store.session.scalars(select(StoredAlert.left_with).where(has_left).order_by(StoredAlert.id)).all()
    found = defaultdict(list)
    for serial, case in zip(serials, find_cases(store, has_left) if serials else [], strict=True):
        found[str(serial)].append(case)
    return found


def reviews_of(store: Store, *conditions: ColumnElement[bool]) -> dict[int, list[StoredReview]]:
    """By alert, oldest first."""
    found = defaultdict(list)
    for review in store.session.scalars(
        select(StoredReview).join(StoredAlert).where(*conditions).order_by(StoredReview.id)
    ):
        found[review.alert].append(review)
    return found


def deciding(reviews: Sequence[StoredReview]) -> StoredReview | None:
    """The review that counts. To acknowledge an alert takes back no decision on it."""
    decisions = [review for review in reviews if review.verdict is not ReviewState.ACKNOWLEDGED]
    if decisions and decisions[-1].verdict is not ReviewState.REOPENED:
        return decisions[-1]
    return reviews[-1] if reviews else None


def verdict_of(reviews: Sequence[StoredReview]) -> ReviewState:
    return review.verdict if (review := deciding(reviews)) else ReviewState.OPEN


def identity(alert: Alert) -> tuple[Any, ...]:
    """What tells an alert from the others of one replay."""
    channels = () if alert.kind is Kind.TREND else tuple(alert.channels)
    return alert.engine, alert.kind, alert.raised.log, alert.raised.time, alert.raised.seconds, channels


def recognise(store: Store, aircraft: str, alerts: list[Alert], now: Moment) -> list[StoredAlert]:
    """A row for each of a monitor's alerts: the one that it had, or that the same episode had, or a new one."""
    query = select(StoredAlert).where(StoredAlert.aircraft == aircraft)
    rows = store.session.scalars(query.order_by(StoredAlert.place.is_(None), StoredAlert.id)).all()
    before = dict(enumerate(ALERT.load_all([row.alert for row in rows])))
    same = defaultdict(list)
    for index, alert in before.items():
        same[identity(alert)].append(index)
    found: dict[int, StoredAlert] = {}
    for place, alert in enumerate(alerts):
        if twins := same[identity(alert)]:
            index = next((each for each in twins if set(before[each].channels) & set(alert.channels)), twins[0])
            twins.remove(index)
            found[place] = rows[index]
            del before[index]
    for place, alert in enumerate(alerts):
        if place not in found:
            moved = [index for index, old in before.items() if _one_episode(old, rows[index], alert, now)]
            if moved:
                found[place] = rows[moved[0]]
                del before[moved[0]]
            else:
                found[place] = StoredAlert(aircraft=aircraft, position=alert.engine, alert=b"", seen_until=b"", place=0)
                store.session.add(found[place])
        found[place].place, found[place].seen_until = place, MOMENT.dump(alert.ended or now)
    for index in before:
        row = rows[index]
        row.place, row.flight, row.active, row.left_with = None, None, False, None
    store.session.flush()
    return [found[place] for place in range(len(alerts))]


def _one_episode(old: Alert, row: StoredAlert, new: Alert, now: Moment) -> bool:
    """Whether two replays' alerts are of one thing, in one time. No other log can move an exceedance."""
    if (old.engine, old.kind) != (new.engine, new.kind) or not set(old.channels) & set(new.channels):
        return False
    if new.kind is Kind.EXCEEDANCE:
        return old.onset.time == new.onset.time if new.onset.time else _order(old.onset) == _order(new.onset)
    old_end = MOMENT.load(row.seen_until)
    return _order(old.onset) <= _order(new.ended or now) and _order(new.onset) <= _order(old_end)


def _order(moment: Moment) -> tuple[datetime, list[str | int], float]:
    return moment.time or datetime.min, natural_order(moment.log), moment.seconds


def withdraw_all(store: Store, aircraft: str) -> None:
    recognise(store, aircraft, [], Moment("", 0.0))
