"""The verdict. From a monitor's view, the reviews and the date: each engine's status, figures and sentences.

`standing` is the whole of it. A store takes its three steps apart, since it writes the alerts down after `examine`,
and keeps what `verdict` gives until somebody asks how the engine stands `as_of` some day.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from turbotrend.assessment import sentences
from turbotrend.assessment.alerts import HELD, Moved, gravity, is_old, worst
from turbotrend.assessment.chart_standing import PLAN
from turbotrend.assessment.cruise import RecentCruise
from turbotrend.assessment.examination import Examination, examine
from turbotrend.assessment.margins import Basis, ChartOnly, Margin
from turbotrend.assessment.mechanical import FlightHours, examine_samples, with_noted_chips
from turbotrend.assessment.queries import awaiting_repeat
from turbotrend.assessment.results import Deadline, Engine
from turbotrend.assessment.reviews import AlertOnRecord
from turbotrend.assessment.series import recorded_series
from turbotrend.core.findings import Alert, Kind, Status
from turbotrend.core.gauge import Gauge
from turbotrend.core.maintenance import Maintenance
from turbotrend.core.mechanical import Sample
from turbotrend.core.profile import Profile
from turbotrend.core.wording import capital, when
from turbotrend.expert.prognosis.oil import oil_consumption
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit
from turbotrend.monitor.alerts import AlertId
from turbotrend.monitor.logbook import EngineFlight
from turbotrend.monitor.view import MonitorView

TOLD_WEAR = 3.0  # °C: an engine that has worn by more is not called unchanged
CHECK_DATE = "check the recorder's clock, or the date that was typed."
NOW_HOURS = 0.05  # a forecast of less says that its limit has been reached


class Concern(NamedTuple):
    """One reason why an engine needs attention."""

    status: Status
    words: str
    check: str  # the first thing to do about it
    in_brief: str  # for when another concern has the headline


def standing(
    aircraft: str,
    monitor: MonitorView,
    profile: Profile,
    today: datetime | None = None,
    samples: Sequence[Sample] = (),
    work: Sequence[Maintenance] = (),
) -> list[Engine]:
    """An aircraft's engines, where nobody has reviewed anything. `work` is for the `samples`: the monitor had it."""
    alerts, engines = monitor.alerts_now(), []
    flown = {position for flight in monitor.flights for position in flight.engines}
    samples = with_noted_chips(samples, work, flown)
    for position in sorted(flown | {each.position for each in samples if each.position}):
        found = examine(position, alerts, monitor, profile)
        if samples:
            own = FlightHours.of(position, found.flights, has_hours=not found.hours_are_readings)
            found = found.with_samples(examine_samples(position, samples, work, own, profile))
        record = [AlertOnRecord(alert, counts=alert.ended is None) for alert in found.alerts.values()]
        engine = verdict(aircraft, found, record, profile)
        latest = engine.last_checked.time if engine.last_checked else _last_flown(found)
        engines.append(as_of(today, engine, latest, [], profile) if today and latest else engine)
    return engines


def open_alerts(monitor: MonitorView, profile: Profile) -> dict[AlertId, Alert]:
    """For a stream, which tells of alerts and not of engines. Each has the status that `standing` gives it."""
    alerts = {number: alert for number, alert in monitor.alerts_now().items() if alert.ended is None}
    for position in {alert.engine for alert in alerts.values() if alert.kind in (Kind.TREND, Kind.WEAR)}:
        alerts |= examine(position, alerts, monitor, profile).alerts
    return alerts


