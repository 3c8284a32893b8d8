"""An engine's typed entries that are to be checked, and the hot one that stands until it is repeated."""

from collections.abc import Sequence
from datetime import datetime

from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.queries import Query
from turbotrend.monitor.view import MonitorView


def queries_of(position: int, flights: Sequence[Flight], monitor: MonitorView) -> list[Query]:
    """In order of time. `flights` are this engine's."""
    written = [query for flight in flights for query in flight.engines[position].queries]
    return sorted([*written, *monitor.training_queries(position)], key=lambda query: query.time or datetime.min)


def awaiting_repeat(position: int, flights: Sequence[Flight], queries: Sequence[Query]) -> Query | None:
    """The latest hot entry that may be real, unless a check that fits has come since."""
    for flight in reversed(flights) if queries else ():
        end, engine = flight.end(position), flight.engines[position]
        own = [query for query in queries if (query.log, query.time, query.seconds) == (end.log, end.time, end.seconds)]
        if hot := next((query for query in own if query.rise is not None), None):
            return hot
        is_check = engine.deviations or (position in flight.learning and engine.was_at_power)
        if is_check and all(query.expected is None for query in own):
            return None
    return None
