"""An engine's deviations against its hours: as a full chart, and as a sparkline."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from turbotrend.app import wording
from turbotrend.app.pages import marks
from turbotrend.app.pages.marks import LINE, ChartMark, Figure, compact
from turbotrend.assessment.results import Trend
from turbotrend.assessment.trends import usual_sigma
from turbotrend.core.arrays import Floats
from turbotrend.core.gauge import Gauge
from turbotrend.detect.smoothing import level_and_slope
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit

BAND_SIGMAS = 3
SPARK_FLIGHTS, SPARK_WIDTH, SPARK_HEIGHT = 40, 160, 44
WILD_SHARE = 0.01  # of the flights may lie above a chart, and as many below it
LATEST = 20  # flights, which never do
ROOM = 0.1  # of the heights shown, left free above and below them
CROWDED = 150  # flights, beyond which their dots are drawn small


class FlightSeries(NamedTuple):
    """A value a flight, in canonical units; NaN where it was not checked."""

    hours: Floats
    values: Floats
    sigma: Floats
    wear: Floats  # the part of `values` that is ordinary wear

    @property
    def expected(self) -> Floats:
        """The values that a sound engine would have."""
        return np.nan_to_num(self.wear)


class LimitLine(NamedTuple):
    """The deviation that calls for a check before the next flight."""

    deviation: float
    forecast: TimeToLimit


def from_baseline(trend: Trend) -> FlightSeries:
    return FlightSeries(trend.hours, trend.deviation, trend.sigma, trend.wear)


def from_siblings(trend: Trend) -> FlightSeries | None:
    if np.isnan(trend.from_siblings).all():
        return None
    return FlightSeries(trend.hours, trend.from_siblings, trend.sigma_from_siblings, trend.wear_from_siblings)


def smoothed(series: FlightSeries) -> Floats:
    noise = max(float(np.nanmedian(series.sigma)), 1e-6)
    return level_and_slope(np.maximum.accumulate(series.hours), series.values.copy(), noise)[0]


def clearest(trend: Trend) -> FlightSeries:
    """Whichever comparison shows the last flights further from a sound engine's."""
    choices = [series for series in (from_baseline(trend), from_siblings(trend)) if series]
    return max(choices, key=lambda series: abs(np.nansum(((series.values - series.expected) / series.sigma)[-3:])))


def deviations(
    series: FlightSeries,
    level: Floats,
    gauge: Gauge,
    x_title: str,
    learning: Sequence[tuple[float, float]],
    lines: Sequence[ChartMark],
    limit: LimitLine | None = None,
) -> Figure:
    """`learning` has the hours at which each run of learning flights began and ended."""
    known = ~np.isnan(series.values)
    hours, band = series.hours[known], gauge.change(BAND_SIGMAS * series.sigma[known])
    middle = gauge.change(series.expected[known])
    data: list[Figure] = [
        LINE
        | {"x": compact(np.append(hours, hours[::-1])), "y": compact(np.append(middle + band, (middle - band)[::-1]))}
        | {"fill": "toself", "fillcolor": marks.BAND, "line": {"width": 0}},
        dots(series, gauge),
        LINE
        | {"x": compact(hours), "y": compact(gauge.change(level[known])), "line": {"color": marks.LEVEL, "width": 1.2}},
        wear_line(series, gauge),
    ]
    layout = marks.axes(x_title, gauge.change_unit) | marks.marked(lines)
    marks.shade_learning(layout, learning)
    needed = [0.0, limit.deviation if limit else 0.0]
    show_heights(layout, series, gauge, *heights(series, needed, BAND_SIGMAS * float(np.nanmedian(series.sigma))))
    if limit:
        height, forecast = gauge.change(limit.deviation), limit.forecast
        marks.add_threshold(layout, height, f"limit: {gauge.say_change(limit.deviation)}", marks.ALERT)
        is_near = (forecast.high or 0) < series.hours[-1] - series.hours[0]  # or it would squeeze the history
        if forecast.hours and is_near:
            data.append(arrival(forecast, series.hours[-1], height))
    return {"data": data, "layout": layout}


def mark_shift(figure: Figure, series: FlightSeries, shift: float, gauge: Gauge) -> None:
    """An open alert's own figure, which is counted from the wear line."""
    worn = float(series.expected[~np.isnan(series.values)][-1])
    mark_now(figure, float(series.hours[-1]), gauge.change(worn), gauge.change(worn + shift), gauge.say_change(shift))


def mark_now(figure: Figure, hours: float, start: float, end: float, label: str) -> None:
    """An upright arrow from one height to another, with the label that the page's words give to its length."""
    layout, where = figure["layout"], {"x": hours, "y": end}
    arrow = {"ax": hours, "ay": start, "axref": "x", "ayref": "y", "arrowhead": 2, "arrowcolor": marks.LEVEL}
    beside = {"xanchor": "right", "xshift": -8, "bgcolor": marks.BEHIND_LABEL}
    layout["annotations"] += [
        where | arrow | {"text": "", "arrowwidth": 1.5},
        where | marks.note(f"now {label}", marks.LEVEL) | beside,
    ]
    bottom, top = layout["yaxis"]["range"]
    room = ROOM * (top - bottom) / 2
    layout["yaxis"]["range"] = [min(bottom, end - room), max(top, end + room)]


