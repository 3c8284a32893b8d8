"""Blocks are screened: what can't be trusted is left out, and each engine's regime is found."""

from collections.abc import Container, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from turbotrend.baseline.blocks import Blocks
from turbotrend.baseline.regimes import begin_regimes, find_regimes, regime_memory
from turbotrend.baseline.sensor_plan import SENSOR_CHECK, plan_sensor_checks
from turbotrend.baseline.sensors import FAILURE, MEMORY, FailureMode, begin_checks, check_sensors
from turbotrend.core.arrays import Floats, Ints, Records
from turbotrend.core.channels import Role, Signal
from turbotrend.core.compiled import brief_kernel, kernel
from turbotrend.core.profile import Profile


class BlockArrays(NamedTuple):
    """`ScreenedBlocks` without their names, as kernels take them."""

    seconds: Floats
    values: Floats
    regimes: Ints
    activity: Floats
    rise: Floats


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

    @property
    def arrays(self) -> BlockArrays:
        return BlockArrays(self.seconds, self.values, self.regimes, self.activity, self.rise)

    def take(self, signals: tuple[Signal, ...]) -> Floats:
        """Blocks × the given signals; NaN for one that is not recorded."""
        return columns(self.values, self.signals, signals)

    def serving(self, engine: int, channels: Iterable[str]) -> Floats:
        """Blocks × channels: an engine's own sensor where it has a value, and else the aircraft's."""
        both = self.take(tuple(Signal(name, whose) for name in channels for whose in (engine, None)))
        of_engine, of_aircraft = both[:, ::2], both[:, 1::2]
        return np.where(np.isnan(of_engine), of_aircraft, of_engine)

    def last(self, blocks: int) -> Self:
        ends: Iterable[Any] = (array[-blocks:] for array in self.arrays)
        return type(self)(self.signals, self.engines, *ends)

    def without(self, engines: Container[int | None]) -> Self:
        """With no values for these engines' signals. None stands for the aircraft's."""
        is_left_out = [signal.engine in engines for signal in self.signals]
        return replace(self, values=np.where(is_left_out, np.nan, self.values))

    def followed_by(self, later: Self) -> Self:
        """These blocks, and the flight's next ones."""
        joined: Iterable[Any] = map(np.concatenate, zip(self.arrays, later.arrays, strict=True))
        return type(self)(self.signals, self.engines, *joined)


def columns(table: NDArray[Any], names: tuple[Hashable, ...], wanted: tuple[Hashable, ...]) -> Floats:
    """The `wanted` columns of a table whose columns have these `names`; NaN for one that it lacks."""
    if not names:
        return np.full((len(table), len(wanted)), np.nan)
    places, missing = _places_and_missing(names, wanted)
    taken = table.take(places, axis=1).astype(np.float64, copy=False)
    if len(missing):
        taken[:, missing] = np.nan
    return taken


def places_among(names: tuple[Hashable, ...], wanted: Iterable[Hashable]) -> Ints:
    """The place of each `wanted` name among the `names`; −1 for one that is not there."""
    return np.array([names.index(name) if name in names else -1 for name in wanted], np.int64)


@lru_cache(maxsize=256)
def _places_and_missing(names: tuple[Hashable, ...], wanted: tuple[Hashable, ...]) -> tuple[Ints, Ints]:
    places = places_among(names, wanted)
    return places, np.flatnonzero(places < 0)


class SensorFault(NamedTuple):
    """Where a declared fault shows within some blocks."""

    signal: Signal
    fault: FailureMode
    since_s: float
    first_block: int
    last_block: int


class ScreenArrays(NamedTuple):
    """A `Screen`, as kernels take it."""

    checks: Records
    memory: Records
    regime_memory: Floats
    running_ng: float  # %
    power_ng: float


