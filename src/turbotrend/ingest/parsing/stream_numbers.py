"""From a stream's cells to numbers, where a file would look at the whole column to see what 1.250 means."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from turbotrend.core.channels import Channel
from turbotrend.core.log import Source
from turbotrend.ingest.parsing.cells import COMMA, POINT, Cell, other_mark, parse_cell
from turbotrend.ingest.parsing.columns import unit_symbol
from turbotrend.ingest.parsing.header import Row

_ROWS_AT_ONCE = 20  # that one odd cell sends the slow way


class StreamColumn(NamedTuple):
    place: int  # in the row
    source: Source
    channel: Channel

    def is_possible(self, written: float) -> bool:
        return self.channel.is_possible(written * self.source.scale + self.source.offset)


class StreamNumbers:
    """The decimal mark is the one that the cells have shown so far.

    Until they show one, it is the mark of a cell that can only be decimal on its channel, such as a speed of 91.250 %,
    or else `usual_mark`. With neither, a cell such as 1.250 is missing. `notice` is told of that, and of any later cell
    that puts the earlier ones in doubt.
    """

    def __init__(self, columns: Sequence[StreamColumn], usual_mark: str, notice: Callable[[str, str], None]) -> None:
        self._columns, self._usual_mark, self._notice = columns, usual_mark, notice
        self._places = [column.place for column in columns]
        self._are_switches = [column.channel.is_switch for column in columns]
        self._shown: set[str] = set()
        self._assumed = ""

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
        self._shown |= {cell.shown_mark for cell in cells} - {""}
        if not self._shown and not self._assumed and any(cell.ambiguous for cell in cells):
            self._assumed = next(filter(None, map(_only_possible_mark, cells, self._columns)), self._usual_mark)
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
                f"The mark in {text.strip()!r}, under {header!r}, could be a decimal mark or part thousands. Such "
                "cells count as missing until another, such as 91.5 or 91,5, shows which.",
            )
            return math.nan
        return cell.value_with(mark)


def _only_possible_mark(cell: Cell, column: StreamColumn) -> str:
    """An ambiguous cell's own mark, if the channel can read its value but not a thousand times as much."""
    if cell.ambiguous and column.is_possible(cell.value) and not column.is_possible(1000 * cell.value):
        return cell.mark
    return ""
