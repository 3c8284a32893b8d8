"""An engine's deviations over its flights, as arrays, with their smoothed level and slope."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from turbotrend.assessment.results import Trend
from turbotrend.core.arrays import Floats
from turbotrend.detect.smoothing import level_and_slope
from turbotrend.monitor.logbook import Deviation, EngineFlight

Times = Sequence[datetime | None]  # of the flights

WILD_SIGMAS = 4.0  # from its neighbours: such a point is a slip of the pen, and does not move the level


def find_trends(flights: Sequence[EngineFlight], times: Times = ()) -> dict[str, Trend]:
    """Each channel's trend, at equal speed."""
    channels = dict.fromkeys(name for each in flights for name in each.deviations)
    return {name: _trend(flights, [each.deviations.get(name) for each in flights], times) for name in channels}


def trend_at_power(flights: Sequence[EngineFlight], times: Times = ()) -> Trend | None:
    """The gas temperature's trend at equal power, if any flight has shown it."""
    deviations = [each.at_power for each in flights]
    return _trend(flights, deviations, times) if any(deviations) else None


def _trend(flights: Sequence[EngineFlight], deviations: Sequence[Deviation | None], times: Times) -> Trend:
    hours = np.array([(each.first_hours + each.hours) / 2 for each in flights])
    table = [
        (d.value, d.sigma, d.from_siblings, d.sigma_from_siblings, d.wear, d.wear_from_siblings) if d else (None,) * 6
        for d in deviations
    ]
    deviation, sigma, from_siblings, sigma_from_siblings, wear, wear_from_siblings = np.array(table, float).T.copy()
    noise_sd = usual_sigma(sigma)
    level, slope = level_and_slope(np.maximum.accumulate(hours), _without_wild(deviation, noise_sd), noise_sd)
    return Trend(
        hours, deviation, sigma, from_siblings, sigma_from_siblings, level, slope, wear, wear_from_siblings, times
    )


def _without_wild(deviation: Floats, noise_sd: float) -> Floats:
    """NaN for each point that is far from the median of itself and its neighbours, two on each side.

    A step stays, since the points after it bear it out. So does the last point, which may be news.
    """
    known = np.flatnonzero(~np.isnan(deviation))
    if len(known) < 3:
        return deviation
    values = deviation[known]
    around = np.concatenate([values[2:0:-1], values, values[[-1, -1]]])
    medians = np.sort(np.lib.stride_tricks.sliding_window_view(around, 5))[:, 2]
    kept = deviation.copy()
    kept[known[np.abs(values - medians) > WILD_SIGMAS * noise_sd]] = np.nan
    return kept


def usual_sigma(sigma: Floats) -> float:
    """The median of the flights' σ, of which some may be NaN. It is never zero."""
    known = np.sort(sigma[~np.isnan(sigma)])
    return max(float(known[len(known) // 2]), 1e-6) if len(known) else 1.0
