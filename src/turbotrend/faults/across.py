"""The search across flights: likelihood-ratio tests for a step or a ramp, on the innovations of the wear filter.

The method is Willsky and Jones's (IEEE Trans. Automatic Control 21, 1976). Each flight begins three trial faults, of
unknown size θ in each signal: a step, a ramp from its start and a ramp from its middle. In a later flight a trial would
move the level by g · θ and the change by h · θ. The filter would by then have taken A · θ of it for wear, so only
G = g · I − A would show in the innovation ν. With V the innovation's covariance, and c and Vc the change and its
covariance, each flight adds

    score += Gᵀ V⁻¹ ν + h Vc⁻¹ c        information += Gᵀ V⁻¹ G + h² Vc⁻¹

Time is in usual flights. Trials thin out as they age, so that a few reach a long way back.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Records
from turbotrend.core.compiled import kernel
from turbotrend.faults.expectation import USUAL_POWER_CHANGE, Expectation, features_of, subtract_expected, tolerance_for
from turbotrend.faults.information import find_score, information_of
from turbotrend.faults.scatter import Scatter
from turbotrend.faults.significance import find_significance
from turbotrend.faults.summary import FlightSummary, flight_covariances

OLDEST_TRIAL = 31  # flights; what is slower than that is left to the wear filter
YOUNG_TRIALS = 4  # every flight's trials are kept until they are so old; then half of them each time the age doubles
NEW_TRIALS = ((False, 0.0), (True, 0.0), (True, 0.5))  # whether each is a ramp, and when it begins
TRIAL = np.dtype(
    [
        ("is_ramp", "?"),
        ("flight", "i8"),  # of its onset, as the caller numbers them
        ("seconds", "f8"),  # of its onset in that flight
        ("serial", "i8"),  # counts the flights that have been searched; decides which trials are kept
        ("age", "i8"),  # in finished flights
        ("elapsed", "f8"),  # from its onset to the end of those; negative while the onset lies ahead
        ("is_midway", "?"),
    ]
)


class FlightNoise(NamedTuple):
    level: Scatter
    change: Scatter
    usual_weight: float  # of a flight's blocks


@dataclass
class Trials:
    """The youngest come first. Their evidence is that of the finished flights."""

    table: Records  # of TRIAL
    score: Floats  # trials × S
    information: Floats  # trials × S × S
    serial: int = 0

    @classmethod
    def none(cls, signals: int) -> Self:
        return cls(np.zeros(0, TRIAL), np.zeros((0, signals)), np.zeros((0, signals, signals)))

    def begin(self, flight: int, seconds: float, usual_s: float) -> Bools:
        """Put NEW_TRIALS in front, in place of any that saw no flight. Returns which others are kept."""
        age = self.table["age"]
        spacing = 2 ** np.floor(np.log2(np.maximum(2 * age / YOUNG_TRIALS, 1)))
        kept: Bools = (age > 0) & (age <= OLDEST_TRIAL) & (self.table["serial"] % spacing == 0)
        kept &= (age < YOUNG_TRIALS) | ~self.table["is_midway"]
        self.serial += 1
        new = [(ramp, flight, seconds + at * usual_s, self.serial, 0, -at, at > 0) for ramp, at in NEW_TRIALS]
        self.table = np.concatenate([np.array(new, TRIAL), self.table[kept]])
        self.score = np.concatenate([np.zeros((len(new), *self.score.shape[1:])), self.score[kept]])
        self.information = np.concatenate([np.zeros((len(new), *self.information.shape[1:])), self.information[kept]])
        return kept

    def drop(self) -> None:
        """None of these is to be kept when the next ones begin."""
        self.table["age"] = 0

    def reached(self, trial: int) -> float:
        """How far a trial of unit size had moved the level by the end of the finished flights."""
        is_ramp, age, elapsed = self.table[["is_ramp", "age", "elapsed"]][trial].tolist()
        return float(max(elapsed, 0.0) if is_ramp else min(age, 1))

    def gains(self, length: float) -> tuple[Floats, Floats]:
        """g and h of each trial, in a flight of this length.

        They are the mean, and the least-squares rise, of a ramp that lasts for the flight's last `share`.
        """
        is_ramp, elapsed = self.table["is_ramp"], self.table["elapsed"]
        share = np.clip(1 + elapsed / length, 0, 1)
        level, change = np.maximum(elapsed, 0) + length * share**2 / 2, length * share**2 * (3 - 2 * share)
        return np.where(is_ramp, level, 1.0), np.where(is_ramp, change, 0.0)

    def with_flight(
        self, flight: FlightSummary, noise: FlightNoise, expectation: Expectation, count: int | None
    ) -> tuple[Floats, Floats]:
        """The score and information of the youngest `count` trials, or of all, with this flight's so far added."""
        score, information = self.score[:count].copy(), self.information[:count].copy()
        _add_flight(flight, noise, expectation, *self.gains(flight.weight / noise.usual_weight), score, information)
        return score, information

    def finish(self, score: Floats, information: Floats, length: float) -> None:
        """A flight of this length is over, and this is the evidence with it."""
        self.score, self.information = score, information
        self.table["age"] += 1
        self.table["elapsed"] += length


@kernel
def _add_flight(
    flight: FlightSummary,
    noise: FlightNoise,
    expectation: Expectation,
    level_gains: Floats,
    change_gains: Floats,
    score: Floats,
    information: Floats,
) -> None:
    signals, features = len(flight.level), features_of(flight.conditions)
    of_level, of_change = flight_covariances(flight, noise.level, noise.change, noise.usual_weight)
    innovation = flight.level.copy()
    subtract_expected(expectation, features, innovation, of_level)
    level_information = information_of(of_level, innovation)
    of_change += tolerance_for(expectation, USUAL_POWER_CHANGE) + expectation.growth
    change_information = information_of(of_change, flight.change)
    level_score, change_score = np.empty(signals), np.empty(signals)
    find_score(level_information, innovation, level_score)
    find_score(change_information, flight.change, change_score)

    shown, weighted = np.empty((signals, signals)), np.empty((signals, signals))  # G, and V⁻¹ G
    for trial in range(len(score)):
        for i in range(signals):
            for k in range(signals):
                shown[i, k] = level_gains[trial] if i == k else 0.0
                weighted[i, k] = 0.0
            for j in range(len(features)):
                for k in range(signals):
                    shown[i, k] -= features[j] * expectation.absorbed[j, trial, i, k]
        for i in range(signals):
            for j in range(signals):
                for k in range(signals):
                    weighted[i, k] += level_information[i, j] * shown[j, k]
        for i in range(signals):
            score[trial, i] += change_gains[trial] * change_score[i]
            for j in range(signals):
                score[trial, i] += shown[j, i] * level_score[j]
                information[trial, i, j] += change_gains[trial] ** 2 * change_information[i, j]
                for k in range(signals):
                    information[trial, i, k] += shown[j, i] * weighted[j, k]


@kernel
def significance_of(score: Floats, information: Floats, scatter: Scatter) -> Floats:
    """Trials × places."""
    found = np.empty((len(score), score.shape[1] // len(scatter.own) + 1))
    for trial in range(len(score)):
        find_significance(score[trial], information[trial], scatter, found[trial])
    return found
