"""Write a simulated fleet with known faults."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.core.log import Log
from turbotrend.core.work import Progress, silent
from turbotrend.sim.faults import IN_FLIGHT_S
from turbotrend.sim.fleet import learning_flights, plan_failures, plan_faults, simulate_fleet

MAX_AIRCRAFT, MAX_FLIGHTS = 10_000, 2000


@dataclass(frozen=True)
class TrueFault:
    cause: str
    pace: Literal["in_flight", "across_flights"]
    log: str  # of the onset, without its file's ending
    seconds: int


@dataclass(frozen=True)
class SimulatedFleet:
    logs: Path  # holds a folder for each aircraft
    truth: Path
    learn: int  # each aircraft's first flights, this many, are healthy
    engine_hours: float
    faults: dict[str, TrueFault]  # by engine, such as "AC07/2"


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
    """Write `out`/logs, with a Parquet or CSV file for each flight, and the faults in `out`/truth.json.

    Three aircraft in four get a fault: a drift on a `single` engine, a drift `shared` by both (a sensor of the
    aircraft, or wear of both engines at once), or `sensors` that stick, turn erratic or drop out.
    Logs that are already there are never overwritten or mixed with new ones.
    """
    if not (1 <= aircraft <= MAX_AIRCRAFT and 1 <= flights <= MAX_FLIGHTS):
        raise InputError(f"A fleet has 1 to {MAX_AIRCRAFT:,} aircraft, with 1 to {MAX_FLIGHTS:,} flights each.")
    folder, truth = Path(out, "logs"), Path(out, "truth.json")
    if truth.exists() or any(folder.glob("*")):
        raise InputError(f"{out} already holds logs or a truth.json. Name a new folder, or delete those first.")

    match faults:
        case "single" | "shared":
            plan = plan_faults(aircraft, flights, seed, shared=faults == "shared")
        case "sensors":
            plan = plan_failures(aircraft, flights, seed)
        case "none":
            plan = [[]] * aircraft
        case _:
            raise InputError(f"`faults` is single, shared, sensors or none, not {faults!r}.")
    lengths, true_faults = {}, {}
    for done, (tail, logs, its_faults) in enumerate(simulate_fleet(plan, flights, seed), 1):
        (folder / tail).mkdir(parents=True)
        for log in logs:
            if csv:
                table_of(log).write_csv(folder / tail / f"{log.name}.csv", datetime_format="%Y-%m-%dT%H:%M:%S")
            else:
                table_of(log).write_parquet(folder / tail / f"{log.name}.parquet")
        lengths[tail] = {log.name: len(log.seconds) for log in logs}
        for fault in its_faults:
            sudden = fault.growth_s <= IN_FLIGHT_S
            onset = logs[fault.flight].name, int(fault.seconds)
            for engine in fault.engines:
                true_faults[f"{tail}/{engine}"] = TrueFault(
                    fault.cause, "in_flight" if sudden else "across_flights", *onset
                )
        progress("Simulating", done, aircraft)

    learn = learning_flights(flights)
    document = {"learn": learn, "logs": lengths, "faults": true_faults}
    truth.write_text(json.dumps(document, indent=1, default=vars), encoding="utf-8")
    hours = 2 * sum(sum(rows.values()) for rows in lengths.values()) / 3600
    return SimulatedFleet(folder, truth, learn, hours, true_faults)


def table_of(log: Log) -> pl.DataFrame:
    """A simulated log as its file holds it."""
    time = np.datetime64(log.start, "us") + log.seconds.astype("timedelta64[s]")
    columns = {log.sources[signal].header: values for signal, values in log.values.items()}
    return pl.DataFrame({"time": time, **columns}, nan_to_null=True)
