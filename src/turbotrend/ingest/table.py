"""Any table with a header, for the commands that need no engine channels."""

import re
from collections import Counter

import numpy as np
import polars as pl

from turbotrend.core.arrays import Bools
from turbotrend.core.errors import InputError
from turbotrend.ingest.parsing.cells import is_missing, is_value, switch_value
from turbotrend.ingest.parsing.numbers import Numbers, as_text, stripped, to_numbers
from turbotrend.ingest.parsing.sentinels import HUGE, SENTINELS
from turbotrend.ingest.problems import refusals_naming
from turbotrend.ingest.sources.files import File, Input, find_files
from turbotrend.ingest.sources.formats import is_meant_as_table, open_sheets
from turbotrend.ingest.sources.frames import PathOrFrame, as_table, durations_in_seconds
from turbotrend.ingest.sources.sheet import Sheet, Wanted
from turbotrend.ingest.time.row_order import FEWEST_STEPS

_SUMMARY = re.compile(
    r"\s*((grand |sub)?totals?|sum|average|avg|mean|min(imum)?|max(imum)?|count|end"
    r"|итого|всего|среднее|разом)\b[\s:.]*",
    re.IGNORECASE,
)
_SUMMARY_ROWS = 6  # at most
# A column counts the steps if over this share of its own are within this share of the usual one.
_REGULAR_SHARE, _STEP_TOLERANCE = 0.8, 0.1


def read_table(source: Input) -> pl.DataFrame:
    """The table in a file of any format. Numeric columns are Float64, with null for what is missing.

    A row is a step, so one whose cells are all missing is kept, unless a column that counts the steps shows that it is
    only a blank line. Durations become seconds. Columns that hold dates or words stay as they are.
    """
    return read_table_and_labels(source)[0]


def read_table_and_labels(source: Input) -> tuple[pl.DataFrame, dict[str, str]]:
    """The table as `read_table` gives it, and by column, its name with the unit that a row of units gives it."""
    source = as_table(source)
    label = "the data frame" if isinstance(source, pl.DataFrame) else source
    with refusals_naming(label), open_sheets(only_file(source)) as sheets:
        if len(sheets) > 1:
            names = ", ".join(sheet.name for sheet in sheets)
            raise InputError(f"several of its sheets hold tables ({names}): save the one to read by itself")
        header = sheets[0].preamble.header
        return _table(sheets[0], from_text=bool(header.rows)), dict(zip(header.names, header.labels, strict=True))


def only_file(source: PathOrFrame) -> File:
    files = find_files(source)
    tables = [file for file in files if is_meant_as_table(file)] or files
    if len(tables) != 1:
        raise InputError(f"it holds {len(tables)} files, where one table is needed")
    return tables[0]


def _table(sheet: Sheet, from_text: bool) -> pl.DataFrame:
    names = sheet.preamble.header.names
    if not names:
        raise InputError("it has no columns")
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"two columns are named {twice[0]!r}: rename one")
    if patterns := [name for name in names if name == "*" or (name.startswith("^") and name.endswith("$"))]:
        raise InputError(f"a column named {patterns[0]!r} would be read as a pattern: rename it")
    batch = next(sheet.read(Wanted(range(len(names)), every_row=True)))
    batch = {place: column.alias(names[place] or f"column {place + 1}") for place, column in batch.items()}
    rows = pl.DataFrame([column for place, column in batch.items() if names[place] or column.count()])
    if not rows.height:
        raise InputError("it has no rows of data")
    if not from_text:
        return _with_numbers(rows, sheet)
    rows = _without_summary(rows)
    blank = np.all([_is_blank(column) for column in rows], axis=0)
    return _without_blank_lines(_with_numbers(rows, sheet), blank)


def _with_numbers(rows: pl.DataFrame, sheet: Sheet) -> pl.DataFrame:
    rows = durations_in_seconds(rows)
    plain = [column for column in rows if not column.dtype.is_temporal() and not column.dtype.is_nested()]
    switches = {place for place, column in enumerate(plain) if column.dtype == pl.String and _is_switch(column)}
    numbers = to_numbers(dict(enumerate(plain)), sheet.decimal_comma, switches)
    return rows.with_columns(_numbers_or_text(column, numbers[place]) for place, column in enumerate(plain))


def _is_switch(column: pl.Series) -> bool:
    return all(is_missing(cell) or switch_value(cell) is not None for cell in column.drop_nulls().unique())


def _is_blank(column: pl.Series) -> Bools:
    return (stripped(column) if column.dtype == pl.String else column).is_null().to_numpy()


def _without_summary(rows: pl.DataFrame) -> pl.DataFrame:
    """Without the totals that a spreadsheet has below its rows. No row of data goes with them."""
    if rows.dtypes[0] != pl.String:
        return rows
    first_cells = rows.to_series().fill_null("")
    are_labels = not any(map(is_value, first_cells.head(100)))
    end = rows.height
    for row in reversed(range(max(rows.height - _SUMMARY_ROWS, 1), rows.height)):
        cell = first_cells[row]
        # Among labels, "Max power" is one more. Among numbers or dates, it can't be.
        if _SUMMARY.fullmatch(cell) if are_labels else _SUMMARY.match(cell):
            end = row
        elif cell.strip() if are_labels else is_value(cell):
            break
    return rows.head(end)


def _numbers_or_text(column: pl.Series, numbers: Numbers) -> pl.Series:
    values, unreadable = pl.Series(numbers.values, nan_to_null=True), numbers.unreadable
    if numbers.flagged is not None:  # nobody would be told that the mark was dropped
        values = values.set(column.is_in(numbers.flagged.implode()).fill_null(False), None)
        unreadable = numbers.flagged if unreadable is None else pl.concat([unreadable, numbers.flagged])
    if unreadable is not None and len(unreadable) > values.count():
        return stripped(column)
    if unreadable is not None and len(mistyped := unreadable.filter(unreadable.str.contains(r"\d"))):
        if len(mistyped) > values.count() / 4:  # labels, some of which happen to be numbers
            return as_text(column).str.strip_chars()
        raise InputError(
            f"{mistyped[0]!r}, in the column {column.name!r}, is not a number: correct it or leave it blank"
        )
    is_measured = (values.abs() < HUGE) & ~values.is_in(SENTINELS)
    return values.set(~is_measured.fill_null(True), None).alias(column.name)


def _without_blank_lines(rows: pl.DataFrame, blank: Bools) -> pl.DataFrame:
    """Without the `blank` rows at the end, and those that a counter or a clock passes over in one usual step."""
    filled = np.flatnonzero(~blank)
    if not len(filled):
        raise InputError("it has no rows of data")
    if not blank.any():
        return rows
    keep = np.ones(rows.height, bool)
    keep[filled[-1] + 1 :] = False
    across = np.flatnonzero(np.diff(filled) > 1)  # the steps that pass over blank rows
    for column in rows.select(pl.col(pl.Float64)):
        steps = np.diff(column.to_numpy()[filled])
        if len(steps) >= FEWEST_STEPS and np.median(steps) < 0:  # the newest row is first
            steps = -steps
        usual = np.median(steps) if len(steps) else 0
        if usual > 0 and np.mean(np.abs(steps - usual) < _STEP_TOLERANCE * usual) > _REGULAR_SHARE:
            for place in across[steps[across] < 1.5 * usual]:
                keep[filled[place] + 1 : filled[place + 1]] = False
            keep[: filled[0]] = False
            break
    return rows.filter(keep)
