"""The store's tables as CSV for a spreadsheet. A header or a column names the unit of each value."""

import math
from collections.abc import Callable, Iterator
from dataclasses import astuple, fields, replace
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from statistics import mode
from typing import Any, NamedTuple

from sqlalchemy import select

from turbotrend.assessment.flight_rows import FlightRow, flight_rows
from turbotrend.assessment.flight_table import for_a_spreadsheet
from turbotrend.assessment.margins import ChartStanding
from turbotrend.assessment.results import Engine
from turbotrend.core.errors import InputError
from turbotrend.core.gauge import Gauge
from turbotrend.core.mechanical import CHIPS, ENGINE_HOURS, MEASURES
from turbotrend.core.settings import unknown
from turbotrend.core.spreadsheet import as_csv, column_gauge
from turbotrend.core.units import conversion
from turbotrend.fleet import views
from turbotrend.fleet.cache import ranking
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredAlert, StoredLog, StoredSample
from turbotrend.fleet.records.alerts import likeliest_cause
from turbotrend.fleet.records.cases import find_cases
from turbotrend.fleet.records.installations import serial_at
from turbotrend.fleet.records.samples import find_samples
from turbotrend.fleet.results import Case
from turbotrend.fleet.usage import EngineUsage, usage

Rows = Iterator[list[Any]]  # the header first


class ExportRequest(NamedTuple):
    """What is asked for."""

    engines: list[tuple[str, int]]
    today: datetime
    metric: bool  # or else in the units of the logs


def export(store: Store, table: str, target: str | None, today: datetime, metric: bool) -> str:
    """One table as CSV, of the whole fleet or of the `target`, which is an engine or an aircraft."""
    if table not in TABLES:
        raise InputError(unknown("table", table, TABLES))
    names = store.names()
    if target and target not in names:
        engines = [store.engine(target)]
    else:
        engines = [(name, position) for name in ([target] if target else names) for position in store.positions(name)]
    return as_csv(TABLES[table](store, ExportRequest(engines, today, metric)))


def _split_header(names: str) -> list[Any]:
    return names.split(", ")


def _gauge(store: Store, channel: str, engine: Engine | None, metric: bool) -> Gauge:
    sources, position = (engine.sources, engine.position) if engine and not metric else ({}, None)
    return column_gauge(channel, position, sources, store.profile_of(engine.aircraft if engine else ""))


def _in_unit_of(gauge: Gauge, *differences: float | None) -> list[float | None]:
    return [None if each is None else gauge.change(each) for each in differences]


def _histories(store: Store, engines: list[tuple[str, int]]) -> Iterator[tuple[Engine, list[str | None]]]:
    """Each engine position in turn, with the serial number that was there in each of its flights."""
    for aircraft, own in groupby(engines, key=itemgetter(0)):
        assessed = views.assess(store, aircraft)
        for _, position in own:
            times = (assessed.flights.times[number] for number in assessed.flights.numbers(position))
            yield (
                assessed.engine(position),
                [serial_at(assessed.installations, aircraft, position, time) for time in times],
            )


def _engines(store: Store, asked: ExportRequest) -> Rows:
    """A column has one unit, so that it can be sorted: that of most of these engines."""
    lines = [e for e in ranking.ranked(store, asked.today) if (e.aircraft, e.position) in asked.engines]
    engines: list[Engine | None] = [line.engine for line in lines]
    gauge = mode(_gauge(store, "tgt", engine, asked.metric) for engine in engines or [None])
    yield _split_header(
        f"engine, serial, status, headline, hours, last flight, margin ({gauge.unit}), open alerts, unreviewed, "
        f"wear ({gauge.unit}), wash gain ({gauge.unit}), hours left, "
        f"power check, left to the chart ({gauge.unit}), hours to the chart"
    )
    for e in lines:
        what = [e.id, e.serial, e.status, e.headline, e.hours, e.last_flight]
        margin, wear, wash_gain = _in_unit_of(gauge, e.margin, e.wear, e.wash_gain)
        to_chart = _to_chart(e.engine.chart, gauge) if e.engine.chart else [None] * 3
        yield [*what, margin, e.open_alerts, e.unreviewed, wear, wash_gain, e.hours_left, *to_chart]


def _to_chart(chart: ChartStanding, gauge: Gauge) -> list[Any]:
    hours = [margin.forecast.hours for margin in chart.margins.values() if margin.forecast.hours is not None]
    return [chart.outcome, *_in_unit_of(gauge, (chart.left or {}).get("tgt")), min(hours, default=None)]


def _trends(store: Store, asked: ExportRequest) -> Rows:
    yield _split_header(
        "engine, serial, log, time, hours, learning, channel, unit, deviation, sigma, from siblings, level, wear"
    )
    for engine, serials in _histories(store, asked.engines):
        gauges = {channel: _gauge(store, channel, engine, asked.metric) for channel in engine.trends}
        for index, (flight, serial) in enumerate(zip(engine.flights, serials, strict=True)):
            where = [engine.id, serial, flight.log, flight.start]
            for channel, found in flight.engines[engine.position].deviations.items():
                trend, gauge = engine.trends[channel], gauges[channel]
                what = [trend.hours.item(index), engine.position in flight.learning, channel, gauge.unit]
                values = found.value, found.sigma, found.from_siblings, trend.level.item(index), found.wear
                yield [*where, *what, *_in_unit_of(gauge, *values)]


def _flights(store: Store, asked: ExportRequest) -> Rows:
    """As `turbotrend flights` gives them, with serial numbers."""
    rows, engines = list[FlightRow](), []
    for engine, serials in _histories(store, asked.engines):
        rows += flight_rows(engine, serials)
        engines.append(replace(engine, flights=[]))  # so that only one history is in memory at a time
    yield from map(list, for_a_spreadsheet(rows, engines, asked.metric))


