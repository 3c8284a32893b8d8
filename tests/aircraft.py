"""A small fleet for the tests of live mode. AC01 raises an alert of each kind once it has learned."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

from tests.monitor.aircraft import rows
from turbotrend.api.analyze import analyze
from turbotrend.api.learn import learn
from turbotrend.app.terminal import plain
from turbotrend.core.channels import CHANNELS, Signal
from turbotrend.sim.fleet import Fault, simulate_aircraft

LEARN = 10
FAULTS = [
    Fault("compressor", engine=2, flight=LEARN + 1, seconds=900, size=1.5),
    Fault("sensor_oil_pressure", engine=1, flight=LEARN + 2, seconds=700, manner="stuck"),
]
PROFILE = """
extends = "turboshaft"
[limits.oil]
channel = "oil_temp"
above = 170
"""


class Aircraft(NamedTuple):
    folder: Path  # holds logs/AC01, logs/AC02, profile.toml and model.json
    flights: list[list[str]]  # the lines of AC01's watched flights, each with its header
    alerts: list[tuple]  # that `analyze` raises in them

    @property
    def model(self):
        return self.folder / "model.json"

    @property
    def lines(self):
        return [self.flights[0][0], *(row for flight in self.flights for row in flight[1:])]


def key(alert):
    """What must be the same however an alert is raised. `alert` is as in JSON."""
    raised = alert["raised"]
    engine = str(alert["engine"]).rpartition("/")[2]
    return (
        raised["time"],
        raised["log"].removesuffix(".csv"),
        raised["seconds"],
        engine,
        alert["kind"],
        alert["channels"],
    )


def keys(live_alerts):
    return [key(plain(live.alert)) for live in live_alerts]


def table(log):
    times = np.datetime64(log.start, "ms") + (log.seconds * 1000).astype("timedelta64[ms]")
    names = [f"{f'E{s.engine} ' * bool(s.engine)}{s.channel} ({CHANNELS[s.channel].unit})" for s in log.values]
    columns = dict(zip(names, (np.round(values, 3) for values in log.values.values()), strict=True))
    return pl.DataFrame({"time": times, **columns}).fill_nan(None)


@cache
def _build(folder):
    logs = simulate_aircraft(1, LEARN + 3, FAULTS, seed=2)
    logs[LEARN].values[Signal("oil_temp", 1)][1500:1508] = 175
    logs[-1] = rows(logs[-1], slice(1700))  # its alert has been raised by then
    for log in [*logs, *simulate_aircraft(2, LEARN, seed=2)]:
        (folder / "logs" / log.tail).mkdir(parents=True, exist_ok=True)
        table(log).write_csv(folder / "logs" / log.tail / f"{log.name}.csv", datetime_format="%Y-%m-%d %H:%M:%S")
    (folder / "profile.toml").write_text(PROFILE)
    settings = {"learn": LEARN, "profile": folder / "profile.toml"}
    learn(folder / "logs", folder / "model.json", aircraft="AC01", **settings)
    engines = analyze(folder / "logs", **settings).engines
    alerts = sorted(key(plain(alert)) for engine in engines if engine.aircraft == "AC01" for alert in engine.alerts)
    assert {alert[4] for alert in alerts} == {"trend", "sensor", "exceedance"}
    watched = sorted((folder / "logs" / "AC01").iterdir())[LEARN:]
    return Aircraft(folder, [path.read_text().splitlines() for path in watched], alerts)


def with_slow_start(flight):
    """Its first minute and a half takes twice as long. `flight` is a table with a `time` in its first column."""
    time = pl.col(flight.columns[0])
    return flight.with_columns(time - pl.duration(seconds=(90 - pl.int_range(pl.len())).clip(0)))


@pytest.fixture(autouse=True)
def without_warming_up(monkeypatch):
    """For the tests that import this. It changes no result, and those that start a process still go through it."""
    monkeypatch.setattr("turbotrend.live.watcher.load_kernels", lambda model: None)


@pytest.fixture(scope="session")
def aircraft(tmp_path_factory):
    return _build(tmp_path_factory.getbasetemp() / "aircraft")
