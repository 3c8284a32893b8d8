"""A profile's limits and ratings, laid out for one log's signals as the tables that `scan` works on."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from turbotrend.core.arrays import Records
from turbotrend.core.channels import Role, Signal
from turbotrend.core.limits import Limit, LimitRegime, Rating
from turbotrend.core.profile import Profile
from turbotrend.expert.exceedances.scan import (
    BAND,
    CEILING,
    ENGINE,
    IDLE,
    NEVER,
    OTHER,
    POWER,
    START,
    TIMER,
    LimitTables,
)

REGIMES = {
    LimitRegime.ALWAYS: OTHER | START | IDLE | POWER,
    LimitRegime.START: START,
    LimitRegime.RUNNING: IDLE | POWER,
    LimitRegime.IDLE: IDLE,
    LimitRegime.POWER: POWER,
}


class Band(NamedTuple):
    """One side of one limit, on one signal."""

    signal: Signal
    upper: bool
    limit: Limit


class LimitPlan:
    """The limits that one set of signals can check. Logs with the same signals share a plan, so it never changes."""

    def __init__(self, profile: Profile, signals: tuple[Signal, ...]) -> None:
        self._profile = profile
        self._rows = {signal: row for row, signal in enumerate(signals)}
        self.engines = [signal.engine for signal in signals if signal.channel == "ng" and signal.engine]
        self.ratings = _lowest_first(profile.ratings)
        self.flags = sorted({s.channel for s in signals if profile.channels[s.channel].role is Role.FLAG})
        self.unchecked: list[str] = []  # a sentence for each limit that these signals can't check
        self.bands = self._find_bands()
        self._tables = LimitTables(
            _table(ENGINE, [self._engine_record(engine) for engine in self.engines]),
            np.full(len(self.engines), NEVER, TIMER),
            _table(CEILING, self._ceiling_records()),
            _table(BAND, [self._band_record(band) for band in self.bands]),
            np.zeros((len(self.engines), len(self.ratings) + 2)),
        )

    def fresh_tables(self) -> LimitTables:
        """A copy of the tables as they are before any row."""
        return LimitTables(*map(_copy, self._tables))

    def _find_bands(self) -> list[Band]:
        channels, bands = self._profile.channels, []
        limits = self._profile.limits | {f"{flag} on": Limit(channel=flag, above=0.5) for flag in self.flags}
        engines = sorted({signal.engine for signal in self._rows if signal.engine})
        for name, limit in limits.items():
            if channels[limit.channel].role is Role.SAMPLED:
                continue
            for engine in engines if channels[limit.channel].of_engine else [None]:
                signal = Signal(limit.channel, engine)
                sides = list(limit.bounds(channels[limit.channel]))
                has_ng = engine in self.engines if engine else bool(self.engines)
                usable = [upper for upper in sides if signal in self._rows and (has_ng or not _needs_ng(limit, upper))]
                bands += [Band(signal, upper, limit) for upper in usable]
                if usable != sides and name in self._profile.limits:
                    missing = channels["ng" if signal in self._rows else limit.channel].label
                    where = f" on engine {engine}" if engine else ""
                    what = f"The lower bound of limit {name}" if usable else f"Limit {name}"
                    self.unchecked.append(f"{what} was not checked{where} in the last log: {missing} is not recorded.")
        # A light with no engine's number may be any engine's.
        lights = (Signal(flag) for flag in self.flags if channels[flag].of_engine and Signal(flag) in self._rows)
        return bands + [Band(signal, True, limits[f"{signal.channel} on"]) for signal in lights]

    def _sensor(self, signal: Signal, prefix: str = "") -> dict[str, float]:
        low, high = self._profile.channels[signal.channel].possible
        return {f"{prefix}row": self._rows.get(signal, -1), f"{prefix}low": low, f"{prefix}high": high}

    def _engine_record(self, engine: int) -> dict[str, float]:
        sensors = self._sensor(Signal("ng", engine)) | self._sensor(Signal("tgt", engine), "tgt_")
        return sensors | dict(self._profile.regimes) | {"seen": NEVER}

    def _ceiling_records(self) -> list[dict[str, float]]:
        return [
            self._sensor(Signal(channel, engine)) | {"engine": index, "rating": rank, "value": value}
            for index, engine in enumerate(self.engines)
            for rank, name in enumerate(self.ratings, 1)
            for channel, value in self._profile.ratings[name].up_to.items()
            if Signal(channel, engine) in self._rows
        ]

    def _band_record(self, band: Band) -> dict[str, float]:
        signal, upper, limit = band
        first, end = 0, len(self.engines)  # a channel of the aircraft is in a regime when any engine is
        if not _needs_ng(limit, upper):
            first = -1
        elif signal.engine:
            first = self.engines.index(signal.engine)
            end = first + 1
        min_ng, max_ng = limit.ng_between or self._profile.channels["ng"].possible
        channel, sign = self._profile.channels[signal.channel], 1 if upper else -1
        return self._sensor(signal) | {
            "first_engine": first,
            "end_engine": end,
            "regimes": REGIMES[limit.regime(upper)],
            "samples_needed": 1 if channel.role is Role.FLAG else 2,
            "sign": sign,
            "limit": sign * limit.bounds(channel)[upper],
            "allowed": limit.allowed_s,
            "min_ng": min_ng,
            "max_ng": max_ng,
            "seen": NEVER,
            "raised": NEVER,
        }


@lru_cache(maxsize=64)
def plan_limits(profile: Profile, signals: tuple[Signal, ...]) -> LimitPlan:
    return LimitPlan(profile, signals)


def _needs_ng(limit: Limit, upper: bool) -> bool:
    return limit.regime(upper) is not LimitRegime.ALWAYS or limit.ng_between is not None


def _lowest_first(ratings: dict[str, Rating]) -> list[str]:
    """The names of the ratings, in the order of how many others each one exceeds in some channel."""

    def rank(name: str) -> float:
        ceilings = ratings[name].up_to
        if not ceilings:
            return math.inf
        return sum(
            any(ceilings.get(channel, -math.inf) > value for channel, value in other.up_to.items())
            for other in ratings.values()
        )

    return sorted(ratings, key=rank)


def _copy(table: Records) -> Records:
    """Copy a table by way of its bytes, since numpy would copy its records field by field."""
    return np.ndarray(table.shape, table.dtype, bytearray(table.tobytes()))


def _table(dtype: np.dtype[Any], records: list[dict[str, float]]) -> Records:
    return np.array([tuple(record.get(name, 0) for name in dtype.names or ()) for record in records], dtype)
