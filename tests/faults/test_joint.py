import numpy as np
import pytest
from scipy import signal, stats

from turbotrend.faults import noise, sums, surprise
from turbotrend.faults.detector import JointDetector

OPEN_GATES = np.full((2, 1), np.inf)


@pytest.mark.parametrize("length", sums.WINDOWS)
def test_a_ramp_is_a_weighted_least_squares_fit(length):
    rng = np.random.default_rng(length)
    values, weights = rng.normal(size=(300, 1)), rng.uniform(0.2, 1, 300)
    running = sums.Sums.empty(1)
    for part in np.array_split(np.arange(300), 4):
        running.add(values[part], weights[part], np.zeros(len(part)), OPEN_GATES)
    heights = np.empty(2)
    variance = sums.fit_ramp(running.rows, len(running.rows) - 1, 300, length, heights)
    used = length + min(8 * length, 160)
    shape = np.maximum(np.arange(1 - used, 1) + length, 0) / length
    fit, covariance = np.polyfit(shape, values[-used:, 0], 1, w=np.sqrt(weights[-used:]), cov="unscaled")
    assert (heights[0], variance) == pytest.approx((fit[0], covariance[0, 0]))


@pytest.mark.parametrize(("blocks", "admitted"), [(3, 47), (10, 44)])
def test_a_brief_jump_is_passed_over_and_a_lasting_one_is_not(blocks, admitted):
    values = np.zeros((50, 1))
    values[20 : 20 + blocks] = 30
    assert len(sums.Sums.empty(1).add(values, np.ones(50), np.zeros(50), np.ones((2, 1)))) == admitted


@pytest.mark.parametrize("freedom", [12.0, 30.0, 3000.0])
@pytest.mark.parametrize("rank", [1, 3, 6])
@pytest.mark.parametrize("p", [1e-4, 1e-8])
def test_surprise_is_the_log_of_the_f_tail(freedom, rank, p):
    distance = rank * stats.f.isf(p, rank, freedom)
    assert surprise.tail_surprise(distance, rank, freedom) == pytest.approx(-np.log(p), abs=0.05)


def test_a_missing_signal_is_marginalised():
    root = np.random.default_rng(0).normal(size=(4, 8))
    covariance, kept = root @ root.T, [0, 2, 3]
    precision = surprise.precision_of(covariance.copy(), np.array([0, np.nan, 0, 0]), np.zeros(4), 0.0)
    np.testing.assert_allclose(precision[np.ix_(kept, kept)], np.linalg.inv(covariance[np.ix_(kept, kept)]))
    assert not precision[1].any()


def healthy_flight(rng):
    """Two engines × three channels: autocorrelated noise, an offset a flight, and a large wander that they share."""
    own = signal.lfilter([1], [1, -0.7], rng.normal(0, 0.1, (300, 6)), axis=0) + rng.normal(0, 0.15, 6)
    wander = np.cumsum(rng.normal(0, 0.05, 300))[:, None] * [1, 1, -1, 1, 1, -1]
    return own + wander, np.ones(300), np.zeros(300)


def test_the_budget_holds_on_correlated_noise_of_two_scales():
    rng, scatter, budget_hours, flights = np.random.default_rng(0), np.ones(3), 50, 900
    surveys = [noise.survey([healthy_flight(rng) for _ in range(15)], scatter) for _ in range(20)]
    learned = noise.estimate(surveys, [True] * 20, scatter, np.zeros(3))[0]
    detector, alarms = JointDetector.start(learned, np.full(3, 5.0), 6, budget_hours), 0
    for number in range(flights):
        detector.begin_flight(number)
        if next(detector.update(np.arange(300) * 10.0, *healthy_flight(rng)), None):
            alarms += 1
            detector.history = []
        else:
            detector.end_flight()
    allowed = flights * 2 * 3000 / 3600 / budget_hours
    assert allowed / 10 < alarms < allowed * 1.3
