"""All that the monitor's view says of one engine: what was checked, its alerts, its margin and its forecasts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

import numpy as np

from turbotrend.assessment.alerts import ChannelMove, moves_with_wear, size_amounts, size_reached, with_final_status
from turbotrend.assessment.chart_standing import chart_notes, chart_standing
from turbotrend.assessment.coverage import RECENT_FLIGHTS, Coverage, assess
from turbotrend.assessment.forecasts import History, time_at_equal_speed, time_to_margin, times_to_limits
from turbotrend.assessment.margins import (
    Basis,
    ChartStanding,
    Margin,
    Rise,
    Wear,
    doubted_sensors,
    margin_of,
    rise_if_hot,
    rise_now,
    trends_in_rise,
    wear_of,
)
from turbotrend.assessment.queries import awaiting_repeat, in_time_order, queries_of
from turbotrend.assessment.results import Trend
from turbotrend.assessment.reviews import as_confirmed
from turbotrend.assessment.sample_watch import Sampled
from turbotrend.assessment.trends import find_trends, trend_at_power
from turbotrend.core.findings import Alert, Confirmation, Kind, Recovery, Status, worst
from turbotrend.core.gauge import Gauge
from turbotrend.core.limits import SizeAmounts
from turbotrend.core.maintenance import EventKind
from turbotrend.core.profile import Profile
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit
from turbotrend.monitor.alerts import AlertId
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.queries import Query
from turbotrend.monitor.view import MonitorView

DISTINCT_RISE = 2.0  # °C: two rises that differ by less are reported as one
WEAR_FLIGHTS = 10  # a channel's wear is the last that was noted in so many
ONLY_SAMPLES = "Its gas path is not checked: it has samples, but no logs or readings."


@dataclass(frozen=True)
class Examination:
    position: int
    monitor: MonitorView
    profile: Profile
    flights: list[Flight]  # this engine's
    coverage: Coverage
    hours_are_readings: bool = False
    alerts: dict[AlertId, Alert] = field(default_factory=dict)  # in the order raised; open ones have their final status
    forecasts: dict[AlertId, dict[str, TimeToLimit]] = field(default_factory=dict)  # of each open trend, by channel
    tgt_at_speed: TimeToLimit | None = None  # if gas temperature is nearer its limit at equal speed than at equal power
    largest_moves: dict[AlertId, ChannelMove] = field(default_factory=dict)  # of each open trend
    trends: dict[str, Trend] = field(default_factory=dict)
    tgt_at_power: Trend | None = None
    margin: Margin | None = None
    wear: Wear | None = None
    hot_typed_check: Flight | None = None  # one that was far too hot, and that only recorded flights have followed
    queries: list[Query] = field(default_factory=list)
    hot_query: Query | None = None  # of the last check, if that is hot and may be real
    chart: ChartStanding | None = None
    sampled: Sampled = field(default_factory=Sampled)

    def with_samples(self, sampled: Sampled) -> Self:
        """Add what the engine's samples say. Their alerts and queries take their places among the others."""
        if not sampled.latest:
            return self
        alerts = sorted((self.alerts | sampled.alerts).items(), key=lambda item: item[1].raised.time or datetime.min)
        queries = in_time_order([*self.queries, *sampled.queries])
        coverage = replace(self.coverage, not_checked=[*self.coverage.not_checked, *sampled.not_checked])
        return replace(self, coverage=coverage, alerts=dict(alerts), queries=queries, sampled=sampled)

    @property
    def last_flown(self) -> datetime | None:
        """The end of its last flight, if that is dated."""
        return self.flights[-1].time(self.flights[-1].last_s) if self.flights else None

    def gauge(self, channel: str) -> Gauge:
        return Gauge.of(channel, self.position, self.monitor.sources, self.profile)

    def size_amounts(self, channel: str) -> SizeAmounts:
        return size_amounts(channel, self.position, self.monitor, self.profile)

    def limit_in_words(self, channel: str, shift: float) -> str:
        """The limit that a channel has on the side of its `shift`, such as "fuel flow up 30 kg/h at equal speed"."""
        amount = self.gauge(channel).say_size(self.size_amounts(channel).immediate)
        return f"{self.profile.channels[channel].label} {'up' if shift > 0 else 'down'} {amount} at equal speed"


