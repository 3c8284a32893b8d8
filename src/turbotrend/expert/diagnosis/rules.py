"""Production rules over fuzzy terms. A term holds to a degree from 0 to 1, and a rule as far as its weakest term."""

from collections.abc import Mapping

from turbotrend.core.knowledge import UNKNOWN, Rule, Term
from turbotrend.expert.diagnosis.symptoms import Symptom

APPLIES = 0.5  # from this degree on, a rule is reported, with its check and its status
# The degree of each term rises from 0 to 1 between these two figures. Sizes are in the channel's scale.
MOVED_SIZES, MOVED_SIGMAS = (0.1, 0.25), (1.5, 3.0)  # it has moved, if by both
FAR_SIZES = (0.75, 1.25)
STEADY_SIGMAS = (3.0, 6.0)  # it is known to be steady, if a shift like the others' would have been so many σ


def ramp(value: float, low: float, high: float) -> float:
    """0 up to `low`, 1 from `high` on, and a straight line between them."""
    return min(max((value - low) / (high - low), 0.0), 1.0)


def membership(term: Term, symptom: Symptom, largest: float) -> float:
    """How far a term describes a channel. `largest` is the size of the largest shift that the rule looks at."""
    size = abs(symptom.shift)
    low, high = (max(least, sigmas * symptom.sd) for least, sigmas in zip(MOVED_SIZES, MOVED_SIGMAS, strict=True))
    moved = ramp(size, low, high)
    if term is Term.STEADY:
        # A channel too noisy to have shown a shift like the others' is not known to be steady.
        return min(1 - moved, ramp(max(largest, *MOVED_SIZES) / symptom.sd, *STEADY_SIGMAS))
    if term is Term.CHANGED:
        return moved
    if (symptom.shift > 0) != (term in (Term.UP, Term.FAR_UP)):
        return 0.0
    return min(moved, ramp(size, *FAR_SIZES)) if term in (Term.FAR_UP, Term.FAR_DOWN) else moved


def degree(rule: Rule, symptoms: Mapping[str, Symptom], shared: float) -> float:
    """How far a rule holds, where `shared` is the probability that all engines moved. It needs all its channels."""
    if not rule.when.keys() <= symptoms.keys():
        return 0.0
    largest = max(abs(symptoms[channel].shift) for channel in rule.when)
    by_engines = {None: 1.0, "one": 1 - shared, "all": shared}[rule.engines]
    return min(by_engines, *(membership(term, symptoms[channel], largest) for channel, term in rule.when.items()))


def conclude(probabilities: dict[str, float], degrees: list[tuple[Rule, float]]) -> dict[str, float]:
    """Move the probabilities as the rules say, in a way that does not depend on their order.

    Alone, a rule of certainty c closes that share of the gap between its cause's probability and 1 (or 0, if c < 0).
    What a rule takes from a cause goes to `unknown`: speaking against one cause is no evidence for another.
    """
    claims = [(rule.then, rule.certainty * extent) for rule, extent in degrees if rule.then]
    weights = [(cause, certainty / max(1 - certainty, 0.01)) for cause, certainty in claims if certainty > 0]
    concluded = with_weights(probabilities, weights)
    for cause, certainty in claims:
        if certainty < 0 and cause in concluded:
            taken = -certainty * concluded[cause]
            concluded[cause] -= taken
            concluded[UNKNOWN] += taken
    return concluded


def with_weights(probabilities: dict[str, float], added: list[tuple[str, float]]) -> dict[str, float]:
    """Add weight to causes, where the probabilities so far weigh 1 in all."""
    weights = dict(probabilities)
    for cause, weight in added:
        weights[cause] = weights.get(cause, 0.0) + weight
    total = sum(weights.values())
    return {cause: weight / total for cause, weight in weights.items()}
