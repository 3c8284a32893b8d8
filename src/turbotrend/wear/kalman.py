"""A Kalman filter whose state is made of named parts, each a value for every signal. Parts come and go.

It also follows trial faults, for the detector. The filter is linear, so what its mean would have become had a unit
fault been added to the data is found by treating that `response` just as the mean is treated.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.gaussian import Gaussian
from turbotrend.wear import kalman_steps
from turbotrend.wear.kalman_steps import KalmanArrays

Weights = Mapping[str, float]  # a weighted sum of parts
NO_TRIALS = np.zeros(0)


@dataclass
class Kalman:
    parts: list[str]  # P of them
    mean: Floats  # P × S
    covariance: Floats  # P × S × P × S
    responses: Floats  # P × S × trials × S, to a unit fault in the last index

    @classmethod
    def empty(cls, signals: int) -> Self:
        return cls([], np.zeros((0, signals)), np.zeros((0, signals, 0, signals)), np.zeros((0, signals, 0, signals)))

    @property
    def signals(self) -> int:
        return int(self.mean.shape[1])

    @property
    def arrays(self) -> KalmanArrays:
        return KalmanArrays(self.mean, self.covariance, self.responses)

    def add_part(self, name: str) -> None:
        """Add a part, which begins as exactly zero."""
        self.parts = [*self.parts, name]
        self.mean, self.responses = _with_zeros(self.mean, 0), _with_zeros(self.responses, 0)
        self.covariance = _with_zeros(self.covariance, 0, 2)

    def remove_part(self, name: str) -> None:
        index = self.parts.index(name)
        self.parts = [part for part in self.parts if part != name]
        self.mean, self.responses = np.delete(self.mean, index, 0), np.delete(self.responses, index, 0)
        self.covariance = np.delete(np.delete(self.covariance, index, 0), index, 2)

    def rearrange(self, sources: Ints) -> None:
        """Give each signal the state of the one at its place in `sources`; zero for −1. Trials are dropped."""
        kept = sources >= 0
        self.mean = np.ascontiguousarray(self.mean[:, sources] * kept)
        self.covariance = np.ascontiguousarray(self.covariance[:, sources][..., sources] * kept[:, None, None] * kept)
        self.responses = np.zeros((*self.mean.shape, 0, len(sources)))

    def mean_of(self, weights: Weights) -> Floats:
        """S: the mean of a sum of parts."""
        mean: Floats = self.vector_of(weights).dot(self.mean)
        return mean

    def estimate(self, weights: Weights) -> Gaussian:
        return kalman_steps.estimate(self.arrays, self.vector_of(weights))

    def project(self, sums: Sequence[Weights]) -> tuple[Floats, Floats, Floats]:
        """J sums of parts: their means (J × S), covariances (J × J × S × S) and responses (J × S × trials × S)."""
        return kalman_steps.project(self.arrays, self.table_of(sums))

    def assign(self, part: str, weights: Weights, signals: Bools | None = None) -> None:
        """Set a part to a sum of parts, which may include itself: in all signals, or in those given."""
        chosen = np.ones(self.signals, bool) if signals is None else signals
        kalman_steps.assign(self.arrays, self.parts.index(part), self.vector_of(weights), chosen)

    def disturb(self, parts: Sequence[str], change: Gaussian) -> None:
        """Add one and the same random change to each of these parts."""
        indices = [self.parts.index(part) for part in parts]
        for row in indices:
            self.mean[row] += change.mean
            for column in indices:
                self.covariance[row, :, column] += change.covariance

    def observe(self, weights: Weights, measured: Gaussian, trial_gains: Floats = NO_TRIALS) -> None:
        """Take in a measurement of a sum of parts. `trial_gains` has how much of each trial it would have held."""
        kalman_steps.observe(self.arrays, self.vector_of(weights), measured, trial_gains)

    def renew_trials(self, kept: Bools, new: int) -> None:
        """Put `new` trials in front of those that are kept."""
        self.responses = kalman_steps.with_new_trials(self.responses, kept, new)

    def accept_trial(self, trial: int, size: Gaussian, parts: Sequence[str], gain: float) -> None:
        """A trial fault was real, with this size θ. Take its response out of the state, and add gain · θ to `parts`."""
        effect = -self.responses[:, :, trial].copy()
        effect[[self.parts.index(part) for part in parts]] += gain * np.eye(self.signals)
        effect = effect.reshape(self.mean.size, self.signals)
        self.mean += (effect @ size.mean).reshape(self.mean.shape)
        self.covariance += (effect @ size.covariance @ effect.T).reshape(self.covariance.shape)

    def vector_of(self, weights: Weights) -> Floats:
        """P: the weight of each part."""
        return np.array([weights.get(part, 0.0) for part in self.parts])

    def table_of(self, sums: Sequence[Weights]) -> Floats:
        """Sums × P."""
        return np.array([self.vector_of(weights) for weights in sums])


def _with_zeros(array: Floats, *axes: int) -> Floats:
    """The array made one longer on these axes, with zeros. `np.pad` would take ten times as long."""
    longer = np.zeros([size + (axis in axes) for axis, size in enumerate(array.shape)])
    longer[tuple(map(slice, array.shape))] = array
    return longer
