"""The exact gradient of a filter's error, by propagation back through time."""

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.compiled import kernel
from turbotrend.networks.jordan.network import (
    BREADTH,
    ESTIMATE,
    GAIN,
    HIDDEN,
    INPUTS,
    KNEE,
    OUTPUT,
    READOUT,
    ROWS,
    STATE,
    STEEPNESS,
    step,
)


@kernel
def gradient(
    weights: Floats, sources: Ints, radial: bool, rate: float, series: Floats, target: Floats, tolerance: Floats
) -> Floats:
    """For each lane, the derivative by its weights of ½ Σ ((estimate − target) / tolerance)²."""
    length, lanes = series.shape
    memory, memories = np.zeros((ROWS, lanes)), np.empty((length, ROWS, lanes))
    for t in range(length):
        step(weights, sources, radial, rate, memory, series[t])
        for row in range(ROWS):
            for lane in range(lanes):
                memories[t, row, lane] = memory[row, lane]

    result = np.zeros_like(weights)
    adjoint = np.zeros((ROWS, lanes))  # the error's derivative by each row of the memory
    for t in range(length - 1, -1, -1):
        memory = memories[t]
        for lane in range(lanes):
            adjoint[ESTIMATE, lane] += (memory[ESTIMATE, lane] - target[t, lane]) / tolerance[t, lane] ** 2
            adjoint[OUTPUT, lane] += adjoint[ESTIMATE, lane] * rate * memory[GAIN, lane]
        _through_neurons(weights, radial, memory, adjoint, result)
        for lane in range(lanes):
            through_gain = adjoint[ESTIMATE, lane] * rate * memory[OUTPUT, lane] * memory[0, lane] / KNEE**2
            adjoint[ESTIMATE, lane] -= adjoint[0, lane] / memory[GAIN, lane] ** 3 + through_gain
            adjoint[0, lane] = adjoint[OUTPUT, lane] = 0.0
        for row in range(1, INPUTS):
            source = sources[row]
            for lane in range(lanes):
                adjoint[source, lane] = adjoint[row, lane]
            for lane in range(lanes):
                adjoint[row, lane] = 0.0
    return result


@kernel
def _through_neurons(weights: Floats, radial: bool, memory: Floats, adjoint: Floats, result: Floats) -> None:
    """Pass the error's derivatives by the output and the states back to the weights and the inputs."""
    lanes = memory.shape[1]
    by_sum, by_distance = np.empty(lanes), np.empty(lanes)
    for neuron in range(HIDDEN):
        for lane in range(lanes):
            state = memory[STATE + neuron, lane]
            by_state = adjoint[STATE + neuron, lane] + adjoint[OUTPUT, lane] * weights[READOUT, neuron, lane]
            by_sum[lane] = by_state * memory[STEEPNESS + neuron, lane]
            by_distance[lane] = by_state * state / BREADTH if radial else 0.0
        for lane in range(lanes):
            result[READOUT, neuron, lane] += adjoint[OUTPUT, lane] * memory[STATE + neuron, lane]
            adjoint[STATE + neuron, lane] = 0.0
        for row in range(INPUTS):
            for lane in range(lanes):
                weight, signal = weights[row, neuron, lane], memory[row, lane]
                result[row, neuron, lane] += by_sum[lane] * signal - by_distance[lane] * weight
                adjoint[row, lane] += by_sum[lane] * weight - by_distance[lane] * signal
