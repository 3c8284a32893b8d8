"""All that the monitor's view says of one engine: what was checked, its alerts, its margin and its forecasts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

import numpy as np

from turbotrend.assessment import coverage
from turbotrend.assessment.alerts import Moved, graded, moved_in_all, size_reached, worst
from turbotrend.assessment.chart_standing import chart_notes, chart_standing
from turbotrend.assessment.coverage import Coverage
from turbotrend.assessment.forecasts import History, time_at_equal_speed, time_to_margin, times_to_limits
from turbotrend.assessment.margins import (
    Basis,
    ChartStanding,
    Margin,
    Rise,
    Wear,
    doubted_sensors,
    hot_check,
    margin_of,
    rise_now,
    takers,
    wear_of,
)
from turbotrend.assessment.mechanical import Sampled
from turbotrend.assessment.outlook import find_trends, trend_at_power
from turbotrend.assessment.queries import awaiting_repeat, queries_of
from turbotrend.assessment.results import Trend
from turbotrend.assessment.reviews import as_confirmed
from turbotrend.core.findings import Alert, Confirmation, Kind, Status
from turbotrend.core.gauge import Gauge
from turbotrend.core.maintenance import EventKind
from turbotrend.core.profile import Profile
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit
from turbotrend.monitor.alerts import AlertId
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.queries import Query
from turbotrend.monitor.view import MonitorView

AHEAD = 2.0  # °C: two rises that differ by less are told as one
WEAR_FLIGHTS = 10  # a channel's wear is the last that was noted in so many


@dataclass(frozen=True)
class Examination:
    position: int
    monitor: MonitorView
    flights: list[Flight]  # this engine's
    coverage: Coverage
    hours_are_readings: bool
    alerts: dict[AlertId, Alert]  # in the order raised, each open one with its final status
    forecasts: dict[AlertId, dict[str, TimeToLimit]]  # of each open trend, by channel
    tgt_at_speed: TimeToLimit | None  # where the gas temperature is nearer its limit there than at equal power
    nearest_limits: dict[AlertId, Moved]  # of each open trend
    trends: dict[str, Trend]
    tgt_at_power: Trend | None
    margin: Margin | None
    wear: Wear | None
    unrepeated: Flight | None  # a typed check that was far too hot, which only recorded flights have followed
    queries: list[Query]
    to_repeat: Query | None  # the last check's, if that is hot and may be real
    chart: ChartStanding | None
    sampled: Sampled = field(default_factory=Sampled)

    def with_samples(self, sampled: Sampled) -> Self:
        """Their alerts and queries take their places among the others."""
        if not sampled.latest:
            return self
        alerts = sorted((self.alerts | sampled.alerts).items(), key=lambda item: item[1].raised.time or datetime.min)
        queries = sorted([*self.queries, *sampled.queries], key=lambda query: query.time or datetime.min)
        checked = replace(self.coverage, not_checked=[*self.coverage.not_checked, *sampled.not_checked])
        return replace(self, coverage=checked, alerts=dict(alerts), queries=queries, sampled=sampled)

    @classmethod
    def with_no_flights(cls, position: int, monitor: MonitorView) -> Self:
        checked = Coverage(Status.UNCHECKED, "Its gas path is not checked: it has samples, but no logs or readings.")
        return cls(position, monitor, [], checked, False, {}, {}, None, {}, {}, None, None, None, None, [], None, None)


def examine(
    position: int,
    found: Mapping[AlertId, Alert],
    monitor: MonitorView,
    profile: Profile,
    confirmed: Mapping[AlertId, Confirmation] | None = None,
) -> Examination:
    """`found` are the monitor's alerts as they now stand. A `confirmed` cause settles whether a sensor is to blame."""
    flights = [flight for flight in monitor.flights if position in flight.engines]
    if not flights:
        return Examination.with_no_flights(position, monitor)
    own_flights = [flight.engines[position] for flight in flights]
    checked = coverage.assess(position, flights, monitor, profile)
    counted = not monitor.has_recorded_flights and flights[-1].is_reading and not flights[-1].has_hour_meter
    recoveries = [each for each in monitor.recoveries if each.engine == position]
    restored = max((each.hours for each in recoveries if each.kind is EventKind.WASH), default=0.0)
    first = max(checked.first_flight, sum(each.hours <= restored for each in own_flights))
    times = [flight.time(flight.first_s) for flight in flights]
    trends, at_power = find_trends(own_flights, times), trend_at_power(own_flights, times)
    learned_from = own_flights[min(checked.first_flight, len(flights) - 1)].first_hours
    history = History(position, trends, at_power, first, learned_from, None if counted else own_flights[-1].hours)

    alerts = {number: alert for number, alert in found.items() if alert.engine == position}
    lasting = {
        number: as_confirmed(alert, (confirmed or {}).get(number))
        for number, alert in alerts.items()
        if alert.ended is None and alert.kind is not Kind.EXCEEDANCE and not alert.mechanical
    }
    margin = wear = unrepeated = None
    taking: list[AlertId] = []
    if checked.baseline_from and (power := monitor.wear(position)):
        wear = wear_of(power, recoveries, not counted)
        rise = rise_now(power, list(lasting.values()), checked.gas_path, profile)
        if rise is None:
            checked.not_checked.append("The margin: a sensor that it rests on is at fault, and no other can stand in.")
        else:
            rise, unrepeated = _with_last_check(rise, position, flights, profile)
            forecast = time_to_margin(history, power, rise, monitor, profile)
            by_flight = at_power.deviation[first:] if at_power else np.zeros(0)
            gauge = Gauge.of("tgt", position, monitor.sources, profile)
            margin = margin_of(power, rise, by_flight, profile.power_assurance, forecast, gauge)
            taking = takers(lasting, power, rise)

    worn = {
        name: each.wear
        for own in own_flights[-WEAR_FLIGHTS:]
        for name, each in own.deviations.items()
        if each.wear is not None
    }
    forecasts, nearest_limits, tgt_at_speed = {}, {}, None
    for number, alert in lasting.items():
        forecasts[number] = own = times_to_limits(history, alert, margin, monitor, profile)
        by_margin, ahead = None, []
        if margin and number in taking:
            by_margin, ahead = margin.status, [margin.forecast]
            # A turbine that gives more power for its heat reaches the limit at equal speed first.
            if margin.held_equal != "ng" and alert.shifts.get("tgt", 0) + worn.get("tgt", 0) > margin.deviation + AHEAD:
                tgt_at_speed = time_at_equal_speed("tgt", alert.shifts.get("tgt", 0), history, monitor, profile)
                ahead.append(tgt_at_speed)
        moved = moved_in_all(alert, worn, monitor.baseline.maps, profile) if monitor.baseline else []
        if moved:
            nearest_limits[number] = max(moved, key=lambda each: (each.size.rank, each.share))
        sizes = [each.size for each in moved]
        alerts[number] = graded(alerts[number], sizes, by_margin, [*ahead, *own.values()])
    if margin:  # it keeps its status for as long as the alerts that took it do, even if those are dismissed
        held = worst([Status.WATCH, *(size_reached(alerts[number], margin_only=True) for number in lasting)])
        margin = replace(margin, status=worst([margin.status, held])) if held is not Status.WATCH else margin
    queries, doubted = queries_of(position, flights, monitor), doubted_sensors(lasting.values())
    chart = chart_standing(position, flights, queries, not counted, doubted, monitor, profile)
    if chart:
        checked.not_checked += filter(None, [chart.declined])
        checked.not_checked += chart_notes(profile)
        if chart.is_the_limit:
            alerts, margin = _within_the_chart(alerts, margin)
    in_order = dict(sorted(alerts.items(), key=lambda item: _order(item[1], flights)))
    return Examination(
        position,
        monitor,
        flights,
        checked,
        counted,
        in_order,
        forecasts,
        tgt_at_speed,
        nearest_limits,
        trends,
        at_power,
        margin,
        wear,
        unrepeated,
        queries,
        awaiting_repeat(position, flights, queries, monitor),
        chart,
    )


