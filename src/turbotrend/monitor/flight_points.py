"""What trend monitoring notes of each flight, with no baseline: its steadiest cruise, its take-off and its peaks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from turbotrend.baseline.points import FIRST_VALUE, SCORE, SECONDS, STRETCH_BLOCKS, PointColumns, find_points, no_points
from turbotrend.baseline.screening import ScreenedBlocks, places_among
from turbotrend.core.arrays import Floats
from turbotrend.core.channels import CHANNELS, Role, Signal
from turbotrend.core.regime import Regime
from turbotrend.monitor.digest import Segment
from turbotrend.monitor.logbook import Flight, FlightPoint, Logbook

AT_TAKE_OFF = ("ng", "tgt", "torque", "fan_speed", "oat", "tat", "pressure_altitude")
DECIMALS = 4
Columns = Mapping[str, int]  # by channel, a place among the signals


@dataclass
class PointWatch:
    """It holds on to a flight until the next begins, since that may prove to be the same flight in a new log."""

    recent: ScreenedBlocks | None = None  # the last blocks, with which the next stretch begins
    points: Floats = field(default_factory=lambda: no_points(0, 0))  # the best so far

    def begin_flight(self, flight: Flight) -> None:
        if not flight.part:
            self.recent = None

    def add(self, segment: Segment, screened: ScreenedBlocks, flight: Flight) -> None:
        """Search the flight's next blocks for better points."""
        layout = _layout(screened.signals, tuple(screened.engines))
        if segment.is_reading:
            _note_reading(screened, layout, flight)
            return
        if self.recent and self.recent.signals == screened.signals:
            first, blocks = len(self.recent.seconds), self.recent.followed_by(screened)
        else:
            first = 0
            blocks = screened
            self.points = no_points(len(screened.engines), len(screened.signals))
        find_points(blocks.seconds, blocks.values, blocks.regimes, first, layout.searched, self.points)
        self.recent = blocks.last(STRETCH_BLOCKS)

    def end_flight(self, last: Segment, logbook: Logbook) -> None:
        """The last entry of a flight that spans several logs gets the points and peaks of the whole."""
        flight, signals = logbook.latest, last.header.signals
        if last.is_reading:
            return
        layout = _layout(signals, tuple(flight.engines))
        for (position, entry), columns in zip(flight.engines.items(), layout.peaks, strict=True):
            entry.peaks = _by_channel(last.peaks, columns)
            for name, peak in logbook.flights[-2].engines[position].peaks.items() if flight.part else ():
                entry.peaks[name] = max(peak, entry.peaks.get(name, peak))
        if not self.recent:
            return
        layout = _layout(self.recent.signals, tuple(self.recent.engines))
        found = self.points.round(DECIMALS).tolist()
        for place, (cruise, hottest, fastest) in enumerate(found):
            entry = flight.engines[self.recent.engines[place]]
            entry.cruise = _point(cruise, layout.cruise[place])
            entry.take_off = _point(hottest if hottest[SCORE] < math.inf else fastest, layout.take_off[place])
            if entry.take_off and fastest[SCORE] < math.inf:
                entry.take_off.values["ng"] = -fastest[SCORE]


class _PointLayout(NamedTuple):
    searched: PointColumns
    cruise: list[Columns]  # by engine
    take_off: list[Columns]
    peaks: list[Columns]


@lru_cache(maxsize=64)
def _layout(signals: tuple[Signal, ...], engines: tuple[int, ...]) -> _PointLayout:
    def having(*unwanted: Role) -> list[Columns]:
        """An engine's own sensor serves, or else the aircraft's."""
        left_out = {name for name, channel in CHANNELS.items() if channel.role in unwanted}
        kept = [(place, signal) for place, signal in enumerate(signals) if signal.channel not in left_out]
        return [
            {signal.channel: place for whose in (None, engine) for place, signal in kept if signal.engine == whose}
            for engine in engines
        ]

    cruise = having(Role.RECORD, Role.FLAG)
    ng, tgt = (np.array([each.get(name, -1) for each in cruise], np.int64) for name in ("ng", "tgt"))
    altitude, ias = places_among(signals, (Signal("pressure_altitude"), Signal("ias"))).tolist()
    take_off: list[Columns] = [{name: each[name] for name in AT_TAKE_OFF if name in each} for each in cruise]
    peaks = having(Role.RECORD, Role.FLAG, Role.CONDITION, Role.AMBIENT)
    return _PointLayout(PointColumns(ng, tgt, altitude, ias), cruise, take_off, peaks)


def _note_reading(screened: ScreenedBlocks, layout: _PointLayout, flight: Flight) -> None:
    """A reading is its own cruise point, unless it says nothing of the engine at work, as an oil top-up does."""
    values = screened.values[-1].round(DECIMALS).tolist()
    regimes = screened.regimes[-1].tolist()
    for position, regime, columns in zip(screened.engines, regimes, layout.cruise, strict=True):
        typed = _by_channel(values, columns)
        if regime != Regime.OFF and any(screened.signals[columns[name]].engine for name in typed):
            flight.engines[position].cruise = FlightPoint(flight.first_s, typed)


def _point(found: list[float], columns: Columns) -> FlightPoint | None:
    return FlightPoint(found[SECONDS], _by_channel(found[FIRST_VALUE:], columns)) if found[SCORE] < math.inf else None


def _by_channel(values: Sequence[float], columns: Columns) -> dict[str, float]:
    return {name: value for name, place in columns.items() if not math.isnan(value := values[place])}
