"""The filter of named parts against a textbook one, which has a single vector and whole matrices."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.faults.naive import evidence, random_covariance
from turbotrend.core.gaussian import Gaussian, Likelihood
from turbotrend.wear.kalman import Kalman

SIGNALS, PARTS = 3, ["a", "b", "c"]
STATES = SIGNALS * len(PARTS)


def matrix(weights):
    """Signals × states."""
    return np.kron([weights.get(part, 0.0) for part in PARTS], np.eye(SIGNALS))


def moved(state, transition):
    return Gaussian(transition @ state.mean, transition @ state.covariance @ transition.T)


def observed(state, sensing, measured):
    """With Joseph's form of the covariance."""
    present = ~np.isnan(measured.mean)
    sensing, noise = sensing[present], measured.covariance[np.ix_(present, present)]
    gain = state.covariance @ sensing.T @ np.linalg.inv(sensing @ state.covariance @ sensing.T + noise)
    rest = moved(state, np.eye(STATES) - gain @ sensing)
    return Gaussian(rest.mean + gain @ measured.mean[present], rest.covariance + gain @ noise @ gain.T)


def random_gaussian(size, rng, missing=0.0):
    return Gaussian(np.where(rng.random(size) < missing, np.nan, rng.normal(size=size)), random_covariance(size, rng))


def random_weights(rng):
    return {str(part): rng.normal() for part in rng.choice(PARTS, rng.integers(1, 4), replace=False)}


def kalman_of(state, trials=0):
    shape = len(PARTS), SIGNALS
    mean, covariance = state.mean.reshape(shape).copy(), state.covariance.reshape(shape * 2).copy()
    return Kalman(PARTS, mean, covariance, np.zeros((*shape, trials, SIGNALS)))


def assert_same(kalman, state):
    assert_allclose(kalman.mean.ravel(), state.mean, atol=1e-8)
    assert_allclose(kalman.covariance.reshape(STATES, STATES), state.covariance, atol=1e-8)


# Each of these does a random step to the filter, and returns what the step makes of the textbook's state.


def assign(kalman, state, rng):
    part, weights, signals = rng.integers(len(PARTS)), random_weights(rng), rng.random(SIGNALS) < 0.7
    kalman.assign(PARTS[part], weights, None if signals.all() else signals)
    transition = np.eye(STATES)
    transition[part * SIGNALS + np.flatnonzero(signals)] = matrix(weights)[signals]
    return moved(state, transition)


def disturb(kalman, state, rng):
    parts, change = list(random_weights(rng)), random_gaussian(SIGNALS, rng)
    kalman.disturb(parts, change)
    added = moved(change, matrix(dict.fromkeys(parts, 1.0)).T)
    return Gaussian(state.mean + added.mean, state.covariance + added.covariance)


def observe(kalman, state, rng):
    weights, measured = random_weights(rng), random_gaussian(SIGNALS, rng, missing=0.4)
    kalman.observe(weights, measured)
    return observed(state, matrix(weights), measured)


def rearrange(kalman, state, rng):
    sources = rng.integers(-1, SIGNALS, SIGNALS)
    kalman.rearrange(sources)
    return moved(state, np.kron(np.eye(len(PARTS)), sources[:, None] == np.arange(SIGNALS)))


def add_and_remove_a_part(kalman, state, rng):
    kalman.add_part("passing")
    kalman.assign("passing", random_weights(rng))
    kalman.remove_part("passing")
    return state


@pytest.mark.parametrize("seed", range(10))
def test_any_run_of_steps_gives_the_textbook_state(seed):
    rng = np.random.default_rng(seed)
    state = random_gaussian(STATES, rng)
    kalman = kalman_of(state)
    for step in rng.choice([assign, disturb, observe, observe, rearrange, add_and_remove_a_part], 30):
        state = step(kalman, state, rng)
        assert_same(kalman, state)
        weights = random_weights(rng)
        for found, expected in zip(kalman.estimate(weights), moved(state, matrix(weights)), strict=True):
            assert_allclose(found, expected, atol=1e-8)


@pytest.mark.parametrize("is_ramp", [False, True])
def test_accepting_a_trial_late_is_the_same_as_having_known_of_the_fault_from_its_onset(is_ramp):
    """Part `a` wanders, `b` is the fault's size and `c` the fault so far."""
    rng = np.random.default_rng(0)
    start, size = random_gaussian(STATES, rng).only(np.arange(STATES) < SIGNALS), random_gaussian(SIGNALS, rng)
    late, knowing = kalman_of(start, trials=1), kalman_of(start)
    knowing.disturb(["b"], size)
    score, information = np.zeros(SIGNALS), np.zeros((SIGNALS, SIGNALS))
    for flight in range(1, 6):
        gain, level = flight if is_ramp else 1.0, random_gaussian(SIGNALS, rng, missing=0.2)
        for kalman in (late, knowing):
            kalman.disturb(["a"], Gaussian(np.zeros(SIGNALS), 0.2 * np.eye(SIGNALS)))
        (expected,), ((doubt,),), (absorbed,) = late.project([{"a": 1.0}])
        new = evidence(level.mean - expected, level.covariance + doubt, gain * np.eye(SIGNALS) - absorbed[:, 0])
        score, information = score + new[0], information + new[1]
        late.observe({"a": 1.0}, level, np.array([gain]))
        knowing.observe({"a": 1.0, "b": gain}, level)
    late.accept_trial(0, size.given(Likelihood(score, information)), ["c"], gain)
    knowing.assign("c", {"b": gain})
    knowing.assign("b", {"b": 0.0})
    assert_same(late, Gaussian(knowing.mean.ravel(), knowing.covariance.reshape(STATES, STATES)))
