"""Each result and each table as a polars frame.

Most are just their rows, flattened. Here are those that need more: dates for row numbers, or a choice of columns.
"""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import singledispatch
from typing import Any

import numpy as np
import polars as pl

from turbotrend.api.knowledge import ChannelShift, FaultShifts
from turbotrend.api.learn import Learned
from turbotrend.api.predict import Prediction
from turbotrend.api.simulate import SimulatedFleet, TrueFault
from turbotrend.api.states import States
from turbotrend.api.trend import ColumnAlarm
from turbotrend.app.notebook.columns import flattened
from turbotrend.app.report.demo import Demo
from turbotrend.assessment.flight_rows import FlightRow
from turbotrend.assessment.flight_table import flight_columns
from turbotrend.assessment.results import Analysis, Engine, EngineAlert, Trend
from turbotrend.core.arrays import Floats
from turbotrend.core.findings import Alert
from turbotrend.core.results import ResultTable, table_fields
from turbotrend.detect.episodes import AlarmEpisode
from turbotrend.expert.diagnosis.inverse import Explanation
from turbotrend.expert.states import Outlook
from turbotrend.fleet.results import Case, TypedReading
from turbotrend.ingest.time.row_order import as_datetimes
from turbotrend.live.snapshot import LiveAlert
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.traces import Trace
from turbotrend.papers.experiments import Figures

_ARRAYS = [field.name for field in fields(Trend) if field.type is Floats]


@singledispatch
def frame_of(result: Any) -> pl.DataFrame:
    """A result's main table: its first, or else itself as one row."""
    first = next(iter(table_fields(result)), None)
    return frame_of(getattr(result, first)) if first else flattened([result], type(result))


@frame_of.register(ResultTable)
def _table(table: ResultTable[Any]) -> pl.DataFrame:
    kind = table.kind or (type(table[0]) if table else None)
    if kind is None:
        return pl.DataFrame()
    return _OF_ROWS[kind](table) if kind in _OF_ROWS else flattened(table, kind)


@frame_of.register
def _analysis(analysis: Analysis) -> pl.DataFrame:
    return frame_of(analysis.ranked)


@frame_of.register
def _demo(demo: Demo) -> pl.DataFrame:
    return frame_of(demo.analysis)


@frame_of.register
def _engine(engine: Engine) -> pl.DataFrame:
    """Its trends, one below the other."""
    trends = engine.trends | ({"tgt_at_power": engine.tgt_at_power} if engine.tgt_at_power else {})
    if not trends:
        columns: dict[str, Any] = {"engine": pl.String, "channel": pl.String, "time": pl.Datetime("us")}
        return pl.DataFrame(schema=columns | dict.fromkeys(_ARRAYS, pl.Float64))
    return pl.concat(_named(_trend(trend), engine=engine.id, channel=name) for name, trend in trends.items())


@frame_of.register
def _trend(trend: Trend) -> pl.DataFrame:
    times = pl.Series(trend.times or [None] * len(trend.hours), dtype=pl.Datetime("us"))
    return pl.DataFrame({"time": times} | {name: getattr(trend, name) for name in _ARRAYS}, nan_to_null=True)


@frame_of.register
def _trace(trace: Trace) -> pl.DataFrame:
    columns = {"seconds": trace.seconds, "ng": trace.ng, **trace.measured}
    for how, channels in (("expected", trace.expected), ("estimated", trace.estimated)):
        columns |= {f"{channel}_{how}": values for channel, values in channels.items()}
    return pl.DataFrame(columns, nan_to_null=True)


@frame_of.register
def _prediction(prediction: Prediction) -> pl.DataFrame:
    dates = [] if prediction.dates is None else [as_datetimes(prediction.dates)]
    return pl.DataFrame([*dates, *prediction.table])


@frame_of.register
def _states(states: States) -> pl.DataFrame:
    return _outlook(states.outlook) if states.outlook else pl.DataFrame()


@frame_of.register
def _outlook(outlook: Outlook) -> pl.DataFrame:
    """A row for each state, with the chance of each transition from it in one step, if it was seen."""
    seen = np.where(outlook.state_hours[:, None] > 0, outlook.transitions, np.nan)
    chances = {f"to_S{state}": column for state, column in enumerate(seen.T)}
    long_run = np.full(len(outlook.names), np.nan) if outlook.long_run is None else outlook.long_run
    columns = {"state": outlook.names, **chances, "hours": outlook.state_hours, "long_run": long_run}
    return pl.DataFrame(columns, nan_to_null=True)


