"""Reading small files that are alike in one query. To start a query costs as much as to read a flight with it.

Each file is then judged by itself, and what comes of it never depends on the others.
"""

import io
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate

import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.core.stack import Stack, stacked
from turbotrend.ingest import limits
from turbotrend.ingest.parsing.numbers import holds_numbers
from turbotrend.ingest.parsing.shifts import suspect_rows
from turbotrend.ingest.problems import ReadAloneError, refusing_damage
from turbotrend.ingest.sources.files import File
from turbotrend.ingest.sources.formats import format_of, is_gzip, open_sheets
from turbotrend.ingest.sources.sheet import Batch, Joinable, Layout, Sheet, Wanted

SMALL_BYTES = 2 * limits.MB  # a larger file gains little
MOST_ROWS = 400_000  # of all the files that are opened together


def opened_together(files: Sequence[File]) -> list[File]:
    """The same files. Each that can share a query has its `sheet`, whose reading may raise `ReadAloneError`."""
    alike: dict[Layout, dict[int, Joinable]] = defaultdict(dict)
    room = MOST_ROWS
    for number, file in enumerate(files):
        if (joinable := _as_joinable(file)) and 0 < joinable.rows <= room:
            alike[joinable.layout][number] = joinable
            room -= joinable.rows
    opened = list(files)
    for members in alike.values():
        query, first = _SharedQuery(list(members.values())), min(members)
        with suppress(InputError):
            shared_sheet = members[first].sheet or _sheet_in(files[first], members[first].body)
            for member, (number, joinable) in enumerate(members.items()):
                sheet = replace(joinable.sheet or shared_sheet, read=partial(query.read, member))
                opened[number] = replace(files[number], sheet=sheet)
    return opened


def _as_joinable(file: File) -> Joinable | None:
    """The file, if it can be read with others. Whatever is wrong with it is said when it is read alone."""
    if isinstance(file.content, pl.DataFrame) or file.size > SMALL_BYTES:
        return None
    with suppress(InputError), refusing_damage(), file.content() as stream:
        data = stream.read(file.size + 1)
        if len(data) == file.size and not is_gzip(data) and (as_joinable := format_of(data).as_joinable):
            return as_joinable(data)
    return None


def _sheet_in(file: File, data: bytes) -> Sheet:
    """The sheet in the very bytes that are joined, whatever has become of the file since they were read."""
    with open_sheets(replace(file, content=partial(io.BytesIO, data))) as sheets:
        return sheets[0]


class _JoinedColumns:
    """The wanted columns of several files, one below another."""

    def __init__(self, rows: pl.DataFrame, wanted: Wanted) -> None:
        self.cells = dict(zip(wanted.columns, rows.get_columns(), strict=True))
        self.numbers: Stack[int] | None = None
        self.suspect_rows: dict[int, list[int]] = {}  # by the width of a file's header
        numbers = [self.cells[place] for place in wanted.numbers]
        if numbers and all(map(holds_numbers, numbers)):
            floats = pl.DataFrame([column.cast(pl.Float64) for column in numbers])
            self.numbers = Stack(wanted.numbers, floats.to_numpy(order="fortran").T)


class FileBatch(Mapping[int, pl.Series]):
    """A batch that holds all of one file's rows, among the columns of several."""

    def __init__(self, joined: _JoinedColumns, first: int, end: int) -> None:
        self._joined, self._first, self._end = joined, first, end

    def __getitem__(self, place: int) -> pl.Series:
        return self._joined.cells[place].slice(self._first, self._end - self._first)

    def __iter__(self) -> Iterator[int]:
        return iter(self._joined.cells)

    def __len__(self) -> int:
        return len(self._joined.cells)

    def numbers(self) -> Stack[int] | None:
        """A copy of the columns that were wanted as numbers, by place, unless one of them came as text."""
        numbers = self._joined.numbers
        return numbers and Stack(numbers, stacked(numbers, slice(self._first, self._end)).copy())

    def may_be_shifted(self, width: int) -> bool:
        """Whether its `numbers` may move into other columns, of `width` in all. All the files are searched at once."""
        joined = self._joined
        if width not in joined.suspect_rows:
            assert joined.numbers
            joined.suspect_rows[width] = suspect_rows(joined.numbers, width).tolist()
        suspects = joined.suspect_rows[width]
        last_row = self._end - 1  # a leap from this one is into another file, and means nothing
        return bisect_left(suspects, self._first) < bisect_left(suspects, last_row)


class _SharedQuery:
    """Files of one layout. The first to want some columns has them read for all."""

    def __init__(self, files: Sequence[Joinable]) -> None:
        self._layout, self._bodies = files[0].layout, [file.body for file in files]
        self._first_rows = [0, *accumulate(file.rows for file in files)]
        self._results: dict[Wanted, _JoinedColumns | None] = {}

    def read(self, member: int, wanted: Wanted) -> Iterator[Batch]:
        """The rows of the file that has this number among the members."""
        wanted = Wanted(tuple(wanted.numbers), tuple(wanted.texts), wanted.every_row)
        if wanted not in self._results:
            self._results[wanted] = self._run(wanted)
        if (joined := self._results[wanted]) is None:
            raise ReadAloneError
        yield FileBatch(joined, self._first_rows[member], self._first_rows[member + 1])

    def _run(self, wanted: Wanted) -> _JoinedColumns | None:
        with suppress(InputError, ReadAloneError), refusing_damage():
            rows = self._layout.read(self._bodies, wanted)
            return _JoinedColumns(rows, wanted) if rows.height == self._first_rows[-1] else None
        return None
