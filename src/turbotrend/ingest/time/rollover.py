"""GPS counts weeks in ten bits, so on some day an old receiver's dates fall back by 1,024 weeks, or 19.6 years.

Its later flights would then come first, and be learned as healthy. One log can't show this, but the others do.
"""

import time
from datetime import datetime, timedelta

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.ingest.losses import Loss, LossKind
from turbotrend.ingest.time.times import EPOCH, GPS_ERA_S, YEAR_S, is_unset

GPS_ERA = timedelta(seconds=GPS_ERA_S)
ROLLED_OVER = Loss(
    LossKind.MENDED_ROWS,
    "Dates that lie 1,024 weeks before the aircraft's others, as an old GPS receiver gives them, are moved on by that",
)
_NEAR_S = 3 * YEAR_S


def has_rolled_over(seconds: float, latest: float) -> bool:
    """Whether a time lies 1,024 weeks before its aircraft's latest. Both are in s since 1970.

    A wild date in the future moves no others.
    """
    return abs(latest - seconds - GPS_ERA_S) < _NEAR_S and seconds + GPS_ERA_S < time.time() + YEAR_S


def start_has_rolled_over(start: datetime, latest: datetime) -> bool:
    return has_rolled_over((start - EPOCH).total_seconds(), (latest - EPOCH).total_seconds())


def undo_rollover(times: Floats, losses: list[Loss]) -> None:
    """Move the early times on, in place, in a log in the course of which the receiver rolls over."""
    if has_rolled_over(earliest := np.fmin.reduce(times), latest := np.fmax.reduce(times)) and not is_unset(earliest):
        times[times < latest - GPS_ERA_S + _NEAR_S] += GPS_ERA_S
        losses.append(ROLLED_OVER)
