"""Trends in the columns of any table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from turbotrend.api.tables import TableInput, find_column, read_steps
from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.core.files import replace_file
from turbotrend.core.saving import check_format_replaceable
from turbotrend.core.work import Progress, silent
from turbotrend.detect import committee_file
from turbotrend.detect.detector import FALSE_ALARM_EVERY, GREATEST_BUDGET, LEAST_BUDGET, Detector, check_budget
from turbotrend.detect.episodes import AlarmEpisode, episodes
from turbotrend.detect.methods import neural
from turbotrend.detect.noise import MIN_SAMPLES, SeriesNoise
from turbotrend.detect.registry import DEFAULT_METHOD, find_method
from turbotrend.detect.thresholds import measure
from turbotrend.ingest.time.row_order import holds_stamps
from turbotrend.networks.jordan import training

MOST_LEARNED_BY_DEFAULT = 5000


@dataclass(frozen=True)
class ColumnAlarm:
    column: str
    index: int  # rows count from 0, at the oldest
    onset: int
    slope: float  # in the column's unit, per row


@dataclass(frozen=True)
class ColumnTrend:
    name: str
    level: float  # of the healthy rows
    noise: float  # their standard deviation, spikes aside
    watched: int  # samples after the healthy rows
    episodes: list[AlarmEpisode]
    caution: str | None
    values: Floats = field(repr=False)

    def longest(self, count: int) -> list[AlarmEpisode]:
        """The episodes with the most alarms, in order of time."""
        longest = sorted(self.episodes, key=lambda episode: -episode.alarms)[:count]
        return sorted(longest, key=lambda episode: episode.first)


@dataclass(frozen=True)
class UntestedColumn:
    column: str
    reason: str
    refused: bool  # it holds measurements, but too few; a clock or a label is merely passed over


@dataclass(frozen=True)
class Trends:
    alarms: list[ColumnAlarm]  # in order of row
    columns: list[ColumnTrend]
    untested: list[UntestedColumn]
    method: str
    learn: int
    rows: int
    false_alarm_every: int
    dates: pl.Series | None = field(repr=False, compare=False)  # the table's own column of them, if it has one
    notes: list[str] = field(default_factory=list)

    def date(self, row: int) -> str | None:
        """As the table writes it."""
        cell = None if self.dates is None else self.dates[int(row)]
        return None if cell is None else str(cell).removesuffix(" 00:00:00")


@dataclass(frozen=True)
class BudgetTrial:
    column: str
    false_alarm_every: int
    expected: float  # alarms
    alarms: int
    episodes: int


@dataclass(frozen=True)
class Backtest:
    trials: list[BudgetTrial]
    untested: list[UntestedColumn]
    method: str
    learn: int
    rows: int
    notes: list[str] = field(default_factory=list)


def trend(
    table: TableInput,
    columns: str | Sequence[str] = (),
    learn: int | None = None,
    false_alarm_every: int = FALSE_ALARM_EVERY,
    method: str | Path = DEFAULT_METHOD,
    *,
    progress: Progress = silent,
) -> Trends:
    """Test each of the `columns`, or else every numeric one, for trends after the table's first `learn` rows.

    Those rows must be healthy; by default they are the first quarter, up to 5,000. On a healthy column, alarms come
    `false_alarm_every` rows apart on average. `method` is a name, or the file of a committee from `train_committee`.
    """
    check_budget(false_alarm_every)
    test, steps = find_method(method), read_steps(table)
    rows = steps.rows
    learn = _rows_to_learn(rows.height, learn)
    alarms: list[ColumnAlarm] = []
    tested, untested = [], list[UntestedColumn]()
    for name, values, noise in _learned(rows, columns, learn, untested, progress):
        found = Detector.learn(noise, test, false_alarm_every).update_many(values[learn:])
        alarms += (ColumnAlarm(name, *alarm) for alarm in found)
        watched = int(np.isfinite(values[learn:]).sum())
        grouped = episodes(found, values - noise.centre)
        tested.append(ColumnTrend(name, noise.centre, noise.spread, watched, grouped, noise.caution, values))
    alarms.sort(key=lambda alarm: alarm.index)
    dates = next(filter(holds_stamps, rows), None)
    return Trends(alarms, tested, untested, test.name, learn, rows.height, false_alarm_every, dates, steps.notes)


def backtest(
    table: TableInput,
    columns: str | Sequence[str] = (),
    learn: int | None = None,
    false_alarm_every: int = FALSE_ALARM_EVERY,
    method: str | Path = DEFAULT_METHOD,
    *,
    progress: Progress = silent,
) -> Backtest:
    """How often `trend` would have fired on a table that is healthy throughout, at this budget and those around it."""
    check_budget(false_alarm_every)
    test, steps = find_method(method), read_steps(table)
    rows = steps.rows
    learn = _rows_to_learn(rows.height, learn)
    around = (round(false_alarm_every * factor) for factor in (0.1, 1, 10, 100))
    budgets = [budget for budget in around if LEAST_BUDGET <= budget <= GREATEST_BUDGET]
    trials, untested = [], list[UntestedColumn]()
    for name, values, noise in _learned(rows, columns, learn, untested, progress):
        for budget in budgets:
            found = Detector.learn(noise, test, budget).update_many(values[learn:])
            grouped = episodes(found, values - noise.centre)
            trials.append(BudgetTrial(name, budget, (rows.height - learn) / budget, len(found), len(grouped)))
    return Backtest(trials, untested, test.name, learn, rows.height, steps.notes)


def train_committee(
    save: str | Path,
    healthy: TableInput | None = None,
    columns: str | Sequence[str] = (),
    *,
    network: str = "jordan",
    trainer: str = "hybrid",
    members: int = training.MEMBERS,
    epochs: int = training.EPOCHS,
    seed: int = 0,
    progress: Progress = silent,
) -> Path:
    """Train a committee on synthetic trends added to a `healthy` table's noise, or to white noise, and calibrate it.

    The saved file is a `method` for `trend`. With no table, and the defaults, it is the committee that ships.
    """
    path, noise = Path(save), None
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path} can't be written: name a file in a folder that exists.")
    check_format_replaceable(path, committee_file.FORMAT)
    if healthy is not None:
        rows = read_steps(healthy).rows
        learned = [noise for _, _, noise in _learned(rows, columns, None, [], progress) if noise.spread]
        if sum(len(noise.samples) for noise in learned) < training.LENGTH:
            raise InputError(f"Training needs at least {training.LENGTH} healthy readings, in columns that vary.")
        noise = np.concatenate([noise.standardised for noise in learned])
    elif columns:
        raise InputError("Columns were named, but no table.")
    committee = training.train(noise, network, trainer, members=members, epochs=epochs, seed=seed, progress=progress)
    progress("Measuring its false alarms", 0, 1)
    replace_file(path, committee_file.dumps(committee, measure(neural.as_method(committee), seed=seed)))
    return path


def _rows_to_learn(rows: int, learn: int | None) -> int:
    if learn is None:
        learn = min(max(rows // 4, MIN_SAMPLES), MOST_LEARNED_BY_DEFAULT)
    if learn < MIN_SAMPLES:
        raise InputError(f"Learning needs at least {MIN_SAMPLES} healthy rows, not {learn}.")
    if learn >= rows:
        raise InputError(f"The table has {rows:,} rows, so none are left to test after learning from {learn:,}.")
    return learn


def _learned(
    rows: pl.DataFrame,
    named: str | Sequence[str],
    learn: int | None,
    untested: list[UntestedColumn],
    progress: Progress,
) -> Iterator[tuple[str, Floats, SeriesNoise]]:
    """Each column that can be tested, with the noise of its first `learn` rows. The others are added to `untested`."""
    wanted = [named] if isinstance(named, str) else named
    names = list(dict.fromkeys(find_column(name, rows.columns, "the table") for name in wanted))
    chosen = names or rows.columns
    for done, name in enumerate(chosen):
        progress("Testing columns", done, len(chosen))
        if rows[name].dtype != pl.Float64 or not rows[name].count():
            untested.append(UntestedColumn(name, "it holds no numbers", refused=bool(names)))
            continue
        values = rows[name].to_numpy()
        healthy = values[:learn][np.isfinite(values[:learn])]
        if len(healthy) < MIN_SAMPLES:
            reason = f"learning needs {MIN_SAMPLES} healthy readings, and it has {len(healthy)}"
            untested.append(UntestedColumn(name, reason, refused=True))
        elif learn and not np.isfinite(values[learn:]).any():
            untested.append(UntestedColumn(name, "it has no readings after the healthy rows", refused=True))
        elif not names and _counts_up(healthy) and _counts_up(values[np.isfinite(values)]):
            untested.append(UntestedColumn(name, "it only counts up, as a clock does", refused=False))
        else:
            yield name, values, SeriesNoise.learn(values[:learn])
    if len(untested) == len(chosen):
        reasons = "; ".join(f"{column.column!r}: {column.reason}" for column in untested[:10])
        raise InputError(f"No column can be tested. {reasons}.")


def _counts_up(values: Floats) -> bool:
    """A clock may repeat itself, and be set back or pass midnight now and then."""
    steps = np.diff(values)
    rises = int((steps > 0).sum())
    return rises >= MIN_SAMPLES - 1 and (steps < 0).sum() <= rises // 200
