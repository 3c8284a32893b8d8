"""Slow wander that a short healthy sample can't rule out.

A hundred rows of white noise look much the same whether or not their level wanders over hundreds of rows. A test that
took the level for fixed would then alarm at every excursion, so it is told that the level is less sure than it seems.
"""

import math

import numpy as np

from turbotrend.core.arrays import Floats

MEMORY = 100.0  # samples; of the wander that is allowed for
SIZE = 0.5  # its σ, in σ of the series
SPANNED = 20 * MEMORY  # so many samples show such wander well enough for it to be learned
RULED_OUT = 5.0  # −ln of a chance that is too small to add to the false alarms
# The rest of the calibration has slack, and twice the budget is borne in this worst case. These are the least
# allowances that keep to that, by `benchmarks/trend_alarms.py`.
LEVEL_SHARE = 0.9  # of the wander's variance
SCALE_VARIANCE = 0.035  # of log σ
TINY = 50  # samples: with so few, the error of the gain already does half of the job
NEARLY_WHITE = 0.8  # under this gain it does a part of it too


def unseen_level_variance(scores: Floats, gain: float) -> float:
    """What to add to the variance of the scores' healthy level. `gain` is the score of a lasting shift of one σ.

    The error of the gain widens the threshold too. It does part of this job if the sample shows memory, or is tiny.
    """
    left_to_do = min(gain / NEARLY_WHITE, 1.0) ** 2 * len(scores) / (len(scores) + TINY)
    return LEVEL_SHARE * left_to_do * (SIZE * gain) ** 2 * _share_allowed_for(scores, SIZE * gain)


def unseen_scale_variance(scores: Floats) -> float:
    """What to take for the variance of log σ, since the noise may come in bursts that the sample missed."""
    return SCALE_VARIANCE * _share_allowed_for(np.abs(scores), SIZE)


def _share_allowed_for(series: Floats, size: float) -> float:
    """How much to allow for, from 0 to 1, of a wander whose σ is `size` times that of the series.

    With a share s allowed for, a wander whose chance is p brings false alarms at the rate p·exp(−s·depth). That is
    exp(−depth) for s = 1 + ln p / depth. The chance is from even odds, by the series' likelihood with and without it.
    """
    if len(series) >= SPANNED or not np.ptp(series):
        return 0.0
    log_chance = -float(np.logaddexp(0, -_log_likelihood_ratio(series - series.mean(), size)))
    return max(1 + log_chance / RULED_OUT, 0.0)


def _log_likelihood_ratio(series: Floats, size: float) -> float:
    """Whittle's, of white noise plus wander against white noise alone, whatever their level and scale.

    The cosine transform's terms are nearly independent, and each has the spectrum at its frequency as its variance.
    """
    count, carried = len(series), 1 - 1 / MEMORY
    powers = np.abs(np.fft.rfft(np.concatenate([series, series[::-1]]))[1:count]) ** 2
    cosines = np.cos(np.pi * np.arange(1, count) / count)
    spectrum = 1 + size**2 * (1 - carried**2) / (1 - 2 * carried * cosines + carried**2)
    return -(float(np.log(spectrum).sum()) + (count - 1) * math.log((powers / spectrum).sum() / powers.sum())) / 2
