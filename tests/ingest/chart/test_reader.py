"""Charts as people type them."""

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from tests.charts import GRID, HEADER, allowed_ng, allowed_tgt, chart_rows, chart_text, write_profile
from turbotrend.core.errors import InputError
from turbotrend.ingest.chart.reader import read_chart
from turbotrend.ingest.profiles import load_profile

AXES = ("oat", "pressure_altitude", "torque")


@pytest.fixture
def read(tmp_path):
    def of_text(text, **options):
        (tmp_path / "chart.csv").write_text(text, encoding="utf-8")
        return read_chart(tmp_path / "chart.csv", **options)

    return of_text


def at(chart, *point, table=0, axes=AXES):
    own = chart.tables[table]
    return own.allowed([point[axes.index(axis)] for axis in own.axes])


def test_between_its_figures_it_gives_the_plane_and_beyond_them_nothing(read):
    chart = read(chart_text())
    for point in np.random.default_rng(0).uniform((-30, -500, 45), (50, 6500, 95), (200, 3)).tolist():
        is_inside = -20 <= point[0] <= 40 and 0 <= point[1] <= 6000 and 50 <= point[2] <= 90
        expected = [
            pytest.approx(allowed(*point), abs=0.02) if is_inside else None for allowed in (allowed_tgt, allowed_ng)
        ]
        assert [at(chart, *point), at(chart, *point, table=1)] == expected
    assert chart.notes == ()


@pytest.mark.parametrize("missing", [None, "", "-", "off chart"])
def test_the_hot_and_high_corner_may_be_missing(read, missing):
    rows = [row if row[3] <= 740 else [*row[:3], missing, missing] for row in chart_rows()]
    chart = read(chart_text([row for row in rows if row[3] is not None]))
    assert at(chart, 40, 6000, 60) == allowed_tgt(40, 6000, 60)  # its very edge
    assert (at(chart, 40, 6000, 61), at(chart, 30, 5000, 70)) == (None, None)
    assert at(chart, 10, 1000, 85) == pytest.approx(allowed_tgt(10, 1000, 85))


def test_each_curve_may_be_read_off_at_points_of_its_own(read):
    """As where a manual gives the least torque for each gas temperature."""
    air = dict.fromkeys(point[:2] for point in GRID)
    rows = [[*each, round((tgt - allowed_tgt(*each, 0)) / 3, 3), tgt] for each in air for tgt in (600, 650, 700, 750)]
    chart = read(chart_text(rows, "OAT (C),Pressure altitude (ft),Min torque (%),TOT (C)"))
    assert at(chart, 13, 2700, 74) == pytest.approx(allowed_tgt(13, 2700, 74), abs=0.01)


@pytest.mark.parametrize(
    "header",
    [
        "OAT °C,Hp ft,TQ %,Max TOT °C,Max N1 %",
        "FAT (deg C),Press Alt [feet],Torque,Maximum allowable MGT (C),Ng limit (%)",
        "oat_c,pressure_altitude_ft,torque_pct,max_tgt_c,max_ng_pct",
        "tнв (°C),Нбар (фут),Мкр (%),Тг макс. (°C),nтк допустимые (%)",
    ],
)
def test_headers_as_they_are_written(read, header):
    assert read(chart_text(header=header)).tables == read(chart_text()).tables


def test_cells_as_they_are_written(read):
    rows = [
        [f"{oat}°C" if feet == 0 and torque == 50 else "", f'"{feet:,}"' if feet else "SL", torque / 100, tgt, ng]
        for oat, feet, torque, tgt, ng in chart_rows()
    ]
    text = "Figure 4-1\n\n" + chart_text(rows) + "\nTyped from the flight manual,,,,\n"
    assert read(text).tables == read(chart_text()).tables


def test_a_workbook_with_a_sheet_for_each_altitude_and_one_of_readings(read, tmp_path):
    table = pl.DataFrame(chart_rows(), HEADER.split(","), orient="row")
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        table.head(2).with_columns(Date=pl.lit("2025-01-01"), **{"TOT (C)": 500}).write_excel(book, "Checks")
        for (feet,), rows in table.group_by("Pressure altitude (ft)", maintain_order=True):
            rows.write_excel(book, f"{feet} ft")
    chart = read_chart(tmp_path / "book.xlsx")
    for point in GRID:
        assert at(chart, *point) == pytest.approx(allowed_tgt(*point))
    assert "'Checks' is not a chart" in chart.notes[0]


