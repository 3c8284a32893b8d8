"""From the lines of a stream, CSV or JSON, to rows in canonical units."""

import csv
import json
import math
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import compress, groupby, zip_longest
from typing import Any, NamedTuple, Self

from turbotrend.core.channels import Signal
from turbotrend.core.errors import InputError
from turbotrend.core.log import Source, UnreadColumn
from turbotrend.ingest.identity.stream_tails import TailCheck
from turbotrend.ingest.options import Options
from turbotrend.ingest.parsing.cells import COMMA, POINT, is_value, unambiguous
from turbotrend.ingest.parsing.header import Preamble, Row, TableHeader, is_comment
from turbotrend.ingest.problems import DateOrderError, NotALogError, ShiftedRowsError, of_a_stream
from turbotrend.ingest.sources.lines import LINES_TO_JUDGE_BY, cut_last_cell
from turbotrend.ingest.sources.separators import SEPARATORS, TextTable, find_table
from turbotrend.ingest.stream import RowReader, Rows
from turbotrend.live.aircraft_model import AircraftModel

HEADER_LINES = 40  # a title, the names and their units
MOST_KEYS = 1000  # of JSON rows
TRIAL_ROWS = 10  # until it has had so many rows, a new header may be a stray from another sender
_DATES_S = (-6e10, 2.5e11)  # the years 68 to 9892, which leaves room in a datetime for a flight

_SEPARATOR = f"[{''.join(SEPARATORS)}]"
# A row of CSV begins with a time or a number, or else has a number between two separators.
_is_row = re.compile(rf'^[\s"]*\d|^[^#].*?{_SEPARATOR}[\s"]*[-+]?\d+([.,]\d+)?[\s"]*{_SEPARATOR}').match
_is_json = re.compile(r"\s*(\{|\[\s*[{\]])").match
_split_anyhow = re.compile(rf"{_SEPARATOR}| {{2,}}").split  # for a line whose table is not known


# Called with the error, and with whether the rows that follow can no longer go under the earlier header.
OnUnusable = Callable[[InputError, bool], None]


class UnendedLine(str):
    """A source's last line, which had no line end, and so may stop in the middle of a number."""


@dataclass(frozen=True)
class StreamHeader:
    """What a stream's header says."""

    text: str  # its lines; for JSON rows, their keys with tabs between
    signals: tuple[Signal, ...]
    sources: tuple[Source | None, ...]
    unread: tuple[UnreadColumn, ...] = ()


class _OpenTable(NamedTuple):
    header: StreamHeader
    table: TextTable
    reader: RowReader
    tails: TailCheck | None
    recent: deque[str]  # the last few rows of CSV


