"""Training linear networks. Regression gives starts that are already right for a noiseless plant."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.networks.levenberg import Prior, descend, is_exact, penalised_error
from turbotrend.networks.matrix import Block, MatrixNetwork
from turbotrend.networks.plants.recordings import interpolated, joined
from turbotrend.networks.plants.topology import Topology
from turbotrend.networks.problem import Problem, Recording, on_all_cores

MOST_LAGS = 10  # that are tried unasked
RATES = (0.6, 0.12, 0.025, 0.005)  # of the filters that regressions start from, per row
REFINEMENTS = 3
REGRESSED_ROWS = 4000  # a start needs no more
SIZES_PAST_BEST = 2  # larger sizes that are trained in full after the last that fitted better
WORTHWHILE = 0.98  # of the mean square error: a larger network must get below this


class LinearFit(NamedTuple):
    topology: Topology
    problem: Problem
    parameters: Floats

    @property
    def cost(self) -> float:
        return penalised_error(self.problem, self.parameters)

    @property
    def exact(self) -> bool:
        return is_exact(self.problem, self.parameters)


def refine(topology: Topology, problem: Problem, start: Floats, steps: int = 100) -> Floats:
    """Descend from `start`. Offsets are drawn to zero with the weight of one row, so the constant holds their mean."""
    pull = problem.parameters(np.zeros_like(problem.network.weights), np.isin(topology.roles, "offset").astype(float))
    return descend(problem, start, Prior(np.zeros(len(start)), np.diag(pull)), steps=steps, tolerance=3e-4)


def _regress(topology: Topology, recordings: list[Recording], transition: Floats) -> tuple[Floats, Floats]:
    """One pass of Steiglitz and McBride's iteration: a better transition matrix, and the inputs' gains to go with it.

    The plant is written as z ← transition·z + feedback·y + gains·x, with y read from the first lag. Given the measured
    y, that is linear in the feedback and the gains, whose regressors are y and x passed through the transposed filter.
    """
    lags = topology.lags
    weights = np.zeros((lags + 1, lags + 1))
    weights[:lags, :lags], weights[lags, 0] = -transition, -1.0
    bank = MatrixNetwork.of(weights, Block.LAG, inputs=[lags])
    blocks = []
    for inputs, outputs in recordings:
        y = interpolated(outputs)
        drives = [np.vstack([[0.0], y[:-1]]), *topology.feed(inputs)[:-1].T[:, :, None]]
        known = np.isfinite(outputs[:, 0])
        block = np.hstack([*(bank.run(drive)[:, :lags] for drive in drives), y])[known]
        if not topology.at_rest:  # take out what the recording's own initial state could explain
            free = bank.run(np.eye(len(y), 1))[known, :lags]
            block -= free @ np.linalg.lstsq(free, block)[0]
        blocks.append(block)
    table = np.vstack(blocks)
    norms = np.linalg.norm(table[:, :-1], axis=0) + 1e-9
    solved = (np.linalg.lstsq(table[:, :-1] / norms, table[:, -1], rcond=1e-13)[0] / norms).reshape(-1, lags)
    return transition + np.outer(solved[0], np.eye(lags)[0]), solved[1:]


def _regressed(topology: Topology, problem: Problem, recordings: list[Recording], rate: float, mix: Floats) -> Floats:
    """A start from a chain of lags that close `rate` of their gap each row, fitted to one mixture of the outputs."""
    share = max(REGRESSED_ROWS // len(recordings), REGRESSED_ROWS // 4)
    mixed = [Recording(u[:share], y[:share] @ mix[:, None]) for u, y in recordings]
    transition = (1 - rate) * np.eye(topology.lags) + rate * np.eye(topology.lags, k=1)
    for _ in range(REFINEMENTS):
        transition, gains = _regress(topology, mixed, transition)
        if np.abs(np.linalg.eigvals(transition)).max() > 1 + 5 / share:
            break  # as a filter it would overflow
    weights, lags = topology.blank(), slice(topology.lags)
    weights[lags, lags] = -transition.T
    weights[topology.neurons("input", "constant"), lags] = -gains
    weights[0, topology.neurons("output")] = -mix
    if topology.at_rest and topology.outputs == 1:
        return problem.parameters(weights)
    # The outputs' own arcs and the initial states are what the regression left out.
    rest = replace(
        problem, network=topology.network(weights), free=problem.free & topology.arcs("lag constant", "output")
    )
    found = refine(topology, rest, rest.parameters(weights), steps=6)
    return problem.parameters(rest.trained(found).weights, rest.initial(found))


def _grown(smaller: LinearFit, topology: Topology, problem: Problem, rng: np.random.Generator) -> Floats:
    """The smaller network with one more lag, which is fed by the others but feeds none yet."""
    new = smaller.topology.lags
    weights = np.insert(np.insert(smaller.problem.trained(smaller.parameters).weights, new, 0, 0), new, 0, 1)
    rate = np.exp(rng.uniform(np.log(0.02), 0))
    weights[:, new] = rate * rng.normal(size=len(weights))
    weights[new, new] = rate - 1
    return problem.parameters(weights, np.insert(smaller.problem.initial(smaller.parameters), new, 0, 1))


def _best_regressed(
    topology: Topology, problem: Problem, recordings: list[Recording], rates: Sequence[float], rng: np.random.Generator
) -> LinearFit:
    starts = []
    for rate in rates:
        mix = rng.uniform(0.5, 1, topology.outputs)
        start = _regressed(topology, problem, recordings, rate * rng.uniform(0.7, 1.4), mix / np.linalg.norm(mix))
        starts.append(LinearFit(topology, problem, start))
        if starts[-1].exact:
            break
    return min(starts, key=lambda start: start.cost)


def _lowest(*starts: LinearFit) -> LinearFit:
    found = on_all_cores(lambda start: start._replace(parameters=refine(*start)), starts)
    return min(found, key=lambda fit: fit.cost)


def _cost_to_beat(fit: LinearFit, added: int) -> float:
    """The cost that a network with `added` more lags must get below: more than noise would gain, by Schwarz's rule."""
    values, weights = fit.problem.target_count, added * (fit.topology.inputs + fit.topology.outputs)
    return fit.cost * min(WORTHWHILE, math.pow(values, -weights / values))


