"""One flight of one engine: what a sensor measured, against what the baseline expected."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from turbotrend.app.pages import marks
from turbotrend.app.pages.marks import ChartMark, Figure, compact
from turbotrend.core.arrays import Floats
from turbotrend.core.gauge import Gauge
from turbotrend.monitor.traces import Trace

X_TITLE = "Minutes into the log"


def measured_and_expected(
    trace: Trace, channel: str, gauge: Gauge, lines: Sequence[ChartMark], *, with_estimate: bool, at_power: bool
) -> Figure:
    """`with_estimate` adds what a failed sensor should have read, going by the others.

    `at_power` fits the axis to the time at power: with the start in view, a change of a few percent would not show.
    """
    measured, expected = trace.measured[channel], _known(trace.expected, channel)
    curves = [("Measured", measured, marks.MEASURED, "solid")]
    if expected is not None:
        curves.insert(0, ("Expected", expected, marks.EXPECTED, "solid"))
    if with_estimate and (estimate := _known(trace.estimated, channel)) is not None:
        curves.append(("Estimate", estimate, marks.ESTIMATE, "dot"))
    data = [_curve(trace, gauge.value(values), name, colour, dash) for name, values, colour, dash in curves]
    layout = _layout(trace, gauge.unit, lines)
    if at_power and expected is not None:
        shown = gauge.value(np.concatenate([values[~np.isnan(expected)] for _, values, _, _ in curves]))
        low, high = np.nanmin(shown), np.nanmax(shown)
        layout["yaxis"]["range"] = [low - 0.08 * (high - low), high + 0.08 * (high - low)]
    return {"data": data, "layout": layout}


def difference(trace: Trace, channel: str, gauge: Gauge, lines: Sequence[ChartMark]) -> Figure | None:
    expected = _known(trace.expected, channel)
    if expected is None or np.isnan(apart := trace.measured[channel] - expected).all():
        return None
    curve = _curve(trace, gauge.change(apart), "Measured minus expected", marks.MEASURED, "solid")
    layout = _layout(trace, gauge.change_unit, lines)
    return {"data": [curve | {"fill": "tozeroy", "fillcolor": "rgba(11,98,164,.10)"}], "layout": layout}


def _known(values: dict[str, Floats], channel: str) -> Floats | None:
    return values[channel] if channel in values and not np.isnan(values[channel]).all() else None


def _curve(trace: Trace, values: Floats, name: str, colour: str, dash: str) -> Figure:
    return {
        "x": compact(trace.seconds / 60),
        "y": compact(values),
        "name": name,
        "mode": "lines",
        "line": {"color": colour, "width": 1.5, "dash": dash},
        "hovertemplate": Markup("%{y:,.4~r}"),
    }


def _layout(trace: Trace, unit: str, lines: Sequence[ChartMark]) -> Figure:
    layout = marks.axes(X_TITLE, unit) | marks.marked(lines)
    layout |= {"hovermode": "x unified", "showlegend": True, "legend": {"y": 1.1, "font": {"size": 11}}}
    layout["margin"]["t"] = 44
    layout["xaxis"] |= {"hoverformat": ".1f", "range": [trace.seconds[0] / 60, trace.seconds[-1] / 60 + 0.5]}
    return layout
