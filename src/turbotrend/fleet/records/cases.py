"""Reading the alerts on record, with their reviews and notes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, select

from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import ReviewState, StoredAlert, StoredNote, StoredReview
from turbotrend.fleet.results import Case
from turbotrend.monitor.formats import ALERT

Remark = TypeVar("Remark", StoredReview, StoredNote)


def find_cases(store: Store, *conditions: ColumnElement[bool]) -> list[Case]:
    rows = store.session.scalars(select(StoredAlert).where(*conditions).order_by(StoredAlert.id)).all()
    alerts = ALERT.load_all([row.alert for row in rows])
    reviews, notes = reviews_of(store, *conditions), _by_alert(store, StoredNote, *conditions)
    return [
        Case(
            id=row.id,
            engine=f"{row.aircraft}/{row.position}",
            alert=alert,
            state=verdict_of(reviews[row.id]),
            active=row.active,
            flight=row.flight,
            reviews=reviews[row.id],
            notes=notes[row.id],
        )
        for row, alert in zip(rows, alerts, strict=True)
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
    return _by_alert(store, StoredReview, *conditions)


def _by_alert(store: Store, table: type[Remark], *conditions: ColumnElement[bool]) -> dict[Any, list[Remark]]:
    found = defaultdict(list)
    for row in store.session.scalars(select(table).join(StoredAlert).where(*conditions).order_by(table.id)):
        found[row.alert].append(row)
    return found


def deciding(reviews: Sequence[StoredReview]) -> StoredReview | None:
    """The review that counts. To acknowledge an alert takes back no decision on it."""
    decisions = [review for review in reviews if review.verdict is not ReviewState.ACKNOWLEDGED]
    if decisions and decisions[-1].verdict is not ReviewState.REOPENED:
        return decisions[-1]
    return reviews[-1] if reviews else None


def verdict_of(reviews: Sequence[StoredReview]) -> ReviewState:
    return review.verdict if (review := deciding(reviews)) else ReviewState.OPEN
