"""A sheet that is added again, after each of the things that people do to one."""

import numpy as np
import polars as pl
import pytest

from tests.ingest.sheets.daily import TOT, day, edited, found_of, hot, sheet, times_of, without
from turbotrend.api.analyze import analyze
from turbotrend.core.errors import InputError


def column(fleet, name=TOT, aircraft=None):
    standing = (reading for reading in fleet.readings(aircraft) if not reading.removed)
    return [next((each.value for each in reading.values if each.name == name), None) for reading in standing]


def corrections(fleet):
    return [(reading.id, each.said) for reading in fleet.readings() for each in reading.corrections]


def said(added):
    return " ".join([*added.notes, added.files[0].reason or ""])


def test_a_changed_cell_is_a_correction_with_both_values_and_a_name(empty):
    right = sheet(9)
    empty.add(edited(right.head(8), 3, TOT, 770.0))
    added = empty.add(right, by="the chief")
    assert column(empty) == right[TOT].to_list()
    (made,) = empty.reading(4).corrections
    assert (made.name, made.old, made.new, made.by) == (TOT, 770, right[TOT][3], "the chief")
    assert "1 new reading" in said(added) and f"reading 4: {TOT} from 770 to" in said(added)


def test_the_same_sheet_as_a_workbook_in_another_order_adds_nothing(empty, tmp_path):
    sheet(8).write_csv(tmp_path / "checks.csv")
    sheet(8).reverse().select(reversed(sheet(8).columns)).write_excel(tmp_path / "Copy of checks.xlsx")
    found = [empty.add(tmp_path / name).files[0].outcome for name in ("checks.csv", "Copy of checks.xlsx")]
    assert (found, len(empty.readings()), corrections(empty)) == (["accepted", "duplicate"], 8, [])


def test_what_was_done_by_hand_outlasts_the_stale_sheet(empty):
    stale = edited(sheet(10), 3, TOT, 770.0)
    empty.add(stale.head(8))
    empty.correct_reading(4, {"TOT": 670}, by="me")
    empty.correct_reading(5, when="2026-02-20", by="me")
    empty.remove_reading(6, by="me", why="on the ground")
    added = empty.add(stale.head(9))
    assert (empty.reading(4).values[4].value, empty.reading(5).time.day, len(column(empty))) == (670, 20, 8)
    assert "but not yet in the sheet" in said(added) and "though removed" in said(added)
    empty.add(edited(stale, 3, TOT, 675.0))  # but a cell that is then changed there counts
    assert [each.new for each in empty.reading(4).corrections] == [670, 675]


@pytest.mark.parametrize("rows", [8, 9])
def test_an_older_copy_corrects_nothing(empty, rows):
    empty.add(hot(sheet(7), 3))
    empty.add(sheet(9))
    added = empty.add(hot(sheet(rows), 3))
    assert (added.files[0].outcome, column(empty)) == ("duplicate", sheet(9)[TOT].to_list())
    assert "older copy" in said(added)


def test_an_older_copy_that_was_never_seen_brings_only_the_rows_that_are_new(empty):
    empty.add(sheet(12).tail(8))
    empty.add(hot(sheet(10), 6))
    assert column(empty) == sheet(12)[TOT].to_list()


def test_a_correction_is_taken_back_in_a_sheet_that_goes_on(empty):
    for table in sheet(7), hot(sheet(8), 3), sheet(9):
        empty.add(table)
    assert (column(empty), len(corrections(empty))) == (sheet(9)[TOT].to_list(), 2)


def test_a_row_that_has_gone_is_kept_and_told_of_once(empty):
    empty.add(sheet(8))
    told = ["No longer in it" in said(empty.add(without(sheet(days), 3))) for days in (9, 10)]
    empty.add(sheet(11))
    assert (told, column(empty)) == ([True, False], sheet(11)[TOT].to_list())


