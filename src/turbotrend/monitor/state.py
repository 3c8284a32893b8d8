"""A monitor's whole state, as plain data that can be saved and restored to the bit."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError

from turbotrend.baseline.model import Dynamics
from turbotrend.baseline.screening import Readings, Screen
from turbotrend.core.errors import InputError
from turbotrend.core.findings import Alert
from turbotrend.expert.exceedances.watch import Usage
from turbotrend.faults.detector import JointDetector
from turbotrend.monitor.baselines import Baseline
from turbotrend.monitor.digest import Header, Pending
from turbotrend.monitor.episodes import Episode
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.sensor_alerts import SensorEpisode

ENOUGH_FLIGHTS, ENOUGH_READINGS = 15, 30
FEWEST_READINGS = 8
ENOUGH_LONG_FLIGHTS, LONG_HOURS = 8, 20.0  # fewer will do once they add up to this long


@dataclass
class Learning:
    """The flights that are being gathered for a baseline."""

    engines: list[int] | None  # None for all of them
    wanted: int | None  # logs; None for as many as it takes
    logs: int = 0
    fruitless: bool = False  # a whole lesson has already taught nothing
    flights: list[Readings] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)  # of those flights, in the logbook

    def enough(self, logbook: list[Flight]) -> int:
        """How many flights it takes, if it was not told."""
        if logbook[-1].is_reading:
            return ENOUGH_READINGS
        hours = sum(logbook[number].last_s - logbook[number].first_s for number in self.numbers) / 3600
        return ENOUGH_LONG_FLIGHTS if hours > LONG_HOURS else ENOUGH_FLIGHTS


@dataclass
class State:
    __pydantic_config__ = ConfigDict(ser_json_inf_nan="constants")

    learning: Learning | None
    format: Literal[1] = 1
    baseline: Baseline | None = None
    detector: JointDetector | None = None
    screen: Screen = field(default_factory=Screen)
    logbook: list[Flight] = field(default_factory=list)
    hours: dict[int, float] = field(default_factory=dict)  # of each engine, at the last flight's end
    usage: dict[int, Usage] = field(default_factory=dict)
    alerts: list[Alert] = field(default_factory=list)
    episodes: list[Episode] = field(default_factory=list)
    sensor_episodes: list[SensorEpisode] = field(default_factory=list)  # the open ones
    header: Header | None = None  # of the latest log
    unchecked_limits: list[str] = field(default_factory=list)  # in it
    exceedances: list[list[int]] = field(default_factory=list)  # the alerts of each of this log's
    in_flight: bool = False
    recorded: bool = False  # it has had recorded flights, beside which a typed reading is only checked
    dynamics: Dynamics | None = None
    pending: Pending | None = None  # rows that are not yet a block

    @property
    def flight_number(self) -> int:
        """The latest flight's place in the logbook: that of its first part, if it spans several logs."""
        return len(self.logbook) - 1 - self.logbook[-1].part

    def learning_among(self, engines: Iterable[int]) -> list[int]:
        """The engines that are learning; `engines` are all that there are."""
        return (self.learning.engines or list(engines)) if self.learning else []

    def to_json(self) -> str:
        return _adapter().dump_json(self).decode()

    @staticmethod
    def from_json(saved: str | bytes) -> "State":
        try:
            return _adapter().validate_python(json.loads(saved))
        except (ValidationError, ValueError) as error:
            raise InputError("the saved monitor is damaged, or was written by a newer turbotrend") from error


@cache
def _adapter() -> TypeAdapter[State]:
    return TypeAdapter(State)