def verdict(aircraft: str, found: Examination, record: Sequence[AlertOnRecord], profile: Profile) -> Engine:
    """`record` has the engine's alerts in the order raised. It may hold some that the monitor no longer has."""
    position, monitor, flights, checked = found.position, found.monitor, found.flights, found.coverage
    gauge, alerts = Gauge.of("tgt", position, monitor.sources, profile), [each.told for each in record]
    latest = _last_flown(found)
    old = {place for place, alert in enumerate(alerts) if is_old(alert, latest, profile)}
    counting = (place for place, each in enumerate(record) if each.counts)
    places = sorted(counting, key=lambda place: (place not in old, gravity(alerts[place])), reverse=True)

    # What is going on now comes before the exceedances of long ago, however grave they were.
    live = [_of_alert(record[place], profile) for place in places if place not in old]
    by_margin = [*_of_chart(found), *_of_margin(found, gauge, profile)]
    by_margin += [Concern(Status.WATCH, words, check, words) for words, check in found.sampled.unrepeated]
    live = sorted([*live, *by_margin], key=lambda concern: -concern.status.rank)
    concerns = [*live, *(_of_alert(record[place], profile) for place in places if place in old)]
    status = worst([checked.status, *(concern.status for concern in concerns)])
    is_past_a_limit = bool(live) and live[0].status is Status.IMMEDIATE
    going_on = sorted((each for each in record if each.goes_on), key=lambda each: gravity(each.alert), reverse=True)
    dismissed = [_still_going(each, found, is_past_a_limit, profile) for each in going_on]
    headline, instruction, not_checked = checked.headline, None, checked.not_checked
    if concerns:
        decisive = next(concern for concern in concerns if concern.status is status)
        said = [concerns[0].words]
        if live and concerns[0] not in by_margin and not (alerts[places[0]].mechanical or alerts[places[0]].of_chart):
            said += _against_limits(found, alerts[places[0]], gauge, profile)
        said += [decisive.in_brief] * (decisive is not concerns[0])
        said += _left_unsaid(found, said)
        headline, instruction = " ".join(said + dismissed[:1]), sentences.instruction(status, decisive.check)
        not_checked = not_checked if checked.status is Status.NORMAL else [checked.headline, *not_checked]
    elif status is Status.NORMAL:
        headline = dismissed[0] if dismissed else _with_nothing_open(found, record, gauge)
    if found.chart and not concerns:
        headline = " ".join([*found.chart.findings, headline])
    if checked.unread and not concerns:
        headline = f"{headline} {checked.unread}"

    held = [
        f"Alert {each.number} is open, though newer analysis does not have it going on: see its notes."
        for each in record
        if each.counts and each.is_held
    ]
    is_wear = [(alerts[place].kind, alerts[place].status) for place in places] == [(Kind.WEAR, status)]
    if found.chart and found.chart.status is status and found.chart.check == PLAN:
        is_wear = all(alerts[place].kind is Kind.WEAR for place in places)
    shifts = {name: shift for place in places for name, shift in alerts[place].shifts.items()}
    forecasts = {
        channel: _agreeing(forecast, is_past_a_limit)
        for own in found.forecasts.values()
        for channel, forecast in own.items()
        if channel in shifts
    }
    entries = [flight.engines[position] for flight in flights] or [EngineFlight(0.0, found.sampled.hours)]
    hours, oil_added = np.array([(own.hours, own.oil_added) for own in entries], float).T
    meter = entries[-1].meter
    return Engine(
        id=f"{aircraft}/{position}",
        aircraft=aircraft,
        position=position,
        status=status,
        headline=headline,
        instruction=instruction,
        alerts=alerts,
        open_places=places,
        unreviewed_places=[place for place in places if record[place].awaits_review],
        is_only_worn=is_wear and status is not Status.IMMEDIATE and not (found.unrepeated or found.sampled.unrepeated),
        is_by_old_exceedance=bool(concerns) and all(concern.status is not status for concern in live),
        deadline=_deadline(found, forecasts, shifts, profile) if live and status is not Status.IMMEDIATE else None,
        hours=round(float(hours[-1] if meter is None else meter), 2),
        position_hours=round(float(hours[-1]), 2),
        hours_are_readings=found.hours_are_readings,
        baseline_from=checked.baseline_from,
        last_checked=checked.last_checked,
        watched=checked.watched,
        not_checked=not_checked,
        notes=[*checked.notes, *held, *dismissed],
        queries=found.queries,
        dropouts={s.channel: count for s, count in monitor.dropouts.items() if s.engine in (position, None)},
        usage=monitor.usage.get(position),
        margin=_margin(found, is_past_a_limit),
        chart=found.chart,
        wear=found.wear,
        forecasts=forecasts,
        oil=None if found.hours_are_readings else oil_consumption(hours, oil_added),
        mechanical=[*found.sampled.series, *recorded_series(position, flights, monitor)],
        flights=flights,
        trends=found.trends,
        tgt_at_power=found.tgt_at_power,
        regimes=[run for flight in flights for run in flight.engines[position].regimes],
        sources=monitor.sources,
        profile=profile,
        has_only_samples=not flights,
        cruise=RecentCruise.of(position, flights, checked, found.queries, monitor),
    )


