"""Readings to scores, one at a time. On a healthy series the scores are nearly independent and standard normal.

That is why one table of thresholds serves every kind of noise. `noise.py` learns the settings.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import inline_piece, kernel

MAX_ORDER = 16
HISTORY = 4096  # readings kept for finding the onset
CELLS = 256  # of the table of scores
WARP = 2.0  # half of the cells lie within this many σ
OUTLIER = 4.0  # σ
LASTING = 4  # outliers in a row, on one side, that may still be a burst of noise
LARGEST = 1e12  # σ; squares of readings must not overflow

Record = Any  # one element of a structured array. Kernels read its fields as attributes.
Records = NDArray[np.void]

STREAM = np.dtype(
    [
        # Learned from the healthy readings.
        ("healthy", "i8"),  # how many there were
        ("centre", "f8"),
        ("unit", "f8"),  # σ of the surprises, in the readings' unit. All below is in this unit.
        ("order", "i8"),
        ("lag_weights", "f8", MAX_ORDER),
        ("slow_weight", "f8"),
        ("slow_rate", "f8"),
        ("slow_reach", "f8"),  # the most that one reading may pull on the slow mean
        ("bound", "f8"),  # values that stay beyond this are outliers, however smoothly they got there
        ("scores", "f8", CELLS + 2),
        ("threshold", "f8"),
        # Of the series so far.
        ("row", "i8"),
        ("count", "i8"),  # readings, which are the rows that are not missing
        ("slow_mean", "f8"),
        ("suspect", "f8"),  # the last surprise, if it was an outlier
        ("run", "f8"),  # outliers in a row
        # Of the last alarm.
        ("alarm_count", "i8"),
        ("episode_count", "i8"),  # no onset is sought before this reading
        ("fitted_row", "i8"),
        ("onset", "i8"),
        ("slope", "f8"),
        ("height", "f8"),
        # Rings, indexed by count.
        ("values", "f8", HISTORY),
        ("changes", "f8", HISTORY),  # each value, less what the lags predicted
        ("rows", "i8", HISTORY),
    ],
    align=True,
)


@inline_piece
def slot(count: int) -> np.uint64:
    return np.uint64(count & (HISTORY - 1))


@inline_piece
def surprise_of(stream: Record, reading: float) -> float:
    """How far a reading is from what the earlier ones predicted. Remembers the reading."""
    count = stream.count
    value = min(max((reading - stream.centre) / stream.unit, -LARGEST), LARGEST)
    change = value
    for lag in range(min(stream.order, MAX_ORDER)):
        change -= stream.lag_weights[lag] * stream.values[slot(count - 1 - lag)]
    if stream.suspect:
        # If this reading ignores the outlier before it, that was a spike, and must not steer the predictions.
        unsteered = change + stream.lag_weights[0] * stream.suspect
        if abs(unsteered) < min(abs(change) + 0.5, abs(stream.suspect) / 3):
            stream.values[slot(count - 1)] -= stream.suspect
            stream.changes[slot(count - 1)] -= stream.suspect
            change = unsteered
    surprise: float = change
    if stream.slow_weight:
        surprise -= stream.slow_weight * stream.slow_mean
        pull = min(max(value - stream.slow_mean, -stream.slow_reach), stream.slow_reach)
        stream.slow_mean += stream.slow_rate * pull
    stream.values[slot(count)], stream.changes[slot(count)], stream.rows[slot(count)] = value, change, stream.row
    stream.count = count + 1
    outlier, astray = abs(surprise) > OUTLIER, abs(value) > stream.bound
    if not (outlier or astray):
        stream.run = stream.suspect = 0.0
        return surprise
    stream.run = stream.run + 1 if astray or surprise * stream.suspect > 0 else 1.0
    stream.suspect = surprise if outlier else 0.0
    return value if astray and stream.run > LASTING else surprise


@inline_piece
def score_of(stream: Record, surprise: float) -> float:
    """Scores are bounded, so no spike can raise an alarm. A lasting excess breaks the bound, so none is missed."""
    place = CELLS / 2 * (1 + surprise / (abs(surprise) + WARP))
    cell = min(np.uint64(place), np.uint64(CELLS))
    below, above = stream.scores[cell], stream.scores[cell + np.uint64(1)]
    score: float = below + (place - cell) * (above - below)
    return score * (stream.run - LASTING + 1) if stream.run > LASTING else score


def table_surprises() -> Floats:
    """The surprise at each entry of the table of scores."""
    warped = np.linspace(-1, 1 + 2 / CELLS, CELLS + 2).clip(-0.999, 0.999)
    return np.asarray(WARP * warped / (1 - np.abs(warped)))


@kernel
def replay(streams: Records, readings: Floats, surprises: Floats, cleaned: Floats) -> None:
    """Write each reading's surprise, and its value once spikes have been taken out."""
    stream = streams[0]
    for i in range(len(readings)):
        surprises[i] = surprise_of(stream, readings[i])
        for back in range(min(i + 1, 2)):
            cleaned[i - back] = stream.values[slot(stream.count - 1 - back)]
