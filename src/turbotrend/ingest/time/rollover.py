"""GPS counts weeks in ten bits, so on some day an old receiver's dates fall back by 1,024 weeks, or 19.6 years.

Its later flights would then come first, and be learned as healthy. One log can't show this, but the others do.
"""

from datetime import timedelta

from turbotrend.ingest.losses import Loss, LossKind
from turbotrend.ingest.time.times import GPS_ERA_S, YEAR_S

GPS_ERA = timedelta(seconds=GPS_ERA_S)
ROLLED_OVER = Loss(
    LossKind.MENDED_ROWS,
    "Dates that lie 1,024 weeks before the aircraft's others, as an old GPS receiver gives them, are moved on by that",
)
_NEAR_S = 3 * YEAR_S


def has_rolled_over(early_by_s: float) -> bool:
    """For a log that begins so long before its aircraft's latest."""
    return abs(early_by_s - GPS_ERA_S) < _NEAR_S
