"""From units' raw measurements to the few numbers that tell of their remaining life."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.fitting import squared_distances

MOST_CENTRES = 40  # operating points around which a measurement's dependence on them may bend
MOST_TRENDS = 5
CARRY = 0.8  # the share of the row before that is taken from each, to cancel wear
ROWS_A_CENTRE, CENTRES_APART = 100, 0.1  # the least for each centre; and their least squared distance, in σ²
LEAST_STRENGTH = 1.1  # a trend's variance, over that of its noise
SPIKE_RANGES = 2  # a lone value is a spike beyond so many times the usual range from its middle
FILLING_SWEEPS = 4
EVEN_RISE = 3  # σ: a feature is near linear in a rise up to this, and logarithmic beyond
SCALES = (0.02, 0.05, 0.1, 0.17, 0.27, 0.4, 0.6, 100)  # of the moving averages, as shares of a typical life
EARLY = 0.15  # the share of a typical life that shows how a unit was built


class Histories(NamedTuple):
    """Units' rows, unit after unit and each in order of cycle. NaN is a missing value."""

    starts: Ints  # each unit's first row, and then the number of rows
    cycles: Floats
    conditions: Floats  # rows × columns that describe the operating point
    measurements: Floats  # rows × columns

    @property
    def units(self) -> Ints:
        """Each row's unit, counted from 0."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    @property
    def lasts(self) -> Ints:
        return self.starts[1:] - 1

    @property
    def ages(self) -> Floats:
        """Cycles since each unit's first row."""
        return self.cycles - self.cycles[self.starts[:-1]][self.units]


