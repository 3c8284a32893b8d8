"""The default detector: an alarm is a ramp, a step or a minute's level whose likelihood ratio passes a threshold."""

from collections.abc import Iterator

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.gaussian import Gaussian
from turbotrend.faults import inside
from turbotrend.faults.alarm import Departure, FaultAlarm
from turbotrend.faults.detector import STEP_NOW, DetectorMemory, FaultDetector, leading_place
from turbotrend.faults.expectation import Expectation
from turbotrend.faults.noise import Noise
from turbotrend.faults.summary import FlightSummary
from turbotrend.faults.sums import RAMP_BLOCKS
from turbotrend.faults.thresholds import Searches, age_band


class LikelihoodDetector(FaultDetector):
    def __init__(self, noise: Noise, thresholds: Searches, large: Floats, memory: DetectorMemory) -> None:
        super().__init__(noise, large, memory)
        self.thresholds = thresholds

    def _alarms_inside(self, after: int, expectation: Expectation) -> Iterator[FaultAlarm | None]:
        counts = range(after + 1, self.memory.flight.sums.count + 1)
        ramps, minutes = self.significance_inside(len(counts), expectation)
        ramps -= self.thresholds.ramps_inside[:, None, None]
        minutes -= self.thresholds.last_minute
        ramp_excess, minute_excess = ramps.max(axis=(0, 2)).tolist(), minutes.max(axis=1).tolist()
        for block, count in enumerate(counts):
            if ramp_excess[block] > 0:
                place = leading_place(ramps[:, block].max(axis=0))
                window = int(ramps[:, block, place].argmax())
                ramp = self._locate_ramp(count, window, slice(place, place + 1), expectation)
                assert ramp, "the ramp that passed its threshold is among those tried"
                yield FaultAlarm(count, ramp_excess[block], ramp)
            elif minute_excess[block] > 0:
                step = self._last_minute(count, expectation)
                yield FaultAlarm(count, minute_excess[block], step, [step])
            else:
                yield None

    def significance_inside(self, blocks: int, expectation: Expectation) -> tuple[Floats, Floats]:
        """At each of the last blocks: of the ramps (lengths × blocks × places), and of the minute (blocks × places)."""
        flight, noise = self.memory.flight, self.noise
        rows, count, since = flight.sums.rows, flight.sums.count, flight.since
        found = np.zeros((len(RAMP_BLOCKS) + 1, blocks, self._engines + 1))
        inside.scan_ramps(rows, count, since, noise.stacked_ramps, expectation, self.large, found)
        inside.scan_minutes(rows, count - since, noise.minute, expectation, self.large, found[-1])
        return found[:-1], found[-1]

    def _last_minute(self, count: int, expectation: Expectation) -> Departure:
        flight = self.memory.flight
        innovation = inside.last_minute(flight.sums.rows, flight.sums.row_of(count), self.noise.minute, expectation)
        onset_s = float(self.memory.trials.table[STEP_NOW]["seconds"])
        return Departure(
            flight.number,
            onset_s,
            count / self.noise.usual_weight,
            Gaussian(*innovation).as_likelihood(),
            STEP_NOW,
            is_step=True,
        )

    def _excess_across(self, summary: FlightSummary, expectation: Expectation, significance: Floats) -> Floats:
        trials = self.memory.trials.table[: len(significance)]
        band = age_band(trials["age"])
        thresholds = np.where(trials["is_ramp"], self.thresholds.ramps_across[band], self.thresholds.steps_across[band])
        excess: Floats = (significance - thresholds[:, None]).max(axis=0)
        return excess
