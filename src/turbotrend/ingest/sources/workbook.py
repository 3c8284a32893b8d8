"""Spreadsheets: xlsx, xls and their relatives."""

import math
import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import IO

import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.ingest import limits
from turbotrend.ingest.parsing.header import TableHeader, find_preamble
from turbotrend.ingest.problems import NotALogError, first_line
from turbotrend.ingest.sources.apart import load_in_subprocess
from turbotrend.ingest.sources.sheet import Batch, Sheet, Wanted, without_remarks
from turbotrend.ingest.sources.widths import check_under_names
from turbotrend.ingest.sources.zips import has_password, open_zip
from turbotrend.ingest.time.times import DAYS_TO_1904

_SAFE_CELLS = 50_000_000
# A sheet in which a pattern finds no cell or row has at most so many cells: 26 columns of 99,999 rows, or 702 of 9,999.
_FAR_CELL_PATTERNS = {
    2_600_000: re.compile(rb"""r(?<=\sr)\s*=\s*["'](?![A-Z]?\d{1,5}["'])[^"']*\d["']"""),
    7_020_000: re.compile(rb"""r(?<=\sr)\s*=\s*["'](?![A-Z]{0,2}\d{1,4}["'])[^"']*\d["']"""),
}
_is_unplaced = re.compile(rb"<(?:row|c)(?! r=)[\s/>]|:sheetData").search  # such cells could be anywhere
_is_from_1904 = re.compile(rb"""date1904\s*=\s*["'](1|true)""").search


def read_workbook(stream: IO[bytes]) -> list[Sheet]:
    data = limits.read_whole(stream, limits.WORKBOOK_BYTES, "the unpacked workbook")
    loaded, from_1904 = load_cells_safely(data), _counts_from_1904(data)
    sheets = []
    for name, rows in loaded.items():
        limits.check_columns(rows.width)
        head = [[cell or "" for cell in row] for row in rows.head(limits.TITLE_ROWS + 12).iter_rows()]
        if preamble := find_preamble(head, head[len(head) // 2 :][:12]):
            check_under_names(preamble.header, head[preamble.first_row :][::20], are_padded=True)
            body = _with_times_from_1900(rows) if from_1904 else rows
            read = partial(_read_cells, body.slice(preamble.first_row), preamble.header)
            sheets.append(Sheet(preamble, read, name, days_from_1904=from_1904))
    if not sheets:
        raise NotALogError("no table was found in it: a sheet needs a row of column names, with rows of numbers below")
    return sheets


def load_cells_safely(data: bytes) -> dict[str, pl.DataFrame]:
    """A workbook that is not known to be small gets a process of its own.

    The library takes memory for a sheet's whole rectangle, and ends the process if there is not enough: a stray cell
    far from the table will do it, and so will a damaged xls.
    """
    cells = load_cells(data) if _is_small(data) else load_in_subprocess(load_cells, data)
    if cells is None:
        raise NotALogError(
            "it can't be opened as a workbook: it is something else, is damaged, has a password, or has cells far from "
            "its table. Save the table as CSV"
        )
    return cells


def load_cells(data: bytes) -> dict[str, pl.DataFrame]:
    """The cells of each visible sheet, as text."""
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        sheets, cells = {}, 0
        for sheet in (book.load_sheet(n, header_row=None, skip_rows=0, dtypes="string") for n in book.sheet_names):
            if sheet.visible == "visible":
                cells += sheet.total_height * sheet.width
                if cells > limits.WORKBOOK_CELLS:
                    raise NotALogError("it has cells far from its table: delete them, or save the table as CSV")
                sheets[sheet.name] = sheet.to_polars()
        return sheets
    except fastexcel.FastExcelError as error:
        raise NotALogError(f"it can't be opened as a workbook: {first_line(error)}") from error


def _is_small(data: bytes) -> bool:
    """Whether it is an xlsx whose cells all lie near their sheet's corner. Their stated size may be false."""
    if not data.startswith(b"PK"):
        return False
    archive = open_zip(data)
    limits.check_size(
        sum(entry.file_size for entry in archive.infolist()), limits.WORKBOOK_BYTES, "the unpacked workbook"
    )
    if any(map(has_password, archive.infolist())):
        raise InputError("it has a password: save it without one")
    if "xl/workbook.xml" not in archive.namelist() or "xl/workbook.bin" in archive.namelist():
        return False
    cells = 0.0
    for entry in archive.infolist():
        part = archive.read(entry)
        if b"sheetData" in part or "worksheets/sheet" in entry.filename:
            if b"<sheetData" not in part or _is_unplaced(part):
                return False
            cells += next((most for most, far in _FAR_CELL_PATTERNS.items() if not far.search(part)), math.inf)
    return 0 < cells <= _SAFE_CELLS


def _counts_from_1904(data: bytes) -> bool:
    """Whether it is an xlsx whose day 0 is 1 January 1904, as those from older Macs are."""
    if not data.startswith(b"PK"):
        return False
    archive = open_zip(data)
    return "xl/workbook.xml" in archive.namelist() and bool(_is_from_1904(archive.read("xl/workbook.xml")))


def _with_times_from_1900(rows: pl.DataFrame) -> pl.DataFrame:
    """A time of day or a duration comes as the date so long after day 0. Make it the one that other workbooks give."""
    form = "%Y-%m-%d %H:%M:%S%.f"
    stamps = pl.all().str.to_datetime(form, strict=False, time_unit="ms")
    # They count a 29 February in 1900, which there wasn't.
    days = pl.when(stamps < datetime(1904, 3, 1)).then(DAYS_TO_1904 - 1).otherwise(DAYS_TO_1904)
    earlier = (stamps - pl.duration(days=days)).dt.to_string(form)
    return rows.select(pl.when(stamps < datetime(1950, 1, 1)).then(earlier).otherwise(pl.all()).name.keep())


def _read_cells(rows: pl.DataFrame, header: TableHeader, wanted: Wanted) -> Iterator[Batch]:
    columns = sorted({0, *wanted.columns})
    yield without_remarks(rows.select(pl.nth(columns)), header, columns)
