"""Each open alert's status, and the order in which an engine's alerts are told."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta

from turbotrend.core.findings import Alert, Kind, Status
from turbotrend.core.profile import Profile
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit

SOON_HOURS = 10.0  # a trend that will call for immediate attention within this calls for action now
HELD = "It has reached the size for {}, and keeps that status until it is clearly under it."
_KINDS = [Kind.WEAR, Kind.SENSOR, Kind.EXCEEDANCE, Kind.TREND]  # at equal status, in rising need of attention


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=lambda status: status.rank)


def size_reached(alert: Alert, until: datetime = datetime.max) -> Status:
    """The gravest size that it had passed by then, and not clearly left."""
    passed = (each for each in alert.crossings if (each.at.time or datetime.min) <= until)
    latest = {each.of_margin: each.size for each in passed}
    return worst([Status.WATCH, *latest.values()])


def graded(alert: Alert, by_margin: Status | None, forecasts: Iterable[TimeToLimit]) -> Alert:
    """The monitor has sized it as it is now. Also counted: the sizes that it has not clearly left, the margin if it
    takes from that, and a limit in sight.
    """
    if by_margin is None and alert.kind is Kind.TREND:
        alert = replace(alert, crossings=[each for each in alert.crossings if not each.of_margin])
    is_soon = any(each.hours is not None and each.hours < SOON_HOURS for each in forecasts)
    by_size, held = worst([alert.status, by_margin or alert.status]), size_reached(alert)
    caveats = [HELD.format(held), *alert.caveats] if held.rank > by_size.rank else alert.caveats
    return replace(alert, status=worst([by_size, held, *[Status.ACTION] * is_soon]), caveats=caveats)


def is_old(alert: Alert, latest: datetime | None, profile: Profile) -> bool:
    """Whether it is an exceedance that its engine has long flown on from. `latest` is its last flight's time."""
    raised = alert.raised.time
    if alert.kind is not Kind.EXCEEDANCE or raised is None or latest is None:
        return False
    return (latest - raised) / timedelta(days=1) > profile.stale_days


def gravity(alert: Alert) -> tuple[int, int, float]:
    """To sort by. Of two alike, the later is the graver."""
    return alert.status.rank, _KINDS.index(alert.kind), alert.raised.hours
