"""ParsedLog a log a few rows at a time, as they arrive on a stream."""

import csv
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.errors import InputError
from turbotrend.core.log import Source
from turbotrend.core.profile import Profile
from turbotrend.ingest.logs import Options
from turbotrend.ingest.parsing import avidyne, canonical, names
from turbotrend.ingest.parsing.altimeter import undo_altimeter_setting
from turbotrend.ingest.parsing.cells import switch_value, to_numbers
from turbotrend.ingest.parsing.columns import NO_TIME, UNNAMED_TIME, channel_of, plan_columns, source_of
from turbotrend.ingest.parsing.header import find_preamble
from turbotrend.ingest.parsing.mapping import ColumnMap
from turbotrend.ingest.time.stream_clock import StreamClock


class Rows(NamedTuple):
    seconds: Floats  # since 1970 if `dated`, else as the stream counts them; NaN for a row with no readable time
    values: Floats  # signals x rows, in canonical units; NaN where missing
    dated: bool


class RowReader:
    """Turns the rows under one header into times and canonical values. It reorders and mends nothing.

    `header` is the line of names, with any title and units around it.
    A stream can't be read ahead to settle a missing unit, so that comes from the map, or from `known`: the sources of
    the logs that the baseline was learned from.
    """

    def __init__(
        self,
        header: str,
        profile: Profile,
        *,
        mapping: ColumnMap | None = None,
        known: Mapping[Signal, Source] | None = None,
    ) -> None:
        lines = header.lstrip("\ufeff").strip().splitlines() or [""]
        self.separator = next((mark for mark in "\t;|" if mark in lines[-1]), ",")
        rows = [self.split(line) or [""] for line in lines]
        preamble = find_preamble([*rows, data := ["0"] * len(rows[-1])], [data])
        if preamble is None:
            raise InputError(f"{lines[-1][:80]!r} is not a row of column names, which must come first")
        options = Options.of(profile, mapping)
        self._mapping, self.names = options.mapping, preamble.header.names
        self._plan = plan_columns(avidyne.full_header(preamble), options.words, profile.engine_type, options.mapping)
        if self._plan.times[0].meaning == UNNAMED_TIME:
            raise InputError(NO_TIME)
        if names.ENGINE in self._plan.others:
            raise InputError("a stream needs all the engines on one row, with each one's number in its headers")
        self._clock, self._setting = StreamClock(self._plan, options.mapping.day_first), math.nan
        self._channels = [channel_of(column, options.words) for column in self._plan.signals]
        self.signals = [column.signal for column in self._plan.signals]
        self.sources: dict[Signal, Source] = {}
        questions = {}
        for column, channel in zip(self._plan.signals, self._channels, strict=True):
            source, learned = self._plan.sources.get(column.place), (known or {}).get(column.signal)
            units = canonical.possible_units(channel, math.nan)
            if learned and learned.header == column.label and not (source and source.unit != learned.unit):
                source = learned
            if source is None and len(units) == 1:
                source = source_of(column.label, units[0], channel, self._mapping)
            if source:
                self.sources[column.signal] = source
            else:
                questions[channel.name] = canonical.unit_question([column.label], channel, units)
        if questions:
            raise canonical.ask_for_units(questions)
        self._cells = [(column.place, column.place in self._plan.switches) for column in self._plan.signals]
        self._scales, self._offsets = np.array([source[2:] for source in self.sources.values()]).T[:, :, None]
        self._switch_rows = [row for row, (_, is_switch) in enumerate(self._cells) if is_switch]
        self._indicated_rows = [
            row
            for row, column in enumerate(self._plan.signals)
            if column.meaning.spelling in names.INDICATED_ALTITUDES and names.ALTIMETER in self._plan.others
        ]

    def split(self, line: str) -> list[str]:
        line = line.replace("\0", "").replace("\r", "").replace("\n", "")
        if '"' not in line or len(line) > csv.field_size_limit():
            return line.split(self.separator)
        return next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))

    def read(self, lines: Sequence[str]) -> Rows:
        """Every line gives a row. A comment, a repeated header, or a line of the wrong width has NaN for its time."""
        width = len(self.names)
        blank = [""] * width
        rows = [row if len(row) >= width and not any(row[width:]) else blank for row in map(self.split, lines)]
        seconds = self._clock.read(rows)
        rows = [blank if math.isnan(second) else row for row, second in zip(rows, seconds, strict=True)]
        numbers = [self._number(row[place], is_switch) for place, is_switch in self._cells for row in rows]
        values = np.array(numbers).reshape(len(self.signals), len(rows))
        plain = canonical.are_plain(numbers)
        if plain:
            values = values * self._scales + self._offsets
        for row in self._switch_rows if plain else range(len(values)):
            if rows:
                bounds = canonical.blank_sentinels(values[row])
                canonical.make_canonical(values[row], bounds, self.sources[self.signals[row]], self._channels[row])
        for row in self._indicated_rows:
            self._to_pressure_altitude(values[row], [cells[self._plan.others[names.ALTIMETER].place] for cells in rows])
        return Rows(np.array(seconds, dtype=np.float64), values, self._clock.dated)

    def _to_pressure_altitude(self, altitude: Floats, cells: list[str]) -> None:
        settings = []
        for setting in map(self._number, cells):
            self._setting = setting if setting > 0 else self._setting
            settings.append(self._setting)
        undo_altimeter_setting(altitude, np.array(settings))

    def _number(self, cell: str, is_switch: bool = False) -> float:
        try:
            return float(cell if self.separator == "," else cell.replace(",", "."))
        except ValueError:
            if is_switch and (switch := switch_value(cell)) is not None:
                return switch
            if not any(map(str.isdigit, cell)):
                return math.nan
            value = to_numbers({0: pl.Series([cell])}, self.separator == ";")[0].values[0]
            return math.nan if value is None else float(value)
