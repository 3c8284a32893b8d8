"""Finding the table in some lines of text: what parts its cells, and which lines head it. For files and streams."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from turbotrend.core.errors import InputError
from turbotrend.ingest import limits
from turbotrend.ingest.parsing.cells import COMMA, is_value, parse_cell
from turbotrend.ingest.parsing.header import Preamble, Row, find_preamble
from turbotrend.ingest.sources.widths import check_under_names, is_shifted

# A comma comes after the others, since it is also found inside names and numbers.
SEPARATORS = ("\t", ";", "|", ",")
SPACES = (r"[ \t]{2,}|\t", r"[ \t]+")  # columns lined up with spaces, with or without single ones inside cells
_ONE_COLUMN = "\x1f"  # a separator that parts nothing


@dataclass(frozen=True)
class TextTable:
    preamble: Preamble
    separator: str  # a character, or one of the patterns in `SPACES`
    width: int  # the cells in a usual row: more than the names, if rows end in a separator
    least_width: int  # of a whole row: fewer than the names, if only the header ends in a separator
    decimal_comma: bool  # the rows that were looked at show one
    first_line: int  # of data

    def split(self, line: str) -> Row:
        """The cells of a line that is a whole row."""
        if '"' not in line and self.separator not in SPACES:
            return line.split(self.separator)
        try:
            return split_lines([line], self.separator)[0][0]
        except csv.Error:
            return [line]

    def fits(self, row: Row, line_above: str = "") -> bool:
        """Whether a row has a cell under each name, and none beyond. The sound line above shows where each belongs."""
        named = len(self.preamble.header.names)
        if len(row) == named:
            return True
        if len(row) < self.least_width or _is_overfull(row, named):
            return False
        return not (line_above and len(above := self.split(line_above)) != len(row) and is_shifted(row, above))


def find_table(lines: Sequence[str], data_lines: Sequence[str], whole: bool = True) -> TextTable | None:
    """The table that begins in `lines`. `data_lines` are a few that are likely to be its rows.

    Unless `whole`, there are more lines to look at, so None is better than a guess.
    """
    data_lines = [line for line in data_lines if re.search(r"\d", line)]
    for separator in (*SEPARATORS, *SPACES, _ONE_COLUMN):
        if separator in SEPARATORS and not any(separator in line for line in data_lines):
            continue
        rows, starts = split_lines(lines, separator)
        limits.check_columns(max(map(len, rows)))
        sample = [row for row in split_lines(data_lines, separator)[0] if any(map(is_value, row))]
        if separator != _ONE_COLUMN and not any(len(row) > 1 for row in sample):
            continue
        preamble = find_preamble(rows, sample, whole)
        if preamble is None or (not whole and preamble.first_row > len(lines) // 2):
            if whole or separator in SPACES:
                continue
            return None
        body = [row for row in rows[preamble.first_row :][:8] if any(map(is_value, row))] + sample
        if table := _table_if_widths_agree(preamble, body, separator, starts[preamble.first_row]):
            return table
    return None


def split_lines(lines: Sequence[str], separator: str) -> tuple[list[Row], list[int]]:
    """The rows in some lines, and the line on which each starts."""
    if separator in SPACES:
        lines, separator = [re.sub(separator, "\t", line.strip()) for line in lines], "\t"
    if not any('"' in line for line in lines):
        return [line.rstrip("\r\n").split(separator) for line in lines], list(range(len(lines)))
    reader = csv.reader((line.replace("\r", "") for line in lines), delimiter=separator, skipinitialspace=True)
    starts, rows = [0], list[Row]()
    for row in reader:
        rows.append(row or [""])
        starts.append(reader.line_num)
    return rows, starts


def _table_if_widths_agree(preamble: Preamble, body: list[Row], separator: str, first_line: int) -> TextTable | None:
    """The table, if the rows are as wide as the header."""
    named = len(preamble.header.names)
    usual = Counter(map(len, body)).most_common(1)[0][0]
    width = max(named, usual)
    least_width = named if any(preamble.header.names[usual:]) else min(named, usual)
    if separator in SPACES and sum(len(row) == named for row in body) * 2 <= len(body):
        return None
    if sum(_is_overfull(row, named) for row in body) * 2 > len(body):
        raise InputError(
            f"its rows have {width} cells under {named} names: name every column, and if the numbers have "
            "decimal commas, separate the columns with semicolons"
        )
    if separator == _ONE_COLUMN and not all(is_value(row[0]) for row in body):
        return None
    check_under_names(preamble.header, body)
    with_commas = (cell for row in body for cell in row if COMMA in cell)
    decimal_comma = separator != COMMA and any(parse_cell(cell).shown_mark == COMMA for cell in with_commas)
    return TextTable(preamble, separator, width, least_width, decimal_comma, first_line)


def _is_overfull(row: Row, named: int) -> bool:
    return any(cell.strip() for cell in row[named:])
