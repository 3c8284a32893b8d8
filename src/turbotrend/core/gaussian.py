"""A normal distribution over a vector, and what evidence does to it."""

from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.matrices import find_score, information_of


class Likelihood(NamedTuple):
    """Evidence of a vector θ in information form: ln p(data | θ) − ln p(data | 0) = scoreᵀ θ − ½ θᵀ · information · θ.

    A part of θ of which the data say nothing has a row of zeros.
    """

    score: Floats
    information: Floats

    def estimate(self) -> "Gaussian":
        """The most likely θ and its covariance. A part of which nothing is known is NaN, with a variance of zero."""
        known = np.flatnonzero(np.diag(self.information) > 1e-12)
        mean, covariance = np.full(len(self.score), np.nan), np.zeros_like(self.information)
        covariance[np.ix_(known, known)] = inverse = np.linalg.inv(self.information[np.ix_(known, known)])
        mean[known] = inverse @ self.score[known]
        return Gaussian(mean, covariance)


class Gaussian(NamedTuple):
    """The covariance may be singular."""

    mean: Floats
    covariance: Floats

    @property
    def second_moment(self) -> Floats:
        return np.outer(self.mean, self.mean) + self.covariance

    def times(self, factor: float) -> "Gaussian":
        return Gaussian(factor * self.mean, factor**2 * self.covariance)

    def plus(self, other: "Gaussian") -> "Gaussian":
        """The sum of the two, if they are independent."""
        return Gaussian(self.mean + other.mean, self.covariance + other.covariance)

    def less(self, known: Floats) -> "Gaussian":
        """With a known vector taken off its mean."""
        return Gaussian(self.mean - known, self.covariance)

    def only(self, kept: Bools) -> "Gaussian":
        """With the other parts set to zero."""
        return Gaussian(np.where(kept, self.mean, 0.0), self.covariance * np.outer(kept, kept))

    def as_likelihood(self) -> Likelihood:
        """Taking this as a measurement, in which NaN is a part that was not measured."""
        score, information = np.empty(len(self.mean)), information_of(self.covariance, self.mean)
        find_score(information, self.mean, score)
        return Likelihood(score, information)

    def given(self, evidence: Likelihood) -> "Gaussian":
        """For a prior N(m, Q) and evidence (u, J), the posterior is N(m + P (u − J m), P), with P = (I + Q J)⁻¹ Q."""
        covariance = np.linalg.solve(np.eye(len(self.mean)) + self.covariance @ evidence.information, self.covariance)
        mean = self.mean + covariance @ (evidence.score - evidence.information @ self.mean)
        return Gaussian(mean, (covariance + covariance.T) / 2)
