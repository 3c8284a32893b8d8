"""The figure of what an engine has left to the maker's chart: each check, their course, its washes and the forecast."""

import numpy as np

from turbotrend.app.chart_words import AgainstChart
from turbotrend.app.pages import marks, trend_charts
from turbotrend.app.pages.marks import Figure, compact
from turbotrend.app.pages.trend_charts import FlightSeries
from turbotrend.app.pages.wear_chart import AHEAD, FOOT, SIDE_ROOM
from turbotrend.core.maintenance import EventKind
from turbotrend.core.wording import capital


def chart_margin(against: AgainstChart, channel: str, x_title: str) -> Figure:
    series, gauge = against.standing.series[channel], against.gauge(channel)
    note = getattr(against.engine.profile.power_assurance.chart_note, channel)
    known = ~np.isnan(series.level)
    checks = FlightSeries(series.hours, series.left, np.zeros(len(series.left)), series.level)
    bottom, top = trend_charts.heights(checks, [0.0, note])
    level = {"x": compact(series.hours[known]), "y": compact(gauge.change(series.level[known]))}
    level |= marks.LINE | {"line": {"color": marks.LEVEL, "width": 1.5}}
    data = [trend_charts.dots(checks, gauge), level, _work(against, gauge.change(bottom + FOOT * (top - bottom)))]

    layout = marks.axes(x_title, f"{gauge.change_unit} left to the chart") | marks.marked([])
    trend_charts.show_heights(layout, checks, gauge, bottom, top)
    marks.add_threshold(layout, gauge.change(note), f"little left: {gauge.say_size(note)}", marks.NOTE)
    marks.add_threshold(layout, 0, "the chart", marks.ALERT)

    first, now = float(series.hours[~np.isnan(series.left)].min()), against.engine.position_hours
    margin, last = against.standing.margins.get(channel), now
    if margin and margin.forecast.hours and margin.forecast.hours <= AHEAD * (now - first):
        data += trend_charts.way_to_limit(margin.forecast, now, gauge.change(margin.level), 0)
        last = now + min(margin.forecast.high or 0, 1.1 * AHEAD * (now - first))
    room = max(SIDE_ROOM * (last - first), 0.5)
    layout["xaxis"]["range"] = [first - room, last + room]
    return {"data": data, "layout": layout}


def _work(against: AgainstChart, height: float) -> Figure:
    """A mark along the foot, at the first check after each recorded piece of work."""
    entries = (flight.engines[against.engine.position] for flight in against.engine.flights)
    done = [(entry.hours, entry.check.after) for entry in entries if entry.check and entry.check.after]
    are_washes = [kinds == [EventKind.WASH] for _, kinds in done]
    texts = [capital(", ".join(kinds).replace("_", " ")) for _, kinds in done]
    return marks.maintenance([hours for hours, _ in done], are_washes, height, texts)
