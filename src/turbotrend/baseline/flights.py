"""Where one flight ends and the next begins, within a log."""

import numpy as np

from turbotrend.baseline.regimes import TURNING_NG
from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.compiled import brief_kernel
from turbotrend.core.log import FLIGHT_GAP_S

STOPPED_S = 30.0  # for which every engine must have stood; a tachometer's glitch is shorter
LAST_S, STOPPED_SINCE_S, HAS_RUN = range(3)  # places in the memory that is carried from row to row


def no_memory() -> Floats:
    return np.array([np.nan, np.nan, 0.0])


@brief_kernel
def flight_starts(seconds: Floats, values: Floats, speeds: Ints, running_ng: float, memory: Floats) -> Ints:
    """The rows that begin a new flight: after a long silence, or at a restart with the recorder left on.

    `values` is signals × rows, and `speeds` has the places of the engines' `ng` in it.
    """
    starts, count = np.empty(len(seconds), np.int64), 0
    for row in range(len(seconds)):
        fastest = -np.inf
        for speed in speeds:
            fastest = values[speed, row] if values[speed, row] > fastest else fastest
        restarts = fastest >= TURNING_NG and seconds[row] - memory[STOPPED_SINCE_S] >= STOPPED_S
        if restarts or seconds[row] - memory[LAST_S] > FLIGHT_GAP_S:
            starts[count], count = row, count + 1
            memory[STOPPED_SINCE_S], memory[HAS_RUN] = np.nan, 0.0
        if fastest >= TURNING_NG:
            memory[STOPPED_SINCE_S], memory[HAS_RUN] = np.nan, memory[HAS_RUN] or fastest >= running_ng
        elif fastest > -np.inf and memory[HAS_RUN] and np.isnan(memory[STOPPED_SINCE_S]):
            memory[STOPPED_SINCE_S] = seconds[row]
        memory[LAST_S] = seconds[row]
    return starts[:count]
