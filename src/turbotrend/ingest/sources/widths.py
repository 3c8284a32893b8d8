"""Whether the cells of a row that is wider or narrower than its header still stand under their own names.

A cell too many or too few at the end of a row does no harm. Anywhere else it moves every later value into the wrong
column. So such a row is tried both ways: as it stands, and with the odd cells at each earlier place.
"""

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import TypeVar

from turbotrend.core.arrays import Floats
from turbotrend.core.units import conversion
from turbotrend.ingest.parsing.cells import is_missing, is_value, parse_cell
from turbotrend.ingest.parsing.header import Row, TableHeader
from turbotrend.ingest.parsing.names import N1, N2, get_vocabulary
from turbotrend.ingest.problems import ShiftedRowsError

Number = TypeVar("Number", float, Floats)
Misfit = Callable[[int, str], float]  # how ill a cell fits the column at a place: 0 is well

# By how much a shift must lessen a row's misfit: against the row above, and against what its channels can read.
_UNLIKE_ITS_NEIGHBOUR, _UNLIKE_ITS_CHANNELS = 0.3, 1.5
_RARE_SHARE = 0.05  # of the rows: fewer ragged ones are accidents, and more are the way that the file is written
_BLANK_BESIDE_VALUE = 0.1  # slower channels leave blanks all the time
_is_for_words = re.compile(r"\W*(notes?|remarks?|comments?|примечани.|примітк.)\W*", re.IGNORECASE).fullmatch


def most_broken_rows(rows: int) -> float:
    """How many of so many rows may be left out as broken."""
    return max(2, _RARE_SHARE * rows)


def unlikeness(first: Number, second: Number) -> Number:
    """How far apart two numbers are for their size, from 0 to 1."""
    return abs(first - second) / (abs(first) + abs(second) + 1)


def is_shifted(row: Row, neighbour: Row) -> bool:
    """Whether a row's values line up with those of a sound row nearby only when some are moved."""

    def misfit(place: int, cell: str) -> float:
        return _difference(cell, neighbour[place] if place < len(neighbour) else "")

    return _gain_by_shifting(row, len(row) - len(neighbour), misfit) > _UNLIKE_ITS_NEIGHBOUR


def check_under_names(header: TableHeader, rows: Sequence[Row], are_padded: bool = False) -> None:
    """Refuse a table whose rows are mostly of another width than its header, and fit their channels only if moved.

    Where all rows `are_padded` to one width, as in a workbook, one that ends in a blank may lack a cell.
    """
    named = _filled_width(header.names)

    def misfit(place: int, cell: str) -> float:
        return _misfit_under(header.labels[place], cell) if place < named else float(is_value(cell))

    shifted = []
    for row in rows:
        # A spreadsheet pads its rows and its header alike, so what counts may be the cells that are filled.
        filled = max(_filled_width(row) - named, -1 if are_padded else 0)
        for extra in {len(row) - len(header.names), filled} - {0}:
            if _gain_by_shifting(row, extra, misfit) > _UNLIKE_ITS_CHANNELS:
                shifted.append(named + extra)
                break
    if 2 * len(shifted) > len(rows):
        raise ShiftedRowsError(
            f"its rows have {shifted[0]} cells under {named} names, and their values don't fit the names that they "
            "stand under: give each column one name"
        )


def _gain_by_shifting(row: Row, extra: int, misfit: Misfit) -> float:
    """The row's misfit as it stands, less the least that it has if its `extra` cells, or missing ones, lie earlier."""
    places = range(max(len(row), len(row) - extra))
    padded = [*row, *[""] * 2 * abs(extra)]
    as_it_stands = [misfit(place, padded[place]) for place in places]
    moved = [misfit(place, padded[place + extra] if place + extra >= 0 else "") for place in places]
    # From the right: what is gained by moving all the cells from a place on. Missing cells leave blanks before them.
    gain_of_each = [stands - moves for stands, moves in zip(as_it_stands, moved, strict=True)]
    gains = list(accumulate(reversed(gain_of_each)))[::-1]
    if extra > 0:
        return max(gains)
    blanked = [stands - misfit(place, "") for place, stands in zip(places, as_it_stands, strict=True)]
    return max((sum(blanked[place + extra : place]) + gains[place] for place in places[-extra:]), default=0.0)


def _difference(cell: str, other: str) -> float:
    """How unlike two cells are, from 0 to 1."""
    if is_missing(cell) or is_missing(other):
        return _BLANK_BESIDE_VALUE * (is_missing(cell) != is_missing(other))
    first, second = parse_cell(cell).value, parse_cell(other).value
    if not (math.isfinite(first) and math.isfinite(second)):
        return float(math.isfinite(first) != math.isfinite(second))
    return unlikeness(first, second)


def _misfit_under(label: str, cell: str) -> float:
    """2 for what the column's channel can't read, and 1 for what is unusual there."""
    value = parse_cell(cell).value
    if (ranges := _ranges(label)) is None:
        return 2.0 * bool(_is_for_words(label) and not math.isnan(value))
    return 1.0 if math.isnan(value) else float(sum(not low <= value <= high for low, high in ranges))


@lru_cache(maxsize=4096)
def _ranges(label: str) -> list[tuple[float, float]] | None:
    """What is possible and what is usual under a header, in its own unit: no ranges if that is not known."""
    meaning = get_vocabulary().meaning(label)
    channel = meaning and get_vocabulary().channels.get("ng" if meaning.name in (N1, N2) else meaning.name)
    if not (meaning and channel and channel.usual):
        return None
    if not (factors := conversion(meaning.unit or "%", channel.unit)):
        return []
    scale, offset = factors
    return [((low - offset) / scale, (high - offset) / scale) for low, high in (channel.possible, channel.usual)]


def _filled_width(row: Row) -> int:
    return next((len(row) - place for place, cell in enumerate(reversed(row)) if cell.strip()), 0)
