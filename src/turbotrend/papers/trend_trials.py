"""The trials that every test of a series faces, at a stated rate of false alarms."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from turbotrend.core.arrays import Floats
from turbotrend.detect.detector import Detector
from turbotrend.detect.synthetic import MakeNoise, white

BUDGET = LEARN = 5000
# From a series, its healthy rows and the budget to the rows of the alarms, counted from the first watched one.
FindAlarms = Callable[[Floats, int, int], list[int]]


def alarms_of(method: str) -> FindAlarms:
    def find(series: Floats, learn: int, budget: int) -> list[int]:
        return [each.row - learn for each in Detector.learn(series[:learn], method, budget).update_many(series[learn:])]

    return find


def false_alarm_ratio(
    find: FindAlarms,
    noise: MakeNoise,
    random: Generator,
    series: int,
    watch: int,
    learn: int = LEARN,
    budget: int = BUDGET,
) -> float:
    """False alarms as a multiple of those asked for, over several series, each with its own healthy rows."""
    return (
        sum(len(find(noise(random, learn + watch), learn, budget)) for _ in range(series)) * budget / (series * watch)
    )


def mean_delay(find: FindAlarms, slope: float, random: Generator, trials: int) -> float:
    """Samples from a ramp's start to the next alarm, rising and falling in turn. Infinite if any ramp is missed."""
    quiet, length, delays = 300, int(60 / slope**0.5) + 100, []
    for trial in range(trials):
        series = white(random, LEARN + quiet + length)
        series[-length:] += (-1) ** trial * slope * np.arange(1, length + 1)
        delays.append(next((row - quiet + 1 for row in find(series, LEARN, BUDGET) if row >= quiet), math.inf))
    return float(np.mean(delays))