@frame_of.register
def _learned(learned: Learned) -> pl.DataFrame:
    return flattened([learned], Learned)


@frame_of.register
def _fault(fault: FaultShifts) -> pl.DataFrame:
    forms = [
        _named(frame_of(form.shifts), form=", ".join(f"{name} {size:+.2g}" for name, size in form.changes.items()))
        for form in fault.forms
    ]
    return pl.concat(forms) if forms else flattened([], ChannelShift)


@frame_of.register
def _simulated(fleet: SimulatedFleet) -> pl.DataFrame:
    faults = flattened(list(fleet.faults.values()), TrueFault)
    return faults.insert_column(0, pl.Series("engine", list(fleet.faults), pl.String))


@frame_of.register
def _case(case: Case) -> pl.DataFrame:
    return _cases([case])


@frame_of.register
def _alert(alert: Alert) -> pl.DataFrame:
    return _alert_columns([alert])


@frame_of.register
def _live_alert(live: LiveAlert) -> pl.DataFrame:
    return _with_alerts([live], id=str, engine=str)


@frame_of.register
def _figures(figures: Figures) -> pl.DataFrame:
    """Its cells stay text, to the digits that were measured."""
    return pl.DataFrame(figures.rows, dict.fromkeys(figures.header, pl.String), orient="row")


def _named(frame: pl.DataFrame, **names: str) -> pl.DataFrame:
    """With first columns that say whose rows these are."""
    first = [pl.Series(column, [name] * frame.height, pl.String) for column, name in names.items()]
    return pl.DataFrame([*first, *frame.drop(names, strict=False)])


def _engines(engines: ResultTable[Engine]) -> pl.DataFrame:
    margins = [engine.baseline_margin for engine in engines]
    causes = [engine.open_alerts[0].causes if engine.open_places else None for engine in engines]
    wears = [engine.wear for engine in engines]
    columns: dict[str, tuple[Any, list[Any]]] = {
        "id": (str, [engine.id for engine in engines]),
        "aircraft": (str, [engine.aircraft for engine in engines]),
        "position": (int, [engine.position for engine in engines]),
        "status": (str, [str(engine.status) for engine in engines]),
        "headline": (str, [engine.headline for engine in engines]),
        "instruction": (str, [engine.instruction for engine in engines]),
        "cause": (str, [its_causes[0].name if its_causes else None for its_causes in causes]),
        "open_alerts": (int, [len(engine.open_places) for engine in engines]),
        "hours": (float, [engine.hours for engine in engines]),
        "last_checked": (pl.Datetime("us"), [each.last_checked and each.last_checked.time for each in engines]),
        "deviation": (float, [margin and margin.deviation for margin in margins]),
        "margin": (float, [margin and margin.margin for margin in margins]),
        "hours_left": (float, [margin and margin.forecast.hours for margin in margins]),
        "wear": (float, [wear and wear.tgt_at_power for wear in wears]),
        "wash_gain": (float, [wear and wear.wash_gain for wear in wears]),
        "chart_margin": (float, [((each.chart and each.chart.left) or {}).get("tgt") for each in engines]),
        "queries": (int, [len(engine.queries) for engine in engines]),
        "watched": (str, [", ".join(engine.watched) for engine in engines]),
        "not_checked": (str, [" ".join(engine.not_checked) for engine in engines]),
    }
    return pl.DataFrame([pl.Series(name, values, kind, strict=False) for name, (kind, values) in columns.items()])


def _alert_columns(alerts: Sequence[Alert]) -> pl.DataFrame:
    """With the likeliest cause, and all the causes in words."""
    causes = [alert.causes for alert in alerts]
    in_words = [", ".join(f"{cause.name} {cause.probability:.2f}" for cause in its_causes) for its_causes in causes]
    frame = (
        flattened(alerts, Alert)
        .rename({"engine": "position"})
        .with_columns(
            pl.Series("cause", [its_causes[0].name if its_causes else None for its_causes in causes], pl.String),
            pl.Series(
                "probability",
                [its_causes[0].probability if its_causes else None for its_causes in causes],
                pl.Float64,
                strict=False,
            ),
            pl.Series("causes", in_words, pl.String),
        )
    )
    first = ["kind", "status", "channels", "onset", "raised", "ended", "cause", "probability", "summary"]
    return frame.select(*first, pl.exclude(*first, "crossings"))


