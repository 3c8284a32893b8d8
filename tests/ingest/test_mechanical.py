"""Tables of samples, as laboratories and engineers write them."""

from datetime import datetime

import pytest

from turbotrend.api.inspect import inspect
from turbotrend.core.mechanical import Debris
from turbotrend.ingest.intake import take_in
from turbotrend.ingest.mechanical.headers import metal_in
from turbotrend.ingest.mechanical.words import debris_in, tells_of_oil_change

SHEET = "Date,Tail,OAT (C),Torque (%),N1 (%),TOT (C),{}\n"
SHEET += "2025-04-01,N1AB,10,72,96.7,610,{}\n2025-04-02,N1AB,4,72,96,605,{}\n"


@pytest.fixture
def take(tmp_path):
    def take(*texts, encoding="utf-8", **options):
        paths = [tmp_path / f"table{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, encoding=encoding)
        return take_in(paths, keep=lambda log, _: log, **options)

    return take


def column(intake, name, aircraft="N1AB"):
    return [sample.values.get(name) for sample in intake.samples[aircraft]]


@pytest.mark.parametrize(
    ("header", "meant"),
    [
        ("Fe (ppm)", ("iron", None)),
        ("Iron (Fe), mg/kg", ("iron", None)),
        ("cu_ppm", ("copper", None)),
        ("Eng 2 Cr", ("chromium", 2)),
        ("Железо, г/т", ("iron", None)),
        ("Сu лев", ("copper", 1)),  # with a Cyrillic С
        ("Sn", ("tin", None)),
        ("SN", None),
        ("AGL", None),
        ("Fe limit", None),
        ("Fe (ppm/h)", None),
        ("Fe/Cu", None),
    ],
)
def test_a_metals_header(header, meant):
    assert metal_in(header) == meant


def test_a_russian_laboratorys_table(take):
    text = "Протокол\nДата отбора;Борт;Двигатель;Наработка;Железо, г/т;Медь, г/т\n"
    text += "14.04.2025;RA-22501;лев;1201:30;1,250;<0,1\n14.04.2025;RA-22501;прав;800:00;2,5;н/о\n"
    left, right = take(text, encoding="cp1251").samples["RA-22501"]
    assert (left.time, left.position, left.below) == (datetime(2025, 4, 14), 1, ["copper"])
    assert left.values == {"iron": 1.25, "copper": 0.1, "engine_hours": 1201.5}
    assert (right.position, right.values["iron"], right.values["copper"]) == (2, 2.5, 0)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Run-down (s)", ("45", "72")),
        ("N1 rundown", ("0:45", "1:12")),
        ("Coast down (m:ss)", ("00:45", "01:12")),
        ("Выбег", ("00:00:45", "00:01:12")),
        ("Run down time", ("00:45:00", "01:12:00")),  # as a spreadsheet takes 0:45
        ("Run down time", ("0.03125", "0.05")),
        ("Rundown (min)", ("0.75", "1.2")),
    ],
)
def test_a_time_however_it_is_written(take, header, cells):
    alone = take(f"Date,Tail,{header}\n2025-04-01,N1AB,{cells[0]}\n2025-04-02,N1AB,{cells[1]}\n")
    in_the_sheet = take(SHEET.format(header, *cells))
    assert column(alone, "run_down_time") == column(in_the_sheet, "run_down_time") == [45, 72]
    assert not alone.aircraft
    assert len(in_the_sheet.aircraft["N1AB"][0].seconds) == 2
    assert not in_the_sheet.files[0].losses


def test_a_start_time_of_day_is_no_measure(take):
    assert not take(SHEET.format("Start time", "08:30", "14:05")).samples
    assert column(take(SHEET.format("Start time", "0:28", "0:31")), "start_time") == [28, 31]


def test_a_survey_is_no_flight_but_a_sheets_vibration_stays_its_channel(take):
    survey = take("Date,Tail,N1 (%),Vibration (ips)\n2025-04-01,N1AB,95,0.2\n2025-06-01,N1AB,95,0.4\n")
    assert column(survey, "vibration_survey") == [5.08, 10.16]
    assert not survey.aircraft
    assert not take(SHEET.format("Vibration (ips)", 0.2, 0.3)).samples


def test_a_recorders_columns_are_no_samples(take):
    rows = "".join(f"2025-04-01 10:00:{second:02},95,700,3\n" for second in range(30))
    assert not take("Time,Ng (%),ITT (C),Fe (ppm)\n" + rows).samples


def test_gearboxes_and_rows_of_limits_are_left_out_and_it_is_said(take):
    found = take("Date,Tail,Component,Fe\nLimit,,,8\n2025-04-01,N1AB,Engine,1.5\n2025-04-01,N1AB,MGB,40\n")
    assert column(found, "iron") == [1.5]
    assert "'MGB'" in " ".join(found.notes)