def _checks(store: Store, asked: ExportRequest) -> Rows:
    """Against the maker's chart: a row for each check, and each channel that the chart limits."""
    yield _split_header(
        "engine, serial, log, time, hours, outcome, channel, unit, value, allowed, left, level, declined"
    )
    charts = {aircraft: store.profile_of(aircraft).power_assurance.chart for aircraft, _ in asked.engines}
    for engine, serials in _histories(store, [each for each in asked.engines if charts[each[0]]]):
        chart = charts[engine.aircraft]
        assert chart
        gauges = {table.channel: _gauge(store, table.channel, engine, asked.metric) for table in chart.tables}
        series, queried = (engine.chart.series, engine.chart.queried) if engine.chart else ({}, [])
        for index, (flight, serial) in enumerate(zip(engine.flights, serials, strict=True)):
            own = flight.engines[engine.position]
            if own.check is None:
                continue
            outcome, declined = own.check.outcome(index in queried)
            where = [engine.id, serial, flight.log, flight.start, own.hours, outcome]
            for channel, gauge in gauges.items():
                value, left = own.check.values.get(channel, math.nan), own.check.left.get(channel, math.nan)
                level = series[channel].level.item(index) if series else None
                figures = [gauge.value(value), gauge.value(value + left), *_in_unit_of(gauge, left, level)]
                yield [*where, channel, gauge.unit, *figures, declined]


def _cases(store: Store, engines: list[tuple[str, int]]) -> list[Case]:
    ids = {f"{aircraft}/{position}" for aircraft, position in engines}
    found = find_cases(store, StoredAlert.aircraft.in_({aircraft for aircraft, _ in engines}))
    return [case for case in found if case.engine in ids]


def _alerts(store: Store, asked: ExportRequest) -> Rows:
    yield _split_header(
        "alert, engine, kind, status, state, active, withdrawn, channels, "
        "log, seconds, raised, onset, ended, likeliest cause, summary, notes, "
        "confirmed cause, reviewed by, reviewed"
    )
    for case in _cases(store, asked.engines):
        alert = case.alert
        what = [case.id, case.engine, alert.kind, alert.status, case.state, case.active, case.flight is None]
        times = [moment and (moment.time or moment.log) for moment in (alert.raised, alert.onset, alert.ended)]
        cause = likeliest_cause(alert)
        decided = [review.cause, review.by, review.time] if (review := case.decision) else [None] * 3
        where = [" ".join(alert.channels), alert.raised.log, alert.raised.seconds]
        notes = " ".join(f"{note.time:%Y-%m-%d}: {note.text}" for note in case.notes)
        yield [*what, *where, *times, cause, alert.summary, notes, *decided]


def _reviews(store: Store, asked: ExportRequest) -> Rows:
    yield _split_header("alert, engine, time, verdict, by, cause, why")
    for case in _cases(store, asked.engines):
        yield from ([case.id, case.engine, r.time, r.verdict, r.by, r.cause, r.why] for r in case.reviews)


def _events(store: Store, asked: ExportRequest) -> Rows:
    yield _split_header("event, aircraft, position, time, kind, serial, by, note, recorded, undone, part")
    wanted = {*asked.engines, *((aircraft, None) for aircraft, _ in asked.engines)}
    for e in store.all_events():
        if (e.aircraft, e.position) in wanted:
            time = e.time if e.has_hour else e.when
            yield [e.id, e.aircraft, e.position, time, e.kind, e.serial, e.by, e.note, e.recorded, e.undone, e.part]


def _logs(store: Store, asked: ExportRequest) -> Rows:
    names = ("id", "aircraft", "name", "start", "end", "rows", "added", "removed", "path", "original")
    yield ["log", *names[1:]]
    query = select(*(getattr(StoredLog, name) for name in names)).order_by(StoredLog.aircraft, StoredLog.place)
    yield from map(
        list, store.session.execute(query.where(StoredLog.aircraft.in_({name for name, _ in asked.engines})))
    )


def _samples(store: Store, asked: ExportRequest) -> Rows:
    """A row for each measure of each sample, with those that were corrected or removed."""
    yield _split_header(
        "sample, engine, serial, time, engine hours, measure, value, unit, remark, table, added, removed"
    )
    for row, sample in find_samples(store, StoredSample.aircraft.in_({name for name, _ in asked.engines})):
        where = [row.id, f"{row.aircraft}/{row.position}", sample.serial, row.time, sample.values.get(ENGINE_HOURS)]
        for name, source in sample.sources.items() if (row.aircraft, row.position) in asked.engines else ():
            unit = MEASURES[name].unit
            gauge = Gauge("", unit, 1, 0) if asked.metric and conversion(source.unit, unit) else Gauge.showing(source)
            bound = "less than" if name in sample.below else ""
            remark = sample.debris if name == CHIPS else bound
            what = [name, gauge.value(sample.values[name]), gauge.unit, remark]
            yield [*where, *what, row.given_as, row.added, row.removed]


def _usage(store: Store, asked: ExportRequest) -> Rows:
    yield [each.name.replace("_", " ") for each in fields(EngineUsage)]
    yield from (list(astuple(each)) for each in usage(store, asked.engines))


TABLES: dict[str, Callable[[Store, ExportRequest], Rows]] = {
    "engines": _engines,
    "flights": _flights,
    "trends": _trends,
    "checks": _checks,
    "alerts": _alerts,
    "reviews": _reviews,
    "events": _events,
    "logs": _logs,
    "samples": _samples,
    "usage": _usage,
}
