"""How long each command and its Python function take, on a small and a large input, beside a peer or the floor.

    python benchmarks/speed.py [--shared ../shared] [--only targets|commands|pages]

A command is timed as a whole process, with its start-up and imports; a function in this process, with its code loaded.
The floor is polars reading the same files. Each figure is the median of a few runs, after one that compiles.
"""

import argparse
import compileall
import itertools
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy.signal import lfilter

import turbotrend
from turbotrend.ingest.intake import take_in
from turbotrend.monitor.digest import digest
from turbotrend.monitor.monitor import Monitor, learn_together

COMMAND = Path(sys.executable).with_name("turbotrend")
SEED, LEARN = 400, 15


def timed(work, runs=3):
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def process(*words, stdin=None):
    def run():
        with Path(stdin or "/dev/null").open("rb") as source:
            words_now = [word() if callable(word) else word for word in words]
            subprocess.run(list(map(str, words_now)), stdin=source, capture_output=True, check=True)

    return run


def read(*paths):
    files = [file for path in paths for file in ([path] if path.is_file() else sorted(path.rglob("*.*")))]
    return lambda: [(pl.read_parquet if file.suffix == ".parquet" else pl.read_csv)(file).height for file in files]


def as_csv(fleet, copy):
    for path in fleet.glob("logs/*/*.parquet"):
        folder = copy / "logs" / path.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        pl.read_parquet(path).write_csv(folder / f"{path.stem}.csv", datetime_format="%Y-%m-%d %H:%M:%S")
    shutil.copy(fleet / "truth.json", copy)
    return copy


def watching(logs):
    """Reading and watching the flights after the learning ones, with the baselines at hand; and polars on them."""
    profile = turbotrend.load_profile("turboshaft")
    files = {folder.name: sorted(folder.iterdir()) for folder in sorted(logs.iterdir())}
    training = take_in([file for own in files.values() for file in own[:LEARN]], keep=digest, profile=profile).aircraft
    monitors = {name: Monitor(profile, LEARN) for name in training}
    learn_together(monitors, {name: itertools.chain(*own) for name, own in training.items()}, profile)
    saved = {name: monitor.save() for name, monitor in monitors.items()}
    later = [file for own in files.values() for file in own[LEARN:]]

    def watch():
        watched = take_in(later, keep=digest, profile=profile).aircraft
        for name, own in watched.items():
            Monitor.restore(profile, saved[name]).watch(itertools.chain(*own))

    return timed(watch), timed(read(*later))


def targets(shared, scratch):
    parquet = shared / "data/reference_fleet"
    csv = as_csv(parquet, scratch / "reference")
    print("| Reference fleet, whole process | turbotrend, s | With the report, s | Usual practice, s | Times as fast |")
    print("|---|---|---|---|---|")
    for name, fleet in (("Parquet", parquet), ("CSV", csv)):
        analyze = (COMMAND, "analyze", fleet / "logs", "--learn", LEARN, "--json")
        ours, report = timed(process(*analyze), 5), timed(process(*analyze, "--out", scratch / "report"))
        peer = timed(process(sys.executable, shared / "tools/usual_practice.py", fleet, "paired"))
        print(f"| {name} | {ours:.2f} | {report:.2f} | {peer:.2f} | {peer / ours:.2f} |")
    ours, floor = watching(csv / "logs")
    print(f"\nWatching CSV with learned baselines: {ours:.2f} s, or {ours / floor:.1f} times polars' {floor:.2f} s.\n")
    one = csv / "logs/AC01"
    print("| Whole process | s |\n|---|---|")
    print(f"| `--help` | {timed(process(COMMAND, '--help'), 9):.2f} |")
    print(f"| `inspect` of one flight | {timed(process(COMMAND, 'inspect', next(one.iterdir())), 5):.2f} |")
    whole = timed(process(COMMAND, "analyze", one, "--out", scratch / "report"), 5)
    print(f"| `analyze` of one aircraft, with its report | {whole:.2f} |")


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
    yield "simulate", [fresh, *sizes], lambda: t.simulate(fresh(), aircraft, flights, csv=True), []
    yield "inspect", [logs, "--json"], lambda: t.inspect(logs), [logs]
    yield "analyze", [logs, "--json"], lambda: t.analyze(logs), [logs]
    yield "states", [logs, "--json"], lambda: t.states(logs), [logs]
    yield "fleet add", [logs, "--store", fresh], add, [logs]
    yield "fleet status", ["--store", here / "store", "--json"], status, []
    yield "learn", [one, "--learn", LEARN, "--save", model], lambda: t.learn(one, model, learn=LEARN), [one]
    yield "replay", [one, "--speed", 0], lambda: stream.write_text("".join(t.replay(one, skip=LEARN).csv())), [one]
    yield "watch", [model], watch, [stream]
    yield "export", [model, "--out", fresh], lambda: t.export(model, fresh()), []
    yield "trend", [plant, "--column", "noise", "--json"], lambda: t.trend(plant, "noise"), [plant]
    words = [plant, "--input", "u", "--output", "y", "--neurons", 2, "--save", fitted, "--json"]
    yield "identify", words, lambda: t.identify(plant, "u", "y", fitted, neurons=2), [plant]
    yield "predict", [fitted, plant], lambda: t.predict(fitted, plant), [plant]
    yield "forecast", [units, "--history", history, "--json"], lambda: t.forecast(units, history), [units, history]


def commands(scratch):
    results = {}
    for size, (aircraft, flights, rows) in {"small": (1, 18, 1000), "large": (12, 48, 20_000)}.items():
        here = scratch / size
        turbotrend.simulate(here / "fleet", aircraft, flights, SEED, csv=True)
        tables(here, rows)
        for name, words, function, inputs in jobs(here, aircraft, flights):
            in_process = timed(function, 1)
            stdin = here / "stream.csv" if name == "watch" else None
            whole = timed(process(COMMAND, *name.split(), *words, stdin=stdin), 1)
            floor = f"{timed(read(*inputs)):.3f}" if inputs else ""
            results.setdefault(name, []).append(f"{whole:.2f} | {in_process:.2f} | {floor}")
    print(
        "| s | Small: command | Function | Floor | Large: command | Function | Floor |\n|---|---|---|---|---|---|---|"
    )
    for name, cells in results.items():
        print(f"| `{name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--only", choices=["targets", "commands", "pages"])
    options = parser.parse_args()
    compileall.compile_dir(Path(turbotrend.__file__).parent, quiet=1)  # as pip does when it installs
    with tempfile.TemporaryDirectory() as folder:
        if options.only in (None, "targets"):
            targets(options.shared, Path(folder))
        if options.only in (None, "commands"):
            commands(Path(folder))
    if options.only in (None, "pages"):
        subprocess.run([sys.executable, Path(__file__).with_name("pages.py"), "--shared", options.shared], check=True)
