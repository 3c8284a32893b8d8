"""Whether an aircraft's training flights, which were said to be healthy, already drift by more than wear."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.gaussian import Gaussian
from turbotrend.faults.covariance import least_sigma, shrunk_covariance, split_by_siblings
from turbotrend.faults.noise import PRIOR_FREEDOM, SHARED_FREEDOM, NoiseSamples
from turbotrend.faults.scatter import Scatter, covariance_of
from turbotrend.faults.significance import find_significance

FEWEST_FLIGHTS = 6
LEAST_PRESENT = 0.75  # the share of the flights in which a signal must have a level to be tested
ONSETS = 6  # that are tried, evenly spaced
TESTS_OVER_SHARE = 2.0  # as in `thresholds`: about ten tests in 25 engine-hours, for a fifth of the budget then
STEPS_WORTH = 2 / 3  # of a sample each, since neighbouring differences share a flight


@dataclass(frozen=True)
class Drift:
    course: Floats  # at each training flight, from 0 up to the onset to 1 at the last
    shift: Gaussian  # of each signal by the last, in %; NaN for one that took no part


def find_drifts(fleet: Sequence[NoiseSamples], usual: Floats, wear: Floats, budget_hours: float) -> list[Drift | None]:
    """For each aircraft, the likeliest ramp or step in its flights' levels, if it passes the threshold.

    `usual` is each channel's usual scatter, and `wear` the S × S covariance of what wear may do in those flights.
    """
    levels = [each.levels for each in fleet]
    # Differences between successive flights measure the noise whether or not there is a drift (von Neumann, 1941).
    steps = np.concatenate([np.diff(each, axis=0) for each in levels]) / np.sqrt(2)
    count, floor = STEPS_WORTH * len(steps), least_sigma(usual, len(steps))
    own, shared = (shrunk_covariance(each, count, floor, usual) for each in split_by_siblings(steps, len(usual)))
    freedom = np.full(len(usual) + 1, count + PRIOR_FREEDOM)
    scatter = Scatter(own, shared, freedom, 1 / (1 / freedom + 2 / SHARED_FREEDOM))
    return [_drift(each, scatter, wear, np.log(TESTS_OVER_SHARE * budget_hours)) for each in levels]


def _drift(levels: Floats, scatter: Scatter, wear: Floats, threshold: float) -> Drift | None:
    """One aircraft's most significant ramp or step, from its `levels`: flights × S, in %."""
    known = ~np.isnan(levels)
    tested = known.sum(axis=0) >= max(FEWEST_FLIGHTS, LEAST_PRESENT * known.any(axis=1).sum())
    flights = np.flatnonzero(known[:, tested].all(axis=1))
    if not tested.any() or len(flights) < FEWEST_FLIGHTS:
        return None
    engines, order = len(tested) // len(scatter.own), np.arange(len(levels))
    covariance = covariance_of(scatter, engines, 0.0)
    significance = np.empty(engines + 1)
    best = None
    for onset in flights[np.unique(np.linspace(0, len(flights) - 2, ONSETS).astype(int))]:
        for course in (np.clip((order - onset) / (flights[-1] - onset), 0, 1), (order > onset).astype(float)):
            centred = course[flights] - course[flights].mean()
            spread = centred @ centred
            shift = Gaussian(np.where(tested, centred @ levels[flights] / spread, np.nan), covariance / spread + wear)
            find_significance(*shift.as_likelihood(), scatter, significance)
            if significance.max() > threshold:
                best, threshold = Drift(course, shift), significance.max()
    return best