def _alerts(alerts: ResultTable[Alert]) -> pl.DataFrame:
    frame = _alert_columns(alerts)
    return _named(frame, engine=alerts.shared["id"]) if "id" in alerts.shared else frame


def _with_alerts(rows: Sequence[Any], **columns: Any) -> pl.DataFrame:
    """Some fields of rows that each hold an alert, and then that alert's."""
    first = [pl.Series(name, [kind(getattr(row, name)) for row in rows], kind) for name, kind in columns.items()]
    return pl.DataFrame([*first, *_alert_columns([row.alert for row in rows])])


def _engine_alerts(rows: ResultTable[EngineAlert]) -> pl.DataFrame:
    return _with_alerts(rows, engine=str, is_open=bool)


def _cases(cases: Sequence[Case]) -> pl.DataFrame:
    return _with_alerts(cases, id=int, engine=str, state=str, active=bool, reviewed=str)


def _flights(flights: ResultTable[Flight]) -> pl.DataFrame:
    """Of one engine, with each channel's deviation from its baseline."""
    position = flights.shared["position"]
    entries = [flight.engines[position] for flight in flights]
    columns = [
        pl.Series("time", [flight.start for flight in flights], pl.Datetime("us")),
        flattened(flights, Flight)["log"],
        pl.Series("duration_s", [float(flight.last_s - flight.first_s) for flight in flights], pl.Float64),
        pl.Series("hours", [float(each.hours) for each in entries], pl.Float64),
        pl.Series("is_reading", [flight.is_reading for flight in flights], pl.Boolean),
        pl.Series("is_learning", [position in flight.learning for flight in flights], pl.Boolean),
    ]
    for channel in dict.fromkeys(name for each in entries for name in each.deviations):
        found = [each.deviations.get(channel) for each in entries]
        columns.append(pl.Series(f"{channel}_deviation", [each and each.value for each in found], pl.Float64))
    return _named(pl.DataFrame(columns), engine=flights.shared["id"])


def _flight_rows(rows: ResultTable[FlightRow]) -> pl.DataFrame:
    """With the columns of the CSV, in its order."""
    frame, empty = flattened(rows, FlightRow), pl.Series([None] * len(rows), dtype=pl.Float64)
    return pl.DataFrame({each.name: frame.get_column(each.name, default=empty) for each in flight_columns(rows)})


def _dated(table: ResultTable[Any], **rows: str) -> pl.DataFrame:
    """With the date of each of the columns that hold a row's number, if the tested table had dates."""
    frame, dates = flattened(table, table.kind), table.shared.get("dates")
    if dates is None:
        return frame
    times = as_datetimes(dates)
    return frame.with_columns(times.gather(frame[row]).alias(name) for name, row in rows.items())


def _alarms(alarms: ResultTable[ColumnAlarm]) -> pl.DataFrame:
    return _dated(alarms, time="index", onset_time="onset")


def _episodes(episodes: ResultTable[AlarmEpisode]) -> pl.DataFrame:
    frame = _dated(episodes, onset_time="onset", first_time="first", last_time="last")
    return _named(frame, column=episodes.shared["name"])


def _readings(readings: ResultTable[TypedReading]) -> pl.DataFrame:
    """Each value under its own heading, and in the unit that it was typed in."""
    values = flattened([{value.label: value.value for value in each.values} for each in readings], dict)
    others = flattened(readings, TypedReading).drop("values", *values.columns, strict=False)
    return pl.DataFrame([*others, *values])


def _explanations(explanations: ResultTable[Explanation]) -> pl.DataFrame:
    first = ["causes", "probability", "misfit"]
    return flattened(explanations, Explanation).select(*first, pl.exclude(first))


_OF_ROWS: dict[type, Callable[[Any], pl.DataFrame]] = {
    Engine: _engines,
    Alert: _alerts,
    EngineAlert: _engine_alerts,
    Case: _cases,
    Flight: _flights,
    FlightRow: _flight_rows,
    ColumnAlarm: _alarms,
    AlarmEpisode: _episodes,
    TypedReading: _readings,
    Explanation: _explanations,
}
