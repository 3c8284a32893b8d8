"""How each engine stands now: its status, margins and forecasts, and what could not be checked."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from turbotrend.core.findings import Alert, Kind, Moment, Status
from turbotrend.core.knowledge import Precedent
from turbotrend.core.profile import Profile
from turbotrend.detect.smoothing import level_and_slope
from turbotrend.expert.margins import Margin, oil_consumption, power_assurance
from turbotrend.expert.time_to_limit import TimeToLimit, time_to_limit
from turbotrend.monitor import coverage
from turbotrend.monitor.explain import explain
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.results import Engine, Trend
from turbotrend.monitor.state import State

SOON_HOURS = 25.0  # a trend that will call for immediate attention within this calls for action now
NO_HOURS = TimeToLimit(declined="the readings have no engine hours")


def standing(
    aircraft: str,
    state: State,
    profile: Profile,
    now: datetime | None = None,
    precedents: Sequence[Precedent] = (),
    closed: Collection[int] = (),
) -> list[Engine]:
    """An aircraft's engines. `closed` has the places, in `state.alerts`, of those that a person has dealt with."""
    alerts = list(state.alerts)
    for episode in state.episodes:
        alerts[episode.alert] = explain(alerts[episode.alert], episode, state, profile, precedents)
    engines = []
    for position in sorted({position for flight in state.logbook for position in flight.engines}):
        own = {place: alert for place, alert in enumerate(alerts) if alert.engine == position}
        lasting = [place for place, alert in own.items() if alert.ended is None and place not in closed]
        engines.append(_engine(aircraft, position, own, lasting, state, profile, now))
    return engines


def _engine(
    aircraft: str,
    position: int,
    alerts: dict[int, Alert],
    lasting: list[int],
    state: State,
    profile: Profile,
    now: datetime | None,
) -> Engine:
    flights = [flight for flight in state.logbook if position in flight.engines]
    trends = _trends(flights, position)
    checked = coverage.assess(position, flights, state, profile, now)
    counted = flights[-1].is_reading and not flights[-1].has_hour_meter
    current = slice(checked.first_flight, None)  # against today's baseline
    margin = _margin(trends["tgt"], current, profile, counted) if "tgt" in trends and checked.baseline_from else None
    forecasts: dict[str, TimeToLimit] = {}
    for place in lasting:
        for channel, shift in alerts[place].shifts.items():
            if channel in trends and state.baseline:
                layout = state.baseline.maps.layout
                expected = state.baseline.maps.expected[layout.engines.index(position), layout.channels.index(channel)]
                limit = float(np.copysign(profile.size(channel).amounts(float(expected))[1], shift))
                forecasts[channel] = NO_HOURS if counted else time_to_limit(*_series(trends[channel], current), limit)
                if (hours := forecasts[channel].hours) is not None and hours < SOON_HOURS:
                    alerts[place] = replace(alerts[place], status=_graver(alerts[place].status, Status.ACTION))
    worst = max((alerts[place] for place in lasting), key=lambda alert: alert.status.rank, default=None)
    hours, oil_added = np.array([(f.engines[position].hours, f.engines[position].oil_added) for f in flights], float).T
    return Engine(
        id=f"{aircraft}/{position}",
        aircraft=aircraft,
        position=position,
        status=_graver(checked.status, worst.status) if worst else checked.status,
        headline=_headline(worst, profile) if worst else checked.headline,
        alerts=sorted(alerts.values(), key=lambda alert: _order(alert, state.logbook)),
        hours=round(float(hours[-1]), 2),
        hours_are_readings=counted,
        baseline_from=checked.baseline_from,
        last_checked=checked.last_checked,
        watched=checked.watched,
        not_checked=([checked.headline] if worst and checked.status is not Status.NORMAL else []) + checked.not_checked,
        notes=checked.notes,
        dropouts={s.channel: count for s, count in state.screen.dropouts().items() if s.engine in (position, None)},
        usage=state.usage.get(position),
        margin=margin,
        forecasts=forecasts,
        oil=None if counted else oil_consumption(hours, oil_added),
        flights=flights,
        trends=trends,
        regimes=[run for flight in flights for run in flight.engines[position].regimes],
        sources=state.header.units if state.header else {},
    )


def _graver(one: Status, other: Status) -> Status:
    return max(one, other, key=lambda status: status.rank)


def _order(alert: Alert, logbook: list[Flight]) -> tuple[int, float, str]:
    first_of_log = next(number for number, flight in enumerate(logbook) if flight.log == alert.raised.log)
    return first_of_log, alert.raised.seconds, alert.kind


def _headline(alert: Alert, profile: Profile) -> str:
    since = _when(alert.onset)
    if alert.kind is Kind.TREND:
        return f"Drifting since {since}. {alert.summary}"
    return f"{alert.summary} ({since})" if alert.kind is Kind.EXCEEDANCE else f"{alert.summary} It began {since}."


def _when(moment: Moment) -> str:
    return f"{moment.time:%Y-%m-%d %H:%M}" if moment.time else f"{moment.seconds:,.0f} s into {moment.log}"


def _trends(flights: list[Flight], position: int) -> dict[str, Trend]:
    own = [flight.engines[position] for flight in flights]
    hours = np.array([(each.first_hours + each.hours) / 2 for each in own])
    trends = {}
    for channel in dict.fromkeys(name for each in own for name in each.deviations):
        found = [each.deviations.get(channel) for each in own]
        table = [(d.value, d.sigma, d.from_siblings, d.sigma_from_siblings) if d else (None,) * 4 for d in found]
        deviation, sigma, apart, sigma_apart = np.array(table, float).T.copy()
        level, slope = level_and_slope(np.maximum.accumulate(hours), deviation, _usual(sigma))
        trends[channel] = Trend(hours, deviation, sigma, apart, sigma_apart, level, slope)
    return trends


def _usual(sigma: np.ndarray) -> float:
    known = np.sort(sigma[~np.isnan(sigma)])
    return max(float(known[len(known) // 2]), 1e-6) if len(known) else 1.0


def _series(trend: Trend, flights: slice) -> tuple[np.ndarray, np.ndarray, float]:
    return trend.hours[flights], trend.deviation[flights], _usual(trend.sigma[flights])


def _margin(trend: Trend, flights: slice, profile: Profile, counted: bool) -> Margin | None:
    margin = power_assurance(profile.power_assurance, *_series(trend, flights))
    return replace(margin, forecast=NO_HOURS) if margin and counted else margin
