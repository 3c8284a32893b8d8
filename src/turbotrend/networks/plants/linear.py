"""Training linear networks. Regression gives starts that are already right for a noiseless plant."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.networks.levenberg import Prior, demerit, descend, is_exact
from turbotrend.networks.matrix import Block, MatrixNetwork
from turbotrend.networks.plants.layout import Layout
from turbotrend.networks.plants.recordings import interpolated, joined
from turbotrend.networks.problem import Problem, Recording, on_all_cores

MOST_LAGS = 10  # that are tried unasked
RATES = (0.6, 0.12, 0.025, 0.005)  # of the filters that regressions start from, per row
REFINEMENTS = 3
REGRESSED_ROWS = 4000  # a start needs no more
PATIENCE = 2  # sizes
WORTHWHILE = 0.98  # of the mean square error: a larger network must get below this


class Linear(NamedTuple):
    layout: Layout
    problem: Problem
    parameters: Floats

    @property
    def cost(self) -> float:
        return demerit(self.problem, self.parameters)

    @property
    def exact(self) -> bool:
        return is_exact(self.problem, self.parameters)


def refine(layout: Layout, problem: Problem, start: Floats, steps: int = 100) -> Floats:
    """Descend from `start`. Offsets are drawn to zero with the weight of one row, so the constant holds their mean."""
    pull = problem.parameters(np.zeros_like(problem.network.weights), np.isin(layout.roles, "offset").astype(float))
    return descend(problem, start, Prior(np.zeros(len(start)), np.diag(pull)), steps=steps, tolerance=3e-4)


def _regress(layout: Layout, recordings: list[Recording], transition: Floats) -> tuple[Floats, Floats]:
    """One pass of Steiglitz and McBride's iteration: a better transition matrix, and the inputs' gains to go with it.

    The plant is written as z ← transition·z + feedback·y + gains·x, with y read from the first lag. Given the measured
    y, that is linear in the feedback and the gains, whose regressors are y and x passed through the transposed filter.
    """
    lags = layout.lags
    weights = np.zeros((lags + 1, lags + 1))
    weights[:lags, :lags], weights[lags, 0] = -transition, -1.0
    bank = MatrixNetwork.of(weights, Block.LAG, inputs=[lags])
    blocks = []
    for inputs, outputs in recordings:
        y = interpolated(outputs)
        drives = [np.vstack([[0.0], y[:-1]]), *layout.feed(inputs)[:-1].T[:, :, None]]
        known = np.isfinite(outputs[:, 0])
        block = np.hstack([*(bank.run(drive)[:, :lags] for drive in drives), y])[known]
        if not layout.at_rest:  # take out what the recording's own initial state could explain
            free = bank.run(np.eye(len(y), 1))[known, :lags]
            block -= free @ np.linalg.lstsq(free, block)[0]
        blocks.append(block)
    table = np.vstack(blocks)
    norms = np.linalg.norm(table[:, :-1], axis=0) + 1e-9
    solved = (np.linalg.lstsq(table[:, :-1] / norms, table[:, -1], rcond=1e-13)[0] / norms).reshape(-1, lags)
    return transition + np.outer(solved[0], np.eye(lags)[0]), solved[1:]


def _regressed(layout: Layout, problem: Problem, recordings: list[Recording], rate: float, mix: Floats) -> Floats:
    """A start from a chain of lags that close `rate` of their gap each row, fitted to one mixture of the outputs."""
    share = max(REGRESSED_ROWS // len(recordings), REGRESSED_ROWS // 4)
    mixed = [Recording(u[:share], y[:share] @ mix[:, None]) for u, y in recordings]
    transition = (1 - rate) * np.eye(layout.lags) + rate * np.eye(layout.lags, k=1)
    for _ in range(REFINEMENTS):
        transition, gains = _regress(layout, mixed, transition)
        if np.abs(np.linalg.eigvals(transition)).max() > 1 + 5 / share:
            break  # as a filter it would overflow
    weights, lags = layout.blank(), slice(layout.lags)
    weights[lags, lags] = -transition.T
    weights[layout.neurons("input", "constant"), lags] = -gains
    weights[0, layout.neurons("output")] = -mix
    if layout.at_rest and layout.outputs == 1:
        return problem.parameters(weights)
    # The outputs' own arcs and the initial states are what the regression left out.
    rest = replace(problem, network=layout.network(weights), free=problem.free & layout.arcs("lag constant", "output"))
    found = refine(layout, rest, rest.parameters(weights), steps=6)
    return problem.parameters(rest.trained(found).weights, rest.initial(found))


def _grown(smaller: Linear, layout: Layout, problem: Problem, rng: np.random.Generator) -> Floats:
    """The smaller network with one more lag, which listens but is not yet heard."""
    new = smaller.layout.lags
    weights = np.insert(np.insert(smaller.problem.trained(smaller.parameters).weights, new, 0, 0), new, 0, 1)
    rate = np.exp(rng.uniform(np.log(0.02), 0))
    weights[:, new] = rate * rng.normal(size=len(weights))
    weights[new, new] = rate - 1
    return problem.parameters(weights, np.insert(smaller.problem.initial(smaller.parameters), new, 0, 1))


def _best_regressed(
    layout: Layout, problem: Problem, recordings: list[Recording], rates: Sequence[float], rng: np.random.Generator
) -> Linear:
    starts = []
    for rate in rates:
        mix = rng.uniform(0.5, 1, layout.outputs)
        start = _regressed(layout, problem, recordings, rate * rng.uniform(0.7, 1.4), mix / np.linalg.norm(mix))
        starts.append(Linear(layout, problem, start))
        if starts[-1].exact:
            break
    return min(starts, key=lambda start: start.cost)


def _lowest(*starts: Linear) -> Linear:
    found = on_all_cores(lambda start: start._replace(parameters=refine(*start)), starts)
    return min(found, key=lambda fit: fit.cost)


def _bar(fit: Linear, added: int) -> float:
    """The cost that a network with `added` more lags must get below: more than noise would gain, by Schwarz's rule."""
    values, weights = fit.problem.target_count, added * (fit.layout.inputs + fit.layout.outputs)
    return fit.cost * min(WORTHWHILE, math.pow(values, -weights / values))


