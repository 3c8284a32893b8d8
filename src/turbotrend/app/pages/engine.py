"""An engine as the pages show it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from math import inf
from typing import NamedTuple

from markupsafe import Markup

from turbotrend.app import wording
from turbotrend.app.chart_words import AgainstChart
from turbotrend.app.comparison_words import ComparedEngine
from turbotrend.app.pages import mechanical_charts, trend_charts, wear_chart
from turbotrend.app.pages.chart_margin import chart_margin
from turbotrend.app.pages.flight_charts import ChannelInFlight, FlightCharts
from turbotrend.app.pages.marks import ChartMark, Figure
from turbotrend.app.planning import Plan
from turbotrend.assessment.results import Engine
from turbotrend.core.findings import Alert, Kind
from turbotrend.core.gauge import Gauge
from turbotrend.core.profile import Profile
from turbotrend.core.wording import capital, dated
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.traces import Trace

RECENT_FLIGHTS = 100
MOST_MARKS = 6  # alerts on one chart: the latest
MOST_EVENTS, MOST_LABELS = 12, 2  # of maintenance on one chart


class ChartPair(NamedTuple):
    """Two charts of one channel, side by side."""

    channel: str
    gauge: Gauge
    left: Figure
    right: Figure | None


@dataclass(frozen=True)
class EngineView:
    engine: Engine
    link: str  # to its page
    events: Sequence[ChartMark] = ()  # of maintenance, at engine hours

    @property
    def profile(self) -> Profile:
        return self.engine.profile

    @property
    def open_places(self) -> list[int]:
        return self.engine.open_places

    @property
    def past_places(self) -> list[int]:
        """The places of the alerts that are no longer open, the latest first."""
        return sorted(set(range(len(self.engine.alerts))) - set(self.open_places), reverse=True)

    @property
    def worst_alert(self) -> Alert | None:
        return self.engine.alerts[self.open_places[0]] if self.open_places else None

    @property
    def compared(self) -> ComparedEngine | None:
        return ComparedEngine.of(self.engine)

    def gauge(self, channel: str) -> Gauge:
        if series := next((each for each in self.engine.mechanical if each.measure == channel), None):
            return series.gauge
        return self.engine.gauge(channel)

    @staticmethod
    def channels_of(alert: Alert) -> list[str]:
        """The channels that raised an alert, and those that have moved since."""
        return list(dict.fromkeys([*alert.channels, *alert.shifts]))

    def alerts_in(self, number: int) -> list[Alert]:
        """The alerts that began, lasted or were raised in a flight. Wear belongs to no one flight."""
        entry = self.engine.flights[number].engines[self.engine.position]

        def last_hours(alert: Alert) -> float:
            return alert.raised.hours if alert.kind is Kind.EXCEEDANCE else alert.ended.hours if alert.ended else inf

        return [
            each
            for each in self.engine.alerts
            if each.kind is not Kind.WEAR
            and not each.mechanical
            and each.onset.hours <= entry.hours
            and last_hours(each) >= entry.first_hours
        ]

    @cached_property
    def plan(self) -> Plan | None:
        return Plan.of(self.engine)

    @cached_property
    def against_chart(self) -> AgainstChart | None:
        return AgainstChart.of(self.engine)

    def chart_margin(self, channel: str) -> Figure:
        assert self.against_chart
        return chart_margin(self.against_chart, channel, self._x_title)

    @property
    def margin_in_brief(self) -> tuple[str, str] | None:
        """For a list: what is left, and for how long."""
        if (against := self.against_chart) and self.engine.goes_by_chart:
            left = against.margin_in_brief if against.has_failed else f"{against.margin_in_brief} to the chart"
            return left, against.time_left_in_brief
        return (self.plan.margin_in_brief, self.plan.time_left_in_brief) if self.plan else None

    @property
    def wear_chart(self) -> Figure | None:
        trend = self.engine.tgt_at_power
        return wear_chart.wear_chart(self.plan, trend, self._x_title, self._learning()) if self.plan and trend else None

    def shift(self, channel: str) -> float | None:
        """How far an open fault has moved a channel, if one has."""
        faults = (alert for place in self.open_places if (alert := self.engine.alerts[place]).kind is Kind.TREND)
        return next((alert.shifts[channel] for alert in faults if channel in alert.shifts), None)

    def limit_in_words(self, channel: str) -> str:
        """The limit that a channel's forecast is about, as its chart shows it."""
        limit = self.engine.forecasts[channel].limit
        held_equal = self.plan.held_equal if channel == "tgt" and self.plan else "at equal speed"
        return "–" if limit is None else f"{self.gauge(channel).say_change(limit)} {held_equal}"

    @property
    def spark(self) -> tuple[str, Markup] | None:
        """The channel that tells most, and its sparkline."""
        trends, alert = self.engine.trends, self.worst_alert
        drifting = alert.channels if alert and alert.kind is Kind.TREND else []
        channel = next((name for name in (*drifting, "tgt", *trends) if name in trends), None)
        if channel is None or (alert and alert.mechanical):
            return None
        # Beside a drifting sibling a sound engine seems to drift the other way, so it is shown by itself.
        series = (trend_charts.clearest if channel in drifting else trend_charts.from_baseline)(trends[channel])
        label = self.gauge(channel).label
        drawn = trend_charts.sparkline(series, f"{label} in the last flights, against the healthy band")
        return (label, drawn) if drawn else None

    @property
    def flight_names(self) -> list[str]:
        return [flight_name(flight) for flight in self.engine.flights]

    @cached_property
    def recent_hours(self) -> tuple[float, float] | None:
        """What the charts show at first, where a long history would squeeze a recent drift into a line."""
        flights, alert = self.engine.flights, self.worst_alert
        if len(flights) <= 2 * RECENT_FLIGHTS or not alert or alert.kind is not Kind.TREND or alert.mechanical:
            return None
        now = self.engine.position_hours
        span = now - flights[-RECENT_FLIGHTS].engines[self.engine.position].first_hours
        arrivals = [1.1 * each.hours for each in self.engine.forecasts.values() if each.hours and each.hours < span]
        return (now - span, now + max([span / 5, *arrivals])) if alert.onset.hours > now - span / 2 else None

    def trend_pairs(self, only: Sequence[str] = ()) -> list[ChartPair]:
        """Each channel against its baseline and against the siblings; those of open alerts first."""
        engine = self.engine
        alerted = [name for place in self.open_places for name in self.channels_of(engine.alerts[place])]
        learning, pairs = self._learning(), []
        for channel in dict.fromkeys(name for name in only or (*alerted, *engine.trends) if name in engine.trends):
            trend, gauge = engine.trends[channel], self.gauge(channel)
            shared = gauge, self._x_title, learning, self._marks(channel)
            left = trend_charts.deviations(
                trend_charts.from_baseline(trend), trend.level, *shared, self._limit(channel)
            )
            if (shift := self.shift(channel)) is not None:
                trend_charts.mark_shift(left, trend_charts.from_baseline(trend), shift, gauge)
            against_siblings = trend_charts.from_siblings(trend)
            right = (
                trend_charts.deviations(against_siblings, trend_charts.smoothed(against_siblings), *shared)
                if against_siblings
                else None
            )
            if self.recent_hours:
                for figure in filter(None, (left, right)):
                    figure["layout"]["xaxis"]["range"] = self.recent_hours
            pairs.append(ChartPair(channel, gauge, left, right))
        return pairs

    def mechanical_panels(self, only: Sequence[str] = ()) -> list[mechanical_charts.MeasurePanel]:
        return mechanical_charts.panels(self.engine, self.profile, only)

    def in_flight(self, trace: Trace, alerts: Sequence[Alert], channels: Sequence[str]) -> list[ChannelInFlight]:
        """These channels through a flight, with these alerts marked where they fall in it."""
        return [
            FlightCharts(trace, name, [each for each in alerts if name in self.channels_of(each)], self.gauge).draw()
            for name in channels
            if name in trace.measured and len(trace.seconds) > 1
        ]

    @property
    def _x_title(self) -> str:
        return "Reading" if self.engine.hours_are_readings else capital(wording.hours_name(self.engine))

    def _learning(self) -> list[tuple[float, float]]:
        position = self.engine.position
        runs = groupby(self.engine.flights, key=lambda flight: position in flight.learning)
        learned = [[flight.engines[position] for flight in run] for is_learning, run in runs if is_learning]
        return [(run[0].first_hours, run[-1].hours) for run in learned]

    def _marks(self, channel: str) -> list[ChartMark]:
        alerts = [
            each
            for each in self.engine.alerts
            if channel in self.channels_of(each) and each.kind in (Kind.TREND, Kind.SENSOR)
        ]
        unlabelled = len(self.events) > MOST_LABELS  # they would collide
        lines = [mark._replace(label="") if unlabelled else mark for mark in self.events[-MOST_EVENTS:]]
        for alert in alerts[-MOST_MARKS:]:
            is_latest = alert is alerts[-1]  # more labels would collide
            word = "alert" if alert.kind is Kind.TREND else "sensor alert"
            lines += [
                ChartMark(alert.onset.hours, "onset" if is_latest else "", "onset"),
                ChartMark(alert.raised.hours, word if is_latest else "", "alert"),
            ]
        return lines

    def _limit(self, channel: str) -> trend_charts.LimitLine | None:
        forecast = self.engine.forecasts.get(channel)
        if channel == "tgt" or forecast is None or forecast.limit is None:  # the gas temperature's is at equal power
            return None
        return trend_charts.LimitLine(forecast.limit, forecast)


def flight_name(flight: Flight) -> str:
    return dated(flight.start) if flight.start else flight.log
