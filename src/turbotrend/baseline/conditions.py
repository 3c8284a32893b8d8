"""The conditions of each block: the air at the inlet, each engine's corrected speed, and the switches."""

from typing import NamedTuple

import numpy as np

from turbotrend.baseline.screening import BlockArrays, ScreenedBlocks
from turbotrend.baseline.sensor_set import SLOW_OF_AIRCRAFT, SLOW_OF_ENGINE, SWITCHES, SensorColumns, SensorSet
from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.atmosphere import STANDARD_TEMP_K, ZERO_C_K, mach_number, pressure_ratio, standard_oat
from turbotrend.core.compiled import bare_piece, kernel, piece
from turbotrend.core.regime import Regime

OAT, TAT, ALTITUDE, IAS, MACH, NR, FIRST_SWITCH = range(7)  # places among the aircraft's slow signals
NP, OIL_TEMP, FIRST_OWN_SWITCH = range(3)  # and among an engine's
FIRST_ENGINE, EACH_ENGINE = len(SLOW_OF_AIRCRAFT), len(SLOW_OF_ENGINE)
FRESH_S, FRESH_ALTITUDE_S = 90.0, 25.0  # air that was measured longer ago than this is a guess
LEAST_ROTOR = 50.0  # %; no engine works at less, so its tachometer has failed
MAX_ACTIVITY = 6.0  # % of ng

for function in (standard_oat, pressure_ratio, mach_number):
    piece(function)  # so that kernels can call it


class Conditions(NamedTuple):
    # By block:
    theta: Floats  # total temperature at the inlet, over the standard day's
    delta: Floats  # total pressure, likewise
    mach: Floats
    oil_temp: Floats  # °C; the mean of the engines, so that its error can't pass for a difference between them
    rotor: Floats  # %; likewise
    guessed: Bools  # a sensor of the air that the baseline relies on has failed
    # Blocks × engines:
    corrected_ng: Floats  # %
    rise: Floats  # %
    activity: Floats  # %
    regimes: Ints
    working: Bools  # above idle, and calm enough to be compared with a map
    switches: Floats  # × SWITCHES


def fresh_held(sensors: SensorSet) -> Floats:
    """For each slow signal, its last value and that value's time."""
    return np.full((2, len(sensors.slow)), np.nan)


def conditions_of(flight: ScreenedBlocks, sensors: SensorSet) -> Conditions:
    """Of a whole flight."""
    return find_conditions(flight.arrays, sensors.columns_in(flight.signals, flight.engines), fresh_held(sensors))


@kernel
def find_conditions(blocks: BlockArrays, columns: SensorColumns, held: Floats) -> Conditions:
    """Of a flight's next blocks. `held` is moved on."""
    count, engines = len(blocks.seconds), len(columns.engines)
    now = Conditions(
        theta=np.empty(count),
        delta=np.empty(count),
        mach=np.empty(count),
        oil_temp=np.empty(count),
        rotor=np.empty(count),
        guessed=np.empty(count, np.bool_),
        corrected_ng=np.empty((count, engines)),
        rise=np.empty((count, engines)),
        activity=np.empty((count, engines)),
        regimes=np.empty((count, engines), np.int64),
        working=np.empty((count, engines), np.bool_),
        switches=np.empty((count, engines, len(SWITCHES))),
    )
    _fill_slow(blocks, columns, held, now)
    _fill_engines(blocks, columns, now)
    return now


@bare_piece
def _fill_slow(blocks: BlockArrays, columns: SensorColumns, held: Floats, now: Conditions) -> None:
    """The conditions that come from the last value of each slow signal."""
    last, measured_s = held[0], held[1]
    for block in range(len(blocks.seconds)):
        for index in range(len(last)):
            value = value_in(blocks.values, block, columns.slow[index])
            if not np.isnan(value):
                last[index], measured_s[index] = value, blocks.seconds[block]
        now.theta[block], now.delta[block], now.mach[block] = inlet(last)
        now.guessed[block] = _is_guessed(blocks.seconds[block], measured_s, columns.relied)
        now.oil_temp[block] = _mean_of_engines(last, OIL_TEMP, -np.inf)
        rotor = last[NR] if last[NR] > LEAST_ROTOR else np.nan
        now.rotor[block] = _either(_mean_of_engines(last, NP, LEAST_ROTOR), rotor)
        for engine in range(len(columns.engines)):
            for switch in range(len(SWITCHES)):
                own = last[FIRST_ENGINE + engine * EACH_ENGINE + FIRST_OWN_SWITCH + switch]
                now.switches[block, engine, switch] = _either(own, _either(last[FIRST_SWITCH + switch], 0.0))


@bare_piece
def _fill_engines(blocks: BlockArrays, columns: SensorColumns, now: Conditions) -> None:
    """The conditions that come from each engine's speed. Corrected, that is ng / √θ."""
    for engine in range(len(columns.engines)):
        own = columns.engines[engine]
        for block in range(len(blocks.seconds)):
            speed = value_in(blocks.values, block, columns.speeds[engine]) / np.sqrt(now.theta[block])
            activity = value_in(blocks.activity, block, own)
            regime = blocks.regimes[block, own] if own >= 0 else Regime.UNKNOWN.value
            now.corrected_ng[block, engine], now.rise[block, engine] = speed, value_in(blocks.rise, block, own)
            now.activity[block, engine], now.regimes[block, engine] = activity, regime
            now.working[block, engine] = regime >= Regime.STEADY.value and activity < MAX_ACTIVITY and speed > 0


@piece
def value_in(table: Floats, block: int, column: int) -> float:
    """NaN in a column of −1."""
    return table[block, column] if column >= 0 else np.nan


@piece
def _mean_of_engines(last: Floats, place: int, least: float) -> float:
    """Of one of their slow signals, where it is above `least`."""
    total, count = 0.0, 0.0
    for index in range(FIRST_ENGINE + place, len(last), EACH_ENGINE):
        if last[index] > least:
            total, count = total + last[index], count + 1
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


@piece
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
