"""The part of the work that needs no baseline and no earlier log: rows become flights, blocks and exceedances.

So logs can be digested in any order and on any core, and their rows forgotten.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Self

import numpy as np

from turbotrend.baseline import flights
from turbotrend.baseline.blocks import Blocks, make_blocks
from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.channels import Signal
from turbotrend.core.log import Log, Source, UnreadColumn
from turbotrend.core.profile import Profile
from turbotrend.core.stack import for_kernels, stacked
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
        """When the flight began, if the log is dated."""
        return self.header.start and self.header.start + timedelta(seconds=self.flight_start)


@dataclass
class UnfinishedLog:
    """What a digester holds between chunks."""

    header: LogHeader
    seconds: Floats  # of the rows of the unfinished block
    values: Floats
    flight_start: float = np.nan
    blocks: int = 0  # finished in this flight
    memory: Floats = field(default_factory=flights.no_memory)
    limits: LimitMemory | None = None  # until a digester takes it up
    peaks: Floats | None = None  # by signal, of this flight so far

    @classmethod
    def begin(cls, header: LogHeader) -> Self:
        return cls(header, np.zeros(0), np.zeros((len(header.signals), 0)))


class Digester:
    """Takes one log's rows in time order, in chunks of any size. The segments join up the same however it is cut."""

    def __init__(self, profile: Profile, log: UnfinishedLog) -> None:
        """It keeps `log` up to date."""
        self._log, self.header = log, log.header
        self._possible, self._speeds = _possible_and_speeds(profile, self.header.signals)
        self._running_ng = float(profile.regimes.running_ng)
        self._limits = LimitWatch(profile, self.header.signals, log.limits, self.header.units)
        log.limits = self._limits.memory

    @property
    def latest_s(self) -> float:
        return float(self._log.seconds[-1]) if len(self._log.seconds) else -np.inf

    def feed(self, seconds: Floats, values: Floats, are_typed: bool = False, ends_log: bool = False) -> list[Segment]:
        """At most one segment for each flight that these rows add to or end.

        `values` is the header's signals × rows. Rows that `are_typed` are each a flight.
        """
        is_in_flight = len(self._log.seconds) > 0
        if not is_in_flight and not len(seconds):
            return []
        seconds, values = for_kernels(seconds), for_kernels(values)
        starts = flights.flight_starts(seconds, values, self._speeds, self._running_ng, self._log.memory).tolist()
        if are_typed:
            starts = range(0 if is_in_flight else 1, len(seconds))
        segments, first = [], 0
        for end in starts:
            segments += self._take(seconds[first:end], values[:, first:end], ends_flight=True, ends_log=False)
            first = end
        return segments + self._take(seconds[first:], values[:, first:], ends_flight=ends_log, ends_log=ends_log)

    def finish(self) -> list[Segment]:
        """The log has ended."""
        return self.feed(np.zeros(0), np.zeros((len(self.header.signals), 0)), ends_log=True)

    def _take(self, seconds: Floats, values: Floats, ends_flight: bool, ends_log: bool) -> list[Segment]:
        """Rows of one flight. They make no segment unless they end a block or the flight, or raise an exceedance."""
        log, limits, values = self._log, self._limits, for_kernels(values)
        raised = limits.feed(seconds, values)
        if ends_log:
            limits.finish()
        if len(log.seconds):
            seconds = np.concatenate([log.seconds, seconds])
            values = np.concatenate([log.values, values], axis=1)
        else:
            log.flight_start, log.blocks = float(seconds[0]), 0
        peaks = np.full(len(values), np.nan) if log.peaks is None else log.peaks
        is_reading = ends_flight and log.blocks == 0 and bool(seconds[0] == seconds[-1])
        # A recorded flight's last block is dropped, so that a log cut short holds no block that the whole one lacks.
        *arrays, unfinished = make_blocks(seconds, values, log.flight_start, self._possible, peaks, is_reading)
        blocks, exceedances = Blocks(self.header.signals, *arrays), list(limits.exceedances)
        if not ends_flight:
            log.seconds = seconds[unfinished:].copy()
            log.values = values[:, unfinished:].copy()
            log.peaks = peaks
            log.blocks += len(blocks.seconds)
            return [Segment(self.header, log.flight_start, blocks, exceedances)] if unfinished or raised else []
        log.seconds, log.values, log.peaks = log.seconds[:0], log.values[:, :0], None
        last = Segment(
            self.header,
            log.flight_start,
            blocks,
            exceedances,
            ends_flight=True,
            ends_log=ends_log,
            is_reading=is_reading,
            usage=limits.usage if ends_log else {},
            unchecked_limits=limits.unchecked if ends_log else [],
            entries=tuple(np.fmax.reduce(values, axis=1).tolist()) if is_reading else (),
            timings=limits.take_timings(),
            peaks=() if is_reading else tuple(peaks.tolist()),
        )
        return [last]


@lru_cache(maxsize=64)
def _possible_and_speeds(profile: Profile, signals: tuple[Signal, ...]) -> tuple[Floats, Ints]:
    """What each signal's sensor can read, as signals × (lowest, highest); and the places of the engines' `ng`."""
    possible = np.array([profile.channels[signal.channel].possible for signal in signals], np.float64)
    return possible, np.flatnonzero([signal.channel == "ng" for signal in signals])


def digest(log: Log, profile: Profile) -> list[Segment]:
    """A whole log. Each flight is one segment, unless it runs on from one chunk into the next."""
    digester, segments = Digester(profile, UnfinishedLog.begin(LogHeader.of(log))), []
    for first in range(0, len(log.seconds), CHUNK_ROWS):
        rows = slice(first, first + CHUNK_ROWS)
        is_last = rows.stop >= len(log.seconds)
        segments += digester.feed(log.seconds[rows], stacked(log.values, rows), log.is_typed, ends_log=is_last)
    return segments
