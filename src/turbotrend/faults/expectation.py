"""What the detector is told to expect of a flight: the worn engines, with the faults that are already known."""

from typing import NamedTuple

import numpy as np

from turbotrend.baseline.residuals import LEARNED_ON
from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import brief_kernel
from turbotrend.core.matrices import add_scaled

POWER = LEARNED_ON.index("power")
USUAL_POWER_CHANGE = 0.25  # in scaled power, which is 2.5 % of speed: over a flight, or from its mean to one minute


class Expectation(NamedTuple):
    """The expected level depends on the flight's conditions. It is Σⱼ φⱼ · `level`[j], for their J features φ."""

    level: Floats  # J × S, in %
    covariance: Floats  # J × J × S × S: of the error in `level`
    absorbed: Floats  # J × S × trials × S: how far `level` would have followed a unit trial fault in each last index
    tolerance: Floats  # S × S: of how far the residuals may move within a flight, even at a steady power
    with_power: Floats  # S × S: of how far wear and the known faults may vary with one unit of power
    growth: Floats  # S × S: of how far the known faults may grow in a flight


@brief_kernel
def tolerance_for(expectation: Expectation, power_change: float) -> Floats:
    """S × S: how far the residuals may differ between two parts of a flight that differ so much in scaled power."""
    tolerance = expectation.tolerance.copy()
    add_scaled(tolerance, power_change**2, expectation.with_power)
    return tolerance


@brief_kernel
def features_of(conditions: Floats) -> Floats:
    """φ: one, each condition, and the square of the first, which is the air's warmth. Seasons take that furthest."""
    features = np.ones(len(conditions) + 2)
    for index in range(len(conditions)):
        features[1 + index] = conditions[index]
    features[-1] = conditions[0] ** 2
    return features


@brief_kernel
def subtract_expected(expectation: Expectation, features: Floats, level: Floats, covariance: Floats) -> None:
    """Turn a measured `level` into its innovation, and the `covariance` of the first into that of the second."""
    for j in range(len(features)):
        for s in range(len(level)):
            level[s] -= features[j] * expectation.level[j, s]
        for k in range(len(features)):
            add_scaled(covariance, features[j] * features[k], expectation.covariance[j, k])
