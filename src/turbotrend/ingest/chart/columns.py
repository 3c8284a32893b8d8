"""The columns of a chart's sheet: what each is, its unit and its figures."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.channels import CHANNELS
from turbotrend.core.errors import InputError
from turbotrend.core.profile import EngineType
from turbotrend.core.units import conversion, find_unit
from turbotrend.ingest.parsing import names
from turbotrend.ingest.parsing.canonical import LARGEST_FRACTION, possible_units
from turbotrend.ingest.parsing.cells import AMBIGUOUS, parse_cell
from turbotrend.ingest.parsing.columns import SHAFT_CHANNELS, unit_symbol
from turbotrend.ingest.parsing.numbers import NumberColumns, Numbers, as_text
from turbotrend.ingest.sources.sheet import Sheet, Wanted

LAYOUT = "Type it with a row for each point, under headers such as OAT (C), Pressure altitude (ft), Torque (%), TOT (C)"
CHART_CHANNELS = ("oat", "tat", "pressure_altitude", "torque", "fan_speed", "tgt", "ng")
ON_OWN_GAUGE = ("torque", "fan_speed", "ng")  # which may be in any unit, such as psi or rpm
COOLEST_LIMIT_C = 250.0  # °C: no engine at power is cooler

_HIGHEST = re.compile(
    r"(?<![^\W_])(max(imum)?|highest|allow(ed|able)|permi(tted|ssible)|limit|chart"
    r"|макс[^\W_]*|допусти?м[^\W_]*|предел[^\W_]*|гранич[^\W_]*)(?![^\W_])\.?",
    re.IGNORECASE,
)
# The least torque at a gas temperature is the same curve as the highest gas temperature at a torque.
_LEAST = re.compile(r"(?<![^\W_])(min(imum)?|required|target)(?![^\W_])\.?", re.IGNORECASE)
_SEA_LEVEL = r"(?i)^(s\.?l\.?|msl|sea level)$"


class NotAChartError(InputError):
    """The sheet is something else, rather than a chart with a flaw."""


class Column(NamedTuple):
    values: Floats  # as typed; NaN where the chart has no figure
    unit: str
    is_marked_as_limit: bool

    def say(self, value: float) -> str:
        return say(value, self.unit)


def say(value: float, unit: str) -> str:
    return f"{value:z,.6g} {unit}".replace("-", "−")


def read_columns(sheet: Sheet, is_turbofan: bool) -> tuple[dict[str, Column], list[str]]:
    """The sheet's columns by channel, and the headers of its other columns of figures."""
    labels = sheet.preamble.header.labels
    batch = next(sheet.read(Wanted((), range(len(labels)), every_row=True)), {})
    cells = {place: as_text(column).str.strip_chars().fill_null("") for place, column in batch.items()}
    places = _places(labels, is_turbofan)
    if not cells:
        raise NotAChartError("it has no rows")
    unread = [
        labels[place] or f"column {place + 1}"
        for place, column in cells.items()
        if place not in places.values() and _are_numbers(column).any()
    ]
    cells = {place: cells[place].alias(labels[place]) for place in places.values()}
    if (altitude := places.get("pressure_altitude")) is not None:
        cells[altitude] = _plain_altitudes(cells[altitude])
    # A row with no number is a title, a remark or a gap.
    has_figures = np.any([_are_numbers(column) for column in cells.values()], axis=0)
    if not has_figures.any():
        raise NotAChartError("it has no figures")
    numbers = NumberColumns(sheet.decimal_comma, checks_marks=True)
    numbers.add({place: column.filter(has_figures) for place, column in cells.items()})
    settled = numbers.settled()
    return {name: _column(name, labels[place], settled[place]) for name, place in places.items()}, unread


def _are_numbers(cells: pl.Series) -> Bools:
    return np.array([not np.isnan(parse_cell(cell).value) for cell in cells], bool)


def _plain_altitudes(cells: pl.Series) -> pl.Series:
    """No chart is drawn for thousandths of a foot or a metre, so the mark in "2,000" parts thousands."""
    cells, meaning = cells.str.replace(_SEA_LEVEL, "0"), _meaning(cells.name)
    if meaning and conversion(meaning.unit, "km") == (1, 0):
        return cells
    return cells.str.replace(r"[.,]", "").zip_with(cells.str.contains(AMBIGUOUS), cells)


