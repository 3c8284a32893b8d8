"""Power assurance against the baseline: the margin that is left, how long it will last, and what wear has cost."""

import math
from dataclasses import dataclass, field

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.findings import Recovery, Status
from turbotrend.core.limits import PowerAssurance
from turbotrend.core.maintenance import EventKind
from turbotrend.expert.prognosis.time_to_limit import SURE, TimeToLimit
from turbotrend.monitor.logbook import Deviation
from turbotrend.monitor.power_check import PowerCheck
from turbotrend.wear.forecast import HOURS_AHEAD, WearCourse

LAST_FLIGHT_SIGMAS = 2.5  # the margin is never further than this from what the last flight showed
SHOWN_SIGMAS = 2.0  # a recorded repair that gave back less than this does not show in the data


@dataclass(frozen=True)
class Margin:
    """An engine's gas temperature against the power assurance thresholds, in °C, at equal power."""

    deviation: float  # over the baseline, now: by wear and by any fault
    margin: float  # left until the engine must be investigated
    status: Status  # as a trend of this size would have
    standing: str  # in words
    forecast: TimeToLimit  # until the margin is gone, with no wash or repair
    sigma: float  # of `deviation`
    held_equal: str  # the channel that stands for power: "torque" or "fan_speed", or "ng" where neither is recorded
    ng_rise: float | None  # % of gas generator speed that the same power now takes; None where power is not recorded
    by_flight: Floats = field(repr=False)  # each flight's own margin


@dataclass(frozen=True)
class Wear:
    """Ordinary wear since the learning flights, at equal power. Temperatures are in °C."""

    tgt_at_power: float
    sigma: float
    ng_at_power: float | None  # %; None where power is not recorded
    per_100_hours: float | None  # the present pace of `tgt_at_power`; None for readings that have no engine hours
    wash_gain: float  # the margin that a wash would give back now
    wash_gain_sigma: float
    recoveries: list[Recovery]  # in order of engine hours


def deviation_now(engine: PowerCheck, last: Deviation | None) -> float:
    """The filter's figure is steady, but must not hide a jump in the `last` flight that noise can't explain."""
    if last is None:
        return engine.tgt.value
    reach = LAST_FLIGHT_SIGMAS * last.sigma
    return float(np.clip(engine.tgt.value, last.value - reach, last.value + reach))


def margin_of(
    engine: PowerCheck, now: float, by_flight: Floats, thresholds: PowerAssurance, forecast: TimeToLimit
) -> Margin:
    """`now` and `by_flight` are deviations."""
    if now >= thresholds.investigate:
        status, standing = Status.IMMEDIATE, f"{thresholds.investigate:g} °C or more over: investigate before flight"
    elif now >= thresholds.note:
        status, standing = Status.ACTION, f"{thresholds.note:g} °C or more over: note it, and check at maintenance"
    elif now <= -thresholds.note:
        status, standing = Status.ACTION, f"{thresholds.note:g} °C or more under: a probe reading low hides overheating"
    else:
        status, standing = Status.NORMAL, f"within {thresholds.note:g} °C of the baseline"
    return Margin(
        deviation=now,
        margin=thresholds.investigate - now,
        status=status,
        standing=standing,
        forecast=forecast,
        sigma=engine.tgt.sigma,
        held_equal=engine.held_equal,
        ng_rise=None if engine.held_equal == "ng" else engine.ng.value,
        by_flight=thresholds.investigate - by_flight,
    )


def wear_of(engine: PowerCheck, recoveries: list[Recovery], has_hours: bool) -> Wear:
    shown = [
        each
        for each in recoveries
        if each.kind is EventKind.WASH or not each.recorded or abs(each.gain or 0) > SHOWN_SIGMAS * (each.sigma or 0)
    ]
    return Wear(
        tgt_at_power=round(engine.worn_tgt.value, 2),
        sigma=round(engine.worn_tgt.sigma, 2),
        ng_at_power=None if engine.held_equal == "ng" else round(engine.worn_ng.value, 3),
        per_100_hours=round(100 * engine.pace.value, 2) if has_hours else None,
        wash_gain=round(max(engine.wash_gain.value, 0.0), 2),
        wash_gain_sigma=round(engine.wash_gain.sigma, 2),
        recoveries=sorted(shown, key=lambda each: each.hours),
    )


def time_to_wear_out(course: WearCourse, margin: float) -> TimeToLimit:
    """Until wear alone has used so many °C more."""
    if margin <= 0:
        return TimeToLimit(0.0, 0.0, 0.0)
    sigmas = (course.mean - course.mean[0] - margin) / np.maximum(course.sigma, 1e-6)
    arrived = np.maximum.accumulate([(1 + math.erf(each / math.sqrt(2))) / 2 for each in sigmas.tolist()])
    if arrived[-1] < SURE:
        at_least = f", and is unlikely to use its margin within {np.interp(0.05, arrived, HOURS_AHEAD):,.0f} hours"
        return TimeToLimit(declined=f"it shows no steady wear{at_least if arrived[0] < 0.05 else ''}")
    low, median, high = np.interp([0.05, 0.5, 0.95], arrived / arrived[-1], HOURS_AHEAD).tolist()
    return TimeToLimit(median, low, high)
