"""Remaining life, learned from units that ran to failure.

Kernel ridge regression maps a unit's features to its life. Its settings are chosen, and its intervals measured, on
units that were held out.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.expert.prognosis.life_features import Histories, features, selections, trends

FEWEST_HISTORIES = 3
MOST_EXAMPLES = 12_000
CENTRES = 300
FOLDS = 10
UNITS_A_STEP = 3  # a richer set of features is tried for each so many histories; with fewer it wins by luck
LUCK = 0.15  # and each feature must lower the held-out error by this share, over the number of histories
SHARPNESS = (0.03, 0.3)  # of the kernel
RIDGES = (0.01, 0.1, 1.0)
TAIL = 0.04  # not 0.05: lives beyond the horizon are easy to bound, and would leave the shorter ones under 90 %
UNFAMILIAR = 2.0  # squared distance from the nearest example: as far as two examples are at random
LATE = 0.1  # a record that begins this share of a life after any in the history has missed its unit's early days


class Lives(NamedTuple):
    """A value for each unit, in cycles."""

    remaining: Floats
    low: Floats  # `low` and `high` bound a 90 % interval
    high: Floats
    unfamiliar: Bools  # unlike anything in the history, so that its interval spans every life
    held_out_rmse: float


def remaining_lives(history: Histories, current: Histories, horizon: float | None = None) -> Lives:
    """The lives left to the `current` units after their last rows. Those beyond `horizon` are given as the horizon."""
    rng = np.random.default_rng(0)
    past, now = trends(history, current)
    life = float(np.median(history.ages[history.lasts]))
    rows = np.sort(rng.permutation(len(past))[:MOST_EXAMPLES])
    lives = np.minimum(history.cycles[history.lasts][history.units] - history.cycles, horizon or np.inf)[rows]

    spans = current.ages[current.lasts]
    late = current.cycles[current.starts[:-1]] > history.cycles[history.starts[:-1]].max() + LATE * life
    results, errors = np.empty((4, len(spans))), []
    for group in (~late, late):
        if group.any():
            # For records that begin late, learn from the histories as seen through windows of the same lengths.
            seen = rng.choice(spans[group], len(rows)) if group is late else history.ages[rows]
            model = _learn(features(history, past, rows, seen, life), lives, history.units[rows], rng)
            results[:, group] = model.forecast(
                features(current, now, current.lasts[group], spans[group], life), horizon
            )
            errors.append(model.rmse)
    return Lives(results[0], results[1], results[2], results[3] > 0, max(errors))


@dataclass(frozen=True)
class _GaussianKernel:
    """Similarity to some examples, in the features that are `used`."""

    used: Bools
    sharpness: float
    middle: Floats
    spread: Floats
    centres: Floats

    @classmethod
    def of(cls, examples: Floats, used: Bools, sharpness: float, centres: Ints) -> "_GaussianKernel":
        points = examples[:, used]
        middle, spread = points.mean(axis=0), (points.std(axis=0) + 1e-9) * np.sqrt(points.shape[1])
        return cls(used, sharpness, middle, spread, (points[centres] - middle) / spread)

    def distances(self, examples: Floats) -> Floats:
        """Squared, to each centre; about 2 between two examples at random."""
        points = (examples[:, self.used] - self.middle) / self.spread
        return np.asarray(
            (points**2).sum(axis=1)[:, None] - 2 * points @ self.centres.T + (self.centres**2).sum(axis=1)
        )

    def __call__(self, examples: Floats) -> Floats:
        return np.exp(-self.sharpness * self.distances(examples))


@dataclass(frozen=True)
class _RidgeModel:
    kernel: _GaussianKernel
    weights: Floats
    lives: Floats  # of the examples
    held_out: Floats  # each example's life, as forecast without its unit
    units: int

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean((self.held_out.clip(0, self.lives.max()) - self.lives) ** 2)))

    def forecast(self, examples: Floats, horizon: float | None) -> tuple[Floats, Floats, Floats, Bools]:
        estimates, longest = self.kernel(examples) @ self.weights + self.lives.mean(), self.lives.max()
        order = np.argsort(self.held_out)
        errors = (self.lives - self.held_out.clip(0, longest))[order]
        # The interval comes from the errors of the held-out forecasts that were most like this one.
        count = min(len(errors), max(len(errors) // 20, 40))
        firsts = (np.searchsorted(self.held_out[order], estimates) - count // 2).clip(0, len(errors) - count)
        windows, places = np.unique(firsts, return_inverse=True)
        bounds = np.array([np.quantile(errors[first : first + count], [TAIL, 1 - TAIL]) for first in windows])
        down, up = bounds[places].T

        remaining, widening = estimates.clip(0, longest), _widening(self.units)
        low, high = remaining + widening * np.minimum(down, 0), remaining + widening * np.maximum(up, 0)
        unfamiliar = self.kernel.distances(examples).min(axis=1) > UNFAMILIAR
        low[unfamiliar], high[unfamiliar] = 0, np.maximum(high[unfamiliar], longest)
        return remaining, low.clip(0), high.clip(0, horizon), unfamiliar


def _widening(units: int) -> float:
    """Few units show too little of the spread: Student's 90 % interval over the normal one, and some more.

    The more is for the units' own mean, and for having chosen the model on the same errors.
    """
    # A series for that ratio, right to 1.2 %: importing scipy for it would add a third to `forecast`'s start-up.
    freedom = units - 1
    return float((1 + 0.926 / freedom + 0.863 / freedom**2 + 0.6 / freedom**3) * (1 + 1 / units))


def _learn(examples: Floats, lives: Floats, units: Ints, rng: np.random.Generator) -> _RidgeModel:
    """The best model, on held-out units, over the features used, the kernel's sharpness and the ridge."""
    centres = rng.permutation(len(lives))[:CENTRES]
    folds = [units % FOLDS == fold for fold in np.unique(units % FOLDS)]
    targets, models = lives - lives.mean(), []
    for used in selections(examples.shape[1])[: 1 + len(np.unique(units)) // UNITS_A_STEP]:
        for sharpness in SHARPNESS:
            kernel = _GaussianKernel.of(examples, used, sharpness, centres)
            similarity = kernel(examples)
            parts = [similarity[fold] for fold in folds]
            grams = np.array([part.T @ part for part in parts])
            moments = np.array([targets[fold] @ part for fold, part in zip(folds, parts, strict=True)])
            grams, moments = _without_each(grams), _without_each(moments)
            for ridge in RIDGES:
                penalty = ridge * similarity[centres] + 1e-7 * np.eye(len(centres))
                weights = np.linalg.solve(grams + penalty, moments[:, :, None])[:, :, 0]
                held_out = np.empty(len(lives))
                for fold, part, own in zip(folds, parts, weights, strict=False):
                    held_out[fold] = part @ own + lives.mean()
                models.append(_RidgeModel(kernel, weights[-1], lives, held_out, len(np.unique(units))))
    return min(models, key=lambda model: model.rmse * (1 + LUCK * model.kernel.used.sum() / model.units))


def _without_each(sums: Floats) -> Floats:
    """The total of the folds' sums with each left out in turn, and last with none left out."""
    total = sums.sum(axis=0, keepdims=True)
    return np.concatenate([total - sums, total])
