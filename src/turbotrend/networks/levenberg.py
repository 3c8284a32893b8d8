"""The default trainer: Levenberg–Marquardt on exact sensitivities, from several starts."""

import math
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import kernel
from turbotrend.networks.matrix import LAG, TANH, MatrixNetwork
from turbotrend.networks.problem import Problem, on_all_cores
from turbotrend.networks.sensitivity import PackedProblem, normal_equations, squared_error

EXACT = 1e-26  # a mean square error this far below the targets' own is rounding
UNSTABLE = 1.25  # an unstable network must fit this much better than a stable one to be preferred
STALLED_STEPS = 4  # steps in a row that gain next to nothing, before a descent ends
RETRIES = 16  # of one step, with ever more damping
FIRST_DAMPING, LEAST_DAMPING = 1e-4, 1e-17  # as shares of the greatest curvature


class Prior(NamedTuple):
    """Adds (p − centre)ᵀ·precision·(p − centre) to the squared error. Weight decay is a diagonal one."""

    centre: Floats
    precision: Floats


@kernel
def _solve(curvature: Floats, damping: Floats, descent: Floats) -> Floats:
    """(curvature + diag(damping))⁻¹·descent by Cholesky's method; NaN where that matrix is not positive."""
    size = len(descent)
    upper, step = np.empty((size, size)), descent.copy()
    for i in range(size):
        for j in range(i, size):
            upper[i, j] = curvature[j, i]
        upper[i, i] += damping[i]
        row = upper[i, i:]
        for k in range(i):
            factor, earlier = upper[k, i], upper[k, i:]
            for j in range(len(row)):
                row[j] -= factor * earlier[j]
            step[i] -= factor * step[k]
        root = math.sqrt(row[0]) if row[0] > 0 else math.nan
        for j in range(len(row)):
            row[j] /= root
        step[i] /= root
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            step[i] -= upper[i, j] * step[j]
        step[i] /= upper[i, i]
    return step


@kernel
def _penalty(prior: Prior, parameters: Floats) -> float:
    centre, precision, total = prior.centre, prior.precision, 0.0
    for p in range(len(centre)):
        for q in range(len(centre)):
            total += (parameters[p] - centre[p]) * precision[p, q] * (parameters[q] - centre[q])
    return total


@kernel
def _descend(
    problem: PackedProblem, start: Floats, prior: Prior, scale: Floats, steps: int, tolerance: float
) -> Floats:
    """Each step solves (JᵀJ + precision + strength / scale²) · step = Jᵀe − precision · (parameters − centre).

    A step that does not lower the cost is tried again with more damping.
    """
    best, size = start.copy(), len(start)
    cost = squared_error(problem, best, math.inf) + _penalty(prior, best)
    damping, strength, stalled = np.empty(size), -1.0, 0
    for _ in range(steps):
        curvature, descent = normal_equations(problem, best)
        stiffest = 0.0
        for p in range(size):
            for q in range(size):
                curvature[p, q] += prior.precision[p, q]
                descent[p] -= prior.precision[p, q] * (best[q] - prior.centre[q])
            stiffest = max(stiffest, curvature[p, p] * scale[p] ** 2)
        strength = FIRST_DAMPING * stiffest if strength < 0 else max(strength, LEAST_DAMPING * stiffest)
        for retry in range(RETRIES):
            for p in range(size):
                damping[p] = strength / scale[p] ** 2
            trial, predicted_gain = _solve(curvature, damping, descent), 0.0
            for p in range(size):
                predicted_gain += trial[p] * (descent[p] + damping[p] * trial[p])
                trial[p] += best[p]
            penalty = _penalty(prior, trial)
            reached = penalty + squared_error(problem, trial, cost - penalty)
            gained = cost - reached
            if gained > 0:
                break
            strength *= 2.0 * (retry + 1)
        else:
            break
        strength *= max(0.2, 1.0 - (2.0 * gained / predicted_gain - 1.0) ** 3)  # Nielsen's rule
        stalled = stalled + 1 if gained < tolerance * cost else 0
        best, cost = trial, reached
        if stalled == STALLED_STEPS:
            break
    return best


def descend(
    problem: Problem,
    start: Floats,
    prior: Prior | None = None,
    scale: Floats | None = None,
    steps: int = 200,
    tolerance: float = 1e-4,
) -> Floats:
    """The parameters at the minimum below `start`.

    `scale` is each parameter's natural size. The descent ends once steps gain less than `tolerance` of the error.
    """
    size = len(start)
    prior = prior or Prior(np.zeros(size), np.zeros((size, size)))
    return _descend(problem.packed, start, prior, np.ones(size) if scale is None else scale, steps, tolerance)


def is_exact(problem: Problem, parameters: Floats) -> bool:
    return bool(problem.mean_square(parameters) <= EXACT * np.nanmean(problem.packed.targets**2))


def penalised_error(problem: Problem, parameters: Floats) -> float:
    """The mean square error, raised for an unstable network: a spare neuron can fit noise with a mode that grows."""
    return problem.mean_square(parameters) * (UNSTABLE if problem.trained(parameters).growth() > 1 else 1.0)


def stable_start(problem: Problem, rng: np.random.Generator) -> Floats:
    """Random weights under which each neuron forgets at a rate of its own, and the arcs are too weak to upset that."""
    network = problem.network
    rates = np.exp(rng.uniform(np.log(0.03), np.log(0.7), network.size))
    change = rates * (rng.normal(0, 0.5 / math.sqrt(network.size), network.weights.shape) - np.eye(network.size))
    linear = -change / network.dt - np.diag(network.blocks == LAG)
    return problem.parameters(np.where(network.blocks == TANH, np.eye(network.size) + change, linear))


def train(problem: Problem, seed: int = 0, starts: int = 8) -> MatrixNetwork:
    """The best network from several random starts. Those after the first exact one are not tried.

    The paper's method does not rule out an unstable network, and nor does this: see `MatrixNetwork.growth`.
    """
    rng = np.random.default_rng(seed)
    exact: list[int] = []

    def attempt(numbered: tuple[int, Floats]) -> Floats:
        number, start = numbered
        if exact and number > min(exact):
            return start
        found = descend(problem, start)
        if is_exact(problem, found):
            exact.append(number)
        return found

    found = on_all_cores(attempt, [(number, stable_start(problem, rng)) for number in range(starts)])
    return problem.trained(
        found[min(exact)] if exact else min(found, key=lambda parameters: penalised_error(problem, parameters))
    )
