"""An engine's latest cruise points, and how one point is brought to the power and the air of another.

With no baseline, a gas turbine's usual running line stands in. Along it each corrected channel goes as a power of the
corrected speed, so a point's level is the same wherever on the line it was taken:

    level = (value + zero) / factor        factor = θ^a δ^b · exp(slope · power)

`power` is the logarithm of the corrected speed that the channel which is held equal stands for, plus a constant.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Self

from turbotrend.assessment.coverage import Coverage
from turbotrend.assessment.standard_day import InletAir
from turbotrend.core.channels import Correction, Role
from turbotrend.core.findings import Status
from turbotrend.core.profile import EngineType, Profile
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.queries import Query
from turbotrend.monitor.view import MonitorView

LATEST_POINTS = 5
# In % for 1 % of corrected speed, in cruise. A shaft engine's are the engine model's; a turbofan's are rough.
SHAFT_SLOPES = {"ng": 1.0, "torque": 7.5, "tgt": 1.3, "fuel_flow": 4.6, "p3": 3.2}
FAN_SLOPES = {"ng": 1.0, "fan_speed": 2.3, "tgt": 1.8, "fuel_flow": 6.0, "p3": 5.0}
UNCORRECTED = Correction(0, 0)


@dataclass(frozen=True)
class CruisePoint:
    log: str
    time: datetime | None  # of its flight's start
    seconds: float
    values: dict[str, float]  # as measured
    air: InletAir

    def is_simultaneous(self, other: "CruisePoint") -> bool:
        return (self.log, self.time, self.seconds) == (other.log, other.time, other.seconds)


@dataclass(frozen=True)
class RecentCruise:
    """All that a comparison needs of one engine."""

    points: list[CruisePoint]  # since it was last changed, in order, without the readings that are queried
    is_learning: bool

    @classmethod
    def of(
        cls,
        position: int,
        flights: Sequence[Flight],
        coverage: Coverage,
        queries: Sequence[Query],
        monitor: MonitorView,
    ) -> Self:
        """`flights` are this engine's."""
        since = flights[coverage.first_flight :]
        if flights and monitor.training(position):
            first = monitor.first_training_flight()
            since = _flights_from(first, flights) if first else []
        queried = {(query.log, query.seconds) for query in queries if query.channel != "engine_hours"}
        points, is_superseded = list[CruisePoint](), False
        for flight in reversed(since):
            if len(points) == LATEST_POINTS:
                break
            entry = flight.engines[position]
            is_queried = flight.is_reading and (flight.log, round(flight.last_s, 3)) in queried
            if entry.cruise and entry.was_at_power and not (is_queried or is_superseded):
                seconds, values = entry.cruise.seconds, entry.cruise.values
                points.append(CruisePoint(flight.log, flight.start, seconds, values, InletAir.of(values)))
            is_superseded = flight.part > 0  # a flight's last log has the point of the whole
        return cls(points[::-1], coverage.status is Status.LEARNING)


def _flights_from(first: Flight, flights: Sequence[Flight]) -> Sequence[Flight]:
    """The flights from this one on. Where the engine was not in it, those that are not known to be earlier."""
    places = [place for place, flight in enumerate(flights) if flight.key == first.key]
    return flights[places[-1] :] if places else [flight for flight in flights if not flight.key.is_before(first.key)]


class RunningLine(NamedTuple):
    """The usual running line of one aircraft's engines, by the equation at the top of this file."""

    profile: Profile
    held_equal: str  # "torque", "fan_speed", or "ng" where power is not recorded
    by_propeller: bool  # power is then torque times the propeller's speed

    @classmethod
    def of(cls, profile: Profile, latest: Sequence[CruisePoint]) -> Self:
        """`latest` has a point of each engine."""

        def have_all(channel: str) -> bool:
            return all(point.values.get(channel, 0) > 0 for point in latest)

        power = "fan_speed" if profile.engine_type.has_fan else "torque"
        is_turboprop = profile.engine_type is EngineType.TURBOPROP
        return cls(profile, power if have_all(power) else "ng", is_turboprop and have_all(power) and have_all("np"))

    def channels(self, point: CruisePoint) -> list[str]:
        """The channels of a point that are compared."""
        compared = (name for name, each in self.profile.channels.items() if each.role in (Role.POWER, Role.RESPONSE))
        return [name for name in compared if name in point.values and name != self.held_equal]

    def slope(self, channel: str) -> float:
        return (FAN_SLOPES if self.profile.engine_type.has_fan else SHAFT_SLOPES).get(channel, 0.0)

    def correction(self, channel: str) -> Correction:
        return self.profile.channels[channel].correction or UNCORRECTED

    def power(self, point: CruisePoint) -> float | None:
        """Where on the line a point lies; None if it lacks the channel that is held equal."""
        held = point.values.get(self.held_equal, 0) * (point.values.get("np", 0) if self.by_propeller else 1)
        corrected = held / point.air.divisor(self.correction(self.held_equal))
        return math.log(corrected) / self.slope(self.held_equal) if corrected > 0 else None

    def level(self, point: CruisePoint, power: float, channel: str) -> float:
        return (point.values[channel] + self.correction(channel).zero) / self.factor(point, power, channel)

    def factor(self, point: CruisePoint, power: float, channel: str) -> float:
        return point.air.divisor(self.correction(channel)) * math.exp(self.slope(channel) * power)
