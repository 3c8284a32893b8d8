"""A log that is dated far in the future would make all the others seem old, and would never grow old itself."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from turbotrend.ingest.losses import Loss, LossKind

IN_THE_FUTURE = Loss(LossKind.MENDED_ROWS, "The date is far in the future, so the log counts as undated")
_LEEWAY = timedelta(days=180)


def last_believable(starts: Iterable[datetime], now: datetime) -> datetime:
    """The latest start that a log may have, by those of a whole fleet's logs.

    This computer's clock may be wrong too. So logs that follow on from the past are believed, and so are all of them
    if none lies in the past.
    """
    in_order, horizon = sorted(starts), now + _LEEWAY
    if not in_order or in_order[0] > horizon:
        return datetime.max
    for start in in_order:
        if now < start <= horizon:
            horizon = start + _LEEWAY
    return horizon
