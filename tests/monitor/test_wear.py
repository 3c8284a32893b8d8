"""Wear is no fault, and is never hidden."""

import numpy as np
import pytest

from tests.monitor.years import (
    LEARN,
    alerts_in,
    engines_of,
    flight_of,
    lone,
    shifted,
    typed_readings,
    watched,
    watching,
    worn_readings,
    year,
)
from turbotrend.assessment.coverage import NOVEL
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.sim.year import Fault

READINGS = 30  # that are learned from


def worn_by(flown):
    """Flights × engines: the true rise at equal power, in °C, since the learning flights."""
    return flown.tgt_rise - flown.tgt_rise[:LEARN].mean(axis=0)


def growing(flights, first):
    return np.maximum(np.arange(flights) - first, 0)


@pytest.fixture(scope="module")
def after_a_year():
    return watched(year(240).logs)


@pytest.fixture(scope="module")
def wearing_fast():
    flown = year(70, wear=7.0)
    assert worn_by(flown)[-1].min() > 20
    return flown, watched(flown.logs)


def test_a_year_of_ordinary_wear_raises_no_trend_and_is_measured(after_a_year):
    assert alerts_in(after_a_year, "trend") == []
    for engine, worn in zip(engines_of(after_a_year), worn_by(year(240)).T, strict=True):
        assert engine.wear.tgt_at_power == pytest.approx(worn[-1], abs=2.5)
        assert engine.margin.margin == pytest.approx(30 - worn[-1], abs=2.5)
        assert 0 < engine.wear.wash_gain < year(240).tgt_rise[-1, engine.position - 1]


def test_the_chart_of_a_years_wear_is_close_to_the_truth(after_a_year):
    charted = np.column_stack([engine.tgt_at_power.wear for engine in engines_of(after_a_year)])
    assert np.sqrt(np.nanmean((charted - worn_by(year(240)))[LEARN:] ** 2)) < 1.5


def test_a_lone_engine_wears_with_no_trend():
    assert alerts_in(watched(lone(year(240).logs[:120])), "trend") == []


def test_after_a_year_a_flight_is_seldom_outside_the_learned_conditions(after_a_year):
    again = after_a_year.copy()
    for log in year(240).logs[LEARN::8]:
        again.feed(log)
    again.end_log()
    assert np.mean([flight.novelty > NOVEL for flight in again.view.flights[240:]]) <= 0.05


def test_fast_wear_of_both_engines_is_measured(wearing_fast):
    flown, monitor = wearing_fast
    for engine, worn in zip(engines_of(monitor), worn_by(flown)[-1], strict=True):
        assert engine.margin.deviation == pytest.approx(worn, abs=3 * engine.margin.sigma)


def test_fast_wear_of_both_engines_has_an_alert_by_the_threshold(wearing_fast):
    _, monitor = wearing_fast
    assert {alert.engine for alert in alerts_in(monitor) if alert.ended is None} == {1, 2}


def test_wear_alerts_shortly_before_the_threshold_with_its_part_and_ends_with_a_repair():
    logs, repaired_at = typed_readings(150, hours_between=6), 140
    for engine in (1, 2):
        lost = 0.032 * growing(150, READINGS) / 110 * ((np.arange(150) < repaired_at) | (engine == 2))
        logs, rise = worn_readings(logs, engine, compressor_flow=lost, compressor_efficiency=0.8 * lost)
    monitor = watched(logs, [Maintenance(logs[repaired_at].start, "AC", 1, EventKind.REPAIR, None, "")], learn=READINGS)
    assert [alert for alert in alerts_in(monitor, "trend") if alert.ended is None] == []
    repaired, left = sorted(alerts_in(monitor, "wear"), key=lambda alert: alert.engine)
    for alert in (repaired, left):
        assert 15 < rise[flight_of(alert.raised, logs)] < 21 < rise[repaired_at - 1]
        assert alert.causes[0].name == "compressor"
        assert alert.status in ("action", "immediate")
    assert repaired_at <= flight_of(repaired.ended, logs) <= repaired_at + 3
    assert left.ended is None


