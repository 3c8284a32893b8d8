"""Remaining life from run-to-failure histories."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from turbotrend.api.arguments import checked
from turbotrend.api.forecast_conditions import conditions_by_header
from turbotrend.api.forecast_engines import engine_columns, engine_numbers
from turbotrend.api.tables import TableInput, matching_column, table_name
from turbotrend.core.errors import InputError
from turbotrend.core.results import PlottedResult
from turbotrend.core.settings import unknown
from turbotrend.expert.prognosis.life import FEWEST_HISTORIES, Lives, remaining_lives
from turbotrend.expert.prognosis.life_features import Histories
from turbotrend.expert.prognosis.life_labels import is_label
from turbotrend.ingest.table import read_table

MOST_COLUMNS = 500
MOST_LABELS = 50  # that a condition given in words may have


@dataclass(frozen=True)
class UnitLife:
    """Cycles after the unit's last row. `low` and `high` bound a 90 % interval."""

    unit: int | float | str
    remaining: float
    low: float
    high: float
    cycle: float  # of that row
    unfamiliar: bool  # nothing in the history is like it, so `remaining` is a guess
    age_alone: bool  # its readings were not used, as they did no better on units that were held out


@dataclass(frozen=True)
class Forecast(PlottedResult):
    units: list[UnitLife]
    histories: int
    columns: list[str]  # the measurements that were used
    held_out_rmse: float  # in cycles, over the whole lives of history units that the model had not seen
    notes: list[str]
    age_rmse: float  # as `held_out_rmse`, by age alone

    @property
    def soonest_first(self) -> list[UnitLife]:
        return sorted(self.units, key=lambda unit: (unit.low, unit.remaining))


@checked
def forecast(
    table: TableInput,
    history: TableInput,
    conditions: str | Sequence[str] = (),
    horizon: float | None = None,
    engine: str | None = None,
) -> Forecast:
    """The remaining life of each unit in `table`, learned from `history`, in which each unit runs to its failure.

    Args:
        table: A path or a data frame with the columns `unit` and `cycle`, and numeric measurements. Rows may come in
            any order.
        history: The same columns, of units that ran to failure.
        conditions: The columns that describe the operating point. Without them, those that are headed as air data
            serve, with the torque or N1.
        horizon: Lives beyond this many cycles are given as the horizon.
        engine: The column that says which units are lives of one engine. Without it, that is taken from a column such
            as `engine` or `serial`, or else from how alike their readings begin.

    Returns:
        A `Forecast`. Each of its `units` has the cycles `remaining` after its last row, and the `low` and `high` of a
        90 % interval.

    Example:
        >>> import polars as pl, turbotrend
        >>> rows = [(life, cycle, 30 * cycle / life) for life in range(40, 60, 2) for cycle in range(1, life + 1)]
        >>> history = pl.DataFrame(rows, ["unit", "cycle", "egt"], orient="row")
        >>> so_far = pl.DataFrame({"unit": 1, "cycle": range(1, 31)}).with_columns(egt=30 * pl.col("cycle") / 51)
        >>> unit = turbotrend.forecast(so_far, history).units[0]
        >>> unit.low < 51 - 30 < unit.high
        True

    Method:
        Kernel ridge regression, with intervals from the errors on units that were held out. The readings count only
        as far as they beat age alone on engines that were held out. See docs/methods/tables.md.
    """
    if horizon is not None and not horizon > 0:
        raise InputError(f"The horizon must be more than 0 cycles, not {horizon}.")
    notes: list[str] = []
    past = _read(history, "the history", [*conditions, *filter(None, [engine])], (), notes)
    now = _read(table, "the table", conditions, past.columns, notes)
    past = past.filter(pl.len().over("unit") > 1)
    if (count := past["unit"].n_unique()) < FEWEST_HISTORIES:
        raise InputError(
            f"{table_name(history, 'the history')}: a forecast needs at least {FEWEST_HISTORIES} units that ran to "
            f"failure, each with several cycles, and it has {count}"
        )
    if not conditions and (conditions := conditions_by_header(past, now)):
        notes.append(f"By their headers, these columns were taken as the conditions: {', '.join(conditions)}.")
    engine_names = engine_columns(past, conditions)
    if engine_names and not engine:
        engine = engine_names[0]
        notes.append(f"The column {engine!r} was taken to say which units are lives of one engine.")
    engines = engine_numbers(engine, past, now, notes) if engine else None
    serials = {*engine_names, engine} - {None, "unit", "cycle", *conditions}
    past = past.select(name for name in past.columns if name not in serials)  # they are no readings
    columns = _shared_columns(past, now, conditions, notes)
    points = [term for name in dict.fromkeys(conditions) for term in _condition_terms(name, past, now)]
    # A row tells nothing without its operating point, or without any measurement.
    usable = now.filter(pl.any_horizontal(pl.col(name).is_not_null() for name in columns)).drop_nulls(list(conditions))
    if len(unusable := now.join(usable, on="unit", how="anti")["unit"]):
        unit = unusable[0]
        raise InputError(
            f"{table_name(table, 'the table')}: unit {_unit_name(unit)} has no row with readings and conditions"
        )
    current = _histories(usable, points, columns)
    lives = remaining_lives(_histories(past, points, columns), current, horizon, engines)

    names, cycles = now.filter(pl.col("unit").is_last_distinct()).select("unit", "cycle")
    since_measured = cycles.to_numpy() - current.cycles[current.lasts]  # cycles run since the last measurements
    remaining, low, high = (
        (values - since_measured).clip(0).round(2) for values in (lives.remaining, lives.low, lives.high)
    )
    high[lives.high == horizon] = horizon  # it stands for any longer life
    figures = (
        values.tolist() for values in (remaining, low, high, cycles.to_numpy(), lives.unfamiliar, lives.weight == 0)
    )
    units = [UnitLife(_unit_name(name), *its_figures) for name, *its_figures in zip(names, *figures, strict=True)]
    notes += _remarks(lives, engine)
    return Forecast(units, count, columns, round(lives.held_out_rmse, 2), notes, round(lives.age_rmse, 2))


