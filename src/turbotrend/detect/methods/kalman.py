"""A Kalman filter of level and slope, in its steady state. The test is on the level."""

import math

import numpy as np

from turbotrend.core.compiled import piece
from turbotrend.detect.method import Method
from turbotrend.detect.scoring import Record

SLOPE_NOISE = 1e-3  # σ a sample, each sample
_ROOT = (4 + SLOPE_NOISE - math.sqrt(8 * SLOPE_NOISE + SLOPE_NOISE**2)) / 4
LEVEL_GAIN, SLOPE_GAIN = 1 - _ROOT**2, 2 * (1 - _ROOT) ** 2
STATE = np.dtype([("level", "f8"), ("slope", "f8")])


@piece
def kalman(state: Record, score: float) -> float:
    innovation = score - state.level - state.slope
    state.level += state.slope + LEVEL_GAIN * innovation
    state.slope += SLOPE_GAIN * innovation
    return abs(float(state.level))


METHODS = {
    "kalman": lambda: Method("kalman", kalman, lambda _: np.zeros(1, STATE), span=35, stored_names="level slope")
}
