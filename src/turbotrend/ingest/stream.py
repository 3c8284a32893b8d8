"""From the rows of a stream to times and canonical values, by the rules for files.

A file is judged by whole columns, and a stream only by the rows so far. So each value is the file's, or it is missing,
or the user is told that it is in doubt.
"""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Channel, Role, Signal
from turbotrend.core.errors import InputError
from turbotrend.core.log import Source
from turbotrend.ingest.losses import Loss, coded_cells, sentences
from turbotrend.ingest.options import Options
from turbotrend.ingest.parsing import avidyne, canonical, names
from turbotrend.ingest.parsing.altimeter import is_indicated, undo_altimeter_setting
from turbotrend.ingest.parsing.columns import ColumnPlan, plan_columns
from turbotrend.ingest.parsing.frozen import FreezeWatch, frozen_loss, still_loss
from turbotrend.ingest.parsing.header import Preamble, Row, TableHeader
from turbotrend.ingest.parsing.sentinels import blank_lost_words, blank_sentinels, may_hold_sentinels, short_sentinels
from turbotrend.ingest.parsing.stream_numbers import StreamColumn, StreamNumbers
from turbotrend.ingest.parsing.unread import unread_columns
from turbotrend.ingest.time.rollover import ROLLED_OVER, has_rolled_over
from turbotrend.ingest.time.stream_clock import StreamClock
from turbotrend.ingest.time.times import EPOCH, GPS_ERA_S

_RECENT_ROWS = 600  # that a recorder's code is judged against
_ALTIMETER_SETTING = Channel(names.ALTIMETER, "altimeter setting", "", Role.AMBIENT, (25, 1110))  # inHg to hPa


class Rows(NamedTuple):
    seconds: Floats  # since 1970 if `dated`, else as the stream counts them; NaN for a row with no readable time
    values: Floats  # signals x rows, in canonical units; NaN where missing
    dated: bool


class RowReader:
    """Reads the rows under one header. It reorders nothing.

    Args:
        learned: The sources of the logs that the baseline was learned from. Under the same header, they stand in for
            what a file's values would show: a unit that is not written, and fractions under %.
        usual_mark: The decimal mark to take where no cell shows one, if there is a safe one.
        notice: Told, once for each, of what is missing or in doubt because a stream can't be read ahead, and of losses.
        latest: When the last flight that was learned began.
    """

    def __init__(
        self,
        preamble: Preamble,
        options: Options,
        learned: Mapping[Signal, Source],
        usual_mark: str,
        notice: Callable[[str], None],
        latest: datetime | None = None,
    ) -> None:
        plan = _plan(avidyne.full_header(preamble), options, learned)
        if names.ENGINE in plan.others:
            raise InputError("a stream needs all the engines on one row, with each one's number in its headers")
        self._notice, self._noticed_topics = notice, set[str]()
        self._clock = StreamClock(plan, preamble, options.mapping.day_first, self._notice_once)
        self._time_places = [column.place for column in plan.times]
        self.tail_column = plan.others.get(names.TAIL)
        sources = _sources(plan, options, learned)
        self.sources = {column.signal: sources[column.place] for column in plan.signals}
        columns = [StreamColumn(c.place, sources[c.place], plan.channels[c.place]) for c in plan.signals]
        self._scales = np.array([[column.source.scale] for column in columns])
        self._offsets = np.array([[column.source.offset] for column in columns])
        self._switches = [number for number, column in enumerate(columns) if column.channel.is_switch]
        self._fractions = _FractionCheck(columns, plan, self._notice_once)
        self._indicated = []
        if setting := plan.others.get(names.ALTIMETER):
            self._indicated = [number for number, column in enumerate(plan.signals) if is_indicated(column)]
        self._setting_ratio = math.nan
        self._columns = columns
        extra = [StreamColumn(setting.place, Source(setting.label, ""), _ALTIMETER_SETTING)] if setting else []
        self._numbers = StreamNumbers(columns + extra, usual_mark, self._notice_once, self._notice_loss)
        self._recent: deque[float] = deque(maxlen=_RECENT_ROWS * len(columns + extra))  # as written, row after row
        self._freezes = FreezeWatch(list(self.sources), options.vocabulary)
        self._latest = (latest - EPOCH).total_seconds() if latest else math.nan
        self.unread = unread_columns(plan.losses)
        self._pending_notices = sentences(plan.losses)  # until a row shows that this header is the stream's

    def read(self, rows: Sequence[Row]) -> Rows:
        """`rows` are as wide as the header. The cells of one that has no readable time are not looked at."""
        for place in self._time_places:
            rows = self._numbers.with_plain_times(rows, place)
        while self._pending_notices:
            self._notice(self._pending_notices.pop(0))
        seconds = self._clock.read(rows)
        if self._clock.dated and any(rolled := [has_rolled_over(second, self._latest) for second in seconds]):
            self._notice_loss(ROLLED_OVER)
            seconds = [second + GPS_ERA_S * is_early for second, is_early in zip(seconds, rolled, strict=True)]
        timed = [number for number, second in enumerate(seconds) if not math.isnan(second)]
        if len(timed) == len(rows):
            return Rows(np.array(seconds), self._values(rows), self._clock.dated)
        values = np.full((len(self.sources), len(rows)), np.nan)
        if timed:
            values[:, timed] = self._values([rows[number] for number in timed])
        return Rows(np.array(seconds), values, self._clock.dated)

    def without_frozen(self, rows: Rows) -> Rows:
        """The rows less those that a frozen recorder repeats. All of them must have a time."""
        frozen = self._freezes.are_frozen(rows.seconds, rows.values)
        if self._freezes.opened_frozen:
            self._notice_loss(still_loss())
        if not any(frozen):
            return rows
        self._notice_loss(frozen_loss())
        live = ~np.array(frozen)
        return Rows(rows.seconds[live], rows.values[:, live], rows.dated)

    def _values(self, rows: Sequence[Row]) -> Floats:
        numbers = self._numbers.read(rows)
        table = np.array(numbers).reshape(len(rows), -1).T.copy()
        values = table[: len(self._columns)]
        if may_hold_sentinels(numbers):
            self._blank_sentinels(values, len(table))
        self._recent.extend(numbers)
        self._fractions.check(values, self._scales)
        values *= self._scales
        values += self._offsets
        for number in self._switches:
            canonical.make_canonical(values[number], self._columns[number].source, self._columns[number].channel)
        for number in self._indicated:
            self._to_pressure_altitude(values[number], table[-1], self._columns[number].source.header)
        return values

    def _blank_sentinels(self, written: Floats, width: int) -> None:
        """The rows before are judged with these, so that a climb through 9,999 ft is seen as one."""
        for number, column in enumerate(self._columns):
            if not may_hold_sentinels(written[number].tolist()):
                continue
            earlier = list(islice(self._recent, number, None, width))
            values = np.concatenate((earlier, written[number]))
            new = values[len(earlier) :]
            bounds = blank_sentinels(values)
            blank_lost_words(values, bounds[1], column.channel)
            new[np.isin(new, short_sentinels(bounds, column.source, column.channel))] = np.nan
            for code in written[number][np.isnan(new) & ~np.isnan(written[number])][:1]:
                self._notice_loss(coded_cells(column.source.header, 0, code))
            written[number] = new

    def _to_pressure_altitude(self, altitude: Floats, settings: Floats, header: str) -> None:
        self._setting_ratio = undo_altimeter_setting(altitude, settings, self._setting_ratio)
        if math.isnan(self._setting_ratio) and not np.isnan(altitude).all():
            self._notice_once("altimeter", f"{header!r} is read as pressure altitude until an altimeter setting comes.")

    def _notice_loss(self, loss: Loss) -> None:
        self._notice_once(loss.what + loss.column, sentences([loss])[0])

    def _notice_once(self, topic: str, text: str) -> None:
        if topic not in self._noticed_topics:
            self._noticed_topics.add(topic)
            self._notice(text)


