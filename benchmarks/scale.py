"""How `analyze` grows with the fleet, on the local cores and on a Dask cluster.

    python benchmarks/scale.py [--shared ../shared] [--times 10] [--repeats 3]

The large fleet is simulated, with as many flights an aircraft as the reference fleet. Each run is a whole command.
"""

import argparse
import os
import signal
import tempfile
import threading
from pathlib import Path

import distributed
from processes import TURBOTREND, run

AIRCRAFT, FLIGHTS, LEARN = 24, 32, 15


def analyze(logs, *options, cores=None):
    return run(*TURBOTREND, "analyze", logs, "--learn", LEARN, "--json", *options, cores=cores)


def show(name, took, against):
    ratios = f"{took.wall_s / against.wall_s:.1f} | {took.peak_mb / against.peak_mb:.2f}"
    print(f"| {name} | {took.wall_s:.1f} | {took.cpu_s:.1f} | {took.peak_mb:.0f} | {ratios} |", flush=True)


def on_a_cluster(logs, local):
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, **settings) as cluster, distributed.Client(cluster) as client:
        option = ("--scheduler", cluster.scheduler_address)
        whole = analyze(logs, *option)
        print(f"\nTwo workers: {whole.wall_s:.1f} s; the local result: {whole.result == local.result}")
        victim = min(client.run(os.getpid).values())
        threading.Timer(whole.wall_s / 2, os.kill, [victim, signal.SIGKILL]).start()
        hurt = analyze(logs, *option)
        print(f"One killed halfway: {hurt.wall_s:.1f} s; the local result: {hurt.result == local.result}")
        print(f"Peak memory of the command that drives them: {whole.peak_mb:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--times", type=int, default=10, help="the large fleet's size, in reference fleets")
    parser.add_argument("--repeats", type=int, default=3, help="of the small fleet's run, of which the best counts")
    parser.add_argument("--no-cluster", action="store_true")
    arguments = parser.parse_args()
    reference = arguments.shared / "data" / "reference_fleet" / "logs"
    with tempfile.TemporaryDirectory() as scratch:
        simulating = ["simulate", scratch, "--aircraft", str(AIRCRAFT * arguments.times), "--flights", str(FLIGHTS)]
        # In a process of its own, since a child's peak memory starts at its parent's.
        run(*TURBOTREND, *simulating)
        print("| Fleet | Wall, s | CPU, s | Peak, MB | Time ratio | Memory ratio |\n|---|---|---|---|---|---|")
        small = min(analyze(reference) for _ in range(arguments.repeats))
        show(f"reference, {AIRCRAFT} aircraft", small, small)
        one_core = {min(os.sched_getaffinity(0))}
        show("reference, on one core", min(analyze(reference, cores=one_core) for _ in range(arguments.repeats)), small)
        large = analyze(Path(scratch, "logs"))
        show(f"simulated, {AIRCRAFT * arguments.times} aircraft", large, small)
        if not arguments.no_cluster:
            on_a_cluster(Path(scratch, "logs"), large)


if __name__ == "__main__":
    main()
