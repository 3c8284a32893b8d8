"""How a sound engine wears: fouling, which a wash takes back, and decay, which only the shop does.

Fouling follows Tarabrin and others (1998): the flow that it costs approaches a limit, at which the air carries off as
much as it leaves. With `dust` the flight's dose of dirt, 1 on a usual one:

    fouling += (limit − fouling) · (1 − exp(−dust / FOULING_FLIGHTS))

It costs efficiency too: from a third as much as flow (Diakunchak, 1992) to about as much (Kurz and Brun, 2001).
Decay grows in proportion to use: erosion with the dust, and the turbines' with the heat of the day's work.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.atmosphere import STANDARD_PRESSURE_KPA, STANDARD_TEMP_K
from turbotrend.sim.engine import EngineDesign, Gas, Health, Number, Point, settle
from turbotrend.sim.faults import Forms, between
from turbotrend.sim.flight import CONDITION, RATED_KW

FLIGHTS_A_YEAR = 240
FOULING_LIMIT = 0.011  # share of the flow, at a usual base
FOULING_FLIGHTS = 45.0
WASH_RECOVERY = (0.65, 0.95)  # share of the fouling that a wash takes off
BAKED_ON = 0.15  # share of what a wash leaves that no later wash takes off
REPAIR_RECOVERY = (0.6, 0.95)  # share of a part's decay that its repair takes back

# A usual year's decay of each part, in its two pure forms. An engine's own lies between them.
DECAY: dict[str, Forms] = {
    "compressor": (
        {"compressor_flow": -0.003, "compressor_efficiency": -0.001},  # blunted leading edges
        {"compressor_flow": -0.001, "compressor_efficiency": -0.002},  # open tip clearances
    ),
    "gas_generator_turbine": (
        {"turbine_efficiency": -0.0025, "turbine_flow": -0.0005},  # rough blades, and deposits in the nozzle
        {"turbine_efficiency": -0.0015, "turbine_flow": 0.0025},  # burnt trailing edges
    ),
    "power_turbine": (
        {"power_turbine_efficiency": -0.0025},
        {"power_turbine_efficiency": -0.002, "power_turbine_flow": 0.001},
    ),
    "oil_system": ({"oil_heat": 0.025}, {"oil_heat": 0.005, "oil_pump": -0.008}),  # a dirty cooler; a worn pump
}
PARTS = tuple(DECAY)

CRUISE_KW = 0.55 * RATED_KW
CRUISE_AIR = (STANDARD_TEMP_K - 6.5, 0.9 * STANDARD_PRESSURE_KPA, 0.887 * STANDARD_PRESSURE_KPA)  # 1,000 m, standard


@dataclass(frozen=True)
class Dirt:
    """What the air of an aircraft's base does to its compressors."""

    severity: float  # 1 is usual; clean country air is 0.4, and dust or salt 2
    efficiency_ratio: float  # efficiency lost for each share of the flow lost


class EngineWear:
    """One engine's wear since it was new or overhauled. `pace` multiplies all of it."""

    def __init__(self, dirt: Dirt, pace: float, rng: np.random.Generator) -> None:
        self.limit = pace * FOULING_LIMIT * dirt.severity * rng.lognormal(0, 0.12)
        ratio = dirt.efficiency_ratio * rng.lognormal(0, 0.05)
        self.fouling_form = as_condition({"compressor_flow": -1.0, "compressor_efficiency": -ratio})
        # The decay in one flight, as [part, item of `CONDITION`].
        self.rates = np.array([as_condition(between(DECAY[part], rng.random())) for part in PARTS])
        self.rates *= pace * rng.lognormal(0, 0.5, (len(PARTS), 1)) / FLIGHTS_A_YEAR
        self.rates[PARTS.index("compressor")] *= dirt.severity
        self.fouling = 0.0  # share of the flow
        self.decay = np.zeros_like(self.rates)

    @property
    def condition(self) -> Floats:
        """The change in each item of `CONDITION`."""
        condition: Floats = self.fouling * self.fouling_form + self.decay.sum(axis=0)
        return condition

    def fly(self, dust: float, heat: float) -> None:
        """`dust` and `heat` are the flight's doses, 1 on a usual one."""
        self.fouling += (self.limit - self.fouling) * -np.expm1(-dust / FOULING_FLIGHTS)
        self.decay += self.rates * np.array([[dust if part == "compressor" else heat] for part in PARTS])

    def wash(self, recovery: float) -> None:
        left = (1 - recovery) * self.fouling
        self.fouling = (1 - BAKED_ON) * left
        self.decay[PARTS.index("compressor")] += BAKED_ON * left * self.fouling_form

    def repair(self, part: str, recovery: float) -> None:
        self.decay[PARTS.index(part)] *= 1 - recovery
        if part == "compressor":
            self.fouling *= 1 - recovery


def tgt_at_cruise_power(design: EngineDesign, condition: Floats) -> Floats:
    """Gas temperature in K at 55 % of torque and 1,000 m, for each `condition` of [..., item of `CONDITION`]."""
    _, gas = at_power(design, condition, CRUISE_KW, CRUISE_AIR)
    return np.asarray(gas.t4)


def at_power(design: EngineDesign, condition: Floats, power_kw: Number, air: Sequence[Number]) -> tuple[Floats, Gas]:
    """The speed in % that gives this power, and the gas path then. `air` is a `Point`'s t2, p2 and ambient."""
    health = Health(*np.moveaxis(condition, -1, 0)[: len(Health._fields)])

    def at(ng: Floats) -> Gas:
        return settle(design, health, Point(ng, *air))

    ng = np.full(condition.shape[:-1], 0.92 * design.ng)
    for _ in range(3):  # Newton's method on the logarithm of power, which is nearly straight in speed
        power = at(ng).power
        ng += 0.1 * np.log(power_kw / power) / np.log(at(ng + 0.1).power / power)
    return ng, at(ng)


def as_condition(changes: dict[str, float]) -> Floats:
    return np.array([changes.get(name, 0.0) for name in CONDITION])
