"""The signal graph of a plant's model.

Lag neurons hold the state, and are fully connected. Tanh neurons read the state and the inputs, and feed the state and
the outputs. With Δt = 1, a lag neuron with no arc from itself is a plain sum, so inputs and outputs are neurons too.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from turbotrend.core.arrays import Bools, Floats
from turbotrend.networks.matrix import Block, MatrixNetwork
from turbotrend.networks.problem import Problem, Recording

ROLES = ("lag", "tanh", "input", "constant", "offset", "output")


@dataclass(frozen=True)
class Topology:
    """How many neurons of each role there are. They are numbered in the order of `ROLES`."""

    inputs: int
    outputs: int
    lags: int
    tanhs: int = 0
    at_rest: bool = False  # every recording starts from zero, and zero in gives zero out
    offsets: bool = False  # each recording's outputs have a constant of their own

    @cached_property
    def roles(self) -> list[str]:
        counts = (self.lags, self.tanhs, self.inputs, not self.at_rest, self.offsets * self.outputs, self.outputs)
        return [role for role, count in zip(ROLES, counts, strict=True) for _ in range(count)]

    def neurons(self, *roles: str) -> list[int]:
        return [neuron for neuron, role in enumerate(self.roles) if role in roles]

    def label(self, neuron: int) -> str:
        """Such as "tanh 2"."""
        role = self.roles[neuron]
        return f"{role} {neuron - self.roles.index(role) + 1}"

    def arcs(self, donors: str, acceptors: str) -> Bools:
        """The arcs from neurons of some roles to those of others, as in `arcs("lag tanh", "output")`."""
        return np.outer([role in donors for role in self.roles], [role in acceptors for role in self.roles])

    def network(self, weights: Floats) -> MatrixNetwork:
        blocks = [{"tanh": Block.TANH, "offset": Block.INTEGRATOR}.get(role, Block.LAG) for role in self.roles]
        return MatrixNetwork.of(weights, blocks, 1.0, self.neurons("input", "constant"), self.neurons("output"))

    def blank(self) -> Floats:
        """The weights before training: only each offset reaches its output."""
        weights = np.zeros((len(self.roles), len(self.roles)))
        if self.offsets:
            weights[self.neurons("offset"), self.neurons("output")] = -1.0
        return weights

    @property
    def lead(self) -> int:
        """Rows run before a recording's first, so that the tanh neurons have caught up with the initial state."""
        return 1 if self.tanhs else 0

    def feed(self, inputs: Floats) -> Floats:
        """The external inputs for a recording. They go one row past its end, as outputs lag the state by one."""
        padded = np.vstack([inputs[: self.lead], inputs, inputs[-1:]])
        return padded if self.at_rest else np.column_stack([padded, np.ones(len(padded))])

    def problem(self, recordings: list[Recording]) -> Problem:
        free = self.arcs("lag input constant", "lag tanh") | self.arcs("tanh", "lag")
        free |= self.arcs("lag tanh constant", "output")
        unread = np.full((self.lead + 1, self.outputs), np.nan)
        fed = [Recording(self.feed(u), np.vstack([unread, y])) for u, y in recordings]
        unknown = () if self.at_rest else tuple(self.neurons("lag", "offset"))
        return Problem(self.network(self.blank()), fed, free, unknown)

    def read(self, signals: Floats) -> Floats:
        """A recording's outputs, from the signals of a run on `feed(inputs)`."""
        return signals[self.lead + 1 :, -self.outputs :].copy()  # a view would keep every signal alive

    def predictions(self, problem: Problem, parameters: Floats) -> Floats:
        """The outputs of a problem's free runs, the recordings end to end."""
        return np.vstack([self.read(run) for run in _runs(problem, parameters)])

    def signals(self, problem: Problem, parameters: Floats) -> Floats:
        """Every neuron's signal after each of those rows."""
        return np.vstack([run[self.lead : -1] for run in _runs(problem, parameters)])


def _runs(problem: Problem, parameters: Floats) -> list[Floats]:
    return np.split(problem.signals(parameters), problem.packed.bounds[1:-1])
