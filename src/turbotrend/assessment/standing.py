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
from turbotrend.monitor.explain import explain
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.state import State

SOON_HOURS = 10.0  # a trend that will call for immediate attention within this calls for action now


def standing(
    aircraft: str,
    state: State,
    profile: Profile,
    now: datetime | None = None,
    precedents: Sequence[Precedent] = (),
    closed: Collection[int] = (),
    washed: Mapping[int, datetime] | None = None,
) -> list[Engine]:
    """An aircraft's engines.

    `closed` has the places, in `state.alerts`, of those that a person has dealt with. `washed` has each engine's last
    wash, from which its forecasts start.
    """
    alerts = list(state.alerts)
    for episode in state.episodes:
        if episode.is_open:
            alerts[episode.alert] = explain(alerts[episode.alert], episode, state, profile, precedents)
    engines = []
    for position in sorted({position for flight in state.logbook for position in flight.engines}):
        own = {place: alert for place, alert in enumerate(alerts) if alert.engine == position}
        lasting = [place for place, alert in own.items() if alert.ended is None and place not in closed]
        engines.append(_engine(aircraft, position, own, lasting, state, profile, now, (washed or {}).get(position)))
    return engines


def _engine(
    aircraft: str,
    position: int,
    alerts: dict[int, Alert],
    lasting: list[int],
    state: State,
    profile: Profile,
    now: datetime | None,
    washed: datetime | None,
) -> Engine:
    flights = [flight for flight in state.logbook if position in flight.engines]
    checked = coverage.assess(position, flights, state, profile, now)
    counted = not state.recorded and flights[-1].is_reading and not flights[-1].has_hour_meter
    before_wash = sum((flight.time(flight.first_s) or washed) < washed for flight in flights) if washed else 0
    drifting = {state.alerts[episode.alert].engine for episode in state.episodes if episode.is_open}
    first = max(checked.first_flight, before_wash)
    course = Course(find_trends(flights, position), first, drifting <= {position}, has_hours=not counted)

    forecasts: dict[str, TimeToLimit] = {}
    for place in lasting:
        own = _forecasts(alerts[place], course, state, profile)
        if any(each.hours is not None and each.hours < SOON_HOURS for each in own.values()):
            alerts[place] = replace(alerts[place], status=_graver(alerts[place].status, Status.ACTION))
        forecasts |= own
    status, headline, not_checked = checked.status, checked.headline, checked.not_checked
    if worst := max((alerts[place] for place in lasting), key=lambda alert: alert.gravity, default=None):
        status, headline = _graver(status, worst.status), _headline(worst)
        not_checked = not_checked if checked.status is Status.NORMAL else [checked.headline, *not_checked]
    rising = any(alerts[place].shifts.get("tgt", 0) > 0 for place in lasting)
    until = course.time_to("tgt", profile.power_assurance.investigate) if rising and "tgt" in forecasts else None
    margin = course.margin(profile.power_assurance, until) if checked.baseline_from else None
    notes = checked.notes
    if margin and checked.status is Status.NORMAL and margin.status.rank > max(status.rank, Status.WATCH.rank):
        # A typed reading is a power check, and stands by itself. In a recorded flight, bleed can use up the margin.
        if not state.recorded:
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
        dropouts={s.channel: count for s, count in state.screen.dropouts().items() if s.engine in (position, None)},
        usage=state.usage.get(position),
        margin=margin,
        forecasts=forecasts,
        oil=None if counted else oil_consumption(hours, oil_added),
        flights=flights,
        trends=course.trends,
        regimes=[run for flight in flights for run in flight.engines[position].regimes],
        sources=state.header.units if state.header else {},
    )


def _forecasts(alert: Alert, course: Course, state: State, profile: Profile) -> dict[str, TimeToLimit]:
    """For each channel that a trend has moved: the time until it calls for immediate attention."""
    forecasts = {}
    for channel, shift in alert.shifts.items():
        if channel in course.trends and state.baseline:
            _, immediate = profile.size(channel).amounts(state.baseline.maps.typical_reading(channel, alert.engine))
            forecasts[channel] = course.time_to(channel, float(np.copysign(immediate, shift)))
    return forecasts


def _graver(one: Status, other: Status) -> Status:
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
