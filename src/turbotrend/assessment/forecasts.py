"""The engine hours that are left: until the margin is gone, and until each drifting channel reaches its limit.

The gas temperature has one forecast, at equal power. Two things may use its margin: an open fault that is still
growing, and ordinary wear as the wear filter expects it. With g the chance that the fault leads to the limit by itself,

    P(gone by h) = P(by the fault, by h) + (1 − g) · P(by wear, by h)
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from turbotrend.assessment.alerts import size_amounts
from turbotrend.assessment.margins import Basis, Margin, Rise
from turbotrend.assessment.results import Trend
from turbotrend.assessment.trends import WILD_SIGMAS, usual_sigma
from turbotrend.core.findings import Alert, Kind
from turbotrend.core.profile import Profile
from turbotrend.expert.prognosis.time_to_limit import SURE, TOO_FEW, Arrival, TimeToLimit, arrival_of
from turbotrend.monitor.power_check import PowerCheck
from turbotrend.monitor.view import MonitorView
from turbotrend.wear.forecast import HOURS_AHEAD, WearCourse

RECENT_FLIGHTS, RISEN_SIGMAS = 6, 2.0  # a rise over so many flights, and so clear, is more than wear explains
MUCH_SOONER = 3.0  # times: flights that could reach the limit so much sooner than wear would may hold a decay
SIBLING_FLIGHTS = 15  # that say how far the siblings stand from their own baselines
LAST_FLIGHTS = 2  # one of which must have a sibling to compare with; a typed reading may have been queried
SUDDEN_FLIGHTS = 1  # whose middles lie between the onset of a sudden fault and its alert
WIDEST_RATIO = 30.0  # `high` over `low`: a wider range holds two different futures, and its median means nothing
FURTHEST = 10.0  # times the hours watched: what lies further ahead comes from the profile's usual wear
# The wear filter can be late to believe fast wear that the siblings share: bleed air and the season look like it.
# So with this chance the engine wears so many times faster than the filter expects.
FASTER_CHANCE, FASTER = 0.25, 2.0
LOW_CHANCE = 0.05  # at the lower end of a 90 % range
SHORTEST_BOUND = 10.0  # hours: a lower bound under this would be read as a forecast

TOO_SOON = TimeToLimit(declined="it is too soon to tell whether the rise goes on, and how fast")
RISEN = TimeToLimit(declined="its latest flights ran a little hotter than wear explains, which may be chance")
TOO_FAR = TimeToLimit(declined="that is for ordinary wear alone, and a fault that has yet to show could be far quicker")
REACHED = TimeToLimit(0.0, 0.0, 0.0)
NO_HOURS = TimeToLimit(declined="the readings have no engine hours")
AT_THE_LIMIT = TimeToLimit(declined="it is too near its limit for a forecast")
BY_A_BAD_SENSOR = TimeToLimit(declined="a sensor that it rests on is at fault")
BY_ONE_CHECK = TimeToLimit(declined="it rests on one check")
FALLING = TimeToLimit(declined="the reading is falling, so it is not nearing a temperature limit")


@dataclass(frozen=True)
class History:
    """What an engine's forecasts are made from. Hours are the engine's."""

    position: int
    trends: dict[str, Trend]  # by channel, at equal speed
    at_power: Trend | None  # of the gas temperature
    first_flight: int  # since its baseline or its last wash
    first_hours: float  # at the start of its learning flights
    hours: float | None  # at the end of the last flight; None for readings that have no engine hours


def time_to_margin(
    history: History, power: PowerCheck, rise: Rise, monitor: MonitorView, profile: Profile
) -> TimeToLimit:
    """Until the gas temperature at equal power calls for immediate attention."""
    limit, level, trend = profile.power_assurance.investigate, round(rise.value, 1), history.at_power
    is_drifting = history.position in monitor.drifting
    if trend and not is_drifting:
        history = _since_sound(history, trend, monitor)
    if level >= limit:
        forecast = REACHED
    elif rise.basis in (Basis.ESTIMATED, Basis.LAST_CHECK):
        forecast = BY_A_BAD_SENSOR if rise.basis is Basis.ESTIMATED else BY_ONE_CHECK
    elif history.hours is None:
        forecast = NO_HOURS
    elif trend and not is_drifting and _has_risen(trend, history.first_flight):
        forecast = RISEN
    else:
        wear, siblings = or_faster(by_wear(power.course, limit - level)), _rise_of_siblings(history.position, monitor)
        flights = _arrival_by_flights(trend, limit, siblings, history, monitor) if trend else None
        watched_hours = history.hours - history.first_hours
        forecast = (time_to_use_margin if is_drifting else _with_no_alert)(wear, flights, watched_hours)
    return replace(forecast, level=level, limit=limit)


def times_to_limits(
    history: History, alert: Alert, margin: Margin | None, monitor: MonitorView, profile: Profile
) -> dict[str, TimeToLimit]:
    """For each channel that a trend has moved, until it calls for immediate attention. "tgt" has the margin's."""
    forecasts = {}
    for channel, shift in alert.shifts.items():
        if alert.kind is not Kind.TREND or channel not in history.trends:
            continue
        if channel != "tgt":
            forecasts[channel] = time_at_equal_speed(channel, shift, history, monitor, profile)
        elif shift < 0:
            forecasts[channel] = FALLING
        else:
            forecasts[channel] = margin.forecast if margin else BY_A_BAD_SENSOR
    return forecasts


