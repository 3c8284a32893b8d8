"""Starts and run-downs, from a recorder's logs."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest

from turbotrend.assessment.standing import standing
from turbotrend.core.channels import Signal
from turbotrend.core.log import Log
from turbotrend.core.maintenance import EventKind
from turbotrend.ingest.profiles import load_profile
from turbotrend.monitor.monitor import Monitor

PROFILE = load_profile("turboshaft")


def run(day, start_s=20.0, run_down_s=40.0, top=90.0):
    """Its speed goes straight between 10 and 50 % in those times."""
    times = np.cumsum([0, 10, 1.5 * start_s, 60, 10, 100, 10, 30, 1.5 * run_down_s, 20])
    seconds = np.arange(0.0, times[-1])
    ng = np.interp(seconds, times, [0, 0, 60, 60, top, top, 60, 60, 0, 0])
    tgt = np.interp(seconds, [0, 15, 30, 45, times[-1]], [20, 20, 760, 500, 500])
    tgt = np.where(seconds > 45, 200 + 5 * ng, tgt)  # or the sensor would be stuck
    values = {Signal("ng", 1): ng, Signal("tgt", 1): tgt}
    return Log(f"{day}.csv", seconds, values, datetime(2025, 1, 1) + timedelta(days=day))


def watched(logs, rows=10_000):
    monitor = Monitor(PROFILE, learn=100)
    for log in logs:
        for first in range(0, len(log.seconds), rows):
            part = slice(first, first + rows)
            monitor.feed(replace(log, seconds=log.seconds[part], values={s: v[part] for s, v in log.values.items()}))
            monitor = monitor.copy() if rows < 100 else monitor
    monitor.end_log()
    return monitor


@pytest.mark.parametrize("rows", [7, 10_000])
def test_each_flight_has_its_times_however_its_rows_come(rows):
    flights = watched([run(0, 21.5, 43.2), run(1, top=60)], rows).view.flights
    flown, ground_run = (flight.engines[1] for flight in flights)
    assert flown.timed == {"start_time": 21.5, "start_peak": 760, "run_down_time": 43.2}
    assert (flown.starts, flown.cycles, ground_run.starts, ground_run.cycles) == (1, 1, 1, 0)


def test_a_tachometer_that_drops_out_times_nothing():
    log = run(0)
    log.values[Signal("ng", 1)][-75:] = 0
    log.values[Signal("ng", 1)][25] = 0
    assert watched([log]).view.flights[0].engines[1].timed == {}


def test_a_short_run_down_is_an_alert_until_the_engine_is_changed():
    monitor = watched([run(day, run_down_s=40 if day < 5 else 28) for day in range(8)])
    monitor.relearn(why=EventKind.SENSOR_CHANGE)
    (engine,) = standing("A", monitor.view, PROFILE)
    (alert,) = (each for each in engine.open_alerts if each.mechanical)
    assert (alert.channels, alert.status, alert.onset.log, alert.raised.log) == (
        ["run_down_time"],
        "action",
        "5.csv",
        "7.csv",
    )
    assert [series.samples for series in engine.mechanical] == [8, 8, 8]
    monitor.relearn(why=EventKind.ENGINE_CHANGE)
    (engine,) = standing("A", monitor.view, PROFILE)
    assert (engine.open_alerts, engine.mechanical) == ([], [])
