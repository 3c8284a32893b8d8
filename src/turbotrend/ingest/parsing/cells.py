"""From cells as people and recorders write them to numbers."""

import re
from collections.abc import Container, Iterable
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.core.units import find_unit

# What recorders write for "no value". The high ones could be values too, so only logs take them for missing.
SENTINELS = (-999.0, -999.25, -999.9, -999.99, -9999.0, -9999.9, -9999.99, -99999.0, -999999.0, -32767.0, -32768.0)
HUGE = 1e30

_MISSING = r"(?i)[-–—−_*?.\s]*|#?n/?a|[-+]?nan|null|none|nil|[-+]?inf(inity)?|#[a-zа-я/0]+[!?]|#+|#?н/?д"
_ON = ("on", "true", "yes", "y", "t", "open", "active", "вкл", "да", "истина", "увімк", "так", "істина")
_OFF = ("off", "false", "no", "n", "f", "closed", "inactive", "выкл", "откл", "нет", "ложь", "вимк", "ні", "хибність")
_SWITCH = dict.fromkeys(_ON, 1.0) | dict.fromkeys(_OFF, 0.0)

# Marks that can only be decimal, and a number whose one mark could as well part thousands.
_DECIMAL = r"^[-+]?(\d*M(\d{1,2}|\d{4,})|(0|\d{4,})?M\d+|\d+(T\d{3})+M\d+|\d{1,3}(T\d{3}){2,})([eE][-+]?\d+)?$"
_DECIMAL_COMMA = _DECIMAL.replace("M", ",").replace("T", r"\.")
_DECIMAL_POINT = _DECIMAL.replace("M", r"\.").replace("T", ",")
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_NUMBER_AND_UNIT = r"^([-+]?[\d.,]*\d[.,]?(?:[eE][-+]?\d+)?)(\D.{0,11})?$"

_is_missing = re.compile(_MISSING).fullmatch
_is_value = re.compile(
    r"""["'=\s]*[-+−–(]?[.,]?\d[-+\d\s.,:/'’TZeE]*(\s*([ap]\.?m\.?|utc|gmt|%|°[CFС]?))?[)"\s]*"""
    r"|\s*(\d{1,2}[- ]\w{3,9}\.?[- ,]+\d{2,4}|\w{3,9}\.? \d{1,2},? \d{4}).{0,24}",
    re.IGNORECASE,
).fullmatch


@lru_cache(maxsize=4096)
def is_missing(cell: str) -> bool:
    return _is_missing(cell.strip()) is not None


def switch_value(cell: str) -> float | None:
    """1 for a word such as "ON", and 0 for one such as "OFF"."""
    return _SWITCH.get(cell.strip(" .").lower())


@lru_cache(maxsize=4096)
def is_value(cell: str) -> bool:
    """Whether a cell is a number, a date or a time."""
    return cell.replace(".", "", 1).isdigit() or (len(cell) < 64 and _is_value(cell) is not None)


def shows_decimal_comma(cells: Iterable[str]) -> bool:
    return any(re.match(_DECIMAL_COMMA, cell.strip()) for cell in cells)


class Numbers(NamedTuple):
    values: pl.Series  # Float64, with null for what is missing or unreadable
    unread: pl.Series | None = None  # the cells that are neither numbers nor a usual way to say "missing"
    unit: str = ""  # written in the cells, as in "780 °C"


def to_numbers(
    columns: dict[int, pl.Series], decimal_comma: bool = False, switches: Container[int] = ()
) -> dict[int, Numbers]:
    """Each column as numbers. They are read together, since one column's 91,5 shows what another's 1,250 means.

    `decimal_comma` is what the file suggests where no cell settles it. Only in `switches` is "OFF" a zero.
    """
    read: dict[int, Numbers] = {}
    texts: dict[int, pl.Series] = {}
    for place, column in columns.items():
        if column.dtype == pl.Float64:
            read[place] = Numbers(column)
        elif column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null):
            read[place] = Numbers(column.cast(pl.Float64))
        else:
            texts[place] = as_text(column)
    plain, plain_marks = _plain_numbers(texts, decimal_comma)
    read |= {place: Numbers(values) for place, values in plain.items()}
    texts = {place: text for place, text in texts.items() if place not in plain}
    # Only the distinct cells are worked on: a sensor has few.
    split = {place: _split(text.drop_nulls().unique(maintain_order=True)) for place, text in texts.items()}
    marks = {place: _decimal_marks(cells["number"]) for place, cells in split.items()}
    in_file = plain_marks or set().union(*marks.values()) or ({","} if decimal_comma else set())
    for place, cells in split.items():
        read[place] = _numbers(texts[place], cells, marks[place] or in_file, place in switches)
    return {place: read[place] for place in columns}


