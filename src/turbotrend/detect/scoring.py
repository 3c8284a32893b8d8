"""Samples to scores, one at a time. On a healthy series the scores are nearly independent and standard normal.

A sample's innovation is its distance from what the earlier ones predicted, and its score is the normal deviate of that
innovation's rank. That is why one table of thresholds serves all kinds of noise. `noise.py` learns the settings.
"""

from typing import Any

import numpy as np

from turbotrend.core.arrays import Floats, Records
from turbotrend.core.compiled import inline_piece, kernel

MAX_ORDER = 16
HISTORY = 4096  # samples kept for finding the onset
CELLS = 256  # of the table of scores
WARP = 2.0  # half of the cells lie within this many σ
OUTLIER = 4.0  # σ
LASTING = 4  # outliers in a row, on one side, that may still be a burst of noise
LARGEST = 1e12  # σ; squares of samples must not overflow

Record = Any  # one element of a structured array. Kernels read its fields as attributes.

# All that a detector keeps of its series, apart from its method's own state.
TRACKER = np.dtype(
    [
        # Learned from the healthy samples.
        ("healthy", "i8"),  # how many there were
        ("centre", "f8"),
        ("unit", "f8"),  # σ of the innovations, in the samples' unit. All below is in this unit.
        ("order", "i8"),
        ("lag_weights", "f8", MAX_ORDER),
        ("slow_weight", "f8"),
        ("slow_rate", "f8"),
        ("slow_reach", "f8"),  # the most that one sample may pull on the slow mean
        ("bound", "f8"),  # values that stay beyond this are outliers, however smoothly they got there
        ("scores", "f8", CELLS + 2),
        ("threshold", "f8"),
        # Of the series so far.
        ("row", "i8"),
        ("count", "i8"),  # samples, which are the rows that are not missing
        ("slow_mean", "f8"),
        ("suspect", "f8"),  # the last innovation, if it was an outlier
        ("run", "f8"),  # outliers in a row
        # Of the last alarm.
        ("alarm_count", "i8"),
        ("episode_count", "i8"),  # no onset is sought before this sample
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
def innovation_of(tracker: Record, sample: float) -> float:
    """How far a sample is from what the earlier ones predicted. Remembers the sample."""
    count = tracker.count
    value = min(max((sample - tracker.centre) / tracker.unit, -LARGEST), LARGEST)
    change = value
    for lag in range(min(tracker.order, MAX_ORDER)):
        change -= tracker.lag_weights[lag] * tracker.values[slot(count - 1 - lag)]
    if tracker.suspect:
        # If this sample ignores the outlier before it, that was a spike, and must not steer the predictions.
        without_spike = change + tracker.lag_weights[0] * tracker.suspect
        if abs(without_spike) < min(abs(change) + 0.5, abs(tracker.suspect) / 3):
            tracker.values[slot(count - 1)] -= tracker.suspect
            tracker.changes[slot(count - 1)] -= tracker.suspect
            change = without_spike
    innovation: float = change
    if tracker.slow_weight:
        innovation -= tracker.slow_weight * tracker.slow_mean
        pull = min(max(value - tracker.slow_mean, -tracker.slow_reach), tracker.slow_reach)
        tracker.slow_mean += tracker.slow_rate * pull
    tracker.values[slot(count)], tracker.changes[slot(count)], tracker.rows[slot(count)] = value, change, tracker.row
    tracker.count = count + 1
    outlier, out_of_bounds = abs(innovation) > OUTLIER, abs(value) > tracker.bound
    if not (outlier or out_of_bounds):
        tracker.run = tracker.suspect = 0.0
        return innovation
    tracker.run = tracker.run + 1 if out_of_bounds or innovation * tracker.suspect > 0 else 1.0
    tracker.suspect = innovation if outlier else 0.0
    return value if out_of_bounds and tracker.run > LASTING else innovation


@inline_piece
def score_of(tracker: Record, innovation: float) -> float:
    """Scores are bounded, so no spike can raise an alarm. A lasting excess breaks the bound, so none is missed."""
    place = CELLS / 2 * (1 + innovation / (abs(innovation) + WARP))
    cell = min(np.uint64(place), np.uint64(CELLS))
    below, above = tracker.scores[cell], tracker.scores[cell + np.uint64(1)]
    score: float = below + (place - cell) * (above - below)
    return score * (tracker.run - LASTING + 1) if tracker.run > LASTING else score


def table_innovations() -> Floats:
    """The innovation at each entry of the table of scores."""
    warped = np.linspace(-1, 1 + 2 / CELLS, CELLS + 2).clip(-0.999, 0.999)
    return np.asarray(WARP * warped / (1 - np.abs(warped)))


@kernel
def replay(trackers: Records, samples: Floats, innovations: Floats, cleaned: Floats) -> None:
    """Write each sample's innovation, and its value once spikes have been taken out."""
    tracker = trackers[0]
    for i in range(len(samples)):
        innovations[i] = innovation_of(tracker, samples[i])
        for back in range(min(i + 1, 2)):
            cleaned[i - back] = tracker.values[slot(tracker.count - 1 - back)]