def supported_lags(recordings: list[Recording]) -> int:
    """More lag neurons than this could match these few rows exactly, whatever the plant."""
    inputs, outputs = joined(recordings)
    return int(np.isfinite(outputs).sum(axis=0).min() // (inputs.shape[1] + 2 + 2 * len(recordings)))


def fits_by_size(topology: Topology, recordings: list[Recording], lags: int | None, seed: int) -> list[LinearFit]:
    """The network of `lags` lag neurons or, with None, one of each size that fits better than the smaller ones.

    A neuron that could fit only noise feeds no other, so a network that is larger than its plant is none the worse.
    """
    rng, topology = np.random.default_rng(seed), replace(topology, lags=1)
    problem = topology.problem(recordings)
    plain = LinearFit(topology, problem, problem.parameters(np.full(problem.free.shape, -0.5)))
    fit = _lowest(_best_regressed(topology, problem, recordings, RATES, rng), plain)
    improving = [fit]
    for size in range(2, (lags or min(supported_lags(recordings), MOST_LAGS)) + 1):
        exact, added = fit.exact, size - improving[-1].topology.lags
        topology = replace(topology, lags=size)
        problem = topology.problem(recordings)
        fit = LinearFit(topology, problem, _grown(fit, topology, problem, rng))
        if exact:
            continue
        start = _best_regressed(topology, problem, recordings, RATES if lags in (None, size) else RATES[1:2], rng)
        to_beat = _cost_to_beat(improving[-1], added)
        # Past a few sizes that brought nothing, only a start that is already better is worth a descent.
        is_promising = added <= SIZES_PAST_BEST or size == lags or start.cost < to_beat
        if is_promising and (lower := _lowest(start, fit)).cost < to_beat:
            fit = lower
            improving.append(fit)
    return [fit] if lags else improving
