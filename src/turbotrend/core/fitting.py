"""Helpers that the ridge regressions on Gaussian basis functions share."""

import numpy as np

from turbotrend.core.arrays import Floats


def without_each(sums: Floats) -> Floats:
    """Leave-one-out totals of `sums`, parts × anything: a row without each part in turn, then a row with all."""
    total = sums.sum(axis=0, keepdims=True)
    return np.concatenate([total - sums, total])


def squared_distances(points: Floats, centres: Floats) -> Floats:
    """The squared distance from each point to each centre, points × centres. Both have a row each."""
    squares: Floats = -2 * points @ centres.T
    squares += (points**2).sum(axis=1)[:, None]  # in place, as fresh memory of this size costs more than the sums do
    squares += (centres**2).sum(axis=1)
    return squares
