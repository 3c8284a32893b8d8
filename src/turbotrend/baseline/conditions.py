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
NP, OIL_TEMP, FIRST_ENGINE_SWITCH = range(3)  # and among an engine's
FIRST_ENGINE, EACH_ENGINE = len(SLOW_OF_AIRCRAFT), len(SLOW_OF_ENGINE)
STALE_S, STALE_ALTITUDE_S = 90.0, 25.0  # air that was measured longer ago than this is a guess
LEAST_ROTOR = 50.0  # %; no engine works at less, so its tachometer has failed
MAX_ACTIVITY = 6.0  # % of ng; in a sharper transient no map holds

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
    rise: Floats  # of `ng` over the block, %
    activity: Floats  # how far `ng` has moved of late, %
    regimes: Ints
    working: Bools  # above idle, and calm enough to be compared with a map
    switches: Floats  # × SWITCHES


def nothing_held(sensors: SensorSet) -> Floats:
    """What is `held` at a flight's start: 2 × slow signals, for each one's last value and that value's time in s."""
    return np.full((2, len(sensors.slow)), np.nan)


def conditions_of(flight: ScreenedBlocks, sensors: SensorSet) -> Conditions:
    """The conditions in each block of a whole flight."""
    return find_conditions(flight.arrays, sensors.columns_in(flight.signals, flight.engines), nothing_held(sensors))


@kernel
def find_conditions(blocks: BlockArrays, columns: SensorColumns, held: Floats) -> Conditions:
    """The conditions in a flight's next blocks. `held`, the slow signals' last values, is brought up to date."""
    count, engines = len(blocks.seconds), len(columns.engines)
    conditions = Conditions(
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
    _fill_slow(blocks, columns, held, conditions)
    _fill_engines(blocks, columns, conditions)
    return conditions


@bare_piece
def _fill_slow(blocks: BlockArrays, columns: SensorColumns, held: Floats, conditions: Conditions) -> None:
    """The conditions that come from the last value of each slow signal."""
    last, measured_s = held[0], held[1]
    for block in range(len(blocks.seconds)):
        for index in range(len(last)):
            value = value_in(blocks.values, block, columns.slow[index])
            if not np.isnan(value):
                last[index], measured_s[index] = value, blocks.seconds[block]
        conditions.theta[block], conditions.delta[block], conditions.mach[block] = inlet(last)
        conditions.guessed[block] = _is_guessed(blocks.seconds[block], measured_s, columns.relied)
        conditions.oil_temp[block] = _mean_of_engines(last, OIL_TEMP, -np.inf)
        rotor = last[NR] if last[NR] > LEAST_ROTOR else np.nan
        conditions.rotor[block] = _or_else(_mean_of_engines(last, NP, LEAST_ROTOR), rotor)
        for engine in range(len(columns.engines)):
            for switch in range(len(SWITCHES)):
                of_engine = last[FIRST_ENGINE + engine * EACH_ENGINE + FIRST_ENGINE_SWITCH + switch]
                of_aircraft = _or_else(last[FIRST_SWITCH + switch], 0.0)
                conditions.switches[block, engine, switch] = _or_else(of_engine, of_aircraft)


@bare_piece
def _fill_engines(blocks: BlockArrays, columns: SensorColumns, conditions: Conditions) -> None:
    """The conditions that come from each engine's speed. Corrected, that is ng / √θ."""
    for engine in range(len(columns.engines)):
        column = columns.engines[engine]
        for block in range(len(blocks.seconds)):
            speed = value_in(blocks.values, block, columns.speeds[engine]) / np.sqrt(conditions.theta[block])
            activity = value_in(blocks.activity, block, column)
            regime = blocks.regimes[block, column] if column >= 0 else Regime.UNKNOWN.value
            conditions.corrected_ng[block, engine] = speed
            conditions.rise[block, engine] = value_in(blocks.rise, block, column)
            conditions.activity[block, engine] = activity
            conditions.regimes[block, engine] = regime
            conditions.working[block, engine] = regime >= Regime.STEADY.value and activity < MAX_ACTIVITY and speed > 0


@piece
def value_in(table: Floats, block: int, column: int) -> float:
    """One cell of a table of blocks; NaN in column −1, which stands for a signal that is not recorded."""
    return table[block, column] if column >= 0 else np.nan


@piece
def _mean_of_engines(last: Floats, place: int, least: float) -> float:
    """The engines' mean of the slow signal at this `place`, over those in which it is above `least`."""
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
    altitude = _or_else(air[ALTITUDE], 0.0)
    static = pressure_ratio(altitude)
    mach = _or_else(air[MACH], mach_number(max(_or_else(air[IAS], 0.0), 0.0), static))
    ram = 1 + 0.2 * mach**2
    measured_k = _or_else((air[OAT] + ZERO_C_K) * ram, air[TAT] + ZERO_C_K)
    total_k = _or_else(measured_k, (standard_oat(altitude) + ZERO_C_K) * ram)
    return total_k / STANDARD_TEMP_K, static * ram**3.5, mach


@piece
def _is_guessed(now_s: float, measured_s: Floats, relied: Bools) -> bool:
    """Whether a sensor of the air that is relied on has gone silent, with no second sensor to fall back on."""
    for one, other in ((OAT, TAT), (ALTITUDE, ALTITUDE), (IAS, MACH)):
        stale_s = STALE_ALTITUDE_S if one == ALTITUDE else STALE_S
        is_recent = now_s - measured_s[one] <= stale_s or now_s - measured_s[other] <= stale_s
        if (relied[one] or relied[other]) and not is_recent:
            return True
    return False


@piece
def _or_else(value: float, fallback: float) -> float:
    return fallback if np.isnan(value) else value
