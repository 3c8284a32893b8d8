"""From one file to its Log."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.log import Log, Source
from turbotrend.core.profile import EngineType, Profile
from turbotrend.core.stack import renamed
from turbotrend.ingest.identity.engine_type import EngineTypeGuess, guess_engine_type
from turbotrend.ingest.identity.tails import is_registration, is_tail, tail_in_title
from turbotrend.ingest.long_arrays import keep_rows
from turbotrend.ingest.losses import Loss, LossKind, broken_rows
from turbotrend.ingest.mechanical.headers import find_columns
from turbotrend.ingest.options import Options, recorder_of
from turbotrend.ingest.parsing import avidyne, names
from turbotrend.ingest.parsing.altimeter import is_indicated, undo_altimeter_setting
from turbotrend.ingest.parsing.columns import NO_TIME, UNNAMED_TIME, ColumnPlan, plan_columns
from turbotrend.ingest.parsing.conversion import convert
from turbotrend.ingest.parsing.frozen import without_frozen_rows
from turbotrend.ingest.parsing.gather import Gathered, gather, poor_columns
from turbotrend.ingest.parsing.hours import mend_leap_day
from turbotrend.ingest.parsing.long_table import engine_of_each_row, side_by_side
from turbotrend.ingest.parsing.shifts import blank_shifted_rows
from turbotrend.ingest.parsing.text_names import SERIAL, TEXT_CHANNELS
from turbotrend.ingest.parsing.texts import TextColumn
from turbotrend.ingest.parsing.unread import unread_columns
from turbotrend.ingest.problems import NAME_THE_TIME, NotALogError
from turbotrend.ingest.sheets.table import ReadingTable
from turbotrend.ingest.sources.files import File
from turbotrend.ingest.sources.formats import open_sheets
from turbotrend.ingest.sources.sheet import Sheet
from turbotrend.ingest.time.row_times import row_times
from turbotrend.ingest.time.timeline import Timeline, make_timeline
from turbotrend.ingest.time.times import DAY_S, Times, moment
from turbotrend.ingest.time.typed import looks_typed

_WHOLE_TABLE = ""  # in place of a tail number
_MOST_REPEATED_DATES = 0.3  # a share of rows: one engine is not checked twice a day so often
_SERIAL = re.compile(r"\b(esn|s/?n|serial|зав)", re.IGNORECASE)


class Attribution(NamedTuple):
    """Whose a log was taken to be, and so how it was read."""

    aircraft: str
    profile: Profile
    units: dict[str, str]  # of the channels that it records and that may be in a gauge's own
    guess: EngineTypeGuess | None
    day_first: bool | None  # the order of dates that the reader was given
    start: datetime | None  # if it was recorded


@dataclass(frozen=True)
class ParsedLog:
    """A Log, and what was learned in making it."""

    log: Log
    exact: bool  # its clock is dated and was never set back, so it can be searched for overlaps with other logs
    day_first: bool | None  # where its dates show it
    guess: EngineTypeGuess | None  # at the engine type, by its own data
    ignored: list[str]
    notes: list[str]  # what was assumed
    losses: list[Loss]
    recorder: str  # the key of its header
    read_as: EngineType
    table: ReadingTable | None = None  # if it is dated, and was typed
    names_a_measure: bool = False  # whether a header in its file names a measure of mechanical health
    attribution: Attribution | None = None  # once its aircraft and profile are chosen


def read_file(file: File, options: Options, guess: bool = False) -> list[ParsedLog]:
    """The logs in a file: one, but for a workbook of several sheets, or a table of several aircraft.

    With `guess`, they say which engine type their data points to, even where the options give one.
    """
    guess = guess or options.engine_type is None
    with open_sheets(file) as sheets:
        plans, problems, unread = [], [], []
        for sheet in sheets:
            sheet_options = options.for_sheet(sheet)
            try:
                plans.append(
                    (sheet, _plan(sheet, sheet_options, None if guess else options.engine_type), sheet_options)
                )
            except NotALogError as problem:
                problems.append(problem)
                if not find_columns(sheet.preamble.header):
                    unread.append(Loss(LossKind.UNREAD_SHEET, "Sheets with no engine channel are not read", sheet.name))
        if not plans:
            raise problems[0]
        is_frame = isinstance(file.content, pl.DataFrame)
        logs = [
            parsed
            for sheet, plan, sheet_options in plans
            for parsed in _CanonicalSheet(sheet, plan, sheet_options, guess, is_frame).logs(file.name, len(plans) > 1)
        ]
        logs[0].losses.extend(unread)
        may_have_samples = problems or any(parsed.table for parsed in logs)  # a recorder's headers need no look
        if may_have_samples and any(find_columns(sheet.preamble.header) for sheet in sheets):
            return [replace(parsed, names_a_measure=True) for parsed in logs]
        return logs


def _plan(
    sheet: Sheet, options: Options, engine_type: EngineType | None, poor: frozenset[int] = frozenset()
) -> ColumnPlan:
    return plan_columns(avidyne.full_header(sheet.preamble), options.vocabulary, engine_type, options.mapping, poor)


class _CanonicalSheet:
    """A sheet's canonical values, in the file's order of rows, until `logs` shares them out among its aircraft."""

    def __init__(self, sheet: Sheet, plan: ColumnPlan, options: Options, guess: bool, is_frame: bool) -> None:
        gathered = gather(sheet, plan)
        self._sheet, self._options, self._gathered = sheet, options, gathered
        self._guesses = _guess_each(plan, gathered) if guess else {}
        self._read_as = options.engine_type or self._guesses[_WHOLE_TABLE].engine_type
        self._plan = plan = self._final_plan()

        self._times = _times(gathered, sheet, options)
        self._day_first = next((column.day_first for column in gathered.times if column.day_first is not None), None)
        order_is_assumed = any(column.swappable for column in gathered.times)
        gathered.times.clear()
        # A typed slip is queried, and costs no other reading.
        if gathered.may_be_shifted and not looks_typed(self._times.seconds):
            blank_shifted_rows(gathered.numbers, sheet, gathered.losses)

        self._notes = notes = list(plan.notes)
        if not (by_place := convert(gathered, plan, options.mapping, is_frame, self._times.seconds, notes)):
            raise InputError("none of its channels has a value: check the recorder, and export it again")
        _to_pressure_altitude(gathered, plan, notes)
        if order_is_assumed:
            notes.append(f"Its dates are read with the {'day' if options.mapping.day_first else 'month'} first.")

        labels, broken = sheet.preamble.header.labels, sheet.preamble.broken_rows
        signals, self._sources, self._ignored = _columns_read(plan, labels, tuple(by_place.items()))
        self._values = renamed(gathered.numbers, signals)
        gathered.numbers.clear()
        self._values |= gathered.texts.coded(self._times.seconds, self._values.values())
        self._losses = [*plan.losses, *sheet.losses, *gathered.losses]
        if broken:
            self._losses.append(broken_rows(broken))

    def logs(self, file_name: str, one_of_several: bool) -> Iterator[ParsedLog]:
        """A log for each aircraft. The sheet may be `one_of_several` in its file that hold logs."""
        sheet, plan, losses = self._sheet, self._plan, self._losses
        name, unread = file_name + f" [{sheet.name}]" * one_of_several, unread_columns(losses)
        empty = {loss.column for loss in losses if loss.kind is LossKind.EMPTY_COLUMN}
        blank = tuple(column.signal for column in plan.signals if column.label in empty) if unread else ()
        for tail, timeline, values in self._by_aircraft():
            start, seconds = moment(timeline.times[0]) if timeline.dated else None, timeline.times
            seconds -= seconds[0]
            # To the microsecond, so that a time comes out the same from text and from any other format.
            seconds.round(6, out=seconds)
            coded = {signal: values.pop(signal) for signal in list(values) if signal.channel in TEXT_CHANNELS}
            is_typed = timeline.dated and looks_typed(seconds)
            fitted = _of_fitted_engines(values) if is_typed else values
            texts = self._gathered.texts.decoded(coded, fitted, len(seconds), losses) if is_typed else {}
            _refuse_blended_engines(seconds, self._ignored, texts)
            if self._gathered.has_durations:
                for signal in (signal for signal in fitted if signal.channel == "engine_hours"):
                    mend_leap_day(fitted[signal])
            seconds = without_frozen_rows(seconds, fitted, self._options.vocabulary, losses)
            sources = _sources_of(fitted, self._sources)
            text_headers = {header for column in texts.values() for header in column.headers}
            log = Log(
                name, seconds, fitted, start, tail or _tail_of(sheet, one_of_several), sources, is_typed, unread, blank
            )
            yield ParsedLog(
                log,
                exact=timeline.exact,
                day_first=self._day_first,
                guess=self._guesses.get(tail) or self._guesses.get(_WHOLE_TABLE),
                ignored=[label for label in self._ignored if label not in text_headers],
                notes=list(dict.fromkeys(self._notes)),
                losses=losses.copy(),
                recorder=recorder_of(sheet),
                read_as=self._read_as,
                table=ReadingTable(log, texts, frozenset(c.meaning.name for c in plan.signals)) if is_typed else None,
            )

    def _final_plan(self) -> ColumnPlan:
        """The values have now shown the engine type, and which of two columns for one signal is the poorer."""
        plan = _plan(self._sheet, self._options, self._read_as)
        if not plan.channels.keys() <= self._gathered.numbers.keys():
            raise InputError(
                "what its N1 and N2 are depends on the engine type, which is not known", Cure(CureKind.PROFILE)
            )
        poor = poor_columns(self._gathered, plan)
        return _plan(self._sheet, self._options, self._read_as, poor) if poor else plan

    def _by_aircraft(self) -> Iterator[tuple[str, Timeline, dict[Signal, Floats]]]:
        """Each aircraft's tail number, if the table gives one, and its rows in time order."""
        others, times, values, tails = self._plan.others, self._times, self._values, self._gathered.tails
        if len(tails) == 1 and not is_tail(others[names.TAIL].meaning, next(iter(tails))):
            tails = {}
        engines = None
        if names.ENGINE in others:
            engines = engine_of_each_row(self._gathered.labels[names.ENGINE], times.seconds, others[names.ENGINE].label)
        for tail, rows in (tails or {_WHOLE_TABLE: slice(None)}).items():
            own_times = times._replace(seconds=times.seconds[rows])
            own = values if isinstance(rows, slice) else {signal: column[rows] for signal, column in values.items()}
            if engines is not None:
                channels = self._options.vocabulary.channels | TEXT_CHANNELS
                yield tail, *side_by_side(own_times, own, engines[rows], channels, self._losses)
                continue
            timeline = make_timeline(own_times, list(own.values()), self._losses)
            if timeline.rows is not None:
                keep_rows(own, timeline.rows)
            yield tail, timeline, own


