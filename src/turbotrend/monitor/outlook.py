"""An engine's deviations over its flights, and what they say of its margins."""

from dataclasses import dataclass, replace

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.limits import PowerAssurance
from turbotrend.detect.smoothing import level_and_slope
from turbotrend.expert.margins import Margin, power_assurance
from turbotrend.expert.time_to_limit import TimeToLimit, time_to_limit
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.results import Trend

NO_HOURS = TimeToLimit(declined="the readings have no engine hours")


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
    alone: bool  # it drifts and its siblings don't, so its difference from them is the drift, free of bleed
    has_hours: bool

    def margin(self, thresholds: PowerAssurance) -> Margin | None:
        margin = power_assurance(thresholds, *self._series("tgt")) if "tgt" in self.trends else None
        return replace(margin, forecast=NO_HOURS) if margin and not self.has_hours else margin

    def time_to(self, channel: str, limit: float) -> TimeToLimit:
        return time_to_limit(*self._series(channel), limit) if self.has_hours else NO_HOURS

    def _series(self, channel: str) -> tuple[Floats, Floats, float]:
        trend, since = self.trends[channel], slice(self.first_flight, None)
        if self.alone and not np.isnan(trend.from_siblings[-1]):
            return trend.hours[since], trend.from_siblings[since], _usual(trend.sigma_from_siblings[since])
        return trend.hours[since], trend.deviation[since], _usual(trend.sigma[since])
