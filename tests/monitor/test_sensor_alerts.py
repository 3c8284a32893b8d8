import numpy as np
import pytest

from tests.monitor.aircraft import LEARN, PROFILE, altered, engines, fly, ramp, run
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
    [alert] = run(logs).state.alerts
    assert (alert.engine, alert.kind, alert.channels, alert.raised.log) == (2, "sensor", [channel], logs[AT].name)
    assert words in alert.summary
    assert alert.onset.seconds == pytest.approx(START_S, abs=60)


def test_a_failed_air_sensor_is_reported_on_both_engines_and_is_no_trend():
    alerts = run(failed("oat", None, "no working sensor")).state.alerts
    assert [(alert.engine, alert.kind, alert.channels) for alert in alerts] == [(e, "sensor", ["oat"]) for e in (1, 2)]


@pytest.mark.parametrize(("channel", "engine"), [("fuel_flow", 2), ("oat", None)])
def test_the_other_channels_stay_watched(channel, engine):
    logs = failed(channel, engine, "no working sensor")[: AT + 1]
    logs[AT] = altered(logs[AT], "tgt", 2, ramp(40, 1500))
    assert [(a.engine, a.channels[0]) for a in run(logs).state.alerts if a.kind == "trend"] == [(2, "tgt")]


def test_a_bad_stretch_in_a_learning_flight_is_reported_and_not_learned():
    sound, spoilt = run(fly()).state, run(failed("tgt", 1, "stuck", flight=3)).state
    assert [(alert.kind, alert.raised.log) for alert in spoilt.alerts] == [("sensor", fly()[3].name)]
    for one, other in zip(sound.logbook[LEARN:], spoilt.logbook[LEARN:], strict=True):
        assert one.engines[1].deviations["tgt"].value == pytest.approx(other.engines[1].deviations["tgt"].value, abs=2)


def test_a_sensor_that_has_behaved_for_hours_no_longer_sets_the_status():
    engine, _ = engines(failed("tgt", 1, "erratic", flight=3))
    assert engine.status == "normal"
    assert engine.alerts[0].ended.log in (fly()[3].name, fly()[4].name)


def test_a_failed_sensor_is_estimated_better_from_the_others_than_from_the_baseline_alone():
    baseline, errors = run(fly()).state.baseline, []
    for log in fly()[LEARN:]:
        found = trace(digest(altered(log, "tgt", 2, FAILURES["stuck"]), PROFILE), 2, baseline, PROFILE)
        truth = np.nanmean(log.values[Signal("tgt", 2)][: 10 * len(found.seconds)].reshape(-1, 10), axis=1)
        errors.append([np.nanmean((each["tgt"] - truth)[100:] ** 2) for each in (found.estimated, found.expected)])
    estimated, expected = np.sqrt(np.mean(errors, axis=0))
    assert estimated < min(3.0, expected)
