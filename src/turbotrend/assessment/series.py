"""The measures of mechanical health, as results show them. Values are in canonical units."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from turbotrend.core.channels import Signal
from turbotrend.core.gauge import Gauge
from turbotrend.core.log import Source
from turbotrend.core.mechanical import MEASURES, METALS, RUN_DOWN_TIME, START_PEAK, START_TIME
from turbotrend.core.results import BaseResult
from turbotrend.core.units import conversion
from turbotrend.expert.mechanical.advice import gauge_of
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.view import MonitorView

TRACE_PPM = 1.0  # a metal under this, other than iron, is too faint to mention


@dataclass(frozen=True)
class SeriesPoint:
    time: datetime | None  # None in an undated log
    hours: float | None  # of the engine, as its table or its logs give them
    value: float
    is_bound: bool = False  # written as "<0.1"
    expected: float | None = None  # of a sound engine, by the samples before
    rate: float | None = None  # of a metal since the sample before, in ppm an engine hour
    new_oil: bool = False  # it was changed since the sample before
    words: str = ""  # of a chip finding


@dataclass(frozen=True)
class Series(BaseResult):
    """One measure, on the engine that is there now."""

    measure: str
    unit: str
    recorded: bool  # timed in a recorder's logs, and not taken from a table
    samples: int
    latest: SeriesPoint
    points: list[SeriesPoint] = field(repr=False)
    source: Source = field(repr=False)

    @classmethod
    def of(cls, measure: str, points: list[SeriesPoint], source: Source, recorded: bool = False) -> Self:
        unit = MEASURES[measure].unit
        return cls(
            measure,
            unit if conversion(source.unit, unit) else source.unit,
            recorded,
            len(points),
            points[-1],
            points,
            source,
        )

    @property
    def gauge(self) -> Gauge:
        return gauge_of(self.measure, {self.measure: self.source})

    @property
    def is_a_trace(self) -> bool:
        return self.measure in METALS and self.measure != "iron" and self.latest.value < TRACE_PPM

    def say(self, point: SeriesPoint) -> str:
        """A sample's value, and a metal's rate."""
        if point.words:
            return f"“{point.words[:60]}”"
        rate = "" if point.rate is None else f" ({round(point.rate, 4):+z.2g} an hour)".replace("-", "−")
        return f"{'under ' if point.is_bound else ''}{self.gauge.say_exactly(point.value, 3)}{rate}"

    @property
    def in_words(self) -> str:
        """Of the latest sample."""
        time = self.latest.time
        return f"{self.say(self.latest)}{f' on {time:%Y-%m-%d}' if time else ''}"


def recorded_series(position: int, flights: Sequence[Flight], monitor: MonitorView) -> list[Series]:
    """Of the `flights` since the engine was last changed. Only the last point has what is `expected`."""
    series = []
    for measure in (RUN_DOWN_TIME, START_TIME, START_PEAK):
        watch = monitor.timing(position, measure)
        points = [
            SeriesPoint(flight.start, round(entry.hours, 2), entry.timed[measure])
            for flight in flights
            if measure in (entry := flight.engines[position]).timed
        ]
        if watch and (points := [each for each in points if (each.hours or 0) >= watch.first_hours - 0.01]):
            last, expected = points[-1], watch.expected
            points[-1] = SeriesPoint(last.time, last.hours, last.value, expected=expected and round(expected, 1))
            source = monitor.sources.get(Signal("tgt", position)) if measure == START_PEAK else None
            series.append(Series.of(measure, points, source or Source("", MEASURES[measure].unit), recorded=True))
    return series
