"""How the gas temperature at equal power will go on, if the engine goes on wearing and is not washed."""

from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.wear.ageing import SETTLED_HOURS, decay_unevenness, fouling_unevenness
from turbotrend.wear.filter import FOULING, LIMIT, RATE, WearFilter

HOURS_AHEAD = np.append(0, np.geomspace(1, 20_000, 60))  # engines are overhauled well before the last


class WearCourse(NamedTuple):
    """The gas temperature at each of HOURS_AHEAD, in °C over the baseline."""

    mean: Floats
    sigma: Floats


def course_of(wear: WearFilter, rise: Floats) -> WearCourse:
    """The course of the deviation, which the weights `rise` turn from shifts into °C.

    With f the fouling, L its limit, r the rate of decay and s = `fouled_share`, after h hours

        deviation(h) = deviation + s(h) · (L − f) + h · r

    Its variance is the filter's, and what the unevenness of wear and the wander of L and r will add.
    """
    model, hours, severity = wear.model, HOURS_AHEAD, wear.severity()
    means, covariances, _ = wear.kalman.project([wear.deviation, {LIMIT: 1.0, FOULING: -1.0}, {RATE: 1.0}])
    share = model.fouled_share(hours)
    terms = np.column_stack([np.ones_like(hours), share, hours])
    variance = np.einsum("hi,ij,hj->h", terms, covariances @ rise @ rise, terms)

    fouling_hours = model.usual.fouling_hours
    settling = np.minimum(hours / SETTLED_HOURS, 1)
    unevenness = fouling_unevenness(model.ageing, means[1] / fouling_hours, severity.fouling)
    variance += rise @ unevenness @ rise * share * fouling_hours / 2
    variance += rise @ decay_unevenness(model.ageing, severity.decay) @ rise * hours
    variance += rise @ model.fouling_limit.covariance @ rise * settling * share**2
    variance += rise @ model.decay_rate.covariance @ rise * settling * hours**2 / 3
    return WearCourse(terms @ (means @ rise), np.sqrt(variance))
