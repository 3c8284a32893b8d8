"""An engine's typed entries that are to be checked, and the hot one that stands until it is repeated."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import pairwise

from turbotrend.core.findings import Moment
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.queries import Query
from turbotrend.monitor.view import MonitorView


def queries_of(position: int, flights: Sequence[Flight], monitor: MonitorView) -> list[Query]:
    """An engine's queries, in order of time. `flights` are this engine's.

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
    return in_time_order([*written, *monitor.training_queries(position)])


def in_time_order(queries: Iterable[Query]) -> list[Query]:
    return sorted(queries, key=lambda query: query.time or datetime.min)


def queries_at(moment: Moment, queries: Iterable[Query]) -> list[Query]:
    """Those of the reading that was typed for this moment."""
    place = moment.log, moment.time, moment.seconds
    return [query for query in queries if (query.log, query.time, query.seconds) == place]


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
        engine, asked = flight.engines[position], queries_at(flight.end(position), queries)
        if hot := next((query for query in asked if query.rise is not None), None):
            return hot
        is_check = engine.deviations or (position in flight.learning and engine.was_at_power)
        if is_check and all(query.expected is None for query in asked):
            return None
    return None
