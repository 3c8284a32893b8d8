"""Power checks against a maker's chart, on simulated sheets: warnings before a failure, the level, and the forecasts.

    python benchmarks/power_check.py [--aircraft N] [--seed N]

The chart is the simulator's new engine with so many degrees to spare, so no maker's figures are in it.
A forecast is for no wash, so it is wrong late only if none came in time.
"""

import argparse
import itertools
import tempfile
from datetime import datetime, time
from pathlib import Path

import numpy as np
import polars as pl

from turbotrend.assessment.standing import standing
from turbotrend.core.atmosphere import STANDARD_PRESSURE_KPA, ZERO_C_K, pressure_ratio
from turbotrend.core.channels import Signal
from turbotrend.core.findings import Status
from turbotrend.core.log import Log
from turbotrend.core.profile import Profile
from turbotrend.ingest.profiles import load_profile
from turbotrend.monitor.monitor import Monitor
from turbotrend.sim.flight import CONDITION, RATED_KW
from turbotrend.sim.sheet import ALTITUDE, FOOT_M, NG, OAT, RAM, TGT, TORQUE, SimulatedSheet, simulate_sheet
from turbotrend.sim.wear import at_power
from turbotrend.sim.year import draw_design

CHECKS, LOOK_EVERY, SPARE, PACES = 400, 5, (20, 30, 40), (1.0, 2.0, 3.0)
WASH_GAIN = 0.5  # °C: the true rise falls by more only at a wash


def chart_profile(seed: int, spare: float, folder: Path) -> Profile:
    design = draw_design(np.random.default_rng([seed, 0, 5]))  # as the sheets of this seed have it
    oat, feet, torque = np.array([*itertools.product(range(-30, 51, 10), range(0, 6001, 2000), range(50, 81, 10))]).T
    pressure = STANDARD_PRESSURE_KPA * pressure_ratio(FOOT_M * feet)
    new = np.zeros((len(oat), len(CONDITION)))
    _, gas = at_power(design, new, RATED_KW * torque / 100, (oat + ZERO_C_K, RAM * pressure, pressure))
    limit = (gas.t4 - ZERO_C_K + spare).round()
    points = pl.DataFrame({OAT.header: oat, ALTITUDE.header: feet, TORQUE.header: torque, TGT.header: limit})
    points.write_csv(folder / "chart.csv")
    (folder / "own.toml").write_text('extends = "turboshaft"\n[power_assurance]\nchart = "chart.csv"\n', "utf-8")
    return load_profile(folder / "own.toml")


def logs_of(sheet: SimulatedSheet) -> list[Log]:
    """One for each look at the engine."""
    logs = []
    for rows in sheet.table.iter_slices(LOOK_EVERY):
        start = datetime.combine(rows["Date"][0], time(12))
        values = {
            Signal("oat"): rows[OAT.header],
            Signal("pressure_altitude"): rows[ALTITUDE.header] * FOOT_M,
            Signal("ng", 1): rows[NG.header],
            Signal("torque", 1): rows[TORQUE.header],
            Signal("tgt", 1): rows[TGT.header],
            Signal("engine_hours", 1): rows["Engine hours"],
        }
        seconds = (rows["Date"] - rows["Date"][0]).dt.total_seconds().to_numpy().astype(float)
        logs.append(Log(f"{start:%F}", seconds, {name: each.to_numpy() for name, each in values.items()}, start))
    return logs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--aircraft", type=int, default=27)
    parser.add_argument("--seed", type=int, default=100)
    asked = parser.parse_args()
    errors, in_range, early, late, bounds, leads = [], [], [], [], [], []
    for number, (spare, pace) in zip(range(asked.aircraft), itertools.cycle(itertools.product(SPARE, PACES))):
        seed = asked.seed + number
        with tempfile.TemporaryDirectory() as folder:
            profile = chart_profile(seed, spare, Path(folder))
        sheet, monitor, looks = simulate_sheet(1, CHECKS, seed, wear=pace), Monitor(profile), []
        monitor.schedule(sheet.maintenance)
        for log in logs_of(sheet):
            monitor.feed(log)
            monitor.end_log()
            looks.append(standing(sheet.table["Tail"][0], monitor.view, profile)[0].chart)
        left, rise = looks[-1].series["tgt"].left, sheet.tgt_rise[:, 0]
        true, hours = np.nanmean(left + rise) - rise, sheet.table["Engine hours"].to_numpy()
        washes = np.flatnonzero(np.diff(rise) < -WASH_GAIN) + 1
        for now, look in zip(range(LOOK_EVERY - 1, CHECKS, LOOK_EVERY), looks, strict=True):
            margin = look.margins["tgt"]
            errors.append(margin.level - true[now])
            in_range.append(abs(errors[-1]) <= 1.645 * margin.sigma)
            if true[now] <= 0:
                break
            gone = np.append(hours[now:][true[now:] <= 0], np.inf)[0] - hours[now]
            unwashed = np.append(hours[washes[washes > now]], hours[-1])[0] - hours[now]
            if margin.forecast.hours:
                early.append(gone < margin.forecast.low)
                late += [gone > margin.forecast.high] if min(gone, margin.forecast.high) <= unwashed else []
            elif margin.forecast.at_least:
                bounds.append(gone >= margin.forecast.at_least)
        if (failed := np.flatnonzero(left < 0)).size and failed[0] >= LOOK_EVERY:
            told = [n for n, look in enumerate(looks[: failed[0] // LOOK_EVERY]) if look.status is not Status.NORMAL]
            leads.append(hours[failed[0]] - hours[(told[0] + 1) * LOOK_EVERY - 1] if told else 0.0)
    print(f"Level: {np.sqrt(np.mean(np.square(errors))):.1f} °C rms; its 90 % range held {np.mean(in_range):.0%}")
    print(f"Pointed out before the first failed check: {np.count_nonzero(leads)} of {len(leads)} engines, ", end="")
    print(f"a median of {np.median(leads):.0f} h before")
    print(f"Forecasts: {len(early)}. Gone before the range: {np.mean(early):.0%}. ", end="")
    print(f"After it, of the {len(late)} that no wash cut short: {np.mean(late):.0%}")
    print(f"Lower bounds: {len(bounds)}, of which {np.mean(bounds):.0%} held")


if __name__ == "__main__":
    main()
