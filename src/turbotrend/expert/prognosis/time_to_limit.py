"""Engine hours until a deviation reaches a limit.

Nobody knows a decay's law, so the forecast averages over many, each weighed by how well it explains the flights so
far: offset + wear · t + size · shape(t), for shapes that begin at any time and then run straight, accelerate or stop.
Given its shape, each is a linear model with a Gaussian posterior, so the average takes no sampling.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats

FEWEST_POINTS = 8
MOST_POINTS = 80  # a longer history is averaged into this many, more coarsely the older it is
SURE = 0.75  # that the deviation is on its way to the limit, before its arrival is forecast
EARLY = 0.2  # the odds that a decay began before its history did
WEAR, WEAR_SD = 0.1, 0.2  # the chance of steady wear besides, and its sd over the history as a share of the limit
RATE_DOUBT = 0.05  # no engine keeps to its law: the sd of its future rise, as a share of that rise
LEVEL_DOUBT = 0.08  # nor is its baseline exact: the sd of all its deviations at once, as a share of the limit
AHEAD = np.append(0, np.geomspace(1e-3, 20, 50))  # in lengths of the history
ONSETS = 16  # tried for each shape, and as many again where those fit best
STEP_FLIGHTS = 1.2  # a fault that comes inside a flight shows in part of that flight's mean, and in all of the next's
YOUNG_FLIGHTS = 6.0  # what came in fewer is much more often a step than the beginning of a decay
SUDDEN_ODDS = 40.0  # how much likelier a step is, once the fault was seen to come at once
OUTLIER_SIGMAS = 4  # from both its neighbours
# A fit hides part of the residuals' autocorrelation, so what is measured is raised by this factor, up to this much.
HIDDEN_CORRELATION, MOST_CORRELATION = 1.3, 0.7
KEPT_BENDS, MEAN_KEPT_BEND = 0.9, 0.657  # the smallest so many of normal deviates have this mean size, in σ
OFFSET, SLOPE, SIZE = range(3)  # a law's terms: 1, t and its shape
# Each shape's prior odds and its course, of x and of the flights since the onset. x is 0 at the onset and 1 now.
Shape = tuple[float, Callable[[Floats, Floats], Floats]]
GROWING: tuple[Shape, ...] = (
    (0.3, lambda x, _: x),
    (0.1, lambda x, _: x * x),
    (0.05, lambda x, _: x * x * x),
    (0.15, lambda x, _: _exponential(x, 1.0)),
    (0.25, lambda x, _: _exponential(x, 2.0)),
    (0.25, lambda x, _: _exponential(x, 3.5)),
)
STANDING: tuple[Shape, ...] = (
    (0.3, lambda x, flights: np.minimum(x * np.maximum(flights / STEP_FLIGHTS, 1), 1)),  # a step
    (0.05, lambda x, _: np.minimum(2 * x, 1)),  # a rise that has stopped
    (1.0, lambda x, _: np.zeros_like(x)),
)
SHAPES = GROWING + STANDING
TOO_FEW = f"a forecast needs at least {FEWEST_POINTS} flights or readings, with their hours"
NOT_MOVING = "the deviation is steady, or not clearly moving toward its limit"


@dataclass(frozen=True)
class TimeToLimit:
    """Engine hours from the end of the last flight, if the decay goes on; or, with all three None, why not."""

    hours: float | None = None  # the median; 0 once the limit is reached
    low: float | None = None  # `low` and `high` bound a 90 % interval
    high: float | None = None
    declined: str | None = None
    at_least: float | None = None  # hours, 95 % sure: all that can be said of some that are declined
    level: float | None = None  # the deviation from the baseline that it starts from, in the channel's unit
    limit: float | None = None  # the deviation that it is about, likewise


class Arrival(NamedTuple):
    """The chance that the limit has been reached by each of these hours ahead. It need not come to 1."""

    hours: Floats
    chance: Floats

    def hours_for(self, chance: float) -> float:
        return float(np.interp(chance, self.chance, self.hours))

    def forecast(self) -> TimeToLimit:
        """The median and interval, given that the limit is reached at all; declined unless that is likely."""
        if self.chance[-1] < SURE:
            return TimeToLimit(declined=NOT_MOVING)
        low, median, high = (self.hours_for(share * self.chance[-1]) for share in (0.05, 0.5, 0.95))
        return TimeToLimit(median, low, high)


class _Fits(NamedTuple):
    """Every law's posterior, along the first axis."""

    chance: Floats
    mean: Floats  # of offset, wear and size
    covariance: Floats
    fitted: Floats  # at the points


