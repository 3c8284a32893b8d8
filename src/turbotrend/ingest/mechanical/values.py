"""From the cells of a table of samples to canonical values."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import CHANNELS
from turbotrend.core.errors import InputError
from turbotrend.core.log import Source
from turbotrend.core.mechanical import (
    MEASURES,
    METALS,
    OIL_ADDED,
    RUN_DOWN_TIME,
    START_PEAK,
    START_TIME,
    VIBRATIONS,
)
from turbotrend.core.units import conversion, find_unit
from turbotrend.ingest.losses import Loss, LossKind
from turbotrend.ingest.mechanical.headers import SampleColumn
from turbotrend.ingest.parsing.cells import is_missing
from turbotrend.ingest.parsing.columns import unit_symbol
from turbotrend.ingest.parsing.hours import split_hours
from turbotrend.ingest.parsing.numbers import to_numbers
from turbotrend.ingest.time.times import DAY_S

HOTTEST_START_C = 1150  # °C: a column of higher peaks with no unit is in °F
_BELOW = re.compile(r"(<=?|≤|＜|less than|менее|меньше)\s*", re.IGNORECASE)
_NOT_DETECTED = re.compile(
    r"n\.?/?d\.?|bdl|nil|(<\s*)?(lod|loq|dl)|not detected|tr(ace)?|н/о|не обн.*|отс.*|следы", re.I
)
_AROUND_A_NUMBER = re.compile(r"^[>≥~]\s*|\s*(ppm|mg/kg|г/т)?[\s*!]*$", re.IGNORECASE)  # a laboratory flags high ones
# A workbook gives a time as that of its day 0.
_CLOCK = re.compile(r"(?:1899-12-3[01][ T])?(\d{0,2}):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?(?: ?am)?", re.IGNORECASE)
_MINUTES_AND_SECONDS = re.compile(r"(\d+) ?(?:m|min|мин|')\.? ?(\d+) ?(?:s|sec|с|сек|\")?\.?", re.IGNORECASE)


class Values(NamedTuple):
    numbers: Floats  # NaN for a blank
    source: Source
    is_bound: list[bool]  # written as "<0.1"


def read_values(
    columns: Sequence[SampleColumn],
    cells: Mapping[int, list[str]],
    decimal_comma: bool,
    notes: list[str],
    losses: list[Loss],
) -> dict[SampleColumn, Values]:
    """The columns' values, read all at once since one's 1,5 shows what another's 1.250 means.

    A column of start times that holds times of day is left out.
    """
    texts, extra = {}, {}
    for column in columns:
        texts[column.place], extra[column.place] = _plain_numbers(column, cells[column.place])
    numbers, found = to_numbers(texts, decimal_comma), {}
    for column in columns:
        own = numbers[column.place]
        if column.name in (RUN_DOWN_TIME, START_TIME):
            source = Source(column.label, "s")
            values = _seconds(column, own.values, own.unit, extra[column.place])
        else:
            source = _source(column, own.unit, own.values, notes)
            values = (own.values + extra[column.place]) * source.scale + source.offset
        written = values[np.isfinite(values)]
        if column.name == START_TIME and not (len(written) and MEASURES[START_TIME].is_possible(np.median(written))):
            continue
        if own.unreadable is not None:
            said = "Cells that are no numbers are left out"
            losses.append(Loss(LossKind.UNREAD_CELLS, said, column.label, len(own.unreadable), own.unreadable[0]))
        found[column] = Values(values.round(6), source, [_is_bound(cell) for cell in cells[column.place]])
    return found


def _is_bound(cell: str) -> bool:
    return bool(_BELOW.match(cell) or _NOT_DETECTED.fullmatch(cell))


def _plain_numbers(column: SampleColumn, cells: list[str]) -> tuple[pl.Series, Floats]:
    """The cells as the usual reader of numbers can take them, and what was taken out of each."""
    extra = np.zeros(len(cells))
    if column.name in METALS:
        cells = ["0" if _NOT_DETECTED.fullmatch(c) else _AROUND_A_NUMBER.sub("", _BELOW.sub("", c)) for c in cells]
    elif column.name in (RUN_DOWN_TIME, START_TIME):
        extra = np.array([_on_a_stopwatch(cell, MEASURES[column.name].possible[1]) for cell in cells])
        cells = [cell if math.isnan(seconds) else "" for cell, seconds in zip(cells, extra, strict=True)]
    series = pl.Series(column.label, [None if is_missing(cell) else cell for cell in cells], pl.String)
    return (series, extra) if column.name in MEASURES or column.name == OIL_ADDED else split_hours(series)


def _on_a_stopwatch(cell: str, longest_s: float) -> float:
    """The seconds of 0:45 or 00:00:45; NaN for a plain number."""
    if found := _MINUTES_AND_SECONDS.fullmatch(cell):
        return 60 * int(found[1]) + int(found[2])
    if not (found := _CLOCK.fullmatch(cell.strip("'\"= "))):
        return math.nan
    seconds = 60 * int(found[1] or 0) + int(found[2])
    if found[3]:
        seconds = _minutes_as_seconds(60 * seconds + int(found[3]), longest_s)
    return seconds + float((found[4] or "0").replace(",", "."))


def _minutes_as_seconds(seconds: int, longest_s: float) -> int:
    """A spreadsheet takes 0:45 for 45 minutes, so whole minutes beyond the longest possible time were seconds."""
    return seconds // 60 if seconds > longest_s and seconds % 60 == 0 else seconds


def _seconds(column: SampleColumn, plain: Floats, unit_in_cells: str, on_a_stopwatch: Floats) -> Floats:
    unit = "" if re.fullmatch(r"m+(in)?:s+(ec)?|мин:се?к?|мм:сс|h+:mm:ss", column.unit.lower()) else column.unit
    factors = conversion(unit_in_cells or unit or "s", "s")
    if factors is None:
        raise InputError(f"{column.label!r} is not in a unit of time: give it in seconds")
    written, longest_s = plain[plain > 0], MEASURES[column.name].possible[1]
    if len(written) and factors[0] == 1 and written.max() < 1:  # a spreadsheet's times, as parts of a day
        plain = np.array(
            [_minutes_as_seconds(round(each * DAY_S), longest_s) if each > 0 else each for each in plain], float
        )
    return np.where(np.isnan(on_a_stopwatch), plain * factors[0], on_a_stopwatch)


def _source(column: SampleColumn, unit_in_cells: str, values: Floats, notes: list[str]) -> Source:
    channel = MEASURES.get(column.name) or CHANNELS.get(column.name) or CHANNELS["engine_hours"]
    wanted = channel.unit
    unit = unit_in_cells or column.unit
    if column.name in VIBRATIONS:
        unit = re.sub(r"(?i)[ -]*(rms|peak|pk|скз)$", "", unit)
        if not conversion(unit, wanted):  # it is trended against itself, in any unit
            return Source(column.label, unit)
    if not unit and column.name == START_PEAK:
        unit = "°F" if np.mean(values > HOTTEST_START_C) > np.mean(values <= HOTTEST_START_C) else "°C"
        notes.append(f"{column.label!r} is taken to be in {unit}.")
    factors = conversion(unit or wanted, wanted)
    if factors is None:
        raise InputError(f"{column.label!r} can't be turned from {unit} into {wanted}: correct its header")
    return Source(column.label, unit_symbol(unit or wanted, channel) if find_unit(wanted) else wanted, *factors)
