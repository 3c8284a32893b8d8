"""The compiled search of a flight's blocks for its steadiest cruise, and for each engine's hottest and fastest block.

A stretch is two minutes in which an engine's speed is steady. Its first minute lets the engine settle, and its point
is the mean of the second. The steadiest is that with the least

    unsteadiness = range of ng / 1 % + range of altitude / 60 m + range of airspeed / 20 km/h + penalties

It is the aircraft's, with the range of the least steady engine, so that siblings have their points at the same time.
"""

from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.compiled import bare_piece, brief_kernel
from turbotrend.core.regime import Regime

CRUISE, HOTTEST, FASTEST = range(3)  # an engine's points
SCORE, SECONDS, FIRST_VALUE = range(3)  # what a point holds; the lowest score is the best

STRETCH_BLOCKS = 12
STRETCH_S, MEAN_S = 105.0, 55.0  # from the first block's start to the last's, less an allowance for uneven rows
MOST_NG_RANGE = 2.0  # %
ALTITUDE_M, AIRSPEED_KMH = 60.0, 20.0
CRUISING_KMH = 75.0  # 40 kt
# Each penalty outweighs all that follow it.
NOT_CRUISING, ENGINE_LEFT_OUT, NO_GAS_TEMPERATURE, FEW_ROWS = 1000.0, 100.0, 10.0, 1.0
# With no airspeed, only its low power tells a run on the ground, which is steadier than any flight.
LOW_POWER = 0.1  # for each % of ng under 100


class PointColumns(NamedTuple):
    """The columns of the blocks that the search goes by; −1 for what is not recorded."""

    ng: Ints  # of each engine
    tgt: Ints
    altitude: int
    ias: int


def no_points(engines: int, signals: int) -> Floats:
    """Engines × (CRUISE … FASTEST) × (SCORE, SECONDS, and each signal's value)."""
    return np.full((engines, 3, FIRST_VALUE + signals), np.inf)


@brief_kernel
def find_points(
    seconds: Floats, values: Floats, regimes: Ints, first: int, columns: PointColumns, points: Floats
) -> None:
    """Improve `points` by the blocks from `first` on. Those before it only begin the stretches.

    `values` is blocks × signals, `regimes` blocks × engines, and `points` is as in `no_points`.
    """
    engines = len(columns.ng)
    for engine in range(engines):
        _find_highest(seconds, values, regimes[:, engine], first, columns.ng[engine], points[engine, FASTEST])
        _find_highest(seconds, values, regimes[:, engine], first, columns.tgt[engine], points[engine, HOTTEST])
    is_steady = np.empty(engines, np.bool_)
    for last in range(first, len(seconds)):
        start = _block_before(seconds, last, STRETCH_S)
        if start < 0:
            continue
        score, ng_range, fastest = FEW_ROWS * (last - start < STRETCH_BLOCKS - 1), 0.0, 0.0
        for engine in range(engines):
            ng, tgt = columns.ng[engine], columns.tgt[engine]
            moved = _steady_range(values, regimes, engine, ng, start, last)
            is_steady[engine] = moved <= MOST_NG_RANGE
            if is_steady[engine]:
                ng_range, fastest = max(ng_range, moved), max(fastest, values[last, ng])
                score += NO_GAS_TEMPERATURE * (tgt >= 0 and np.isnan(values[last, tgt]))
            else:
                score += ENGINE_LEFT_OUT
        if not fastest:
            continue
        slowest, quickest = _extremes(values, columns.ias, start, last)
        if slowest <= quickest:
            score += (quickest - slowest) / AIRSPEED_KMH + NOT_CRUISING * (slowest < CRUISING_KMH)
        else:
            score += LOW_POWER * (100 - fastest)
        lowest, highest = _extremes(values, columns.altitude, start, last)
        score += ng_range + max(highest - lowest, 0.0) / ALTITUDE_M
        for engine in range(engines):
            if is_steady[engine] and score < points[engine, CRUISE, SCORE]:
                settled = _block_before(seconds, last, MEAN_S) + 1
                _set_point(points[engine, CRUISE], score, seconds, values, settled, last)


@bare_piece
def _find_highest(seconds: Floats, values: Floats, regimes: Ints, first: int, column: int, point: Floats) -> None:
    """Improve `point` by the highest value of one column, in the blocks in which its engine is above idle."""
    for block in range(first, len(seconds) if column >= 0 else 0):
        if regimes[block] >= Regime.STEADY.value and -values[block, column] < point[SCORE]:
            _set_point(point, -values[block, column], seconds, values, block, block)


@bare_piece
def _block_before(seconds: Floats, last: int, span_s: float) -> int:
    """The latest block that began at least so long before the `last`; −1 if there is none."""
    block = last
    while block >= 0 and seconds[last] - seconds[block] < span_s:
        block -= 1
    return block


@bare_piece
def _steady_range(values: Floats, regimes: Ints, engine: int, ng: int, start: int, last: int) -> float:
    """The range of an engine's speed. It is infinite unless every block is steady, with a speed that is trusted."""
    lowest, highest = np.inf, -np.inf
    for block in range(last, start - 1, -1):
        if regimes[block, engine] != Regime.STEADY.value or np.isnan(values[block, ng]):
            return np.inf
        lowest, highest = min(lowest, values[block, ng]), max(highest, values[block, ng])
    return highest - lowest


@bare_piece
def _extremes(values: Floats, column: int, start: int, last: int) -> tuple[float, float]:
    """A column's lowest and highest value in these blocks; ∞ and −∞ where it has none."""
    lowest, highest = np.inf, -np.inf
    if column >= 0:
        for block in range(start, last + 1):
            value = values[block, column]
            lowest = value if value < lowest else lowest
            highest = value if value > highest else highest
    return lowest, highest


@bare_piece
def _set_point(point: Floats, score: float, seconds: Floats, values: Floats, start: int, last: int) -> None:
    """Make `point` the mean of these blocks."""
    point[SCORE], point[SECONDS] = score, seconds[start]
    for column in range(values.shape[1]):
        total, count = 0.0, 0.0
        for block in range(start, last + 1):
            if not np.isnan(values[block, column]):
                total, count = total + values[block, column], count + 1
        point[FIRST_VALUE + column] = total / count
