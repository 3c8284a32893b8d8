import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from tests.faults import naive
from turbotrend.baseline.residuals import Residuals
from turbotrend.core.gaussian import Gaussian
from turbotrend.faults import noise
from turbotrend.faults.across import NEW_TRIALS
from turbotrend.faults.detector import DetectorMemory
from turbotrend.faults.expectation import Expectation
from turbotrend.faults.inside import LARGE_CREDIT, TESTS_A_RAMP
from turbotrend.faults.likelihood_detector import LikelihoodDetector
from turbotrend.faults.sums import RAMP_BLOCKS
from turbotrend.faults.thresholds import thresholds
from turbotrend.wear.kalman import Kalman

BLOCKS, SIGNALS, BUDGET_HOURS = 300, 6, 50
NONE = np.zeros((SIGNALS, SIGNALS))


def healthy_flight(rng):
    """Two engines × three channels: autocorrelated noise, an offset a flight, and a large wander that they share."""
    own = signal.lfilter([1], [1, -0.7], rng.normal(0, 0.1, (BLOCKS, SIGNALS)), axis=0) + rng.normal(0, 0.15, SIGNALS)
    wander = np.cumsum(rng.normal(0, 0.05, BLOCKS))[:, None] * [1, 1, -1, 1, 1, -1]
    return Residuals(np.arange(BLOCKS) * 10.0, own + wander, np.ones(BLOCKS), np.zeros(BLOCKS), np.zeros((BLOCKS, 1)))


@pytest.fixture(scope="module")
def learned():
    rng = np.random.default_rng(0)
    surveys = [noise.sample_noise([healthy_flight(rng) for _ in range(15)], np.ones(3)) for _ in range(20)]
    return noise.estimate_noise(surveys, [True] * 20, np.ones(3), np.zeros(3))[0]


def new_detector(learned, large=5.0):
    return LikelihoodDetector(
        learned, thresholds(BUDGET_HOURS, False, 1), np.full(3, large), DetectorMemory.empty(SIGNALS, 1)
    )


def expecting(kalman):
    return Expectation(*kalman.project([{"offset": 1.0}, {}, {}]), NONE, NONE, NONE)


def unknown_offset():
    kalman = Kalman.empty(SIGNALS)
    kalman.add_part("offset")
    kalman.disturb(["offset"], Gaussian(np.zeros(SIGNALS), np.eye(SIGNALS)))
    return kalman


def with_a_ramp(flight, height, onset=150, length=40):
    """Of the second engine's first channel."""
    flight.values[:, 3] += height * np.clip((np.arange(BLOCKS) - onset) / length, 0, 1)
    return flight


@pytest.mark.parametrize(("large", "credit"), [(np.inf, 0.0), (1e-6, LARGE_CREDIT)])
def test_the_scan_passes_over_no_ramp_that_matters(learned, large, credit):
    flight, detector = with_a_ramp(healthy_flight(np.random.default_rng(1)), 2.5), new_detector(learned, large)
    admitted = detector.add(*flight)
    values, weights = flight.values[admitted], flight.weights[admitted]
    found = detector.significance_inside(0, len(admitted), expecting(unknown_offset()))[:-1]
    for length, scatter, by_block in zip(RAMP_BLOCKS, learned.ramps, found, strict=True):
        for count in range(120, 240, max(length // TESTS_A_RAMP, 4)):
            heights, variance = naive.ramp(values[:count], weights[:count], length)
            expected = naive.significance(*naive.evidence(heights, variance * naive.covariance(scatter, 2)), scatter)
            assert_allclose(np.maximum(by_block[count - 1] - credit, 11), np.maximum(expected, 11), atol=0.1)
    assert found[..., 1].max() > 30


def test_an_alarm_gives_the_onset_and_the_height_so_far(learned):
    detector, kalman = new_detector(learned), unknown_offset()
    kalman.renew_trials(detector.begin_trials(0.0), len(NEW_TRIALS))
    detector.add(*with_a_ramp(healthy_flight(np.random.default_rng(2)), 4.0))
    alarm = next(detector.search(0, expecting(kalman)))
    assert 150 < alarm.count < 170
    assert alarm.departure.seconds == pytest.approx(1500, abs=50)
    shift = alarm.departure.evidence.estimate().mean
    assert shift[3] - shift[0] == pytest.approx(4.0 * (alarm.count - 151) / 40, abs=0.5)


def test_the_budget_holds_on_correlated_noise_of_two_scales(learned):
    rng, detector, kalman, alarms, flights = np.random.default_rng(0), new_detector(learned), unknown_offset(), 0, 900
    for number in range(flights):
        detector.begin_flight(number)
        kalman.renew_trials(detector.begin_trials(0.0), len(NEW_TRIALS))
        detector.add(*healthy_flight(rng))
        expectation = expecting(kalman)
        look = detector.look(expectation)
        is_alarm = next(detector.search(0, expectation), None) or detector.is_alarming(look)
        kalman.observe({"offset": 1.0}, learned.level_of(look.summary), detector.finish(look))
        if is_alarm:
            alarms += 1
            detector.memory.trials.drop()
    allowed = flights * 2 * BLOCKS * 10 / 3600 / BUDGET_HOURS
    assert allowed / 10 < alarms < allowed * 1.3
