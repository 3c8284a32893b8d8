"""Sheets of typed readings, in `analyze`."""

import os
from datetime import datetime, time

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from tests.ingest.sheets.daily import TOT, day, edited, found_of, hot, sheet, times_of, without
from turbotrend.api.analyze import analyze
from turbotrend.core.channels import Signal
from turbotrend.ingest.intake import take_in
from turbotrend.ingest.mechanical.words import tells_of_chips
from turbotrend.ingest.parsing.hours import split_hours
from turbotrend.ingest.parsing.names import get_vocabulary


def taken(*tables):
    return take_in(tables, keep=lambda log, _: log)


def values(intake, channel="tgt", aircraft="N206A"):
    return np.concatenate([log.values[Signal(channel, 1)] for log in intake.aircraft[aircraft]]).tolist()


def events(table):
    return [(each.work.kind, each.work.position, each.work.time.day) for each in taken(table).events["N206A"]]


def test_a_table_inside_another_goes_where_its_dates_put_it():
    table = edited(hot(sheet(50), range(44, 50), 40), 35, TOT, 1010.0)
    tables = (table, [without(table, *range(33, 40)), table[33:40]])
    (whole,), (cut,) = (analyze(each, profile="tv3-117").engines for each in tables)
    assert [alert.kind for alert in whole.alerts] == ["exceedance", "trend"]
    assert (found_of(cut), cut.last_checked.time) == (found_of(whole), whole.last_checked.time)


def test_readings_go_between_recorded_flights():
    times = pl.datetime_range(datetime.combine(day(2), time(9)), datetime.combine(day(2), time(9, 1)), "1s", eager=True)
    flight = sheet(61).with_columns(Date=times)
    (engine,) = analyze([sheet(5), flight]).engines
    assert times_of(engine) == sorted(times_of(engine))
    assert [each.is_reading for each in engine.flights] == [True] * 3 + [False] + [True] * 2


def test_of_two_copies_the_one_that_goes_further_counts():
    older = edited(hot(sheet(8), 3), [5], "Tail", "N260A")
    intake = taken(sheet(9), edited(older, 1, "Date", day(400)))
    assert (list(intake.aircraft), values(intake)) == (["N206A"], sheet(9)[TOT].to_list())
    assert [file.outcome for file in intake.files] == ["accepted", "duplicate"]
    assert any("differ in 3 readings" in note for note in intake.notes)


def test_of_two_copies_with_the_same_days_the_one_saved_later_counts(tmp_path):
    hot(sheet(8), 3).write_csv(tmp_path / "thursday.csv")
    sheet(8).write_csv(tmp_path / "friday.csv")
    os.utime(tmp_path / "thursday.csv", (1e9, 1e9))
    assert values(taken(tmp_path)) == sheet(8)[TOT].to_list()


def test_two_aircrafts_tables_under_one_name_are_refused():
    assert [file.outcome for file in taken(sheet(8), sheet(8, seed=2)).files] == ["refused"] * 2


def test_each_engine_may_have_a_row_of_its_own_minutes_from_the_others():
    rows = [
        {
            "Time": datetime.combine(day(number), time(9, 5 * engine)),
            "Engine": engine,
            "N1 (%)": 95.0,
            TOT: 600.0 + engine,
        }
        for number in (0, 2, 1)
        for engine in (1, 2)
    ]
    first, second = analyze(pl.DataFrame(rows), profile="turboshaft").engines
    assert all(flight.is_reading for flight in first.flights)
    assert {row["Time"] for row in rows} == {*times_of(first), *times_of(second)}


def test_a_single_in_a_sheet_with_twins_has_one_engine():
    single = sheet(3).select("Date", "Tail", pl.col("N1 (%)", TOT).name.prefix("E1 "))
    twin = single.with_columns(
        pl.lit("G-TWIN").alias("Tail"), sheet(3)[TOT].alias(f"E2 {TOT}"), pl.lit("7").alias("ESN 2")
    )
    intake = taken(pl.concat([single, twin], how="diagonal"))
    assert {name: logs[0].engines for name, logs in intake.aircraft.items()} == {"G-TWIN": [1, 2], "N206A": [1]}


def test_a_top_up_on_a_row_of_its_own_counts_with_the_next_check():
    top_up = pl.DataFrame({"Date": [day(1)], "Tail": "N206A", "Oil added (l)": 0.5})
    intake = taken(edited(without(sheet(4), 1), 1, "Oil added (l)", 0.25), top_up)
    assert np.nan_to_num(values(intake, "oil_added")).tolist() == [0, 0.75, 0]


