"""Exceedances and usage from raw rows. They need no baseline, so they work from an engine's first log."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from turbotrend.core.arrays import Floats, Records
from turbotrend.core.channels import Role, Signal
from turbotrend.core.errors import InputError
from turbotrend.core.findings import Status
from turbotrend.core.gauge import Gauge
from turbotrend.core.log import Source
from turbotrend.core.profile import Profile
from turbotrend.core.stack import for_kernels
from turbotrend.core.units import conversion
from turbotrend.core.wording import with_unit
from turbotrend.expert.exceedances.plan import LimitPlan, plan_limits
from turbotrend.expert.exceedances.scan import NEVER, READING_S, LimitTables, scan


@dataclass
class Exceedance:
    """One episode on one signal, updated while it lasts. It tells of the gravest limit that was broken."""

    signal: Signal
    limit: str  # in words, marked if it is unconfirmed
    status: Status
    confirmed: bool
    unit: str  # canonical, as `peak` is; none for a warning light
    limit_unit: str  # as the profile writes it
    onset_s: float  # times count from the log's first row
    raised_s: float
    peak: float  # the lowest value, for a lower limit
    duration_s: float = 0.0  # spent beyond `limit`; 0 for typed readings
    ended_s: float | None = None
    bound: float | None = None  # the value of `limit`, in `unit`
    source: Source | None = None  # the signal's column, in whose unit it is worded

    @property
    def gauge(self) -> Gauge:
        factors = conversion(self.limit_unit, self.unit) or (1.0, 0.0)
        return Gauge.showing(self.source or Source("", self.limit_unit, *factors))

    @property
    def summary(self) -> str:
        facts = [f"reached {self.gauge.say_exactly(self.peak)}"] if self.unit else []
        if self.duration_s:
            facts.append(f"lasted {with_unit(round(self.duration_s, 1), 's')}")
        return f"{self.limit[0].upper()}{self.limit[1:]}." + (f" It {' and '.join(facts)}." if facts else "")


@dataclass(frozen=True)
class Usage:
    running_s: float
    rating_s: dict[str, float]  # from idle upward; empty if the profile has no ratings
    starts: int
    start_peaks: list[float]  # gas temperature in °C, where it was recorded

    def __add__(self, later: "Usage") -> "Usage":
        names = self.rating_s | later.rating_s
        return Usage(
            self.running_s + later.running_s,
            {name: self.rating_s.get(name, 0) + later.rating_s.get(name, 0) for name in names},
            self.starts + later.starts,
            self.start_peaks + later.start_peaks,
        )


@dataclass(frozen=True)
class Timing:
    """A start, from 10 % to running speed, or a run-down, from running speed to 10 %."""

    engine: int
    is_start: bool
    ended_s: float
    duration_s: float | None  # None where the log does not hold the whole of it
    peak: float | None = None  # of a whole start's gas temperature, °C


@dataclass
class LimitMemory:
    """All that a `LimitWatch` carries from row to row."""

    engines: Records  # these four and `timers` are the `LimitTables`
    ceilings: Records
    bands: Records
    times: Floats
    start_peaks: list[list[float]]  # of each engine's starts
    open: dict[int, int] = field(default_factory=dict)  # the exceedance that each broken band is part of
    worst: list[int] = field(default_factory=list)  # the band that each exceedance tells of
    exceedances: list[Exceedance] = field(default_factory=list)
    timers: Records | None = None  # None in what an earlier release stored
    timings: list[Timing] = field(default_factory=list)  # that have not been taken yet

    @classmethod
    def fresh(cls, plan: LimitPlan) -> Self:
        engines, timers, ceilings, bands, times = plan.fresh_tables()
        return cls(engines, ceilings, bands, times, [[] for _ in plan.engines], timers=timers)

    @property
    def tables(self) -> LimitTables:
        assert self.timers is not None
        return LimitTables(self.engines, self.timers, self.ceilings, self.bands, self.times)

    def fit_to(self, plan: LimitPlan) -> None:
        """Add what an earlier release did not store, and check it all, since the kernel indexes by it unchecked."""
        fresh = plan.fresh_tables()
        added = plan.bands[len(self.bands) :]
        are_lights = all(band.signal.engine is None and band.limit.channel in plan.flags for band in added)
        if added and are_lights and self.bands.dtype == fresh.bands.dtype:
            self.bands = np.concatenate([self.bands, fresh.bands[len(self.bands) :]])
        if self.timers is None:
            self.timers = fresh.timers
        pairs = zip(self.tables, fresh, strict=True)
        if any((saved.dtype, saved.shape) != (new.dtype, new.shape) for saved, new in pairs):
            raise InputError("it was watching other limits than this profile's")


class LimitWatch:
    """Watches one flight, or one table of readings. Given another's `memory`, it goes on from there.

    Exceedances are worded in the units of the log's `sources`; with none, in those of the profile's limits.
    """

    def __init__(
        self,
        profile: Profile,
        signals: tuple[Signal, ...],
        memory: LimitMemory | None = None,
        sources: Mapping[Signal, Source] | None = None,
    ) -> None:
        plan = plan_limits(profile, signals)
        self.unchecked = plan.unchecked
        self._profile, self._signals, self._sources = profile, signals, sources or {}
        self._engines, self._ratings, self._bands = plan.engines, plan.ratings, plan.bands
        if memory:
            memory.fit_to(plan)
        self.memory = memory or LimitMemory.fresh(plan)
        self._tables = self.memory.tables

    @property
    def exceedances(self) -> list[Exceedance]:
        return self.memory.exceedances

    def feed(self, seconds: Floats, values: Floats) -> list[Exceedance]:
        """Take rows in time order (`values` is signals × rows, NaN where not recorded); return what they raise."""
        if values.shape != (len(self._signals), len(seconds)):
            raise ValueError(f"values must be {len(self._signals)} signals × {len(seconds)} rows, not {values.shape}")
        seconds, values = for_kernels(seconds), for_kernels(values)
        known, row = len(self.exceedances), -1
        while True:
            row, timed = scan(seconds, values, row + 1, self._tables)
            self._note_timings(timed)
            if row < 0:
                break
            self._open_and_close()
        self._update_open()
        return self.exceedances[known:]

    def finish(self) -> list[Exceedance]:
        """End the flight and its exceedances. A lone row now proves to be a reading, and may raise some."""
        known, bands = len(self.exceedances), self.memory.bands
        if np.count_nonzero(bands["active"]):
            lone = (bands["spacing"] == 0) & (bands["run"] > 0) & (bands["allowed"] <= READING_S)
            bands["raised"][lone] = bands["last"][lone]
            bands["closed"] = bands["raised"] != NEVER
            self._open_and_close()
        return self.exceedances[known:]

    @property
    def usage(self) -> dict[int, Usage]:
        """By engine, for those whose `ng` is recorded."""
        names = ["idle", *self._ratings, "above every rating"] if self._ratings else []
        usage = {}
        by_engine = zip(self._engines, self.memory.times.tolist(), self.memory.start_peaks, strict=True)
        for engine, times, peaks in by_engine:
            ratings: dict[str, float] = {}  # summed, as a profile may name a rating `idle` too
            for name, time in zip(names, times, strict=False):
                if time or name in self._ratings:
                    ratings[name] = ratings.get(name, 0) + time
            usage[engine] = Usage(sum(times), ratings, len(peaks), [peak for peak in peaks if peak != NEVER])
        return usage

    def take_timings(self) -> list[Timing]:
        """The starts and run-downs since this was last asked, in order."""
        timings, self.memory.timings = self.memory.timings, []
        return timings

    def _note_timings(self, timed: Records) -> None:
        for place, is_start, ended_s, duration_s, peak in timed.tolist():
            if is_start:
                self.memory.start_peaks[place].append(peak)
            whole_s = _if_known(duration_s)
            whole_peak = _if_known(peak) if whole_s else None
            self.memory.timings.append(Timing(self._engines[place], bool(is_start), ended_s, whole_s, whole_peak))

    def _open_and_close(self) -> None:
        """Open an exceedance for each band that has just been broken, and end those whose bands have all cleared."""
        bands = self.memory.bands
        for index in np.flatnonzero(bands["raised"] != NEVER).tolist():
            if index not in self.memory.open:
                self._raise(index)
        self._update_open()
        for index in np.flatnonzero(bands["closed"]).tolist():
            number, record = self.memory.open.pop(index), bands[index]
            if number not in self.memory.open.values():
                self.exceedances[number].ended_s = float(record["last"])
            record["active"], record["closed"], record["run"], record["raised"] = 0, 0, 0, NEVER

    def _raise(self, index: int) -> None:
        """A band is broken. It joins an exceedance that is open on the same side of the same signal, or begins one."""
        signal, upper, _ = self._bands[index]
        broken = self._exceedance_of(index)
        joined = [number for other, number in self.memory.open.items() if self._bands[other][:2] == (signal, upper)]
        self.memory.open[index] = joined[0] if joined else len(self.exceedances)
        if not joined:
            self.exceedances.append(broken)
            self.memory.worst.append(index)
        elif self._rank_of(index) > self._rank_of(self.memory.worst[joined[0]]):
            exceedance = self.exceedances[joined[0]]
            exceedance.limit, exceedance.limit_unit, exceedance.bound = broken.limit, broken.limit_unit, broken.bound
            exceedance.status, exceedance.confirmed, exceedance.duration_s = broken.status, broken.confirmed, 0.0
            self.memory.worst[joined[0]] = index

    def _exceedance_of(self, index: int) -> Exceedance:
        """The exceedance that this band would be by itself."""
        (signal, upper, limit), record = self._bands[index], self.memory.bands[index]
        channel = self._profile.channels[signal.channel]
        broken = Exceedance(
            signal=signal,
            limit=f"{channel.label} on",
            status=Status(limit.status),
            confirmed=limit.confirmed,
            unit=channel.unit,
            limit_unit=limit.unit or channel.unit,
            onset_s=float(record["onset"]),
            raised_s=float(record["raised"]),
            peak=float(record["peak"] * record["sign"]),
            source=self._sources.get(signal),
        )
        if channel.role is not Role.FLAG:
            broken.limit = limit.describe(channel, upper, broken.gauge)
            broken.bound = limit.bounds(channel)[upper]
        return broken

    def _rank_of(self, index: int) -> tuple[int, float]:
        """Of two bands on one signal, the graver has the higher status, or else the further limit."""
        return Status(self._bands[index].limit.status).rank, self.memory.bands["limit"][index]

    def _update_open(self) -> None:
        for index, number in self.memory.open.items():
            record, exceedance = self.memory.bands[index], self.exceedances[number]
            peak = float(record["peak"])
            exceedance.peak = max(exceedance.peak, peak) if self._bands[index].upper else min(exceedance.peak, -peak)
            if self.memory.worst[number] == index:
                exceedance.duration_s = max(exceedance.duration_s, float(record["duration"]))


def _if_known(value: float) -> float | None:
    return None if value == NEVER else round(value, 1)
