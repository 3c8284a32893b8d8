"""The fault detector: it runs the searches, and reports what passes a threshold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from turbotrend.baseline.blocks import BLOCK_S
from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.gaussian import Gaussian, Likelihood
from turbotrend.faults import inside
from turbotrend.faults.across import NEW_TRIALS, YOUNG_TRIALS, Trials, significance_of
from turbotrend.faults.alarm import Departure, FaultAlarm
from turbotrend.faults.expectation import Expectation, tolerance_for
from turbotrend.faults.noise import Noise
from turbotrend.faults.scatter import covariance_of
from turbotrend.faults.summary import FlightSummary, summarise
from turbotrend.faults.sums import (
    KEPT_ROWS,
    LONGEST_REFERENCE,
    RAMP_BLOCKS,
    RunningSums,
    SumRows,
    find_means,
    fit_ramp,
    mean_between,
)
from turbotrend.faults.thresholds import Searches, age_band

# The young trials are looked at in flight, and all when it ends. Their evidence grows slowly, so the less significant
# they are, the more blocks may pass before the next look.
FIRST_LOOK = 9
LOOK_AGAIN = ((3.0, 60), (5.5, 30), (7.5, 12), (np.inf, 6))
RECENT_BLOCKS = 24
RECENT_STEPS = 8  # flights
SHORTEST_TYPED_RAMP = 3  # readings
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

    @classmethod
    def empty(cls, signals: int, conditions: int) -> Self:
        return cls(Trials.none(signals), _no_blocks(0, signals, conditions))


def _no_blocks(number: int, signals: int, conditions: int) -> FlightSoFar:
    sums = RunningSums.empty(signals, conditions)
    return FlightSoFar(number, sums, np.zeros(0), 0, sums.copy_of(0))


class Look(NamedTuple):
    """The youngest trials, with the evidence of the flight's first `blocks` added."""

    blocks: int
    summary: FlightSummary
    score: Floats  # trials × S
    information: Floats  # trials × S × S
    significance: Floats  # trials × places


