"""How long a fleet's sheet of daily checks takes to add, and to add again. Each time is of the whole command.

python benchmarks/sheet.py [AIRCRAFT] [YEARS] [FOLDER]
"""

import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from processes import Run
from store import command, tell

REPEATS = 3


def sheet(aircraft: int, days: int) -> pl.DataFrame:
    """A check a day of sound singles, on coarse gauges, with a wash every 90 days. It ends yesterday."""
    rng, shape = np.random.default_rng(0), (days, aircraft)
    day = np.arange(days)[:, None] + np.zeros(shape, int)
    oat = (10 + 12 * np.sin(day / 58) + rng.normal(0, 3, shape)).round()
    torque, altitude = rng.uniform(70, 85, shape).round(), rng.choice([1000, 1500, 2000, 3000], shape)
    ng = 96 + 0.17 * (torque - 77) + 0.12 * (oat - 10) + altitude / 2000 + rng.normal(0, 0.15, shape)
    tot = 640 + 3 * (torque - 77) + 2.4 * (oat - 10) + altitude / 130 + rng.normal(0, 3, shape)
    number = np.arange(aircraft) + np.zeros(shape, int)
    columns = {
        "Date": np.datetime64(date.today() - timedelta(days)) + day,
        "Tail": np.char.mod("N%dA", 100 + number),
        "Engine S/N": np.char.mod("CAE-%d", 800 + number),
        "OAT (C)": oat,
        "Zp (ft)": altitude,
        "Torque (%)": torque,
        "N1 (%)": ng.round(1),
        "TOT (C)": 5 * (tot / 5).round(),
        "Eng TT": (1000 + rng.uniform(1, 2.5, shape).cumsum(axis=0)).round(1),
        "Remarks": np.where(day % 90 == 89, "wash", ""),
    }
    return pl.DataFrame({name: column.ravel() for name, column in columns.items()})


def add(table: pl.DataFrame, folder: Path) -> Run:
    table.write_csv(folder / "checks.csv")
    return command("add", folder / "checks.csv", "--store", folder / "store")


def main(aircraft: int, years: int, folder: Path) -> None:
    whole = sheet(aircraft, round(365.25 * years) + REPEATS + 1)
    rows = whole.height - aircraft * (REPEATS + 1)

    print(f"| A sheet of {aircraft} aircraft and {years} years | s | CPU s |\n|---|---|---|")
    tell(f"The first add, of {rows:,} rows", [add(whole.head(rows), folder)])
    tell("Again, with one new row", [add(whole.head(rows + more), folder) for more in range(1, REPEATS + 1)])
    tell("Again, with a new row of each", [add(whole.head(rows + aircraft * n), folder) for n in range(2, REPEATS + 2)])
    row = max(rows - 730 * aircraft, 0)
    edits = (whole.with_columns(whole["TOT (C)"].clone().scatter(row, whole["TOT (C)"][row] + n)) for n in (1, 2, 3))
    tell("A correction two years back", [add(table, folder) for table in edits])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        aircraft, years, folder = sys.argv[1:] + ["30", "5", scratch][len(sys.argv) - 1 :]
        main(int(aircraft), int(years), Path(folder))
