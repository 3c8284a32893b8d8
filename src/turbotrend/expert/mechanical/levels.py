"""The watch of a measure that a sound engine holds level: run-down time, start time, start peak or vibration.

Each sample is set against the median of the engine's earlier ones. With x the sample, or its logarithm for a time or
a vibration, and its sign such that a fault raises it:

    excess = x − median        threshold = max(least change, SIGMAS · σ)

σ is the scatter of the earlier samples, wild ones clipped, shrunk toward a usual figure. An excursion takes several
samples in a row past the threshold. `benchmarks/mechanical.py` measures what these constants give.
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
WILD_THRESHOLDS = 1.7  # a lone sample this far out is queried; on the harmless side, one twice as far
USUAL_THRESHOLDS = 0.5  # a sample within this is usual again
EXCURSION_SAMPLES = 3  # in a row past the threshold make an excursion; a recorder's take one more
ALIKE_RATIO, ALIKE_RATIO_SPARSE = 1.5, 3.0  # one sample fewer will do, if the last two are off by amounts this alike
SPARSE = timedelta(days=5)  # samples so far apart share no day's weather, battery or pilot, so two will do
BACK_SAMPLES = 3  # usual ones in a row end an excursion
# After the first samples only some are kept, so that the usual spans the seasons and a slow fault is not taken for it.
ALL_KEPT = 24
NEVER = 1e9  # as a size, where only a profile can say what calls for a check before flight


class MeasureBehaviour(NamedTuple):
    """How a measure behaves. `scatter` and `least` are of the logarithm where `is_relative`, and else in its unit."""

    worse: int  # the sign of a fault
    is_relative: bool
    scatter: float  # between sound samples, as a rule
    least: float  # a smaller change is within what the seasons do
    size: Size  # unless the profile has one
    keep_every: int = 6  # of the samples after the first ALL_KEPT
    most_kept: int = 150


_VIBRATION = MeasureBehaviour(1, True, 0.11, 0.33, Size(action=75, immediate=200, percent=True))
BEHAVIOURS = {
    RUN_DOWN_TIME: MeasureBehaviour(-1, True, 0.045, 0.16, Size(action=25, immediate=50, percent=True)),
    START_TIME: MeasureBehaviour(1, True, 0.06, 0.20, Size(action=50, immediate=NEVER, percent=True)),
    # Summer and ordinary wear together can add 100 °C, so a peak is set against the recent ones only.
    START_PEAK: MeasureBehaviour(1, False, 20.0, 50.0, Size(action=90, immediate=NEVER), keep_every=1, most_kept=40),
} | dict.fromkeys(VIBRATIONS, _VIBRATION)


@dataclass
class LevelWatch:
    measure: str
    is_recorded: bool = False  # its samples come from a recorder, several a day, and none is mistyped
    first_hours: float = 0.0  # of the engine, when the watch began
    usual: list[float] = field(default_factory=list)  # as x
    seen: int = 0  # samples that could have joined `usual`
    centre: float = 0.0  # as x
    threshold: float = 1.0
    latest_off: list[float] = field(default_factory=list)  # the last three values of a run past the threshold
    samples_off: int = 0  # the length of that run
    onset: Moment | None = None  # its first sample
    samples_back: int = 0  # samples in a row that are usual again
    excursion: Excursion | None = None
    wild: WildSample | None = None  # the latest sample, if that is wild

    @property
    def expected(self) -> float | None:
        if len(self.usual) < FEWEST_SAMPLES:
            return None
        behaviour = BEHAVIOURS[self.measure]
        return math.exp(behaviour.worse * self.centre) if behaviour.is_relative else behaviour.worse * self.centre

    @property
    def is_off(self) -> bool:
        """Whether the latest sample was past the threshold, even if that is no excursion yet."""
        return bool(self.samples_off) and not self.samples_back

    def take(self, value: float, at: Moment, size: Size | None = None, by_weather: float = 0.0) -> None:
        """`by_weather` is how much of the value the day's air accounts for."""
        expected, self.wild, value = self.expected, None, value - by_weather
        excess = 0.0 if expected is None else self._in_thresholds(value)
        if expected is not None and excess > 1:
            self._take_past_threshold(value, expected, at, size or BEHAVIOURS[self.measure].size, by_weather)
        elif self.excursion:
            self.samples_back = self.samples_back + 1 if excess < USUAL_THRESHOLDS else 0
            if self.samples_back >= BACK_SAMPLES + self.is_recorded:
                self.excursion, self.latest_off, self.samples_off, self.samples_back = None, [], 0, 0
        else:
            self._take_usual(value, ends_run=excess < USUAL_THRESHOLDS)
        if expected is not None and not self.excursion and (excess > WILD_THRESHOLDS or excess < -2 * WILD_THRESHOLDS):
            self.wild = WildSample(at, value, expected, is_worse=excess > 0)

    def _as_x(self, value: float) -> float:
        behaviour = BEHAVIOURS[self.measure]
        return behaviour.worse * (math.log(value) if behaviour.is_relative else value)

    def _in_thresholds(self, value: float) -> float:
        return (self._as_x(value) - self.centre) / self.threshold

    def _take_past_threshold(self, value: float, expected: float, at: Moment, size: Size, by_weather: float) -> None:
        self.onset = self.onset if self.samples_off and self.onset else at
        self.latest_off, self.samples_off, self.samples_back = [*self.latest_off[-2:], value], self.samples_off + 1, 0
        if self.excursion or self._is_borne_out(at):
            shift = min(abs(each - expected) for each in self.latest_off[-2:])  # so that no one sample sets the size
            share = shift / size.amounts(expected).action
            status = size.status(shift, expected)
            if status is Status.IMMEDIATE and self.samples_off < EXCURSION_SAMPLES:  # two slips must not ground it
                status = Status.ACTION
            self.excursion = Excursion(
                self.onset, self.samples_off, value + by_weather, expected + by_weather, status, share
            )

    def _is_borne_out(self, at: Moment) -> bool:
        """Whether the run past the threshold is long enough to be an excursion."""
        needed = EXCURSION_SAMPLES + self.is_recorded
        if self.samples_off >= needed:
            return True
        if self.samples_off < 2:
            return False
        # Two slips in a row would seldom be of one size.
        smaller, larger = sorted(map(self._in_thresholds, self.latest_off[-2:]))
        if self._is_sparse(at):
            return larger < ALIKE_RATIO_SPARSE * smaller
        return self.samples_off == needed - 1 and smaller > WILD_THRESHOLDS and larger < ALIKE_RATIO * smaller

    def _is_sparse(self, at: Moment) -> bool:
        began = self.onset.time if self.onset and not self.is_recorded else None
        return bool(began and at.time and at.time - began >= SPARSE * (self.samples_off - 1))

    def _take_usual(self, value: float, ends_run: bool) -> None:
        """A run may have one sample between half the threshold and all of it, which neither ends it nor adds to it."""
        if self.samples_off and not ends_run and not self.samples_back:
            self.samples_back = 1
            return
        if self.samples_off and not self.is_recorded:
            self.usual.append(
                self._as_x(self.latest_off[-1])
            )  # or the scatter would be learned from its narrow part alone
        self.latest_off, self.samples_off, self.samples_back = [], 0, 0
        self.seen, behaviour = self.seen + 1, BEHAVIOURS[self.measure]
        if self.seen <= ALL_KEPT or self.seen % behaviour.keep_every == 0:
            self.usual = [*self.usual[1 - behaviour.most_kept :], self._as_x(value)]
            self._learn()

    def _learn(self) -> None:
        behaviour, count = BEHAVIOURS[self.measure], len(self.usual)
        self.centre = median(self.usual)
        distances = [abs(each - self.centre) for each in self.usual]
        clip = CLIP_SIGMAS * max(behaviour.scatter, MAD_TO_SIGMA * median(distances))
        squares = sum(min(each, clip) ** 2 for each in distances)
        variance = (PRIOR_SAMPLES * behaviour.scatter**2 + squares) / (PRIOR_SAMPLES + count - 1)
        # The median of n samples is itself uncertain, by σ² · π / 2n.
        self.threshold = max(behaviour.least, SIGMAS * math.sqrt(variance * (1 + math.pi / (2 * count))))