@dataclass
class Screen:
    """The memory of an aircraft's sensor checks and regimes."""

    signals: list[Signal] = field(default_factory=list)  # every one seen so far
    memory: Records = field(default_factory=lambda: np.zeros(0, MEMORY))
    checked: tuple[Signal, ...] = ()  # in this flight
    engines: list[int] = field(default_factory=list)
    checks: Records = field(default_factory=lambda: np.zeros(0, SENSOR_CHECK))
    regime_memory: Floats = field(default_factory=lambda: regime_memory(0))

    def begin_flight(
        self, signals: tuple[Signal, ...], seconds: float, profile: Profile, unread: Container[Signal] = ()
    ) -> None:
        """`unread` are the signals that may be in the log under a header that is not understood."""
        if not signals == self.checked == tuple(self.signals):
            self._plan(signals, profile, unread)
        begin_screening(self.arrays(profile), float(seconds))

    def _plan(self, signals: tuple[Signal, ...], profile: Profile, unread: Container[Signal]) -> None:
        """Plan the checks of a flight's signals, and put the memory in their order."""
        engines = sorted({signal.engine for signal in signals if signal.engine is not None})
        # An engine's sensor that a log has nothing of is checked all the same, so that its silence is reported.
        others = [signal for signal in self.signals if signal not in signals]
        roles = (Role.POWER, Role.RESPONSE)
        silent = (signal for signal in others if signal not in unread)
        checked = (*signals, *(s for s in silent if s.engine in engines and profile.channels[s.channel].role in roles))
        if checked == self.checked:
            return
        # These come first, in their order, so that a signal has one place in the checks and in the memory.
        order = [*checked, *(signal for signal in others if signal not in checked)]
        memory = np.zeros(len(order), MEMORY)
        memory[[order.index(signal) for signal in self.signals]] = self.memory
        self.signals, self.memory, self.checked, self.engines = order, memory, checked, engines
        self.checks = plan_sensor_checks(checked, profile.channels, engines, profile.regimes)
        self.regime_memory = regime_memory(len(engines))

    def arrays(self, profile: Profile) -> ScreenArrays:
        """The arrays are the screen's own and no copies. They hold until other signals are `checked`."""
        speeds = float(profile.regimes.running_ng), float(profile.regimes.power_ng)
        return ScreenArrays(self.checks, self.memory, self.regime_memory, *speeds)

    def forget(self, engine: int) -> None:
        """Forget what was usual for an engine's sensors, since it has new ones."""
        self.memory[[signal.engine == engine for signal in self.signals]] = 0

    def dropouts(self) -> dict[Signal, int]:
        """How many impossible samples each sensor has given."""
        return {signal: int(n) for signal, n in zip(self.signals, self.memory["dropouts"], strict=True) if n}

    def screen(self, blocks: Blocks, profile: Profile) -> tuple[ScreenedBlocks, list[SensorFault]]:
        stats = blocks.with_signals(self.checked).stats
        screened, failures = screen_blocks(blocks.seconds, blocks.rows, stats, self.arrays(profile))
        faults = [SensorFault(self.checked[at], FailureMode(mode), *when) for at, mode, *when in failures.tolist()]
        return ScreenedBlocks(self.checked, self.engines, *screened), faults


@brief_kernel
def begin_screening(screen: ScreenArrays, seconds: float) -> None:
    """A flight begins at this time of its log."""
    begin_checks(screen.memory, seconds)
    begin_regimes(screen.regime_memory)


@kernel
def screen_blocks(seconds: Floats, rows: Ints, stats: Records, screen: ScreenArrays) -> tuple[BlockArrays, Records]:
    """The screened blocks, and a record of `sensors.FAILURE` for each signal in which a declared fault shows.

    The first three are as in `Blocks`, with the signals that are checked. The screen's memory is moved on.
    """
    blocks, signals = stats.shape
    ng = np.full((blocks, len(screen.regime_memory)), np.nan)
    spread, rise = ng.copy(), ng.copy()
    for signal in range(signals):
        check = screen.checks[signal]
        if check.is_speed and check.engine >= 0:
            for block in range(blocks):
                samples, place = stats[block, signal], (block, check.engine)
                ng[place], spread[place], rise[place] = samples.mean, samples.spread, samples.rise
    regimes, activity = find_regimes(ng, spread, screen.running_ng, screen.power_ng, screen.regime_memory)

    values, failures = np.empty((blocks, signals)), np.zeros(signals, FAILURE)
    check_sensors(seconds, rows, stats, ng, screen.checks, screen.memory, values, failures)
    failed = 0
    for signal in range(signals):
        if failures[signal].mode:
            failures[failed], failed = failures[signal], failed + 1
    return BlockArrays(seconds, values, regimes, activity, rise), failures[:failed]
