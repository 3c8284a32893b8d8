"""The page of `turbotrend reproduce`."""

from pathlib import Path
from typing import Any

from turbotrend.api.reproduce import Reproduction
from turbotrend.app.pages.charts import COLOURS
from turbotrend.app.pages.render import write_page
from turbotrend.app.pages.signal_graph import signal_graph
from turbotrend.networks.matrix import MatrixNetwork
from turbotrend.papers.experiments import LineChart

REFERENCE = {"color": "#c3cad4", "width": 7}
FEW_POINTS = 10


def write_reproduction(path: Path, result: Reproduction) -> Path:
    return write_page(path, "reproduction.html", result=result, figure=line_chart, graph=_graph)


def line_chart(chart: LineChart) -> dict[str, Any]:
    """A reference is a broad pale band, so that a curve which matches it still shows."""
    colours, named, data = iter(COLOURS), set(), []
    for curve in chart.curves:
        line = REFERENCE if curve.is_reference else {"color": next(colours), "width": 1.5}
        mode = "lines+markers" if len(curve.x) <= FEW_POINTS else "lines"
        data.append(
            {
                "name": curve.name,
                "x": curve.x,
                "y": curve.y,
                "mode": mode,
                "line": line,
                "showlegend": curve.name not in named,
            }
        )
        named.add(curve.name)
    scale = {"type": "log", "dtick": "D2"} if chart.is_logarithmic else {}
    axes = {"xaxis": chart.x_label, "yaxis": chart.y_label}
    return {"data": data, "layout": {axis: {"title": {"text": label}, **scale} for axis, label in axes.items()}}


def _graph(network: MatrixNetwork) -> str:
    return signal_graph(network, [str(neuron + 1) for neuron in range(network.size)])
