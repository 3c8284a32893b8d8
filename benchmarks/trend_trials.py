"""What the trend benchmarks share: river's detectors at a stated false-alarm rate beside ours."""

import math
from functools import cache

import numpy as np
from river import drift

from turbotrend.detect.synthetic import white
from turbotrend.papers.trend_trials import BUDGET, alarms_of, false_alarm_ratio

# Each takes a strictness from 0 to 1. ADWIN looks at every sample, and Page–Hinkley has our CUSUM's allowance.
RIVER = {
    "river PageHinkley": lambda strictness: drift.PageHinkley(delta=0.25, threshold=30 * strictness, alpha=1.0),
    "river ADWIN": lambda strictness: drift.ADWIN(delta=math.exp(-6 * strictness), clock=1, min_window_length=1),
}


def river_alarms(detector, values):
    found = []
    for row, value in enumerate(values.tolist()):
        if value == value:  # one NaN would blind it for good
            detector.update(value)
            if detector.drift_detected:
                found.append(row)
    return found


@cache
def river_strictness(name):
    """River takes a threshold, so find the one that meets the budget on white noise of known level and scale."""
    noise, low, high = white(np.random.default_rng(0), 100 * BUDGET), 0.0, 1.0
    for _ in range(7):
        middle = (low + high) / 2
        low, high = (middle, high) if len(river_alarms(RIVER[name](middle), noise)) > 100 else (low, middle)
    return (low + high) / 2


def finder(method):
    """Of one of our methods, or one of river's."""

    def by_river(series, learn, budget):
        standardised = (series - np.nanmean(series[:learn])) / np.nanstd(series[:learn])
        found = river_alarms(RIVER[method](river_strictness(method)), standardised)
        return [row - learn for row in found if row >= learn]

    return by_river if method in RIVER else alarms_of(method)


def false_alarms(method, *trial):
    return false_alarm_ratio(finder(method), *trial)


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
