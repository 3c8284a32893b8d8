"""Slips of the pen in a sheet of daily checks."""

from functools import cache

import numpy as np
import polars as pl
import pytest

from turbotrend import analyze
from turbotrend.ingest.intake import take_in
from turbotrend.ingest.profiles import load_profile
from turbotrend.monitor.digest import digest
from turbotrend.monitor.monitor import Monitor
from turbotrend.sim.sheet import simulate_sheet

ROWS, LAST = 45, 44
TOT, TORQUE, N1, OAT, ALTITUDE = "TOT (°C)", "Torque (%)", "N1 (%)", "OAT (°C)", "Pressure altitude (ft)"


@cache
def clean(engines=1):
    return simulate_sheet(3, ROWS, seed=7, engines=engines).table


def typed(*changes, engines=1, rows=ROWS):
    """Each change is a row, a column and what becomes of its value."""
    table = clean(engines).clone()
    for row, column, change in changes:
        table[row, column] = change(table[row, column])
    return table[:rows]


def engine_of(table):
    return analyze(table).engines[0]


@cache
def as_typed():
    return engine_of(clean())


def asked(engine):
    days = clean()["Date"].to_list()
    return [(days.index(query.time.date()), query.column) for query in engine.queries]


def test_a_clean_sheet_has_no_query():
    engine = as_typed()
    assert (engine.status, engine.queries) == ("normal", [])


