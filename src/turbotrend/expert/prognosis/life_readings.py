"""Remaining life from a unit's readings, by kernel ridge regression on their features.

Its settings are chosen, and its intervals measured, on engines that were held out.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.fitting import squared_distances, without_each
from turbotrend.expert.prognosis.life_age import TAIL
from turbotrend.expert.prognosis.life_features import selections

CENTRES = 300  # examples, at which the kernel is centred
FEWEST_ERRORS = 40  # that bound a forecast
FOLDS = 10
ENGINES_A_STEP = 3  # a richer set of features is tried for each so many engines; with fewer it wins by luck
LUCK = 0.15  # and each feature must lower the held-out error by this share, over the number of engines
SHARPNESS = (0.03, 0.3)  # of the kernel
RIDGES = (0.01, 0.1, 1.0)
UNFAMILIAR = 2.0  # squared distance from the nearest example: as far as two examples are at random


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
        middle = points.mean(axis=0)
        spread = (points.std(axis=0) + 1e-9) * np.sqrt(points.shape[1])
        return cls(used, sharpness, middle, spread, (points[centres] - middle) / spread)

    def distances(self, examples: Floats) -> Floats:
        """Squared, to each centre; about 2 between two examples at random."""
        return squared_distances((examples[:, self.used] - self.middle) / self.spread, self.centres)

    def __call__(self, examples: Floats) -> Floats:
        exponents = self.distances(examples)
        exponents *= -self.sharpness
        return np.exp(exponents, out=exponents)


@dataclass(frozen=True)
class ReadingsModel:
    kernel: _GaussianKernel
    weights: Floats
    lives: Floats  # of the examples
    held_out: Floats  # each example's life, as forecast without its engine; it may be below 0
    widening: float  # how much larger than those held out the errors may really be

    @cached_property
    def errors(self) -> Floats:
        return np.asarray(self.lives - self.held_out.clip(0, self.lives.max()))

    def is_unfamiliar(self, examples: Floats) -> Bools:
        return np.asarray(self.kernel.distances(examples).min(axis=1) > UNFAMILIAR)

    def forecast(self, examples: Floats, peers: Bools, share: float) -> Floats:
        """Three rows: the remaining life, and its bounds.

        These come from the errors of the held-out forecasts that were most like each one: that `share` of the `peers`.
        """
        estimates = self.kernel(examples) @ self.weights + self.lives.mean()
        order = np.flatnonzero(peers)[np.argsort(self.held_out[peers])]
        errors = self.errors[order]
        count = min(len(errors), max(int(share * len(errors)), FEWEST_ERRORS))
        firsts = (np.searchsorted(self.held_out[order], estimates) - count // 2).clip(0, len(errors) - count)
        windows, places = np.unique(firsts, return_inverse=True)
        bounds = np.array([np.quantile(errors[first : first + count], [TAIL, 1 - TAIL]) for first in windows])
        down, up = self.widening * bounds[places].T
        remaining = estimates.clip(0, self.lives.max())
        return np.array([remaining, (remaining + np.minimum(down, 0)).clip(0), remaining + np.maximum(up, 0)])


def folds_of(engines: Ints) -> list[Bools]:
    """The examples to hold out together."""
    folds = np.unique(engines, return_inverse=True)[1] % FOLDS
    return [folds == fold for fold in range(folds.max() + 1)]


def _widening(engines: int) -> float:
    """The factor by which intervals widen, since few engines show too little of the spread.

    It is Student's 90 % interval over the normal one, and some more: for the error of their mean, and for having chosen
    the model on the same errors.
    """
    # A series for that ratio, right to 1.2 %: importing scipy for it would add a third to `forecast`'s start-up.
    freedom = max(engines - 1, 2)  # with two engines, their several lives count for something
    return float((1 + 0.926 / freedom + 0.863 / freedom**2 + 0.6 / freedom**3) * (1 + 1 / engines))


def learn_readings(
    examples: Floats, lives: Floats, engines: Ints, rng: np.random.Generator
) -> tuple[ReadingsModel, Floats]:
    """The best model, on held-out engines, over the features used, the kernel's sharpness and the ridge.

    With it, each example's error when its engine had no part in that choice either.
    """
    centres = rng.permutation(len(lives))[:CENTRES]
    folds, count = folds_of(engines), len(np.unique(engines))
    targets, models = lives - lives.mean(), []
    for used in selections(examples.shape[1])[: 1 + count // ENGINES_A_STEP]:
        for sharpness in SHARPNESS:
            kernel = _GaussianKernel.of(examples, used, sharpness, centres)
            similarity = kernel(examples)
            parts = [similarity[fold] for fold in folds]
            grams = np.array([part.T @ part for part in parts])
            moments = np.array([targets[fold] @ part for fold, part in zip(folds, parts, strict=True)])
            grams, moments = without_each(grams), without_each(moments)
            for ridge in RIDGES:
                penalty = ridge * similarity[centres] + 1e-7 * np.eye(len(centres))
                weights = np.linalg.solve(grams + penalty, moments[:, :, None])[:, :, 0]
                held_out = np.empty(len(lives))
                for fold, part, without_fold in zip(folds, parts, weights, strict=False):
                    held_out[fold] = part @ without_fold + lives.mean()
                models.append(ReadingsModel(kernel, weights[-1], lives, held_out, _widening(count)))
    handicaps = np.array([1 + LUCK * model.kernel.used.sum() / count for model in models])
    squares = without_each(np.array([[np.sum(model.errors[fold] ** 2) for model in models] for fold in folds]))
    *rivals, best = (models[place] for place in (np.sqrt(squares.clip(0)) * handicaps).argmin(axis=1))
    # The best of many is partly lucky, so each fold is also forecast by the model that the other folds would choose.
    fair_errors = np.empty(len(lives))
    for fold, rival in zip(folds, rivals, strict=True):
        fair_errors[fold] = rival.errors[fold]
    return best, fair_errors
