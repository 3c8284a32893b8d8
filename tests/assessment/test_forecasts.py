import numpy as np
import pytest
from scipy import stats

from tests.monitor.years import LEARN, engines_of, shifted, step, typed_readings, watched, year
from turbotrend.assessment.forecasts import by_wear, or_faster, time_to_use_margin
from turbotrend.assessment.trends import find_trends
from turbotrend.monitor.logbook import Deviation, EngineFlight
from turbotrend.sim.faults import Fault
from turbotrend.wear.forecast import HOURS_AHEAD, WearCourse


def steady_wear(rate, sigma, margin=12.0):
    return by_wear(WearCourse(5 + rate * HOURS_AHEAD, sigma * HOURS_AHEAD), margin)


def faulty(flights, cause="gas_generator_turbine", **fault):
    return engines_of(watched(year(flights, faults=(Fault(cause, 1, LEARN + 2, **fault),), wear=0.0).logs))[0]


@pytest.mark.parametrize(("rate", "sigma"), [(0.1, 0.02), (0.02, 0.005), (1.0, 0.3)])
def test_the_forecast_of_a_steady_but_uncertain_rate_has_that_rates_quantiles(rate, sigma):
    forecast = time_to_use_margin(steady_wear(rate, sigma), None, watched_hours=200)
    expected = 12.0 / stats.norm.isf([0.05, 0.5, 0.95], rate, sigma)
    assert [forecast.low, forecast.hours, forecast.high] == pytest.approx(expected, rel=0.06)


def test_a_range_allows_for_wear_that_is_faster_than_it_has_seemed():
    forecast = time_to_use_margin(or_faster(steady_wear(0.1, 0.01)), None, watched_hours=200)
    assert forecast.low < 12 / 0.2 < 12 / 0.1 < forecast.high
    assert forecast.hours == pytest.approx(12 / 0.1, rel=0.1)


@pytest.mark.parametrize(("rate", "watched_hours"), [(0.02, 20), (0.0, 2000)])
def test_what_lies_far_beyond_the_record_gets_only_a_lower_bound(rate, watched_hours):
    forecast = time_to_use_margin(steady_wear(rate, 0.005), None, watched_hours)
    assert (forecast.hours, forecast.low, forecast.high) == (None, None, None)
    assert "ordinary wear alone" in forecast.declined
    assert forecast.at_least == pytest.approx(12 / stats.norm.isf(0.05, rate, 0.005), rel=0.06)


@pytest.mark.parametrize("seconds", [600, 1300, 1900])
def test_a_fault_that_grew_in_flight_and_stood_still_gets_no_range(seconds):
    engine = faulty(LEARN + 4, seconds=seconds, size=0.7)
    assert engine.forecasts
    assert [each.hours for each in engine.forecasts.values()] == [None] * len(engine.forecasts)


def test_the_gas_temperature_has_one_forecast_and_each_carries_its_limit():
    engine = faulty(LEARN + 14, growth_s=60_000, size=1.0)
    forecast = engine.margin.forecast
    assert forecast.hours > 0
    assert engine.forecasts["tgt"] == forecast
    assert (forecast.level, forecast.limit) == (engine.margin.deviation, 30)
    assert 0 < engine.forecasts["fuel_flow"].level < engine.forecasts["fuel_flow"].limit


def test_an_engine_past_one_limit_has_no_hours_left_to_another():
    engine = faulty(LEARN + 14, "bleed_leak", growth_s=60_000, size=2.5)
    assert engine.margin.margin < 0
    assert engine.margin.forecast.hours == 0
    assert len(engine.forecasts) > 1
    assert not any(each.hours or each.at_least for each in engine.forecasts.values())


def test_a_probe_that_reads_low_has_no_time_to_a_limit_of_heat():
    logs = year(240).logs[: LEARN + 6]
    engine = engines_of(watched(shifted(logs, "tgt", 1, -22 * step(logs, LEARN + 2))))[0]
    assert engine.alerts[0].shifts["tgt"] < 0
    assert "not nearing" in engine.forecasts["tgt"].declined


def test_the_level_follows_a_step_but_no_wild_reading():
    truth = 20.0 * (np.arange(60) >= 40)
    values = truth + np.random.default_rng(0).normal(size=60)
    values[[0, 10, 20, 21, 50]] += [70, 90, -60, 80, -50]
    flights = [EngineFlight(n, n + 1, deviations={"tgt": Deviation(v, 1, None, None)}) for n, v in enumerate(values)]
    trend = find_trends(flights)["tgt"]
    assert trend.level[1:] == pytest.approx(truth[1:], abs=3)
    np.testing.assert_array_equal(trend.deviation, values)


def test_a_decay_that_has_no_alert_yet_is_promised_no_more_than_it_leaves():
    logs, first, pace = typed_readings(60), 52, 1.2  # °C an hour
    sound, _ = engines_of(watched(logs, learn=30))
    assert sound.margin.forecast.at_least > 50
    engine, _ = engines_of(watched(shifted(logs, "tgt", 1, pace * np.maximum(np.arange(60) - first, 0)), learn=30))
    forecast, hours_left = engine.margin.forecast, first + 30 / pace - 59
    assert (engine.alerts, forecast.hours) == ([], None)
    assert (forecast.at_least or 0) < hours_left


def test_a_fault_that_has_been_repaired_is_no_part_of_the_forecast():
    flown = year(21, faults=(Fault("bleed_leak", 1, 18, repaired=20),))
    engine, _ = engines_of(watched(flown.logs, flown.maintenance))
    assert engine.status == "normal"
    assert engine.margin.forecast.at_least > 50
