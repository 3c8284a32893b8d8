"""Measure how many independent tests each of the detector's searches makes in an engine-hour, and write that down.

    python benchmarks/calibrate.py [--fleets 4] [--check]

Sound simulated fleets fly a year with the thresholds out of reach, and each search's highest significance in each
flight is noted. A search that passes t in n episodes over h engine-hours makes n · exp(t) / h tests an hour. The
searches often pass together, which is one false alert and not several, so all are then scaled by how much they overlap.
Nor is every alarm an alert: many are taken for a wash or for faster wear, or are too small to tell of. So the fleets
fly again, with the thresholds of a budget low enough to give alerts to count, and all are scaled by the share of those.
The seeds are fixed, so the file comes out the same each time; `--check` only compares.
"""

import argparse
import sys
from collections import defaultdict
from unittest.mock import patch

import numpy as np
import polars as pl

from turbotrend.core.findings import Kind
from turbotrend.faults.detector import FaultDetector
from turbotrend.faults.thresholds import AGE_BANDS, SHARES, TESTS_FILE, Searches, age_band, thresholds_for
from turbotrend.ingest.intake import take_in
from turbotrend.ingest.profiles import load_profile
from turbotrend.monitor.digest import digest
from turbotrend.monitor.monitor import Monitor, learn_together
from turbotrend.sim.readings import typed_reading
from turbotrend.sim.year import simulate_aircraft_year

FIRST_SEED, AIRCRAFT = 100, 12
EPISODES = 30  # that each rate is measured on: fewer would be noisy, and more would lie too far from the thresholds
UNMEASURED = 2.0  # tests an hour, for a search that sound engines hardly ever set off
LOW_BUDGET_HOURS = 200.0
RAISED_BY = 99.0
SAME_EPISODE = 8  # flights
PROFILE = load_profile("turboshaft")
EDGES = np.cumsum([0, *map(len, SHARES["flights"])])  # of each kind of search, among all of them
OUT_OF_REACH = Searches(*(np.full(len(each), np.inf) for each in SHARES["flights"]))


class NotingDetector(FaultDetector):
    """Raises no alarm, and keeps each search's highest significance in each flight."""

    def __init__(self, noise, thresholds, large, memory):
        super().__init__(noise, OUT_OF_REACH, large, memory)
        self.highest = defaultdict(lambda: np.zeros(EDGES[-1]))
        self.made.append(self)

    def significance_inside(self, blocks, expectation):
        ramps, minutes = super().significance_inside(blocks, expectation)
        self._note(np.arange(EDGES[2]), np.append(ramps.max(axis=(1, 2)), minutes.max()))
        return ramps, minutes

    def look_at(self, summary, expectation, trials=None):
        look = super().look_at(summary, expectation, trials)
        table = self.memory.trials.table[: len(look.significance)]
        self._note(EDGES[2] + len(AGE_BANDS) * table["is_ramp"] + age_band(table["age"]), look.significance.max(axis=1))
        return look

    def _note(self, searches, significance):
        np.maximum.at(self.highest[self.memory.flight.number], searches, significance)


def digested(year, typed):
    """An aircraft's segments, and its maintenance log."""
    table = pl.DataFrame([typed_reading(log) for log in year.logs]) if typed else None
    logs = take_in(table, keep=lambda log, _: log).aircraft[year.tail] if typed else year.logs
    return [segment for log in logs for segment in digest(log, PROFILE)], year.maintenance


def watch(fleet):
    """Each aircraft's view after its year."""
    monitors = {tail: Monitor(PROFILE) for tail in fleet}
    for tail, (_, maintenance) in fleet.items():
        monitors[tail].schedule(maintenance)
    flown = {tail: segments for tail, (segments, _) in fleet.items()}
    for tail, rest in learn_together(monitors, flown, PROFILE).items():
        monitors[tail].watch(rest)
    return [monitor.view for monitor in monitors.values()]


