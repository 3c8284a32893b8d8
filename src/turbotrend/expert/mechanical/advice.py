"""A mechanical alert's sentences and checks, in the units of the user's table."""

from collections.abc import Iterable, Mapping
from functools import cache

from turbotrend.core.findings import Cause
from turbotrend.core.gauge import Gauge
from turbotrend.core.log import Source
from turbotrend.core.mechanical import CHIPS, MEASURES, METALS, RATE, RUN_DOWN_TIME, START_PEAK, START_TIME
from turbotrend.core.numbers import to_figures
from turbotrend.core.profile import Profile
from turbotrend.core.wording import capital, lower_first
from turbotrend.expert.mechanical.causes import known_causes
from turbotrend.expert.mechanical.excursions import Excursion

OIL, STARTS, VIBRATION = "oil", "starts", "vibration"
REPEAT = {
    OIL: "Take another oil sample, without waiting for the next that is due.",
    STARTS: "Time the next start, and note its peak.",
    RUN_DOWN_TIME: "Time the next run-down, and listen to it.",
    VIBRATION: "Repeat the vibration survey.",
    CHIPS: "Inspect the chip detectors again after a ground run.",
}
ASK = {family: f"Check the entry. If it is right, {lower_first(check)}" for family, check in REPEAT.items()}
IDENTIFY = "Inspect the oil filter too, have the debris identified, and judge it by the maintenance manual."
MOST_CAUSES_CHECKED = 3
WORTH_A_CHECK = 0.1  # the least probability of a cause whose check is asked for
LEAST_RATE = 5e-4  # ppm an hour: a metal that comes in more slowly holds level


@cache
def family_of(measure: str) -> str:
    """The measures of one family are taken together, and share an alert."""
    if measure.removesuffix(RATE) in METALS:
        return OIL
    if measure in (START_TIME, START_PEAK):
        return STARTS
    return measure if measure in (RUN_DOWN_TIME, CHIPS) else VIBRATION


def gauge_of(measure: str, sources: Mapping[str, Source]) -> Gauge:
    known = MEASURES[measure]
    return Gauge.showing(sources.get(measure) or Source("", known.unit), capital(known.label))


def roughly(value: float, gauge: Gauge) -> str:
    return gauge.say_exactly(value, 3 if gauge.value(value) >= 100 else 2)


def summary(measure: str, found: Excursion, gauge: Gauge) -> str:
    value, expected = gauge.say_exactly(found.value, 3), roughly(found.expected, gauge)
    if measure not in METALS:
        noun = {RUN_DOWN_TIME: "run-downs", START_TIME: "starts", START_PEAK: "starts"}.get(measure, "surveys")
        way = "up" if found.value > found.expected else "down"
        return (
            f"{gauge.label} is {way} to {value} from a usual {expected}, and has been off for {found.samples} {noun}."
        )
    said = (
        f"{gauge.label} is up to {value}, where {expected} was expected, and has been high in {found.samples} samples."
    )
    if found.rate is None or found.usual_rate is None:
        return said
    usual = (
        f"against a usual {_rate(found.usual_rate)}"
        if found.usual_rate >= LEAST_RATE
        else "where it used to hold level"
    )
    return f"{said} It has come in at {_rate(found.rate)} an hour, {usual}."


def _rate(ppm_an_hour: float) -> str:
    return f"{to_figures(ppm_an_hour, 2):g} ppm"


def checks_for(causes: Iterable[Cause], family: str, profile: Profile) -> list[str]:
    known = known_causes(profile)
    checks = [
        known[cause.name].check for cause in causes if cause.name in known and cause.probability >= WORTH_A_CHECK
    ][:MOST_CAUSES_CHECKED]
    if family == OIL and not checks:
        checks = ["Inspect the chip detectors and the oil filter."]
    return list(dict.fromkeys([*checks, REPEAT[family]]))
