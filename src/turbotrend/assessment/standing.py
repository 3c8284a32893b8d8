"""How each engine stands now: its status, margins and forecasts, and what could not be checked."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from turbotrend.assessment import coverage
from turbotrend.assessment.margins import Margin, deviation_now, margin_of, time_to_wear_out, wear_of
from turbotrend.assessment.outlook import NO_HOURS, Course, find_trends, trend_at_power
from turbotrend.assessment.results import Engine, Trend
from turbotrend.core.channels import Signal
from turbotrend.core.findings import Alert, Kind, Status
from turbotrend.core.knowledge import Precedent
from turbotrend.core.maintenance import EventKind
from turbotrend.core.profile import Profile
from turbotrend.core.wording import degrees, when
from turbotrend.expert.prognosis.oil import oil_consumption
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit
from turbotrend.monitor.alerts import AlertId
from turbotrend.monitor.logbook import EngineFlight, Flight
from turbotrend.monitor.power_check import PowerCheck
from turbotrend.monitor.view import MonitorView

TOLD_WEAR = 3.0  # °C: an engine that has worn by more is not called unchanged
SOON_HOURS = 10.0  # a trend that will call for immediate attention within this calls for action now


def standing(
    aircraft: str,
    monitor: MonitorView,
    profile: Profile,
    now: datetime | None = None,
    precedents: Sequence[Precedent] = (),
    closed: Collection[AlertId] = (),
) -> list[Engine]:
    """An aircraft's engines. `closed` has the alerts that a person has dealt with."""
    alerts = monitor.alerts_now(precedents)
    engines = []
    for position in sorted({position for flight in monitor.flights for position in flight.engines}):
        own = {alert_id: alert for alert_id, alert in alerts.items() if alert.engine == position}
        lasting = [alert_id for alert_id, alert in own.items() if alert.ended is None and alert_id not in closed]
        engines.append(_engine(aircraft, position, own, lasting, monitor, profile, now))
    return engines


def _engine(
    aircraft: str,
    position: int,
    alerts: dict[AlertId, Alert],
    lasting: list[AlertId],
    monitor: MonitorView,
    profile: Profile,
    now: datetime | None,
) -> Engine:
    flights = [flight for flight in monitor.flights if position in flight.engines]
    checked = coverage.assess(position, flights, monitor, profile, now)
    counted = not monitor.has_recorded_flights and flights[-1].is_reading and not flights[-1].has_hour_meter
    own_flights = [flight.engines[position] for flight in flights]
    recoveries = [each for each in monitor.recoveries if each.engine == position]
    restored = max((each.hours for each in recoveries if each.kind is EventKind.WASH), default=0.0)
    first = max(checked.first_flight, sum(each.hours <= restored for each in own_flights))
    course = Course(first, monitor.drifting <= {position}, has_hours=not counted)
    trends, at_power = find_trends(own_flights), trend_at_power(own_flights)

    forecasts: dict[str, TimeToLimit] = {}
    for alert_id in lasting:
        own = _forecasts(alerts[alert_id], trends, course, monitor, profile)
        if any(each.hours is not None and each.hours < SOON_HOURS for each in own.values()):
            alerts[alert_id] = replace(alerts[alert_id], status=_worse(alerts[alert_id].status, Status.ACTION))
        forecasts |= own
    status, headline, not_checked = checked.status, checked.headline, checked.not_checked
    if worst := max((alerts[alert_id] for alert_id in lasting), key=lambda alert: alert.gravity, default=None):
        status, headline = _worse(status, worst.status), _headline(worst)
        not_checked = not_checked if checked.status is Status.NORMAL else [checked.headline, *not_checked]
    margin = wear = None
    if checked.baseline_from and (worn := monitor.wear(position)):
        margin = _margin(position, worn, own_flights, at_power, course, monitor, profile)
        wear = wear_of(worn, recoveries, course.has_hours)
    if margin and checked.status is Status.NORMAL and margin.status.rank > max(status.rank, Status.WATCH.rank):
        status, headline = margin.status, headline if worst else f"Gas temperature is {margin.standing}."
    elif wear and status is Status.NORMAL and wear.tgt_at_power >= max(TOLD_WEAR, 2 * wear.sigma):
        cost = degrees(wear.tgt_at_power, monitor.sources.get(Signal("tgt", position)))
        headline = f"No open fault. Ordinary wear has used {cost} of its margin."
    hours, oil_added = np.array([(f.engines[position].hours, f.engines[position].oil_added) for f in flights], float).T
    return Engine(
        id=f"{aircraft}/{position}",
        aircraft=aircraft,
        position=position,
        status=status,
        headline=headline,
        alerts=sorted(alerts.values(), key=lambda alert: _order(alert, flights)),
        hours=round(float(hours[-1]), 2),
        hours_are_readings=counted,
        baseline_from=checked.baseline_from,
        last_checked=checked.last_checked,
        watched=checked.watched,
        not_checked=not_checked,
        notes=checked.notes,
        dropouts={s.channel: count for s, count in monitor.dropouts.items() if s.engine in (position, None)},
        usage=monitor.usage.get(position),
        margin=margin,
        wear=wear,
        forecasts=forecasts,
        oil=None if counted else oil_consumption(hours, oil_added),
        flights=flights,
        trends=trends,
        tgt_at_power=at_power,
        regimes=[run for flight in flights for run in flight.engines[position].regimes],
        sources=monitor.sources,
    )


