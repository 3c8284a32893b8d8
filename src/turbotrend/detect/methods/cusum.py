"""Page's two-sided cumulative sum, set for a shift of half a σ."""

import math

import numpy as np

from turbotrend.core.arrays import Records
from turbotrend.core.compiled import piece
from turbotrend.detect.method import Method
from turbotrend.detect.scoring import Record

ALLOWANCE = 0.25
STATE = np.dtype([("rise", "f8"), ("fall", "f8"), ("allowance", "f8")])


def start(level_error: float) -> Records:
    state = np.zeros(1, STATE)
    # If the healthy level were wrong by more than the allowance, the sum would grow for ever.
    state["allowance"] = math.hypot(ALLOWANCE, 4 * level_error)
    return state


@piece
def cusum(state: Record, score: float) -> float:
    state.rise = max(state.rise + score - state.allowance, 0.0)
    state.fall = max(state.fall - score - state.allowance, 0.0)
    return math.sqrt(max(state.rise, state.fall))


METHODS = {"cusum": lambda: Method("cusum", cusum, start, span=15, stored_names="rise fall allowance")}