def heights(series: FlightSeries, needed: Sequence[float], band: float = 0.0) -> tuple[float, float]:
    """The least and the greatest deviation to show. A few wild readings must not flatten years of wear.

    A reading is wild if it lies beyond the others by over a quarter of their span.
    `band` is kept in view around the wear.
    """
    known = series.values[~np.isnan(series.values)]
    few = int(WILD_SHARE * len(known))
    usual = np.sort(known)[few : len(known) - few]
    shown = np.concatenate([usual, known[-LATEST:], series.expected - band, series.expected + band, needed])
    least, greatest = np.nanmin(shown), np.nanmax(shown)
    near = (greatest - least) / 4
    shown = np.append(shown, known[(known >= least - near) & (known <= greatest + near)])
    least, greatest = float(np.nanmin(shown)), float(np.nanmax(shown))
    return least - ROOM * (greatest - least), greatest + ROOM * (greatest - least)


def show_heights(layout: Figure, series: FlightSeries, gauge: Gauge, bottom: float, top: float) -> None:
    """Set the chart's range of deviations, and say how many flights that leaves out."""
    layout["yaxis"]["range"] = [gauge.change(bottom), gauge.change(top)]
    if left_out := int(np.sum((series.values < bottom) | (series.values > top))):
        corner = {"xref": "paper", "x": 1, "xanchor": "right", "yref": "paper", "y": 1, "yanchor": "bottom"}
        layout["annotations"].append(marks.note(f"{left_out} off the chart", marks.EXPECTED) | corner)


def dots(series: FlightSeries, gauge: Gauge) -> Figure:
    size = 6 if len(series.hours) <= CROWDED else 4 if len(series.hours) <= 4 * CROWDED else 2.5
    return {
        "x": compact(series.hours),
        "y": compact(gauge.change(series.values)),
        "mode": "markers",
        "marker": {"color": marks.MEASURED, "size": size, "opacity": 0.55},
        "meta": "flights",
        "name": gauge.change_unit,
        "hovertemplate": Markup("<b>%{y:+.3~r} %{fullData.name}</b><br>%{text}<extra></extra>"),
    }


def wear_line(series: FlightSeries, gauge: Gauge) -> Figure:
    known = ~np.isnan(series.values)
    line = LINE | {"line": {"color": marks.WEAR, "width": 2.2}}
    return line | {"x": compact(series.hours[known]), "y": compact(gauge.change(series.expected[known]))}


def arrival(forecast: TimeToLimit, now: float, height: float) -> Figure:
    """Where a forecast reaches its limit, with its range. `now` is in engine hours."""
    median, low, high = forecast.hours or 0, forecast.low or 0, forecast.high or 0
    return {
        "x": [now + median],
        "y": [height],
        "mode": "markers",
        "error_x": {"array": [high - median], "arrayminus": [median - low], "color": marks.ALERT},
        "marker": {"color": marks.ALERT, "symbol": "diamond", "size": 9},
        "hovertemplate": Markup("Forecast to reach the limit at %{x:.1f} h<extra></extra>"),
    }


def way_to_limit(forecast: TimeToLimit, now: float, height: float, limit: float) -> list[Figure]:
    """A dotted line from the present `height` to where a forecast reaches the `limit`, and a mark there."""
    end = arrival(forecast, now, limit) | marks.hover([wording.time_left(forecast)])
    line = {"x": [now, *end["x"]], "y": [height, limit], "line": {"color": marks.ALERT, "dash": "dot"}}
    return [LINE | line, end]


def sparkline(series: FlightSeries, label: str) -> Markup:
    """The last flights, less their wear, against the healthy band, as an SVG that needs no script."""
    known = ~np.isnan(series.values)
    values, sigma = (column[known][-SPARK_FLIGHTS:] for column in (series.values - series.expected, series.sigma))
    if len(values) < 2:
        return Markup()
    band = BAND_SIGMAS * usual_sigma(sigma)
    top, bottom = max(1.6 * band, values.max()), min(-1.6 * band, values.min())
    x = np.linspace(1, SPARK_WIDTH - 4, len(values)).round().astype(int).tolist()
    upper, lower, *y = (4 + (SPARK_HEIGHT - 8) * (top - np.append([band, -band], values)) / (top - bottom)).tolist()
    return Markup(
        '<svg class="spark" viewBox="0 0 {} {}" role="img" aria-label="{}">'
        '<rect width="100%" y="{:.1f}" height="{:.1f}" rx="2"/>'
        '<polyline points="{}"/><circle cx="{}" cy="{:.1f}" r="3"/></svg>'
    ).format(
        SPARK_WIDTH, SPARK_HEIGHT, label, upper, lower - upper, " ".join(map("{},{:.1f}".format, x, y)), x[-1], y[-1]
    )
