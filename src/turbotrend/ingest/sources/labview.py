"""LabVIEW measurement files, `.lvm`: lines of tags, and then segments, each with tags of its own and rows of values.

A segment's rows need not give their time: it is then `X0` + row · `Delta_X`, from the segment's `Date` and `Time`.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import IO, NamedTuple

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.ingest import limits
from turbotrend.ingest.parsing.header import Preamble, TableHeader
from turbotrend.ingest.parsing.numbers import stripped
from turbotrend.ingest.sources.delimited import encoding_of
from turbotrend.ingest.sources.sheet import Batch, Sheet, Wanted

MOST_BYTES = 200 * limits.MB  # it is read whole
X, COMMENT = "X_Value", "Comment"
EPOCH, SINCE_EPOCH_S = datetime(1904, 1, 1), 1e9  # a larger X is LabVIEW's own count of seconds
_SPECIAL_BLOCK = re.compile(r"^\*\*\*Start_Special\*\*\*.*?^\*\*\*End_Special\*\*\*[^\n]*", re.MULTILINE | re.DOTALL)
_ESCAPED = re.compile(r"\\(09|0A|0D|2C|5C)", re.IGNORECASE)

Tags = dict[str, list[str]]  # a value for each column after the first


class _Segment(NamedTuple):
    names: list[str]  # of every column
    tags: Tags
    rows: int


def read_labview(stream: IO[bytes]) -> list[Sheet]:
    data = limits.read_whole(stream, MOST_BYTES, "the LabVIEW file")
    text = _SPECIAL_BLOCK.sub("", data.decode(encoding_of(data[: limits.MB]), errors="replace"))
    separator = "," if re.search(r"^Separator\WComma", text[:4096], re.MULTILINE) else "\t"
    segments, lines = _split_segments(pl.Series(text.splitlines(), dtype=pl.String), separator)
    first = segments[0]
    if any(segment.names != first.names for segment in segments):
        raise InputError("its segments hold different channels: save each by itself")
    limits.check_columns(len(first.names))
    limits.check_values(len(lines) * len(first.names))
    cells = lines.str.split_exact(separator, len(first.names) - 1).struct.unnest()
    places = [place for place, name in enumerate(first.names) if name not in (X, COMMENT, "")]
    if len({_tag(first.tags, "Delta_X", place) for place in places} - {""}) > 1:
        raise InputError("its channels were recorded at different rates: save each rate by itself")

    x = _x_values(segments, _numbers(cells.to_series(0)).cast(pl.Float64, strict=False).to_numpy())
    columns = [_x_column(x, first), *(_numbers(cells.to_series(place)) for place in places)]
    names = (columns[0].name, *(first.names[place] for place in places))
    is_in_seconds = columns[0].name != X and columns[0].dtype.is_float()
    units = ("s" if is_in_seconds else "", *(_tag(first.tags, "Y_Unit_Label", place) for place in places))

    def read(wanted: Wanted) -> Iterator[Batch]:
        yield {place: columns[place].alias(names[place]) for place in wanted.columns}

    return [Sheet(Preamble(TableHeader(names, units)), read)]


def _split_segments(lines: pl.Series, separator: str) -> tuple[list[_Segment], pl.Series]:
    """The segments that have rows, and all their rows. A tag holds until a later one takes its place."""
    lines = lines.filter(lines.str.strip_chars(f"{separator} ") != "")
    is_tag = lines.str.contains(r"^[A-Za-z*\ufeff]")
    places = is_tag.arg_true().to_list()
    segments, tags = [], Tags()
    for place, end, line in zip(places, [*places[1:], len(lines)], lines.filter(is_tag), strict=True):
        cells = [_ESCAPED.sub(lambda found: chr(int(found[1], 16)), cell).strip() for cell in line.split(separator)]
        if cells[0] != X:
            tags = tags | {cells[0]: cells[1:]}
        elif end > place + 1:
            segments.append(_Segment(cells, tags, end - place - 1))
    if not segments or sum(segment.rows for segment in segments) != len(lines) - len(places):
        raise InputError(f"it has no rows of values, or has some that stand under no row that begins with {X}")
    return segments, lines.filter(~is_tag)


def _tag(tags: Tags, name: str, column: int = 1) -> str:
    return next(iter(tags.get(name, [])[column - 1 :]), "")


def _numbers(cells: pl.Series) -> pl.Series:
    """The cells as numbers, or as they are, for the usual reader to name the wrong one. No mark parts thousands."""
    cells = stripped(cells)
    numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return numbers if numbers.null_count() == cells.null_count() else cells


def _number(tags: Tags, name: str, default: float) -> float:
    with suppress(ValueError):
        return float(_tag(tags, name).replace(",", "."))
    return default


def _segment_start(tags: Tags) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(f"{_tag(tags, 'Date').replace('/', '-')}T{_tag(tags, 'Time')}")
    return None


def _x_values(segments: list[_Segment], written: Floats) -> Floats:
    """X from the first segment's start. A segment that counts afresh is placed by its own start, or else follows on."""
    parts: list[Floats] = []
    begun = _segment_start(segments[0].tags)
    for segment, own in zip(segments, np.split(written, np.cumsum([each.rows for each in segments])), strict=False):
        step = _number(segment.tags, "Delta_X", 1.0)
        x = _number(segment.tags, "X0", 0.0) + step * np.arange(segment.rows) if np.isnan(own).all() else own
        if parts and x[0] <= parts[-1][-1]:
            start = _segment_start(segment.tags)
            by_start = (start - begun).total_seconds() + x[0] if start and begun else -np.inf
            x = x - x[0] + (by_start if by_start > parts[-1][-1] else parts[-1][-1] + step)
        parts.append(x)
    return np.concatenate(parts)


def _x_column(x: Floats, first: _Segment) -> pl.Series:
    """The first column. It holds dates if X is time and the file gives its start."""
    if _tag(first.tags, "X_Dimension") not in ("Time", "") or "Time" in first.names:
        return pl.Series(X, x, nan_to_null=True)
    start = EPOCH if x[0] > SINCE_EPOCH_S else _segment_start(first.tags)
    if start is None or not np.nanmax(np.abs(x)) < timedelta(days=365 * 300).total_seconds():
        return pl.Series("Time", x, nan_to_null=True)
    passed = pl.Series("Time", (1e6 * x).round(), nan_to_null=True).cast(pl.Int64).cast(pl.Duration("us"))
    return (passed + start).alias("Time")
