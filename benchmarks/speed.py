"""How long `analyze` takes beside an analyst's script, and how long every command and function takes.

    python benchmarks/speed.py [--shared ../shared] [--only year|reference|tenfold|small|large]

year       the year in service, beside usual_year.py
reference  the reference fleet in Parquet and in CSV, beside usual_practice.py, which needs scikit-learn
tenfold    ten times the year's aircraft, for time and peak memory
small      every command on one aircraft of 18 flights, or 1,000 rows
large      every command on 12 aircraft of 48 flights, or 20,000 rows

A command is timed as a whole process, with its start-up and imports, after a run that compiles; a function in this
process, with its code loaded. The floor is polars reading the same files.
"""

import argparse
import compileall
import itertools
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from processes import TURBOTREND, run, side_by_side
from scipy.signal import lfilter

import turbotrend

SEED, LEARN, ROUNDS, COPIES = 400, 15, 3, 10


def analyze(fleet):
    events = ("--events", fleet / "maintenance.csv") if (fleet / "maintenance.csv").exists() else ()
    return (*TURBOTREND, "analyze", fleet / "logs", "--learn", LEARN, *events, "--json")


def beside_the_script(fleets, scratch):
    """`fleets` has a folder and the script's words for each name."""
    print("| Whole process, s | turbotrend | With the report | The analyst's script | Times as fast |")
    print("|---|---|---|---|---|")
    for name, (fleet, script) in fleets.items():
        commands = analyze(fleet), (*analyze(fleet), "--out", scratch / "report"), (sys.executable, *script)
        run(*commands[1])
        ours, with_report, peer = (each.wall_s for each in side_by_side(*commands, rounds=ROUNDS))
        print(f"| {name} | {ours:.2f} | {with_report:.2f} | {peer:.2f} | {peer / ours:.2f} |", flush=True)


def year(shared, scratch):
    fleet = shared / "data/service_year"
    beside_the_script({"The year": (fleet, [shared / "tools/usual_year.py", fleet])}, scratch)


def reference(shared, scratch):
    parquet, script = shared / "data/reference_fleet", shared / "tools/usual_practice.py"
    formats = {"Parquet": parquet, "CSV": as_csv(parquet, scratch / "csv")}
    fleets = {f"Reference fleet, {name}": (fleet, [script, fleet, "paired"]) for name, fleet in formats.items()}
    beside_the_script(fleets, scratch)


def as_csv(fleet, copy):
    for path in fleet.glob("logs/*/*.parquet"):
        folder = copy / "logs" / path.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        pl.read_parquet(path).write_csv(folder / f"{path.stem}.csv", datetime_format="%Y-%m-%d %H:%M:%S")
    shutil.copy(fleet / "truth.json", copy)
    return copy


def tenfold(shared, scratch):
    fleet = shared / "data/service_year"
    larger = multiplied(fleet, scratch / "tenfold")
    run(*analyze(fleet))
    (once,), ten_times = side_by_side(analyze(fleet), rounds=ROUNDS), run(*analyze(larger))
    print("| `analyze` | s | Times as long | Peak memory, MB |\n|---|---|---|---|")
    for name, took in (("The year", once), ("Ten times the year", ten_times)):
        print(f"| {name} | {took.wall_s:.1f} | {took.wall_s / once.wall_s:.1f} | {took.peak_mb:.0f} |")


def multiplied(fleet, larger):
    """Each copy of an aircraft flies a minute later, and a little faster and hotter, so that none is a duplicate."""

    def copy_out(path):
        log = pl.read_parquet(path)
        for copy in range(COPIES):
            folder = larger / "logs" / f"{path.parent.name}-{copy}"
            folder.mkdir(parents=True, exist_ok=True)
            log.with_columns(
                pl.col("time") + timedelta(minutes=copy),
                (pl.col(r"^E\d ng .*$") + 0.2 * copy).round(1),
                pl.col(r"^E\d tgt .*$") + copy,
            ).write_parquet(folder / path.name)

    with ThreadPoolExecutor() as threads:
        list(threads.map(copy_out, fleet.glob("logs/*/*.parquet")))
    work = pl.read_csv(fleet / "maintenance.csv", infer_schema=False)
    copies = [work.with_columns(pl.col("aircraft") + f"-{copy}") for copy in range(COPIES)]
    pl.concat(copies).write_csv(larger / "maintenance.csv")
    return larger