def _within_the_chart(
    alerts: dict[AlertId, Alert], margin: Margin | None
) -> tuple[dict[AlertId, Alert], Margin | None]:
    """The baseline's thresholds only stand in for the maker's. While the engine passes, wear calls for planning."""
    grave = {number: each for number, each in alerts.items() if each.status is Status.IMMEDIATE and not each.ended}
    worn = {number: replace(each, status=Status.ACTION) for number, each in grave.items() if each.kind is Kind.WEAR}
    has_fault = any(alert.kind is Kind.TREND and not alert.mechanical for alert in grave.values())
    if margin and margin.status is Status.IMMEDIATE and margin.basis is Basis.MEASURED and not has_fault:
        margin = replace(margin, status=Status.ACTION)
    return alerts | worn, margin


def _with_last_check(rise: Rise, position: int, flights: list[Flight], profile: Profile) -> tuple[Rise, Flight | None]:
    """The filter is slow to believe one wild check, but a failed check stands until it is repeated."""
    recent = ((flight, flight.engines[position]) for flight in flights[-1 - coverage.RECENT_FLIGHTS :])
    checked = [flight for flight, own in recent if own.deviations or own.queried_rise is not None]
    if not checked or rise.basis is Basis.ESTIMATED:
        return rise, None
    if hot := hot_check(checked[-1], position, rise.value, profile.power_assurance):
        return Rise(hot, Basis.LAST_CHECK), None
    typed = next((flight for flight in reversed(checked) if flight.is_reading), None)
    return rise, typed if typed and hot_check(typed, position, rise.value, profile.power_assurance) else None


def _order(alert: Alert, flights: list[Flight]) -> tuple[int, float, str]:
    raised = alert.raised
    in_its_log = (
        n for n, flight in enumerate(flights) if (flight.log, flight.time(raised.seconds)) == (raised.log, raised.time)
    )
    # Another table's readings, or recorded flights, may lie between two rows of one table.
    begun = [number for number in in_its_log if flights[number].first_s <= raised.seconds]
    return (begun[-1] if raised.time else begun[0]) if begun else 0, raised.seconds, alert.kind