def as_of(
    today: datetime, engine: Engine, last_flight: datetime, brought: Sequence[AlertOnRecord], profile: Profile
) -> Engine:
    """The engine with what its own monitor can't know. `last_flight` is its last with usable data.

    An alert that it `brought` from its last position still counts, since its new baseline takes that fault for normal.
    """
    days = (today - last_flight) / timedelta(days=1)
    if days > profile.stale_days and not engine.has_only_samples:
        said = f"No usable data for {days:.0f} days, since {last_flight:%Y-%m-%d}."
        if engine.needs_attention:
            engine = replace(engine, stale=True, not_checked=[said, *engine.not_checked])
        else:
            then = {Status.NORMAL: " It was normal then.", Status.LEARNING: " It was still learning then."}
            engine = replace(engine, stale=True, status=Status.UNCHECKED, headline=said + then.get(engine.status, ""))
    if days < -1:
        said = f"Its last flight is dated {last_flight:%Y-%m-%d}, so it can't go stale: {CHECK_DATE}"
        engine = replace(engine, not_checked=[*engine.not_checked, said])
    for each in brought:
        concern = _of_alert(each, profile)
        engine = replace(engine, notes=[*engine.notes, concern.words], is_only_worn=False)
        if concern.status.rank > engine.status.rank:
            instruction = sentences.instruction(concern.status, concern.check)
            engine = replace(engine, status=concern.status, headline=concern.words, instruction=instruction)
            engine = replace(engine, is_by_old_exceedance=False, deadline=None)
    return engine


def _last_flown(found: Examination) -> datetime | None:
    return found.flights[-1].time(found.flights[-1].last_s) if found.flights else None


def _of_alert(record: AlertOnRecord, profile: Profile) -> Concern:
    alert = record.told
    if record.came_from:
        words = f"It came from {record.came_from} with alert {record.number}, which nobody has settled. {alert.summary}"
    elif record.is_held:
        words = f"Alert {record.number} is still open. {alert.summary}"
    else:
        words = sentences.of_alert(alert)
    if alert.confirmed:
        words += f" {sentences.of_confirmation(alert.confirmed, alert, profile)}"
    in_brief = f"Its status is that of {sentences.noun(alert)} at {when(alert.raised)}, which is still open."
    return Concern(alert.status, words, next(iter(alert.checks), sentences.POWER_CHECK), in_brief)


def _of_chart(found: Examination) -> list[Concern]:
    """A failed check counts whatever has become of its alert, until one passes."""
    chart = found.chart
    if chart is None or chart.check is None:
        return []
    words = " ".join(chart.findings)
    return [Concern(chart.status, words, chart.check, words)]


def _left_unsaid(found: Examination, said: list[str]) -> list[str]:
    """Whatever has the headline, it ends with how the engine stands against the maker's chart."""
    chart, margin = found.chart, found.margin
    if chart is None:
        return []
    is_overruled = chart.is_the_limit and margin and margin.margin <= 0 and margin.status is not Status.IMMEDIATE
    unsaid = [finding for finding in chart.findings if not any(finding in words for words in said)]
    return [sentences.BY_THE_CHART, *unsaid] if is_overruled and unsaid else unsaid


def _margin(found: Examination, is_past_a_limit: bool) -> Margin | ChartOnly | None:
    left = found.chart.left if found.chart else None
    if found.margin:
        return replace(found.margin, forecast=_agreeing(found.margin.forecast, is_past_a_limit), chart=left)
    return ChartOnly(left) if found.chart else None


