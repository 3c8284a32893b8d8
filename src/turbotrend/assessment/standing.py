"""The verdict. From a monitor's view, the reviews and the date: each engine's status, figures and sentences.

`standing` is the whole of it. A store takes its three steps apart, since it writes the alerts down after `examine`,
and keeps what `verdict` gives until somebody asks how the engine stands `as_of` some day.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from turbotrend.assessment import sentences
from turbotrend.assessment.chart_standing import WASH_OR_SHOP
from turbotrend.assessment.concerns import concern_of_alert, concerns_of
from turbotrend.assessment.cruise import RecentCruise
from turbotrend.assessment.deadline import agreeing_with_status, first_deadline
from turbotrend.assessment.examination import Examination, examine
from turbotrend.assessment.headline import dismissed_but_going_on, headline_of_concerns, headline_with_no_concern
from turbotrend.assessment.margins import ChartOnly, Margin
from turbotrend.assessment.mechanical import examine_samples, with_noted_chips
from turbotrend.assessment.results import Engine
from turbotrend.assessment.reviews import AlertOnRecord
from turbotrend.assessment.sample_watch import FlightHours
from turbotrend.assessment.series import recorded_series
from turbotrend.assessment.unreviewed import unreviewed
from turbotrend.core.findings import Alert, Kind, Status, worst
from turbotrend.core.maintenance import Maintenance
from turbotrend.core.mechanical import Sample
from turbotrend.core.profile import Profile
from turbotrend.expert.prognosis.oil import oil_consumption
from turbotrend.monitor.alerts import AlertId
from turbotrend.monitor.logbook import EngineFlight
from turbotrend.monitor.view import MonitorView

CHECK_DATE = "check the recorder's clock, or the date that was typed."


def standing(
    aircraft: str,
    monitor: MonitorView,
    profile: Profile,
    today: datetime | None = None,
    samples: Sequence[Sample] = (),
    work: Sequence[Maintenance] = (),
) -> list[Engine]:
    """An aircraft's engines, where nobody has reviewed anything. The monitor has had the `work` already."""
    alerts, engines = monitor.alerts_now(), []
    flown = {position for flight in monitor.flights for position in flight.engines}
    samples = with_noted_chips(samples, work, flown)
    for position in sorted(flown | {each.position for each in samples if each.position}):
        examined = examine(position, alerts, monitor, profile)
        if samples:
            flight_hours = FlightHours.of(position, examined.flights, has_hours=not examined.hours_are_readings)
            examined = examined.with_samples(examine_samples(position, samples, work, flight_hours, profile))
        record = [unreviewed(alert, work, examined.last_flown, profile) for alert in examined.alerts.values()]
        engine = verdict(aircraft, examined, record, profile)
        latest = engine.last_checked.time if engine.last_checked else examined.last_flown
        engines.append(as_of(today, engine, latest, [], profile) if today and latest else engine)
    return engines


def open_alerts(monitor: MonitorView, profile: Profile) -> dict[AlertId, Alert]:
    """For a stream, which tells of alerts and not of engines. Each has the status that `standing` gives it."""
    alerts = {number: alert for number, alert in monitor.alerts_now().items() if alert.ended is None}
    for position in {alert.engine for alert in alerts.values() if alert.kind in (Kind.TREND, Kind.WEAR)}:
        alerts |= examine(position, alerts, monitor, profile).alerts
    return alerts


