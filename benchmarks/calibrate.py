"""Measure how many independent tests each of the detector's searches makes in an engine-hour, and write that down.

    python benchmarks/calibrate.py [--method default|paper] [--fleets N] [--check]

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
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import polars as pl

from turbotrend.core.findings import Kind
from turbotrend.core.profile import MonitorMethod, Profile
from turbotrend.faults.alpha_detector import AlphaDetector
from turbotrend.faults.likelihood_detector import LikelihoodDetector
from turbotrend.faults.thresholds import (
    AGE_BANDS,
    ALPHA_SHARES,
    ALPHA_TESTS_FILE,
    SHARES,
    TESTS_FILE,
    age_band,
    thresholds_for,
)
from turbotrend.ingest.intake import take_in
from turbotrend.ingest.profiles import load_profile
from turbotrend.monitor.digest import digest
from turbotrend.monitor.methods import PARTS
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


class Noting:
    """Makes a detector keep each search's highest significance in each flight."""

    def __init__(self, noise, thresholds, large, memory):
        super().__init__(noise, thresholds, large, memory)
        self.edges = edges_of(thresholds)
        self.highest = defaultdict(lambda: np.zeros(self.edges[-1]))
        Noting.made.append(self)

    def note(self, searches, significance):
        np.maximum.at(self.highest[self.memory.flight.number], searches, significance)


class NotingLikelihoods(Noting, LikelihoodDetector):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.trial_thresholds[:] = -np.inf  # so that every look in flight comes to `look_at`

    def is_alarming(self, look):
        return False

    def significance_inside(self, after, count, expectation):
        significance = super().significance_inside(after, count, expectation)
        self.note(np.arange(self.edges[2]), significance.max(axis=(1, 2)))
        return significance

    def look_at(self, summary, expectation, trials=None):
        look = super().look_at(summary, expectation, trials)
        table = self.memory.trials.table[: len(look.significance)]
        searches = self.edges[2] + len(AGE_BANDS) * table["is_ramp"] + age_band(table["age"])
        self.note(searches, look.significance.max(axis=1))
        return look


class NotingAlpha(Noting, AlphaDetector):
    def alpha_inside(self, count, expectation):
        found = super().alpha_inside(count, expectation)
        self.note(np.arange(self.edges[1]), found)
        return found

    def alpha_across(self, summary, expectation):
        series, found = super().alpha_across(summary, expectation)
        self.note(np.arange(*self.edges[1:]), found)
        return series, found


class Subject(NamedTuple):
    """What is calibrated."""

    profile: Profile
    noting: type
    shares: dict
    file: Path
    command: str
    fleets: int  # unless it is told


SUBJECTS = {
    MonitorMethod.DEFAULT: Subject(PROFILE, NotingLikelihoods, SHARES, TESTS_FILE, "", 4),
    MonitorMethod.PAPER: Subject(
        PROFILE.with_method(MonitorMethod.PAPER), NotingAlpha, ALPHA_SHARES, ALPHA_TESTS_FILE, " --method paper", 2
    ),
}


def edges_of(searches):
    """Of each kind of search, among all of them."""
    return np.cumsum([0, *map(len, searches)])


def by_search(values, like):
    return like._make(np.split(values, edges_of(like)[1:-1]))


def with_parts(profile, thresholds, **others):
    parts = PARTS[profile.method]._replace(thresholds=lambda *_: thresholds, **others)
    return patch.dict(PARTS, {profile.method: parts})


def digested(year, typed):
    """An aircraft's segments, and its maintenance log."""
    table = pl.DataFrame([typed_reading(log) for log in year.logs]) if typed else None
    logs = take_in(table, keep=lambda log, _: log).aircraft[year.tail] if typed else year.logs
    return [segment for log in logs for segment in digest(log, PROFILE)], year.maintenance


