"""How each engine stands now: its status, margins and forecasts, and what could not be checked."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from turbotrend.assessment import coverage
from turbotrend.assessment.outlook import Course, find_trends
from turbotrend.assessment.results import Engine
from turbotrend.core.findings import Alert, Kind, Status
from turbotrend.core.knowledge import Precedent
from turbotrend.core.profile import Profile
from turbotrend.core.wording import when
from turbotrend.expert.prognosis.margins import oil_consumption
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit
from turbotrend.monitor.alerts import AlertId
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.view import MonitorView

SOON_HOURS = 10.0  # a trend that will call for immediate attention within this calls for action now


def standing(
    aircraft: str,
    monitor: MonitorView,
    profile: Profile,
    now: datetime | None = None,
    precedents: Sequence[Precedent] = (),
    closed: Collection[AlertId] = (),
    washed: Mapping[int, datetime] | None = None,
) -> list[Engine]:
    """An aircraft's engines.

    `closed` has the alerts that a person has dealt with. `washed` has each engine's last
    wash, from which its forecasts start.
    """
    alerts = monitor.alerts_now(precedents)
    engines = []
    for position in sorted({position for flight in monitor.flights for position in flight.engines}):
        own = {alert_id: alert for alert_id, alert in alerts.items() if alert.engine == position}
        lasting = [alert_id for alert_id, alert in own.items() if alert.ended is None and alert_id not in closed]
        engines.append(_engine(aircraft, position, own, lasting, monitor, profile, now, (washed or {}).get(position)))
    return engines


def _engine(
    aircraft: str,
    position: int,
    alerts: dict[AlertId, Alert],
    lasting: list[AlertId],
    monitor: MonitorView,
    profile: Profile,
    now: datetime | None,
    washed: datetime | None,
) -> Engine:
    flights = [flight for flight in monitor.flights if position in flight.engines]
    checked = coverage.assess(position, flights, monitor, profile, now)
    counted = not monitor.has_recorded_flights and flights[-1].is_reading and not flights[-1].has_hour_meter
    before_wash = sum((flight.time(flight.first_s) or washed) < washed for flight in flights) if washed else 0
    first = max(checked.first_flight, before_wash)
    course = Course(find_trends(flights, position), first, monitor.drifting <= {position}, has_hours=not counted)

    forecasts: dict[str, TimeToLimit] = {}
    for alert_id in lasting:
        own = _forecasts(alerts[alert_id], course, monitor, profile)
        if any(each.hours is not None and each.hours < SOON_HOURS for each in own.values()):
            alerts[alert_id] = replace(alerts[alert_id], status=_worse(alerts[alert_id].status, Status.ACTION))
        forecasts |= own
    status, headline, not_checked = checked.status, checked.headline, checked.not_checked
    if worst := max((alerts[alert_id] for alert_id in lasting), key=lambda alert: alert.gravity, default=None):
        status, headline = _worse(status, worst.status), _headline(worst)
        not_checked = not_checked if checked.status is Status.NORMAL else [checked.headline, *not_checked]
    rising = any(alerts[alert_id].shifts.get("tgt", 0) > 0 for alert_id in lasting)
    until = course.time_to("tgt", profile.power_assurance.investigate) if rising and "tgt" in forecasts else None
    margin = course.margin(profile.power_assurance, until) if checked.baseline_from else None
    notes = checked.notes
    if margin and checked.status is Status.NORMAL and margin.status.rank > max(status.rank, Status.WATCH.rank):
        # A typed reading is a power check, and stands by itself. In a recorded flight, bleed can use up the margin.
        if not monitor.has_recorded_flights:
            status, headline = margin.status, headline if worst else f"Gas temperature is {margin.standing}."
        else:
            notes = [
                "Its gas temperature margin is low. Bleed air may be the cause: make a power check with it off.",
                *notes,
            ]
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
        notes=notes,
        dropouts={s.channel: count for s, count in monitor.dropouts.items() if s.engine in (position, None)},
        usage=monitor.usage.get(position),
        margin=margin,
        forecasts=forecasts,
        oil=None if counted else oil_consumption(hours, oil_added),
        flights=flights,
        trends=course.trends,
        regimes=[run for flight in flights for run in flight.engines[position].regimes],
        sources=monitor.sources,
    )


def _forecasts(alert: Alert, course: Course, monitor: MonitorView, profile: Profile) -> dict[str, TimeToLimit]:
    """For each channel that a trend has moved: the time until it calls for immediate attention."""
    forecasts = {}
    for channel, shift in alert.shifts.items():
        if channel in course.trends and monitor.baseline:
            _, immediate = profile.size(channel).amounts(monitor.baseline.maps.typical_value(channel, alert.engine))
            forecasts[channel] = course.time_to(channel, float(np.copysign(immediate, shift)))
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
    return f"{alert.summary} It began {'' if alert.onset.time is None else 'on '}{since}."
