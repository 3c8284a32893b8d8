"""An engine's deviations over its flights, and what they say of its margins."""

from dataclasses import dataclass

import numpy as np

from turbotrend.assessment.results import Trend
from turbotrend.core.arrays import Floats
from turbotrend.core.limits import PowerAssurance
from turbotrend.detect.smoothing import level_and_slope
from turbotrend.expert.prognosis.margins import Margin, power_assurance
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit, time_to_limit
from turbotrend.monitor.logbook import Flight

NO_HOURS = TimeToLimit(declined="the readings have no engine hours")
NOT_RISING = TimeToLimit(declined="no rise of its gas temperature has been found")
WEAR_FLIGHTS = 10


def find_trends(flights: list[Flight], position: int) -> dict[str, Trend]:
    own = [flight.engines[position] for flight in flights]
    hours = np.array([(each.first_hours + each.hours) / 2 for each in own])
    trends = {}
    for channel in dict.fromkeys(name for each in own for name in each.deviations):
        found = [each.deviations.get(channel) for each in own]
        table = [(d.value, d.sigma, d.from_siblings, d.sigma_from_siblings) if d else (None,) * 4 for d in found]
        deviation, sigma, apart, sigma_apart = np.array(table, float).T.copy()
        level, slope = level_and_slope(np.maximum.accumulate(hours), deviation, _usual(sigma))
        trends[channel] = Trend(hours, deviation, sigma, apart, sigma_apart, level, slope)
    return trends


def _usual(sigma: Floats) -> float:
    known = np.sort(sigma[~np.isnan(sigma)])
    return max(float(known[len(known) // 2]), 1e-6) if len(known) else 1.0


@dataclass(frozen=True)
class Course:
    """The part of an engine's trends that says where it is heading."""

    trends: dict[str, Trend]
    first_flight: int  # since its baseline or its last wash
    siblings_sound: bool  # none has an open trend, so they show what the day's bleed and weather did
    has_hours: bool

    def margin(self, thresholds: PowerAssurance, forecast: TimeToLimit | None) -> Margin | None:
        """`forecast` is that of its gas temperature, if that is rising."""
        if "tgt" not in self.trends:
            return None
        trend = self.trends["tgt"]
        deviations, sigma = trend.deviation, trend.sigma
        if self._has_siblings(trend):
            # What the siblings read from flight to flight is the day's; what they read on average is wear.
            deviations = np.where(np.isnan(trend.from_siblings), deviations, trend.from_siblings + _wear(trend))
            sigma = trend.sigma_from_siblings
        since = slice(self.first_flight, None)
        forecast = forecast or (NOT_RISING if self.has_hours else NO_HOURS)
        return power_assurance(thresholds, deviations[since], _usual(sigma[since]), forecast)

    def time_to(self, channel: str, limit: float) -> TimeToLimit:
        trend, since = self.trends[channel], slice(self.first_flight, None)
        if not self.has_hours:
            return NO_HOURS
        if self._has_siblings(trend):
            sigma = _usual(trend.sigma_from_siblings[since])
            return time_to_limit(trend.hours[since], trend.from_siblings[since], sigma, limit)
        return time_to_limit(trend.hours[since], trend.deviation[since], _usual(trend.sigma[since]), limit)

    def _has_siblings(self, trend: Trend) -> bool:
        return self.siblings_sound and not np.isnan(trend.from_siblings[-1])


def _wear(trend: Trend) -> Floats:
    """The siblings' deviation, averaged over each flight and those just before it."""
    theirs = trend.deviation - trend.from_siblings
    sums, counts = (np.convolve(each, np.ones(WEAR_FLIGHTS)) for each in (np.nan_to_num(theirs), ~np.isnan(theirs)))
    return (sums / np.maximum(counts, 1))[: len(theirs)]
