"""The fleet store: does it give the alerts of `analyze`, outlive a crash, and stay quick as it grows?

python benchmarks/store.py [--shared ../shared] [--only agreement|crashes|size] [--keep DIR]

The large store has two simulated aircraft that are analysed in full, one healthy and one drifting. The others are
copies of their rows in the database, and share their files, which spares 20 GB and half an hour.
"""

import argparse
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

from turbotrend.api.analyze import analyze
from turbotrend.api.fleet import Fleet
from turbotrend.api.simulate import simulate, table_of
from turbotrend.sim.fleet import Fault, simulate_aircraft

LEARN, SMALL, REPEATS, KILLS = 15, 32, 9, 10


def agreement(logs: Path, scratch: Path) -> None:
    expected = {engine.id: engine.alerts for engine in analyze(logs, learn=LEARN).engines}
    days = list(zip(*(sorted(folder.iterdir()) for folder in sorted(logs.iterdir())), strict=True))
    learning, watched = ([path for day in part for path in day] for part in (days[:LEARN], days[LEARN:]))
    random.Random(0).shuffle(watched)
    ways = {
        "at once": [[logs]],
        "day by day": days,
        "watched flights shuffled, in 8 imports": [learning, *(watched[part::8] for part in range(8))],
    }
    print(f"| Reference fleet | Engines whose alerts equal analyze's ({sum(map(len, expected.values()))}) | CPU s |")
    print("|---|---|---|")
    for way, imports in ways.items():
        with Fleet(scratch / way, create=True) as fleet:
            began = time.process_time()
            for paths in imports:
                fleet.add(paths, learn=LEARN)
            took = time.process_time() - began
            same = sum(engine.alerts == expected[engine.id] for engine in fleet.status().engines)
        print(f"| {way} | {same} of {len(expected)} | {took:.1f} |", flush=True)


