"""The searches inside a flight: for a ramp against its own earlier part, and for a large shift from the baseline."""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import kernel
from turbotrend.faults.sums import WINDOWS, fit_ramp, mean_of, novelty_of
from turbotrend.faults.surprise import RAMP_WIDENING, covariance_of, precision_of, score_of, surprises

# Noise seldom makes a shift that is large enough to call for action, so those get a share of the budget to
# themselves. They need this much less surprise.
LARGE_ALLOWANCE = 3.5
UNSURPRISING = 20.0  # a squared distance below which no test of any part of a change can reach a threshold


@kernel
def ramp_precision(heights: Floats, novelty: float, covariances: Floats, window: int, slack: Floats) -> Floats:
    """The precision of a ramp's heights, at unit variance. `novelty` is the ramp's, and the last height its change."""
    own, shared = covariances[window, 0], covariances[window, 1].copy()
    for channel in range(len(own)):
        shared[channel, channel] *= 1 + novelty**2
    covariance = covariance_of(own, shared, len(slack) // len(own), RAMP_WIDENING * abs(heights[-1]))
    return precision_of(covariance, heights, slack, WINDOWS[window] / 3)


@kernel
def level_precision(means: Floats, covariances: Floats, slack: Floats) -> Floats:
    covariance = covariance_of(covariances[0], covariances[1], len(slack) // covariances.shape[-1], means[-1])
    return precision_of(covariance, means, slack, 1.0)


@kernel
def _is_large(shifts: Floats, large: Floats, slack: Floats) -> bool:
    """Whether some channel is `large` apart between siblings, or off by that where it has no sibling."""
    for channel in range(len(large)):
        count, lowest, highest = 0, np.inf, -np.inf
        for signal in range(channel, len(slack), len(large)):
            if slack[signal] < np.inf and not np.isnan(shifts[signal]):
                count, lowest, highest = count + 1, min(lowest, shifts[signal]), max(highest, shifts[signal])
        if count and (highest - lowest if count > 1 else abs(highest)) > large[channel]:
            return True
    return False


@kernel
def scan_ramps(
    rows: Floats, count: int, covariances: Floats, freedom: Floats, slack: Floats, large: Floats, found: Floats
) -> None:
    """Set `found`, blocks × WINDOWS × (engines + 1), to the surprises of the last blocks of the `count` in `rows`."""
    signals = len(slack)
    heights, score, information = np.zeros(signals + 1), np.empty(signals), np.empty((signals, signals))
    for window in range(len(WINDOWS)):
        length, usual = WINDOWS[window], np.zeros((0, 0))
        for block in range(len(found)):
            ago = len(found) - 1 - block
            if (count - ago) % max(length // 12, 1):
                continue
            variance = fit_ramp(rows, len(rows) - 1 - ago, count - ago, length, heights)
            if variance == np.inf:
                continue
            novelty = novelty_of(rows, len(rows) - 1 - ago, length)
            as_usual = novelty == 0 and heights[-1] == 0
            for signal in range(signals):
                as_usual &= slack[signal] == np.inf or not np.isnan(heights[signal])
            precision = usual
            if not (as_usual and len(usual)):
                precision = ramp_precision(heights, novelty, covariances, window, slack)
                usual = precision if as_usual else usual
            if score_of(precision, heights, score) > UNSURPRISING * variance:
                for i in range(signals):
                    score[i] /= variance
                    for j in range(signals):
                        information[i, j] = precision[i, j] / variance
                allowance = LARGE_ALLOWANCE if _is_large(heights, large, slack) else 0.0
                surprises(score, information, freedom[window], allowance, found[block, window])


@kernel
def scan_level(
    rows: Floats, count: int, covariances: Floats, freedom: Floats, slack: Floats, large: Floats, found: Floats
) -> None:
    """Set `found`, blocks × (engines + 1), to the surprises of the last minute's level, where that is large.

    This needs no earlier part of the flight, so it catches what grows from take-off on.
    """
    means, score = np.empty(len(slack) + 1), np.empty(len(slack))
    for block in range(max(len(found) - count + WINDOWS[0] - 1, 0), len(found)):
        mean_of(rows, len(rows) - len(found) + block, WINDOWS[0], means)
        if _is_large(means, large, slack):
            precision = level_precision(means, covariances, slack)
            score_of(precision, means, score)
            surprises(score, precision, freedom, LARGE_ALLOWANCE, found[block])
