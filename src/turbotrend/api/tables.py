"""What the functions that take any table share: naming it in an error, and finding its columns."""

import difflib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.ingest.table import read_table_and_labels

TableInput = Path | str | pl.DataFrame
MOST_SUGGESTED = 30  # columns


def table_name(table: TableInput, frame_name: str = "the data frame") -> str:
    return frame_name if isinstance(table, pl.DataFrame) else str(table)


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


def numeric_columns(table: TableInput, names: Sequence[str]) -> Floats:
    """Rows × columns, with NaN for what is missing."""
    return labelled_columns(table, names)[0]


def labelled_columns(table: TableInput, names: Sequence[str]) -> tuple[Floats, dict[str, str]]:
    """And by the name asked for, each one's heading with its unit."""
    (rows, headings), columns, labels = read_table_and_labels(table), [], {}
    for name in names:
        column = rows[find_column(name, rows.columns, table_name(table))]
        if column.dtype != pl.Float64 or not column.count():
            raise InputError(f"{table_name(table)}: the column {name!r} holds no numbers")
        columns.append(column.to_numpy())
        labels[name] = headings.get(column.name, column.name)
    return np.column_stack(columns), labels