@lru_cache(maxsize=256)
def _columns_read(
    plan: ColumnPlan, labels: tuple[str, ...], by_place: tuple[tuple[int, Source], ...]
) -> tuple[dict[int, Signal], dict[Signal, Source], tuple[str, ...]]:
    """The signal at each place that has a source, the signals' sources, and the headers of the unused columns."""
    sources = dict(by_place)
    signals = {column.place: column.signal for column in plan.signals if column.place in sources}
    used = {*signals, *(column.place for column in (*plan.times, *plan.others.values()))}
    ignored = tuple(label for place, label in enumerate(labels) if label and place not in used)
    return signals, {signal: sources[place] for place, signal in signals.items()}, ignored


def _sources_of(values: dict[Signal, Floats], of_sheet: dict[Signal, Source]) -> dict[Signal, Source]:
    """Where each engine has its own rows, one column is the source of them all."""
    if list(values) == list(of_sheet):
        return of_sheet
    return {signal: of_sheet.get(signal) or of_sheet[Signal(signal.channel)] for signal in values}


def _guess_each(plan: ColumnPlan, gathered: Gathered) -> dict[str, EngineTypeGuess]:
    """The whole table's engine type and, where it holds several aircraft, each one's by its tail number."""
    tails = gathered.tails
    each = {
        tail: guess_engine_type(plan, {place: column[rows] for place, column in gathered.numbers.items()})
        for tail, rows in (tails.items() if len(tails) > 1 else ())
    }
    return each | {_WHOLE_TABLE: guess_engine_type(plan, gathered.numbers)}


