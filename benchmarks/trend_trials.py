"""What the trend benchmarks share: river's detectors at a stated false-alarm rate, and the trials that all face."""

import math
from functools import cache

import numpy as np
from river import drift

from turbotrend.detect.detector import Detector
from turbotrend.detect.synthetic import white

BUDGET = LEARN = 5000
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


def alarms(method, series, learn, budget):
    """The rows of the alarms, counted from the first watched one."""
    if method not in RIVER:
        return [
            alarm.row - learn for alarm in Detector.learn(series[:learn], method, budget).update_many(series[learn:])
        ]
    standardised = (series - np.nanmean(series[:learn])) / np.nanstd(series[:learn])
    found = river_alarms(RIVER[method](river_strictness(method)), standardised)
    return [row - learn for row in found if row >= learn]


def false_alarms(method, noise, random, series, watch, learn=LEARN, budget=BUDGET):
    """False alarms as a multiple of those asked for, over several series, each with its own healthy rows."""
    found = sum(len(alarms(method, noise(random, learn + watch), learn, budget)) for _ in range(series))
    return found * budget / (series * watch)


def mean_delay(method, slope, random, trials):
    """Samples from a ramp's start to the next alarm, rising and falling in turn. Infinite if any ramp is missed."""
    quiet, length, delays = 300, int(60 / slope**0.5) + 100, []
    for trial in range(trials):
        series = white(random, LEARN + quiet + length)
        series[-length:] += (-1) ** trial * slope * np.arange(1, length + 1)
        delays.append(
            next((row - quiet + 1 for row in alarms(method, series, LEARN, BUDGET) if row >= quiet), math.inf)
        )
    return np.mean(delays)


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
