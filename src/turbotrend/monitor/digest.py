"""The part of the work that needs no baseline and no earlier log: rows become flights, blocks and exceedances.

So logs can be digested in any order and on any core, and their rows forgotten.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Self

import numpy as np

from turbotrend.baseline import flights
from turbotrend.baseline.blocks import Blocks, block_starts, summarise
from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.channels import Signal
from turbotrend.core.log import Log, Source, UnreadColumn
from turbotrend.core.profile import Profile
from turbotrend.expert.exceedances.watch import Exceedance, LimitMemory, LimitWatch, Timing, Usage

CHUNK_ROWS = 100_000  # a huge log is digested piecemeal, so that its rows are never copied whole


@dataclass(frozen=True)
class LogHeader:
    """All that a log is besides its rows."""

    name: str
    start: datetime | None
    signals: tuple[Signal, ...]
    sources: tuple[Source | None, ...]
    unread: tuple[UnreadColumn, ...] = ()
    blank: tuple[Signal, ...] = ()

    @property
    def units(self) -> dict[Signal, Source]:
        return {signal: source for signal, source in zip(self.signals, self.sources, strict=True) if source}

    @classmethod
    def of(cls, log: Log) -> Self:
        return cls(
            log.name, log.start, tuple(log.values), tuple(map(log.sources.get, log.values)), log.unread, log.blank
        )

    def could_be(self, signal: Signal) -> list[UnreadColumn]:
        """Where no column is known to be this signal's, the unread ones that may be, the likeliest first."""
        if signal in self.signals or signal in self.blank or Signal(signal.channel) in self.blank:
            return []
        columns = (column for column in self.unread if column.engine in (signal.engine, None))
        return sorted(columns, key=lambda column: (column.engine is None, not column.looks_like_an_engines))


@dataclass(frozen=True)
class Segment:
    """The next part of one flight."""

    header: LogHeader
    flight_start: float  # s since the log's first row
    blocks: Blocks
    exceedances: list[Exceedance]  # all of this log so far
    ends_flight: bool = False
    ends_log: bool = False
    is_reading: bool = False  # the whole flight is one instant, as a typed reading is
    usage: dict[int, Usage] = field(default_factory=dict)  # of the whole log, at its end
    unchecked_limits: list[str] = field(default_factory=list)
    entries: tuple[float, ...] = ()  # of a reading: what was typed for each of the header's signals, possible or not
    timings: list[Timing] = field(default_factory=list)  # of the whole flight, at its end
    peaks: tuple[float, ...] = ()  # likewise: the highest possible sample of each of the header's signals, or NaN

    @property
    def began(self) -> datetime | None:
        """When the flight did."""
        return self.header.start and self.header.start + timedelta(seconds=self.flight_start)


@dataclass
class UnfinishedLog:
    """What a digester holds between chunks."""

    header: LogHeader
    seconds: Floats  # of the rows of the unfinished block
    values: Floats
    flight_start: float = np.nan
    blocks: int = 0  # finished in this flight
    memory: Floats = field(default_factory=flights.fresh_memory)
    limits: LimitMemory | None = None  # until a digester takes it up
    peaks: Floats | None = None  # by signal, of this flight's rows that are in finished blocks

    @classmethod
    def begin(cls, header: LogHeader) -> Self:
        return cls(header, np.zeros(0), np.zeros((len(header.signals), 0)))


