"""What a monitor remembers of each flight: when it was, how long each engine ran, and how far off it read."""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Annotated, NamedTuple, Protocol, Self

import numpy as np
from pydantic import GetPydanticSchema

from turbotrend.baseline.blocks import BLOCK_S
from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.findings import Moment
from turbotrend.core.log import Source
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.core.regime import Regime
from turbotrend.monitor.chart_check import ChartCheck
from turbotrend.monitor.digest import LogHeader, Segment
from turbotrend.monitor.queries import Query

ROLLOVER_S = 60.0  # the most that a recorder loses when it begins a new file
MOST_HOURS_BETWEEN = 300.0  # that an engine may run between two typed readings
THINNED_AT_ONCE = 5  # flights; more than end between two thinnings


@dataclass(slots=True)
class Deviation:
    """A channel's mean over one flight, less its baseline, in canonical units. Each σ is that of healthy flights."""

    value: float
    sigma: float
    from_siblings: float | None  # the same, less the siblings' mean
    sigma_from_siblings: float | None
    wear: float | None = None  # the part of `value` that is ordinary wear, as known then
    wear_from_siblings: float | None = None  # and that part of `from_siblings`


@dataclass(slots=True)
class FlightPoint:
    """An engine and its air at one time in a flight."""

    seconds: float  # from the first row of the flight's first log
    values: dict[str, float]  # by channel, in canonical units; without those that the sensor checks left out


@dataclass
class EngineFlight:
    first_hours: float
    hours: float  # at the flight's end
    regimes: list[tuple[Regime, float]] = field(default_factory=list)  # runs, in s; a transient counts as steady
    deviations: dict[str, Deviation] = field(default_factory=dict)  # of the channels that could be checked
    oil_added: float | None = None
    meter: float | None = None  # the engine hours that were last typed
    at_power: Deviation | None = None  # of the gas temperature, at equal power
    washed: bool = False  # since the flight before, by the maintenance log
    check: ChartCheck | None = None  # against the maker's chart, if the profile has one
    timed: dict[str, float] = field(default_factory=dict)  # by measure: of its last recorded start and run-down
    starts: int = 0  # that were recorded
    cycles: int = 0  # runs that went above idle, in a recorded flight
    typed_cycles: float | None = None  # a reading's own figure
    queries: list[Query] = field(default_factory=list)  # of a reading: its own entries, and the aircraft's
    odd_meter: float | None = None  # hours that were typed here, and don't follow from `meter`
    cruise: FlightPoint | None = None  # the steadiest; of a reading, the reading itself
    take_off: FlightPoint | None = None  # its hottest block above idle, with the speed of its fastest
    peaks: dict[str, float] = field(default_factory=dict)  # by channel: the highest sample that a sensor could give

    @property
    def queried_rise(self) -> float | None:
        """The °C over its baseline that a queried reading shows, if it is hot and may be real."""
        return next((query.rise for query in self.queries if query.rise is not None), None)

    @property
    def was_at_power(self) -> bool:
        return any(regime >= Regime.STEADY for regime, _ in self.regimes)

    @property
    def may_have_flown(self) -> bool:
        """Whether it was above idle, or its speed was not known."""
        return any(not Regime.OFF <= regime <= Regime.IDLE for regime, _ in self.regimes)


class FlightKey(NamedTuple):
    """Names a flight, whatever other flights are added before it."""

    log: str
    log_start: datetime | None
    first_s: float

    def is_before(self, other: "FlightKey") -> bool:
        """False where either is undated."""
        if self.log_start is None or other.log_start is None:
            return False
        return (self.log_start - other.log_start).total_seconds() + self.first_s < other.first_s


