"""Two engines on one rotor, second by second: governor, spool, hot metal and oil."""

from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.atmosphere import STANDARD_PRESSURE_KPA, STANDARD_TEMP_K, ZERO_C_K
from turbotrend.core.compiled import bare_piece, kernel
from turbotrend.sim.engine import EngineDesign, Gas, Health, Point, Throats, balance, size_throats
from turbotrend.sim.mission import Mission

ENGINE_CHANNELS = ("ng", "np", "tgt", "fuel_flow", "p3", "torque", "oil_temp", "oil_pressure")
NG, NP, TGT, FUEL_FLOW, P3, TORQUE, OIL_TEMP, OIL_PRESSURE = range(len(ENGINE_CHANNELS))
# An engine's condition: the gas path's health, then relative changes in the oil's heat load and in its pump's delivery.
CONDITION = (*Health._fields, "oil_heat", "oil_pump")
OIL_PUMP = CONDITION.index("oil_pump")
RATED_KW, GOVERNED_NP = 1491.0, 95.0  # 100 % torque is 2,000 hp at the governed speed
IDLE_NG, TOP_NG = 73.0, 101.5
SPOOL_KJ, ROTOR_KJ = 420.0, 5500.0  # kinetic energy at full speed
METAL_S, DISC_S, OIL_S = 35.0, 140.0, 190.0  # time constants
START_S, RUN_DOWN_S = 42, 65
FIRST_TURNS_S = [8, 62]  # when the two engines are started
MOST_PASSES, SETTLED_K = 12, 0.3  # through the gas path in each second, until t4 moves by less
_balance = kernel(balance)


class EngineState(NamedTuple):
    """What a running engine carries from one second to the next."""

    ng: float  # %
    gas: Gas
    metal: float  # K, of the turbine's blades and casing
    disc: float  # K, of the turbine's disc
    oil: float  # °C


def fly(design: EngineDesign, mission: Mission, condition: Floats, rigging: float, rng: np.random.Generator) -> Floats:
    """What perfect sensors would read, as [engine, channel of `ENGINE_CHANNELS`, second].

    `condition` is [engine, item of `CONDITION`, second]. `rigging` is the share of the load by which the governor
    favours the left engine.
    """
    truth = np.empty((2, len(ENGINE_CHANNELS), len(mission.load)))
    _run(design, size_throats(design), mission, condition, rigging, truth)
    for engine, first_turn in zip(truth, rng.permutation(FIRST_TURNS_S), strict=True):
        _start_and_stop(engine, mission, int(first_turn), rng.normal(150, 25))
    return truth


@kernel
def _run(
    design: EngineDesign, throats: Throats, mission: Mission, condition: Floats, rigging: float, truth: Floats
) -> None:
    """Fill `truth` as if both engines ran throughout."""
    cold_oil = max(mission.oat[0], 5.0) + 20
    idling = EngineState(IDLE_NG, Gas(1.0, 0.8, 850.0, 0.0, 0.0, 0.04, 0.0), metal=700.0, disc=600.0, oil=cold_oil)
    left = right = idling
    rotor = 0.7  # over its governed speed
    integral = trim = 0.0  # % of speed: the governor's integral term, and what it shifts from the right to the left
    for row in range(len(mission.load)):
        throttle = mission.throttle[row]
        root_theta, delta = (mission.t2[row] / STANDARD_TEMP_K) ** 0.5, mission.p2[row] / STANDARD_PRESSURE_KPA

        # The governor anticipates the collective pitch, and corrects what is left by the rotor's speed.
        error = min(1 - rotor, 0.04)
        integral = (throttle > 0.95) * min(max(integral + 5 * error, -8.0), 8.0)
        share = mission.load[row] / (2 * RATED_KW * delta * root_theta)
        demand = design.ng * root_theta * share**0.15 + 45 * error + integral
        idle = IDLE_NG * root_theta

        wanted = _wanted_ng(idle, demand + trim, throttle)
        left = _after_a_second(design, throats, left, wanted, condition[0, :, row], mission, row, rotor)
        _read(left, rotor, condition[0, OIL_PUMP, row], truth[0, :, row])
        wanted = _wanted_ng(idle, demand - trim, throttle)
        right = _after_a_second(design, throats, right, wanted, condition[1, :, row], mission, row, rotor)
        _read(right, rotor, condition[1, OIL_PUMP, row], truth[1, :, row])

        torque, imbalance = truth[0, TORQUE, row] + truth[1, TORQUE, row], truth[0, TORQUE, row] - truth[1, TORQUE, row]
        trim = throttle * min(max(trim + 0.6 * (rigging - imbalance / torque), -3.0), 3.0)
        rotor += (torque * RATED_KW / 100 - mission.load[row] * rotor**2) / (2 * ROTOR_KJ)


