"""The pages' charts, one above the other, as a plotly figure that needs no network."""

from collections.abc import Sequence
from html import escape
from itertools import cycle
from typing import NamedTuple

import plotly.graph_objects as go

from turbotrend.app.pages.charts import COLOURS, for_plotly
from turbotrend.app.pages.marks import Figure

ABOVE, BELOW = 72, 58  # pixels, for a chart's title and for its axis
# The buttons are listed, so that none that uploads a chart can appear.
_BUTTONS = [["zoom2d", "pan2d", "autoScale2d", "resetScale2d", "toImage"]]
_CONFIG = {"displaylogo": False, "modeBarButtons": _BUTTONS, "typesetMath": False, "responsive": True}


class Plot(NamedTuple):
    title: str
    key: str  # what its marks mean, unless it has a legend
    figure: Figure
    height: int = 210  # pixels


class OfflineFigure(go.Figure):  # type: ignore[misc]
    """A plotly figure that brings plotly's own script into a notebook, where plotly might fetch it from the web."""

    _ipython_display_ = _repr_mimebundle_ = None  # a notebook would ask these first

    def _repr_html_(self) -> str:
        html = self.to_html(_CONFIG, include_plotlyjs=True, full_html=False, default_height=self.layout.height)
        return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'

    def __repr__(self) -> str:
        return "<A plotly figure: see .show() and .write_html(path)>"


def stacked(plots: Sequence[Plot]) -> OfflineFigure:
    """Each chart gets its own axes and legend, and what it placed on the paper is placed on its own part of that."""
    total = sum(ABOVE + plot.height + BELOW for plot in plots) - ABOVE - BELOW
    data: list[Figure] = []
    layout: Figure = {"shapes": [], "annotations": []}
    top = total
    for number, plot in enumerate(plots, start=1):
        n = str(number) if number > 1 else ""  # plotly's axes are x, x2, x3 and so on
        figure = for_plotly(plot.figure)
        its_layout, domain = figure["layout"], [(top - plot.height) / total, top / total]
        has_legend = its_layout.get("showlegend", True)
        for trace, colour in zip(figure["data"], cycle(COLOURS), strict=False):
            for part in ("marker",) if trace.get("type") == "bar" else ("marker", "line"):
                trace[part] = {"color": colour} | trace.get(part, {})  # plotly would go on from the chart above
            is_listed = has_legend and trace.get("showlegend", True)
            data.append(trace | {"xaxis": f"x{n}", "yaxis": f"y{n}", "legend": f"legend{n}", "showlegend": is_listed})
        layout[f"xaxis{n}"] = its_layout.get("xaxis", {}) | {"anchor": f"y{n}"}
        layout[f"yaxis{n}"] = its_layout.get("yaxis", {}) | {"anchor": f"x{n}", "domain": domain}
        layout[f"legend{n}"] = {"orientation": "h", "x": 0, "y": domain[1], "yanchor": "bottom"}
        layout["shapes"] += [_on_axes(shape, n) | {"legend": f"legend{n}"} for shape in its_layout.get("shapes", [])]
        layout["annotations"] += [_on_axes(note, n) for note in (*its_layout.get("annotations", []), _heading(plot))]
        top -= ABOVE + plot.height + BELOW
    margin = {"t": ABOVE, "b": BELOW, "l": 70, "r": 30}
    look = {"template": "plotly_white", "margin": margin, "height": total + ABOVE + BELOW}
    return OfflineFigure(data, layout | look)


def _heading(plot: Plot) -> Figure:
    title, key = escape(plot.title, quote=False), escape(plot.key, quote=False)
    text = f"<b>{title}</b>"
    if key:
        text += f"<br><span style='font-size:11px'>{key}</span>"
    place = {"xref": "paper", "x": 0, "xanchor": "left", "yref": "paper", "y": 1, "yanchor": "bottom"}
    return place | {
        "text": text,
        "align": "left",
        "showarrow": False,
        "yshift": 22 if key else 32,
        "font": {"size": 14},
    }


def _on_axes(mark: Figure, n: str) -> Figure:
    moved = dict(mark)
    for axis in "xy":
        moved[f"{axis}ref"] = f"{axis}{n} domain" if mark.get(f"{axis}ref") == "paper" else f"{axis}{n}"
        if f"a{axis}ref" in mark:  # an arrow's tail
            moved[f"a{axis}ref"] = f"{axis}{n}"
    return moved
