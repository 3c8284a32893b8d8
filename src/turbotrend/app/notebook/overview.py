"""A result in a few lines, and that as text or as HTML."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from turbotrend.app.pages.render import environment
from turbotrend.app.terminal import printable
from turbotrend.core.maintenance import END_OF_DAY
from turbotrend.core.wording import aligned, counted, dated

ROWS_AS_TEXT, ROWS_AS_HTML = 10, 20
MOST_COLUMNS, MOST_NOTES = 10, 5
WIDTH = 120  # of a table as text, in characters
LONGEST = 400  # characters, of a line or a cell


@dataclass(frozen=True)
class Overview:
    title: str
    lines: Sequence[str] = ()
    table: pl.DataFrame | None = None  # only its first rows and columns are shown
    notes: Sequence[str] = ()  # likewise the first
    more: Sequence[str] = ()  # the attributes and methods that lead on


def as_text(overview: Overview) -> str:
    rows, left_out = _cells(overview.table, ROWS_AS_TEXT, WIDTH)
    table = [_cut(line, WIDTH) for line in aligned(rows)]
    lines = [overview.title, *_lines(overview), *table, left_out, *_notes(overview), _more(overview)]
    return "\n".join(printable(line) for line in lines if line)


def as_html(overview: Overview) -> str:
    rows, left_out = _cells(overview.table, ROWS_AS_HTML)
    template = environment.get_template("notebook.html")
    html = template.render(
        title=overview.title,
        lines=_lines(overview),
        rows=rows,
        left_out=left_out,
        notes=_notes(overview),
        more=_more(overview),
    )
    return html.encode(errors="backslashreplace").decode()  # a file's name need not be valid Unicode


def _cells(table: pl.DataFrame | None, rows: int, width: int | None = None) -> tuple[list[tuple[str, ...]], str]:
    """The header and the first rows, with the columns that begin well within `width`; and what that leaves out."""
    if table is None or table.is_empty():
        return [], ""
    columns, used = list[list[str]](), 0
    for column in table.head(rows).get_columns()[:MOST_COLUMNS]:
        cells = [_cut(text, LONGEST) for text in (column.name, *map(cell, column))]
        longest = max(map(len, cells))
        if width and columns and used + min(longest, width // 4) > width:
            break
        columns.append(cells)
        used += longest + 2
    rest = {"more row": table.height - rows, "more column": table.width - len(columns)}
    said = " and ".join(counted(number, noun) for noun, number in rest.items() if number > 0)
    return list(zip(*columns, strict=True)), said and f"… {said}"


def cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}" if value.second and value.time() != END_OF_DAY else dated(value)
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:z.4g}"
    return "" if value is None else str(value)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _lines(overview: Overview) -> list[str]:
    return [_cut(line, LONGEST) for line in overview.lines if line]


def _notes(overview: Overview) -> list[str]:
    notes = [_cut(note, LONGEST) for note in overview.notes[:MOST_NOTES]]
    if rest := len(overview.notes[MOST_NOTES:]):
        notes.append(f"… {counted(rest, 'more note')}")
    return notes


def _more(overview: Overview) -> str:
    return "See " + ", ".join(f".{name}" for name in overview.more) if overview.more else ""
