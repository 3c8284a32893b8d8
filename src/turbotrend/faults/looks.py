"""A look at the trials: their evidence with that of the flight so far, and how far it is past their thresholds."""

from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import brief_kernel, kernel, piece
from turbotrend.faults.across import NEW_TRIALS, YOUNG_TRIALS, FlightNoise, TrialArrays, with_flight
from turbotrend.faults.expectation import Expectation
from turbotrend.faults.significance import significance_of
from turbotrend.faults.summary import FlightSummary, summarise
from turbotrend.faults.sums import SumRows, row_before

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
    significance: Floats  # trials × locations
    excess: Floats  # locations: of the significance over its threshold


class SumsSoFar(NamedTuple):
    """A flight's running sums, as kernels take them."""

    rows: SumRows
    blocks: int  # how many the flight has had
    start: SumRows  # the sums at the last restart
    since: int  # the count of blocks then; those take no part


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
        for location in range(len(excess)):
            excess[location] = max(excess[location], significance[index, location] - threshold)
    return score, information, significance, excess


@kernel
def look_until_past(
    trials: TrialArrays,
    flight: SumsSoFar,
    due: int,
    last: int,
    noise: FlightNoise,
    expectation: Expectation,
    thresholds: Floats,
) -> tuple[int, int]:
    """Take the looks that fall from the block `due` to the `last`, until one is past a threshold.

    Returns the block of that look, or 0 if there is none, and the block at which the next is due.
    """
    young = min(TRIALS_IN_FLIGHT, len(trials.table))
    while due <= last:
        now = due
        summary = summarise(flight.start, flight.rows, row_before(flight.rows, flight.blocks - now), now - flight.since)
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
    """As `values.max()`, which takes numba far longer to compile."""
    highest = -np.inf
    for value in values:
        highest = max(highest, value)
    return highest
