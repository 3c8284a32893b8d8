import csv
import io
import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests import charts
from tests.aircraft import table
from turbotrend.api.fleet import Fleet
from turbotrend.api.flights import flights
from turbotrend.assessment.take_off import take_off_limits
from turbotrend.core.channels import Signal
from turbotrend.ingest.profiles import load_profile
from turbotrend.monitor.monitor import Monitor
from turbotrend.sim.fleet import simulate_aircraft

SHEET = """date,tail,N1 (%),TOT (°F),Torque (%),OAT (°C),Pressure altitude (ft),Engine hours
2026-03-01,=A1,95.0,1292,70,30,0,1200.5
2026-03-02,=A1,94.0,1283,68,,1000,1202.0
"""


@pytest.fixture(scope="module")
def logs():
    return simulate_aircraft(1, 3, seed=4)


def parsed(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def means(seconds, values, span_s):
    """Of each span in turn."""
    return np.array([np.nanmean(values[seconds // span_s == k]) for k in range(int(seconds[-1] // span_s))])


def assert_as_the_raw_rows_give(row, seconds, raw, power_ng):
    """`raw` is by channel, in canonical units."""
    minute = (seconds >= row.cruise_at_s) & (seconds < row.cruise_at_s + 60)
    plain = {name: np.nanmean(values[minute]) for name, values in raw.items()}
    assert {name: row.cruise[name] for name in raw} == pytest.approx(plain, rel=2e-3, abs=0.05)

    static = (1 - 2.25577e-5 * plain["pressure_altitude"]) ** 5.25588
    impact = (1 + 0.2 * (plain["ias"] / 1225.06) ** 2) ** 3.5 - 1
    ram = (1 + impact / static) ** (2 / 7)
    theta, delta = (plain["oat"] + 273.15) * ram / 288.15, static * ram**3.5
    assert row.corrected["ng"] == pytest.approx(plain["ng"] / theta**0.5, abs=0.05)
    assert row.corrected["tgt"] == pytest.approx((plain["tgt"] + 273.15) / theta - 273.15, abs=1)
    assert row.corrected["fuel_flow"] == pytest.approx(plain["fuel_flow"] / delta / theta**0.5, rel=4e-3)

    ng, tgt = (means(seconds, raw[name], 10) for name in ("ng", "tgt"))
    ranges = np.ptp(np.lib.stride_tricks.sliding_window_view(ng, 12), axis=1)
    assert ranges[int(row.cruise_at_s // 10) - 6] <= np.quantile(ranges[ng[11:] >= power_ng], 0.25)
    assert row.take_off["ng"] == pytest.approx(ng.max(), abs=0.1)
    assert row.take_off["tgt"] == pytest.approx(tgt[ng >= power_ng].max(), abs=1)
    for name in ("ng", "tgt", "fuel_flow"):
        assert row.peak[name] == pytest.approx(np.nanmax(raw[name]), abs=1e-3)


def test_simulated_flights_agree_with_their_raw_rows(logs):
    rows = flights(map(table, logs), aircraft="A", profile="tv3-117").flights
    assert [(row.engine, row.flight) for row in rows] == [(f"A/{e}", n) for e in (1, 2) for n in (1, 2, 3)]
    for row in rows:
        log = logs[row.flight - 1]
        raw = {s.channel: values for s, values in log.values.items() if s.engine in (row.position, None)}
        assert_as_the_raw_rows_give(row, log.seconds, raw, 78)
        assert row.take_off_margin == pytest.approx({"tgt": 990 - row.take_off["tgt"], "ng": 101 - row.take_off["ng"]})
        assert (row.time, row.cycles, "unconfirmed" in row.notes) == (log.start, 1, True)
        assert row.cruise["ias"] > 75


@pytest.mark.parametrize(
    ("path", "columns"),
    [
        ("dashlink/tail_666/flight.csv", ("N2_2 (%)", "EGT_2 (deg C)", "FF_2 (lb/h)", "ALT (ft)")),
        ("citation/PH-LAB/flight_b.csv", ("E2 N2 (%)", "E2 ITT (deg C)", "E2 FF (lb/h)", "Pressure Altitude (ft)")),
    ],
)
def test_real_flights_agree_with_their_raw_rows(shared, path, columns):
    frame, row = pl.read_csv(shared / "data" / path), flights(shared / "data" / path).flights[1]
    ng, tgt, fuel, feet, oat, knots = (frame[name].to_numpy() for name in (*columns, "SAT (deg C)", "CAS (kt)"))
    raw = {"ng": ng, "tgt": tgt, "fuel_flow": fuel * 0.45359237, "oat": oat}
    raw |= {"pressure_altitude": feet * 0.3048, "ias": knots * 1.852}
    assert_as_the_raw_rows_give(row, frame["time (s)"].to_numpy(), raw, 70)
    assert row.take_off_margin == {}
    assert "neither a limit nor the maker's chart" in row.notes


def test_the_cruise_point_is_in_the_air_though_the_ground_run_is_steadier():
    seconds, rng = np.arange(1500), np.random.default_rng(0)
    flying, calm = seconds >= 400, (seconds >= 900) & (seconds < 1020)
    ng = np.where(flying, 90 + np.where(calm, 0.1, 0.6) * np.sin(seconds / 15), 80) + rng.normal(0, 0.02, 1500)
    tgt = 600 + 15 * (ng - 80) + rng.normal(0, 1, 1500)
    tgt[[700, 1499]] = 9999, 900  # no sensor reads the first, and the second is in no whole block
    frame = pl.DataFrame({"time (s)": seconds, "ng (%)": ng, "tgt (degC)": tgt, "ias (km/h)": 180.0 * flying})
    for log in (frame, frame.drop("ias (km/h)")):
        (row,) = flights(log, aircraft="A").flights
        assert (row.cruise_at_s, row.peak["tgt"], row.corrected) == (pytest.approx(960, abs=10), 900, {})
        assert "Not corrected: it has no usable air temperature or altitude." in row.notes


def test_points_are_the_same_however_the_rows_are_cut(logs):
    def entries(size):
        monitor, log = Monitor(load_profile("turboshaft")), logs[0]
        for first in range(0, len(log.seconds), size):
            rows = slice(first, first + size)
            monitor.feed(replace(log, seconds=log.seconds[rows], values={s: v[rows] for s, v in log.values.items()}))
            monitor = monitor.copy() if first == 20 * size else monitor
        monitor.end_log()
        return [(own.cruise, own.take_off, own.peaks) for own in monitor.view.latest_flight.engines.values()]

    assert entries(47) == entries(10**6)


def test_a_flight_in_two_logs_is_one_row(logs):
    log = logs[0]
    log = replace(log, values=log.values | {Signal("oil_temp", 1): np.where(log.seconds == 500, 99.0, 70.0)})
    (whole, _), frame = flights(table(log), aircraft="A").flights, table(log)
    joined, _ = flights([frame[:1200], frame[1200:]], aircraft="A").flights
    assert (joined.peak, joined.cycles, joined.peak["oil_temp"]) == (whole.peak, 1, 99)
    assert joined.take_off == whole.take_off
    assert joined.running_s == pytest.approx(whole.running_s, abs=10)


def test_the_take_off_limit_is_what_may_be_held_for_one(tmp_path):
    def limit(*entries):
        tables = (f'[limits.l{n}]\nchannel = "tgt"\n{entry}' for n, entry in enumerate(entries))
        (tmp_path / "p.toml").write_text("\n".join(['extends = "turboshaft"', *tables]))
        found = take_off_limits(load_profile(tmp_path / "p.toml"), {"tgt": 700, "ng": 99})
        return found["tgt"].value if found else None

    continuous, start = "above = 738\nallowed_s = 300", 'above = 700\nwhen = "start"'
    assert limit(continuous, "above = 810\nallowed_s = 6", "above = 843", start) == 810
    assert limit('above = 1490\nunit = "degF"') == pytest.approx(810)
    assert (limit(continuous), limit(start)) == (738, None)


def test_readings_are_written_in_their_own_units_and_safely(cli, tmp_path):
    sheet, out = tmp_path / "sheet.csv", tmp_path / "flights.csv"
    sheet.write_text(SHEET, encoding="utf-8")
    assert cli("flights", sheet, "--out", out).status == 0
    first, second = parsed(out.read_text(encoding="utf-8"))
    assert (first["engine"], first["hours (h)"], second["cruise tgt (°F)"]) == ("'=A1/1", "1200.5", "1283.0")
    assert float(first["corrected tgt (°F)"]) == pytest.approx((1292 + 459.67) * 288.15 / 303.15 - 459.67, abs=0.01)
    assert (second["corrected tgt (°F)"], first["take off margin tgt (°F)"]) == ("", "")
    assert "no usable air temperature" in second["notes"]
    assert parsed(cli("flights", sheet, "--metric").out)[0]["cruise tgt (degC)"] == "700.0"
    assert json.loads(cli("flights", sheet, "--json").out)["flights"][0]["cruise"]["tgt"] == 700

    for existing in (sheet, out):
        before, run = existing.read_bytes(), cli("flights", sheet, "--out", existing)
        assert (run.status, existing.read_bytes(), "left alone" in run.err) == (2, before, True)


def test_the_margin_to_a_chart_is_given_or_else_the_reason(tmp_path):
    sheet = charts.readings([12, -3, 5], torque=[64, 69, 99])
    passed, failed, beyond = flights(sheet, profile=charts.write_profile(tmp_path)).flights
    assert (passed.power_check, passed.chart_margin) == ("passed", pytest.approx({"tgt": 12, "ng": 2}))
    assert (failed.power_check, failed.chart_margin["tgt"], failed.alerts) == ("failed", -3, "exceedance (tgt)")
    assert (beyond.chart_margin, "is outside the chart's" in beyond.notes, beyond.alerts) == ({}, True, "")


def test_engines_that_are_typed_on_rows_of_their_own_have_only_their_own():
    times = ["2026-03-01 10:00", "2026-03-01 10:20"]
    sheet = pl.DataFrame({"Date": times, "Tail": "A", "Engine": [1, 2], "Ng (%)": 93.0, "TOT (°C)": [700, 710]})
    assert [(row.engine, row.cruise["tgt"]) for row in flights(sheet).flights] == [("A/1", 700), ("A/2", 710)]


def test_a_column_has_one_unit_in_a_mixed_fleet():
    def reading(tail, **entries):
        return pl.DataFrame({"date": ["2026-03-01"], "tail": tail, "N1 (%)": 95.0, **entries})

    sheets = [reading(tail, **{"TOT (°F)": 1292, "Torque (%)": 70}) for tail in "AB"]
    result = flights([*sheets, reading("C", **{"TOT (°C)": 710, "Torque (psi)": 60})])
    assert result.to_polars().select("cruise_tgt", "take_off_margin_tgt").rows() == [(700, None)] * 2 + [(710, None)]
    rows = parsed(result.to_csv())
    cells = [(row["cruise tgt (°F)"], row["cruise torque (%)"], row["cruise torque (psi)"]) for row in rows]
    assert cells == [("1292.0", "70.0", ""), ("1292.0", "70.0", ""), ("1310.0", "", "60.0")]


def test_a_store_exports_the_same_table(logs, tmp_path):
    (tmp_path / "A").mkdir()
    for log in logs:
        table(log).write_parquet(tmp_path / "A" / f"{log.name}.parquet")
    expected = flights(tmp_path / "A", learn=2).to_csv()
    with Fleet(tmp_path / "store", create=True) as fleet:
        fleet.add(tmp_path / "A", learn=2)
        assert fleet.export("flights") == expected
        last = parsed(fleet.export("flights", "A/2"))[-1]
        deviation = fleet.engine("A/2").engine.trends["tgt"].deviation[-1]
    assert (last["learning"], float(last["deviation tgt (degC)"])) == ("False", pytest.approx(deviation, abs=1e-3))