def time_to_limit(hours: Floats, deviations: Floats, noise_sd: float, limit: float) -> TimeToLimit:
    """When the deviations, one a flight, will reach `limit`, which is negative for a channel that falls.

    `noise_sd` is their scatter on healthy flights, to weigh against the scatter that they show. NaN is passed over.
    """
    arrival = arrival_of(hours, deviations, noise_sd, limit)
    return arrival.forecast() if arrival else TimeToLimit(declined=TOO_FEW)


def arrival_of(
    hours: Floats, deviations: Floats, noise_sd: float, limit: float, now: float | None = None, sudden: bool = False
) -> Arrival | None:
    """`time_to_limit` as a distribution, from the engine hours `now` or else the last point. None for too few points.

    `sudden` says that the fault was seen to come inside one flight, or between two.
    """
    known = np.isfinite(hours) & np.isfinite(deviations)
    order = np.argsort(hours[known], kind="stable")
    hours, values = hours[known][order], deviations[known][order] / limit
    if len(hours) < FEWEST_POINTS or hours[0] == hours[-1]:
        return None
    # From here on the history runs from -1 to 0, and the limit is 1.
    span = float(hours[-1] - hours[0])
    scatter = _scatter(values)
    noise = max(1e-3, scatter, (scatter + noise_sd / abs(limit)) / 2)
    times, values, counts = _thinned((hours - hours[-1]) / span, _without_outliers(values, noise))

    points = np.arange(len(times))
    flight = float(-times[-4] / 3) + 1e-9  # the mean of the last three steps
    # The onsets that are tried first lie closer together toward the present.
    coarse = np.interp(points[-2] * (1 - np.linspace(1, 0, ONSETS) ** 1.5), points, times)
    onsets = np.tile(coarse, (len(SHAPES), 1))
    fits = _fit(_terms(times, onsets, flight), values, counts / noise**2, _odds(onsets, times[0], flight, sudden))
    # Weather makes neighbouring flights alike, and then each tells less. A fit hides part of that likeness.
    residuals = (values - fits.chance @ fits.fitted) * np.sqrt(counts)
    measured = HIDDEN_CORRELATION * residuals[1:] @ residuals[:-1] / (residuals @ residuals + 1e-12)
    correlation = np.clip(measured + 1 / len(times), 0, MOST_CORRELATION)

    onsets = _refined(coarse, fits.chance)
    terms, future = np.split(_terms(np.append(times, AHEAD), onsets, flight), [len(times)], axis=1)
    weights = counts / noise**2 * (1 - correlation) / (1 + correlation)
    fits = _fit(terms, values, weights, _odds(onsets, times[0], flight, sudden))
    passed = 0.0 if now is None else max(now - hours[-1], 0.0)
    return Arrival(np.maximum(span * AHEAD - passed, 0), _arrived(fits, future))


def _arrived(fits: _Fits, future: Floats) -> Floats:
    """The chance that the limit has been reached by each of AHEAD, given each law's terms at those `future` times."""
    mean = (future @ fits.mean[:, :, None])[:, :, 0]
    variance = np.einsum("lti,lti->lt", future @ fits.covariance, future) + (RATE_DOUBT * (mean - mean[:, :1])) ** 2
    is_growing = np.tile(np.repeat(np.arange(len(SHAPES)) < len(GROWING), ONSETS), 2)[:, None]
    reached = np.maximum.accumulate(_normal_cdf((mean - 1) / np.sqrt(variance + LEVEL_DOUBT**2)), axis=1)
    # What stands still near the limit is not on its way there.
    return fits.chance @ np.where(is_growing, reached, reached - reached[:, :1])


def _terms(times: Floats, onsets: Floats, flight: float) -> Floats:
    """Laws × times × (1, t, shape). The laws are each shape at each of its onsets, without wear and then with it.

    `flight` is the usual time from one point to the next.
    """
    grown = np.maximum(1 + times / np.maximum(-onsets[:, :, None], 1e-6), 0)
    terms = np.ones((2, *grown.shape, 3))
    flights = -onsets[:, :, None] / flight
    terms[..., SLOPE] = 1 + times
    terms[..., SIZE] = [course(x, age) for (_, course), x, age in zip(SHAPES, grown, flights, strict=True)]
    return terms.reshape(-1, len(times), 3)