def _of_margin(found: Examination, gauge: Gauge, profile: Profile) -> list[Concern]:
    """A margin counts whatever has become of the alerts that took it."""
    margin, concerns = found.margin, []
    if margin and margin.status is not Status.NORMAL:
        if margin.deviation < 0:
            words, check = f"Gas temperature is {margin.standing}.", sentences.PROBE_CHECK
        else:
            words = sentences.of_margin(margin, gauge, profile).replace("In all, it", "It")
            check = sentences.REPEAT_CHECK if margin.basis is Basis.LAST_CHECK else sentences.POWER_CHECK
            if margin.basis is Basis.LAST_CHECK and found.to_repeat:
                words = f"{found.to_repeat.summary} {words}"
            if check == sentences.POWER_CHECK and found.chart and found.chart.is_the_limit:
                check = PLAN  # it has just had one
        concerns.append(Concern(margin.status, words, check, words))
    if not margin and (hot := found.to_repeat) and hot.rise and hot.rise >= profile.power_assurance.note:
        words = f"{hot.summary} If it is true, it ran {gauge.say_size(hot.rise)} hotter than at its other checks."
        status = Status.IMMEDIATE if hot.rise >= profile.power_assurance.investigate else Status.ACTION
        is_repeat = awaiting_repeat(found.position, found.flights[:-1], found.queries, found.monitor) not in (None, hot)
        words += " So did the check before." * is_repeat
        concerns.append(Concern(status, words, sentences.POWER_CHECK if is_repeat else sentences.REPEAT_CHECK, words))
    if typed := found.unrepeated:
        words = f"The check typed for {when(typed.end(found.position))} was far too hot, though later flights are not."
        concerns.append(Concern(Status.WATCH, words, sentences.REPEAT_CHECK, words))
    return concerns


def _against_limits(found: Examination, alert: Alert, gauge: Gauge, profile: Profile) -> list[str]:
    """What must be said beside the first alert, for its figures to explain the status."""
    margin, wear, said = found.margin, found.wear, []
    if margin and wear:
        is_plain = margin.basis is Basis.MEASURED and margin.status is Status.NORMAL
        if not is_plain or alert.kind is Kind.WEAR or margin.deviation - wear.tgt_at_power >= TOLD_WEAR:
            said.append(sentences.of_margin(margin, gauge, profile))
    own = (each for number, each in found.nearest_limits.items() if found.alerts[number].shifts == alert.shifts)
    nearest, is_held = next(own, None), HELD in alert.caveats
    by_margin = margin is not None and margin.status is Status.IMMEDIATE
    if nearest and alert.status is Status.IMMEDIATE and not by_margin and (is_held or nearest.share >= 1):
        limit = _limit_in_words(nearest.channel, alert.shifts[nearest.channel], found, profile)
        since = ", and has not clearly fallen back" * is_held
        return [f"Counting any wear, it has reached its limit of {limit}{since}.", *said]
    if nearest and nearest.size is alert.status is Status.ACTION and nearest.size_alone is not Status.ACTION:
        said.insert(0, _with_wear(nearest, found, profile))
    return said + [HELD] * is_held


def _with_wear(moved: Moved, found: Examination, profile: Profile) -> str:
    """For a drift that is too small to call for action by itself."""
    assert found.monitor.baseline
    channel, position = moved.channel, found.position
    action, _ = profile.size(channel).amounts(found.monitor.baseline.maps.typical_value(channel, position))
    gauge, way = Gauge.of(channel, position, found.monitor.sources, profile), "up" if moved.in_all > 0 else "down"
    in_all = f"{profile.channels[channel].label} is {way} {gauge.say_size(moved.in_all)} at equal speed"
    return f"With its wear, {in_all}, and {gauge.say_size(action)} calls for a check."


def _limit_in_words(channel: str, shift: float, found: Examination, profile: Profile) -> str:
    assert found.monitor.baseline
    _, size = profile.size(channel).amounts(found.monitor.baseline.maps.typical_value(channel, found.position))
    amount = Gauge.of(channel, found.position, found.monitor.sources, profile).say_size(size)
    return f"{profile.channels[channel].label} {'up' if shift > 0 else 'down'} {amount} at equal speed"


