"""What the detector reports."""

from dataclasses import dataclass

import numpy as np

from turbotrend.core.arrays import Floats


@dataclass(frozen=True)
class Alarm:
    block: int  # among those just given
    margin: float  # surprise beyond the threshold
    flight: int  # of the onset, as the caller numbered it
    seconds: float  # of the onset
    shift: Floats  # of each signal by now, in %; NaN for those that took no part
    covariance: Floats
    before: Floats | None = None  # each signal's level before an onset that is inside this flight


def shift_of(score: Floats, information: Floats) -> tuple[Floats, Floats]:
    """A change and its covariance, from information form."""
    present = np.flatnonzero(np.diag(information) > 1e-12)
    shift, covariance = np.full(len(score), np.nan), np.zeros_like(information)
    covariance[np.ix_(present, present)] = inverse = np.linalg.inv(information[np.ix_(present, present)])
    shift[present] = inverse @ score[present]
    return shift, covariance
