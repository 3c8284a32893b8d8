"""From whole columns of cells to numbers."""

from collections.abc import Container
from typing import NamedTuple

import numpy as np
import polars as pl

from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.errors import InputError
from turbotrend.core.units import find_unit
from turbotrend.ingest.parsing.cells import AMBIGUOUS, COMMA, POINT, parse_cell


class Numbers(NamedTuple):
    values: Floats  # NaN for what is missing or unreadable
    unreadable: pl.Series | None = None  # the cells that are neither numbers nor a usual way to say "missing"
    unit: str = ""  # written in the cells, as in "780 °C"


class _TextColumn(NamedTuple):
    """The fields of `Cell`, each for all the rows."""

    cells: pl.Series
    values: Floats
    has_mark: dict[str, Bools]
    ambiguous: Bools
    unreadable: Bools
    units: list[str]  # each spelling once

    def marks(self, rows: Bools) -> set[str]:
        return {mark for mark, has_mark in self.has_mark.items() if np.any(has_mark & rows)}


def to_numbers(
    columns: dict[int, pl.Series], decimal_comma: bool = False, switches: Container[int] = ()
) -> dict[int, Numbers]:
    """Each column as numbers. They are read together, since one column's 91,5 shows what another's 1.250 means.

    Where no cell shows it, a point is a decimal mark, and so is a comma if the table suggests a `decimal_comma`.
    """
    numbers, texts = {}, {}
    for place, column in columns.items():
        dtype = column.dtype
        if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
            numbers[place] = Numbers((column if isinstance(dtype, pl.Float64) else column.cast(pl.Float64)).to_numpy())
        else:
            texts[place] = as_text(column)
    if not texts:
        return numbers
    parsed = _parse_columns(texts, switches)
    shown = {place: column.marks(~column.ambiguous) for place, column in parsed.items()}
    in_table = set[str]().union(*shown.values())
    if not in_table:
        in_table = set[str]().union(*(column.marks(column.ambiguous) for column in parsed.values()))
        if COMMA in in_table and not decimal_comma:
            in_table.add(POINT)  # either could be meant
    return numbers | {place: _settled(column, shown[place] or in_table) for place, column in parsed.items()}


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise InputError(f"the column {column.name!r} holds {column.dtype.base_type()}s, not one value a row")
    return column if column.dtype == pl.String else column.cast(pl.String)


def _parse_columns(texts: dict[int, pl.Series], switches: Container[int]) -> dict[int, _TextColumn]:
    """What `parse_cell` gives for every cell. For speed, polars reads the plain numbers, all columns at once."""
    cells = pl.concat(texts.values()).str.strip_chars()

    def by_column(series: pl.Series) -> np.ndarray:
        return series.to_numpy(writable=True).reshape(len(texts), -1)

    if cells.str.contains(r",|\.[0-9]{3}\.").any():
        has_comma, has_point, ambiguous = (
            by_column(cells.str.contains(form).fill_null(False)) for form in (",[0-9]", r"\.[0-9]", AMBIGUOUS)
        )
        with_points = cells.str.replace(COMMA, POINT, literal=True)
    else:  # nothing could show a decimal comma, so every point is a decimal mark
        has_comma, has_point, ambiguous = np.zeros((3, len(texts), len(cells) // len(texts)), bool)
        with_points = cells
    values = by_column(with_points.cast(pl.Float64, strict=False))
    is_other = np.isnan(values) & by_column(cells.is_not_null())
    columns = {}
    for number, (place, text) in enumerate(texts.items()):
        has_mark = {POINT: has_point[number], COMMA: has_comma[number]}
        columns[place] = _TextColumn(text, values[number], has_mark, ambiguous[number], np.zeros(len(text), bool), [])
        if is_other[number].any():
            _parse_others(columns[place], is_other[number], place in switches)
    return columns


def _parse_others(column: _TextColumn, rows: Bools, is_switch: bool) -> None:
    """Fill in the rows that are no plain numbers. Each distinct cell is parsed once: a sensor has few."""
    distinct: dict[str, int] = {}
    which = np.array([distinct.setdefault(text, len(distinct)) for text in column.cells.filter(rows).to_list()])
    cells = [parse_cell(text, is_switch) for text in distinct]
    column.values[rows] = np.array([cell.value for cell in cells])[which]
    column.ambiguous[rows] = np.array([cell.ambiguous for cell in cells])[which]
    column.unreadable[rows] = np.array([cell.unreadable for cell in cells])[which]
    for mark, has_mark in column.has_mark.items():
        has_mark[rows] = np.array([cell.mark == mark for cell in cells])[which]
    column.units.extend(dict.fromkeys(cell.unit for cell in cells if cell.unit))


def _settled(column: _TextColumn, decimal_marks: set[str]) -> Numbers:
    """The column's numbers, given the decimal marks that it could have."""
    cells, name = column.cells, column.cells.name
    if len(decimal_marks) > 1 and column.ambiguous.any():
        raise InputError(
            f"the mark in {cells[int(column.ambiguous.argmax())]!r}, in the column {name!r}, could be a decimal mark "
            "or part thousands: save the file with decimal points and no thousands separators"
        )
    for thousands_mark in {POINT, COMMA} - decimal_marks:
        rows = column.ambiguous & column.has_mark[thousands_mark]
        column.values[rows] = np.round(1000 * column.values[rows])
    units = {find_unit(text): text for text in column.units}
    if len(units) > 1:
        raise InputError(f"the column {name!r} mixes units, {' and '.join(units.values())}: write it in one")
    unreadable = cells.filter(column.unreadable) if column.unreadable.any() else None
    return Numbers(column.values, unreadable, next(iter(units.values()), ""))