@dataclass
class Flight:
    log: str
    log_start: datetime | None
    first_s: float
    last_s: float
    learning: list[int]  # the engines that learned from it
    engines: dict[int, EngineFlight]
    is_reading: bool = False
    has_hour_meter: bool = False
    novelty: float = 0.0  # how far outside the learned conditions it was flown; 1 is 10 K or 1,000 m
    part: int = 0  # how many logs before this one hold the same flight
    offset_s: float = 0.0  # from the first of those logs' first row to this one's

    @property
    def key(self) -> FlightKey:
        return FlightKey(self.log, self.log_start, self.first_s)

    @property
    def start(self) -> datetime | None:
        """The time of its first row, where the log is dated."""
        return self.time(self.first_s)

    def engines_served_by(self, sensor: Signal) -> list[int]:
        """The engines that a sensor concerns: its own, or all of them if it is the aircraft's."""
        return list(self.engines) if sensor.engine is None else [sensor.engine]

    def was_washed(self, engine: int) -> bool:
        """Whether the maintenance log has a wash of this engine since the flight before."""
        return engine in self.engines and self.engines[engine].washed

    def ends_at_power(self) -> bool:
        return any(entry.regimes and entry.regimes[-1][0] >= Regime.STEADY for entry in self.engines.values())

    def is_continued_by(self, later: Self) -> bool:
        """Whether the recorder only began a new file, in the air."""
        end, start = self.time(self.last_s), later.start
        return bool(end and start and 0 <= (start - end).total_seconds() <= ROLLOVER_S and self.ends_at_power())

    def time(self, seconds: float) -> datetime | None:
        return self.log_start and self.log_start + timedelta(seconds=seconds)

    def moment(self, engine: int, seconds: float) -> Moment:
        entry, seconds = self.engines.get(engine) or EngineFlight(0.0, 0.0), round(seconds, 3)
        # Counted to the start of the moment's block, which is known however the rows were cut.
        hours, left_s = entry.first_hours, (seconds - self.first_s) // BLOCK_S * BLOCK_S
        for regime, run_s in entry.regimes:
            hours += max(min(run_s, left_s), 0) / 3600 * (regime >= Regime.IDLE)
            left_s -= run_s
        return Moment(self.log, seconds, round(float(hours), 3), self.time(seconds))

    def end(self, engine: int) -> Moment:
        return self.moment(engine, self.last_s)

    def add(self, screened: ScreenedBlocks, known_s: Floats) -> None:
        """Count the next blocks, each of which lasts until `known_s`."""
        starts, self.last_s = screened.seconds, float(known_s[-1])
        by_engine = np.minimum(screened.regimes, Regime.STEADY.value).T
        for position, regimes in zip(screened.engines, by_engine, strict=True):
            entry, changes = self.engines[position], (regimes[1:] != regimes[:-1]).nonzero()[0] + 1
            firsts = [0, *changes.tolist()]  # of each run of one regime
            spans = pairwise([*starts[firsts].tolist(), self.last_s])
            for regime, (start_s, end_s) in zip(regimes[firsts].tolist(), spans, strict=True):
                so_far = entry.regimes.pop()[1] if entry.regimes and entry.regimes[-1][0] == regime else 0.0
                entry.regimes.append((Regime(regime), round(so_far + end_s - start_s, 3)))
            entry.hours = entry.first_hours + sum(s for regime, s in entry.regimes if regime >= Regime.IDLE) / 3600

    def add_records(self, screened: ScreenedBlocks, previous: Self | None, counts: bool) -> None:
        """Take in a typed reading's engine hours and oil top-up. With no hours, one that `counts` is an hour."""
        self.is_reading = True
        self.has_hour_meter = any(signal.channel == "engine_hours" for signal in screened.signals)
        for position, entry in self.engines.items():
            counters = tuple(counter_of(position, name, screened.signals) for name in ("engine_hours", "cycles"))
            meter, cycles = screened.take(counters)[-1].round(2).tolist()
            (oil_added,) = screened.serving(position, ["oil_added"])[-1].round(2).tolist()
            run = self._read_meter(position, meter, previous)
            if entry.meter is None:
                run = float(counts and not self.has_hour_meter)
            entry.first_hours = entry.hours = entry.first_hours + run
            self.has_hour_meter |= entry.meter is not None
            entry.oil_added = oil_added if oil_added > 0 else None
            entry.typed_cycles = None if np.isnan(cycles) else cycles
            entry.regimes = [(regime, BLOCK_S) for regime, _ in entry.regimes]

    def _read_meter(self, position: int, typed: float, previous: Self | None) -> float:
        """Returns the hours run since the `previous` reading.

        A meter that goes back or leaps was mistyped, unless the next reading follows from it: then it is another meter.
        """
        entry = self.engines[position]
        before = previous.engines.get(position) if previous else None
        entry.meter = before.meter if before else None
        if np.isnan(typed):
            return 0.0
        if not (previous and before) or before.meter is None:
            entry.meter = typed
            return max(typed - entry.first_hours, 0.0)
        if 0 <= typed - before.meter <= MOST_HOURS_BETWEEN:
            run = typed - before.meter
        elif before.odd_meter is not None and 0 <= typed - before.odd_meter <= MOST_HOURS_BETWEEN:
            run = typed - before.odd_meter
            before.queries = [query for query in before.queries if query.channel != "engine_hours"]
        elif position in self.learning and position not in previous.learning:  # it may be another engine
            run = 0.0
        else:
            entry.odd_meter = typed
            return 0.0
        entry.meter = typed
        return run


def counter_of(position: int, channel: str, signals: Collection[Signal]) -> Signal:
    """The column that counts an engine's hours or cycles: its own if it has one, even on a day when that is blank."""
    return Signal(channel, position if Signal(channel, position) in signals else None)


class FlightList(Protocol):
    """As much of a list as a logbook uses, so that a store can stand in, and read a flight only when it is asked for.

    A flight that has been given out may be changed in place.
    """

    def __len__(self) -> int: ...

    def __getitem__(self, number: int, /) -> Flight: ...

    def append(self, flight: Flight, /) -> None: ...


