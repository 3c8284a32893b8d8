"""From shifts at equal speed to what a power check would show, at equal power.

An engine that gives Δp less power at one speed must turn faster to make that up, and runs hotter for it. With each
slope the maps' own, in % for 1 % of corrected speed:

    rise in speed = −Δp / power's slope        rise in gas temperature = Δt + gas temperature's slope · rise in speed
"""

from collections.abc import Mapping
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
    """One engine's weights, each S: their product with the shifts in % is its rise at equal power."""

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
        held, tgt[engine], ng[engine] = rises_at_equal_power(slopes)
        return cls(held, tgt.ravel() * maps.scale[engine, channels.index("tgt")], ng.ravel())


def rises_at_equal_power(slopes: Mapping[str, float]) -> tuple[str, Floats, Floats]:
    """The channel that is held equal, and what 1 % in each channel adds to gas temperature and speed, in %."""
    usable = (name for name in POWER_CHANNELS if slopes.get(name, 0) > LEAST_POWER_SLOPE and slopes["tgt"] > 0)
    held = next(usable, "ng")
    ng = np.array([-1 / slope if name == held else 0.0 for name, slope in slopes.items()])
    return held, np.array([name == "tgt" for name in slopes]) + slopes["tgt"] * ng, ng
