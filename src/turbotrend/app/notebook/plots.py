"""What each result draws. Where a page has a chart of the same thing, it is that chart."""

from collections.abc import Collection, Sequence
from functools import singledispatch
from itertools import islice
from typing import Any

import numpy as np

from turbotrend.api.flights import Flights
from turbotrend.api.forecast import Forecast
from turbotrend.api.identify import Identification
from turbotrend.api.inspect import Inspection
from turbotrend.api.predict import Prediction
from turbotrend.api.reproduce import Reproduction
from turbotrend.api.states import States
from turbotrend.api.trend import Backtest, Trends
from turbotrend.app.notebook.engine_plots import DEVIATION_KEY, engine_plots, main_plot, with_flights
from turbotrend.app.notebook.figure import Plot
from turbotrend.app.notebook.frames import frame_of
from turbotrend.app.pages import marks, trend_charts
from turbotrend.app.pages.charts import COLOURS
from turbotrend.app.pages.identification import fit_charts, rows_to_draw
from turbotrend.app.pages.marks import Figure
from turbotrend.app.pages.reproduction import line_chart
from turbotrend.app.pages.trend import column_charts
from turbotrend.assessment.results import Analysis, Engine, Trend
from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.core.gauge import Gauge
from turbotrend.core.settings import unknown
from turbotrend.core.wording import capital, dated
from turbotrend.expert.states import Outlook
from turbotrend.fleet.results import EngineFile
from turbotrend.ingest.sources.frames import column_name
from turbotrend.monitor.traces import Trace

MOST_BY_DEFAULT = 4  # charts
ONE_CHART = "This has one chart: call plot() with no name."
# What is drawn of a channel in the table of flights: of each of these, the first that it has.
OF_FLIGHTS = (("deviation_at_power", "deviation"), ("corrected", "cruise"), ("peak",))


@singledispatch
def plots_of(result: Any, names: list[str]) -> list[Plot]:
    raise NotImplementedError(type(result))


@plots_of.register
def _analysis(analysis: Analysis, names: list[str]) -> list[Plot]:
    """The engines that are most in need of attention, each by the chart that says most."""
    engines = [analysis.engine(name) for name in _flat(names)] or analysis.ranked
    plots = list(islice(filter(None, map(main_plot, engines)), None if names else MOST_BY_DEFAULT))
    if not plots:
        why = f"{engines[0].id}: {engines[0].headline}" if engines else "no engine was found"
        raise InputError(f"There is no trend to draw. {capital(why)}")
    return plots


@plots_of.register
def _engine(engine: Engine, names: list[str]) -> list[Plot]:
    plots = engine_plots(engine)
    if not plots:
        raise InputError(f"There is no trend to draw. {engine.id}: {engine.headline}")
    return [plot for name in _chosen(names, plots, "channel", 3) for plot in plots[name]]


@plots_of.register
def _engine_file(file: EngineFile, names: list[str]) -> list[Plot]:
    return _engine(file.engine, names)


@plots_of.register
def _trend(trend: Trend, names: list[str]) -> list[Plot]:
    _takes_no_name(names)
    figure = trend_charts.deviations(
        trend_charts.from_baseline(trend), trend.level, Gauge("", "", 1, 0), "Engine hours", (), ()
    )
    named = with_flights(figure, [dated(time) if time else "" for time in trend.times])
    return [Plot("Deviation from the baseline, in the channel's metric unit", DEVIATION_KEY, named)]


@plots_of.register
def _flights(flights: Flights, names: list[str]) -> list[Plot]:
    table = frame_of(flights)
    filled = [column.name for column in table if column.dtype.is_numeric() and column.count()]
    if table.is_empty():
        raise InputError("There is nothing to draw: no flight or reading was found.")
    names = [column for name in _flat(names or ["tgt"]) for column in _columns_of(name, filled) or [name]]
    x, plots = "flight" if table["time"].null_count() else "time", []
    for name in _chosen(names, filled, "column of numbers"):
        dots = {"mode": "markers", "marker": {"size": 5}}
        data = [_line(rows[x], rows[name], rows["engine"][0]) | dots for rows in table.partition_by("engine")]
        figure = _figure(data, capital(x), "In metric units")
        figure["layout"]["showlegend"] = len(data) <= len(COLOURS)  # beyond that, colours repeat: a dot names itself
        plots.append(Plot(name, "", figure))
    return plots


