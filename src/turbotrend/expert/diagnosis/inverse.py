"""The inverse problem: which changes in an engine's health, several at once if need be, explain its shifts.

A candidate is a set of causes' forms. Least squares gives their sizes, and its fitness is how probable the shifts then
are, less a penalty for each further cause. Sets multiply too fast to try them all once a profile adds causes of its
own, so a genetic search breeds them.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.wording import listed
from turbotrend.expert.diagnosis.signatures import KnowledgeBase
from turbotrend.expert.diagnosis.symptoms import Symptom

POPULATION, GENERATIONS = 64, 20
MOST_CAUSES = 3  # with four channels in the gas path, more would explain anything
FURTHER_CAUSE_ODDS = 0.05
MISFIT = 0.05  # that signatures are allowed, as a share of the shifts' length
LEAST_SHIFT = 0.1  # scales: a form that moves no recorded channel by more is not tried
LEAST_CHANCE = 1e-4  # of a set, against the best
MOST_MISFIT = 1.5  # σ a channel, for a set of causes to be mentioned
WRONG_WAY = 1e3  # a cause that would have to run backwards is as good as ruled out


@dataclass(frozen=True)
class Explanation:
    causes: list[str]  # the largest first
    changes: dict[str, float]  # to the effects that they lead to; the engine model's health is in %
    probability: float  # among the explanations found
    misfit: float  # what is left unexplained, in standard deviations a channel


def explain(base: KnowledgeBase, symptoms: Mapping[str, Symptom], most: int = 5) -> list[Explanation]:
    """The likeliest sets of causes on one engine, the best first."""
    known = base.knowledge.causes
    columns = [base.channels.index(name) for name in symptoms]
    shift, sd = np.array([(symptom.shift, symptom.sd) for symptom in symptoms.values()]).T
    sd = np.hypot(sd, MISFIT * np.linalg.norm(shift))
    genes = [
        signature
        for signature in base.signatures
        if signature.cause in known
        and signature.known.together < 1
        and signature.changes in signature.known.leads_to
        and np.abs(signature.draws[:, columns].mean(axis=0)).max() > LEAST_SHIFT
    ]
    if not genes:
        return []
    shown = np.array([gene.draws[:, columns].mean(axis=0) for gene in genes]) / sd
    seen, names = shift / sd, list(dict.fromkeys(gene.cause for gene in genes))
    belongs = np.array([gene.cause for gene in genes])[:, None] == names
    one_way = np.array([not gene.known.either_way for gene in genes])
    # A cause that runs one way only has twice the prior there.
    odds = [known[name].frequency * FURTHER_CAUSE_ODDS * (1 if known[name].either_way else 2) for name in names]

    def solve(sets: Bools) -> tuple[Floats, Floats]:
        """Each set's log probability and its forms' sizes, which have a standard normal prior."""
        chosen = sets[:, :, None] * shown
        covariance = np.eye(len(seen)) + chosen.mT @ chosen
        weighted = np.linalg.solve(covariance, seen)
        sizes = (chosen @ weighted[..., None])[..., 0]
        causes = sets @ belongs
        fitness = causes @ np.log(odds) - 0.5 * (weighted @ seen + np.linalg.slogdet(covariance)[1])
        fitness -= WRONG_WAY * (((sizes < 0) & one_way).any(axis=1) | (causes.sum(axis=1) > MOST_CAUSES))
        return np.where(sets.any(axis=1), fitness, -np.inf), sizes

    sets = genetic_search(lambda sets: solve(sets)[0], len(genes))
    fitness, sizes = solve(sets)
    chance = np.exp(fitness - fitness[0])
    found: dict[frozenset[str], list[int]] = {}
    for index in np.flatnonzero(chance > LEAST_CHANCE):
        found.setdefault(frozenset(np.array(names)[sets[index] @ belongs]), []).append(int(index))

    explanations = []
    for indices in found.values():
        best = sizes[indices[0]]
        changes: dict[str, float] = {}
        order = sorted(np.flatnonzero(best), key=lambda gene: -np.linalg.norm(best[gene] * shown[gene] * sd))
        for gene in order:
            for node, amount in genes[gene].changes.items():
                changes[node] = changes.get(node, 0) + float(best[gene]) * amount * base.knowledge.scales.get(node, 1)
        causes = list(dict.fromkeys(genes[gene].cause for gene in order))
        misfit = float(np.sqrt(np.mean((seen - best @ shown) ** 2)))
        explanations.append(Explanation(causes, changes, float(chance[indices].sum() / chance.sum()), misfit))
    return sorted(explanations, key=lambda explanation: -explanation.probability)[:most]


def genetic_search(fitness: Callable[[Bools], Floats], genes: int) -> Bools:
    """The fittest distinct sets that a seeded genetic search finds, as [set, gene], the best first."""
    rng = np.random.default_rng(0)
    population = np.eye(genes, dtype=bool)  # every form by itself, so that a simple answer is never missed
    scores = fitness(population)
    tried = {member.tobytes() for member in population}
    for _ in range(GENERATIONS):
        # Each parent is the better of two drawn by lot. Their genes cross uniformly, and about one mutates.
        lots = rng.integers(len(population), size=(2, 2, POPULATION))
        mother, father = population[np.where(scores[lots[0]] > scores[lots[1]], lots[0], lots[1])]
        crossing, mutation = rng.random((2, POPULATION, genes))
        children = np.where(crossing < 0.5, mother, father) ^ (mutation < 1 / genes)
        new = {key: child for child in children if (key := child.tobytes()) not in tried}
        tried |= new.keys()
        if new:
            children = np.array(list(new.values()))
            population = np.vstack([population, children])
            scores = np.concatenate([scores, fitness(children)])
        fittest = np.argsort(-scores, kind="stable")[:POPULATION]
        population, scores = population[fittest], scores[fittest]
    return population


def combination_note(base: KnowledgeBase, symptoms: Mapping[str, Symptom]) -> list[str]:
    """A sentence that names the few causes that would fit together, where no one cause does."""
    return [
        f"No single known cause fits, but these would together: {listed([base.label(name) for name in best.causes])}."
        for best in explain(base, symptoms, most=1)
        if len(best.causes) > 1 and best.misfit < MOST_MISFIT
    ]
