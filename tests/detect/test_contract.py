"""What every method must do. A new one is tested here as soon as it is registered."""

import copy

import numpy as np
import pytest

from turbotrend.detect import synthetic
from turbotrend.detect.detector import Detector
from turbotrend.detect.registry import METHODS

pytestmark = pytest.mark.parametrize("method", METHODS)


def ramp(slope, seed=0):
    """Healthy to row 1,200."""
    return synthetic.white(np.random.default_rng(seed), 1500) + slope * np.maximum(np.arange(1500) - 1200, 0)


def test_false_alarms_meet_the_budget(method):
    random, found = np.random.default_rng(1), 0
    for _ in range(8):
        series = synthetic.autoregressive(0.5)(random, 9000)
        found += len(Detector.learn(series[:4000], method, 400).update_many(series[4000:]))
    assert 40 < found < 160


@pytest.mark.parametrize("slope", [0.2, -0.2])
def test_finds_a_ramp_with_its_onset_and_slope(method, slope):
    series = ramp(slope)
    alarms = Detector.learn(series[:1000], method, 10**6).update_many(series[1000:])
    assert 1200 < alarms[0].row < 1280
    assert alarms[-1].onset == pytest.approx(1200, abs=5)
    assert alarms[-1].slope == pytest.approx(slope, rel=0.05)


def test_finds_a_gross_shift_however_strict_the_budget(method):
    series = ramp(0)
    assert Detector.learn(series[:50], method, 10**9).update_many(series[50:] + 1000)


def test_rows_chunks_copies_and_saved_files_all_agree(method, tmp_path):
    series = ramp(0.05)
    series[::7], series[1100] = np.nan, np.inf
    detector = Detector.learn(series[:1000], method, 300)
    expected = copy.copy(detector).update_many(series[1000:])
    found = [alarm for reading in series[1000:1250] if (alarm := detector.update(reading))]
    detector.save(tmp_path / "detector.npz")
    detector = Detector.load(tmp_path / "detector.npz")
    found += detector.update_many(series[1250:1333]) + detector.update_many([]) + detector.update_many(series[1333:])
    assert found == expected != []


def test_units_make_no_difference(method):
    series = ramp(0.05)
    plain, scaled = (Detector.learn(x[:1000], method).update_many(x[1000:]) for x in (series, 5e4 + 1024 * series))
    assert [alarm[:2] for alarm in scaled] == [alarm[:2] for alarm in plain] != []
    assert scaled[-1].slope == pytest.approx(1024 * plain[-1].slope)


def test_a_constant_is_quiet_until_it_moves(method):
    detector = Detector.learn(np.full(100, 7.0), method)
    assert detector.update_many(np.full(500, 7.0)) == []
    assert detector.update_many(np.full(200, 7.1))[0].onset == 600
