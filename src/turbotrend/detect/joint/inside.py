"""The search for a ramp inside a flight, against the flight's own earlier part."""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import kernel
from turbotrend.detect.joint.sums import WINDOWS, fit_ramp
from turbotrend.detect.joint.surprise import RAMP_WIDENING, covariance_of, precision_of, score_of, surprises


@kernel
def ramp_precision(heights: Floats, covariances: Floats, window: int, slack: Floats) -> Floats:
    """The precision of a ramp's heights, at unit variance. The last height is the novelty's."""
    own, shared = covariances[window, 0], covariances[window, 1]
    covariance = covariance_of(own, shared, len(slack) // len(own), RAMP_WIDENING * abs(heights[-1]))
    return precision_of(covariance, heights, slack, WINDOWS[window] / 3)


@kernel
def scan_flight(rows: Floats, count: int, covariances: Floats, freedom: Floats, slack: Floats, found: Floats) -> None:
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
            as_usual = heights[-1] == 0
            for signal in range(signals):
                as_usual &= slack[signal] == np.inf or not np.isnan(heights[signal])
            if as_usual and len(usual):
                precision = usual
            else:
                precision = ramp_precision(heights, covariances, window, slack)
                usual = precision if as_usual else usual
            if score_of(precision, heights, score) > 24 * variance:  # no part can surprise where the whole does not
                for i in range(signals):
                    score[i] /= variance
                    for j in range(signals):
                        information[i, j] = precision[i, j] / variance
                surprises(score, information, freedom[window], found[block, window])
