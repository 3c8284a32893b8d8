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
    memory, tape = np.zeros((ROWS, lanes)), np.empty((length, ROWS, lanes))
    for t in range(length):
        step(weights, sources, radial, rate, memory, series[t])
        for row in range(ROWS):
            for lane in range(lanes):
                tape[t, row, lane] = memory[row, lane]

    result = np.zeros_like(weights)
    blame = np.zeros((ROWS, lanes))  # the error's derivative by each row of the memory
    for t in range(length - 1, -1, -1):
        memory = tape[t]
        for lane in range(lanes):
            blame[ESTIMATE, lane] += (memory[ESTIMATE, lane] - target[t, lane]) / tolerance[t, lane] ** 2
            blame[OUTPUT, lane] += blame[ESTIMATE, lane] * rate * memory[GAIN, lane]
        _through_neurons(weights, radial, memory, blame, result)
        for lane in range(lanes):
            through_gain = blame[ESTIMATE, lane] * rate * memory[OUTPUT, lane] * memory[0, lane] / KNEE**2
            blame[ESTIMATE, lane] -= blame[0, lane] / memory[GAIN, lane] ** 3 + through_gain
            blame[0, lane] = blame[OUTPUT, lane] = 0.0
        for row in range(1, INPUTS):
            source = sources[row]
            for lane in range(lanes):
                blame[source, lane] = blame[row, lane]
            for lane in range(lanes):
                blame[row, lane] = 0.0
    return result


@kernel
def _through_neurons(weights: Floats, radial: bool, memory: Floats, blame: Floats, result: Floats) -> None:
    """Pass the blame of the output and the states on to the weights and the inputs."""
    lanes = memory.shape[1]
    by_sum, by_distance = np.empty(lanes), np.empty(lanes)
    for neuron in range(HIDDEN):
        for lane in range(lanes):
            state = memory[STATE + neuron, lane]
            by_state = blame[STATE + neuron, lane] + blame[OUTPUT, lane] * weights[READOUT, neuron, lane]
            by_sum[lane] = by_state * memory[STEEPNESS + neuron, lane]
            by_distance[lane] = by_state * state / BREADTH if radial else 0.0
        for lane in range(lanes):
            result[READOUT, neuron, lane] += blame[OUTPUT, lane] * memory[STATE + neuron, lane]
            blame[STATE + neuron, lane] = 0.0
        for row in range(INPUTS):
            for lane in range(lanes):
                weight, signal = weights[row, neuron, lane], memory[row, lane]
                result[row, neuron, lane] += by_sum[lane] * signal - by_distance[lane] * weight
                blame[row, lane] += by_sum[lane] * weight - by_distance[lane] * signal
