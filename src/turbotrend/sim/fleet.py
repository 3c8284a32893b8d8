"""Simulated aircraft and fleets, in memory. This is the simulator's entry point.

>>> logs = simulate_aircraft(7, flights=3, faults=[Fault("compressor", engine=2, flight=2)])
>>> logs[0].tail, logs[0].engines
('AC07', [1, 2])
"""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import cycle, product
from typing import NamedTuple, cast

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import CHANNELS, Signal
from turbotrend.core.log import Log, Source
from turbotrend.core.work import CORES
from turbotrend.sim.faults import ACROSS_FLIGHTS_S, FORMS, IN_FLIGHT_S, Fault, Manner
from turbotrend.sim.flight import CONDITION, ENGINE_CHANNELS, fly
from turbotrend.sim.mission import Base, draw_mission
from turbotrend.sim.sensors import SENSORS, measure, record

__all__ = [
    "Aircraft",
    "Fault",
    "learning_flights",
    "plan_failures",
    "plan_faults",
    "simulate_aircraft",
    "simulate_fleet",
]

AIR_CHANNELS = ("oat", "pressure_altitude", "ias")
SIGNALS = (*(Signal(name, engine) for engine in (1, 2) for name in ENGINE_CHANNELS), *map(Signal, AIR_CHANNELS))
SOURCES = {
    signal: Source(f"{f'E{signal.engine} ' if signal.engine else ''}{signal.channel} ({unit})", unit)
    for signal in SIGNALS
    for unit in [CHANNELS[signal.channel].unit]
}

# Standard deviations of each item of `CONDITION`.
BUILD_SPREAD = np.array([0.01, 0.006, 0.008, 0.006, 0.008, 0.006, 0, 0.06, 0.025])  # from engine to engine
DAILY_SPREAD = np.array([0.0015, 0.0007, 0, 0.0004, 0, 0, 0, 0.015, 0])  # humidity and wind: the same for both

USUAL_FAULTS = (*FORMS, "sensor_tgt", "sensor_fuel_flow", "sensor_p3", "sensor_torque")
SHARED_FAULTS = ("sensor_oat", "compressor", "sensor_pressure_altitude", "gas_generator_turbine")


class Aircraft(NamedTuple):
    tail: str
    logs: list[Log]
    faults: Sequence[Fault]


def simulate_aircraft(number: int = 1, flights: int = 32, faults: Sequence[Fault] = (), seed: int = 0) -> list[Log]:
    """One helicopter's logs, a flight a day at 1 Hz.

    `number` and `seed` fix its engines, weather, missions and noise. Neither `faults` nor `flights` changes those, so
    a run without faults is the exact healthy twin of a run with them.
    """
    rng, fault_rng = (np.random.default_rng([seed, number, stream]) for stream in (0, 1))
    base, rigging = Base.draw(rng), rng.normal(0, 0.01)
    build = rng.normal(0, BUILD_SPREAD, (2, len(CONDITION)))
    calibration = rng.normal(size=len(SIGNALS))
    ages: dict[Fault, Floats] = {}  # seconds since each begun fault's onset, at each row of this flight
    logs = []
    for flight in range(flights):
        start, *ground = base.next_departure(flight, rng)
        mission = draw_mission(ground[0], ground[1], rng)
        seconds = np.arange(len(mission.load), dtype=float)
        ages = {fault: age[-1] + 1 + seconds for fault, age in ages.items()}
        ages |= {fault: seconds - fault.seconds for fault in faults if fault.flight == flight}

        condition = _condition(build + rng.normal(0, DAILY_SPREAD), ages, len(seconds))
        engines = fly(mission, condition, rigging, rng).reshape(-1, len(seconds))
        truths = (*engines, *(getattr(mission, name) for name in AIR_CHANNELS))
        values = {}
        for signal, truth, error in zip(SIGNALS, truths, calibration, strict=True):
            sensor = SENSORS[signal.channel]
            readings = measure(truth, sensor, error, rng)
            for fault, age in ages.items():
                if fault.strikes(signal):
                    readings = fault.corrupt(readings, signal.channel, age, fault_rng)
            values[signal] = record(readings, sensor)
        logs.append(Log(f"{start:%Y%m%d_%H%M}", seconds, values, start, _tail(number), SOURCES))
    return logs


def simulate_fleet(plan: Sequence[Sequence[Fault]], flights: int = 32, seed: int = 0) -> Iterator[Aircraft]:
    """An aircraft for each entry of `plan`, in order. Every core works a little ahead, so memory stays small."""
    with ThreadPoolExecutor(CORES) as pool:

        def make(number: int) -> Aircraft:
            faults = plan[number - 1]
            return Aircraft(_tail(number), simulate_aircraft(number, flights, faults, seed), faults)

        ahead: deque[Future[Aircraft]] = deque()
        for number in range(1, len(plan) + 1):
            ahead.append(pool.submit(make, number))
            if len(ahead) > CORES:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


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
        size = rng.uniform(0.8, 1.25) * (1 if cause in FORMS else rng.choice([-1, 1]))
        engine = None if shared else int(rng.integers(1, 3))
        plan[index] = [Fault(cause, engine, flight, int(rng.integers(600, 1500)), growth_s, float(size), rng.random())]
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


def _condition(healthy: Floats, ages: dict[Fault, Floats], rows: int) -> Floats:
    condition = np.repeat(healthy[:, :, None], rows, axis=2)
    for fault, age in ages.items():
        for name, change in fault.changes().items():
            condition[np.array(fault.engines) - 1, CONDITION.index(name)] += change * fault.progress(age)
    return condition


def _tail(number: int) -> str:
    return f"AC{number:02d}"
