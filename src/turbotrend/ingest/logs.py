"""From one file to its Log."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.log import Log
from turbotrend.core.profile import EngineType, Profile
from turbotrend.ingest.identity.engine_type import EngineTypeGuess, guess_engine_type
from turbotrend.ingest.identity.tails import is_registration, is_tail, tail_in_title
from turbotrend.ingest.losses import Loss, LossKind, broken_rows
from turbotrend.ingest.mechanical.headers import find_columns
from turbotrend.ingest.parsing import avidyne, names
from turbotrend.ingest.parsing.altimeter import is_indicated, undo_altimeter_setting
from turbotrend.ingest.parsing.columns import NO_TIME, UNNAMED_TIME, ColumnPlan, empty_column, plan_columns
from turbotrend.ingest.parsing.frozen import frozen_loss, frozen_rows, still_opening
from turbotrend.ingest.parsing.gather import Gathered, convert, gather, poor_columns
from turbotrend.ingest.parsing.hours import mend_leap_day
from turbotrend.ingest.parsing.long_table import engine_of_each_row, side_by_side
from turbotrend.ingest.parsing.mapping import ColumnMap, load_map, recorder_key
from turbotrend.ingest.parsing.names import Vocabulary, vocabulary
from turbotrend.ingest.parsing.shifts import blank_shifted_rows
from turbotrend.ingest.parsing.text_names import SERIAL, TEXT_CHANNELS
from turbotrend.ingest.parsing.texts import TextColumn
from turbotrend.ingest.parsing.unread import unread_columns
from turbotrend.ingest.problems import NAME_THE_TIME, NotALogError
from turbotrend.ingest.sheets.table import ReadingTable
from turbotrend.ingest.sources.files import File
from turbotrend.ingest.sources.formats import open_sheets
from turbotrend.ingest.sources.sheet import Sheet
from turbotrend.ingest.time.time_columns import row_times
from turbotrend.ingest.time.timeline import Timeline, make_timeline
from turbotrend.ingest.time.times import DAY_S, Times, moment
from turbotrend.ingest.time.typed import looks_typed

_SERIAL = re.compile(r"\b(esn|s/?n|serial|зав)", re.IGNORECASE)


@dataclass(frozen=True)
class Options:
    """What the reader is told. With no `engine_type`, each file is judged by its own data."""

    words: Vocabulary = field(default_factory=vocabulary)
    mapping: ColumnMap = field(default_factory=ColumnMap)
    engine_type: EngineType | None = None
    also_guess: bool = False  # guess the engine type even where it is given

    @classmethod
    def of(cls, profile: Profile | None, map_file: Path | ColumnMap | None) -> "Options":
        words = vocabulary(tuple(profile.channels.values())) if profile else vocabulary()
        mapping = map_file if isinstance(map_file, ColumnMap) else load_map(map_file, words)
        if profile is None:
            return cls(words, mapping)
        units = {**profile.gauge_units, **profile.log_units, **dict(mapping.units)}
        return cls(words, replace(mapping, units=tuple(units.items())), profile.engine_type)

    def for_sheet(self, sheet: Sheet) -> "Options":
        """With what is known of the recorder that wrote it."""
        return replace(self, mapping=self.mapping.of_recorder(recorder_of(sheet)))


def recorder_of(sheet: Sheet) -> str:
    return recorder_key(avidyne.full_header(sheet.preamble).labels)


class Attribution(NamedTuple):
    """Whose a log was taken to be, and so how it was read."""

    aircraft: str
    profile: Profile
    units: dict[str, str]  # of the channels that it records and that may be in a gauge's own
    guess: EngineTypeGuess | None
    day_first: bool | None  # as the reader was told
    start: datetime | None  # if it was recorded


@dataclass(frozen=True)
class ParsedLog:
    """A Log, and what was learned in making it."""

    log: Log
    exact: bool  # its start and its times can be set beside another log's
    day_first: bool | None  # where its dates show it
    swappable: bool  # they don't, and the options decided
    guess: EngineTypeGuess | None  # at the engine type, by its own data
    ignored: list[str]
    notes: list[str]  # what was assumed
    losses: list[Loss]
    recorder: str  # the key of its header
    read_as: EngineType
    table: ReadingTable | None = None  # if it is dated, and was typed
    names_a_measure: bool = False  # of mechanical health: some header in its file does
    attribution: Attribution | None = None  # once its aircraft and profile are chosen


def read_file(file: File, options: Options) -> list[ParsedLog]:
    """The logs in a file: one, but for a workbook of several sheets, or a table of several aircraft."""
    with open_sheets(file) as sheets:
        plans, problems, unread = [], [], []
        for sheet in sheets:
            own = options.for_sheet(sheet)
            try:
                plans.append((sheet, _plan(sheet, own, None if options.also_guess else options.engine_type), own))
            except NotALogError as problem:
                problems.append(problem)
                if not find_columns(sheet.preamble.header):
                    unread.append(Loss(LossKind.UNREAD_SHEET, "Sheets with no engine channel are not read", sheet.name))
        if not plans:
            raise problems[0]
        logs = [
            parsed
            for sheet, plan, own in plans
            for parsed in _read_sheet(sheet, plan, file, f" [{sheet.name}]" * (len(plans) > 1), own)
        ]
        logs[0].losses.extend(unread)
        may_have_samples = problems or any(parsed.table for parsed in logs)  # a recorder's headers need no look
        if may_have_samples and any(find_columns(sheet.preamble.header) for sheet in sheets):
            return [replace(parsed, names_a_measure=True) for parsed in logs]
        return logs


def _plan(
    sheet: Sheet, options: Options, engine_type: EngineType | None, poor: frozenset[int] = frozenset()
) -> ColumnPlan:
    return plan_columns(avidyne.full_header(sheet.preamble), options.words, engine_type, options.mapping, poor)


def _read_sheet(sheet: Sheet, plan: ColumnPlan, file: File, suffix: str, options: Options) -> Iterator[ParsedLog]:
    notes: list[str] = []
    read_as, guesses = options.engine_type, {}
    gathered = gather(sheet, plan)
    if read_as is None or options.also_guess:
        guesses = _guess_each(plan, gathered)
        read_as = read_as or guesses[""].engine_type
        plan = _plan(sheet, options, read_as)
        if any(column.place not in gathered.numbers for column in plan.signals):
            raise InputError(
                "what its N1 and N2 are depends on the engine type, which is not known", Cure(CureKind.PROFILE)
            )
    if poor := poor_columns(gathered, plan):
        plan = _plan(sheet, options, read_as, poor)
    times = _times(gathered, sheet, options)
    if not looks_typed(times.seconds):  # a typed slip is queried, and costs no other reading
        blank_shifted_rows(gathered.numbers, sheet, gathered.losses)
    is_frame = isinstance(file.content, pl.DataFrame)
    by_place = convert(gathered, plan, options.words, options.mapping, is_frame, times.seconds, notes)
    if not by_place:
        raise InputError("none of its channels has a value: check the recorder, and export it again")
    columns = [column for column in plan.signals if column.place in by_place]
    sources = {column.signal: by_place[column.place] for column in columns}
    _to_pressure_altitude(gathered, plan, notes)
    values = {column.signal: gathered.numbers.pop(column.place) for column in columns}
    gathered.numbers.clear()
    day_first = next((column.day_first for column in gathered.times if column.day_first is not None), None)
    swappable = any(column.swappable for column in gathered.times)
    if swappable:
        notes.append(f"Its dates are read with the {'day' if options.mapping.day_first else 'month'} first.")
    gathered.times.clear()
    used = {column.place for column in (*columns, *plan.times, *plan.others.values())}
    ignored = [label for place, label in enumerate(sheet.preamble.header.labels) if label and place not in used]
    values |= gathered.texts.coded(times.seconds, values.values())
    losses = [*plan.losses, *sheet.losses, *gathered.losses]
    losses += [broken_rows(sheet.preamble.broken_rows)] * bool(sheet.preamble.broken_rows)
    unread = unread_columns(losses)
    blank = tuple(column.signal for column in plan.signals if unread and empty_column(column) in losses)
    for tail, timeline, own in _by_aircraft(times, values, gathered, plan, options, losses):
        start = moment(timeline.times[0]) if timeline.dated else None
        seconds = timeline.times
        seconds -= seconds[0]
        # To the microsecond, so that a time comes out the same from text and from any other format.
        np.round(seconds, 6, out=seconds)
        coded = {signal: own.pop(signal) for signal in list(own) if signal.channel in TEXT_CHANNELS}
        is_typed = timeline.dated and looks_typed(seconds)
        own = _of_fitted_engines(own) if is_typed else own
        texts = gathered.texts.decoded(coded, own, len(seconds), losses) if is_typed else {}
        _refuse_blended_engines(seconds, ignored, texts)
        for signal in (signal for signal in own if signal.channel == "engine_hours" and gathered.has_durations):
            mend_leap_day(own[signal])
        seconds = _without_frozen_rows(seconds, own, options, losses)
        own_sources = {signal: sources.get(signal) or sources[Signal(signal.channel)] for signal in own}
        log = Log(file.name + suffix, seconds, own, start, tail or _tail_of(sheet, bool(suffix)), own_sources, is_typed)
        log = replace(log, unread=unread, blank=blank) if unread else log
        yield ParsedLog(
            log,
            timeline.exact,
            day_first,
            swappable,
            guesses.get(tail) or guesses.get(""),
            [label for label in ignored if not any(label in column.headers for column in texts.values())],
            list(dict.fromkeys([*plan.notes, *notes])),
            losses.copy(),
            recorder_of(sheet),
            read_as,
            ReadingTable(log, texts, frozenset(column.meaning.name for column in plan.signals)) if is_typed else None,
        )


def _without_frozen_rows(seconds: Floats, values: dict[Signal, Floats], options: Options, losses: list[Loss]) -> Floats:
    """The times of the other rows. `values` are changed in place."""
    losses += still_opening(seconds, values, options.words.channels)
    if not len(frozen := frozen_rows(seconds, values, options.words.channels)):
        return seconds
    losses.append(frozen_loss(len(frozen)))
    for signal, column in values.items():
        values[signal] = np.delete(column, frozen)
    return np.delete(seconds, frozen)


def _guess_each(plan: ColumnPlan, gathered: Gathered) -> dict[str, EngineTypeGuess]:
    """Under "" the whole table's engine type, and where it holds several aircraft, each one's under its tail number."""
    tails = gathered.labels[names.TAIL].groups() if names.TAIL in gathered.labels else {}
    each = {
        tail: guess_engine_type(plan, {place: column[rows] for place, column in gathered.numbers.items()})
        for tail, rows in (tails.items() if len(tails) > 1 else ())
    }
    return each | {"": guess_engine_type(plan, gathered.numbers)}


def _of_fitted_engines(values: dict[Signal, Floats]) -> dict[Signal, Floats]:
    """In a mixed fleet's sheet, a single leaves the second engine's columns blank."""
    fitted = {signal.engine for signal, column in values.items() if signal.engine and not np.isnan(column).all()}
    return {signal: column for signal, column in values.items() if signal.engine in (None, *(fitted or [1]))} or values


def _refuse_blended_engines(seconds: Floats, ignored: list[str], texts: dict[Signal, TextColumn]) -> None:
    """Rows of one date count as one engine's checks, though only their serial numbers may tell two engines apart."""
    column = texts.get(Signal(SERIAL, 1))
    serial = column.headers[0] if column else next(filter(_SERIAL.search, ignored), None)
    if not serial or len(seconds) <= 2 or (seconds % DAY_S).any():
        return
    repeats = seconds[1:] == seconds[:-1]
    if column:
        repeats &= [one != "" != other != one for one, other in pairwise(column.cells)]
    if np.mean(repeats) > 0.3:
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


