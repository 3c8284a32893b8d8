"""The measures of mechanical health, as small charts and a line of words each."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from turbotrend.app.pages import marks
from turbotrend.app.pages.marks import Figure
from turbotrend.assessment.results import Engine
from turbotrend.assessment.series import Series
from turbotrend.core.gauge import Gauge
from turbotrend.core.mechanical import CHIPS, MEASURES, RATE
from turbotrend.core.profile import Profile
from turbotrend.core.units import conversion
from turbotrend.core.wording import dated

ROOM = 0.3  # of the other samples' range
JOINED = 60  # samples: more are drawn as small dots with no line


class MeasurePanel(NamedTuple):
    title: str
    latest: str
    figure: Figure
    is_notable: bool  # it has an open alert or a query, or is no mere trace of a metal


def panels(engine: Engine, profile: Profile, only: Sequence[str] = ()) -> list[MeasurePanel]:
    """Those of open alerts first."""
    alerted = {name.removesuffix(RATE) for alert in engine.open_alerts for name in alert.channels}
    queried = {query.channel for query in engine.queries}
    wanted = {name.removesuffix(RATE) for name in only} or MEASURES.keys()
    drawn = [each for each in engine.mechanical if each.measure in wanted and each.measure != CHIPS and each.points]
    return [
        MeasurePanel(
            f"{each.gauge.label} (from the logs)" if each.recorded else each.gauge.label,
            each.in_words,
            _figure(each, engine, profile),
            each.measure in alerted | queried or not each.is_a_trace,
        )
        for each in sorted(drawn, key=lambda each: each.measure not in alerted)
    ]


def _figure(series: Series, engine: Engine, profile: Profile) -> Figure:
    """Against the date where there is one: a table's hours may be mistyped, and a recorder's start from nothing."""
    points, gauge = series.points, series.gauge
    is_dated, is_crowded = all(point.time for point in points), len(points) > JOINED
    x = [point.time if is_dated else point.hours for point in points]
    queried = {(query.time, query.value) for query in engine.queries if query.channel == series.measure}
    queried_places = [place for place, point in enumerate(points) if (point.time, point.value) in queried]
    measured: Figure = {
        "x": x,
        "y": _heights([gauge.value(point.value) for point in points], queried_places),
        "mode": "lines+markers",
    }
    measured |= {"line": {"color": marks.MEASURED, "width": 1}, "marker": {"color": marks.MEASURED, "size": 6}}
    if is_crowded:
        measured |= {"mode": "markers", "marker": {"color": marks.MEASURED, "size": 3}}
    measured |= {"hoverinfo": "text", "text": [f"{_day(point.time)}{series.say(point)}" for point in points]}
    expected = [None if point.expected is None else gauge.value(point.expected) for point in points]
    data = [marks.LINE | {"x": x, "y": expected, "line": _EXPECTED}, measured]
    if queried_places:
        ring = {"symbol": "circle-open", "size": 13, "color": marks.NOTE, "line": {"width": 2}}
        at = {"x": [x[place] for place in queried_places], "y": [measured["y"][place] for place in queried_places]}
        sides = ["middle right" if 2 * place < len(points) else "middle left" for place in queried_places]
        labels = {"text": [gauge.say_exactly(points[place].value) for place in queried_places], "textposition": sides}
        data.append(at | labels | {"mode": "markers+text", "marker": ring, "hoverinfo": "skip", "cliponaxis": False})
    layout: Figure = marks.axes("" if is_dated else "Engine hours", gauge.unit) | {"shapes": [], "annotations": []}
    layout["margin"] |= {"t": 8, "b": 28}
    layout["yaxis"] |= {"nticks": 5, "rangemode": "tozero" if series.unit == "ppm" else "normal"}
    lines = [(at, _NEW_OIL) for at, point in zip(x, points, strict=True) if point.new_oil]
    for alert in (each for each in engine.alerts if series.measure in each.channels):
        raised = alert.raised.time if is_dated else alert.raised.hours
        lines += [(raised, _ALERT)] if raised is not None and x[0] <= raised else []  # type: ignore[operator]
    layout["shapes"] += [marks.upright(0, line) | {"x0": at, "x1": at, "layer": "below"} for at, line in lines]
    _add_limits(layout, series.measure, gauge, profile)
    return {"data": data, "layout": layout}


_EXPECTED = {"color": marks.EXPECTED, "width": 1, "dash": "dot"}
_NEW_OIL = {"color": marks.EVENT_LINE, "width": 1.5, "dash": "dash"}
_ALERT = {"color": marks.ALERT, "width": 1.5}


def _heights(values: list[float], queried: list[int]) -> list[float]:
    """A queried sample that a later one has not borne out is drawn just beyond the others, lest it flatten them."""
    slips = set(queried) - {len(values) - 1}
    others = [value for place, value in enumerate(values) if place not in slips]
    room = ROOM * (max(others) - min(others) or abs(others[0]) or 1.0)
    return [min(max(value, min(others) - room), max(others) + room) for value in values]


def _day(time: datetime | None) -> str:
    return f"{dated(time)}: " if time else ""


def _add_limits(layout: Figure, measure: str, gauge: Gauge, profile: Profile) -> None:
    for limit in profile.limits.values():
        if limit.channel == measure and conversion(gauge.unit, MEASURES[measure].unit):
            for bound in limit.bounds(MEASURES[measure]).values():
                marks.add_threshold(layout, gauge.value(bound), f"limit: {gauge.say_exactly(bound)}", marks.ALERT)
