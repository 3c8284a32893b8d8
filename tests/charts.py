"""A made-up maker's chart, whose figures lie in a plane, so that the right answer anywhere on it is known."""

import itertools
from datetime import date, timedelta

import polars as pl

HEADER = "OAT (C),Pressure altitude (ft),Torque (%),TOT (C),N1 (%)"
GRID = list(itertools.product(range(-20, 41, 20), range(0, 6001, 2000), range(50, 91, 10)))


def allowed_tgt(oat, feet, torque):
    return 400 + 2.5 * oat + 0.008 * feet + 3 * torque


def allowed_ng(oat, feet, torque):
    return 80 + 0.1 * oat + 0.0004 * feet + 0.2 * torque


def chart_rows(points=GRID):
    return [[*point, round(allowed_tgt(*point), 1), round(allowed_ng(*point), 2)] for point in points]


def chart_text(rows=None, header=HEADER):
    width = len(header.split(","))
    return "\n".join([header, *(",".join(map(str, row[:width])) for row in rows or chart_rows())]) + "\n"


def write_profile(folder, chart=None, lines="", extends="turboshaft"):
    """`chart` is its text. Returns the profile's path."""
    (folder / "chart.csv").write_text(chart or chart_text(), encoding="utf-8")
    path = folder / "own.toml"
    path.write_text(f'extends = "{extends}"\n[power_assurance]\nchart = "chart.csv"\n{lines}', encoding="utf-8")
    return path


def readings(left, first=0, hours_each=2.0, **columns):
    """A check a day, which leaves so many degrees to the chart. Its speed leaves 2 %. `columns` take their place."""
    days = range(first, first + len(left))
    points = [(5 + day * 7 % 13, 1000 + day * 3 % 5 * 500, 64 + day * 5 % 11) for day in days]
    oat, feet, torque = zip(*points, strict=True)
    table = {
        "Date": [date(2025, 1, 1) + timedelta(day) for day in days],
        "Tail": "N1AB",
        "OAT (C)": oat,
        "Pressure altitude (ft)": feet,
        "Torque (%)": torque,
        "N1 (%)": [round(allowed_ng(*point) - 2, 2) for point in points],
        "TOT (C)": [round(allowed_tgt(*point) - each, 1) for point, each in zip(points, left, strict=True)],
        "Engine hours": [1000 + hours_each * day for day in days],
    }
    for start, values in columns.items():
        table[next(name for name in table if name.lower().startswith(start))] = values
    return pl.DataFrame(table, strict=False)
