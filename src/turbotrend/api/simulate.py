"""Write a simulated fleet with known faults."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
import polars as pl

from turbotrend.api.arguments import checked
from turbotrend.core.errors import InputError
from turbotrend.core.files import replace_file
from turbotrend.core.forks import in_forks
from turbotrend.core.log import Log
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.core.results import BaseResult
from turbotrend.core.work import Progress, silent
from turbotrend.sim.faults import Pace
from turbotrend.sim.fleet import learning_flights, plan_failures, plan_faults, simulate_aircraft
from turbotrend.sim.helicopter import tail_of
from turbotrend.sim.readings import typed_reading
from turbotrend.sim.year import FLIGHTS_A_YEAR, Year, simulate_aircraft_year

T = TypeVar("T")

MAX_AIRCRAFT, MAX_FLIGHTS = 10_000, 2000


@dataclass(frozen=True)
class TrueFault:
    cause: str
    pace: Pace
    log: str  # of the onset, without its file's ending
    seconds: int


@dataclass(frozen=True)
class SimulatedFleet(BaseResult):
    logs: Path  # holds a folder for each aircraft
    truth: Path
    learn: int  # each aircraft's first flights, this many, are healthy
    engine_hours: float
    faults: dict[str, TrueFault]  # by engine, such as "AC07/2"


@dataclass(frozen=True)
class SimulatedYear:
    logs: Path  # holds a folder for each aircraft
    maintenance: Path
    readings: Path
    truth: Path
    learn: int  # each aircraft's first flights, this many, are free of faults
    engine_hours: float
    faults: int


@checked
def simulate(
    out: str | Path,
    aircraft: int = 24,
    flights: int = 32,
    seed: int = 0,
    *,
    faults: Literal["single", "shared", "sensors", "none"] = "single",
    csv: bool = False,
    progress: Progress = silent,
) -> SimulatedFleet:
    """Simulate a fleet of twin-engined helicopters, with faults whose causes and onsets are known.

    Args:
        out: A folder, which gets logs/ and truth.json. Logs already there are never replaced or added to.
        aircraft: How many.
        flights: How many of each.
        seed: The same seed gives the same fleet.
        faults: Three aircraft in four get one: a drift on a "single" engine, a drift "shared" by both (a sensor of the
            aircraft, or wear of both engines at once), or "sensors" that stick, turn erratic or drop out. Or "none".
        csv: Write CSV files, and not Parquet.
        progress: Called with a step's name, how much of it is done, and its total.

    Returns:
        A `SimulatedFleet`: the folder of its `logs`, how many of each aircraft's are healthy to `learn` from, and the
        `faults` by engine.

    Example:
        >>> import tempfile, turbotrend
        >>> fleet = turbotrend.simulate(tempfile.mkdtemp(), aircraft=1, flights=12)
        >>> len(list(fleet.logs.glob("AC01/*.parquet")))
        12

    Method:
        A thermodynamic model of a turboshaft, with weather and sensors' errors. See docs/methods/simulator.md.
    """
    _check_size(aircraft, flights)
    folder, truth = Path(out, "logs"), Path(out, "truth.json")
    _refuse_to_overwrite(folder, truth)

    match faults:
        case "single" | "shared":
            plan = plan_faults(aircraft, flights, seed, shared=faults == "shared")
        case "sensors":
            plan = plan_failures(aircraft, flights, seed)
        case "none":
            plan = [[]] * aircraft
        case _:
            raise InputError(f"`faults` is single, shared, sensors or none, not {faults!r}.")

    def write_aircraft(number: int) -> dict[str, int]:
        """Returns the rows of each log, by its name."""
        logs = simulate_aircraft(number, flights, plan[number - 1], seed)
        _write_logs(logs, folder / tail_of(number), csv)
        return {log.name: len(log.seconds) for log in logs}

    lengths, true_faults = {}, {}
    for number, rows in for_each_aircraft(write_aircraft, aircraft, progress):
        tail = tail_of(number)
        lengths[tail] = rows
        for fault in plan[number - 1]:
            onset = list(rows)[fault.flight], int(fault.seconds)
            for engine in fault.engines:
                true_faults[f"{tail}/{engine}"] = TrueFault(fault.cause, fault.pace, *onset)

    learn = learning_flights(flights)
    document = {"learn": learn, "logs": lengths, "faults": true_faults}
    replace_file(truth, json.dumps(document, indent=1, default=vars).encode())
    hours = 2 * sum(sum(rows.values()) for rows in lengths.values()) / 3600
    return SimulatedFleet(folder, truth, learn, hours, true_faults)


def simulate_year(
    out: str | Path,
    aircraft: int = 12,
    flights: int = FLIGHTS_A_YEAR,
    seed: int = 0,
    *,
    faults: bool = True,
    wear: float = 1.0,
    csv: bool = False,
    progress: Progress = silent,
) -> SimulatedYear:
    """Write a fleet's year in service to `out`: logs/, maintenance.csv, readings.csv and truth.json.

    The engines foul, are washed, and decay; `wear` multiplies all of that. Each aircraft gets about two faults, which
    are repaired. Files that are already there are never overwritten.
    """
    _check_size(aircraft, flights)
    paths = [Path(out, name) for name in ("logs", "maintenance.csv", "readings.csv", "truth.json")]
    _refuse_to_overwrite(*paths)
    folder, maintenance, readings, truth = paths

    def write_aircraft(number: int) -> tuple[list[Maintenance], list[dict[str, Any]], dict[str, Any]]:
        year = simulate_aircraft_year(number, flights, seed, faults=None if faults else (), wear=wear)
        _write_logs(year.logs, folder / year.tail, csv)
        return year.maintenance, [typed_reading(log) for log in year.logs], truth_of(year)

    entries, typed, truths = [], [], {}
    for number, (its_entries, its_readings, its_truth) in for_each_aircraft(write_aircraft, aircraft, progress):
        entries += its_entries
        typed.append(pl.DataFrame(its_readings))
        truths[tail_of(number)] = its_truth

    for path, table in (maintenance, maintenance_table(entries)), (readings, pl.concat(typed)):
        table.sort("date", maintain_order=True).write_csv(path, datetime_format="%Y-%m-%d %H:%M")
    learn = learning_flights(flights)
    replace_file(truth, json.dumps({"learn": learn, "aircraft": truths}).encode())
    hours = 2 * sum(sum(each["logs"].values()) for each in truths.values()) / 3600
    count = sum(len(each["faults"]) for each in truths.values())
    return SimulatedYear(folder, maintenance, readings, truth, learn, hours, count)


def for_each_aircraft(write: Callable[[int], T], aircraft: int, progress: Progress) -> Iterator[tuple[int, T]]:
    """Each aircraft's number, from 1, and what `write` returns for it. They are simulated on all cores."""
    tasks = [partial(write, number) for number in range(1, aircraft + 1)]
    for number, result in enumerate(in_forks(tasks, use_polars=True), 1):
        progress("Simulating", number, aircraft)
        yield number, result


