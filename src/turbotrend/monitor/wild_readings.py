"""One wild typed reading is most likely a slip of the pen. It counts in full only if the next bears it out."""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.gaussian import Gaussian

# A reading is wild if one signal is this many σ from what the others say, or if its squared distance is this much more
# than the number of its signals.
WILD_SIGMAS, WILD_DISTANCE = 3.0, 12.0


def trusted_share(innovation: Gaussian, wild_before: Floats | None) -> float:
    """How much of a reading's innovation to believe: all of it, or as much as is not wild.

    `wild_before` is the last reading's innovation, if that was wild. This one bears it out by being nearer to it than
    to zero, and no more than a few times as large.
    """
    score, information = innovation.as_likelihood()
    present = np.flatnonzero(~np.isnan(innovation.mean))
    distance = float(score[present] @ innovation.mean[present])
    if wild_before is not None:
        before = np.nan_to_num(wild_before)
        alike, size = score @ before, before @ information @ before
        if alike > size / 2 and alike > distance / 4:
            return 1.0
    sigmas = float(np.abs(score[present] / np.sqrt(information[present, present])).max(initial=0))
    return min(WILD_SIGMAS / max(sigmas, WILD_SIGMAS), ((len(present) + WILD_DISTANCE) / max(distance, 1)) ** 0.5)