def verdict(aircraft: str, examined: Examination, record: Sequence[AlertOnRecord], profile: Profile) -> Engine:
    """`record` has the engine's alerts in the order raised. It may hold some that the monitor no longer has."""
    position, monitor, flights, coverage = examined.position, examined.monitor, examined.flights, examined.coverage
    alerts = [each.as_reviewed for each in record]
    concerns = concerns_of(examined, record)
    status = worst([coverage.status, *(concern.status for concern in concerns.in_order)])

    dismissed = dismissed_but_going_on(examined, record, concerns.is_past_a_limit)
    instruction, not_checked = None, coverage.not_checked
    if concerns.in_order:
        decisive = next(concern for concern in concerns.in_order if concern.status is status)
        headline = headline_of_concerns(examined, concerns, decisive, dismissed)
        instruction = sentences.instruction(status, decisive.check)
        if coverage.status is not Status.NORMAL:
            not_checked = [coverage.headline, *not_checked]
    else:
        headline = headline_with_no_concern(examined, record, dismissed)
    held = [
        f"Alert {each.number} is open, though newer analysis no longer finds it: see its notes."
        for each in record
        if each.counts and each.is_held
    ]

    counting = [alerts[place] for place in concerns.open_places]
    shifts = {name: shift for alert in counting for name, shift in alert.shifts.items()}
    forecasts = {
        channel: agreeing_with_status(forecast, concerns.is_past_a_limit)
        for by_channel in examined.forecasts.values()
        for channel, forecast in by_channel.items()
        if channel in shifts
    }
    has_deadline = bool(concerns.current) and status is not Status.IMMEDIATE
    entries = [flight.engines[position] for flight in flights] or [EngineFlight(0.0, examined.sampled.hours)]
    hours, oil_added = np.array([(entry.hours, entry.oil_added) for entry in entries], float).T
    meter = entries[-1].meter
    return Engine(
        id=f"{aircraft}/{position}",
        aircraft=aircraft,
        position=position,
        status=status,
        headline=headline,
        instruction=instruction,
        alerts=alerts,
        open_places=concerns.open_places,
        unreviewed_places=[place for place in concerns.open_places if record[place].awaits_review],
        is_only_worn=_is_only_worn(examined, counting, status),
        is_by_old_exceedance=bool(concerns.in_order) and all(each.status is not status for each in concerns.current),
        deadline=first_deadline(examined, forecasts, shifts) if has_deadline else None,
        hours=round(float(hours[-1] if meter is None else meter), 2),
        position_hours=round(float(hours[-1]), 2),
        hours_are_readings=examined.hours_are_readings,
        baseline_from=coverage.baseline_from,
        last_checked=coverage.last_checked,
        watched=coverage.watched,
        not_checked=not_checked,
        notes=[*coverage.notes, *held, *dismissed],
        queries=examined.queries,
        dropouts={
            signal.channel: count for signal, count in monitor.dropouts.items() if signal.engine in (position, None)
        },
        usage=monitor.usage.get(position),
        margin=_margin(examined, concerns.is_past_a_limit),
        chart=examined.chart,
        wear=examined.wear,
        forecasts=forecasts,
        oil=None if examined.hours_are_readings else oil_consumption(hours, oil_added),
        mechanical=[*examined.sampled.series, *recorded_series(position, flights, monitor)],
        flights=flights,
        trends=examined.trends,
        tgt_at_power=examined.tgt_at_power,
        regimes=[run for flight in flights for run in flight.engines[position].regimes],
        sources=monitor.sources,
        profile=profile,
        has_only_samples=not flights,
        cruise=RecentCruise.of(position, flights, coverage, examined.queries, monitor),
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
            status_then = {Status.NORMAL: " It was normal then.", Status.LEARNING: " It was still learning then."}
            engine = replace(
                engine, stale=True, status=Status.UNCHECKED, headline=said + status_then.get(engine.status, "")
            )
    if days < -1:
        said = f"Its last flight is dated {last_flight:%Y-%m-%d}, which is in the future: {CHECK_DATE}"
        engine = replace(engine, not_checked=[*engine.not_checked, said])
    for each in brought:
        concern = concern_of_alert(each, profile)
        engine = replace(engine, notes=[*engine.notes, concern.words], is_only_worn=False)
        if concern.status.rank > engine.status.rank:
            instruction = sentences.instruction(concern.status, concern.check)
            engine = replace(engine, status=concern.status, headline=concern.words, instruction=instruction)
            engine = replace(engine, is_by_old_exceedance=False, deadline=None)
    return engine


def _is_only_worn(examined: Examination, counting: list[Alert], status: Status) -> bool:
    """Whether ordinary wear alone gives it its status, so that all it needs is planning."""
    if status is Status.IMMEDIATE or examined.hot_typed_check or examined.sampled.unrepeated:
        return False
    chart = examined.chart
    if chart and chart.status is status and chart.check == WASH_OR_SHOP:
        return all(alert.kind is Kind.WEAR for alert in counting)
    return [(alert.kind, alert.status) for alert in counting] == [(Kind.WEAR, status)]


def _margin(examined: Examination, is_past_a_limit: bool) -> Margin | ChartOnly | None:
    left = examined.chart.left if examined.chart else None
    if examined.margin:
        return replace(
            examined.margin, forecast=agreeing_with_status(examined.margin.forecast, is_past_a_limit), chart=left
        )
    return ChartOnly(left) if examined.chart else None
