"""What the functions that take any table share: naming it in an error, finding its columns, and ordering its rows."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.ingest.sources.files import Input
from turbotrend.ingest.sources.frames import is_path
from turbotrend.ingest.table import read_table_and_labels
from turbotrend.ingest.time.row_order import holds_stamps, row_order

TableInput: TypeAlias = Input
MOST_SUGGESTED = 30  # columns


def table_name(table: TableInput, frame_name: str = "the data frame") -> str:
    return str(table) if is_path(table) else frame_name


def matching_column(wanted: str, columns: Sequence[str]) -> str | None:
    """The column of that name or, failing it, the only one that differs from it just in case and spacing."""
    if wanted in columns:
        return wanted
    alike = [column for column in columns if column.casefold().split() == wanted.casefold().split()]
    return alike[0] if len(alike) == 1 else None


def find_column(wanted: str, columns: Sequence[str], table: str) -> str:
    """As `matching_column`, for a column that must be there. `table` names the table in the error."""
    if (found := matching_column(wanted, columns)) is not None:
        return found
    nearest = difflib.get_close_matches(wanted, columns, MOST_SUGGESTED, cutoff=0)
    raise InputError(f"{table}: it has no column {wanted!r}. The nearest are {', '.join(map(repr, nearest))}")


@dataclass(frozen=True)
class Steps:
    """A table whose rows follow each other in time, the oldest first."""

    name: str
    rows: pl.DataFrame
    labels: dict[str, str]  # by column: its heading, with the unit
    was_newest_first: bool
    notes: list[str]

    def numbers(self, names: Sequence[str]) -> Floats:
        """Rows × columns, with NaN for what is missing."""
        columns = [self.rows[find_column(name, self.rows.columns, self.name)] for name in names]
        for name, column in zip(names, columns, strict=True):
            if column.dtype != pl.Float64 or not column.count():
                raise InputError(f"{self.name}: the column {name!r} holds no numbers")
        return np.column_stack([column.to_numpy() for column in columns])

    def label(self, name: str) -> str:
        column = find_column(name, self.rows.columns, self.name)
        return self.labels.get(column, column)

    @property
    def dates(self) -> pl.Series | None:
        """The table's own column of dates, if it has one."""
        return next(filter(holds_stamps, self.rows), None)


def read_steps(table: TableInput) -> Steps:
    name, (rows, labels) = table_name(table), read_table_and_labels(table)
    try:
        is_newest_first, note = row_order(rows)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    return Steps(name, rows.reverse() if is_newest_first else rows, labels, is_newest_first, [note] if note else [])
