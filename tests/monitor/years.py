"""Simulated years in service, altered as the tests need, and what a monitor makes of them."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache

import numpy as np

from tests.monitor.aircraft import PROFILE, altered, only
from turbotrend.assessment.standing import standing
from turbotrend.core.channels import Signal
from turbotrend.core.log import Log
from turbotrend.monitor.monitor import Monitor
from turbotrend.sim.engine import EngineDesign, Health, Point, settle
from turbotrend.sim.wear import CRUISE_AIR
from turbotrend.sim.year import simulate_aircraft_year

LEARN = 15


@cache
def year(flights, *, number=1, faults=(), jobs=(), wear=1.0):
    return simulate_aircraft_year(number, flights, seed=7, faults=faults, jobs=jobs, wear=wear, step_s=5)


def watching(logs, maintenance=(), learn=LEARN, profile=PROFILE):
    """The monitor after each log."""
    monitor = Monitor(profile, learn)
    monitor.schedule(maintenance, learn)
    for log in logs:
        monitor.feed(log)
        monitor.end_log()
        yield monitor


def watched(logs, maintenance=(), **options):
    *_, monitor = watching(logs, maintenance, **options)
    return monitor


def engines_of(monitor):
    return standing("AC", monitor.view, monitor.profile)


def alerts_in(monitor, kind=None):
    return [alert for alert in monitor.view.alerts_now().values() if kind in (None, alert.kind)]


def flight_of(moment, logs):
    return [log.name for log in logs].index(moment.log)


def lone(logs):
    return [only(log, lambda signal: signal.engine != 2) for log in logs]


def shifted(logs, channel, engine, amounts, percent=False):
    """By one amount for each flight."""
    return [
        altered(log, channel, engine, lambda values, _, by=by: values * (1 + by / 100) if percent else values + by)
        for log, by in zip(logs, amounts, strict=True)
    ]


def step(logs, first, last=np.inf):
    """For each flight: one from the `first`, until before the `last`."""
    flights = np.arange(len(logs))
    return 1.0 * ((flights >= first) & (flights < last))


def without_rows(log, start_s, length_s):
    kept = (log.seconds < start_s) | (log.seconds >= start_s + length_s)
    return replace(log, seconds=log.seconds[kept], values={signal: v[kept] for signal, v in log.values.items()})


def typed_readings(count, engines=2, hours_between=1.0, seed=0):
    """A cruise reading a day of engines that never wear, through the seasons. Each is a log of one row."""
    rng, days = np.random.default_rng(seed), np.arange(count)
    oat, height = 12 + 10 * np.sin(2 * np.pi * days / 365) + rng.normal(0, 5, count), rng.uniform(300, 1500, count)
    theta, delta = (oat + 273.15) / 288.15, (1 - height / 44_331) ** 5.256
    power, columns = rng.normal(0, 1.5, count), {Signal("oat"): oat, Signal("pressure_altitude"): height}
    for engine in range(1, engines + 1):
        own = {
            "ng": (92 + power) * np.sqrt(theta) + rng.normal(0, 0.05, count),
            "tgt": (1020 + 14 * power) * theta - 273.15 + rng.normal(0, 3, count),
            "torque": (60 + 4 * power) * delta * np.sqrt(theta) + rng.normal(0, 0.5, count),
            "fuel_flow": (270 + 13 * power) * delta * theta**0.7 + rng.normal(0, 2.5, count),
            "oil_temp": 70 + 0.4 * oat + power + rng.normal(0, 1, count),
            "oil_pressure": 350 + 4 * power + rng.normal(0, 4, count),
            "engine_hours": 1200 + hours_between * days,
        }
        columns |= {Signal(channel, engine): values for channel, values in own.items()}
    first = datetime(2026, 3, 1)
    return [
        Log(f"day {day}", np.zeros(1), {s: v[day : day + 1] for s, v in columns.items()}, first + timedelta(days=day))
        for day in range(count)
    ]


def worn_readings(logs, engine, **losses):
    """With items of the engine model's `Health` lost, by a share for each reading; and the rise at equal power, °C."""
    healths = Health(), Health(**{item: -loss for item, loss in losses.items()})
    new, worn = (settle(EngineDesign(), health, Point(92.0, *CRUISE_AIR)) for health in healths)
    torque = 100 * (worn.power / new.power - 1)
    logs = shifted(logs, "tgt", engine, worn.t4 - new.t4)
    logs = shifted(logs, "fuel_flow", engine, 100 * (worn.fuel / new.fuel - 1), percent=True)
    made_up = -14 / 4 * 0.6 * torque  # by the slopes of `typed_readings`
    return shifted(logs, "torque", engine, torque, percent=True), worn.t4 - new.t4 + made_up
