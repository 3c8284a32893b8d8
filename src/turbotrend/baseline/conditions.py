"""The conditions of each block: the air at the inlet, each engine's corrected speed, and the switches."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from turbotrend.baseline.screening import ScreenedBlocks, columns
from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.atmosphere import STANDARD_TEMP_K, ZERO_C_K, mach_number, pressure_ratio, standard_oat
from turbotrend.core.channels import Signal
from turbotrend.core.compiled import kernel, piece
from turbotrend.core.regime import Regime

AIR = tuple(map(Signal, ("oat", "tat", "pressure_altitude", "ias", "mach")))
OAT, TAT, ALTITUDE, IAS, MACH, NR, FIRST_SWITCH = range(7)  # places among the slow signals
SWITCHES = ("bleed", "anti_ice", "particle_separator")
OF_ENGINE = ("np", "oil_temp", *SWITCHES)  # each engine's follow the aircraft's
OF_ENGINE_NP, OF_ENGINE_OIL, OF_ENGINE_FIRST_SWITCH = range(3)
FRESH_S, FRESH_ALTITUDE_S = 90.0, 25.0  # air that was measured longer ago than this is a guess
LEAST_ROTOR = 50.0  # %; no engine works at less, so its tachometer has failed

for function in (standard_oat, pressure_ratio, mach_number):
    piece(function)  # so that kernels can call it


@dataclass(frozen=True)
class Conditions:
    """The first six are by block; the rest are blocks × engines (× switches)."""

    theta: Floats  # total temperature at the inlet, over the standard day's
    delta: Floats  # total pressure, likewise
    mach: Floats
    guessed: Floats  # 1 where a sensor of the air that the baseline relies on has failed
    oil_temp: Floats  # °C; the mean of the engines, so that its error can't pass for a difference between them
    rotor: Floats  # %; likewise
    corrected_ng: Floats  # %
    rise: Floats  # %
    activity: Floats  # %
    regimes: Ints
    switches: Floats


@lru_cache(maxsize=64)
def _signals(engines: tuple[int, ...], air: tuple[Signal, ...]) -> tuple[tuple[Signal, ...], tuple[Signal, ...], Bools]:
    """The slow signals, the engines' speeds, and which of AIR are relied on."""
    of_engines = (Signal(name, engine) for engine in engines for name in OF_ENGINE)
    slow = (*AIR, Signal("nr"), *map(Signal, SWITCHES), *of_engines)
    return slow, tuple(Signal("ng", engine) for engine in engines), np.array([signal in air for signal in AIR])


def fresh_held(engines: tuple[int, ...]) -> Floats:
    """For each slow signal, its last value and that value's time."""
    return np.full((2, len(_signals(engines, AIR)[0])), np.nan)


def find_conditions(
    screened: ScreenedBlocks, engines: tuple[int, ...], air: tuple[Signal, ...], held: Floats
) -> Conditions:
    """`air` names the sensors of the air to rely on; the standard atmosphere stands in for the others."""
    slow, speeds, relied = _signals(engines, air)
    by_block, switches = _hold(screened.seconds, screened.take(slow), relied, held)
    rise, activity, regimes, recorded = screened.rise, screened.activity, screened.regimes, tuple(screened.engines)
    if recorded != engines:
        rise, activity, found = (columns(each, recorded, engines) for each in (rise, activity, regimes))
        regimes = np.nan_to_num(found, nan=Regime.UNKNOWN).astype(np.int64)
    theta, delta, mach, guessed, oil_temp, rotor = by_block
    corrected_ng = screened.take(speeds) / np.sqrt(theta)[:, None]
    return Conditions(theta, delta, mach, guessed, oil_temp, rotor, corrected_ng, rise, activity, regimes, switches)


@kernel
def _hold(seconds: Floats, values: Floats, relied: Bools, held: Floats) -> tuple[Floats, Floats]:
    """From the last value of each slow signal: the conditions that are by block, and the switches.

    `values` is blocks × slow signals, and `held` is moved on. The results are the first six fields of `Conditions` ×
    blocks, and blocks × engines × SWITCHES.
    """
    first_engine = FIRST_SWITCH + len(SWITCHES)
    blocks, engines = len(values), (values.shape[1] - first_engine) // len(OF_ENGINE)
    by_block = np.empty((6, blocks))
    switches, last = np.empty((blocks, engines, len(SWITCHES))), held[0]
    for block in range(blocks):
        for index in range(len(last)):
            if not np.isnan(values[block, index]) and (index >= len(relied) or relied[index]):
                last[index], held[1, index] = values[block, index], seconds[block]
        by_block[0, block], by_block[1, block], by_block[2, block] = inlet(last)
        by_block[3, block] = _is_guessed(seconds[block], held[1], relied)
        by_block[4, block] = _mean_of_engines(last[first_engine:], OF_ENGINE_OIL, -np.inf)
        rotor = _mean_of_engines(last[first_engine:], OF_ENGINE_NP, LEAST_ROTOR)
        by_block[5, block] = _either(rotor, last[NR] if last[NR] > LEAST_ROTOR else np.nan)
        for engine in range(engines):
            own = last[first_engine + engine * len(OF_ENGINE) :]
            for switch in range(len(SWITCHES)):
                switches[block, engine, switch] = _either(
                    _either(own[OF_ENGINE_FIRST_SWITCH + switch], last[FIRST_SWITCH + switch]), 0.0
                )
    return by_block, switches


@kernel
def _mean_of_engines(last: Floats, place: int, least: float) -> float:
    total, count = 0.0, 0.0
    for value in last[place :: len(OF_ENGINE)]:
        if value > least:
            total, count = total + value, count + 1
    return total / count


@piece
def inlet(air: Floats) -> tuple[float, float, float]:
    """θ, δ and Mach number, from the last values of AIR in canonical units.

        θ = T · (1 + 0.2 M²) / 288.15 K        δ = p / p₀ · (1 + 0.2 M²)^3.5

    T and p are the static air's. Without `oat` the measured total temperature serves, and then the standard day.
    """
    altitude = _either(air[ALTITUDE], 0.0)
    static = pressure_ratio(altitude)
    mach = _either(air[MACH], mach_number(max(_either(air[IAS], 0.0), 0.0), static))
    ram = 1 + 0.2 * mach**2
    total_k = _either(
        _either((air[OAT] + ZERO_C_K) * ram, air[TAT] + ZERO_C_K), (standard_oat(altitude) + ZERO_C_K) * ram
    )
    return total_k / STANDARD_TEMP_K, static * ram**3.5, mach


@kernel
def _is_guessed(now_s: float, measured_s: Floats, relied: Bools) -> bool:
    """Temperature and airspeed may each have a second sensor to fall back on."""
    for one, other in ((OAT, TAT), (ALTITUDE, ALTITUDE), (IAS, MACH)):
        fresh_s = FRESH_ALTITUDE_S if one == ALTITUDE else FRESH_S
        fresh = now_s - measured_s[one] <= fresh_s or now_s - measured_s[other] <= fresh_s
        if (relied[one] or relied[other]) and not fresh:
            return True
    return False


@piece
def _either(value: float, fallback: float) -> float:
    return fallback if np.isnan(value) else value
