"""The fault detector: it keeps the evidence, and says what moved and when. Its two kinds differ in when they alarm."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from turbotrend.baseline.blocks import BLOCK_S
from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.gaussian import Gaussian, Likelihood
from turbotrend.faults import inside
from turbotrend.faults.across import OLDEST_TRIAL, Trials
from turbotrend.faults.alarm import Departure, FaultAlarm
from turbotrend.faults.alpha import AlphaMemory
from turbotrend.faults.expectation import Expectation
from turbotrend.faults.looks import FIRST_LOOK, TRIALS_IN_FLIGHT, Look, SumsSoFar, look_until_past, weigh_trials
from turbotrend.faults.noise import Noise
from turbotrend.faults.scatter import covariance_of
from turbotrend.faults.significance import significance_of
from turbotrend.faults.summary import FlightSummary, summarise
from turbotrend.faults.sums import (
    KEPT_ROWS,
    LONGEST_REFERENCE,
    RAMP_BLOCKS,
    RAMP_VARIANCE,
    RunningSums,
    SumRows,
    find_means,
    fit_ramp,
    no_sums,
)

RECENT_BLOCKS = 24  # that a recent level is the mean of
RECENT_STEPS = 8  # flights: an alarm is also compared with the steps that are younger than this
LOCATED_RATIO = 4  # a ramp's onset is sought up to so many times as far back as the ramp that raised the alarm began
SHORTEST_TYPED_RAMP = 3  # readings
SHORTEST_MIDWAY_RAMP = 0.25  # of a usual flight
STEP_NOW = 0  # the trial of a step just before this flight


@dataclass
class FlightSoFar:
    number: int
    sums: RunningSums
    seconds: Floats  # of the last blocks in `sums`
    since: int  # the count of blocks at the last restart; the searches use only those after it
    start: SumRows  # the sums then
    next_look: int = FIRST_LOOK  # the count at which the trials are next looked at


@dataclass
class DetectorMemory:
    trials: Trials
    flight: FlightSoFar
    alpha: AlphaMemory | None = None  # of an `AlphaDetector`

    @classmethod
    def empty(cls, signals: int, conditions: int) -> Self:
        return cls(Trials.none(signals), _no_blocks(0, signals, conditions))


def _no_blocks(number: int, signals: int, conditions: int) -> FlightSoFar:
    sums = RunningSums.empty(signals, conditions)
    return FlightSoFar(number, sums, np.zeros(0), 0, start=sums.rows)


class FaultDetector(ABC):
    """Takes an aircraft's residuals in chunks of any size. `large` has each channel's shift that calls for action."""

    def __init__(self, noise: Noise, large: Floats, memory: DetectorMemory) -> None:
        # For steps and for ramps, by age. In flight, Python hears only of the looks at which a trial is past these.
        self.trial_thresholds = np.full((2, OLDEST_TRIAL + 2), -np.inf)
        self.noise, self.large, self.memory = noise, large, memory
        self._signals = memory.trials.score.shape[1]
        self._conditions = memory.flight.start.conditions.shape[1]
        self._engines, self._no_sums = self._signals // len(large), no_sums(self._signals, self._conditions)

    def begin_flight(self, number: int) -> None:
        self.memory.flight = _no_blocks(number, self._signals, self._conditions)

    def add(self, seconds: Floats, residuals: Floats, weights: Floats, novelty: Floats, conditions: Floats) -> Ints:
        """Take a flight's next `Residuals`. Returns the places of the blocks that are neither empty nor brief jumps."""
        flight = self.memory.flight
        admitted = flight.sums.add(residuals, weights, novelty, conditions, self.noise.jump_limits)
        flight.seconds = np.concatenate([flight.seconds[-KEPT_ROWS:], seconds[admitted]])
        return admitted

    def begin_trials(self, seconds: float, afresh: bool = False) -> Bools:
        """Begin trials of faults that start at this time in this flight. Returns which earlier ones are kept."""
        if afresh:
            self.memory.trials.drop()
        return self.memory.trials.begin(self.memory.flight.number, seconds, self.noise.usual_weight * BLOCK_S)

    def restart(self, count: int) -> None:
        """Something changed inside the flight, so its first `count` blocks are nothing to compare the rest with."""
        flight = self.memory.flight
        flight.since, flight.start, flight.next_look = count, flight.sums.copy_of(count), count + FIRST_LOOK

    def search(self, after: int, expectation: Expectation) -> Iterator[FaultAlarm]:
        """An alarm for each block past a threshold, in order, of those that follow the flight's first `after`."""
        for count in self._blocks_to_test(after, expectation):
            yield from self._alarms_across(after, count - 1, expectation)
            alarm = self._alarm_inside(count, expectation)
            after = count if alarm else count - 1
            if alarm:
                yield alarm
        yield from self._alarms_across(after, self.memory.flight.sums.count, expectation)

    def _alarms_across(self, after: int, last: int, expectation: Expectation) -> Iterator[FaultAlarm]:
        """The alarms of the looks at the trials that fall due after block `after`, up to the `last`."""
        flight, noise = self.memory.flight, self.noise.of_flights
        while (due := max(flight.next_look, after + 1)) <= last:
            so_far = SumsSoFar(flight.sums.rows, flight.sums.count, flight.start, flight.since)
            count, flight.next_look = look_until_past(
                self.memory.trials.arrays, so_far, due, last, noise, expectation, self.trial_thresholds
            )
            if count and self.is_alarming(self.look(expectation, count, TRIALS_IN_FLIGHT)):
                yield self._with_onset(self.alarm_across(self.look(expectation, count)), expectation)

    @abstractmethod
    def _blocks_to_test(self, after: int, expectation: Expectation) -> Iterable[int]:
        """The counts of the blocks after those at which the flight's own course may raise an alarm."""

    @abstractmethod
    def _alarm_inside(self, count: int, expectation: Expectation) -> FaultAlarm | None:
        """The alarm, if any, at the next of the blocks that `_blocks_to_test` gave."""

    def summary(self, count: int | None = None, whole: bool = False) -> FlightSummary | None:
        """Summarise the flight's first `count` blocks, by default all. None if there are none.

        Only those since the last restart count, unless `whole`.
        """
        flight = self.memory.flight
        count = flight.sums.count if count is None else count
        start, since = (self._no_sums, 0) if whole else (flight.start, flight.since)
        return summarise(start, flight.sums.rows, flight.sums.row_of(count), count - since) if count > since else None

    def look(self, expectation: Expectation, count: int | None = None, trials: int | None = None) -> Look:
        """Look at the youngest `trials`, by default all, with the first `count` blocks of the flight, by default all.

        There must be a block since the last restart.
        """
        summary = self.summary(count)
        assert summary
        return self.look_at(summary, expectation, trials)

    def look_at(self, summary: FlightSummary, expectation: Expectation, trials: int | None = None) -> Look:
        kept = self.memory.trials.arrays
        count = trials or len(kept.table)
        weighed = weigh_trials(kept, count, summary, self.noise.of_flights, expectation, self.trial_thresholds)
        return Look(self.memory.flight.since + summary.blocks, summary, expectation, *weighed)

    def is_alarming(self, look: Look) -> bool:
        return any(excess > 0 for excess in look.excess.tolist())

    def alarm_across(self, look: Look) -> FaultAlarm:
        """The likeliest trial, whether or not any has passed its threshold."""
        location = leading_location(look.excess)
        # The first of two wild readings has been pulled in, which would make their step look like a short ramp.
        trials = self.memory.trials.table
        is_artefact = self.noise.of_readings & trials["is_ramp"] & (trials["age"] < SHORTEST_TYPED_RAMP)
        # A ramp that has only just begun would have to be very steep to explain the flight's change by itself.
        is_artefact |= trials["is_midway"] & (self._lasted(look) < SHORTEST_MIDWAY_RAMP)
        likeliest = self._departure(look, int(np.where(is_artefact, -1, look.significance[:, location]).argmax()))
        return FaultAlarm(
            look.blocks,
            float(look.excess.max()),
            likeliest,
            [self._departure(look, step) for step in np.flatnonzero(self.recent_steps()).tolist()],
        )

    def recent_steps(self) -> Bools:
        """For each trial, whether it is a step of the last few flights."""
        trials = self.memory.trials.table
        are_recent: Bools = ~trials["is_ramp"] & (trials["age"] < RECENT_STEPS)
        return are_recent

    def finish(self, look: Look) -> Floats:
        """The flight is over. Returns how much of each trial fault its level would have held."""
        return self.memory.trials.finish(look.score, look.information, look.summary.weight / self.noise.usual_weight)

    def recent_level(self) -> Gaussian:
        """Each signal's level over the last few minutes, with the covariance of its change within the flight."""
        count = self.memory.flight.sums.count
        blocks = min(RECENT_BLOCKS, count)
        # The variance is that of this mean, and that of the longest ramp, which has seen most wander.
        variance = 1 / blocks + RAMP_VARIANCE / RAMP_BLOCKS[-1]
        return Gaussian(self._mean(count, blocks), covariance_of(self.noise.ramps[-1], self._engines, 0.0) * variance)

    def _mean(self, count: int, blocks: int) -> Floats:
        sums, means = self.memory.flight.sums, np.empty(self._signals)
        find_means(sums.rows.signals, sums.row_of(count), blocks, means)
        return means

    def _lasted(self, look: Look) -> Floats:
        """Each trial's time since its onset, in usual flights."""
        lasted: Floats = self.memory.trials.table["elapsed"] + look.summary.weight / self.noise.usual_weight
        return lasted

    def _departure(self, look: Look, index: int) -> Departure:
        trial = self.memory.trials.table[index]
        lasted = max(float(self._lasted(look)[index]), 1e-3)
        by_now = lasted if trial["is_ramp"] else 1.0
        evidence = Likelihood(look.score[index] / by_now, look.information[index] / by_now**2)
        onset = int(trial["flight"]), float(trial["seconds"])
        return Departure(*onset, lasted, evidence, index, is_step=not trial["is_ramp"])

    def _with_onset(self, alarm: FaultAlarm, expectation: Expectation) -> FaultAlarm:
        """A ramp that began in this flight is dated more closely by its blocks than by the trials."""
        departure = alarm.departure
        if departure.is_step or departure.flight != self.memory.flight.number:
            return alarm
        located = self._locate_ramp(alarm.count, len(RAMP_BLOCKS) - 1, slice(None), expectation)
        return replace(alarm, departure=replace(departure, seconds=located.seconds)) if located else alarm

    def _locate_ramp(self, count: int, window: int, locations: slice, expectation: Expectation) -> Departure | None:
        """The ramp that is most significant at these locations, of every length near that of RAMP_BLOCKS[window]."""
        flight = self.memory.flight
        rows = flight.sums.rows
        row = flight.sums.row_of(count)
        scatter = self.noise.ramps[window]
        available = count - flight.since
        fits: dict[int, Likelihood] = {}
        for length in range(2, min(LOCATED_RATIO * RAMP_BLOCKS[window], RAMP_BLOCKS[-1]) + 1):
            heights = np.empty(self._signals)
            variance, novelty_change = fit_ramp(rows, row, count, available, length, heights)
            if variance < np.inf:
                information = inside.ramp_information(
                    rows, row, available, length, heights, novelty_change, RAMP_BLOCKS[window], scatter, expectation
                )
                fits[length] = Likelihood(information @ np.nan_to_num(heights) / variance, information / variance)
        if not fits:
            return None
        scores, informations = map(np.array, zip(*fits.values(), strict=True))
        significance = significance_of(scores, informations, scatter)
        length = list(fits)[significance[:, locations].max(axis=1).argmax()]
        before = self._mean(count - length, min(available - length, LONGEST_REFERENCE))
        onset_s = float(flight.seconds[count - flight.sums.count - length])
        return Departure(flight.number, onset_s, length / self.noise.usual_weight, fits[length], before=before)


def leading_location(excess: Floats) -> int:
    """The location that is furthest past its threshold. One engine's own shift comes before what they all share."""
    return int((excess[:-1] if excess[:-1].max() > 0 else excess).argmax())