def _margin(
    position: int,
    worn: PowerCheck,
    flights: list[EngineFlight],
    at_power: Trend | None,
    course: Course,
    monitor: MonitorView,
    profile: Profile,
) -> Margin:
    """It lasts until wear has used it, or until a fault that is still growing has, whichever comes first."""
    thresholds, positions = profile.power_assurance, monitor.baseline.maps.sensors.engines if monitor.baseline else ()
    others = [other.tgt.value for each in positions if each != position and (other := monitor.wear(each))]
    siblings = float(np.mean(others)) if others else 0.0
    now = deviation_now(worn, next((each.at_power for each in reversed(flights) if each.deviations), None))
    forecast = time_to_wear_out(worn.course, thresholds.investigate - now) if course.has_hours else NO_HOURS
    if at_power and position in monitor.drifting and worn.worn_tgt.value < now < thresholds.investigate:
        by_fault = course.time_to(at_power, thresholds.investigate, siblings)
        if by_fault.hours is not None and (forecast.hours is None or by_fault.hours < forecast.hours):
            forecast = by_fault
    by_flight = at_power.deviation[course.first_flight :] if at_power else np.zeros(0)
    return margin_of(worn, now, by_flight, thresholds, forecast)


def _forecasts(
    alert: Alert, trends: dict[str, Trend], course: Course, monitor: MonitorView, profile: Profile
) -> dict[str, TimeToLimit]:
    """For each channel that a trend has moved: the time until it calls for immediate attention."""
    forecasts = {}
    for channel, shift in alert.shifts.items():
        if alert.kind is Kind.TREND and channel in trends and monitor.baseline:
            _, immediate = profile.size(channel).amounts(monitor.baseline.maps.typical_value(channel, alert.engine))
            forecasts[channel] = course.time_to(trends[channel], float(np.copysign(immediate, shift)))
    return forecasts


def _worse(one: Status, other: Status) -> Status:
    return max(one, other, key=lambda status: status.rank)


def _order(alert: Alert, flights: list[Flight]) -> tuple[int, float, str]:
    raised = alert.raised
    in_its_log = (
        n for n, flight in enumerate(flights) if (flight.log, flight.time(raised.seconds)) == (raised.log, raised.time)
    )
    return next(in_its_log, 0), raised.seconds, alert.kind


def _headline(alert: Alert) -> str:
    since = when(alert.onset)
    if alert.kind is Kind.TREND:
        return f"Drifting since {since}. {alert.summary}"
    if alert.kind is Kind.WEAR:
        return alert.summary
    return f"{alert.summary} It began {'' if alert.onset.time is None else 'on '}{since}."
