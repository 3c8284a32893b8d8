"""What the wear filter knows of one engine, as a power check would show it."""

from dataclasses import dataclass

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.gaussian import Gaussian
from turbotrend.monitor.context import WatchContext
from turbotrend.wear.filter import WEAR, WearFilter
from turbotrend.wear.forecast import WearCourse, course_of


@dataclass(frozen=True)
class Estimate:
    value: float
    sigma: float


@dataclass(frozen=True)
class PowerCheck:
    """Against the baseline, at equal power. Temperatures are in °C, and speeds in %."""

    held_equal: str  # the channel that stands for power: "torque" or "fan_speed", or "ng" where neither is recorded
    tgt: Estimate  # with any open faults
    ng: Estimate
    worn_tgt: Estimate  # by ordinary wear alone
    worn_ng: Estimate
    wash_gain: Estimate  # what a wash would take off `tgt` now
    pace: Estimate  # of `worn_tgt`, an engine hour
    course: WearCourse  # of `tgt`, if only the wear goes on
    rise_by: dict[str, float]  # by channel: what a shift of one canonical unit at equal speed adds to `tgt`


def power_check_of(position: int, wear: WearFilter, context: WatchContext) -> PowerCheck | None:
    if position not in context.positions:
        return None
    engine = context.positions.index(position)
    at_power = context.equal_power[engine]
    if at_power is None:
        return None
    deviation, worn, pace = map(wear.kalman.estimate, (wear.deviation, WEAR, wear.pace))
    weights = at_power.tgt.reshape(context.maps.scale.shape)[engine]
    scales = context.maps.scale[engine]
    return PowerCheck(
        held_equal=at_power.channel,
        tgt=along(at_power.tgt, deviation),
        ng=along(at_power.ng, deviation),
        worn_tgt=along(at_power.tgt, worn),
        worn_ng=along(at_power.ng, worn),
        wash_gain=along(-at_power.tgt, wear.expected_wash([engine])),
        pace=along(at_power.tgt, pace),
        course=course_of(wear, at_power.tgt),
        rise_by={context.channels[n]: float(weights[n] / scales[n]) for n in np.flatnonzero(weights)},
    )


def along(rise: Floats, shift: Gaussian) -> Estimate:
    """One weighted sum of the signals of a shift, such as its rise at equal power, with its σ."""
    return Estimate(float(rise @ shift.mean), float(np.sqrt(abs(rise @ shift.covariance @ rise))))
