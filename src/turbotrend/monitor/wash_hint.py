"""Whether a flight is worth interpreting though it has passed no threshold. A wash is worth knowing of long before."""

import math

from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.compiled import brief_kernel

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
    channels = len(fouling) // engines
    for trial in range(len(steps)):
        for place in range(engines + 1 if steps[trial] else 0):
            first, last = (place * channels, (place + 1) * channels) if place < engines else (0, len(fouling))
            shown = variance = 0.0
            for i in range(first, last):
                wash = -(fouling[i] + LEAST_FOULING * usual_limit[i])
                shown += wash * score[trial, i]
                for j in range(first, last):
                    variance -= wash * information[trial, i, j] * (fouling[j] + LEAST_FOULING * usual_limit[j])
            if shown > HINT_SIGMAS * math.sqrt(abs(variance)):
                return True
    return False
