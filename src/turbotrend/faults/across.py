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
from typing import Any, NamedTuple, Self

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Records
from turbotrend.core.compiled import brief_kernel, piece
from turbotrend.core.matrices import (
    NEGLIGIBLE,
    add_scaled,
    factor_among,
    find_score,
    information_of,
    sum_rows,
    whiten,
    whiten_columns,
)
from turbotrend.faults.expectation import USUAL_POWER_CHANGE, Expectation, features_of, subtract_expected, tolerance_for
from turbotrend.faults.scatter import Scatter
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


class TrialArrays(NamedTuple):
    """`Trials`, as kernels take them."""

    table: Records
    score: Floats
    information: Floats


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

    @property
    def arrays(self) -> TrialArrays:
        return TrialArrays(self.table, self.score, self.information)

    def begin(self, flight: int, seconds: float, usual_s: float) -> Bools:
        """Put NEW_TRIALS in front, in place of any that saw no flight. Returns which others are kept."""
        self.serial += 1
        new = [(ramp, flight, seconds + at * usual_s, self.serial, 0, -at, at > 0) for ramp, at in NEW_TRIALS]
        kept, self.table, self.score, self.information = _with_new(self.arrays, np.array(new, TRIAL))
        return kept

    def drop(self) -> None:
        """Mark all of these trials to be dropped when the next ones begin."""
        self.table["age"] = 0

    def level_gain(self, trial: int) -> float:
        """How far a trial of unit size had moved the level by the end of the finished flights."""
        is_ramp, age, elapsed = self.table[["is_ramp", "age", "elapsed"]][trial].tolist()
        return float(max(elapsed, 0.0) if is_ramp else min(age, 1))

    def finish(self, score: Floats, information: Floats, length: float) -> Floats:
        """A flight of this length is over, and this is the evidence with it. Returns each trial's g in that flight."""
        self.score, self.information = score, information
        return _grow_older(self.table, length)


@brief_kernel
def _with_new(trials: TrialArrays, new: Records) -> tuple[Bools, Records, Floats, Floats]:
    """Which trials are kept; and the table, score and information of the `new` ones, followed by those."""
    kept = np.empty(len(trials.table), np.bool_)
    count = len(new)
    signals = trials.score.shape[1]
    for index in range(len(kept)):
        kept[index] = _is_kept(trials.table[index])
        count += kept[index]
    table = np.empty(count, TRIAL)
    score = np.zeros((count, signals))
    information = np.zeros((count, signals, signals))
    for place in range(len(new)):
        table[place] = new[place]
    place = len(new)
    for index in range(len(kept)):
        if kept[index]:
            table[place] = trials.table[index]
            add_scaled(score[place : place + 1], 1.0, trials.score[index : index + 1])
            add_scaled(information[place], 1.0, trials.information[index])
            place += 1
    return kept, table, score, information


@piece
def _is_kept(trial: Any) -> bool:
    """Whether a trial goes on into the next flight. Of the older ones, only every second, fourth or eighth does."""
    if not 0 < trial.age <= OLDEST_TRIAL or (trial.is_midway and trial.age >= YOUNG_TRIALS):
        return False
    spacing = 1
    while spacing * YOUNG_TRIALS <= trial.age:
        spacing *= 2
    return bool(trial.serial % spacing == 0)


@brief_kernel
def _grow_older(table: Records, length: float) -> Floats:
    """Age each trial by a flight of this length, and return each one's g in that flight."""
    level_gains = np.empty(len(table))
    for index in range(len(table)):
        trial = table[index]
        level_gains[index] = _gains(trial, length)[0]
        trial.age += 1
        trial.elapsed += length
    return level_gains


@piece
def _gains(trial: Any, length: float) -> tuple[float, float]:
    """g and h of a trial, in a flight of this length.

    They are the mean, and the least-squares rise, of a ramp that lasts for the flight's last `share`.
    """
    if not trial.is_ramp:
        return 1.0, 0.0
    share = min(max(1 + trial.elapsed / length, 0.0), 1.0)
    return max(trial.elapsed, 0.0) + length * share**2 / 2, length * share**2 * (3 - 2 * share)


@brief_kernel
def with_flight(
    trials: TrialArrays, count: int, flight: FlightSummary, noise: FlightNoise, expectation: Expectation
) -> tuple[Floats, Floats]:
    """The score and information of the youngest `count` trials, with this flight's so far added."""
    score, information = trials.score[:count].copy(), trials.information[:count].copy()
    signals = len(flight.level)
    features = features_of(flight.conditions)
    length = flight.weight / noise.usual_weight
    of_level, of_change = flight_covariances(flight, noise.level, noise.change, noise.usual_weight)

    # With L Lᵀ = V: L⁻¹ ν, and L⁻¹ G of each trial side by side.
    innovation = flight.level.copy()
    subtract_expected(expectation, features, innovation, of_level)
    factor = factor_among(of_level, innovation, NEGLIGIBLE)
    visible = np.zeros((signals, len(score) * signals))
    for j in range(len(features)):
        add_scaled(visible, -features[j], expectation.absorbed[j].reshape(signals, -1))
    for trial in range(len(score)):
        for s in range(signals):
            visible[s, trial * signals + s] += _gains(trials.table[trial], length)[0]
    whiten(factor, innovation)
    whiten_columns(factor, visible)
    level_scores = np.empty(score.size)
    sum_rows(innovation, visible, level_scores)

    add_scaled(of_change, 1.0, tolerance_for(expectation, USUAL_POWER_CHANGE))
    add_scaled(of_change, 1.0, expectation.growth)
    change_information = information_of(of_change, flight.change)
    change_score = np.empty(signals)
    find_score(change_information, flight.change, change_score)

    for trial in range(len(score)):
        first, change_gain = trial * signals, _gains(trials.table[trial], length)[1]
        for s in range(signals):
            score[trial, s] += level_scores[first + s] + change_gain * change_score[s]
            for t in range(s + 1):
                total = change_gain**2 * change_information[s, t]
                for k in range(signals):
                    total += visible[k, first + s] * visible[k, first + t]
                information[trial, s, t] += total
                information[trial, t, s] = information[trial, s, t]
    return score, information
