"""A year in service: faults found among wear, washes, repairs and seasons, and how well the wear is measured.

    python benchmarks/years.py [--shared ../shared] [--seeds 400 401 402]

Each fleet goes through `turbotrend.analyze` from its files, and is scored by the service year's own scorer. None of the
default seeds was used in tuning.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

import turbotrend
from turbotrend.api.simulate import simulate_year
from turbotrend.app.terminal import plain

COLUMNS = (
    "Found",
    "Cause first",
    "False alerts",
    "Sound flights under an alert",
    "Flagged at the end",
    "Median delay in flight",
    "Across flights",
    "Wear, RMS error",
)


def score(logs, events, year, scorer):
    result = {"engines": plain(turbotrend.analyze(logs, events=events).engines)}
    command = [sys.executable, scorer, year / "truth.json"]
    return json.loads(subprocess.run(command, input=json.dumps(result), capture_output=True, text=True).stdout)


def without_engine_2(year, scratch):
    """The logs and the maintenance log, as if each aircraft had its first engine only."""
    for path in year.glob("logs/*/*.parquet"):
        copy = scratch / "logs" / path.parent.name / path.name
        copy.parent.mkdir(exist_ok=True, parents=True)
        pl.read_parquet(path).select(pl.exclude("^E2.*$")).write_parquet(copy, compression="lz4")
    entries = pl.read_csv(year / "maintenance.csv", infer_schema=False)
    entries.filter(pl.col("engine").ne_missing("2")).write_csv(scratch / "maintenance.csv")
    return scratch / "logs", scratch / "maintenance.csv"


def cases(year, scorer):
    with tempfile.TemporaryDirectory() as scratch:
        inputs = {
            "With the maintenance log": (year / "logs", year / "maintenance.csv"),
            "Without it": (year / "logs", None),
            "Engine 1 alone": without_engine_2(year, Path(scratch)),
            "One typed reading a flight": (year / "readings.csv", year / "maintenance.csv"),
        }
        return {name: score(logs, events, year, scorer) for name, (logs, events) in inputs.items()}


def simulated(seed, scorer):
    with tempfile.TemporaryDirectory() as scratch:
        simulate_year(scratch, seed=seed)
        return cases(Path(scratch), scorer)


def row(scores):
    """Counts are summed over the fleets, and the rest is averaged."""
    found, faults, first, false = (
        sum(each[key] for each in scores) for key in ("found", "faults", "cause_first", "false_alerts")
    )
    flagged, engines = (sum(int(each["flagged_at_the_end"].split(" of ")[n]) for each in scores) for n in (0, 1))
    delays = [statistics.mean(s["median_delay_s"][pace] for s in scores) for pace in ("in_flight", "across_flights")]
    return [
        f"{found} of {faults}",
        f"{first}",
        f"{false} in {sum(each['sound_engine_hours'] for each in scores):,} h",
        f"{100 * statistics.mean(each['sound_flights_under_alert'] for each in scores):.1f} %",
        f"{flagged} of {engines}",
        *(f"{delay:,.0f} s" for delay in delays),
        f"{statistics.mean(each['wear_rms_degC'] for each in scores):.1f} °C",
    ]


def show(title, runs):
    print(f"\n| {title} | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 1)}|")
    for name in runs[0]:
        print(f"| {name} | {' | '.join(row([run[name] for run in runs]))} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[400, 401, 402])
    options = parser.parse_args()
    scorer = options.shared / "tools/score_year.py"
    show("The service year", [cases(options.shared / "data/service_year", scorer)])
    show(f"{len(options.seeds)} simulated years", [simulated(seed, scorer) for seed in options.seeds])