@pytest.mark.parametrize(
    ("remark", "found"),
    [
        ("wash", [("wash", 1, 3)]),
        ("Промывка ГВТ", [("wash", 1, 3)]),
        ("TOT thermocouples replaced", [("sensor_change", 1, 3)]),
        *((each, [("wash", 1, 3)]) for each in ("Wash by Kim", "COMP WASH BY J. O'Neil", "промывка, выполнил Иванов")),
        *((each, [("engine_change", 1, 3)]) for each in ("new engine installed", "Eng replaced S/N CAE-2")),
        *(
            (remark, [])
            for remark in ("wash by Friday", "wash by end of May", "wash by Kim cancelled", "engine fitted")
        ),
        *((remark, []) for remark in ("wash due", "no wash", "windy", "aircraft washed", "engine 2 wash", "-")),
    ],
)
def test_a_remark_is_an_event_only_if_it_says_that_work_was_done(remark, found):
    assert events(edited(sheet(5), 2, "Remarks", remark)) == found


@pytest.mark.parametrize("remark", ["wash tomorrow", "engine installed", "new engine"])
def test_a_remark_of_work_that_is_not_understood_is_told_of(remark):
    intake = taken(edited(sheet(5), 2, "Notes", remark))
    assert not intake.events["N206A"]
    assert any(f"'{remark}' is kept as a remark" in note for note in intake.notes)


@pytest.mark.parametrize(
    "remark", ["chip light", "wash; two flakes on the mag plug", "metal in the oil filter", "стружка в масле"]
)
def test_a_remark_of_chips_is_a_finding(remark):
    (engine,) = analyze(edited(sheet(5), 3, "Remarks", remark)).engines
    assert (engine.status, [(a.channels, a.raised.time.day) for a in engine.alerts]) == (
        "action",
        [(["chip_finding"], 4)],
    )


@pytest.mark.parametrize(
    "remark",
    [
        "chip light test ok",
        "chip light bulb replaced",
        "chip detectors inspected, no chips",
        "mag plug checked for metal",
        "fuzz on the chip plug",
        "MGB chip light, two flakes",
        "paint chips on the cowling",
        "metals in the oil sample as usual",
        "стружки нет",
    ],
)
def test_a_remark_that_only_names_chips_is_none(remark):
    assert not tells_of_chips(remark)


@pytest.mark.parametrize("later", [0, 1])
def test_the_check_on_the_day_of_an_engine_change_is_not_held_against_the_new_engine(later):
    table = hot(sheet(13 + later), range(12, 14), 60)
    assert analyze(table.head(13), learn=10).engines[0].status == "immediate"
    (engine,) = analyze(edited(table, 12, "Remarks", "engine change"), learn=10).engines
    assert (engine.status, engine.queries) == ("learning", [])


def test_an_engine_that_came_too_late_for_the_baseline_learns_its_own_or_shares_a_new_one():
    rows = [sheet(24).with_columns(Engine=1), sheet(24).tail(14).with_columns(pl.col(TOT) + 9, Engine=2)]
    assert [engine.status for engine in analyze(pl.concat(rows), learn=9).engines] == ["normal", "learning"]
    mended = analyze(edited(pl.concat(rows), 24, "Remarks", "new baseline"), learn=9)
    assert [engine.status for engine in mended.engines] == ["normal", "normal"]


def test_a_serial_number_counts_however_it_is_spelt_and_its_change_only_once():
    serials = ["CAE-1", None, "cae 1", "CAE-7", "CAE-1", "CAE-2", "CAE2"]
    table = edited(sheet(7).with_columns(pl.Series("ESN", serials)), 5, "Remarks", "engine changed")
    assert events(table) == [("installed", 1, 1), ("engine_change", 1, 6)]


@pytest.mark.parametrize(
    "cell", ["4201:24", "4,201:24", "4201:24:00", "4201+24", "4201 h 24 min", "'4201:24", "4201ч24"]
)
def test_hours_and_minutes(cell):
    (whole,), (rest,) = split_hours(pl.Series([cell]))
    assert float(whole) + rest == pytest.approx(4201.4)


def test_hours_that_are_a_workbooks_durations(tmp_path):
    hours = [12.5, 1415.25, 1430.0, 1439.5, 1441.0, 1463.0, 1465.5, 4201.4]
    with xlsxwriter.Workbook(tmp_path / "checks.xlsx") as book:
        table = sheet(8).with_columns(pl.Series("Eng TT", hours) / 24)
        table.write_excel(book, column_formats={"Eng TT": "[h]:mm"})
    assert values(taken(tmp_path), "engine_hours") == pytest.approx(hours)


def test_fuel_is_a_flow_only_by_its_unit():
    found = [get_vocabulary().meaning(header) for header in ("Fuel PPH", "Fuel 2 (l/h)", "Fuel (lb)", "Fuel")]
    assert [each and each[:2] for each in found] == [("fuel_flow", None), ("fuel_flow", 2), None, None]
