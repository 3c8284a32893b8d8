"""What can go wrong with a simulated aircraft, and how large each fault typically grows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import CHANNELS, Signal
from turbotrend.core.errors import InputError
from turbotrend.sim.mission import TYPICAL_FLIGHT_S
from turbotrend.sim.sensors import SENSORS

IN_FLIGHT_S, ACROSS_FLIGHTS_S = 600.0, 10.0 * TYPICAL_FLIGHT_S  # how long a fault takes to grow, at each pace
ONSET_S, SIZES = (600, 1500), (0.8, 1.25)  # the ranges that a planned fault's `seconds` and `size` are drawn from

Forms = tuple[dict[str, float], dict[str, float]]  # two pure forms, each as changes of `sim.flight.CONDITION`

# Each cause has two pure forms, and a real fault lies between them.
FORMS: dict[str, Forms] = {
    "compressor": (
        # deposits in the front stages, or guide vanes out of rig
        {"compressor_flow": -0.055, "compressor_efficiency": -0.006},
        {"compressor_efficiency": -0.039},  # rough or nicked blades in the rear stages
    ),
    "gas_generator_turbine": (
        {"turbine_efficiency": -0.02},  # rubbed blade tips
        {"turbine_efficiency": -0.015, "turbine_flow": 0.02},  # burnt nozzle vanes
    ),
    "power_turbine": (
        {"power_turbine_efficiency": -0.065},
        {"power_turbine_efficiency": -0.055, "power_turbine_flow": 0.005},
    ),
    "bleed_leak": ({"bleed": 0.03}, {"bleed": 0.03}),
    "oil_system": (
        {"oil_heat": 0.35},  # a blocked cooler, or a bearing that runs hot
        {"oil_heat": 0.1, "oil_pump": -0.09},  # a worn pump, or a leak
    ),
}
# A drifting sensor's error at a cruise reading, in its channel's unit.
DRIFTS = {
    "ng": 0.9,
    "tgt": 25.0,
    "fuel_flow": 20.0,
    "p3": 24.0,
    "torque": 4.0,
    "oil_temp": 9.0,
    "oil_pressure": 28.0,
    "oat": 6.0,
    "pressure_altitude": 300.0,
}
CAUSES = (*FORMS, *(f"sensor_{channel}" for channel in DRIFTS))
USUAL_FAULTS = (*FORMS, "sensor_tgt", "sensor_fuel_flow", "sensor_p3", "sensor_torque")
SHARED_FAULTS = ("sensor_oat", "compressor", "sensor_pressure_altitude", "gas_generator_turbine")

Manner = Literal["drift", "stuck", "erratic", "dropout"]
Pace = Literal["in_flight", "across_flights"]


def between(forms: Forms, share: float) -> dict[str, float]:
    """The changes that lie this share of the way from the first pure form to the second."""
    first, second = forms
    return {name: (1 - share) * first.get(name, 0) + share * second.get(name, 0) for name in first | second}


@dataclass(frozen=True)
class Fault:
    """A fault that grows steadily from its onset to its full size, and then stays until it is repaired."""

    cause: str  # one of `CAUSES`
    engine: int | None = 1  # None for both at once; a shared sensor belongs to neither
    flight: int = 0  # of the onset, counted from 0
    seconds: float = 900.0  # into that flight
    growth_s: float = IN_FLIGHT_S  # of recorded time
    size: float = 1.0  # times the typical; a sensor that reads low has a negative one
    form: float = 0.5  # from 0 to 1, between the cause's two `FORMS`
    manner: Manner = "drift"  # a sensor can also fail outright, from the onset on
    repaired: int | None = None  # the first flight without it

    def __post_init__(self) -> None:
        if self.cause not in CAUSES:
            raise InputError(f"The simulator has no fault {self.cause!r}. It has: {', '.join(CAUSES)}.")
        if self.engine not in (1, 2, None):
            raise InputError(f"A fault's engine is 1, 2, or None for both, not {self.engine!r}.")
        if self.manner != "drift" and self.cause in FORMS:
            raise InputError(f"Only a sensor can be {self.manner}, and {self.cause} is none.")
        if self.repaired is not None and self.repaired <= self.flight:
            raise InputError(f"A fault of flight {self.flight} cannot be repaired before flight {self.repaired}.")

    @property
    def pace(self) -> Pace:
        return "in_flight" if self.growth_s <= IN_FLIGHT_S else "across_flights"

    @property
    def engines(self) -> tuple[int, ...]:
        """The engines whose readings it changes."""
        channel = CHANNELS.get(self.cause.removeprefix("sensor_"))
        return (1, 2) if self.engine is None or (channel and not channel.of_engine) else (self.engine,)

    def changes(self) -> dict[str, float]:
        """What it does to an engine's condition, at full size."""
        forms = FORMS.get(self.cause, ({}, {}))
        return {name: self.size * change for name, change in between(forms, self.form).items()}

    def strikes(self, signal: Signal) -> bool:
        return self.cause == f"sensor_{signal.channel}" and signal.engine in (None, *self.engines)

    def progress(self, age_s: Floats) -> Floats:
        """From 0 before the onset to 1 at full size."""
        return np.clip(age_s / max(self.growth_s, 1e-9), 0, 1)

    def corrupt(self, readings: Floats, channel: str, age_s: Floats, rng: np.random.Generator) -> Floats:
        """A sensor's readings with this fault in them."""
        failed, error = age_s >= 0, self.size * DRIFTS[channel]
        if self.manner == "stuck":
            # A sensor that was already stuck when the power came on shows a typical reading all flight.
            held = np.nanmedian(readings) if failed[0] else readings[np.isfinite(readings) & ~failed][-1]
            return np.where(failed, held, readings)
        if self.manner == "erratic":
            return readings + failed * rng.normal(0, 2 * abs(error), len(readings))
        if self.manner == "dropout":
            gaps = np.repeat(rng.random(len(readings) // 5 + 1) < 0.3, 5)[: len(readings)]
            return np.where(failed & gaps, np.nan, readings)
        cruise = SENSORS[channel].cruise
        return readings + error * self.progress(age_s) * (readings / cruise if cruise else 1)