class Decoder:
    """A header may come again, or change, as when several files are sent one after another.

    Args:
        learned: The sources of the logs that the baseline was learned from.
        earlier: The header of an earlier run, for a source that carries on without one.
        refuse: Told of each line that is neither a row nor a header.
        notice: Told of values that are missing or in doubt because a stream can't be read ahead.
        aircraft: If given, rows that name another aircraft are passed over, and `notice` is told.
        unusable: For a source that must not be stopped, and may carry strays from other senders. It is told of what
            would be raised, and of whether the rows that follow can no longer go under the earlier header.
        latest: When the last log that was learned from began.
    """

    def __init__(
        self,
        options: Options,
        learned: Mapping[Signal, Source],
        earlier: StreamHeader | None,
        refuse: Callable[[str], None],
        notice: Callable[[str], None],
        aircraft: str | None = None,
        unusable: OnUnusable | None = None,
        latest: datetime | None = None,
    ) -> None:
        self._aircraft, self._unusable, self._latest = aircraft, unusable, latest
        self.foreign = 0  # rows of other aircraft
        self._options, self._learned, self._refuse, self._notice = options, learned, refuse, notice
        self._earlier_text = earlier.text if earlier else ""
        self._waiting: deque[str] = deque(maxlen=HEADER_LINES)  # the lines of words since the last row
        self._current: _OpenTable | None = None
        self._keys: list[str] = []  # of JSON rows
        self._former: _OpenTable | None = None  # of CSV, to go back to if the current one is a stray
        self._rows_read = 0  # under the current one
        self._reported_shifted = ""  # the header whose rows were last said not to fit it
        self._refused_in_a_row = 0  # rows that don't fit the header that is waiting

    @classmethod
    def for_model(
        cls,
        model: AircraftModel,
        earlier: StreamHeader | None,
        refuse: Callable[[str], None],
        notice: Callable[[str], None],
        unusable: OnUnusable | None = None,
    ) -> Self:
        options, view = Options.of(model.profile, model.mapping), model.monitor().view
        return cls(
            options, view.sources, earlier, refuse, notice, model.aircraft, unusable, view.latest_flight.log_start
        )

    def decode(self, lines: Iterable[str]) -> Iterator[tuple[StreamHeader, Rows]]:
        if not self._unusable:
            yield from self._decode(lines)
            return
        lines, waiting = list(lines), self._waiting.copy()
        headers = self._current, self._former, self._keys, self._earlier_text, self._rows_read
        try:
            decoded = list(self._decode(lines))
        except Exception as error:  # whatever it is, it must cost only its own line
            self._current, self._former, self._keys, self._earlier_text, self._rows_read = headers
            self._waiting = waiting
            if len(lines) > 1:
                decoded = [batch for line in lines for batch in self.decode([line])]
            else:
                decoded = []
                self.finish()
                self._unusable(error if isinstance(error, InputError) else InputError(f"a line gave {error!r}"), False)
                self._refuse(lines[0])
        yield from decoded

    def _decode(self, lines: Iterable[str]) -> Iterator[tuple[StreamHeader, Rows]]:
        for kind, group in groupby(map(_cleaned, lines), _kind):
            if kind == "json":
                yield from self._from_json(group)
            elif kind == "row":
                yield from self._from_csv(deque(group))
            else:
                for line in filter(str.strip, group):
                    self._add_header_line(line)

    def finish(self) -> None:
        """Refuse the lines of words that are still waiting, since no row has come for them to head."""
        while self._waiting:
            if not is_comment([line := self._waiting.popleft()]):
                self._refuse(line)

    def _add_header_line(self, line: str) -> None:
        if len(self._waiting) == HEADER_LINES:
            self._refuse(self._waiting[0])
        self._waiting.append(line)

    def _from_csv(self, lines: deque[str]) -> Iterator[tuple[StreamHeader, Rows]]:
        while lines and (self._waiting or self._current is None):
            if not self._find_header_of(lines[0]):
                lines.popleft()
        if not lines or self._current is None:
            return
        if self._unusable and self._rows_read < TRIAL_ROWS and len(lines) > 1:
            while lines and self._rows_read < TRIAL_ROWS:
                yield from self._from_csv(deque([lines.popleft()]))
            yield from self._from_csv(lines)
            return
        self._leave_a_stray_header(lines[0])
        table, recent, rows, as_sent = self._current.table, self._current.recent, [], []
        for line in lines:
            if table.fits(row := table.split(line), recent[-1] if recent else ""):
                if isinstance(line, UnendedLine) and (cut_cell := cut_last_cell(line, recent, table.separator)):
                    self._notice(f"The last cell, {cut_cell!r}, was cut short, and counts as missing.")
                    row = [*row[:-1], ""]
                rows.append(row)
                as_sent.append(line)
                recent.append(line)
            else:
                self._refuse(line)
        yield from self._read(rows, as_sent)

    def _leave_a_stray_header(self, row: str) -> None:
        is_on_trial = self._unusable and self._rows_read < TRIAL_ROWS
        if is_on_trial and _fits(self._former, row) and not _fits(self._current, row):
            self._current, self._former, self._keys = self._former, self._current, []

    def _switch_to(self, table: _OpenTable, keys: list[str]) -> None:
        if not self._keys and (self._rows_read >= TRIAL_ROWS or not self._former):
            self._former = self._current
        self._current, self._keys, self._rows_read = table, keys, 0

    def _find_header_of(self, row: str) -> bool:
        """Settle which header this line of CSV is under. False if it is no row: it then waits, or has been refused."""
        if self._current is None and self._earlier_text:
            self._current = self._open_if_table(self._earlier_text, row)
        try:
            if self._waiting and self._take_waiting_header(row):
                self._waiting.clear()
                self._refused_in_a_row = 0
                return True
        except InputError as error:
            self._pass_over_header(error, row)
            return False
        is_stray = self._unusable and self._refused_in_a_row >= TRIAL_ROWS and _fits(self._current, row)
        if not is_stray and any(self._could_be_header(line, row) for line in self._waiting):
            self._refused_in_a_row += 1
            self._refuse(row)  # it may be the row that is at fault, and the next must not go under the old header
            return False
        if self._waiting and self._current is None and _is_title(row):
            self._add_header_line(row)
            return False
        self.finish()
        self._refused_in_a_row = 0
        if self._current is None:
            self._refuse(row)
        return self._current is not None

    def _pass_over_header(self, error: InputError, row: str) -> None:
        """If its rows can't be told from those of the header before, neither's are read until another comes."""
        if not self._unusable:
            raise error
        if is_alike := _fits(self._current, row) and not self._keeps_every_signal(self._waiting[-1]):
            self._current, self._former, self._earlier_text, self._keys = None, None, "", []
        self._unusable(error, is_alike)
        self.finish()
        self._refuse(row)

    def _keeps_every_signal(self, line: str) -> bool:
        """Whether a header has each of the current one's signals under the same name, in the same place."""
        assert self._current
        table, signals = self._current.table, {source.header for source in self._current.header.sources if source}
        pairs = list(zip_longest(table.preamble.header.names, map(str.strip, table.split(line))))
        return signals <= {old for old, new in pairs if old == new}

    def _take_waiting_header(self, row: str) -> bool:
        """Whether the waiting lines head this row. Noise on the line must not pass for a new header."""
        text = "\n".join(self._waiting)
        if self._current and text == self._current.header.text:
            return True
        try:
            opened = self._open_if_table(text, row)
        except InputError as error:
            if self._current is None and not self._earlier_text and not _is_title(row):
                raise InputError(f"the stream's header can't be used: {of_a_stream(error)}") from error
            if not isinstance(error, NotALogError) and any(self._could_be_header(line, row) for line in self._waiting):
                whose = "new header" if self._current else "header"
                raise InputError(f"the stream's {whose} can't be used: {of_a_stream(error)}") from error
            return False
        if opened:
            self._switch_to(opened, [])
        return opened is not None

    def _could_be_header(self, line: str, row: str) -> bool:
        """Whether a line names columns, and is not just a piece of the header that the row already fits."""
        if sum(self._options.vocabulary.meaning(name.strip('"# ')) is not None for name in _split_anyhow(line)) < 2:
            return False
        if self._current is None:
            return True
        table = self._current.table
        return not _fits(self._current, row) or len(table.split(line)) >= len(table.preamble.header.names)

    def _open_if_table(self, text: str, row: str) -> _OpenTable | None:
        """None if this text and this row don't make a table, as a file's reader would judge them."""
        try:
            table = find_table([line + "\n" for line in (*text.split("\n"), row)], [row])
        except ShiftedRowsError as error:
            if self._reported_shifted != text:
                self._reported_shifted = text
                self._notice(f"The stream's rows are passed over, since {error}.")
            return None
        except (InputError, csv.Error):
            return None
        if table is None or len(table.preamble.header.names) < 2 or not table.fits(table.split(row)):
            return None
        return self._open(text, table, usual_mark=POINT if table.separator == COMMA else "")

    def _open(self, text: str, table: TextTable, usual_mark: str) -> _OpenTable:
        reader = RowReader(table.preamble, self._options, self._learned, usual_mark, self._notice, self._latest)
        header = StreamHeader(text, tuple(reader.sources), tuple(reader.sources.values()), reader.unread)
        tails = None
        if self._aircraft and (reader.tail_column or table.preamble.title):
            tails = TailCheck(self._aircraft, reader.tail_column, table.preamble.title, self._notice)
        return _OpenTable(header, table, reader, tails, deque(maxlen=LINES_TO_JUDGE_BY))

    def _read(self, cells: Sequence[Row], as_sent: Sequence[str]) -> Iterator[tuple[StreamHeader, Rows]]:
        if self._current is None:
            return
        if self._current.tails:
            admitted = list(map(self._current.tails.admits, cells))
            self.foreign += admitted.count(False)
            cells, as_sent = list(compress(cells, admitted)), list(compress(as_sent, admitted))
        if not cells:
            return
        try:
            rows = self._current.reader.read(cells)
        except DateOrderError as error:
            raise InputError(of_a_stream(error)) from error
        earliest, latest = _DATES_S if rows.dated else (-math.inf, math.inf)
        if not all(timed := [earliest < second < latest for second in rows.seconds.tolist()]):
            for line, is_timed in zip(as_sent, timed, strict=True):
                if not is_timed:
                    self._refuse(line)
            rows = Rows(rows.seconds[timed], rows.values[:, timed], rows.dated)
        self._rows_read += len(rows.seconds)
        rows = self._current.reader.without_frozen(rows)
        if len(rows.seconds):
            yield self._current.header, rows

    def _from_json(self, messages: Iterable[str]) -> Iterator[tuple[StreamHeader, Rows]]:
        """A row's keys are read as a header is. One that a row lacks is a missing value."""
        rows: list[Row] = []
        as_sent: list[str] = []
        for message in messages:
            for row in _objects(message):
                if row.keys() - self._keys or not row:
                    yield from self._read(rows, as_sent)
                    rows, as_sent = [], []
                    if not self._take_keys(list(row), message):
                        continue
                rows.append(self._cells_of(row))
                as_sent.append(message)
                if self._rows_read < TRIAL_ROWS:
                    yield from self._try_keys(rows.pop(), as_sent.pop(), lacks_some=len(row) < len(self._keys))
        yield from self._read(rows, as_sent)

    def _cells_of(self, row: dict[str, Any]) -> Row:
        """A row with no key for the aircraft is the watched one's, whatever another sender's row has named."""
        cells = [_as_cell(row.get(key)) for key in self._keys]
        tail = self._current.reader.tail_column if self._current else None
        if self._aircraft and tail and self._keys[tail.place] not in row:
            cells[tail.place] = self._aircraft
        return cells

    def _try_keys(self, cells: Row, message: str, lacks_some: bool) -> Iterator[tuple[StreamHeader, Rows]]:
        """A stray's key, such as "date", may leave other rows with no time. The next row then begins the keys anew."""
        foreign = self.foreign
        batches = list(self._read([cells], [message]))
        if lacks_some and not batches and self.foreign == foreign:
            self._keys, self._earlier_text = [], ""
        yield from batches

    def _take_keys(self, keys: list[str], message: str) -> bool:
        """Add these keys to those of the rows before, or if they clash, take them in their place."""
        before = self._keys
        if self._current is None and "\t" in self._earlier_text:
            before = self._earlier_text.split("\t")
        problem = ""
        for tried in (list(dict.fromkeys([*before, *keys])), keys):
            if len(keys) < 2 or len(tried) > MOST_KEYS:
                continue
            names = tuple(" ".join(key.split()) for key in tried)
            table = TextTable(
                Preamble(TableHeader(names)), "\t", len(names), len(names), decimal_comma=False, first_line=1
            )
            try:
                self._switch_to(self._open("\t".join(names), table, usual_mark=POINT), tried)
            except InputError as error:
                problem = f" ({of_a_stream(error)})"
            else:
                return True
        self._refuse(message[:80] + problem)
        return False


def _fits(table: _OpenTable | None, row: str) -> bool:
    return table is not None and table.table.fits(table.table.split(row))


def _cleaned(line: str) -> str:
    bare = line.replace("\0", "").strip("\ufeff\r\n")
    return UnendedLine(bare) if isinstance(line, UnendedLine) else bare


def _kind(line: str) -> str:
    return "json" if _is_json(line) else "row" if _is_row(line) else "words"


def _is_title(line: str) -> bool:
    """Such as "Rate:,1", which has a number but is no row of values."""
    return sum(map(is_value, _split_anyhow(line))) < 3


def _objects(message: str) -> list[dict[str, Any]]:
    """A message is one row, or a list of them. Anything else gives a row with no keys."""
    try:
        parsed = json.loads(message, parse_float=unambiguous, parse_int=str, parse_constant=str)
    except (ValueError, RecursionError):
        return [{}]
    return [row if isinstance(row, dict) else {} for row in (parsed if isinstance(parsed, list) else [parsed])]


def _as_cell(value: object) -> str:
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()  # JSON allows half a letter
    return str(int(value)) if isinstance(value, bool) else ""
