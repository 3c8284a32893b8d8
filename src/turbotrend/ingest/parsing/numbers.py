"""From whole columns of cells to numbers."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.errors import InputError
from turbotrend.core.units import find_unit
from turbotrend.ingest.long_arrays import GrowingArray
from turbotrend.ingest.parsing.cells import AMBIGUOUS, COMMA, POINT, other_mark, parse_cell, passes_a_thousand


class Numbers(NamedTuple):
    values: Floats  # NaN for what is missing or unreadable
    unreadable: pl.Series | None = None  # the cells that are neither numbers nor a usual way to say "missing"
    unit: str = ""  # written in the cells, as in "780 °C"
    flagged: pl.Series | None = None  # the cells that have a mark besides their number, as 1030* has


class _TextColumn(NamedTuple):
    """The fields of `Cell`, each for all the rows."""

    cells: pl.Series
    values: Floats
    has_mark: dict[str, Bools]
    ambiguous: Bools
    unreadable: Bools
    flagged: Bools
    units: list[str]  # each spelling once


@dataclass
class _Column:
    """One column so far, with every ambiguous cell read as a decimal."""

    name: str = ""
    numbers: GrowingArray = field(default_factory=GrowingArray)
    shown: set[str] = field(default_factory=set)  # the decimal marks that its cells prove
    # By mark, for each batch that has ambiguous cells: its first row, and which of its rows they are.
    ambiguous: dict[str, list[tuple[int, Bools]]] = field(default_factory=dict)
    example: str = ""  # of an ambiguous cell
    unreadable: list[pl.Series] = field(default_factory=list)
    flagged: list[pl.Series] = field(default_factory=list)
    units: list[str] = field(default_factory=list)

    def add(self, batch: _TextColumn) -> None:
        for mark, has_mark in batch.has_mark.items():
            if np.any(has_mark & ~batch.ambiguous):
                self.shown.add(mark)
            if (rows := has_mark & batch.ambiguous).any():
                self.ambiguous.setdefault(mark, []).append((len(self.numbers.values), rows))
                self.example = self.example or batch.cells[int(batch.ambiguous.argmax())]
        if batch.unreadable.any():
            self.unreadable.append(batch.cells.filter(batch.unreadable))
        if batch.flagged.any():
            self.flagged.append(batch.cells.filter(batch.flagged))
        self.name = batch.cells.name
        self.units += batch.units
        self.numbers.add(batch.values)

    def passes_a_thousand(self) -> bool:
        """Whether its times go from 999 to 1.000, in either direction, since a log may be newest first."""
        times = self.numbers.values
        small = np.flatnonzero((times >= 1) & (times < 10))
        neighbours = (times[(small + step).clip(0, len(times) - 1)] for step in (-1, 1))
        return any(np.any(passes_a_thousand(beside, times[small])) for beside in neighbours)

    def settled(self, decimal_marks: set[str]) -> Numbers:
        """Its numbers, given the decimal marks that it could have."""
        if not (self.ambiguous or self.units or self.unreadable or self.flagged):
            return Numbers(self.numbers.values)
        if len(decimal_marks) > 1 and self.ambiguous:
            raise InputError(
                f"the mark in {self.example!r}, in the column {self.name!r}, could be a decimal mark or part "
                "thousands: save the file with decimal points and no thousands separators"
            )
        for thousands_mark in self.ambiguous.keys() - decimal_marks:
            for first, rows in self.ambiguous[thousands_mark]:
                batch = self.numbers.values[first : first + len(rows)]
                batch[rows] = np.round(1000 * batch[rows])
        units = {find_unit(text): text for text in self.units}
        if len(units) > 1:
            raise InputError(f"the column {self.name!r} mixes units, {' and '.join(units.values())}: write it in one")
        unreadable, flagged = (pl.concat(cells) if cells else None for cells in (self.unreadable, self.flagged))
        return Numbers(self.numbers.values, unreadable, next(iter(units.values()), ""), flagged)


class NumberColumns:
    """Gathers a table's columns batch by batch. Any cell's 91,5 may show what another's 1.250 means, so that waits.

    A column goes by the mark that its own cells show, or else the table's. Where no cell shows one, a point is a
    decimal mark, and so is a comma if the table suggests a `decimal_comma`.

    Most tables have only one mark, and it is much quicker not to look at how each cell uses it. So without
    `checks_marks` that is done only in batches with a comma, and `needs_marks_checked` tells whether it was enough.

    Args:
        switches, times: The places of such columns.
        assumed_mark: The decimal mark that was assumed for columns which come as numbers, if the file is text.
    """

    def __init__(
        self,
        decimal_comma: bool = False,
        switches: Container[int] = (),
        times: Container[int] = (),
        assumed_mark: str = "",
        checks_marks: bool = False,
    ) -> None:
        self._decimal_comma, self._switches, self._times = decimal_comma, switches, times
        self._assumed_mark, self._checks_marks = assumed_mark, checks_marks
        self._columns: dict[int, _Column] = defaultdict(_Column)
        self._assumed: set[str] = set()  # the marks that were taken for decimal without a look at the cells

    def add(self, batch: Mapping[int, pl.Series]) -> None:
        texts = {}
        for place, column in batch.items():
            if holds_numbers(column):
                floats = column if isinstance(column.dtype, pl.Float64) else column.cast(pl.Float64)
                self._columns[place].numbers.add(floats.to_numpy())
            else:
                texts[place] = as_text(column)
        if len(texts) < len(batch):
            self.note_ready_numbers()
        if texts:
            self._add_texts(texts)

    def note_ready_numbers(self) -> None:
        """Some of the table's columns came as numbers."""
        if self._assumed_mark:
            self._assumed.add(self._assumed_mark)

    def _add_texts(self, texts: dict[int, pl.Series]) -> None:
        cells = pl.concat(texts.values())
        plain = None if self._checks_marks else cells.cast(pl.Float64, strict=False)
        if plain is not None and not plain.null_count():
            with_marks = False
            for place, values in zip(texts, plain.to_numpy().reshape(len(texts), -1), strict=True):
                self._columns[place].numbers.add(values)
        else:
            with_marks = self._checks_marks or cells.str.contains(r",|\.[0-9]{3}\.").any()
            for place, column in _parse_columns(texts, self._switches, with_marks).items():
                self._columns[place].add(column)
        if not with_marks and POINT not in self._assumed and cells.str.contains(POINT, literal=True).any():
            self._assumed.add(POINT)

    @property
    def needs_marks_checked(self) -> bool:
        """Whether a mark that was taken for decimal may part thousands. If so, gather all again with `checks_marks`."""
        if not self._assumed:
            return False
        marks = self._assumed.union(*(column.shown | column.ambiguous.keys() for column in self._columns.values()))
        return len(marks) > 1 or any(column.passes_a_thousand() for column in self._time_columns())

    def settled(self) -> dict[int, Numbers]:
        """Each column, by place. Call it once."""
        for column in self._time_columns():
            if column.ambiguous and not column.shown and column.passes_a_thousand():
                column.shown = set(map(other_mark, column.ambiguous))
        in_table = self._marks_of_table()
        return {place: column.settled(column.shown or in_table) for place, column in self._columns.items()}

    def _time_columns(self) -> list[_Column]:
        return [column for place, column in self._columns.items() if place in self._times]

    def _marks_of_table(self) -> set[str]:
        """A clock may be written unlike the values, so its mark counts only if they show none."""
        values = [column for place, column in self._columns.items() if place not in self._times]
        if shown := _shown_by(values) or _shown_by(self._time_columns()) or self._assumed:
            return shown
        marks = {mark for column in self._columns.values() for mark in column.ambiguous}
        return {POINT, COMMA} if COMMA in marks and not self._decimal_comma else marks


