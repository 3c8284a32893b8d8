"""Each engine's hours, starts and cycles, for the systems that plan maintenance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from itertools import pairwise
from statistics import median_high

from turbotrend.core.maintenance import EventKind
from turbotrend.core.mechanical import ENGINE_HOURS
from turbotrend.fleet import views
from turbotrend.fleet.cache.assessment import Assessment
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.records.installations import installations_at_position, serial_at
from turbotrend.monitor.logbook import Flight

MOST_CYCLES_A_READING = 60  # that a day's flying can hold
MOST_RISES_A_FALL = 3  # a daily count rises about as often as it falls, and a running total hardly ever falls


@dataclass(frozen=True)
class EngineUsage:
    """The totals are as people last wrote them down. What was recorded is of this engine, wherever it has been."""

    engine: str
    serial: str | None
    total_hours: float | None
    hours_as_of: datetime | None
    total_cycles: float | None
    cycles_as_of: datetime | None
    # These count only what the store has logs of, or a sheet that gives each day's cycles.
    counted_from: datetime | None
    counted_to: datetime | None
    hours: float | None
    starts: int | None
    cycles: float | None


def usage(store: Store, engines: Sequence[tuple[str, int]]) -> Iterator[EngineUsage]:
    assess = cache(partial(views.assess, store))
    for aircraft, position in engines:
        assessed = assess(aircraft)
        serial = serial_at(assessed.installations, aircraft, position)
        changes = [e.time for e in assessed.events_of(position) if e.time and e.kind is EventKind.ENGINE_CHANGE]
        here = installations_at_position(assessed.installations, aircraft, position)
        since = max([datetime.min, *changes, *(each.until for each in here if each.until)])
        flights = [
            (stay.position, flight)
            for stay in assessed.installations
            if serial and stay.serial == serial and stay.until
            for flight in _flights(assess(stay.aircraft), stay.position, stay.since or datetime.min, stay.until)
        ]
        flights += [(position, flight) for flight in _flights(assessed, position, since, datetime.max)]
        sampled = [
            (each.time, each.values[ENGINE_HOURS])
            for each in assessed.samples
            if each.position == position and each.time >= since and ENGINE_HOURS in each.values
        ]
        yield _usage(f"{aircraft}/{position}", serial, flights, sampled)


def _flights(assessed: Assessment, position: int, since: datetime, until: datetime) -> list[Flight]:
    numbers = assessed.flights.numbers(position)
    numbers = numbers[assessed.flights.flown_by(since, numbers) : assessed.flights.flown_by(until, numbers)]
    return assessed.monitor.logbook.of_engine(position, numbers, len(numbers))


def _usage(
    engine: str, serial: str | None, flights: list[tuple[int, Flight]], sampled: list[tuple[datetime, float]]
) -> EngineUsage:
    entries = [(flight.start, flight, flight.engines[position]) for position, flight in flights]
    meters = [(time, own.meter) for time, _, own in entries if time and own.meter is not None]
    hours_as_of, total_hours = max([*meters[-1:], *sampled[-1:]], default=(None, None))
    typed = [(time, own.typed_cycles) for time, _, own in entries if own.typed_cycles is not None]
    is_daily = _is_daily([count for _, count in typed])
    cycles_as_of, total_cycles = typed[-1] if typed and not is_daily else (None, None)
    totals = engine, serial, total_hours, hours_as_of, total_cycles, cycles_as_of
    if recorded := [(time, own) for time, flight, own in entries if not flight.is_reading]:
        hours = round(sum(own.hours - own.first_hours for _, own in recorded), 2)
        cycles = sum(own.cycles for _, own in recorded)
        starts = sum(max(own.starts, own.cycles) for _, own in recorded)  # a recorder may come on after the start
        return EngineUsage(*totals, recorded[0][0], recorded[-1][0], hours, starts, cycles)
    if is_daily:
        return EngineUsage(*totals, typed[0][0], typed[-1][0], None, None, sum(count for _, count in typed))
    return EngineUsage(*totals, None, None, None, None, None)


def _is_daily(counts: list[float]) -> bool:
    """Whether a sheet gives each day's cycles. A running total rises, and soon passes what a day can hold."""
    rises = sum(later > earlier for earlier, later in pairwise(counts))
    falls = sum(later < earlier for earlier, later in pairwise(counts))
    return len(counts) > 1 and median_high(counts) <= MOST_CYCLES_A_READING and rises <= MOST_RISES_A_FALL * falls
