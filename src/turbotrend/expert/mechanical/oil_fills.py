"""An engine's oil from sample to sample: how long it ran, how much was added, and when it was changed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import NamedTuple

CARRIED_OVER = 0.3  # at most this share of the metal is still there after a change
USUAL_HOURS_A_DAY = 2.0  # where nothing says how long the engine ran
MOST_HOURS_A_DAY = 20.0
EVIDENT_PPM = 0.6  # a metal under this is too faint to show an oil change
# The metals show a change if at most these shares are left: of them all together, and of each, but for one in four.
ALL_METALS_LEFT, EACH_METAL_LEFT = 0.65, 0.9
WILD_RATIO = 4  # a sample with this many times the metal of the one before may have been wild


class OilChange(Enum):
    """Whether the oil was changed since the sample before."""

    NONE = auto()
    LIKELY = auto()  # only the metals or only the record say so: a wrong bottle or a wrong date looks the same
    CERTAIN = auto()


class OilStep(NamedTuple):
    """One sample's place in the life of the oil."""

    clock: float  # engine hours since the first sample, less any mistyped ones
    is_timed: bool  # by hours, and not by days, since the sample before
    change: OilChange
    oil_hours: float  # since the last change, or else since the first sample
    top_ups: float  # litres added since the first sample, as shares of what the engine holds

    @property
    def is_new_oil(self) -> bool:
        return self.change is not OilChange.NONE

    def kept_from(self, earlier: "OilStep") -> float:
        """The share of the metal that top-ups have left: oil that is burnt or leaks takes its metal with it."""
        return math.exp(earlier.top_ups - self.top_ups)


@dataclass
class OilFills:
    """Takes an engine's oil samples in order."""

    oil_litres: float | None
    steps: list[OilStep] = field(default_factory=list)
    _time: datetime = datetime.min
    _hours: float | None = None  # the last that were believed, with `_hours_clock` the clock then
    _hours_clock: float = 0.0
    _oil_hours: float | None = None
    _metals: list[Mapping[str, float]] = field(default_factory=list)  # of the last two samples
    _timed: tuple[float, float] = (0.0, 0.0)  # hours and days, of the steps that had both
    _change_is_due: bool = False  # it was recorded at the last sample, which was still of the old oil

    def take(
        self,
        time: datetime,
        metals: Mapping[str, float],
        hours: float | None,
        oil_hours: float | None,
        litres: float,
        changed_before: bool,
        changed_that_day: bool,
    ) -> OilStep:
        """`litres` were added since the last sample. A change on a sample's own day may be before or after it."""
        if not self.steps:
            step, has_dropped = OilStep(0.0, True, OilChange.NONE, oil_hours or 0.0, 0.0), False
        else:
            last, has_dropped = self.steps[-1], self._has_dropped(metals)
            run, is_timed = self._hours_run(time, hours, oil_hours)
            change = self._change(run, oil_hours, has_dropped, changed_before or self._change_is_due, changed_that_day)
            on_oil = last.oil_hours + run if change is OilChange.NONE else min(run, oil_hours or run)
            added = litres / self.oil_litres if self.oil_litres else 0.0
            step = OilStep(last.clock + run, is_timed, change, on_oil, last.top_ups + added)
        self._change_is_due = changed_that_day and not has_dropped
        self._time, self._oil_hours, self._metals = time, oil_hours, [*self._metals[-1:], metals]
        if hours is not None:
            self._hours, self._hours_clock = hours, step.clock
        self.steps.append(step)
        return step

    def _hours_run(self, time: datetime, hours: float | None, oil_hours: float | None) -> tuple[float, bool]:
        """Hours since the last sample, and whether they are known. More than the days can hold are mistyped."""
        days, (timed_hours, timed_days) = (time - self._time) / timedelta(days=1), self._timed
        runs = []
        if hours is not None and self._hours is not None:
            runs.append(hours - self._hours - (self.steps[-1].clock - self._hours_clock))
        if oil_hours is not None and self._oil_hours is not None:
            runs.append(oil_hours - self._oil_hours if oil_hours > self._oil_hours else oil_hours)
        for run in runs:
            if 0 <= run <= MOST_HOURS_A_DAY * (days + 1):
                self._timed = timed_hours + run, timed_days + days
                return run, True
        return days * (timed_hours / timed_days if timed_hours and timed_days else USUAL_HOURS_A_DAY), False

    def _has_dropped(self, metals: Mapping[str, float]) -> bool:
        """Whether the metals have fallen as they do after a change of oil."""
        before = {}
        for name, last in self._metals[-1].items():
            earlier = self._metals[0].get(name, last)
            if name in metals and last >= EVIDENT_PPM:
                before[name] = earlier if last > WILD_RATIO * max(earlier, EVIDENT_PPM) else last
        fallen = sum(metals[name] <= EACH_METAL_LEFT * was for name, was in before.items())
        in_all = sum(metals[name] for name in before) <= ALL_METALS_LEFT * sum(before.values())
        return bool(before) and in_all and fallen >= len(before) - len(before) // 4

    @staticmethod
    def _change(run: float, oil_hours: float | None, has_dropped: bool, before: bool, that_day: bool) -> OilChange:
        if oil_hours is not None and oil_hours <= run + 1:
            return OilChange.CERTAIN
        if oil_hours is not None:
            return OilChange.NONE
        if has_dropped:
            return OilChange.CERTAIN if before or that_day else OilChange.LIKELY
        return OilChange.LIKELY if before else OilChange.NONE
