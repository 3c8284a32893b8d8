"""The paper's three trainers. Each trains all of a committee's members at once, and apart from each other."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from turbotrend.core.arrays import Floats, Ints
from turbotrend.networks.jordan.gradient import gradient
from turbotrend.networks.jordan.network import HIDDEN, INPUTS, READOUT, Wiring, follow

STEP = 0.05  # the length of the first step along the gradients
REMEMBERED = 0.7 ** np.arange(8)  # the weights β of the latest gradient and the seven before it
BATCH = 4  # series to a gradient

POPULATION = 8
CROSSOVER = 0.64  # the chance that a pair breeds
MUTANTS = 0.01  # the chance that an individual mutates
MUTATED_GENES = 0.1  # the share of a mutant's weights that change
MUTATION = 0.3  # the most that one changes by, as a share of itself
WIDEN, NARROW = 1.1, 0.7  # what a generation does to the spread of the factor D

GOAL = 0.001  # training stops at this error
HANDOVER = 0.003  # the hybrid turns genetic at this error, or when only GENETIC_SHARE of its epochs are left
GENETIC_SHARE = 0.1


@dataclass(frozen=True)
class TrainingSet:
    """What a filter must learn. The arrays are [time, series, members]; a miss of `tolerance` counts as 1."""

    wiring: Wiring
    rate: float
    series: Floats
    target: Floats
    tolerance: Floats

    def estimates(self, weights: Floats) -> Floats:
        picks = self._batches(np.arange(self.series.shape[1]))
        tiled, sources = np.tile(weights, BATCH), self.wiring.sources
        parts = [follow(tiled, sources, self.wiring.radial, self.rate, _lanes(self.series, pick)) for pick in picks]
        return np.hstack(parts).reshape(self.series.shape)

    def error(self, weights: Floats) -> Floats:
        """Each member's root mean square error."""
        misses = (self.estimates(weights) - self.target) / self.tolerance
        squares: Floats = np.einsum("tsm,tsm->m", misses, misses)
        return np.nan_to_num(np.sqrt(squares / misses[..., 0].size), nan=np.inf)

    def directions(self, weights: Floats, random: Generator) -> Iterator[Floats]:
        """One epoch of anti-gradients, from batches in random order, each at `weights` as they then are.

        Each has unit length, since a recurrent network's gradient varies by orders of magnitude.
        """
        sources = self.wiring.sources
        for pick in self._batches(random.permutation(self.series.shape[1])):
            arrays = _lanes(self.series, pick), _lanes(self.target, pick), _lanes(self.tolerance, pick)
            slopes = gradient(np.tile(weights, BATCH), sources, self.wiring.radial, self.rate, *arrays)
            slopes = np.nan_to_num(slopes.reshape(INPUTS + 1, HIDDEN, BATCH, -1).sum(axis=2))
            yield -slopes / (np.linalg.norm(slopes, axis=(0, 1)) + 1e-300)

    @staticmethod
    def _batches(order: Ints) -> Ints:
        return order.reshape(-1, BATCH)


def _lanes(array: Floats, pick: Ints) -> Floats:
    return array.take(pick, axis=1).reshape(len(array), -1)


def untrained(members: int, random: Generator) -> Floats:
    """Small random weights, signed so that each filter starts by moving toward its series."""
    weights = random.normal(0, 0.05, (INPUTS + 1, HIDDEN, members))
    weights[[0, READOUT]] = random.uniform(0.1, 0.8, (2, HIDDEN, members))
    return weights


# A trainer yields the weights after each epoch.
Trainer = Callable[[TrainingSet, Floats, int, Generator], Iterator[Floats]]


def remembered_gradients(
    training_set: TrainingSet, weights: Floats, epochs: int, random: Generator, goal: float = GOAL
) -> Iterator[Floats]:
    """Steps along p = g + Σ βᵢ·g[k − i]. The step shrinks to nothing, so that the batches' noise settles."""
    weights = weights.copy()
    remembered = np.zeros((len(REMEMBERED), *weights.shape))
    for epoch in range(epochs):
        for direction in training_set.directions(weights, random):
            remembered = np.concatenate([direction[None], remembered[:-1]])
            weights += STEP * (1 - epoch / epochs) ** 2 * np.tensordot(REMEMBERED, remembered, 1) / REMEMBERED.sum()
        yield weights.copy()
        if epoch % 10 == 9 and training_set.error(weights).max() <= goal:
            return


def genetic(
    training_set: TrainingSet, weights: Floats, epochs: int, random: Generator, spread: float = 0.3
) -> Iterator[Floats]:
    """Crossover, mutation and survival of the best, from a population of `weights` and variations on them.

    The paper's factor D, which scales each inherited gene, is normal about 1 with deviation `spread`. That widens for
    a member whose children beat their parents, and narrows for one whose children don't.
    """
    members = weights.shape[-1]
    spreads = np.full(members, spread)
    population = weights * random.normal(1, spreads, (POPULATION, *weights.shape))
    population[0] = weights
    errors = np.array([training_set.error(individual) for individual in population])
    for _ in range(epochs):
        children = _breed(population, spreads, random)
        child_errors = np.array([training_set.error(child) for child in children]).reshape(-1, members)
        spreads *= np.where((child_errors < np.median(errors, axis=0)).any(axis=0), WIDEN, NARROW)
        population, errors = np.concatenate([population, children]), np.concatenate([errors, child_errors])
        best = errors.argsort(axis=0)[:POPULATION]
        population = np.take_along_axis(population, best[:, None, None, :], axis=0)
        errors = np.take_along_axis(errors, best, axis=0)
        yield population[0]
        if errors[0].max() <= GOAL:
            return


def _breed(population: Floats, spreads: Floats, random: Generator) -> Floats:
    breeds = random.random(POPULATION) < CROSSOVER
    mothers, fathers = population[breeds], random.permutation(population)[breeds]
    children = np.where(random.random(mothers.shape) < 0.5, mothers, fathers) * random.normal(1, spreads, mothers.shape)
    mutants = random.random((len(children), 1, 1, len(spreads))) < MUTANTS
    mutated = mutants & (random.random(children.shape) < MUTATED_GENES)
    return children + mutated * children * MUTATION * random.uniform(-1, 1, children.shape)


def hybrid(training_set: TrainingSet, weights: Floats, epochs: int, random: Generator) -> Iterator[Floats]:
    """Remembered gradients, then a genetic search seeded with their result."""
    trained = weights
    for trained in remembered_gradients(training_set, weights, epochs - int(GENETIC_SHARE * epochs), random, HANDOVER):
        epochs -= 1
        yield trained
    yield from genetic(training_set, trained, epochs, random, spread=0.01)


TRAINERS: dict[str, Trainer] = {"hybrid": hybrid, "gradient": remembered_gradients, "genetic": genetic}
