"""Washes and repairs, written down or not, give margin back and are never faults."""

from dataclasses import replace
from datetime import datetime
from functools import cache
from itertools import product

import numpy as np
import pytest

from tests.monitor.years import (
    LEARN,
    alerts_in,
    engines_of,
    flight_of,
    lone,
    typed_readings,
    watched,
    worn_readings,
    year,
)
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.sim.year import Fault, MaintenanceJob

WASH, REPAIR, AT = EventKind.WASH, EventKind.REPAIR, 50

either_way = pytest.mark.parametrize("recorded", [True, False], ids=["recorded", "unrecorded"])


@cache
def after_a_wash(position, recorded):
    flown = year(AT + 12, jobs=(MaintenanceJob(WASH, AT, position),), wear=2.0)
    return flown, watched(flown.logs, flown.maintenance * recorded)


@pytest.mark.parametrize(("position", "recorded"), [(None, True), (2, True), (2, False), (None, False)])
def test_a_wash_is_a_recovery_at_its_time(position, recorded):
    flown, monitor = after_a_wash(position, recorded)
    assert alerts_in(monitor) == []
    found = [recovery for engine in engines_of(monitor) for recovery in engine.wear.recoveries]
    assert [(r.engine, r.kind, r.recorded) for r in found] == [(p, WASH, recorded) for p in flown.jobs[0].positions]
    assert all(flown.logs[AT - 3].start < each.time <= flown.logs[AT + 2].start and each.gain > 0 for each in found)


def test_a_wash_shows_what_it_gave_back():
    flown, monitor = after_a_wash(None, True)
    true_gains = flown.tgt_rise[AT - 1] - flown.tgt_rise[AT]
    for recovery, true_gain in zip(monitor.view.recoveries, true_gains, strict=True):
        assert recovery.gain == pytest.approx(true_gain, abs=2.5 * recovery.sigma)
        assert recovery.gain > true_gain / 2 > recovery.sigma


@either_way
def test_a_lone_engines_wash_is_no_fault(recorded):
    flown = year(AT + 12, jobs=(MaintenanceJob(WASH, AT, None),), wear=2.0)
    assert alerts_in(watched(lone(flown.logs), flown.maintenance * recorded)) == []


def test_a_wash_that_does_nothing_is_no_fault_and_shows_no_gain():
    washed = year(AT + 12, jobs=(MaintenanceJob(WASH, AT, None),), wear=2.0)
    monitor = watched(year(AT + 12, wear=2.0).logs, washed.maintenance)
    assert alerts_in(monitor, "trend") == []
    assert [recovery.gain for recovery in monitor.view.recoveries] == pytest.approx([0, 0], abs=2.5)


