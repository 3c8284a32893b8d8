"""The conditions of each block: the air at the inlet, each engine's corrected speed, and the switches."""

from dataclasses import dataclass

import numpy as np

from turbotrend.baseline.screening import Readings, columns
from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.atmosphere import STANDARD_TEMP_K, ZERO_C_K, mach_number, pressure_ratio, standard_oat
from turbotrend.core.channels import Signal
from turbotrend.core.compiled import kernel

AIR = tuple(map(Signal, ("oat", "tat", "pressure_altitude", "ias", "mach")))
SWITCHES = ("bleed", "anti_ice", "particle_separator")
OF_ENGINE = ("np", "oil_temp", *SWITCHES)
FRESH_S = 90.0  # air that was measured longer ago than this is a guess


@dataclass(frozen=True)
class Conditions:
    """`theta`, `delta`, `mach` and `guessed` are by block; the rest are blocks × engines (× switches)."""

    theta: Floats  # total temperature at the inlet, over the standard day's
    delta: Floats  # total pressure, likewise
    mach: Floats
    guessed: Floats  # 1 where a sensor of the air that the baseline relies on has failed
    corrected_ng: Floats  # %
    rise: Floats  # %
    activity: Floats  # %
    regimes: Ints
    rotor: Floats  # %
    oil_temp: Floats  # °C; the mean of the engines, so that its error can't pass for a difference between them
    switches: Floats


def _held_signals(engines: tuple[int, ...]) -> tuple[Signal, ...]:
    of_aircraft = (Signal("nr"), *map(Signal, SWITCHES))
    return (*AIR, *of_aircraft, *(Signal(name, engine) for name in OF_ENGINE for engine in engines))


def fresh_held(engines: tuple[int, ...]) -> Floats:
    """For each slow signal, its last value and that value's time."""
    return np.full((2, len(_held_signals(engines))), np.nan)


def find_conditions(readings: Readings, engines: tuple[int, ...], air: tuple[Signal, ...], held: Floats) -> Conditions:
    """`air` names the sensors of the air to rely on; the standard atmosphere stands in for the others."""
    values = readings.take(_held_signals(engines))
    relied = np.array([signal in air for signal in AIR])
    values[:, : len(AIR)][:, ~relied] = np.nan
    age_s = _hold(readings.seconds, values, held)
    oat, tat, altitude, ias, mach, nr = values[:, :6].T
    altitude = _or(altitude, 0.0)
    static = pressure_ratio(altitude)
    mach = _or(_or(mach, mach_number(np.maximum(ias, 0), static)), 0.0)
    ram = 1 + 0.2 * mach**2
    theta = _or(_or((oat + ZERO_C_K) * ram, tat + ZERO_C_K), (standard_oat(altitude) + ZERO_C_K) * ram)
    theta /= STANDARD_TEMP_K
    stale = relied & ~(age_s[:, : len(AIR)] <= FRESH_S)
    # Temperature and airspeed may each have a second sensor to fall back on.
    lost = [(stale | ~relied)[:, part].all(axis=1) & relied[part].any() for part in _QUANTITIES]
    of_engine = values[:, 9:].reshape(len(values), len(OF_ENGINE), len(engines))
    known = ~np.isnan(of_engine[:, 1])
    with np.errstate(invalid="ignore"):
        oil_temp = np.where(known, of_engine[:, 1], 0).sum(axis=1) / known.sum(axis=1)
    recorded = tuple(readings.engines)
    return Conditions(
        theta=theta,
        delta=static * ram**3.5,
        mach=mach,
        guessed=(lost[0] | lost[1] | lost[2]).astype(np.float64),
        corrected_ng=readings.take(tuple(Signal("ng", engine) for engine in engines)) / np.sqrt(theta)[:, None],
        rise=columns(readings.rise, recorded, engines),
        activity=columns(readings.activity, recorded, engines),
        regimes=_or(columns(readings.regimes, recorded, engines), -1.0).astype(np.int64),
        rotor=_or(of_engine[:, 0], nr[:, None]),
        oil_temp=oil_temp,
        switches=_or(_or(of_engine[:, 2:], values[:, 6:9, None]), 0.0).transpose(0, 2, 1),
    )


_QUANTITIES = (slice(0, 2), slice(2, 3), slice(3, 5))  # temperature, altitude and speed, as places in AIR


def _or(values: Floats, fallback: Floats | float) -> Floats:
    return np.where(np.isnan(values), fallback, values)


@kernel
def _hold(seconds: Floats, values: Floats, held: Floats) -> Floats:
    """Fill each gap in place with the last value, and return every value's age in s."""
    age_s = np.empty(values.shape)
    for block in range(len(values)):
        for index in range(values.shape[1]):
            if not np.isnan(values[block, index]):
                held[0, index], held[1, index] = values[block, index], seconds[block]
            values[block, index], age_s[block, index] = held[0, index], seconds[block] - held[1, index]
    return age_s
