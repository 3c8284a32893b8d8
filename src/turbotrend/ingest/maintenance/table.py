"""A maintenance log's cells: where its header is, and which column says what.

The reader of flight logs finds a table by its numbers. This one has hardly any, so it is found by its headings.
"""

import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.ingest import limits
from turbotrend.ingest.parsing import names
from turbotrend.ingest.parsing.numbers import as_text
from turbotrend.ingest.problems import refusing_damage
from turbotrend.ingest.sources.delimited import split_by_each_separator
from turbotrend.ingest.sources.files import File
from turbotrend.ingest.sources.formats import format_of
from turbotrend.ingest.sources.parquet import read_parquet
from turbotrend.ingest.sources.workbook import load_cells_safely, read_workbook

Rows = Sequence[Sequence[str]]


class Heading(StrEnum):
    DATE = names.DATE
    TIME = names.TIME
    AIRCRAFT = names.TAIL
    ENGINE = names.ENGINE
    EVENT = "event"
    COMPONENT = "component"
    STATUS = "status"


# Besides a flight log's headings. Of two columns that could serve, the one spelled earlier does.
_SPELLINGS = {
    Heading.DATE: "date done, date completed, date performed, completion date, event date, work date, date of work, "
    "maintenance date, when, дата выполнения, дата работ, дата работы, дата события, дата виконання, дата робіт",
    Heading.AIRCRAFT: "airframe, вертолёт, воздушное судно, вс, № борта, борт №, № вс, вертоліт, гелікоптер, пс",
    Heading.ENGINE: "position, pos, eng pos, side, engines, двиг, № двигателя, номер двигателя, позиция, сторона, "
    "№ двигуна, позиція",
    Heading.EVENT: "event, events, work done, work performed, work carried out, work, action, action taken, "
    "maintenance action, maintenance, event type, task, activity, job, событие, выполненные работы, работа, работы, "
    "вид работ, вид работы, наименование работ, содержание работ, операция, подія, виконані роботи, робота, роботи, "
    "вид робіт, description, work description, event description, описание, описание работ, опис",
    Heading.COMPONENT: "component, part, module, узел, агрегат, вузол",
    Heading.STATUS: "status, статус",
}
_BLANK = re.compile(r"[-–—]*|n/?a|н/?д|null|nan|none", re.IGNORECASE)


_HEADINGS = {
    names.letters_of(spelling): (heading, rank)
    for heading, spellings in _SPELLINGS.items()
    for rank, spelling in enumerate(spellings.split(", "))
}


@dataclass(frozen=True)
class WordTable:
    header: list[str]
    places: dict[Heading, int]
    rows: dict[int, list[str]]  # by their numbers, as a spreadsheet shows them; none is narrower than the header

    def cell(self, number: int, heading: Heading) -> str:
        """Blank where there is no such column, and for a dash or "n/a". A question mark says something, and stays."""
        cell = self.rows[number][self.places[heading]] if heading in self.places else ""
        return "" if _BLANK.fullmatch(cell) else cell

    def other_columns(self) -> dict[str, list[str]]:
        """The filled cells of each column that is passed over."""
        return {
            name: [row[place] for row in self.rows.values() if row[place]]
            for place, name in enumerate(self.header)
            if place not in self.places.values()
        }


def read_word_table(file: File) -> WordTable:
    if isinstance(file.content, pl.DataFrame):
        return _first_table([_rows_of(file.content)])
    with refusing_damage(), file.content() as stream:
        data = limits.read_whole(stream, limits.MAINTENANCE_BYTES, "a maintenance log")
        reader = format_of(data).read
        if reader is read_parquet:
            return _first_table([_rows_of(pl.read_parquet(data, n_rows=limits.MAINTENANCE_ROWS + 1))])
        if reader is not read_workbook:
            return _first_table(split_by_each_separator(io.BytesIO(data)))
        sheets = {name: _rows_of(cells)[1:] for name, cells in load_cells_safely(data).items()}
    if len(logs := [name for name, rows in sheets.items() if _find_table(rows)]) > 1:
        raise InputError(f"several of its sheets are maintenance logs ({', '.join(logs)}): put them on one")
    return _first_table(sheets.values())


def _rows_of(frame: pl.DataFrame) -> Rows:
    """With the column names as the first."""
    texts = (as_text(column).fill_null("") for column in frame if not column.dtype.is_nested())
    return list(zip(*([column.name, *column] for column in texts), strict=True))


def _first_table(candidates: Iterable[Rows]) -> WordTable:
    for rows in candidates:
        if table := _find_table(rows):
            return table
    raise InputError(
        "no row of it names a date and an event: head its columns date, aircraft, engine and event, "
        "or дата, борт, двигатель and событие"
    )


def _find_table(rows: Rows) -> WordTable | None:
    for above, row in enumerate(rows[: limits.TITLE_ROWS], 1):
        found = {known[0] for cell in row if (known := _heading(cell))}
        if Heading.EVENT in found and found & {Heading.DATE, Heading.TIME}:
            header = [cell.strip() for cell in row]
            return WordTable(header, _places(header), _body(rows, above, header))
    return None


@lru_cache(maxsize=1024)
def _heading(cell: str) -> tuple[Heading, int] | None:
    """What a column holds, and the rank of this way to say so. A hint in brackets doesn't count."""
    if known := _HEADINGS.get(names.letters_of(names.before_brackets(cell))):
        return known
    meaning = names.get_vocabulary().meaning(cell)
    if meaning and meaning.name in tuple(Heading):
        return Heading(meaning.name), len(_HEADINGS) + meaning.rank
    return None


def _places(header: list[str]) -> dict[Heading, int]:
    found = [_heading(name) for name in header]
    places = {}
    for heading in Heading:
        if best := min((known for known in found if known and known[0] is heading), default=None):
            places[heading] = found.index(best)
            if found.count(best) > 1:
                raise InputError(f"two columns are named {header[places[heading]]!r}: rename the one to pass over")
    if Heading.DATE not in places:
        places[Heading.DATE] = places.pop(Heading.TIME)
    return places


def _body(rows: Rows, above: int, header: list[str]) -> dict[int, list[str]]:
    """The rows below the first `above`, less blank ones and repeats of the header."""
    body = {}
    for number, row in enumerate(rows[above:], above + 1):
        cells = [cell.strip() for cell in row] + [""] * (len(header) - len(row))
        if any(cells) and cells != header:
            body[number] = cells
    if len(body) > limits.MAINTENANCE_ROWS:
        raise InputError(f"it has over {limits.MAINTENANCE_ROWS:,} rows, which is the limit: split it")
    return body