def crashes(scratch: Path) -> None:
    """Real processes: an import killed at moments spread over its work, and two imports at once."""
    logs = simulate(scratch / "simulated", aircraft=4, flights=SMALL).logs
    expected = {engine.id: engine.alerts for engine in analyze(logs, learn=LEARN).engines}

    def start(store: Path) -> subprocess.Popen:
        command = [sys.executable, "-m", "turbotrend", "fleet", "add", logs, "--store", store, "--learn", str(LEARN)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while not (store / "store.db").exists() and process.poll() is None:
            time.sleep(0.005)
        return process

    def is_right(fleet: Fleet) -> bool:
        return {e.id: e.alerts for e in fleet.status().engines} == expected and len(fleet.logs()) == 4 * SMALL

    whole, began = start(scratch / "whole"), time.perf_counter()
    whole.wait()
    takes, right, killed = time.perf_counter() - began, 0, 0
    for moment in range(KILLS):
        process = start(scratch / f"killed {moment}")
        time.sleep(takes * moment / KILLS)
        process.kill()
        killed += process.wait() != 0
        with Fleet(scratch / f"killed {moment}") as fleet:
            fleet.add(logs, learn=LEARN)
            right += is_right(fleet)
    print(f"\nRight after running it again: {right} of {KILLS} imports, {killed} of them killed before they ended.")
    statuses = [process.wait() for process in [start(scratch / "both"), start(scratch / "both")]]
    with Fleet(scratch / "both") as fleet:
        print(f"Two imports at once: exit statuses {statuses}; right: {is_right(fleet)}.")


def build(folder: Path, aircraft: int, flights: int) -> None:
    """The store, and beside it the next flights of its first two aircraft as CSV files."""
    drift = Fault("compressor", engine=2, flight=flights - 12, seconds=0, growth_s=30_000)
    with Fleet(folder / "store", create=True) as fleet:
        for number, faults in ((1, []), (2, [drift])):
            logs = simulate_aircraft(number, flights + REPEATS + 5, faults)
            fleet.add(map(table_of, logs[:flights]), learn=LEARN, aircraft=logs[0].tail)
            (later := folder / logs[0].tail).mkdir()
            for log in logs[flights:]:
                table_of(log).write_csv(later / f"{log.name}.csv")
    with closing(sqlite3.connect(folder / "store/store.db")) as database, database:
        for number in range(3, aircraft + 1):
            copy(database, "AC01" if number % 5 else "AC02", f"AC{number:02}")


def copy(database: sqlite3.Connection, source: str, name: str) -> None:
    database.execute("INSERT INTO aircraft SELECT ?, learn, NULL FROM aircraft WHERE name = ?", (name, source))
    renamed = {"id": "NULL", "aircraft": ":name", "brief": "CAST(replace(brief, :source, :name) AS BLOB)"}
    for table in ("logs", "flights", "checkpoints", "learned_baselines", "alerts", "engines"):
        columns = [renamed.get(row[1], f'"{row[1]}"') for row in database.execute(f"PRAGMA table_info({table})")]
        query = f"INSERT INTO {table} SELECT {', '.join(columns)} FROM {table} WHERE aircraft = :source"
        database.execute(query, {"name": name, "source": source})


def timed(work, repeats: int = REPEATS) -> tuple[float, float]:
    """The median wall and CPU times in ms, after one run to warm up."""
    times = []
    for _ in range(repeats + 1):
        wall, cpu = time.perf_counter(), cpu_time()
        work()
        times.append((time.perf_counter() - wall, cpu_time() - cpu))
    return tuple(1000 * statistics.median(column) for column in zip(*times[1:], strict=True))


def measure(folder: Path, flights: int) -> dict[str, tuple[float, float]]:
    healthy, drifting = (iter(sorted((folder / name).iterdir())) for name in ("AC01", "AC02"))
    command = [sys.executable, "-m", "turbotrend", "fleet", "add", "--store", folder / "store"]
    with Fleet(folder / "store", today=datetime(2026, 4, 1)) as fleet:
        return {
            "The ranked list": timed(fleet.ranked),
            "A healthy engine": timed(lambda: fleet.engine("AC01/1")),
            "A drifting engine": timed(lambda: fleet.engine("AC02/2")),
            "A flight": timed(lambda: fleet.flight("AC02/2", flights - 1)),
            "Add a flight, healthy aircraft": timed(lambda: add(fleet, next(healthy))),
            "Add a flight, drifting aircraft": timed(lambda: add(fleet, next(drifting))),
            "`fleet add` of a flight, with start-up": timed(
                lambda: subprocess.run([*command, next(healthy)], check=True, capture_output=True), 3
            ),
        }


def add(fleet: Fleet, path: Path) -> None:
    (file,) = fleet.add(path).files
    assert file.outcome == "accepted", file.reason


def cpu_time() -> float:
    """With that of the commands that have been run."""
    return time.process_time() + os.times().children_user + os.times().children_system


def size(scratch: Path, aircraft: int, flights: int) -> None:
    build(scratch / "small", 2, SMALL)
    build(scratch / "large", aircraft, flights)
    small, large = measure(scratch / "small", SMALL), measure(scratch / "large", flights)
    print(
        f"\n| ms, wall (CPU) | 2 aircraft of {SMALL} flights | {aircraft} of {flights:,} | Ratio |\n|---|---|---|---|"
    )
    for name in small:
        cells = [f"{wall:.0f} ({cpu:.0f})" for wall, cpu in (small[name], large[name])]
        wall, cpu = (more / less for more, less in zip(large[name], small[name], strict=True))
        print(f"| {name} | {' | '.join(cells)} | {wall:.1f} ({cpu:.1f}) |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--only", choices=["agreement", "crashes", "size"])
    parser.add_argument("--aircraft", type=int, default=100)
    parser.add_argument("--flights", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="a new folder to leave the stores in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        if arguments.only in (None, "agreement"):
            agreement(arguments.shared / "data/reference_fleet/logs", folder)
        if arguments.only in (None, "crashes"):
            crashes(folder)
        if arguments.only in (None, "size"):
            size(folder, arguments.aircraft, arguments.flights)


if __name__ == "__main__":
    main()
