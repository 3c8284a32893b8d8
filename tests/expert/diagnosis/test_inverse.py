from itertools import product

import numpy as np
import pytest

from turbotrend.api.knowledge import explain_shifts
from turbotrend.expert.diagnosis.inverse import genetic_search
from turbotrend.sim.engine import EngineDesign, Health, Point, settle


def shifts_of(**health):
    point = Point(90, 288.15, 101.325, 101.325)
    before, after = (settle(EngineDesign(), one, point) for one in (Health(), Health(**health)))
    percent = 100 * (np.array(after) / np.array(before) - 1)
    return {"tgt": after.t4 - before.t4, "p3": percent[4], "fuel_flow": percent[5], "torque": percent[6]}


def test_one_fault_gets_one_cause_and_its_size():
    best = explain_shifts(shifts_of(bleed=0.03))[0]
    assert best.causes == ["bleed_leak"]
    assert best.changes == pytest.approx({"air_taken_off": 3}, rel=0.2)


def test_two_faults_are_taken_apart():
    best = explain_shifts(shifts_of(turbine_efficiency=-0.02, power_turbine_efficiency=-0.06))[0]
    assert set(best.causes) == {"gas_generator_turbine", "power_turbine"}
    assert best.changes == pytest.approx({"turbine_efficiency": -2, "power_turbine_efficiency": -6}, rel=0.2)


def test_no_cause_runs_backwards():
    for explanation in explain_shifts(shifts_of(turbine_efficiency=0.02)):
        assert explanation.changes.get("turbine_efficiency", 0) <= 0


@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_what_trying_every_set_does(seed):
    rng = np.random.default_rng(seed)
    shown = rng.normal(size=(14, 8))
    seen = shown[rng.choice(14, 3, replace=False)].sum(axis=0)

    def fitness(sets):
        return -((sets @ shown - seen) ** 2).sum(axis=1) - sets.sum(axis=1)

    every = np.array(list(product([False, True], repeat=14)))
    assert fitness(genetic_search(fitness, 14))[0] == pytest.approx(fitness(every).max())
