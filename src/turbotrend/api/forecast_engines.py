"""The engine that each unit of a forecast is a life of, where a column says."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np
import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.expert.prognosis.life_engines import EngineNumbers

_SUFFIX = r"(id|no|num|number|name|sn|serial|serialno|serialnumber)?"
# An engine's own name comes before that of what it is fitted to. They are matched without spaces or marks.
_HEADINGS = [
    re.compile(rf"(engine|eng|esn|sn|serial|двигатель|заводскойномер){_SUFFIX}"),
    re.compile(rf"(machine|asset|turbine|aircraft|tail|registration|борт){_SUFFIX}"),
]
_POSITIONS = {"1", "2", "3", "4"}


def engine_columns(past: pl.DataFrame, conditions: Sequence[str]) -> list[str]:
    """The columns of the history that are headed as an engine's name is, and have one value for each unit.

    The best comes first. One that may only say where on its aircraft an engine is fitted comes last.
    """
    is_position = {}
    for heading, name in product(_HEADINGS, past.columns):
        if name not in conditions and heading.fullmatch(re.sub(r"[\W_]", "", name.casefold())):
            engines = _by_unit(past, name)["engines"]
            if (engines.list.len() == 1).all():
                is_position[name] = set(engines.list.first()) <= _POSITIONS
    return sorted(is_position, key=is_position.__getitem__)


def engine_numbers(name: str, past: pl.DataFrame, now: pl.DataFrame, notes: list[str]) -> EngineNumbers:
    """A current unit whose engine is not given is taken to be on a new one, which promises least."""
    known = _engines(past, name, "the history")
    for unit, engine in known.items():
        if engine is None:
            raise InputError(f"The history's unit {unit} has no {name!r}: fill it in.")
    numbers = {engine: number for number, engine in enumerate(dict.fromkeys(known.values()))}
    if name not in now.columns:
        notes.append(f"Only the history has the column {name!r}, so every unit is taken to be on another engine.")
        now = now.with_columns(pl.lit(None, pl.String).alias(name))
    past_numbers, now_numbers = (
        np.array([numbers.get(engine, -1) for engine in engines.values()])
        for engines in (known, _engines(now, name, "the table"))
    )
    return EngineNumbers(past_numbers, now_numbers)


def _engines(rows: pl.DataFrame, name: str, role: str) -> dict[str, str | None]:
    """By unit, in the order of the rows."""
    units = _by_unit(rows, name).rows()
    for unit, engines in units:
        if len(engines) > 1:
            raise InputError(
                f"In {role}, unit {unit} has more than one {name!r}: {engines[0]} and {engines[1]}. "
                "A unit is one life of one engine."
            )
    return {unit: engines[0] if engines else None for unit, engines in units}


def _by_unit(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    """Each unit, and the list of its `engines`, however they are spaced or capitalised."""

    def as_text(column: str) -> pl.Expr:
        text = pl.col(column).cast(pl.String)
        return text.str.strip_suffix(".0") if rows[column].dtype == pl.Float64 else text

    engines = as_text(name).str.replace_all(r"[\s_-]", "").str.to_uppercase().replace("", None)
    written = rows.select("unit", name) if name != "unit" else rows.select("unit")
    named = written.unique(maintain_order=True).select(unit=as_text("unit"), engines=engines)
    return named.group_by("unit", maintain_order=True).agg(pl.col("engines").drop_nulls().unique(maintain_order=True))
