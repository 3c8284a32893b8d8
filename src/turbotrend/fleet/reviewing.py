"""What people decide about alerts."""

from sqlalchemy import select

from turbotrend.assessment.sentences import cause_in_words
from turbotrend.core.errors import InputError
from turbotrend.core.findings import Alert, Kind
from turbotrend.core.knowledge import SENSOR, UNKNOWN
from turbotrend.core.profile import Profile
from turbotrend.core.spelling import fold
from turbotrend.expert.diagnosis.precedents import confirm
from turbotrend.expert.diagnosis.signatures import knowledge_base
from turbotrend.expert.mechanical.causes import known_causes
from turbotrend.fleet.cache.updating import update
from turbotrend.fleet.cache.work_changes import WorkSnapshot
from turbotrend.fleet.db.store import ConflictError, Store
from turbotrend.fleet.db.tables import ReviewState, StoredAlert, StoredReview
from turbotrend.fleet.records.alerts import Change, ChangeKind
from turbotrend.fleet.records.cases import find_cases
from turbotrend.fleet.records.dismissals import EXTENT, Extent
from turbotrend.fleet.records.inputs import LONGEST_NOTE, checked_choice, checked_text
from turbotrend.fleet.results import Case
from turbotrend.fleet.views import assess
from turbotrend.monitor.formats import ALERT

# What is found behind an exceedance or a failed sensor, besides the sensor itself. The knowledge base is of drifts.
_OF_AN_EXCEEDANCE = ("engine handling", "the fuel control or governor")
_OF_AN_EXCEEDANCE_IN = {
    "tgt": ("a hot start", *_OF_AN_EXCEEDANCE),
    "oil_temp": ("oil_system",),
    "oil_pressure": ("oil_system",),
    "vibration": ("imbalance", "a bearing"),
    "chip": ("metal in the oil",),
}
LIKELIEST_CAUSES = 3  # of a trend, that are offered ahead of the knowledge base's own order
_OF_A_FAILED_SENSOR = ("wiring or a connector", "the recorder")


def causes(profile: Profile) -> dict[str, str]:
    """The causes that a profile's knowledge base has, with their names for people."""
    base = knowledge_base(profile)
    names = [*base.knowledge.causes, *(signature.cause for signature in base.signatures)]
    return {name: base.label(name) for name in names}


def fleet_causes(store: Store) -> dict[str, str]:
    """The causes that any aircraft's profile has."""
    profiles = {each.key: each for each in map(store.profile_of, store.names() or [""])}
    return {name: label for profile in profiles.values() for name, label in causes(profile).items()}


def _causes_for(alert: Alert, profile: Profile) -> dict[str, str]:
    """The causes to offer for this alert, the likeliest first."""
    sensors = [SENSOR + channel for channel in alert.channels]
    match alert.kind:
        case _ if alert.mechanical:
            names = [*(cause.name for cause in alert.causes), *known_causes(profile)]
        case Kind.TREND:
            names = [*(cause.name for cause in alert.causes[:LIKELIEST_CAUSES]), *causes(profile)]
        case Kind.WEAR:
            names = [cause.name for cause in alert.causes]
        case Kind.SENSOR:
            names = [*sensors, *_OF_A_FAILED_SENSOR]
        case Kind.EXCEEDANCE:
            names = [*_OF_AN_EXCEEDANCE_IN.get(alert.channels[0], _OF_AN_EXCEEDANCE), *sensors]
    return {name: cause_in_words(name, alert, profile) for name in names if name != UNKNOWN}


def causes_to_offer(store: Store, alert_id: int) -> dict[str, str]:
    """The causes to offer by what the analysis makes of an alert, whatever was confirmed before."""
    row = store.get(StoredAlert, alert_id, "alert")
    return _causes_for(ALERT.load(row.alert), store.profile_of(row.aircraft))


def review(store: Store, alert_id: int, verdict: str, by: str, why: str, cause: str | None, seen: str | None) -> None:
    """Record a review. `seen` is the `revision` of the case that the person decided on, if that is known."""
    row = store.get(StoredAlert, alert_id, "alert")
    decided = checked_choice(ReviewState, verdict, "verdict", ReviewState.OPEN)
    (case,) = find_cases(store, StoredAlert.id == row.id)
    if seen is not None and seen != case.revision:
        raise _conflict(case)
    needs_reason = decided in (ReviewState.DISMISSED, ReviewState.REOPENED)
    new = StoredReview(
        alert=row.id,
        verdict=decided,
        by=checked_text(by, "who reviewed it"),
        why=checked_text(why, "the reason", LONGEST_NOTE, needs_reason),
    )
    alert = ALERT.load(row.alert)
    if decided is ReviewState.CONFIRMED:
        new.cause = _usual_name(checked_text(cause, "the cause that was found"), alert, case.profile)
        if alert.kind is Kind.TREND and alert.shifts:
            since = f"{alert.raised.time:%B %Y}" if alert.raised.time else alert.raised.log
            new.precedent = confirm(alert, new.cause, f"{case.engine}, {since}").model_dump_json()
    elif cause and cause.strip():
        raise InputError(f"only a confirmed alert has a cause, and this one is to be {decided}")
    if decided is ReviewState.DISMISSED:
        extents = {} if row.withdrawn else assess(store, row.aircraft).extents()
        new.extent = EXTENT.dump(extents.get(row.id, Extent(alert.status, {}, None)))
    before = WorkSnapshot.of(store, {row.aircraft})  # a confirmed cause may say what a repair was of
    store.session.add(new)
    change = Change(ChangeKind.REVIEW_OR_NOTE, f"alert {row.id} was {decided}")
    update(store, dict.fromkeys(_aircraft_to_diagnose_again(store, row), change) | before.rewind(store, change.words))


def _conflict(case: Case) -> ConflictError:
    return ConflictError(
        f"alert {case.id} has changed since you opened it, so your review is not recorded. {case.reviewed}. "
        f"It is at {case.alert.status}: {case.alert.summary} Open it again, and decide on that."
    )


def _usual_name(cause: str, alert: Alert, profile: Profile) -> str:
    """The usual name for a cause, however it was typed. Any other cause stays as it is."""
    known = [*causes(profile).items(), *_causes_for(alert, profile).items()]
    spellings = {fold(each).replace("_", " "): name for name, label in known for each in (label, name)}
    return spellings.get(fold(cause).replace("_", " "), cause)


def _aircraft_to_diagnose_again(store: Store, row: StoredAlert) -> set[str]:
    """The aircraft whose diagnoses may change, now that this alert's precedent has come or gone."""
    precedents = select(StoredReview.id).where(StoredReview.alert == row.id, StoredReview.precedent.is_not(None))
    if not store.session.scalar(precedents):
        return set()
    dismissed = select(StoredReview.alert).where(StoredReview.verdict == ReviewState.DISMISSED)
    rows = store.session.scalars(select(StoredAlert).where(StoredAlert.active | StoredAlert.id.in_(dismissed))).all()
    alerts = zip(rows, ALERT.load_all([each.alert for each in rows]), strict=True)
    return {each.aircraft for each, alert in alerts if alert.kind is Kind.TREND and not alert.ended}
