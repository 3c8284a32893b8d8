"""Text tables: CSV and its relatives, in any usual encoding, with any usual separator and line end."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import IO

import chardet
import numpy as np
import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.core.settings import ENCODINGS
from turbotrend.ingest import limits
from turbotrend.ingest.parsing.cells import is_value, shows_decimal_comma
from turbotrend.ingest.parsing.header import Preamble, Row, find_preamble
from turbotrend.ingest.problems import NotALogError
from turbotrend.ingest.sources.lines import even_lines, without_cut_cell
from turbotrend.ingest.sources.sheet import Batch, Sheet, Wanted, without_remarks

BATCH_BYTES = 8 * limits.MB
# A comma comes after the others, since it is also found inside names and numbers.
_SEPARATORS = ("\t", ";", "|", ",")
_SPACES = (r"[ \t]{2,}|\t", r"[ \t]+")  # columns lined up with spaces, with or without single ones inside cells
_GLANCE = (12, limits.TITLE_ROWS + 12)  # lines to look at: few will do for nearly every file


def read_text(stream: IO[bytes]) -> list[Sheet]:
    chunks = _chunks(stream)
    first = next(chunks, b"")
    if not first or first.isspace():
        raise InputError("the file is empty")
    for count in _GLANCE:
        lines = _first_lines(first, count)
        if found := _find_table(lines, first, whole=count == _GLANCE[-1]):
            table, start = found
            table.chunks, table.first = chunks, first[sum(map(len, lines[:start])) :]
            return [Sheet(table.preamble, table.read, decimal_comma=table.separator == ";", notes=table.notes)]
    raise NotALogError("no table was found in it: it needs a row of column names, with rows of numbers below")


def split_every_way(stream: IO[bytes]) -> Iterator[list[Row]]:
    """All the rows, by each separator in turn. It is for a small table of words, which has no numbers to go by."""
    lines = [line + "\n" for line in b"".join(_chunks(stream)).decode(errors="replace").lstrip("\ufeff").split("\n")]
    return (_split(lines, separator)[0] for separator in (*_SEPARATORS, _SPACES[0]))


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
        if len(text) - end > limits.LINE_BYTES:
            raise NotALogError(f"a line of it is over the limit of {limits.LINE_BYTES // limits.MB} MB")
        text, rest = (text[:end], text[end:]) if data else (text.removesuffix(b"\x1a"), b"")
        if text:
            yield text


def encoding_of(head: bytes) -> str:
    """The encoding of the text that starts with these bytes."""
    encoding = _encoding(_telling_part(head))
    if encoding is None:
        raise NotALogError("it is not text, Parquet or a workbook: export it as CSV")
    return encoding


def _telling_part(data: bytes) -> bytes:
    """Numbers and English words are the same in every 8-bit encoding, and would only outvote the few that are not."""
    head = data[:65536]
    if b"\0" in head[:16]:  # two bytes a letter, or not text at all
        return head[:4096].partition(bytes(4))[0]
    head = head[:1024] if head[1024:].isascii() and head[1020:1024].isascii() else head
    return b"" if head.isascii() else b" ".join(w for w in re.findall(rb"[A-Za-z\x80-\xff]+", head) if not w.isascii())


@lru_cache(maxsize=64)
def _encoding(sample: bytes) -> str | None:
    return chardet.detect(sample, include_encodings=ENCODINGS)["encoding"]


def _first_lines(text: bytes, count: int) -> list[bytes]:
    lines = [line[0] for line in islice(re.finditer(b"[^\n]*\n|[^\n]+", text), count)]
    if max(map(len, lines)) > limits.LINE_BYTES:
        raise NotALogError(f"a line of it is over the limit of {limits.LINE_BYTES // limits.MB} MB")
    return lines


def _split(lines: Sequence[str], separator: str) -> tuple[list[Row], list[int]]:
    """The rows in some lines, and the line on which each starts."""
    if separator in _SPACES:
        lines, separator = [re.sub(separator, "\t", line.strip()) for line in lines], "\t"
    if not any('"' in line for line in lines):
        return [line.rstrip("\r\n").split(separator) for line in lines], list(range(len(lines)))
    reader = csv.reader((line.replace("\r", "") for line in lines), delimiter=separator, skipinitialspace=True)
    ends, rows = [0], list[Row]()
    for row in reader:
        rows.append(row or [""])
        ends.append(reader.line_num)
    return rows, ends


def _find_table(head: list[bytes], text: bytes, whole: bool) -> "tuple[_Table, int] | None":
    """The table, and its first line of data. Unless `whole`, the head may be all title: then there is none."""
    lines = [line.decode(errors="replace").lstrip("\ufeff") for line in head]
    # Lines from the middle show what the data is like, whatever stands above and below it.
    middle = text[len(text) // 2 :][:8192].decode(errors="replace").split("\n")[1:-1][:3] or lines[-3:]
    if len(text) < 8192:
        middle += text.decode(errors="replace").rstrip().split("\n")[-6:]
    numeric = [line for line in middle if re.search(r"\d", line)]
    for separator in (*_SEPARATORS, *_SPACES, "\x1f"):  # the last parts nothing: a table of one column
        if separator in _SEPARATORS and not any(separator in line for line in numeric):
            continue
        rows, starts = _split(lines, separator)
        limits.check_columns(max(map(len, rows)))
        sample = [row for row in _split(numeric, separator)[0] if any(map(is_value, row))]
        if separator != "\x1f" and not any(len(row) > 1 for row in sample):
            continue
        preamble = find_preamble(rows, sample[:2] if len(text) >= 8192 else sample, whole)
        if preamble is None or (not whole and preamble.first_row > _GLANCE[0] // 2):
            if whole or separator in _SPACES:
                continue
            return None
        body = [row for row in rows[preamble.first_row :][:8] if any(map(is_value, row))] + sample
        if table := _fitted(preamble, body, separator):
            return table, starts[preamble.first_row]
    return None


def _fitted(preamble: Preamble, body: list[Row], separator: str) -> "_Table | None":
    """The table, if the rows are as wide as the header."""
    names = preamble.header.names
    width = max(len(names), Counter(map(len, body)).most_common(1)[0][0])
    overfull = sum(any(cell.strip() for cell in row[len(names) :]) for row in body)
    if separator in _SPACES and sum(len(row) == len(names) for row in body) * 2 <= len(body):
        return None
    if overfull * 2 > len(body):
        raise InputError(
            f"its rows have {width} cells under {len(names)} names: name every column, and if the numbers have "
            "decimal commas, separate the columns with semicolons"
        )
    if separator == "\x1f" and not all(is_value(row[0]) for row in body):
        return None
    cells = [cell for row in body for cell in row if "," in cell] if separator != "," else []
    commas = shows_decimal_comma(cells)
    return _Table(preamble, separator, width, commas)


@dataclass
class _Table:
    preamble: Preamble
    separator: str
    width: int
    decimal_comma: bool
    first: bytes = b""
    chunks: Iterator[bytes] = field(default_factory=lambda: iter(()))
    notes: list[str] = field(default_factory=list)

    def read(self, wanted: Wanted) -> Iterator[Batch]:
        text, self.first = self.first, b""
        if wanted.every_row:
            text = b"".join([text, *self.chunks])
        while text:
            yield self._parse(text, wanted)
            text = next(self.chunks, b"")

    def _parse(self, text: bytes, wanted: Wanted) -> Batch:
        separator = self.separator
        if separator in _SPACES:
            text = re.sub(separator.encode(), b"\t", re.sub(rb"(?m)^[ \t]+|(?<![ \t\r])[ \t\r]+$", b"", text))
            separator = "\t"
        if not text.endswith(b"\n"):
            text = (text if wanted.every_row else without_cut_cell(text, separator, self.notes)) + b"\n"
        if b'"' in text:
            text = re.sub(b'(?m)(^|%b) +"' % re.escape(separator.encode()), rb'\1"', text) if b' "' in text else text
            text = text.replace(b'"', b"") if text.count(b'"') % 2 else text
        codes = np.frombuffer(text, np.uint8)
        if np.count_nonzero(codes == ord(separator)) != np.count_nonzero(codes == 10) * (self.width - 1):
            text = even_lines(
                text, separator, self.width, len(self.preamble.header.names), wanted.every_row, self.notes
            )
        columns = wanted.columns
        if not text:
            return {place: pl.Series(dtype=pl.String) for place in columns}
        # With decimal commas, polars would read 1.234 as a fraction too, where it is more likely a thousand and more.
        has_thousands = self.decimal_comma and re.search(rb"\.\d{3}(?![\d.])", text)
        has_comments = b"#" in text and (text.startswith(b"#") or b"\n#" in text)
        if not (has_thousands or has_comments):
            try:
                rows = self._read_csv(text, separator, columns, set(wanted.numbers))
                return dict(zip(columns, rows.get_columns(), strict=True))
            except pl.exceptions.ComputeError:
                pass  # some cell is not a plain number
        columns = sorted({0, *columns})
        return without_remarks(self._read_csv(text, separator, columns, set()), self.preamble.header, columns)

    def _read_csv(self, text: bytes, separator: str, columns: list[int], numbers: set[int]) -> pl.DataFrame:
        return pl.read_csv(
            text,
            has_header=False,
            separator=separator,
            schema={str(place): _NUMBER if place in numbers else _TEXT for place in range(self.width)},
            columns=columns if len(columns) < self.width else None,
            decimal_comma=self.decimal_comma,
            encoding="utf8-lossy",
        )


_NUMBER, _TEXT = pl.Float64(), pl.String()
