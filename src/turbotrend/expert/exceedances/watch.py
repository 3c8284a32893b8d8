"""Exceedances and usage from raw rows. They need no baseline, so they work from an engine's first log."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Role, Signal
from turbotrend.core.findings import Status
from turbotrend.core.limits import quantity
from turbotrend.core.profile import Profile
from turbotrend.core.units import conversion
from turbotrend.expert.exceedances.plan import Plan
from turbotrend.expert.exceedances.scan import NEVER, READING_S, scan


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

    @property
    def summary(self) -> str:
        scale, offset = conversion(self.unit, self.limit_unit) or (1, 0)
        facts = (
            [f"reached {quantity(float(f'{self.peak * scale + offset:.4g}'), self.limit_unit)}"] if self.unit else []
        )
        if self.duration_s:
            facts.append(f"lasted {quantity(round(self.duration_s, 1), 's')}")
        return f"{self.limit[0].upper()}{self.limit[1:]}." + (f" It {' and '.join(facts)}." if facts else "")


@dataclass(frozen=True)
class Usage:
    running_s: float
    rating_s: dict[str, float]  # from idle upward; empty if the profile has no ratings
    starts: int
    start_peaks: list[float]  # gas temperature in °C, where it was recorded


class LimitWatch:
    """Watches one flight, or one table of readings. `state` continues from where `state()` was taken."""

    def __init__(self, profile: Profile, signals: tuple[Signal, ...], state: dict[str, Any] | None = None) -> None:
        plan = Plan(profile, signals)
        self.exceedances: list[Exceedance] = []
        self.unchecked = plan.unchecked  # a sentence for each limit that these signals can't check
        self._profile, self._signals = profile, signals
        self._engines, self._ratings, self._bands, self._tables = plan.engines, plan.ratings, plan.bands, plan.tables()
        self._open: dict[int, int] = {}  # the exceedance that each broken band is part of
        self._worst: list[int] = []  # the band that each exceedance tells of
        self._start_peaks: list[list[float]] = [[] for _ in self._engines]
        self._times = np.zeros((len(self._engines), len(self._ratings) + 2))
        if state is not None:
            self._restore(state)

    def feed(self, seconds: Floats, values: Floats) -> list[Exceedance]:
        """Take rows in time order (`values` is signals × rows, NaN where not recorded); return what they raise."""
        seconds, values = _compiled_form(seconds), _compiled_form(values)
        if values.shape != (len(self._signals), len(seconds)):
            raise ValueError(f"values must be {len(self._signals)} signals × {len(seconds)} rows, not {values.shape}")
        known, row = len(self.exceedances), -1
        while (row := scan(seconds, values, row + 1, *self._tables, self._times)) >= 0:
            self._take_news()
        self._update()
        return self.exceedances[known:]

    def finish(self) -> list[Exceedance]:
        """End the flight and its exceedances. A lone row now proves to be a reading, and may raise some."""
        known, bands = len(self.exceedances), self._tables[2]
        lone = (bands["spacing"] == 0) & (bands["run"] > 0) & (bands["allowed"] <= READING_S)
        bands["raised"][lone] = bands["last"][lone]
        bands["closed"] = bands["raised"] != NEVER
        self._take_news()
        return self.exceedances[known:]

    @property
    def usage(self) -> dict[int, Usage]:
        """By engine, for those whose `ng` is recorded."""
        names = ["idle", *self._ratings, "above every rating"] if self._ratings else []
        usage = {}
        for engine, times, peaks in zip(self._engines, self._times.tolist(), self._start_peaks, strict=True):
            ratings: dict[str, float] = {}  # summed, as a profile may name a rating `idle` too
            for name, time in zip(names, times, strict=False):
                if time or name in self._ratings:
                    ratings[name] = ratings.get(name, 0) + time
            usage[engine] = Usage(sum(times), ratings, len(peaks), [peak for peak in peaks if peak != NEVER])
        return usage

    def state(self) -> dict[str, Any]:
        return {
            "tables": [table.tolist() for table in self._tables],
            "times": self._times.tolist(),
            "start_peaks": [list(peaks) for peaks in self._start_peaks],
            "open": list(self._open.items()),
            "worst": list(self._worst),
            "exceedances": [asdict(exceedance) for exceedance in self.exceedances],
        }

    def _restore(self, state: dict[str, Any]) -> None:
        for table, records in zip(self._tables, state["tables"], strict=True):
            table[:] = np.array([tuple(record) for record in records], table.dtype)
        self._times[:] = np.reshape(state["times"], self._times.shape)
        self._start_peaks = [list(peaks) for peaks in state["start_peaks"]]
        self._open, self._worst = dict(state["open"]), list(state["worst"])
        self.exceedances = [
            Exceedance(**saved | {"signal": Signal(*saved["signal"]), "status": Status(saved["status"])})
            for saved in state["exceedances"]
        ]

    def _take_news(self) -> None:
        engines, _, bands = self._tables
        for index in np.flatnonzero(engines["started"]).tolist():
            self._start_peaks[index].append(float(engines["start_peak"][index]))
        engines["started"] = 0
        for index in np.flatnonzero(bands["raised"] != NEVER).tolist():
            if index not in self._open:
                self._raise(index)
        self._update()
        for index in np.flatnonzero(bands["closed"]).tolist():
            number, record = self._open.pop(index), bands[index]
            if number not in self._open.values():
                self.exceedances[number].ended_s = float(record["last"])
            record["active"], record["closed"], record["run"], record["raised"] = 0, 0, 0, NEVER

    def _raise(self, index: int) -> None:
        """A band is broken. It joins an exceedance that is open on the same side of the same signal, or begins one."""
        (signal, upper, limit), record = self._bands[index], self._tables[2][index]
        channel, status = self._profile.channels[signal.channel], Status(limit.status)
        words = f"{channel.label} on" if channel.role is Role.FLAG else limit.describe(channel, upper)
        unit = limit.unit or channel.unit
        joined = [number for other, number in self._open.items() if self._bands[other][:2] == (signal, upper)]
        self._open[index] = joined[0] if joined else len(self.exceedances)
        if not joined:
            onset, raised, peak = (
                float(record["onset"]),
                float(record["raised"]),
                float(record["peak"] * record["sign"]),
            )
            self.exceedances.append(
                Exceedance(signal, words, status, limit.confirmed, channel.unit, unit, onset, raised, peak)
            )
            self._worst.append(index)
        elif self._gravity(index) > self._gravity(self._worst[joined[0]]):
            exceedance = self.exceedances[joined[0]]
            exceedance.limit, exceedance.status, exceedance.confirmed = words, status, limit.confirmed
            self._worst[joined[0]], exceedance.limit_unit, exceedance.duration_s = index, unit, 0.0

    def _gravity(self, index: int) -> tuple[int, float]:
        return Status(self._bands[index].limit.status).rank, self._tables[2]["limit"][index]

    def _update(self) -> None:
        for index, number in self._open.items():
            record, exceedance = self._tables[2][index], self.exceedances[number]
            peak = float(record["peak"])
            exceedance.peak = max(exceedance.peak, peak) if self._bands[index].upper else min(exceedance.peak, -peak)
            if self._worst[number] == index:
                exceedance.duration_s = max(exceedance.duration_s, float(record["duration"]))


def _compiled_form(array: Floats) -> Floats:
    """The one form of array that the kernel is compiled for."""
    array = np.ascontiguousarray(array, np.float64)
    return array if array.flags.writeable else array.copy()
