"""An aircraft's year in service, in memory: seasons, wear, washes, faults and their repairs.

>>> wash = MaintenanceJob(EventKind.WASH, flight=2)
>>> year = simulate_aircraft_year(3, flights=4, faults=[], jobs=[wash])
>>> len(year.logs), [entry.words for entry in year.maintenance], year.tgt_rise.shape
(4, ['compressor wash'], (4, 2))
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.atmosphere import LAPSE_K_PER_M, STANDARD_PRESSURE_KPA, STANDARD_TEMP_K
from turbotrend.core.errors import InputError
from turbotrend.core.log import Log
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.sim.engine import EngineDesign, Health, Point, settle
from turbotrend.sim.faults import Fault
from turbotrend.sim.helicopter import SIGNALS, Helicopter, tail_of
from turbotrend.sim.mission import Base, Takeoff
from turbotrend.sim.schedule import (
    WORDS,
    MaintenanceJob,
    flying_days,
    plan_deployment,
    plan_jobs,
    plan_year_faults,
    repairs_of,
)
from turbotrend.sim.wear import (
    FLIGHTS_A_YEAR,
    PARTS,
    REPAIR_RECOVERY,
    WASH_RECOVERY,
    Dirt,
    EngineWear,
    tgt_at_cruise_power,
)

__all__ = ["FLIGHTS_A_YEAR", "Fault", "MaintenanceJob", "Year", "simulate_aircraft_year"]

STEP_S = 4
MAX_WEAR = 10.0  # beyond this an engine no longer makes its power
WORK_HOUR = 5  # before the day's earliest departure
SENSOR_AGEING = 0.2  # a year's drift of a sensor, over the spread of its calibration
DEPLOYED_DUST = 2.0


@dataclass(frozen=True)
class Year:
    tail: str
    logs: list[Log]
    maintenance: list[Maintenance]  # what was written down
    jobs: list[MaintenanceJob]  # what was done, with the faults' repairs, in order
    faults: list[Fault]
    deployment: range  # the flights from a high field
    design: EngineDesign
    wear: Floats  # [flight, engine, item of `CONDITION`]: the change from the clean, new engine
    fouling: Floats  # [flight, engine]: the share of the air flow that deposits cost, and washes can give back
    tgt_rise: Floats  # [flight, engine]: °C that `wear` adds to the gas temperature at equal torque, in cruise


def simulate_aircraft_year(
    number: int = 1,
    flights: int = FLIGHTS_A_YEAR,
    seed: int = 0,
    *,
    faults: Sequence[Fault] | None = None,
    jobs: Sequence[MaintenanceJob] | None = None,
    washes_recorded: bool | None = None,
    wear: float = 1.0,
    step_s: int = STEP_S,
) -> Year:
    """Aircraft `number` of the fleet `seed`. A fleet shares its engine type, its calendar and its region's air.

    `faults` and `jobs` are drawn unless they are given; `()` is none. A fault's `repaired` adds its own job.
    `washes_recorded` puts all of the washes in the maintenance log, or none. `wear` multiplies all ageing.
    None of those four changes the weather, the missions or the noise.
    """
    if not 0 <= wear <= MAX_WEAR:
        raise InputError(f"`wear` is from 0 to {MAX_WEAR:g}, not {wear}.")
    if flights < 1 or step_s < 1:
        raise InputError("`flights` and `step_s` are at least 1.")
    fleet_rng = np.random.default_rng([seed, 0, 3])
    flight_rng, fault_rng, weather_rng, wear_rng, job_rng, plan_rng = np.random.default_rng([seed, number, 4]).spawn(6)

    design = draw_design(fleet_rng)
    dirt = draw_dirt(fleet_rng, wear_rng)
    deployment = plan_deployment(flights, weather_rng)
    departures = _departures(flights, deployment, fleet_rng, weather_rng)
    jobs = plan_jobs(flights, plan_rng) if jobs is None else jobs
    faults = plan_year_faults(flights, jobs, plan_rng) if faults is None else faults
    jobs = sorted((job for job in (*jobs, *repairs_of(faults)) if job.flight < flights), key=lambda job: job.flight)
    if washes_recorded is not None:
        jobs = [replace(job, recorded=washes_recorded) if job.kind is EventKind.WASH else job for job in jobs]

    helicopter = Helicopter(tail_of(number), design, faults, flight_rng, fault_rng)
    engines = [EngineWear(dirt, wear, wear_rng) for _ in range(2)]
    since_wash = wear_rng.uniform(0, 40)  # flights, before the records begin
    for engine in engines:
        engine.fly(dust=since_wash, heat=since_wash)
    drift = wear * wear_rng.normal(0, SENSOR_AGEING / FLIGHTS_A_YEAR, len(SIGNALS))
    dust, heat = _doses(departures, deployment, wear_rng)

    logs, worn, fouling, builds = [], [], [], []
    for flight, departure in enumerate(departures):
        for job in jobs:
            if job.flight == flight:
                _carry_out(job, helicopter, engines, dirt, wear, job_rng)
        worn.append(np.array([engine.condition for engine in engines]))
        fouling.append([engine.fouling for engine in engines])
        builds.append(helicopter.build.copy())
        logs.append(helicopter.fly(departure, worn[-1], step_s))
        helicopter.calibration += drift
        for index, engine in enumerate(engines):
            engine.fly(dust[flight, index], heat[flight])

    new = np.array(builds)
    rise = tgt_at_cruise_power(design, new + worn) - tgt_at_cruise_power(design, new)
    entries = [_entry(job, helicopter.tail, departures[job.flight]) for job in jobs if job.recorded]
    return Year(
        helicopter.tail, logs, entries, jobs, list(faults), deployment, design, np.array(worn), np.array(fouling), rise
    )


def draw_design(rng: np.random.Generator) -> EngineDesign:
    """A relative of the default engine, sized for the same take-off power."""
    design = EngineDesign(
        pressure_ratio=rng.uniform(8.4, 11.0),
        t4=rng.uniform(1140, 1220),
        cooling=rng.uniform(0.03, 0.07),
        compressor_efficiency=rng.uniform(0.80, 0.84),
        turbine_efficiency=rng.uniform(0.855, 0.885),
        flow_exponent=rng.uniform(2.3, 2.7),
        throttling=rng.uniform(0.1, 0.3),
        part_speed_loss=rng.uniform(0.6, 1.0),
        choking=rng.uniform(0.3, 0.8),
    )
    take_off = Point(design.ng, STANDARD_TEMP_K, STANDARD_PRESSURE_KPA, STANDARD_PRESSURE_KPA)
    scale = settle(EngineDesign(), Health(), take_off).power / settle(design, Health(), take_off).power
    return design._replace(air_flow=design.air_flow * scale)


def draw_dirt(fleet_rng: np.random.Generator, rng: np.random.Generator) -> Dirt:
    """The region sets most of it, and the aircraft's own base the rest."""
    severity = fleet_rng.uniform(0.6, 1.5) * rng.lognormal(0, 0.3)
    return Dirt(severity, fleet_rng.uniform(0.35, 0.9) * rng.lognormal(0, 0.15))


