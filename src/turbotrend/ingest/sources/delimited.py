"""Text tables: CSV and its relatives, in any usual encoding, with any usual separator and line end."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from typing import IO

import chardet
import numpy as np
import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.core.settings import ENCODINGS
from turbotrend.ingest import limits
from turbotrend.ingest.losses import Loss
from turbotrend.ingest.parsing.cells import COMMA, POINT
from turbotrend.ingest.parsing.header import Row
from turbotrend.ingest.problems import NotALogError, ReadAloneError
from turbotrend.ingest.sources.lines import are_of_one_width, mend_widths, without_cut_cell
from turbotrend.ingest.sources.separators import SEPARATORS, SPACES, TextTable, find_table, split_lines
from turbotrend.ingest.sources.sheet import Batch, Joinable, Sheet, Wanted, without_remarks

BATCH_BYTES = 8 * limits.MB
_HEAD_LINES = (12, limits.TITLE_ROWS + 12)  # lines to look at: few will do for nearly every file
_HEAD_BYTES = 65_536  # that show a file's encoding and its line ends
_SAMPLE_BYTES = 8192  # from the middle, that show what its rows are like
_END_OF_FILE = b"\x1a"  # as DOS marks it
_NUMBER, _TEXT = pl.Float64(), pl.String()
# A number's point, and not one of the two in a date such as 14.05.2026.
_has_point = re.compile(rb"\.\d(?<!\.\d\d\.\d)(?<!\.\d\.\d)\d*+(?!\.)").search


def read_text(stream: IO[bytes]) -> list[Sheet]:
    return [_find_body(stream).sheet]


def joinable_text(data: bytes) -> Joinable | None:
    """The file, ready to be joined; None if it has quotes or non-ASCII bytes, whose meaning depends on the rest."""
    body = _find_body(io.BytesIO(data))
    text = b"".join(body.mended_texts(every_row=False))
    if b'"' in text or not text.isascii() or not body.layout.polars_may_parse(text):
        return None
    return Joinable(body.layout, text, int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n"))), body.sheet)


def _find_body(stream: IO[bytes]) -> "_TextBody":
    chunks = _chunks(stream)
    first = next(chunks, b"")
    if not first or first.isspace():
        raise InputError("the file is empty: export it again")
    for count in _HEAD_LINES:
        head = _first_lines(first, count)
        lines = [line.decode(errors="replace").lstrip("\ufeff") for line in head]
        if table := find_table(lines, _data_lines(first, lines), whole=count == _HEAD_LINES[-1]):
            header_bytes = sum(map(len, head[: table.first_line]))
            return _TextBody(table, stream, header_bytes, chain([first], chunks))
    raise NotALogError("no table was found in it: it needs a row of column names, with rows of numbers below")


def split_by_each_separator(stream: IO[bytes]) -> Iterator[list[Row]]:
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
        if b"\r" in text and re.search(b"\r[^\n]", text[:_HEAD_BYTES]):
            text = re.sub(b"\r+\n?", b"\n", text)
        data = stream.read(BATCH_BYTES)
        limits.check_size(stream.tell(), limits.FILE_BYTES, "the file")
        end = text.rfind(b"\n") + 1
        limits.check_line(len(text) - end)
        text, rest = (text[:end], text[end:]) if data else (text.removesuffix(_END_OF_FILE), b"")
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
    head = data[:_HEAD_BYTES]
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
    start = len(text) // 2
    whole_lines = text[start : start + _SAMPLE_BYTES].decode(errors="replace").split("\n")[1:-1]
    middle = whole_lines[:3] or head[-3:]
    if len(text) < _SAMPLE_BYTES:  # its middle may still be title
        middle += text.decode(errors="replace").rstrip().split("\n")[-6:]
    return middle


@dataclass(frozen=True)
class _TextLayout:
    """How lines are written once they have been mended."""

    separator: str
    width: int
    decimal_comma: bool

    def polars_may_parse(self, text: bytes) -> bool:
        """Whether polars may be left to turn the cells into numbers."""
        # Among decimal commas, it would take every point for a decimal mark too, though it may part thousands.
        has_both_marks = self.decimal_comma and _has_point(text)
        has_comments = b"#" in text and (text.startswith(b"#") or b"\n#" in text)
        return not (has_both_marks or has_comments)

    def read(self, bodies: Sequence[bytes], wanted: Wanted) -> pl.DataFrame:
        if wanted.every_row or not wanted.numbers:  # among rows of text, each file's own header must be sought
            raise ReadAloneError
        return self.parse(b"".join(bodies), wanted)

    def parse(self, text: bytes, wanted: Wanted) -> pl.DataFrame:
        """Raises polars' `ComputeError` if a cell that is wanted as a number is not a plain one."""
        numbers, columns = set(wanted.numbers), wanted.columns
        return pl.read_csv(
            text,
            has_header=False,
            separator=self.separator,
            schema={str(place): _NUMBER if place in numbers else _TEXT for place in range(self.width)},
            columns=columns if len(columns) < self.width else None,
            decimal_comma=self.decimal_comma,
            encoding="utf8-lossy",
        )


