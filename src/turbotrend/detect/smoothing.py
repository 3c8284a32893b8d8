"""The level and slope of a noisy, unevenly spaced series, at each point from that point and the earlier ones."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import kernel, piece
from turbotrend.core.errors import InputError

# What may happen between two points: nothing, a slight, marked or sharp bend, or a step.
# Variances are in units of the noise's, and time is in mean spacings.
SLOPE_VARIANCE = (1e-8, 2e-3, 3e-2, 1.0, 0.0)
LEVEL_VARIANCE = (0.0, 0.0, 0.0, 0.0, 50.0)
CHANCE = (0.976, 0.007, 0.012, 0.002, 0.003)
FIRST_SLOPE_VARIANCE = 2e-4
HYPOTHESES = 20  # filters in the mixture
POLYNOMIAL_WINDOW = 20
JORDAN_REACH = 4.0  # σ; the filters rest at zero, unless the series starts further away than this

TAIL_DEGREES = 30  # of freedom, of Student's distribution of an innovation
FIELDS = 6  # of each filter:
LEVEL, SLOPE, VAR_LEVEL, COVARIANCE, VAR_SLOPE, WEIGHT = range(FIELDS)


def level_and_slope(
    hours: ArrayLike, deviations: ArrayLike, noise_sd: float, method: str = "kalman"
) -> tuple[Floats, Floats]:
    """The level, and the slope per hour, at each point of a series. No estimate uses a later point.

    `hours` must not decrease. A missing point repeats the estimate before it, and both results are NaN until the
    first sample. `method` is one of `SMOOTHERS`.

    >>> level, slope = level_and_slope(np.arange(40.0), 2 * np.arange(40.0), noise_sd=1.0)
    >>> round(float(level[-1])), round(float(slope[-1]), 1)
    (78, 2.0)
    """
    hours, deviations = np.asarray(hours, dtype=float), np.asarray(deviations, dtype=float)
    if method not in SMOOTHERS:
        raise InputError(f"There is no smoother called {method!r}. Choose from {', '.join(SMOOTHERS)}.")
    if hours.ndim != 1 or hours.shape != deviations.shape or not 0 < noise_sd < math.inf:
        raise InputError("Smoothing needs one time for each deviation, and a noise level above zero.")
    known = np.isfinite(hours) & np.isfinite(deviations)
    times = hours[known]
    if (times[1:] < times[:-1]).any():
        raise InputError("Smoothing needs its points in order of time.")
    estimates = np.full((2, len(times) + 1), np.nan)
    SMOOTHERS[method](times, deviations[known] / noise_sd, estimates[0, 1:], estimates[1, 1:])
    level, slope = noise_sd * estimates.take(known.cumsum(), axis=1)
    return level, slope


@kernel
def kalman(times: Floats, values: Floats, level: Floats, slope: Floats) -> None:
    """A mixture of Kalman filters, each with its own guess at when the line last bent or stepped.

    One filter must choose between a quiet slope and a quick one. The mixture is quiet until the data say otherwise.
    """
    filters = np.zeros((HYPOTHESES + len(CHANCE), FIELDS))
    merged = np.zeros(FIELDS)
    count, spacing = 1, 0.0
    for i in range(len(values)):
        if times[i] == times[0]:  # no time has passed, so there is only a mean
            filters[0, LEVEL] += (values[i] - filters[0, LEVEL]) / (i + 1)
            filters[0, VAR_LEVEL], filters[0, WEIGHT] = 1 / (i + 1), 1.0
        else:
            first = spacing == 0
            spacing = (times[i] - times[0]) / i
            if first:
                filters[0, VAR_SLOPE] = FIRST_SLOPE_VARIANCE / spacing**2
            for event in range(len(CHANCE) - 1, 0, -1):
                for field in range(FIELDS):
                    filters[count, field] = merged[field]
                _advance(filters, count, event, times[i] - times[i - 1], spacing, values[i])
                count += 1
            for j in range(count - len(CHANCE) + 1):
                _advance(filters, j, 0, times[i] - times[i - 1], spacing, values[i])
            count = _keep_likeliest(filters, count)
        _merge(filters, count, merged)
        level[i], slope[i] = merged[LEVEL], merged[SLOPE]


@piece
def _advance(filters: Floats, j: int, event: int, elapsed: float, spacing: float, value: float) -> None:
    """One Kalman step of filter j, supposing `event`. Leaves the logarithm of its weight."""
    var_slope = filters[j, VAR_SLOPE] + SLOPE_VARIANCE[event] / spacing**2
    covariance = filters[j, COVARIANCE] + elapsed * var_slope
    var_level = filters[j, VAR_LEVEL] + elapsed * (filters[j, COVARIANCE] + covariance) + LEVEL_VARIANCE[event]
    innovation = value - filters[j, LEVEL] - elapsed * filters[j, SLOPE]
    precision = 1 / (var_level + 1)
    filters[j, LEVEL] = value - innovation * precision
    filters[j, SLOPE] += innovation * covariance * precision
    filters[j, VAR_LEVEL] = var_level * precision
    filters[j, COVARIANCE] = covariance * precision
    filters[j, VAR_SLOPE] = var_slope - covariance**2 * precision
    # Student's tails, or a jump far beyond every guess would go to the widest guess, however wrong its kind.
    misfit = (TAIL_DEGREES + 1) / 2 * math.log1p(innovation**2 * precision / TAIL_DEGREES)
    filters[j, WEIGHT] = math.log(filters[j, WEIGHT] * CHANCE[event] * math.sqrt(precision) + 1e-300) - misfit


@piece
def _keep_likeliest(filters: Floats, count: int) -> int:
    """Drop the least likely filters, and turn the others' log weights into shares. Returns how many are left."""
    while count > HYPOTHESES:
        worst = 0
        for j in range(count):
            if filters[j, WEIGHT] < filters[worst, WEIGHT]:
                worst = j
        count -= 1
        for field in range(FIELDS):
            filters[worst, field] = filters[count, field]
    best, total = -math.inf, 0.0
    for j in range(count):
        best = max(best, filters[j, WEIGHT])
    for j in range(count):
        filters[j, WEIGHT] = math.exp(filters[j, WEIGHT] - best)
        total += filters[j, WEIGHT]
    for j in range(count):
        filters[j, WEIGHT] /= total
    return count