def _plain_numbers(texts: dict[int, pl.Series], decimal_comma: bool) -> tuple[dict[int, pl.Series], set[str]]:
    """The columns that hold only plain numbers and missing values, and their decimal mark. This is the quick way."""
    if not texts:
        return {}, set()
    cells = pl.concat(texts.values()).str.strip_chars()
    mark = "," if decimal_comma and not cells.str.contains(".", literal=True).any() else "."
    if mark == ",":
        cells = cells.str.replace(",", ".", literal=True)
    values = cells.cast(pl.Float64, strict=False)
    rows = (values.is_null() & cells.is_not_null()).arg_true()
    odd = cells.gather(rows)
    if odd.str.contains(r"\d,\d").any():  # the other columns may be needed to show what the comma means
        return {}, set()
    height = len(cells) // len(texts)
    rough = set((rows.filter(~odd.str.contains(f"^(?:{_MISSING})$")) // max(height, 1)).unique())
    return {place: values.slice(n * height, height) for n, place in enumerate(texts) if n not in rough}, {mark}


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise InputError(f"the column {column.name!r} holds {column.dtype.base_type()}s, not one value a row")
    return column if column.dtype == pl.String else column.cast(pl.String)


def _split(cells: pl.Series) -> pl.DataFrame:
    """Each cell's number, still as text, and what follows it."""
    bare = pl.col("cell").str.normalize("NFKC").str.strip_chars().str.strip_chars("'\"=")
    signed = bare.str.replace(r"^[−–]", "-").str.replace(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", "-$1$2")
    parts = signed.str.replace_all(r"(\d)[\s'’](\d{3})", "$1$2").str.replace_all(r"(\d)[\s'’](\d{3})", "$1$2")
    found = parts.str.extract_groups(_NUMBER_AND_UNIT)
    frame = cells.to_frame("cell").with_columns(
        word=bare.str.to_lowercase(), number=found.struct[0], unit=found.struct[1].str.strip_chars()
    )
    units = [text for text in frame["unit"].drop_nulls().unique().head(1000) if find_unit(text)]
    is_number = pl.col("unit").is_null() | pl.col("unit").is_in(units)
    return frame.with_columns(pl.when(is_number).then(pl.col("number", "unit")))


def _decimal_marks(numbers: pl.Series) -> set[str]:
    return {mark for mark, form in ((",", _DECIMAL_COMMA), (".", _DECIMAL_POINT)) if numbers.str.contains(form).any()}


def _numbers(column: pl.Series, cells: pl.DataFrame, marks: set[str], is_switch: bool) -> Numbers:
    number = pl.col("number")
    doubtful = cells.filter(number.str.contains(_EITHER) & (number.str.contains(",") | (len(marks) == 2)))
    if len(marks) != 1 and doubtful.height:
        raise InputError(
            f"the mark in {doubtful['cell'][0]!r}, in the column {column.name!r}, could be a decimal mark or part "
            "thousands: save the file with decimal points and no thousands separators"
        )
    has_comma = number.str.contains(_DECIMAL_COMMA) | (number.str.contains(_EITHER) & (marks == {","}))
    with_point = (
        pl.when(has_comma)
        .then(number.str.replace_all(".", "", literal=True).str.replace(",", "."))
        .when(number.str.contains(r"^[-+]?\d{1,3}(,\d{3})+(\.\d*)?$"))
        .then(number.str.replace_all(",", ""))
        .otherwise(number.str.replace(",", "."))
    )
    switch = pl.col("word").str.strip_chars(".").replace_strict(_SWITCH, default=None, return_dtype=pl.Float64)
    cells = cells.with_columns(
        value=pl.coalesce(with_point.cast(pl.Float64, strict=False), pl.when(is_switch).then(switch))
    )
    units = {find_unit(text): text for text in cells["unit"].drop_nulls().unique(maintain_order=True)}
    if len(units) > 1:
        raise InputError(f"the column {column.name!r} mixes units, {' and '.join(units.values())}: write it in one")
    unread = cells.filter(pl.col("value").is_null() & ~pl.col("word").str.contains(f"^(?:{_MISSING})$"))["cell"]
    values = column.replace_strict(cells["cell"], cells["value"], default=None, return_dtype=pl.Float64)
    return Numbers(
        values.cast(pl.Float64),
        column.filter(column.is_in(unread.implode())) if len(unread) else None,
        next(iter(units.values()), ""),
    )
