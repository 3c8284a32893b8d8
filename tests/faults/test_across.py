"""The trials' recursion gives what one generalised least-squares fit to the whole history gives."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg

from tests.faults import naive
from turbotrend.core.gaussian import Gaussian
from turbotrend.faults.across import NEW_TRIALS, OLDEST_TRIAL, FlightNoise, Trials, with_flight
from turbotrend.faults.expectation import Expectation
from turbotrend.faults.summary import FlightSummary, flight_covariances
from turbotrend.wear.kalman import Kalman

PARTS = ["offset", "warmth", "warmth squared", "rate"]  # the offset wanders, and grows at the rate
USUAL_WEIGHT = 200.0


class Flown(NamedTuple):
    summary: FlightSummary
    start: float  # in usual flights
    end: float
    level_covariance: np.ndarray
    change_covariance: np.ndarray

    @property
    def features(self):
        return self.summary.conditions[0] ** np.arange(3)


def random_flights(count, signals, noise, rng):
    """Of unequal lengths, and with signals missing."""
    ends = np.cumsum(np.append(0, rng.uniform(0.3, 1.8, count)))
    for start, end in pairwise(ends):
        level, change = np.where(rng.random((2, signals)) < 0.15, np.nan, rng.normal(size=(2, signals)))
        weight = USUAL_WEIGHT * (end - start)
        summary = FlightSummary(level, change, np.ones(signals), 200, weight, rng.random(), 0.0, rng.normal(size=1))
        yield Flown(summary, start, end, *flight_covariances(summary, *noise))


def searched(flights, noise, prior, wander):
    """The trials after these flights, with the filter and the trials in turn as the monitor has them."""
    signals = len(wander)
    shape, none = (len(PARTS), signals), np.zeros((signals, signals))
    kalman = Kalman(
        PARTS,
        prior.mean.reshape(shape).copy(),
        prior.covariance.reshape(shape * 2).copy(),
        np.zeros((*shape, 0, signals)),
    )
    trials = Trials.none(signals)
    for number, flight in enumerate(flights):
        kalman.assign("offset", {"offset": 1.0, "rate": 1.0})
        kalman.disturb(["offset"], Gaussian(np.zeros(signals), wander))
        kalman.renew_trials(trials.begin(number, 0.0, 1.0), len(NEW_TRIALS))
        expectation = Expectation(*kalman.project([{part: 1.0} for part in PARTS[:3]]), none, none, none)
        evidence = with_flight(trials.arrays, len(trials.table), flight.summary, noise, expectation)
        gains = trials.finish(*evidence, flight.end - flight.start)
        weights = dict(zip(PARTS, flight.features, strict=False))
        kalman.observe(weights, Gaussian(flight.summary.level, flight.level_covariance), gains)
    return trials


@pytest.mark.parametrize(("engines", "channels", "count"), [(1, 1, 3), (2, 3, 7), (2, 1, 40), (4, 2, 12)])
def test_each_trial_has_the_evidence_of_a_batch_fit(engines, channels, count):
    rng, signals = np.random.default_rng(count), engines * channels
    noise = FlightNoise(naive.random_scatter(channels, rng), naive.random_scatter(channels, rng), USUAL_WEIGHT)
    prior = Gaussian(rng.normal(size=4 * signals), naive.random_covariance(4 * signals, rng))
    wander, flights = 0.1 * naive.random_covariance(signals, rng), list(random_flights(count, signals, noise, rng))
    trials = searched(flights, noise, prior, wander)

    transition = np.kron(np.eye(4) + np.eye(4, k=3), np.eye(signals))
    disturbance = np.kron(np.diag([1, 0, 0, 0]), wander)
    sensings = [np.kron([*flight.features, 0], np.eye(signals)) for flight in flights]
    mean, covariance = naive.history(*prior, transition, disturbance, sensings, [f.level_covariance for f in flights])
    levels, changes = np.hstack([f.summary.level for f in flights]), np.hstack([f.summary.change for f in flights])
    covariance = linalg.block_diag(covariance, *(flight.change_covariance for flight in flights))
    for trial, score, information in zip(trials.table, trials.score, trials.information, strict=True):
        onset = flights[trial["flight"]].start + trial["seconds"]  # a usual flight lasts one second here
        gains = np.array([naive.trial_in_flight(trial["is_ramp"], onset, f.start, f.end) for f in flights])
        design = np.kron(gains.T.reshape(-1, 1), np.eye(signals))
        expected = naive.evidence(np.append(levels - mean, changes), covariance, design)
        assert_allclose(score, expected[0], rtol=1e-4, atol=1e-4)
        assert_allclose(information, expected[1], rtol=1e-4, atol=1e-4)


def test_a_few_trials_leave_no_onset_far_from_one_of_them():
    trials = Trials.none(1)
    for flight in range(200):
        trials.begin(flight, 0.0, 1.0)
        assert len(trials.table) <= 24
        for is_ramp in (False, True):
            ages = trials.table["age"][trials.table["is_ramp"] == is_ramp]
            for age in range(min(flight, OLDEST_TRIAL * 3 // 4) + 1):
                assert np.abs(ages - age).min() <= age / 2
        trials.finish(trials.score, trials.information, 1.0)
