"""Helpers that the ridge regressions on Gaussian basis functions share."""

import numpy as np

from turbotrend.core.arrays import Floats


def without_each(sums: Floats, axis: int = 0) -> Floats:
    """Leave-one-out totals along an axis, which grows by one: without each part in turn, and last with them all."""
    totals = np.empty([size + (place == axis) for place, size in enumerate(sums.shape)])
    parts, by_part = sums.swapaxes(0, axis), totals.swapaxes(0, axis)
    parts.sum(axis=0, keepdims=True, out=by_part[-1:])
    np.subtract(by_part[-1:], parts, out=by_part[:-1])
    return totals


def squared_distances(points: Floats, centres: Floats) -> Floats:
    """The squared distance from each point to each centre, points × centres. Both have a row each."""
    squares: Floats = -2 * points @ centres.T
    squares += (points**2).sum(axis=1)[:, None]  # in place, as fresh memory of this size costs more than the sums do
    squares += (centres**2).sum(axis=1)
    return squares