@pytest.mark.parametrize("typed", [day(-300), day(5)])
def test_a_corrected_date_moves_its_reading(empty, typed):
    wrong = edited(sheet(8), 3, "Date", typed)
    empty.add(wrong)
    empty.add(sheet(8))
    assert [each for _, each in corrections(empty)] == [f"time from {typed} to {day(3)}"]
    empty.add(wrong.head(7))
    assert [time.date() for time in times_of(empty.engine("N206A/1").engine)] == sheet(8)["Date"].to_list()


@pytest.mark.parametrize("typed", ["N206B", "N260A"])
def test_a_corrected_tail_moves_its_reading(empty, typed):
    both = pl.concat([sheet(8), sheet(8, "N206B", seed=2)])
    empty.add(edited(both, 3, "Tail", typed))
    empty.add(both)
    assert [each for _, each in corrections(empty)] == [f"aircraft from {typed} to N206A"]
    assert [(line.id, len(empty.engine(line.id).engine.flights)) for line in empty.ranked()] == [
        ("N206A/1", 8),
        ("N206B/1", 8),
    ]


def test_two_checks_on_one_day_are_two_readings_and_each_can_be_corrected(empty):
    twice = edited(sheet(8), 7, "Date", day(6))
    empty.add(twice.head(7))
    empty.add(twice)
    empty.add(hot(twice, 6, 5).reverse())
    assert [number for number, _ in corrections(empty)] == [7]
    assert len(empty.engine("N206A/1").engine.flights) == 8
    assert [empty.flight("N206A/1", number).measured["tgt"][0] for number in (6, 7)] == column(empty)[6:]


def test_a_reading_from_the_form_is_not_added_again_by_the_sheet(empty):
    empty.add(sheet(7))
    row = sheet(8).drop("Date", "Tail").row(7, named=True)
    empty.add_reading("N206A", f"{day(7)} 10:20", row, by="me")
    empty.add(sheet(9))
    assert (column(empty), corrections(empty)) == (sheet(9)[TOT].to_list(), [])


def test_another_aircrafts_sheet_is_not_taken_for_corrections(empty):
    empty.add(sheet(8))
    added = empty.add(sheet(8, seed=2))
    assert (added.files[0].outcome, column(empty)) == ("refused", sheet(8)[TOT].to_list())


def test_a_blanked_cell_is_a_correction_and_a_dropped_column_is_none(empty):
    empty.add(sheet(8))
    empty.add(edited(sheet(9), 2, TOT, None).drop("Torque (%)"))
    assert corrections(empty) == [(3, f"{TOT} from {sheet(8)[TOT][2]:g} to blank")]


def test_blanking_the_only_cell_of_a_column_is_a_correction(empty):
    empty.add(edited(sheet(6), 2, "Oil added (l)", 0.5))
    empty.add(sheet(7).with_columns(pl.lit(None, float).alias("Oil added (l)")))
    assert corrections(empty) == [(3, "Oil added (l) from 0.5 to blank")]


def test_a_correction_in_a_table_of_its_own_outlasts_the_stale_sheet(empty):
    empty.add(hot(sheet(8), 6))
    empty.add(sheet(8).tail(2))
    empty.add(hot(sheet(9), 6))
    assert column(empty) == sheet(9)[TOT].to_list()


def test_removing_a_sheets_log_takes_back_all_that_it_did(empty):
    empty.add(sheet(8))
    empty.add(hot(sheet(10), 3))
    empty.remove_log(2, by="me", why="the wrong file")
    assert column(empty) == sheet(8)[TOT].to_list()
    empty.add(sheet(11))
    assert column(empty) == sheet(11)[TOT].to_list()


def test_a_remark_is_an_event_until_it_is_corrected_away(empty):
    def events():
        return [(event.kind, event.when) for event in empty.events() if not event.undone]

    def remarked(days, *remarks):
        table = sheet(days)
        for row, remark in enumerate(remarks, 2):
            table = edited(table, row, "Remarks", remark)
        return table

    empty.add(remarked(8, "промывка", "wash due", "windy"))
    assert (events(), column(empty, "Remarks")[2:5]) == ([("wash", "2026-03-03")], ["промывка", "wash due", "windy"])
    empty.add(remarked(9, "", "Compressor wash"))
    assert events() == [("wash", "2026-03-04")]
    empty.undo(empty.events()[-1].id, by="me", why="it was the other aircraft")
    empty.add(remarked(10, "", "Compressor wash"))
    assert events() == []


