"""The monitor's baseline on real single readings from helicopter turboshafts, beside gradient boosting.

    python benchmarks/real_readings.py [--shared ../shared]

The PHM Society's 2024 data challenge shuffled readings from several engines, sound and faulty, so the error here holds
their differences too. Both models predict from ng, np, air temperature, altitude and airspeed.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingRegressor

import turbotrend

NAMES = {"trq_measured": "torque", "mgt": "tgt", "pa": "pressure_altitude"}
INPUTS, OUTPUTS = ["ng", "np", "oat", "pressure_altitude", "ias"], ["tgt", "torque"]
KNOTS_KMH, HELD_OUT = 1.852, 500


def errors(table, learn):
    """Each model's held-out errors, models × readings × outputs; NaN where the baseline abstains."""
    daily = table.with_columns(date=pl.int_range(pl.len()).add(15_000).cast(pl.Date))
    engine = turbotrend.analyze(daily, aircraft="PHM", learn=learn, profile="turboshaft").engines[0]
    ours = np.column_stack([engine.trends[name].deviation[learn:] for name in OUTPUTS])
    x, y = table.select(INPUTS).to_numpy(), table.select(OUTPUTS).to_numpy()
    boosting = HistGradientBoostingRegressor(min_samples_leaf=min(20, learn // 10))
    theirs = np.column_stack([each[learn:] - boosting.fit(x[:learn], each[:learn]).predict(x[learn:]) for each in y.T])
    return np.array([ours, theirs])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    readings = pl.read_csv(parser.parse_args().shared / "data/phm2024/X_test.csv").rename(NAMES)
    readings = readings.select(*INPUTS, *OUTPUTS).with_columns(pl.col("ias") * KNOTS_KMH)
    print(
        "| Readings learned | Gas temperature, °C | Boosting | Torque, % | Boosting | Abstained |\n" + "|---" * 6 + "|"
    )
    for learn in (30, 300, 3000):
        draws = [errors(readings.sample(learn + HELD_OUT, shuffle=True, seed=seed), learn) for seed in range(5)]
        found = np.concatenate(draws, axis=1)
        answered = ~np.isnan(found).any(axis=(0, 2))
        cells = " | ".join(f"{each:.2f}" for each in np.sqrt((found[:, answered] ** 2).mean(axis=1)).T.ravel())
        print(f"| {learn:,} | {cells} | {1 - answered.mean():.1%} |")
