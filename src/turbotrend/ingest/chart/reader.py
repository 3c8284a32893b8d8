"""A chart's file: a row for each point, with the air, the power and the highest value allowed."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from turbotrend.core.channels import CHANNELS
from turbotrend.core.chart import MOST_ROWS, Chart, ChartTable, Row
from turbotrend.core.errors import InputError
from turbotrend.core.wording import listed
from turbotrend.ingest.chart.columns import LAYOUT, Column, NotAChartError, read_columns
from turbotrend.ingest.chart.slips import find_slips
from turbotrend.ingest.problems import refusals_naming
from turbotrend.ingest.sources.formats import open_sheets
from turbotrend.ingest.table import only_file

LIMITED = ("tgt", "ng")
POWER = ("torque", "fan_speed")


def read_chart(path: Path, is_turbofan: bool = False) -> Chart:
    """A workbook may have a sheet for each altitude or for each limit, and others that are no chart."""
    with refusals_naming(f"the chart {path}"):
        if not path.is_file():
            raise InputError("there is no such file")
        sheets, notes = _read_sheets(path, is_turbofan)
        tables = [table for channel in LIMITED if (table := _table(channel, sheets))]
        if not tables:
            raise InputError(f"it has no figures of gas temperature or speed. {LAYOUT}")
        empty = {name for columns in sheets for name in columns} - {name for table in tables for name in table.units}
        notes += [f"Its column of {CHANNELS[name].label} has no figures." for name in sorted(empty)]
        for table in tables:
            notes += find_slips(table)
    if any("pressure_altitude" not in table.axes for table in tables):
        notes.append("It has no altitude, so it is taken to hold at every one.")
    return Chart(name=path.name, tables=tuple(tables), notes=tuple(dict.fromkeys(notes)))


def _read_sheets(path: Path, is_turbofan: bool) -> tuple[list[dict[str, Column]], list[str]]:
    """Each sheet's columns by channel, and notes on what was not read."""
    found, notes, refusals = [], [], []
    with open_sheets(only_file(path)) as sheets:
        for sheet in sheets:
            where = f"in the sheet {sheet.name!r}, " if len(sheets) > 1 else ""
            try:
                columns, unread = read_columns(sheet, is_turbofan)
            except NotAChartError as error:
                refusals.append(f"{where}{error}")
                notes.append(f"Its sheet {sheet.name!r} is not a chart, and was not read.")
            except InputError as error:
                raise InputError(f"{where}{error}") from error
            else:
                _refuse_two_figures(columns, unread)
                found.append(columns)
                notes += [f"Its column {label!r} is not known, and was not read." for label in unread]
    if not found:
        raise InputError(f"{refusals[0]}. {LAYOUT}")
    return found, notes


def _axes(columns: dict[str, Column]) -> list[str]:
    """With no torquemeter, a chart gives the gas temperature at each speed."""
    air = [name for name in columns if name not in (*LIMITED, *POWER)]
    if power := [name for name in POWER if name in columns]:
        return [*air, *power]
    if columns.keys() >= set(LIMITED) and not columns["ng"].is_marked_as_limit:
        points = list(zip(*(columns[name].values.tolist() for name in air), strict=True))
        if len(set(points)) < len(points):
            return [*air, "ng"]
    raise InputError(
        "no column gives the power at which it holds. Add one such as 'Torque (%)', even if it is the same in every row"
    )


def _rows(channel: str, axes: list[str], columns: dict[str, Column]) -> list[Row]:
    """A row with no limit lies off the chart."""
    table = np.column_stack([columns[name].values for name in (*axes, channel)])
    return [tuple(row) for row in table[~np.isnan(table[:, -1])].tolist()]


def _refuse_two_figures(columns: dict[str, Column], unread: list[str]) -> None:
    """A column that was not understood may be what tells two rows apart, so the message names it."""
    axes = _axes(columns)
    for channel in (name for name in LIMITED if name in columns and name not in axes):
        hint = f", or rename {listed([repr(label) for label in unread], 'or')}, which is not known" if unread else ""
        _one_figure_each(_rows(channel, axes, columns), [columns[name] for name in (*axes, channel)], hint)


def _one_figure_each(rows: list[Row], columns: list[Column], hint: str = "") -> list[Row]:
    figures = defaultdict(set)
    for row in rows:
        figures[row[:-1]].add(row[-1])
    for point, limits in figures.items():
        if len(limits) > 1:
            where = listed([column.say(value) for column, value in zip(columns, point, strict=False)])
            both = " and ".join(map(columns[-1].say, sorted(limits)[:2]))
            raise InputError(f"at {where} it gives both {both}: correct the row that is mistyped{hint}")
    return list(dict.fromkeys(rows))


def _table(channel: str, sheets: list[dict[str, Column]]) -> ChartTable | None:
    own = [columns for columns in sheets if channel in columns and channel not in _axes(columns)]
    if not own:
        return None
    first = own[0]
    # The curves run along the axis with most values, since each curve may have been read off at points of its own.
    axes = sorted(_axes(first), key=lambda name: len({*first[name].values.tolist()}))
    units = {name: first[name].unit for name in (*axes, channel)}
    if any({name: columns[name].unit for name in (*_axes(columns), channel)} != units for columns in own):
        raise InputError("its sheets differ in their columns or units: give them the same headers")
    rows = [row for columns in own for row in _rows(channel, axes, columns)]
    rows = _one_figure_each(rows, [first[name] for name in units], ", or keep only the sheet of this installation")
    if len(rows) > MOST_ROWS:
        raise InputError(f"it has {len(rows):,} points, and may have {MOST_ROWS:,}")
    if not rows:
        return None
    return ChartTable.model_validate({"channel": channel, "axes": axes, "units": units, "rows": sorted(rows)})
