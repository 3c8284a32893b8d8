"""Training the arcs of the baseline's matrix network, by Levenberg–Marquardt on its free run.

The lag neurons of each input are joined to each other in every way, and an output neuron for each channel reads them.
It has to follow what the static map leaves of that channel. One network serves a whole pool, so that what it gets wrong
cancels between siblings; how much of each neuron an engine's channels show is then learned with the maps.
"""

from collections.abc import Sequence

import numpy as np

from turbotrend.baseline.residuals import Regressors, subtract
from turbotrend.baseline.terms import FEEDS, FIRST_DECAY, FIRST_LAG, INPUTS, LAGS, LEVEL, NETWORK, term_place
from turbotrend.core.arrays import Floats
from turbotrend.core.missing import mean_of_present
from turbotrend.networks.levenberg import Prior, descend
from turbotrend.networks.matrix import Block, MatrixNetwork
from turbotrend.networks.problem import Problem, Recording

MOST_RUNS, SHORTEST_RUN, LONGEST_RUN = 24, 30, 400  # an engine's flights that are trained on, and their blocks
STEPS = 12  # of Levenberg–Marquardt
LEAST_BLOCK_WEIGHT = 0.5  # the network is not asked to follow a block of lower weight, which is a sharp transient
CORRELATED_BLOCKS = 10  # so many blocks in a row count as one independent sample
ARC_SPREAD = 0.3  # how far an arc is expected to move, as a share of what its neuron forgets in a block
READOUT_SPREAD = 3.0  # % of a channel, for one unit of a neuron
LEAST_GAIN = 0.05  # a neuron that settles at less of its input than this has lost it

LAG_NEURONS = slice(FIRST_LAG, FIRST_DECAY)
INPUT_TERMS = [term_place("power power" if name == "power_squared" else name) for name in INPUTS]
LAG_TERMS = [term_place(f"{source}_lag_{seconds}") for source, seconds in LAGS]


def train_arcs(fleet: Sequence[Sequence[Regressors]], weights: Sequence[Floats]) -> Floats | None:
    """Weights to stand for NETWORK's, from each aircraft's flights and the maps' weights that NETWORK gave them.

    None if no flight is long enough to show any dynamics, or the result would not settle.
    """
    runs = [
        (flight, engine, maps)
        for flights, maps in zip(fleet, weights, strict=True)
        for flight in flights
        for engine in range(len(flight.terms))
        if flight.usable[:, engine].sum() >= SHORTEST_RUN
    ]
    chosen = np.unique(np.linspace(0, len(runs) - 1, min(len(runs), MOST_RUNS)).astype(int))
    if not len(chosen):
        return None
    recordings, errors = zip(*(_recording(*runs[index]) for index in chosen), strict=True)
    noise = _root_mean_square(np.concatenate(errors))
    _, first_engine, first_maps = runs[0]
    readout = np.nan_to_num(first_maps[first_engine, LAG_TERMS]) / noise
    problem = _problem([each._replace(outputs=each.outputs / noise) for each in recordings], readout)

    spreads = np.zeros_like(problem.network.weights)
    spreads[:, LAG_NEURONS] = ARC_SPREAD * (1 + np.diag(NETWORK.weights)[LAG_NEURONS])
    spreads[:, FIRST_DECAY:] = READOUT_SPREAD / noise
    start, scale = problem.parameters(problem.network.weights), problem.parameters(spreads)
    trained = problem.trained(
        descend(problem, start, Prior(start, np.diag(CORRELATED_BLOCKS / scale**2)), scale, STEPS)
    )
    return _with_unit_gains(trained.weights) if trained.growth() < 1 else None


def _recording(flight: Regressors, engine: int, weights: Floats) -> tuple[Recording, Floats]:
    """One engine's running blocks, and its residuals about their mean. Inputs count from the first, as lags do."""
    running = np.flatnonzero(flight.terms[engine, LEVEL])[:LONGEST_RUN]
    terms = flight.terms[engine].T[running]
    residuals = subtract(flight.terms, flight.targets, weights)[engine].T[running]
    residuals[flight.weights[running] < LEAST_BLOCK_WEIGHT] = np.nan
    residuals -= mean_of_present(residuals)
    dynamics = terms[:, LAG_TERMS] @ weights[engine, LAG_TERMS]
    return Recording(terms[:, INPUT_TERMS] - terms[0, INPUT_TERMS], dynamics + residuals), residuals


def _root_mean_square(errors: Floats) -> Floats:
    """The root mean square of each column; 1 for a column with nothing in it."""
    squares = mean_of_present(errors**2)
    return np.where(squares > 0, np.sqrt(squares), 1.0)


def _problem(recordings: Sequence[Recording], readout: Floats) -> Problem:
    """The inputs, the lag neurons and the outputs, which start as the fixed network with `readout`, lags × channels.

    A lag's term, s[t] − u[t], is k · (s[t − 1] − u[t]), so an output neuron can give it in the same step.
    """
    size = FIRST_DECAY + readout.shape[1]
    weights, free = np.zeros((size, size)), np.zeros((size, size), bool)
    weights[:FIRST_DECAY, :FIRST_DECAY] = NETWORK.weights[:FIRST_DECAY, :FIRST_DECAY]
    weights[LAG_NEURONS, FIRST_DECAY:] = np.diag(NETWORK.weights)[LAG_NEURONS, None] * readout
    np.subtract.at(weights[:, FIRST_DECAY:], FEEDS, weights[LAG_NEURONS, FIRST_DECAY:].copy())
    free[LAG_NEURONS, LAG_NEURONS] = FEEDS[:, None] == FEEDS
    free[:FIRST_DECAY, FIRST_DECAY:] = True
    network = MatrixNetwork.of(weights, Block.LAG, inputs=range(FIRST_LAG), outputs=range(FIRST_DECAY, size))
    return Problem(network, recordings, free)


def _with_unit_gains(trained: Floats) -> Floats | None:
    """The same dynamics, with each lag neuron scaled to settle at its input, as `terms` expects it to."""
    among, fed = trained[LAG_NEURONS, LAG_NEURONS], trained[:FIRST_LAG, LAG_NEURONS]
    gains = np.linalg.solve(np.eye(len(LAGS)) + among.T, -fed.sum(axis=0))
    if np.abs(gains).min() < LEAST_GAIN:
        return None
    weights = NETWORK.weights.copy()
    weights[LAG_NEURONS, LAG_NEURONS] = among * gains[:, None] / gains
    weights[:FIRST_LAG, LAG_NEURONS] = fed / gains
    return weights
