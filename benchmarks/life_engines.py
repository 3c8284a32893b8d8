"""Does `forecast` know what it doesn't know? Engines that the history lacks, and short records, beside age alone.

python benchmarks/life_engines.py [--shared ../shared] [--draws 20] [--seed 300] [--save FILE] [simulated|short|repairs]

`repairs` takes each run between turbine repairs of the PHM 2025 engines as a unit. `--save` writes that table.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from turbotrend.api.forecast import forecast

TYPICAL = 150  # cycles in a simulated life
SENSORS = list("abcdef")
CYCLES_A_ROW = 10  # in the PHM 2025 readings
FLIGHT = ["N1 (%)", "TAT (degC)", "Pressure Altitude (ft)", "Mach"]
HEADING = "| {} | Inside | Mean width | RMSE | RMSE of age alone | By age alone |\n|---|---|---|---|---|---|"


def simulated_fleet(rng, engines, lives, first=0, shows=1.0):
    """Each engine has its own sensor offsets, its own typical life, and its own size and mix of wear.

    `shows` is how much of that wear the readings show. The rest is made up by drifts that have nothing to do with it.
    """
    tables = []
    for engine in range(first, first + engines):
        offsets, typical = rng.normal(0, 2, len(SENSORS)), TYPICAL * rng.lognormal(0, 0.15)
        wear = (np.array([6, 4, -3, 0, 2, 0]) + rng.normal(0, 1, len(SENSORS))) * rng.lognormal(0, 0.25)
        for run in range(lives):
            cycle = np.arange(1, round(typical * rng.lognormal(0, 0.15)) + 1)
            worn = np.outer(np.exp((cycle - cycle[-1]) / (0.35 * TYPICAL)), wear)
            worn = shows * worn + (1 - shows) * rng.normal(0, 0.2, worn.shape).cumsum(axis=0)
            readings = offsets + rng.normal(0, 0.3, len(SENSORS)) + worn + rng.normal(size=worn.shape)
            named = {"unit": engine * lives + run, "engine": engine, "cycle": cycle}
            tables.append(pl.DataFrame(readings, SENSORS, orient="row").with_columns(**named))
    return pl.concat(tables)


def runs_between_repairs(shared):
    """Whole runs only: from new, or from a turbine repair, to the next."""
    folder = shared / "data" / "phm2025"
    readings, events = (pl.read_csv(folder / f"{name}.csv") for name in ("readings", "maintenance"))
    repairs = events.filter(event="turbine repair").select("date", tail="aircraft", repaired="date").sort("date")
    rows = readings.sort("date").join_asof(repairs, on="date", by="tail", strategy="forward", check_sortedness=False)
    rows = rows.drop_nulls("repaired").sort("tail", "date")
    return rows.select(
        pl.struct("tail", "repaired").rle_id().alias("unit") + 1,
        pl.col("tail").alias("engine"),
        (CYCLES_A_ROW * pl.col("date").cum_count().over("tail", "repaired")).alias("cycle"),
        pl.exclude("date", "tail", "repaired"),
    )


def records(units, spans):
    """A record for each unit and each (first, last) row of `spans(rows)`, and the life that was left to each."""
    tables, lives = [], []
    for rows in units.partition_by("unit"):
        for first, last in spans(rows.height):
            tables.append(rows[first : last + 1].with_columns(unit=len(tables)))
            lives.append(rows["cycle"][-1] - rows["cycle"][int(last)])
    return pl.concat(tables), np.array(lives)


def through_life(rows):
    return [(0, int(share * rows)) for share in np.linspace(0.1, 0.9, 9)]


def trial(history, table, lives):
    """For each record: inside, width, error, the error of the history's mean life less its age, and by age alone."""
    units = forecast(table, history).units
    remaining, low, high, cycle = np.array([(u.remaining, u.low, u.high, u.cycle) for u in units]).T
    by_age = (history.group_by("unit").agg(pl.col("cycle").max())["cycle"].mean() - cycle).clip(0)
    inside, alone = (low <= lives) & (lives <= high), [getattr(unit, "age_alone", 0) for unit in units]
    return np.column_stack([inside, high - low, remaining - lives, by_age - lives, alone])


def report(label, trials):
    inside, width, error, age_error, alone = np.vstack(trials).T
    errors = " | ".join(f"{np.sqrt(np.mean(each**2)):.1f}" for each in (error, age_error))
    print(f"| {label} | {inside.mean():.0%} | {width.mean():.0f} | {errors} | {alone.mean():.0%} |", flush=True)


def with_and_without_names(label, cases):
    report(f"{label}, named", [trial(*case) for case in cases])
    unnamed = [(history.drop("engine"), table.drop("engine"), lives) for history, table, lives in cases]
    report(f"{label}, not named", [trial(*case) for case in unnamed])


def simulated(options, rng):
    print(HEADING.format("Simulated history, for other engines"))
    for engines, lives, shows in ((1, 5, 1), (2, 4, 1), (4, 4, 1), (10, 3, 1), (10, 1, 1), (10, 1, 0)):
        cases = []
        for _ in range(options.draws):
            others = simulated_fleet(rng, 10, 1, first=100, shows=shows)
            cases.append((simulated_fleet(rng, engines, lives, shows=shows), *records(others, through_life)))
        with_and_without_names(f"{engines} × {lives} lives{'' if shows else ', useless readings'}", cases)


def short(options, rng):
    print(HEADING.format("Simulated short records"))
    kinds = {
        "first 1 to 3 cycles": lambda rows: [(0, rng.integers(3))],
        "first 4 to 30 cycles": lambda rows: [(0, rng.integers(3, 30))],
        "1 to 3 cycles, late in life": lambda rows: [(at := rng.integers(30, rows - 3), at + rng.integers(3))],
    }
    for engines in (5, 30):
        fleets = [
            (simulated_fleet(rng, engines, 1), simulated_fleet(rng, 40, 1, first=100)) for _ in range(options.draws)
        ]
        for kind, spans in kinds.items():
            trials = [trial(history.drop("engine"), *records(units, spans)) for history, units in fleets]
            report(f"{engines} histories, {kind}", trials)


def repairs(options, rng):
    print(HEADING.format("PHM 2025"))
    runs = runs_between_repairs(options.shared)
    if options.save:
        runs.write_csv(options.save)
    unknown = runs.rename({name: f"x{number}" for number, name in enumerate(FLIGHT)})
    for label, table in (("conditions by their headers", runs), ("conditions not known", unknown)):
        for held, key in (("Other engine", "engine"), ("Other run", "unit")):
            parts = [(table.filter(pl.col(key) != part[key][0]), part) for part in table.partition_by(key)]
            cases = [(history, *records(part, through_life)) for history, part in parts]
            with_and_without_names(f"{held}, {label}", cases)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (simulated, short, repairs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--draws", type=int, default=20, help="of each simulated history")
    parser.add_argument("--seed", type=int, default=300)
    parser.add_argument("--save", type=Path, help="where to write the table of runs between repairs, as CSV")
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options, np.random.default_rng(options.seed))
        print()
