"""Unrecorded bleed air is most of a flight's noise, and it looks much like wear. But in most flights it is off.

So its amount b is not normal: it is a mixture of a narrow part for off, and a wide one for on. A flight that shows no
bleed then tells several times more of the wear than its usual noise would allow. The filter itself stays normal: b is
given the one normal distribution that leaves it with the same posterior mean and variance as the mixture does (Minka,
expectation propagation, UAI 2001).
"""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.gaussian import Gaussian

# The mixture, in standard deviations of b: off, on, and a part that keeps it from being too sure of either.
SHARES, MEANS, SPREADS = np.array([[0.56, 0.34, 0.1], [-0.75, 1.2, 0.0], [0.15, 0.55, 1.0]])
LEAST_VARIANCE, MOST_VARIANCE = 0.02, 3.0  # of the normal distribution that stands for it
OF_THE_NOISE = 0.92  # the share of the variance in its direction that is taken to be bleed
# The noise is taken for bleed only if it lies this close to the profile's, as a cosine, and has this share of its size.
LEAST_COSINE, LEAST_SIZE = 0.85, 0.25
MOST_SIZE = (
    0.55  # noise beyond that is the allowance for few training flights, which is for thresholds and not for this
)


def without_bleed(level: Gaussian, expected: Gaussian, bleed: Floats, large: Floats) -> Gaussian:
    """A flight's level less the bleed that it shows, with the noise that is left.

    `bleed` is what the profile says it does to each signal, and `large` a large shift of each, both in %.
    """
    usual = np.where(np.isnan(level.mean), 0.0, bleed / large)
    if not usual.any():
        return level
    # How the signals move with the noise's coordinate along the profile's bleed, for one standard deviation of that.
    direction = level.covariance @ (usual / large)
    direction *= np.sqrt(OF_THE_NOISE / (direction @ (usual / large)))
    along, size = direction / large @ usual, np.linalg.norm((direction / large)[usual != 0])
    if along < LEAST_COSINE * size * np.linalg.norm(usual) or along < LEAST_SIZE * usual @ usual:
        return level

    # The innovation's measure of b, and the variance of its error.
    rest = level.covariance - np.outer(direction, direction)
    direction *= min(1.0, MOST_SIZE * (usual @ usual) / along)
    score, information = Gaussian(level.mean - expected.mean, rest + expected.covariance).as_likelihood()
    error = 1 / (direction @ information @ direction)
    if not error > 0:
        return level
    shown = error * (direction @ score)

    spread = SPREADS**2 + error
    log_weights = np.log(SHARES) - ((shown - MEANS) ** 2 / spread + np.log(spread)) / 2
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    means = MEANS + SPREADS**2 / spread * (shown - MEANS)
    mean = weights @ means
    variance = weights @ (SPREADS**2 * error / spread + (means - mean) ** 2)

    standing_in = 1 / np.clip(1 / variance - 1 / error, 1 / MOST_VARIANCE, 1 / LEAST_VARIANCE)
    amount = mean + standing_in / error * (mean - shown)
    return Gaussian(level.mean - amount * direction, rest + standing_in * np.outer(direction, direction))
