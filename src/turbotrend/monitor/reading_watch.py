"""Each typed reading is set against the worn engines before the detector sees it. One that does not fit is queried."""

from collections.abc import Mapping
from dataclasses import dataclass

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
from turbotrend.core.matrices import add_scaled
from turbotrend.faults.across import FlightNoise
from turbotrend.faults.expectation import Expectation, features_of, subtract_expected
from turbotrend.faults.summary import FlightSummary, flight_covariances
from turbotrend.monitor.held_readings import HeldReading
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.slips import Judgement, ReadingReference, UsualConditions, judge_all
from turbotrend.monitor.trends import TrendWatch


@dataclass(frozen=True)
class ReadingWatch:
    """Takes the typed reading with this `number` in the logbook to the watch of `trends`."""

    trends: TrendWatch
    number: int

    def take(self, reading: ScreenedBlocks, sources: Mapping[Signal, Source]) -> None:
        """One that fits is searched as a flight is. One that does not is held, until another bears it out."""
        trends = self.trends
        trends.begin(self.number)
        residuals = trends.residuals(reading, self._flight)
        trends.detector.add(*residuals)
        summary, found = trends.detector.summary(), self._judge(reading, residuals)

        engines = trends.wear.model.engines_with_values(found.innovation.mean)
        borne_out = trends.state.readings.borne_out(found, {trends.context.positions[engine] for engine in engines})
        for held in borne_out:
            for entry in trends.logbook.flights[held.number].engines.values():
                entry.queries = [query for query in entry.queries if query.expected is None]
            trends.search_reading(held.number, held.summary)
        if found.slips and not borne_out:
            queried = self._query(found, sources)
            if summary:
                self._hold(found, queried, summary)
        elif summary:
            trends.search_reading(self.number, summary)

    @property
    def _flight(self) -> Flight:
        return self.trends.logbook.flights[self.number]

    def _judge(self, reading: ScreenedBlocks, residuals: Residuals) -> Judgement:
        maps, memory, context = self.trends.maps, self.trends.state.readings, self.trends.context
        memory.usual = memory.usual or _usual_in_training(maps)
        large, power_ng = context.wear_model.large_signals, context.profile.regimes.power_ng
        reference = ReadingReference(
            maps.sensors.signals, self._innovations, self._expected_values, large, memory.usual, power_ng
        )
        watched = reading
        if self._flight.learning:  # those engines have no baseline to be judged by, nor do their speeds count
            watched = reading.without(self._flight.learning)
            residuals = self._residuals(watched)
        (found,) = judge_all(watched, self._less_expected(residuals), reference)
        if not found.slips:
            memory.usual.follow(reading)
            return found
        # One that half agrees with an earlier reading is the likelier to be real.
        chances = [found.fault_chance, *(found.chance_of(each.suspicion) for each in memory.held)]
        return found._replace(fault_chance=max(chances))

    def _query(self, found: Judgement, sources: Mapping[Signal, Source]) -> list[int]:
        """Write the slips' queries in the logbook, and return the positions that they concern."""
        flight, context, wear = self._flight, self.trends.context, self.trends.wear
        innovation = np.nan_to_num(found.innovation.mean)
        over_baseline = innovation + wear.kalman.mean_of(wear.deviation)
        rises = {
            position: float(at_power.tgt @ over_baseline)
            for position, at_power in zip(context.positions, context.equal_power, strict=True)
            if at_power and at_power.tgt @ innovation > 0
        }
        queried = []
        for position in (each for each in flight.engines if each not in flight.learning):
            if queries := found.queries(flight, position, rises.get(position), sources, context.profile):
                flight.engines[position].queries += queries
                queried.append(position)
        return queried

    def _hold(self, found: Judgement, queried: list[int], summary: FlightSummary) -> None:
        """Keep the reading for later. Meanwhile only the engines that are not queried get their deviations."""
        trends, flight = self.trends, self._flight
        is_hot = any(entry.queried_rise is not None for entry in flight.engines.values())
        trends.state.readings.hold(HeldReading(self.number, queried, summary, found.suspicion(is_hot)))
        is_queried = [signal.engine in queried for signal in trends.maps.sensors.signals]
        trends.note_watched(flight, summary._replace(level=np.where(is_queried, np.nan, summary.level)))

    def _residuals(self, readings: ScreenedBlocks) -> Residuals:
        return self.trends.maps.residuals(readings, Dynamics.at_rest(self.trends.maps.sensors))

    def _less_expected(self, residuals: Residuals) -> Gaussian:
        return _innovations_of(residuals, self.trends.detector.noise.of_flights, self.trends.expectation())

    def _innovations(self, readings: ScreenedBlocks) -> Gaussian:
        return self._less_expected(self._residuals(readings))

    def _expected_values(self, reading: ScreenedBlocks, innovation: Floats) -> Floats:
        """S, in canonical units: what the reading would show if this were its innovation."""
        level = features_of(self._residuals(reading).conditions[0]) @ self.trends.expectation().level
        values: Floats = self.trends.maps.predict(reading, innovation + level)[0]
        return values


@brief_kernel
def _innovations_of(readings: Residuals, noise: FlightNoise, expectation: Expectation) -> Gaussian:
    """Readings × S, and readings × S × S: each is taken as a flight of one block, less what is expected of it."""
    count, signals = readings.values.shape
    means = readings.values.copy()
    covariances = np.zeros((count, signals, signals))
    whole = np.ones(signals)
    for number in range(count):
        mean, conditions = means[number], readings.conditions[number]
        flight = FlightSummary(mean, mean, whole, 1, 1.0, readings.novelty[number], 0.0, conditions)
        covariance = flight_covariances(flight, noise.level, noise.change, noise.usual_weight)[0]
        subtract_expected(expectation, features_of(conditions), mean, covariance)
        add_scaled(covariances[number], 1.0, covariance)
    return Gaussian(means, covariances)


def _usual_in_training(maps: Maps) -> UsualConditions:
    centre = maps.envelope.centre
    point = {"tat": centre[THETA] * STANDARD_TEMP_K - ZERO_C_K, "mach": centre[MACH], **maps.operating_point}
    signals = tuple(signal for signal in maps.sensors.conditions if signal.channel in point)
    return UsualConditions.of(signals, np.array([[point[signal.channel] for signal in signals]]))
