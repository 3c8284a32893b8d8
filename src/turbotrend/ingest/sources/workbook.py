"""Spreadsheets: xlsx, xls and their relatives."""

import io
import pickle
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import IO

import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.ingest import limits
from turbotrend.ingest.parsing.header import TableHeader, find_preamble
from turbotrend.ingest.problems import NotALogError, first_line
from turbotrend.ingest.sources.sheet import Batch, Sheet, Wanted, without_remarks

_SAFE_CELLS = 20_000_000
# The library takes memory for a sheet's whole rectangle, and ends the process if there is not enough: a stray cell far
# from the table will do it, and so will a damaged xls. So a workbook not known to be small gets a process of its own.
_LOAD_APART = f"""
import pickle, sys
from turbotrend.ingest.sources.workbook import load_cells
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_DATA, ({limits.WORKBOOK_MEMORY}, {limits.WORKBOOK_MEMORY}))
pickle.dump(load_cells(sys.stdin.buffer.read()), sys.stdout.buffer)
"""


def read_workbook(stream: IO[bytes]) -> list[Sheet]:
    data = stream.read(limits.WORKBOOK_BYTES + 1)
    limits.check_size(len(data), limits.WORKBOOK_BYTES, "the unpacked workbook")
    sheets = []
    for name, rows in load_cells_safely(data).items():
        limits.check_columns(rows.width)
        head = [[cell or "" for cell in row] for row in rows.head(limits.TITLE_ROWS + 12).iter_rows()]
        if preamble := find_preamble(head, head[len(head) // 2 :][:12]):
            sheets.append(Sheet(preamble, partial(_read_cells, rows.slice(preamble.first_row), preamble.header), name))
    if not sheets:
        raise NotALogError("no table was found in it: a sheet needs a row of column names, with rows of numbers below")
    return sheets


def load_cells_safely(data: bytes) -> dict[str, pl.DataFrame]:
    return load_cells(data) if _is_small(data) else _load_apart(data)


def load_cells(data: bytes) -> dict[str, pl.DataFrame]:
    """The cells of each visible sheet, as text."""
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        loaded = (book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names)
        return {sheet.name: sheet.to_polars() for sheet in loaded if sheet.visible == "visible"}
    except fastexcel.FastExcelError as error:
        raise NotALogError(f"it can't be opened as a workbook: {first_line(error)}") from error


def _is_small(data: bytes) -> bool:
    """Whether it is an xlsx whose sheets all say that they are of a modest size."""
    if not data.startswith(b"PK"):
        return False
    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.check_size(
        sum(entry.file_size for entry in archive.infolist()), limits.WORKBOOK_BYTES, "the unpacked workbook"
    )
    if any(entry.flag_bits & 1 for entry in archive.infolist()):
        raise InputError("it has a password: save it without one")
    cells = []
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        with archive.open(name) as sheet:
            corner = re.search(rb'dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,7})"', sheet.read(4096))
        if corner is None:
            return False
        cells.append(int(corner[2]) * sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1])))
    return 0 < sum(cells) <= _SAFE_CELLS


def _load_apart(data: bytes) -> dict[str, pl.DataFrame]:
    run = subprocess.run([sys.executable, "-P", "-c", _LOAD_APART], input=data, capture_output=True, check=False)
    if run.returncode:
        raise NotALogError(
            "it can't be opened as a workbook: it is something else, is damaged, has a password, or has cells far from "
            "its table. Save the table as CSV"
        )
    cells: dict[str, pl.DataFrame] = pickle.loads(run.stdout)
    return cells


def _read_cells(rows: pl.DataFrame, header: TableHeader, wanted: Wanted) -> Iterator[Batch]:
    columns = sorted({0, *wanted.columns})
    yield without_remarks(rows.select(pl.nth(columns)), header, columns)
