"""Reading small files that are alike in one query. To start a query costs as much as to read a flight with it.

Only the fetching is shared. Each file is then judged by itself, as if it had been read alone.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate

import polars as pl

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.errors import InputError
from turbotrend.core.stack import Stack, stacked
from turbotrend.ingest import limits
from turbotrend.ingest.parsing.numbers import holds_numbers
from turbotrend.ingest.problems import ReadAloneError, refusing_damage
from turbotrend.ingest.sources.files import File
from turbotrend.ingest.sources.formats import format_of, is_gzip, open_sheets
from turbotrend.ingest.sources.sheet import Batch, Joinable, Layout, Sheet, Wanted

RowSearch = Callable[
    [Mapping[int, Floats], int], Ints
]  # from numbers by place, and the table's width, to rows in order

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
            usual = members[first].sheet or _sheet_in(files[first])
            for turn, (number, joinable) in enumerate(members.items()):
                sheet = replace(joinable.sheet or usual, read=partial(query.read, turn))
                opened[number] = replace(files[number], sheet=sheet)
    return opened


def _as_joinable(file: File) -> Joinable | None:
    """Whatever is wrong with a file is said when it is read alone."""
    if isinstance(file.content, pl.DataFrame) or file.size > SMALL_BYTES:
        return None
    with suppress(InputError), refusing_damage(), file.content() as stream:
        data = stream.read(file.size + 1)
        if len(data) == file.size and not is_gzip(data) and (as_joinable := format_of(data).as_joinable):
            return as_joinable(data)
    return None


def _sheet_in(file: File) -> Sheet:
    with open_sheets(file) as sheets:
        return sheets[0]


class _JoinedColumns:
    """The wanted columns of several files, one below another."""

    def __init__(self, rows: pl.DataFrame, wanted: Wanted) -> None:
        self.cells = dict(zip(wanted.columns, rows.get_columns(), strict=True))
        self.numbers: Stack[int] | None = None
        self.found: dict[RowSearch, list[int]] = {}
        numbers = [self.cells[place] for place in wanted.numbers]
        if numbers and all(map(holds_numbers, numbers)):
            floats = pl.DataFrame([column.cast(pl.Float64) for column in numbers])
            self.numbers = Stack(wanted.numbers, floats.to_numpy(order="fortran").T)


class Part(Mapping[int, pl.Series]):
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

    def has_step_among(self, search: RowSearch, width: int) -> bool:
        """Whether the search, which is made once for all the files, finds a row of this one other than its last."""
        joined = self._joined
        assert joined.numbers
        if search not in joined.found:
            joined.found[search] = search(joined.numbers, width).tolist()
        return bisect_left(joined.found[search], self._first) < bisect_left(joined.found[search], self._end - 1)


class _SharedQuery:
    """Files of one layout. The first to want some columns has them read for all."""

    def __init__(self, files: Sequence[Joinable]) -> None:
        self._files, self._edges = files, [0, *accumulate(file.rows for file in files)]
        self._tables: dict[Wanted, _JoinedColumns | None] = {}

    def read(self, turn: int, wanted: Wanted) -> Iterator[Batch]:
        wanted = Wanted(tuple(wanted.numbers), tuple(wanted.texts), wanted.every_row)
        if wanted not in self._tables:
            self._tables[wanted] = self._table(wanted)
        if (table := self._tables[wanted]) is None:
            raise ReadAloneError
        yield Part(table, self._edges[turn], self._edges[turn + 1])

    def _table(self, wanted: Wanted) -> _JoinedColumns | None:
        with suppress(InputError, ReadAloneError), refusing_damage():
            rows = self._files[0].layout.read([file.body for file in self._files], wanted)
            return _JoinedColumns(rows, wanted) if rows.height == self._edges[-1] else None
        return None
