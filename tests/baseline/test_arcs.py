import numpy as np
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from turbotrend.baseline.arcs import LAG_TERMS, train_arcs
from turbotrend.baseline.residuals import Regressors
from turbotrend.baseline.terms import NETWORK, POWER, SCALED, arcs_of, find_terms, neurons_at_rest
from turbotrend.networks.matrix import MatrixNetwork

BLOCKS = 300


def flight(seed, network=NETWORK):
    """An engine whose one channel rings after each change of power, as no sum of plain lags does."""
    random, given = np.random.default_rng(seed), np.zeros((1, len(SCALED), BLOCKS))
    given[0, POWER, 20:] = np.repeat(random.uniform(-1, 1, 14), 20)
    ringing = lfilter([1, -1], [1, -1.6, 0.75], given[0, POWER]) + random.normal(0, 0.01, BLOCKS)
    terms = find_terms(np.arange(BLOCKS) * 10.0, given, np.full((BLOCKS, 1), 3), neurons_at_rest(1), arcs_of(network))
    return Regressors(terms, ringing[None, None], np.ones(BLOCKS), np.zeros(BLOCKS), np.ones((BLOCKS, 1), bool))


def read_out(network):
    """The weights that fit one flight, and their error on another."""
    taught, unseen = flight(0, network), flight(9, network)
    weights = np.zeros((1, taught.terms.shape[1], 1))
    weights[0, LAG_TERMS[:5]] = np.linalg.lstsq(taught.terms[0, LAG_TERMS[:5]].T, taught.targets[0].T)[0]
    return weights, np.std(unseen.targets - weights[0].T @ unseen.terms)


def test_trained_arcs_follow_what_fixed_ones_cannot_and_still_settle():
    weights, fixed_error = read_out(NETWORK)
    arcs = train_arcs([[flight(seed) for seed in range(4)]], [weights])
    trained = MatrixNetwork.of(arcs, NETWORK.blocks, inputs=NETWORK.inputs)
    assert read_out(trained)[1] < fixed_error / 2
    assert_allclose(trained.run(np.ones((3000, 3)))[-1, 3:12], 1)


def test_flights_too_short_to_show_dynamics_train_nothing():
    short = flight(0)._replace(usable=np.arange(BLOCKS)[:, None] < 1)
    assert train_arcs([[short]], [read_out(NETWORK)[0]]) is None
