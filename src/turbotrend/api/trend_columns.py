"""Which columns of a table can be tested for trends, and the series that stands for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from turbotrend.api.tables import find_column
from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.errors import InputError
from turbotrend.core.work import Progress
from turbotrend.detect.conditions import MOST_CONDITIONS, GivenTerms
from turbotrend.detect.noise import MIN_SAMPLES, SeriesNoise

RISES_A_RESET = 200  # a column that falls more often than once in so many rises is no clock
UNTESTED_SHARE = 0.05  # the share of a column's readings that may go untested with no more than a count of them


@dataclass(frozen=True)
class UntestedColumn:
    column: str
    reason: str
    refused: bool  # it holds measurements, but too few; a clock or a label is merely passed over


@dataclass(frozen=True)
class LearnedColumn:
    name: str
    values: Floats  # with the effect of the given columns taken out; NaN where there is nothing to test
    noise: SeriesNoise
    passed_over: int  # readings after the healthy rows whose conditions are missing, or unlike the healthy rows'
    caution: str | None


def column_names(named: str | Sequence[str], rows: pl.DataFrame) -> list[str]:
    """As the table spells them, each once."""
    wanted = [named] if isinstance(named, str) else named
    return list(dict.fromkeys(find_column(name, rows.columns, "the table") for name in wanted))


def learned_columns(
    rows: pl.DataFrame,
    named: str | Sequence[str],
    given: Sequence[str],
    learn: int | None,
    untested: list[UntestedColumn],
    progress: Progress,
) -> Iterator[LearnedColumn]:
    """Each column that can be tested, with the noise of its first `learn` rows. The others are added to `untested`."""
    names = column_names(named, rows)
    if both := [name for name in names if name in given]:
        raise InputError(f"{both[0]!r} can't be both tested and given: taking out its own effect would leave nothing.")
    chosen = names or [name for name in rows.columns if name not in given]
    if not chosen:
        raise InputError("Every column is given, so none is left to test.")
    conditions = _conditions(rows, given, learn or rows.height) if given else None
    for done, name in enumerate(chosen):
        progress("Testing columns", done, len(chosen))
        column = _why_untested(rows[name], learn, is_named=bool(names))
        outcome = column or _learned(name, rows[name].to_numpy(), learn, conditions)
        if isinstance(outcome, UntestedColumn):
            untested.append(outcome)
        else:
            yield outcome
    if len(untested) == len(chosen):
        reasons = "; ".join(f"{column.column!r}: {column.reason}" for column in untested[:10])
        raise InputError(f"No column can be tested. {reasons}.")


def _why_untested(column: pl.Series, learn: int | None, is_named: bool) -> UntestedColumn | None:
    if column.dtype != pl.Float64 or not column.count():
        return UntestedColumn(column.name, "it holds no numbers", refused=is_named)
    values = column.to_numpy()
    healthy = values[:learn][np.isfinite(values[:learn])]
    if len(healthy) < MIN_SAMPLES:
        reason = f"learning needs {MIN_SAMPLES} healthy readings, and it has {len(healthy)}"
        return UntestedColumn(column.name, reason, refused=True)
    if learn and not np.isfinite(values[learn:]).any():
        return UntestedColumn(column.name, "it has no readings after the healthy rows", refused=True)
    if not is_named and _counts_up(healthy) and _counts_up(values[np.isfinite(values)]):
        return UntestedColumn(column.name, "it only counts up, as a clock does", refused=False)
    return None


def _counts_up(values: Floats) -> bool:
    """A clock may repeat itself, and be set back or pass midnight now and then."""
    steps = np.diff(values)
    rises = int((steps > 0).sum())
    return rises >= MIN_SAMPLES - 1 and (steps < 0).sum() <= rises // RISES_A_RESET


def _conditions(rows: pl.DataFrame, given: Sequence[str], learn: int) -> GivenTerms:
    terms = np.column_stack([_as_numbers(rows[name], learn) for name in given])
    if terms.shape[1] > MOST_CONDITIONS:
        raise InputError(f"At most {MOST_CONDITIONS} columns may be given, where one of words counts once for each.")
    if not np.isfinite(terms[:learn]).all(axis=1).any():
        raise InputError(f"No healthy row has all of the given columns: {', '.join(given)}.")
    return GivenTerms.of(terms, learn)


def _as_numbers(column: pl.Series, learn: int) -> Floats:
    """A given column as it is or, if it holds words, as a switch for each word that the healthy rows have."""
    if not column[:learn].count():
        raise InputError(f"{column.name!r} can't be given, as it is blank in the healthy rows.")
    if column.dtype == pl.Float64:
        values = column.to_numpy()
        if _counts_up(values[np.isfinite(values)]):
            raise InputError(f"{column.name!r} can't be given: it only counts up, so its effect is the trend itself.")
        return values
    words = column.cast(pl.String).str.strip_chars().str.to_lowercase()
    known = words[:learn].drop_nulls().unique().sort()
    if len(known) > MOST_CONDITIONS:
        raise InputError(f"{column.name!r} can't be given: it must hold numbers, or at most {MOST_CONDITIONS} words.")
    switches = np.column_stack([(words == word).fill_null(False).to_numpy() for word in known])
    return np.where(switches.any(axis=1, keepdims=True), switches, np.nan)


def _learned(
    name: str, measured: Floats, learn: int | None, conditions: GivenTerms | None
) -> LearnedColumn | UntestedColumn:
    if conditions is None:
        noise = SeriesNoise.learn(measured[:learn])
        return LearnedColumn(name, measured, noise, 0, noise.caution)
    values, fit_variance = conditions.corrected(measured)
    if np.isfinite(values[:learn]).sum() < MIN_SAMPLES:
        reason = f"learning what the given columns do to it needs {conditions.fewest_rows} or more whole healthy rows"
        return UntestedColumn(name, reason, refused=True)
    is_tested = np.isfinite(values[learn:][np.isfinite(measured[learn:])])  # by reading
    if not is_tested.any():
        reason = "after the healthy rows the given columns are always blank, or outside what those rows cover"
        return UntestedColumn(name, reason, refused=True)
    noise = SeriesNoise.learn(values[:learn], fit_variance)
    cautions = filter(None, [noise.caution, _caution_of_untested(is_tested)])
    return LearnedColumn(name, values, noise, int((~is_tested).sum()), "; and ".join(cautions) or None)


def _caution_of_untested(is_tested: Bools) -> str | None:
    """A caution, if many readings went untested or the latest ones did."""
    count, latest = int((~is_tested).sum()), int(is_tested[::-1].argmax())
    if count <= UNTESTED_SHARE * len(is_tested) and latest < MIN_SAMPLES:
        return None
    among = f", among them the last {latest:,}" if latest >= MIN_SAMPLES else ""
    return (
        f"{count:,} of {len(is_tested):,} readings were not tested{among}, as the given columns were blank or outside "
        "what the healthy rows cover"
    )
