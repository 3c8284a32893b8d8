"""An identified plant: a committee of matrix networks with their scaling, which runs freely on new inputs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.networks.levenberg import Prior, descend
from turbotrend.networks.matrix import MatrixNetwork
from turbotrend.networks.plants.recordings import Scaling
from turbotrend.networks.plants.topology import Topology
from turbotrend.networks.problem import Problem, Recording, on_all_cores

RESTING_ROWS = 50  # of zeros, that stand for the past of a plant at rest


@dataclass(frozen=True)
class Member:
    """A network, and the states that it took in training: what a warm-up believes before it has seen a row."""

    network: MatrixNetwork
    usual: Floats  # the mean of the lag and offset neurons
    covariance: Floats

    @classmethod
    def trained(cls, topology: Topology, problem: Problem, parameters: Floats) -> Self:
        states = problem.signals(parameters)[:, topology.neurons("lag", "offset")]
        covariance = np.atleast_2d(np.cov(states.T))
        # A new recording's offset is independent of its state, whatever a few recordings suggest.
        is_lag = np.arange(len(covariance)) < topology.lags
        together = np.outer(is_lag, is_lag) | np.eye(len(covariance), dtype=bool)
        return cls(problem.trained(parameters), states.mean(axis=0), covariance * together)


@dataclass(frozen=True)
class PlantModel:
    """Predicts the median of its members' outputs. A linear model has one member; the first is the most typical."""

    topology: Topology
    members: list[Member]
    inputs: Scaling
    outputs: Scaling
    noise: float  # the mean square error to expect, scaled

    def predict(self, inputs: Floats, measured: Floats | None = None) -> Floats:
        """The outputs of a free run: from rest, or from the state that best explains the first rows, `measured`."""

        def outputs_of(member: Member) -> Floats:
            with np.errstate(invalid="ignore", over="ignore"):  # the caller is told of divergence by the values
                return self.topology.read(self._run(member, inputs, measured))

        runs = on_all_cores(outputs_of, self.members)
        with np.errstate(invalid="ignore", over="ignore"):
            return self.outputs.undo(np.median(np.nan_to_num(runs, nan=np.inf, posinf=np.inf, neginf=-np.inf), axis=0))

    def signals(self, inputs: Floats, measured: Floats | None = None) -> Floats:
        """Every neuron's signal in the first member's run, after each row. They have no unit."""
        return self._run(self.members[0], inputs, measured)[self.topology.lead : -1]

    def _run(self, member: Member, inputs: Floats, measured: Floats | None) -> Floats:
        fed = self.topology.feed(self.inputs.apply(inputs))
        if measured is not None:
            return member.network.run(fed, self._initial(member, inputs[: len(measured)], measured, with_offsets=True))
        state = self.resting(member)
        lead = np.tile(state, (self.topology.lead, 1))  # at rest, the tanh neurons have already caught up
        return np.vstack([lead, member.network.run(fed[self.topology.lead :], state)])

    def resting(self, member: Member) -> Floats:
        """Every neuron's signal before a run's first row, when no outputs were measured."""
        if self.topology.at_rest:
            return np.zeros(member.network.size)
        zeros = np.zeros((RESTING_ROWS, self.topology.inputs))
        initial = self._initial(member, zeros, np.zeros((RESTING_ROWS, self.topology.outputs)), with_offsets=False)
        state: Floats = member.network.run(self.topology.feed(self.inputs.apply(zeros))[:-1], initial)[-1]
        return state

    def _initial(self, member: Member, inputs: Floats, outputs: Floats, with_offsets: bool) -> Floats:
        """The likeliest initial state, given some rows."""
        unknown = tuple(self.topology.neurons("lag", "offset") if with_offsets else self.topology.neurons("lag"))
        rows = self.topology.problem([Recording(self.inputs.apply(inputs), self.outputs.apply(outputs))]).recordings
        problem = Problem(member.network, rows, np.zeros_like(member.network.weights, dtype=bool), unknown)
        usual, covariance = member.usual[: len(unknown)].copy(), member.covariance[: len(unknown), : len(unknown)]
        variances = np.diag(covariance) + 1e-12 * covariance.max() + 1e-30
        precision = self.noise * np.linalg.inv(covariance + np.diag(1e-6 * variances))
        initial: Floats = problem.initial(descend(problem, usual, Prior(usual, precision), np.sqrt(variances)))[0]
        return initial