def truth_of(year: Year) -> dict[str, Any]:
    """An aircraft's entry in a year's truth.json."""
    truth: dict[str, Any] = {
        "logs": {log.name: int(log.seconds[-1]) + 1 for log in year.logs},
        "wear_degC": {str(position): rise.round(2).tolist() for position, rise in enumerate(year.tgt_rise.T, 1)},
        "faults": [
            {
                "cause": fault.cause,
                "positions": list(fault.engines),
                "pace": fault.pace,
                "flight": fault.flight,
                "seconds": int(fault.seconds),
                "repaired": fault.repaired or len(year.logs),
            }
            for fault in year.faults
        ],
        "washes": [
            {"flight": job.flight, "positions": list(job.positions), "recorded": job.recorded}
            for job in year.jobs
            if job.kind is EventKind.WASH
        ],
    }
    for job in year.jobs:
        if job.kind is EventKind.ENGINE_CHANGE:
            truth["engine_change"] = {"flight": job.flight, "position": job.position}
    return truth


def table_of(log: Log) -> pl.DataFrame:
    """A simulated log as its file holds it."""
    time = np.datetime64(log.start, "us") + log.seconds.astype("timedelta64[s]")
    columns = {log.sources[signal].header: values for signal, values in log.values.items()}
    return pl.DataFrame({"time": time, **columns}).fill_nan(None)  # `nan_to_null` would start a pool of threads


def maintenance_table(entries: list[Maintenance]) -> pl.DataFrame:
    rows = [(entry.time, entry.aircraft, str(entry.position or "both"), entry.words) for entry in entries]
    return pl.DataFrame(rows, {"date": pl.Datetime, "aircraft": str, "engine": str, "event": str}, orient="row")


def _write_logs(logs: list[Log], folder: Path, csv: bool) -> None:
    folder.mkdir(parents=True)
    for log in logs:
        if csv:
            table_of(log).write_csv(folder / f"{log.name}.csv", datetime_format="%Y-%m-%dT%H:%M:%S")
        else:
            table_of(log).write_parquet(folder / f"{log.name}.parquet")


def _check_size(aircraft: int, flights: int) -> None:
    if not (1 <= aircraft <= MAX_AIRCRAFT and 1 <= flights <= MAX_FLIGHTS):
        raise InputError(f"A fleet has 1 to {MAX_AIRCRAFT:,} aircraft, with 1 to {MAX_FLIGHTS:,} flights each.")


def _refuse_to_overwrite(logs: Path, *files: Path) -> None:
    taken = [file.name for file in files if file.exists()]
    if any(logs.glob("*")):
        taken.insert(0, logs.name)
    if taken:
        raise InputError(f"{logs.parent} already holds {', '.join(taken)}. Name a new folder, or delete those first.")
