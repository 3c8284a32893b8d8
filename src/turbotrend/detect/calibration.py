"""From a budget of false alarms to a threshold.

A method's table gives the threshold for perfect scores. Real scores are wider than that by some unknown factor s,
because the healthy rows were few and their noise not quite normal. A false alarm is a large deviation of normal noise,
so widening by s turns a rate of e⁻ˣ into e^(−x/s²), whatever the method. The exponent x, here called the depth, is
raised until the mean of that rate, over all that s may be, is the budget.
"""

import math
from collections.abc import Iterator

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.detect.method import Method
from turbotrend.detect.noise import SeriesNoise
from turbotrend.detect.thresholds import thresholds_of
from turbotrend.detect.wander import unseen_scale_variance

SETTLING_DEPTH = 2.0  # the part of log(run) that is only the time a statistic takes to move, and no large deviation
MOST_UNCERTAINTY = 0.5  # a variance of log s; more would only make the test blind
WINDOWS = np.array([[4.0], [16.0], [64.0], [256.0]])  # sums of this many scores stand for any method's statistic

MEMORY_SIGMAS, BURST_SIGMAS = 2.5, 3.5  # how clearly the scores must show leftover memory, and bursts

# The grid of normal deviates over which the unknown scale is averaged, and the chance of each.
_DEVIATES = np.linspace(-3, 9, 37)
_CHANCES = np.exp(-(_DEVIATES**2) / 2) / np.exp(-(_DEVIATES**2) / 2).sum()
_TILTS = np.geomspace(0.02, 5, 40)  # the exponents over which Chernoff's bound is minimised


def log_run_for(noise: SeriesNoise, method: Method, false_alarm_every: float) -> float:
    """The logarithm of the run that perfect scores must have, for the real ones to run `false_alarm_every` rows."""
    count = len(noise.samples)
    log_run = math.log(max(false_alarm_every * count / noise.rows, 1.0))  # in samples, as missing rows can't alarm
    depth = max(log_run - SETTLING_DEPTH, log_run / 3)
    widths = np.outer(_tail_factors(noise.scores, max(depth, 1.0)), _scale_factors(noise, method))
    leftover_memory = max(excess for _, excess in _excess_variances(noise.scores, MEMORY_SIGMAS))
    level_variance = noise.level_error**2 if method.feels_wander else 1 / count
    widths *= math.sqrt((1 + method.span * level_variance) * (1 + leftover_memory))

    # Newton's method on the logarithm of the mean rate, which is convex, so it climbs to the answer from below.
    precisions, needed = widths**-2, 0.0
    for _ in range(50):
        rates = _CHANCES / len(widths) * np.exp(-needed * precisions)
        excess = math.log(rates.sum()) + depth
        needed += excess * rates.sum() / (rates * precisions).sum()
        if excess < 1e-3:
            break
    return log_run - depth + needed


def threshold_at(method: Method, log_run: float) -> float:
    """The threshold at which perfect scores run exp(`log_run`) samples between alarms, on average."""
    table = thresholds_of(method)
    squares = np.square(table.thresholds)
    if log_run <= table.log_runs[-1]:
        return math.sqrt(np.interp(log_run, table.log_runs, squares))
    # Beyond the table the tail is taken as normal. Its slope is from the whole rare half, where bounds bite least.
    middle = int(np.searchsorted(table.log_runs, table.log_runs[-1] / 3))
    slope = (squares[-1] - squares[middle]) / (table.log_runs[-1] - table.log_runs[middle])
    return math.sqrt(squares[-1] + slope * (log_run - table.log_runs[-1]))


def _scale_factors(noise: SeriesNoise, method: Method) -> Floats:
    """What the scores' true scale may be, with the chances `_CHANCES`, given the errors of its estimate."""
    squares = noise.scores**2
    uncertainty = min(max(float(squares.var()), 2.0) / (4 * len(squares)) + noise.gain_error**2, MOST_UNCERTAINTY)
    # Noise that comes in bursts has a scale that really does vary.
    volatility = math.log1p(max(excess / length for length, excess in _excess_variances(squares - 1, BURST_SIGMAS))) / 4
    if method.feels_wander:
        volatility = max(volatility, unseen_scale_variance(noise.scores))
    # A model fits its own rows too well, by about `uncertainty`. Bursts leave the mean square as it is.
    return np.exp(uncertainty - volatility + math.sqrt(uncertainty + volatility) * _DEVIATES)


def _tail_factors(scores: Floats, depth: float) -> Floats:
    """How much further than normal noise sums of these scores reach at this depth, up and down, by Chernoff's bound.

    It matters for a coarse sensor, which nearly always reads one value: no change of scale makes that normal.
    """
    counts, edges = np.histogram(scores, 64)
    values = np.histogram(scores, edges, weights=scores)[0][counts > 0] / counts[counts > 0]
    exponents = np.array([_TILTS, -_TILTS])[..., None] * values
    top = exponents.max(axis=-1)
    cumulants = top + np.log(np.exp(exponents - top[..., None]) @ counts[counts > 0] / len(scores))
    reaches = ((depth + WINDOWS * cumulants[:, None]) / _TILTS).min(axis=-1)
    return np.ravel(np.maximum(reaches / np.sqrt(2 * depth * WINDOWS.T), 1.0))


def _excess_variances(series: Floats, margin: float) -> Iterator[tuple[int, float]]:
    """For sums of several lengths, their variance per term beyond that of independent terms.

    It is 0 unless the series shows it by more than `margin` standard errors.
    """
    yield 1, 0.0
    independent = float(series.var())
    for length in (4, 16, 64, 256, 1024):
        if (batches := len(series) // length) >= 10:
            sums = series[: batches * length].reshape(batches, length).sum(axis=1)
            excess = float(sums.var()) / length - independent
            if excess > margin * math.sqrt(2 / batches) * independent:
                yield length, excess
