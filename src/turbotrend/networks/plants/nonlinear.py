"""Training networks with tanh neurons: a stable random start, and weight decay that is relaxed in stages."""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.networks.levenberg import Prior, descend
from turbotrend.networks.matrix import MatrixNetwork
from turbotrend.networks.plants.topology import Topology
from turbotrend.networks.problem import Problem

DECAYS = (3e-3, 3e-4, 3e-5, 3e-6, 3e-7, 3e-8)  # beside the mean square error, for a weight of its natural size
USUAL_STAGES = 3  # the later ones are for plants with little noise, and validation must ask for them
STEPS = 20  # of a stage. More fit the training rows better, and the held-out rows worse
RUNAWAY = 100.0  # standard deviations of an output


def lag_rate(outputs: Floats) -> float:
    """About how much of its gap a lag neuron must close in a row to follow these outputs, which are free of noise."""
    moves = np.sqrt(np.mean(np.diff(outputs, axis=0) ** 2) / (np.mean(np.var(outputs, axis=0)) + 1e-12))
    return float(np.clip(3 * moves, 0.002, 0.6))


def _sizes(topology: Topology, rate: float) -> Floats:
    """Each weight's natural size."""
    sizes = np.zeros_like(topology.blank())
    sizes[topology.arcs("lag tanh input constant", "lag")] = rate
    sizes[topology.arcs("lag input constant", "tanh")] = 3.0
    sizes[topology.arcs("lag constant", "output")] = 1.5
    sizes[topology.arcs("tanh", "output")] = 0.5
    return sizes


def random_start(topology: Topology, problem: Problem, rate: float, rng: np.random.Generator) -> Floats:
    scatter = 0.2 + 0.5 * (topology.arcs("lag input constant", "tanh") | topology.arcs("input", "lag"))
    weights = _sizes(topology, rate) * scatter * rng.normal(size=scatter.shape)
    lags = topology.neurons("lag")
    weights[lags, lags] = np.minimum(rate * np.exp(rng.uniform(-0.5, 1, topology.lags)), 1) - 1
    return problem.parameters(weights)


def relax(topology: Topology, problem: Problem, parameters: Floats, rate: float, stages: range) -> Floats:
    """Descend through some stages of `DECAYS`, which draws the weights toward lags that are stable and unconnected."""
    centre = problem.parameters(np.diag((rate - 1) * np.isin(topology.roles, "lag")))
    sizes = problem.parameters(_sizes(topology, rate), 1.0)
    for stage in stages:
        prior = Prior(centre, np.diag(DECAYS[stage] * problem.target_count / sizes**2))
        parameters = descend(problem, parameters, prior, sizes, STEPS, tolerance=1e-3)
    return parameters


def runs_away(topology: Topology, network: MatrixNetwork, problem: Problem, rate: float) -> bool:
    """Whether long steps, to half as far again as the training inputs went, take an output out of all proportion."""
    inputs = problem.packed.inputs[:, : topology.inputs]
    low, high = inputs.min(axis=0), inputs.max(axis=0)
    shares = np.random.default_rng(0).choice([-0.25, 0.0, 0.5, 1.0, 1.25], (20, topology.inputs))
    steps = np.repeat(low + shares * (high - low), round(30 / rate), axis=0)
    return not (np.abs(topology.read(network.run(topology.feed(steps)))) < RUNAWAY).all()
