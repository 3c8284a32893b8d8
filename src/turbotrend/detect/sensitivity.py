"""What a test that raised no alarm could have seen."""

import copy
import math

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.detect.detector import Detector

MOST_READINGS = 2000  # four times the default method's longest mean
LEAST, GREATEST = 0.05, 1000.0  # σ of the healthy rows
HALVINGS = 7  # of that range's logarithm, which leaves 8 %
CHUNK = 200  # readings; a trial ends with the chunk of its first alarm


def least_drift(detector: Detector, watched: Floats, spread: float) -> float | None:
    """The least drift, up or down, that a fresh `detector` finds when it is added to the `watched` rows.

    The drift grows evenly over half of the readings and then stays. None if no drift would be found in so few.
    """
    readings = watched[np.isfinite(watched)][:MOST_READINGS]
    course = np.minimum(2 * np.arange(1, len(readings) + 1) / len(readings), 1)

    def is_found(drift: float) -> bool:
        trial, drifted = copy.copy(detector), readings + drift * course
        return any(trial.update_many(drifted[start : start + CHUNK]) for start in range(0, len(drifted), CHUNK))

    missed, found = LEAST * spread, GREATEST * spread
    for _ in range(HALVINGS):
        middle = math.sqrt(missed) * math.sqrt(found)
        missed, found = (missed, middle) if is_found(middle) and is_found(-middle) else (middle, found)
    return found if found < GREATEST * spread else None
