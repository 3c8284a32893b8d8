"""Reading a log a few rows at a time, as they arrive on a stream."""

import csv
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.errors import InputError
from turbotrend.core.log import Source
from turbotrend.core.profile import Profile
from turbotrend.ingest import names, readings, recorders
from turbotrend.ingest.cells import switch_value, to_numbers
from turbotrend.ingest.clocks import TimeColumn, in_utc, row_times, utc_offsets
from turbotrend.ingest.columns import channel_of, plan_columns, source_of
from turbotrend.ingest.layout import find_layout
from turbotrend.ingest.logs import Options
from turbotrend.ingest.times import DAY_S, Kind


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
        map_file: Path | None = None,
        known: Mapping[Signal, Source] | None = None,
    ) -> None:
        lines = header.lstrip("\ufeff").strip().splitlines() or [""]
        self.separator = next((mark for mark in "\t;|" if mark in lines[-1]), ",")
        rows = [self.split(line) or [""] for line in lines]
        layout = find_layout([*rows, data := ["0"] * len(rows[-1])], [data])
        if layout is None:
            raise InputError(f"{lines[-1][:80]!r} is not a row of column names, which must come first")
        options = Options.of(profile, map_file)
        self._mapping, self.names = options.mapping, layout.header.names
        self._plan = plan_columns(recorders.full_header(layout), options.words, profile.engine_type, options.mapping)
        if names.ENGINE in self._plan.others:
            raise InputError("a stream needs all the engines on one row, with each one's number in its headers")
        self._day_first, self._setting = options.mapping.day_first, math.nan
        self._channels = [channel_of(column, options.words) for column in self._plan.signals]
        self.signals = [column.signal for column in self._plan.signals]
        self.sources: dict[Signal, Source] = {}
        self._midnights, self._last_clock = 0, -math.inf
        questions = {}
        for column, channel in zip(self._plan.signals, self._channels, strict=True):
            source, learned = self._plan.sources.get(column.place), (known or {}).get(column.signal)
            units = readings.possible_units(channel, math.nan)
            if learned and learned.header == column.label and not (source and source.unit != learned.unit):
                source = learned
            if source is None and len(units) == 1:
                source = source_of(column.label, units[0], channel, self._mapping)
            if source:
                self.sources[column.signal] = source
            else:
                questions[channel.name] = readings.unit_question([column.label], channel, units)
        if questions:
            raise readings.ask_for_units(questions)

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
        seconds, dated = self._times(rows)
        rows = [blank if math.isnan(second) else row for row, second in zip(rows, seconds.tolist(), strict=True)]
        values = np.array(
            [
                [self._number(row[column.place], column.place in self._plan.switches) for row in rows]
                for column in self._plan.signals
            ]
        )
        for row, column, channel in zip(values, self._plan.signals, self._channels, strict=True):
            if len(row):
                readings.make_canonical(row, readings.blank_sentinels(row), self.sources[column.signal], channel)
            if column.meaning.spelling in names.INDICATED_ALTITUDES and names.ALTIMETER in self._plan.others:
                self._to_pressure_altitude(row, [cells[self._plan.others[names.ALTIMETER].place] for cells in rows])
        return Rows(seconds, values, dated)

    def _to_pressure_altitude(self, altitude: Floats, cells: list[str]) -> None:
        settings = []
        for setting in map(self._number, cells):
            self._setting = setting if setting > 0 else self._setting
            settings.append(self._setting)
        recorders.undo_altimeter_setting(altitude, np.array(settings))

    def _times(self, rows: list[list[str]]) -> tuple[Floats, bool]:
        columns = [TimeColumn(column, whole=False) for column in self._plan.times]
        for column in columns:
            column.add(pl.Series([row[column.column.place] for row in rows], dtype=pl.String))
        times = row_times(columns, self._day_first)
        self._day_first = next(
            (column.day_first for column in columns if column.day_first is not None), self._day_first
        )
        if times is None:
            return np.full(len(rows), np.nan), False
        if offset := self._plan.others.get(names.UTC_OFFSET):
            times = in_utc(times, utc_offsets([row[offset.place] for row in rows]))
        seconds = times.seconds
        if times.kind is Kind.CLOCK:
            for place in np.flatnonzero(~np.isnan(seconds)):
                self._midnights += seconds[place] < self._last_clock - DAY_S / 2
                self._last_clock = seconds[place]
                seconds[place] += self._midnights * DAY_S
        return seconds, times.kind in (Kind.MOMENT, Kind.DATE)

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
