"""Two engines on one rotor, second by second: governor, spool, hot metal and oil."""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.atmosphere import STANDARD_PRESSURE_KPA, STANDARD_TEMP_K, ZERO_C_K
from turbotrend.core.compiled import kernel
from turbotrend.sim.engine import EngineDesign, Gas, Health, Point, Throats, balance, size_throats
from turbotrend.sim.mission import Mission

ENGINE_CHANNELS = ("ng", "np", "tgt", "fuel_flow", "p3", "torque", "oil_temp", "oil_pressure")
# An engine's condition: the gas path's health, then relative changes in the oil's heat load and in its pump's delivery.
CONDITION = (*Health._fields, "oil_heat", "oil_pump")

RATED_KW, GOVERNED_NP = 1491.0, 95.0  # 100 % torque is 2,000 hp at the governed speed
IDLE_NG, TOP_NG = 73.0, 101.5
SPOOL_KJ, ROTOR_KJ = 420.0, 5500.0  # kinetic energy at full speed
METAL_S, DISC_S, OIL_S = 35.0, 140.0, 190.0  # time constants
START_S, RUN_DOWN_S = 42, 65

_balance = kernel(balance)


def fly(design: EngineDesign, mission: Mission, condition: Floats, rigging: float, rng: np.random.Generator) -> Floats:
    """What perfect sensors would read, as [engine, channel of `ENGINE_CHANNELS`, second].

    `condition` is [engine, item of `CONDITION`, second]. `rigging` is the share of the load by which the governor
    favours the left engine.
    """
    truth = np.empty((2, len(ENGINE_CHANNELS), len(mission.load)))
    _run(design, size_throats(design), mission, condition, rigging, truth)
    for engine, first_turn in zip(truth, rng.permutation([8, 62]), strict=True):
        _start_and_stop(engine, mission, int(first_turn), rng.normal(150, 25))
    return truth


@kernel
def _run(
    design: EngineDesign, throats: Throats, mission: Mission, condition: Floats, rigging: float, truth: Floats
) -> None:
    """Fill `truth` as if both engines ran throughout."""
    state = np.empty((2, 8))
    for engine in range(2):
        state[engine, 0], state[engine, 1], state[engine, 2], state[engine, 3] = IDLE_NG, 1.0, 0.8, 850.0
        state[engine, 4], state[engine, 5], state[engine, 6] = 0.04, 700.0, 600.0
        state[engine, 7] = max(mission.oat[0], 5.0) + 20
    rotor, integral, trim = 0.7, 0.0, 0.0
    for row in range(len(mission.load)):
        t2, p2, throttle = mission.t2[row], mission.p2[row], mission.throttle[row]
        root_theta, delta = (t2 / STANDARD_TEMP_K) ** 0.5, p2 / STANDARD_PRESSURE_KPA

        # The governor anticipates the collective pitch, and corrects what is left by the rotor's speed.
        error = min(1 - rotor, 0.04)
        integral = (throttle > 0.95) * min(max(integral + 5 * error, -8.0), 8.0)
        share = mission.load[row] / (2 * RATED_KW * delta * root_theta)
        demand = design.ng * root_theta * share**0.15 + 45 * error + integral

        for engine in range(2):
            own, now = state[engine], condition[engine, :, row]
            ng, metal, disc, oil = own[0], own[5], own[6], own[7]
            idle = IDLE_NG * root_theta
            wanted = min(max(idle + throttle * (demand + trim * (1 - 2 * engine) - idle), idle), TOP_NG)
            step = min(max(0.6 * (wanted - ng), -2.5), 2.0)  # the fuel control's limits against flame-out and surge
            ng += step

            # Metal lags the gas: it takes heat, and the tip clearance is open until the disc has grown too.
            clearance = 0.012 * (own[3] - disc) / 300
            health = Health(now[0], now[1], now[2], now[3] - clearance, now[4], now[5], now[6] + mission.bleed[row])
            point = Point(ng, t2, p2, mission.ambient[row], rotor, SPOOL_KJ * ng * step / 5000, 0.1 * (own[3] - metal))
            gas = Gas(own[1], own[2], own[3], 0.0, 0.0, own[4], 0.0)
            for _ in range(12):
                before, gas = gas.t4, _balance(design, throats, health, point, gas)
                if abs(gas.t4 - before) < 0.3:
                    break

            # The cooler's thermostat takes out part of the weather; thinner oil gives less pressure.
            heat = (28 * (ng / 100) ** 2 + 14 * gas.power / RATED_KW) / (delta**0.3 + mission.ias[row] / 2500)
            oil += (38 + 0.35 * mission.oat[row] + heat * (1 + now[7]) - oil) / OIL_S
            pressure = 375 * (ng / 100) ** 0.8 * (1 - 0.003 * (oil - 70)) * (1 + now[8])

            own[0], own[1], own[2], own[3], own[4] = ng, gas.loading, gas.expansion, gas.t4, gas.fuel
            own[5], own[6], own[7] = metal + (gas.t4 - metal) / METAL_S, disc + (gas.t4 - disc) / DISC_S, oil
            out = truth[engine, :, row]
            out[0], out[1], out[2], out[3] = ng, GOVERNED_NP * rotor, gas.t4 - ZERO_C_K, 3600 * gas.fuel
            out[4], out[5], out[6], out[7] = gas.p3, 100 * gas.power / RATED_KW / rotor, oil, pressure

        left, right = truth[0, 5, row], truth[1, 5, row]
        trim = throttle * min(max(trim + 0.6 * (rigging - (left - right) / (left + right)), -3.0), 3.0)
        rotor += ((left + right) * RATED_KW / 100 - mission.load[row] * rotor**2) / (2 * ROTOR_KJ)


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
