import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbotrend.networks.evolution import evolve
from turbotrend.networks.levenberg import Prior, descend, train
from turbotrend.networks.matrix import Block, MatrixNetwork
from turbotrend.networks.plants.paper import PLANTS, fully_connected, recorded, unseen_input
from turbotrend.networks.problem import Problem, Recording
from turbotrend.networks.sensitivity import normal_equations


def error(network, plant):
    u = unseen_input()
    return np.abs(network.run(u[:-1, None])[:, network.outputs[0]] - plant(u)[1:]).max() / np.abs(plant(u)).max()


@given(st.integers(0, 10_000))
def test_sensitivities_equal_finite_differences_on_any_graph(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 8)
    weights = rng.normal(0, 0.2, (size, size)) * (rng.random((size, size)) < 0.5)
    network = MatrixNetwork.of(weights, rng.integers(3, size=size), 0.7, *rng.integers(size, size=(2, 2)))
    recordings = [Recording(*rng.normal(size=(2, rows, 2))) for rows in (19, 7)]
    recordings[0].outputs[3, 1] = np.nan
    problem = Problem(network, recordings, rng.random((size, size)) < 0.6, tuple({0, size // 2}))
    at = problem.parameters(rng.normal(0, 0.2, (size, size)), rng.normal(size=(2, size)))

    def errors(parameters):
        return np.nan_to_num(problem.errors(parameters)).ravel()

    jacobian = np.array([errors(at - step) - errors(at + step) for step in 1e-6 * np.eye(len(at))]).T / 2e-6
    curvature, descent = normal_equations(problem.packed, at)
    tolerance = 1e-6 * (1 + np.abs(curvature).max())
    assert curvature == pytest.approx(np.tril(jacobian.T @ jacobian), abs=tolerance)
    assert descent == pytest.approx(jacobian.T @ errors(at), abs=10 * tolerance)
    assert problem.mean_square(at) == pytest.approx(np.nanmean(problem.errors(at) ** 2))


@pytest.mark.parametrize("block", [Block.LAG, Block.INTEGRATOR])
@pytest.mark.parametrize("name", PLANTS)
def test_four_neurons_match_the_papers_plants(name, block):
    assert error(train(fully_connected(recorded(PLANTS[name]), block=block)), PLANTS[name]) < 1e-12


@pytest.mark.parametrize("output", range(4))
def test_any_neuron_can_be_the_output(output):
    assert error(train(fully_connected(recorded(PLANTS["20"]), output=output)), PLANTS["20"]) < 1e-12


def test_tanh_neurons_can_be_trained():
    teacher = MatrixNetwork.of([[0.0, 0.4], [-0.3, 0.9]], Block.TANH, inputs=[0], outputs=[1])
    u = unseen_input()[:, None]
    found = train(Problem.fully_connected(teacher, [Recording(u, teacher.run(u)[:, 1:])]), starts=16)
    assert found.run(-u[::-1])[:, 1] == pytest.approx(teacher.run(-u[::-1])[:, 1], abs=1e-9)


def test_only_the_free_arcs_are_trained():
    chain = MatrixNetwork.of([[0, -0.1, 0], [0, -0.9, -0.5], [0, 0, -0.5]], Block.LAG, inputs=[0], outputs=[2])
    free = np.diag([False, True, True])
    blank = MatrixNetwork.of(chain.weights * ~free, Block.LAG, inputs=[0], outputs=[2])
    u = unseen_input()[:, None]
    found = train(Problem(blank, [Recording(u, chain.run(u)[:, 2:])], free))
    assert np.array_equal(found.weights[~free], chain.weights[~free])
    assert sorted(found.weights[free]) == pytest.approx([-0.9, -0.5])


def test_a_prior_gives_ridge_regression():
    u = np.random.default_rng(0).normal(size=(30, 1))
    network = MatrixNetwork.of(np.zeros((2, 2)), Block.LAG, inputs=[0], outputs=[1])
    problem = Problem(network, [Recording(u, 2 * u)], np.eye(2, k=1, dtype=bool))
    found = descend(problem, np.zeros(1), Prior(np.ones(1), np.array([[10.0]])))
    assert found == pytest.approx((10 - 2 * (u**2).sum()) / (10 + (u**2).sum()))


@pytest.mark.parametrize("draw", range(6))
def test_a_spare_neuron_does_not_make_a_noisy_plant_unstable(draw):
    network = train(fully_connected(recorded(PLANTS["20"], 0.01, draw)))
    assert network.growth() < 1
    assert error(network, PLANTS["20"]) < 0.01


def test_evolution_reaches_the_papers_error():
    plant = PLANTS["21, Ti = 3 s"]
    assert error(evolve(fully_connected(recorded(plant), neurons=2), population=20), plant) < 1e-4


@pytest.mark.parametrize("trainer", [train, lambda problem, seed: evolve(problem, seed, population=4, generations=2)])
def test_a_seed_fixes_the_result(trainer):
    problem = fully_connected(recorded(PLANTS["22"]), neurons=3)
    first, again, other = (trainer(problem, seed).weights for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
