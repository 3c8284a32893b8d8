"""Statistics of the values that are there. Where all are NaN so is the result, without numpy's warning."""

import numpy as np

from turbotrend.core.arrays import Floats


def mean_of_present(values: Floats, axis: int | tuple[int, ...] = 0) -> Floats:
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        mean: Floats = np.where(present, values, 0).sum(axis=axis) / present.sum(axis=axis)
    return mean


def column_medians(values: Floats) -> Floats:
    ordered, count, columns = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0), np.arange(values.shape[1])
    medians: Floats = (ordered[(count - 1) // 2, columns] + ordered[count // 2, columns]) / 2
    return medians


def zero_if_missing(values: Floats) -> Floats:
    """As `np.nan_to_num`, which takes five times as long since it looks for infinities too."""
    return np.where(np.isnan(values), 0.0, values)
