"""Dates and times written as text.

A log's stamps share a few shapes, such as 0000-00-00 00:00:00. One stamp of each shape is matched against the known
spellings, and the digits of all the others are then read from the same places. Polars' own parser is as quick
for whole seconds on a 24-hour clock, but takes five times as long for a fraction of a second or for AM and PM.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from turbotrend.core.arrays import Floats, Ints
from turbotrend.ingest.long_arrays import rows_by_code

_WIDTH = 64  # bytes: no stamp is longer
_ROWS_IN_CACHE = 4096  # few enough to stay in the processor's cache
_HALF_DAY_S = 12 * 3600
_MONTHS = (
    "jan янв січ|feb фев лют|mar мар бер|apr апр кві|may мая май тра|jun июн чер|"
    "jul июл лип|aug авг сер|sep сен вер|oct окт жов|nov ноя лис|dec дек гру"
)
_MONTH = {name: number for number, names in enumerate(_MONTHS.split("|"), start=1) for name in names.split()}

_WORD = r"(?P<month_name>[a-z\x80-\xff]{3,20})\.?"
_DATES = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4}|\d\d)",
    r"(?P<day>\d\d?)(?P<swappable>[-/])(?P<month>\d\d?)[-/](?P<year>\d{4}|\d\d)",
    rf"(?P<day>\d\d?)(?:st|nd|rd|th)?[-/. ]?{_WORD}[-/, ]*(?P<year>\d{{4}}|\d\d)",
    rf"{_WORD}[- ]+(?P<day>\d\d?)(?:st|nd|rd|th)?[-, ]+(?P<year>\d{{4}})",
    rf"(?P<year>\d{{4}})[-/ ]{_WORD}[-/ ](?P<day>\d\d?)",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
)
_FRACTION = r"(?:[.,:](?P<fraction>\d{1,9})\d*)?"
_ZONE = (
    r"(?: ?(?:z|utc|gmt))?(?: ?(?P<sign>[-+])(?P<zone_hour>\d\d?)(?::?(?P<zone_minute>\d\d))?)?(?: ?(?-i:[A-Z]{3,4}))?"
)
_CLOCK = (
    rf"(?P<hour>\d{{1,4}}):(?P<minute>\d\d?)(?::(?P<second>\d\d?){_FRACTION})?(?:[ \x80-\xff]*(?P<half>[ap])\.?m\.?)?"
)
_DIGITS_CLOCK = rf"(?P<hour>\d\d)[-.]?(?P<minute>\d\d)(?:[-.]?(?P<second>\d\d){_FRACTION})?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
_SPELLINGS = (
    r"(?P<minute>\d\d?):(?P<second>\d\d)[.,](?P<fraction>\d{1,9})",  # how spreadsheets show a time with a fraction
    _CLOCK + _ZONE,
    r"(?P<hour>\d\d)\.(?P<minute>\d\d)\.(?P<second>\d\d),(?P<fraction>\d{1,9})",
    *(f"{_WEEKDAY}{date}(?:(?:t|_|,? +){_CLOCK}{_ZONE})?" for date in _DATES),
    *(f"{date}(?:t|_|-| +){_DIGITS_CLOCK}{_ZONE}" for date in _DATES),
    *(f"{_CLOCK} +{date}" for date in _DATES),
    rf"{_WEEKDAY}{_WORD} +(?P<day>\d\d?) +{_CLOCK}{_ZONE} +(?P<year>\d{{4}})",
)
_SECONDS_IN = {"hour": 3600.0, "minute": 60.0, "second": 1.0}


class Stamps(NamedTuple):
    clock: Floats  # seconds since the date's midnight, in UTC if an offset is given; NaN where a stamp can't be read
    dates: Ints  # as 20260514, or 0 for none; taken as day first, and negative, where it could be month first
    has_two_parts: bool  # its clock, whose parts could be hours and minutes or minutes and seconds


class _Shape(NamedTuple):
    places: Ints  # of the digits that count
    weights: Floats  # 2 × places: what each digit is worth in the clock, and in the date
    base: tuple[float, float]  # added to the clock and to the date: for PM, for the century and for a month's name
    hour: tuple[int, ...] = ()  # the hour's places, on a twelve-hour clock
    has_two_parts: bool = False


def month_number(name: str) -> int | None:
    return _MONTH.get(name.strip().lower()[:3])


def parse_stamps(texts: pl.Series | Sequence[str]) -> Stamps:
    letters = _as_matrix(texts)
    clock, dates, has_two_parts = np.full(len(letters), np.nan), np.zeros(len(letters), np.int64), False
    digits = letters - np.uint8(ord("0"))
    shapes = letters - digits * (digits < 10)
    groups: list[slice] | list[Ints] = [slice(None)] * bool(len(letters))
    if not np.array_equal(shapes[1:].ravel(), shapes[:-1].ravel()):
        kinds = pl.Series(shapes.view(f"S{shapes.shape[1]}").ravel()).rank("dense").to_numpy()
        groups = rows_by_code(kinds)
    for rows in groups:
        if shape := _shape(shapes[rows][0].tobytes()):
            clock[rows], dates[rows] = _read(digits[rows], shape)
            has_two_parts |= shape.has_two_parts
    return Stamps(clock, dates, has_two_parts)


def _as_matrix(texts: pl.Series | Sequence[str]) -> NDArray[np.uint8]:
    """A row of bytes for each text, filled out with zeros."""
    if isinstance(texts, pl.Series):
        width = len((texts[0] or "").encode()) if len(texts) else 0
        if 0 < width <= _WIDTH and not texts.has_nulls():
            with suppress(pl.exceptions.ComputeError):  # some text is of another width
                return texts.cast(pl.Binary).cast(pl.List(pl.UInt8)).cast(pl.Array(pl.UInt8, width)).to_numpy()
        encoded = texts.str.strip_chars().str.head(_WIDTH).fill_null("").cast(pl.Binary).to_list()
    else:
        encoded = [text.strip().encode()[:_WIDTH] for text in texts]
    padded = np.array(encoded, dtype="S")
    return padded.view(np.uint8).reshape(len(padded), padded.itemsize)


def _read(digits: NDArray[np.uint8], shape: _Shape) -> tuple[Floats, Floats]:
    clock, dates = np.empty(len(digits)), np.empty(len(digits))
    for start in range(0, len(digits), _ROWS_IN_CACHE):
        rows = slice(start, start + _ROWS_IN_CACHE)
        clock[rows], dates[rows] = shape.weights @ digits[rows].T[shape.places].astype(np.float64)
    if shape.hour:
        hours = digits[:, shape.hour] @ np.array([10, 1][-len(shape.hour) :])
        clock -= _HALF_DAY_S * (hours >= 12)
    return clock + shape.base[0], dates + shape.base[1]


@lru_cache(maxsize=1024)
def _shape(text: bytes) -> _Shape | None:
    # Latin-1 keeps each byte at its place.
    written = text.decode("latin-1")
    padding = "[\\s\0'\"=]*"
    for spelling in _SPELLINGS:
        if found := re.fullmatch(f"{padding}{spelling}{padding}", written, re.IGNORECASE | re.ASCII):
            return _digit_weights(found)
    return None


def _digit_weights(found: re.Match[str]) -> _Shape | None:
    parts = {name: text for name, text in found.groupdict().items() if text}
    weights = np.zeros((2, len(found.string)))
    west = 1 if parts.get("sign") == "-" else -1
    in_clock: dict[str, float] = _SECONDS_IN | {"zone_hour": 3600 * west, "zone_minute": 60 * west}
    in_clock_and_date: tuple[dict[str, float], ...] = (
        in_clock | {"fraction": 0.1 ** len(parts.get("fraction", ""))},
        {"year": 10_000, "month": 100, "day": 1},
    )
    for row, units in zip(weights, in_clock_and_date, strict=True):
        for name in units.keys() & parts.keys():
            row[slice(*found.span(name))] = units[name] * 10.0 ** np.arange(len(parts[name]))[::-1]
    date = 20_000_000 if len(parts.get("year", "")) == 2 else 0
    if "month_name" in parts:
        month = month_number(parts["month_name"].encode("latin-1").decode(errors="replace"))
        if month is None:
            return None
        date += 100 * month
    if "swappable" in parts:
        weights[1], date = -weights[1], -date
    half = parts.get("half", "").lower()
    places = np.flatnonzero(weights.any(axis=0))
    hour = tuple(range(*found.span("hour")))[-2:] if half else ()
    has_two_parts = "hour" in parts and not parts.keys() & {"second", "half", "year"}
    return _Shape(places, weights[:, places], (_HALF_DAY_S * (half == "p"), date), hour, has_two_parts)
