"""One filter: a Jordan network with stack memory, in a loop that follows a series.

The network is shown how far the series is from the filter's estimate, and answers with a correction. So it needs no
biases, treats a fall exactly as a rise, and works at any level. Its hidden layer sees a window of those errors, its own
delayed outputs (Jordan) and its own last states (the stack); its rivals differ only in which of these they have.

The last axis of every array is the lane. Lanes are independent networks, such as a committee's members, which the
processor computes side by side.
"""

import math
from dataclasses import dataclass

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.compiled import inline_piece, kernel, piece

HIDDEN = 9
INPUTS = 24
KNEE = 3.0  # errors beyond this many σ are scaled down on the way in and up on the way out

# The rows of a filter's memory, after its INPUTS inputs.
STATE = INPUTS  # the hidden neurons' outputs
STEEPNESS = STATE + HIDDEN  # and their derivatives by their weighted sums
OUTPUT, GAIN, ESTIMATE, ROWS = range(STEEPNESS + HIDDEN, STEEPNESS + HIDDEN + 4)
READOUT = INPUTS  # the row of the weights, [INPUTS + 1, HIDDEN, lanes], that makes the output


@dataclass(frozen=True)
class Wiring:
    """What the hidden layer sees. The window of errors takes the inputs that are left, so all wirings are one size."""

    feedback: int = 0  # delayed outputs
    stack: int = 0  # earlier states
    radial: bool = False  # Gaussian neurons, in place of sigmoids

    @property
    def sources(self) -> Ints:
        """For each input, the row of the memory that moves into it at each step. Input 0 takes the new error."""
        window = INPUTS - self.feedback - self.stack * HIDDEN
        sources = np.arange(INPUTS) - 1
        if self.feedback:
            sources[window] = OUTPUT
        for place, row in enumerate(range(window + self.feedback, INPUTS)):
            sources[row] = STATE + place if place < HIDDEN else row - HIDDEN
        return sources


@inline_piece
def step(weights: Floats, sources: Ints, radial: bool, rate: float, memory: Floats, values: Floats) -> None:
    """Take one value in each lane, and leave the new estimates in `memory[ESTIMATE]`. A memory starts as zeros."""
    lanes = memory.shape[1]
    for row in range(INPUTS - 1, 0, -1):
        source = sources[row]
        for lane in range(lanes):
            memory[row, lane] = memory[source, lane]
    for lane in range(lanes):
        error = values[lane] - memory[ESTIMATE, lane]
        memory[GAIN, lane] = math.sqrt(1 + (error / KNEE) ** 2)
        memory[0, lane] = error / memory[GAIN, lane]
        memory[OUTPUT, lane] = 0.0
    for neuron in range(HIDDEN):
        if radial:
            _fire_gaussian(weights, memory, neuron)
        else:
            _fire_sigmoid(weights, memory, neuron)
        for lane in range(lanes):
            memory[OUTPUT, lane] += weights[READOUT, neuron, lane] * memory[STATE + neuron, lane]
    for lane in range(lanes):
        memory[ESTIMATE, lane] += rate * memory[GAIN, lane] * memory[OUTPUT, lane]


@inline_piece
def _fire_sigmoid(weights: Floats, memory: Floats, neuron: int) -> None:
    """(1 − e⁻ˣ) / (1 + e⁻ˣ), which is tanh(x / 2)."""
    for lane in range(memory.shape[1]):
        total = 0.0
        for row in range(INPUTS):
            total += weights[row, neuron, lane] * memory[row, lane]
        decay = _exp(-total)
        state = (1 - decay) / (1 + decay)
        memory[STATE + neuron, lane] = state
        memory[STEEPNESS + neuron, lane] = (1 - state * state) / 2


@inline_piece
def _fire_gaussian(weights: Floats, memory: Floats, neuron: int) -> None:
    """A bump centred on the weights, less its mirror image."""
    for lane in range(memory.shape[1]):
        to_centre = to_mirror = 0.0
        for row in range(INPUTS):
            to_centre += (memory[row, lane] - weights[row, neuron, lane]) ** 2
            to_mirror += (memory[row, lane] + weights[row, neuron, lane]) ** 2
        bump, mirror = _exp(-to_centre / (2 * BREADTH)), _exp(-to_mirror / (2 * BREADTH))
        memory[STATE + neuron, lane] = HEIGHT * (bump - mirror)
        memory[STEEPNESS + neuron, lane] = HEIGHT * (bump + mirror) / BREADTH


BREADTH = 8.0 * INPUTS  # a bump's variance: wide enough to reach a window full of large errors
HEIGHT = BREADTH / 4  # makes small signals pass as they do through a sigmoid


@piece
def _exp(x: float) -> float:
    """eˣ to nine digits, for |x| up to 24. The library's can't be computed for several lanes at once."""
    x = min(max(x, -24.0), 24.0) / 64
    power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720 + x * (1 / 5040)))))))
    for _ in range(6):
        power *= power
    return power


@kernel
def follow(weights: Floats, sources: Ints, radial: bool, rate: float, series: Floats) -> Floats:
    """The filter's estimates, from rest, for series of shape [time, lanes]."""
    memory = np.zeros((ROWS, series.shape[1]))
    estimates = np.empty_like(series)
    for t in range(len(series)):
        step(weights, sources, radial, rate, memory, series[t])
        for lane in range(series.shape[1]):
            estimates[t, lane] = memory[ESTIMATE, lane]
    return estimates
