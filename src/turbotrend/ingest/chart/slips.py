"""Slips in a chart that was typed by hand. A chart is smooth, so a wrong figure stands out from its neighbours.

Along each axis, the line through a figure's two nearest neighbours, at x₁ and x₂, misses it by about
curvature · (x − x₁)(x − x₂). A wrong figure is missed by much more, the same way along every axis, where each of its
neighbours is missed along only one.
"""

from collections import Counter, defaultdict
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from turbotrend.core.channels import CHANNELS
from turbotrend.core.chart import ChartTable, Row
from turbotrend.core.errors import InputError
from turbotrend.core.units import conversion
from turbotrend.core.wording import listed
from turbotrend.ingest.chart.columns import say

READING_ERROR = {"tgt": 3.0, "ng": 0.2}  # °C and %: how well a figure is read off a graph
SOUND_CURVATURE_RATIO = 4.0  # times the chart's median curvature, that a sound figure may have
REFUSED_MISS_RATIO = (
    4.0  # times what a sound figure is missed by at most: beyond that it is refused, and not only doubted
)
FULL_CURVE_ROWS = 4  # rows: where most values of an axis have so many, a value with one row alone is a slip
MOST_DOUBTS = 3


class Miss(NamedTuple):
    """How a figure is missed by the line through its two neighbours along one axis."""

    amount: float  # the figure, less what they give
    reach: float  # |(x − x₁)(x − x₂)|
    gain: float  # how far it moves when all three figures are read off wrongly by 1


def find_slips(table: ChartTable) -> list[str]:
    """Refuses a figure that can't be right, and returns a note on each that is only doubtful."""
    unit = table.units[table.channel]
    scale, _ = conversion(unit, CHANNELS[table.channel].unit) or (100 / max(row[-1] for row in table.rows), 0)
    reading_error, lines = (
        READING_ERROR[table.channel] / scale,
        [_lines(table, place) for place in range(len(table.axes))],
    )
    _refuse_lone_value(table)
    miss_ratios = _miss_ratios(table, lines, reading_error)
    backward_counts = Counter(row for own in lines for step in _backward_steps(own, reading_error / 2) for row in step)
    if backward_counts:
        row = max(backward_counts, key=lambda row: (backward_counts[row], miss_ratios.get(row, 0.0)))
        raise InputError(f"{_named(row, table)} is out of order with the figures beside it: correct it")
    odd = sorted((row for row in miss_ratios if miss_ratios[row] > 1), key=miss_ratios.__getitem__, reverse=True)
    if odd and miss_ratios[odd[0]] > REFUSED_MISS_RATIO:
        raise InputError(f"{_named(odd[0], table)} is far out of line with the figures beside it: correct it")
    return [f"Check its figure of {_named(row, table)}, which is out of line." for row in odd[:MOST_DOUBTS]]


def _named(row: Row, table: ChartTable) -> str:
    where = [say(value, table.units[axis]) for axis, value in zip(table.axes, row, strict=False)]
    return f"{say(row[-1], table.units[table.channel])} at {listed(where)}"


def _lines(table: ChartTable, place: int) -> list[list[Row]]:
    """The runs of rows that differ only on this axis, each in its order."""
    lines = defaultdict(list)
    for row in sorted(table.rows):
        lines[row[:place], row[place + 1 : -1]].append(row)
    return list(lines.values())


def _refuse_lone_value(table: ChartTable) -> None:
    """As 200 typed for 2000, which would cut off all the chart between its neighbours."""
    for place, axis in enumerate(table.axes[:-1]):
        counts = Counter(row[place] for row in table.rows)
        for row in table.rows if median(counts.values()) >= FULL_CURVE_ROWS else ():
            if counts[row[place]] == 1 and row[place] not in table.spans[axis]:
                value = say(row[place], table.units[axis])
                raise InputError(f"{value} stands in only one row, that of {_named(row, table)}: correct it")


def _backward_steps(lines: list[list[Row]], least: float) -> list[tuple[Row, Row]]:
    """The steps against the way that nearly all go on this axis. If they go both ways, the chart is so drawn."""
    steps = [step for line in lines for step in pairwise(line)]
    rising = [(first, second) for first, second in steps if second[-1] - first[-1] > least]
    falling = [(first, second) for first, second in steps if first[-1] - second[-1] > least]
    few, most = sorted((falling, rising), key=len)
    return few if len(few) <= max(len(most) / 5, 1) and len(most) > 1 else []


def _miss_ratios(table: ChartTable, lines: list[list[list[Row]]], reading_error: float) -> dict[Row, float]:
    """For each figure, its least miss along any axis, over the most that a sound figure would have there."""
    # A chart is often cut off flat at the engine's limit. The knee of that is no slip.
    highest = max(row[-1] for row in table.rows)
    cap = highest if sum(row[-1] == highest for row in table.rows) > 1 else None
    ratios = defaultdict(list)
    for place, own in enumerate(lines):
        uncapped = ([row for row in line if row[-1] != cap] for line in own)
        misses = {row: _miss(line, n, place) for line in uncapped if len(line) > 2 for n, row in enumerate(line)}
        curvature = median(abs(miss.amount) / miss.reach for miss in misses.values()) if misses else 0.0
        for row, miss in misses.items():
            ratios[row].append(
                miss.amount / (reading_error * miss.gain + SOUND_CURVATURE_RATIO * curvature * miss.reach)
            )
    return {row: min(map(abs, own)) for row, own in ratios.items() if min(own) * max(own) > 0}


def _miss(line: list[Row], number: int, place: int) -> Miss:
    first = min(max(number - 1, 0), len(line) - 3)
    neighbours = [line[other] for other in range(first, first + 3) if other != number]
    (x, y), (x1, y1), (x2, y2) = ((row[place], row[-1]) for row in (line[number], *neighbours))
    share = (x - x1) / (x2 - x1)
    return Miss(y - y1 - share * (y2 - y1), abs((x - x1) * (x - x2)), 1 + abs(share) + abs(1 - share))
