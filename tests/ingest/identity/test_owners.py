import io
import zipfile

import pytest

from tests.ingest.samples import INPUTS
from turbotrend.ingest.identity.file_names import registrations_in
from turbotrend.ingest.identity.owners import Naming
from turbotrend.ingest.intake import take_in
from turbotrend.ingest.sources.files import File, find_files


@pytest.mark.parametrize(
    "mark",
    ["G-ABCD", "D-HXYZ", "C-GKLM", "HB-ZAB", "VH-XQR", "9M-WSA", "RA-22301", "UR-CCM", "N412EM", "N12345", "JA01HK"],
)
def test_a_registration_is_found_anywhere_in_a_name(mark):
    for name in (
        f"{mark}_20260314.csv",
        f"2026-03-14 {mark} (2).xlsx",
        f"fdr-0412-{mark}.csv",
        f"{mark.lower()}-3.csv",
        f"20260311_{mark.lower()}.csv",
        f"2026-03-11-{mark.lower()}-leg2.csv",
        f"fdr-{mark.lower()}.csv",
        f"Flight {mark.capitalize()}.csv",
    ):
        assert registrations_in(name) == {mark}


@pytest.mark.parametrize("name", ["РА-22301 полёт.csv", "RA22301_0314.csv", "0314_RA_22301.csv", "0314_ра22301.csv"])
def test_a_russian_registration_in_any_spelling(name):
    assert registrations_in(name) == {"RA-22301"}


def test_dates_numbers_and_words_are_not_registrations():
    names = (
        "14-MAR-2026 2-JUNE N2026 N1_N2 N1RPM N0001 N2LH SN-12345 ID-00123 FDR-12345 EC135 EC-135 H-21 T-TEST D-DATA "
        "F-TEST PT-RUN OK-LOG ENG-ABCD E1-TGT RUN12345 LOG-ABCDE go-around check-g-loop 20260314_0607 log_260314_KJFK"
    )
    assert [name for name in names.split() if registrations_in(f"{name}.csv")] == []


@pytest.mark.parametrize(
    "expected",
    [
        {"logs/G-ABCD_1": "G-ABCD", "logs/G-EFGH_1": "G-EFGH", "logs/flight": ""},
        {"inbox/2026-03-14/G-ABCD_1": "G-ABCD", "inbox/G-ABCD_2": "G-ABCD", "inbox/ground run": "G-ABCD"},
        {"AC07/G-ABCD_1": "AC07", "G-EFGH/N1234_1": "G-EFGH", "07/N412EM": "07", "Ship 3/D-HXYZ": "Ship 3"},
        {"G-ABCD/G-ABCD_1": "G-ABCD", "G-ABCD/G-EFGH_1": "G-EFGH", "G-ABCD/flight": "G-ABCD"},
        {"Rescue/a": "Rescue", "Rescue/b": "Rescue", "Rescue/G-ABCD ferry": "Rescue"},
        {"logs/N1001": "logs", "logs/N1002": "logs", "logs/N1004": "logs"},
        {"G-ABCD March 2026/a": "G-ABCD", "G-ABCD_export/b": "G-ABCD", "G-ABCD spare/c": "G-ABCD spare"},
        {"logs/20260311_g-abcd": "G-ABCD", "logs/20260312_g-efgh": "G-EFGH"},
        {"logs/G-ABCD to G-EFGH": "logs"},
    ],
)
def test_whose_a_log_is(expected):
    files = [File(f"{path}.csv", io.BytesIO, tuple(path.split("/")[:-1])) for path in expected]
    manual = File("logs/G-WXYZ.pdf", io.BytesIO, files[0].folder)
    naming = Naming.of_files([*files, manual])
    assert [naming.owner(file.path).aircraft for file in files] == list(expected.values())
    assert naming.owner(files[0].path, tail="OY-HAB").aircraft == "OY-HAB"
    assert Naming.of_files(files, "Mine").owner(files[0].path, tail="OY-HAB").aircraft == "Mine"


def test_names_that_may_be_of_two_aircraft_are_doubted():
    def doubts(*names):
        files = [File(name, io.BytesIO, ("export",)) for name in names]
        return {(owner.series, bool(owner.doubt)) for owner in Naming.of_files(files).by_path.values()}

    assert doubts("AC01_0314.csv", "AC01_0315.csv", "AC02_0314.csv", "AC02_0315.csv") == {
        ("AC01", True),
        ("AC02", True),
    }
    for marks in (("log_AC01", "log_AC02"), ("VH_ABC", "VH_XYZ"), ("22301", "22302")):
        assert doubts(*(f"{mark}_{day}.csv" for mark in marks for day in (1, 2))) == {(mark, True) for mark in marks}
    for marks in (("ac01", "ac02"), ("g_abcd", "g_efgh"), ("GABCD", "GEFGH")):
        assert doubts(*(f"2026031{day}_{mark}.csv" for mark in marks for day in (1, 2))) == {(m, True) for m in marks}
    for words in (("KJFK", "KBOS"), ("leg1", "leg2")):
        assert doubts(*(f"log_26031{day}_{word}.csv" for day in (1, 2) for word in words)) == {("", False)}
    assert doubts("flight1.csv", "flight2.csv", "f20260314.csv", "f20260315.csv", "log_1.csv", "log_2.csv") == {
        ("", False)
    }


def test_a_log_that_is_packed_alone_goes_by_its_archives_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "G-ABCD_0314.zip", "w") as archive:
        archive.write(INPUTS / "clean.csv", "log.csv")
    assert list(take_in(tmp_path, keep=lambda log, _: log.name).aircraft) == ["G-ABCD"]


def test_clutter_and_our_own_files_are_passed_over_without_a_word(tmp_path):
    stored = f"ab/{'ab' * 32}"
    page = '<!doctype html><meta name="generator" content="turbotrend report">'
    names = [
        "Thumbs.db",
        "~$book.xlsx",
        "__MACOSX/._a.csv",
        "store/store.db",
        "store/store.db-wal",
        f"store/samples/{stored}",
    ]
    clutter = dict.fromkeys(names, "a,b\n1,2\n") | {"report/index.html": page}
    wanted = {"samples/a.csv": "", "store/b.csv": "", "mine.html": "<html>"}
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name, text in (clutter | wanted).items():
            archive.writestr(name, text)
        with archive.open("backup.zip", "w") as inner, zipfile.ZipFile(inner, "w") as backup:
            backup.writestr("store.db", "")
            backup.writestr(f"originals/{stored}", "")
    zipfile.ZipFile(tmp_path / "all.zip").extractall(folder := tmp_path / "all")
    for given in (tmp_path / "all.zip", folder, [path for path in folder.rglob("*") if path.is_file()]):
        assert sorted(file.name for file in find_files(given)) == ["a.csv", "b.csv", "mine.html"]