def _odds(onsets: Floats, first: float, flight: float, sudden: bool) -> Floats:
    """Each law's prior odds. An onset stands for the time around it, and the first for all time before."""
    spans = np.gradient(onsets, axis=1) + 1e-9
    spans[:, 0] += EARLY * (onsets[:, 0] == first)
    spans[: len(GROWING)] *= np.clip(-onsets[: len(GROWING)] / (YOUNG_FLIGHTS * flight), 1e-3, 1) ** 2
    spans[len(GROWING)] *= SUDDEN_ODDS if sudden else 1
    return np.outer([1 - WEAR, WEAR], spans * [[odds] for odds, _ in SHAPES]).ravel()


def _refined(coarse: Floats, chance: Floats) -> Floats:
    """For each shape, onsets across the stretch of the coarse ones that fit at all."""
    chance = chance.reshape(2, len(SHAPES), ONSETS).sum(axis=0)
    fitting = chance >= 1e-5 * chance.max(axis=1, keepdims=True)
    first, last = fitting.argmax(axis=1), ONSETS - 1 - fitting[:, ::-1].argmax(axis=1)
    places = np.linspace(np.maximum(first - 1, 0), np.minimum(last + 1, ONSETS - 1), ONSETS, axis=1)
    return np.interp(places, np.arange(ONSETS), coarse)


def _exponential(x: Floats, rate: float) -> Floats:
    return np.expm1(np.minimum(rate * x, 30)) / math.expm1(rate)


def _fit(terms: Floats, values: Floats, weights: Floats, odds: Floats) -> _Fits:
    """Each law's posterior, by weighted least squares with normal priors. Its chance is odds × evidence."""
    wear_sd = np.repeat([1e-4, WEAR_SD], len(terms) // 2)
    weighted = terms.transpose(0, 2, 1) * weights
    precision, score = weighted @ terms, weighted @ values
    precision[:, SLOPE, SLOPE] += wear_sd**-2
    precision[:, [OFFSET, SIZE], [OFFSET, SIZE]] += 1.0  # offset and size are of the order of the limit
    covariance = np.linalg.inv(precision).astype(np.float64, copy=False)
    mean = (covariance @ score[:, :, None])[:, :, 0]
    evidence = np.log(odds / wear_sd) + ((mean * score).sum(axis=1) - np.linalg.slogdet(precision)[1]) / 2
    chance = np.exp(evidence - evidence.max())
    return _Fits(chance / chance.sum(), mean, covariance, (terms @ mean[:, :, None])[:, :, 0])


def _scatter(values: Floats) -> float:
    """The sd of white noise on a smooth curve, from second differences; the largest tenth are steps and outliers."""
    bends = np.sort(np.abs(np.diff(values, 2)))
    return float(bends[: int(KEPT_BENDS * len(bends))].mean() / (MEAN_KEPT_BEND * np.sqrt(6)))


def _without_outliers(values: Floats, noise: float) -> Floats:
    """Pull in a point that stands far from both its neighbours. The last may be news, and stays."""
    before, after = np.append(values[1], values[:-2]), values[1:]
    low, high = np.minimum(before, after), np.maximum(before, after)
    far = (values[:-1] < low - OUTLIER_SIGMAS * noise) | (values[:-1] > high + OUTLIER_SIGMAS * noise)
    return np.append(np.where(far, (low + high) / 2, values[:-1]), values[-1])


def _thinned(times: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
    """Means of neighbouring points, and how many each stands for."""
    spare = max(len(times) - MOST_POINTS, 0)
    back = np.arange(min(len(times), MOST_POINTS), 0, -1)
    firsts = len(times) - back - np.round(spare * (back / back[0]) ** 3).astype(int)
    counts = np.diff(firsts, append=len(times)).astype(float)
    return np.add.reduceat(times, firsts) / counts, np.add.reduceat(values, firsts) / counts, counts


def _normal_cdf(z: Floats) -> Floats:
    """Within 0.0002 (Page, 1977); numpy has no erf."""
    return 0.5 + 0.5 * np.tanh(0.7988 * z * (1 + 0.04417 * z * z))
