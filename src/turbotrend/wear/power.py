"""From shifts at equal speed to what a power check would show, at equal power.

An engine that gives Δp less power at one speed must turn faster to make that up, and runs hotter for it. With each
slope the maps' own, in % for 1 % of corrected speed:

    rise in speed = −Δp / power's slope        rise in gas temperature = Δt + gas temperature's slope · rise in speed
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from turbotrend.baseline.model import Maps
from turbotrend.baseline.terms import POWER, SCALED_UNITS, term_place
from turbotrend.core.arrays import Floats

POWER_CHANNELS = ("torque", "fan_speed")
# No gas turbine's power rises more slowly with its speed. Less than this was learned from too narrow a range.
LEAST_POWER_SLOPE = 0.5


@dataclass(frozen=True)
class EqualPower:
    """Of one engine. Each array is S: times the shifts in %, it gives the rise."""

    channel: str  # that is held equal: "torque", "fan_speed", or "ng" where power is not known
    tgt: Floats  # °C
    ng: Floats  # %

    @classmethod
    def of(cls, maps: Maps, engine: int) -> Self | None:
        """None for an engine, counted from 0, that has no baseline of gas temperature."""
        channels = maps.sensors.channels
        slopes = dict(zip(channels, maps.weights[engine, term_place("power")] / SCALED_UNITS[POWER], strict=True))
        if np.isnan(slopes.get("tgt", np.nan)):
            return None
        tgt, ng = np.zeros((2, *maps.scale.shape))
        usable = [name for name in POWER_CHANNELS if slopes.get(name, 0) > LEAST_POWER_SLOPE and slopes["tgt"] > 0]
        if usable:
            ng[engine, channels.index(usable[0])] = -1 / slopes[usable[0]]
        tgt[engine, channels.index("tgt")] = 1.0
        tgt = (tgt + slopes["tgt"] * ng) * maps.scale[engine, channels.index("tgt")]
        return cls(usable[0] if usable else "ng", tgt.ravel(), ng.ravel())
