"""A diagnosis in words: what moved, what to check, and what can't be told."""

from collections.abc import Collection, Mapping, Sequence

from turbotrend.core.findings import Cause
from turbotrend.core.gauge import Gauge
from turbotrend.core.knowledge import SENSOR, UNKNOWN, Check, Rule
from turbotrend.core.log import Source
from turbotrend.core.numbers import to_figures
from turbotrend.core.wording import capital, degrees, listed
from turbotrend.expert.diagnosis.sensitivities import MODELLED
from turbotrend.expert.diagnosis.signatures import KnowledgeBase
from turbotrend.expert.diagnosis.symptoms import Symptom

LEADING = 0.8  # a cause this likely is looked for first, whatever that costs
CANDIDATE = 0.08  # a cause this likely is worth a check
FITS = 0.1  # a cause this likely by its signature is not ruled out by the shifts
SENSOR_CHECK_MINUTES, INSPECTION_MINUTES = 35, 60
MOST_CHECKS = 4
SHIFT_FIGURES = 3  # significant ones, in a summary and in an alert's `shifts` alike
MOVED_SIGMAS, MOVED_SHARE = 2.5, 0.15  # a channel has moved if by so many σ, and by this share of the clearest shift
LEAST_DEGREES, LEAST_PERCENT = 3.0, 0.3  # a smaller shift is not worth a figure


def moved_channels(symptoms: Mapping[str, Symptom]) -> list[str]:
    """The channels that have clearly moved, the largest shift first; failing any, the one that is nearest to it."""
    clearest = max(symptoms, key=lambda name: abs(symptoms[name].shift) / symptoms[name].sd)
    least = MOVED_SHARE * abs(symptoms[clearest].shift)
    moved = [
        name for name, one in symptoms.items() if name == clearest or abs(one.shift) > max(MOVED_SIGMAS * one.sd, least)
    ]
    return sorted(moved, key=lambda name: -abs(symptoms[name].shift))


def describe_shifts(base: KnowledgeBase, moved: Mapping[str, Symptom], sources: Mapping[str, Source]) -> str:
    """Such as "Gas temperature is up 18 °C and fuel flow up 12 kg/h (4.1 %)". With no log, a share stands alone.

    No figure is given that is too small for a gauge to show.
    """
    phrases: list[str] = []
    for name, (shift, _, scale, expected) in moved.items():
        size, source = to_figures(abs(shift) * scale, SHIFT_FIGURES), sources.get(name)
        if size < (LEAST_DEGREES if base.in_degrees(name) else LEAST_PERCENT * abs(expected) / 100):
            continue
        if base.in_degrees(name):
            limits = base.profile.size(name).amounts(expected)
            rounds_up_to_one = any(limit - 0.5 <= size < limit for limit in limits)
            gauge = Gauge.showing(source or Source("", "°C"))
            amount = gauge.say_change(size, signed=False, decimals=1) if rounds_up_to_one else degrees(size, source)
        else:
            share = f"{100 * size / abs(expected):.1f} %"
            amount = f"{Gauge.showing(source).say_size(size)} ({share})" if source else share
        verb = "" if phrases else "is "
        phrases.append(f"{base.profile.channels[name].label} {verb}{'up' if shift > 0 else 'down'} {amount}")
    if phrases:
        return capital(listed(phrases))
    name, largest = next(iter(moved.items()))
    least = degrees(LEAST_DEGREES, sources.get(name)) if base.in_degrees(name) else f"{LEAST_PERCENT} %"
    way = "up" if largest.shift > 0 else "down"
    return capital(f"{base.profile.channels[name].label} has edged {way}, by under {least} so far,")


