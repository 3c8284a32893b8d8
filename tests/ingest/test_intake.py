import gc
import weakref
from datetime import timedelta

import polars as pl
import pytest
import xlsxwriter

from tests.ingest.samples import CLEAN, HEADER, INPUTS, ROWS, START, flight, moments, read_log, text, timed
from tests.ingest.sources.test_formats import packed
from turbotrend.core.errors import InputError
from turbotrend.ingest.intake import take_in

DAY = timedelta(days=1)


def names(sources, **options):
    return take_in(sources, keep=lambda log, profile: log.name, **options)


def outcomes(intake):
    return {file.path.rpartition("/")[2]: file.outcome for file in intake.files}


def test_the_option_then_the_tail_then_the_folder_names_the_aircraft(save, tmp_path):
    save(flight(), "AC1/2026/05/a.csv")
    save(flight(START + DAY, 1), "AC1/2026-05-15/b.csv")
    save("Tail: N5\n" + flight(START + 2 * DAY, 2), "AC1/c.csv")
    save("Aircraft: Mi-8\nSee,Tail,Pilot\n" + flight(START + 3 * DAY, 3), "AC2/d.csv")
    assert names(tmp_path).aircraft == {"AC1": ["a.csv", "b.csv"], "AC2": ["d.csv"], "N5": ["c.csv"]}
    assert names(tmp_path, aircraft="X").aircraft == {"X": ["a.csv", "b.csv", "c.csv", "d.csv"]}


def test_a_sheet_named_for_a_registration_is_that_aircrafts(tmp_path):
    def book(*sheets):
        with xlsxwriter.Workbook(tmp_path / "checks.xlsx") as workbook:
            for warmer, sheet in enumerate(sheets):
                pl.read_csv(flight(warmer=5 * warmer).encode()).write_excel(workbook, sheet)
        return names(tmp_path)

    assert book("G-ABCD", "N412EM").aircraft == {"G-ABCD": ["checks.xlsx [G-ABCD]"], "N412EM": ["checks.xlsx [N412EM]"]}
    assert "two of its sheets overlap" in book("01-MAR", "02-MAR").files[0].reason


def test_archives_as_folders(save, tmp_path):
    save(packed({"a.csv": flight(), "b.csv": flight(START + DAY, 1), "read me.txt": "Hello."}), "AC1.zip")
    save(packed({"c.csv": flight(warmer=2)}), "AC2/c.zip")
    assert names(tmp_path).aircraft == {"AC1": ["a.csv", "b.csv"], "AC2": ["c.csv"]}


def test_order(save, tmp_path):
    save(flight(START + DAY), "A/a.csv")
    save(flight(START, 1), "A/b.csv")
    for number in (10, 9, 1):
        save(flight(warmer=number + 1, stamps=range(120)), f"B/flight_{number}.csv")
    assert names(tmp_path).aircraft == {"A": ["b.csv", "a.csv"], "B": ["flight_1.csv", "flight_9.csv", "flight_10.csv"]}


@pytest.mark.parametrize("heading", ["Ship", "Aircraft No.", "Reg No", "Rego"])
def test_two_aircraft_in_one_table_are_not_blended(save, heading):
    rows = [f"2026-03-{day},H{ship},9{ship},7{day}" for day in range(14, 20) for ship in (1, 2)]
    table = save("\n".join([f"Date,{heading},Ng (%),TGT (degC)", *rows]), "checks.csv")
    assert list(names(table).aircraft) == ["H1", "H2"]


def test_a_tail_number_is_one_aircraft_however_it_is_punctuated(save, tmp_path):
    for day, tail in enumerate(["G-ABCD", "gabcd", "1-11", "11-1"]):
        save(f"Tail: {tail}\n" + flight(START + day * DAY, day), f"{day}.csv")
    assert names(tmp_path).aircraft == {"1-11": ["2.csv"], "11-1": ["3.csv"], "G-ABCD": ["0.csv", "1.csv"]}


def test_the_same_flight_in_any_guise_is_a_duplicate(save, tmp_path):
    save(CLEAN, "A/a.csv")
    save(CLEAN, "A/a (1).csv")
    save(CLEAN, "backup/b.csv")
    save(text([HEADER, *ROWS[:70]]), "A/0 cut short.csv")
    save(text([row[:3] for row in [HEADER, *ROWS]]), "A/0 fewer columns.csv")
    save(timed(range(120)), "A/0 undated.csv")
    save(timed(moments(START + timedelta(hours=3))), "A/local time.csv")
    for name in ("imperial.csv", "russian.csv", "title_rows.xlsx"):
        save((INPUTS / name).read_bytes(), f"A/{name}")
    intake = names(tmp_path)
    assert intake.aircraft == {"A": ["a.csv"]}
    assert sorted(outcomes(intake).values()) == ["accepted"] + ["duplicate"] * 9


def test_flights_that_overlap_are_refused_and_neighbours_are_not(save, tmp_path):
    save(flight(), "a.csv")
    save(flight(START + timedelta(seconds=50), 5), "b.csv")
    save(flight(START + DAY, 6), "c.csv")
    save(flight(START + DAY + timedelta(seconds=119), 7), "d.csv")
    intake = names(tmp_path)
    assert list(outcomes(intake).values()) == ["refused", "refused", "accepted", "accepted"]
    assert "b.csv in time" in intake.files[0].reason


