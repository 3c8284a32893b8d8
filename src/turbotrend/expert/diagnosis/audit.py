"""Check the expert knowledge against itself, and against the engine model."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations, permutations

import numpy as np

from turbotrend.core.knowledge import Knowledge, Rule, Term
from turbotrend.core.wording import listed
from turbotrend.expert.diagnosis import rules
from turbotrend.expert.diagnosis.cognitive_map import responses
from turbotrend.expert.diagnosis.sensitivities import MODELLED, coarse_speed, sensitivities
from turbotrend.expert.diagnosis.signatures import CRUISE_NG, STANDARD_OAT, KnowledgeBase
from turbotrend.expert.diagnosis.symptoms import Symptom

NOTABLE = 0.3  # a channel's shift, against the largest that the same effect brings
SLIGHT = NOTABLE / 6
CRUISE = coarse_speed(CRUISE_NG, STANDARD_OAT)  # the speed at which the model is asked
LARGE_FAULT, TRIAL_SD = 1.5, 0.02  # in scales: the largest shift of a fault that rules are tried on, and its noise
SURE = 0.9  # the share of the model's designs that must agree before it is held against the knowledge
WIDER = {
    Term.FAR_UP: {Term.UP, Term.CHANGED},
    Term.FAR_DOWN: {Term.DOWN, Term.CHANGED},
    Term.UP: {Term.CHANGED},
    Term.DOWN: {Term.CHANGED},
}


class ProblemKind(StrEnum):
    CONTRADICTION = "contradiction"
    REDUNDANCY = "redundancy"
    DISAGREEMENT = "disagreement"  # with the engine model, or with the cognitive map where there is none


@dataclass(frozen=True)
class KnowledgeProblem:
    kind: ProblemKind
    key: str  # of the entry in the TOML
    message: str


def audit(base: KnowledgeBase) -> list[KnowledgeProblem]:
    knowledge = base.knowledge
    return [
        *_between_rules(knowledge),
        *_unused(knowledge),
        *_identical_causes(base),
        *_map_and_model(base),
        *_rules_and_model(base),
    ]


def _covers(wide: Rule, narrow: Rule) -> bool:
    """Whether `wide` holds wherever `narrow` does."""
    return wide.engines in (None, narrow.engines) and all(
        channel in narrow.when and term in {narrow.when[channel], *WIDER.get(narrow.when[channel], ())}
        for channel, term in wide.when.items()
    )


def _between_rules(knowledge: Knowledge) -> Iterator[KnowledgeProblem]:
    reported = set()
    for (name, rule), (other_name, other) in permutations(reversed(knowledge.rules.items()), 2):
        pair, key = frozenset((name, other_name)), f"rules.{name}"
        if pair in reported or not _covers(other, rule):
            continue
        also = f"wherever it holds, so does rules.{other_name}"
        if rule.then and rule.then == other.then and rule.certainty * other.certainty < 0:
            yield KnowledgeProblem(ProblemKind.CONTRADICTION, key, f"{also}, which says the opposite of {rule.then}")
        elif rule.then and other.then and rule.then != other.then and rule.certainty + other.certainty > 1:
            claims = f"{rule.then} at {rule.certainty:g} and {other.then} at {other.certainty:g}"
            yield KnowledgeProblem(
                ProblemKind.CONTRADICTION, key, f"{also}, and {claims} add up to more than certainty"
            )
        elif _adds_nothing(rule, other):
            yield KnowledgeProblem(ProblemKind.REDUNDANCY, key, f"{also}, which already concludes as much")
        else:
            continue
        reported.add(pair)


def _adds_nothing(rule: Rule, other: Rule) -> bool:
    same_cause = not rule.then or (rule.then == other.then and abs(rule.certainty) <= abs(other.certainty))
    same_words = rule.say in (None, other.say) and rule.check in (None, other.check)
    return same_cause and same_words and rule.status in ("watch", other.status)


def _unused(knowledge: Knowledge) -> Iterator[KnowledgeProblem]:
    concluded = {rule.then for rule in knowledge.rules.values()} | {case.cause for case in knowledge.precedents}
    for name, cause in knowledge.causes.items():
        if not any(cause.leads_to) and name not in concluded:
            yield KnowledgeProblem(
                ProblemKind.REDUNDANCY, f"causes.{name}", "it leads to nothing and no rule concludes it"
            )
    links = [*knowledge.effects.values(), *(form for cause in knowledge.causes.values() for form in cause.leads_to)]
    reached = {node for linked in links for node in linked} | sensitivities(CRUISE).keys()
    for name in knowledge.effects:
        if name not in reached:
            yield KnowledgeProblem(ProblemKind.REDUNDANCY, f"effects.{name}", "nothing leads to it")


def _identical_causes(base: KnowledgeBase) -> Iterator[KnowledgeProblem]:
    for (name, cause), (other_name, other) in combinations(base.knowledge.causes.items(), 2):
        if cause.leads_to and cause.leads_to == other.leads_to:
            message = f"it leads to just what causes.{name} does, so only a rule can tell them apart"
            if not any(rule.then in (name, other_name) for rule in base.profile.rules.values()):
                yield KnowledgeProblem(ProblemKind.REDUNDANCY, f"causes.{other_name}", message)


def _map_and_model(base: KnowledgeBase) -> Iterator[KnowledgeProblem]:
    if not base.modelled:
        return
    mapped, scales = responses(base.knowledge, {}, link_sd=0), base.knowledge.scales
    for effect, draws in sensitivities(CRUISE).items():
        by_model = draws / [scales[name] for name in MODELLED]
        by_model = by_model / np.abs(by_model).max(axis=1, keepdims=True)
        by_map = mapped[effect][0, [base.channels.index(name) for name in MODELLED]]
        by_map = by_map / (np.abs(by_map).max() or 1)
        for channel, said, found in zip(MODELLED, by_map, by_model.T, strict=True):
            typical = float(np.median(found))
            missed = abs(typical) > NOTABLE and said * typical <= 0 and np.mean(found * typical > 0) >= SURE
            invented = abs(said) > NOTABLE and np.mean(found * np.sign(said) < SLIGHT) >= SURE
            if missed or invented:
                message = (
                    f"by the map a rise in it {_moves(said)} {channel}; by the engine model it {_moves(typical)} it"
                )
                yield KnowledgeProblem(ProblemKind.DISAGREEMENT, f"effects.{effect}", message)


def _moves(amount: float) -> str:
    return "hardly moves" if abs(amount) < SLIGHT else "raises" if amount > 0 else "lowers"


def _rules_and_model(base: KnowledgeBase) -> Iterator[KnowledgeProblem]:
    """A rule for a cause must hold for some cases of that cause, and a rule against it must fail for most."""
    source = "the engine model" if base.modelled else "the cognitive map"
    for name, rule in base.knowledge.rules.items():
        signatures = [signature for signature in base.signatures if signature.cause == rule.then]
        if not signatures:
            continue
        draws = np.vstack([signature.draws[::4] for signature in signatures])
        draws = LARGE_FAULT * draws / np.maximum(np.abs(draws).max(axis=1, keepdims=True), 1e-9)
        # Where no cause is known to reach a channel, the rule is all that is known of it.
        mapped_terms = {
            channel: term
            for channel, term in rule.when.items()
            if channel in MODELLED or draws[:, base.channels.index(channel)].any()
        }
        if not mapped_terms:
            continue
        tried = rule.model_copy(update={"when": mapped_terms, "engines": None})
        sizes = (1, 0.3, -1, -0.3) if signatures[0].known.either_way else (1, 0.3)
        held = np.mean([any(_holds(tried, base.channels, size * draw) for size in sizes) for draw in draws])
        terms = listed([f"{channel} {term}" for channel, term in mapped_terms.items()])
        if rule.certainty > 0 and held < 1 - SURE:
            yield KnowledgeProblem(
                ProblemKind.DISAGREEMENT, f"rules.{name}", f"by {source}, {rule.then} hardly ever shows as {terms}"
            )
        if rule.certainty < 0 and held > 0.5:
            yield KnowledgeProblem(
                ProblemKind.DISAGREEMENT, f"rules.{name}", f"by {source}, {rule.then} mostly does show as {terms}"
            )


def _holds(rule: Rule, channels: list[str], shifts: list[float]) -> bool:
    symptoms = {name: Symptom(shifts[channels.index(name)], TRIAL_SD, 1, 1) for name in rule.when}
    return rules.degree(rule, symptoms, shared=0) >= rules.APPLIES
