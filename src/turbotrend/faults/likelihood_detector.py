"""The default detector: an alarm is a ramp, a step or a minute's level whose likelihood ratio passes a threshold."""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.gaussian import Gaussian
from turbotrend.faults import inside
from turbotrend.faults.alarm import Departure, FaultAlarm
from turbotrend.faults.detector import STEP_NOW, DetectorMemory, FaultDetector, leading_location
from turbotrend.faults.expectation import Expectation
from turbotrend.faults.noise import Noise
from turbotrend.faults.thresholds import Searches, age_band


class LikelihoodDetector(FaultDetector):
    def __init__(self, noise: Noise, thresholds: Searches, large: Floats, memory: DetectorMemory) -> None:
        super().__init__(noise, large, memory)
        bands = age_band(np.arange(self.trial_thresholds.shape[1]))
        self.trial_thresholds = np.array([thresholds.steps_across[bands], thresholds.ramps_across[bands]])
        self.inside_thresholds = np.append(thresholds.ramps_inside, thresholds.last_minute)

    def _blocks_to_test(self, after: int, expectation: Expectation) -> list[int]:
        significance = self.significance_inside(after, self.memory.flight.sums.count, expectation)
        return [after + 1 + block for block in inside.blocks_past(significance, self.inside_thresholds).tolist()]

    def _alarm_inside(self, count: int, expectation: Expectation) -> FaultAlarm:
        excess = self.significance_inside(count - 1, count, expectation)[:, 0] - self.inside_thresholds[:, None]
        of_ramps, of_minute = excess[:-1], excess[-1]
        if of_ramps.max() <= 0:
            step = self._last_minute(count, expectation)
            return FaultAlarm(count, float(of_minute.max()), step, [step])
        location = leading_location(of_ramps.max(axis=0))
        ramp = self._locate_ramp(count, int(of_ramps[:, location].argmax()), slice(location, location + 1), expectation)
        assert ramp, "the ramp that passed its threshold is among those tried"
        return FaultAlarm(count, float(of_ramps.max()), ramp)

    def significance_inside(self, after: int, count: int, expectation: Expectation) -> Floats:
        """Searches × blocks × locations, for the blocks `after` + 1 to `count`: of each ramp, then the minute."""
        flight, noise = self.memory.flight, self.noise
        found = np.zeros((len(self.inside_thresholds), count - after, self._engines + 1))
        rows = flight.sums.up_to(count)
        inside.scan(rows, count, flight.since, noise.stacked_ramps, noise.minute, expectation, self.large, found)
        return found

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
