"""A hint of an unrecorded wash, which is worth interpreting long before it would pass a threshold."""

import math

import numpy as np

from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.compiled import brief_kernel
from turbotrend.core.matrices import dot, quadratic_form

HINT_SIGMAS = 3.0
LEAST_FOULING = 0.25  # of the usual limit, so that a wash has a direction however clean the engine seems


@brief_kernel
def hints_at_a_wash(
    score: Floats, information: Floats, steps: Bools, fouling: Floats, usual_limit: Floats, engines: int
) -> bool:
    """Whether a trial among `steps` goes against the fouling, of one engine or of all: wᵀ u > HINT_SIGMAS · √(wᵀ J w).

    The trials' `score` u is trials × S, and their `information` J trials × S × S. The wash w is minus the filter's
    `fouling`, and a little of the `usual_limit` of that; both are S, in %.
    """
    channels, wash = len(fouling) // engines, np.empty(len(fouling))
    for location in range(engines + 1):
        for signal in range(len(wash)):
            is_washed = location == engines or signal // channels == location
            wash[signal] = -(fouling[signal] + LEAST_FOULING * usual_limit[signal]) if is_washed else 0.0
        for trial in range(len(steps)):
            if steps[trial]:
                sigma = math.sqrt(abs(quadratic_form(wash, information[trial])))
                if dot(wash, score[trial]) > HINT_SIGMAS * sigma:
                    return True
    return False