def examine(
    position: int,
    all_alerts: Mapping[AlertId, Alert],
    monitor: MonitorView,
    profile: Profile,
    confirmed: Mapping[AlertId, Confirmation] | None = None,
) -> Examination:
    """`all_alerts` are the aircraft's, as they now stand. A `confirmed` cause settles whether a sensor is to blame."""
    flights = [flight for flight in monitor.flights if position in flight.engines]
    if not flights:
        return Examination(position, monitor, profile, [], Coverage(Status.UNCHECKED, ONLY_SAMPLES))
    coverage = assess(position, flights, monitor, profile)
    has_hours = monitor.has_recorded_flights or not flights[-1].is_reading or flights[-1].has_hour_meter
    recoveries = [each for each in monitor.recoveries if each.engine == position]
    history = _history(position, flights, coverage, recoveries, has_hours)

    alerts = {number: alert for number, alert in all_alerts.items() if alert.engine == position}
    ongoing = {  # the open trends, wear and sensor faults
        number: as_confirmed(alert, (confirmed or {}).get(number))
        for number, alert in alerts.items()
        if alert.ended is None and alert.kind is not Kind.EXCEEDANCE and not alert.mechanical
    }

    margin = wear = hot_typed_check = None
    in_rise: list[AlertId] = []
    if coverage.baseline_from and (power := monitor.wear(position)):
        wear = wear_of(power, recoveries, has_hours)
        rise = rise_now(power, list(ongoing.values()), coverage.gas_path, profile)
        if rise is None:
            coverage.not_checked.append("The margin: a sensor that it rests on is at fault, and no other can stand in.")
        else:
            rise, hot_typed_check = _with_hot_check(rise, position, flights, profile)
            forecast = time_to_margin(history, power, rise, monitor, profile)
            by_flight = history.at_power.deviation[history.first_flight :] if history.at_power else np.zeros(0)
            gauge = Gauge.of("tgt", position, monitor.sources, profile)
            margin = margin_of(power, rise, by_flight, profile.power_assurance, forecast, gauge)
            in_rise = trends_in_rise(ongoing, power, rise)

    worn = _wear_by_channel(position, flights)
    forecasts, largest_moves, tgt_at_speed = {}, {}, None
    for number, alert in ongoing.items():
        forecasts[number] = times_to_limits(history, alert, margin, monitor, profile)
        by_margin, times_left = None, list(forecasts[number].values())
        if margin and number in in_rise:
            by_margin = margin.status
            times_left.append(margin.forecast)
            # A turbine that gives more power for its heat reaches the limit at equal speed first.
            shift = alert.shifts.get("tgt", 0)
            if margin.held_equal != "ng" and shift + worn.get("tgt", 0) > margin.deviation + DISTINCT_RISE:
                tgt_at_speed = time_at_equal_speed("tgt", shift, history, monitor, profile)
                times_left.append(tgt_at_speed)
        moves = moves_with_wear(alert, worn, monitor.baseline.maps, profile) if monitor.baseline else []
        if moves:
            largest_moves[number] = max(moves, key=lambda move: (move.size.rank, move.share))
        alerts[number] = with_final_status(alerts[number], [move.size for move in moves], by_margin, times_left)
    if margin:  # it keeps its status for as long as the alerts that took it do, even if those are dismissed
        held = worst([Status.WATCH, *(size_reached(alerts[number], margin_only=True) for number in ongoing)])
        margin = replace(margin, status=worst([margin.status, held])) if held is not Status.WATCH else margin

    queries = queries_of(position, flights, monitor)
    chart = chart_standing(position, flights, queries, has_hours, doubted_sensors(ongoing.values()), monitor, profile)
    if chart:
        coverage.not_checked += filter(None, [chart.declined, *chart_notes(profile)])
        if chart.is_the_limit:
            alerts, margin = _within_the_chart(alerts, margin)
    return Examination(
        position=position,
        monitor=monitor,
        profile=profile,
        flights=flights,
        coverage=coverage,
        hours_are_readings=not has_hours,
        alerts=dict(sorted(alerts.items(), key=lambda item: _order_raised(item[1], flights))),
        forecasts=forecasts,
        tgt_at_speed=tgt_at_speed,
        largest_moves=largest_moves,
        trends=history.trends,
        tgt_at_power=history.at_power,
        margin=margin,
        wear=wear,
        hot_typed_check=hot_typed_check,
        queries=queries,
        hot_query=awaiting_repeat(position, flights, queries, monitor),
        chart=chart,
    )


