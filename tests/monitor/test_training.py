"""What a baseline is learned from, and what is kept when one is learned again."""

import numpy as np
import pytest

from tests.monitor import years
from tests.monitor.aircraft import LEARN, PROFILE, alerts_of, altered, fly, only, ramp, run
from turbotrend.assessment.standing import standing
from turbotrend.core.channels import Signal
from turbotrend.core.saving import Codec
from turbotrend.monitor import training
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.digest import digest
from turbotrend.monitor.formats import NAMES
from turbotrend.monitor.monitor import Monitor
from turbotrend.monitor.training import learn_baselines, pools

FITTED, FAULTY = LEARN + 3, 2 * LEARN + 5  # the flights in which a sensor is new, and then shows a fault


def segments(logs):
    return [segment for log in logs for segment in digest(log, PROFILE)]


def fitted_later(engines):
    """Logs in which only these engines record fuel flow, and only from flight FITTED."""
    return [
        only(log, lambda signal, n=n: signal.channel != "fuel_flow" or (n >= FITTED and signal.engine in engines))
        for n, log in enumerate(fly(flights=FAULTY + 2))
    ]


def rebaselined(logs, engines):
    monitor = run(logs[:FITTED])
    monitor.relearn(engines, LEARN)
    monitor = monitor.copy()
    monitor.watch(segments(logs[FITTED:]))
    return monitor


@pytest.mark.parametrize(("fitted", "relearned"), [([1, 2], None), ([1], [1]), ([2], [2]), ([1, 2], [1])])
def test_a_sensor_that_is_fitted_later_is_watched_once_its_engine_has_learned_again(fitted, relearned):
    logs = fitted_later(fitted)
    sound = standing("AC", rebaselined(logs, relearned).view, PROFILE)
    assert [engine.position for engine in sound if "fuel_flow" in engine.watched] == fitted
    assert [(engine.status, engine.alerts) for engine in sound] == [("normal", [])] * 2

    logs[FAULTY:] = [altered(log, "fuel_flow", fitted[0], lambda values, _: values * 1.12) for log in logs[FAULTY:]]
    alerts = alerts_of(rebaselined(logs, relearned))
    assert [(alert.engine, alert.kind, alert.channels[0]) for alert in alerts] == [(fitted[0], "trend", "fuel_flow")]


def test_a_sensor_that_the_sibling_always_had_is_watched_too():
    logs = list(fly(flights=FAULTY + 2))
    logs[:FITTED] = [only(log, lambda signal: signal != Signal("fuel_flow", 2)) for log in logs[:FITTED]]
    logs[FAULTY:] = [altered(log, "fuel_flow", 2, lambda values, _: values * 1.12) for log in logs[FAULTY:]]
    [alert] = alerts_of(rebaselined(logs, [2]))
    assert (alert.engine, alert.channels[0], alert.raised.log) == (2, "fuel_flow", logs[FAULTY].name)


def test_a_new_sensor_on_one_engine_leaves_its_sibling_s_baseline_and_open_alert():
    logs = fitted_later([1])
    logs[LEARN + 1] = altered(logs[LEARN + 1], "tgt", 2, ramp(30, 900))
    logs[LEARN + 2 :] = [altered(log, "tgt", 2, lambda values, _: values + 30) for log in logs[LEARN + 2 :]]
    before, after = run(logs[:FITTED]).view, rebaselined(logs, [1]).view
    [(alert_id, alert)] = after.alerts_now().items()
    assert (alert.engine, alert.raised, alert.ended) == (2, before.alerts[alert_id].raised, None)
    assert alert.shifts["tgt"] == pytest.approx(30, abs=5)
    np.testing.assert_array_equal(after.baseline.maps.weights[1, :, :-1], before.baseline.maps.weights[1])


def test_a_baseline_is_learned_again_to_the_bit_from_its_recorded_flights_and_pool(monkeypatch):
    fleet = {f"AC{n}": fly(number=n) for n in (1, 2, 3)}
    fleet["AC2"] = [only(log, lambda signal: signal != Signal("ias")) for log in fleet["AC2"]]

    def gathered(aircraft, keys=()):
        monitor = Monitor(PROFILE)
        monitor.train_on(keys)
        monitor = monitor.copy()
        monitor.gather(segments(fleet[aircraft]))
        return monitor.training_flights()

    flights = {aircraft: gathered(aircraft) for aircraft in fleet}
    first = learn_baselines(flights, PROFILE)
    assert [outcome.pool for outcome in first.values()] == [("AC1", "AC3"), ("AC2",), ("AC1", "AC3")]
    assert [key.log for key in flights["AC1"].keys] == [log.name for log in fleet["AC1"][:15]]

    monkeypatch.setattr(training, "ENOUGH_FLIGHTS", 9)
    again = learn_baselines({name: gathered(name, flights[name].keys) for name in first["AC3"].pool}, PROFILE)
    saved = Codec(Baseline, NAMES)
    assert saved.dump(again["AC3"].baseline) == saved.dump(first["AC3"].baseline)


def test_prescribed_flights_pass_over_others_and_do_not_wait_for_one_that_is_gone():
    logs = fly()
    keys = [flight.key for flight in run(logs[:10]).view.flights]
    monitor = Monitor(PROFILE)
    monitor.train_on(keys[2:])
    monitor.gather(segments([*logs[:9], *logs[10:]]))
    assert monitor.training_flights().keys == keys[2:9]


@pytest.mark.parametrize(("aircraft", "sizes"), [(0, []), (1, [1]), (32, [32]), (33, [16, 17]), (65, [21, 22, 22])])
def test_pools_are_even_and_hold_every_aircraft_once(aircraft, sizes):
    names = [f"AC{n}" for n in range(aircraft)]
    assert [len(pool) for pool in pools(dict.fromkeys(names, PROFILE))] == sizes
    assert [name for pool in pools(dict.fromkeys(names, PROFILE)) for name in pool] == names


@pytest.mark.parametrize("newcomer", [1, 2])
def test_an_engine_first_typed_later_learns_its_own_baseline_while_its_sibling_stays_watched(newcomer):
    logs, sibling = years.typed_readings(100), 3 - newcomer
    logs = years.shifted(logs, "oil_temp", sibling, 12 * years.step(logs, 55))
    logs = years.shifted(logs, "tgt", newcomer, 25 * years.step(logs, 92))
    logs[:40] = [only(log, lambda signal: signal.engine != newcomer) for log in logs[:40]]
    statuses = [
        {engine.position: engine.status for engine in years.engines_of(monitor)}[newcomer]
        for number, monitor in enumerate(years.watching(logs[:91], learn=30))
        if number in (40, 50, 90)
    ]
    assert statuses == ["unchecked", "learning", "normal"]
    alerts = years.alerts_in(years.watched(logs, learn=30))
    found = [(alert.engine, alert.channels[0], years.flight_of(alert.onset, logs), alert.ended) for alert in alerts]
    assert found == [(sibling, "oil_temp", 55, None), (newcomer, "tgt", 92, None)]