@bare_piece
def _wanted_ng(idle: float, demand: float, throttle: float) -> float:
    """The throttle goes from idle to the governor's demand. All speeds are in %."""
    return min(max(idle + throttle * (demand - idle), idle), TOP_NG)


@bare_piece
def _after_a_second(
    design: EngineDesign,
    throats: Throats,
    state: EngineState,
    wanted_ng: float,
    condition: Floats,
    mission: Mission,
    row: int,
    rotor: float,
) -> EngineState:
    """One engine, a second later. `condition` is by item of `CONDITION`."""
    step = min(max(0.6 * (wanted_ng - state.ng), -2.5), 2.0)  # the fuel control's limits against flame-out and surge
    ng, gas = state.ng + step, state.gas

    # Metal lags the gas: it takes heat, and the tip clearance is open until the disc has grown too.
    soak, clearance = 0.1 * (gas.t4 - state.metal), 0.012 * (gas.t4 - state.disc) / 300
    flow, efficiency, turbine_flow, turbine_efficiency, free_flow, free_efficiency, leak, oil_heat, _ = condition
    bleed = leak + mission.bleed[row]
    health = Health(flow, efficiency, turbine_flow, turbine_efficiency - clearance, free_flow, free_efficiency, bleed)
    surplus = SPOOL_KJ * ng * step / 5000  # the rise of SPOOL_KJ · (ng / 100)²
    point = Point(ng, mission.t2[row], mission.p2[row], mission.ambient[row], rotor, surplus, soak)
    for _ in range(MOST_PASSES):
        before, gas = gas.t4, _balance(design, throats, health, point, gas)
        if abs(gas.t4 - before) < SETTLED_K:
            break

    # The cooler's thermostat takes out part of the weather.
    delta = mission.p2[row] / STANDARD_PRESSURE_KPA
    heat = (28 * (ng / 100) ** 2 + 14 * gas.power / RATED_KW) / (delta**0.3 + mission.ias[row] / 2500)
    oil = state.oil + (38 + 0.35 * mission.oat[row] + heat * (1 + oil_heat) - state.oil) / OIL_S
    metal, disc = state.metal + (gas.t4 - state.metal) / METAL_S, state.disc + (gas.t4 - state.disc) / DISC_S
    return EngineState(ng, gas, metal, disc, oil)


@bare_piece
def _read(state: EngineState, rotor: float, oil_pump: float, readings: Floats) -> None:
    """Fill `readings`, by channel of `ENGINE_CHANNELS`."""
    readings[NG] = state.ng
    readings[NP] = GOVERNED_NP * rotor
    readings[TGT] = state.gas.t4 - ZERO_C_K
    readings[FUEL_FLOW] = 3600 * state.gas.fuel
    readings[P3] = state.gas.p3
    readings[TORQUE] = 100 * state.gas.power / RATED_KW / rotor
    readings[OIL_TEMP] = state.oil
    # Thinner oil gives less pressure.
    readings[OIL_PRESSURE] = 375 * (state.ng / 100) ** 0.8 * (1 - 0.003 * (state.oil - 70)) * (1 + oil_pump)


def _start_and_stop(engine: Floats, mission: Mission, first_turn: int, overshoot: float) -> None:
    """Blend an idling engine's two ends into a start and a run-down. The maps don't reach below idle."""
    ng, free_turbine, tgt, fuel_flow, p3, torque, _, oil_pressure = engine
    second = np.arange(len(ng))
    starting, stopped_s = (second - first_turn) / START_S, np.maximum(second - (len(ng) - RUN_DOWN_S), 0)
    spool = np.interp(starting, [0, 0.25, 0.85, 1], [0, 0.27, 0.93, 1]) * np.exp(-stopped_s / 14)
    flame = np.interp(starting, [0.2, 0.5], [0, 1])
    ng *= spool
    # A freewheel keeps the rotor from turning an engine that has not started.
    free_turbine *= np.interp(second, [20, 90], [0, 1]) * np.clip(starting, 0, 1) ** 2 * np.exp(-stopped_s / 30)
    tgt += overshoot * np.interp(starting, [0.3, 0.6, 1], [0, 1, 0])
    tgt[:] = mission.oat + (tgt - mission.oat) * flame * (0.35 + 0.65 * np.exp(-stopped_s / 12))
    fuel_flow *= np.interp(starting, [0.15, 0.2, 0.9], [0, 0.4, 1]) * (stopped_s == 0)
    p3[:] = mission.ambient + (p3 - mission.ambient) * spool**3
    torque *= spool**3
    oil_pressure *= spool
