import numpy as np
import pytest
from scipy.signal import lfilter

from turbotrend.detect.detector import Detector
from turbotrend.detect.episodes import episodes
from turbotrend.detect.noise import SeriesNoise
from turbotrend.detect.registry import DEFAULT_METHOD, find_method

ROW, LEARN, ONSET = np.arange(4000), 1000, 2000


def longest_episode(signal, seed, likeness=0.0):
    noise = lfilter([np.sqrt(1 - likeness**2)], [1, -likeness], np.random.default_rng(seed).normal(size=len(ROW)))
    values = np.where(ROW % 37 == 5, np.nan, signal + noise)
    learned = SeriesNoise.learn(values[:LEARN])
    alarms = Detector.learn(learned, find_method(DEFAULT_METHOD), 10**6).update_many(values[LEARN:])
    return max(episodes(alarms, values - learned.centre), key=lambda episode: episode.alarms)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("rise", "height"), [(60, 8), (300, 6), (300, -6), (1200, 10)])
def test_a_ramp_that_levels_off_has_its_slope_and_both_its_ends(seed, rise, height):
    found = longest_episode(height * np.clip((ROW - ONSET) / rise, 0, 1), seed)
    assert (found.onset, found.levelled) == pytest.approx((ONSET, ONSET + rise), abs=rise / 7)
    assert found.slope == pytest.approx(height / rise, rel=0.2)
    assert found.shift == pytest.approx(height, rel=0.05)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("likeness", [0, 0.8])
def test_a_step_stays_a_step_and_a_ramp_that_goes_on_never_levels_off(seed, likeness):
    step = longest_episode(6.0 * (ROW >= ONSET), seed, likeness)
    ramp = longest_episode(0.01 * np.maximum(ROW - ONSET, 0), seed, likeness)
    assert (step.slope, step.levelled, ramp.levelled) == (None, None, None)
    assert ramp.slope == pytest.approx(0.01, rel=0.15)
