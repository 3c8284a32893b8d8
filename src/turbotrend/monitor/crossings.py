"""When an open alert passed one of the profile's sizes, up or down. Its status rests on this, so that it can't flap.

A size is passed as soon as it is reached, but is left only once the figure is clearly under it: a Schmitt trigger.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.findings import Alert, Crossing, Evidence, Kind, Moment, Status
from turbotrend.core.profile import Profile
from turbotrend.monitor.power_check import Estimate

# Clearly under is by this many standard deviations, but by no less and no more than these shares of the `action` size.
CLEAR_SIGMAS, LEAST_CLEAR, MOST_CLEAR = 3.0, 0.25, 0.6

T = TypeVar("T", float, Floats)


class Figure(NamedTuple):
    """How far a figure has moved, and its sizes, all in one unit."""

    moved: float
    sigma: float
    action: float
    immediate: float

    def size(self, lenient: bool = False) -> Status:
        """The gravest size that it has reached; or, if `lenient`, the gravest that it is not clearly under."""
        clear = lenient * min(max(CLEAR_SIGMAS * self.sigma, LEAST_CLEAR * self.action), MOST_CLEAR * self.action)
        # An engine that is nearer to `action` than to `immediate` is not kept on the ground.
        if self.moved >= max(self.immediate - clear, (self.action + self.immediate) / 2):
            return Status.IMMEDIATE
        return Status.ACTION if self.moved >= self.action - clear else Status.WATCH


def counting_wear(shift: T, wear: T) -> T:
    """A slow fault is taken for wear at first, so wear that goes the same way counts as part of its shift."""
    return shift + wear * (shift * wear > 0)


def with_crossings(
    alert: Alert,
    moved: Evidence,
    channels: Collection[str],
    rise: Estimate | None,
    profile: Profile,
    at: Moment,
    worked_on: bool,
) -> Alert:
    """The alert with any new crossings, after a flight that ended `at`. If it was `worked_on`, it is judged afresh.

    `moved` is how far the `channels` stand from their baseline, and `rise` the gas temperature at equal power, in °C.
    """
    variances = np.diag(moved.covariance).tolist()
    rows = zip(moved.signals, moved.shift.tolist(), variances, moved.expected.tolist(), strict=True)
    of_channels = [
        Figure(abs(shift), abs(variance) ** 0.5, *profile.size(signal.channel).amounts(expected))
        for signal, shift, variance, expected in rows
        if signal.engine == alert.engine and signal.channel in channels and expected
    ]
    if alert.kind is Kind.WEAR:  # only by its margin does wear call for more than action
        of_channels = [each._replace(immediate=np.inf) for each in of_channels]
    thresholds = profile.power_assurance
    at_power = [Figure(round(rise.value, 1), rise.sigma, thresholds.note, thresholds.investigate)] if rise else []
    crossings = list(alert.crossings)
    for figures, of_margin in ((of_channels, False), (at_power, True)):
        before = next((each.size for each in reversed(crossings) if each.of_margin == of_margin), Status.WATCH)
        reached = max((each.size().rank for each in figures), default=Status.WATCH.rank)
        not_left = max((each.size(lenient=not worked_on).rank for each in figures), default=before.rank)
        if (now := list(Status)[max(reached, min(before.rank, not_left))]) is not before:
            crossings.append(Crossing(at, now, of_margin))
    return replace(alert, crossings=crossings)
