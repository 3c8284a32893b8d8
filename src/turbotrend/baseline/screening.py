"""Blocks are screened: what can't be trusted is left out, and each engine's regime is found."""

from collections.abc import Container, Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from turbotrend.baseline import regimes, sensors
from turbotrend.baseline.blocks import MEAN, RISE, SPREAD, Blocks
from turbotrend.baseline.sensor_plan import SENSOR_CHECK, plan_checks
from turbotrend.core.arrays import Floats, Ints, Records
from turbotrend.core.channels import Role, Signal
from turbotrend.core.profile import Profile


@dataclass(frozen=True)
class ScreenedBlocks:
    """Consecutive blocks of one flight, after the sensor checks."""

    signals: tuple[Signal, ...]
    engines: list[int]
    seconds: Floats
    values: Floats  # blocks × signals; NaN where missing or not to be trusted
    regimes: Ints  # blocks × engines
    activity: Floats  # blocks × engines: how far `ng` has moved of late, %
    rise: Floats  # blocks × engines: of `ng` over the block, %

    def take(self, signals: tuple[Signal, ...]) -> Floats:
        """Blocks × the given signals; NaN for one that is not recorded."""
        return columns(self.values, self.signals, signals)

    def then(self, later: Self) -> Self:
        """These blocks, and the flight's next ones."""
        arrays = ("seconds", "values", "regimes", "activity", "rise")
        joined = (np.concatenate([getattr(self, name), getattr(later, name)]) for name in arrays)
        return type(self)(self.signals, self.engines, *joined)


def columns(table: NDArray[Any], names: tuple[Hashable, ...], wanted: tuple[Hashable, ...]) -> Floats:
    """The `wanted` columns of a table whose columns have these `names`; NaN for one that it lacks."""
    if not names:
        return np.full((len(table), len(wanted)), np.nan)
    places, missing = _places(names, wanted)
    taken = table.take(places, axis=1).astype(np.float64, copy=False)
    if len(missing):
        taken[:, missing] = np.nan
    return taken


@lru_cache(maxsize=256)
def _places(names: tuple[Hashable, ...], wanted: tuple[Hashable, ...]) -> tuple[Ints, Ints]:
    places = np.array([names.index(name) if name in names else -1 for name in wanted], np.int64)
    return places, np.flatnonzero(places < 0)


class SensorFault(NamedTuple):
    """Where a declared fault shows within some blocks."""

    signal: Signal
    fault: sensors.FailureMode
    since_s: float
    first_block: int
    last_block: int


@dataclass
class Screen:
    """The memory of an aircraft's sensor checks and regimes."""

    signals: list[Signal] = field(default_factory=list)  # every one seen so far
    memory: Records = field(default_factory=lambda: np.zeros(0, sensors.MEMORY))
    checked: tuple[Signal, ...] = ()  # in this flight
    engines: list[int] = field(default_factory=list)
    checks: Records = field(default_factory=lambda: np.zeros(0, SENSOR_CHECK))
    regime_memory: Floats = field(default_factory=lambda: regimes.fresh_memory(0))

    def begin_flight(
        self, signals: tuple[Signal, ...], seconds: float, profile: Profile, unread: Container[Signal] = ()
    ) -> None:
        """`unread` are the signals that may be in the log under a header that is not understood."""
        engines = sorted({signal.engine for signal in signals if signal.engine is not None})
        # An engine's sensor that a log has nothing of is checked all the same, so that its silence is reported.
        others = [signal for signal in self.signals if signal not in signals]
        roles = (Role.POWER, Role.RESPONSE)
        silent = (signal for signal in others if signal not in unread)
        checked = (*signals, *(s for s in silent if s.engine in engines and profile.channels[s.channel].role in roles))
        if checked != self.checked:
            # These come first, in their order, so that the checks work on a plain slice.
            order = [*checked, *(signal for signal in others if signal not in checked)]
            memory = np.zeros(len(order), sensors.MEMORY)
            memory[[order.index(signal) for signal in self.signals]] = self.memory
            self.signals, self.memory, self.checked, self.engines = order, memory, checked, engines
            self.checks = plan_checks(checked, profile.channels, engines, profile.regimes)
        sensors.begin_flight(self.memory, seconds)
        self.regime_memory = regimes.fresh_memory(len(self.engines))

    def forget(self, engine: int) -> None:
        """This engine has new sensors."""
        self.memory[[signal.engine == engine for signal in self.signals]] = 0

    def dropouts(self) -> dict[Signal, int]:
        """How many impossible samples each sensor has given."""
        return {signal: int(n) for signal, n in zip(self.signals, self.memory["dropouts"], strict=True) if n}

    def screen(self, blocks: Blocks, profile: Profile) -> tuple[ScreenedBlocks, list[SensorFault]]:
        blocks = blocks.with_signals(self.checked)
        places, missing = _places(blocks.signals, tuple(Signal("ng", engine) for engine in self.engines))
        speeds = blocks.stats.take(places, axis=1).transpose(2, 0, 1).astype(np.float64, order="C")
        speeds[:, :, missing] = np.nan
        ng, spread, rise = speeds[MEAN], speeds[SPREAD], speeds[RISE].copy()
        values, faults, since = sensors.check_sensors(
            blocks.seconds, blocks.rows, blocks.stats, ng, self.checks, self.memory[: len(blocks.signals)]
        )
        regime, activity = regimes.find_regimes(
            ng, spread, float(profile.regimes.running_ng), float(profile.regimes.power_ng), self.regime_memory
        )
        found = []
        for index in np.flatnonzero(faults.any(axis=0)) if faults.any() else ():
            first, last = np.flatnonzero(faults[:, index])[[0, -1]].tolist()
            since_s = float(np.fmin(since[first, index], blocks.seconds[first]))
            found.append(
                SensorFault(blocks.signals[index], sensors.FailureMode(faults[first, index]), since_s, first, last)
            )
        return ScreenedBlocks(blocks.signals, self.engines, blocks.seconds, values, regime, activity, rise), found
