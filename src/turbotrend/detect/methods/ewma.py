"""The default test: exponentially weighted means at several time scales, each against its own noise.

A ramp weighs its samples less the older they are, and so does such a mean: at the right time scale it keeps 98 % of
the signal that a test which knew the onset would have. A plain sum, as in CUSUM, keeps at most 94 %.
"""

import numpy as np

from turbotrend.core.arrays import Records
from turbotrend.core.compiled import piece
from turbotrend.detect.method import Method
from turbotrend.detect.scoring import Record

SPANS = np.array([4.0, 12.0, 40.0, 130.0, 500.0])  # samples
FAVOUR = np.array([1.0, 1.09, 1.2, 1.32, 1.32])  # a slow mean has fewer chances to cross by luck, so it may cross lower
SCALES = len(SPANS)
RATES = 1 / SPANS
STATE = np.dtype([("means", "f8", SCALES), ("weights", "f8", SCALES)])


def start(level_error: float) -> Records:
    state = np.zeros(1, STATE)
    state["weights"] = FAVOUR / np.sqrt(RATES / (2 - RATES) + level_error**2)
    return state


@piece
def ewma(state: Record, score: float) -> float:
    largest = 0.0
    for scale in range(SCALES):
        state.means[scale] = (1 - RATES[scale]) * state.means[scale] + RATES[scale] * score
        largest = max(largest, abs(state.means[scale]) * state.weights[scale])
    return largest


METHODS = {"ewma": lambda: Method("ewma", ewma, start, span=0, stored_names="means weights")}