def watch(fleet, profile):
    """Each aircraft's view after its year."""
    monitors = {tail: Monitor(profile) for tail in fleet}
    for tail, (_, maintenance) in fleet.items():
        monitors[tail].schedule(maintenance)
    flown = {tail: segments for tail, (segments, _) in fleet.items()}
    for tail, rest in learn_together(monitors, flown, profile).items():
        monitors[tail].watch(rest)
    return [monitor.view for monitor in monitors.values()]


def highest_significances(subject, fleets, shares, typed):
    """Each aircraft's flights × searches, and the engine-hours watched. A typed reading counts as one."""
    Noting.made, out_of_reach = [], shares._make(each * np.inf for each in shares)
    with with_parts(subject.profile, out_of_reach, detector=subject.noting):
        flights = [flight for fleet in fleets for view in watch(fleet, subject.profile) for flight in view.flights]
    runs = [run for flight in flights for engine, run in flight.engines.items() if engine not in flight.learning]
    hours = sum(typed or run.hours - run.first_hours for run in runs)
    return [np.array(list(each.highest.values())) for each in Noting.made if each.highest], hours


def share_alerted(profile, fleets, tests, shares, hours):
    """The trend alerts that come, over the alarms that these `tests` would give. One on both engines counts twice."""
    low = thresholds_for(by_search(tests, shares), shares, LOW_BUDGET_HOURS)
    with with_parts(profile, low):
        alerts = [alert for fleet in fleets for view in watch(fleet, profile) for alert in view.alerts_now().values()]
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
    levels = np.array([level_passed([each[:, search] for each in highest], EPISODES) for search in range(len(shares))])
    tests = EPISODES / hours * np.exp(levels)
    # With thresholds of ln(tests / share) + x, searches that never overlapped would pass Σ shares · exp(−x) an hour.
    # Any x is raised by RAISED_BY, since `level_passed` takes zero for nothing.
    excesses = [np.where(each > 0, each - np.log(tests / shares) + RAISED_BY, 0).max(axis=1) for each in highest]
    x = level_passed(excesses, EPISODES) - RAISED_BY
    return np.where(levels > 0, tests * EPISODES / hours / (shares.sum() * np.exp(-x)), UNMEASURED)


def measure(subject, fleets):
    """The text of the subject's file, from sound fleets by their kind."""
    fleets = fleets | {"few_readings": [{tail: flown} for fleet in fleets["readings"] for tail, flown in fleet.items()]}
    command = f"python benchmarks/calibrate.py{subject.command}"
    lines = [f"# Independent tests in an engine-hour, by search. `{command}` writes this file."]
    for kind, made in fleets.items():
        shares = subject.shares[kind]
        highest, hours = highest_significances(subject, made, shares, kind != "flights")
        tests = tests_an_hour(highest, hours, np.concatenate(shares))
        alerted = share_alerted(subject.profile, made, tests, shares, hours)
        print(f"{kind}: {hours:,.0f} engine-hours, and {alerted:.2f} alerts for each alarm", flush=True)
        lines += ["", f"[{kind}]"]
        for name, part in by_search(tests * alerted, shares)._asdict().items():
            lines.append(f"{name} = [{', '.join(f'{each:.2g}' if each < 10 else f'{each:.0f}' for each in part)}]")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--method", type=MonitorMethod, choices=list(MonitorMethod), default=MonitorMethod.DEFAULT)
    parser.add_argument("--fleets", type=int)
    parser.add_argument("--check", action="store_true")
    options = parser.parse_args()
    subject, fleets = SUBJECTS[options.method], {"flights": [], "readings": []}
    for seed in range(FIRST_SEED, FIRST_SEED + (options.fleets or subject.fleets)):
        years = [simulate_aircraft_year(n, seed=seed, faults=(), washes_recorded=True) for n in range(1, AIRCRAFT + 1)]
        for kind, made in fleets.items():
            made.append({year.tail: digested(year, kind == "readings") for year in years})
    text = measure(subject, fleets)
    print(text)
    if options.check:
        sys.exit(text != subject.file.read_text("utf-8"))
    subject.file.write_text(text, "utf-8")
