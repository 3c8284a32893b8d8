"""An aircraft's maps: what each channel of each engine should read. `residuals` has the equations."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from turbotrend.baseline.conditions import Conditions, conditions_of, nothing_held
from turbotrend.baseline.envelope import Envelope
from turbotrend.baseline.gaps import NO_GAPS
from turbotrend.baseline.residuals import Regressors, Residuals, find_regressors, find_residuals, residuals_of
from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.baseline.sensor_set import SensorSet
from turbotrend.baseline.terms import LEVEL, neurons_at_rest
from turbotrend.core.arrays import Bools, Floats


@dataclass
class Dynamics:
    """What the baseline carries from block to block within a flight."""

    held: Floats  # the last value of each slow signal, as in `conditions.nothing_held`
    neurons: Floats  # as in `terms.neurons_at_rest`
    gaps: Floats = field(default_factory=NO_GAPS.copy)

    @classmethod
    def at_rest(cls, sensors: SensorSet) -> Self:
        return cls(nothing_held(sensors), neurons_at_rest(len(sensors.engines)))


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
        return ~np.isnan(self.weights[:, LEVEL])

    def unrooted(self, shifts: Floats) -> Floats:
        """… × signals, in % of the values themselves. A shift x of a square root is one of 100 ((1 + x / 200)² − 1)."""
        return shifts * (1 + self.rooted * np.maximum(shifts, -200) / 400)

    def typical_value(self, channel: str, position: int) -> float:
        return float(self.expected[self.sensors.engines.index(position), self.sensors.channels.index(channel)])

    def residuals(self, screened: ScreenedBlocks, dynamics: Dynamics) -> Residuals:
        """The residuals of a flight's next blocks. Its `dynamics` are brought up to date."""
        columns = self.sensors.columns_in(screened.signals, screened.engines)
        envelope = self.envelope.arrays
        return find_residuals(screened.arrays, columns, envelope, self.weights, dynamics.held, dynamics.neurons)

    def predict(self, flight: ScreenedBlocks, residuals: Floats | float = 0.0) -> Floats:
        """Blocks × signals, in canonical units: what a whole flight would read if these were its residuals."""
        conditions = conditions_of(flight, self.sensors)
        regressors = regressors_of(flight, conditions, self.sensors, self.envelope)
        # With targets of zero, the residuals are minus what the maps expect.
        zeros = np.where(regressors.usable.T[:, None], np.zeros_like(regressors.targets), np.nan).copy(order="C")
        targets = residuals - residuals_of(flight.seconds, regressors._replace(targets=zeros), self.weights).values
        engines = len(self.sensors.engines)
        corrections = self.envelope.corrections
        typical = np.tile(corrections.divisors(conditions) * self.envelope.typical, engines)
        ratio = 1 + self.unrooted(targets) / 100
        predicted: Floats = ratio * typical - np.tile(corrections.zero, engines)
        return predicted


def regressors_of(flight: ScreenedBlocks, conditions: Conditions, sensors: SensorSet, envelope: Envelope) -> Regressors:
    """The terms and targets of a whole flight."""
    measured = sensors.columns_in(flight.signals, flight.engines).measured
    return find_regressors(flight.arrays, conditions, measured, envelope.arrays, neurons_at_rest(len(sensors.engines)))