def test_a_chart_with_no_altitude_for_one_torque(read):
    rows = [[oat, 80, allowed_tgt(oat, 0, 80)] for oat in (-20, 0, 20, 40)]
    chart = read(chart_text(rows, "OAT (C),Torque (%),TOT (C)"))
    assert [at(chart, 10, 5000, torque) for torque in (78, 80, 80.5, 82)] == [None, 665, 665, None]
    assert "no altitude" in chart.notes[0]


def test_with_no_torquemeter_speed_is_the_power_and_a_turbofans_is_its_fan(read):
    text = chart_text([[*row[:2], row[2] + 10, row[3]] for row in chart_rows()], "OAT (C),Alt (ft),N1 (%),EGT (C)")
    for is_turbofan, power in ((False, "ng"), (True, "fan_speed")):
        (table,) = read(text, is_turbofan=is_turbofan).tables
        assert (table.channel, set(table.axes)) == ("tgt", {"oat", "pressure_altitude", power})


def test_a_chart_that_is_curved_rounded_and_cut_off_flat_has_no_slip(read):
    curved = [[*p, min(5 * round((allowed_tgt(*p) + (p[2] + p[0]) ** 2 / 200) / 5), 810)] for p in GRID]
    assert read(chart_text(curved, HEADER.rpartition(",")[0])).notes == ()


@pytest.mark.parametrize("slip", [-90, -45, 45, 90])
def test_a_slip_in_any_cell_is_named(read, slip):
    for place in [0, len(GRID) - 1, *np.random.default_rng(slip + 90).choice(len(GRID), 8).tolist()]:
        rows = chart_rows()
        rows[place][3] += slip
        try:
            said = " ".join(read(chart_text(rows)).notes)
        except InputError as error:
            said = str(error)
        assert f"{rows[place][3]:g} °C at" in said
        assert f"{rows[place][1]:,} ft and {rows[place][2]} %" in said


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (chart_text().replace("0,2000,70,", "0,200,70,", 1), "200 ft stands in only one row"),
        (chart_text().replace("0,2000,70,", "0,2000,60,", 1), "gives both"),
        (chart_text().replace("626.0", "62b.0", 1), "'62b.0'"),
        (chart_text().replace("626.0", "62.6", 1), "can't be right"),
        (chart_text().replace("Pressure altitude", "Elevation"), "rename 'Elevation \\(ft\\)'"),
        (chart_text().replace("OAT (C)", "OAT"), "'OAT' names no unit"),
        (chart_text().replace("OAT (C)", "OAT (ft)"), "not a unit of air temperature"),
        ("OAT (C),TOT (C)\n0,600\n20,650\n", "no column gives the power"),
        ("OAT (C),0 ft,2000 ft\n0,600,610\n20,650,660\n", "a row for each point"),
        ("Date,OAT (C),Torque (%),TOT (C)\n2025-01-01,0,70,600\n", "as readings have"),
        (HEADER + "\n", "chart.csv"),
    ],
)
def test_what_cannot_be_a_chart_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_profile_finds_its_chart_beside_it_and_another_may_drop_it(tmp_path):
    (tmp_path / "types").mkdir()
    write_profile(tmp_path / "types")
    (own := tmp_path / "own.toml").write_text('extends = "types/own.toml"\n[power_assurance]\nnote = 15\n')
    assert at(load_profile(own).power_assurance.chart, 0, 0, 50) == 550
    own.write_text('extends = "types/own.toml"\n[power_assurance]\nchart = false\n')
    assert load_profile(own).power_assurance.chart is None
    own.write_text('extends = "turboshaft"\n[power_assurance]\nchart = "lost.csv"\n')
    with pytest.raises(InputError, match=r"lost\.csv: there is no such file"):
        load_profile(own)
