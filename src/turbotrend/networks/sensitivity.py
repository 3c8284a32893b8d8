"""A matrix network's error in free run, and its exact derivatives, carried forward in time beside the signals.

The parameters are the weights of the free arcs, then each recording's unknown initial signals. No Jacobian is stored,
so memory does not grow with the rows.
"""

import math
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.compiled import kernel
from turbotrend.networks.matrix import LAG, TANH, fire, send

BATCH = 32  # rows of the Jacobian that are added to JᵀJ together
LANES = 16  # rows of derivatives are padded to a multiple of this, so that their loops are wholly vectorised


class PackedProblem(NamedTuple):
    """A training problem as kernels take it."""

    weights: Floats  # those of free arcs are overridden by the parameters
    blocks: Ints
    dt: float
    fed: Ints  # input neurons
    read: Ints  # output neurons
    donors: Ints  # of the free arcs
    acceptors: Ints
    unknown: Ints  # neurons whose initial signal is a parameter
    feeders: Ints  # for each neuron, the neurons, itself included, through which the parameters reach it
    feeder_counts: Ints
    inputs: Floats  # all recordings, end to end
    targets: Floats  # NaN where there is none
    bounds: Ints  # each recording's first row, and the end


@kernel
def _weights(problem: PackedProblem, parameters: Floats) -> Floats:
    weights = problem.weights.copy()
    for arc in range(len(problem.donors)):
        weights[problem.donors[arc], problem.acceptors[arc]] = parameters[arc]
    return weights


@kernel
def _initial(problem: PackedProblem, parameters: Floats, recording: int) -> Floats:
    state = np.zeros(len(problem.blocks))
    first = len(problem.donors) + recording * len(problem.unknown)
    for k in range(len(problem.unknown)):
        state[problem.unknown[k]] = parameters[first + k]
    return state


@kernel
def squared_error(problem: PackedProblem, parameters: Floats, enough: float) -> float:
    """The sum of squared errors; infinite as soon as it passes `enough` or the run overflows."""
    blocks, fed, read, inputs, targets = problem.blocks, problem.fed, problem.read, problem.inputs, problem.targets
    weights, sent, total = _weights(problem, parameters), np.empty(len(blocks)), 0.0
    for recording in range(len(problem.bounds) - 1):
        state = _initial(problem, parameters, recording)
        for row in range(problem.bounds[recording], problem.bounds[recording + 1]):
            send(fed, inputs, row, state, sent)
            fire(weights, blocks, problem.dt, sent, state)
            for column in range(len(read)):
                if not math.isnan(targets[row, column]):
                    total += (targets[row, column] - state[read[column]]) ** 2
            if not total <= enough:
                return math.inf
    return total


@kernel
def _gains(problem: PackedProblem, weights: Floats) -> Floats:
    """How each neuron's next signal moves with that of each of its feeders, leaving out the slope of tanh."""
    gains = np.zeros(problem.feeders.shape)
    for j in range(len(gains)):
        block = problem.blocks[j]
        for k in range(problem.feeder_counts[j]):
            i = problem.feeders[j, k]
            kept = (i == j) * (1.0 - problem.dt if block == LAG else 1.0)
            gains[j, k] = weights[i, j] if block == TANH else kept - problem.dt * weights[i, j]
    return gains


@kernel
def _carry(feeders: Ints, counts: Ints, gains: Floats, slopes: Floats, before: Floats, after: Floats) -> None:
    """Take ∂γ/∂parameters through a step. Four feeders to a pass, as it is the loads and stores that take the time."""
    for j in range(len(counts)):
        for k in range(0, counts[j], 4):
            a, b, c, d = feeders[j, k], feeders[j, k + 1], feeders[j, k + 2], feeders[j, k + 3]
            wa, wb = slopes[j] * gains[j, k], slopes[j] * gains[j, k + 1]
            wc, wd = slopes[j] * gains[j, k + 2], slopes[j] * gains[j, k + 3]
            for p in range(after.shape[1]):
                total = wa * before[a, p] + wb * before[b, p] + wc * before[c, p] + wd * before[d, p]
                after[j, p] = after[j, p] + total if k else total


@kernel
def _add_products(rows: Floats, products: Floats) -> None:
    """Add rowsᵀ·rows to the lower triangle of `products`, and clear the rows."""
    for p in range(len(products)):
        for k in range(0, BATCH, 4):
            a, b, c, d = rows[k, p], rows[k + 1, p], rows[k + 2, p], rows[k + 3, p]
            for q in range((p // LANES + 1) * LANES):
                products[p, q] += a * rows[k, q] + b * rows[k + 1, q] + c * rows[k + 2, q] + d * rows[k + 3, q]
    rows.fill(0.0)


@kernel
def _products(problem: PackedProblem, weights: Floats, state: Floats, recording: int) -> Floats:
    """[J e]ᵀ[J e] of one recording, below the diagonal. J's columns are the arcs and its own initial signals."""
    fed, read, inputs, targets = problem.fed, problem.read, problem.inputs, problem.targets
    blocks, dt, donors, acceptors = problem.blocks, problem.dt, problem.donors, problem.acceptors
    feeders, counts = problem.feeders, problem.feeder_counts
    gains, slopes = _gains(problem, weights), np.empty(len(state))
    count = len(problem.donors) + len(problem.unknown)
    width = (count // LANES + 1) * LANES
    before, after = np.zeros((len(state), width)), np.zeros((len(state), width))
    rows, products, sent = np.zeros((BATCH, width)), np.zeros((count + 1, width)), np.empty(len(state))
    for k in range(len(problem.unknown)):
        before[problem.unknown[k], len(problem.donors) + k] = 1.0
    filled = 0
    for row in range(problem.bounds[recording], problem.bounds[recording + 1]):
        send(fed, inputs, row, state, sent)
        fire(weights, blocks, dt, sent, state)
        for j in range(len(state)):
            slopes[j] = 1.0 - state[j] ** 2 if blocks[j] == TANH else 1.0
        _carry(feeders, counts, gains, slopes, before, after)
        for arc in range(len(donors)):
            j = acceptors[arc]
            after[j, arc] += (slopes[j] if blocks[j] == TANH else -dt) * sent[donors[arc]]
        before, after = after, before
        for column in range(len(read)):
            if math.isnan(targets[row, column]):
                continue
            neuron = read[column]
            for p in range(width):
                rows[filled, p] = before[neuron, p]
            rows[filled, count] = targets[row, column] - state[neuron]
            filled = (filled + 1) % BATCH
            if filled == 0:
                _add_products(rows, products)
    _add_products(rows, products)
    return products


@kernel
def normal_equations(problem: PackedProblem, parameters: Floats) -> tuple[Floats, Floats]:
    """JᵀJ (its lower triangle) and Jᵀe, where J is ∂outputs/∂parameters and e is targets minus outputs."""
    curvature, descent = np.zeros((len(parameters), len(parameters))), np.zeros(len(parameters))
    weights, arcs, unknowns = _weights(problem, parameters), len(problem.donors), len(problem.unknown)
    for recording in range(len(problem.bounds) - 1):
        products = _products(problem, weights, _initial(problem, parameters, recording), recording)
        for p in range(arcs + unknowns):
            at = p if p < arcs else p + recording * unknowns
            descent[at] += products[arcs + unknowns, p]
            for q in range(p + 1):
                curvature[at, q if q < arcs else q + recording * unknowns] += products[p, q]
    return curvature, descent