@piece
def _merge(filters: Floats, count: int, merged: Floats) -> None:
    """The mixture's own mean and covariance."""
    for field in range(FIELDS):
        merged[field] = 0.0
        for j in range(count):
            merged[field] += filters[j, WEIGHT] * filters[j, field]
    merged[WEIGHT] = 1.0
    for j in range(count):
        off_level, off_slope = filters[j, LEVEL] - merged[LEVEL], filters[j, SLOPE] - merged[SLOPE]
        merged[VAR_LEVEL] += filters[j, WEIGHT] * off_level**2
        merged[COVARIANCE] += filters[j, WEIGHT] * off_level * off_slope
        merged[VAR_SLOPE] += filters[j, WEIGHT] * off_slope**2


@kernel
def polynomial(times: Floats, values: Floats, level: Floats, slope: Floats) -> None:
    """The least-squares line through a sliding window."""
    for i in range(len(values)):
        count = min(i + 1, POLYNOMIAL_WINDOW)
        sum_t = sum_x = sum_tt = sum_tx = 0.0
        for j in range(i + 1 - count, i + 1):
            t = times[j] - times[i]
            sum_t, sum_x, sum_tt, sum_tx = sum_t + t, sum_x + values[j], sum_tt + t * t, sum_tx + t * values[j]
        spread = sum_tt - sum_t**2 / count
        slope[i] = (sum_tx - sum_t * sum_x / count) / spread if spread > 0 else 0.0
        level[i] = (sum_x - slope[i] * sum_t) / count


def jordan(times: Floats, values: Floats, level: Floats, slope: Floats) -> None:
    """The shipped committee's filters. They count points, so the mean spacing so far turns their slope into hours."""
    from turbotrend.detect.registry import find_method  # here, as it would slow every start of the monitor

    committee = find_method("jordan").committee
    assert committee
    start = values[0] if len(values) and abs(values[0]) > JORDAN_REACH else 0.0
    level[:], per_point = committee.filter(values - start)
    level += start
    elapsed = times - times[:1]
    slope[:] = per_point * np.arange(len(times)) / np.where(elapsed > 0, elapsed, np.inf)


SMOOTHERS: dict[str, Callable[[Floats, Floats, Floats, Floats], None]] = {
    smoother.__name__: smoother for smoother in (kalman, polynomial, jordan)
}