def _plan(header: TableHeader, options: Options, learned: Mapping[Signal, Source]) -> ColumnPlan:
    """The plan in which, of two columns for one signal, the learned one wins: a stream can't show which is empty."""
    plan = plan_columns(header, options.vocabulary, options.engine_type, options.mapping)
    known = {spare.signal for spare in plan.spares if learned.get(spare.signal, Source("", "")).header == spare.label}
    rivals = (column for column in (*plan.signals, *plan.spares) if column.signal in known)
    poor = frozenset(column.place for column in rivals if column.label != learned[column.signal].header)
    return plan_columns(header, options.vocabulary, options.engine_type, options.mapping, poor)


def _sources(plan: ColumnPlan, options: Options, learned: Mapping[Signal, Source]) -> dict[int, Source]:
    """Each column's source, by place. A unit that this header gives, for it or its sibling, comes first."""
    sources, channels = dict(plan.sources), plan.by_channel(plan.channels)
    for columns in channels.values():
        written = {plan.sources[column.place].unit for column in columns if column.place in plan.sources}
        for column in columns:
            known = learned.get(column.signal)
            units = {plan.sources[column.place].unit} if column.place in plan.sources else written
            if known and known.header == column.label and (not units or known.unit in units):
                sources[column.place] = known
    canonical.settle_units(channels, sources, options.mapping, {})
    return sources


class _FractionCheck:
    """Watches each channel headed % until a value shows that it holds percentages, and not fractions of 1."""

    def __init__(self, columns: Sequence[StreamColumn], plan: ColumnPlan, notice: Callable[[str, str], None]) -> None:
        self._columns, self._notice = columns, notice
        self._numbers: dict[str, list[int]] = {}  # of each channel's columns
        for number, column in enumerate(columns):
            self._numbers.setdefault(column.channel.name, []).append(number)
        self._in_doubt = {
            column.channel.name
            for column in columns
            if column.channel.unit == "%" and plan.sources.get(column.place, Source("", "%")).scale == 1
        }
        self._low, self._high = np.full((2, len(columns)), np.nan)

    def check(self, written: Floats, scales: Floats) -> None:
        """Blank what seems to be fractions but was not learned so, and correct `scales` for the opposite. In place."""
        if not self._in_doubt:
            return
        np.fmin(self._low, np.fmin.reduce(written, axis=1), out=self._low)
        np.fmax(self._high, np.fmax.reduce(written, axis=1), out=self._high)
        of_column = list(zip(self._low.tolist(), self._high.tolist(), strict=True))
        bounds = {name: [of_column[number] for number in numbers] for name, numbers in self._numbers.items()}
        for name in sorted(self._in_doubt):
            numbers = self._numbers[name]
            header = self._columns[numbers[0]].source.header
            learned_as_fractions = any(self._columns[number].source.scale != 1 for number in numbers)
            if canonical.highest(bounds[name]) > canonical.LARGEST_FRACTION:
                self._in_doubt.remove(name)
                if learned_as_fractions:
                    scales[numbers] = 1
                    self._notice(
                        f"percentages in {name}",
                        f"{header!r} held fractions of 1 when the model was learned. It now holds percentages, and is "
                        "read so from here on.",
                    )
            elif not learned_as_fractions and canonical.may_be_fractions(name, bounds):
                written[numbers] = np.nan
                self._notice(
                    f"fractions in {name}",
                    f"{header!r} seems to hold fractions of 1, so it counts as missing: send percentages, or learn the "
                    "model from logs with this header.",
                )
