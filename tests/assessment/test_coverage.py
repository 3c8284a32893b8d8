"""`normal` is said only of what was checked."""

from datetime import timedelta

import numpy as np
import pytest

from tests.monitor.aircraft import LEARN, altered, engines, fly, only, rows
from turbotrend.core.channels import Signal


def test_too_few_logs_is_learning():
    assert {engine.status for engine in engines(fly()[:5])} == {"learning"}


def test_a_baseline_with_nothing_after_it_is_not_normal():
    assert {engine.status for engine in engines(fly()[:LEARN])} == {"learning"}


def test_unless_told_it_takes_fifteen_flights_and_says_so():
    engine, _ = engines(fly(), learn=None)
    assert engine.baseline_from.log == fly()[14].name
    assert "learned from 15 flights" in engine.notes[0]


@pytest.mark.parametrize("learn", [1, 2, 3])
def test_very_few_learning_flights_give_no_false_alert(learn):
    assert [engine.alerts for engine in engines(fly(), learn=learn)] == [[], []]


@pytest.mark.parametrize(("days", "status"), [(29, "normal"), (31, "unchecked")])
def test_an_engine_goes_stale_after_thirty_days(days, status):
    assert engines(fly(), now=fly()[-1].start + timedelta(days=days))[0].status == status


def test_without_its_speed_an_engine_is_unchecked_and_its_sibling_is_not():
    found = engines([only(log, lambda signal: signal != Signal("ng", 2)) for log in fly()])
    assert [engine.status for engine in found] == ["normal", "unchecked"]


def test_an_engine_that_vanishes_from_the_logs_is_unchecked():
    logs = fly()[:14] + [only(log, lambda signal: signal.engine != 2) for log in fly()[14:]]
    assert [engine.status for engine in engines(logs)] == ["normal", "unchecked"]


def test_a_channel_that_vanishes_is_named():
    logs = fly()[:14] + [only(log, lambda signal: signal != Signal("tgt", 1)) for log in fly()[14:]]
    engine, _ = engines(logs)
    assert "tgt" not in engine.watched
    assert "Gas temperature: no usable data in the last flights." in engine.not_checked


def test_flights_far_outside_what_was_learned_are_unchecked():
    logs = fly()[:14] + [altered(log, "pressure_altitude", None, lambda v, _: v + 12_000) for log in fly()[14:]]
    assert [(engine.status, engine.alerts) for engine in engines(logs)] == [("unchecked", [])] * 2


def test_ground_runs_teach_nothing_and_spoil_nothing():
    runs = [rows(log, slice(np.argmax(log.values[Signal("ng", 1)] > 76))) for log in fly(number=2)[:3]]
    assert {engine.status for engine in engines(runs, learn=2)} == {"unchecked"}
    assert {engine.status for engine in engines(fly() + runs)} == {"normal"}


def test_a_power_on_blip_adds_no_hours():
    before, after = engines(fly())[0], engines([*fly(), rows(fly(number=2)[0], slice(1))])[0]
    assert (after.hours, after.hours_are_readings) == (before.hours, False)


def test_a_typed_reading_among_recorded_flights_adds_no_hours():
    before, after = engines(fly())[0], engines([*fly(), rows(fly(flights=19)[-1], slice(1500, 1501))])[0]
    assert (after.hours, after.hours_are_readings, after.status) == (before.hours, False, "normal")