_SAVED_AS_A_LIST = GetPydanticSchema(lambda _, schema_of: schema_of(list[Flight]))


@dataclass
class Logbook:
    flights: Annotated[FlightList, _SAVED_AS_A_LIST] = field(default_factory=list[Flight])
    hours: dict[int, float] = field(default_factory=dict)  # of each engine, at the last flight's end
    header: LogHeader | None = None  # of the latest log, spot checks aside
    in_flight: bool = False
    has_recorded_flights: bool = False
    washed: list[int] = field(default_factory=list)  # the engines that have been since the last flight

    @property
    def latest(self) -> Flight:
        return self.flights[-1]

    @property
    def flight_number(self) -> int:
        """The latest flight's place: that of its first part, if it spans several logs."""
        return len(self.flights) - 1 - self.latest.part

    @property
    def sources(self) -> dict[Signal, Source]:
        return self.header.units if self.header else {}

    def parts_of(self, number: int) -> list[Flight]:
        """A flight's entries: one for each log that it spans."""
        end = number + 1
        while end < len(self.flights) and self.flights[end].part:
            end += 1
        return [self.flights[part] for part in range(number, end)]

    def is_spot_check(self, segment: Segment) -> bool:
        """A typed reading beside recorded flights is checked, but it teaches nothing and adds no hours."""
        return segment.is_reading and self.has_recorded_flights

    def moment(self, engine: int, seconds: float) -> Moment:
        """A moment in the latest log, perhaps in an earlier flight of it."""
        latest_first = (self.flights[number] for number in reversed(range(len(self.flights))))
        return next(flight for flight in latest_first if flight.first_s <= seconds).moment(engine, seconds)

    def moment_in(self, number: int, engine: int, seconds: float) -> Moment:
        """So many seconds from the first row of a flight's first log, in whichever of its logs holds that."""
        first, *later = self.parts_of(number)
        part = next((part for part in reversed(later) if part.offset_s <= seconds), first)
        return part.moment(engine, min(seconds - part.offset_s, part.last_s))

    def moment_at(self, engine: int, hours: float) -> Moment:
        """The start of the flight in which an engine had run so long."""

        def hours_after(number: int) -> float:
            entry = self.flights[number].engines.get(engine)
            return entry.hours if entry else 0.0

        flight = self.flights[bisect_left(range(len(self.flights) - 1), hours, key=hours_after)]
        return flight.moment(engine, flight.first_s)

    def note_work(self, work: Maintenance) -> None:
        if work.kind is EventKind.WASH:
            self.washed += self.engines_of(work)

    def engines_of(self, work: Maintenance) -> list[int]:
        """The positions that an entry of the maintenance log is about. One that names none is about them all."""
        return list(self.hours) if work.position is None else [work.position]

    def next_flight(self, first: Segment, engines: list[int], learning: list[int]) -> Flight:
        """The entry of the flight that begins with this segment. It may be the next part of the latest."""
        header = first.header
        hours = {engine: self.hours.get(engine, 0.0) for engine in engines}
        entries = {engine: EngineFlight(run, run, washed=engine in self.washed) for engine, run in hours.items()}
        flight = Flight(header.name, header.start, first.flight_start, first.flight_start, learning, entries)
        if self.header and self.header.signals == header.signals and not first.is_reading:
            last = self.latest
            if header.start and last.log_start and last.learning == learning and last.is_continued_by(flight):
                flight.part = last.part + 1
                flight.offset_s = last.offset_s + (header.start - last.log_start).total_seconds()
        return flight

    def begin_flight(self, flight: Flight, first: Segment) -> None:
        self.flights.append(flight)
        self.in_flight, self.washed = True, []
        if not self.is_spot_check(first):
            self.header = first.header

    def add(self, segment: Segment, screened: ScreenedBlocks) -> None:
        """The latest flight's next blocks."""
        self.latest.add(screened, segment.blocks.known)
        if not segment.is_reading:
            self.has_recorded_flights = True
        elif (screened.regimes != Regime.OFF.value).any():
            previous = self.flights[-2] if len(self.flights) > 1 else None
            self.latest.add_records(screened, previous, counts=not self.is_spot_check(segment))

    def end_flight(self) -> None:
        self.in_flight = False
        self.hours |= {engine: entry.hours for engine, entry in self.latest.engines.items()}

    def thin(self, full_flights: int) -> None:
        """Of the flights that have just grown too old, keep only when they were, which is all that an onset needs."""
        end = len(self.flights) - full_flights
        for number in range(max(end - THINNED_AT_ONCE, 0), end):
            for entry in self.flights[number].engines.values():
                entry.regimes, entry.deviations, entry.at_power, entry.check = [], {}, None, None
                entry.cruise, entry.take_off, entry.peaks = None, None, {}
