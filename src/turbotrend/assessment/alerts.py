"""Each open alert's status, and the order in which an engine's alerts are listed."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from turbotrend.baseline.model import Maps
from turbotrend.core.findings import Alert, Kind, Status, worst
from turbotrend.core.limits import SizeAmounts
from turbotrend.core.profile import Profile
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit
from turbotrend.monitor.crossings import counting_wear
from turbotrend.monitor.view import MonitorView

SOON_HOURS = 10.0  # a trend that will call for immediate attention within this calls for action now
STATUS_IS_HELD = "It was larger, and keeps that status until it has clearly fallen back."
_KINDS = [Kind.WEAR, Kind.SENSOR, Kind.EXCEEDANCE, Kind.TREND]  # at equal status, in rising need of attention


def size_amounts(channel: str, position: int, monitor: MonitorView, profile: Profile) -> SizeAmounts:
    """The shifts of an engine's channel that call for each status, at the value that is typical of its baseline."""
    assert monitor.baseline
    return profile.size(channel).amounts(monitor.baseline.maps.typical_value(channel, position))


def size_reached(alert: Alert, until: datetime = datetime.max, margin_only: bool = False) -> Status:
    """The highest size that an alert had passed by some time, and had not clearly fallen back from."""
    latest: dict[bool, Status] = {}  # of the margin, and of the channels
    for crossing in alert.crossings:
        if (crossing.at.time or datetime.min) <= until and (crossing.of_margin or not margin_only):
            latest[crossing.of_margin] = crossing.size
    return worst([Status.WATCH, *latest.values()])


class ChannelMove(NamedTuple):
    """A channel of a trend, against the profile's sizes."""

    channel: str
    with_wear: float  # its shift, plus any wear in the same direction; in canonical units
    size: Status  # that `with_wear` calls for
    size_alone: Status  # that its shift calls for without the wear
    share: float  # `with_wear`, as a share of the size that calls for immediate attention


def moves_with_wear(alert: Alert, wear: Mapping[str, float], maps: Maps, profile: Profile) -> list[ChannelMove]:
    """Each channel of a trend."""
    if alert.kind is not Kind.TREND:
        return []
    moves = []
    for channel, shift in alert.shifts.items():
        size, expected = profile.size(channel), maps.typical_value(channel, alert.engine)
        with_wear = counting_wear(shift, wear.get(channel, 0.0))
        immediate = size.amounts(expected).immediate
        if immediate > 0:
            status, status_alone = size.status(with_wear, expected), size.status(shift, expected)
            moves.append(ChannelMove(channel, with_wear, status, status_alone, abs(with_wear) / immediate))
    return moves


def with_final_status(
    alert: Alert, sizes: Iterable[Status], by_margin: Status | None, forecasts: Iterable[TimeToLimit]
) -> Alert:
    """Raise an open alert to the status that its channels' `sizes`, the margin or its `forecasts` call for.

    `by_margin` is the margin's status if this is a trend that takes from the margin, and else None.
    """
    if by_margin is None and alert.kind is not Kind.WEAR:
        alert = replace(alert, crossings=[each for each in alert.crossings if not each.of_margin])
    status = worst([alert.status, *sizes, by_margin or alert.status])
    reached = size_reached(alert)
    if reached.rank > status.rank:
        return replace(alert, status=reached, caveats=[STATUS_IS_HELD, *alert.caveats])
    if status is Status.WATCH and any(map(is_soon, forecasts)):
        status = Status.ACTION
    return replace(alert, status=status)


def is_soon(forecast: TimeToLimit) -> bool:
    return forecast.hours is not None and forecast.hours < SOON_HOURS


def is_old_exceedance(alert: Alert, latest: datetime | None, profile: Profile) -> bool:
    """Whether it is an exceedance that its engine has long flown on from. `latest` is its last flight's time."""
    raised = alert.raised.time
    if alert.kind is not Kind.EXCEEDANCE or alert.of_chart or raised is None or latest is None:
        return False
    return (latest - raised) / timedelta(days=1) > profile.stale_days


def urgency(alert: Alert) -> tuple[int, int, float]:
    """A key to sort alerts by: status, then kind, and of two that are alike, the later is the more urgent."""
    return alert.status.rank, _KINDS.index(alert.kind), alert.raised.hours