def supported_lags(recordings: list[Recording]) -> int:
    """More lag neurons than this could match these few rows exactly, whatever the plant."""
    inputs, outputs = joined(recordings)
    return int(np.isfinite(outputs).sum(axis=0).min() // (inputs.shape[1] + 2 + 2 * len(recordings)))


def growing(layout: Layout, recordings: list[Recording], lags: int | None, seed: int) -> list[Linear]:
    """The network of `lags` lag neurons or, with None, one of each size that fits better than the smaller ones.

    A neuron that could fit only noise stays unheard, so a network that is larger than its plant is none the worse.
    """
    rng, layout = np.random.default_rng(seed), replace(layout, lags=1)
    problem = layout.problem(recordings)
    plain = Linear(layout, problem, problem.parameters(np.full(problem.free.shape, -0.5)))
    fit = _lowest(_best_regressed(layout, problem, recordings, RATES, rng), plain)
    gainful = [fit]
    for size in range(2, (lags or min(supported_lags(recordings), MOST_LAGS)) + 1):
        exact, added = fit.exact, size - gainful[-1].layout.lags
        layout = replace(layout, lags=size)
        problem = layout.problem(recordings)
        fit = Linear(layout, problem, _grown(fit, layout, problem, rng))
        if exact:
            continue
        start = _best_regressed(layout, problem, recordings, RATES if lags in (None, size) else RATES[1:2], rng)
        bar = _bar(gainful[-1], added)
        # Past a few sizes that brought nothing, only a start that is already better is worth a descent.
        if (added <= PATIENCE or size == lags or start.cost < bar) and (lower := _lowest(start, fit)).cost < bar:
            fit = lower
            gainful.append(fit)
    return [fit] if lags else gainful
