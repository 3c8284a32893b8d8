"""The reasons why an engine needs attention: its open alerts, its margins and its latest samples."""

from collections.abc import Sequence
from typing import NamedTuple

from turbotrend.assessment import sentences
from turbotrend.assessment.alerts import is_old_exceedance, urgency
from turbotrend.assessment.chart_standing import WASH_OR_SHOP
from turbotrend.assessment.examination import Examination
from turbotrend.assessment.margins import Basis
from turbotrend.assessment.queries import awaiting_repeat
from turbotrend.assessment.reviews import AlertOnRecord
from turbotrend.core.findings import Alert, Status
from turbotrend.core.profile import Profile
from turbotrend.core.wording import when


class Concern(NamedTuple):
    """One reason why an engine needs attention."""

    status: Status
    words: str
    check: str  # the first thing to do about it
    in_brief: str  # for when another concern has the headline
    alert: Alert | None = None  # unless it is a margin or a sample


class Concerns(NamedTuple):
    """All of one engine's. What is going on now comes before the exceedances of long ago, whatever their status."""

    open_places: list[int]  # in the engine's record, of the alerts that count; in that same order
    current: list[Concern]  # the most urgent first
    old_exceedances: list[Concern]

    @property
    def in_order(self) -> list[Concern]:
        return [*self.current, *self.old_exceedances]

    @property
    def is_past_a_limit(self) -> bool:
        return bool(self.current) and self.current[0].status is Status.IMMEDIATE


def concerns_of(examined: Examination, record: Sequence[AlertOnRecord]) -> Concerns:
    profile = examined.profile
    counting = [place for place, each in enumerate(record) if each.counts]
    counting.sort(key=lambda place: urgency(record[place].alert), reverse=True)
    last_flown = examined.last_flown
    is_old = {place: is_old_exceedance(record[place].alert, last_flown, profile) for place in counting}
    recent = [place for place in counting if not is_old[place]]
    old = [place for place in counting if is_old[place]]
    current = [
        *(concern_of_alert(record[place], profile) for place in recent),
        *_of_chart(examined),
        *_of_margin(examined),
        *_of_hot_checks(examined),
        *(Concern(Status.WATCH, words, check, words) for words, check in examined.sampled.unrepeated),
    ]
    current.sort(key=lambda concern: -concern.status.rank)
    return Concerns([*recent, *old], current, [concern_of_alert(record[place], profile) for place in old])


def concern_of_alert(record: AlertOnRecord, profile: Profile) -> Concern:
    alert = record.as_reviewed
    if record.came_from:
        words = f"It came from {record.came_from} with alert {record.number}, which nobody has settled. {alert.summary}"
    elif record.is_held:
        words = f"Alert {record.number} is still open. {alert.summary}"
    else:
        words = sentences.of_alert(alert)
    if alert.confirmed:
        words += f" {sentences.of_confirmation(alert.confirmed, alert, profile)}"
    in_brief = f"Its status is that of {sentences.noun(alert)} at {when(alert.raised)}, which is still open."
    return Concern(alert.status, words, next(iter(alert.checks), sentences.POWER_CHECK), in_brief, alert)


def _of_chart(examined: Examination) -> list[Concern]:
    """A failed check counts whatever has become of its alert, until one passes."""
    chart = examined.chart
    if chart is None or chart.check is None:
        return []
    words = " ".join(chart.findings)
    return [Concern(chart.status, words, chart.check, words)]


def _of_margin(examined: Examination) -> list[Concern]:
    """A margin counts whatever has become of the alerts that took it."""
    margin = examined.margin
    if margin is None or margin.status is Status.NORMAL:
        return []
    if margin.deviation < 0:
        words = f"Gas temperature is {margin.standing}."
        return [Concern(margin.status, words, sentences.PROBE_CHECK, words)]
    words = sentences.of_margin(margin, examined.gauge("tgt"), examined.profile).replace("In all, it", "It")
    if margin.basis is Basis.LAST_CHECK:
        check = sentences.REPEAT_CHECK
        if examined.hot_query:
            words = f"{examined.hot_query.summary} {words}"
    elif examined.chart and examined.chart.is_the_limit:  # it has just had a power check
        check = WASH_OR_SHOP
    else:
        check = sentences.POWER_CHECK
    return [Concern(margin.status, words, check, words)]


def _of_hot_checks(examined: Examination) -> list[Concern]:
    """A typed check that was far too hot, where the margin does not already rest on it."""
    thresholds, hot, concerns = examined.profile.power_assurance, examined.hot_query, []
    if not examined.margin and hot and hot.rise and hot.rise >= thresholds.note:
        rise = examined.gauge("tgt").say_size(hot.rise)
        words = f"{hot.summary} If it is true, it ran {rise} hotter than at its other checks."
        status = Status.IMMEDIATE if hot.rise >= thresholds.investigate else Status.ACTION
        check = sentences.REPEAT_CHECK
        before = awaiting_repeat(examined.position, examined.flights[:-1], examined.queries, examined.monitor)
        if before not in (None, hot):
            words, check = f"{words} So did the check before.", sentences.POWER_CHECK
        concerns.append(Concern(status, words, check, words))
    if typed := examined.hot_typed_check:
        time = when(typed.end(examined.position))
        words = f"The check typed for {time} was far too hot, though later flights are not."
        concerns.append(Concern(Status.WATCH, words, sentences.REPEAT_CHECK, words))
    return concerns
