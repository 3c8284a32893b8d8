"""Training networks with tanh neurons: a stable random start, and weight decay that is relaxed in stages."""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.networks.levenberg import Prior, descend
from turbotrend.networks.matrix import MatrixNetwork
from turbotrend.networks.plants.layout import Layout
from turbotrend.networks.problem import Problem

DECAYS = (3e-3, 3e-4, 3e-5, 3e-6, 3e-7, 3e-8)  # beside the mean square error, for a weight of its natural size
USUAL_STAGES = 3  # the later ones are for plants with little noise, and validation must ask for them
STEPS = 20  # of a stage. More fit the training rows better, and the held-out rows worse
RUNAWAY = 100.0  # standard deviations of an output


def pace(outputs: Floats) -> float:
    """About how much of its gap a lag neuron must close in a row to follow these outputs, which are free of noise."""
    moves = np.sqrt(np.mean(np.diff(outputs, axis=0) ** 2) / (np.mean(np.var(outputs, axis=0)) + 1e-12))
    return float(np.clip(3 * moves, 0.002, 0.6))


def _sizes(layout: Layout, rate: float) -> Floats:
    """Each weight's natural size."""
    sizes = np.zeros_like(layout.blank())
    sizes[layout.arcs("lag tanh input constant", "lag")] = rate
    sizes[layout.arcs("lag input constant", "tanh")] = 3.0
    sizes[layout.arcs("lag constant", "output")] = 1.5
    sizes[layout.arcs("tanh", "output")] = 0.5
    return sizes


def random_start(layout: Layout, problem: Problem, rate: float, rng: np.random.Generator) -> Floats:
    scatter = 0.2 + 0.5 * (layout.arcs("lag input constant", "tanh") | layout.arcs("input", "lag"))
    weights = _sizes(layout, rate) * scatter * rng.normal(size=scatter.shape)
    lags = layout.neurons("lag")
    weights[lags, lags] = np.minimum(rate * np.exp(rng.uniform(-0.5, 1, layout.lags)), 1) - 1
    return problem.parameters(weights)


def relax(layout: Layout, problem: Problem, parameters: Floats, rate: float, stages: range) -> Floats:
    """Descend through some stages of `DECAYS`, which draws the weights toward lags that are stable and unconnected."""
    centre = problem.parameters(np.diag((rate - 1) * np.isin(layout.roles, "lag")))
    sizes = problem.parameters(_sizes(layout, rate), 1.0)
    for stage in stages:
        prior = Prior(centre, np.diag(DECAYS[stage] * problem.target_count / sizes**2))
        parameters = descend(problem, parameters, prior, sizes, STEPS, tolerance=1e-3)
    return parameters


def runs_away(layout: Layout, network: MatrixNetwork, problem: Problem, rate: float) -> bool:
    """Whether long steps, to half as far again as the training inputs went, take an output out of all proportion."""
    inputs = problem.packed.inputs[:, : layout.inputs]
    low, high = inputs.min(axis=0), inputs.max(axis=0)
    shares = np.random.default_rng(0).choice([-0.25, 0.0, 0.5, 1.0, 1.25], (20, layout.inputs))
    steps = np.repeat(low + shares * (high - low), round(30 / rate), axis=0)
    return not (np.abs(layout.read(network.run(layout.feed(steps)))) < RUNAWAY).all()
