"""A plant that `identify` modelled: its committee of matrix networks, and their median."""

from dataclasses import replace

import numpy as np
from scipy.linalg import schur

from turbotrend.core.arrays import Floats
from turbotrend.networks.matrix import Block, MatrixNetwork
from turbotrend.networks.plants.named import NamedModel
from turbotrend.networks.plants.recordings import Scaling
from turbotrend.onnx_export.graph import Graph, OnnxStep, Port, fire

CHECK_STEPS, CHECK_HOLD = 3000, 25


def plant_step(model: NamedModel) -> OnnxStep:
    plant, topology = model.plant, model.plant.topology
    networks, resting = zip(
        *(_for_single_precision(member.network, plant.resting(member), topology.lags) for member in plant.members),
        strict=True,
    )
    inputs, outputs = _ports(model.inputs, plant.inputs), _ports(model.outputs, plant.outputs)
    graph = Graph()
    # Each neuron is fed one of the inputs, a one, or nothing.
    feeds = np.full(networks[0].size, topology.inputs + 1)
    feeds[list(networks[0].inputs)] = np.arange(len(networks[0].inputs))
    external = graph.join(graph.scaled_input(inputs), [1, 0]).take(feeds)
    state = fire(networks, external, graph.state.reshape(len(networks), -1))
    # The output neurons are a step behind the state. No input reaches them directly, so that step can be taken now.
    by_member = fire(networks, external, state).take(networks[0].outputs, axis=1)
    ordered = by_member.apply("TopK", graph.integers([len(networks)]), axis=0)
    median = ordered.take([(len(networks) - 1) // 2, len(networks) // 2]).sum(axis=0) / 2
    output = median * plant.outputs.spread + plant.outputs.centre

    initial = np.concatenate(resting)
    onnx_model = graph.finish("plant", output, state, inputs, len(outputs), len(initial))
    about = "A free run of the plant, from rest. Take a step for each row."
    rows = _check_inputs(model)
    return OnnxStep("plant", about, onnx_model, inputs, outputs, initial, rows, plant.predict(rows))


def _ports(names: list[str], scaling: Scaling) -> list[Port]:
    columns = zip(names, scaling.centre.tolist(), scaling.spread.tolist(), strict=True)
    return [Port(name, "", "in the unit of its column", centre, spread) for name, centre, spread in columns]


def _for_single_precision(network: MatrixNetwork, state: Floats, lags: int) -> tuple[MatrixNetwork, Floats]:
    """The same plant and state, with its lag neurons, which come first, turned into the Schur basis as integrators.

    Rounding a full matrix moves a slow pole by much of its distance from one. Here that distance is itself a weight.
    """
    rotation = np.eye(network.size)
    rotation[:lags, :lags] = schur(-network.weights[:lags, :lags].T)[1]
    weights, blocks = rotation.T @ network.weights @ rotation, network.blocks.copy()
    weights[:lags, :lags] += np.eye(lags)
    blocks[:lags] = Block.INTEGRATOR
    return replace(network, weights=weights, blocks=blocks), state @ rotation


def _check_inputs(model: NamedModel) -> Floats:
    """Steps to random levels within the range that was trained on; only a few, if the model would diverge."""
    low, high = model.input_ranges
    levels = np.random.default_rng(0).uniform(low, high, (CHECK_STEPS // CHECK_HOLD if model.stable else 2, len(low)))
    return np.repeat(levels, CHECK_HOLD, axis=0)