def _still_going(record: AlertOnRecord, found: Examination, is_past_a_limit: bool, profile: Profile) -> str:
    """A dismissal takes away the alert's status, but not the time that it leaves."""
    assert record.dismissed
    what, (by, time) = capital(sentences.noun(record.alert)), (record.dismissed.by, record.dismissed.time)
    said = f"{what} that {by} dismissed on {time:%Y-%m-%d} goes on."
    shifts = record.alert.shifts
    own = next((each for number, each in found.forecasts.items() if found.alerts[number].shifts == shifts), {})
    forecasts = {channel: forecast for channel, forecast in own.items() if channel in shifts}
    if record.alert.status is Status.IMMEDIATE:
        said += " It has reached a limit."
    elif shifts and not is_past_a_limit and (deadline := _deadline(found, forecasts, shifts, profile)):
        said += f" It may reach its limit, {deadline.limit}, in about {sentences.hours(deadline.forecast.hours or 0)}."
    return f"{said} Its alert will reopen if it gets worse."


def _with_nothing_open(found: Examination, record: Sequence[AlertOnRecord], gauge: Gauge) -> str:
    """Only an engine that has neither worn nor drifted since its baseline is called unchanged."""
    wear, since = found.wear, found.coverage.baseline_from
    if wear and wear.tgt_at_power >= max(TOLD_WEAR, 2 * wear.sigma):
        worn = gauge.say_tenths(wear.tgt_at_power)
        cost = f"cost it {worn} since its baseline" if found.chart else f"used {worn} of its margin"
        return f"No open fault. Ordinary wear has {cost}."
    drifts = [each.alert for each in record if each.alert.kind is Kind.TREND]
    if since and drifts and (last := drifts[-1]).raised.hours > since.hours:
        return f"No open fault. A drift {f'ended at {when(last.ended)}' if last.ended else 'was dismissed'}."
    return found.coverage.headline


def _agreeing(forecast: TimeToLimit, is_past_a_limit: bool) -> TimeToLimit:
    """Whether a limit has been reached is for the status to say, and no forecast may say otherwise."""
    hours = forecast.at_least if forecast.hours is None else forecast.hours
    if hours is None or is_past_a_limit == (hours < NOW_HOURS):
        return forecast
    why = "it is already past a limit" if is_past_a_limit else "it is too near its limit to time"
    return TimeToLimit(declined=why, level=forecast.level, limit=forecast.limit)


def _deadline(
    found: Examination, forecasts: dict[str, TimeToLimit], shifts: dict[str, float], profile: Profile
) -> Deadline | None:
    """The limit that it will reach first. The margin is one, if its alerts or its status have to do with that."""
    margin, sources, deadlines = found.margin, found.monitor.sources, []
    is_hot = shifts.get("tgt", 0) > 0
    if chart := found.chart:
        margin = None if chart.is_the_limit and not forecasts else margin  # only a fault is held to the baseline's
        deadlines += [
            Deadline(channel, f"the {profile.channels[channel].label} on the maker's chart", own.forecast)
            for channel, own in chart.margins.items()
            if own.forecast.hours and (is_hot or own.status is not Status.NORMAL)
            if not (margin and channel == "tgt" and margin.margin < own.level)  # which it would reach first
        ]
    if margin and margin.forecast.hours and (is_hot or margin.held_equal in shifts or margin.status is Status.ACTION):
        limit = Gauge.of("tgt", found.position, sources, profile).say_size(profile.power_assurance.investigate)
        held = profile.channels[margin.held_equal].label
        deadlines.append(Deadline("tgt", f"gas temperature up {limit} at equal {held}", margin.forecast))
    at_speed = {channel: forecast for channel, forecast in forecasts.items() if channel != "tgt"}  # the margin's
    at_speed |= {"tgt": found.tgt_at_speed} if found.tgt_at_speed and is_hot else {}
    for channel, forecast in at_speed.items():
        if forecast.hours is not None:
            deadlines.append(Deadline(channel, _limit_in_words(channel, shifts[channel], found, profile), forecast))
    first = min(deadlines, key=lambda deadline: deadline.forecast.hours or 0, default=None)
    return first if first and (first.forecast.hours or 0) >= NOW_HOURS else None