def _by_aircraft(
    times: Times,
    values: dict[Signal, Floats],
    gathered: Gathered,
    plan: ColumnPlan,
    options: Options,
    losses: list[Loss],
) -> Iterator[tuple[str, Timeline, dict[Signal, Floats]]]:
    """Each aircraft's tail number, if the table gives one, and its rows in time order."""
    tails = gathered.labels[names.TAIL].groups() if names.TAIL in gathered.labels else {}
    if len(tails) == 1 and not is_tail(plan.others[names.TAIL].meaning, next(iter(tails))):
        tails = {}
    engines = None
    if names.ENGINE in plan.others:
        engines = engine_of_each_row(gathered.labels[names.ENGINE], times.seconds, plan.others[names.ENGINE].label)
    for tail, rows in (tails or {"": slice(None)}).items():
        own_times = times._replace(seconds=times.seconds[rows])
        own = values if isinstance(rows, slice) else {signal: column[rows] for signal, column in values.items()}
        if engines is not None:
            yield tail, *side_by_side(own_times, own, engines[rows], options.words.channels | TEXT_CHANNELS, losses)
            continue
        timeline = make_timeline(own_times, list(own.values()), losses)
        for signal in own:  # one at a time, so that a large log is never held twice
            own[signal] = timeline.in_order(own[signal])
        yield tail, timeline, own
