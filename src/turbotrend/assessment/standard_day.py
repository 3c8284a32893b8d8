"""One point of a flight, brought to the standard day as the baseline's blocks are."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from turbotrend.baseline.conditions import inlet
from turbotrend.baseline.sensor_set import AIR
from turbotrend.core.channels import Correction


class InletAir(NamedTuple):
    """Total temperature and pressure at the inlet, over the standard day's; None where they were not measured."""

    theta: float | None
    delta: float | None

    @classmethod
    def of(cls, values: Mapping[str, float]) -> Self:
        theta, delta, _ = inlet(np.array([values.get(signal.channel, np.nan) for signal in AIR]))
        has_temperature, has_pressure = "oat" in values or "tat" in values, "pressure_altitude" in values
        return cls(float(theta) if has_temperature else None, float(delta) if has_pressure else None)

    def divisor(self, correction: Correction) -> float:
        """θ^a δ^b, with what was not measured taken as standard."""
        return float((self.theta or 1.0) ** correction.theta * (self.delta or 1.0) ** correction.delta)

    def corrected(self, value: float, correction: Correction) -> float | None:
        """None unless all that it needs was measured."""
        if (correction.theta and not self.theta) or (correction.delta and not self.delta):
            return None
        return (value + correction.zero) / self.divisor(correction) - correction.zero
