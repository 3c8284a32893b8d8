"""An engine's deviations against its hours: as a full chart, and as a sparkline."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from turbotrend.app.pages import marks
from turbotrend.app.pages.marks import ChartMark, Figure, compact
from turbotrend.app.pages.units import Gauge
from turbotrend.assessment.results import Trend
from turbotrend.core.arrays import Floats
from turbotrend.detect.smoothing import level_and_slope
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit

BAND_SIGMAS = 3
SPARK_FLIGHTS, SPARK_WIDTH, SPARK_HEIGHT = 40, 160, 44
CROWDED = 150  # flights, beyond which their dots are drawn small


class FlightSeries(NamedTuple):
    """A value a flight, in canonical units; NaN where it was not checked."""

    hours: Floats
    values: Floats
    sigma: Floats


class LimitLine(NamedTuple):
    """The deviation that calls for a check before the next flight."""

    deviation: float
    forecast: TimeToLimit


def own(trend: Trend) -> FlightSeries:
    return FlightSeries(trend.hours, trend.deviation, trend.sigma)


def from_siblings(trend: Trend) -> FlightSeries | None:
    if np.isnan(trend.from_siblings).all():
        return None
    return FlightSeries(trend.hours, trend.from_siblings, trend.sigma_from_siblings)


def smoothed(series: FlightSeries) -> Floats:
    noise = max(float(np.nanmedian(series.sigma)), 1e-6)
    return level_and_slope(np.maximum.accumulate(series.hours), series.values.copy(), noise)[0]


def clearest(trend: Trend) -> FlightSeries:
    """Whichever comparison shows the last flights further from their baseline."""
    choices = [series for series in (own(trend), from_siblings(trend)) if series]
    return max(choices, key=lambda series: abs(np.nansum(series.values[-3:] / series.sigma[-3:])))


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
    quiet = {"mode": "lines", "hoverinfo": "skip"}
    data: list[Figure] = [
        quiet
        | {"x": compact(np.append(hours, hours[::-1])), "y": compact(np.append(band, -band[::-1]))}
        | {"fill": "toself", "fillcolor": marks.BAND, "line": {"width": 0}},
        {
            "x": compact(series.hours),
            "y": compact(gauge.change(series.values)),
            "mode": "markers",
            "marker": {"color": marks.MEASURED, "size": 3 if len(hours) > CROWDED else 6, "opacity": 0.7},
            "meta": "flights",
            "name": gauge.change_unit,
            "hovertemplate": Markup("<b>%{y:+.3~r} %{fullData.name}</b><br>%{text}<extra></extra>"),
        },
        quiet | {"x": compact(hours), "y": compact(gauge.change(level[known])), "line": {"color": marks.LEVEL}},
    ]
    layout = marks.axes(x_title, gauge.change_unit) | marks.marked(lines)
    for first, last in learning:
        area = {"type": "rect", "x0": first, "x1": last, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
        layout["shapes"].append(area | {"fillcolor": marks.LEARNING, "line": {"width": 0}})
        corner = {"x": first, "xanchor": "left", "y": 1, "yref": "paper", "yanchor": "bottom"}
        layout["annotations"].append(marks.note("learning", marks.EXPECTED) | corner)
    if limit:
        _add_limit(data, layout, series.hours, gauge, limit)
    return {"data": data, "layout": layout}


def _add_limit(data: list[Figure], layout: Figure, hours: Floats, gauge: Gauge, limit: LimitLine) -> None:
    height, (median, low, high) = gauge.change(limit.deviation), _ends(limit.forecast)
    line = {"color": marks.ALERT, "width": 1, "dash": "dash"}
    layout["shapes"].append(
        {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": height, "y1": height, "line": line}
    )
    place = {"xref": "paper", "x": 0.3, "y": height, "yanchor": "top" if height > 0 else "bottom"}
    layout["annotations"].append(marks.note("limit", marks.ALERT) | place)
    if 0 < high < hours[-1] - hours[0]:  # a far forecast would squeeze the history
        error = {"array": [high - median], "arrayminus": [median - low], "color": marks.ALERT}
        point = {"x": [hours[-1] + median], "y": [height], "mode": "markers", "error_x": error}
        hover = Markup("Forecast to reach the limit at %{x:.1f} h<extra></extra>")
        data.append(point | {"marker": {"color": marks.ALERT, "symbol": "diamond", "size": 9}, "hovertemplate": hover})


def _ends(forecast: TimeToLimit) -> tuple[float, float, float]:
    return forecast.hours or 0, forecast.low or 0, forecast.high or 0


def sparkline(series: FlightSeries, label: str) -> Markup:
    """The last flights against the healthy band, as an SVG that needs no script."""
    values, sigma = (column[~np.isnan(series.values)][-SPARK_FLIGHTS:] for column in (series.values, series.sigma))
    if len(values) < 2:
        return Markup()
    band = max(BAND_SIGMAS * float(np.sort(sigma)[len(sigma) // 2]), 1e-6)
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
