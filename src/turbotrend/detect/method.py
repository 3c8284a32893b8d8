"""What a trend test must supply, and the compiled loops that every test shares."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from turbotrend.core.arrays import Floats, Records
from turbotrend.core.compiled import compile_as
from turbotrend.detect.onset import note_alarm
from turbotrend.detect.scoring import Record, innovation_of, score_of
from turbotrend.networks.jordan.committee import Committee

StepFunction = Callable[[Record, float], float]


class ThresholdTable(NamedTuple):
    """A method's thresholds on standard normal scores, and the mean runs between the alarms that they give."""

    log_runs: list[float]
    thresholds: list[float]


@dataclass(frozen=True, eq=False)
class Method:
    """A statistic that is small on healthy scores, and grows without bound on a trend in either direction.

    `step(state, score)` updates the state and returns the statistic. It is a `piece` of a kernel, and the state
    is one record. `start(level_error)` makes that record, given the standard error of the healthy level.
    """

    name: str
    step: StepFunction
    start: Callable[[float], Records]
    span: float  # samples over which an error of the healthy level adds up, unless `start` allows for it
    stored_names: str = ""  # of the state's fields in a saved detector, as in `core.saving`; by default their own
    thresholds: ThresholdTable | None = None  # without one it is looked up by name, or else measured
    committee: Committee | None = None
    feels_wander: bool = True  # a slow wander of the level makes it alarm, so its threshold allows for one


class Loops(NamedTuple):
    """In each, `states[0]` is the method's state, and `states[1]` is what it returns to after an alarm."""

    feed: Any
    feed_many: Any
    simulate: Any


@cache
def loops(step: StepFunction) -> Loops:
    """The loops around one method's step. Each is compiled on first use, and kept on disk."""

    def feed(trackers: Records, states: Records, sample: float) -> bool:
        tracker, alarmed = trackers[0], False
        if math.isfinite(sample):
            alarmed = step(states[0], score_of(tracker, innovation_of(tracker, sample))) > tracker.threshold
            if alarmed:
                note_alarm(tracker)
                states[0], tracker.run = states[1], 0.0
        tracker.row += 1
        return alarmed

    def feed_many(trackers: Records, states: Records, samples: Floats, alarms: Floats) -> int:
        # The body of `feed` again: numba can't cache a closure over another closure.
        tracker, state, found = trackers[0], states[0], 0
        for sample in samples:
            if (
                math.isfinite(sample)
                and step(state, score_of(tracker, innovation_of(tracker, sample))) > tracker.threshold
            ):
                note_alarm(tracker)
                states[0], tracker.run = states[1], 0.0
                alarms[found, 0], alarms[found, 1], alarms[found, 2] = tracker.row, tracker.onset, tracker.slope
                found += 1
            tracker.row += 1
        return found

    def simulate(states: Records, scores: Floats, threshold: float) -> tuple[int, float]:
        """From a fresh start, the number of alarms and the statistic's peak."""
        states[0] = states[1]
        state, found, peak = states[0], 0, 0.0
        for score in scores:
            statistic = step(state, score)
            peak = max(peak, statistic)
            if statistic > threshold:
                states[0] = states[1]
                found += 1
        return found, peak

    def compiled(loop: Any, nogil: bool) -> Any:
        # These allocate nothing. Counting references, or releasing the GIL, would take longer than a sample does.
        return compile_as(f"{step.__name__}.{loop.__name__}", loop, nogil=nogil, _nrt=False)

    return Loops(compiled(feed, False), compiled(feed_many, True), compiled(simulate, True))
