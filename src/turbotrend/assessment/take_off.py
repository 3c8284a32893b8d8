"""Which of a profile's figures is the limit at take-off."""

from collections.abc import Mapping
from typing import NamedTuple

from turbotrend.core.limits import LimitRegime
from turbotrend.core.profile import Profile

TAKE_OFF_S = 60.0  # a value that is allowed for less is a transient's, and can't be held for a take-off
AT_POWER = (LimitRegime.ALWAYS, LimitRegime.RUNNING, LimitRegime.POWER)
RATING_NAMES = ("takeoff", "to")


class TakeOffLimit(NamedTuple):
    value: float  # in canonical units
    confirmed: bool


def take_off_limits(profile: Profile, take_off: Mapping[str, float]) -> dict[str, TakeOffLimit]:
    """Of gas temperature and speed, where this take-off has them."""
    found = {name: _limit(name, take_off.get("ng"), profile) for name in ("tgt", "ng") if name in take_off}
    return {name: limit for name, limit in found.items() if limit}


def _limit(channel: str, ng: float | None, profile: Profile) -> TakeOffLimit | None:
    """The lowest value that may not be held for a take-off, or that ends the take-off rating.

    A profile with neither has the highest value that it allows for a time.
    """
    ceilings: list[TakeOffLimit] = []
    timed: list[TakeOffLimit] = []
    for limit in profile.limits.values():
        is_at_speed = not limit.ng_between or (ng is not None and limit.ng_between[0] <= ng <= limit.ng_between[1])
        if (
            limit.channel == channel
            and limit.above is not None
            and limit.regime(upper=True) in AT_POWER
            and is_at_speed
        ):
            found = TakeOffLimit(limit.stated_bound(profile.channels[channel], upper=True), limit.confirmed)
            (ceilings if limit.allowed_s < TAKE_OFF_S else timed).append(found)
    for name, rating in profile.ratings.items():
        if "".join(filter(str.isalpha, name.lower())) in RATING_NAMES and channel in rating.up_to:
            ceilings.append(TakeOffLimit(float(rating.up_to[channel]), rating.confirmed))
    lowest = min(ceilings, key=lambda limit: (limit.value, not limit.confirmed), default=None)
    return lowest or max(timed, default=None)