@dataclass
class _TextBody:
    """The rows below the header."""

    table: TextTable
    stream: IO[bytes]
    header_bytes: int  # the bytes of the first chunk that come before the rows
    unread: Iterator[bytes] | None  # all the chunks, for the first reading: it need not fetch the first again
    losses: list[Loss] = field(default_factory=list)

    @property
    def sheet(self) -> Sheet:
        table, mark = self.table, COMMA if self.table.decimal_comma else POINT
        return Sheet(
            table.preamble, self.read, decimal_comma=table.separator == ";", assumed_mark=mark, losses=self.losses
        )

    @property
    def layout(self) -> _TextLayout:
        table = self.table
        return _TextLayout("\t" if table.separator in SPACES else table.separator, table.width, table.decimal_comma)

    def read(self, wanted: Wanted) -> Iterator[Batch]:
        return (self._parse(text, wanted) for text in self.mended_texts(wanted.every_row))

    def mended_texts(self, every_row: bool) -> Iterator[bytes]:
        """The rows' text batch by batch, in whole lines of one width."""
        self.losses.clear()
        chunks, self.unread = self.unread, None
        if chunks is None:
            self.stream.seek(0)
            chunks = _chunks(self.stream)
        text = next(chunks)[self.header_bytes :]
        if every_row:
            text = b"".join([text, *chunks])
        while text:
            yield self._mended(text, every_row)
            text = next(chunks, b"")

    def _mended(self, text: bytes, every_row: bool) -> bytes:
        separator = self.layout.separator
        if self.table.separator in SPACES:
            text = re.sub(rb"(?m)^[ \t]+|(?<![ \t\r])[ \t\r]+$", b"", text)
            text = re.sub(self.table.separator.encode(), separator.encode(), text)
        if not text.endswith(b"\n"):
            text = (text if every_row else without_cut_cell(text, separator, self.losses)) + b"\n"
        if b'"' in text:
            text = re.sub(b'(?m)(^|%b) +"' % re.escape(separator.encode()), rb'\1"', text) if b' "' in text else text
            text = text.replace(b'"', b"") if text.count(b'"') % 2 else text
        if not are_of_one_width(text, separator, self.table.width):
            text = mend_widths(text, separator, self.table, every_row, self.losses)
        return text

    def _parse(self, text: bytes, wanted: Wanted) -> Batch:
        if not text:
            return {place: pl.Series(dtype=pl.String) for place in wanted.columns}
        if wanted.numbers and self.layout.polars_may_parse(text):
            with suppress(pl.exceptions.ComputeError):
                return dict(zip(wanted.columns, self.layout.parse(text, wanted).get_columns(), strict=True))
        as_texts = Wanted((), (0, *wanted.columns))  # the first column shows the comments
        return without_remarks(self.layout.parse(text, as_texts), self.table.preamble.header, as_texts.columns)