def describe_rule(base: KnowledgeBase, name: str, rule: Rule) -> str:
    if rule.say and name not in base.profile.rules:
        return rule.say
    terms = listed([f"{base.profile.channels[channel].label} is {term}" for channel, term in rule.when.items()])
    side = "for" if rule.certainty > 0 else "against"
    verdict = f", which speaks {side} {base.label(rule.then)}" if rule.then else ""
    return f"The profile's rule {name} applies: {terms.replace('far_', 'far ')}{verdict}. {rule.say or ''}".strip()


def plan_checks(base: KnowledgeBase, causes: Sequence[Cause], on_siblings: Collection[str] = ()) -> list[str]:
    """Checks that cover the likely causes. Each is the cheapest that splits those still in question.

    `on_siblings` are the channels that another engine of the aircraft has too.
    """
    open_causes = {cause.name for cause in causes if cause.probability >= CANDIDATE or cause is causes[0]}
    checks = list(base.knowledge.checks.values())
    checks += [_general_check(base, name) for name in sorted(open_causes - {n for c in checks for n in c.finds})]
    planned: list[str] = []
    while open_causes and len(planned) < MOST_CHECKS:
        sought = {causes[0].name} if not planned and causes[0].probability >= LEADING else open_causes
        useful = (check for check in checks if sought.intersection(check.finds))
        best = min(useful, key=lambda check: (len(open_causes) > 1 and open_causes <= set(check.finds), check.minutes))
        planned.append(_worded_for_engine(best, base, on_siblings))
        open_causes -= set(best.finds)
    return planned


def _worded_for_engine(check: Check, base: KnowledgeBase, on_siblings: Collection[str]) -> str:
    do = (base.profile.engine_type.has_fan and check.on_turbofan) or check.do
    sensors = {cause.removeprefix(SENSOR) for cause in check.finds if cause.startswith(SENSOR)}
    return f"{do} {check.with_sibling}" if check.with_sibling and on_siblings and sensors <= set(on_siblings) else do


def _general_check(base: KnowledgeBase, cause: str) -> Check:
    if channel := cause.startswith(SENSOR) and base.profile.channels.get(cause.removeprefix(SENSOR)):
        do = f"Check the {channel.label} sensor and its wiring against a reference."
        return Check(do=do, with_sibling="Or swap it between the engines.", minutes=SENSOR_CHECK_MINUTES, finds=[cause])
    return Check(do=f"Inspect the engine for {base.label(cause)}.", minutes=INSPECTION_MINUTES, finds=[cause])


def look_alikes(base: KnowledgeBase, by_signature: Mapping[str, float]) -> list[str]:
    """Say so where several causes fit the shifts, whatever rules and precedents then make of them."""
    ranked = sorted(by_signature, key=by_signature.__getitem__, reverse=True)
    alike = [base.label(name) for name in ranked if name != UNKNOWN and by_signature[name] >= FITS]
    if len(alike) < 2:
        return []
    return [f"{capital(listed(alike))} look the same in these readings: only a check can tell."]


def what_is_missing(
    base: KnowledgeBase, channels: Collection[str], moved: Collection[str], has_sibling: bool
) -> list[str]:
    """Caveats for what the diagnosis lacked. What the gas path lacks is said only of a shift in the gas path."""
    missing = []
    in_gas_path = any(base.profile.channels[name].correction for name in moved)
    if not base.modelled:
        missing.append(
            f"There is no model of a {base.profile.engine_type}, so the causes are reasoned from the signs of the "
            "shifts and their rough proportions."
        )
    wanted = MODELLED if base.modelled else ("tgt", "fuel_flow", "fan_speed")
    lacking = [base.profile.channels[name].label for name in wanted if name not in channels]
    if lacking and in_gas_path:
        missing.append(f"With no {listed(lacking, 'or')} to go by, causes in the gas path are harder to tell apart.")
    if not has_sibling and in_gas_path:
        missing.append(
            "With only this engine's readings, bleed air or an air sensor can pass for a change in the engine."
        )
    if base.profile.without:
        missing.append(f"The profile leaves out of the knowledge base: {listed(base.profile.without)}.")
    return missing
