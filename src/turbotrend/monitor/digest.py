"""The part of the work that needs no baseline and no earlier log: rows become flights, blocks and exceedances.

So logs can be digested in any order and on any core, and their rows forgotten.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any, Self

import numpy as np

from turbotrend.baseline import flights
from turbotrend.baseline.blocks import Blocks, block_starts, summarise
from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.channels import Signal
from turbotrend.core.log import Log, Source
from turbotrend.core.profile import Profile
from turbotrend.expert.exceedances.watch import Exceedance, LimitWatch, Usage

CHUNK_ROWS = 100_000  # a huge log is digested piecemeal, so that its rows are never copied whole


@dataclass(frozen=True)
class Header:
    """All that a log is besides its rows."""

    name: str
    start: datetime | None
    signals: tuple[Signal, ...]
    sources: tuple[Source | None, ...]

    @property
    def units(self) -> dict[Signal, Source]:
        return {signal: source for signal, source in zip(self.signals, self.sources, strict=True) if source}

    @classmethod
    def of(cls, log: Log) -> Self:
        return cls(log.name, log.start, tuple(log.values), tuple(map(log.sources.get, log.values)))


@dataclass(frozen=True)
class Stretch:
    """The next part of one flight."""

    header: Header
    flight_start: float  # s since the log's first row
    blocks: Blocks
    exceedances: list[Exceedance]  # all of this log so far
    ends_flight: bool = False
    ends_log: bool = False
    is_reading: bool = False  # the whole flight is one instant, as a typed reading is
    usage: dict[int, Usage] = field(default_factory=dict)  # of the whole log, at its end
    unchecked_limits: list[str] = field(default_factory=list)

    @property
    def began(self) -> datetime | None:
        """When the flight did."""
        return self.header.start and self.header.start + timedelta(seconds=self.flight_start)


@dataclass
class Pending:
    """What a digester holds between chunks."""

    header: Header
    seconds: Floats  # of the rows of the unfinished block
    values: Floats
    flight_start: float = np.nan
    blocks: int = 0  # finished in this flight
    memory: Floats = field(default_factory=flights.fresh_memory)
    limits: dict[str, Any] | None = None


class Digester:
    """Takes one log's rows in time order, in chunks of any size. The stretches join up the same however it is cut."""

    def __init__(self, profile: Profile, start: Header | Pending) -> None:
        if isinstance(start, Header):
            start = Pending(start, np.zeros(0), np.zeros((len(start.signals), 0)))
        self._pending = start
        self.header = self._pending.header
        self._possible = np.array([profile.channels[s.channel].possible for s in self.header.signals], np.float64)
        self._speeds = np.flatnonzero([signal.channel == "ng" for signal in self.header.signals])
        self._running_ng = float(profile.regimes.running_ng)
        self._limits = LimitWatch(profile, self.header.signals, self._pending.limits)

    @property
    def latest_s(self) -> float:
        return float(self._pending.seconds[-1]) if len(self._pending.seconds) else -np.inf

    def state(self) -> Pending:
        return replace(self._pending, limits=self._limits.state())

    def feed(self, seconds: Floats, values: Floats) -> list[Stretch]:
        """`values` is the header's signals × rows."""
        seconds, values = (np.require(each, np.float64, ["C", "W"]) for each in (seconds, values))
        starts = flights.flight_starts(seconds, values, self._speeds, self._running_ng, self._pending.memory)
        stretches, edges = [], [0, *starts.tolist(), len(seconds)]
        for number, (first, end) in enumerate(pairwise(edges)):
            if number:
                stretches.append(self._end_flight())
            if end > first:
                stretches += self._take(seconds[first:end], values[:, first:end])
        return stretches

    def finish(self) -> list[Stretch]:
        """The log has ended."""
        if not len(self._pending.seconds):
            return []
        self._limits.finish()
        last = self._end_flight()
        return [replace(last, ends_log=True, usage=self._limits.usage, unchecked_limits=self._limits.unchecked)]

    def _take(self, seconds: Floats, values: Floats) -> list[Stretch]:
        pending = self._pending
        raised = self._limits.feed(seconds, values)
        if len(pending.seconds):
            seconds, values = np.concatenate([pending.seconds, seconds]), np.hstack([pending.values, values])
        else:
            pending.flight_start, pending.blocks = float(seconds[0]), 0
        starts = block_starts(seconds, pending.flight_start)
        pending.seconds, pending.values = seconds[starts[-1] :].copy(), values[:, starts[-1] :].copy()
        pending.blocks += len(starts) - 1
        return [self._stretch(seconds, values, starts)] if len(starts) > 1 or raised else []

    def _end_flight(self) -> Stretch:
        """The unfinished block is dropped, so that a log cut short holds no block that the whole one lacks."""
        pending = self._pending
        is_reading = pending.blocks == 0 and bool(pending.seconds[0] == pending.seconds[-1])
        last = self._stretch(pending.seconds, pending.values, np.array([0, len(pending.seconds)][: 1 + is_reading]))
        pending.seconds, pending.values = pending.seconds[:0], pending.values[:, :0]
        return replace(last, ends_flight=True, is_reading=is_reading)

    def _stretch(self, seconds: Floats, values: Floats, edges: Ints) -> Stretch:
        blocks = summarise(self.header.signals, seconds, np.ascontiguousarray(values), edges, self._possible)
        return Stretch(self.header, self._pending.flight_start, blocks, list(self._limits.exceedances))


def digest(log: Log, profile: Profile) -> list[Stretch]:
    """A whole log."""
    digester, stretches = Digester(profile, Header.of(log)), []
    for first in range(0, len(log.seconds), CHUNK_ROWS):
        rows = slice(first, first + CHUNK_ROWS)
        stretches += digester.feed(log.seconds[rows], np.array([column[rows] for column in log.values.values()]))
    return stretches + digester.finish()
