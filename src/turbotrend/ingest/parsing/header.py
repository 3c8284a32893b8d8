"""Where a table starts among the first rows of a file, and which rows name its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from turbotrend.core.units import find_unit
from turbotrend.ingest.parsing.cells import is_missing, is_value
from turbotrend.ingest.parsing.names import engine_position, get_vocabulary

Row = Sequence[str]

_FORMAT_OF_TIME = re.compile(r"[ymdhs]{1,4}([-:./ ][ymdhs]{1,4})+|[чмсдг]{2,4}([-:./ ][чмсдг]{2,4})+|utc", re.I)


@dataclass(frozen=True)
class TableHeader:
    names: tuple[str, ...]
    units: tuple[str, ...] = ()  # from a row of their own, if there is one
    rows: tuple[tuple[str, ...], ...] = ()  # as written, to know them when they are repeated

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Each name with its unit, as one row would have them."""
        if not self.units:
            return self.names
        return tuple(
            f"{name} ({unit})" if name and unit else name for name, unit in zip(self.names, self.units, strict=True)
        )


@dataclass(frozen=True)
class Preamble:
    """All that stands above a table's data."""

    header: TableHeader
    title: tuple[str, ...] = ()  # the lines above the data that are not part of the header
    first_row: int = 0  # of data
    broken_rows: int = 0  # below the header, that begin as data does and are too short to be


def find_preamble(rows: Sequence[Row], sample: Sequence[Row], whole: bool = True) -> Preamble | None:
    """The preamble of `rows`, or None if they have no header above data. `sample` is some rows that are surely data.

    Unless `whole`, there are more rows to look at, so None is better than a guess.
    """
    # The places that hold values, and the fewest filled cells that a row of names must then have.
    usual = max(sample, key=lambda row: sum(map(is_value, row)), default=())
    numeric = [place for place, cell in enumerate(usual) if is_value(cell)]
    fewest_names = max(min(len(numeric), 2), int(0.6 * len(numeric)), 1)
    candidates: list[int] = []
    # A row with words where the data has numbers, such as "Rate,1", is a title if another header follows it.
    doubtful = None
    for place, row in enumerate(rows):
        filled = [cell for cell in row if not is_missing(cell)]
        is_data = bool(candidates) and (
            (_is_data(filled) and (len(numeric) < 3 or len(row) >= fewest_names))
            or _is_data_in_words(row, rows[candidates[-1] : place], usual, numeric)
        )
        if is_data and not is_comment(row):
            if all(is_value(row[n]) or is_missing(row[n]) for n in numeric if n < len(row)):
                return _preamble(rows, candidates, doubtful or place)
            doubtful = doubtful or place
        elif len(filled) >= fewest_names and (
            not _is_data(filled) or _names_by_number(row, rows[place + 1 : place + 2])
        ):
            if doubtful and all(list(row) != list(rows[other]) for other in candidates):
                candidates, doubtful = [], None
            if not doubtful:
                candidates.append(place)
    return _preamble(rows, candidates, doubtful) if doubtful and whole else None


def _is_data(filled: Row) -> bool:
    count = sum(map(is_value, filled))
    a_third_are_values = count > 0 and 3 * count >= len(filled)
    return a_third_are_values or (count >= 2 and not is_units_row(tuple(filled)))


def _is_data_in_words(row: Row, above: Sequence[Row], usual: Row, numeric: list[int]) -> bool:
    """Whether a row with few numbers or none is data, as "2026-05-14,AC01,both,wash" is.

    `above` are the rows from the last that could be the header, and `usual` is a row of data, with values at `numeric`.
    """
    if not numeric or len(row) < len(usual) or all(map(is_missing, row)):
        return False
    if is_value(row[numeric[0]]):
        return True
    if is_units_row(tuple(row)) or _is_row_of_engines(row) or _known_names(row) > 1:
        return False
    if any(is_value(row[place]) for place in numeric) or all(is_missing(row[place]) for place in numeric):
        return True
    # In a table of words, a second row of them right below a whole one is no second header.
    words = sum(not is_missing(cell) for cell in usual) - len(numeric)
    is_whole = sum(not is_missing(cell) for cell in above[0]) >= words + len(numeric)
    return words >= len(numeric) and is_whole and not is_comment(above[0]) and all(map(any, above))


