"""The page of `turbotrend trend --chart`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from turbotrend.api.trend import ColumnTrend, Trends
from turbotrend.app.pages.charts import SKY_BLUE, SLATE, VERMILION, extreme_rows
from turbotrend.app.pages.render import write_page
from turbotrend.core.arrays import Floats, Ints

BINS = 1000  # across a chart
DATES_SHOWN = 4  # along an axis
EPISODES_SHOWN = 30  # of each column
BINS_A_MARK = 5  # only the first alarm in so many is marked
DENSE_SHARE = 0.8  # of the rows must have a value, for the gaps to be drawn as gaps
READINGS, TREND, ALARM = SKY_BLUE, SLATE, VERMILION


def write_trends(path: Path, trends: Trends, source: str) -> Path:
    sections = [(column, column.longest(EPISODES_SHOWN), figure) for column, figure in column_charts(trends)]
    return write_page(path, "trend.html", trends=trends, source=source, sections=sections)


def column_charts(trends: Trends) -> Iterator[tuple[ColumnTrend, dict[str, Any]]]:
    """The columns that alarmed most come first."""
    columns = sorted(trends.columns, key=lambda column: -column.alarm_count)
    alarms: dict[str, list[int]] = {column.name: [] for column in columns}
    for alarm in trends.alarms:
        alarms[alarm.column].append(alarm.index)
    return ((column, _figure(column, trends, alarms[column.name])) for column in columns)


def _figure(column: ColumnTrend, trends: Trends, alarms: list[int]) -> dict[str, Any]:
    width = math.ceil(len(column.values) / BINS)
    rows = _rows_drawn(column.values, width)
    alarm_rows = np.array(alarms, int)
    _, firsts = np.unique(alarm_rows // (BINS_A_MARK * width), return_index=True)
    marked = alarm_rows[firsts]
    fitted_rows, fitted = list[float](), list[float]()
    for episode in column.longest(EPISODES_SHOWN):
        top = episode.onset if episode.slope is None else episode.levelled or episode.last
        height = episode.shift if episode.slope is None else episode.slope * (top - episode.onset + 1)
        fitted_rows += [episode.onset - 1, top, episode.last, np.nan]
        fitted += [column.level, column.level + height, column.level + height, np.nan]
    samples = {"mode": "lines", "line": {"color": READINGS, "width": 1}, "name": "Readings"}
    trend = {"mode": "lines", "line": {"color": TREND, "width": 2.5}, "name": "Trend"}
    alarm = {"mode": "markers", "marker": {"color": ALARM, "symbol": "diamond", "size": 7}, "name": "Alarm"}
    healthy = {"type": "rect", "x0": 0, "x1": trends.learn, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    level = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": column.level, "y1": column.level}
    return {
        "data": [
            {"x": rows, "y": column.values[rows], **samples, **_dated(trends, rows)},
            {"x": marked, "y": column.values[marked], **alarm, **_dated(trends, marked)},
            {"x": fitted_rows, "y": fitted, **trend},
        ],
        "layout": {
            "xaxis": _rows_axis(trends),
            "yaxis": {"title": {"text": column.name}, "zeroline": False},
            "shapes": [
                {**healthy, "fillcolor": "#eef2f6", "line": {"width": 0}, "name": "Learned from", "showlegend": True},
                {**level, "line": {"color": TREND, "width": 1, "dash": "dot"}},
            ],
        },
    }


def _rows_axis(trends: Trends) -> dict[str, Any]:
    """Rows stay evenly spaced, since slopes are by the row, and are labelled by their dates where there are any."""
    if trends.dates is None:
        return {"title": {"text": "Row"}, "zeroline": False}
    rows = ((np.arange(DATES_SHOWN) + 0.5) * trends.rows / DATES_SHOWN).astype(int)
    labels = {"tickvals": rows, "ticktext": [trends.date(row) or "" for row in rows], "ticks": "outside"}
    return {"title": {"text": trends.dates.name}, "zeroline": False, **labels}


def _dated(trends: Trends, rows: Ints) -> dict[str, Any]:
    return {} if trends.dates is None else {"text": [trends.date(row) for row in rows], "hoverinfo": "y+text"}


def _rows_drawn(values: Floats, width: int) -> Ints:
    """The rows that stand for a column in its chart, those of its gaps included."""
    rows = extreme_rows(values, width)
    known = np.isfinite(values[rows])
    # A column that is recorded less often than the others has no two neighbours to draw a line between.
    return rows if known.mean() > DENSE_SHARE else rows[known]
