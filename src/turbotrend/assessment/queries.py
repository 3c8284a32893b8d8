"""An engine's typed entries that are to be checked, and the hot one that stands until it is repeated."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.queries import Query
from turbotrend.monitor.view import MonitorView


def queries_of(position: int, flights: Sequence[Flight], monitor: MonitorView) -> list[Query]:
    """In order of time. `flights` are this engine's.

    The last reading before a new baseline may already be of the new engine or sensor, as work is dated only by its day.
    So it is not asked about for failing to fit the old one.
    """
    last_of_old = _last_before_baselines(position, flights, monitor)
    written = [
        query
        for number, flight in enumerate(flights)
        for query in flight.engines[position].queries
        if number not in last_of_old or query.expected is None
    ]
    return sorted([*written, *monitor.training_queries(position)], key=lambda query: query.time or datetime.min)


def _last_before_baselines(position: int, flights: Sequence[Flight], monitor: MonitorView) -> list[int]:
    """The places of the flights after which it began to learn again."""
    learning = [*(position in flight.learning for flight in flights), bool(monitor.training(position))]
    return [number for number, (was, then) in enumerate(pairwise(learning)) if then and not was]


def awaiting_repeat(
    position: int, flights: Sequence[Flight], queries: Sequence[Query], monitor: MonitorView
) -> Query | None:
    """The latest hot entry that may be real, unless a check that fits has come since, or a new baseline."""
    if not queries:
        return None
    first = max(_last_before_baselines(position, flights, monitor), default=-1) + 1
    for flight in reversed(flights[first:]):
        end, engine = flight.end(position), flight.engines[position]
        own = [query for query in queries if (query.log, query.time, query.seconds) == (end.log, end.time, end.seconds)]
        if hot := next((query for query in own if query.rise is not None), None):
            return hot
        is_check = engine.deviations or (position in flight.learning and engine.was_at_power)
        if is_check and all(query.expected is None for query in own):
            return None
    return None
