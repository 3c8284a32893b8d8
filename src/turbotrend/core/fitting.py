"""What the ridge regressions on Gaussian bumps share."""

import numpy as np

from turbotrend.core.arrays import Floats


def without_each(sums: Floats) -> Floats:
    """The total of the parts' sums with each left out in turn, and last with none left out."""
    total = sums.sum(axis=0, keepdims=True)
    return np.concatenate([total - sums, total])


def squared_distances(points: Floats, centres: Floats) -> Floats:
    """Points × centres."""
    return np.asarray((points**2).sum(axis=1)[:, None] - 2 * points @ centres.T + (centres**2).sum(axis=1))
