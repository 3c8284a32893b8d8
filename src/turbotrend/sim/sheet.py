"""An engineer's sheet of daily power checks: coarse gauges, seasons, wear, washes and slips of the pen.

>>> sheet = simulate_sheet(checks=40, mistyped=0.02)
>>> sheet.table.columns[:5], len(sheet.slips) > 0
(['Date', 'Tail', 'OAT (°C)', 'Pressure altitude (ft)', 'N1 (%)'], True)
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.atmosphere import LAPSE_K_PER_M, STANDARD_PRESSURE_KPA, ZERO_C_K, pressure_ratio
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.sim.flight import RATED_KW
from turbotrend.sim.helicopter import tail_of
from turbotrend.sim.wear import WASH_RECOVERY, EngineWear, as_condition, at_power, tgt_at_cruise_power
from turbotrend.sim.year import draw_design, draw_dirt

FIRST_DAY = date(2021, 1, 1)
FOOT_M = 0.3048
RAM = 1.012  # the inlet's pressure over the static, in cruise
FLYING_SHARE = 0.8  # of the days
USUAL_HOURS = 1.6  # on each flying day
WASH_EVERY = (50, 110)  # checks
WASHES_RECORDED = 0.7  # a share
SLIPS = {"wrong digit": 0.5, "swapped": 0.15, "lost": 0.15, "doubled": 0.1, "no sign or point": 0.1}  # their chances
BUILD_SPREAD = 0.004  # of each efficiency and flow, from one engine to the next


class Dial(NamedTuple):
    header: str
    noise: float  # σ of what the eye takes from the needle, in the header's unit
    step: float


OAT, ALTITUDE = Dial("OAT (°C)", 0.7, 1.0), Dial("Pressure altitude (ft)", 60.0, 100.0)
NG, TORQUE, TGT = Dial("N1 (%)", 0.1, 0.1), Dial("Torque (%)", 0.5, 1.0), Dial("TOT (°C)", 3.0, 5.0)


class Decay(NamedTuple):
    """A fault of engine 1: these changes of `sim.flight.CONDITION` come evenly, over so many checks from the first."""

    changes: Mapping[str, float]
    first: int
    checks: int


class Mistyped(NamedTuple):
    row: int
    column: str
    true: float
    typed: float


@dataclass(frozen=True)
class SimulatedSheet:
    table: pl.DataFrame
    slips: list[Mistyped]
    maintenance: list[Maintenance]  # the washes that were written down
    tgt_rise: Floats  # [check, engine]: °C over the new engine's, at equal torque in cruise


def simulate_sheet(
    number: int = 1,
    checks: int = 300,
    seed: int = 0,
    *,
    engines: int = 1,
    wear: float = 1.0,
    decay: Decay | None = None,
    mistyped: float = 0.0,
) -> SimulatedSheet:
    """Aircraft `number` of the fleet `seed`. `mistyped` is the share of its entries; it changes nothing else."""
    fleet_rng = np.random.default_rng([seed, 0, 5])
    day_rng, wear_rng, gauge_rng, slip_rng = np.random.default_rng([seed, number, 6]).spawn(4)
    design, tail = draw_design(fleet_rng), tail_of(number)
    days = int(fleet_rng.integers(365)) + np.cumsum(day_rng.geometric(FLYING_SHARE, checks))
    dates = [FIRST_DAY + timedelta(days=day) for day in days.tolist()]
    altitude_ft = (500 * day_rng.integers(2, 9, checks)).astype(np.float64)
    oat = _sea_level_oat(days, fleet_rng, day_rng) - LAPSE_K_PER_M * FOOT_M * altitude_ft
    torque = day_rng.uniform(55, 70, (checks, 1)) + day_rng.normal(0, 0.5, (checks, engines))
    hours = day_rng.uniform(500, 5000) + np.cumsum(day_rng.gamma(5, USUAL_HOURS / 5, checks))

    dirt = draw_dirt(fleet_rng, wear_rng)
    worn, washes = _wear([EngineWear(dirt, wear, wear_rng) for _ in range(engines)], checks, wear_rng)
    if decay:
        grown = np.clip((np.arange(checks) + 1 - decay.first) / decay.checks, 0, 1)
        worn[:, 0] += np.outer(grown, as_condition(dict(decay.changes)))
    build = wear_rng.normal(0, BUILD_SPREAD, worn.shape[1:])
    pressure = STANDARD_PRESSURE_KPA * np.vectorize(pressure_ratio)(FOOT_M * altitude_ft)[:, None]
    air = (oat[:, None] + ZERO_C_K, RAM * pressure, pressure)
    ng, gas = at_power(design, build + worn, RATED_KW * torque / 100, air)

    entries = {dial.header: _read(dial, true, gauge_rng) for dial, true in ((OAT, oat), (ALTITUDE, altitude_ft))}
    for engine in range(engines):
        for dial, true in ((NG, ng), (TORQUE, torque), (TGT, gas.t4 - ZERO_C_K)):
            header = f"Eng {engine + 1} {dial.header}" if engines > 1 else dial.header
            entries[header] = _read(dial, true[:, engine], gauge_rng)
    entries["Engine hours"] = hours.round(1)
    slips = _mistype(entries, mistyped, slip_rng)
    maintenance = [
        Maintenance(datetime.combine(dates[check], time.min), tail, None, EventKind.WASH, "compressor", "wash")
        for check in washes
        if wear_rng.random() < WASHES_RECORDED
    ]
    rise = tgt_at_cruise_power(design, build + worn) - tgt_at_cruise_power(design, build)
    return SimulatedSheet(pl.DataFrame({"Date": dates, "Tail": tail, **entries}), slips, maintenance, rise)


def _sea_level_oat(days: Ints, fleet_rng: np.random.Generator, rng: np.random.Generator) -> Floats:
    """The season, and weather that lasts for some days."""
    mean, season, weather = fleet_rng.uniform(8, 20), fleet_rng.uniform(8, 16), rng.normal(0, 2.8, len(days))
    for check in range(1, len(days)):
        weather[check] += 0.7 * weather[check - 1]
    oat: Floats = mean - season * np.cos(2 * np.pi * (days - 20) / 365.25) + weather
    return oat


def _wear(engines: list[EngineWear], checks: int, rng: np.random.Generator) -> tuple[Floats, list[int]]:
    """[check, engine, item of `CONDITION`], and the checks that follow a wash."""
    due = np.cumsum(rng.integers(*WASH_EVERY, checks)) - int(rng.integers(WASH_EVERY[0]))
    washes, conditions = due[due < checks].tolist(), []
    for check in range(checks):
        dust, heat, recovery = rng.gamma(1.0), rng.gamma(3, 1 / 3), rng.uniform(*WASH_RECOVERY)
        for engine in engines if check in washes else ():
            engine.wash(recovery)
        conditions.append([engine.condition for engine in engines])
        for engine in engines:
            engine.fly(dust, heat)
    return np.array(conditions), washes


def _read(dial: Dial, true: Floats, rng: np.random.Generator) -> Floats:
    seen = true + rng.normal(0, dial.noise, len(true))
    return (dial.step * (seen / dial.step).round()).round(1)


def _mistype(entries: dict[str, Floats], share: float, rng: np.random.Generator) -> list[Mistyped]:
    slips = []
    for column, values in entries.items():
        for row in np.flatnonzero(rng.random(len(values)) < share).tolist():
            true = float(values[row])
            while values[row] == true:
                values[row] = _slip_of(true, rng)
            slips.append(Mistyped(row, column, true, float(values[row])))
    return slips


def _slip_of(value: float, rng: np.random.Generator) -> float:
    """The value with one of the `SLIPS` in it."""
    text = list(f"{value:g}")
    digits = [place for place, letter in enumerate(text) if letter.isdigit()]
    chosen, kind = int(rng.integers(len(digits))), rng.choice(list(SLIPS), p=list(SLIPS.values()))
    place, before = digits[chosen], digits[max(chosen - 1, 0)]
    if kind == "wrong digit":
        text[place] = str(rng.integers(10))
    elif kind == "swapped":
        text[place], text[before] = text[before], text[place]
    elif kind == "lost" and len(digits) > 1:
        del text[place]
    elif kind == "doubled":
        text.insert(place, text[place])
    else:
        text = [letter for letter in text if letter not in "-."]
    return float("".join(text))