def test_a_serial_number_that_changes_is_an_engine_change_and_a_lone_one_a_slip(empty):
    table = edited(edited(sheet(10), range(10), "Engine S/N", "CAE-1"), 2, "Engine S/N", "CAE-7")
    empty.add(edited(table, range(6, 10), "Engine S/N", "CAE-2"))
    assert [(each.serial, each.since and each.since.day) for each in empty.installations()] == [
        ("CAE-1", None),
        ("CAE-2", 7),
    ]
    empty.correct_reading(8, {"tgt": 650}, by="me", why="misread")
    (stint,) = empty.audit("CAE-2").stints
    assert [(made.new, made.why) for each in stint.readings for made in each.corrections] == [(650, "misread")]


def test_however_a_history_comes_it_gives_what_its_last_sheet_gives(empty):
    table = edited(hot(sheet(120), range(108, 120), 40), 70, "Remarks", "wash")
    empty.add(hot(without(table.head(110), *range(40, 45)), 90))
    empty.add(table[40:45])
    empty.add(without(table.head(111), *range(40, 45)))
    empty.add(table)
    (whole,) = analyze(table).engines
    assert whole.alerts
    assert found_of(empty.engine("N206A/1").engine) == found_of(whole)


def test_readings_over_a_limit_day_after_day_are_one_exceedance(empty):
    table = edited(sheet(9), range(6, 9), TOT, 1010.0)
    for days in 7, 8, 9:
        table.head(days).write_csv(path := empty.folder.parent / "checks.csv")
        empty.add(path, profile="tv3-117")
    assert [case.alert.raised.time.date() for case in empty.cases(everything=True)] == [day(6)]


def test_a_correction_of_a_learning_reading_is_learned_from_and_told_of(empty):
    empty.add(hot(sheet(34), 5, 8))
    (note,) = empty.correct_reading(6, {TOT: sheet(34)[TOT][5]}, by="me")
    assert "learned again" in note
    assert found_of(empty.engine("N206A/1").engine) == found_of(analyze(sheet(34)).engines[0])
    empty.remove_reading(6, by="me", why="a slip")
    assert found_of(empty.engine("N206A/1").engine) == found_of(analyze(without(sheet(34), 5)).engines[0])


def test_a_corrected_learning_reading_changes_no_other_aircrafts_baseline_even_later(empty):
    empty.add(pl.concat([hot(sheet(32), 5, 8), sheet(32, "N206B", seed=2)]))
    before = found_of(empty.engine("N206B/1").engine)
    empty.correct_reading(6, {TOT: sheet(32)[TOT][5]}, by="me")
    empty.rebuild()
    assert found_of(empty.engine("N206B/1").engine) == before


def test_values_are_corrected_in_the_units_that_they_were_typed_in(empty):
    empty.add(sheet(3))
    empty.correct_reading(
        1, {"Zp": "2500", "N1": "95,5", "hours": "4201:30", "tgt 1 (°F)": 1202, "remark": "x"}, by="me"
    )
    found = {each.column: each.value for each in empty.reading(1).values}
    wanted = {"pressure_altitude": 2500, "ng 1": 95.5, "engine_hours 1": 4201.5, "tgt 1": 650, "remark": "x"}
    assert found.items() >= wanted.items()
    for values, message in [({"tgt": 6500}, "can't be"), ({"tourqe": 5}, "not understood"), ({"N1": 95.5}, "already")]:
        with pytest.raises(InputError, match=message):
            empty.correct_reading(1, values, by="me")


