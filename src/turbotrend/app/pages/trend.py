"""The page of `turbotrend trend --chart`."""

from pathlib import Path
from typing import Any

import numpy as np

from turbotrend.api.trend import ColumnTrend, Trends
from turbotrend.app.pages.charts import COLOURS, extreme_rows
from turbotrend.app.pages.render import write_page
from turbotrend.core.arrays import Floats, Ints

BINS = 1000  # across a chart
EPISODES_SHOWN = 30  # of each column


def write_trends(path: Path, trends: Trends, source: str) -> Path:
    """One file, with the columns that alarmed most at the top."""
    columns = sorted(trends.columns, key=lambda column: -sum(episode.alarms for episode in column.episodes))
    alarms: dict[str, list[int]] = {column.name: [] for column in columns}
    for alarm in trends.alarms:
        alarms[alarm.column].append(alarm.index)
    sections = [
        (column, column.longest(EPISODES_SHOWN), _figure(column, trends.learn, alarms[column.name]))
        for column in columns
    ]
    return write_page(path, "trend.html", trends=trends, source=source, sections=sections)


def _figure(column: ColumnTrend, learn: int, alarms: list[int]) -> dict[str, Any]:
    width = -(-len(column.values) // BINS)
    rows = _rows_drawn(column.values, width)
    marked = np.array(alarms, int)[np.unique(np.array(alarms, int) // (5 * width), return_index=True)[1]]
    fitted_rows, fitted = list[float](), list[float]()
    for episode in column.longest(EPISODES_SHOWN):
        ages = np.array([0, 1, episode.last - episode.onset + 1, np.nan])
        fitted_rows += list(episode.onset - 1 + ages)
        fitted += list(
            column.level + (episode.shift * np.sign(ages) if episode.slope is None else episode.slope * ages)
        )
    samples = {"mode": "lines", "line": {"color": COLOURS[5], "width": 1}, "name": "Readings"}
    trend = {"mode": "lines", "line": {"color": COLOURS[6], "width": 2.5}, "name": "Trend"}
    alarm = {"mode": "markers", "marker": {"color": COLOURS[1], "symbol": "diamond", "size": 7}, "name": "Alarm"}
    healthy = {"type": "rect", "x0": 0, "x1": learn, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    level = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": column.level, "y1": column.level}
    return {
        "data": [
            {"x": rows, "y": column.values[rows], **samples},
            {"x": marked, "y": column.values[marked], **alarm},
            {"x": fitted_rows, "y": fitted, **trend},
        ],
        "layout": {
            "xaxis": {"title": {"text": "Row"}, "zeroline": False},
            "yaxis": {"title": {"text": column.name}, "zeroline": False},
            "shapes": [
                {**healthy, "fillcolor": "#eef2f6", "line": {"width": 0}, "name": "Learned from", "showlegend": True},
                {**level, "line": {"color": COLOURS[6], "width": 1, "dash": "dot"}},
            ],
        },
    }


def _rows_drawn(values: Floats, width: int) -> Ints:
    """The rows that stand for a column in its chart, those of its gaps included."""
    rows = extreme_rows(values, width)
    known = np.isfinite(values[rows])
    # A column that is recorded less often than the others has no two neighbours to draw a line between.
    return rows if known.mean() > 0.8 else rows[known]
