import doctest

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbotrend.networks import matrix
from turbotrend.networks.matrix import Block, MatrixNetwork, advance


def random_network(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 7)
    weights = rng.normal(0, 0.3, (size, size))
    return MatrixNetwork.of(weights, rng.integers(3, size=size), rng.uniform(0.1, 1), rng.integers(size, size=2), [0])


def plain_run(network, inputs):
    signal, dt = np.zeros(network.size), network.dt
    for row in inputs:
        external = np.bincount(network.inputs, row, network.size)
        s = network.weights.T @ (external + signal)
        signal = np.choose(network.blocks, [signal - dt * s, (1 - dt) * signal - dt * s, np.tanh(s)])
        yield signal


def test_the_example_in_the_docstring_holds():
    assert doctest.testmod(matrix) == (0, 2)


@given(st.integers(0, 10_000))
def test_a_run_follows_the_papers_equations(seed):
    network, inputs = random_network(seed), np.random.default_rng(seed).normal(size=(20, 2))
    assert np.allclose(network.run(inputs), list(plain_run(network, inputs)), rtol=1e-10, atol=1e-12)


@given(st.integers(0, 10_000))
def test_single_steps_and_a_resumed_run_equal_one_run(seed):
    network, inputs = random_network(seed), np.random.default_rng(seed).normal(size=(20, 2))
    whole, state = network.run(inputs), np.zeros(network.size)
    for row in inputs[:8]:
        advance(network.weights, network.blocks, network.dt, np.bincount(network.inputs, row, network.size), state)
    assert np.allclose(network.run(inputs[8:], state), whole[8:])
    assert np.allclose(state, whole[7])


@pytest.mark.parametrize(
    "change", [{"weights": [[1, 2]]}, {"weights": [[np.nan]]}, {"inputs": [1]}, {"outputs": [-1]}, {"dt": 0}]
)
def test_a_malformed_network_is_refused(change):
    with pytest.raises(ValueError, match="must"):
        MatrixNetwork.of(**{"weights": [[0.5]], "blocks": Block.LAG} | change)


def test_growth_is_what_a_long_run_shows():
    network = MatrixNetwork.of([[0.4, 0.9, 1], [-0.8, -0.9, 1], [0, 0, 5]], list(Block), dt=0.5)
    sizes = np.abs(network.run(np.empty((2000, 0)), [1, 1, 1])[:, 0])
    assert (sizes[1900:].max() / sizes[900:1000].max()) ** 1e-3 == pytest.approx(network.growth(), rel=1e-3)