def by_wear(course: WearCourse, margin: float) -> Arrival:
    """When wear alone will have used a `margin` of so many °C."""
    sigmas = (course.mean - course.mean[0] - margin) / np.maximum(course.sigma, 1e-6)
    chances = [(1 + math.erf(each / math.sqrt(2))) / 2 for each in sigmas.tolist()]
    return Arrival(HOURS_AHEAD, np.maximum.accumulate(chances))


def or_faster(wear: Arrival) -> Arrival:
    """The same arrival, with the chance that the engine wears faster than the filter expects."""
    sooner = np.interp(FASTER * wear.hours, *wear)
    return Arrival(wear.hours, (1 - FASTER_CHANCE) * wear.chance + FASTER_CHANCE * sooner)


def time_to_use_margin(wear: Arrival, fault: Arrival | None, watched_hours: float) -> TimeToLimit:
    """A range, or only a lower bound where the engine's own record can't support more."""
    either = wear
    if fault:
        if fault.chance[-1] >= SURE and _is_narrow(forecast := fault.forecast()):
            return forecast
        hours = np.union1d(fault.hours, wear.hours)
        either = Arrival(hours, np.interp(hours, *fault) + (1 - fault.chance[-1]) * np.interp(hours, *wear))
    forecast, at_least = either.forecast(), either.hours_for(LOW_CHANCE)
    is_near = forecast.hours is not None and forecast.hours <= FURTHEST * watched_hours
    if is_near and _is_narrow(forecast):
        return forecast
    if at_least < SHORTEST_BOUND:
        return TOO_SOON if fault else AT_THE_LIMIT
    is_unsure = fault is not None and (is_near or at_least < wear.hours_for(LOW_CHANCE) / 2)
    return replace(TOO_SOON if is_unsure else TOO_FAR, at_least=at_least)


def _rise_of_siblings(position: int, monitor: MonitorView) -> float:
    positions = monitor.baseline.maps.sensors.engines if monitor.baseline else ()
    rises = [other.tgt.value for each in positions if each != position and (other := monitor.wear(each))]
    return sum(rises) / max(len(rises), 1)