def test_logs_with_a_date_but_no_time_of_day_do_not_overlap(save, tmp_path):
    for warmer in (1, 2):
        content = flight(warmer=warmer, stamps=[f"2026-05-14,{n}" for n in range(120)])
        save(content.replace("time", "date,time (s)"), f"{warmer}.csv")
    assert set(outcomes(names(tmp_path)).values()) == {"accepted"}


def test_other_logs_settle_day_and_month(save, tmp_path):
    for warmer, date in enumerate(["04/05", "05/04", "20/04"]):
        save(flight(warmer=warmer, stamps=[f"{date}/2026 {m:%X}" for m in moments()]), f"A/{warmer}.csv")
    assert names(tmp_path).aircraft == {"A": ["1.csv", "2.csv", "0.csv"]}


def test_one_bad_file_never_stops_the_rest(save, tmp_path):
    save(CLEAN, "good.csv")
    save("", "empty.csv")
    save(b"PK\x03\x04 cut", "cut.zip")
    save("Washed on 14 May, 2 runs.", "notes.txt")
    save(b"%PDF-1.4\n\xe2\xe3\0\0\0\0\x01", "manual.pdf")
    save("x", "~$lock.xlsx")
    (tmp_path / "loop").symlink_to(tmp_path)
    intake = names([tmp_path, tmp_path / "good.csv", tmp_path / "absent.csv"])
    assert outcomes(intake) == {
        "good.csv": "accepted",
        **dict.fromkeys(["empty.csv", "cut.zip", "absent.csv"], "refused"),
    }
    assert "manual.pdf, notes.txt" in intake.notes[-1]


def test_a_table_of_several_aircraft(save):
    intake = names(save("Date,Reg,Ng\n2026-03-11,A,95\n2026-03-11,B,96\n2026-03-12,A,95.5\n"))
    assert (list(intake.aircraft), [file.rows for file in intake.files]) == (["A", "B"], [3])


def test_a_unit_that_changes_unannounced_is_refused(save, tmp_path):
    save(CLEAN, "1.csv")
    save((INPUTS / "imperial.csv").read_text("utf-8").replace("05-14", "05-15"), "2.csv")
    twin = "t,Ng 1,Ng 2,FF 1 (kg/h),FF 2 (kg/h)\n"
    for name, left, right in [("3", 300, 310), ("4", 665, 690), ("5", 660, 311)]:
        save(twin + text([n, 90, 90, left, right] for n in range(30)), f"{name}.csv")
    save(twin.replace("kg/h", "l/h") + text([n, 90, 90, 380, 390] for n in range(30)), "6.csv")
    reasons = [file.reason for file in names(tmp_path).files]
    assert [reason is None for reason in reasons] == [True, True, True, False, True, False]
    assert "lb/h" in reasons[3]
    assert "density" in reasons[5]


def test_warm_oil_after_cold_and_a_loss_of_pressure_are_not_unit_changes(save, tmp_path):
    for name, temp, pressure in [("1", 35, 345), ("2", 95, 345), ("3", 95, 50)]:
        save("t,Ng,OilT (C),OilP (kPa)\n" + text([n, 90, temp, pressure] for n in range(30)), f"{name}.csv")
    assert set(outcomes(names(tmp_path)).values()) == {"accepted"}


def test_the_data_chooses_the_profile_and_says_why(save, tmp_path):
    save("t,N1,N2\n" + text([n, 30 + n, 60 + n / 2] for n in range(60)), "A/fan.csv")
    save("t,Ng,Torque\n" + text([n, 90, 60] for n in range(60)), "B/shaft.csv")
    intake = names(tmp_path)
    assert {name: each.name for name, each in intake.profiles.items()} == {"A": "turbofan", "B": "turboshaft"}
    assert "N1 idles" in intake.notes[0]
    assert outcomes(intake) == {"fan.csv": "accepted", "shaft.csv": "accepted"}


def test_logs_are_dropped_once_kept_and_keep_may_refuse(save, tmp_path):
    for number in range(4):
        save(flight(START + number * DAY), f"{number}.csv")

    def keep(log, profile):
        if log.name == "3.csv":
            raise InputError("too short")
        return weakref.ref(log)

    steps = []
    intake = take_in(tmp_path, keep=keep, aircraft="A", progress=lambda *step: steps.append(step[1:]))
    gc.collect()
    assert [log() for log in intake.aircraft["A"]] == [None] * 3
    assert (intake.files[3].reason, steps[-1]) == ("too short", (4, 4))


def test_engines_told_apart_only_by_serial_number_are_not_blended(tmp_path):
    lines = [
        f"2026-03-{day:02d},{serial},92,{tgt}" for day in range(1, 9) for serial, tgt in (("A1", 750), ("B2", 780))
    ]
    (tmp_path / "a.csv").write_text("\n".join(["Date,ESN,Ng (%),TGT (degC)", *lines, ""]))
    with pytest.raises(InputError, match="add a column 'Engine'"):
        read_log(tmp_path / "a.csv")
