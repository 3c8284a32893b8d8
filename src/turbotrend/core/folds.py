"""Least squares with each part of the data held out in turn, at the cost of one pass over it."""

import numpy as np

from turbotrend.core.arrays import Floats


def without_each(sums: Floats) -> Floats:
    """The total of the parts' sums with each left out in turn, and last with none left out."""
    total = sums.sum(axis=0, keepdims=True)
    return np.concatenate([total - sums, total])
