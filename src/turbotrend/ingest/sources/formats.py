"""The kinds of file that hold tables. A new kind is one function, and one more row of `FORMATS`."""

import codecs
import gzip
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple, cast

import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.ingest import limits
from turbotrend.ingest.parsing.header import Preamble, TableHeader
from turbotrend.ingest.problems import NotALogError, refusing_damage
from turbotrend.ingest.sources.delimited import joinable_text, read_text
from turbotrend.ingest.sources.files import File
from turbotrend.ingest.sources.labview import read_labview
from turbotrend.ingest.sources.matlab import read_matlab
from turbotrend.ingest.sources.parquet import joinable_parquet, read_parquet
from turbotrend.ingest.sources.sheet import Batch, Joinable, Sheet, Wanted
from turbotrend.ingest.sources.workbook import read_workbook


def frame_sheet(frame: pl.DataFrame) -> Sheet:
    def read(wanted: Wanted) -> Iterator[Batch]:
        yield {place: frame.to_series(place) for place in wanted.columns}

    return Sheet(Preamble(TableHeader(tuple(frame.columns))), read)


class TableFormat(NamedTuple):
    magic: tuple[bytes, ...]  # how such a file begins; its name may say anything
    suffixes: tuple[str, ...]  # a file so named is meant as a table, so it is refused, not passed over, if it is none
    read: Callable[[IO[bytes]], list[Sheet]]
    as_joinable: Callable[[bytes], Joinable | None] | None = None  # of a whole small file


FORMATS = (
    TableFormat((b"PAR1",), (".parquet", ".pq"), read_parquet, joinable_parquet),
    TableFormat((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook),
    TableFormat((b"MATLAB 5", b"MATLAB 7"), (".mat",), read_matlab),
    TableFormat((b"LabVIEW Measurement", codecs.BOM_UTF8 + b"LabVIEW Measurement"), (".lvm",), read_labview),
    TableFormat((b"",), (".csv", ".tsv"), read_text, joinable_text),
)


_BINARY_RECORDER_SUFFIXES = (".dat", ".fdr", ".qar", ".rec", ".raw", ".bin")  # refused, not passed over


def is_meant_as_table(file: File) -> bool:
    return (
        file.named or file.suffix in _BINARY_RECORDER_SUFFIXES or any(file.suffix in kind.suffixes for kind in FORMATS)
    )


def format_of(start: bytes) -> TableFormat:
    return next(kind for kind in FORMATS if start.startswith(kind.magic))


def is_gzip(start: bytes) -> bool:
    return start.startswith(b"\x1f\x8b")


@contextmanager
def open_sheets(file: File) -> Iterator[list[Sheet]]:
    """The tables in a file. Damage that shows only as they are read is an `InputError` too."""
    with refusing_damage():
        if file.sheet:
            yield [file.sheet]
            return
        if isinstance(file.content, pl.DataFrame):
            yield [frame_sheet(file.content)]
            return
        with file.content() as packed:
            stream = cast(IO[bytes], _Gunzip(fileobj=packed)) if is_gzip(_first_bytes(packed)) else packed
            if not (start := _first_bytes(stream)):
                raise (InputError if is_meant_as_table(file) else NotALogError)("the file is empty: export it again")
            sheets = format_of(start).read(stream)
            limits.check_columns(max(len(sheet.preamble.header.names) for sheet in sheets))
            yield sheets


def _first_bytes(stream: IO[bytes]) -> bytes:
    start = stream.read(32)
    stream.seek(0)
    return start


class _Gunzip(gzip.GzipFile):
    """A gzip file doesn't say truly how large it is unpacked, so the limits are checked on the way."""

    def read(self, size: int | None = -1) -> bytes:
        assert self.fileobj is not None
        pieces, left = [], size if size and size > 0 else limits.FILE_BYTES
        while left and (piece := super().read(min(left, 8 * limits.MB))):
            limits.check_packing(self.tell(), cast(IO[bytes], self.fileobj).tell())
            pieces.append(piece)
            left -= len(piece)
        return b"".join(pieces)
