"""Plotly charts from plain dicts. Importing plotly takes longer than most analyses, so only its script is used."""

import base64
import math
from collections.abc import Mapping
from datetime import date
from html import escape
from typing import Any

import numpy as np
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.numbers import to_figures

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#3b4654")
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY_BLUE, SLATE = COLOURS


def chart(figure: Mapping[str, Any], label: str, height: int = 300) -> Markup:
    """The HTML of a plotly figure, `{"data": [...], "layout": {...}}`, which `static/charts.js` draws.

    `label` describes it to a screen reader; `height` is in pixels. Arrays, dates and NaN may stand anywhere.
    Arrays of single precision are embedded as bytes.
    Plotly reads tags in its labels, so every string is escaped unless it is `Markup`.
    """
    content = for_plotly(figure, as_bytes=True)
    return Markup(
        '<div class="chart" role="img" aria-label="{}" data-height="{}">'
        '<script type="application/json">{}</script></div>'
    ).format(label, height, htmlsafe_json_dumps(content, separators=(",", ":"), allow_nan=False))


def for_plotly(figure: Mapping[str, Any], as_bytes: bool = False) -> dict[str, Any]:
    """The figure in JSON's own types, with its text escaped."""
    layout = {"colorway": COLOURS, **figure.get("layout", {})}
    return {"data": _plain(figure["data"], as_bytes), "layout": _plain(layout, as_bytes)}


def extreme_rows(values: Floats, width: int) -> Ints:
    """The rows of the lowest and the highest value in each run of `width`, so that thinning a line hides no spike."""
    runs = np.pad(values, (0, -len(values) % width), constant_values=np.nan).reshape(-1, width)
    lowest, highest = np.nan_to_num(runs, nan=np.inf).argmin(axis=1), np.nan_to_num(runs, nan=-np.inf).argmax(axis=1)
    return np.unique(np.array([lowest, highest]) + width * np.arange(len(runs)))


def _plain(value: Any, as_bytes: bool) -> Any:
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        # Ten digits keep the seconds of a Unix time, and drop the binary tails that would double a page's size.
        return to_figures(value, 10) if math.isfinite(value) else None
    if isinstance(value, str):
        return str(value) if isinstance(value, Markup) else escape(value, quote=False)
    if isinstance(value, dict):
        return {key: _plain(item, as_bytes) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item, as_bytes) for item in value]
    if as_bytes and getattr(value, "dtype", None) == "float32" and value.ndim == 1:
        return {"dtype": "f4", "bdata": base64.b64encode(value.astype("<f4").tobytes()).decode()}
    if hasattr(value, "tolist"):
        return _plain(value.tolist(), as_bytes)
    return value.isoformat() if isinstance(value, date) else value
