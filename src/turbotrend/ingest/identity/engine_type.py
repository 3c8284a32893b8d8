"""Telling turboshafts, turboprops and turbofans apart by what a log holds."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.log import Log
from turbotrend.core.profile import EngineType
from turbotrend.ingest.parsing.canonical import LARGEST_FRACTION, high_value, thinned
from turbotrend.ingest.parsing.columns import ColumnPlan
from turbotrend.ingest.parsing.names import N1, N2
from turbotrend.ingest.parsing.sentinels import HUGE

_SHAFT_ONLY = {"torque": "torque", "np": "a power turbine's speed", "nr": "a rotor's speed"}
_may_be_a_core = re.compile(r"(?<![a-z])(n2|nh|core|hp[ _]?(speed|rpm|spool|shaft))", re.IGNORECASE).search
_PROPELLER_WORD = re.compile("prop|вв|возд", re.IGNORECASE)
PROPELLER_RPM = (700, 2800)
_BEYOND_HELICOPTERS = {"mach": 0.45, "ias": 420, "pressure_altitude": 8000}  # in canonical units
_FAN_IDLE = 45  # %: an N1 below this, on a running engine, is a fan's
_GOVERNED = 90  # %: a governed N2 is above this
_LEAST_SPREAD = 3  # points that N1 must move at power, to show whether N2 follows it


class EngineTypeGuess(NamedTuple):
    engine_type: EngineType
    why: str
    sure: bool = True
    names_shafts: bool = False  # its log has an N1 or an N2, whose meaning depends on the guess


PROPELLER = EngineTypeGuess(EngineType.TURBOPROP, "a propeller's speed is recorded")
TORQUE = EngineTypeGuess(EngineType.TURBOSHAFT, "torque is recorded")


def has_propeller(log: Log) -> bool:
    """Whether its `np` is a propeller's: by its header, or by a speed far above a rotor's and far below a turbine's."""
    for signal, source in log.sources.items():
        if signal.channel != "np":
            continue
        is_named = _PROPELLER_WORD.search(source.header)
        if is_named or source.unit == "rpm":
            least, most = (0, math.inf) if is_named else PROPELLER_RPM
            if least < high_value([log.values[signal]]) / source.scale < most:
                return True
    return False


def guess_engine_type(plan: ColumnPlan, numbers: Mapping[int, Floats]) -> EngineTypeGuess:
    """`plan` has N1 and N2 under those names, and `numbers` are as written, by place."""
    for column in plan.signals:
        if column.meaning.name in _SHAFT_ONLY and np.fmax.reduce(numbers[column.place]) > 0:
            return EngineTypeGuess(EngineType.TURBOSHAFT, f"{_SHAFT_ONLY[column.meaning.name]} is recorded")
    values = {}
    for column in plan.signals:
        some = thinned(numbers[column.place])
        some = np.where(np.abs(some) < HUGE, some, np.nan)
        if column.meaning.name in (N1, N2):
            values[column.signal] = some * (100 if np.fmax.reduce(some) <= LARGEST_FRACTION else 1)
        elif source := plan.sources.get(column.place):
            values[column.signal] = some * source.scale
    speeds = (column for column in plan.signals if column.meaning.name in (N1, N2, "ng", "fan_speed"))
    present = {column.meaning.name for column in speeds if np.fmax.reduce(numbers[column.place]) > 0}
    guess = _by_speeds(present, values)
    unread_core = next((loss.column for loss in plan.losses if _may_be_a_core(loss.column)), None)
    if unread_core and present == {N1} and not guess.engine_type.has_fan:
        raise InputError(
            f"{unread_core!r} is not understood, and without it N1 could be a fan's speed or a gas generator's: "
            "say what it is",
            Cure(CureKind.MAP),
        )
    return guess._replace(names_shafts=bool(present & {N1, N2}))


def _by_speeds(present: set[str], values: Mapping[Signal, Floats]) -> EngineTypeGuess:
    if "fan_speed" in present or {"ng", N1} <= present:
        return EngineTypeGuess(EngineType.TURBOFAN, "a fan's speed is recorded")
    leaning = None
    for signal in values:
        if signal.channel == N1 and (n2 := values.get(Signal(N2, signal.engine))) is not None:
            leaning = _by_shafts(values[signal], n2) or leaning
            if leaning and leaning.sure:
                return leaning

    def high(channel: str) -> float:
        return high_value([column for signal, column in values.items() if signal.channel == channel])

    lone_n2 = N2 in present and not present & {N1, "ng"}
    if any(high(channel) > most for channel, most in _BEYOND_HELICOPTERS.items()):
        return EngineTypeGuess(EngineType.TURBOFAN, "it flies faster or higher than helicopters do", sure=bool(leaning))
    if lone_n2:
        return EngineTypeGuess(EngineType.TURBOFAN, "N2 is the only speed recorded", sure=False)
    if present == {N1} and any(_idles_as_a_fan(signal, values) for signal in values if signal.channel == N1):
        return EngineTypeGuess(EngineType.TURBOFAN, "N1 idles slower than any gas generator", sure=False)
    return leaning or EngineTypeGuess(EngineType.TURBOSHAFT, "nothing recorded points to a fan", sure=False)


def _idles_as_a_fan(signal: Signal, values: Mapping[Signal, Floats]) -> bool:
    """A gas generator only passes through such speeds, as it starts and stops, and a fan stays at one of them."""
    n1, tgt = values[signal], values.get(Signal("tgt", signal.engine))
    if tgt is None or np.fmax.reduce(n1) < 60:  # a start may hang
        return False
    slow = n1[(tgt > 300) & (n1 > 15) & (n1 < 40)]
    return bool(len(slow) >= 20 and np.ptp(np.quantile(slow, (0.3, 0.7))) < 2)


def _by_shafts(n1: Floats, n2: Floats) -> EngineTypeGuess | None:
    """A governor holds a helicopter's N2 while N1 moves. A turbofan's N2 moves with its fan, and less."""
    running = (n2 > 45) & (n2 < 130) & (n1 > 15) & (n1 < 130)
    if not running.any():
        return None
    n1, n2 = n1[running], n2[running]
    if np.mean(n1 < _FAN_IDLE) > 0.05 and np.mean((n1 < _FAN_IDLE) & (n2 > n1 + 10)) > 0.05:
        return EngineTypeGuess(EngineType.TURBOFAN, "N1 idles far below N2, as a fan does")
    at_power = n1 > 0.8 * np.quantile(n1, 0.95)
    n1_spread, n2_spread = (float(np.ptp(np.quantile(speed[at_power], (0.15, 0.85)))) for speed in (n1, n2))
    governed = np.median(n2[at_power]) > _GOVERNED and n2_spread < max(0.2 * n1_spread, 0.6)
    if governed:
        return EngineTypeGuess(
            EngineType.TURBOSHAFT, "N2 is held at one speed, as a governor holds it", sure=n1_spread > _LEAST_SPREAD
        )
    follows = n1_spread > _LEAST_SPREAD and n2_spread > 0 and np.corrcoef(n1[at_power], n2[at_power])[0, 1] > 0.8
    if follows:
        return EngineTypeGuess(EngineType.TURBOFAN, "N2 rises and falls with N1", sure=bool(np.median(n1) > 75))
    if np.median(n2[at_power]) > _GOVERNED:
        return EngineTypeGuess(EngineType.TURBOSHAFT, "N2 stays near 100 % and does not follow N1", sure=False)
    return EngineTypeGuess(EngineType.TURBOFAN, "N2 is not held near 100 %", sure=False)
