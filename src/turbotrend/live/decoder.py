"""From the lines of a stream, CSV or JSON, to rows in canonical units."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from turbotrend.core.channels import Signal
from turbotrend.core.errors import InputError
from turbotrend.core.log import Source
from turbotrend.ingest.logs import Options
from turbotrend.ingest.parsing.cells import is_value
from turbotrend.ingest.problems import DateOrderError, NotALogError
from turbotrend.ingest.stream import RowReader, Rows
from turbotrend.live.aircraft_model import AircraftModel

HEADER_LINES = 40  # a title, the names and their units
MOST_KEYS = 1000  # of JSON rows

# A row of CSV begins with a time or a number, or else has a number between two separators.
_is_row = re.compile(r'^[\s"]*\d|^[^#].*?[,;\t|][\s"]*[-+]?\d+([.,]\d+)?[\s"]*[,;\t|]').match
_is_json = re.compile(r"\s*(\{|\[\s*[{\]])").match
_cells = re.compile(r"[,;\t|]").split


@dataclass(frozen=True)
class StreamHeader:
    """What a stream's header says."""

    text: str
    signals: tuple[Signal, ...]
    sources: tuple[Source | None, ...]


class Decoder:
    """A header may come again, or change, as when several files are sent one after another.

    `columns` are those of an earlier run, for a source that carries on without its header. `refuse` is told of each
    line that is neither a row nor a header.
    """

    def __init__(
        self,
        model: AircraftModel,
        columns: StreamHeader | None,
        refuse: Callable[[str], None],
        notice: Callable[[str], None],
    ) -> None:
        self._notice = notice
        self._profile, self._mapping, self._refuse = model.profile, model.mapping, refuse
        self._known = model.monitor().view.sources
        self._words = Options.of(model.profile, None).words
        self._above: deque[str] = deque(maxlen=HEADER_LINES)  # the lines of words since the last row
        self._current = self._open(columns.text) if columns else None
        self._keys = columns.text.split("\t") if columns and "\t" in columns.text else []  # of JSON rows

    def decode(self, lines: Iterable[str]) -> Iterator[tuple[StreamHeader, Rows]]:
        for kind, group in groupby(lines, _kind):
            if kind == "json":
                yield from self._from_json(group)
            elif kind == "row":
                yield from self._from_csv(list(group))
            else:
                for line in filter(str.strip, group):
                    if len(self._above) == HEADER_LINES:
                        self._refuse(self._above[0])
                    self._above.append(line.strip("\ufeff\r\n"))

    def finish(self) -> None:
        """The lines of words that are waiting turn out to head nothing."""
        while self._above:
            if not (line := self._above.popleft()).lstrip().startswith(("#", "//")):
                self._refuse(line)

    def _from_csv(self, lines: list[str]) -> Iterator[tuple[StreamHeader, Rows]]:
        while lines and self._above and not self._take_header(lines[0]):
            if self._current is None and _is_title(lines[0]) and len(self._above) < HEADER_LINES:
                self._above.append(lines.pop(0))
            else:
                self.finish()
        if not lines:
            return
        if self._current:
            yield from self._read(lines, lines)
        else:
            for line in lines:
                self._refuse(line)

    def _take_header(self, row: str) -> bool:
        """Whether the lines above this row head it. Noise on the line must not pass for a new header."""
        text = "\n".join(self._above)
        if self._current is None or text != self._current[0].text:
            try:
                columns, reader = self._open(text)
            except InputError as error:
                if self._current is None and not _is_title(row) and len(_cells(self._above[-1])) > 1:
                    raise InputError(f"the stream's header can't be used: {error}") from error
                if not isinstance(error, NotALogError) and any(self._names_for(row, line) for line in self._above):
                    raise InputError(f"the stream's new header can't be used: {error}") from error
                return False
            if self._current and any(reader.split(row)[len(reader.names) :]):
                return False
            self._current, self._keys = (columns, reader), []
        self._above.clear()
        return True

    def _names_for(self, row: str, line: str) -> bool:
        if self._current is None:
            return False
        names, cells = map(self._current[1].split, (line, row))
        return len(names) == len(cells) and sum(self._words.meaning(name) is not None for name in names) > 1

    def _open(self, text: str) -> tuple[StreamHeader, RowReader]:
        reader = RowReader(text, self._profile, mapping=self._mapping, known=self._known)
        return StreamHeader(text, tuple(reader.signals), tuple(map(reader.sources.get, reader.signals))), reader

    def _read(self, lines: Sequence[str], as_sent: Sequence[str]) -> Iterator[tuple[StreamHeader, Rows]]:
        assert self._current
        columns, reader = self._current
        try:
            rows = reader.read(lines)
        except DateOrderError as error:
            raise InputError(f"{error}, when the model is learned") from error
        except InputError:  # one row must not cost the others
            if len(lines) == 1:
                self._refuse(as_sent[0])
            else:
                for place in range(len(lines)):
                    yield from self._read(lines[place : place + 1], as_sent[place : place + 1])
            return
        if (untimed := np.isnan(rows.seconds)).any():
            for place in np.flatnonzero(untimed).tolist():
                self._refuse(as_sent[place])
            rows = Rows(rows.seconds[~untimed], rows.values[:, ~untimed], rows.dated)
        if len(rows.seconds):
            yield columns, rows

    def _from_json(self, messages: Iterable[str]) -> Iterator[tuple[StreamHeader, Rows]]:
        """A row's keys are read as a header is. One that a row lacks is a missing value."""
        lines: list[str] = []
        as_sent: list[str] = []
        for message in messages:
            for row in _objects(message):
                if row.keys() - self._keys or not row:
                    yield from self._read(lines, as_sent) if lines else ()
                    lines, as_sent = [], []
                    if not self._take_keys(list(row), message):
                        continue
                lines.append("\t".join([_cell(row.get(key)) for key in self._keys]))
                as_sent.append(message)
        yield from self._read(lines, as_sent) if lines else ()

    def _take_keys(self, keys: list[str], message: str) -> bool:
        problem = ""
        for tried in (list(dict.fromkeys([*self._keys, *keys])), keys) if 1 < len(keys) <= MOST_KEYS else ():
            try:
                if len(tried) <= MOST_KEYS:
                    self._current, self._keys = self._open("\t".join(map(_cell, tried))), tried
                    return True
            except InputError as error:
                problem = f" ({error})"
        self._refuse(message[:80] + problem)
        return False


def _kind(line: str) -> str:
    return "json" if _is_json(line) else "row" if _is_row(line) else "words"


def _is_title(line: str) -> bool:
    """Such as "Rate:,1", which has a number but is no row of readings."""
    return sum(map(is_value, _cells(line))) < 3


def _objects(message: str) -> list[dict[str, Any]]:
    """A message is one row, or a list of them. Anything else gives a row with no keys."""
    try:
        parsed = json.loads(message, parse_float=str, parse_int=str, parse_constant=str)
    except (ValueError, RecursionError):
        return [{}]
    return [row if isinstance(row, dict) else {} for row in (parsed if isinstance(parsed, list) else [parsed])]


_PLAIN = str.maketrans('\t\r\n"', "    ")


def _cell(value: object) -> str:
    if isinstance(value, str):
        return value if value.isprintable() and '"' not in value else value.translate(_PLAIN)
    return str(int(value)) if isinstance(value, bool) else ""
