"""The solver: from how the sensors have moved, to what is wrong and what to do about it.

Signatures give each cause a probability. Rules and then precedents move those. Any of the three may have nothing to
say, and so may any channel or sibling: the answer is then less certain, and its caveats say why.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.findings import Cause, Evidence, Status, worst
from turbotrend.core.knowledge import UNKNOWN, Precedent
from turbotrend.core.log import Source
from turbotrend.core.profile import Profile
from turbotrend.expert.diagnosis import advice, rules
from turbotrend.expert.diagnosis.hypotheses import ALL_ENGINES, Hypotheses, hypotheses
from turbotrend.expert.diagnosis.inverse import combination_note
from turbotrend.expert.diagnosis.precedents import WEIGHT, similarity
from turbotrend.expert.diagnosis.signatures import KnowledgeBase, knowledge_base_at
from turbotrend.expert.diagnosis.symptoms import ScaledEvidence, Symptom

AIR_SENSORS = frozenset({"oat", "pressure_altitude"})
# The signatures' doubts add up to too little confidence. This power, set on simulated fleets, keeps the causes' order.
SHARPNESS = 1.5
NEVER_SURE = 0.01  # stays with `unknown`, however well a cause fits
LISTED = 0.005  # less likely causes are left off, except the runner-up and `unknown`
DOUBT = 0.15  # a sibling this likely to be the one that moved is mentioned


@dataclass(frozen=True)
class Diagnosis:
    """The causes on the evidence's engine, given that it is affected. `engines` and `shared` say whether it is."""

    causes: list[Cause]  # likeliest first; `unknown` is always among them
    summary: str
    status: Status
    checks: list[str] = field(default_factory=list)  # in order
    caveats: list[str] = field(default_factory=list)
    channels: list[str] = field(default_factory=list)  # that have moved, the largest shift first
    shifts: dict[str, float] = field(default_factory=dict)  # of every channel, in canonical units
    engines: dict[int, float] = field(default_factory=dict)  # the probability that this engine alone has moved
    shared: float = 0.0  # that all have: by one cause on each, or by a sensor of the aircraft

    @property
    def suspect(self) -> int | None:
        """The engine that best explains the evidence, or None if something that all of them share does."""
        locations: dict[int | None, float] = {None: self.shared} | self.engines
        return max(locations, key=locations.__getitem__)


def diagnose(
    evidence: Evidence,
    profile: Profile,
    precedents: Sequence[Precedent] = (),
    sources: Mapping[Signal, Source] | None = None,
) -> Diagnosis:
    """Rank the causes of a trend. With a log's `sources`, the summary is in that log's units."""
    engine = evidence.engine
    point = {name: value for name, value in evidence.operating_point.items() if np.isfinite(value)}
    base = knowledge_base_at(profile, point)
    observed = ScaledEvidence.of(evidence, base)
    if not observed.on(engine).any():
        summary = "None of this engine's channels could be compared with its baseline."
        return Diagnosis([Cause(UNKNOWN, 1.0)], summary, Status.WATCH, engines={engine: 1.0})

    caveats = []
    possible = hypotheses(base, observed.signals, AIR_SENSORS.difference(point))
    posterior, unrelated = possible.weigh(observed.shift, observed.covariance)
    has_sibling = not observed.on(engine).all()
    if unrelated and has_sibling:
        caveats.append("Another engine has moved too, in a different way, so this one was judged by itself.")
        observed = observed.only(observed.on(engine))
        possible = hypotheses(base, observed.signals, AIR_SENSORS)
        posterior, _ = possible.weigh(observed.shift, observed.covariance)

    locations = np.unique(possible.location).tolist()
    of_location = {each: float(posterior[possible.location == each].sum()) for each in locations}
    shared = of_location.pop(ALL_ENGINES, 0.0)
    together = shared / (shared + of_location[engine])  # given that this engine is affected
    symptoms = observed.symptoms(engine, siblings_healthy=together < 0.5)
    by_signature = _by_cause(possible, posterior, (engine, ALL_ENGINES))

    degrees = {name: (rule, rules.degree(rule, symptoms, together)) for name, rule in base.knowledge.rules.items()}
    by_rule = rules.conclude(by_signature, list(degrees.values()))
    cases = [*profile.precedents, *precedents]
    probabilities, similar_cases = _with_precedents(base, by_rule, cases, symptoms, together)
    causes = _ranked(probabilities)
    applied = {name: rule for name, (rule, extent) in degrees.items() if extent >= rules.APPLIES}

    shifts = {name: symptom.shift * symptom.scale for name, symptom in symptoms.items()}
    moved = {name: symptoms[name] for name in advice.moved_channels(symptoms)}
    statuses = [profile.size_status(name, shifts[name], symptom.expected) for name, symptom in moved.items()]
    statuses += [Status(rule.status) for rule in applied.values()]

    units = {signal.channel: source for signal, source in (sources or {}).items() if signal.engine == engine}
    where = "" if len(of_location) < 2 else ", on all engines alike" if together >= 0.5 else ", on this engine alone"
    on_siblings = {name for channel, other in evidence.signals if other != engine for name in (channel, "ng")}
    caveats += [advice.describe_rule(base, name, rule) for name, rule in applied.items()] + similar_cases
    caveats += advice.look_alikes(base, by_signature)
    caveats += _sibling_doubts(base, possible, posterior, of_location, engine)
    caveats += combination_note(base, symptoms) if causes[0].name == UNKNOWN else []
    return Diagnosis(
        causes,
        f"{advice.describe_shifts(base, moved, units)} at equal gas generator speed{where}.",
        worst(statuses),
        [rule.check for rule in applied.values() if rule.check] + advice.plan_checks(base, causes, on_siblings),
        caveats + advice.what_is_missing(base, symptoms, moved, has_sibling),
        list(moved),
        shifts,
        of_location,
        shared,
    )


