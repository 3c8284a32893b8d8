"""The 2021 paper's trainer: a population of local minima, whose worst are replaced until all agree.

The paper names neither its local optimiser nor its error. Ours are Nelder and Mead's simplex and the mean square.
"""

import math

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import kernel
from turbotrend.networks.matrix import MatrixNetwork
from turbotrend.networks.problem import Problem, on_all_cores
from turbotrend.networks.sensitivity import PackedProblem, squared_error

CULLED = 0.1  # of the population, each generation
MOVES = 200  # of a simplex, for each parameter
SETTLED = 1e-4  # a simplex stops when its corners' errors differ by this share


@kernel
def _towards(origin: Floats, target: Floats, share: float, point: Floats) -> None:
    for p in range(len(point)):
        point[p] = origin[p] + share * (target[p] - origin[p])


@kernel
def _rank(corners: Floats, costs: Floats, centre: Floats) -> tuple[int, int, float]:
    """The best corner, the worst, and the next worst's cost. `centre` becomes the mean of all but the worst."""
    best, worst, next_worst = costs.argmin(), costs.argmax(), 0.0
    centre.fill(0.0)
    for corner in range(len(costs)):
        if corner != worst:
            next_worst = max(next_worst, costs[corner])
            for p in range(len(centre)):
                centre[p] += corners[corner, p] / len(centre)
    return int(best), int(worst), next_worst


@kernel
def _simplex(problem: PackedProblem, corners: Floats) -> Floats:
    """Move `corners` downhill, with Gao and Han's coefficients for many dimensions, and return the best."""
    size = corners.shape[1]
    costs, centre, trial, other = np.empty(size + 1), np.empty(size), np.empty(size), np.empty(size)
    for corner in range(size + 1):
        costs[corner] = squared_error(problem, corners[corner], math.inf)
    for _ in range(MOVES * size):
        best, worst, next_worst = _rank(corners, costs, centre)
        if not costs[worst] - costs[best] > SETTLED * costs[best]:
            break
        _towards(centre, corners[worst], -1.0, trial)
        cost = squared_error(problem, trial, costs[worst])
        if not costs[best] <= cost < next_worst:
            share = 1.0 + 2.0 / size if cost < costs[best] else 0.75 - 0.5 / size
            _towards(centre, trial, share if cost < costs[worst] else -share, other)
            other_cost = squared_error(problem, other, min(cost, costs[worst]))
            if other_cost < cost:
                trial, other, cost = other, trial, other_cost
        if cost < costs[worst]:
            _towards(trial, trial, 0.0, corners[worst])
            costs[worst] = cost
            continue
        for corner in range(size + 1):
            _towards(corners[best], corners[corner], 0.5, corners[corner])
            costs[corner] = squared_error(problem, corners[corner], math.inf)
    lowest: Floats = corners[costs.argmin()]
    return lowest


def evolve(
    problem: Problem, seed: int = 0, population: int = 800, tolerance: float = 1e-3, generations: int = 50
) -> MatrixNetwork:
    """The best network once the population's best and worst errors differ by less than `tolerance`.

    The defaults are the paper's, except the limit on generations, without which the search need never end.
    """
    rng = np.random.default_rng(seed)
    size = len(problem.parameters(problem.network.weights))
    simplex = np.vstack([np.zeros(size), 0.1 * np.eye(size)])

    def local_minimum(start: Floats) -> tuple[float, Floats]:
        found = _simplex(problem.packed, start + simplex)
        return problem.mean_square(found), found

    minima: list[tuple[float, Floats]] = []
    for _ in range(generations):
        minima += on_all_cores(local_minimum, rng.uniform(-1, 1, (population - len(minima), size)))
        minima.sort(key=lambda minimum: minimum[0])
        if minima[-1][0] - minima[0][0] < tolerance:
            break
        del minima[max(1, int((1 - CULLED) * population)) :]
    return problem.trained(minima[0][1])
