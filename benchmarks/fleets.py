"""Faults found, false alerts and delays on whole fleets, beside what an analyst would script.

    python benchmarks/fleets.py [--shared ../shared] [--seeds 200 201 202 203]

Each fleet goes through `turbotrend.analyze` from its files. The scorer and the analyst's script are those of the
reference fleet. None of the default seeds was used in tuning.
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
from turbotrend.app.terminal import plain

FEW = ("time", " ng ", " tgt ", "oat", "pressure_altitude")


def score(result, truth, tools):
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(truth, file)
        file.flush()
        command = [sys.executable, tools / "score_fleet.py", file.name]
        return json.loads(subprocess.run(command, input=json.dumps(result), capture_output=True, text=True).stdout)


def ours(logs, learn):
    return {"engines": plain(turbotrend.analyze(logs, learn=learn).engines)}


def with_columns(fleet, keep, learn):
    with tempfile.TemporaryDirectory() as scratch:
        for path in fleet.glob("logs/*/*.parquet"):
            copy = Path(scratch, path.parent.name, path.name)
            copy.parent.mkdir(exist_ok=True)
            table = pl.read_parquet(path)
            table.select(filter(keep, table.columns)).write_parquet(copy, compression="lz4")
        return ours(scratch, learn)


def cases(fleet, tools, all_cases):
    truth = json.loads((fleet / "truth.json").read_text())
    learn = truth["learn"]
    yield "turbotrend", score(ours(fleet / "logs", learn), truth, tools)
    peer = subprocess.run(
        [sys.executable, tools / "usual_practice.py", fleet, "paired"], capture_output=True, text=True
    )
    yield "usual practice, paired", score(json.loads(peer.stdout), truth, tools)
    if not all_cases:
        return
    apart = [engine for folder in sorted(fleet.glob("logs/*")) for engine in ours(folder, learn)["engines"]]
    yield "each aircraft by itself", score({"engines": apart}, truth, tools)
    lone = with_columns(fleet, lambda name: not name.startswith("E2"), learn)
    lone["engines"] += [{"id": f"{aircraft}/2", "alerts": []} for aircraft in truth["logs"]]
    own_faults = {engine: fault for engine, fault in truth["faults"].items() if engine.endswith("/1")}
    yield "engine 1 alone", score(lone, truth | {"faults": own_faults}, tools)
    few = with_columns(fleet, lambda name: any(part in name for part in FEW), learn)
    yield "ng, tgt, oat and altitude", score(few, truth, tools)


def show(title, runs):
    print(f"\n| {title} | Found | False alerts | Repeated | Median delay in flight | Across flights |")
    print("|---|---|---|---|---|---|")
    for name in runs[0]:
        scores = [run[name] for run in runs]
        found, faults, false, repeated = (
            sum(each[key] for each in scores) for key in ("found", "faults", "false_alerts", "repeated_alerts")
        )
        delays = [
            statistics.mean(s["median_delay_s"][pace] for s in scores) for pace in ("in_flight", "across_flights")
        ]
        print(f"| {name} | {found} of {faults} | {false} | {repeated} | {delays[0]:,.0f} s | {delays[1]:,.0f} s |")


def simulated(seed, faults, tools, all_cases):
    with tempfile.TemporaryDirectory() as scratch:
        turbotrend.simulate(scratch, seed=seed, faults=faults)
        return dict(cases(Path(scratch), tools, all_cases))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[200, 201, 202, 203])
    options = parser.parse_args()
    tools = options.shared / "tools"
    show("Reference fleet", [dict(cases(options.shared / "data/reference_fleet", tools, True))])
    show(f"{len(options.seeds)} simulated fleets", [simulated(seed, "single", tools, True) for seed in options.seeds])
    show("Faults on both engines at once", [simulated(options.seeds[0], "shared", tools, False)])
