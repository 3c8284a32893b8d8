"""The report of `turbotrend identify`: fit, error, virtual signals and the signal graph."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from turbotrend.api.identify import Identification
from turbotrend.app.pages.charts import extreme_rows
from turbotrend.app.pages.render import write_page
from turbotrend.app.pages.signal_graph import signal_graph
from turbotrend.core.arrays import Floats
from turbotrend.networks.plants.recordings import joined

MOST_POINTS = 3000  # of a line


def write_report(path: Path, result: Identification) -> Path:
    selection, topology = result.selection, result.selection.model.topology
    inputs, measured = joined(selection.recordings)
    starts = np.cumsum([len(recording.inputs) for recording in selection.recordings])[:-1]
    fits = []
    for column, fit in enumerate(result.outputs):
        y, fitted = measured[:, column], selection.fitted[:, column]
        errors = {"in training": y - fitted}
        if selection.held_out is not None:
            errors["held out"] = y - selection.held_out[:, column]
        label = result.labels[fit.name]
        lines = _figure({"measured": y, "model": fitted}, starts, label)
        fits.append((fit, lines, _figure(errors, starts, f"Error in {label}")))
    labels = [topology.label(neuron) for neuron in range(len(topology.roles))]
    ports = zip(topology.neurons("input", "output", "constant"), _port_names(result), strict=True)
    for neuron, name in ports:
        labels[neuron] = name
    virtual = {
        role: _figure(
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
        fits=fits,
        inputs={
            name: _figure({name: values}, starts, result.labels[name])
            for name, values in zip(result.inputs, inputs.T, strict=True)
        },
        virtual=virtual,
        graph=signal_graph(selection.model.members[0].network, labels),
    )


def _port_names(result: Identification) -> list[str]:
    constant = [] if result.selection.model.topology.at_rest else ["constant"]
    return [*result.inputs, *constant, *result.model.outputs]


def _figure(lines: dict[str, Floats], starts: Floats, y_title: str) -> dict[str, Any]:
    """Lines against the row, with a rule where each further recording starts."""
    rule = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"width": 1, "dash": "dot", "color": "#566273"}}
    return {
        "data": [{"name": name, "mode": "lines", "line": {"width": 1.5}, **_thinned(y)} for name, y in lines.items()],
        "layout": {
            "xaxis": {"title": {"text": "Row (one step each)"}},
            "yaxis": {"title": {"text": y_title}, "exponentformat": "e"},
            "showlegend": len(lines) > 1,
            "shapes": [rule | {"x0": row, "x1": row} for row in starts.tolist()],
        },
    }


def _thinned(values: Floats) -> dict[str, Any]:
    rows = extreme_rows(values, math.ceil(2 * len(values) / MOST_POINTS))
    return {"x": rows, "y": values[rows]}
