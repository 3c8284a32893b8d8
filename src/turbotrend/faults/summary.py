"""A flight in brief, and how far a healthy one's would scatter.

A flight is two pieces of evidence: its level, and its change from start to end. A slow fault shows in both, and the
change is free of the offset that every flight has.
"""

from typing import Any, NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import brief_kernel, piece
from turbotrend.faults.scatter import NOVELTY_CHANGE_WEIGHT, Scatter, covariance_of
from turbotrend.faults.sums import SumRows, mean_between

LEAST_LEVEL_COVERAGE, LEAST_CHANGE_COVERAGE = 0.3, 0.9
FEWEST_CHANGE_BLOCKS = 12
# Where one signal has a gap, what the siblings share no longer cancels. For each share of a flight that a signal is
# missing, the variance of its level, and of its change, is taken to grow by this many times itself.
LEVEL_GAP_COST, CHANGE_GAP_COST = 2.0, 4.0
CHANGE_OVER_LEVEL = 12.0  # in white noise, the variance of a straight line's rise over that of its mean


class FlightSummary(NamedTuple):
    level: Floats  # S: the mean residual, in %; NaN for a signal that was mostly missing
    change: Floats  # S: the rise of a straight line from the first block to the last, in %; NaN after any long gap
    coverage: Floats  # S: the share of the blocks' weight in which each signal was present
    blocks: int
    weight: float  # of those blocks
    novelty: float  # their mean
    novelty_change: float
    conditions: Floats  # the mean of each of the baseline's


@piece
def are_readings(usual_weight: float) -> bool:
    """Whether flights of this usual weight are typed readings, which have no course to show a change."""
    return usual_weight <= FEWEST_CHANGE_BLOCKS


@brief_kernel
def summarise(start: SumRows, rows: SumRows, row: int, blocks: int) -> FlightSummary:
    """Summarise the `blocks` that `row` of the sums holds, and the one row of `start` does not."""
    weight = rows.novelty[row].w - start.novelty[0].w
    signals = rows.signals.shape[1]
    level = np.full(signals, np.nan)
    change = np.full(signals, np.nan)
    coverage = np.empty(signals)
    for signal in range(len(level)):
        earlier, later = start.signals[0, signal], rows.signals[row, signal]
        coverage[signal] = (later.w - earlier.w) / weight
        if coverage[signal] >= LEAST_LEVEL_COVERAGE:
            level[signal] = mean_between(earlier, later)
        if coverage[signal] > LEAST_CHANGE_COVERAGE and blocks >= FEWEST_CHANGE_BLOCKS:
            change[signal] = blocks * _slope_between(earlier, later)
    conditions = np.empty(rows.conditions.shape[1])
    for column in range(len(conditions)):
        conditions[column] = mean_between(start.conditions[0, column], rows.conditions[row, column])
    novelty = mean_between(start.novelty[0], rows.novelty[row])
    novelty_slope = _slope_between(start.novelty[0], rows.novelty[row]) if blocks >= FEWEST_CHANGE_BLOCKS else 0.0
    return FlightSummary(level, change, coverage, blocks, weight, novelty, blocks * novelty_slope, conditions)


@piece
def _slope_between(earlier: Any, later: Any) -> float:
    """The slope a block, Σ w (t − t̄) r / Σ w (t − t̄)², of the blocks that `later` sums and `earlier` does not."""
    w, wt, wtt = later.w - earlier.w, later.wt - earlier.wt, later.wtt - earlier.wtt
    wr, wtr = later.wr - earlier.wr, later.wtr - earlier.wtr
    return float((wtr - wt * wr / w) / (wtt - wt * wt / w))


@brief_kernel
def flight_covariances(
    flight: FlightSummary, of_level: Scatter, of_change: Scatter, usual_weight: float
) -> tuple[Floats, Floats]:
    """The covariances (S × S, in %²) of a healthy flight's level and change, given its length, gaps and novelty."""
    signals = len(flight.level)
    engines = signals // len(of_level.own)
    level = covariance_of(of_level, engines, flight.novelty)
    change = covariance_of(of_change, engines, flight.novelty + NOVELTY_CHANGE_WEIGHT * abs(flight.novelty_change))
    shortness = 1.0 if are_readings(usual_weight) else max(usual_weight / flight.weight, 1.0)
    for i in range(signals):
        for j in range(signals):
            level[i, j] += (shortness - 1) * change[i, j] / CHANGE_OVER_LEVEL
            change[i, j] *= shortness
        level[i, i] *= 1 + LEVEL_GAP_COST * (1 - flight.coverage[i])
        change[i, i] *= 1 + CHANGE_GAP_COST * (1 - flight.coverage[i])
    return level, change