class Digester:
    """Takes one log's rows in time order, in chunks of any size. The segments join up the same however it is cut."""

    def __init__(self, profile: Profile, log: UnfinishedLog) -> None:
        """It keeps `log` up to date."""
        self._log, self.header = log, log.header
        self._possible = np.array([profile.channels[s.channel].possible for s in self.header.signals], np.float64)
        self._speeds = np.flatnonzero([signal.channel == "ng" for signal in self.header.signals])
        self._running_ng = float(profile.regimes.running_ng)
        self._limits = LimitWatch(profile, self.header.signals, log.limits, self.header.units)
        log.limits = self._limits.memory

    @property
    def latest_s(self) -> float:
        return float(self._log.seconds[-1]) if len(self._log.seconds) else -np.inf

    def feed(self, seconds: Floats, values: Floats, are_typed: bool = False) -> list[Segment]:
        """`values` is the header's signals × rows. Rows that `are_typed` are each a flight."""
        seconds, values = (np.require(each, np.float64, ["C", "W"]) for each in (seconds, values))
        starts = flights.flight_starts(seconds, values, self._speeds, self._running_ng, self._log.memory)
        if are_typed:
            starts = np.arange(0 if len(self._log.seconds) else 1, len(seconds))
        segments, edges = [], [0, *starts.tolist(), len(seconds)]
        for number, (first, end) in enumerate(pairwise(edges)):
            if number:
                segments.append(self._end_flight())
            if end > first:
                segments += self._take(seconds[first:end], values[:, first:end])
        return segments

    def finish(self) -> list[Segment]:
        """The log has ended."""
        if not len(self._log.seconds):
            return []
        self._limits.finish()
        last = self._end_flight()
        return [replace(last, ends_log=True, usage=self._limits.usage, unchecked_limits=self._limits.unchecked)]

    def _take(self, seconds: Floats, values: Floats) -> list[Segment]:
        log = self._log
        raised = self._limits.feed(seconds, values)
        if len(log.seconds):
            seconds, values = np.concatenate([log.seconds, seconds]), np.hstack([log.values, values])
        else:
            log.flight_start, log.blocks = float(seconds[0]), 0
        starts = block_starts(seconds, log.flight_start)
        if len(starts) > 1:
            log.peaks = self._peaks_with(values[:, : starts[-1]])
        log.seconds, log.values = seconds[starts[-1] :].copy(), values[:, starts[-1] :].copy()
        log.blocks += len(starts) - 1
        return [self._segment(seconds, values, starts)] if len(starts) > 1 or raised else []

    def _end_flight(self) -> Segment:
        """The unfinished block is dropped, so that a log cut short holds no block that the whole one lacks."""
        log = self._log
        is_reading = log.blocks == 0 and bool(log.seconds[0] == log.seconds[-1])
        last = self._segment(log.seconds, log.values, np.array([0, len(log.seconds)][: 1 + is_reading]))
        last = replace(last, entries=tuple(np.fmax.reduce(log.values, axis=1).tolist())) if is_reading else last
        peaks = () if is_reading else tuple(self._peaks_with(log.values).tolist())
        log.seconds, log.values, log.peaks = log.seconds[:0], log.values[:, :0], None
        return replace(last, ends_flight=True, is_reading=is_reading, timings=self._limits.take_timings(), peaks=peaks)

    def _peaks_with(self, values: Floats) -> Floats:
        """The flight's peaks so far, and those of these rows."""
        peaks: Floats = np.fmax.reduce(values, axis=1)
        floors, ceilings = self._possible.T
        for signal in ((peaks < floors) | (peaks > ceilings)).nonzero()[0]:
            row = values[signal]
            peaks[signal] = np.fmax.reduce(row[(row >= floors[signal]) & (row <= ceilings[signal])], initial=np.nan)
        return peaks if self._log.peaks is None else np.fmax(peaks, self._log.peaks)

    def _segment(self, seconds: Floats, values: Floats, edges: Ints) -> Segment:
        blocks = summarise(self.header.signals, seconds, np.ascontiguousarray(values), edges, self._possible)
        return Segment(self.header, self._log.flight_start, blocks, list(self._limits.exceedances))


def digest(log: Log, profile: Profile) -> list[Segment]:
    """A whole log."""
    digester, segments = Digester(profile, UnfinishedLog.begin(LogHeader.of(log))), []
    for first in range(0, len(log.seconds), CHUNK_ROWS):
        rows = slice(first, first + CHUNK_ROWS)
        values = np.array([column[rows] for column in log.values.values()])
        segments += digester.feed(log.seconds[rows], values, log.is_typed)
    return segments + digester.finish()
