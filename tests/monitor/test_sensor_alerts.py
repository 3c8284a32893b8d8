from dataclasses import replace

import numpy as np
import pytest

from tests.monitor.aircraft import LEARN, PROFILE, alerts_of, altered, engines, fly, only, ramp, run
from turbotrend.core.channels import Signal
from turbotrend.monitor.digest import digest
from turbotrend.monitor.traces import trace

AT, START_S = LEARN + 2, 900
FAILURES = {
    "stuck": lambda values, seconds: np.where(seconds > START_S, np.nanmean(values[START_S - 3 : START_S]), values),
    "erratic": lambda values, seconds: (
        values + (seconds > START_S) * np.nanmax(values) * np.random.default_rng(0).normal(0, 0.07, len(values))
    ),
    "dropping out": lambda values, seconds: np.where((seconds > START_S) & (seconds % 40 < 25), np.nan, values),
    "no working sensor": lambda values, seconds: np.where(seconds > START_S, -390.0, values),
}


def failed(channel, engine, words, flight=AT):
    return [altered(log, channel, engine, FAILURES[words]) if n == flight else log for n, log in enumerate(fly())]


@pytest.mark.parametrize("words", FAILURES)
@pytest.mark.parametrize("channel", ["ng", "tgt", "fuel_flow", "oil_pressure"])
def test_a_failure_is_one_sensor_alert_and_no_trend(channel, words):
    logs = failed(channel, 2, words)
    [alert] = alerts_of(run(logs))
    assert (alert.engine, alert.kind, alert.channels, alert.raised.log) == (2, "sensor", [channel], logs[AT].name)
    assert words in alert.summary
    assert alert.onset.seconds == pytest.approx(START_S, abs=60)


def test_a_failed_air_sensor_is_reported_on_both_engines_and_is_no_trend():
    alerts = alerts_of(run(failed("oat", None, "no working sensor")))
    assert [(alert.engine, alert.kind, alert.channels) for alert in alerts] == [(e, "sensor", ["oat"]) for e in (1, 2)]


@pytest.mark.parametrize(("channel", "engine"), [("fuel_flow", 2), ("oat", None)])
def test_the_other_channels_stay_watched(channel, engine):
    logs = failed(channel, engine, "no working sensor")[: AT + 1]
    logs[AT] = altered(logs[AT], "tgt", 2, ramp(40, 1500))
    assert [(a.engine, a.channels[0]) for a in alerts_of(run(logs)) if a.kind == "trend"] == [(2, "tgt")]


def test_a_bad_stretch_in_a_learning_flight_is_reported_and_not_learned():
    sound, spoilt = run(fly()).view, run(failed("tgt", 1, "stuck", flight=3)).view
    assert [(alert.kind, alert.raised.log) for alert in spoilt.alerts.values()] == [("sensor", fly()[3].name)]
    for one, other in zip(sound.flights[LEARN:], spoilt.flights[LEARN:], strict=True):
        assert one.engines[1].deviations["tgt"].value == pytest.approx(other.engines[1].deviations["tgt"].value, abs=2)


def test_a_sensor_that_has_behaved_for_hours_no_longer_sets_the_status():
    engine, _ = engines(failed("tgt", 1, "erratic", flight=3))
    assert engine.status == "normal"
    assert engine.alerts[0].ended.log in (fly()[3].name, fly()[4].name)


def test_a_failed_sensor_is_estimated_better_from_the_others_than_from_the_baseline_alone():
    baseline, errors = run(fly()).view.baseline, []
    for log in fly()[LEARN:]:
        found = trace(digest(altered(log, "tgt", 2, FAILURES["stuck"]), PROFILE), 2, baseline, PROFILE)
        truth = np.nanmean(log.values[Signal("tgt", 2)][: 10 * len(found.seconds)].reshape(-1, 10), axis=1)
        errors.append([np.nanmean((each["tgt"] - truth)[100:] ** 2) for each in (found.estimated, found.expected)])
    estimated, expected = np.sqrt(np.mean(errors, axis=0))
    assert estimated < min(3.0, expected)


def from_flight(number, channel, engine, change, logs=None):
    return [altered(log, channel, engine, change) if n >= number else log for n, log in enumerate(logs or fly())]


def kinds(logs):
    return [(alert.engine, alert.kind, alert.channels[0]) for alert in alerts_of(run(logs))]


@pytest.mark.parametrize("share", [0.0, 0.7])
def test_a_tachometer_that_reads_low_on_a_working_engine_has_failed(share):
    assert kinds(from_flight(AT, "ng", 2, lambda values, _: values * share)) == [(2, "sensor", "ng")]


def test_a_failed_sensor_times_no_start():
    for channel, left in (("ng", {"start_peak"}), ("tgt", {"start_time", "run_down_time"})):
        sound, failing = run(failed(channel, 2, "erratic")[: AT + 1]).view.flights[-1].engines.values()
        assert {"start_time", "start_peak"} <= sound.timed.keys()
        assert failing.timed and failing.timed.keys() <= left


def test_oil_pressure_that_falls_to_nothing_is_no_stuck_sensor():
    logs = from_flight(17, "oil_pressure", 1, lambda values, seconds: np.where(seconds > 1500, 0, values))
    engine, _ = engines(logs)
    assert engine.status == "immediate"
    assert 1500 < engine.alerts[0].raised.seconds < 1560


def test_a_frozen_altimeter_is_a_sensor_alert_and_no_trend():
    logs = from_flight(AT, "pressure_altitude", None, lambda values, _: np.full_like(values, 300))
    assert kinds(logs) == [(engine, "sensor", "pressure_altitude") for engine in (1, 2)]


def test_a_dead_power_turbine_tachometer_is_no_trend():
    assert kinds(from_flight(AT, "np", 1, lambda values, _: values * 0)) == [(1, "sensor", "np")]


@pytest.mark.parametrize(
    ("signal", "alerts"), [(Signal("tgt", 1), [(1, "sensor", "tgt")]), (Signal("pressure_altitude"), [])]
)
def test_a_column_that_vanishes_is_no_trend(signal, alerts):
    assert kinds(fly()[:AT] + [only(log, lambda each: each != signal) for log in fly()[AT:]]) == alerts


def test_a_recorder_that_writes_nothing_for_a_stopped_engine_has_no_dropout():
    def blanked(log):
        values = {
            s: np.where(log.values[Signal("ng", s.engine)] > 10, v, np.nan) for s, v in log.values.items() if s.engine
        }
        longer = {
            s: np.append(v, np.full(300, np.nan if s.engine else v[-1])) for s, v in (log.values | values).items()
        }
        return replace(log, seconds=np.arange(len(log.seconds) + 300.0), values=longer)

    assert kinds([blanked(log) for log in fly()]) == []


def test_whole_percent_readings_are_not_erratic():
    logs = fly()
    for channel in ("ng", "torque"):
        logs = from_flight(0, channel, 1, lambda values, _: values.round(), logs)
    assert kinds(logs) == []
