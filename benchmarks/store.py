"""The fleet store: does it give the alerts of `analyze`, outlive a crash, and stay quick as it grows?

python benchmarks/store.py [--shared ../shared] [--only agreement|crashes|day] [--keep DIR]

`day` times whole commands on a store that holds the service year, less each aircraft's last flight. With `--keep`, that
store is left in DIR, and is used again by the next run.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from processes import TURBOTREND, Run, run

from turbotrend.api.analyze import analyze
from turbotrend.api.fleet import Fleet
from turbotrend.api.simulate import simulate
from turbotrend.core.files import sync_file
from turbotrend.fleet.imports.stamps import SETTLED_S

LEARN, SMALL, REPEATS, KILLS = 15, 32, 5, 10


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
        command = [*TURBOTREND, "fleet", "add", logs, "--store", store, "--learn", str(LEARN)]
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
        with Fleet(scratch / f"killed {moment}", create=True) as fleet:  # as `fleet add` opens it
            fleet.add(logs, learn=LEARN)
            right += is_right(fleet)
    print(f"\nRight after running it again: {right} of {KILLS} imports, {killed} of them killed before they ended.")
    statuses = [process.wait() for process in [start(scratch / "both"), start(scratch / "both")]]
    with Fleet(scratch / "both") as fleet:
        print(f"Two imports at once: exit statuses {statuses}; right: {is_right(fleet)}.")


def command(*words: object) -> Run:
    return run(*TURBOTREND, "fleet", *words)


def tell(what: str, runs: list[Run]) -> None:
    clock, processors = (statistics.median(times) for times in zip(*(each[:2] for each in runs), strict=True))
    print(f"| {what} | {clock:.2f} | {processors:.2f} |", flush=True)


def day(year: Path, folder: Path) -> None:
    logs, new, kept, trial = (folder / name for name in ("logs", "today", "yesterday's store", "store"))
    events = ["--events", year / "maintenance.csv"]
    last_flights = [max(aircraft.iterdir()) for aircraft in (year / "logs").iterdir()]

    def copy_last_flights(to: Path) -> None:
        for path in last_flights:
            (to / path.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, to / path.parent.name)

    def on_a_copy(*words: object) -> Run:
        """A store's files never change, so a copy may share them."""
        shutil.rmtree(trial, ignore_errors=True)
        shutil.copytree(kept, trial, copy_function=os.link, ignore=shutil.ignore_patterns("store.*"))
        for path in kept.glob("store.*"):
            sync_file(Path(shutil.copy(path, trial)))
        return command(*words, "--store", trial)

    print("\n| The service year's store, 12 aircraft | s | CPU s |\n|---|---|---|")
    if not kept.exists():
        shutil.copytree(year / "logs", logs)
        for path in last_flights:
            (logs / path.relative_to(year / "logs")).unlink()
        time.sleep(SETTLED_S)
        tell("The first add, of a year", [command("add", logs, *events, "--store", kept)])
        copy_last_flights(logs)
        copy_last_flights(new)
    command("status", "--store", kept)  # which analyses it again, if the code has changed since it was kept
    for what, words in {
        "Adding a day's flights": ["add", new],
        "The same, from the whole year's folder": ["add", logs],
        "And with the maintenance log again": ["add", logs, *events],
        "`fleet status`": ["status"],
    }.items():
        tell(what, [on_a_copy(*words) for _ in range(REPEATS)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--only", choices=["agreement", "crashes", "day"])
    parser.add_argument("--keep", type=Path, help="a folder to keep the year's store in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.only in (None, "agreement"):
            agreement(arguments.shared / "data/reference_fleet/logs", Path(scratch))
        if arguments.only in (None, "crashes"):
            crashes(Path(scratch))
        if arguments.only in (None, "day"):
            day(arguments.shared / "data/service_year", arguments.keep or Path(scratch))


if __name__ == "__main__":
    main()
