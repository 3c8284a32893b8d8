"""The colours and the marks that engines' charts share. `style.css` draws their key."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from markupsafe import Markup

from turbotrend.core.arrays import Floats

MEASURED, EXPECTED, ESTIMATE, LEVEL = "#0b62a4", "#7b8696", "#c2188b", "#10243e"
BAND, LEARNING, ALERT, EVENT = "rgba(23,105,60,.11)", "rgba(107,119,135,.08)", "#c2410c", "#7a3fa0"
WEAR, NOTE, FAULT, EVENT_LINE = "#00795c", "#8a6400", "rgba(194,65,12,.09)", "rgba(122,63,160,.22)"
SIBLING = "#009e73"
BEHIND_LABEL = "rgba(255,255,255,.8)"

Figure = dict[str, Any]

LINE: Figure = {"mode": "lines", "hoverinfo": "skip"}  # one that says nothing under the pointer


class ChartMark(NamedTuple):
    """An upright line."""

    at: float
    label: str
    kind: Literal["onset", "alert", "event"]


def compact(values: Floats) -> Any:
    """Single precision, which `charts.chart` embeds as bytes: far quicker than digits, and plenty for a screen."""
    return values.astype(np.float32)


def marked(marks: Iterable[ChartMark]) -> Figure:
    """The shapes and annotations of a layout. An onset's label goes to the left and its alert's to the right."""
    shapes, annotations = [], []
    for at, label, kind in marks:
        colour = EVENT if kind == "event" else ALERT
        line = {"color": colour, "width": 1.5, "dash": {"onset": "dot", "alert": "solid", "event": "dash"}[kind]}
        shapes.append(upright(at, line))
        place = {
            "y": 0 if kind == "event" else 1,
            "yanchor": "bottom",
            "xanchor": "right" if kind == "onset" else "left",
        }
        annotations.append(note(label, colour) | {"x": at, "yref": "paper"} | place)
    return {"shapes": shapes, "annotations": annotations}


def upright(at: float, line: Figure) -> Figure:
    return {"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1, "line": line}


def area(first: float, last: float, colour: str) -> Figure:
    return upright(first, {"width": 0}) | {"type": "rect", "x1": last, "layer": "below", "fillcolor": colour}


def shade_learning(layout: Figure, runs: Iterable[tuple[float, float]]) -> None:
    for first, last in runs:
        layout["shapes"].append(area(first, last, LEARNING))
        corner = {"x": first, "xanchor": "left", "y": 1, "yref": "paper", "yanchor": "bottom"}
        layout["annotations"].append(note("learning", EXPECTED) | corner)


def add_threshold(layout: Figure, height: float, label: str, colour: str) -> None:
    line = {"color": colour, "width": 1, "dash": "dash"}
    layout["shapes"].append(
        {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": height, "y1": height, "line": line}
    )
    place = {"xref": "paper", "x": 0, "xanchor": "left", "y": height, "yanchor": "bottom"}
    layout["annotations"].append(note(label, colour) | place | {"bgcolor": BEHIND_LABEL})


def note(text: str, colour: str) -> Figure:
    return {"text": text, "showarrow": False, "font": {"size": 11, "color": colour}}


def axes(x_title: str, y_title: str) -> Figure:
    return {
        "showlegend": False,
        "margin": {"l": 52, "t": 22, "b": 38},
        "xaxis": {"title": {"text": x_title, "font": {"size": 11}}, "showgrid": False, "zeroline": False},
        "yaxis": {"title": {"text": y_title, "font": {"size": 11}}, "nticks": 6},
    }


def hover(texts: Sequence[str]) -> Figure:
    """What each point of a trace says under the pointer."""
    return {"text": texts, "hovertemplate": Markup("%{text}<extra></extra>")}


def maintenance(hours: Sequence[float], are_washes: Sequence[bool], height: float, texts: Sequence[str]) -> Figure:
    """A row of marks: a triangle for each wash, and a square for any other work."""
    symbols = ["triangle-up" if is_wash else "square" for is_wash in are_washes]
    marker = {"symbol": symbols, "color": EVENT, "size": 9, "opacity": 1}
    return {"x": hours, "y": [height] * len(hours), "mode": "markers", "marker": marker} | hover(texts)
