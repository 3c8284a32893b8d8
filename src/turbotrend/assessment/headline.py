"""An engine's headline: why it has its status, in a few sentences."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from turbotrend.assessment import sentences
from turbotrend.assessment.alerts import STATUS_IS_HELD, ChannelMove, urgency
from turbotrend.assessment.concerns import Concern, Concerns
from turbotrend.assessment.deadline import first_deadline
from turbotrend.assessment.examination import Examination
from turbotrend.assessment.margins import Basis
from turbotrend.assessment.reviews import AlertOnRecord
from turbotrend.core.findings import Alert, Kind, Status
from turbotrend.core.wording import capital, when
from turbotrend.monitor.alerts import AlertId

T = TypeVar("T")

NOTABLE_RISE = 3.0  # °C: a rise of gas temperature, by wear or by a fault, is mentioned from this size
SURE_SIGMAS = 2.0  # wear must also be this clear


def headline_of_concerns(examined: Examination, concerns: Concerns, decisive: Concern, dismissed: list[str]) -> str:
    """For an engine that needs attention. `decisive` is the concern that sets its status, which may not be the first.

    `dismissed` are the remarks of `dismissed_but_going_on`.
    """
    first = concerns.in_order[0]
    said = [first.words]
    if concerns.current and first.alert and not (first.alert.mechanical or first.alert.of_chart):
        said += _against_limits(examined, first.alert)
    if decisive is not first:
        said.append(decisive.in_brief)
    said += _against_chart(examined, said)
    return " ".join(said + dismissed[:1])


def headline_with_no_concern(examined: Examination, record: Sequence[AlertOnRecord], dismissed: list[str]) -> str:
    coverage = examined.coverage
    headline = coverage.headline
    if coverage.status is Status.NORMAL:
        headline = dismissed[0] if dismissed else _past_change(examined, record) or headline
    findings = examined.chart.findings if examined.chart else []
    return " ".join(filter(None, [*findings, headline, coverage.unread]))


def dismissed_but_going_on(examined: Examination, record: Sequence[AlertOnRecord], is_past_a_limit: bool) -> list[str]:
    """A remark on each such alert, the most urgent first. A dismissal takes its status away, but not its forecast."""
    going_on = sorted((each for each in record if each.goes_on), key=lambda each: urgency(each.alert), reverse=True)
    return [_of_dismissed(examined, each, is_past_a_limit) for each in going_on]


def _of_dismissed(examined: Examination, record: AlertOnRecord, is_past_a_limit: bool) -> str:
    assert record.dismissed
    what, dismissal, shifts = capital(sentences.noun(record.alert)), record.dismissed, record.alert.shifts
    said = f"{what} that {dismissal.by} dismissed on {dismissal.time:%Y-%m-%d} goes on."
    by_channel = _of_same_trend(examined, examined.forecasts, record.alert) or {}
    forecasts = {channel: forecast for channel, forecast in by_channel.items() if channel in shifts}
    if record.alert.status is Status.IMMEDIATE:
        said += " It has reached a limit."
    elif shifts and not is_past_a_limit and (deadline := first_deadline(examined, forecasts, shifts)):
        said += f" It may reach its limit, {deadline.limit}, in about {sentences.hours(deadline.forecast.hours or 0)}."
    return f"{said} Its alert will reopen if it gets worse."


def _of_same_trend(examined: Examination, by_id: Mapping[AlertId, T], alert: Alert) -> T | None:
    """An alert on record has no id of the monitor's, so it is known by its shifts."""
    return next((each for number, each in by_id.items() if examined.alerts[number].shifts == alert.shifts), None)


def _against_chart(examined: Examination, said: list[str]) -> list[str]:
    """How the engine stands against the maker's chart, so far as that has not been `said` already."""
    chart, margin = examined.chart, examined.margin
    if chart is None:
        return []
    is_overruled = chart.is_the_limit and margin and margin.margin <= 0 and margin.status is not Status.IMMEDIATE
    unsaid = [finding for finding in chart.findings if not any(finding in words for words in said)]
    return [sentences.BY_THE_CHART, *unsaid] if is_overruled and unsaid else unsaid


def _against_limits(examined: Examination, alert: Alert) -> list[str]:
    """What must be said beside the first alert, for its figures to explain the status."""
    margin, wear, said = examined.margin, examined.wear, []
    if margin and wear:
        is_plain = margin.basis is Basis.MEASURED and margin.status is Status.NORMAL
        if not is_plain or alert.kind is Kind.WEAR or margin.deviation - wear.tgt_at_power >= NOTABLE_RISE:
            said.append(sentences.of_margin(margin, examined.gauge("tgt"), examined.profile))
    move = _of_same_trend(examined, examined.largest_moves, alert)
    is_held = STATUS_IS_HELD in alert.caveats
    is_by_margin = margin is not None and margin.status is Status.IMMEDIATE
    if move and alert.status is Status.IMMEDIATE and not is_by_margin and (is_held or move.share >= 1):
        limit = examined.limit_in_words(move.channel, alert.shifts[move.channel])
        since = ", and has not clearly fallen back" if is_held else ""
        return [f"Counting any wear, it has reached its limit of {limit}{since}.", *said]
    if move and move.size is alert.status is Status.ACTION and move.size_alone is not Status.ACTION:
        said.insert(0, _with_wear(examined, move))
    return [*said, STATUS_IS_HELD] if is_held else said


def _with_wear(examined: Examination, move: ChannelMove) -> str:
    """For a drift that is too small to call for action by itself."""
    gauge, label = examined.gauge(move.channel), examined.profile.channels[move.channel].label
    moved = f"{'up' if move.with_wear > 0 else 'down'} {gauge.say_size(move.with_wear)}"
    action = gauge.say_size(examined.size_amounts(move.channel).action)
    return f"With its wear, {label} is {moved} at equal speed, and {action} calls for a check."


def _past_change(examined: Examination, record: Sequence[AlertOnRecord]) -> str | None:
    """None if the engine has neither worn nor drifted since its baseline. Only then is it called unchanged."""
    wear, since = examined.wear, examined.coverage.baseline_from
    if wear and wear.tgt_at_power >= max(NOTABLE_RISE, SURE_SIGMAS * wear.sigma):
        worn = examined.gauge("tgt").say_tenths(wear.tgt_at_power)
        cost = f"cost it {worn} since its baseline" if examined.chart else f"used {worn} of its margin"
        return f"No open fault. Ordinary wear has {cost}."
    drifts = [each.alert for each in record if each.alert.kind is Kind.TREND]
    if since and drifts and (last := drifts[-1]).raised.hours > since.hours:
        return f"No open fault. A drift {f'ended at {when(last.ended)}' if last.ended else 'was dismissed'}."
    return None