def _has_risen(trend: Trend, first_flight: int) -> bool:
    """Whether the latest flights are hotter than wear explains, though not yet by enough for an alert."""
    recent = slice(max(first_flight, len(trend.hours) - RECENT_FLIGHTS), None)
    from_baseline = (trend.deviation - trend.wear) / trend.sigma
    from_siblings = (trend.from_siblings - np.nan_to_num(trend.wear_from_siblings)) / trend.sigma_from_siblings
    sigmas = np.where(np.isnan(from_siblings), from_baseline, from_siblings)[recent]
    sigmas = np.clip(sigmas[~np.isnan(sigmas)], -WILD_SIGMAS, WILD_SIGMAS)
    return bool(sigmas.sum() > RISEN_SIGMAS * math.sqrt(len(sigmas)))


def _with_no_alert(wear: Arrival, flights: Arrival | None, watched_hours: float) -> TimeToLimit:
    """A decay is under way for a while before it is sure enough for an alert, and the filter takes it for wear.

    So wear is promised no time that the `flights` themselves, whatever their law, put in real doubt.
    """
    at_least = flights.hours_for(LOW_CHANCE) if flights and flights.chance[-1] > LOW_CHANCE else math.inf
    if at_least < wear.hours_for(LOW_CHANCE) / MUCH_SOONER:
        return RISEN
    return time_to_use_margin(wear, None, watched_hours)


def _since_sound(history: History, trend: Trend, monitor: MonitorView) -> History:
    """From the last fault or repair of this engine or a sibling, whose steps say nothing of what is to come."""
    ends = [each.ended.time for each in monitor.alerts.values() if each.kind is Kind.TREND and each.ended]
    last = max(filter(None, [*ends, *(each.time for each in monitor.recoveries)]), default=None)
    flights_then = sum(1 for time in trend.times if time and last and time < last)
    return replace(history, first_flight=max(history.first_flight, flights_then))


def time_at_equal_speed(
    name: str, shift: float, history: History, monitor: MonitorView, profile: Profile
) -> TimeToLimit:
    """The time until a channel, which a trend has moved by `shift`, calls for immediate attention."""
    size = size_amounts(name, history.position, monitor, profile).immediate
    limit, trend = math.copysign(size, shift), history.trends[name]
    level = float(np.nan_to_num(trend.level[-1]))
    if abs(shift) >= size:
        forecast = REACHED
    elif history.hours is None:
        forecast = NO_HOURS
    else:
        siblings = float(np.mean(np.nan_to_num(trend.deviation - trend.from_siblings)[-SIBLING_FLIGHTS:]))
        flights = _arrival_by_flights(trend, limit, siblings, history, monitor)
        forecast = flights.forecast() if flights else TimeToLimit(declined=TOO_FEW)
    return replace(forecast, level=level, limit=limit)


def _arrival_by_flights(
    trend: Trend, limit: float, siblings: float, history: History, monitor: MonitorView
) -> Arrival | None:
    """An engine is measured against its siblings unless they drift, since they show what each day's bleed and air did.

    `siblings` is how far they stand from their own baselines.
    """
    since = slice(history.first_flight, None)
    deviations, sigma = trend.deviation[since], trend.sigma[since]
    if monitor.drifting <= {history.position} and not np.isnan(trend.from_siblings[-LAST_FLIGHTS:]).all():
        deviations, sigma = trend.from_siblings[since] + siblings, trend.sigma_from_siblings[since]
    sudden = _was_sudden(history.position, trend, monitor)
    return arrival_of(trend.hours[since], deviations, usual_sigma(sigma), limit, history.hours, sudden)


def _was_sudden(position: int, trend: Trend, monitor: MonitorView) -> bool:
    """Whether each of its open trends was plain within a flight or so of its onset."""
    drifts = [each for each in monitor.alerts.values() if each.kind is Kind.TREND and each.ended is None]
    its_drifts = [each for each in drifts if each.engine == position]
    spanned = [np.sum((each.onset.hours < trend.hours) & (trend.hours < each.raised.hours)) for each in its_drifts]
    return bool(its_drifts) and bool(max(spanned) <= SUDDEN_FLIGHTS)


def _is_narrow(forecast: TimeToLimit) -> bool:
    return (forecast.high or 0) <= WIDEST_RATIO * max(forecast.low or 0, 1.0)
