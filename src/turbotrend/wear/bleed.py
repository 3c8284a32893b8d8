"""Unrecorded bleed air is most of a flight's noise, and it looks much like wear. But in most flights it is off.

So its amount b is not normal: it is a mixture of a narrow part for off, and a wide one for on. A flight that shows no
bleed then tells several times more of the wear than its usual noise would allow. The filter itself stays normal: b is
given the one normal distribution that leaves it with the same posterior mean and variance as the mixture does (Minka,
expectation propagation, UAI 2001).
"""

import math

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import brief_kernel, piece
from turbotrend.core.gaussian import Gaussian
from turbotrend.core.matrices import add_outer, add_scaled, dot, factor_among, sum_rows, whiten

# The mixture, in standard deviations of b: off, on, and a part that keeps it from being too sure of either.
SHARES, MEANS, SPREADS = (0.56, 0.34, 0.1), (-0.75, 1.2, 0.0), (0.15, 0.55, 1.0)
LEAST_VARIANCE, MOST_VARIANCE = 0.02, 3.0  # of the normal distribution that stands for it
OF_THE_NOISE = 0.92  # the share of the variance in its direction that is taken to be bleed
# The noise is taken for bleed only if it lies this close to the profile's, as a cosine, and has this share of its size.
LEAST_COSINE, LEAST_SIZE = 0.85, 0.25
MOST_SIZE = 0.55  # noise beyond that is the allowance for few training flights, which is meant for the thresholds


@brief_kernel
def without_bleed(level: Gaussian, expected: Gaussian, bleed: Floats, large: Floats) -> Gaussian:
    """A flight's level less the bleed that it shows, with the noise that is left.

    `bleed` is what the profile says it does to each signal, and `large` a large shift of each, both in %.
    """
    direction, size = _bleed_in_noise(level, bleed, large)
    if size == 0:
        return level
    rest = level.covariance.copy()
    add_outer(rest, -1.0, direction)
    shrunk, innovation = min(1.0, MOST_SIZE / size), level.mean.copy()
    for s in range(len(direction)):
        direction[s] *= shrunk
        innovation[s] -= expected.mean[s]

    # The innovation's measure of b, and the variance of its error.
    spread, whitened = rest.copy(), direction.copy()
    add_scaled(spread, 1.0, expected.covariance)
    factor = factor_among(spread, innovation, 0.0)
    error = 1 / whiten(factor, whitened)
    whiten(factor, innovation)
    amount, variance = _equivalent_normal(error * dot(whitened, innovation), error)

    mean = level.mean.copy()
    for s in range(len(mean)):
        mean[s] -= amount * direction[s]
    add_outer(rest, variance, direction)
    return Gaussian(mean, rest)


@piece
def _bleed_in_noise(level: Gaussian, bleed: Floats, large: Floats) -> tuple[Floats, float]:
    """How the signals move with one standard deviation of the noise's coordinate along the profile's bleed.

    Also returns the size of that, as a share of the profile's figure; zero if the noise is not like bleed.
    """
    coordinate, direction = np.zeros(len(bleed)), np.empty(len(bleed))
    for s in range(len(bleed)):
        if not np.isnan(level.mean[s]):
            coordinate[s] = bleed[s] / large[s] ** 2
    usual = dot(coordinate, bleed)  # squared lengths are in large shifts
    if usual == 0:
        return direction, 0.0
    sum_rows(coordinate, level.covariance, direction)
    scale, seen = math.sqrt(OF_THE_NOISE / dot(direction, coordinate)), 0.0
    for s in range(len(bleed)):
        direction[s] *= scale
        if coordinate[s] != 0:
            seen += (direction[s] / large[s]) ** 2
    along = dot(direction, coordinate)
    is_like_bleed = along >= LEAST_COSINE * math.sqrt(seen * usual) and along >= LEAST_SIZE * usual
    return direction, along / usual if is_like_bleed else 0.0


@piece
def _equivalent_normal(measured: float, error: float) -> tuple[float, float]:
    """The mean and variance of the normal distribution that stands for the mixture.

    The flight has `measured` this much bleed, with an `error` of this variance.
    """
    log_weights, highest = np.empty(len(SHARES)), -np.inf
    for k in range(len(SHARES)):
        spread = SPREADS[k] ** 2 + error
        log_weights[k] = math.log(SHARES[k]) - ((measured - MEANS[k]) ** 2 / spread + math.log(spread)) / 2
        highest = max(highest, log_weights[k])

    total = first_moment = second_moment = 0.0  # of the mixture's posterior
    for k in range(len(SHARES)):
        weight = math.exp(log_weights[k] - highest)
        gain = SPREADS[k] ** 2 / (SPREADS[k] ** 2 + error)
        part_mean = MEANS[k] + gain * (measured - MEANS[k])
        total += weight
        first_moment += weight * part_mean
        second_moment += weight * (gain * error + part_mean**2)
    mean = first_moment / total
    variance = second_moment / total - mean**2

    equivalent = 1 / min(max(1 / variance - 1 / error, 1 / MOST_VARIANCE), 1 / LEAST_VARIANCE)
    return mean + equivalent / error * (mean - measured), equivalent
