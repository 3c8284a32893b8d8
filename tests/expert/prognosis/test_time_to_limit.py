import numpy as np
import pytest

from turbotrend.expert.prognosis.time_to_limit import arrival_of, time_to_limit

HOURS = np.arange(61.0)
# Each stands at 18 after 60 hours; with the hours that it then takes to reach 30.
DECAYS = {
    "straight": (0.3 * HOURS, 40),
    "late": (0.6 * np.maximum(HOURS - 30, 0), 20),
    "accelerating": (18 * (HOURS / 60) ** 2, 60 * (30 / 18) ** 0.5 - 60),
}


def noise(seed, sd=2.0):
    return np.random.default_rng(seed).normal(0, sd, len(HOURS))


@pytest.mark.parametrize(("decay", "truth"), DECAYS.values(), ids=DECAYS)
def test_the_interval_holds_the_truth_and_is_of_use(decay, truth):
    forecasts = [time_to_limit(HOURS, decay + noise(seed), 2, 30) for seed in range(100)]
    forecasts = [one for one in forecasts if not one.declined]
    assert len(forecasts) >= 95
    assert np.mean([one.low <= truth <= one.high for one in forecasts]) >= 0.85
    assert np.median([one.hours for one in forecasts]) == pytest.approx(truth, rel=0.2)
    assert np.median([one.high - one.low for one in forecasts]) < 1.5 * truth


@pytest.mark.parametrize("course", [0 * HOURS, 15.0 * (HOURS > 30), -0.3 * HOURS], ids=["flat", "step", "receding"])
def test_what_is_not_heading_for_the_limit_is_declined(course):
    forecasts = [time_to_limit(HOURS, course + noise(seed), 2, 30) for seed in range(50)]
    assert sum(one.hours is None and "steady" in one.declined for one in forecasts) >= 49


@pytest.mark.parametrize("hours", [HOURS[:0], HOURS[:7], np.zeros(20), np.full(20, np.nan)])
def test_too_short_a_history_is_declined(hours):
    assert "at least 8" in time_to_limit(hours, 1.0 * np.arange(len(hours)), 2, 30).declined


@pytest.mark.parametrize("flights_since", [1, 2, 5])
def test_a_step_inside_a_flight_is_not_taken_for_a_ramp(flights_since):
    """Its own flight shows only a part of it."""
    steps = [18 * np.clip(HOURS - HOURS[-1] + flights_since + part, 0, 1) for part in np.linspace(0.1, 0.9, 40)]
    arrivals = [arrival_of(HOURS, step + noise(seed), 2, 30, sudden=True) for seed, step in enumerate(steps)]
    assert sum(each.forecast().hours is None for each in arrivals) >= 38


def test_the_time_is_counted_from_now():
    values = DECAYS["straight"][0] + noise(3)
    later = arrival_of(HOURS, values, 2, 30, now=HOURS[-1] + 5).forecast()
    assert later.hours == pytest.approx(time_to_limit(HOURS, values, 2, 30).hours - 5)


def test_a_limit_that_is_passed_leaves_no_time():
    assert time_to_limit(HOURS, 0.7 * HOURS + noise(0), 2, 30).high == 0


def test_units_direction_order_and_gaps_change_nothing():
    values = DECAYS["late"][0] + noise(1)
    plain = time_to_limit(HOURS, values, 2, 30)
    other = time_to_limit(np.append(5000 + HOURS[::-1], 5020), np.append(-10 * values[::-1], np.nan), 20, -300)
    assert (other.low, other.hours, other.high) == pytest.approx((plain.low, plain.hours, plain.high))


def test_a_mistyped_reading_is_passed_over():
    values = DECAYS["straight"][0] + noise(2) + 90 * (HOURS == 55)
    assert time_to_limit(HOURS, values, 2, 30).hours == pytest.approx(40, rel=0.25)


def test_a_late_decay_shows_in_a_long_history():
    hours = np.arange(5000.0)
    values = 0.5 * np.maximum(hours - 4960, 0) + np.random.default_rng(0).normal(0, 1, 5000)
    forecast = time_to_limit(hours, values, 1, 30)
    assert 10 < forecast.low < 21 < forecast.high < 32
