"""Whether an aircraft's learning flights, which were said to be healthy, already drift."""

from collections.abc import Sequence

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.faults.alarm import Alarm
from turbotrend.faults.covariance import least_sigma, modes, shrunk_covariance
from turbotrend.faults.noise import PRIOR_FREEDOM, SHARED_TAIL, Survey
from turbotrend.faults.sums import LEVEL
from turbotrend.faults.surprise import covariance_of, precision_of, score_of, surprises

FEWEST_FLIGHTS = 6
TESTS = 2.0  # as in the detector: independent tests an hour, over their share of the budget


def find_drifts(surveys: Sequence[Survey], scatter: Floats, budget_hours: float) -> list[Alarm | None]:
    """For each aircraft, the likeliest ramp or step in its learning flights' levels, if it passes the threshold."""
    levels = [survey.summaries[:, LEVEL, :-1] for survey in surveys]
    # Differences between successive flights measure the noise whether or not there is a drift (von Neumann, 1941).
    steps = np.concatenate([np.diff(each, axis=0) for each in levels]) / np.sqrt(2)
    worth = len(steps) / 1.5
    floor = least_sigma(scatter, len(steps))
    own, shared = (shrunk_covariance(mode, worth, floor, scatter) for mode in modes(steps, len(scatter)))
    engines = levels[0].shape[1] // len(scatter)
    freedom = np.outer(
        [worth + PRIOR_FREEDOM, 1 / (1 / (worth + PRIOR_FREEDOM) + 2 / SHARED_TAIL)], np.ones(len(scatter) + 1)
    )
    return [_drift(each, covariance_of(own, shared, engines, 0.0), engines, freedom, budget_hours) for each in levels]


def _drift(levels: Floats, covariance: Floats, engines: int, freedom: Floats, budget_hours: float) -> Alarm | None:
    known = ~np.isnan(levels)
    present = known.sum(axis=0) >= max(FEWEST_FLIGHTS, known.any(axis=1).sum() * 0.75)
    flights = np.flatnonzero(known[:, present].all(axis=1))
    if not present.any() or len(flights) < FEWEST_FLIGHTS:
        return None
    precision = precision_of(covariance.copy(), np.where(present, 0.0, np.nan), np.zeros(len(present)), 0.0)
    order, best = np.arange(len(flights)), None
    score, found = np.empty(len(present)), np.empty(engines + 1)
    for onset in np.unique(np.linspace(0, len(flights) - 2, 6).astype(int)):
        for shape in (np.maximum(order - onset, 0) / (order[-1] - onset), (order > onset).astype(float)):
            centred = shape - shape.mean()
            spread = centred @ centred
            shift = np.where(present, centred @ levels[flights] / spread, np.nan)
            score_of(precision * spread, shift, score)
            surprises(score, precision * spread, freedom, 0.0, found)
            margins = found - np.log(TESTS * budget_hours)
            if margins.max() > (best.margin if best else 0):
                best = Alarm(0, float(margins.max()), int(flights[onset + 1]), 0.0, shift, covariance / spread)
    return best
