"""How fast logs are read, beside polars alone, and how much memory a large one takes.

    python benchmarks/reading.py [SHARED] [--large-mb 1000]

The logs are the reference fleet's, as Parquet and written again as CSV; the large one repeats their rows.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl

from turbotrend.ingest.intake import take_in
from turbotrend.ingest.logs import read_file
from turbotrend.ingest.options import Options
from turbotrend.ingest.profiles import load_profile
from turbotrend.ingest.sources.files import find_files
from turbotrend.live.decoder import Decoder

STAMP = "%Y-%m-%d %H:%M:%S"
PEAK_MEMORY = """
import re, sys, time
from turbotrend.ingest.intake import take_in
start = time.perf_counter()
(file,) = take_in(sys.argv[1], keep=lambda log, profile: None).files
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
print(f"{file.outcome}, {file.rows:,} rows in {time.perf_counter() - start:.1f} s, peak memory {peak / 1e9:.2f} GB")
"""


def best_times(jobs, repeats):
    """Each job's least wall time. They take turns, so that a busy spell hits them alike."""
    times = [[] for _ in jobs]
    for _ in range(repeats):
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [min(taken) for taken in times]


def compare(label, ours, plain, with_dates, repeats):
    ours, plain, with_dates = best_times([ours, plain, with_dates], repeats)
    against = "".join(f"{theirs * 1e3:11.1f}{ours / theirs:7.2f}" for theirs in (plain, with_dates))
    print(f"{label:34}{ours * 1e3:11.1f}{against}")


def compare_csv(label, path, repeats):
    compare(
        f"{label}, {path.stat().st_size / 1e6:.1f} MB",
        lambda: read_file(*find_files(path), Options()),
        lambda: pl.read_csv(path),
        lambda: pl.read_csv(path, try_parse_dates=True),
        repeats,
    )


def compare_fleet(label, folder, read, read_dates):
    paths = sorted(folder.glob("*/*"))

    def each(read):
        for path in paths:
            read(path)

    def ours():
        intake = take_in(folder, keep=lambda log, profile: None)
        assert {file.outcome for file in intake.files} == {"accepted"}

    compare(f"{len(paths)} {label} files", ours, lambda: each(read), lambda: each(read_dates), 2)


def write_large(rows, path, megabytes):
    start = datetime(2026, 1, 1)
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            stamps = pl.datetime_range(start, start + timedelta(seconds=rows.height - 1), "1s", eager=True)
            rows.with_columns(time=stamps).write_csv(file, include_header=not file.tell(), datetime_format=STAMP)
            start += timedelta(seconds=rows.height + 3600)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    parser.add_argument("--large-mb", type=int, default=1000, help="the size of the log whose memory is measured")
    arguments = parser.parse_args()
    fleet = arguments.shared / "data/reference_fleet/logs"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for path in fleet.glob("*/*"):
            copy = scratch / "csv" / path.parent.name / f"{path.stem}.csv"
            copy.parent.mkdir(parents=True, exist_ok=True)
            pl.read_parquet(path).write_csv(copy, datetime_format=STAMP)
        flight = min(scratch.glob("csv/*/*"))
        rows = pl.concat(pl.read_parquet(path) for path in sorted(fleet.glob("AC01/*"))[:10])
        write_large(rows, scratch / "long.csv", 100)

        print(f"{'Wall time, ms':34}{'turbotrend':>11}{'polars':>11}{'ratio':>7}{'with dates':>11}{'ratio':>7}")
        compare_csv("One flight", flight, 100)
        compare_csv("Citation flight", arguments.shared / "data/citation/PH-LAB/flight_b.csv", 20)
        compare_csv("Long log", scratch / "long.csv", 3)
        compare_fleet("CSV", scratch / "csv", pl.read_csv, lambda path: pl.read_csv(path, try_parse_dates=True))
        compare_fleet("Parquet", fleet, pl.read_parquet, pl.read_parquet)

        header, row = flight.read_text().splitlines()[:2]
        decoder = Decoder(Options.of(load_profile("turboshaft"), None), {}, None, print, print)
        list(decoder.decode([header, row]))
        print(f"\nOne row of a stream: {best_times([lambda: list(decoder.decode([row]))], 1000)[0] * 1e3:.2f} ms")
        command = [sys.executable, "-m", "turbotrend", "inspect", flight, "--json"]
        print(f"turbotrend inspect, one flight: {best_times([lambda: subprocess.check_output(command)], 3)[0]:.2f} s")
        if arguments.large_mb:
            write_large(rows, scratch / "long.csv", arguments.large_mb)
            print(f"A log of {arguments.large_mb:,} MB: ", end="", flush=True)
            subprocess.run([sys.executable, "-c", PEAK_MEMORY, scratch / "long.csv"], check=True)


if __name__ == "__main__":
    main()