def _columns_of(channel: str, filled: Collection[str]) -> list[str]:
    choices = ([name for figure in figures if (name := f"{figure}_{channel}") in filled] for figures in OF_FLIGHTS)
    return [names[0] for names in choices if names]


@plots_of.register
def _trace(trace: Trace, names: list[str]) -> list[Plot]:
    if not len(trace.seconds):
        raise InputError(f"There is nothing to draw: {trace.log} has no recorded flight.")
    plots = []
    for channel in _chosen(names, trace.expected | trace.measured, "channel"):
        lines = {
            "measured": trace.measured,
            "expected": trace.expected,
            "estimated": trace.estimated,
        }
        known = {
            how: by_channel[channel]
            for how, by_channel in lines.items()
            if not np.isnan(by_channel.get(channel, np.nan)).all()
        }
        data = [_line(trace.seconds / 60, values, how) for how, values in known.items()]
        plots.append(Plot(f"{channel} in {trace.log}", "", _figure(data, "Minutes into the log", channel)))
    return plots


@plots_of.register
def _trends(trends: Trends, names: list[str]) -> list[Plot]:
    charts = {column.name: figure for column, figure in column_charts(trends)}
    return [Plot(name, "", charts[name]) for name in _chosen(names, charts, "tested column")]


@plots_of.register
def _backtest(backtest: Backtest, names: list[str]) -> list[Plot]:
    trials, data = frame_of(backtest), []
    for name in _chosen(names, trials["column"].unique(maintain_order=True).to_list(), "tested column", len(COLOURS)):
        rows = trials.filter(column=name)
        data.append(_line(rows["false_alarm_every"], rows["alarms"], name) | {"mode": "lines+markers"})
    data.append(
        _line(rows["false_alarm_every"], rows["expected"], "expected")
        | {"line": {"color": marks.EXPECTED, "dash": "dot"}}
    )
    figure = _figure(data, "Rows between false alarms, as asked for", "Alarms")
    figure["layout"]["xaxis"]["type"] = "log"
    return [Plot("Alarms on a healthy table", "", figure)]


@plots_of.register
def _identification(result: Identification, names: list[str]) -> list[Plot]:
    charts = {fit.name: (lines, errors) for fit, lines, errors in fit_charts(result)}
    return [
        Plot(f"{name}: {what}", "", figure)
        for name in _chosen(names, charts, "output")
        for what, figure in zip(("measured and modelled", "measured less modelled"), charts[name], strict=True)
    ]


@plots_of.register
def _prediction(prediction: Prediction, names: list[str]) -> list[Plot]:
    table, plots = frame_of(prediction), []
    for name in _chosen(names, prediction.table.columns, "output"):
        values = table[name].to_numpy()
        rows = rows_to_draw(values)
        x, x_title = (rows, "Row") if prediction.dates is None else (table[rows, 0], table.columns[0])
        plots.append(Plot(f"{name}, in a free run", "", _figure([_line(x, values[rows], name)], x_title, name)))
    return plots


@plots_of.register
def _forecast(forecast: Forecast, names: list[str]) -> list[Plot]:
    by_name = {str(unit.unit): unit for unit in forecast.soonest_first}
    shown = _chosen(names, by_name, "unit", len(by_name))
    low, left, high = np.array([(by_name[name].low, by_name[name].remaining, by_name[name].high) for name in shown]).T
    bars = _bars(low, left, high)
    symbols = ["circle-open" if by_name[name].unfamiliar else "circle" for name in shown]
    dots = {"x": shown, "y": left, "mode": "markers", "marker": {"symbol": symbols}, "error_y": bars}
    figure = _figure([dots], "Unit", "Cycles left")
    figure["layout"]["xaxis"]["type"], figure["layout"]["yaxis"]["rangemode"] = "category", "tozero"
    key = "Bars hold 90 %."
    if "circle-open" in symbols:
        key += " A hollow dot is unlike any unit in the history."
    return [Plot("Remaining life, the soonest first", key, figure, 280)]