@either_way
@pytest.mark.parametrize("position", [None, 2], ids=["both", "one"])
def test_a_wash_among_the_learning_flights_raises_nothing(position, recorded):
    flown = year(30, jobs=(MaintenanceJob(WASH, LEARN // 2, position),), wear=2.0)
    assert alerts_in(watched(flown.logs, flown.maintenance * recorded)) == []


@either_way
def test_a_wash_neither_ends_an_open_fault_nor_adds_one(recorded):
    flown = year(AT + 12, faults=(Fault("bleed_leak", 1, AT - 6),), jobs=(MaintenanceJob(WASH, AT),), wear=2.0)
    monitor = watched(flown.logs, flown.maintenance * recorded)
    assert [(alert.engine, alert.ended) for alert in alerts_in(monitor, "trend")] == [(1, None)]
    assert (2, WASH) in [(recovery.engine, recovery.kind) for recovery in monitor.view.recoveries]


@either_way
def test_a_repair_of_a_worn_part_is_a_recovery_of_its_true_size(recorded):
    logs, flights = typed_readings(100, hours_between=6), np.arange(100)
    losses = 0.012 * flights / 90
    logs, rise = worn_readings(logs, 1, turbine_efficiency=losses * np.where(flights < 90, 1, 0.2))
    logs, _ = worn_readings(logs, 2, turbine_efficiency=losses)
    monitor = watched(logs, [Maintenance(logs[90].start, "AC", 1, REPAIR, None, "")] * recorded, learn=30)
    assert [alert for alert in alerts_in(monitor) if flight_of(alert.raised, logs) >= 90] == []
    [recovery], others = (engine.wear.recoveries for engine in engines_of(monitor))
    assert (recovery.time, others) == (logs[90].start, [])
    assert recovery.gain == pytest.approx(rise[89] - rise[90], rel=0.3)


@pytest.mark.parametrize(
    ("number", "recorded"),
    [(1, True), (2, False), (1, False)],
)
def test_an_engine_change_starts_afresh_if_recorded_and_is_named_if_not(number, recorded):
    flown = year(42 if recorded else 32, number=number, jobs=(MaintenanceJob(EventKind.ENGINE_CHANGE, 22, 2),))
    alerts = alerts_in(watched(flown.logs, flown.maintenance * recorded))
    assert [(alert.engine, "engine change" in alert.summary) for alert in alerts] == [(2, True)] * (not recorded)


@pytest.mark.parametrize(
    ("cause", "recorded"),
    list(product(["bleed_leak", "sensor_tgt", "oil_system", "power_turbine"], [True, False])),
)
def test_an_alert_ends_promptly_with_the_cause_and_shifts_of_its_height(cause, recorded):
    flown = year(36, faults=(Fault(cause, 1, 20, size=1.3, repaired=28),))
    [at_its_height] = alerts_in(watched(flown.logs[:28]))
    monitor = watched(flown.logs, flown.maintenance * recorded)
    alert, *others = alerts_in(monitor)
    assert others == []
    assert 28 <= flight_of(alert.ended, flown.logs) <= (28 if recorded else 31)
    assert alert.causes[0].name == at_its_height.causes[0].name == cause
    largest = alert.channels[0]
    assert alert.shifts[largest] == pytest.approx(at_its_height.shifts[largest], rel=0.25)
    assert [engine.status for engine in engines_of(monitor)] == ["normal"] * 2


def test_a_recorded_repair_that_mends_nothing_leaves_the_alert_open():
    fault = Fault("bleed_leak", 1, 20, size=1.3, repaired=28)
    logs, entries = year(36, faults=(replace(fault, repaired=None),)).logs, year(36, faults=(fault,)).maintenance
    engine, _ = engines_of(watched(logs, entries))
    assert [alert.ended for alert in engine.alerts] == [None]
    assert abs(engine.wear.tgt_at_power) < 5


def test_the_repair_of_a_fault_that_has_just_come_is_measured_closely():
    flown = year(21, faults=(Fault("bleed_leak", 1, 18, repaired=20),))
    [recovery] = watched(flown.logs, flown.maintenance).view.recoveries
    assert recovery.sigma < recovery.gain / 4


@pytest.mark.parametrize("fails_first", [False, True])
def test_flights_on_the_day_of_an_engine_change_with_no_hour_are_alerted_only_for_the_old_engine(fails_first):
    faults = (Fault("bleed_leak", 2, 21, repaired=22),) * fails_first
    flown, day = year(24, faults=faults, jobs=(MaintenanceJob(EventKind.ENGINE_CHANGE, 22, 2),)), datetime(2099, 1, 1)
    logs = [*flown.logs[:21], *(replace(flown.logs[21 + n], start=day.replace(hour=8 + 3 * n)) for n in range(3))]
    monitor = watched(logs, [Maintenance(day, "AC", 2, EventKind.ENGINE_CHANGE, None, "", has_hour=False)])
    assert [(alert.engine, flight_of(alert.raised, logs)) for alert in alerts_in(monitor)] == [(2, 21)] * fails_first
    assert [each for each in monitor.view.recoveries if each.engine == 1] == []