def test_a_row_for_each_metal(take):
    text = "Date,Tail,Element,ppm\n2025-04-01,N1AB,Fe,1.5\n2025-04-01,N1AB,Copper,0.4\n2025-05-01,N1AB,Fe,2\n"
    assert [sample.values for sample in take(text).samples["N1AB"]] == [{"iron": 1.5, "copper": 0.4}, {"iron": 2}]


def test_a_twins_samples_must_say_which_engine(take):
    twin = "Date,Tail,OAT (C),Ng 1 (%),TOT 1 (C),Ng 2 (%),TOT 2 (C)\n2025-04-01,N1AB,10,96,610,95,600\n"
    found = take(twin, "Date,Tail,Fe\n2025-04-01,N1AB,1\n")
    assert (found.files[1].outcome, found.samples) == ("refused", {})
    assert "column 'Engine'" in found.files[1].reason
    found = take(twin, "Date,Tail,Fe 1,Fe 2\n2025-04-01,N1AB,1,3\n")
    assert [(each.position, each.values["iron"]) for each in found.samples["N1AB"]] == [(1, 1), (2, 3)]


def test_a_serial_number_finds_its_engine_by_the_sheet(take):
    found = take(SHEET.format("Engine S/N", "CAE-1", "CAE-1"), "Sample date,ESN,Fe\n2025-04-20,cae 1,2\n")
    assert column(found, "iron") == [2]


def test_dates_that_could_be_swapped_are_refused(take):
    (file,) = take("Date,Tail,Fe\n03/04/2025,N1AB,1\n05/06/2025,N1AB,2\n").files
    assert file.outcome == "refused"
    assert "swapped" in file.reason


def test_a_later_copy_corrects_and_the_same_again_is_a_duplicate(take):
    first = "Date,Tail,Hours,Fe,Cu\n2025-04-01,N1AB,100,18,0.3\n"
    found = take(first, first, first.replace("18", "1.8") + "2025-05-01,N1AB,150,2,0.3\n")
    assert [file.outcome for file in found.files] == ["accepted", "duplicate", "accepted"]
    assert column(found, "iron") == [1.8, 2]


def test_inspect_counts_no_flight(tmp_path):
    (tmp_path / "oil.csv").write_text("Date,Tail,Fe,Lab no\n2025-04-01,N1AB,1,77\n2025-05-01,N1AB,2,78\n")
    (file,) = inspect(tmp_path / "oil.csv").files
    (iron,) = file.channels
    assert (file.rows, file.flights, file.aircraft, file.ignored) == (2, 0, "N1AB", ["Lab no"])
    assert (iron.name, iron.engine, iron.unit, iron.mean) == ("iron", 1, "ppm", 1.5)


@pytest.mark.parametrize(
    ("grade", "findings"),
    [
        (Debris.NONE, "nil|Clean|no chips found|chip detector clean|chips not found|0|No"),
        (
            Debris.NONE,
            "стружки нет|no metal particles or flakes|no sign of debris|чисто",
        ),
        (Debris.FUZZ, "light fuzz|fine metallic paste|fuzz, no flakes|normal fuzz|налёт"),
        (Debris.CHIPS, "2 small flakes|yes|3|chip light|metal on No. 2 plug|fuzz and a sliver"),
        (
            Debris.CHIPS,
            "стружка|upper clean, lower 1 chip|flakes not magnetic",
        ),
        (Debris.HEAVY, "many flakes|M50 bearing steel|крупная стружка"),
        (None, "see work order|not clean"),
    ],
)
def test_chip_findings(grade, findings):
    assert {each: debris_in(each) for each in findings.split("|")} == dict.fromkeys(findings.split("|"), grade)


def test_remarks_of_an_oil_change():
    done = ["Oil changed", "oil & filter change", "changed the engine oil", "замена масла", "100 h insp, new oil"]
    not_done = ["oil filter changed", "changed oil filter", "oil change due", "recommend oil change", "oil added"]
    assert [tells_of_oil_change(each) for each in done + not_done] == [True] * 5 + [False] * 5


def test_a_whole_fleet_may_be_sampled_on_one_day(take):
    rows = "".join(f"2025-04-01,N{number}AB,{number}\n" for number in range(1, 31))
    assert [own[0].values["iron"] for own in take("Date,Tail,Fe\n" + rows).samples.values()] == list(range(1, 31))


def test_words_among_a_sheets_chip_lights_are_not_lost(take):
    (sample,) = take(SHEET.format("Chips", "no", "two flakes")).samples["N1AB"]
    assert (sample.time.day, sample.debris) == (2, "two flakes")