def _of_fitted_engines(values: dict[Signal, Floats]) -> dict[Signal, Floats]:
    """In a mixed fleet's sheet, a single leaves the second engine's columns blank."""
    fitted = {signal.engine for signal, column in values.items() if signal.engine and not np.isnan(column).all()}
    return {signal: column for signal, column in values.items() if signal.engine in (None, *(fitted or [1]))} or values


def _refuse_blended_engines(seconds: Floats, ignored: Iterable[str], texts: dict[Signal, TextColumn]) -> None:
    """Rows of one date count as one engine's checks, though only their serial numbers may tell two engines apart."""
    column = texts.get(Signal(SERIAL, 1))
    serial = column.headers[0] if column else next(filter(_SERIAL.search, ignored), None)
    if not serial or len(seconds) <= 2 or (seconds % DAY_S).any():
        return
    repeats = seconds[1:] == seconds[:-1]
    if column:
        repeats &= [bool(above and below and above != below) for above, below in pairwise(column.cells)]
    if np.mean(repeats) > _MOST_REPEATED_DATES:
        raise InputError(
            f"its dates repeat, and {serial!r} suggests that the rows are of several engines: "
            "add a column 'Engine' with each row's position, 1 or 2"
        )


def _tail_of(sheet: Sheet, one_of_several: bool) -> str | None:
    by_name = sheet.name.strip() if one_of_several and is_registration(sheet.name) else None
    return tail_in_title(sheet.preamble.title) or by_name


def _to_pressure_altitude(gathered: Gathered, plan: ColumnPlan, notes: list[str]) -> None:
    setting = plan.others.get(names.ALTIMETER)
    for column in filter(is_indicated, plan.signals):
        altitude = gathered.numbers[column.place]
        if setting and not math.isnan(undo_altimeter_setting(altitude, gathered.numbers[setting.place])):
            notes.append(f"The altimeter setting, {setting.label!r}, is taken out of {column.label!r}.")
        else:
            notes.append(f"{column.label!r} is read as pressure altitude, since no altimeter setting is recorded.")


def _times(gathered: Gathered, sheet: Sheet, options: Options) -> Times:
    times = row_times(gathered.times, options.mapping.day_first, sheet.preamble, gathered.utc_offsets)
    if times is None:
        first = gathered.times[0]
        if first.column.meaning == UNNAMED_TIME:
            raise InputError(NO_TIME, NAME_THE_TIME)
        example = f" (one cell is {first.example[:40]!r})" * bool(first.example)
        raise InputError(f"{first.column.label!r} holds no readable times{example}: write them as 2026-05-14 12:00:00")
    return times
