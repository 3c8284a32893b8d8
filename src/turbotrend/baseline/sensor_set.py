"""The sensors that a baseline covers, and where they are among a flight's signals."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from turbotrend.baseline.screening import places_among
from turbotrend.core.arrays import Bools, Ints
from turbotrend.core.channels import Signal

AIR = tuple(map(Signal, ("oat", "tat", "pressure_altitude", "ias", "mach")))
SWITCHES = ("bleed", "anti_ice", "particle_separator")
# The slow signals, whose last value stands until there is another: the aircraft's, and then these of each engine.
SLOW_OF_AIRCRAFT = (*AIR, Signal("nr"), *map(Signal, SWITCHES))
SLOW_OF_ENGINE = ("np", "oil_temp", *SWITCHES)


class SensorColumns(NamedTuple):
    """Where a sensor set is among the columns of some screened blocks; −1 for what they lack."""

    engines: Ints  # of each engine, among theirs
    speeds: Ints  # of each engine's `ng`
    measured: Ints  # engines × channels
    slow: Ints  # of each slow signal; also −1 for a sensor of the air that is not relied on
    relied: Bools  # for each of AIR


@dataclass(frozen=True)
class SensorSet:
    """What an aircraft records. Aircraft can learn together when this is the same."""

    engines: tuple[int, ...]
    channels: tuple[str, ...]  # those that have a baseline
    air: tuple[Signal, ...]  # the standard atmosphere stands in for the rest of AIR

    @cached_property
    def signals(self) -> tuple[Signal, ...]:
        return tuple(Signal(channel, engine) for engine in self.engines for channel in self.channels)

    @cached_property
    def speeds(self) -> tuple[Signal, ...]:
        return tuple(Signal("ng", engine) for engine in self.engines)

    @cached_property
    def slow(self) -> tuple[Signal, ...]:
        return (*SLOW_OF_AIRCRAFT, *(Signal(name, engine) for engine in self.engines for name in SLOW_OF_ENGINE))

    @property
    def conditions(self) -> tuple[Signal, ...]:
        """The sensors that say where the maps are read."""
        return (*self.speeds, *self.air)

    def columns_in(self, signals: tuple[Signal, ...], engines: list[int]) -> SensorColumns:
        return _columns(self, signals, tuple(engines))


@lru_cache(maxsize=256)
def _columns(sensors: SensorSet, signals: tuple[Signal, ...], engines: tuple[int, ...]) -> SensorColumns:
    relied = np.array([signal in sensors.air for signal in AIR])
    slow = places_among(signals, sensors.slow)
    slow[np.flatnonzero(~relied)] = -1
    measured = places_among(signals, sensors.signals).reshape(len(sensors.engines), len(sensors.channels))
    speeds = places_among(signals, sensors.speeds)
    return SensorColumns(places_among(engines, sensors.engines), speeds, measured, slow, relied)
