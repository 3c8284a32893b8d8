"""The wear filter. It takes each flight's level, and keeps apart what that is made of:

    level = offset + Σⱼ airⱼ · φⱼ + fouling + decay + Σ faults + noise

The offset and the air terms are the error of the baseline's maps, at the features φ of the flight's conditions. They
never change, so they learn a new season or field and can't take up decay. Fouling and decay together are the wear,
which is zero in the middle of the training flights. Each open fault is a part of its own, so that the next one shows
against it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.gaussian import Gaussian, Likelihood
from turbotrend.wear.ageing import WearPlaces, advance_wear, severities
from turbotrend.wear.flight_steps import PartSums, error_and_wear, observe_level
from turbotrend.wear.kalman import NO_TRIALS, Kalman, Weights
from turbotrend.wear.kalman_steps import estimate, project
from turbotrend.wear.model import FIRST_FOULING, FIRST_FOULING_SPREAD, WASHED_OFF, WORN_BEFORE, WearModel

OFFSET, FOULING, LIMIT, DECAY, RATE = "offset", "fouling", "fouling limit", "decay", "decay rate"
AIR, FAULT = "air ", "fault "  # each followed by a number
TRAINING_MEAN = "mean wear in training"
WEAR: Weights = {FOULING: 1.0, DECAY: 1.0}
UNBOUNDED = 10.0  # large shifts: the spread of what only the data, or a later step, is to settle
# Wear varies with the power. For 10 % of speed: by this share of itself, and by this share into any other channel.
WITH_POWER, STRAYING = 0.35, 0.07
# Outside the gas path no law corrects for the air, so in a new season the maps are this many large shifts off in
# flight, on all engines alike.
UNMAPPED = 0.06


class FlightLevel(NamedTuple):
    hours: float  # since the one before
    washed: list[int]  # the engines that were washed before it
    level: Gaussian
    features: Floats


class RealTrial(NamedTuple):
    """One of the detector's trial faults, which is taken to have been real."""

    place: int
    gain: float  # by now it has moved the level by this times its size
    evidence: Likelihood  # of its size, from the flights that the filter has taken in


@dataclass
class Severity:
    """How many times harder than is ordinary an aircraft's work is on its engines."""

    fouling: float = 1.0
    decay: float = 1.0


