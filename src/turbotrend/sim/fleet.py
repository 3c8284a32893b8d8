"""Simulated aircraft and fleets, in memory. This is the simulator's entry point.

>>> logs = simulate_aircraft(7, flights=3, faults=[Fault("compressor", engine=2, flight=2)])
>>> logs[0].tail, logs[0].engines
('AC07', [1, 2])
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, product
from typing import NamedTuple, cast

import numpy as np

from turbotrend.core.forks import on_threads
from turbotrend.core.log import Log
from turbotrend.sim.engine import EngineDesign
from turbotrend.sim.faults import (
    ACROSS_FLIGHTS_S,
    FORMS,
    IN_FLIGHT_S,
    ONSET_S,
    SHARED_FAULTS,
    SIZES,
    USUAL_FAULTS,
    Fault,
    Manner,
)
from turbotrend.sim.helicopter import Helicopter, tail_of
from turbotrend.sim.mission import Base

__all__ = [
    "Fault",
    "SimulatedAircraft",
    "learning_flights",
    "plan_failures",
    "plan_faults",
    "simulate_aircraft",
    "simulate_fleet",
]


class SimulatedAircraft(NamedTuple):
    tail: str
    logs: list[Log]
    faults: Sequence[Fault]


def simulate_aircraft(number: int = 1, flights: int = 32, faults: Sequence[Fault] = (), seed: int = 0) -> list[Log]:
    """One helicopter's logs, a flight a day at 1 Hz.

    `number` and `seed` fix its engines, weather, missions and noise. Neither `faults` nor `flights` changes those, so
    a run without faults is the exact healthy twin of a run with them.
    """
    rng, fault_rng = (np.random.default_rng([seed, number, stream]) for stream in (0, 1))
    base = Base.draw(rng)
    helicopter = Helicopter(tail_of(number), EngineDesign(), faults, rng, fault_rng)
    return [helicopter.fly(base.next_departure(day, rng)) for day in range(flights)]


def simulate_fleet(plan: Sequence[Sequence[Fault]], flights: int = 32, seed: int = 0) -> Iterator[SimulatedAircraft]:
    """An aircraft for each entry of `plan`, in order."""

    def make(number: int, faults: Sequence[Fault]) -> SimulatedAircraft:
        return SimulatedAircraft(tail_of(number), simulate_aircraft(number, flights, faults, seed), faults)

    return on_threads([partial(make, number, faults) for number, faults in enumerate(plan, 1)])


def learning_flights(flights: int) -> int:
    """How many of a fleet's first flights are left healthy: just under half, and at most 15."""
    return min(15, max(1, round(flights * 15 / 32)))


def plan_faults(aircraft: int = 24, flights: int = 32, seed: int = 0, shared: bool = False) -> list[list[Fault]]:
    """Each aircraft's faults. Three in four get one, on one engine; each kind comes at both paces in turn.

    With `shared`, the faults are those that show on both engines at once.
    """
    rng = np.random.default_rng([seed, 0, 2])
    learn = learning_flights(flights)
    watched = flights - learn
    causes = rng.permutation(SHARED_FAULTS if shared else USUAL_FAULTS).tolist()
    paces = (IN_FLIGHT_S, ACROSS_FLIGHTS_S * min(1, watched / 17))  # a short history leaves less time to grow
    kinds = cycle([(cause, paces[(turn + lap) % 2]) for lap in (0, 1) for turn, cause in enumerate(causes)])
    plan: list[list[Fault]] = [[] for _ in range(aircraft)]
    for index in rng.permutation(aircraft)[: round(0.75 * aircraft) if watched else 0]:
        cause, growth_s = next(kinds)
        flight = learn + int(rng.uniform(0.06, 0.42) * watched)
        size = rng.uniform(*SIZES) * (1 if cause in FORMS else rng.choice([-1, 1]))
        engine = None if shared else int(rng.integers(1, 3))
        plan[index] = [Fault(cause, engine, flight, int(rng.integers(*ONSET_S)), growth_s, float(size), rng.random())]
    return plan


def plan_failures(aircraft: int = 24, flights: int = 32, seed: int = 0) -> list[list[Fault]]:
    """As `plan_faults`, but each fault is a sensor that sticks, turns erratic or keeps dropping out."""
    failures = cycle(product(("tgt", "fuel_flow", "p3", "torque", "oil_pressure"), ("stuck", "erratic", "dropout")))
    return [
        [
            replace(fault, cause=f"sensor_{channel}", manner=cast(Manner, manner), growth_s=0)
            for fault, (channel, manner) in zip(faults, failures, strict=False)
        ]
        for faults in plan_faults(aircraft, flights, seed)
    ]
