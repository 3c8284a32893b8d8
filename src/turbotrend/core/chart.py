"""The maker's power assurance chart: the highest gas temperature or speed allowed, in given air and at given power.

Its figures stay in the units in which they were typed. Between them it is read as on paper, along straight lines, and
never beyond its last figure.
"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from turbotrend.core.settings import Settings

MOST_ROWS = 5000
ROUNDING = 1e-4  # of a curve's span: a reading on the chart's edge must not fall off it by a change of units
# Where an axis has a single value, a reading may be this far from it. 1 % of power, or 50 m, is about 2 °C of limit.
NEAR_SHARE = 0.01  # of that value, in any unit that is not listed here
NEAR_BY_UNIT = {"°C": 0.5, "K": 0.5, "°F": 1.0, "m": 50.0, "ft": 150.0}

Row = tuple[float, ...]


class Curve(NamedTuple):
    """The limit along one axis: at each of its points a figure, or a curve along the next axis."""

    points: list[float]  # rising
    limits: list["Curve | float"]
    tolerance: float  # how far from a point a value may be, and count as on it

    def read(self, values: Sequence[float]) -> float | None:
        """Interpolate the limit at `values`, which are on this axis and the next ones. None outside the chart."""
        value, after = values[0], bisect_left(self.points, values[0] - self.tolerance)
        if after == len(self.points):
            return None
        if self.points[after] - value <= self.tolerance:
            return self._read_at(after, values)
        if after == 0:
            return None
        low, high = self._read_at(after - 1, values), self._read_at(after, values)
        if low is None or high is None:
            return None
        share = (value - self.points[after - 1]) / (self.points[after] - self.points[after - 1])
        return low + share * (high - low)

    def _read_at(self, place: int, values: Sequence[float]) -> float | None:
        limit = self.limits[place]
        return limit.read(values[1:]) if isinstance(limit, Curve) else limit


class ChartTable(Settings):
    """The limit of one channel. It need not be a full grid: each curve may have points of its own."""

    channel: Literal["tgt", "ng"]
    axes: tuple[str, ...] = Field(min_length=1)  # channels; the curves run along the last
    units: dict[str, str]  # of the axes and the channel
    rows: tuple[Row, ...] = Field(min_length=1, max_length=MOST_ROWS)  # a value on each axis, and then the limit

    @model_validator(mode="after")
    def _rows_fit_axes(self) -> Self:
        if any(len(row) != len(self.axes) + 1 for row in self.rows) or set(self.units) != {*self.axes, self.channel}:
            raise ValueError("its rows or units don't fit its axes")
        return self

    def allowed(self, values: Sequence[float]) -> float | None:
        """The highest value allowed, given a value on each axis; None outside the chart."""
        return self._curves.read(values)

    def covers(self, axis: str, value: float) -> bool:
        """Whether a value lies within the span of this axis, over all the curves."""
        low, high = self.spans[axis]
        return low - self._tolerance(axis) <= value <= high + self._tolerance(axis)

    @cached_property
    def spans(self) -> dict[str, tuple[float, float]]:
        columns = zip(*self.rows, strict=True)
        return {axis: (min(column), max(column)) for axis, column in zip(self.axes, columns, strict=False)}

    @cached_property
    def _curves(self) -> Curve:
        return self._curve(sorted(self.rows), 0)

    def _curve(self, rows: list[Row], depth: int) -> Curve:
        """The curve along axis `depth`, from sorted rows that agree on all the axes before it."""
        groups = {point: list(group) for point, group in groupby(rows, key=lambda row: row[depth])}
        is_last = depth == len(self.axes) - 1
        limits = [group[0][-1] if is_last else self._curve(group, depth + 1) for group in groups.values()]
        return Curve(list(groups), limits, self._tolerance(self.axes[depth]))

    def _tolerance(self, axis: str) -> float:
        low, high = self.spans[axis]
        return ROUNDING * (high - low) or NEAR_BY_UNIT.get(self.units[axis], (NEAR_SHARE + ROUNDING) * abs(high))


class Chart(Settings):
    """A chart's tables. It holds their figures itself, so that a store or a model needs no file of the user's."""

    name: str  # of the file that it was read from
    tables: tuple[ChartTable, ...] = Field(min_length=1, max_length=2)
    notes: tuple[str, ...] = ()  # what was assumed, left out or doubted in that file

    @property
    def channels(self) -> list[str]:
        """All that a check reads: the axes, and then what is limited."""
        axes = [axis for table in self.tables for axis in table.axes]
        return list(dict.fromkeys([*axes, *(table.channel for table in self.tables)]))
