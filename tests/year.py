"""A short year of one fast-wearing aircraft: a wash, a fault and its repair, an engine change, and wear alerts."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import polars as pl
import pytest

from tests.fleet.small import write
from turbotrend.api.analyze import analyze
from turbotrend.assessment.results import Analysis
from turbotrend.core.maintenance import EventKind
from turbotrend.sim.year import Fault, MaintenanceJob, simulate_aircraft_year

LEARN, WASHED, CHANGED, FLIGHTS = 7, 29, 34, 44
FAULT = Fault("bleed_leak", engine=1, flight=14, seconds=600, size=1.5, repaired=18)
PROFILE = 'extends = "turboshaft"\n[power_assurance]\nnote = 3\n'  # so that so few flights wear enough for an alert
JOBS = [
    MaintenanceJob(EventKind.REPAIR, 22, 2, part="gas_generator_turbine"),
    MaintenanceJob(EventKind.WASH, WASHED),
    MaintenanceJob(EventKind.ENGINE_CHANGE, CHANGED, 2),
]


@cache
def year():
    return simulate_aircraft_year(1, FLIGHTS, seed=3, faults=[FAULT], jobs=JOBS, wear=10)


def events(*rows):
    return pl.DataFrame(list(rows), ["date", "aircraft", "engine", "event"], orient="row")


def maintenance_log():
    return events(*((str(e.time), e.aircraft, str(e.position or "both"), e.words) for e in year().maintenance))


class Service(NamedTuple):
    logs: list[Path]
    settings: dict
    analysis: Analysis  # with the maintenance log


@cache
def _build(folder):
    logs = write(folder, year().logs)
    (folder / "profile.toml").write_text(PROFILE)
    settings = {"learn": LEARN, "profile": folder / "profile.toml"}
    return Service(logs, settings, analyze(logs, events=maintenance_log(), **settings))


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    return _build(tmp_path_factory.getbasetemp() / "year")
