"""How a turboshaft's channels answer to each change in its health, by our engine model.

The engine at hand is never the one that we modelled. So each answer is worked out for many plausible engines, and
their disagreement is its uncertainty.
"""

from functools import cache

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.atmosphere import STANDARD_PRESSURE_KPA, STANDARD_TEMP_K, ZERO_C_K
from turbotrend.sim.engine import EngineDesign, Health, Point, settle

DESIGNS = 128
MODELLED = ("tgt", "fuel_flow", "p3", "torque")
AIR_INPUTS = ("oat_error", "altitude_error")
INPUTS = (*Health._fields[:-1], "air_taken_off", "ng_error", *AIR_INPUTS)
SLOWEST_NG, FASTEST_NG, NG_STEP = 82, 98, 4
PRESSURE_PER_100_M = 0.012  # as a share of itself; `altitude_error` is counted in 100 m

# From small single-stage machines to modern ones of 3,000 kW. Each is drawn evenly from its range.
PLAUSIBLE = EngineDesign(
    ng=(96, 102),
    air_flow=(8.8, 8.8),  # size cancels out of every relative change
    pressure_ratio=(7, 15),
    t4=(1150, 1400),
    cooling=(0, 0.08),
    compressor_efficiency=(0.78, 0.85),
    turbine_efficiency=(0.84, 0.9),
    power_turbine_efficiency=(0.84, 0.9),
    flow_exponent=(1.6, 3),
    throttling=(0, 0.45),
    efficiency_tilt=(-0.15, 0.15),
    part_speed_loss=(0.2, 1.2),
    choking=(0, 1),
)


def coarse_speed(ng: float, oat: float) -> int:
    """The corrected speed, in %, at which to solve the model. Signatures change slowly with it."""
    corrected = ng / np.sqrt((oat + ZERO_C_K) / STANDARD_TEMP_K)
    return int(np.clip(SLOWEST_NG + NG_STEP * round((corrected - SLOWEST_NG) / NG_STEP), SLOWEST_NG, FASTEST_NG))


@cache
def sensitivities(ng: int) -> dict[str, Floats]:
    """For one unit of each of the model's inputs, the shifts as [design, channel of `MODELLED`], in °C or %."""
    rng = np.random.default_rng(0)
    design = EngineDesign(*(rng.uniform(low, high, DESIGNS) for low, high in PLAUSIBLE))
    probe_ahead = rng.random(DESIGNS) < 0.5  # of the gas generator turbine, as on the TV3-117; else behind it

    # Row 0 is the healthy engine, and each later row changes one input. What a sensor reads high is truly lower.
    *health, ng_error, oat_error, altitude_error = np.eye(len(INPUTS) + 1)[1:, :, None]
    pressure = STANDARD_PRESSURE_KPA * (1 + PRESSURE_PER_100_M * altitude_error)
    point = Point(ng - ng_error, STANDARD_TEMP_K - oat_error, pressure, pressure)
    gas = settle(design, Health(*(change / 100 for change in health)), point, passes=14)

    tgt = np.where(probe_ahead, gas.t4, gas.t45)
    relative = (100 * (value[1:] / value[0] - 1) for value in (gas.fuel, gas.p3, gas.power))
    return dict(zip(INPUTS, np.stack([tgt[1:] - tgt[0], *relative], axis=-1), strict=True))
