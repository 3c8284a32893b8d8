"""A trend's episode: from the alarm that opens it, through its growth, to its end. It is one alert on each engine.

Engines count from 0, and shifts are in %, with a value for each of the maps' signals.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import reduce

import numpy as np

from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.gaussian import Gaussian, Likelihood
from turbotrend.core.matrices import information_of
from turbotrend.faults.alarm import Departure
from turbotrend.monitor.alerts import AlertId
from turbotrend.wear.filter import WearFilter
from turbotrend.wear.model import WearModel

ANY_SIZE = 3.0  # large shifts: the spread of a fault of which nothing is known
# A fault that has grown steadily for n flights grows by 1/n of itself in the next, unless its last few flights show
# that it has settled. This allows for a little more than either, and for what the season does to one that has.
GROWTH, LEAST_GROWTH, GROWTH_FLIGHTS = 1.5, 0.04, 3
STEP_PACE = 0.05  # a fault that came whole is not expected to grow, until it has
STRAYING = 0.025  # of a fault's size, in a flight, into any other channel
# A fault varies with the power, as a share of a reading that does. For 10 % of speed: by this share of itself, and by
# this share into any other channel. At a steady power it varies as if by a change of this much.
WITH_POWER, WITH_POWER_STRAYING, STEADY_POWER = 0.4, 0.08, 0.08
SHIFT_FLIGHTS = 3  # that the size of a shift is taken from
# A fault is gone once surely less than this share of its height is left, and likely less than this many large shifts:
# in so many flights, or in the one after a repair.
GONE_SHARE, GONE_SIZE, GONE_FLIGHTS = 0.5, 0.3, 3
# A small one is also over once so many flights can't tell it from wear.
FADED_FLIGHTS, FADED_SIZE, FADED_SIGMAS = 5, 0.5, 2.0
TINY_SIZE = 0.12  # or however surely they can, if it has stayed under this


class Origin(StrEnum):
    ALARM = "alarm"
    STEP = "step"  # it came whole, between two flights
    TRAINING = "training"  # it showed in the training flights themselves
    ENGINE_CHANGE = "engine change"  # every channel stepped at once
    CREEP = "creep"  # too slow for the detector, and unlike wear


@dataclass
class TrendEpisode:
    part: str  # its name in the wear filter
    alerts: dict[int, AlertId]  # by engine
    channels: Bools  # the system that it is in: the gas path, all the rest, or both
    origin: Origin
    shift: Gaussian  # of every signal against the worn engines, by now; NaN for one that could not be watched
    fault: Gaussian  # the part of that shift which is this fault: zero outside its own signals
    height: Gaussian  # the shift when the fault was largest
    flight: int = -1  # of its onset
    age: int = 0  # flights since it began, or last changed its pace
    recent: list[Gaussian] = field(default_factory=list)  # the last flights' shifts, each with its own noise
    sizes: list[float] = field(default_factory=list)  # of the fault after each of the last flights, in large shifts
    before: Floats | None = None  # if it grew inside this flight: the levels at which it would be nothing
    whole_flight: bool = True  # it has stood as it is since this flight began
    repaired: bool = False  # before this flight, by the maintenance log
    has_grown: bool = False  # by an alarm of its own, since it was raised
    has_dropped: bool = False  # at a repair, or in one step as at one

    def signals(self, model: WearModel) -> Bools:
        return model.of_engines(list(self.alerts), self.channels)

    @property
    def pace(self) -> float:
        """The share of itself by which it may change in a flight."""
        pace, sizes = 1 / (self.age + 1), self.sizes[-min(self.age, GROWTH_FLIGHTS + 1) :]
        if self.origin in (Origin.STEP, Origin.ENGINE_CHANGE) and not self.has_grown:
            pace = min(pace, STEP_PACE)
        if self.age and len(sizes) > 1:
            pace = min(pace, (sizes[-1] - sizes[0]) / (len(sizes) - 1) / max(sizes[-1], 1e-9))
        return max(GROWTH * pace, LEAST_GROWTH)

    def before_onset(self, departure: Departure, wear: WearFilter) -> Gaussian:
        """The fault without what the filter has since taken into it of this departure."""
        if departure.trial is None:
            return self.fault
        signals = self.signals(wear.model)
        size = fault_in(departure.evidence, signals, wear.model).mean / (1 if departure.is_step else departure.flights)
        taken_in = wear.kalman.responses[wear.kalman.parts.index(self.part), :, departure.trial] @ size
        return self.fault.less(taken_in * signals)

    def to_compare_with(self, departure: Departure, wear: WearFilter) -> Gaussian:
        """The fault as it was before a departure began. It has followed that since, and would look too like it.

        But one that was small at the onset had no sure direction yet, and the departure is likely the rest of it.
        """
        before, size = self.before_onset(departure, wear), wear.model.size_of
        return before if size(before.mean).sum() > size(self.fault.mean - before.mean).sum() else self.fault

    def growth(self, model: WearModel) -> Floats:
        """S × S: how far it may change in a flight."""
        return self._variation(self.pace, STRAYING, model)

    def with_power(self, model: WearModel) -> Floats:
        """S × S: how far it may vary with one unit of power."""
        return self._variation(WITH_POWER, WITH_POWER_STRAYING, model)

    def _variation(self, along: float, astray: float, model: WearModel) -> Floats:
        """As `WearModel.variation`, of a fault whose own direction is in doubt."""
        return model.variation(self.fault.mean, along, astray) + along**2 * self.fault.covariance

    def update_shift(self, shift: Gaussian, model: WearModel) -> None:
        """Take a new estimate of the shift, unless it says nothing of the episode's signals."""
        signals = self.signals(model)
        if np.isnan(shift.mean[signals]).all():
            return
        self.shift = shift
        if _size(shift, signals, model) >= _size(self.height, signals, model):
            self.height = shift

    def measure_afresh(self, fault: Gaussian, model: WearModel) -> None:
        """Start again from this `fault`: its last flights held another too, which the filter has now taken out."""
        signals = self.signals(model) & ~np.isnan(self.shift.mean)
        self.shift = self.height = Gaussian(np.where(signals, fault.mean, self.shift.mean), self.shift.covariance)
        self.fault = fault
        self.recent = []
        self.sizes = [float(model.size_of(fault.mean).sum())] * 2

    def follow_inside(self, level: Gaussian, model: WearModel) -> None:
        """Bring the shift up to date in flight, from the level of the last few minutes."""
        if self.before is not None:
            self.update_shift(level.less(self.before), model)

    def follow(self, flight: Gaussian, doubt: Floats, model: WearModel) -> list[int]:
        """Take a whole flight's shift, and return the engines on which the episode is over.

        `doubt` is the S × S error of the worn engines that the shift is measured from, which does not average out.
        """
        self.recent = [*self.recent[1 - FADED_FLIGHTS :], flight]
        self.sizes = [*self.sizes[-GROWTH_FLIGHTS:], float(model.size_of(self.fault.mean).sum())]
        over = [engine for engine in self.alerts if self._is_over(engine, doubt, model)]
        if not over:
            self.update_shift(self._mean(SHIFT_FLIGHTS, doubt), model)
        return over

    def _mean(self, flights: int, doubt: Floats) -> Gaussian:
        """The mean shift of the last flights; NaN for a signal that is missing from any of them."""
        means, covariances = zip(*self.recent[-flights:], strict=True)
        return Gaussian(reduce(np.add, means) / len(means), reduce(np.add, covariances) / len(means) ** 2 + doubt)

    def _is_over(self, engine: int, doubt: Floats, model: WearModel) -> bool:
        """Whether the fault has gone from this engine, or has faded into its wear."""
        signals, of_engine = self.signals(model), model.of_engines([engine], self.channels)
        height = fault_of(self.height, signals, model).mean * of_engine
        size = model.size_of(height)[engine]
        clearest = np.abs(height / model.large_signals).argmax()
        for flights in (1, GONE_FLIGHTS, FADED_FLIGHTS) if self.repaired else (GONE_FLIGHTS, FADED_FLIGHTS):
            shift = self._mean(flights, doubt)
            # A sensor that has gone silent has not shown that all is well.
            if flights > len(self.recent) or np.isnan(shift.mean[clearest]):
                continue
            # Nor has a sibling that catches up. Faults seldom heal by degrees, so then the engine must show it alone.
            stands = shift.mean[clearest] / height[clearest] > GONE_SHARE and size > FADED_SIZE
            if stands and not self.has_dropped:
                continue
            # The share of its height that is left, whatever the episode's other engines do.
            others = model.in_any_channel(ANY_SIZE) * (signals & ~of_engine)
            score, information = Gaussian(shift.mean, shift.covariance + others).as_likelihood()
            sigma = (height @ information @ height) ** -0.5
            share_left = height @ score * sigma**2
            # One that has gone a little past zero has gone, along with some wear that a wash took meanwhile.
            if share_left + FADED_SIGMAS * sigma < GONE_SHARE and -FADED_SIZE < share_left * size < GONE_SIZE:
                return True
            is_faint = abs(share_left) < FADED_SIGMAS * sigma and abs(share_left) * size < FADED_SIZE
            if flights == FADED_FLIGHTS and (is_faint or _size(shift, signals, model) < TINY_SIZE):
                return True
        return False


def fault_in(evidence: Likelihood, signals: Bools, model: WearModel) -> Gaussian:
    """The shift of these signals, given that no others have moved. Those then show what the day's air did to all."""
    precision = evidence.information + np.diag((ANY_SIZE * model.large_signals) ** -2)
    covariance = information_of(precision, np.where(signals, 0.0, np.nan))  # its inverse, among these signals
    return Gaussian(covariance @ evidence.score, covariance)


def fault_of(shift: Gaussian, signals: Bools, model: WearModel) -> Gaussian:
    """As `fault_in`, from a measured shift."""
    return fault_in(shift.as_likelihood(), signals, model)


def _size(shift: Gaussian, signals: Bools, model: WearModel) -> float:
    return float(model.size_of(fault_of(shift, signals, model).mean).sum())
