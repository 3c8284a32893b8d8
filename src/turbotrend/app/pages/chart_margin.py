"""The figure of what an engine has left to the maker's chart: each check, their course, its washes and the forecast."""

import numpy as np
from markupsafe import Markup

from turbotrend.app import wording
from turbotrend.app.chart_words import AgainstChart
from turbotrend.app.pages import marks, trend_charts
from turbotrend.app.pages.marks import Figure, compact
from turbotrend.app.pages.trend_charts import FlightSeries
from turbotrend.app.pages.wear_chart import AHEAD, FOOT
from turbotrend.core.maintenance import EventKind
from turbotrend.core.wording import capital


def chart_margin(against: AgainstChart, channel: str, x_title: str) -> Figure:
    own, gauge = against.standing.series[channel], against.gauge(channel)
    note = getattr(against.engine.profile.power_assurance.chart_note, channel)
    known = ~np.isnan(own.level)
    checks = FlightSeries(own.hours, own.left, np.zeros(len(own.left)), own.level)
    bottom, top = trend_charts.heights(checks, [0.0, note])
    level = {"x": compact(own.hours[known]), "y": compact(gauge.change(own.level[known]))}
    level |= {"mode": "lines", "hoverinfo": "skip", "line": {"color": marks.LEVEL, "width": 1.5}}
    data = [trend_charts.dots(checks, gauge), level, _work(against, gauge.change(bottom + FOOT * (top - bottom)))]

    layout = marks.axes(x_title, f"{gauge.change_unit} left to the chart") | marks.marked([])
    trend_charts.show_heights(layout, checks, gauge, bottom, top)
    marks.add_threshold(layout, gauge.change(note), f"little left: {gauge.say_size(note)}", marks.NOTE)
    marks.add_threshold(layout, 0, "the chart", marks.ALERT)

    first, now = float(own.hours[~np.isnan(own.left)].min()), against.engine.position_hours
    margin, last = against.standing.margins.get(channel), now
    if margin and margin.forecast.hours and margin.forecast.hours <= AHEAD * (now - first):
        arrival = trend_charts.arrival(margin.forecast, now, 0)
        arrival |= {"text": [wording.time_left(margin.forecast)], "hovertemplate": Markup("%{text}<extra></extra>")}
        way = {"x": [now, *arrival["x"]], "y": [gauge.change(margin.level), 0]}
        data += [way | {"mode": "lines", "hoverinfo": "skip", "line": {"color": marks.ALERT, "dash": "dot"}}, arrival]
        last = now + min(margin.forecast.high or 0, 1.1 * AHEAD * (now - first))
    room = max(0.015 * (last - first), 0.5)
    layout["xaxis"]["range"] = [first - room, last + room]
    return {"data": data, "layout": layout}


def _work(against: AgainstChart, height: float) -> Figure:
    """A mark along the foot, at the first check after each recorded piece of work."""
    flights = (flight.engines[against.engine.position] for flight in against.engine.flights)
    done = [(own.hours, own.check.after) for own in flights if own.check and own.check.after]
    shapes = ["triangle-up" if kinds == [EventKind.WASH] else "square" for _, kinds in done]
    return {
        "x": [hours for hours, _ in done],
        "y": [height] * len(done),
        "mode": "markers",
        "marker": {"symbol": shapes, "color": marks.EVENT, "size": 9, "opacity": 1},
        "text": [capital(", ".join(kinds).replace("_", " ")) for _, kinds in done],
        "hovertemplate": Markup("%{text}<extra></extra>"),
    }
