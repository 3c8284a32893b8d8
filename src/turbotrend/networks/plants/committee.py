"""Committees of nonlinear networks. Single fits scatter and some diverge; the median of many does neither."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.networks.plants.nonlinear import USUAL_STAGES, random_start, relax, runs_away
from turbotrend.networks.plants.recordings import FOLDS, Folds
from turbotrend.networks.plants.topology import Topology
from turbotrend.networks.problem import Problem, Recording, on_all_cores

MEMBERS = 24
FULL_WORK = 300_000  # rows × arcs. Beyond this fewer members are trained, to bound the time
FEWEST_MEMBERS = 8
KEPT = 0.8  # of the members, by their fit: the others are in poor local minima


def _member_count(problem: Problem) -> int:
    work = len(problem.packed.inputs) * problem.arc_count
    return min(max(MEMBERS * FULL_WORK // work, FEWEST_MEMBERS), MEMBERS)


@dataclass(frozen=True)
class TrialCommittee:
    """Up to half a committee, in which each member was trained without one fold."""

    topology: Topology
    recordings: list[Recording]
    folds: Folds
    rate: float
    members: list[Floats]  # dealt to the folds in turn
    stages: int  # of weight decay, that the members have been through

    @classmethod
    def run(cls, topology: Topology, recordings: list[Recording], folds: Folds, rate: float, seed: int) -> Self:
        problem, rng = topology.problem(recordings), np.random.default_rng([seed, topology.lags])
        starts = [
            random_start(topology, problem, rate, rng) for _ in range(_member_count(problem) // 2 // FOLDS * FOLDS)
        ]
        return cls(topology, recordings, folds, rate, starts, stages=0).relaxed(USUAL_STAGES)

    def relaxed(self, stages: int) -> Self:
        problems = [self.topology.problem(self.folds.hide(self.recordings, fold)) for fold in range(FOLDS)]

        def train(k: int) -> Floats:
            return relax(self.topology, problems[k % FOLDS], self.members[k], self.rate, range(self.stages, stages))

        return replace(self, members=on_all_cores(train, range(len(self.members))), stages=stages)

    def held_out(self) -> Floats:
        """Each row's outputs, according to the members that were not trained on it."""
        problem = self.topology.problem(self.recordings)
        runs = [self.topology.predictions(problem, member) for member in self.members]
        return self.folds.held_out([np.median(runs[fold::FOLDS], axis=0) for fold in range(FOLDS)])

    def completed(self, seed: int) -> tuple[Problem, list[Floats], bool]:
        """The whole committee, trained on every row, the most typical member first; and whether it stays bounded."""
        topology, problem, rng = self.topology, self.topology.problem(self.recordings), np.random.default_rng(seed)
        fresh = [
            (random_start(topology, problem, self.rate, rng), 0)
            for _ in range(_member_count(problem) - len(self.members))
        ]
        starts = fresh + [(member, self.stages - 1) for member in self.members]

        def train(start: tuple[Floats, int]) -> Floats:
            parameters, first_stage = start
            return relax(topology, problem, parameters, self.rate, range(first_stage, self.stages))

        trained = on_all_cores(train, starts)
        trained = sorted(trained, key=problem.mean_square)[: round(KEPT * len(trained))]
        bounded = [member for member in trained if not runs_away(topology, problem.trained(member), problem, self.rate)]
        members = bounded or trained
        runs = np.array([topology.predictions(problem, member) for member in members])
        from_median = np.mean((runs - np.median(runs, axis=0)) ** 2, axis=(1, 2))
        return problem, [members[k] for k in np.argsort(from_median)], bool(bounded)
