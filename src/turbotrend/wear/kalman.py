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

Weights = Mapping[str, float]  # a weighted sum of parts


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

    def add_part(self, name: str) -> None:
        """It begins as exactly zero."""
        self.parts = [*self.parts, name]
        self.mean = np.pad(self.mean, ((0, 1), (0, 0)))
        self.covariance = np.pad(self.covariance, ((0, 1), (0, 0), (0, 1), (0, 0)))
        self.responses = np.pad(self.responses, ((0, 1), (0, 0), (0, 0), (0, 0)))

    def remove_part(self, name: str) -> None:
        index = self.parts.index(name)
        self.parts = [part for part in self.parts if part != name]
        self.mean, self.responses = np.delete(self.mean, index, 0), np.delete(self.responses, index, 0)
        self.covariance = np.delete(np.delete(self.covariance, index, 0), index, 2)

    def rearrange(self, sources: Ints) -> None:
        """Give each signal the state of the one at its place in `sources`; zero for −1. Trials are dropped."""
        kept = sources >= 0
        self.mean = self.mean[:, sources] * kept
        self.covariance = np.ascontiguousarray(self.covariance[:, sources][..., sources] * kept[:, None, None] * kept)
        self.responses = np.zeros((*self.mean.shape, 0, len(sources)))

    def means(self, sums: Sequence[Weights]) -> Floats:
        """Sums × S."""
        return np.array([self._vector(each) for each in sums]) @ self.mean

    def estimate(self, weights: Weights) -> Gaussian:
        means, covariances, _ = self.project([weights], responses=False)
        return Gaussian(means[0], covariances[0, 0])

    def project(self, sums: Sequence[Weights], responses: bool = True) -> tuple[Floats, Floats, Floats]:
        """J sums of parts: their means (J × S), covariances (J × J × S × S) and responses (J × trials × S × S)."""
        weights, size = np.array([self._vector(each) for each in sums]), self.signals
        rows = (weights @ self.covariance.reshape(len(self.parts), -1)).reshape(-1, len(self.parts), size)
        covariances = (weights @ rows).reshape(len(sums), size, len(sums), size).transpose(0, 2, 1, 3)
        followed = self.responses if responses else self.responses[:, :, :0]
        moved = (weights @ followed.reshape(len(self.parts), -1)).reshape(len(sums), *followed.shape[1:])
        return weights @ self.mean, np.ascontiguousarray(covariances), np.ascontiguousarray(moved.transpose(0, 2, 1, 3))

    def assign(self, part: str, weights: Weights, signals: Bools | None = None) -> None:
        """Set a part to a sum of parts, which may include itself: in all signals, or in those given."""
        target, chosen = self.parts.index(part), slice(None) if signals is None else signals
        terms = [(self.parts.index(name), weight) for name, weight in weights.items()]
        for array in (self.mean, self.responses, self.covariance, self.covariance.transpose(2, 3, 0, 1)):
            array[target, chosen] = sum(weight * array[index, chosen] for index, weight in terms)

    def disturb(self, parts: Sequence[str], change: Gaussian) -> None:
        """Add one and the same random change to each of these parts."""
        indices = [self.parts.index(part) for part in parts]
        for row in indices:
            self.mean[row] += change.mean
            for column in indices:
                self.covariance[row, :, column] += change.covariance

    def observe(self, weights: Weights, measured: Gaussian, trial_gains: Floats | None = None) -> None:
        """Take in a measurement y ~ N(H x, R) of a sum of parts; NaN where a signal was not measured.

            K = P Hᵀ (H P Hᵀ + R)⁻¹        x += K (y − H x)        P −= K H P

        `trial_gains` has how much of each trial fault the measurement would have held.
        """
        vector, size, states = self._vector(weights), self.signals, self.mean.size
        rows = (vector @ self.covariance.reshape(len(vector), -1)).reshape(size, states)  # H P
        spread = vector @ rows.reshape(size, len(vector), size) + measured.covariance
        innovation = Gaussian(measured.mean - vector @ self.mean, spread)
        gain = rows.T @ innovation.as_likelihood().information

        self.mean += (gain @ np.nan_to_num(innovation.mean)).reshape(self.mean.shape)
        covariance = self.covariance.reshape(states, states) - gain @ rows
        self.covariance = ((covariance + covariance.T) / 2).reshape(self.covariance.shape)
        shown = -(vector @ self.responses.reshape(len(vector), -1)).reshape(self.responses.shape[1:])
        if trial_gains is not None:
            shown += np.eye(size)[:, None] * trial_gains[:, None]
        self.responses += (gain @ shown.reshape(size, -1)).reshape(self.responses.shape)

    def renew_trials(self, kept: Bools, new: int) -> None:
        """Put `new` trials in front of those that are kept."""
        self.responses = np.concatenate(
            [np.zeros((*self.mean.shape, new, self.signals)), self.responses[:, :, kept]], 2
        )

    def accept_trial(self, trial: int, size: Gaussian, parts: Sequence[str], gain: float) -> None:
        """A trial fault was real, with this size θ. Take its response out of the state, and add gain · θ to `parts`."""
        effect = -self.responses[:, :, trial].copy()
        effect[[self.parts.index(part) for part in parts]] += gain * np.eye(self.signals)
        effect = effect.reshape(self.mean.size, self.signals)
        self.mean += (effect @ size.mean).reshape(self.mean.shape)
        self.covariance += (effect @ size.covariance @ effect.T).reshape(self.covariance.shape)

    def _vector(self, weights: Weights) -> Floats:
        return np.array([weights.get(part, 0.0) for part in self.parts])
