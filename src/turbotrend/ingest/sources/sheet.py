"""A table of any format, with its header found and its rows not yet read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.ingest.losses import Loss
from turbotrend.ingest.parsing.header import Preamble, TableHeader, is_units_row
from turbotrend.ingest.parsing.names import get_vocabulary

Batch = Mapping[int, pl.Series]  # some rows, by column number


class Wanted(NamedTuple):
    """The columns to read. Numbers may still come as text, where some cell is not a plain number."""

    numbers: Sequence[int]
    texts: Sequence[int] = ()
    every_row: bool = False  # each row is a step: keep those with missing cells, and give them in one batch

    @property
    def columns(self) -> list[int]:
        return sorted({*self.numbers, *self.texts})


@dataclass(frozen=True)
class Sheet:
    preamble: Preamble
    read: Callable[[Wanted], Iterator[Batch]]  # from the first row, each time
    name: str = ""  # within a workbook
    decimal_comma: bool = False  # where no cell settles it
    assumed_mark: str = ""  # the decimal mark with which `read` turns text into numbers, if it does
    days_from_1904: bool = False  # where a date is written as a plain number
    losses: list[Loss] = field(default_factory=list)  # of the latest reading


class Layout(Protocol):
    """How a file's rows are written. Files whose layouts are equal can be read as one."""

    def __hash__(self) -> int: ...

    def read(self, bodies: Sequence[bytes], wanted: Wanted) -> pl.DataFrame:
        """The `wanted.columns` of all the files, one below another."""


class Joinable(NamedTuple):
    """A small file, made ready to be read with others."""

    layout: Layout
    body: bytes
    rows: int
    sheet: Sheet | None = None  # None if the layout holds the header, so that any such file's sheet will do


def without_remarks(rows: pl.DataFrame, header: TableHeader, columns: Sequence[int]) -> Batch:
    """Rows of text, less comments and repeats of the header. `columns` numbers those of `rows`."""
    has_number = pl.all().str.contains(r"^[\s\"'=(]*[-+−.,]?\d")
    is_comment = pl.first().str.contains(r"^\s*(#|//)") & ~pl.first().str.contains(r"^##+$|^#(N/A|Н/Д|\S+[!?])$")
    rows = rows.filter(~is_comment.fill_null(False)) if columns[0] == 0 else rows
    wordy = rows.select(~pl.any_horizontal(has_number.fill_null(False))).to_series()
    written = {tuple(_bare(row[place]) if place < len(row) else "" for place in columns) for row in header.rows}
    remarks = []
    for place, row in zip(wordy.arg_true(), rows.filter(wordy).iter_rows(), strict=True):
        cells = tuple(_bare(cell or "") for cell in row)
        if any(cells) and cells in written:
            remarks.append(place)
        elif sum(bool(get_vocabulary().meaning(cell)) for cell in cells) > 1 or (header.units and is_units_row(cells)):
            raise InputError(
                f"the header changes part of the way down, to {', '.join(filter(None, cells))[:120]!r}: "
                "split the file there"
            )
    if remarks:
        rows = rows.filter(~pl.int_range(pl.len()).is_in(remarks))
    return {place: column.alias(header.names[place]) for place, column in zip(columns, rows, strict=True)}


def _bare(cell: str) -> str:
    return cell.strip('\ufeff#" \r')
