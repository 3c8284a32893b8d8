"""The times that have been watched, with a few of their rows, which tell a repeat from a clock that was reset."""

import math
from bisect import bisect_right
from dataclasses import dataclass, field

from turbotrend.core.log import FLIGHT_GAP_S

MARK_S = 30.0  # between the rows that are remembered
MARKED_FLIGHTS = 10  # of older ones only the times are kept, unless their clock may have been wrong
DECIMALS = 4  # of a second: two ways of reading one stamp may differ in the last bit
ALIKE = 0.02  # in % and °C: the rounding of another export of the same row


@dataclass
class WatchedFlight:
    first: float  # seconds since 1970, as are the times of the marks
    last: float
    mark_times: list[float] = field(default_factory=list)
    marks: list[list[float]] = field(default_factory=list)  # each engine's speed and gas temperature at those times

    def overlaps(self, first: float, last: float) -> bool:
        return self.first <= last and first <= self.last


@dataclass
class WatchedFlights:
    """Of dated flights, in the order watched."""

    flights: list[WatchedFlight] = field(default_factory=list)
    nearby: tuple[float, list[WatchedFlight]] | None = None  # a cache: a time, and the flights of the minutes after

    def begin_flight(self, time: float) -> None:
        self.flights.append(WatchedFlight(time, time))
        self.nearby = None
        if len(self.flights) > MARKED_FLIGHTS:
            old = self.flights[-MARKED_FLIGHTS - 1]
            is_in_order = self.flights[0].first < old.first and old.last < time
            if is_in_order and sum(flight.overlaps(old.first, old.last) for flight in self.flights) == 1:
                old.mark_times, old.marks = [], []

    def mark(self, time: float, readings: list[float]) -> None:
        self.flights[-1].mark_times.append(round(time, DECIMALS))
        self.flights[-1].marks.append([round(reading, 2) for reading in readings])

    def covers(self, time: float) -> bool:
        return any(flight.first <= time <= flight.last for flight in self._near(time))

    def matches(self, before: float, time: float, readings: list[float]) -> bool | None:
        """Whether a row is one that was watched. None if no row is remembered from after `before` until its time."""
        verdict, nearby = None, self._near(time)
        before, time = round(before, DECIMALS), round(time, DECIMALS)
        for flight in nearby:
            place = bisect_right(flight.mark_times, time) - 1
            if place >= 0 and flight.mark_times[place] > before and len(flight.marks[place]) == len(readings):
                if flight.mark_times[place] == time and all(map(_alike, flight.marks[place], readings)):
                    return True
                verdict = False
        return verdict

    def began_same_minute(self, time: float) -> int:
        """How many flights began in the same minute, and so would have the same name."""
        return sum(flight.first // 60 == time // 60 for flight in self.flights)

    def _near(self, time: float) -> list[WatchedFlight]:
        if not self.nearby or not 0 <= time - self.nearby[0] <= FLIGHT_GAP_S:
            earlier = [flight for flight in self.flights[:-1] if flight.overlaps(time, time + FLIGHT_GAP_S)]
            self.nearby = time, earlier + self.flights[-1:]  # the latest is still growing
        return self.nearby[1]


def _alike(one: float, other: float) -> bool:
    return abs(one - other) <= ALIKE or (math.isnan(one) and math.isnan(other))
