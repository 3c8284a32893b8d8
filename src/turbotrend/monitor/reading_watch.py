"""Each typed reading is set against the worn engines before the detector sees it. One that does not fit is queried."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from turbotrend.baseline.envelope import MACH, THETA
from turbotrend.baseline.model import Dynamics, Maps
from turbotrend.baseline.residuals import Residuals
from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.core.arrays import Floats
from turbotrend.core.atmosphere import STANDARD_TEMP_K, ZERO_C_K
from turbotrend.core.channels import Signal
from turbotrend.core.compiled import brief_kernel
from turbotrend.core.gaussian import Gaussian
from turbotrend.core.log import Source
from turbotrend.faults.across import FlightNoise
from turbotrend.faults.expectation import Expectation, features_of, subtract_expected
from turbotrend.faults.noise import Noise
from turbotrend.faults.summary import FlightSummary, flight_covariances
from turbotrend.monitor.context import WatchContext
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.slips import EVEN, Judgement, Suspicion, UsualConditions, Yardstick, judge_all

MOST_HELD = 6  # readings; an older one can no longer be borne out


@dataclass
class HeldReading:
    number: int  # in the logbook
    positions: list[int]  # of the engines that its queries are of
    summary: FlightSummary
    suspicion: Suspicion


@dataclass
class ReadingMemory:
    held: list[HeldReading] = field(default_factory=list)  # each until its engines have a reading that fits
    usual: UsualConditions | None = None  # until the first reading


@dataclass(frozen=True)
class ReadingWatch:
    """For one reading. `maps` are the baseline's, with the envelope as it has grown."""

    memory: ReadingMemory
    maps: Maps
    noise: Noise
    expectation: Expectation
    context: WatchContext

    def judge(self, reading: ScreenedBlocks, learning: list[int]) -> Judgement:
        """The engines that are `learning` have no baseline to be judged by."""
        maps, memory = self.maps, self.memory
        memory.usual = memory.usual or _usual_in_training(maps)
        watched = reading.without(learning) if learning else reading
        large, power_ng = self.context.wear_model.large_signals, self.context.profile.regimes.power_ng
        yardstick = Yardstick(maps.sensors.signals, self._innovations, self._read, large, memory.usual, power_ng)
        (found,) = judge_all(watched, yardstick)
        if not found.slips:
            memory.usual.follow(reading)
            return found
        # One that half agrees with an earlier reading is the likelier to be real.
        chances = [found.fault_chance, *(found.chance_of(each.suspicion) for each in memory.held)]
        return found._replace(fault_chance=max(chances))

    def borne_out(self, found: Judgement) -> list[HeldReading]:
        """The held readings that this one agrees with. If it has any, or fits, its engines' others are let go."""
        agreed = [held for held in self.memory.held if found.bears_out(held.suspicion)]
        if agreed:  # the fault is then real, and so is any other reading that shows it
            agreed = [held for held in self.memory.held if found.bears_out(held.suspicion._replace(chance=EVEN))]
        if agreed or not found.slips:
            has_read = ~np.isnan(found.innovation.mean).reshape(len(self.context.positions), -1).all(axis=1)
            read = set(np.compress(has_read, self.context.positions).tolist())
            self.memory.held = [held for held in self.memory.held if read.isdisjoint(held.positions)]
            self.memory.held = [held for held in self.memory.held if all(held is not each for each in agreed)]
        return agreed

    def query(self, found: Judgement, flight: Flight, deviation: Floats, sources: Mapping[Signal, Source]) -> list[int]:
        """Returns the positions concerned. `deviation` is S: how the engines already differ from their baseline."""
        innovation, context = np.nan_to_num(found.innovation.mean), self.context
        rises = {
            position: float(at_power.tgt @ (innovation + deviation))
            for position, at_power in zip(context.positions, context.equal_power, strict=True)
            if at_power and at_power.tgt @ innovation > 0
        }
        queried = []
        for position in (each for each in flight.engines if each not in flight.learning):
            if queries := found.queries(flight, position, rises.get(position), sources, context.profile):
                flight.engines[position].queries += queries
                queried.append(position)
        return queried

    def hold(self, found: Judgement, number: int, positions: list[int], summary: FlightSummary, is_hot: bool) -> None:
        held = HeldReading(number, positions, summary, found.suspicion(is_hot))
        self.memory.held = [*self.memory.held[1 - MOST_HELD :], held]

    def _innovations(self, readings: ScreenedBlocks) -> Gaussian:
        residuals = self.maps.residuals(readings, Dynamics.at_rest(self.maps.sensors))
        return _innovations_of(residuals, self.noise.of_flights, self.expectation)

    def _read(self, reading: ScreenedBlocks, innovation: Floats) -> Floats:
        conditions = self.maps.residuals(reading, Dynamics.at_rest(self.maps.sensors)).conditions[0]
        values: Floats = self.maps.predict(reading, innovation + features_of(conditions) @ self.expectation.level)[0]
        return values


@brief_kernel
def _innovations_of(readings: Residuals, noise: FlightNoise, expectation: Expectation) -> Gaussian:
    """Readings × S, and readings × S × S: each is taken as a flight of one block, less what is expected of it."""
    count, signals = readings.values.shape
    means, covariances, whole = readings.values.copy(), np.empty((count, signals, signals)), np.ones(signals)
    for number in range(count):
        mean, conditions = means[number], readings.conditions[number]
        novelty = np.rint(10 * readings.novelty[number]) / 10
        flight = FlightSummary(mean, mean, whole, 1, 1.0, novelty, 0.0, conditions)
        covariance = flight_covariances(flight, noise.level, noise.change, noise.usual_weight)[0]
        subtract_expected(expectation, features_of(conditions), mean, covariance)
        for i in range(signals):
            for j in range(signals):
                covariances[number, i, j] = covariance[i, j]
    return Gaussian(means, covariances)


def _usual_in_training(maps: Maps) -> UsualConditions:
    centre = maps.envelope.centre
    point = {"tat": centre[THETA] * STANDARD_TEMP_K - ZERO_C_K, "mach": centre[MACH], **maps.operating_point}
    signals = tuple(signal for signal in maps.sensors.conditions if signal.channel in point)
    return UsualConditions.of(signals, np.array([[point[signal.channel] for signal in signals]]))
