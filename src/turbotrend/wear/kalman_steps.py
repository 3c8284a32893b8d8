"""The arithmetic of `Kalman`, compiled. There are P parts, each a value for S signals, and `weights` sum the parts."""

from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.compiled import brief_kernel, piece
from turbotrend.core.gaussian import Gaussian
from turbotrend.core.matrices import add_product, add_scaled, factor_among, sum_rows, whiten, whiten_columns


class KalmanArrays(NamedTuple):
    """A `Kalman`'s arrays, which the steps change in place."""

    mean: Floats  # P × S
    covariance: Floats  # P × S × P × S
    responses: Floats  # P × S × trials × S


@brief_kernel
def estimate(state: KalmanArrays, weights: Floats) -> Gaussian:
    """The mean (S) and covariance (S × S) of one sum of parts."""
    mean = np.empty(state.mean.shape[1])
    sum_rows(weights, state.mean, mean)
    return Gaussian(mean, _covariance_between(state, weights, weights))


@brief_kernel
def project(state: KalmanArrays, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """J sums of parts: their means (J × S), covariances (J × J × S × S) and responses (J × S × trials × S)."""
    sums, (parts, signals, trials, _) = len(weights), state.responses.shape
    means = np.empty((sums, signals))
    covariances = np.zeros((sums, sums, signals, signals))
    responses = np.empty((sums, signals * trials * signals))
    for j in range(sums):
        sum_rows(weights[j], state.mean, means[j])
        sum_rows(weights[j], state.responses.reshape(parts, responses.shape[1]), responses[j])
        for k in range(sums):
            add_scaled(covariances[j, k], 1.0, _covariance_between(state, weights[j], weights[k]))
    return means, covariances, responses.reshape(sums, signals, trials, signals)


@piece
def _covariance_between(state: KalmanArrays, one: Floats, other: Floats) -> Floats:
    """S × S: the covariance between two sums of parts."""
    parts, signals = state.mean.shape
    covariance = np.zeros((signals, signals))
    for p in range(parts):
        for q in range(parts):
            weight = one[p] * other[q]
            if weight != 0:
                for s in range(signals):
                    for t in range(signals):
                        covariance[s, t] += weight * state.covariance[p, s, q, t]
    return covariance


@brief_kernel
def assign(state: KalmanArrays, target: int, weights: Floats, chosen: Bools) -> None:
    """In the `chosen` signals, set one part to a sum of parts."""
    parts, signals, trials, _ = state.responses.shape
    _assign_rows(state.mean.reshape(parts, signals, 1), target, weights, chosen)
    _assign_rows(state.responses.reshape(parts, signals, trials * signals), target, weights, chosen)
    _assign_rows(state.covariance.reshape(parts, signals, parts * signals), target, weights, chosen)

    # The covariance is symmetric, so only the target's own block has to be summed along its columns too.
    covariance = state.covariance
    for t in range(signals):
        if not chosen[t]:
            continue
        for s in range(signals):
            total = 0.0
            for p in range(parts):
                total += weights[p] * covariance[target, s, p, t]
            covariance[target, s, target, t] = total
        for p in range(parts):
            if p != target:
                for s in range(signals):
                    covariance[p, s, target, t] = covariance[target, t, p, s]


@piece
def _assign_rows(table: Floats, target: int, weights: Floats, chosen: Bools) -> None:
    """In the `chosen` signals, set one part of a `table`, P × S × any length, to a sum of its parts."""
    parts, signals, length = table.shape
    total = np.empty(signals * length)
    sum_rows(weights, table.reshape(parts, signals * length), total)
    for s in range(signals):
        if chosen[s]:
            for i in range(length):
                table[target, s, i] = total[s * length + i]


@piece
def widen(state: KalmanArrays, part: int, weight: float, covariance: Floats) -> None:
    """Add a random change of mean zero to one part. Its covariance is the weight times the S × S one given."""
    for s in range(len(covariance)):
        for t in range(len(covariance)):
            state.covariance[part, s, part, t] += weight * covariance[s, t]


@brief_kernel
def observe(state: KalmanArrays, weights: Floats, measured: Gaussian, trial_gains: Floats) -> None:
    """Take in a measurement y ~ N(H x, R) of a sum of parts; NaN where a signal was not measured.

    With L Lᵀ = H P Hᵀ + R and W = L⁻¹ H P, the Kalman gain is Wᵀ L⁻¹, and

        x += Wᵀ L⁻¹ (y − H x)        P −= Wᵀ W

    Each trial's response is treated as x is, with its gain times a unit fault in place of y.
    """
    parts, signals, trials, _ = state.responses.shape
    states = parts * signals
    innovation, spread = estimate(state, weights)
    add_scaled(spread, 1.0, measured.covariance)
    for s in range(signals):
        innovation[s] = measured.mean[s] - innovation[s]
    factor = factor_among(spread, innovation, 0.0)

    gain = np.empty((signals, states))  # W
    sum_rows(weights, state.covariance.reshape(parts, gain.size), gain.reshape(gain.size))
    whiten_columns(factor, gain)
    whiten(factor, innovation)
    add_product(state.mean.reshape(1, states), 1.0, innovation.reshape(signals, 1), gain)
    add_product(state.covariance.reshape(states, states), -1.0, gain, gain)

    errors = np.empty((signals, trials * signals))  # H x − y, for each trial
    sum_rows(weights, state.responses.reshape(parts, errors.size), errors.reshape(errors.size))
    for trial in range(len(trial_gains)):
        for s in range(signals):
            errors[s, trial * signals + s] -= trial_gains[trial]
    whiten_columns(factor, errors)
    add_product(state.responses.reshape(states, trials * signals), -1.0, gain, errors)


@brief_kernel
def with_new_trials(responses: Floats, kept: Bools, new: int) -> Floats:
    """The `responses` with zeros for `new` trials in front of those that are kept."""
    parts, signals = responses.shape[:2]
    places = np.flatnonzero(kept)
    fresh = np.empty((parts, signals, new + len(places), signals))
    for p in range(parts):
        for s in range(signals):
            for trial in range(new):
                for t in range(signals):
                    fresh[p, s, trial, t] = 0.0
            for trial, place in enumerate(places):
                for t in range(signals):
                    fresh[p, s, new + trial, t] = responses[p, s, place, t]
    return fresh