@pytest.mark.parametrize("row", [12, 38, LAST], ids=["while learning", "later", "last"])
@pytest.mark.parametrize(
    ("column", "slip"),
    [
        (TOT, lambda value: value - 60),
        (TOT, lambda value: value // 10),
        (TOT, lambda value: value * 10),
        (TORQUE, lambda value: value + 20),
        (TORQUE, lambda value: value - 20),
        (N1, lambda value: value + 7),
        (N1, lambda value: value / 10),
        (OAT, lambda value: value + 30),
        (ALTITUDE, lambda value: value * 10),
        ("Engine hours", lambda value: value - 400),
    ],
)
def test_a_lone_slip_is_named_and_changes_nothing(row, column, slip):
    table = typed((row, column, slip))
    engine, sound = engine_of(table), as_typed()
    assert asked(engine) == [(row, column)]
    assert engine.queries[0].typed == pytest.approx(table[row, column])
    assert (engine.status, engine.alerts) == ("normal", [])
    assert engine.margin.deviation == pytest.approx(sound.margin.deviation, abs=2)
    assert engine.position_hours == pytest.approx(sound.position_hours, abs=4)


def test_a_query_says_what_would_have_fitted_in_the_sheets_own_unit():
    (query,) = engine_of(typed((LAST, ALTITUDE, lambda feet: feet + 20_000))).queries
    feet = clean()[LAST, ALTITUDE]
    assert query.value == pytest.approx(0.3048 * (feet + 20_000))
    assert query.expected == pytest.approx(0.3048 * feet, abs=400)
    assert f"is {feet + 20_000:,.0f} ft, where about" in query.summary


def hot(row, degrees=50):
    return row, TOT, lambda value: value + degrees


@pytest.mark.parametrize("rows", [20, ROWS], ids=["while learning", "later"])
@pytest.mark.parametrize("degrees", [50, 200])
def test_a_hot_check_must_be_repeated_before_flight(rows, degrees):
    engine = engine_of(typed(hot(rows - 1, degrees), rows=rows))
    assert (engine.status, engine.alerts, asked(engine)) == ("immediate", [], [(rows - 1, TOT)])
    assert engine.instruction.startswith("Before the next flight: repeat the power check")
    assert engine.headline.startswith(engine.queries[0].summary)


def test_a_repeat_that_fits_clears_a_hot_check_and_one_that_is_mistyped_does_not():
    cleared = engine_of(typed(hot(LAST - 1)))
    assert (cleared.status, asked(cleared)) == ("normal", [(LAST - 1, TOT)])
    assert engine_of(typed(hot(LAST - 1), (LAST, OAT, lambda value: value + 40))).status == "immediate"


@pytest.mark.parametrize("degrees", [(50, 50), (40, 60), (200, 200)])
def test_a_repeat_that_agrees_is_an_alert_since_the_first(degrees):
    engine = engine_of(typed(hot(LAST - 1, degrees[0]), hot(LAST, degrees[1])))
    (alert,) = engine.alerts
    assert (engine.status, engine.queries, alert.kind) == ("immediate", [], "trend")
    assert [alert.onset.time.date(), alert.raised.time.date()] == clean()["Date"][-2:].to_list()


def test_torque_that_is_far_too_low_twice_is_believed():
    assert (
        engine_of(typed(*((row, TORQUE, lambda value: value - 20) for row in (LAST - 1, LAST)))).status == "immediate"
    )


def test_years_of_wear_in_two_gauges_are_no_creeping_fault():
    sheet = simulate_sheet(3, 330, seed=2, wear=2.5)
    engine = engine_of(sheet.table)
    assert [alert.kind for alert in engine.open_alerts] == ["wear"]
    assert engine.margin.deviation == pytest.approx(sheet.tgt_rise[-1, 0] - sheet.tgt_rise[:30].mean(), abs=6)


def test_a_hot_repeat_while_learning_keeps_the_engine_on_the_ground():
    engine = engine_of(typed(hot(18), hot(19), rows=20))
    assert (engine.status, engine.headline.endswith("So did the check before.")) == ("immediate", True)
    assert "repeat" not in engine.instruction


def test_a_fault_that_begins_among_the_last_learning_readings_is_alerted_when_they_end():
    engine = engine_of(typed(*map(hot, range(26, 30)), rows=30))
    (alert,) = engine.alerts
    assert (engine.status, engine.queries, alert.onset.time.date()) == ("immediate", [], clean()[26, "Date"])


def test_two_different_slips_in_a_row_are_no_fault():
    engine = engine_of(typed(hot(38, -300), hot(39, -200)))
    assert (engine.alerts, asked(engine)) == ([], [(38, TOT), (39, TOT)])


def test_a_probe_that_stays_far_too_low_is_alerted():
    engine = engine_of(typed(*(hot(row, -300) for row in range(LAST - 2, ROWS))))
    assert (engine.queries, engine.alerts[0].causes[0].name) == ([], "sensor_tgt")


def test_an_engine_whose_last_readings_are_all_queried_is_not_normal():
    slips = [hot(LAST - 2, -300), (LAST - 1, TORQUE, lambda value: value + 30), (LAST, OAT, lambda value: value + 40)]
    assert engine_of(typed(*slips)).status == "unchecked"


def test_a_slip_of_one_engine_leaves_its_sibling_checked_and_one_of_the_air_is_asked_of_both():
    table = typed((40, OAT, lambda value: value + 30), (LAST, f"Eng 2 {TOT}", lambda value: value + 50), engines=2)
    first, second = analyze(table).engines
    assert (first.status, asked(first)) == ("normal", [(40, OAT)])
    assert first.last_checked.time.date() == table[LAST, "Date"]
    assert (second.status, asked(second)) == ("immediate", [(40, OAT), (LAST, f"Eng 2 {TOT}")])


def test_another_hour_meter_is_no_slip():
    hours = clean()["Engine hours"].to_numpy() - 400 * (np.arange(ROWS) >= 35)
    engine = engine_of(clean().with_columns(pl.Series("Engine hours", hours)))
    assert (engine.queries, engine.hours) == ([], pytest.approx(hours[-1]))


def test_a_held_reading_outlives_a_restart():
    profile = load_profile("turboshaft")
    ((log,),) = take_in(typed(hot(LAST - 1), hot(LAST)), keep=lambda log, _: log).aircraft.values()
    *before, last = digest(log, profile)
    monitor = Monitor(profile)
    monitor.watch(before)
    assert [alert.kind for alert in Monitor.restore(profile, monitor.save()).watch([last])] == ["trend"]


def test_the_terminal_and_the_report_list_recent_entries_once(cli, tmp_path):
    table = typed((2, f"Eng 1 {TOT}", lambda value: value - 90), (43, OAT, lambda value: value + 30), engines=2)
    table.write_csv(tmp_path / "sheet.csv")
    out = cli("analyze", tmp_path / "sheet.csv", "--out", tmp_path / "report").out
    said = f"“{OAT}” of {table[43, 'Date']} is {table[43, OAT]:.0f} °C"
    assert out.count(said) == 1
    assert "Older entries" in out.split("Entries to check")[1]
    assert f"“{OAT}” of" in (tmp_path / "report" / "index.html").read_text("utf-8")
