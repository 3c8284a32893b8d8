"""Parquet files."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import polars as pl

from turbotrend.ingest import limits
from turbotrend.ingest.parsing.header import Preamble, TableHeader
from turbotrend.ingest.sources.sheet import Batch, Joinable, Sheet, Wanted

BATCH_ROWS = 500_000
_TRAILER_BYTES = 8  # at the very end: the length of the footer, and then "PAR1"
# A file's footer is a Thrift structure that begins with its schema and its number of rows, and polars tells neither
# without a query. The number is the first 64-bit field (0x16), between the schema's end (0x00) and a list (0x19).
_ROW_COUNT = re.compile(rb"\x00\x16([\x80-\xff]{0,9}[\x00-\x7f])\x19")


def read_parquet(stream: IO[bytes]) -> list[Sheet]:
    # Given a file on disk, polars maps it and reads only what it needs.
    source = stream if isinstance(stream, io.BufferedReader) else io.BytesIO(stream.read(limits.FILE_BYTES))
    scan = pl.scan_parquet(source, parallel="none")
    names = tuple(scan.collect_schema())

    def read(wanted: Wanted) -> Iterator[Batch]:
        columns = wanted.columns
        some = scan.select(pl.nth(columns)) if len(columns) < len(names) else scan
        rows = some.head(BATCH_ROWS).collect()
        if rows.height < BATCH_ROWS:
            yield dict(zip(columns, rows.get_columns(), strict=True))
            return
        height = scan.select(pl.len()).collect().item()
        limits.check_values(height * len(columns))
        step = height if wanted.every_row else BATCH_ROWS
        for start in range(0, height, step):
            yield dict(zip(columns, some.slice(start, step).collect().get_columns(), strict=True))

    return [Sheet(Preamble(TableHeader(names)), read)]


@dataclass(frozen=True)
class _ParquetLayout:
    schema: bytes  # as written. Polars by itself would join files whose columns are in another order

    def read(self, bodies: Sequence[bytes], wanted: Wanted) -> pl.DataFrame:
        return pl.scan_parquet(list(bodies)).select(pl.nth(wanted.columns)).collect()


def joinable_parquet(data: bytes) -> Joinable | None:
    footer_bytes = int.from_bytes(data[-_TRAILER_BYTES : -len(b"PAR1")], "little")
    footer = max(len(data) - _TRAILER_BYTES - footer_bytes, 0)
    if not (found := _ROW_COUNT.search(data, footer)):
        return None
    # Seven bits to a byte, the lowest first, and the lowest of all is the sign.
    rows = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(found[1])) >> 1
    return Joinable(_ParquetLayout(data[footer : found.start()]), data, rows)
