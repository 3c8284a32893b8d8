"""Findings in words, the same on the terminal and on the pages."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from turbotrend.assessment.deadline import NOW_HOURS
from turbotrend.assessment.results import Engine
from turbotrend.assessment.sentences import MEANINGS as MEANINGS
from turbotrend.assessment.sentences import cause_in_words as cause_in_words
from turbotrend.assessment.sentences import hours as hours
from turbotrend.core.findings import Alert, Kind, Status
from turbotrend.core.mechanical import CHIPS
from turbotrend.core.profile import Profile
from turbotrend.core.wording import capital, listed, lower_first
from turbotrend.core.wording import counted as counted
from turbotrend.core.wording import dated as dated
from turbotrend.core.wording import when as when
from turbotrend.expert.diagnosis.signatures import knowledge_base
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit
from turbotrend.ingest.intake import FileOutcome, Outcome

if TYPE_CHECKING:
    from turbotrend.api.inspect import FileSummary

ADVISORY = "turbotrend is advisory. It replaces neither the maintenance manual nor certified instruments."
SERIOUS_RIVAL = 0.2  # the probability from which a second cause is named too


def percent(probability: float) -> str:
    """A probability in %, but never a certainty that rounding made."""
    return "over 99 %" if probability > 0.99 else "under 1 %" if probability < 0.01 else f"{100 * probability:.0f} %"


def verdict(engines: Sequence[Engine]) -> str:
    """The answer for a whole fleet. It clears nothing that was not checked."""
    statuses, total = Counter(engine.status for engine in engines), len(engines)
    worn = sum(engine.is_only_worn for engine in engines)
    to_plan = f"{'has' if worn == 1 else 'have'} wear to plan for"

    def who(number: int) -> str:
        return "the engine" if total == 1 else f"{number:,} of {total:,} engines"

    if alerted := sum(engine.needs_attention for engine in engines) - worn:
        urgent = statuses[Status.IMMEDIATE]
        first = f"{'' if urgent == alerted else f', {urgent:,}'} before the next flight" if urgent else ""
        more = f"; {worn:,} more {to_plan}" if worn else ""
        return f"{capital(who(alerted))} {'needs' if alerted == 1 else 'need'} attention{first}{more}"
    words = {Status.NORMAL: "normal", Status.UNCHECKED: "not checked", Status.LEARNING: "learning"}
    parts = [f"{counted(statuses[status], 'engine')} {word}" for status, word in words.items() if statuses[status]]
    if worn:
        return f"No open faults: {who(worn)} {to_plan}"
    return f"No open alerts: {listed(parts)}" if parts else "No engines yet"


def age(as_of: datetime | None, engines: Sequence[Engine]) -> str | None:
    """A run over old logs says how the engines stood then, where a store says that they are unchecked today."""
    stale_days = min((engine.profile.stale_days for engine in engines), default=math.inf)
    if as_of is None or (days := (datetime.now() - as_of).days) <= stale_days:
        return None
    return f"This is as of the newest log, {as_of:%Y-%m-%d}. That was {days:,} days ago, and nothing since is checked."


def cause_name(cause: str, profile: Profile) -> str:
    return capital(knowledge_base(profile).label(cause))


def likeliest(alert: Alert, profile: Profile) -> str | None:
    """The first cause of a trend or of wear, and its second where that is a serious rival."""
    if alert.confirmed:
        return f"{capital(cause_in_words(alert.confirmed.cause, alert, profile))} (confirmed)"
    if alert.kind not in (Kind.TREND, Kind.WEAR) or not alert.causes:
        return None
    rivals = [alert.causes[0], *(cause for cause in alert.causes[1:2] if cause.probability >= SERIOUS_RIVAL)]
    return capital(", or ".join(f"{knowledge_base(profile).label(c.name)} ({percent(c.probability)})" for c in rivals))


def title(alert: Alert, profile: Profile) -> str:
    if alert.of_chart and not alert.confirmed:
        return "Failed power check"
    if alert.channels == [CHIPS] and not alert.confirmed:
        return "Chip finding"
    if alert.kind is Kind.WEAR:
        part = likeliest(alert, profile)
        return f"Wear: {lower_first(part)}" if part else "Wear"
    label = capital(profile.channels[alert.channels[0]].label)
    return likeliest(alert, profile) or f"{label} {'sensor fault' if alert.kind is Kind.SENSOR else alert.kind}"


def since(alert: Alert) -> str:
    """When an alert began. Wear has no onset, so it is dated by when it was raised."""
    return when(alert.raised if alert.kind is Kind.WEAR else alert.onset)


def time_left(forecast: TimeToLimit, brief: bool = False) -> str:
    if forecast.hours is None or forecast.low is None or forecast.high is None:
        return f"{lower_bound(forecast)}: {forecast.declined}"
    if forecast.hours < NOW_HOURS:
        return "Reached" if forecast.high < NOW_HOURS else "About now"
    median = hours(forecast.hours)
    return f"{median} ({span(forecast)})" if brief else f"About {median} (90 % range: {span(forecast)})"


def lower_bound(forecast: TimeToLimit) -> str:
    """What can be said of a forecast that was declined."""
    return f"At least {hours(forecast.at_least)}" if forecast.at_least else "No forecast"


def span(forecast: TimeToLimit) -> str:
    return f"{hours(forecast.low or 0).removesuffix(' h')}–{hours(forecast.high or 0)}"


def hours_name(engine: Engine) -> str:
    """What to call the hours on its charts. They differ from its meter's once another engine or meter is fitted."""
    return "engine hours" if abs(engine.hours - engine.position_hours) < 1 else "hours at this position"


def running_time(engine: Engine) -> str:
    return counted(round(engine.hours), "reading") if engine.hours_are_readings else f"{engine.hours:,.1f} h"


def latest_samples(engine: Engine) -> str:
    """A sentence for each date. A mere trace of a metal is left out."""
    by_date: dict[str, list[str]] = {}
    sampled = [each for each in engine.mechanical if not each.recorded]
    for series in [each for each in sampled if not each.is_a_trace] or sampled[:1]:
        label = series.gauge.label.lower().removesuffix(" in the oil")
        by_date.setdefault(f"{series.latest.time:%Y-%m-%d}", []).append(f"{label} {series.say(series.latest)}")
    return " ".join(f"{capital(', '.join(said))}, on {date}." for date, said in by_date.items())


def not_checked(engines: Sequence[Engine]) -> dict[str, str]:
    """Each thing that could not be checked, and on which engines."""
    gaps: dict[str, list[str]] = {}
    for engine in engines:
        for gap in engine.not_checked:
            gaps.setdefault(gap, []).append(engine.id)
    return {gap: "All engines" if len(ids) == len(engines) > 1 else first_few(ids) for gap, ids in gaps.items()}


def first_few(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def file_counts(files: Sequence["FileOutcome | FileSummary"]) -> str:
    found = Counter(file.outcome for file in files)
    if not found:
        return "No files"
    if len(found) == 1:
        return f"{counted(len(files), 'file')} {files[0].outcome}"
    return f"{counted(len(files), 'file')}: " + ", ".join(f"{found[each]:,} {each}" for each in Outcome if found[each])
