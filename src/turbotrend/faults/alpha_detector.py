"""The fault detector with the α rule in place of its likelihood-ratio tests.

Only α raises an alarm. The ramps and trials are still fitted, since they tell the expert system what moved, and when.
"""

from functools import cache

import numpy as np

from turbotrend.core.arrays import Bools, Floats
from turbotrend.faults.alarm import FaultAlarm
from turbotrend.faults.alpha import (
    ACROSS_SLOPE_UNIT,
    ANSWER_BLOCKS,
    OWN,
    SAMPLE_BLOCKS,
    SHARED,
    AlphaMemory,
    AlphaSeries,
    standardise,
    take_blocks,
    take_sample,
)
from turbotrend.faults.detector import DetectorMemory, FaultDetector
from turbotrend.faults.expectation import Expectation, features_of, subtract_expected
from turbotrend.faults.looks import Look
from turbotrend.faults.noise import Noise
from turbotrend.faults.summary import FlightSummary
from turbotrend.faults.sums import RAMP_BLOCKS
from turbotrend.faults.thresholds import AlphaSearches
from turbotrend.networks.jordan.bank import FilterBank
from turbotrend.networks.jordan.committee import Committee

LIKE_RAMP = RAMP_BLOCKS.index(ANSWER_BLOCKS)


@cache
def monitors_committee() -> Committee:
    from turbotrend.detect.registry import find_method  # here, as it would slow every start of the monitor

    committee = find_method("jordan").committee
    assert committee
    return committee


class AlphaDetector(FaultDetector):
    def __init__(self, noise: Noise, thresholds: AlphaSearches, large: Floats, memory: DetectorMemory) -> None:
        super().__init__(noise, large, memory)
        self.thresholds = thresholds
        self._bank = FilterBank.of(monitors_committee(), self._signals)
        self._series = memory.alpha = memory.alpha or AlphaMemory(self._at_rest(), self._at_rest())

    def _at_rest(self) -> AlphaSeries:
        return AlphaSeries.at_rest(self._bank, self._signals)

    # Inside a flight

    def begin_flight(self, number: int) -> None:
        super().begin_flight(number)
        self._series.inside = self._at_rest()

    def restart(self, count: int) -> None:
        super().restart(count)
        self._series.inside = self._at_rest()

    def _blocks_to_test(self, after: int, expectation: Expectation) -> list[int]:
        """The blocks that end a sample, from the second sample on."""
        flight = self.memory.flight
        ends = range(flight.since + 2 * SAMPLE_BLOCKS, flight.sums.count + 1, SAMPLE_BLOCKS)
        return [count for count in ends if count > after]

    def _alarm_inside(self, count: int, expectation: Expectation) -> FaultAlarm | None:
        own, shared = (self.alpha_inside(count, expectation) - self.thresholds.inside).tolist()
        if max(own, shared) <= 0:
            return None
        ramp = self._locate_ramp(count, LIKE_RAMP, slice(-1) if own > 0 else slice(-1, None), expectation)
        return FaultAlarm(count, max(own, shared), ramp) if ramp else None

    def alpha_inside(self, count: int, expectation: Expectation) -> Floats:
        """Take the sample that ends with this block, and return α's significance for OWN and SHARED."""
        flight, scatter, found = self.memory.flight, self.noise.ramps[LIKE_RAMP], np.empty(2)
        rows, row = flight.sums.rows, flight.sums.row_of(count)
        take_blocks(self._bank, self._series.inside, rows, row, count - flight.since, scatter, expectation, found)
        return found

    # Across flights

    def begin_trials(self, seconds: float, afresh: bool = False) -> Bools:
        kept = super().begin_trials(seconds, afresh)
        if not kept.any():  # the earlier innovations were against another expectation
            self._series.across = self._at_rest()
        return kept

    def finish(self, look: Look) -> Floats:
        self._series.across, _ = self.alpha_across(look.summary, look.expectation)
        return super().finish(look)

    def look_at(self, summary: FlightSummary, expectation: Expectation, trials: int | None = None) -> Look:
        """The excess is α's. A difference between siblings is put down to the engine that the trials fit best."""
        look = super().look_at(summary, expectation, trials)
        over = self.alpha_across(summary, expectation)[1] - self.thresholds.across
        excess = np.full(len(look.excess), -np.inf)
        excess[look.significance[:, :-1].max(axis=0).argmax()], excess[-1] = over[OWN], over[SHARED]
        return look._replace(excess=excess)

    def alpha_across(self, summary: FlightSummary, expectation: Expectation) -> tuple[AlphaSeries, Floats]:
        """The series with this flight's innovation as their next sample, and α's significance for OWN and SHARED."""
        level, covariance = (part.copy() for part in self.noise.level_of(summary))
        subtract_expected(expectation, features_of(summary.conditions), level, covariance)
        series = AlphaSeries(*(part.copy() for part in self._series.across))
        found = np.empty(2)
        samples = standardise(level, covariance, len(self.large))
        take_sample(self._bank, series, samples, ACROSS_SLOPE_UNIT, self.noise.level, found)
        return series, found