def test_a_sheets_log_can_be_let_back_and_moved(empty):
    empty.add(sheet(8))
    empty.add(hot(sheet(10), 3))
    empty.remove_log(2, by="me", why="a slip")
    empty.let_back(2, by="me", why="it was right")
    assert column(empty) == hot(sheet(10), 3)[TOT].to_list()
    empty.move_log(2, to="N206B", by="me", why="the other one")
    assert [len(empty.engine(f"{name}/1").engine.flights) for name in ("N206A", "N206B")] == [8, 2]


def test_a_sheet_that_is_read_again_with_another_unit_corrects_its_readings(empty, tmp_path):
    for days in 7, 8:
        sheet(days).write_csv(tmp_path / "checks.csv")
        empty.add(tmp_path / "checks.csv")
    empty.set_answers(1, {"columns": {"Zp (ft)": "pressure_altitude (m)"}}, by="me")
    assert {empty.flight("N206A/1", number).measured["pressure_altitude"][0] for number in (0, 7)} == {2000}
    assert len(column(empty)) == 8


@pytest.mark.parametrize("seed", [20])
def test_after_any_slips_and_their_corrections_the_store_has_what_the_sheet_has(empty, seed):
    rng = np.random.default_rng(seed)
    right = pl.concat([sheet(12), sheet(12, "N206B", seed=2)]).sort("Date")
    for rows in range(12, 25, 3):
        slips = [(TOT, 770.0), ("OAT (C)", None), ("Date", day(int(rng.integers(-9, 30)))), ("Tail", "N206B")]
        typed = right.head(rows)
        for row in rng.choice(rows - 2, 2, replace=False) if rows < 24 else ():
            typed = edited(typed, row, *slips[rng.integers(len(slips))])
        empty.add(typed)
        for name in "N206A", "N206B":
            stored = zip((each.time.date() for each in empty.readings(name)), column(empty, aircraft=name), strict=True)
            assert sorted(stored) == sorted(typed.filter(Tail=name).select("Date", TOT).rows())


def test_a_tail_that_was_wrong_on_many_rows_is_corrected_on_them_all(empty):
    empty.add(edited(sheet(16), range(4, 12), "Tail", "N260A"))
    empty.add(sheet(16))
    assert ([line.engine.id for line in empty.ranked()], column(empty)) == (["N206A/1"], sheet(16)[TOT].to_list())


def test_a_new_name_over_a_whole_history_asks_for_a_renaming(empty):
    other = sheet(9, "N300B", seed=2)
    empty.add(pl.concat([sheet(8), other.head(8)]))
    respelt = pl.concat([sheet(9, "G-ABCD"), other])
    assert "rename N206A" in said(empty.add(respelt)) and empty.aircraft() == ["N206A", "N300B"]
    empty.rename("N206A", "G-ABCD", by="me")
    empty.add(respelt)
    assert (column(empty, aircraft="G-ABCD"), len(column(empty))) == (sheet(9)[TOT].to_list(), 18)


def test_chips_in_a_remark_stand_for_as_long_as_the_remark_does(empty):
    empty.add(edited(sheet(5), 3, "Remarks", "chip light"))
    assert [line.engine.status for line in empty.ranked()] == ["action"]
    empty.correct_reading(4, {"Remarks": "MGB chip light"}, by="me")
    assert not empty.engine("N206A/1").engine.open_alerts
    empty.add_reading("N206A", day(5), {"ng": 96, "tgt (°C)": 640, "remark": "flakes on the mag plug"}, by="me")
    assert [line.engine.status for line in empty.ranked()] == ["action"]


def test_a_twin_s_entries_say_whose_they_are_where_the_header_does_not(empty):
    twin = pl.concat([sheet(3).with_columns(Engine=position) for position in (1, 2)])
    empty.add(twin)
    assert f"Engine 2: {TOT} from" in said(empty.add(hot(twin, 4, 5)))
    empty.correct_reading(1, {f"Engine 2: {TOT}": 655}, by="me")
    assert column(empty, f"Engine 2: {TOT}")[0] == 655 != column(empty, f"Engine 1: {TOT}")[0]
    assert [each.name for each in empty.reading(2).values if "TOT" in each.name] == [f"Engine {n}: {TOT}" for n in "12"]
