"""Take out of a series what load, weather and other given conditions do to it, as learned from its healthy rows.

The effect is a ridge regression on straight terms and, where held-out rows bear them out, on products, bends and bumps.
Rows are held out in long runs, since neighbours share their noise. Each healthy row is then corrected by a fit that
never saw its run, so the healthy noise includes the errors that the fit will make later.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.fitting import squared_distances, without_each
from turbotrend.core.numbers import SIGMAS_OF_90_PERCENT

MOST_CONDITIONS = 20
ROWS_A_TERM = 5  # the fewest healthy rows for each term of a fit
MOST_FITTED = 30_000  # rows; more are thinned evenly
RUNS = 10
KNOTS = np.linspace(0.04, 0.96, 12)  # the quantiles of a condition at which its effect may bend
BUMPS = 60
RIDGES = (1e-7, 1e-5, 1e-3, 1e-1)  # a row, on all terms but the straight ones
WILD_SIGMAS = 5.0  # σ; a larger error pulls on the fit no more than this
REACH = 2.0  # a row is covered if the fit's variance there is within this many times that at the healthy rows' edge
EDGE = 0.99  # the quantile of that variance which marks the edge
EXACT = 1e-5  # of a series' σ; smaller errors are those of arithmetic
CHUNK = 10_000  # rows


class CorrectedSeries(NamedTuple):
    values: Floats  # NaN where a condition is missing, or the healthy rows don't cover the conditions
    fit_variance: float  # at the edge of what they cover, over the noise's. A plant that stays there keeps that error


@dataclass(frozen=True)
class GivenTerms:
    """The given columns of a table, and the terms that are made of them."""

    points: Floats  # rows × conditions, in σ of the healthy rows; NaN where one is missing or wild
    learn: int
    knots: list[Floats]  # by condition
    bumps: Floats  # their centres × conditions

    @classmethod
    def of(cls, given: Floats, learn: int) -> "GivenTerms":
        """`given` is rows × conditions, and has a whole row among the first `learn`, which are healthy."""
        is_missing = np.asarray(~np.isfinite(given).all(axis=1))
        healthy = given[:learn][~is_missing[:learn]]
        # Beyond these lie dropouts and slips of the pen. A condition that never changed has no known effect.
        low, high = np.quantile(healthy, [0.02, 0.98], axis=0, method="nearest")
        is_wild = ((given < low - 2 * (high - low)) | (given > high + 2 * (high - low))).any(axis=1)
        varies, usual = high > low, healthy.clip(low, high)
        points = (given[:, varies] - usual.mean(axis=0)[varies]) / usual.std(axis=0)[varies]
        points = np.where((is_missing | is_wild)[:, None], np.nan, points if varies.any() else 0.0 * given[:, :1])
        known = points[:learn][np.isfinite(points[:learn, 0])]
        if not len(known):
            return cls(points, learn, [], known)
        knots = [np.unique(np.quantile(column, KNOTS, method="nearest")) for column in known.T]
        bumps = known[np.random.default_rng(0).permutation(len(known))[:BUMPS]]
        return cls(points, learn, knots, bumps)

    @property
    def fewest_rows(self) -> int:
        """The healthy rows that a straight fit needs."""
        return ROWS_A_TERM * self._sizes[0]

    @property
    def _sizes(self) -> list[int]:
        """The number of terms up to the end of each kind: straight, products, bends and bumps."""
        count = self.points.shape[1]
        kinds = [1 + count, count * (count + 1) // 2, sum(map(len, self.knots)), len(self.bumps)]
        return [int(size) for size in np.cumsum(kinds)]

    def _terms(self, rows: Ints, size: int) -> Floats:
        """Rows × the first `size` terms."""
        points = self.points[rows]
        terms = [np.ones((len(rows), 1)), points]
        if size > self._sizes[0]:
            first, second = np.triu_indices(points.shape[1])
            terms.append(points[:, first] * points[:, second])
        if size > self._sizes[1]:
            terms += [np.abs(column[:, None] - knots) for column, knots in zip(points.T, self.knots, strict=True)]
        if size > self._sizes[2]:
            terms.append(np.exp(-squared_distances(points, self.bumps) / points.shape[1]))
        return np.hstack(terms)

    def corrected(self, values: Floats) -> CorrectedSeries:
        """The series as it would read in the healthy rows' mean conditions; all NaN if too few of those are whole."""
        corrected = np.full(len(values), np.nan)
        rows = np.flatnonzero(np.isfinite(values) & np.isfinite(self.points[:, 0]))
        healthy, later = rows[rows < self.learn], rows[rows >= self.learn]
        if len(healthy) < self.fewest_rows:
            return CorrectedSeries(corrected, 0.0)
        runs = np.array_split(healthy, RUNS)
        fits, level, spread = self._fit(values, [run[:: 1 + len(healthy) // MOST_FITTED] for run in runs])
        for fit, run in zip(fits, [*runs, later], strict=True):
            for chunk in np.array_split(run, 1 + len(run) // CHUNK):
                terms = self._terms(chunk, len(fit.weights))
                errors = values[chunk] - level - terms @ fit.weights
                errors[np.abs(errors) < EXACT * spread] = 0
                corrected[chunk] = np.where(fit.covers(terms), level + errors, np.nan)
        return CorrectedSeries(corrected, fits[-1].edge)

    def _fit(self, values: Floats, runs: list[Ints]) -> tuple[list["_Effect"], float, float]:
        """The best fit without each run, and then with all; and the healthy level and σ."""
        rows = np.concatenate(runs)
        sizes = [size for size in self._sizes if ROWS_A_TERM * size <= len(rows)]
        sums = _RunSums(self._terms(rows, sizes[-1]), [len(run) for run in runs], sizes[0])
        # Spikes would bend the fit, so each value is drawn to within WILD_SIGMAS σ of the fit before.
        median = float(np.median(values[rows]))
        measured = values[rows] - median
        reach = 2 * WILD_SIGMAS * np.quantile(np.abs(measured), 0.98)
        targets = measured.clip(-reach, reach)
        for _ in range(3):
            fitted = sums.terms @ sums.weights(targets, sizes[-1], RIDGES[1])[-1]
            reach = WILD_SIGMAS * np.quantile(np.abs(measured - fitted), 0.9) / SIGMAS_OF_90_PERCENT
            targets = measured.clip(fitted - reach, fitted + reach)
        level, targets = median + targets.mean(), targets - targets.mean()
        choices = [(sizes[0], 0.0), *product(sizes[1:], RIDGES)]
        size, ridge = min(choices, key=lambda choice: sums.held_out_error(targets, *choice))
        return list(sums.effects(targets, size, ridge)), float(level), float(targets.std())


@dataclass(frozen=True)
class _Effect:
    weights: Floats
    inverse: Floats  # of the normal equations' matrix
    edge: float

    def covers(self, terms: Floats) -> Bools:
        return _leverages(terms, self.inverse) <= REACH * self.edge


def _leverages(terms: Floats, inverse: Floats) -> Floats:
    """The variance of the fit at each row, over that of the noise."""
    return np.asarray(((terms @ inverse) * terms).sum(axis=1))


class _RunSums:
    """The normal equations without each run of rows in turn, and last with all of them."""

    def __init__(self, terms: Floats, lengths: list[int], straight: int) -> None:
        self.terms, self._straight = terms, straight
        self._runs = [slice(*ends) for ends in pairwise(np.cumsum([0, *lengths]))]
        self._grams = without_each(np.array([terms[run].T @ terms[run] for run in self._runs]))

    def _matrices(self, size: int, ridge: float) -> Floats:
        penalties = len(self.terms) * (ridge * (np.arange(size) >= self._straight) + 1e-10)
        return np.asarray(self._grams[:, :size, :size] + np.diag(penalties))

    def weights(self, targets: Floats, size: int, ridge: float) -> Floats:
        moments = without_each(np.array([targets[run] @ self.terms[run, :size] for run in self._runs]))
        return np.asarray(np.linalg.solve(self._matrices(size, ridge), moments[:, :, None])[:, :, 0], float)

    def held_out_error(self, targets: Floats, size: int, ridge: float) -> float:
        """The mean absolute error. A mean square would be ruled by the few rows far outside their fit's conditions."""
        fits = zip(self._runs, self.weights(targets, size, ridge), strict=False)
        errors = (np.abs(targets[run] - self.terms[run, :size] @ weights).sum() for run, weights in fits)
        return float(sum(errors)) / len(targets)

    def effects(self, targets: Floats, size: int, ridge: float) -> Iterator[_Effect]:
        inverses = np.linalg.inv(self._matrices(size, ridge))
        edge = float(np.quantile(_leverages(self.terms[:, :size], inverses[-1]), EDGE))
        for weights, inverse in zip(self.weights(targets, size, ridge), inverses, strict=True):
            yield _Effect(weights, inverse, edge)