@pytest.mark.parametrize("part", ["compressor", "gas_generator_turbine", "power_turbine"])
def test_wear_much_faster_than_the_siblings_alerts_long_before_the_threshold(part):
    flown = year(80, faults=(Fault(part, 1, LEARN, growth_s=300_000, size=1.2),), wear=0.3)
    monitor = next(each for each in watching(flown.logs) if each.view.alerts)
    [alert] = alerts_in(monitor)
    assert alert.engine == 1
    assert part in [cause.name for cause in alert.causes[:2]]
    assert engines_of(monitor)[0].margin.deviation < 15


def test_forecasts_of_steady_wear_hold_the_true_time():
    held, declined = [], 0
    for seed, losses in enumerate([(0.006, 0.009), (0.012, 0.008), (0.005, 0.005), (0.01, 0.014)]):
        logs, true_hours = typed_readings(90, hours_between=5, seed=seed), []
        for engine, loss in enumerate(losses, start=1):
            logs, rise = worn_readings(logs, engine, turbine_efficiency=loss * np.arange(90) / 89)
            true_hours.append((30 - rise[-1] + rise[:READINGS].mean()) / rise[-1] * 5 * 89)
        for engine, hours in zip(engines_of(watched(logs, learn=READINGS)), true_hours, strict=True):
            forecast = engine.margin.forecast
            if forecast.hours is None and forecast.at_least is None:
                declined += 1  # by chance its last readings look like the start of a decay
            elif forecast.hours is None:
                assert 0 < forecast.at_least < hours
            else:
                held.append(forecast.low < hours < forecast.high)
    assert len(held) >= 3 and declined <= 1
    assert all(held)


def engine_with_a_creep(logs, channel, size, learn):
    """By the last log it is a quarter past `size`."""
    creep = 1.25 * size * growing(len(logs), learn) / (len(logs) - learn)
    logs = shifted(logs, channel, 1, creep, percent=channel not in ("tgt", "oil_temp"))
    monitor = watched(logs, learn=learn)
    lasting = [alert for alert in alerts_in(monitor) if alert.ended is None]
    assert [(alert.engine, alert.channels[0]) for alert in lasting] == [(1, channel)]
    return engines_of(monitor)[0]


@pytest.mark.parametrize(
    ("channel", "size", "is_lone", "flights"),
    [
        ("p3", 4, False, 120),
        ("oil_pressure", -10, True, 120),
        ("tgt", -20, True, 240),
    ],
)
def test_a_channel_that_creeps_past_its_action_size_in_flights_has_an_alert(channel, size, is_lone, flights):
    logs = year(240).logs[:flights]
    engine_with_a_creep(lone(logs) if is_lone else logs, channel, size, LEARN)


@pytest.mark.parametrize(
    ("channel", "size", "engines", "count"),
    [
        ("tgt", 20, 1, 130),
        ("oil_temp", 10, 2, 200),
        ("tgt", -20, 1, 1000),
        ("fuel_flow", -5, 2, 200),
    ],
)
def test_a_channel_that_creeps_past_its_action_size_in_readings_has_an_alert(channel, size, engines, count):
    engine_with_a_creep(typed_readings(count, engines), channel, size, READINGS)


@pytest.mark.parametrize(
    ("channel", "size", "count"),
    [
        ("fuel_flow", -5, 130),
        ("oil_temp", 10, 200),
    ],
)
def test_a_creep_past_its_action_size_calls_for_action(channel, size, count):
    assert engine_with_a_creep(typed_readings(count), channel, size, READINGS).status == "action"


def test_an_aircraft_learned_alone_raises_nothing_at_a_high_field():
    flown = year(60, number=2)
    assert len(flown.deployment) > 25
    assert alerts_in(watched(flown.logs)) == []
