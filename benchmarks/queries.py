"""Typed checks with slips of the pen: false alerts, the slips that are queried, and the faults that are still found.

    python benchmarks/queries.py [--seed 500] [--fleets 2]

Each simulated fleet has singles and twins. Each is analysed as one fleet, and again with every aircraft by itself.
"""

import argparse
from collections import Counter
from datetime import datetime, time

import numpy as np
import polars as pl

from turbotrend import analyze
from turbotrend.sim.sheet import Decay, simulate_sheet

SINGLES, TWINS, CHECKS, MISTYPED = 6, 3, 750, 0.01
# A slip of this size moves the gas temperature at equal power about as much as one of 50 °C does.
LARGE = {"TOT": 50, "Torque": 12, "N1": 3, "OAT": 15, "altitude": 4000}
FAULTS = {
    "an air leak, at once": Decay({"bleed": 0.02}, 200, 1),
    "a turbine, over 30 checks": Decay({"turbine_efficiency": -0.025}, 200, 30),
    "a compressor, over 250 checks": Decay({"compressor_flow": -0.05, "compressor_efficiency": -0.02}, 50, 250),
}


def fleet_of(seed, checks=CHECKS, **options):
    sizes = [1] * SINGLES + [2] * TWINS
    return [simulate_sheet(n, checks, seed, engines=size, **options) for n, size in enumerate(sizes, start=1)]


def engines_of(sheets, alone):
    """Each sheet's engines."""
    if alone:
        return [own for sheet in sheets for own in engines_of([sheet], False)]
    washes = [(work.time.date(), work.aircraft, work.words) for sheet in sheets for work in sheet.maintenance]
    events = pl.DataFrame(washes, ["Date", "Aircraft", "Event"], orient="row") if washes else None
    engines = analyze([sheet.table for sheet in sheets], events=events).engines
    return [[engine for engine in engines if engine.aircraft == sheet.table["Tail"][0]] for sheet in sheets]


def count_sound(sheet, engines, counts):
    times = [datetime.combine(day, time.min) for day in sheet.table["Date"]]
    for engine in engines:
        false = [alert for alert in engine.alerts if alert.kind in ("trend", "sensor")]
        counts["hours"] += engine.position_hours - engine.baseline_from.hours
        counts["false"] += len(false)
        counts["immediate"] += sum(alert.status == "immediate" for alert in false)
    asked = {(query.time, query.column) for engine in engines for query in engine.queries}
    asked_rows, slipped = {each for each, _ in asked}, Counter(slip.row for slip in sheet.slips)
    counts["sound rows"] += len(times) - len(slipped)
    counts["sound rows queried"] += len(asked_rows - {times[row] for row in slipped})
    for slip in sheet.slips:
        size = next((size for word, size in LARGE.items() if word in slip.column), np.inf)
        if slipped[slip.row] == 1 and abs(slip.typed - slip.true) >= size:
            counts["slips"] += 1
            counts["queried"] += times[slip.row] in asked_rows
            counts["named"] += (times[slip.row], slip.column) in asked


def report_sound(seeds, alone):
    counts = Counter()
    for seed in seeds:
        sheets = fleet_of(seed, mistyped=MISTYPED)
        for sheet, engines in zip(sheets, engines_of(sheets, alone), strict=True):
            count_sound(sheet, engines, counts)
    print(
        f"  {counts['false']} false alerts in {counts['hours']:,.0f} h, {counts['immediate']} of them immediate\n"
        f"  {counts['queried']} of {counts['slips']} large lone slips queried, {counts['named']} by the right column\n"
        f"  {counts['sound rows queried']} of {counts['sound rows']:,} sound rows queried"
    )


def report_faults(seed, alone):
    for name, decay in FAULTS.items():
        sheets = fleet_of(seed, decay.first + decay.checks + 20, decay=decay, mistyped=MISTYPED)
        delays, true, errors = [], [], []
        for sheet, (engine, *_) in zip(sheets, engines_of(sheets, alone), strict=True):
            days = sheet.table["Date"].to_list()
            raised = [days.index(alert.raised.time.date()) - decay.first + 1 for alert in engine.alerts]
            delays += [each for each in raised if each > 0][:1]
            true.append(sheet.tgt_rise[-1, 0] - sheet.tgt_rise[:30, 0].mean())
            errors.append(engine.margin.deviation - true[-1] if engine.margin else np.nan)
        print(
            f"  {name} ({np.mean(true):.0f} °C): {len(delays)} of {len(sheets)} alerted, at check "
            f"{np.median(delays):.0f}; margin off by {np.nanmedian(np.abs(errors)):.1f} °C"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=500)
    parser.add_argument("--fleets", type=int, default=2)
    options = parser.parse_args()
    for alone in (False, True):
        print("Each aircraft by itself" if alone else "As one fleet")
        report_sound(range(options.seed, options.seed + options.fleets), alone)
        report_faults(options.seed, alone)