def _history(
    position: int, flights: list[Flight], coverage: Coverage, recoveries: list[Recovery], has_hours: bool
) -> History:
    entries = [flight.engines[position] for flight in flights]
    times = [flight.start for flight in flights]
    washed_at = max((each.hours for each in recoveries if each.kind is EventKind.WASH), default=0.0)
    return History(
        position=position,
        trends=find_trends(entries, times),
        at_power=trend_at_power(entries, times),
        first_flight=max(coverage.first_flight, sum(entry.hours <= washed_at for entry in entries)),
        first_hours=entries[min(coverage.first_flight, len(entries) - 1)].first_hours,
        hours=entries[-1].hours if has_hours else None,
    )


def _wear_by_channel(position: int, flights: list[Flight]) -> dict[str, float]:
    """At equal speed, in canonical units."""
    return {
        channel: deviation.wear
        for flight in flights[-WEAR_FLIGHTS:]
        for channel, deviation in flight.engines[position].deviations.items()
        if deviation.wear is not None
    }


def _within_the_chart(
    alerts: dict[AlertId, Alert], margin: Margin | None
) -> tuple[dict[AlertId, Alert], Margin | None]:
    """The baseline's thresholds only stand in for the maker's. While the engine passes, wear calls for planning."""
    urgent = {number: each for number, each in alerts.items() if each.status is Status.IMMEDIATE and not each.ended}
    worn = {number: replace(each, status=Status.ACTION) for number, each in urgent.items() if each.kind is Kind.WEAR}
    has_fault = any(alert.kind is Kind.TREND and not alert.mechanical for alert in urgent.values())
    if margin and margin.status is Status.IMMEDIATE and margin.basis is Basis.MEASURED and not has_fault:
        margin = replace(margin, status=Status.ACTION)
    return alerts | worn, margin


def _with_hot_check(rise: Rise, position: int, flights: list[Flight], profile: Profile) -> tuple[Rise, Flight | None]:
    """The wear filter is slow to believe one hot check, but a failed check stands until it is repeated.

    Returns the last check's own rise if that is far too hot, and any typed check before it that was.
    """
    recent = ((flight, flight.engines[position]) for flight in flights[-1 - RECENT_FLIGHTS :])
    checked = [flight for flight, entry in recent if entry.deviations or entry.queried_rise is not None]
    if not checked or rise.basis is Basis.ESTIMATED:
        return rise, None
    if hot := rise_if_hot(checked[-1], position, rise.value, profile.power_assurance):
        return Rise(hot, Basis.LAST_CHECK), None
    typed = next((flight for flight in reversed(checked) if flight.is_reading), None)
    return rise, typed if typed and rise_if_hot(typed, position, rise.value, profile.power_assurance) else None


def _order_raised(alert: Alert, flights: list[Flight]) -> tuple[int, float, str]:
    """A key to sort by: the place of the flight that an alert was raised in, and then the time in that."""
    raised = alert.raised
    # Another table's readings, or recorded flights, may lie between two rows of one table.
    begun = [
        number
        for number, flight in enumerate(flights)
        if flight.log == raised.log and flight.first_s <= raised.seconds and flight.time(raised.seconds) == raised.time
    ] or [0]
    return begun[-1] if raised.time else begun[0], raised.seconds, alert.kind
