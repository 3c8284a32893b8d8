"""The report of `turbotrend identify`: fit, error, virtual signals and the signal graph."""

import math
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from turbotrend.api.identify import Identification, OutputFit
from turbotrend.app.pages.charts import extreme_rows
from turbotrend.app.pages.render import write_page
from turbotrend.app.pages.signal_graph import signal_graph
from turbotrend.core.arrays import Floats, Ints
from turbotrend.networks.plants.recordings import joined

MOST_POINTS = 3000  # of a line


def write_report(path: Path, result: Identification) -> Path:
    selection, topology = result.selection, result.selection.model.topology
    inputs, starts = joined(selection.recordings).inputs, _starts(result)
    labels = [topology.label(neuron) for neuron in range(len(topology.roles))]
    ports = zip(topology.neurons("input", "output", "constant"), _port_names(result), strict=True)
    for neuron, name in ports:
        labels[neuron] = name
    virtual = {
        role: lines_by_row(
            {labels[neuron]: selection.signals[:, neuron] for neuron in topology.neurons(role)},
            starts,
            "Signal (no unit)",
        )
        for role in ("lag", "tanh")
        if topology.neurons(role)
    }
    return write_page(
        path,
        "identification.html",
        result=result,
        topology=topology,
        fits=fit_charts(result),
        inputs={
            name: lines_by_row({name: values}, starts, result.labels[name])
            for name, values in zip(result.inputs, inputs.T, strict=True)
        },
        virtual=virtual,
        graph=signal_graph(selection.model.members[0].network, labels),
    )


def fit_charts(result: Identification) -> list[tuple[OutputFit, dict[str, Any], dict[str, Any]]]:
    """For each output: measured and modelled, and the error."""
    selection, starts = result.selection, _starts(result)
    measured, fits = joined(selection.recordings).outputs, []
    for column, fit in enumerate(result.outputs):
        y, fitted = measured[:, column], selection.fitted[:, column]
        errors = {"in training": y - fitted}
        if selection.held_out is not None:
            errors["not trained on"] = y - selection.held_out[:, column]
        label = result.labels[fit.name]
        lines = lines_by_row({"measured": y, "model": fitted}, starts, label)
        fits.append((fit, lines, lines_by_row(errors, starts, f"Error in {label}")))
    return fits


def _starts(result: Identification) -> list[int]:
    """The first row of each recording after the first."""
    return list(accumulate(len(recording.inputs) for recording in result.selection.recordings))[:-1]


def _port_names(result: Identification) -> list[str]:
    constant = [] if result.selection.model.topology.at_rest else ["constant"]
    return [*result.inputs, *constant, *result.model.outputs]


def lines_by_row(lines: dict[str, Floats], starts: Sequence[int], y_title: str) -> dict[str, Any]:
    """Lines against the row, with a rule where each further recording starts."""
    rule = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"width": 1, "dash": "dot", "color": "#566273"}}
    return {
        "data": [{"name": name, "mode": "lines", "line": {"width": 1.5}, **_thinned(y)} for name, y in lines.items()],
        "layout": {
            "xaxis": {"title": {"text": "Row (one step each)"}},
            "yaxis": {"title": {"text": y_title}, "exponentformat": "e"},
            "showlegend": len(lines) > 1,
            "shapes": [rule | {"x0": row, "x1": row} for row in starts],
        },
    }


def _thinned(values: Floats) -> dict[str, Any]:
    rows = rows_to_draw(values)
    return {"x": rows, "y": values[rows]}


def rows_to_draw(values: Floats) -> Ints:
    """At most about MOST_POINTS of them, with every spike."""
    return extreme_rows(values, math.ceil(2 * len(values) / MOST_POINTS))
