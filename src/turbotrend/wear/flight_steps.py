"""What the wear filter does before and after each flight, as one compiled call each."""

import math
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import brief_kernel
from turbotrend.core.gaussian import Gaussian
from turbotrend.core.matrices import add_outer, sum_rows
from turbotrend.wear.bleed import without_bleed
from turbotrend.wear.kalman_steps import KalmanArrays, estimate, observe


class PartSums(NamedTuple):
    """The sums of the filter's P parts that every flight needs. Its conditions have J features."""

    level: Floats  # J × P: the weight of each feature in a flight's level
    maps_error: Floats  # J × P: and in the part of that which is the maps' error
    wear: Floats  # P


@brief_kernel
def observe_level(
    state: KalmanArrays, sums: PartSums, level: Gaussian, features: Floats, bleed: Floats, large: Floats, gains: Floats
) -> None:
    """Take in a flight's level (S, in %), less the bleed air that it shows.

    `bleed` and `large` are as in `without_bleed`, and the trials' `gains` as in `observe`.
    """
    weights = np.empty(len(state.mean))
    sum_rows(features, sums.level, weights)
    observe(state, weights, without_bleed(level, estimate(state, weights), bleed, large), gains)


@brief_kernel
def error_and_wear(mean: Floats, sums: PartSums, features: Floats) -> Floats:
    """2 × S: the maps' error at these features, and the wear."""
    weights, found = np.empty(len(mean)), np.empty((2, mean.shape[1]))
    sum_rows(features, sums.maps_error, weights)
    error, wear = found[0], found[1]
    sum_rows(weights, mean, error)
    sum_rows(sums.wear, mean, wear)
    return found


@brief_kernel
def sizes_of(shift: Floats, large: Floats) -> Floats:
    """E: the length of each engine's shift, in the `large` shifts of its C channels. NaN counts as zero."""
    sizes = np.zeros(len(shift) // len(large))
    for engine in range(len(sizes)):
        for channel in range(len(large)):
            value = shift[engine * len(large) + channel]
            if not np.isnan(value):
                sizes[engine] += (value / large[channel]) ** 2
        sizes[engine] = math.sqrt(sizes[engine])
    return sizes


@brief_kernel
def variation_of(shift: Floats, large: Floats, along: float, astray: float) -> Floats:
    """S × S: the covariance of a change of `shift` by one share `along` itself, and another `astray` in any channel."""
    covariance, sizes = np.zeros((len(shift), len(shift))), sizes_of(shift, large)
    add_outer(covariance, along**2, shift)
    for signal in range(len(shift)):
        engine, channel = divmod(signal, len(large))
        covariance[signal, signal] += (astray * sizes[engine] * large[channel]) ** 2
    return covariance