def _shown_by(columns: Iterable[_Column]) -> set[str]:
    return {mark for column in columns for mark in column.shown}


def to_numbers(
    columns: Mapping[int, pl.Series], decimal_comma: bool = False, switches: Container[int] = ()
) -> dict[int, Numbers]:
    """`NumberColumns`, for a table that comes in one batch."""
    numbers = NumberColumns(decimal_comma, switches)
    numbers.add(columns)
    return numbers.settled()


def holds_numbers(column: pl.Series) -> bool:
    """By its type, so that no cell needs a look."""
    dtype = column.dtype
    return dtype.is_numeric() or dtype in (pl.Boolean, pl.Null)


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise InputError(f"the column {column.name!r} holds {column.dtype.base_type()}s, not one value a row")
    if column.dtype == pl.Duration:  # as a spreadsheet writes it: 0:00:45, or 4201:23:00
        milliseconds = column.dt.total_milliseconds()
        hours, rest = milliseconds.abs() // 3_600_000, milliseconds.abs() % 3_600_000
        sign = (milliseconds < 0).replace_strict({True: "-", False: ""}, return_dtype=pl.String)
        return sign + hours.cast(pl.String) + (rest * 1_000_000).cast(pl.Time).dt.to_string(":%M:%S%.f")
    return column if column.dtype == pl.String else column.cast(pl.String)


def stripped(column: pl.Series) -> pl.Series:
    """The cells as text with no spaces around it, and null where that leaves nothing."""
    return as_text(column).str.strip_chars().replace("", None)


def _parse_columns(texts: dict[int, pl.Series], switches: Container[int], with_marks: bool) -> dict[int, _TextColumn]:
    """What `parse_cell` gives for every cell. For speed, polars reads the plain numbers, all columns at once."""
    cells = pl.concat(texts.values()).str.strip_chars()

    def by_column(series: pl.Series) -> np.ndarray:
        return series.to_numpy(writable=True).reshape(len(texts), -1)

    if with_marks:
        has_comma, has_point, ambiguous = (
            by_column(cells.str.contains(form).fill_null(False)) for form in (",[0-9]", r"\.[0-9]", AMBIGUOUS)
        )
        with_points = cells.str.replace(COMMA, POINT, literal=True)
    else:
        has_comma, has_point, ambiguous = np.zeros((3, len(texts), len(cells) // len(texts)), bool)
        with_points = cells
    values = by_column(with_points.cast(pl.Float64, strict=False))
    is_other = np.isnan(values) & by_column(cells.is_not_null())
    columns = {}
    for number, (place, text) in enumerate(texts.items()):
        has_mark = {POINT: has_point[number], COMMA: has_comma[number]}
        unreadable, flagged = np.zeros((2, len(text)), bool)
        columns[place] = _TextColumn(text, values[number], has_mark, ambiguous[number], unreadable, flagged, [])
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
    column.flagged[rows] = np.array([cell.flagged for cell in cells])[which]
    for mark, has_mark in column.has_mark.items():
        has_mark[rows] = np.array([cell.mark == mark for cell in cells])[which]
    column.units.extend(dict.fromkeys(cell.unit for cell in cells if cell.unit))
