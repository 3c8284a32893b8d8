"""A second test for noise that wanders, on the means of long runs of readings.

Row by row, such noise hides all but a little of a lasting shift, and its bursts keep the threshold high. Over hundreds
of rows the bursts average out and the wander is soon forgotten, so there the same test finds much smaller ones.
"""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.detect.detector import GREATEST_BUDGET, LEAST_BUDGET, Alarm, Detector
from turbotrend.detect.method import Method
from turbotrend.detect.noise import FIT_LIMIT, SeriesNoise

HEALTHY_MEANS = 160
SHORTEST_RUN = 50  # readings
WEAK_GAIN = 0.3  # under this gain the first test is weak, and leaves enough of its budget for this one
BUDGET_SHARE = 0.25  # of the false alarms, that this test may use


def alarms_of_long_means(noise: SeriesNoise, watched: Floats, method: Method, false_alarm_every: float) -> list[Alarm]:
    """Each is raised at the last row of a run. There are none unless the noise wanders, and has many healthy rows."""
    length = len(noise.samples) // HEALTHY_MEANS
    if length < SHORTEST_RUN or not noise.spread or noise.gain >= WEAK_GAIN or not method.feels_wander:
        return []

    def means(readings: Floats) -> Floats:
        whole = readings[: len(readings) // length * length] - noise.centre
        return np.asarray(whole.clip(-FIT_LIMIT * noise.spread, FIT_LIMIT * noise.spread).reshape(-1, length).mean(1))

    rows, rows_a_run = np.flatnonzero(np.isfinite(watched)), length * noise.rows / len(noise.samples)
    budget = float(np.clip(false_alarm_every / BUDGET_SHARE / rows_a_run, LEAST_BUDGET, GREATEST_BUDGET))
    healthy = means(noise.samples)
    found = Detector.learn(healthy, method, budget).update_many(means(watched[rows]))
    runs = noise.rows + rows[: len(rows) // length * length].reshape(-1, length)  # the rows of each
    return [
        Alarm(int(runs[run - len(healthy), -1]), int(runs[onset - len(healthy), 0]), slope / rows_a_run)
        for run, onset, slope in found
    ]
