"""The two methods side by side, and what the matrix network adds to the default.

    python benchmarks/methods.py [--shared ../shared] [--only fleet|year|residuals]

Fleets go through `turbotrend.analyze` from their files, and are scored by their own scorers.
"""

import argparse
import json
import subprocess
import sys
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

import turbotrend
from turbotrend.app.terminal import plain
from turbotrend.baseline.learning import find_sensor_set, learn_maps
from turbotrend.baseline.terms import FEEDS, FIRST_DECAY, FIRST_LAG, NETWORK, arcs_of
from turbotrend.core.profile import MonitorMethod
from turbotrend.ingest.intake import take_in
from turbotrend.monitor.digest import digest
from turbotrend.monitor.methods import PARTS


def without_the_network():
    """Neurons that keep nothing are always settled, so their terms are zero."""
    weights = np.zeros_like(NETWORK.weights)
    weights[FEEDS, range(FIRST_LAG, FIRST_DECAY)] = -1
    return patch("turbotrend.baseline.envelope.FIXED_ARCS", arcs_of(replace(NETWORK, weights=weights)))


def with_trained_arcs():
    return patch.dict(PARTS, {MonitorMethod.DEFAULT: PARTS[MonitorMethod.DEFAULT]._replace(trains_arcs=True)})


CASES = {
    "Default": ("default", nullcontext),
    "`--method paper`": ("paper", nullcontext),
    "Default, with trained arcs": ("default", with_trained_arcs),
    "Default, with no network": ("default", without_the_network),
}


def score(folder, scorer, method, **options):
    began = time.process_time()
    result = {"engines": plain(turbotrend.analyze(folder / "logs", method=method, **options).engines)}
    seconds, command = time.process_time() - began, [sys.executable, scorer, folder / "truth.json"]
    scored = subprocess.run(command, input=json.dumps(result), capture_output=True, text=True, check=True)
    return json.loads(scored.stdout) | {"seconds": seconds}


def show(title, folder, scorer, **options):
    print(f"\n| {title} | Found | Cause first | False alerts | Median delay in flight | Across flights | CPU |")
    for name, (method, changed) in CASES.items():
        with changed():
            scored = score(folder, scorer, method, **options)
        counts = "{found} of {faults} | {cause_first} | {false_alerts}".format_map(scored)
        delays = "{in_flight:,.0f} s | {across_flights:,.0f} s".format_map(scored["median_delay_s"])
        print(f"| {name} | {counts} | {delays} | {scored['seconds']:.0f} s |", flush=True)


def residuals(title, logs, learn, **options):
    """The RMS of held-out residuals about each flight's mean, in %."""
    intake, fleet = take_in(logs, keep=digest, **options), []
    for aircraft, digested in intake.aircraft.items():
        profile = intake.profiles[aircraft]
        monitor = turbotrend.Monitor(profile, learn)
        monitor.gather(segment for log in digested for segment in log)
        fleet.append(monitor.training_flights().blocks)
    sensors = find_sensor_set(fleet[0], profile.channels)
    print(f"\n| {title} | {' | '.join(sensors.channels)} |")
    for name in ("No network", "Fixed arcs", "Trained arcs"):
        with without_the_network() if name == "No network" else nullcontext():
            fitted = learn_maps(fleet, sensors, profile.channels, with_trained_arcs=name == "Trained arcs")
        values = [flight.values - np.nanmean(flight.values, axis=0) for own in fitted for flight in own.held_out]
        spreads = np.nanstd(np.concatenate(values).reshape(-1, len(sensors.channels)), axis=0)
        print(f"| {name} | {' | '.join(f'{each:.3f}' for each in spreads)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--only", choices=["fleet", "year", "residuals"])
    options = parser.parse_args()
    data, tools = options.shared / "data", options.shared / "tools"
    if options.only in (None, "fleet"):
        show("Reference fleet", data / "reference_fleet", tools / "score_fleet.py", learn=15)
    if options.only in (None, "year"):
        year = data / "service_year"
        show("Service year", year, tools / "score_year.py", events=year / "maintenance.csv")
    if options.only in (None, "residuals"):
        residuals("Reference fleet", data / "reference_fleet/logs", 15)
        residuals("Citation", data / "citation", 3)
