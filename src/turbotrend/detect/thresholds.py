"""Measure how often a method alarms on standard normal scores, from every other row to once in 10¹² rows.

The built-in methods' results ship in `thresholds.json`, so that calibration simulates nothing. After changing a method,
write that file again with `python -m turbotrend.detect.thresholds`.
"""

import json
import math
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.core.numbers import to_figures
from turbotrend.detect.method import Method, ThresholdTable, loops
from turbotrend.detect.methods import neural
from turbotrend.detect.noise import SCORE_LIMIT
from turbotrend.detect.registry import METHODS

SHIPPED = Path(__file__).with_name("thresholds.json")
COUNTED_UP_TO = 3000  # rows between alarms; rarer alarms are reached by subset simulation
RAREST = 1e12  # rows between alarms, at the table's end
HORIZON = 800  # rows in each of the subset simulation's series
KEPT = 8  # one series in this many survives each stage

# From noise and a threshold to the number of alarms and the statistic's peak.
Simulate = Callable[[Floats, float], tuple[int, float]]


@lru_cache(maxsize=64)
def thresholds_of(method: Method) -> ThresholdTable:
    if method.thresholds:
        return method.thresholds
    known = method.committee is None and method.name in _shipped()
    return ThresholdTable(**_shipped()[method.name]) if known else measure(method)


@cache
def _shipped() -> dict[str, dict[str, list[float]]]:
    return dict(json.loads(SHIPPED.read_bytes()))


def measure(method: Method, samples: int = 400, seed: int = 0) -> ThresholdTable:
    """Each point rests on about `samples` alarms or series."""
    random = np.random.default_rng(seed)
    states = np.repeat(method.start(0.0), 2)

    def simulate(noise: Floats, threshold: float) -> tuple[int, float]:
        found, peak = loops(method.step).simulate(states, noise.clip(-SCORE_LIMIT, SCORE_LIMIT), threshold)
        return found, peak

    points = _count_alarms(simulate, samples, random)
    points += _subset_simulation(simulate, *points[-1], samples, random)
    return ThresholdTable(*([to_figures(value, 5) for value in column] for column in zip(*points, strict=True)))


def _count_alarms(simulate: Simulate, samples: int, random: Generator) -> list[tuple[float, float]]:
    """Raise the threshold, about doubling the run each time, and count the alarms."""
    points, tries = [(0.0, 0.0)], 0
    stride = simulate(random.normal(size=2000), math.inf)[1] / 1000
    while points[-1][0] < math.log(COUNTED_UP_TO):
        log_run, threshold = points[-1][0], points[-1][1] + stride
        rows = int(2 * samples * max(math.exp(log_run), 20))
        new_log_run = math.log(rows / max(simulate(random.normal(size=rows), threshold)[0], 1))
        gained, tries = new_log_run - log_run, tries + 1
        if tries > 100:
            raise InputError("This method's alarms don't get rarer as its threshold rises, so it can't be calibrated.")
        if gained < 0.25:
            stride *= 1.5
        elif gained > 1.2 and tries < 30:  # after that many, the run really does jump here
            stride /= 2
        else:
            points.append((new_log_run, threshold))
            stride, tries = stride * 0.7 / gained, 0
    return points


def _subset_simulation(
    simulate: Simulate, log_run: float, threshold: float, samples: int, random: Generator
) -> list[tuple[float, float]]:
    """Subset simulation: keep the series that peaked highest, refill with variations that peak as high, and repeat."""
    series = random.normal(size=(samples - samples % KEPT, HORIZON))
    peaks = np.array([simulate(noise, math.inf)[1] for noise in series])
    first_hazard = -math.log1p(-np.mean(peaks > threshold).clip(1 / samples, 0.99))
    points, chance, stride = [(log_run, threshold)], 1.0, 0.5
    while points[-1][0] < math.log(RAREST):
        best = peaks.argsort()[::-1]
        threshold, chance = float(peaks[best[len(best) // KEPT]]), chance / KEPT
        if threshold <= points[-1][1] and chance < 1e-3:  # the statistic has reached its bound
            break
        rarer = log_run + math.log(first_hazard / -math.log1p(-chance))
        if threshold > points[-1][1] and rarer > points[-1][0] + 0.3:
            points.append((rarer, threshold))
        chains, chain_peaks = series[best[: len(best) // KEPT]], peaks[best[: len(best) // KEPT]]
        for block, block_peaks in zip(np.split(series, KEPT), np.split(peaks, KEPT), strict=True):
            # This blend leaves normal noise normal, so only the peak decides whether a variation is taken.
            tried = math.sqrt(1 - stride**2) * chains + stride * random.normal(size=chains.shape)
            tried_peaks = np.array([simulate(noise, math.inf)[1] for noise in tried])
            taken = tried_peaks >= threshold
            chains[taken], chain_peaks[taken] = tried[taken], tried_peaks[taken]
            block[:], block_peaks[:] = chains, chain_peaks
            stride = min(stride * math.exp(taken.mean() - 0.4), 0.9)
    return points[1:]


if __name__ == "__main__":
    built_in = [make() for name, make in METHODS.items() if name not in neural.METHODS]
    lines = [f"{json.dumps(method.name)}: {json.dumps(measure(method, 2000)._asdict())}" for method in built_in]
    SHIPPED.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
