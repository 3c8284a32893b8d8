"""When an open alert passed one of the profile's sizes, up or down. Its status rests on this, so that it can't flap.

A size is passed as soon as it is reached, but is left only once the figure is clearly under it: a Schmitt trigger.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from turbotrend.core.findings import Alert, Crossing, Moment, Status
from turbotrend.core.limits import Size

# Clearly under is by this many standard deviations, but by no less and no more than these shares of the `action` size.
CLEAR_SIGMAS, LEAST_CLEAR, MOST_CLEAR = 3.0, 0.25, 0.6


class Extent(NamedTuple):
    """How far a figure has moved, and its sizes, all in one unit."""

    moved: float
    sigma: float
    action: float
    immediate: float

    def size(self, lenient: bool = False) -> Status:
        clear = min(max(CLEAR_SIGMAS * self.sigma, LEAST_CLEAR * self.action), MOST_CLEAR * self.action)
        return Size(action=self.action, immediate=self.immediate).status(max(self.moved + lenient * clear, 0.0), 0.0)


def with_crossings(alert: Alert, extents: Iterable[Extent], of_margin: bool, at: Moment, worked_on: bool) -> Alert:
    """After a flight. An engine that was `worked_on` before it is judged afresh."""
    ranks, extents = list(Status), list(extents)
    before = next((each.size for each in reversed(alert.crossings) if each.of_margin == of_margin), Status.WATCH)
    reached = max((each.size().rank for each in extents), default=Status.WATCH.rank)
    not_left = max((each.size(lenient=not worked_on).rank for each in extents), default=before.rank)
    now = ranks[max(reached, min(before.rank, not_left))]
    return alert if now is before else replace(alert, crossings=[*alert.crossings, Crossing(at, now, of_margin)])
