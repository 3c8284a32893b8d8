"""From a stream's cells to numbers, where a file would look at the whole column to see what 1.250 means."""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from turbotrend.core.channels import Channel
from turbotrend.core.log import Source
from turbotrend.ingest.losses import Loss, flagged_cells, unreadable_cells
from turbotrend.ingest.parsing.cells import COMMA, POINT, Cell, other_mark, parse_cell, passes_a_thousand, unambiguous
from turbotrend.ingest.parsing.columns import unit_symbol
from turbotrend.ingest.parsing.header import Row

_ROWS_AT_ONCE = 20  # read together; one odd cell sends only so many the slow way
_has_mark = re.compile(r"[^.,:]*+[.,][^:]*+").fullmatch  # and is no time of day


class StreamColumn(NamedTuple):
    place: int  # in the row
    source: Source
    channel: Channel

    def is_possible(self, written: float) -> bool:
        return self.channel.is_possible(written * self.source.scale + self.source.offset)


class StreamNumbers:
    """The decimal mark is the one that the cells have shown so far.

    Until the values show one, it is the times', or that of a cell that can only be decimal on its channel, such as a
    speed of 91.250 %, or else `usual_mark`. With none, a value such as 1.250 is missing. `notice` is told of that, and
    of any later cell that puts the earlier ones in doubt.
    """

    def __init__(
        self,
        columns: Sequence[StreamColumn],
        usual_mark: str,
        notice: Callable[[str, str], None],
        notice_loss: Callable[[Loss], None],
    ) -> None:
        self._columns, self._usual_mark, self._notice, self._notice_loss = columns, usual_mark, notice, notice_loss
        self._places = [column.place for column in columns]
        self._are_switches = [column.channel.is_switch for column in columns]
        self._shown: set[str] = set()
        self._assumed = ""
        self._time_marks: dict[int, str] = {}  # by place, the decimal mark that a column of times has shown
        self._time_before: dict[int, str] = {}  # its last cell
        self._times_guessed: set[int] = set()  # the places where a mark was taken for decimal, with nothing to show it

    def with_plain_times(self, rows: Sequence[Row], place: int) -> Sequence[Row]:
        """The rows, with the numbers in a column of times written so that they can be read in only one way."""
        texts = [row[place] for row in rows]
        before, self._time_before[place] = [self._time_before.get(place, ""), *texts], texts[-1]
        if not any(map(_has_mark, texts)):
            return rows
        return [
            [*row[:place], self._plain_time(row, place, text_before), *row[place + 1 :]]
            for row, text_before in zip(rows, before, strict=False)
        ]

    def _plain_time(self, row: Row, place: int, text_before: str) -> str:
        cell = parse_cell(row[place])
        if not cell.mark or cell.unit:
            return row[place]
        if not cell.ambiguous:
            self._time_marks[place] = cell.mark
        elif place not in self._time_marks and passes_a_thousand(parse_cell(text_before).value, cell.value):
            self._time_marks[place] = other_mark(cell.mark)
        mark = self._time_marks.get(place) or self._mark_shown_with(row)
        if not mark:
            self._times_guessed.add(place)
        elif cell.ambiguous and mark != cell.mark and place in self._times_guessed:
            self._notice(
                "times changed",
                f"The mark in the time {row[place].strip()!r} is a thousands mark, so the times before it were read "
                "wrongly, and a new flight may begin here: send numbers with no thousands separators.",
            )
        return unambiguous(repr(cell.value_with(mark or cell.mark)))

    def _mark_shown_with(self, row: Row) -> str:
        """The decimal mark that the values show, those of a row that is yet to be read included."""
        shown = self._shown or {parse_cell(row[place]).shown_mark for place in self._places} - {""}
        return next(iter(shown)) if len(shown) == 1 else ""

    def read(self, rows: Sequence[Row]) -> list[float]:
        """The numbers as written, row after row; NaN where there is none."""
        numbers: list[float] = []
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[first : first + _ROWS_AT_ONCE]
            try:
                numbers += self._read_plain([row[place] for row in some for place in self._places])
            except ValueError:
                for row in some:
                    numbers += self._read_row([row[place] for place in self._places])
        return numbers

    @property
    def _mark(self) -> str:
        """The decimal mark; empty while there is none, or once both have been shown."""
        if len(self._shown) > 1:
            return ""
        return next(iter(self._shown), self._assumed)

    def _read_plain(self, texts: list[str]) -> list[float]:
        """The quick way, for plain numbers that can't change what is known of the mark. Others raise `ValueError`."""
        mark, joined = self._mark, "".join(texts)
        foreign_marks = other_mark(mark) if mark else POINT + COMMA
        # `float` would also take 1_000, and the digits of other scripts.
        if not joined.isascii() or any(letter in joined for letter in foreign_marks + "_"):
            raise ValueError
        if mark == COMMA:
            texts = [text.replace(COMMA, POINT) for text in texts]
        return [float(text) if text else math.nan for text in texts]

    def _read_row(self, texts: list[str]) -> list[float]:
        cells = list(map(parse_cell, texts, self._are_switches))
        for text, cell, column in zip(texts, cells, self._columns, strict=True):
            if cell.unreadable or cell.flagged:
                self._notice_loss((flagged_cells if cell.flagged else unreadable_cells)(column.source.header, 0, text))
        self._shown |= {cell.shown_mark for cell in cells} - {""}
        if not self._shown and not self._assumed and any(cell.ambiguous for cell in cells):
            marks = (*self._time_marks.values(), *map(_only_possible_mark, cells, self._columns))
            self._assumed = next(filter(None, marks), self._usual_mark)
        if {POINT, COMMA} <= {*self._shown, self._assumed}:
            self._notice(
                "both marks",
                "The stream has both decimal points and decimal commas, so a cell such as 1.250 may have been read "
                "wrongly: send numbers with decimal points and no thousands separators.",
            )
        return [
            self._value(text, cell, column) if cell.ambiguous or cell.unit else cell.value
            for text, cell, column in zip(texts, cells, self._columns, strict=True)
        ]

    def _value(self, text: str, cell: Cell, column: StreamColumn) -> float:
        header, unit = column.source.header, column.source.unit
        if cell.unit and column.channel.unit and unit_symbol(cell.unit, column.channel) != unit:
            self._notice(
                f"unit of {header}",
                f"{header!r} is in {unit}, so a cell such as {text.strip()!r} counts as missing: correct one of them.",
            )
            return math.nan
        mark = self._mark or _only_possible_mark(cell, column)
        if cell.ambiguous and not mark:
            self._notice(
                "no mark",
                f"The mark in {text.strip()!r}, under {header!r}, could be a decimal mark or a thousands mark. Such "
                "cells count as missing until another, such as 91.5 or 91,5, shows which.",
            )
            return math.nan
        return cell.value_with(mark)


def _only_possible_mark(cell: Cell, column: StreamColumn) -> str:
    """An ambiguous cell's own mark, if the channel can read its value but not a thousand times as much."""
    if cell.ambiguous and column.is_possible(cell.value) and not column.is_possible(1000 * cell.value):
        return cell.mark
    return ""
