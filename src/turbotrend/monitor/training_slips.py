"""Slips among the typed readings that a baseline is to be learned from.

One of them would bend the maps and pass for noise, so they are sought first, against a rough line that none can move.
For each response x, with a level y = 100 ln((x + zero) / (θ^a δ^b)) in the gas path and y = 100 x / typical elsewhere,

    y = intercept + slope · corrected speed

by the median of the slopes between all pairs of readings (Theil, 1950; Sen, 1968).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from turbotrend.baseline.conditions import conditions_of
from turbotrend.baseline.envelope import Corrections, usual_propeller_speed
from turbotrend.baseline.learning import find_sensor_set
from turbotrend.baseline.screening import ScreenedBlocks, columns
from turbotrend.baseline.sensor_set import SensorSet
from turbotrend.core.arrays import Floats
from turbotrend.core.gaussian import Gaussian
from turbotrend.core.missing import column_medians, zero_if_missing
from turbotrend.core.numbers import MAD_TO_SIGMA
from turbotrend.core.profile import Profile
from turbotrend.core.regime import Regime
from turbotrend.monitor.logbook import Logbook
from turbotrend.monitor.queries import Query
from turbotrend.monitor.slips import Judgement, ReadingReference, UsualConditions, as_readings, judge_all
from turbotrend.wear.power import rises_at_equal_power

FEWEST_READINGS = 8  # that anything is learned from
MOST_PAIRED = 60  # readings
DOUBT_READINGS = 5.0  # σ is raised by this over the number of readings, since few can look quieter than they are
LINE_ERROR = 0.1  # of how far the line, or the correction for the air, is carried from the middle of the readings
LEAST_RATIO = 0.01  # of the typical value: a zero has no logarithm
LARGE_SCATTERS = 4.5  # a large shift, in a channel's usual scatter


class TrainingSlip(NamedTuple):
    judgement: Judgement
    rises: dict[int, float]  # by position, of the engines that it makes hotter: °C over the others, at equal power


TrainingSlips = dict[int, TrainingSlip]  # by their readings' places among the training flights


def find_training_slips(flights: Sequence[ScreenedBlocks], profile: Profile) -> TrainingSlips:
    """The slips among typed readings that no neighbour bears out. There are none among recorded flights."""
    if len(flights) < FEWEST_READINGS or any(len(flight.seconds) > 1 for flight in flights):
        return {}
    sensors = find_sensor_set(flights, profile.channels)
    if sensors is None:
        return {}
    readings = _in_one_table(flights, sensors)
    lines = RoughLines.fitted(readings, sensors, profile)
    usual = UsualConditions.of(sensors.conditions, readings.take(sensors.conditions))
    large = LARGE_SCATTERS * lines.scatter
    reference = ReadingReference(
        sensors.signals, lines.innovations, lines.expected, large, usual, profile.regimes.power_ng
    )
    judgements = judge_all(readings, lines.innovations(readings), reference)
    judged = {number: found for number, found in enumerate(judgements) if found.slips}
    return {
        number: TrainingSlip(found, lines.rises(found.innovation.mean))
        for number, found in judged.items()
        if not _is_borne_out(number, judged, len(flights))
    }


def training_queries(
    slips: TrainingSlips, numbers: Sequence[int], positions: list[int], logbook: Logbook, profile: Profile
) -> dict[int, dict[int, list[Query]]]:
    """The slips' queries: by position, and then by their readings' `numbers` in the logbook."""
    queries: dict[int, dict[int, list[Query]]] = {position: {} for position in positions}
    for place, (found, rises) in slips.items():
        number, flight = numbers[place], logbook.flights[numbers[place]]
        for position in queries.keys() & flight.engines:
            queries[position][number] = found.queries(flight, position, rises.get(position), logbook.sources, profile)
    return queries


def without_slips(flights: Sequence[ScreenedBlocks], slips: TrainingSlips) -> list[ScreenedBlocks]:
    """The flights, with no values for an engine in a reading where it, or the air, has a slip."""
    kept = list(flights)
    for number, found in slips.items():
        reading = flights[number]
        engines = {slip.signal.engine for slip in found.judgement.slips}
        kept[number] = reading.without({None, *reading.engines} if None in engines else engines)
    return kept


def _in_one_table(readings: Sequence[ScreenedBlocks], sensors: SensorSet) -> ScreenedBlocks:
    signals = (*sensors.conditions, *sensors.signals)
    values = np.concatenate([each.take(signals) for each in readings])
    regimes = np.concatenate([columns(each.regimes, tuple(each.engines), sensors.engines) for each in readings])
    known = np.nan_to_num(regimes, nan=Regime.UNKNOWN).astype(np.int64)
    return as_readings(signals, list(sensors.engines), values, known)


def _is_borne_out(number: int, judged: dict[int, Judgement], count: int) -> bool:
    """Whether a neighbour shows the same fault. A run at the very end is left for the watched readings to settle."""
    if all(later in judged for later in range(number, count)):
        return False
    neighbours = (judged[each] for each in (number - 1, number + 1) if each in judged)
    return any(neighbour.bears_out(judged[number].suspicion(is_hot=False)) for neighbour in neighbours)


class LinePoints(NamedTuple):
    """Readings as points for the lines. Each array is readings × S, in %; NaN where its engine is not at power."""

    speed: Floats  # corrected
    level: Floats
    air: Floats  # 100 ln(θ^a δ^b)

    @classmethod
    def of(cls, readings: ScreenedBlocks, sensors: SensorSet, corrections: Corrections, typical: Floats) -> Self:
        conditions = conditions_of(readings, sensors)
        usable = conditions.working & ~conditions.guessed[:, None]
        speed = np.repeat(np.where(usable, conditions.corrected_ng, np.nan), len(sensors.channels), axis=1)
        ratio = (readings.take(sensors.signals) + corrections.zero) / typical
        air = 100 * np.log(corrections.divisors(conditions))
        level = np.where(corrections.in_gas_path, 100 * np.log(np.maximum(ratio, LEAST_RATIO)) - air, 100 * ratio)
        return cls(speed, np.where(np.isnan(speed), np.nan, level), air)


@dataclass(frozen=True)
class RoughLines:
    """Each response's line, by the equation at the top of this file. Each array is S, and levels are in %."""

    sensors: SensorSet
    corrections: Corrections
    scatter: Floats  # that is usual for the channel
    typical: Floats  # in canonical units, with the channel's zero added
    centre: LinePoints
    slope: Floats
    sigma: Floats

    @classmethod
    def fitted(cls, readings: ScreenedBlocks, sensors: SensorSet, profile: Profile) -> Self:
        channels = [profile.channels[signal.channel] for signal in sensors.signals]
        conditions = conditions_of(readings, sensors)
        corrections = Corrections.of(channels, usual_propeller_speed([conditions], profile.channels))
        scatter = np.array([channel.scatter for channel in channels])
        typical = np.maximum(np.abs(column_medians(readings.take(sensors.signals)) + corrections.zero), 1e-3)
        points = LinePoints.of(readings, sensors, corrections, typical)
        speed, level = (each[:: len(each) // MOST_PAIRED + 1] for each in (points.speed, points.level))
        first, second = np.triu_indices(len(speed), 1)
        run = speed[first] - speed[second]
        slope = np.nan_to_num(column_medians((level[first] - level[second]) / np.where(run == 0, np.nan, run)))
        middle = column_medians(points.speed)
        flat = points.level - slope * (points.speed - middle)
        centre = LinePoints(middle, column_medians(flat), column_medians(points.air))
        count = (~np.isnan(flat)).sum(axis=0)
        sigma = np.maximum(MAD_TO_SIGMA * column_medians(np.abs(flat - centre.level)), scatter)
        sigma = np.where(count >= FEWEST_READINGS, sigma * (1 + DOUBT_READINGS / np.maximum(count, 1)), np.nan)
        return cls(sensors, corrections, scatter, typical, centre, slope, sigma)

    def innovations(self, readings: ScreenedBlocks) -> Gaussian:
        points = LinePoints.of(readings, self.sensors, self.corrections, self.typical)
        along = self.slope * (points.speed - self.centre.speed)
        variances = self.sigma**2 + LINE_ERROR**2 * (along**2 + (points.air - self.centre.air) ** 2)
        mean = np.where(np.isnan(variances), np.nan, points.level - self.centre.level - along)
        return Gaussian(mean, zero_if_missing(variances)[..., None] * np.eye(len(self.slope)))

    def expected(self, reading: ScreenedBlocks, innovation: Floats) -> Floats:
        typed = reading.take(self.sensors.signals)[0]
        change = innovation - self.innovations(reading).mean[0]
        zero = self.corrections.zero
        in_gas_path = np.maximum(typed + zero, LEAST_RATIO * self.typical) * np.exp(change / 100) - zero
        values: Floats = np.where(self.corrections.in_gas_path, in_gas_path, typed + change * self.typical / 100)
        return values

    def rises(self, innovation: Floats) -> dict[int, float]:
        """By position: how many °C hotter this makes the engine, at equal power."""
        channels, rises = self.sensors.channels, {}
        for engine, position in enumerate(self.sensors.engines if "tgt" in channels else ()):
            signals = slice(engine * len(channels), (engine + 1) * len(channels))
            _, weights, _ = rises_at_equal_power(dict(zip(channels, self.slope[signals].tolist(), strict=True)))
            tgt = signals.start + channels.index("tgt")
            if not np.isnan(innovation[tgt]):
                rises[position] = float(weights @ np.nan_to_num(innovation[signals]) * self.typical[tgt] / 100)
        return {position: rise for position, rise in rises.items() if rise > 0}
