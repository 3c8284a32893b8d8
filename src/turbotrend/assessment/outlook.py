"""An engine's deviations over its flights, and where they are heading."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from turbotrend.assessment.results import Trend
from turbotrend.core.arrays import Floats
from turbotrend.detect.smoothing import level_and_slope
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit, time_to_limit
from turbotrend.monitor.logbook import Deviation, EngineFlight

NO_HOURS = TimeToLimit(declined="the readings have no engine hours")


def find_trends(flights: Sequence[EngineFlight]) -> dict[str, Trend]:
    """By channel, at equal speed."""
    channels = dict.fromkeys(name for each in flights for name in each.deviations)
    return {name: _trend(flights, [each.deviations.get(name) for each in flights]) for name in channels}


def trend_at_power(flights: Sequence[EngineFlight]) -> Trend | None:
    """Of the gas temperature."""
    deviations = [each.at_power for each in flights]
    return _trend(flights, deviations) if any(deviations) else None


def _trend(flights: Sequence[EngineFlight], deviations: Sequence[Deviation | None]) -> Trend:
    hours = np.array([(each.first_hours + each.hours) / 2 for each in flights])
    table = [
        (d.value, d.sigma, d.from_siblings, d.sigma_from_siblings, d.wear, d.wear_from_siblings) if d else (None,) * 6
        for d in deviations
    ]
    deviation, sigma, apart, sigma_apart, wear, wear_apart = np.array(table, float).T.copy()
    level, slope = level_and_slope(np.maximum.accumulate(hours), deviation, _usual(sigma))
    return Trend(hours, deviation, sigma, apart, sigma_apart, level, slope, wear, wear_apart)


def _usual(sigma: Floats) -> float:
    known = np.sort(sigma[~np.isnan(sigma)])
    return max(float(known[len(known) // 2]), 1e-6) if len(known) else 1.0


@dataclass(frozen=True)
class Course:
    """Which part of an engine's trends says where a fault is taking it."""

    first_flight: int  # since its baseline or its last wash
    siblings_sound: bool  # none has an open trend, so they show what the day's bleed and weather did
    has_hours: bool

    def time_to(self, trend: Trend, limit: float, siblings: float = 0.0) -> TimeToLimit:
        """`siblings` is how far they stand from their own baselines."""
        since = slice(self.first_flight, None)
        if not self.has_hours:
            return NO_HOURS
        if self.siblings_sound and not np.isnan(trend.from_siblings[-1]):
            sigma = _usual(trend.sigma_from_siblings[since])
            return time_to_limit(trend.hours[since], trend.from_siblings[since] + siblings, sigma, limit)
        return time_to_limit(trend.hours[since], trend.deviation[since], _usual(trend.sigma[since]), limit)
