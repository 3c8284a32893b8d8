"""A look at the trials: their evidence with that of the flight so far, and how far it is past their thresholds."""

from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import brief_kernel, kernel, piece
from turbotrend.faults.across import NEW_TRIALS, YOUNG_TRIALS, FlightNoise, TrialArrays, with_flight
from turbotrend.faults.expectation import Expectation
from turbotrend.faults.significance import significance_of
from turbotrend.faults.summary import FlightSummary, summarise
from turbotrend.faults.sums import SumRows

# The young trials are looked at in flight, and all when it ends. Their evidence grows slowly, so the less significant
# they are, the more blocks may pass before the next look.
TRIALS_IN_FLIGHT = len(NEW_TRIALS) * YOUNG_TRIALS
FIRST_LOOK = 9
LOOK_AGAIN = ((3.0, 60), (5.5, 30), (7.5, 12), (np.inf, 6))  # under this significance, after so many blocks
STEP, RAMP = range(2)  # the rows of a table of thresholds, which has a column for each age of a trial


class Look(NamedTuple):
    """The youngest trials, with the evidence of the flight's first `blocks` added."""

    blocks: int
    summary: FlightSummary
    expectation: Expectation
    score: Floats  # trials × S
    information: Floats  # trials × S × S
    significance: Floats  # trials × places
    excess: Floats  # places: of the significance over its threshold


@brief_kernel
def weigh_trials(
    trials: TrialArrays,
    count: int,
    summary: FlightSummary,
    noise: FlightNoise,
    expectation: Expectation,
    thresholds: Floats,
) -> tuple[Floats, Floats, Floats, Floats]:
    """The score, information, significance and excess of a `Look` at the youngest `count` trials."""
    score, information = with_flight(trials, count, summary, noise, expectation)
    significance = significance_of(score, information, noise.level)
    excess = np.full(significance.shape[1], -np.inf)
    for index in range(len(score)):
        trial = trials.table[index]
        threshold = thresholds[RAMP if trial.is_ramp else STEP, trial.age]
        for place in range(len(excess)):
            excess[place] = max(excess[place], significance[index, place] - threshold)
    return score, information, significance, excess


@kernel
def look_until_past(
    trials: TrialArrays,
    rows: SumRows,
    count: int,
    start: SumRows,
    since: int,
    due: int,
    last: int,
    noise: FlightNoise,
    expectation: Expectation,
    thresholds: Floats,
) -> tuple[int, int]:
    """Take the looks that fall from the block `due` to the `last`, until one is past a threshold.

    `rows` hold a flight's `count` blocks, and `start` the first `since` of them, which take no part. Returns the block
    of that look, or 0 if there is none, and the block at which the next is due.
    """
    young = min(TRIALS_IN_FLIGHT, len(trials.table))
    while due <= last:
        now = due
        summary = summarise(start, rows, len(rows.novelty) - 1 - (count - now), now - since)
        _, _, significance, excess = weigh_trials(trials, young, summary, noise, expectation, thresholds)
        due += _blocks_to_next_look(_highest(significance.ravel()))
        if _highest(excess) > 0:
            return now, due
    return 0, due


@piece
def _blocks_to_next_look(significance: float) -> int:
    for below, blocks in LOOK_AGAIN:
        if significance < below:
            return blocks
    return LOOK_AGAIN[-1][1]


@piece
def _highest(values: Floats) -> float:
    highest = -np.inf
    for value in values:
        highest = max(highest, value)
    return highest