def tables(folder, rows):
    """A plant's recording, and units that wear out, of about so many rows."""
    rng = np.random.default_rng(SEED)
    steps = np.repeat(rng.normal(size=rows // 20), 20)
    response = np.tanh(lfilter([0.1], [1, -0.9], steps)) + rng.normal(0, 0.02, len(steps))
    pl.DataFrame({"u": steps, "y": response, "noise": rng.normal(size=len(steps))}).write_csv(folder / "plant.csv")
    lives = rng.integers(60, 140, max(rows // 100, 12))
    cycle = np.concatenate([np.arange(life) + 1 for life in lives])
    wear = (cycle / np.repeat(lives, lives))[:, None] ** 3 * rng.normal(size=5) + rng.normal(0, 0.05, (len(cycle), 5))
    units = pl.DataFrame(wear).with_columns(unit=np.repeat(np.arange(len(lives)), lives), cycle=cycle)
    units.write_csv(folder / "history.csv")
    units.filter(pl.col("cycle") < 50).write_csv(folder / "units.csv")


def jobs(here, aircraft, flights):
    """For each command: its words, its function, and what it must read."""
    logs, plant, units, history = (here / name for name in ("fleet/logs", "plant.csv", "units.csv", "history.csv"))
    one, model, fitted, stream = logs / "AC01", here / "model.json", here / "plant.json", here / "stream.csv"
    numbers = itertools.count()

    def fresh():
        return here / f"out{next(numbers)}"

    def add():
        with turbotrend.Fleet(here / "store" if not (here / "store").exists() else fresh(), create=True) as fleet:
            fleet.add(logs)

    def status():
        with turbotrend.Fleet(here / "store") as fleet:
            fleet.ranked()

    def watch():
        with stream.open() as rows:
            list(turbotrend.watch(model, rows, notice=lambda text: None))

    t = turbotrend
    sizes = ["--aircraft", aircraft, "--flights", flights, "--csv"]
    yield "simulate", [fresh(), *sizes], lambda: t.simulate(fresh(), aircraft, flights, csv=True), []
    yield "inspect", [logs, "--json"], lambda: t.inspect(logs), [logs]
    yield "analyze", [logs, "--json"], lambda: t.analyze(logs), [logs]
    yield "flights", [logs, "--json"], lambda: t.flights(logs), [logs]
    yield "states", [logs, "--json"], lambda: t.states(logs), [logs]
    yield "fleet add", [logs, "--store", fresh()], add, [logs]
    yield "fleet status", ["--store", here / "store", "--json"], status, []
    yield "learn", [one, "--learn", LEARN, "--save", model], lambda: t.learn(one, model, learn=LEARN), [one]
    yield "replay", [one, "--speed", 0], lambda: stream.write_text("".join(t.replay(one, skip=LEARN).csv())), [one]
    yield "watch", [model], watch, [stream]
    yield "export", [model, "--out", fresh()], lambda: t.export(model, fresh()), []
    yield "trend", [plant, "--column", "noise", "--json"], lambda: t.trend(plant, "noise"), [plant]
    words = [plant, "--input", "u", "--output", "y", "--neurons", 2, "--save", fitted, "--json"]
    yield "identify", words, lambda: t.identify(plant, "u", "y", fitted, neurons=2), [plant]
    yield "predict", [fitted, plant], lambda: t.predict(fitted, plant), [plant]
    yield "forecast", [units, "--history", history, "--json"], lambda: t.forecast(units, history), [units, history]


def timed(work):
    """The second of two calls."""
    work()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def read(paths):
    for path in paths:
        for file in [path] if path.is_file() else path.rglob("*.csv"):
            pl.read_csv(file)


def every_command(aircraft, flights, rows, shared, scratch):
    turbotrend.simulate(scratch / "fleet", aircraft, flights, SEED, csv=True)
    tables(scratch, rows)
    print(f"| s, for {aircraft} × {flights} flights or {rows:,} rows | Command | Function | Floor |\n|---|---|---|---|")
    for name, words, function, inputs in jobs(scratch, aircraft, flights):
        in_process = timed(function)
        stream = {"stdin": scratch / "stream.csv"} if name == "watch" else {}
        whole = run(*TURBOTREND, *name.split(), *words, **stream)
        floor = f"{timed(partial(read, inputs)):.3f}" if inputs else ""
        print(f"| `{name}` | {whole.wall_s:.2f} | {in_process:.2f} | {floor} |", flush=True)


PARTS = {
    "year": year,
    "reference": reference,
    "tenfold": tenfold,
    "small": partial(every_command, 1, 18, 1000),
    "large": partial(every_command, 12, 48, 20_000),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--only", choices=PARTS)
    options = parser.parse_args()
    compileall.compile_dir(Path(turbotrend.__file__).parent, quiet=1)  # as pip does when it installs
    for name in [options.only] if options.only else PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](options.shared, Path(folder))
        print()
