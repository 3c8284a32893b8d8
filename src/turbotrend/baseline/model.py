"""An aircraft's maps: what each channel of each engine should read. `residuals` has the equations."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from turbotrend.baseline.conditions import Conditions, conditions_of, fresh_held
from turbotrend.baseline.envelope import Envelope
from turbotrend.baseline.gaps import NO_GAPS
from turbotrend.baseline.residuals import Regressors, Residuals, find_regressors, find_residuals, residuals_of
from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.baseline.sensor_set import SensorSet
from turbotrend.baseline.terms import fresh_neurons
from turbotrend.core.arrays import Bools, Floats


@dataclass
class Dynamics:
    """What the baseline carries from block to block within a flight."""

    held: Floats
    neurons: Floats
    gaps: Floats = field(default_factory=NO_GAPS.copy)

    @classmethod
    def at_rest(cls, sensors: SensorSet) -> Self:
        return cls(fresh_held(sensors), fresh_neurons(len(sensors.engines)))


@dataclass(frozen=True)
class Maps:
    sensors: SensorSet
    envelope: Envelope
    weights: Floats  # engines × terms × channels; NaN for a sensor that could not be learned
    expected: Floats  # engines × channels: a typical value, in canonical units
    operating_point: dict[str, float]

    @cached_property
    def scale(self) -> Floats:
        """Engines × channels: 1 % of a typical value, in canonical units."""
        corrections = self.envelope.corrections
        return np.where(corrections.in_gas_path, self.expected + corrections.zero, self.envelope.typical) / 100

    @cached_property
    def rooted(self) -> Bools:
        """For each signal: whether its residuals are those of its square root."""
        return np.tile(self.envelope.corrections.in_gas_path, len(self.sensors.engines))

    @cached_property
    def is_learned(self) -> Bools:
        """Engines × channels: whether that sensor has a map."""
        return ~np.isnan(self.weights[:, 0])

    def typical_value(self, channel: str, position: int) -> float:
        return float(self.expected[self.sensors.engines.index(position), self.sensors.channels.index(channel)])

    def residuals(self, screened: ScreenedBlocks, dynamics: Dynamics) -> Residuals:
        """Of a flight's next blocks. Its `dynamics` are moved on."""
        columns, envelope = self.sensors.columns_in(screened.signals, screened.engines), self.envelope.arrays
        return find_residuals(screened.arrays, columns, envelope, self.weights, dynamics.held, dynamics.neurons)

    def predict(self, flight: ScreenedBlocks, residuals: Floats | float = 0.0) -> Floats:
        """Blocks × signals, in canonical units: what a whole flight would read if these were its residuals."""
        conditions = conditions_of(flight, self.sensors)
        regressors = regressors_of(flight, conditions, self.sensors, self.envelope)
        nothing = np.where(regressors.usable.T[:, None], np.zeros_like(regressors.targets), np.nan).copy(order="C")
        percent = residuals - residuals_of(flight.seconds, regressors._replace(targets=nothing), self.weights).values
        engines = len(self.sensors.engines)
        corrections = self.envelope.corrections
        typical = np.tile(corrections.divisors(conditions) * self.envelope.typical, engines)
        ratio = np.where(self.rooted, (1 + percent / 200) ** 2, 1 + percent / 100)
        predicted: Floats = ratio * typical - np.tile(corrections.zero, engines)
        return predicted


def regressors_of(flight: ScreenedBlocks, now: Conditions, sensors: SensorSet, envelope: Envelope) -> Regressors:
    """Of a whole flight."""
    measured = sensors.columns_in(flight.signals, flight.engines).measured
    return find_regressors(flight.arrays, now, measured, envelope.arrays, fresh_neurons(len(sensors.engines)))
