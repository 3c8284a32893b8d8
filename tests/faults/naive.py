"""The detector in plain numpy and scipy: slow, with no running sums and no recursion. The compiled one must agree.

Blocks, or flights, are the first axis. Signals go engine by engine, and NaN is a value that was not measured.
"""

import numpy as np
from scipy import linalg, stats

from turbotrend.faults import scatter as scatters
from turbotrend.faults import significance as significances
from turbotrend.faults import summary, sums


def line(x, values, weights):
    """The slope of a weighted least-squares line, and its variance if a value of unit weight has unit variance."""
    design = np.column_stack([np.ones(len(x)), x])
    covariance = np.linalg.inv(design.T @ (weights[:, None] * design))
    return (covariance @ design.T @ (weights * values))[1], covariance[1, 1]


def ramp(values, weights, length):
    """The heights of a ramp over the last `length` blocks, and their variance. None if too few come before it."""
    reference = min(len(values) - length, sums.REFERENCE_RATIO * length, sums.LONGEST_REFERENCE)
    if reference < min(length, sums.SHORTEST_REFERENCE):
        return None
    shape = np.concatenate([np.zeros(reference), np.arange(1, length + 1) / length])
    fits = [line(shape, column, weights[-len(shape) :]) for column in values[-len(shape) :].T]
    return np.array([height for height, _ in fits]), fits[0][1]


def level_change_and_coverage(values, weights):
    """Of one signal in one flight."""
    present = ~np.isnan(values)
    coverage, level, change = weights[present].sum() / weights.sum(), np.nan, np.nan
    if coverage >= summary.LEAST_LEVEL_COVERAGE:
        level = np.average(values[present], weights=weights[present])
    if coverage > summary.LEAST_CHANGE_COVERAGE and len(values) >= summary.FEWEST_CHANGE_BLOCKS:
        change, _ = line(np.flatnonzero(present) / len(values), values[present], weights[present])
    return level, change, coverage


def covariance(scatter, engines, novelty=0.0):
    """own ⊗ (I − 11ᵀ/E) + shared ⊗ 11ᵀ/E, with each channel's variance widened by the novelty."""
    together = np.ones((engines, engines)) / engines
    felt_alone = min(scatters.OWN_NOVELTY_SHARE * novelty, scatters.MOST_OWN_NOVELTY)
    return (
        np.kron(np.eye(engines) - together, scatter.own)
        + np.kron(together, scatter.shared + novelty**2 * np.diag(np.diag(scatter.shared)))
        + np.kron(np.eye(engines), felt_alone**2 * np.diag(np.diag(scatter.own)))
    )


def evidence(measured, covariance, design=None):
    """Generalised least squares: the score and information of θ, if measured ~ N(design · θ, covariance)."""
    present = ~np.isnan(measured)
    design = (np.eye(len(measured)) if design is None else design)[present]
    weighted = np.linalg.solve(covariance[np.ix_(present, present)], design)
    return weighted.T @ measured[present], weighted.T @ design


def tail(distance, rank, freedom):
    """A distance that is quite usual has no significance at all."""
    return -stats.f.logsf(distance / rank, rank, freedom) if distance > rank + 3 else 0.0


def of_any_channels(score, information, freedom):
    """The better of the best single channel's test and the joint one, each with Bonferroni's correction."""
    known = np.flatnonzero(np.diag(information) > 1e-8)
    single = max((tail(score[c] ** 2 / information[c, c], 1, freedom[c]) for c in known), default=0.0)
    if len(known) <= 1:
        return single
    distance = score[known] @ np.linalg.solve(information[np.ix_(known, known)], score[known])
    return max(max(single - np.log(len(known)), tail(distance, len(known), freedom[-1])) - np.log(2), 0.0)


def significance(score, information, scatter):
    """Of a shift of each engine alone, and last of all of them alike."""
    channels = len(scatter.own)
    engines = len(score) // channels
    alike = np.tile(np.eye(channels), (engines, 1))
    shared = alike.T @ score, alike.T @ information @ alike
    event = of_any_channels(*shared, scatter.own_freedom)
    odds = np.exp(significances.SHARED_EVENT_LOG_ODDS + event) if event else 0.0
    found = []
    for own in np.split(np.eye(len(score)), engines):
        alone = of_any_channels(own @ score, own @ information @ own.T, scatter.own_freedom)
        rest = own - own @ information @ alike @ np.linalg.pinv(shared[1]) @ alike.T  # gives the Schur complement
        despite = of_any_channels(rest @ score, rest @ information @ rest.T, scatter.own_freedom)
        found.append(np.log((np.exp(alone) + odds * np.exp(despite)) / (1 + odds)))
    return np.array([*found, of_any_channels(*shared, scatter.shared_freedom)])


def trial_in_flight(is_ramp, onset, start, end):
    """The level and the change that a unit step, or a ramp of unit slope, gives a flight from `start` to `end`."""
    share = (np.arange(2000) + 0.5) / 2000
    since = start + share * (end - start) - onset
    fault = np.maximum(since, 0) if is_ramp else (since > 0) * 1.0
    return fault.mean(), np.polyfit(share, fault, 1)[0]


def history(mean, covariance, transition, disturbance, sensings, noises):
    """The joint mean and covariance of all flights' levels yₙ, where

    xₙ = transition · xₙ₋₁ + N(0, disturbance)        yₙ = sensingₙ · xₙ + N(0, noiseₙ)        x₀ ~ N(mean, covariance)
    """
    flights = len(sensings)
    powers = [np.linalg.matrix_power(transition, n) for n in range(flights + 1)]
    # Each level in terms of x₀ and every disturbance, which are independent.
    design = np.block(
        [[sensings[n - 1] @ powers[n - k] * (k <= n) for k in range(flights + 1)] for n in range(1, flights + 1)]
    )
    sources = linalg.block_diag(covariance, *[disturbance] * flights)
    return design[:, : len(mean)] @ mean, design @ sources @ design.T + linalg.block_diag(*noises)


def random_covariance(size, rng):
    root = rng.normal(size=(size, 2 * size + 2))
    return root @ root.T / root.shape[1]


def random_scatter(channels, rng):
    own, shared = random_covariance(channels, rng), 9 * random_covariance(channels, rng)
    return scatters.Scatter(own, shared, rng.uniform(20, 80, channels + 1), rng.uniform(12, 25, channels + 1))