class FaultDetector:
    """Takes an aircraft's residuals in chunks of any size. `large` has each channel's shift that calls for action."""

    def __init__(self, noise: Noise, thresholds: Searches, large: Floats, memory: DetectorMemory) -> None:
        self.noise, self.thresholds, self.large, self.memory = noise, thresholds, large, memory
        self._signals = memory.trials.score.shape[1]
        self._engines = self._signals // len(large)

    def begin_flight(self, number: int) -> None:
        self.memory.flight = _no_blocks(number, self._signals, self.memory.flight.start.conditions.shape[1])

    def add(self, seconds: Floats, residuals: Floats, weights: Floats, novelty: Floats, conditions: Floats) -> Ints:
        """Returns the places of the blocks that are admitted."""
        flight = self.memory.flight
        admitted = flight.sums.add(residuals, weights, novelty, conditions, self.noise.jump_limits)
        flight.seconds = np.concatenate([flight.seconds[-KEPT_ROWS:], seconds[admitted]])
        return admitted

    def begin_trials(self, seconds: float, afresh: bool = False) -> Bools:
        """Of faults that begin at this time in this flight. Returns which of the earlier trials are kept."""
        if afresh:
            self.memory.trials.drop()
        return self.memory.trials.begin(self.memory.flight.number, seconds, self.noise.usual_weight * BLOCK_S)

    def restart(self, count: int) -> None:
        """Something changed inside the flight, so its first `count` blocks are nothing to compare the rest with."""
        flight = self.memory.flight
        flight.since, flight.start, flight.next_look = count, flight.sums.copy_of(count), count + FIRST_LOOK

    def search(self, after: int, expectation: Expectation) -> Iterator[FaultAlarm]:
        """An alarm for each block past a threshold, in order, of those that follow the flight's first `after`."""
        flight, thresholds = self.memory.flight, self.thresholds
        ramps, minutes = self.significance_inside(flight.sums.count - after, expectation)
        ramps -= thresholds.ramps_inside[:, None, None]
        minutes -= thresholds.last_minute
        ramp_excess, minute_excess = ramps.max(axis=(0, 2)).tolist(), minutes.max(axis=1).tolist()
        for block, count in enumerate(range(after + 1, flight.sums.count + 1)):
            if ramp_excess[block] > 0:
                place = _leading_place(ramps[:, block].max(axis=0))
                window = int(ramps[:, block, place].argmax())
                ramp = self._locate_ramp(count, window, slice(place, place + 1), expectation)
                assert ramp, "the ramp that passed its threshold is among those tried"
                yield FaultAlarm(count, ramp_excess[block], ramp)
            elif minute_excess[block] > 0:
                step = self._last_minute(count, expectation)
                yield FaultAlarm(count, minute_excess[block], step, [step])
            elif count >= flight.next_look:
                look = self.look(expectation, count, len(NEW_TRIALS) * YOUNG_TRIALS)
                highest = look.significance.max()
                flight.next_look = count + next(blocks for below, blocks in LOOK_AGAIN if highest < below)
                if self.is_alarming(look):
                    yield self._with_onset(self.alarm_across(self.look(expectation, count)), expectation)

    def significance_inside(self, blocks: int, expectation: Expectation) -> tuple[Floats, Floats]:
        """At each of the last blocks: of the ramps (lengths × blocks × places), and of the minute (blocks × places)."""
        flight, noise = self.memory.flight, self.noise
        rows, count, since = flight.sums.rows, flight.sums.count, flight.since
        found = np.zeros((len(RAMP_BLOCKS) + 1, blocks, self._engines + 1))
        inside.scan_ramps(rows, count, since, noise.stacked_ramps, expectation, self.large, found)
        inside.scan_minutes(rows, count - since, noise.minute, expectation, self.large, found[-1])
        return found[:-1], found[-1]

    def summary(self, count: int | None = None, whole: bool = False) -> FlightSummary | None:
        """Of the flight's first `count` blocks, or all; since the last restart, unless `whole`. None for no block."""
        flight = self.memory.flight
        count = flight.sums.count if count is None else count
        start, since = (SumRows(*map(np.zeros_like, flight.start)), 0) if whole else (flight.start, flight.since)
        return summarise(start, flight.sums.rows, flight.sums.row_of(count), count - since) if count > since else None

    def look(self, expectation: Expectation, count: int | None = None, trials: int | None = None) -> Look:
        """By default at the whole flight so far, and at all trials. There must be a block since the last restart."""
        summary = self.summary(count)
        assert summary
        return self.look_at(summary, expectation, trials)

    def look_at(self, summary: FlightSummary, expectation: Expectation, trials: int | None = None) -> Look:
        score, information = self.memory.trials.with_flight(summary, self.noise.of_flights, expectation, trials)
        significance = significance_of(score, information, self.noise.level)
        return Look(self.memory.flight.since + summary.blocks, summary, score, information, significance)

    def is_alarming(self, look: Look) -> bool:
        return bool(self._excess(look).max() > 0)

    def alarm_across(self, look: Look) -> FaultAlarm:
        """The likeliest trial, whether or not any has passed its threshold."""
        excess = self._excess(look)
        place = _leading_place(excess.max(axis=0))
        # The first of two wild readings has been pulled in, which would make their step look like a short ramp.
        trials = self.memory.trials.table
        is_artefact = self.noise.of_readings & trials["is_ramp"] & (trials["age"] < SHORTEST_TYPED_RAMP)
        likeliest = self._departure(look, int(np.where(is_artefact, -1, look.significance[:, place]).argmax()))
        return FaultAlarm(
            look.blocks, float(excess.max()), likeliest, [self._departure(look, step) for step in self._recent_steps()]
        )

    def recent_steps(self, look: Look) -> Likelihood:
        """The evidence of each, along a first axis."""
        steps = self._recent_steps()
        return Likelihood(look.score[steps], look.information[steps])

    def _recent_steps(self) -> list[int]:
        trials = self.memory.trials.table
        steps: list[int] = np.flatnonzero(~trials["is_ramp"] & (trials["age"] < RECENT_STEPS)).tolist()
        return steps

    def finish(self, look: Look) -> Floats:
        """The flight is over. Returns how much of each trial fault its level would have held."""
        trials, length = self.memory.trials, look.summary.weight / self.noise.usual_weight
        gains, _ = trials.gains(length)
        trials.finish(look.score, look.information, length)
        return gains

    def recent_level(self) -> Gaussian:
        """Each signal's level over the last few minutes, with the covariance of its change within the flight."""
        count = self.memory.flight.sums.count
        blocks = min(RECENT_BLOCKS, count)
        variance = 1 / blocks + 3 / RAMP_BLOCKS[-1]  # of this mean, and of the longest ramp, which has seen most wander
        return Gaussian(self._mean(count, blocks), covariance_of(self.noise.ramps[-1], self._engines, 0.0) * variance)

    def _mean(self, count: int, blocks: int) -> Floats:
        sums, means = self.memory.flight.sums, np.empty(self._signals)
        find_means(sums.rows.signals, sums.row_of(count), blocks, means)
        return means

    def _excess(self, look: Look) -> Floats:
        """Trials × places."""
        trials = self.memory.trials.table[: len(look.score)]
        band = age_band(trials["age"])
        thresholds = np.where(trials["is_ramp"], self.thresholds.ramps_across[band], self.thresholds.steps_across[band])
        return look.significance - thresholds[:, None]

    def _departure(self, look: Look, index: int) -> Departure:
        trial = self.memory.trials.table[index]
        lasted = max(float(trial["elapsed"]) + look.summary.weight / self.noise.usual_weight, 1e-3)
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

    def _locate_ramp(self, count: int, window: int, places: slice, expectation: Expectation) -> Departure | None:
        """The most significant at these places, of every length up to four times that of RAMP_BLOCKS[window]."""
        flight = self.memory.flight
        rows, row, scatter = flight.sums.rows, flight.sums.row_of(count), self.noise.ramps[window]
        fits: dict[int, Likelihood] = {}
        for length in range(2, min(4 * RAMP_BLOCKS[window], RAMP_BLOCKS[-1]) + 1):
            heights = np.empty(self._signals)
            variance, novelty_change = fit_ramp(rows, row, count, count - flight.since, length, heights)
            if variance < np.inf:
                novelty = mean_between(rows.novelty[row - length], rows.novelty[row])
                tolerance = tolerance_for(expectation, inside.power_change(rows, row, count - flight.since, length))
                information = inside.ramp_information(
                    heights, RAMP_BLOCKS[window], scatter, novelty, novelty_change, tolerance
                )
                fits[length] = Likelihood(information @ np.nan_to_num(heights) / variance, information / variance)
        if not fits:
            return None
        scores, informations = map(np.array, zip(*fits.values(), strict=True))
        significance = significance_of(scores, informations, scatter)
        length = list(fits)[significance[:, places].max(axis=1).argmax()]
        before = self._mean(count - length, min(count - length - flight.since, LONGEST_REFERENCE))
        onset_s = float(flight.seconds[count - flight.sums.count - length])
        return Departure(flight.number, onset_s, length / self.noise.usual_weight, fits[length], before=before)


def _leading_place(excess: Floats) -> int:
    """An engine's own shift, where one has passed its threshold, comes before what they all share."""
    return int((excess[:-1] if excess[:-1].max() > 0 else excess).argmax())
