"""Which filter best finds the level and slope of an engine's deviations, with one noisy value a flight?

python benchmarks/trend_smoothing.py [SEED]
"""

import sys
import time

import numpy as np
from trend_trials import print_row

from turbotrend.detect.smoothing import SMOOTHERS, level_and_slope

SERIES, SETTLED = 300, 10
# The true level in σ, from the hours since the onset and a size between 0 and 1. A flight is an hour on average.
COURSES = {
    "Healthy": lambda age, size: 0 * age,
    "Slow drift": lambda age, size: 0.01 * 10**size * age,
    "Fast drift": lambda age, size: 0.1 * 10**size * age,
    "Accelerating": lambda age, size: 0.001 * 10**size * age**2,
    "StepFunction": lambda age, size: (2 + 8 * size) * (age > 0),
}


def errors(method, course, random):
    """RMS errors of the level and the slope, over series of 30 to 1,000 flights whose course began in the last 100."""
    squares = []
    for _ in range(SERIES):
        flights = int(np.exp(random.uniform(np.log(30), np.log(1000))))
        hours = random.gamma(2, 0.5, flights).cumsum()
        age, size = hours - hours[-random.integers(5, min(flights - SETTLED, 100))], random.random()
        truth = course(np.maximum(age, 0), size)
        true_slope = (age > 0) * (course(np.maximum(age, 0) + 1e-6, size) - truth) / 1e-6
        found = level_and_slope(hours, truth + random.normal(size=flights), 1.0, method)
        squares.append(np.mean(np.square(np.subtract(found, [truth, true_slope]))[:, SETTLED:][:, -100:], axis=1))
    return np.sqrt(np.mean(squares, axis=0))


def microseconds(method, flights=100):
    hours, deviations = np.arange(float(flights)), np.random.default_rng(0).normal(size=flights)
    began = time.process_time()
    for _ in range(500):
        level_and_slope(hours, deviations, 1.0, method)
    return (time.process_time() - began) / 500 * 1e6


if __name__ == "__main__":
    seed = int(sys.argv[1]) if sys.argv[1:] else 2022
    print("RMS error of the level in σ; of the slope in σ an hour")
    print_row("Smoother", *COURSES, "µs for 100 flights")
    for name in SMOOTHERS:
        found = (errors(name, course, np.random.default_rng(seed)) for course in COURSES.values())
        print_row(name, *(f"{level:.2f}; {slope:.3f}" for level, slope in found), f"{microseconds(name):.0f}")
