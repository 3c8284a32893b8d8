"""Each open alert's status, and the order in which an engine's alerts are told."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from turbotrend.baseline.model import Maps
from turbotrend.core.findings import Alert, Kind, Status
from turbotrend.core.profile import Profile
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit

SOON_HOURS = 10.0  # a trend that will call for immediate attention within this calls for action now
HELD = "It was larger, and keeps that status until it has clearly fallen back."
_KINDS = [Kind.WEAR, Kind.SENSOR, Kind.EXCEEDANCE, Kind.TREND]  # at equal status, in rising need of attention


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=lambda status: status.rank)


def size_reached(alert: Alert, until: datetime = datetime.max, margin_only: bool = False) -> Status:
    """The gravest size that it had passed by then, and not clearly left."""
    passed = (each for each in alert.crossings if (each.at.time or datetime.min) <= until)
    latest = {each.of_margin: each.size for each in passed if each.of_margin or not margin_only}
    return worst([Status.WATCH, *latest.values()])


class Moved(NamedTuple):
    """A channel of a trend, against the profile's sizes."""

    channel: str
    in_all: float  # its shift, with the wear that goes the same way
    size: Status  # of that
    size_alone: Status  # of its shift without the wear
    share: float  # of the size that calls for immediate attention


def moved_in_all(alert: Alert, worn: Mapping[str, float], maps: Maps, profile: Profile) -> list[Moved]:
    """A slow fault is taken for wear at first, so wear that goes the same way counts."""
    moved = []
    for channel, shift in alert.shifts.items() if alert.kind is Kind.TREND else ():
        wear, size, expected = worn.get(channel, 0.0), profile.size(channel), maps.typical_value(channel, alert.engine)
        in_all, (_, immediate) = shift + wear * (shift * wear > 0), size.amounts(expected)
        if immediate > 0:
            sizes = size.status(in_all, expected), size.status(shift, expected)
            moved.append(Moved(channel, in_all, *sizes, abs(in_all) / immediate))
    return moved


def graded(alert: Alert, sizes: Iterable[Status], by_margin: Status | None, forecasts: Iterable[TimeToLimit]) -> Alert:
    """With its final status. `by_margin` is None unless it is a trend that takes from the margin."""
    kept = [each for each in alert.crossings if by_margin or alert.kind is Kind.WEAR or not each.of_margin]
    alert, caveats = replace(alert, crossings=kept), alert.caveats
    by_size, held = worst([alert.status, *sizes, by_margin or alert.status]), size_reached(alert)
    status = worst([by_size, held])
    if held.rank > by_size.rank:
        caveats = [HELD, *caveats]
    elif status is Status.WATCH and any(each.hours is not None and each.hours < SOON_HOURS for each in forecasts):
        status = Status.ACTION
    return replace(alert, status=status, caveats=caveats)


def is_old(alert: Alert, latest: datetime | None, profile: Profile) -> bool:
    """Whether it is an exceedance that its engine has long flown on from. `latest` is its last flight's time."""
    raised = alert.raised.time
    if alert.kind is not Kind.EXCEEDANCE or alert.of_chart or raised is None or latest is None:
        return False
    return (latest - raised) / timedelta(days=1) > profile.stale_days


def gravity(alert: Alert) -> tuple[int, int, float]:
    """To sort by. Of two alike, the later is the graver."""
    return alert.status.rank, _KINDS.index(alert.kind), alert.raised.hours
