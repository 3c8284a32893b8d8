"""How one statistic of healthy residuals scatters: in the difference between siblings, and in what they share.

    covariance = own ⊗ (I − 11ᵀ/E) + shared ⊗ 11ᵀ/E

What the engines share is much the larger, since bleed air and the errors of the air's sensors are in it.
"""

from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import brief_kernel

# One unit of novelty doubles a channel's shared variance. Siblings breathe the same air, however little is known of
# it, so their difference feels only this share of the novelty, and no more than this much of it.
OWN_NOVELTY_SHARE, MOST_OWN_NOVELTY = 0.2, 2.5
NOVELTY_CHANGE_WEIGHT = 1.5  # for a statistic that measures change, a change of novelty counts as this much novelty


class Scatter(NamedTuple):
    """Few flights and heavy tails make a statistic Student's t, and not normal.

    Its degrees of freedom are given for the test of each channel alone, and last for that of all channels together.
    """

    own: Floats  # C × C, in %²
    shared: Floats  # C × C, in %²
    own_freedom: Floats  # C + 1
    shared_freedom: Floats  # C + 1


@brief_kernel
def covariance_of(scatter: Scatter, engines: int, novelty: float) -> Floats:
    """The statistic's covariance over all signals: S × S, in %², by the equation at the top of this file.

    Novelty widens each channel by itself, as an error of extrapolation need not lie where the noise does.
    """
    channels = len(scatter.own)
    own_widening = min(OWN_NOVELTY_SHARE * novelty, MOST_OWN_NOVELTY) ** 2
    covariance = np.empty((engines * channels, engines * channels))
    for c in range(channels):
        for d in range(channels):
            own, shared = scatter.own[c, d], scatter.shared[c, d]
            if c == d:
                own, shared = own * (1 + own_widening), shared * (1 + novelty**2) + own * own_widening
            for e in range(engines):
                for f in range(engines):
                    covariance[e * channels + c, f * channels + d] = (shared - own) / engines + (own if e == f else 0.0)
    return covariance
