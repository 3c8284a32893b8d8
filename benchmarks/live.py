"""Live mode on one core: a row's latency, the speed of a pipe, memory over many hours, and the ONNX runtimes' errors.

    python benchmarks/live.py [--hours 1000] [--agreement ../shared/data/reference_fleet/logs]

The aircraft is a simulated twin with 19 channels at 1 Hz. State is saved throughout, as it is by default.
"""

import argparse
import gc
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from turbotrend.api.analyze import analyze
from turbotrend.api.export import export
from turbotrend.api.learn import learn
from turbotrend.api.replay import replay
from turbotrend.api.simulate import table_of
from turbotrend.api.watch import watch
from turbotrend.app.live.outlets import as_json
from turbotrend.app.live.sources import Lines
from turbotrend.live.aircraft_model import AircraftModel
from turbotrend.live.snapshot import OUT
from turbotrend.live.watcher import Watcher
from turbotrend.onnx_export.runtimes import errors, with_onnxruntime, with_openvino
from turbotrend.sim.fleet import Fault, simulate_aircraft

LEARN, FLIGHT_HOURS = 15, 0.8
CORE = {max(os.sched_getaffinity(0))}


def as_csv(log, header):
    return table_of(log).write_csv(include_header=header, datetime_format="%Y-%m-%dT%H:%M:%S").encode()


def latency(model, logs, folder, name, pause_s=0.0):
    """From a row's bytes until it is written down, watched and its alerts are JSON, with the upkeep of the state."""
    rows = b"".join(as_csv(log, not number) for number, log in enumerate(logs)).splitlines(keepends=True)
    times, lines, alerts = [], Lines(), 0
    with Watcher(AircraftModel.load(model), folder / f"{pause_s}.state") as watcher:
        gc.freeze()
        for row in rows:
            if pause_s:
                time.sleep(pause_s)
            began = time.perf_counter(), time.thread_time()
            watcher.feed(lines.feed(row))
            while watcher.pending[OUT]:
                alerts += bool(as_json(watcher.pending[OUT][0]))
                watcher.mark_delivered(OUT)
            watcher.flush_state()
            times.append((time.perf_counter() - began[0], time.thread_time() - began[1]))
    for clock, spent in zip(("wall", "CPU"), 1000 * np.array(times).T, strict=True):
        figures = " | ".join(f"{ms:.2f}" for ms in (*np.percentile(spent, [50, 99]), spent.max(), spent[1:3].max()))
        print(f"| {name}, {clock} | {len(rows):,} | {alerts} | {figures} |", flush=True)


def endurance(model, logs):
    command = [sys.executable, "-m", "turbotrend", "watch", model, "--state", model.with_suffix(".long")]
    texts = [as_csv(log, not number) for number, log in enumerate(logs)]
    began, hours, memory = time.perf_counter(), 0.0, {}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        os.sched_setaffinity(run.pid, CORE)
        process = psutil.Process(run.pid)
        for number, (log, text) in enumerate(zip(logs, texts, strict=True), start=1):
            run.stdin.write(text)
            hours += len(log.seconds) / 3600
            if number in (len(logs) * share // 100 for share in (1, 10, 50, 100)):
                memory[hours] = process.memory_info().rss / 1e6
        cpu_s = sum(process.cpu_times()[:2])
        peak = int(Path(f"/proc/{run.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    assert run.returncode == 0
    wall_s = time.perf_counter() - began
    print(f"\n{hours:,.0f} h through a pipe, with start-up: {wall_s:.1f} s, {cpu_s:.1f} s of CPU")
    print(f"Times faster than the flights: {hours * 3600 / wall_s:,.0f}, or {hours * 3600 / cpu_s:,.0f} by CPU time")
    print("Memory:", ", ".join(f"{mb:.0f} MB at {at:,.0f} h" for at, mb in memory.items()), f"(peak {peak:.0f} MB)")
    print(f"The state's file: {model.with_suffix('.long').stat().st_size / 1e6:.2f} MB")


def key(alert):
    """What must be the same however an alert is raised."""
    return alert.raised.seconds, alert.engine, alert.kind, alert.channels


def agreement(logs, folder):
    found = {}
    for engine in analyze(logs, learn=LEARN).engines:
        found.setdefault(engine.aircraft, []).extend(map(key, engine.alerts))
    same = 0
    for name, alerts in found.items():
        learn(logs, folder / "fleet.json", learn=LEARN, aircraft=name)
        live = watch(folder / "fleet.json", replay(logs / name, skip=LEARN).csv())
        same += sorted(key(each.alert) for each in live) == sorted(alerts)
    print(f"\nThe same alerts as analyze on {same} of {len(found)} aircraft ({sum(map(len, found.values()))} alerts)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=1000)
    parser.add_argument("--agreement", type=Path, help="a fleet, each of whose aircraft is also watched live")
    arguments = parser.parse_args()
    fault = Fault("compressor", engine=2, flight=LEARN + 3, seconds=900)
    with tempfile.TemporaryDirectory() as scratch:
        folder, faulty = Path(scratch), simulate_aircraft(1, LEARN + 5, [fault])
        model = learn([table_of(log) for log in faulty[:LEARN]], folder / "model.json").model
        all_cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, CORE)
        print("| Milliseconds a row | Rows | Alerts | Median | 99 % | Worst | First |\n|---|---|---|---|---|---|---|")
        latency(model, faulty[LEARN:], folder, "back to back")
        latency(model, faulty[LEARN : LEARN + 1], folder, "5 ms apart", 0.005)
        os.sched_setaffinity(0, all_cores)
        endurance(model, simulate_aircraft(1, LEARN + round(arguments.hours / FLIGHT_HOURS))[LEARN:])
        manifest = export(model, folder / "onnx").manifest
        print("\nLargest error over a flight, as a share of each output's range:")
        for runtime in (with_onnxruntime, with_openvino):
            worst = ", ".join(f"{name} {error:.1e}" for name, error in errors(manifest, runtime).items())
            print(f"  {runtime.__name__.removeprefix('with_')}: {worst}")
        if arguments.agreement:
            agreement(arguments.agreement, folder)


if __name__ == "__main__":
    main()
