"""What `identify` and `predict` share: the columns that they read."""

from pathlib import Path

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.ingest.table import read_table

Table = Path | str | pl.DataFrame


def table_name(table: Table) -> str:
    return "the data frame" if isinstance(table, pl.DataFrame) else str(table)


def numeric_columns(table: Table, names: list[str]) -> Floats:
    """Rows × columns, with NaN for what is missing."""
    rows, columns = read_table(table), []
    for name in names:
        alike = [column for column in rows.columns if column.casefold().split() == name.casefold().split()]
        if name not in alike and len(alike) != 1:
            known = ", ".join(map(repr, rows.columns[:30]))
            raise InputError(f"{table_name(table)}: it has no column {name!r}. Its columns are {known}")
        column = rows[name if name in alike else alike[0]]
        if column.dtype != pl.Float64 or not column.count():
            raise InputError(f"{table_name(table)}: the column {name!r} holds no numbers")
        columns.append(column.to_numpy())
    return np.column_stack(columns)