def _remarks(lives: Lives, engine: str | None) -> Iterator[str]:
    """Why units were forecast by age alone."""
    only_one = "are all of one engine" if engine else "begin with like readings, as lives of one engine do"
    reasons = {
        "they are unlike any in the history. Are the units of measure the same?": lives.unfamiliar,
        f"the histories {only_one}, and these are of another, so nothing shows what their readings are worth.": (
            lives.unproven
        ),
        "in trials on the histories, readings did no better than age for records of their length.": (
            (lives.weight == 0) & ~lives.unfamiliar & ~lives.unproven
        ),
    }
    for reason, applies in reasons.items():
        if applies.any():
            yield f"{applies.sum()} of {len(applies)} units are forecast by age alone: {reason}"


def _unit_name(unit: float | str) -> int | float | str:
    return int(unit) if isinstance(unit, float) and unit.is_integer() else unit


def _read(
    source: TableInput, role: str, conditions: Sequence[str], names: Sequence[str], notes: list[str]
) -> pl.DataFrame:
    """Its rows by unit and cycle, with each of those once. Columns that match `names` take their spelling."""
    rows, label = read_table(source), table_name(source, role)
    if rows.width > MOST_COLUMNS:
        raise InputError(f"{label}: it has {rows.width} columns, and a forecast takes at most {MOST_COLUMNS}")
    needed = ("unit", "cycle", *conditions)
    for wanted in (*needed, *names):
        found = matching_column(wanted, rows.columns)
        if found is not None and found not in names:
            rows = rows.rename({found: wanted})
        if wanted in needed and not (wanted in rows.columns and rows[wanted].count()):
            raise InputError(
                f"{label}: it needs a column {wanted!r} with values; its columns are {', '.join(rows.columns[:30])}"
            )
    rows = rows.filter(~pl.all_horizontal(pl.all().is_null()))
    if rows["cycle"].dtype != pl.Float64:
        raise InputError(f"{label}: `cycle` must be a number, such as flights or hours, not {rows['cycle'][0]!r}")
    for key in ("unit", "cycle"):
        if blanks := rows[key].null_count():
            raise InputError(f"{label}: `{key}` is blank in {blanks} of its rows: fill it in, or delete those rows")
    if rows["unit"].dtype != pl.Float64:
        rows = rows.with_columns(pl.col("unit").cast(pl.String))
    if (twice := rows.select("unit", "cycle").is_duplicated()).any():
        rows = rows.unique()
        notes.append(f"{label}: {len(twice) - rows.height} rows that repeat others were left out.")
        conflicting = rows.filter(pl.struct("unit", "cycle").is_duplicated()).select("unit", "cycle")
        if conflicting.height:
            unit, cycle = conflicting.sort("unit", "cycle").row(0)
            raise InputError(
                f"{label}: unit {_unit_name(unit)} has different rows for cycle {cycle:g}. "
                "If they are different units, or lives, give each its own name"
            )
    return rows.sort("unit", "cycle")


def _shared_columns(past: pl.DataFrame, now: pl.DataFrame, conditions: Sequence[str], notes: list[str]) -> list[str]:
    """The numeric columns that vary in the history, and that the units to forecast have too."""
    complete = past.drop_nulls(list(conditions)) if conditions else past
    numeric = complete.drop("unit", "cycle", *conditions, strict=False).select(pl.col(pl.Float64))
    varying = [column.name for column in numeric if column.min() != column.max()]
    history = _histories(past, [], varying)
    if labels := [name for place, name in enumerate(varying) if is_label(name, place, history)]:
        notes.append(f"Not used, as they are worked out from each unit's failure: {', '.join(labels)}.")
        varying = [name for name in varying if name not in labels]
    shared = [name for name in varying if now.schema.get(name) == pl.Float64 and now[name].count()]
    if not shared:
        besides = f"`unit`, `cycle`{''.join(f', the label `{name}`' for name in labels)} and conditions"
        raise InputError(f"The two tables share no numeric column that varies, besides {besides}.")
    if lacking := [name for name in varying if name not in shared]:
        notes.append(f"Not used, as only the history has readings of them: {', '.join(lacking)}.")
    return shared


def _condition_terms(name: str, past: pl.DataFrame, now: pl.DataFrame) -> list[pl.Expr]:
    """A number as it is; a word as a switch for each that the history has."""
    if past[name].dtype == now[name].dtype == pl.Float64:
        return [pl.col(name)] if past[name].min() != past[name].max() else []
    labels = past[name].cast(pl.String).drop_nulls().unique().sort().to_list()
    if len(labels) > MOST_LABELS:
        raise InputError(f"The condition {name!r} must be a number, or one of at most {MOST_LABELS} words.")
    if new := set(now[name].cast(pl.String).drop_nulls()) - set(labels):
        raise InputError(f"The history never ran at this condition: {unknown(name, min(new), labels)}")
    return [(pl.col(name).cast(pl.String) == label).cast(pl.Float64).alias(f"{name}={label}") for label in labels[1:]]


def _histories(rows: pl.DataFrame, conditions: list[pl.Expr], columns: list[str]) -> Histories:
    starts = np.append(rows["unit"].is_first_distinct().arg_true().to_numpy(), rows.height).astype(np.int64)
    points = rows.select(conditions).to_numpy() if conditions else np.empty((rows.height, 0))
    return Histories(starts, rows["cycle"].to_numpy(), points, rows.select(columns).to_numpy())