@dataclass(frozen=True)
class Standardiser:
    """Takes out what the operating point does to each measurement's level, and scales what is left."""

    middle: Floats  # of the conditions
    spread: Floats
    centres: Floats
    levels: Floats  # weights of `_basis`, for each measurement
    scales: Floats

    @classmethod
    def learn(cls, history: Histories) -> "Standardiser":
        middle = np.nanmean(history.conditions, axis=0)
        spread = np.nanstd(history.conditions, axis=0) + 1e-12
        points = (history.conditions - middle) / spread
        known = np.isfinite(points).all(axis=1)
        points = points[known]
        measurements = _despiked(history.measurements, history.measurements)[known]
        centres = _covering_points(points, min(MOST_CENTRES, len(points) // ROWS_A_CENTRE))
        basis = _basis(points, centres)
        # Wear changes little from one row to the next, so near-differences show the operating point's part alone.
        levels = _regress(basis[1:] - CARRY * basis[:-1], measurements[1:] - CARRY * measurements[:-1])
        # A measurement that the operating point explains entirely leaves only rounding, which must not be magnified.
        scales = np.nanstd(measurements - basis @ levels, axis=0) + 1e-4 * np.nanstd(measurements, axis=0) + 1e-150
        return cls(middle, spread, centres, levels, scales)

    def __call__(self, units: Histories) -> Floats:
        basis = _basis((units.conditions - self.middle) / self.spread, self.centres)
        return (units.measurements - basis @ self.levels) / self.scales


def _covering_points(points: Floats, count: int) -> Floats:
    """Points that cover the rest: each is the farthest from those before. Distinct regimes get one each."""
    chosen, distance = [0], np.full(len(points), np.inf)
    while len(chosen) < count:
        distance = np.minimum(distance, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
        if distance.max() < CENTRES_APART:
            break
        chosen.append(int(distance.argmax()))
    return points[chosen]


def _basis(points: Floats, centres: Floats) -> Floats:
    """Points × terms: a constant, each condition, and a Gaussian bump at each of the `centres`."""
    squares = squared_distances(points, centres)
    return np.column_stack([np.ones(len(points)), points, np.exp(-squares / (2 * max(1, points.shape[1])))])


def _regress(basis: Floats, targets: Floats) -> Floats:
    """Least squares for each column, over the rows where it is known."""
    gram, weights = basis.T @ basis, []
    penalty = 1e-10 * len(basis) * np.eye(len(gram))
    for target in targets.T:
        missing = basis[np.isnan(target)]
        weights.append(np.linalg.solve(gram - missing.T @ missing + penalty, np.nan_to_num(target) @ basis))
    return np.array(weights).T


def standardised(history: Histories, current: Histories) -> tuple[Floats, Floats]:
    """For both, rows × measurements, without the operating point's part, wild values or gaps."""
    standardise = Standardiser.learn(history)
    past, now = standardise(history), standardise(current)
    past, now = _despiked(past, past), _despiked(now, past)
    identity = np.eye(past.shape[1])
    covariance = np.atleast_2d(np.cov(_carried_forward(history, past).T))
    precision = np.linalg.inv(covariance + 1e-3 * identity).astype(np.float64)
    return _filled(history, past, precision), _filled(current, now, precision)


def trends(history: Histories, past: Floats, now: Floats) -> tuple[Floats, Floats]:
    """For both sets of standardised readings, rows × trends, the strongest first, in units of their noise.

    A trend is a mixture of measurements that moves much over the fleet's lives against its noise from row to row (a
    maximum autocorrelation factor). Each way of failing gets one, and so do the ways in which new units differ.
    """
    identity = np.eye(past.shape[1])
    steps = np.delete(np.diff(past, axis=0), history.lasts[:-1], axis=0)
    whiten = np.linalg.inv(np.linalg.cholesky(steps.T @ steps / (2 * len(steps)) + 1e-4 * identity))
    strengths, directions = np.linalg.eigh(whiten @ np.atleast_2d(np.cov(past.T)) @ whiten.T)
    mixtures = whiten.T @ directions[:, ::-1][:, : np.clip((strengths > LEAST_STRENGTH).sum(), 1, MOST_TRENDS)]
    return past @ mixtures, now @ mixtures


def _despiked(values: Floats, usual: Floats) -> Floats:
    """The values with NaN for lone ones that lie far outside the `usual`, such as mistyped measurements."""
    low, high = np.nanquantile(usual[:: 1 + len(usual) // 20_000], [0.03, 0.97], axis=0)
    far = np.pad((high > low) & (abs(values - (low + high) / 2) > SPIKE_RANGES * (high - low)), [(1, 1), (0, 0)])
    return np.where(far[1:-1] & ~far[:-2] & ~far[2:], np.nan, values)


def _carried_forward(units: Histories, values: Floats) -> Floats:
    """The values with each gap holding its unit's value before, or 0 where there is none."""
    rows = np.arange(len(values))[:, None]
    source = np.maximum.accumulate(np.where(np.isnan(values), units.starts[units.units][:, None], rows), axis=0)
    return np.nan_to_num(np.take_along_axis(values, source, axis=0))


def _filled(units: Histories, values: Floats, precision: Floats) -> Floats:
    """The values with each gap holding what its row's others suggest, so that a dead sensor hides no wear."""
    gaps: Bools = np.isnan(values) & np.isfinite(values).any(axis=1, keepdims=True)
    values = _carried_forward(units, values)
    for _ in range(FILLING_SWEEPS):  # Gauss–Seidel sweeps toward the conditional mean
        for column in np.flatnonzero(gaps.any(axis=0)):
            rows = gaps[:, column]
            values[rows, column] -= values[rows] @ precision[column] / precision[column, column]
    return values


def features(units: Histories, trends: Floats, rows: Ints, spans: Floats, life: float) -> Floats:
    """What can be known at each of `rows` from its last `spans` cycles, where `life` is a typical life.

    The columns: how far the unit has moved since its early days, at several time scales; its cycle and the span seen;
    and for each trend its early level, and its rise since at those scales.
    """
    ages = units.ages
    spans = np.minimum(spans, ages[rows])
    # One rising axis through all the units, on which a window is a binary search.
    axis = ages + units.units * (ages.max() + 1)
    totals = np.vstack([np.zeros(trends.shape[1]), np.cumsum(trends, axis=0)])

    def mean(begin: Ints, end: Ints) -> Floats:
        return np.asarray((totals[end] - totals[begin]) / (end - begin)[:, None])

    def back(cycles: Floats | float) -> Ints:
        return np.asarray(np.searchsorted(axis, axis[rows] - np.minimum(cycles, spans) - 1e-6))

    first = back(spans)
    early = mean(first, np.minimum(np.searchsorted(axis, axis[first] + EARLY * life, "right"), rows + 1))
    rises = np.stack([mean(back(scale * life), rows + 1) - early for scale in SCALES], axis=2)
    # The first few standard deviations of a rise tell the most: late in life, everything is large.
    distance = np.arcsinh(np.linalg.norm(rises, axis=1) / EVEN_RISE)
    rises = np.arcsinh(rises / EVEN_RISE)
    each = np.concatenate([early[:, :, None], rises], axis=2).reshape(len(rows), -1)
    return np.column_stack([distance, units.cycles[rows], axis[rows] - axis[first], each])


def selections(width: int) -> list[Bools]:
    """The sets of features worth trying, from the distance alone to all of them.

    The distance serves for every way of failing. It takes more histories to learn what the rest mean.
    """
    distances, of_a_trend = len(SCALES), len(SCALES) + 1
    with_age = distances + 2  # the cycle and the span seen
    return [np.arange(width) < count for count in (distances, *range(with_age, width + 1, of_a_trend))]
