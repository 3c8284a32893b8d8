"""An engine against the maker's chart, in words and in the units of the user's logs."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from turbotrend.app.planning import Readout, in_brief, time_until_gone
from turbotrend.assessment.margins import ChartStanding
from turbotrend.assessment.results import Engine
from turbotrend.core.gauge import Gauge
from turbotrend.core.numbers import SIGMAS_OF_90_PERCENT
from turbotrend.core.wording import capital, listed, lower_first, on
from turbotrend.monitor.chart_check import DECIMALS, CheckOutcome, describe_conditions


class CheckRow(NamedTuple):
    """One check, for a table."""

    number: int  # of its flight, from 1
    when: str
    conditions: str
    limits: list[Readout]  # for each that the chart has: what was left, and of what
    outcome: CheckOutcome
    remark: str


@dataclass(frozen=True)
class AgainstChart:
    engine: Engine
    standing: ChartStanding

    @staticmethod
    def of(engine: Engine) -> "AgainstChart | None":
        return AgainstChart(engine, engine.chart) if engine.chart else None

    @property
    def channels(self) -> list[str]:
        """The channels that the chart limits."""
        chart = self.engine.profile.power_assurance.chart
        return [table.channel for table in chart.tables] if chart else []

    @property
    def has_failed(self) -> bool:
        return self.standing.outcome is CheckOutcome.FAILED

    @property
    def degrees_left(self) -> float:
        """The °C of gas temperature that are left, to sort by; infinite where that is not known."""
        margin = self.standing.margins.get("tgt")
        return margin.level if margin else math.inf

    def gauge(self, channel: str) -> Gauge:
        return self.engine.gauge(channel)

    @property
    def last_check(self) -> Readout:
        """A failure stands for as long as no check has passed, whatever was declined since."""
        standing = self.standing
        if standing.checked is None:
            return Readout("None yet")
        when = on(standing.checked)
        if standing.outcome is CheckOutcome.DECLINED:
            return Readout("Not judged", capital(when))
        if not standing.left or (self.has_failed and min(standing.left.values()) >= 0):
            return Readout("Failed", "No check has passed since")
        sides = [
            f"{self.amount(name, abs(left))} {'over' if left < 0 else 'left'}" for name, left in standing.left.items()
        ]
        return Readout(capital(standing.outcome), f"{listed(sides)}, {when}")

    def level(self, channel: str) -> Readout:
        margin = self.standing.margins[channel]
        if margin.checks == 1:
            return Readout(self.amount(channel, margin.level), "By one check")
        spread = self.amount(channel, SIGMAS_OF_90_PERCENT * margin.sigma)
        return Readout(self.amount(channel, margin.level), f"By the latest checks together, give or take {spread}")

    def time_left(self, channel: str) -> Readout:
        return time_until_gone(self.standing.margins[channel].forecast)

    @property
    def nearest(self) -> str | None:
        """The channel that needs attention most, or else will be at the chart first; None if none has been checked."""

        def order(channel: str) -> tuple[int, float]:
            margin = self.standing.margins[channel]
            return -margin.status.rank, margin.forecast.hours or math.inf

        return min(self.standing.margins, key=order, default=None)

    @property
    def margin_in_brief(self) -> str:
        """While a check stands failed, no level of better checks is shown in its place."""
        if self.has_failed:
            return "Failed"
        return self.level(self.nearest).figure if self.nearest else "–"

    @property
    def time_left_in_brief(self) -> str:
        if self.nearest is None or self.has_failed:
            return "–"
        forecast = self.standing.margins[self.nearest].forecast
        return in_brief(forecast, self.time_left(self.nearest))

    @property
    def row(self) -> tuple[str, str, str, str]:
        """For a table of text: the engine, its last check, what it has left, and for how long."""
        figure, remark = self.last_check
        last = f"{figure}, {lower_first(remark)}" if remark else figure
        return self.engine.id, last, self.margin_in_brief, self.time_left_in_brief

    def checks(self, most: int) -> list[CheckRow]:
        """The latest first."""
        rows: list[CheckRow] = []
        position = self.engine.position
        for number in reversed(range(len(self.engine.flights))):
            flight = self.engine.flights[number]
            if len(rows) == most:
                break
            if check := flight.engines[position].check:
                outcome, remark = check.outcome(number in self.standing.queried)
                limits = [self._limit(name, check.values.get(name), check.left.get(name)) for name in self.channels]
                when = on(flight.end(position)).partition(" ")[2]
                conditions = describe_conditions(check, self.gauge, self.engine.profile)
                rows.append(CheckRow(number + 1, when, conditions, limits, outcome, capital(remark or "")))
        return rows

    def amount(self, channel: str, left: float) -> str:
        return self.gauge(channel).say_change(left, signed=False, decimals=DECIMALS[channel])

    def _limit(self, channel: str, value: float | None, left: float | None) -> Readout:
        say = self.gauge(channel).say_exactly
        if value is None or left is None:
            return Readout("–", "" if value is None else f"read {say(value)}")
        return Readout(self.amount(channel, left), f"read {say(value)}, allowed {say(value + left)}")
