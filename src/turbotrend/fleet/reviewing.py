"""What people decide about alerts."""

from sqlalchemy import select

from turbotrend.core.errors import InputError
from turbotrend.core.findings import Kind
from turbotrend.core.profile import Profile
from turbotrend.core.spelling import fold
from turbotrend.expert.diagnosis.precedents import confirm
from turbotrend.expert.diagnosis.signatures import knowledge_base
from turbotrend.fleet.cache.survey import WorkSurvey
from turbotrend.fleet.cache.updating import update
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import ReviewState, StoredAlert, StoredReview
from turbotrend.fleet.records.alerts import Change, Changed
from turbotrend.fleet.records.dismissals import EXTENT, Extent
from turbotrend.fleet.records.inputs import LONGEST_NOTE, choice, text
from turbotrend.fleet.views import assess
from turbotrend.monitor.formats import ALERT


def causes(profile: Profile) -> dict[str, str]:
    """Those that the knowledge base has, with their names for people."""
    base = knowledge_base(profile)
    names = [*base.knowledge.causes, *(signature.cause for signature in base.signatures)]
    return {name: base.label(name) for name in names}


def review(store: Store, alert_id: int, verdict: str, by: str, why: str, cause: str | None) -> None:
    row, decided = store.get(StoredAlert, alert_id, "alert"), choice(ReviewState, verdict, "verdict", ReviewState.OPEN)
    needs_reason = decided in (ReviewState.DISMISSED, ReviewState.REOPENED)
    new = StoredReview(
        alert=row.id,
        verdict=decided,
        by=text(by, "who reviewed it"),
        why=text(why, "the reason", LONGEST_NOTE, needs_reason),
    )
    alert = ALERT.load(row.alert)
    if decided is ReviewState.CONFIRMED:
        new.cause = _known_as(text(cause, "the cause that was found"), store.profile)
        if alert.kind is Kind.TREND and alert.shifts:
            since = f"{alert.raised.time:%B %Y}" if alert.raised.time else alert.raised.log
            new.precedent = confirm(alert, new.cause, f"{row.aircraft}/{row.position}, {since}").model_dump_json()
    elif cause and cause.strip():
        raise InputError(f"only a confirmed alert has a cause, and this one is to be {decided}")
    if decided is ReviewState.DISMISSED:
        new.extent = EXTENT.dump(assess(store, row.aircraft).extents().get(row.id, Extent(alert.status, {}, None)))
    before = WorkSurvey.of(store, {row.aircraft})  # a confirmed cause may say what a repair was of
    store.session.add(new)
    change = Change(Changed.REMARKS, f"alert {row.id} was {decided}")
    update(store, dict.fromkeys(_advised_by(store, row), change) | before.rewind(store, change.words))


def _known_as(cause: str, profile: Profile) -> str:
    """The knowledge base's name for a cause, however it was typed. Any other cause stays as it is."""
    spellings = {
        fold(each).replace("_", " "): name for name, label in causes(profile).items() for each in (label, name)
    }
    return spellings.get(fold(cause).replace("_", " "), cause)


def _advised_by(store: Store, row: StoredAlert) -> set[str]:
    """The aircraft whose diagnoses may change, now that this alert's precedent has come or gone."""
    precedents = select(StoredReview.id).where(StoredReview.alert == row.id, StoredReview.precedent.is_not(None))
    if not store.session.scalar(precedents):
        return set()
    dismissed = select(StoredReview.alert).where(StoredReview.verdict == ReviewState.DISMISSED)
    rows = store.session.scalars(select(StoredAlert).where(StoredAlert.active | StoredAlert.id.in_(dismissed))).all()
    alerts = zip(rows, ALERT.load_all([each.alert for each in rows]), strict=True)
    return {each.aircraft for each, alert in alerts if alert.kind is Kind.TREND and not alert.ended}
