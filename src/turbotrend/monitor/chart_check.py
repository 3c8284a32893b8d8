"""One power check against the maker's chart. It needs no baseline, and no other flight."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from turbotrend.core.channels import Signal
from turbotrend.core.chart import Chart, ChartTable
from turbotrend.core.findings import Moment
from turbotrend.core.gauge import Gauge
from turbotrend.core.log import Source
from turbotrend.core.maintenance import EventKind
from turbotrend.core.profile import Profile
from turbotrend.core.units import conversion
from turbotrend.core.wording import listed, on

DECIMALS = {"tgt": 1, "ng": 2}  # of what is left, as it is shown, so that pass or fail agrees with the figure
MOST_LEFT = {"tgt": 150.0, "ng": 10.0}  # °C and %: no engine is so much better than the worst that its maker allows


class CheckOutcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    DECLINED = "declined"


@dataclass(frozen=True)
class ChartCheck:
    """The power check of one engine in one flight. Values are in canonical units."""

    values: dict[str, float]  # by channel: the air, the power, and what the chart limits
    left: dict[str, float]  # the chart's limit less the value, for each limit that could be checked
    declined: str | None = None  # why the others could not be
    after: list[EventKind] = field(default_factory=list)  # the work that was recorded since the check before
    may_be_bleed: bool = False  # it was declined for being over the chart by no more than bleed air could explain

    @property
    def over(self) -> list[str]:
        """The channels on which it failed."""
        return [channel for channel, left in self.left.items() if left < 0]

    def outcome(self, is_queried: bool) -> tuple[CheckOutcome, str | None]:
        """The outcome, and why any of it was declined. A queried entry may fail, as it could be true, but not pass."""
        if self.over:
            return CheckOutcome.FAILED, self.declined
        if self.left and is_queried:
            return CheckOutcome.DECLINED, "one of its entries is queried"
        return CheckOutcome.PASSED if self.left else CheckOutcome.DECLINED, self.declined

    def rests_on(self, channel: str) -> bool:
        """Whether a slip in this channel could spoil it. An odd speed may mean that another entry is wrong."""
        return channel in ("ng", *self.values)

    def clears(self, failed: Collection[str]) -> bool:
        """Whether it passed, with each of these channels checked."""
        return not self.over and self.left.keys() >= set(failed)


@dataclass(frozen=True)
class ChartReader:
    """The chart, for an engine whose logs have these units."""

    chart: Chart
    position: int
    sources: Mapping[Signal, Source]
    profile: Profile

    def gauge(self, channel: str) -> Gauge:
        return Gauge.of(channel, self.position, self.sources, self.profile)

    def left(self, values: Mapping[str, float]) -> dict[str, float]:
        """By channel, the chart's limit less the value, where the chart covers it and the result is credible."""
        found = {table.channel: self._left(table, values) for table in self.chart.tables}
        return {name: left for name, left in found.items() if left is not None and left <= MOST_LEFT[name]}

    def check(self, values: dict[str, float]) -> ChartCheck:
        left = self.left(values)
        reasons = [self._why_not(table, values) for table in self.chart.tables if table.channel not in left]
        return ChartCheck(values, left, ", and ".join(dict.fromkeys(reasons)) or None)

    def _left(self, table: ChartTable, values: Mapping[str, float]) -> float | None:
        gauges = self._chart_gauges[table.channel]
        if any(name not in values or name not in gauges for name in table.units):
            return None
        allowed = table.allowed([gauges[axis].value(values[axis]) for axis in table.axes])
        if allowed is None:
            return None
        gauge = gauges[table.channel]
        return round(allowed * gauge.scale + gauge.offset - values[table.channel], DECIMALS[table.channel]) + 0.0

    def _why_not(self, table: ChartTable, values: Mapping[str, float]) -> str:
        gauges, channels = self._chart_gauges[table.channel], self.profile.channels
        if missing := [channels[name].label for name in table.units if name not in values]:
            return f"it has no usable {listed(missing, 'or')}"
        for name, unit in table.units.items():
            if name not in gauges:
                return f"its {channels[name].label} is in {self.gauge(name).unit}, and the chart's in {unit}"
        said = {name: say_reading(values[name], name, gauges[name]) for name in table.units}
        for axis in table.axes:
            if not table.covers(axis, gauges[axis].value(values[axis])):
                ends = dict.fromkeys(f"{end:z,g}".replace("-", "−") for end in table.spans[axis])
                span = f"{' to '.join(ends)} {table.units[axis]}"
                return f"its {channels[axis].label}, {said[axis]}, is outside the chart's {span}"
        if self._left(table, values) is None:
            return f"the chart has no figure for {listed([said[axis] for axis in table.axes])}"
        return f"its {channels[table.channel].label}, {said[table.channel]}, is too far under the chart to be believed"

    @cached_property
    def _chart_gauges(self) -> dict[str, dict[str, Gauge]]:
        """For each table: by channel, from canonical values to the chart's units, where that can be done."""
        return {
            table.channel: {
                name: gauge for name, unit in table.units.items() if (gauge := self._chart_gauge(name, unit))
            }
            for table in self.chart.tables
        }

    def _chart_gauge(self, channel: str, unit: str) -> Gauge | None:
        """A chart in psi or rpm fits logs in % only through the full scale that those were read with."""
        canonical = Gauge.of(channel, None, {}, self.profile)
        for known in (canonical, self.gauge(channel)):
            if factors := conversion(unit, known.unit):
                scale, offset = factors
                return Gauge(known.label, unit, scale * known.scale, offset * known.scale + known.offset)
        return None


def say_reading(value: float, channel: str, gauge: Gauge) -> str:
    """A value in words, no more finely than a gauge is read, though it may be a flight's mean."""
    shown = round(gauge.value(value), {"pressure_altitude": 0, "ng": 2}.get(channel, 1))
    return gauge.say_exactly(shown * gauge.scale + gauge.offset, figures=6)


def say_left(left: float, channel: str, gauge: Gauge) -> str:
    """What is left to the limit, or how far it is passed, in words and without a sign."""
    return gauge.say_change(abs(left), signed=False, decimals=DECIMALS[channel])


def describe_failure(
    check: ChartCheck, at: Moment, in_a_row: int, gauge: Callable[[str], Gauge], profile: Profile
) -> str:
    """`check` is the last of so many that failed."""
    phrases = [
        f"{profile.channels[name].label} was {say_reading(check.values[name], name, gauge(name))}, "
        f"which is {say_left(check.left[name], name, gauge(name))} over the maker's chart"
        for name in check.over
    ]
    what = "its power check" if in_a_row == 1 else f"{in_a_row} power checks in a row, the last"
    return f"It failed {what} {on(at)}. At {describe_conditions(check, gauge, profile)}, {', and '.join(phrases)}."


def describe_conditions(check: ChartCheck, gauge: Callable[[str], Gauge], profile: Profile) -> str:
    """The air and the power of a check in words, such as "16 °C, 2,000 ft and 75 % torque"."""
    assert profile.power_assurance.chart
    axes = {axis for table in profile.power_assurance.chart.tables for axis in table.axes} & check.values.keys()
    air = [name for name in ("oat", "tat", "pressure_altitude") if name in axes]
    said = {name: say_reading(check.values[name], name, gauge(name)) for name in axes}
    power = [f"{said[name]} {profile.channels[name].label}" for name in sorted(axes.difference(air))]
    return listed([*(said[name] for name in air), *power])