def _by_cause(possible: Hypotheses, posterior: Floats, locations: tuple[int, ...]) -> dict[str, float]:
    """The probability of each cause, given that the fault is at one of these locations."""
    weights = posterior * (possible.location[:, None] == locations).any(axis=1)
    totals = np.bincount(possible.cause, weights / weights.sum()) ** SHARPNESS
    return dict(zip(possible.causes, (totals / totals.sum()).tolist(), strict=True))


def _with_precedents(
    base: KnowledgeBase,
    probabilities: dict[str, float],
    precedents: Sequence[Precedent],
    symptoms: Mapping[str, Symptom],
    together: float,
) -> tuple[dict[str, float], list[str]]:
    """The probabilities with similar precedents counted in, and a sentence for each cause that they had."""
    weights, cases = [], dict[str, list[str]]()
    for precedent in precedents:
        known = base.knowledge.causes.get(precedent.cause)
        alike = similarity(precedent, symptoms) * (together if known and known.together == 1 else 1)
        if alike:
            weights.append((precedent.cause, WEIGHT * alike))
        if alike >= rules.APPLIES:
            cases.setdefault(precedent.cause, []).append(precedent.case)
    sentences = []
    for cause, names in cases.items():
        count = "A similar case was" if len(names) == 1 else f"{len(names)} similar cases were"
        named = ", ".join([name for name in names if name][-3:])
        sentences.append(f"{count} confirmed as {base.label(cause)}{f' ({named})' if named else ''}.")
    return rules.with_weights(probabilities, weights), sentences


def _ranked(probabilities: dict[str, float]) -> list[Cause]:
    ranked = sorted(rules.with_weights(probabilities, [(UNKNOWN, NEVER_SURE)]).items(), key=lambda item: -item[1])
    return [
        Cause(name, round(probability, 3))
        for rank, (name, probability) in enumerate(ranked)
        if probability >= LISTED or rank < 2 or name == UNKNOWN
    ]


def _sibling_doubts(
    base: KnowledgeBase, possible: Hypotheses, posterior: Floats, alone: dict[int, float], engine: int
) -> list[str]:
    doubts = []
    for sibling, probability in alone.items():
        if sibling != engine and probability >= DOUBT:
            cause = _ranked(_by_cause(possible, posterior, (sibling,)))[0].name
            doubts.append(
                f"It is unsure which engine moved: there is a {probability:.0%} chance that it is engine {sibling}, "
                f"the other way, through {base.label(cause)}.".replace("%", " %")
            )
    return doubts
