"""What a trainer of matrix networks is given: a signal graph, and the recordings that it must follow in free run."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.work import CORES
from turbotrend.networks.matrix import TANH, MatrixNetwork
from turbotrend.networks.sensitivity import PackedProblem, squared_error

T = TypeVar("T")
R = TypeVar("R")


def on_all_cores(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(function, items))


class Recording(NamedTuple):
    inputs: Floats  # rows × inputs
    outputs: Floats  # rows × outputs: what should be read after each row of inputs; NaN where that is not known


@dataclass(frozen=True, eq=False)
class Problem:
    """Trainers search a vector of parameters: the free arcs' weights, then each recording's `unknown` signals."""

    network: MatrixNetwork  # gives the blocks, the step, the inputs and outputs, and the weights of the fixed arcs
    recordings: Sequence[Recording]
    free: Bools  # the arcs to train, shaped as the weights
    unknown: tuple[int, ...] = ()  # neurons whose initial signal is fitted to each recording; the rest start at zero

    @classmethod
    def fully_connected(cls, network: MatrixNetwork, recordings: Sequence[Recording]) -> "Problem":
        """The paper's problem: every arc is free, and every recording starts at rest."""
        return cls(network, recordings, np.ones_like(network.weights, dtype=bool))

    @cached_property
    def packed(self) -> PackedProblem:
        network = self.network
        if self.free.shape != network.weights.shape or not set(self.unknown) <= set(range(network.size)):
            raise ValueError("the free arcs and the unknown signals must be the network's own")
        for inputs, outputs in self.recordings:
            if inputs.shape[1:] != (len(network.inputs),) or outputs.shape != (len(inputs), len(network.outputs)):
                raise ValueError("a recording must have a column for each of the network's inputs and outputs")
        arcs = self.free | (network.weights != 0)
        moving = arcs.any(axis=0) | np.isin(np.arange(network.size), self.unknown)
        feeds = (arcs & moving[:, None]).T
        # A neuron that keeps part of its signal feeds itself. So does one with no feeder, to reset its derivatives.
        feeds |= np.diag(moving & ((network.blocks != TANH) | ~feeds.any(axis=1)))
        feeders = np.pad(np.argsort(~feeds, axis=1, kind="stable"), ((0, 0), (0, 3)))  # read four at a time
        donors, acceptors = np.nonzero(self.free)
        inputs, targets = (np.vstack(side) for side in zip(*self.recordings, strict=True))
        return PackedProblem(
            weights=network.weights,
            blocks=network.blocks,
            dt=network.dt,
            fed=_indices(network.inputs),
            read=_indices(network.outputs),
            donors=_indices(donors),
            acceptors=_indices(acceptors),
            unknown=_indices(self.unknown),
            feeders=_indices(feeders),
            feeder_counts=_indices(feeds.sum(axis=1)),
            inputs=np.ascontiguousarray(inputs, np.float64),
            targets=np.ascontiguousarray(targets, np.float64),
            bounds=_indices(np.cumsum([0, *(len(recording.inputs) for recording in self.recordings)])),
        )

    @property
    def arc_count(self) -> int:
        return int(self.free.sum())

    @cached_property
    def target_count(self) -> int:
        return int(np.isfinite(self.packed.targets).sum())

    def parameters(self, weights: Floats, initial: Floats | float = 0.0) -> Floats:
        """The vector for a matrix of weights and for initial signals (recordings × neurons, or what broadcasts so)."""
        states = np.broadcast_to(initial, (len(self.recordings), self.network.size))
        return np.concatenate([weights[self.free], states[:, list(self.unknown)].ravel()])

    def trained(self, parameters: Floats) -> MatrixNetwork:
        weights = self.network.weights.copy()
        weights[self.free] = parameters[: self.arc_count]
        return replace(self.network, weights=weights)

    def initial(self, parameters: Floats) -> Floats:
        """Each recording's initial state: recordings × neurons."""
        states = np.zeros((len(self.recordings), self.network.size))
        states[:, list(self.unknown)] = parameters[self.arc_count :].reshape(len(states), len(self.unknown))
        return states

    def signals(self, parameters: Floats) -> Floats:
        """Every neuron's signal in the free runs, the recordings end to end."""
        network = self.trained(parameters)
        runs = zip(self.recordings, self.initial(parameters), strict=True)
        return np.vstack([network.run(recording.inputs, state) for recording, state in runs])

    def errors(self, parameters: Floats) -> Floats:
        """Targets minus outputs, the recordings end to end."""
        return self.packed.targets - self.signals(parameters)[:, list(self.network.outputs)]

    def mean_square(self, parameters: Floats) -> float:
        return squared_error(self.packed, parameters, np.inf) / max(self.target_count, 1)


def _indices(numbers: ArrayLike) -> Ints:
    """In the one type and layout that the kernels are compiled for."""
    return np.array(numbers, np.int64, order="C")
