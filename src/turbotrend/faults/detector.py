"""The joint detector's state, its thresholds, and the alarms that pass them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.faults import across, inside
from turbotrend.faults.alarm import Alarm, shift_of
from turbotrend.faults.noise import OF_LEVEL, Noise
from turbotrend.faults.searches import HISTORY, LOOK_EVERY, ONSETS, RAMP, STEP, thresholds
from turbotrend.faults.sums import (
    COVERAGE,
    LEVEL,
    LONGEST_REFERENCE,
    LOOK_BACK,
    WINDOWS,
    Sums,
    fit_ramp,
    mean_of,
    novelty_of,
    summarise,
)
from turbotrend.faults.surprise import covariance_of, score_of, surprises

RECENT_BLOCKS = 24
Location = tuple[int, float, Floats, Floats, Floats | None]  # the last fields of an `Alarm`


@dataclass(frozen=True)
class Flown:
    """A finished flight."""

    number: int
    blocks: int
    first_s: float
    last_s: float
    summary: Floats


@dataclass
class JointDetector:
    """Takes an aircraft's residuals in chunks of any size. Engines count from 0; signals go engine by engine."""

    noise: Noise
    budget_hours: float  # of one engine, between false alarms
    slack: Floats  # for each signal, a σ in % of change to put up with; infinite for one that is not tested
    large: Floats  # for each channel, a shift in % that calls for action
    history: list[Flown]
    number: int  # of this flight
    sums: Sums
    seconds: Floats  # of the blocks in `sums`, and first of the flight's first

    @classmethod
    def start(cls, noise: Noise, large: Floats, signals: int, budget_hours: float) -> Self:
        return cls(noise, budget_hours, np.zeros(signals), large, [], 0, Sums.empty(signals), np.zeros(0))

    @property
    def engines(self) -> int:
        return len(self.slack) // len(self.large)

    def begin_flight(self, number: int) -> None:
        self.number, self.sums, self.seconds = number, Sums.empty(len(self.slack)), np.zeros(0)

    def end_flight(self, may_resume: bool = False) -> Flown | None:
        """Put this flight in the history, if any of it could be watched."""
        if not self.sums.count:
            return None
        flown = self.so_far()
        self.history = [*self.history[1 - HISTORY :], flown]
        if not may_resume:
            self.begin_flight(self.number)
        return flown

    def resume_flight(self) -> None:
        """The flight that seemed to have ended goes on."""
        self.history = [flown for flown in self.history if flown.number != self.number]

    def so_far(self) -> Flown:
        summary = summarise(self.sums.rows[-1], self.sums.count)
        return Flown(self.number, self.sums.count, float(self.seconds[0]), float(self.seconds[-1]), summary)

    def update(self, seconds: Floats, residuals: Floats, weights: Floats, novelty: Floats) -> Iterator[Alarm]:
        """An alarm for each block that is past a threshold, in order. `slack` may be changed between them."""
        admitted = self.sums.add(residuals, weights, novelty, self.noise.gates)
        self.seconds = np.concatenate([self.seconds[:1], self.seconds[1:][-LOOK_BACK:], seconds[admitted]])
        while len(admitted) and np.isfinite(self.slack).any():
            slack = self.slack.copy()
            counts = np.arange(self.sums.count - len(admitted), self.sums.count) + 1
            margins = self._margins(counts)
            if margins.max() <= 0:
                return
            for index in np.flatnonzero(margins.max(axis=(1, 2)) > 0):
                yield self._alarm(int(admitted[index]), int(counts[index]), margins[index])
                if (slack != self.slack).any():
                    admitted = admitted[index:]  # this block again, for the engines that are left
                    break
            else:
                return

    def clear(self, signals: Bools) -> None:
        """Forget what these signals did in the finished flights."""
        for flown in self.history:
            flown.summary[:COVERAGE, np.flatnonzero(signals)] = np.nan

    def level_covariance(self, summary: Floats) -> Floats:
        """Of one healthy flight's level, in conditions like these."""
        return across.flight_covariances(summary, self.noise.covariances, 1.0, self.noise.weight)[LEVEL]

    def mean_level(self, flights: list[Flown]) -> tuple[Floats, Floats]:
        """Each signal's level over some finished flights, NaN unless it is in them all, and its covariance."""
        covariance = sum(self.level_covariance(flown.summary) for flown in flights) / len(flights)
        level = np.mean([flown.summary[LEVEL, :-1] for flown in flights], axis=0)
        return level, np.asarray(covariance * (1 / len(flights) + 1 / self.noise.flights))

    def recent_level(self) -> tuple[Floats, Floats]:
        """Each signal's level over the last few minutes, and the covariance of its change within the flight."""
        blocks = min(RECENT_BLOCKS, self.sums.count)
        own, shared = self.noise.covariances[len(WINDOWS) - 1]  # the longest ramp's, which has seen the most wander
        variance = 1 / blocks + 3 / WINDOWS[-1]
        return self._level(0, blocks)[:-1], covariance_of(own, shared, self.engines, 0.0) * variance

    def _level(self, ago: int, blocks: int) -> Floats:
        """Each signal's mean over some blocks of this flight that ended `ago` blocks before its last."""
        means = np.empty(len(self.slack) + 1)
        mean_of(self.sums.rows, len(self.sums.rows) - 1 - ago, blocks, means)
        return means

    def _margins(self, counts: Ints) -> Floats:
        """Blocks × (windows, then onsets) × (engines + 1): each surprise less its threshold."""
        noise, shape = self.noise, (self.engines + 1,)
        ramps = np.zeros((len(counts), len(WINDOWS), *shape))
        inside.scan_ramps(
            self.sums.rows, self.sums.count, noise.covariances, noise.freedom, self.slack, self.large, ramps
        )
        drifts = np.zeros((len(counts), len(ONSETS), *shape))
        looks = np.flatnonzero((counts % LOOK_EVERY == 0) | (counts == 1))
        if len(looks):
            onsets, past, gains = self._past(ONSETS)
            found = drifts[looks]
            now = self._weigh([self._summary(count) for count in counts[looks].tolist()])
            across.scan_history(now, counts[looks], onsets, past, gains, noise.flights, noise.freedom[OF_LEVEL], found)
            drifts[looks] = found
        levels = np.zeros((len(counts), *shape))
        inside.scan_level(self.sums.rows, self.sums.count, *noise.of_a_minute, self.slack, self.large, levels)
        found = np.concatenate([ramps, levels[:, None], drifts], axis=1)
        return found - thresholds(self.budget_hours, noise.of_readings)[:, None]

    def _summary(self, count: int) -> Floats:
        return summarise(self.sums.rows[count - self.sums.count - 1], count)

    def _weigh(self, summaries: list[Floats]) -> Floats:
        stacked = np.array(summaries).reshape(len(summaries), 3, len(self.slack) + 1)
        return across.weigh(stacked, self.noise.covariances, self.noise.flights, self.noise.weight, self.slack)

    def _past(self, flights_ago: Floats) -> tuple[Floats, Floats, Floats]:
        """The onsets in blocks from this flight's start, and their sums and gains over the finished flights."""
        spans = np.array([flown.blocks for flown in self.history], np.int64)
        onsets = flights_ago.copy()
        onsets[:, 0] = -np.interp(flights_ago[:, 0], np.arange(len(spans) + 1), np.cumsum([0, *spans[::-1]]))
        evidence = self._weigh([flown.summary for flown in self.history])
        sums, gains = np.zeros((len(onsets), *evidence.shape[1:])), np.zeros((len(onsets), 2))
        across.add_up(evidence, spans, -float(spans.sum()), onsets, sums, gains)
        return onsets, sums, gains

    def _alarm(self, block: int, count: int, margins: Floats) -> Alarm:
        if (margins[:, :-1] > 0).any():
            margins = margins[:, :-1]  # an engine's own change, where there is one, comes before what they share
        search, candidate = np.unravel_index(margins.argmax(), margins.shape)
        if search < len(WINDOWS):
            found = self._locate_inside(count, int(search), int(candidate))
        elif search == len(WINDOWS):
            found = self._locate_level(count)
        else:
            found = self._locate_across(count, int(candidate))
        return Alarm(block, float(margins.max()), *found)

    def _surprise(self, score: Floats, information: Floats, statistic: int, candidate: int) -> float:
        found = np.zeros(self.engines + 1)
        surprises(score, information, self.noise.freedom[statistic], 0.0, found)
        return float(found[candidate])

    def _locate_inside(self, count: int, window: int, candidate: int) -> Location:
        """Try every length of ramp, for the onset and the shift."""
        rows, ago, size = self.sums.rows, self.sums.count - count, len(self.slack)
        best = (-1.0, 0, np.zeros(size), np.zeros((size, size)))
        heights = np.zeros(size + 1)
        for length in range(2, min(2 * WINDOWS[window], WINDOWS[-1]) + 1):
            variance = fit_ramp(rows, len(rows) - 1 - ago, count, length, heights)
            if variance < np.inf:
                novelty = novelty_of(rows, len(rows) - 1 - ago, length)
                information = inside.ramp_precision(heights, novelty, self.noise.covariances, window, self.slack)
                information /= variance
                score = np.empty(size)
                score_of(information, heights, score)
                surprise = self._surprise(score, information, window, candidate)
                best = (surprise, length, score, information) if surprise > best[0] else best
        _, length, score, information = best
        before = self._level(ago + length, LONGEST_REFERENCE)[:-1]
        return self.number, float(self.seconds[-ago - length]), *shift_of(score, information), before

    def _locate_level(self, count: int) -> Location:
        means = self._level(self.sums.count - count, WINDOWS[0])
        precision = inside.level_precision(means, self.noise.of_a_minute[0], self.slack)
        score = np.empty(len(self.slack))
        score_of(precision, means, score)
        return self.number, float(self.seconds[0]), *shift_of(score, precision), None

    def _locate_across(self, count: int, candidate: int) -> Location:
        """Try a ramp from every quarter of a flight, and a step at every flight's start."""
        flights = len(self.history)
        tried = [(float(ago), STEP) for ago in range(flights + 1)]
        tried += [(ago / 4, RAMP) for ago in range(4 * flights + 1)]
        onsets, sums, gains = self._past(np.array(tried))
        across.add_up(self._weigh([self._summary(count)]), np.array([count]), 0.0, onsets, sums, gains)
        joints = np.empty((len(tried), *sums.shape[2:]))
        for joint, each, gain in zip(joints, sums, gains, strict=True):
            across.combine(each, gain, self.noise.flights, joint)
        best = int(np.argmax([self._surprise(joint[-1], joint[:-1], OF_LEVEL, candidate) for joint in joints]))
        ago, shape = tried[best]
        by_now = (count - onsets[best, 0] if shape == RAMP else 1.0) / np.sqrt(gains[best, 1])
        shift, covariance = shift_of(joints[best, -1], joints[best, :-1])
        flown = self.history[-int(np.ceil(ago))] if ago else self.so_far()
        seconds = flown.first_s + (np.ceil(ago) - ago) * (flown.last_s - flown.first_s)
        return flown.number, round(float(seconds)), shift * by_now, covariance * by_now**2, None
