"""Measure how many independent tests each of the detector's searches makes in an engine-hour, and write that down.

    python benchmarks/calibrate.py [--fleets 4] [--check]

Sound simulated fleets fly a year with the thresholds out of reach, and each search's highest significance in each
flight is noted. A search that passes t in n episodes over h engine-hours makes n · exp(t) / h tests an hour. The
searches often pass together, which is one false alert and not several, so all are then scaled by how much they overlap.
The seeds are fixed, so the file comes out the same each time; `--check` only compares.
"""

import argparse
import sys
from collections import defaultdict
from unittest.mock import patch

import numpy as np
import polars as pl

from turbotrend.core.profile import load_profile
from turbotrend.faults.detector import FaultDetector
from turbotrend.faults.thresholds import AGE_BANDS, SHARES, TESTS_FILE, Searches, age_band
from turbotrend.ingest.intake import take_in
from turbotrend.monitor.digest import digest
from turbotrend.monitor.monitor import Monitor, learn_together
from turbotrend.sim.readings import typed_reading
from turbotrend.sim.year import simulate_aircraft_year

FIRST_SEED, AIRCRAFT = 100, 12
EPISODES = 30  # that each rate is measured on: fewer would be noisy, and more would lie too far from the thresholds
UNMEASURED = 2.0  # tests an hour, for a search that sound engines hardly ever set off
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


def watch(fleet, typed):
    """Each aircraft's flights × searches, and the engine-hours watched."""
    monitors, segments = {year.tail: Monitor(PROFILE) for year in fleet}, {}
    for year in fleet:
        table = pl.DataFrame([typed_reading(log) for log in year.logs]) if typed else None
        logs = take_in(table, keep=lambda log, _: log).aircraft[year.tail] if typed else year.logs
        segments[year.tail] = [segment for log in logs for segment in digest(log, PROFILE)]
        monitors[year.tail].schedule(year.maintenance)
    NotingDetector.made, hours = [], 0.0
    with patch("turbotrend.monitor.trends.FaultDetector", NotingDetector):
        for tail, rest in learn_together(monitors, segments, PROFILE).items():
            monitors[tail].watch(rest)
            own = [(flight, *each) for flight in monitors[tail].view.flights for each in flight.engines.items()]
            hours += sum(typed or run.hours - run.first_hours for f, engine, run in own if engine not in f.learning)
    return [np.array(list(each.highest.values())) for each in NotingDetector.made if each.highest], hours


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
    x = (
        level_passed(
            [np.where(each > 0, each - np.log(tests / shares), -99).max(axis=1) + 99 for each in highest], EPISODES
        )
        - 99
    )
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
    highest, hours = defaultdict(list), defaultdict(float)
    for seed in range(FIRST_SEED, FIRST_SEED + options.fleets):
        fleet = [simulate_aircraft_year(n, seed=seed, faults=(), washes_recorded=True) for n in range(1, AIRCRAFT + 1)]
        for kind in ("flights", "readings"):
            found, watched = watch(fleet, kind == "readings")
            highest[kind] += found
            hours[kind] += watched
    text = as_toml({kind: tests_an_hour(highest[kind], hours[kind], np.concatenate(SHARES[kind])) for kind in highest})
    print(text + "".join(f"# {kind}: {watched:,.0f} engine-hours\n" for kind, watched in hours.items()))
    if options.check:
        sys.exit(text != TESTS_FILE.read_text("utf-8"))
    TESTS_FILE.write_text(text, "utf-8")