def highest_significances(fleets, typed):
    """Each aircraft's flights × searches, and the engine-hours watched. A typed reading counts as one."""
    NotingDetector.made = []
    with patch("turbotrend.monitor.trends.FaultDetector", NotingDetector):
        flights = [flight for fleet in fleets for view in watch(fleet) for flight in view.flights]
    runs = [run for flight in flights for engine, run in flight.engines.items() if engine not in flight.learning]
    hours = sum(typed or run.hours - run.first_hours for run in runs)
    return [np.array(list(each.highest.values())) for each in NotingDetector.made if each.highest], hours


def share_alerted(fleets, tests, shares, hours):
    """The trend alerts that come, over the alarms that these `tests` would give. One on both engines counts twice."""
    low = thresholds_for(Searches(*np.split(tests, EDGES[1:-1])), shares, LOW_BUDGET_HOURS)
    with patch("turbotrend.monitor.trends.thresholds", lambda *_: low):
        alerts = [alert for fleet in fleets for view in watch(fleet) for alert in view.alerts_now().values()]
    alarms = np.concatenate(shares).sum() * hours / LOW_BUDGET_HOURS
    return sum(alert.kind is Kind.TREND for alert in alerts) / alarms


def level_passed(series, times):
    """The level that the series, one for each aircraft, pass in so many separate episodes."""
    peaks = []
    for values in series:
        around = np.lib.stride_tricks.sliding_window_view(np.pad(values, SAME_EPISODE), 2 * SAME_EPISODE + 1)
        peaks += values[around.argmax(axis=1) == SAME_EPISODE].tolist()
    return sorted([0.0] * times + peaks)[-times]  # zero for a search that never runs, as inside a typed reading


def tests_an_hour(highest, hours, shares):
    levels = np.array([level_passed([each[:, search] for each in highest], EPISODES) for search in range(EDGES[-1])])
    tests = EPISODES / hours * np.exp(levels)
    # With thresholds of ln(tests / share) + x, searches that never overlapped would pass Σ shares · exp(−x) an hour.
    # Any x is raised by RAISED_BY, since `level_passed` takes zero for nothing.
    excesses = [np.where(each > 0, each - np.log(tests / shares) + RAISED_BY, 0).max(axis=1) for each in highest]
    x = level_passed(excesses, EPISODES) - RAISED_BY
    return np.where(levels > 0, tests * EPISODES / hours / (shares.sum() * np.exp(-x)), UNMEASURED)


def as_toml(measured):
    lines = ["# Independent tests in an engine-hour, by search. `python benchmarks/calibrate.py` writes this file."]
    for kind, tests in measured.items():
        lines += ["", f"[{kind}]"]
        for name, part in zip(Searches._fields, np.split(tests, EDGES[1:-1]), strict=True):
            lines.append(f"{name} = [{', '.join(f'{each:.2g}' if each < 10 else f'{each:.0f}' for each in part)}]")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fleets", type=int, default=4)
    parser.add_argument("--check", action="store_true")
    options = parser.parse_args()
    fleets, measured = {"flights": [], "readings": []}, {}
    for seed in range(FIRST_SEED, FIRST_SEED + options.fleets):
        years = [simulate_aircraft_year(n, seed=seed, faults=(), washes_recorded=True) for n in range(1, AIRCRAFT + 1)]
        for kind, made in fleets.items():
            made.append({year.tail: digested(year, kind == "readings") for year in years})
    fleets["few_readings"] = [{tail: flown} for fleet in fleets["readings"] for tail, flown in fleet.items()]
    for kind, made in fleets.items():
        highest, hours = highest_significances(made, kind != "flights")
        tests = tests_an_hour(highest, hours, np.concatenate(SHARES[kind]))
        alerted = share_alerted(made, tests, SHARES[kind], hours)
        measured[kind] = tests * alerted
        print(f"{kind}: {hours:,.0f} engine-hours, and {alerted:.2f} alerts for each alarm", flush=True)
    text = as_toml(measured)
    print(text)
    if options.check:
        sys.exit(text != TESTS_FILE.read_text("utf-8"))
    TESTS_FILE.write_text(text, "utf-8")
