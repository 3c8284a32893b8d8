"""Learn a series' healthy noise: its memory, its tails and its steps, and how well the healthy rows pin them down.

Missing values are passed over, as if the samples on either side were neighbours. The same happens while watching.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from turbotrend.core.arrays import Floats, Records
from turbotrend.core.compiled import kernel
from turbotrend.core.errors import InputError
from turbotrend.detect.scoring import LARGEST, MAX_ORDER, TRACKER, replay, table_innovations
from turbotrend.detect.wander import MEMORY, unseen_level_variance

MIN_SAMPLES = 10
SCORE_LIMIT = 3.7  # σ: no score is larger
SLOW_SPANS = (8, 32, 128)  # samples; a mean over one of these carries wander that is too slow for the lags
SLOW_REACH = 4.0  # σ of the series: the most that one sample pulls on a slow mean
FIT_LIMIT = 6.0  # σ of the series: samples are clipped to this before a fit
CAUTION_GAIN_ERROR = 0.35  # a gain error beyond which the healthy rows hold hardly any independent samples
BOUNDED_GAIN_ERROR = 0.15  # and one beyond which the samples are also held near their healthy level:
BOUND = 12.0  # within this many σ of the series
# A series' gain is 1 − Σ weights: the share of a lasting shift that its innovations show.
WHITE_GAIN = 0.65  # short white noise seldom has a lower gain, so one that is lower shows memory
DICKEY_FULLER = 20.0  # gain × samples, which a random walk passes once in a hundred times (Dickey and Fuller, 1979)
UNPROVEN_GAIN = 0.06  # the most that is believed of a series that shows memory, and has not been seen to forget
SAMPLES_A_LAG, SAMPLES_A_SPAN = 20, 15  # the fewest for each lag, and for each sample of a slow mean's span
HANNAN_QUINN = 2.5  # the penalty of a term, times ln(ln n) / n
CHUNK = 50_000  # rows
SIGMAS_OF_80_PERCENT = 1.2816  # 80 % of normal noise lies within this many σ of its mean

_NORMAL = np.linspace(-4, 4, 161)
_NORMAL_CDF = np.array([NormalDist().cdf(x) for x in _NORMAL])
_TABLE = table_innovations()


class Autoregression(NamedTuple):
    lag_weights: Floats
    slow_weight: float
    slow_rate: float
    gain_error: float  # the relative error of 1 − Σ weights, which scales every slow statistic


@dataclass(frozen=True, eq=False)
class SeriesNoise:
    """What was learned from the healthy rows. Detectors of any method and budget can share it."""

    samples: Floats
    rows: int  # the missing ones too
    spread: float  # σ of the samples, in their own unit, unmoved by spikes
    tracker: Records  # ready for the row after the healthy ones
    scores: Floats  # of the healthy samples
    gain_error: float
    gain: float  # the score of a lasting shift of one σ
    level_error: float  # in scores: how far a healthy level may later lie from the learned one

    @property
    def centre(self) -> float:
        return float(self.tracker["centre"][0])

    @property
    def standardised(self) -> Floats:
        return ((self.samples - self.centre) / self.spread).clip(-FIT_LIMIT, FIT_LIMIT)

    @property
    def caution(self) -> str | None:
        """What the user should know about a test that rests on these rows."""
        if not self.spread:
            return "the healthy rows are all equal, so any lasting change is an alarm"
        if self.gain_error > CAUTION_GAIN_ERROR:
            return (
                "the healthy rows drift or wander too slowly for their number, so small trends will be missed and "
                "false alarms may come more often than asked: learn from more rows"
            )
        return None

    @classmethod
    def learn(cls, healthy: ArrayLike, level_variance: float = 0.0) -> "SeriesNoise":
        """Learn from the healthy rows, in which NaN is a missing value.

        `level_variance`, over the series' own, is that of an error which later rows may have and these lack.
        """
        rows = as_series(healthy)
        samples = rows[np.isfinite(rows)]
        if len(samples) < MIN_SAMPLES:
            raise InputError(f"Learning needs at least {MIN_SAMPLES} healthy readings, and there are {len(samples)}.")
        levels = np.sort(samples)
        median = levels[len(levels) // 2]
        steps = np.diff(levels)
        steps = steps[steps > 1e-13 * abs(median)]  # anything finer is the rounding of arithmetic
        if not len(steps):
            return cls._constant(samples, len(rows), median)
        resolution = float(steps.min())
        spread = max(_sigma(samples - median), resolution / 2)
        tracker, innovations, gain_error = _whiten(samples, median, spread, resolution)
        table = _score_table(innovations, resolution / tracker["unit"][0])
        scores = np.interp(innovations, _TABLE, table)
        mean, deviation = scores.mean(), scores.std() or 1.0
        tracker["scores"], tracker["row"] = (table - mean) / deviation, len(rows)
        scores = (scores - mean) / deviation
        gain = (1 - tracker["lag_weights"].sum() - tracker["slow_weight"][0]) * spread / tracker["unit"][0]
        level_error = math.sqrt(1 / len(samples) + unseen_level_variance(scores, gain) + gain**2 * level_variance)
        return cls(samples, len(rows), spread, tracker, scores, gain_error, gain, level_error)

    @classmethod
    def _constant(cls, samples: Floats, rows: int, level: float) -> "SeriesNoise":
        """With no noise to measure, every other value is an outlier: one is forgiven, and a few in a row are not."""
        unit = 1e-11 * abs(level) or 1e-11
        tracker = _tracker(len(samples), level, unit, Autoregression(np.zeros(0), 0.0, 0.0, 0.0), 0.0)
        tracker["scores"], tracker["row"] = _TABLE.clip(-SCORE_LIMIT / 2, SCORE_LIMIT / 2), rows
        tracker["count"] = len(samples)
        return cls(samples, rows, 0.0, tracker, np.zeros(len(samples)), 0.0, 1.0, 1 / math.sqrt(len(samples)))


def as_series(values: ArrayLike) -> Floats:
    try:
        series = np.require(values, float, ["C", "W"])
    except (TypeError, ValueError) as error:
        raise InputError(f"A series must be numbers, with NaN for what is missing: {error}") from error
    if series.ndim != 1:
        raise InputError(f"A series has one dimension, and this has {series.ndim}.")
    return np.asarray(series)


def _sigma(deviations: Floats) -> float:
    """The standard deviation of normal noise, whatever the worst fifth does."""
    rank = int(0.8 * len(deviations))
    return float(np.partition(np.abs(deviations), rank)[rank]) / SIGMAS_OF_80_PERCENT


def _tracker(healthy: int, centre: float, unit: float, model: Autoregression, slow_reach: float) -> Records:
    tracker = np.zeros(1, TRACKER)
    tracker["healthy"], tracker["centre"], tracker["unit"], tracker["bound"] = healthy, centre, unit, math.inf
    tracker["order"], tracker["lag_weights"][0, : len(model.lag_weights)] = len(model.lag_weights), model.lag_weights
    tracker["slow_weight"], tracker["slow_rate"], tracker["slow_reach"] = model.slow_weight, model.slow_rate, slow_reach
    return tracker


def _whiten(samples: Floats, median: float, spread: float, resolution: float) -> tuple[Records, Floats, float]:
    """Fit the autoregression, take out the spikes that it reveals, and fit again."""
    cleaned = samples
    innovations, values = np.empty(len(samples)), np.empty(len(samples))
    for _ in range(3):
        limit = FIT_LIMIT * spread
        clipped = (cleaned - median).clip(-limit, limit)
        centre = median + clipped.mean()
        model, residuals = _fit((clipped - clipped.mean()) / spread)
        unit = max(_sigma(residuals) * spread, resolution / 2, spread / math.sqrt(LARGEST))
        tracker = _tracker(len(samples), centre, unit, model, SLOW_REACH * spread / unit)
        replay(tracker, samples, innovations, values)
        if np.abs(centre + unit * values - cleaned).max() < unit:
            break
        cleaned = centre + unit * values
    if model.gain_error > BOUNDED_GAIN_ERROR:  # such a model can explain any smooth drift away
        unseen = math.sqrt(max(2 * MEMORY / len(samples), 1))  # a wander's spread grows as the root of the time
        tracker["bound"] = max(BOUND * unseen * spread / unit, 2 * np.abs(values).max())
    return tracker, innovations[len(model.lag_weights) :], model.gain_error


def _fit(series: Floats) -> tuple[Autoregression, Floats]:
    """The lags and the slow mean that Hannan and Quinn's criterion prefers, and their residuals.

    One lag always stays: a short series can't prove that the noise has no memory, and that uncertainty must be counted.
    """
    most = min(MAX_ORDER, max(1, len(series) // SAMPLES_A_LAG))
    spans = [span for span in SLOW_SPANS if SAMPLES_A_SPAN * span <= len(series)]
    slow = np.empty((len(spans), len(series)))
    for mean, span in zip(slow, spans, strict=True):
        _slow_mean(series, 1 / span, mean)
    lags = sliding_window_view(series, most + 1)[:, ::-1]  # column 0 is the value to predict
    count = len(lags)
    products = 1e-10 * count * np.eye(most + 1 + len(spans))
    for start in range(0, count, CHUNK):
        chunk = np.hstack([lags[start : start + CHUNK], slow[:, most + start : most + start + CHUNK].T])
        products += chunk.T @ chunk

    terms = _best_terms(products, count, most)
    inverse = np.linalg.inv(products[np.ix_(terms, terms)])
    weights = inverse @ products[terms, 0]
    weights *= (1 - 1 / count) / max(weights.sum(), 1 - 1 / count)  # a model that never forgets would hide any drift
    gain = 1 - weights.sum()
    if UNPROVEN_GAIN < gain < min(WHITE_GAIN, DICKEY_FULLER / count):
        weights[0] += gain - UNPROVEN_GAIN
    residuals = series[most:].copy()
    for term, weight in zip(terms, weights, strict=True):
        residuals -= weight * (lags[:, term] if term <= most else slow[term - most - 1, most:])
    gain_error = math.sqrt(max(residuals.var() * inverse.sum(), 0)) / gain
    if terms[-1] <= most:
        return Autoregression(weights, 0.0, 0.0, gain_error), residuals
    return Autoregression(weights[:-1], weights[-1], 1 / spans[terms[-1] - most - 1], gain_error), residuals


def _best_terms(products: Floats, count: int, most: int) -> list[int]:
    """The columns of `products` to predict by: the first few lags, and at most one slow mean.

    `products` are sums over `count` samples. Its column 0 is the value, 1 to `most` its lags, and the rest slow means.
    """
    slow_means = len(products) - most - 1
    penalty = HANNAN_QUINN * math.log(math.log(count)) / count
    best, terms = math.inf, [1]
    for extra in [[], *([most + 1 + j] for j in range(slow_means))]:
        columns = [*extra, *range(1, most + 1), 0]
        # The last row of Cholesky's factor has what each further column explains of the value.
        explained = np.linalg.cholesky(products[np.ix_(columns, columns)])[-1, :-1] ** 2
        costs = np.log(np.maximum(products[0, 0] - explained.cumsum(), 1e-300))
        costs = (costs + penalty * np.arange(len(extra), len(extra) + len(costs)))[len(extra) :]
        tried = [*range(1, costs.argmin() + 2), *extra]
        # Wander gives the slow mean a positive weight. A negative one comes from centring a short series.
        is_artefact = extra and np.linalg.solve(products[np.ix_(tried, tried)], products[tried, 0])[-1] < 0
        if costs.min() < best and not is_artefact:
            best, terms = costs.min(), tried
    return terms


@kernel
def _slow_mean(series: Floats, rate: float, means: Floats) -> None:
    mean = 0.0
    for i in range(len(series)):
        means[i] = mean
        mean += rate * min(max(series[i] - mean, -SLOW_REACH), SLOW_REACH)


def _score_table(innovations: Floats, resolution: float) -> Floats:
    """Normal scores: each innovation maps to the normal deviate of its rank, which tames any tail or skew.

    Ranks are blurred over at least one step of a coarse sensor, or they would magnify the differences between ties.
    """
    count = len(innovations)
    blur = max(resolution, 2.5 * count**-0.2)
    ordered = np.sort(innovations.clip(_TABLE[0], _TABLE[-1]))
    edges = _TABLE + np.array([[blur], [-blur]])
    below = ordered.searchsorted(edges)
    areas = below * edges - np.append(0, ordered.cumsum())[below]  # under the count of innovations below each edge
    ranks = ((areas[0] - areas[1]) / (2 * blur)).round(4)  # so that equal ranks are exactly equal
    scores: Floats = np.interp((ranks + 0.5) / (count + 1), _NORMAL_CDF, _NORMAL)
    return scores.clip(-SCORE_LIMIT, SCORE_LIMIT)