def _known_names(row: Row) -> int:
    return sum(get_vocabulary().meaning(cell) is not None for cell in row)


def is_comment(row: Row) -> bool:
    return bool(row) and row[0].lstrip().startswith(("#", "//")) and not is_missing(row[0])


def _names_by_number(row: Row, below: Sequence[Row]) -> bool:
    """A header such as "unit,cycle,1,2,3": words stand over numbers, and its own numbers count up."""
    numbers = [cell.strip() for cell in row if is_value(cell)]
    counts_up = len(numbers) > 1 and numbers in ([str(n) for n in range(k, k + len(numbers))] for k in (0, 1))
    return counts_up and bool(below) and not is_value(row[0]) and all(map(is_value, below[0]))


@lru_cache(maxsize=256)
def is_units_row(row: tuple[str, ...]) -> bool:
    """Whether the cells are mostly units. A row such as "t,h,m" could be names as well: see `_header`."""
    filled = [cell.strip("#()[] ") for cell in row if cell.strip("#()[] -")]
    units = sum(bool(find_unit(cell) or _FORMAT_OF_TIME.fullmatch(cell)) for cell in filled)
    known = sum(get_vocabulary().meaning(cell) is not None for cell in filled if not find_unit(cell))
    bracketed = all(re.fullmatch(r"\s*([(\[].*[)\]])?\s*", cell) for cell in row)
    return units > known and (5 * units >= len(filled) or bracketed) and (units > 1 or len(filled) <= 2)


def _preamble(rows: Sequence[Row], candidates: list[int], first_row: int) -> Preamble:
    # Rows of missing values between the header and the first number are data too, but dashes are a rule.
    while all(map(is_missing, rows[first_row - 1])) and not "".join(rows[first_row - 1]).strip().startswith("-"):
        first_row -= 1
    above = tuple(tuple(cell.strip() for cell in row) for row in rows[:first_row])
    return _header(above, tuple(candidates))


@lru_cache(maxsize=256)
def _header(above: tuple[tuple[str, ...], ...], candidates: tuple[int, ...]) -> Preamble:
    def likeness_to_names(place: int) -> tuple[bool, int, int, int]:
        row = above[place]
        known = _known_names(row)
        return not is_units_row(row), known if known > 1 else 0, sum(map(bool, row)) * (not is_comment(row)), place

    names_row = max(candidates, key=likeness_to_names)
    names = [above[names_row][0].lstrip("#/ ") or above[names_row][0], *above[names_row][1:]]
    filled = [place for place, row in enumerate(above) if any(row)]
    position = filled.index(names_row)
    used = [names_row]
    units: tuple[str, ...] = ()
    for place in filled[position + 1 : position + 3] + filled[max(position - 1, 0) : position]:
        row = (*above[place], *[""] * len(names))[: len(names)]
        if not units and is_units_row(row) and row != above[names_row]:
            units = tuple(cell.strip("#()[] ") for cell in row)
            used.append(place)
        elif _is_row_of_engines(row):
            names = _under_engines(names, row)
            used.append(place)
    title = tuple(", ".join(filter(None, above[place])) for place in filled if place not in used)
    header = TableHeader(tuple(" ".join(name.split()) for name in names), units, tuple(above[place] for place in used))
    broken = sum(is_value(above[place][0]) for place in filled if place > max(used))
    return Preamble(header, title, len(above), broken)


def _is_row_of_engines(row: Row) -> bool:
    positions = [engine_position(cell) for cell in row if cell]
    return len(set(positions) - {None}) >= 2 and positions.count(None) <= 3


def _under_engines(names: list[str], engines: Row) -> list[str]:
    """Names under merged cells such as "Engine 1" and "Engine 2", each of which covers those up to the next."""
    marked, engine = [], None
    for name, cell in zip(names, engines, strict=True):
        engine = engine_position(cell) if cell else engine
        alone, under = get_vocabulary().meaning(name), get_vocabulary().meaning(f"E{engine} {name}")
        marked.append(f"E{engine} {name}" if engine and (alone is None or (under and under.engine)) else name)
    return marked
