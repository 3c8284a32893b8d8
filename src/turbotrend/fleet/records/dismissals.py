"""To dismiss an alert is to accept it as it then stood. One that goes on to grow comes back by itself.

This matters because a fault that only grows, or wear that goes on, raises no second alert.
"""

import math
from dataclasses import dataclass

from turbotrend.core.findings import Alert, Kind, Status
from turbotrend.core.mechanical import RUN_DOWN_TIME, START_PEAK, START_TIME
from turbotrend.core.profile import Profile
from turbotrend.core.saving import Codec
from turbotrend.monitor.view import MonitorView

GROWTH = 0.25  # of the size that calls for action
# The factor by which a mechanical measure must worsen to count as grown.
MECHANICAL_STEPS = {RUN_DOWN_TIME: 0.85, START_TIME: 1.25, START_PEAK: 1.05}
OTHER_STEP = 1.5
FAR_FROM_ZERO = 100.0  # added to each mechanical shift, so that none changes sign and a new measure is a large one
SENSOR_HOURS = 10.0  # for which a sensor may go on failing: its channel is not watched meanwhile


@dataclass(frozen=True)
class Extent:
    """How far an episode has gone."""

    status: Status
    shifts: dict[str, float]  # of a trend or of wear: in every channel, as a share of the size that calls for action
    failing_at: float | None  # of a sensor: the engine's hours when it was last seen to fail


EXTENT = Codec(Extent, {Extent: "status shifts failing_at"})


def extent_of(alert: Alert, place: int, monitor: MonitorView, profile: Profile) -> Extent:
    if alert.mechanical:
        return Extent(alert.status, _mechanical_shifts(alert), None)
    shifts = {}
    if found := monitor.evidence(place):
        # What healthy siblings show too is weather or bleed, but a drift of them all must still count, as must wear.
        is_shared = bool(monitor.drifting - {alert.engine}) or alert.kind is Kind.WEAR
        for signal, shift, expected in zip(found.signals, found.shift, found.expected, strict=True):
            if signal.engine == alert.engine:
                shared = [s for o, s in zip(found.signals, found.shift, strict=True) if o.channel == signal.channel]
                apart = (shift * len(shared) - sum(shared)) / max(len(shared) - 1, 1)
                size = profile.size(signal.channel).amounts(float(expected))[0]
                shifts[signal.channel] = float(shift if is_shared or len(shared) == 1 else apart) / size
    failure = monitor.last_failure(place)
    return Extent(alert.status, shifts, failure.hours if failure else None)


def _mechanical_shifts(alert: Alert) -> dict[str, float]:
    """A mechanical alert's extent as shifts, which grow when another measure joins it or its first is a step worse."""
    first = alert.channels[0]
    steps = math.log(alert.peak) / math.log(MECHANICAL_STEPS.get(first, OTHER_STEP)) if alert.peak else 0.0
    return dict.fromkeys(alert.channels, FAR_FROM_ZERO) | {first: FAR_FROM_ZERO + GROWTH * steps}


def why_it_is_back(then: Extent, now: Extent, profile: Profile) -> str | None:
    if now.status.rank > then.status.rank:
        return f"It was dismissed at {then.status}, and is now at {now.status}."
    grown = [name for name, shift in now.shifts.items() if _has_grown(then.shifts.get(name, 0.0), shift)]
    if grown:
        return f"It has grown since it was dismissed, in {', '.join(profile.channels[name].label for name in grown)}."
    if then.failing_at is not None and now.failing_at is not None and now.failing_at > then.failing_at + SENSOR_HOURS:
        return f"The sensor still fails, {now.failing_at - then.failing_at:.0f} engine hours after this was dismissed."
    return None


def _has_grown(before: float, now: float) -> bool:
    return abs(now) > GROWTH + (abs(before) if now * before > 0 else 0)