def _departures(
    flights: int, deployment: range, fleet_rng: np.random.Generator, rng: np.random.Generator
) -> list[Takeoff]:
    first_day = int(fleet_rng.integers(-2 * 365, -365))  # so that the year is over by `FIRST_DAY`
    sea_level_oat, season = fleet_rng.uniform(5, 19), fleet_rng.uniform(12.5, 17.5)
    low, high = rng.triangular(0, 100, 1000), rng.uniform(1400, 2400)
    home = Base(low, sea_level_oat + rng.normal(0, 2) - LAPSE_K_PER_M * low, season)
    away = Base(high, sea_level_oat + rng.uniform(6, 14) - LAPSE_K_PER_M * high, season)
    return [
        (away if flight in deployment else home).next_departure(first_day + day, rng)
        for flight, day in enumerate(flying_days(flights, rng))
    ]


def _doses(departures: list[Takeoff], deployment: range, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Each flight's dust, as [flight, engine], and heat. Both are about 1 on average, at home on a mild day.

    Most flights are clean and a few are very dirty. The siblings breathe nearly the same air.
    """
    flights = len(departures)
    dust = rng.gamma(1.0, 1.0, (flights, 1)) * rng.gamma(10, 1 / 10, (flights, 2))
    dust[[flight in deployment for flight in range(flights)]] *= DEPLOYED_DUST
    oat = np.array([departure.oat for departure in departures])
    return dust, rng.gamma(3, 1 / 3, flights) * np.exp((oat - 15) / 30)


def _carry_out(
    job: MaintenanceJob,
    helicopter: Helicopter,
    engines: list[EngineWear],
    dirt: Dirt,
    wear: float,
    rng: np.random.Generator,
) -> None:
    thoroughness = rng.random()  # one crew does both engines, about equally well
    for position in job.positions:
        quality = 0.7 * thoroughness + 0.3 * rng.random()
        if job.kind is EventKind.WASH:
            engines[position - 1].wash(float(np.interp(quality, (0, 1), WASH_RECOVERY)))
        elif job.kind is EventKind.ENGINE_CHANGE:
            helicopter.change_engine(position, rng)
            engines[position - 1] = EngineWear(dirt, wear, rng)
        elif job.part in PARTS:
            engines[position - 1].repair(job.part, float(np.interp(quality, (0, 1), REPAIR_RECOVERY)))


def _entry(job: MaintenanceJob, tail: str, departure: Takeoff) -> Maintenance:
    """A repair's entry does not say what was repaired."""
    time = departure.time.replace(hour=WORK_HOUR, minute=0)
    part = "compressor" if job.kind is EventKind.WASH else None
    return Maintenance(time, tail, job.position, job.kind, part, WORDS[job.kind])
