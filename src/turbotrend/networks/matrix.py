"""The matrix network of Vladov, Shmelov and Yakovliev (CMIS-2021): a recurrent network held as one adjacency matrix.

Each step sums s = Wᵀ(x + γ), where x is the external input and γ the neurons' signals (their equations 10 and 11),
and then each neuron's block gives its next signal (17 to 19).

A first-order lag that closes half of the gap at each step, fed by an input neuron:

>>> network = MatrixNetwork.of([[0, -0.5], [0, -0.5]], Block.LAG, inputs=[0], outputs=[1])
>>> network.run(np.ones((3, 1)))[:, 1]
array([0.5  , 0.75 , 0.875])
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.compiled import kernel

INTEGRATOR, LAG, TANH = range(3)  # as plain numbers, for kernels


class Block(IntEnum):
    """How a neuron's sum s gives its next signal γ."""

    INTEGRATOR = INTEGRATOR  # γ − Δt·s
    LAG = LAG  # (1 − Δt)·γ − Δt·s
    TANH = TANH  # tanh(s)


@kernel
def fire(weights: Floats, blocks: Ints, dt: float, sent: Floats, state: Floats) -> None:
    """One step in place, given what each neuron sends along its arcs: `sent` = x + γ. Allocates nothing."""
    for j in range(len(state)):
        total = 0.0
        for i in range(len(state)):
            total += weights[i, j] * sent[i]
        if blocks[j] == INTEGRATOR:
            state[j] -= dt * total
        elif blocks[j] == LAG:
            state[j] = (1.0 - dt) * state[j] - dt * total
        else:
            state[j] = math.tanh(total)


@kernel
def advance(weights: Floats, blocks: Ints, dt: float, external: Floats, state: Floats) -> None:
    """One step: `state` becomes the neurons' next signals. `external` has a value for every neuron, and is kept."""
    sent = np.empty(len(state))
    for i in range(len(state)):
        sent[i] = external[i] + state[i]
    fire(weights, blocks, dt, sent, state)


@kernel
def send(fed: Ints, inputs: Floats, row: int, state: Floats, sent: Floats) -> None:
    """Fill `sent` with x + γ, where the neurons `fed` take one row of `inputs`."""
    for i in range(len(state)):
        sent[i] = state[i]
    for column in range(len(fed)):
        sent[fed[column]] += inputs[row, column]


@kernel
def _run(weights: Floats, blocks: Ints, dt: float, fed: Ints, inputs: Floats, state: Floats, signals: Floats) -> None:
    sent = np.empty(len(state))
    for row in range(len(inputs)):
        send(fed, inputs, row, state, sent)
        fire(weights, blocks, dt, sent, state)
        for i in range(len(state)):
            signals[row, i] = state[i]


@dataclass(frozen=True, eq=False)
class MatrixNetwork:
    """Any signal graph: a weight of zero is no arc. Neurons count from 0, and one may be both input and output."""

    weights: Floats  # [i, j] weighs the arc from neuron i to neuron j
    blocks: Ints  # a `Block` for each neuron
    dt: float
    inputs: tuple[int, ...]  # the neuron that each input is added to
    outputs: tuple[int, ...]  # the neuron that each output is read from

    def __post_init__(self) -> None:
        # Kernels check no bounds, so this is what stands between a damaged model file and a crash.
        if self.blocks.ndim != 1 or self.weights.shape != (self.size, self.size):
            raise ValueError("the weights must be a square matrix, with a block for each of its neurons")
        if not set(self.blocks.tolist()) <= {INTEGRATOR, LAG, TANH}:
            raise ValueError("a block must be an integrator, a lag or tanh")
        if not all(0 <= neuron < self.size for neuron in self.inputs + self.outputs):
            raise ValueError(f"inputs and outputs must be neurons from 0 to {self.size - 1}")
        if not (np.isfinite(self.weights).all() and 0 < self.dt < math.inf):
            raise ValueError("the weights must be finite, and the step above zero")

    @classmethod
    def of(
        cls,
        weights: ArrayLike,
        blocks: Block | Sequence[Block] | Ints,
        dt: float = 1.0,
        inputs: Sequence[int] = (),
        outputs: Sequence[int] = (),
    ) -> Self:
        """A network from plain lists. A single block stands for all the neurons."""
        matrix = np.array(weights, dtype=np.float64, order="C", ndmin=2)
        each = np.full(len(matrix), blocks, dtype=np.int64)
        return cls(matrix, each, float(dt), tuple(map(int, inputs)), tuple(map(int, outputs)))

    @property
    def size(self) -> int:
        return len(self.blocks)

    @property
    def virtual(self) -> tuple[int, ...]:
        """The neurons that are not read as outputs."""
        return tuple(neuron for neuron in range(self.size) if neuron not in self.outputs)

    def growth(self) -> float:
        """The factor by which the slowest mode grows in a step. Below 1, bounded inputs give bounded signals.

        Tanh neurons are bounded whatever happens, and a neuron that no arc reaches has no mode, so neither counts.
        """
        step = np.diag(1.0 - self.dt * (self.blocks == LAG)) - self.dt * self.weights
        linear = (self.blocks != TANH) & self.weights.any(axis=0)
        return float(np.abs(np.linalg.eigvals(step[np.ix_(linear, linear)])).max(initial=0.0))

    def run(self, inputs: ArrayLike, state: ArrayLike | None = None) -> Floats:
        """Every neuron's signal (rows × neurons) after each row of `inputs` (rows × inputs).

        The run starts from `state`, which is kept, or from rest. Its last row is the state to go on from.
        """
        rows = np.array(inputs, dtype=np.float64, order="C")
        start = np.zeros(self.size) if state is None else np.array(state, dtype=np.float64)
        if rows.shape[1:] != (len(self.inputs),) or start.shape != (self.size,):
            raise ValueError(f"this network takes rows of {len(self.inputs)} inputs and a state of {self.size} signals")
        signals = np.empty((len(rows), self.size))
        _run(self.weights, self.blocks, self.dt, np.array(self.inputs, dtype=np.int64), rows, start, signals)
        return signals
