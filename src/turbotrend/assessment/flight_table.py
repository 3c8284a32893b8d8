"""Flight rows laid out flat, with a column for each figure and channel."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from statistics import mode
from typing import Any, NamedTuple

from turbotrend.assessment.flight_rows import ByChannel, FlightRow
from turbotrend.assessment.results import Engine
from turbotrend.core.channels import CHANNELS
from turbotrend.core.gauge import Gauge
from turbotrend.core.numbers import to_figures
from turbotrend.core.spreadsheet import column_gauge
from turbotrend.core.units import conversion

FIGURES = 6  # more than any gauge has; the rest would be the noise of converting units
DIFFERENCES = ("take_off_margin", "chart_margin", "deviation", "deviation_at_power", "from_siblings")
# These have their columns even when they are empty, so that nobody seeks them in vain.
ALWAYS = {"take_off_margin": ("ng", "tgt"), "deviation": ("tgt",)}
UNITS = {"hours": " (h)"}


class FlightColumn(NamedTuple):
    field: str
    channel: str | None = None  # where the field has a value for each

    @property
    def name(self) -> str:
        return f"{self.field}_{self.channel}" if self.channel else self.field

    def of(self, row: FlightRow) -> Any:
        value = getattr(row, self.field)
        return value.get(self.channel) if self.channel else value


def flight_columns(rows: Sequence[FlightRow]) -> list[FlightColumn]:
    """In the order of the fields, and within one in that of the channels."""
    columns, order = [], {name: place for place, name in enumerate(CHANNELS)}
    for field in fields(FlightRow):
        if field.type is ByChannel:
            names = set(ALWAYS.get(field.name, ())).union(*(getattr(row, field.name) for row in rows))
            in_order = sorted(names, key=lambda name: (order.get(name, len(order)), name))
            columns += [FlightColumn(field.name, name) for name in in_order]
        else:
            columns.append(FlightColumn(field.name))
    return columns


def for_a_spreadsheet(rows: Sequence[FlightRow], engines: Sequence[Engine], metric: bool) -> Iterator[Sequence[Any]]:
    """The header, and then the rows. A column has one unit, which its header names."""
    header, cells = [], []
    for column in flight_columns(rows):
        values, words = [column.of(row) for row in rows], column.name.replace("_", " ")
        channel = "tgt" if column.field == "start_peak" else column.channel
        if channel is None:
            header.append(f"{words[:-2]} (s)" if words.endswith(" s") else words + UNITS.get(words, ""))
            cells.append(values)
            continue
        with_values = {row.engine for row, value in zip(rows, values, strict=True) if value is not None}
        gauges = _gauges(channel, [engine for engine in engines if engine.id in with_values] or engines[:1], metric)
        convert = Gauge.change if column.field in DIFFERENCES else Gauge.value
        for unit in dict.fromkeys(gauge.unit for gauge in gauges.values()) or [CHANNELS[channel].unit]:
            in_this_unit = {name: gauge for name, gauge in gauges.items() if gauge.unit == unit}
            header.append(f"{words} ({unit})" if unit else words)
            cells.append(
                [
                    to_figures(convert(in_this_unit[row.engine], value), FIGURES)
                    if value is not None and row.engine in in_this_unit
                    else None
                    for row, value in zip(rows, values, strict=True)
                ]
            )
    yield header
    yield from zip(*cells, strict=True)


def _gauges(channel: str, engines: Sequence[Engine], metric: bool) -> Mapping[str, Gauge]:
    """By engine: the unit of most of them. One that can't be converted, such as a torque in psi, keeps its own."""
    gauges, convertible = {}, dict[str, list[str]]()
    for engine in engines:
        gauge = column_gauge(channel, engine.position, {} if metric else engine.sources, engine.profile)
        gauges[engine.id], unit = gauge, engine.profile.channels[channel].unit
        if conversion(gauge.unit, unit):
            convertible.setdefault(unit, []).append(engine.id)
    for names in convertible.values():
        gauges |= dict.fromkeys(names, mode(gauges[name] for name in names))
    return gauges