@plots_of.register
def _states(states: States, names: list[str]) -> list[Plot]:
    if states.outlook is None:
        raise InputError("There is no outlook to draw: no engine ran in a recorded flight.")
    return _outlook(states.outlook, names)


@plots_of.register
def _outlook(outlook: Outlook, names: list[str]) -> list[Plot]:
    _takes_no_name(names)
    if outlook.chance is None:
        bars = {"type": "bar", "x": outlook.names, "y": outlook.state_hours}
        key = f"There is no outlook: {outlook.chance_declined}."
        return [Plot("Time in each state", key, _figure([bars], "State", "Engine hours"))]
    estimate, low, high = 100 * outlook.chance.by_hour
    hours = np.arange(1, len(estimate) + 1)
    band = _line(np.append(hours, hours[::-1]), np.append(high, low[::-1]), "90 % interval")
    band |= {"fill": "toself", "fillcolor": marks.LEARNING, "line": {"width": 0}}
    figure = _figure([band, _line(hours, estimate, "estimate")], "Hours of running from now", "%")
    return [Plot(f"The {outlook.chance.name}, for an engine that is sound now", "", figure, 280)]


@plots_of.register
def _inspection(inspection: Inspection, names: list[str]) -> list[Plot]:
    """Each log's range of a channel, in which a wrong unit or a dead sensor stands out."""
    found: dict[str, dict[str, list[Any]]] = {}
    for file in inspection.files:
        for channel in (channel for channel in file.channels if channel.count):
            engine = f"engine {channel.engine}" if channel.engine else "aircraft"
            found.setdefault(channel.name, {}).setdefault(engine, []).append((file, channel))
    if not found:
        raise InputError("There is nothing to draw: no channel was read.")
    places, plots = {id(file): place for place, file in enumerate(inspection.files)}, []
    for name in _chosen(names, found, "channel"):
        data = []
        for engine, logs in found[name].items():
            least, mean, most = np.array([(summary.min, summary.mean, summary.max) for _, summary in logs]).T
            bars = _bars(least, mean, most)
            dots = _line([places[id(file)] for file, _ in logs], mean, engine) | {"mode": "markers", "error_y": bars}
            data.append(dots | {"text": [file.path for file, _ in logs]})
        plots.append(Plot(f"{name}: least, mean and greatest", "", _figure(data, "Place in .files", logs[0][1].unit)))
    return plots


@plots_of.register
def _reproduction(result: Reproduction, names: list[str]) -> list[Plot]:
    charts = {each.title: each.charts for each in result.experiments if each.charts}
    chosen = _chosen(names, charts, "experiment", len(charts))
    return [Plot(chart.title, "", line_chart(chart), 260) for title in chosen for chart in charts[title]]


def _flat(names: Sequence[Any]) -> list[str]:
    """They may come one by one, or in a list."""
    return [column_name(each) for name in names for each in (name if isinstance(name, list) else [name])]


def _chosen(names: Sequence[str], known: Collection[str], what: str, most: int = MOST_BY_DEFAULT) -> list[str]:
    """Those that were named, or else the first few."""
    for name in _flat(names):
        if name not in known:
            raise InputError(unknown(what, name, known) if known else ONE_CHART)
    return _flat(names) or list(known)[:most]


def _line(x: Any, y: Any, name: str) -> Figure:
    return {"x": list(x), "y": list(y), "mode": "lines", "name": name}


def _figure(data: list[Figure], x_title: str, y_title: str) -> Figure:
    return {"data": data, "layout": marks.axes(x_title, y_title) | {"showlegend": len(data) > 1}}


def _bars(low: Floats, middle: Floats, high: Floats) -> Figure:
    return {"array": high - middle, "arrayminus": middle - low, "width": 0, "thickness": 1}


def _takes_no_name(names: Sequence[str]) -> None:
    if _flat(names):
        raise InputError(ONE_CHART)
