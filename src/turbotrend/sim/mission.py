"""Where and how a helicopter of Mi-8 size flies: its base, the weather, and the power that each second asks for."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.atmosphere import LAPSE_K_PER_M, STANDARD_PRESSURE_KPA, STANDARD_TEMP_K, ZERO_C_K, pressure_ratio

FIRST_DAY = datetime(2026, 3, 1)
TYPICAL_FLIGHT_S = 3000
LIFT_OFF_S = 240  # after both starts, a warm-up at idle, and the rotor's run-up
ON_GROUND_S = 190  # after landing: a cooling run at idle, and the run-down
GRAVITY = 9.81  # m/s²
STANDARD_DENSITY = 1.225  # kg/m³
DISC_M2, TIP_SPEED = 356.0, 214.0  # of the rotor; the speed is in m/s
DRAG_M2 = 3.3  # of the fuselage, as a flat plate
FUEL_BURN = 0.17  # kg/s
LEAST_LOAD_KW, TAKE_OFF_KW = 520, 2900  # of both engines


class Mission(NamedTuple):
    """One flight, a value a second."""

    oat: Floats  # °C
    pressure_altitude: Floats  # m
    ias: Floats  # km/h
    t2: Floats  # K, at the engines' inlets
    p2: Floats  # kPa, at the engines' inlets
    ambient: Floats  # kPa
    load: Floats  # kW that the rotor takes at its governed speed
    throttle: Floats  # 0 holds the engines at idle, 1 gives them to the governor
    bleed: Floats  # share of each engine's air that goes to heating and anti-ice


class Takeoff(NamedTuple):
    """When a flight starts, and the air on the ground then."""

    time: datetime
    oat: float  # °C
    pressure_altitude: float  # m


@dataclass
class Base:
    """An airfield and its weather, which carries over from day to day."""

    elevation: float  # m
    mean_oat: float  # °C over the year
    season: float  # K from the year's mean to midsummer
    warm_spell: float = 0.0  # K

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Base":
        elevation = rng.triangular(0, 100, 1200)
        return cls(elevation, rng.uniform(6, 24) - LAPSE_K_PER_M * elevation, rng.uniform(6, 14), rng.normal(0, 5))

    def next_departure(self, day: int, rng: np.random.Generator) -> Takeoff:
        """`day` counts from `FIRST_DAY`."""
        start = FIRST_DAY + timedelta(days=day, minutes=int(rng.integers(6 * 60, 16 * 60)))
        self.warm_spell = 0.7 * self.warm_spell + rng.normal(0, 3.6)
        yearly = self.season * np.cos(2 * np.pi * (start.timetuple().tm_yday - 200) / 365)
        daily = 4 * np.cos(2 * np.pi * (start.hour - 15) / 24)
        return Takeoff(start, self.mean_oat + yearly + daily + self.warm_spell, self.elevation + rng.normal(0, 70))


def draw_mission(ground_oat: float, ground_altitude: float, rng: np.random.Generator) -> Mission:
    """A flight of about 50 minutes, from before the first start until the engines have run down."""
    rows = int(TYPICAL_FLIGHT_S * rng.uniform(0.88, 1.12))
    second = np.arange(rows, dtype=float)
    landing = rows - ON_GROUND_S
    times, heights, speeds = _waypoints(landing, rng)
    airborne = np.interp(second, [LIFT_OFF_S - 12, LIFT_OFF_S, landing, landing + 12], [0, 1, 1, 0])
    height = _smoothed(np.interp(second, times, heights))
    ias = _smoothed(np.interp(second, times, speeds))
    ias *= 1 + 0.015 * _wander(rows, 25, rng)

    altitude = ground_altitude + height
    oat = ground_oat - rng.uniform(0.004, 0.009) * height + 0.4 * airborne * _wander(rows, 300, rng)
    delta, kelvin = pressure_ratio(altitude), oat + ZERO_C_K
    density = STANDARD_DENSITY * delta * STANDARD_TEMP_K / kelvin
    speed = ias / 3.6 * np.sqrt(STANDARD_DENSITY / density)
    ram = 1 + speed**2 / 2010 / kelvin  # total over static temperature; 2010 J/(kg·K) is twice air's heat capacity
    ambient = STANDARD_PRESSURE_KPA * delta

    mass = rng.uniform(8800, 12_200) - FUEL_BURN * second
    load = _rotor_power(mass * airborne, density, speed, np.gradient(height))
    load *= 1 + rng.uniform(0.005, 0.03) * airborne * _wander(rows, 7, rng)  # gusts, and the pilot's answer to them
    available = TAKE_OFF_KW * delta * np.minimum(1, 1 - 0.008 * (oat - 20))  # pilots keep within the take-off rating
    throttle = np.interp(second, [LIFT_OFF_S - 70, LIFT_OFF_S - 40, landing + 20, landing + 35], [0, 1, 1, 0])
    inlet = ambient * (0.99 + 0.7 * (ram**3.5 - 1))
    bleed = _bleed(second, ground_oat, rng)
    return Mission(
        oat, altitude, ias, kelvin * ram, inlet, ambient, np.clip(load, LEAST_LOAD_KW, available), throttle, bleed
    )


def _waypoints(landing: int, rng: np.random.Generator) -> tuple[list[float], list[float], list[float]]:
    """Times, heights above the base and airspeeds: a hover, legs of a transit or of aerial work, and an approach."""
    ceiling, hovers = rng.uniform(400, 2200), rng.choice([0.0, 0.1, 0.35])
    points = [(LIFT_OFF_S + rng.uniform(20, 70), 0.0, 0.0)]
    while True:
        time, height, _ = points[-1]
        hover = len(points) > 1 and rng.random() < hovers
        target = rng.uniform(50, 300) if hover else rng.uniform(0.25, 1) * ceiling
        ias = 0.0 if hover else rng.uniform(130, 240)
        level = time + 70 + abs(target - height) / rng.uniform(2, 5)
        last_call = landing - 120 - target / 3.5  # to descend from there and land on time
        if level > last_call:
            break
        leave = min(level + (rng.uniform(60, 180) if hover else rng.uniform(120, 520)), last_call)
        points += [(time + 35, height, rng.uniform(110, 170)), (level - 30, target, max(ias * 0.85, 70))]
        points += [(level, target, ias), (leave, target, ias)]
    points += [(landing - 80, 40.0, 100.0), (landing - 30, 0.0, 0.0)]
    times, heights, speeds = map(list, zip(*points, strict=True))
    return times, heights, speeds


def _rotor_power(mass: Floats, density: Floats, speed: Floats, climb: Floats) -> Floats:
    """kW at the engines' shafts, by momentum theory, with 15 % for the tail rotor and the gearboxes."""
    weight = mass * GRAVITY
    hover_inflow2 = weight / (2 * density * DISC_M2)
    inflow = np.sqrt(np.sqrt(speed**4 / 4 + hover_inflow2**2) - speed**2 / 2 + 1e-9)
    profile = 390e3 * density * (1 + 4.65 * (speed / TIP_SPEED) ** 2)
    return (weight * (1.15 * inflow + climb) + profile + density * DRAG_M2 * speed**3 / 2) / 850


def _bleed(second: Floats, ground_oat: float, rng: np.random.Generator) -> Floats:
    """Bleed is on for some flights, more of them in the cold; on a third of those it is switched in the air."""
    used, switched = rng.random() < np.interp(ground_oat, [0, 20], [0.55, 0.25]), rng.random() < 1 / 3
    on, off = np.sort(rng.uniform(-0.2, 1.2, 2)) * len(second) if switched else (0, np.inf)
    return np.where(used & (second >= on) & (second < off), rng.uniform(0.006, 0.02), 0.0)


def _wander(rows: int, period_s: int, rng: np.random.Generator) -> Floats:
    """A slow random signal of about unit size."""
    return np.interp(np.arange(rows) / period_s, np.arange(rows // period_s + 2), rng.normal(size=rows // period_s + 2))


def _smoothed(path: Floats) -> Floats:
    """A path that begins and ends at 0, with its corners taken over some seconds."""
    return np.convolve(path, np.full(13, 1 / 13), "same")
