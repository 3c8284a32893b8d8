"""The sentences of a verdict, in the units of the user's logs."""

from turbotrend.assessment.margins import Basis, Margin
from turbotrend.core.findings import Alert, Confirmation, Kind, Status
from turbotrend.core.gauge import Gauge
from turbotrend.core.knowledge import SENSOR
from turbotrend.core.mechanical import CHIPS
from turbotrend.core.profile import Profile
from turbotrend.core.wording import lower_first, when
from turbotrend.expert.diagnosis.signatures import knowledge_base

MEANINGS = {
    Status.IMMEDIATE: "Check before the next flight",
    Status.ACTION: "Check at the next maintenance",
    Status.WATCH: "Keep an eye on it",
    Status.UNCHECKED: "No usable data of late",
    Status.NORMAL: "No fault, and wear within its margin",
    Status.LEARNING: "Not yet checked for trends",
}
NOUNS = {Kind.TREND: "a drift", Kind.WEAR: "wear", Kind.SENSOR: "a sensor fault", Kind.EXCEEDANCE: "an exceedance"}
REPEAT_CHECK = "Repeat the power check. If the entry was mistyped, correct it."
POWER_CHECK = "Do a power check against the maker's chart."
LITTLE_LEFT = "That is little."
BY_THE_CHART = "For ordinary wear, the maker's chart is the limit."
PROBE_CHECK = "Test the gas temperature probe and its indicator."
_WHEN = {
    Status.IMMEDIATE: "Before the next flight",
    Status.ACTION: "At the next maintenance",
    Status.WATCH: "When there is time",
}


def instruction(status: Status, check: str) -> str:
    """When, and what. `check` is a sentence."""
    is_word = check[1:2].islower() or check[1:2] == " "  # and not an abbreviation, as in a profile's "FCU: ..."
    return f"{_WHEN[status]}: {lower_first(check) if is_word else check}"


def noun(alert: Alert) -> str:
    if alert.channels == [CHIPS]:
        return "a chip finding"
    return "a failed power check" if alert.of_chart else NOUNS[alert.kind]


def of_alert(alert: Alert) -> str:
    since = when(alert.onset)
    if alert.mechanical:
        opening = "It began" if alert.kind is Kind.TREND else "That was"
        return f"{alert.summary} {opening} {'on ' if alert.onset.time else ''}{since}."
    if alert.kind is Kind.TREND:
        return f"Drifting since {since}. {alert.summary}"
    if alert.kind is Kind.WEAR or alert.of_chart:
        return alert.summary
    return f"{alert.summary} It began {'' if alert.onset.time is None else 'on '}{since}."


def cause_in_words(cause: str, alert: Alert, profile: Profile) -> str:
    """The knowledge base calls a sensor drifting, which is true only behind a trend."""
    channel = profile.channels.get(cause.removeprefix(SENSOR)) if cause.startswith(SENSOR) else None
    if channel and alert.kind is not Kind.TREND:
        return f"a faulty {channel.label} sensor"
    return knowledge_base(profile).label(cause)


def of_confirmation(found: Confirmation, alert: Alert, profile: Profile) -> str:
    return f"Found: {cause_in_words(found.cause, alert, profile)}, by {found.by} on {found.time:%Y-%m-%d}."


def hours(amount: float) -> str:
    return f"{amount:,.0f} h" if amount >= 9.95 else f"{amount:.1f} h"


def of_margin(margin: Margin, gauge: Gauge, profile: Profile) -> str:
    """It gives what is left, and not the rise again, so that one rise has one figure."""
    whole = gauge.say_size(profile.power_assurance.investigate)
    over_baseline = " over its baseline," if profile.power_assurance.chart else ""
    its_margin = f"its {whole} margin{over_baseline} at equal {profile.channels[margin.held_equal].label}"
    if margin.deviation < 0:
        state = f"it has all of {its_margin}, and {gauge.say_tenths(-margin.deviation)} more"
    elif margin.margin > 0:
        state = f"it has {gauge.say_tenths(margin.margin)} left of {its_margin}"
    else:
        state = f"it has used up {its_margin}"
        if margin.margin < 0:
            state += f", and {gauge.say_tenths(-margin.margin)} more"
    opening = {
        Basis.MEASURED: "In all,",
        Basis.SUSPECT: "If the reading is true,",
        Basis.ESTIMATED: "By an estimate from the other sensors,",
        Basis.LAST_CHECK: "By the last check alone,",
    }
    return f"{opening[margin.basis]} {state}."