def _meaning(label: str) -> names.Meaning | None:
    vocabulary, bare = names.get_vocabulary(), re.sub(r"[(\[]\s*[)\]]", "", _HIGHEST.sub("", label)).strip(" _,-")
    if found := vocabulary.meaning(label) or vocabulary.meaning(bare):
        return found
    found = vocabulary.meaning(_LEAST.sub("", bare).strip(" _,-"))
    return found if found and found.name == "torque" else None


def _places(labels: tuple[str, ...], is_turbofan: bool) -> dict[str, int]:
    """The place of each channel's column."""
    shafts = SHAFT_CHANNELS[EngineType.TURBOFAN if is_turbofan else EngineType.TURBOSHAFT]
    named = [(shafts.get(found.name, found.name) if (found := _meaning(label)) else "") for label in labels]
    if {names.DATE, names.TIME} & set(named):
        raise NotAChartError("it has dates or times, as readings have and no chart does")
    shown = ", ".join(label[:30] for label in labels[:8])
    for wanted, what in ((("oat", "tat"), "the air temperature"), (("tgt", "ng"), "a gas temperature or speed")):
        if not set(wanted) & set(named):
            raise NotAChartError(f"none of its columns ({shown}) gives {what}")
    for name in CHART_CHANNELS:
        if len(twins := [repr(label) for label, each in zip(labels, named, strict=True) if each == name]) > 1:
            raise InputError(f"{twins[0]} and {twins[1]} both give {CHANNELS[name].label}: keep one. {LAYOUT}")
    return {name: named.index(name) for name in CHART_CHANNELS if name in named}


def _column(name: str, label: str, numbers: Numbers) -> Column:
    values, is_limit = numbers.values.copy(), name in ("tgt", "ng")
    # Words such as "off chart" may stand for a limit, but not for the air or the power.
    for cell in [] if numbers.unreadable is None else numbers.unreadable:
        if not is_limit or re.search(r"\d", cell):
            raise InputError(f"{cell!r}, in the column {label!r}, is not a number: correct it")
    if not is_limit:
        if np.isnan(values[0]):
            raise InputError(f"its first row has nothing in the column {label!r}")
        values = pl.Series(values, nan_to_null=True).forward_fill().to_numpy()  # typed once for a block of rows
    known = values[~np.isnan(values)]
    unit = _unit(name, label, numbers.unit, known)
    if unit == "%" and len(known) and known.max() <= LARGEST_FRACTION:  # as a workbook keeps its percentages
        values, known = (100 * values).round(6), 100 * known
    column = Column(values, unit, bool(_HIGHEST.search(label)))
    if factors := conversion(unit, CHANNELS[name].unit):
        for value, canonical in zip(known, known * factors[0] + factors[1], strict=True):
            if not CHANNELS[name].is_possible(canonical) or (name == "tgt" and canonical < COOLEST_LIMIT_C):
                raise InputError(
                    f"{column.say(value)}, in the column {label!r}, can't be right: correct it or its unit"
                )
    return column


def _unit(name: str, label: str, in_cells: str, values: Floats) -> str:
    channel, meaning = CHANNELS[name], _meaning(label)
    assert meaning
    written = {unit_symbol(each, channel) for each in (meaning.unit, in_cells) if each}
    if len(written) > 1:
        raise InputError(f"the cells under {label!r} are in {in_cells}: write them and their header in one unit")
    if not written:
        written = set(possible_units(channel, float(values.max()) if len(values) else np.nan))
        if len(written) != 1:
            example = f"{label} ({min(written, default=channel.unit)})"
            raise InputError(f"{label!r} names no unit: add it to the header, as in {example!r}")
    unit = written.pop()
    if not (conversion(unit, channel.unit) or (name in ON_OWN_GAUGE and find_unit(unit))):
        raise InputError(f"{unit!r}, in {label!r}, is not a unit of {channel.label}")
    return unit
