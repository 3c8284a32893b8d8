"""Trends in the columns of any table."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from turbotrend.api.arguments import checked
from turbotrend.api.tables import TableInput, read_steps
from turbotrend.api.trend_columns import LearnedColumn, UntestedColumn, column_names, learned_columns
from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.core.files import replace_file
from turbotrend.core.numbers import to_figures
from turbotrend.core.results import BaseResult, PlottedResult
from turbotrend.core.saving import check_format_replaceable
from turbotrend.core.work import Progress, silent
from turbotrend.detect import committee_file
from turbotrend.detect.detector import FALSE_ALARM_EVERY, GREATEST_BUDGET, LEAST_BUDGET, Alarm, Detector, check_budget
from turbotrend.detect.episodes import AlarmEpisode, episodes
from turbotrend.detect.long_means import alarms_of_long_means
from turbotrend.detect.method import Method
from turbotrend.detect.methods import neural
from turbotrend.detect.noise import MIN_SAMPLES, SeriesNoise
from turbotrend.detect.registry import DEFAULT_METHOD, find_method
from turbotrend.detect.sensitivity import least_drift
from turbotrend.detect.thresholds import measure
from turbotrend.networks.jordan import training

MOST_LEARNED_BY_DEFAULT = 5000
WEAK = 3.0  # times the noise; a test that would miss such a drift says little by its silence


@dataclass(frozen=True)
class ColumnAlarm:
    column: str
    index: int  # rows count from 0, at the oldest
    onset: int
    slope: float  # in the column's unit, per row


@dataclass(frozen=True)
class ColumnTrend(BaseResult):
    name: str
    level: float  # of the healthy rows
    noise: float  # their standard deviation, spikes aside
    watched: int  # samples after the healthy rows
    episodes: list[AlarmEpisode]
    caution: str | None
    values: Floats = field(repr=False)  # with the effect of the given columns taken out
    least_drift: float | None  # with no alarm: the least that would have raised one, in the column's unit, if any would
    passed_over: int  # readings whose given columns were blank, or outside what the healthy rows cover
    dates: pl.Series | None = field(default=None, repr=False, compare=False)  # of its rows, as in `Trends`

    _SHARED = ("name", "dates")

    @property
    def alarm_count(self) -> int:
        return sum(episode.alarms for episode in self.episodes)

    @property
    def is_weak(self) -> bool:
        """It raised no alarm, but a plain drift might have raised none either."""
        if self.episodes or not self.noise:
            return False
        return self.least_drift is None or self.least_drift > WEAK * self.noise

    @property
    def sensitivity(self) -> str:
        """What a column with no alarm could have shown, in words."""
        if not self.noise:
            return "any lasting change would have been seen"
        if self.least_drift is None:
            return "too few readings were tested for a drift of any size to be seen"
        size = f"{to_figures(self.least_drift, 2):g} ({self.least_drift / self.noise:.1f} times its noise)"
        return f"{'the test is weak: only ' if self.is_weak else ''}a drift of {size} or more would have been seen"

    def longest(self, count: int) -> list[AlarmEpisode]:
        """The episodes with the most alarms, in order of time."""
        longest = sorted(self.episodes, key=lambda episode: -episode.alarms)[:count]
        return sorted(longest, key=lambda episode: episode.first)


@dataclass(frozen=True)
class Trends(PlottedResult):
    alarms: list[ColumnAlarm]  # in order of row
    columns: list[ColumnTrend]
    untested: list[UntestedColumn]
    method: str
    learn: int
    rows: int
    false_alarm_every: int
    dates: pl.Series | None = field(repr=False, compare=False)  # the table's own column of them, if it has one
    notes: list[str] = field(default_factory=list)
    given: list[str] = field(default_factory=list)

    _SHARED = ("dates",)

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
class Backtest(PlottedResult):
    trials: list[BudgetTrial]
    untested: list[UntestedColumn]
    method: str
    learn: int
    rows: int
    notes: list[str] = field(default_factory=list)


@checked
def trend(
    table: TableInput,
    columns: str | Sequence[str] = (),
    learn: int | None = None,
    false_alarm_every: int = FALSE_ALARM_EVERY,
    method: str | Path = DEFAULT_METHOD,
    given: str | Sequence[str] = (),
    *,
    progress: Progress = silent,
) -> Trends:
    """Test each column of a table by itself for trends, after its first rows, which must be healthy.

    Args:
        table: A path, a pandas or polars frame or series, or an array, with one row a step.
        columns: Those to test. By default, every numeric one. An array's go by their numbers, from 0.
        learn: How many rows are healthy. By default the first quarter, up to 5,000.
        false_alarm_every: The mean number of rows between alarms on a healthy column.
        method: A test's name, or the file of a committee from `train_committee`.
        given: Columns, such as load and weather, whose effect on the others is learned and taken out first.
        progress: Called with a step's name, how much of it is done, and its total.

    Returns:
        `Trends`. Each of its `alarms` has the row of its `index` and of its `onset`, from 0 at the oldest, and a
        `slope` in the column's unit a row; as a frame, they have their dates too. Its `columns` have `episodes`.

    Example:
        >>> import numpy as np, turbotrend
        >>> readings = np.random.default_rng(0).normal(size=600)
        >>> readings[400:] += 0.05 * np.arange(200)
        >>> 400 < turbotrend.trend(readings, learn=300).alarms[0].index < 450
        True

    Method:
        By default, exponentially weighted means at several time scales, with thresholds set for the column's own noise.
        "jordan" is the network and α rule of the 2022 paper. See docs/reference/tables.md.
    """
    check_budget(false_alarm_every)
    test, steps = find_method(method), read_steps(table)
    rows = steps.rows
    learn, given = _rows_to_learn(rows.height, learn), column_names(given, rows)
    dates = steps.dates
    alarms: list[ColumnAlarm] = []
    tested, untested = [], list[UntestedColumn]()
    for column in learned_columns(rows, columns, given, learn, untested, progress):
        found, tested_column = _test(column, learn, test, false_alarm_every)
        alarms += found
        tested.append(replace(tested_column, dates=dates))
    alarms.sort(key=lambda alarm: alarm.index)
    return Trends(alarms, tested, untested, test.name, learn, rows.height, false_alarm_every, dates, steps.notes, given)


def _alarms(detector: Detector, noise: SeriesNoise, watched: Floats, budget: int) -> list[Alarm]:
    """In order, and one a row at most."""
    found = [*alarms_of_long_means(noise, watched, detector.method, budget), *detector.update_many(watched)]
    return sorted({alarm.row: alarm for alarm in found}.values())


def _test(column: LearnedColumn, learn: int, method: Method, budget: int) -> tuple[list[ColumnAlarm], ColumnTrend]:
    noise, watched = column.noise, column.values[learn:]
    detector = Detector.learn(noise, method, budget)
    found = _alarms(copy.copy(detector), noise, watched, budget)
    tested_column = ColumnTrend(
        name=column.name,
        level=noise.centre,
        noise=noise.spread,
        watched=int(np.isfinite(watched).sum()),
        episodes=episodes(found, column.values - noise.centre),
        caution=column.caution,
        values=column.values,
        least_drift=least_drift(detector, watched, noise.spread) if noise.spread and not found else None,
        passed_over=column.passed_over,
    )
    return [ColumnAlarm(column.name, *alarm) for alarm in found], tested_column


@checked
def backtest(
    table: TableInput,
    columns: str | Sequence[str] = (),
    learn: int | None = None,
    false_alarm_every: int = FALSE_ALARM_EVERY,
    method: str | Path = DEFAULT_METHOD,
    given: str | Sequence[str] = (),
    *,
    progress: Progress = silent,
) -> Backtest:
    """How often `trend` would have fired on a table that is healthy throughout, at this rate and those around it.

    Args:
        table: A path, a pandas or polars frame or series, or an array, with one row a step.
        columns: Those to test. By default, every numeric one.
        learn: How many rows to learn from. By default the first quarter, up to 5,000.
        false_alarm_every: The mean number of rows between alarms. A tenth, 10 and 100 times that are tried too.
        method: As for `trend`.
        given: As for `trend`.
        progress: Called with a step's name, how much of it is done, and its total.

    Returns:
        A `Backtest`, whose `trials` have the `alarms` beside the number `expected`, for each column and rate.

    Example:
        >>> import numpy as np, turbotrend
        >>> readings = np.random.default_rng(0).normal(size=600)
        >>> [trial.expected for trial in turbotrend.backtest(readings, learn=100).trials]
        [0.5, 0.05, 0.005, 0.0005]
    """
    check_budget(false_alarm_every)
    test, steps = find_method(method), read_steps(table)
    rows = steps.rows
    learn, given = _rows_to_learn(rows.height, learn), column_names(given, rows)
    around = (round(false_alarm_every * factor) for factor in (0.1, 1, 10, 100))
    budgets = [budget for budget in around if LEAST_BUDGET <= budget <= GREATEST_BUDGET]
    trials, untested = [], list[UntestedColumn]()
    for column in learned_columns(rows, columns, given, learn, untested, progress):
        values, noise, watched = column.values, column.noise, rows.height - learn - column.passed_over
        for budget in budgets:
            found = _alarms(Detector.learn(noise, test, budget), noise, values[learn:], budget)
            grouped = episodes(found, values - noise.centre)
            trials.append(BudgetTrial(column.name, budget, watched / budget, len(found), len(grouped)))
    return Backtest(trials, untested, test.name, learn, rows.height, steps.notes)


@checked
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
    """Train a committee of networks on synthetic trends added to a healthy table's noise, and calibrate it.

    With no table, and the defaults, it is the committee that ships.

    Args:
        save: The file to write.
        healthy: A path, a frame, a series or an array. By default, white noise.
        columns: Those whose noise is used. By default, every numeric one.
        network: "jordan", or one of the rivals in docs/reference/tables.md.
        trainer: "hybrid", or one of the others there.
        members: How many networks.
        epochs: Of each one's training.
        seed: Of the trends and of the training.
        progress: Called with a step's name, how much of it is done, and its total.

    Returns:
        The file's path, which is a `method` for `trend`.

    Example:
        >>> import numpy as np, turbotrend
        >>> readings = np.random.default_rng(0).normal(size=600)
        >>> committee = turbotrend.train_committee("committee.json")  # doctest: +SKIP
        >>> turbotrend.trend(readings, method=committee)  # doctest: +SKIP

    Method:
        The Jordan network with stack memory of the 2022 paper. See docs/methods/papers.md.
    """
    path, noise = Path(save), None
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path} can't be written: name a file in a folder that exists.")
    check_format_replaceable(path, committee_file.FORMAT)
    if healthy is not None:
        rows = read_steps(healthy).rows
        learned = [each.noise for each in learned_columns(rows, columns, (), None, [], progress) if each.noise.spread]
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
