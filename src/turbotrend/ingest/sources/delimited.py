"""Text tables: CSV and its relatives, in any usual encoding, with any usual separator and line end."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from typing import IO

import chardet
import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.core.settings import ENCODINGS
from turbotrend.ingest import limits
from turbotrend.ingest.losses import Loss
from turbotrend.ingest.parsing.cells import COMMA, POINT
from turbotrend.ingest.parsing.header import Row
from turbotrend.ingest.problems import NotALogError
from turbotrend.ingest.sources.lines import are_even, even_lines, without_cut_cell
from turbotrend.ingest.sources.separators import SEPARATORS, SPACES, TextTable, find_table, split_lines
from turbotrend.ingest.sources.sheet import Batch, Sheet, Wanted, without_remarks

BATCH_BYTES = 8 * limits.MB
_HEAD_LINES = (12, limits.TITLE_ROWS + 12)  # lines to look at: few will do for nearly every file
_NUMBER, _TEXT = pl.Float64(), pl.String()
# A number's point, and not one of the two in a date such as 14.05.2026.
_has_point = re.compile(rb"\.\d(?<!\.\d\d\.\d)(?<!\.\d\.\d)\d*+(?!\.)").search


def read_text(stream: IO[bytes]) -> list[Sheet]:
    chunks = _chunks(stream)
    first = next(chunks, b"")
    if not first or first.isspace():
        raise InputError("the file is empty: export it again")
    for count in _HEAD_LINES:
        head = _first_lines(first, count)
        lines = [line.decode(errors="replace").lstrip("\ufeff") for line in head]
        if table := find_table(lines, _data_lines(first, lines), whole=count == _HEAD_LINES[-1]):
            above = sum(map(len, head[: table.first_line]))
            body = _TextBody(table, stream, above, chain([first], chunks))
            mark = COMMA if table.decimal_comma else POINT
            return [
                Sheet(
                    table.preamble, body.read, decimal_comma=table.separator == ";", typed_mark=mark, losses=body.losses
                )
            ]
    raise NotALogError("no table was found in it: it needs a row of column names, with rows of numbers below")


def split_every_way(stream: IO[bytes]) -> Iterator[list[Row]]:
    """All the rows, by each separator in turn. It is for a small table of words, which has no numbers to go by."""
    lines = [line + "\n" for line in b"".join(_chunks(stream)).decode(errors="replace").lstrip("\ufeff").split("\n")]
    return (split_lines(lines, separator)[0] for separator in (*SEPARATORS, SPACES[0]))


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """The file as UTF-8, in whole lines that end in a line feed, but for the last."""
    data = stream.read(BATCH_BYTES)
    encoding = encoding_of(data)
    decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
    rest = b""
    while data:
        text = rest + (data if encoding == "utf-8" else decoder.decode(data).encode(errors="replace"))
        if b"\0" in text:  # a few are padding; a long run is a sector that was never written
            text = re.sub(b"\0{16,}", b"\n", text).replace(b"\0", b"")
        if b"\r" in text and re.search(b"\r[^\n]", text[:65536]):
            text = re.sub(b"\r+\n?", b"\n", text)
        data = stream.read(BATCH_BYTES)
        limits.check_size(stream.tell(), limits.FILE_BYTES, "the file")
        end = text.rfind(b"\n") + 1
        limits.check_line(len(text) - end)
        text, rest = (text[:end], text[end:]) if data else (text.removesuffix(b"\x1a"), b"")
        if text:
            yield text


def encoding_of(head: bytes) -> str:
    """The encoding of the text that starts with these bytes."""
    encoding = _encoding(_non_ascii_words(head))
    if encoding is None:
        raise NotALogError("it is not text, Parquet or a workbook: export it as CSV")
    return encoding


def _non_ascii_words(data: bytes) -> bytes:
    """Numbers and English words are the same in every 8-bit encoding, and would only outvote the few that are not."""
    head = data[:65536]
    if b"\0" in head[:16]:  # two bytes a letter, or not text at all
        return head[:4096].partition(bytes(4))[0]
    head = head[:1024] if head[1024:].isascii() and head[1020:1024].isascii() else head
    words = () if head.isascii() else re.findall(rb"[A-Za-z\x80-\xff]+", head)
    # Each is closed, or the last could pass for a letter of UTF-8 that is cut short. Only the head's end may be.
    return b"".join(word + b" " * (not head.endswith(word)) for word in words if not word.isascii())


@lru_cache(maxsize=64)
def _encoding(sample: bytes) -> str | None:
    return chardet.detect(sample, include_encodings=ENCODINGS)["encoding"]


def _first_lines(text: bytes, count: int) -> list[bytes]:
    lines = [line[0] for line in islice(re.finditer(b"[^\n]*\n|[^\n]+", text), count)]
    limits.check_line(max(map(len, lines)))
    return lines


def _data_lines(text: bytes, head: list[str]) -> list[str]:
    """Lines from the middle, which show what the data is like whatever stands above and below it."""
    middle = text[len(text) // 2 :][:8192].decode(errors="replace").split("\n")[1:-1][:3] or head[-3:]
    if len(text) < 8192:  # its middle may still be title
        middle += text.decode(errors="replace").rstrip().split("\n")[-6:]
    return middle


@dataclass
class _TextBody:
    """The rows below the header."""

    table: TextTable
    stream: IO[bytes]
    above: int  # the bytes of the first chunk that come before the rows
    unread: Iterator[bytes] | None  # all the chunks, for the first reading: it need not fetch the first again
    losses: list[Loss] = field(default_factory=list)

    def read(self, wanted: Wanted) -> Iterator[Batch]:
        self.losses.clear()
        chunks, self.unread = self.unread, None
        if chunks is None:
            self.stream.seek(0)
            chunks = _chunks(self.stream)
        text = next(chunks)[self.above :]
        if wanted.every_row:
            text = b"".join([text, *chunks])
        while text:
            yield self._parse(text, wanted)
            text = next(chunks, b"")

    def _parse(self, text: bytes, wanted: Wanted) -> Batch:
        separator = self.table.separator
        if separator in SPACES:
            text = re.sub(separator.encode(), b"\t", re.sub(rb"(?m)^[ \t]+|(?<![ \t\r])[ \t\r]+$", b"", text))
            separator = "\t"
        if not text.endswith(b"\n"):
            text = (text if wanted.every_row else without_cut_cell(text, separator, self.losses)) + b"\n"
        if b'"' in text:
            text = re.sub(b'(?m)(^|%b) +"' % re.escape(separator.encode()), rb'\1"', text) if b' "' in text else text
            text = text.replace(b'"', b"") if text.count(b'"') % 2 else text
        if not are_even(text, separator, self.table.width):
            text = even_lines(text, separator, self.table, wanted.every_row, self.losses)
        columns = wanted.columns
        if not text:
            return {place: pl.Series(dtype=pl.String) for place in columns}
        # Among decimal commas, polars would take every point for a decimal mark too, though it may part thousands.
        has_both_marks = self.table.decimal_comma and _has_point(text)
        has_comments = b"#" in text and (text.startswith(b"#") or b"\n#" in text)
        if wanted.numbers and not (has_both_marks or has_comments):
            try:
                rows = self._read_csv(text, separator, columns, set(wanted.numbers))
                return dict(zip(columns, rows.get_columns(), strict=True))
            except pl.exceptions.ComputeError:
                pass  # some cell is not a plain number
        columns = sorted({0, *columns})
        return without_remarks(self._read_csv(text, separator, columns, set()), self.table.preamble.header, columns)

    def _read_csv(self, text: bytes, separator: str, columns: list[int], numbers: set[int]) -> pl.DataFrame:
        return pl.read_csv(
            text,
            has_header=False,
            separator=separator,
            schema={str(place): _NUMBER if place in numbers else _TEXT for place in range(self.table.width)},
            columns=columns if len(columns) < self.table.width else None,
            decimal_comma=self.table.decimal_comma,
            encoding="utf8-lossy",
        )
