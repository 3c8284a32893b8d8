"""The watch of a measure that a sound engine holds level: run-down time, start time, start peak or vibration.

Each sample is set against the median of the engine's earlier ones. With x the sample, or its logarithm for a time or
a vibration, and its sign such that a fault raises it:

    excess = x − median        bar = max(least change, SIGMAS · σ)

σ is the scatter of the earlier samples, wild ones clipped, shrunk toward a usual figure. An excursion takes several
samples in a row past the bar. `benchmarks/mechanical.py` measures what these constants give.
"""

import math
from dataclasses import dataclass, field
from datetime import timedelta
from statistics import median
from typing import NamedTuple

from turbotrend.core.findings import Moment, Status
from turbotrend.core.limits import Size
from turbotrend.core.mechanical import RUN_DOWN_TIME, START_PEAK, START_TIME, VIBRATIONS
from turbotrend.core.numbers import MAD_TO_SIGMA
from turbotrend.expert.mechanical.excursions import Excursion, WildSample

FEWEST_SAMPLES = 3  # that a later one can be set against
SIGMAS = 2.7
PRIOR_SAMPLES = 4  # the weight of the usual scatter
CLIP_SIGMAS = 3.0
WILD = 1.7  # bars
SPARSE = timedelta(days=5)  # samples so far apart share no day's weather, battery or pilot, so two will do
BACK_SAMPLES = 3  # in a row within half the bar end an excursion
# After the first samples only some are kept, so that the usual spans the seasons and a slow fault is not taken for it.
ALL_KEPT = 24
NO_SIZE = 1e9  # where only a profile can say what calls for a check before flight


class Behaviour(NamedTuple):
    """How a measure behaves. `scatter` and `least` are of the logarithm where `is_relative`, and else in its unit."""

    worse: int  # the sign of a fault
    is_relative: bool
    scatter: float  # between sound samples, as a rule
    least: float  # a smaller change is within what the seasons do
    size: Size  # unless the profile has one
    then_every: int = 6  # of the later samples
    most_kept: int = 150


_VIBRATION = Behaviour(1, True, 0.11, 0.33, Size(action=75, immediate=200, percent=True))
LEVELS = {
    RUN_DOWN_TIME: Behaviour(-1, True, 0.045, 0.16, Size(action=25, immediate=50, percent=True)),
    START_TIME: Behaviour(1, True, 0.06, 0.20, Size(action=50, immediate=NO_SIZE, percent=True)),
    # Summer and ordinary wear together can add 100 °C, so a peak is set against the recent ones only.
    START_PEAK: Behaviour(1, False, 20.0, 50.0, Size(action=90, immediate=NO_SIZE), then_every=1, most_kept=40),
} | dict.fromkeys(VIBRATIONS, _VIBRATION)


@dataclass
class LevelWatch:
    measure: str
    is_recorded: bool = False  # its samples come from a recorder, several a day, and none is mistyped
    first_hours: float = 0.0  # of the engine, when the watch began
    usual: list[float] = field(default_factory=list)  # as x
    seen: int = 0  # samples that could have joined `usual`
    centre: float = 0.0  # as x
    bar: float = 1.0
    off: list[float] = field(default_factory=list)  # the last few values of the present run past the bar
    run: int = 0  # its length
    onset: Moment | None = None  # its first
    back: int = 0  # samples in a row that are usual again
    excursion: Excursion | None = None
    wild: WildSample | None = None  # the latest sample, if it is

    @property
    def expected(self) -> float | None:
        if len(self.usual) < FEWEST_SAMPLES:
            return None
        level = LEVELS[self.measure]
        return math.exp(level.worse * self.centre) if level.is_relative else level.worse * self.centre

    @property
    def is_off(self) -> bool:
        """Whether the latest sample was, even if that is no excursion yet."""
        return bool(self.run) and not self.back

    def take(self, value: float, at: Moment, size: Size | None = None, by_weather: float = 0.0) -> None:
        """`by_weather` is how much of the value the day's air accounts for."""
        expected, self.wild, value = self.expected, None, value - by_weather
        bars = 0.0 if expected is None else self._bars(value)
        if expected is not None and bars > 1:
            self._take_off(value, expected, at, size or LEVELS[self.measure].size, by_weather)
        elif self.excursion:
            self.back = self.back + 1 if bars < 0.5 else 0
            if self.back >= BACK_SAMPLES + self.is_recorded:
                self.excursion, self.off, self.run, self.back = None, [], 0, 0
        else:
            self._take_usual(value, ends_run=bars < 0.5)
        if expected is not None and not self.excursion and (bars > WILD or bars < -2 * WILD):
            self.wild = WildSample(at, value, expected, is_worse=bars > 0)

    def _x(self, value: float) -> float:
        level = LEVELS[self.measure]
        return level.worse * (math.log(value) if level.is_relative else value)

    def _bars(self, value: float) -> float:
        return (self._x(value) - self.centre) / self.bar

    def _take_off(self, value: float, expected: float, at: Moment, size: Size, by_weather: float) -> None:
        self.onset = self.onset if self.run and self.onset else at
        self.off, self.run, self.back = [*self.off[-2:], value], self.run + 1, 0
        if self.excursion or self._is_borne_out(at):
            shift = min(abs(each - expected) for each in self.off[-2:])  # so that no one sample sets the size
            share = shift / size.amounts(expected).action
            status = size.status(shift, expected)
            if status is Status.IMMEDIATE and self.run < 3:  # two slips ground nothing
                status = Status.ACTION
            self.excursion = Excursion(self.onset, self.run, value + by_weather, expected + by_weather, status, share)

    def _is_borne_out(self, at: Moment) -> bool:
        needed = 3 + self.is_recorded
        if self.run >= needed or self.run < 2:
            return self.run >= needed
        before, latest = map(self._bars, self.off[-2:])
        # Two slips in a row would seldom be of one size.
        if self._is_sparse(at):
            return max(before, latest) < 3 * min(before, latest)
        return self.run == needed - 1 and min(before, latest) > WILD and max(before, latest) < 1.5 * min(before, latest)

    def _is_sparse(self, at: Moment) -> bool:
        began = self.onset.time if self.onset and not self.is_recorded else None
        return bool(began and at.time and at.time - began >= SPARSE * (self.run - 1))

    def _take_usual(self, value: float, ends_run: bool) -> None:
        """A sample between half the bar and the bar neither ends a run nor adds to it, if that is the first such."""
        if self.run and not ends_run and not self.back:
            self.back = 1
            return
        if self.run and not self.is_recorded:
            self.usual.append(self._x(self.off[-1]))  # or the scatter would be learned from its narrow part alone
        self.off, self.run, self.back = [], 0, 0
        self.seen, level = self.seen + 1, LEVELS[self.measure]
        if self.seen <= ALL_KEPT or self.seen % level.then_every == 0:
            self.usual = [*self.usual[1 - level.most_kept :], self._x(value)]
            self._learn()

    def _learn(self) -> None:
        level, count = LEVELS[self.measure], len(self.usual)
        self.centre = median(self.usual)
        distances = [abs(each - self.centre) for each in self.usual]
        clip = CLIP_SIGMAS * max(level.scatter, MAD_TO_SIGMA * median(distances))
        squares = sum(min(each, clip) ** 2 for each in distances)
        variance = (PRIOR_SAMPLES * level.scatter**2 + squares) / (PRIOR_SAMPLES + count - 1)
        # The median of n samples is itself uncertain, by σ² · π / 2n.
        self.bar = max(level.least, SIGMAS * math.sqrt(variance * (1 + math.pi / (2 * count))))