class WearFilter:
    """Works on a `Kalman`, and the highest `Severity` so far, which are all that has to be stored."""

    def __init__(self, model: WearModel, kalman: Kalman, severest: Severity) -> None:
        self.model, self.kalman, self.severest = model, kalman, severest
        self._last_sums: tuple[list[str], PartSums] | None = None  # with the parts that they are of

    @classmethod
    def trained(cls, model: WearModel, air_errors: Sequence[Floats], flights: Sequence[FlightLevel]) -> Self:
        """A filter that has taken in the training flights. `air_errors` has the S × S covariance of each air term."""
        kalman = Kalman.empty(model.engines * len(model.large))
        new, everything = cls(model, kalman, Severity()), np.ones(kalman.signals, bool)
        air = [f"{AIR}{number}" for number in range(1, len(air_errors) + 1)]
        for part in (OFFSET, *air, FOULING, LIMIT, DECAY, RATE, TRAINING_MEAN):
            kalman.add_part(part)
        new._set_map_priors(everything, air_errors)
        new._set_wear_priors(everything)
        for flight in flights:
            new.advance(flight.hours)
            if flight.washed:
                new.wash(flight.washed)
            new.observe(flight.level, flight.features)
            kalman.assign(TRAINING_MEAN, {TRAINING_MEAN: 1.0, FOULING: 1 / len(flights), DECAY: 1 / len(flights)})
        kalman.assign(DECAY, {DECAY: 1.0, TRAINING_MEAN: -1.0})
        kalman.assign(OFFSET, {OFFSET: 1.0, TRAINING_MEAN: 1.0})
        kalman.remove_part(TRAINING_MEAN)
        return new

    def retrain(
        self, sources: Ints, renewed: Bools, air_errors: Sequence[Floats], flights: Sequence[FlightLevel], apart: Floats
    ) -> None:
        """The `renewed` signals have new maps, learned from these flights, and their wear counts from then.

        `sources` has, for each signal, the place of the earlier one whose state it takes over, or −1. A renewed signal
        has a source if its maps were set against that sibling's: it then reads as the sibling does, to within the
        covariance `apart`. One that has none reads as its flights' levels say.
        """
        kalman, unknown = self.kalman, sources < 0
        kalman.rearrange(sources)
        kalman.assign(OFFSET, {OFFSET: 1.0, **WEAR}, renewed)
        self.widen(OFFSET, apart, renewed)
        self._set_map_priors(unknown, air_errors)
        self._set_wear_priors(renewed)
        since_the_middle = sum(flight.hours for flight in flights) / 2
        worn = {part: since_the_middle * weight for part, weight in self.pace.items()}
        kalman.assign(DECAY, {DECAY: 1.0, **worn}, renewed)
        kalman.assign(OFFSET, {OFFSET: 1.0, **{part: -weight for part, weight in worn.items()}}, renewed & ~unknown)
        for flight in flights if unknown.any() else ():
            level = Gaussian(np.where(unknown, flight.level.mean, np.nan), flight.level.covariance)
            kalman.observe(self.maps_error(flight.features), level)

    def _set_map_priors(self, signals: Bools, air_errors: Sequence[Floats]) -> None:
        """These signals have new maps, whose offset is unknown, and whose air terms have these errors."""
        self.widen(OFFSET, self.model.in_any_channel(UNBOUNDED), signals)
        for part, covariance in zip(self._named(AIR), air_errors, strict=True):
            self.widen(part, covariance, signals)

    def _set_wear_priors(self, signals: Bools) -> None:
        """Nothing is known of how these signals wear but their engine's type. Their wear is zero now."""
        kalman, model = self.kalman, self.model
        for part in (LIMIT, RATE):
            kalman.assign(part, {part: 0.0}, signals)
        kalman.disturb([LIMIT], model.fouling_limit.only(signals))
        self.widen(LIMIT, model.base_spread, signals)
        kalman.disturb([RATE], model.decay_rate.only(signals))
        kalman.assign(FOULING, {LIMIT: FIRST_FOULING}, signals)
        self.widen(FOULING, (FIRST_FOULING_SPREAD * model.usual.fouling) ** 2 * model.fouling_spread, signals)
        kalman.assign(DECAY, {FOULING: -1.0}, signals)

    def learn_pace(self, pace: Gaussian) -> None:
        """Take in what other engines have shown of how fast the wear grows, an hour."""
        self.kalman.observe(self.pace, pace)

    def severity(self) -> Severity:
        return Severity(*severities(self.model.ageing, self.kalman.mean, self._places))

    def advance(self, hours: float) -> None:
        model, severest, hours = self.model, self.severest, float(hours)
        so_far, share = (severest.fouling, severest.decay), float(model.fouled_share(hours))
        highest = advance_wear(self.kalman.arrays, self._places, model.ageing, so_far, hours, share)
        severest.fouling, severest.decay = highest

    def observe(self, level: Gaussian, features: Floats, trial_gains: Floats = NO_TRIALS) -> None:
        bleed, large = self.model.bleed_signals, self.model.large_signals
        observe_level(self.kalman.arrays, self._sums, level, features, bleed, large, trial_gains)

    def widen(self, part: str, covariance: Floats, signals: Bools | None = None) -> None:
        change = Gaussian(np.zeros(len(covariance)), covariance)
        self.kalman.disturb([part], change if signals is None else change.only(signals))

    def change(self, parts: Sequence[str], prior: Gaussian, trial: RealTrial | None = None) -> None:
        """Add a change to these parts, which are made if they are new. With a `trial`, it came at that one's onset."""
        for part in parts:
            if part not in self.kalman.parts:
                self.kalman.add_part(part)
        if trial and trial.gain > 0:
            size = prior.times(1 / trial.gain).given(trial.evidence)
            self.kalman.accept_trial(trial.place, size, parts, trial.gain)
        else:
            self.kalman.disturb(parts, prior)

    def wash(self, engines: list[int], record: str | None = None, trial: RealTrial | None = None) -> None:
        """Take in a wash. The part named `record` is to hold what it changed, which later flights then measure.

        The change θ is first left open, and then tied to the fouling f that it leaves: θ + WASHED_OFF · (f − θ) ≈ 0.
        """
        model = self.model
        signals = self.model.of_engines(engines, self.model.in_gas_path)
        name = record or "wash"
        doubt = model.wash_doubt(self.kalman.mean_of({FOULING: 1.0}))
        any_change = Gaussian(np.zeros(len(signals)), model.in_any_channel(UNBOUNDED)).only(signals)
        self.change([FOULING, name], any_change, trial)
        nothing = Gaussian(np.where(signals, 0.0, np.nan), doubt)
        self.kalman.observe({name: 1 - WASHED_OFF, FOULING: WASHED_OFF}, nothing)
        if record is None:
            self.kalman.remove_part(name)

    def speed_up(self, fouling: bool, prior: Gaussian, trial: RealTrial | None, seen: Gaussian, hours: float) -> None:
        """Over these hours the fouling, or else the decay, has added a change beyond its pace, and may go on so."""
        self.change([FOULING if fouling else DECAY], prior, trial)
        times = (self.model.usual.fouling_hours if fouling else 1) / hours
        self.change([LIMIT if fouling else RATE], Gaussian(times * seen.mean, times**2 * seen.second_moment / 2))

    def with_power(self) -> Floats:
        """S × S: how far the wear may vary with one unit of power."""
        return self.model.variation(self._sums.wear.dot(self.kalman.mean), WITH_POWER, STRAYING)

    def worn(self) -> Gaussian:
        return estimate(self.kalman.arrays, self._sums.wear)

    def error_and_wear(self, features: Floats) -> Floats:
        """2 × S: the maps' error in a flight with these features, and the wear."""
        return error_and_wear(self.kalman.mean, self._sums, features)

    @cached_property
    def unmapped(self) -> Floats:
        """S × S: how far a sound engine's residuals may move within a flight, beyond what its training flights did."""
        return UNMAPPED**2 * self.model.alike_on_all(~self.model.in_gas_path)

    def expected_wash(self, engines: list[int]) -> Gaussian:
        """What washing these engines now would change."""
        taken = self.kalman.estimate({FOULING: -WASHED_OFF})
        doubt = self.model.wash_doubt(taken.mean / WASHED_OFF)
        return Gaussian(taken.mean, taken.covariance + doubt).only(self.model.of_engines(engines))

    def expected_repair(self, engines: list[int], part: str | None = None, recorded: bool = False) -> Gaussian:
        """What a repair of these engines would change. One with no record takes back little more than has been seen."""
        worn_before = WORN_BEFORE if recorded else WORN_BEFORE / 3
        return self.model.repair(self.worn(), part, worn_before).only(self.model.of_engines(engines))

    def transfer(self, source: str, target: str, signals: Bools) -> None:
        """In these signals, count one part as another from now on."""
        self.kalman.assign(target, {target: 1.0, source: 1.0}, signals)
        self.kalman.assign(source, {source: 0.0}, signals)

    def wear_to_fault(self, target: str, signals: Bools) -> None:
        """What these signals have been taken to wear by, and at, was a fault: it is the `target` part's from now on."""
        self.kalman.assign(target, {target: 1.0, **WEAR}, signals)
        self.kalman.assign(DECAY, {FOULING: -1.0}, signals)
        self.kalman.assign(RATE, {RATE: 0.0}, signals)

    def expected_levels(self) -> tuple[Floats, Floats, Floats]:
        """For each feature, the first of which is one: its weight in the level, as `Kalman.project` gives it."""
        return project(self.kalman.arrays, self._sums.level)

    def maps_error(self, features: Floats) -> Weights:
        return dict(zip((OFFSET, *self._named(AIR)), features.tolist(), strict=True))

    @property
    def deviation(self) -> Weights:
        """How the engines differ from their baseline: by their wear and their open faults."""
        return {**WEAR, **dict.fromkeys(self._named(FAULT), 1.0)}

    @property
    def pace(self) -> Weights:
        """How fast the wear grows now, an hour."""
        return {LIMIT: 1 / self.model.usual.fouling_hours, FOULING: -1 / self.model.usual.fouling_hours, RATE: 1.0}

    def ahead(self, hours: float) -> Weights:
        """What the wear will have added in so many hours, with no wash or repair."""
        share = float(self.model.fouled_share(hours))
        return {LIMIT: share, FOULING: -share, RATE: hours}

    @property
    def _places(self) -> WearPlaces:
        return WearPlaces(*map(self.kalman.parts.index, (FOULING, LIMIT, DECAY, RATE)))

    @property
    def _sums(self) -> PartSums:
        """The sums that every flight needs. They are worked out again only when a part has come or gone."""
        kalman = self.kalman
        if self._last_sums is None or self._last_sums[0] != kalman.parts:
            air = [{part: 1.0} for part in self._named(AIR)]
            level, error = ([{OFFSET: 1.0, **more}, *air] for more in (self.deviation, {}))
            sums = PartSums(kalman.table_of(level), kalman.table_of(error), kalman.vector_of(WEAR))
            self._last_sums = list(kalman.parts), sums
        return self._last_sums[1]

    def _named(self, kind: str) -> Iterable[str]:
        return (part for part in self.kalman.parts if part.startswith(kind))
