"""An alarm, and which engine it belongs to."""

from dataclasses import dataclass

import numpy as np

from turbotrend.core.arrays import Floats

# A fault is expected to be some six σ in size when it is found.
LOG_SIZE = np.log(1 + 6.0**2)
SHARED_PRIOR = -2.0  # log odds of a change that all engines share, against one engine's


@dataclass(frozen=True)
class Alarm:
    block: int  # among those just given
    margin: float  # surprise beyond the threshold
    shared: bool  # only what the engines share has passed its threshold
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


def blame(shift: Floats, covariance: Floats, engines: int, adverse: Floats) -> Floats:
    """The chance that a change is each engine's, and last that it is shared.

    One engine hotter looks much like its sibling cooler. What they share decides where it can; where it can't,
    `adverse` does: for each channel, the log odds that a fault raises it rather than lowers it.
    """
    present = np.flatnonzero(~np.isnan(shift))
    information = np.linalg.inv(covariance[np.ix_(present, present)])
    score = information @ shift[present]
    channels = np.eye(len(adverse))
    log_odds = np.full(engines + 1, -np.inf)
    for candidate, moved in enumerate([*np.eye(engines), np.ones(engines)]):
        directions = np.kron(moved[:, None], channels)[present]
        seen = directions.any(axis=0)
        if seen.any():
            directions = directions[:, seen]
            log_odds[candidate] = _log_odds(
                directions.T @ score, directions.T @ information @ directions, adverse[seen]
            )
    log_odds[-1] += SHARED_PRIOR
    odds: Floats = np.exp(log_odds - log_odds.max())
    return odds / odds.sum()


def _log_odds(score: Floats, information: Floats, adverse: Floats) -> float:
    """Of a change in one channel alone, or in all in any mix, against none."""
    single = score / np.sqrt(np.diag(information))
    covariance = np.linalg.inv(information)
    shift = covariance @ score
    leaning = np.tanh(shift / np.sqrt(np.diag(covariance)) / 2) @ adverse / 2
    of_one = (single**2 - LOG_SIZE + np.sign(single) * adverse) / 2 - np.log(len(score))
    of_all = (score @ shift - len(score) * np.log1p(6.0**2 / len(score))) / 2 + leaning
    return float(np.logaddexp.reduce([*of_one, of_all]))
