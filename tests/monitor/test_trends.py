"""What is found, and what must not be, on simulated aircraft."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from tests.monitor.aircraft import LEARN, PROFILE, alerts_of, altered, brief, engines, fly, only, ramp, rows, run
from turbotrend.assessment.standing import standing
from turbotrend.core.channels import Signal
from turbotrend.monitor.digest import digest
from turbotrend.monitor.monitor import Monitor, learn_together
from turbotrend.sim.fleet import Fault

AT = LEARN + 2


def with_ramp(logs, channel, engine, size, flight=AT, start_s=900):
    """A ramp over ten minutes of one flight, which then stays."""
    starts = [np.inf] * flight + [start_s] + [-600] * len(logs)
    return [altered(log, channel, engine, ramp(size, start)) for log, start in zip(logs, starts, strict=False)]


def test_healthy_engines_are_unchanged_since_the_last_learning_flight():
    logs = fly()
    for engine in engines(logs):
        assert (engine.status, engine.alerts) == ("normal", [])
        assert engine.headline == f"Unchanged since {logs[LEARN - 1].start:%Y-%m-%d}."


@pytest.mark.parametrize(("channel", "size"), [("tgt", 30), ("tgt", -30), ("torque", -4), ("oil_pressure", -30)])
@pytest.mark.parametrize("position", [1, 2])
def test_a_ramp_is_one_alert_on_its_engine_before_it_ends(channel, size, position):
    logs = with_ramp(fly(), channel, position, size)
    found = {engine.position: engine for engine in engines(logs)}
    [alert] = found[position].alerts
    assert (alert.kind, alert.channels[0], alert.raised.log) == ("trend", channel, logs[AT].name)
    assert 900 < alert.raised.seconds < 1500
    assert alert.onset.seconds == pytest.approx(900, abs=150)
    assert alert.shifts[channel] == pytest.approx(size, rel=0.25)
    assert found[3 - position].status == "normal"


def test_a_slow_fault_is_found_before_it_is_full_grown_and_dated_to_its_flight():
    logs = fly(Fault("compressor", 1, AT, 1000, growth_s=30_000), flights=26)
    [alert] = alerts_of(run(logs))
    names = [log.name for log in logs]
    assert alert.engine == 1
    assert names.index(alert.raised.log) <= AT + 6
    assert abs(names.index(alert.onset.log) - AT) <= 1


def test_wear_of_both_engines_is_found_on_both():
    found = engines(fly(Fault("gas_generator_turbine", None, AT, 1000, growth_s=9000), flights=24))
    assert [[alert.kind for alert in engine.alerts] for engine in found] == [["trend"], ["trend"]]


def test_a_lone_engine_is_watched_and_says_what_that_costs():
    logs = [only(log, lambda signal: signal.engine != 2) for log in with_ramp(fly(), "fuel_flow", 1, 25)]
    [engine] = engines(logs)
    assert [alert.channels[0] for alert in engine.alerts] == ["fuel_flow"]
    assert any("no other engine" in gap for gap in engine.not_checked)


def test_of_four_engines_only_the_faulty_one_is_alerted():
    rng = np.random.default_rng(0)

    def doubled(log):
        """The first two again, behind noise of their own."""
        copies = {
            Signal(s.channel, s.engine + 2): v * (1 + rng.normal(0, 0.001 if s.channel == "ng" else 0.004, len(v)))
            for s, v in log.values.items()
            if s.engine
        }
        return replace(log, values=log.values | copies)

    found = engines(with_ramp([doubled(log) for log in fly()], "tgt", 3, 30))
    assert [len(engine.alerts) for engine in found] == [0, 0, 1, 0]


@pytest.mark.parametrize("every", [6, 30])
def test_slow_recorders_work(every):
    logs = [rows(log, slice(None, None, every)) for log in with_ramp(fly(), "tgt", 2, 30)]
    assert [each[:3] for each in brief(alerts_of(run(logs)))] == [(2, "trend", logs[AT].name)]


def test_a_channel_recorded_twice_a_minute_is_watched_and_is_no_dropout():
    def sparse(values, seconds):
        return np.where(seconds % 30 == 0, values, np.nan)

    logs = [altered(log, "oil_temp", 1, sparse) for log in with_ramp(fly(), "oil_temp", 1, 10)]
    assert [each[:2] for each in brief(alerts_of(run(logs)))] == [(1, "trend")]


@pytest.mark.parametrize("lone", [False, True])
def test_a_change_of_season_is_no_fault(lone):
    year = sorted(fly(flights=150, number=3), key=lambda log: np.nanmean(log.values[Signal("oat")]))
    cold, hot = year[:LEARN], year[-8:]
    assert np.nanmean(hot[0].values[Signal("oat")]) - np.nanmean(cold[-1].values[Signal("oat")]) > 15
    logs = [only(log, lambda signal: not lone or signal.engine != 2) for log in cold + hot]
    for flights, is_new in ((LEARN + 1, True), (len(logs), False)):
        for engine in engines(logs[:flights]):
            assert engine.alerts == []
            assert any("outside the learned conditions" in gap for gap in engine.not_checked) == is_new


def test_recorded_anti_ice_is_a_condition_and_unrecorded_on_one_engine_is_a_fault():
    def iced(log, number, recorded):
        on = (log.seconds > 1200) * (number % 3 == 0 if recorded else number >= AT)
        log = altered(log, "tgt", 1, lambda values, _: values + 30 * on)
        return altered(log, "anti_ice", 1, lambda *_: on * 1.0) if recorded else log

    assert alerts_of(run([iced(log, number, True) for number, log in enumerate(fly())])) == []
    assert len(alerts_of(run([iced(log, number, False) for number, log in enumerate(fly())]))) == 1


def test_learning_flights_that_drift_are_reported():
    logs = [altered(log, "tgt", 2, lambda values, _, n=n: values + 2.5 * n) for n, log in enumerate(fly())]
    sound, drifting = engines(logs)
    assert sound.alerts == []
    assert drifting.alerts[0].raised.log == logs[LEARN - 1].name
    assert "already drifted during its learning flights" in drifting.alerts[0].summary


def test_a_second_fault_in_another_system_gets_its_own_alert():
    logs = with_ramp(with_ramp(fly(), "tgt", 1, 25), "oil_pressure", 1, -60, flight=AT + 2)
    assert [(alert.engine, alert.channels[0]) for alert in alerts_of(run(logs))] == [(1, "tgt"), (1, "oil_pressure")]


def test_the_sibling_of_an_alerted_engine_stays_watched():
    logs = with_ramp(with_ramp(fly(), "tgt", 1, 25), "fuel_flow", 2, 30, flight=AT + 2)
    assert [(alert.engine, alert.channels[0]) for alert in alerts_of(run(logs))] == [(1, "tgt"), (2, "fuel_flow")]


def test_an_episode_ends_when_the_engine_recovers_and_a_new_one_can_begin():
    healthy = fly(flights=26)
    logs = with_ramp(healthy, "tgt", 1, 30)[: AT + 2] + healthy[AT + 2 :]
    recovered, _ = engines(logs)
    assert recovered.status == "normal"
    assert [alert.ended is not None for alert in recovered.alerts] == [True]
    again, _ = engines(with_ramp(logs, "tgt", 1, 30, flight=24))
    assert [alert.ended is not None for alert in again.alerts] == [True, False]


def test_after_an_engine_change_the_sibling_keeps_its_baseline():
    logs = with_ramp(fly(flights=34), "tgt", 1, 35, start_s=-600)  # a hotter engine is fitted
    logs = with_ramp(logs, "p3", 2, -25, flight=30)
    monitor = run(logs[:AT])
    old = monitor.view.baseline.maps.weights.copy()
    monitor.relearn([1], LEARN)
    for log in logs[AT:]:
        monitor.feed(log)
    assert [each[:3] for each in brief(alerts_of(monitor))] == [(2, "trend", logs[30].name)]
    np.testing.assert_array_equal(monitor.view.baseline.maps.weights[1], old[1])


def test_aircraft_of_another_type_do_not_learn_together():
    def bigger(log):
        for engine in (1, 2):
            log = altered(log, "fuel_flow", engine, lambda values, _: values**1.2)
        return log

    fleet = {f"AC{n}": [bigger(log) if n == 4 else log for log in fly(number=n)] for n in (1, 2, 3, 4)}
    monitors = {name: Monitor(PROFILE, LEARN) for name in fleet}
    segments = {name: [part for log in logs for part in digest(log, PROFILE)] for name, logs in fleet.items()}
    for name, rest in learn_together(monitors, segments, PROFILE).items():
        monitors[name].watch(rest)
    assert [monitor.view.baseline.pooled_with for monitor in monitors.values()] == [2, 2, 2, 0]
    assert {e.status for name, m in monitors.items() for e in standing(name, m.view, PROFILE)} == {"normal"}


def test_a_steady_rise_is_forecast_to_use_up_its_margin():
    logs = fly(flights=32)
    logs = [altered(log, "tgt", 1, lambda v, _, n=n: v + max(n - LEARN, 0)) for n, log in enumerate(logs)]
    rising, sound = engines(logs)
    true_hours = (30 - (31 - LEARN)) * rising.hours / 32  # a degree a flight
    assert rising.margin.forecast.low < true_hours < rising.margin.forecast.high < 3 * true_hours
    assert rising.margin.margin == pytest.approx(30 - (31 - LEARN), abs=6)
    assert sound.margin.forecast.hours is None


def test_a_channel_that_the_sibling_lacks_is_still_watched():
    logs = [only(log, lambda signal: signal != Signal("tgt", 2)) for log in with_ramp(fly(), "tgt", 1, 40)]
    assert [(alert.engine, alert.channels[0]) for alert in alerts_of(run(logs))] == [(1, "tgt")]


@pytest.mark.filterwarnings("error")
def test_a_channel_that_reads_zero_does_no_harm():
    logs = [altered(log, "vibration", 1, lambda _, seconds: seconds * 0) for log in with_ramp(fly(), "tgt", 1, 40)]
    assert [len(engine.alerts) for engine in engines(logs)] == [1, 0]


def test_a_sibling_that_catches_up_does_not_end_the_alert():
    logs = with_ramp(with_ramp(fly(flights=26), "tgt", 1, 20), "tgt", 2, 20, flight=AT + 3)
    first, second = engines(logs)
    assert [alert.ended for alert in first.alerts] == [None]
    assert [(alert.raised.log, alert.ended) for alert in second.alerts] == [(logs[AT + 3].name, None)]


def test_a_recorder_left_on_between_flights_gives_the_same_flights():
    logs = fly(flights=26)
    joined = {signal: np.concatenate([log.values[signal] for log in logs[LEARN:]]) for signal in logs[0].values}
    day = replace(logs[LEARN], seconds=np.arange(len(joined[Signal("oat")]), dtype=float), values=joined)
    view = run([*logs[:LEARN], day]).view
    assert (len(view.flights), view.alerts) == (26, {})


def test_a_recorder_that_begins_new_files_in_the_air_gives_the_same_alert():
    def pieces(log):
        for first in range(0, len(log.seconds), 1000):
            piece = rows(log, slice(first, first + 1000))
            start = log.start + timedelta(seconds=first)
            yield replace(piece, name=f"{log.name}+{first}", start=start, seconds=piece.seconds - first)

    logs = with_ramp(fly(flights=24), "tgt", 1, 30, flight=20, start_s=1200)
    [whole], [split] = (alerts_of(run(each, learn=None)) for each in (logs, [p for log in logs for p in pieces(log)]))
    assert (split.engine, split.raised.log, split.onset.log) == (1, *[f"{logs[20].name}+1000"] * 2)
    assert abs(split.raised.time - whole.raised.time) <= timedelta(seconds=30)
    assert abs(split.onset.time - whole.onset.time) <= timedelta(seconds=60)


def test_a_baseline_too_loose_to_see_a_fault_says_so():
    logs = [altered(log, "tgt", 1, lambda values, _, n=n: values + 25 * (n % 2)) for n, log in enumerate(fly())]
    assert any("Gas temperature: it scatters so widely" in gap for gap in engines(logs)[0].not_checked)
