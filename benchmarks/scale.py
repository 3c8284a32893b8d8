"""How `analyze` grows with the fleet, on the local cores and on a Dask cluster.

    python benchmarks/scale.py [--shared ../shared] [--times 10] [--repeats 3]

The large fleet is simulated, with as many flights an aircraft as the reference fleet. Each run is a whole command.
"""

import argparse
import hashlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

import distributed

AIRCRAFT, FLIGHTS, LEARN = 24, 32, 15


class Run(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float
    result: str


def run(logs, *options, cores=None):
    command = [sys.executable, "-m", "turbotrend", "analyze", logs, "--learn", str(LEARN), "--json", *options]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        if cores:
            os.sched_setaffinity(process.pid, cores)
        result = hashlib.file_digest(process.stdout, "sha256").hexdigest()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"analyze failed on {logs}"
    return Run(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, result)


def show(name, run, against):
    ratios = f"{run.wall_s / against.wall_s:.1f} | {run.peak_mb / against.peak_mb:.2f}"
    print(f"| {name} | {run.wall_s:.1f} | {run.cpu_s:.1f} | {run.peak_mb:.0f} | {ratios} |", flush=True)


def on_a_cluster(logs, local):
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, **settings) as cluster, distributed.Client(cluster) as client:
        option = ("--scheduler", cluster.scheduler_address)
        whole = run(logs, *option)
        print(f"\nTwo workers: {whole.wall_s:.1f} s; the local result: {whole.result == local.result}")
        victim = min(client.run(os.getpid).values())
        threading.Timer(whole.wall_s / 2, os.kill, [victim, signal.SIGKILL]).start()
        hurt = run(logs, *option)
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
        subprocess.run([sys.executable, "-m", "turbotrend", *simulating], check=True, stdout=subprocess.DEVNULL)
        print("| Fleet | Wall, s | CPU, s | Peak, MB | Time ratio | Memory ratio |\n|---|---|---|---|---|---|")
        small = min(run(reference) for _ in range(arguments.repeats))
        show(f"reference, {AIRCRAFT} aircraft", small, small)
        one_core = {min(os.sched_getaffinity(0))}
        show("reference, on one core", min(run(reference, cores=one_core) for _ in range(arguments.repeats)), small)
        large = run(Path(scratch, "logs"))
        show(f"simulated, {AIRCRAFT * arguments.times} aircraft", large, small)
        if not arguments.no_cluster:
            on_a_cluster(Path(scratch, "logs"), large)


if __name__ == "__main__":
    main()
