"""The default method's calibration, delays and edge cases."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbotrend.core.errors import InputError
from turbotrend.detect import synthetic
from turbotrend.detect import thresholds as thresholds
from turbotrend.detect.detector import Detector
from turbotrend.detect.method import Method
from turbotrend.detect.methods import classical
from turbotrend.detect.noise import SeriesNoise

HOSTILE = ["ARMA(1, 1)", "white + slow wander", "AR(1) 0.9, dropouts", "Cauchy", "log-normal", "bursts"]


def false_alarms(noise, learn, budget, series, watch):
    random, found = np.random.default_rng(11), 0
    for _ in range(series):
        rows = noise(random, learn + watch)
        found += len(Detector.learn(rows[:learn], false_alarm_every=budget).update_many(rows[learn:]))
    return found * budget / (series * watch)


@pytest.mark.parametrize("kind", [*synthetic.COMMON, *HOSTILE])
def test_the_budget_holds_on_any_noise(kind):
    assert 0.3 < false_alarms((synthetic.COMMON | synthetic.AWKWARD)[kind], 5000, 5000, 50, 20_000) < 1.6


@pytest.mark.parametrize(("learn", "budget", "watch"), [(200, 10, 100), (1000, 100_000, 40_000)])
def test_the_budget_holds_for_other_samples_and_rates(learn, budget, watch):
    assert 0.3 < false_alarms(synthetic.white, learn, budget, 200, watch) < 1.6


@pytest.mark.parametrize("kind", ["AR(1) 0.99", "white + slow wander"])
@pytest.mark.parametrize("learn", [30, 100])
def test_wander_that_a_short_sample_cannot_show_keeps_within_twice_the_budget(kind, learn):
    assert false_alarms(synthetic.AWKWARD[kind], learn, 1000, 120, 2000) < 2


@pytest.mark.parametrize("learn", [10, 30, 100])
def test_a_short_sample_still_shows_a_plain_step(learn):
    random, found = np.random.default_rng(19), 0
    for _ in range(20):
        series = synthetic.white(random, learn + 60)
        found += bool(Detector.learn(series[:learn], false_alarm_every=1000).update_many(series[learn:] + 8))
    assert found >= 17


@pytest.mark.parametrize(("slope", "limit"), [(0.001, 1.15 * 261), (0.01, 1.15 * 64.7), (0.1, 1.15 * 15.3), (1, 5)])
def test_delay_is_near_that_of_a_test_that_knows_the_slope(slope, limit):
    random, delays = np.random.default_rng(12), []
    for trial in range(300):
        series = synthetic.white(random, 6200)
        series[5000:] += (-1) ** trial * slope * np.arange(1, 1201)
        delays.append(Detector.learn(series[:5000], false_alarm_every=5000).update_many(series[5000:])[0].row - 4999)
    assert np.mean(delays) < limit


def test_a_lone_spike_is_no_alarm():
    series = synthetic.SLOW(np.random.default_rng(13), 6000)
    series[5100::100] = 1e9
    assert Detector.learn(series[:5000], false_alarm_every=10**6).update_many(series[5000:]) == []


def test_onset_and_slope_hold_for_a_ramp_longer_than_the_history():
    series = synthetic.SLOW(np.random.default_rng(14), 30_000) - 0.01 * np.maximum(np.arange(30_000) - 6000, 0)
    series[::3] = np.nan
    last = Detector.learn(series[:5000]).update_many(series[5000:])[-1]
    assert (last.onset, last.slope) == (pytest.approx(6000, abs=100), pytest.approx(-0.01, rel=0.03))


def test_an_excursion_that_ended_is_not_the_onset_of_the_next():
    series = synthetic.white(np.random.default_rng(15), 3000)
    series[1200:1400] += 50
    series[2500:] += 3
    assert Detector.learn(series[:1000]).update_many(series[1000:])[-1].onset == pytest.approx(2500, abs=3)


def test_no_healthy_sample_spoils_the_slope():
    random = np.random.default_rng(18)
    for _ in range(400):
        series = synthetic.white(random, 1000) + 0.1 * np.maximum(np.arange(1000) - 600, 0)
        assert Detector.learn(series[:500]).update_many(series[500:])[-1].slope == pytest.approx(0.1, rel=0.05)


def test_none_is_a_missing_row():
    detector = Detector.learn([1] * 20)
    alarms = [detector.update(reading) for reading in [None] * 5 + [2] * 30]
    assert next(filter(None, alarms)).onset == 25


def test_learning_rows_that_drift_come_with_a_caution():
    noise = synthetic.white(np.random.default_rng(16), 1000)
    assert SeriesNoise.learn(noise).caution is None
    assert "drift" in SeriesNoise.learn(noise + 0.02 * np.arange(1000)).caution


def test_wandering_healthy_rows_do_not_hide_a_gross_smooth_drift():
    wander = synthetic.white(np.random.default_rng(17), 1200).cumsum()
    series = wander + np.maximum(np.arange(1200) - 200, 0)  # never a surprise from one row to the next
    assert Detector.learn(series[:200], false_alarm_every=10**9).update_many(series[200:])


@given(
    st.lists(st.floats(-1e30, 1e30, width=64) | st.sampled_from([0.0, 1.0]), min_size=10, max_size=80),
    st.integers(1, 15),
)
def test_any_sample_and_budget_give_a_test_that_can_alarm(healthy, digits):
    detector = Detector.learn(healthy, false_alarm_every=10**digits)
    alarms = detector.update_many(1e33 * np.arange(1, 2000) ** 2)
    assert alarms and np.isfinite([alarm.slope for alarm in alarms]).all()


def test_a_method_with_no_table_is_calibrated_on_first_use(monkeypatch):
    from scipy.stats import norm

    monkeypatch.setattr(thresholds, "RAREST", 1e8)
    table = thresholds.thresholds_of(Method("another sum", classical.moving_sum, classical.start, span=64))
    # Rice's formula for rare crossings, with Siegmund's correction for discrete time.
    z = np.interp(np.log(1e7), *table) / 8
    assert 0.3 < 1e7 * 2 * norm.pdf(z) * z / 64 * np.exp(-0.583 * z * np.sqrt(2 / 64)) < 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([1, 2, np.nan],), "at least 10"),
        ((np.zeros((20, 2)),), "one dimension"),
        ((["a"] * 20,), "numbers"),
        ((range(20), "magic"), "jordan"),
        ((range(20), "ewma", 0), "every 2"),
        ((range(20), "ewma", np.nan), "every 2"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Detector.learn(*arguments)


@pytest.mark.parametrize("content", [b"", b"text", b"PK\x03\x04"])
def test_other_files_are_not_loaded(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match="not a detector"):
        Detector.load(tmp_path / "file")
