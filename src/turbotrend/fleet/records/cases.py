"""Reading the alerts on record, with their reviews and notes."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, select

from turbotrend.assessment.reviews import as_confirmed
from turbotrend.core.findings import Alert
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredAlert, StoredNote, StoredReview
from turbotrend.fleet.records.reviews import confirmation_in, deciding_review, in_words, verdict_of
from turbotrend.fleet.results import Case
from turbotrend.monitor.formats import ALERT

ReviewOrNote = TypeVar("ReviewOrNote", StoredReview, StoredNote)


def find_cases(store: Store, *conditions: ColumnElement[bool]) -> list[Case]:
    rows = store.session.scalars(select(StoredAlert).where(*conditions).order_by(StoredAlert.id)).all()
    if not rows:
        return []
    alerts = ALERT.load_all([row.alert for row in rows])
    reviews, notes = reviews_of(store, *conditions), _by_alert(store, StoredNote, *conditions)
    return [
        Case(
            id=row.id,
            engine=f"{row.aircraft}/{row.position}",
            alert=as_confirmed(alert, confirmation_in(reviews[row.id])),
            state=verdict_of(reviews[row.id]),
            active=row.active,
            flight=row.flight,
            reviews=reviews[row.id],
            notes=notes[row.id],
            decision=deciding_review(reviews[row.id]),
            reviewed=in_words(deciding_review(reviews[row.id]), alert, store.profile_of(row.aircraft)),
            revision=_revision(alert, reviews[row.id]),
            on_record=alert,
            profile=store.profile_of(row.aircraft),
        )
        for row, alert in zip(rows, alerts, strict=True)
    ]


def unsettled_at_removal(store: Store) -> dict[str, list[Case]]:
    """By serial number, the alerts that nobody had settled when their engine was taken out."""
    has_left = StoredAlert.left_with.is_not(None)
    serials = store.session.scalars(select(StoredAlert.left_with).where(has_left).order_by(StoredAlert.id)).all()
    found = defaultdict(list)
    for serial, case in zip(serials, find_cases(store, has_left), strict=True):
        found[str(serial)].append(case)
    return found


def reviews_of(store: Store, *conditions: ColumnElement[bool]) -> dict[int, list[StoredReview]]:
    """Each alert's reviews, oldest first."""
    return _by_alert(store, StoredReview, *conditions)


def _by_alert(
    store: Store, table: type[ReviewOrNote], *conditions: ColumnElement[bool]
) -> dict[Any, list[ReviewOrNote]]:
    found = defaultdict(list)
    for row in store.session.scalars(select(table).join(StoredAlert).where(*conditions).order_by(table.id)):
        found[row.alert].append(row)
    return found


def _revision(alert: Alert, reviews: Sequence[StoredReview]) -> str:
    told = f"{alert.status} {alert.summary}".encode(errors="replace")
    return f"{len(reviews)}-{zlib.crc32(told):08x}"
