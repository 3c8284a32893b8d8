"""Tables of samples in a store, beside the daily sheet."""

import csv
import io
from datetime import datetime

import pytest
from fastapi.testclient import TestClient

from turbotrend.api.analyze import analyze
from turbotrend.api.fleet import Fleet
from turbotrend.app.report.write import write_report
from turbotrend.app.web.server import dashboard

SHEET = "Date,Tail,OAT (C),Torque (%),N1 (%),TOT (C),Engine hours,CSN\n" + "".join(
    f"2025-04-{day:02},N1AB,10,72,96.7,610,{4200 + day},{900 + 2 * day}\n" for day in range(1, 5)
)


def oil(*iron, named="Tail", name="N1AB"):
    rows = (f"2025-{month:02}-02,{name},{4200 + 40 * (month - 4) + 2},{ppm},0.3\n" for month, ppm in enumerate(iron, 4))
    return f"Date,{named},Engine hours,Fe (ppm),Cu (ppm)\n" + "".join(rows)


@pytest.fixture
def fleet(tmp_path):
    with Fleet(tmp_path / "store", create=True, today=datetime(2025, 10, 1)) as fleet:
        yield fleet


@pytest.fixture
def add(fleet, tmp_path):
    def add(name, text):
        (tmp_path / name).write_text(text)
        return fleet.add(tmp_path / name)

    return add


def exported(fleet, table):
    return list(csv.DictReader(io.StringIO(fleet.export(table).lstrip("\ufeff"))))


def test_a_table_grows_is_corrected_and_is_reviewed(fleet, add, tmp_path):
    add("sheet.csv", SHEET)
    assert add("oil.csv", oil(1, 1.2, 1.4)).files[0].outcome == "accepted"
    file = fleet.engine("N1AB/1")
    assert (len(file.engine.flights), file.stale, file.engine.alerts) == (4, True, [])
    assert add("oil.csv", oil(1, 1.2, 1.4)).files[0].outcome == "duplicate"

    (case,) = add("oil.csv", oil(1, 1.2, 1.4, 5, 11)).raised
    assert [line.status for line in fleet.ranked()] == ["action"]
    assert case.alert == analyze([tmp_path / "sheet.csv", tmp_path / "oil.csv"]).engines[0].alerts[0]
    fleet.review(case.id, "dismissed", by="Ann", why="a new gearbox is bedding in")
    assert [line.status for line in fleet.ranked()] == ["unchecked"]
    add("oil.csv", oil(1, 1.2, 1.4, 5, 11, 25))
    assert fleet.case(case.id).state == "reopened"

    added = add("oil.csv", oil(1, 1.2, 1.4, 1.5, 1.7, 1.9))
    assert "iron in the oil from 5 to 1.5" in " ".join(added.notes)
    assert fleet.case(case.id).closed_as == "withdrawn"
    july = [row for row in exported(fleet, "samples") if row["time"].startswith("2025-07") and row["measure"] == "iron"]
    assert [(row["value"], bool(row["removed"])) for row in july] == [("5.0", True), ("1.5", False)]
    (usage,) = exported(fleet, "usage")
    assert (usage["total hours"], usage["total cycles"], usage["starts"]) == ("4402.0", "908.0", "")


def test_samples_by_serial_number_follow_their_engine(fleet, add):
    add("sheet.csv", SHEET)
    table = oil(1, 1.2, 1.4, 5, 11, named="ESN", name="CAE-1")
    (refused,) = add("oil.csv", table).files
    assert (refused.outcome, "CAE-1" in refused.reason) == ("refused", True)
    fleet.record("installed", "N1AB/1", by="Ann", serial="CAE-1")
    (case,) = add("oil.csv", table).raised
    fleet.record("engine_change", "N1AB/1", "2025-09-01", by="Ann", serial="CAE-2")
    assert not fleet.engine("N1AB/1").engine.mechanical
    assert not fleet.case(case.id).active
    assert [each.id for stint in fleet.history("CAE-1") for each in stint.cases] == [case.id]


def test_an_aircraft_with_only_samples_has_every_page(fleet, add, tmp_path):
    add("oil.csv", oil(1, 1.2, 1.4, 5, 11))
    add("chips.csv", "Date,Tail,Chip detector\n2025-07-01,N1AB,clean\n2025-08-05,N1AB,<b>two flakes\n")
    fleet.record("installed", "N1AB/1", by="Ann", serial="CAE-1")
    fleet.review(2, "confirmed", by="Ann", cause="a failing bearing or gear")
    assert fleet.case(2).alert.causes[0].name == "bearing_or_gear"
    client = TestClient(dashboard(fleet), base_url="http://localhost")
    pages = ["/", "/report", "/alerts", "/alerts/1", "/alerts/2", "/aircraft?name=N1AB", "/serial?number=CAE-1"]
    for page in [
        *pages,
        "/audit?serial=CAE-1",
        "/reading?aircraft=N1AB",
        "/api/export/trends.csv",
        "/engine?id=N1AB/1",
    ]:
        answer = client.get(page)
        assert answer.status_code == 200, page
    assert "&lt;b&gt;two flakes" in answer.text
    audited = client.get("/audit?serial=CAE-1").text
    assert "Fe (ppm): <b>1.2" in audited and "Chip detector: <b>&lt;b&gt;two flakes" in audited
    assert write_report(fleet.report(), tmp_path / "report").is_file()
    assert fleet.remove_samples("oil.csv", by="Ann", why="another aircraft's") == 5
    assert [case.id for case in fleet.cases()] == [2]
    assert fleet.add(tmp_path / "oil.csv").files[0].outcome == "accepted"


def sheet_with(header, *cells):
    return "".join(f"{line},{cell}\n" for line, cell in zip(SHEET.splitlines(), (header, *cells), strict=False))


def test_the_sheet_tells_where_an_engine_is_and_when_its_oil_was_changed(fleet, tmp_path):
    sheet = sheet_with("ESN,Remarks", "CAE-1,", "CAE-1,", "CAE-1,oil changed", "CAE-1,")
    files = [tmp_path / "sheet.csv", tmp_path / "oil.csv"]
    files[0].write_text(sheet)
    files[1].write_text(oil(1, 1.1, named="ESN", name="CAE-1"))
    fleet.add(files)
    for engine in (fleet.engine("N1AB/1").engine, *analyze(files).engines):
        assert [point.new_oil for point in engine.mechanical[0].points] == [False, True]


def test_a_sheets_samples_follow_its_log(fleet, add):
    def run_downs(aircraft="N1AB"):
        return [point.value for series in fleet.engine(f"{aircraft}/1").engine.mechanical for point in series.points]

    add("sheet.csv", sheet_with("Run-down", 45, 46, 47))
    add("sheet.csv", sheet_with("Run-down", 45, 44, 47, 48))
    later, first = fleet.logs()
    fleet.remove_log(later.id, by="Ann", why="the wrong copy")
    assert run_downs() == [45, 46, 47]
    fleet.let_back(later.id, by="Ann", why="it was right")
    assert run_downs() == [45, 44, 47, 48]
    fleet.move_log(first.id, later.id, to="N2CD", by="Ann", why="the wrong tail")
    assert (run_downs("N2CD"), [line.id for line in fleet.ranked()]) == ([45, 44, 47, 48], ["N2CD/1"])
