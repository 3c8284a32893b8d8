"""Typing, querying and correcting a reading: in real Chromium, through the JSON API, and by command."""

import pytest
from fastapi.testclient import TestClient

from tests.app.browser import browser_page
from tests.app.flights import words_of
from tests.ingest.sheets.daily import TOT, day, sheet
from turbotrend.api.analyze import analyze
from turbotrend.api.fleet import Fleet
from turbotrend.app.web.server import dashboard

DAYS = 33
NEXT = sheet(DAYS + 1).row(DAYS, named=True)
LABELS = {
    "Gas generator speed, engine 1": "N1 (%)",
    "Torque, engine 1": "Torque (%)",
    "Air temperature": "OAT (C)",
    "Pressure altitude": "Zp (ft)",
}


@pytest.fixture
def fleet(tmp_path):
    with Fleet(tmp_path / "store", create=True) as opened:
        yield opened


def test_a_slip_is_asked_about_stored_as_typed_and_then_corrected(address, fleet):
    fleet.add(sheet(DAYS))
    with browser_page(address, expected="409") as page:
        page.goto(f"{address}reading?aircraft=n206a")
        page.get_by_label("When").fill(f"{day(DAYS)}T09:30")
        page.get_by_label("Your name").fill("day shift")
        for label, column in LABELS.items():
            page.get_by_label(label, exact=True).fill(str(NEXT[column]))
        page.get_by_label("Gas temperature, engine 1").fill(f"{NEXT[TOT] - 100:g}")
        page.get_by_role("button", name="Add the reading").click()
        page.get_by_text("Not stored yet.").wait_for()
        assert page.locator("[aria-invalid=true]").get_attribute("data-column") == "tgt 1"
        assert len(fleet.readings()) == DAYS

        page.get_by_role("button", name="Store it as typed").click()
        page.get_by_text("The reading is added.").wait_for()
        page.goto(f"{address}engine?id=N206A/1")
        page.locator("#queries").get_by_role("link", name="Correct the entry").click()
        page.get_by_text("Check this entry.").wait_for()
        page.wait_for_load_state()
        page.locator("[aria-invalid=true]").fill(f"{NEXT[TOT]:g}")
        page.get_by_role("button", name="Correct the reading").click()
        page.get_by_text("The reading is corrected.").wait_for()
        assert f"from {NEXT[TOT] - 100:g} to {NEXT[TOT]:g} day shift" in words_of(page.content())
        assert (len(fleet.reading(DAYS + 1).corrections), fleet.queries("N206A")) == (1, [])

        page.locator("summary", has_text="Remove").click()
        page.locator("details").get_by_label("Why").fill("on the ground")
        page.get_by_role("button", name="Remove").click()
        page.get_by_text("It is left out of the analysis.").wait_for()
        assert len(fleet.engine("N206A/1").engine.flights) == DAYS


def test_a_twin_is_typed_an_engine_at_a_time_and_a_top_up_by_itself(fleet):
    client = TestClient(dashboard(fleet), base_url="http://localhost:8000")

    def post(when, values):
        return client.post("/api/readings", json={"aircraft": "H-21", "when": when, "values": values, "by": "me"})

    post("2026-03-01 09:00", {"ng 1": 95, "tgt 1": 700})
    assert 'data-column="tgt 2"' in client.get("/reading?aircraft=h21").text
    post("2026-03-01 09:04", {"ng 2": 94, "tgt 2": 690})
    assert post("2026-03-01 17:00", {"oil_added 2": 0.5}).json()["files"][0]["outcome"] == "accepted"
    post("2026-03-02 09:00", {"ng 2": 94, "tgt 2": 692, "remark": "wash"})
    flights = [fleet.engine(f"H-21/{position}").engine.flights for position in (1, 2)]
    assert [len(own) for own in flights] == [1, 2]
    assert flights[1][-1].engines[2].oil_added == 0.5
    assert [(event.kind, event.position) for event in fleet.events()] == [("wash", 2)]
    assert client.get("/reading?aircraft=H-21/1").status_code == 400
    assert "4 readings" in words_of(client.get("/readings?aircraft=H-21").text)


def test_the_template_is_read_without_its_example_and_its_readings_are_corrected_by_command(cli, tmp_path):
    path, store = tmp_path / "checks.csv", ("--store", tmp_path / "store")
    cli("template", path)
    with path.open("a", encoding="utf-8") as file:
        file.write("2026-03-15,G-WXYZ,1,CAE-1,12,2000,78,96.4,755,4201:30,3120,,\n")
    analysis = analyze(path)
    assert [(engine.id, engine.hours) for engine in analysis.engines] == [("G-WXYZ/1", 4201.5)]
    assert not any(loss.kind.startswith("un") for loss in analysis.files[0].losses)
    cli("fleet", "add", path, *store)
    cli("fleet", "correct", 1, "TOT=655", "--by", "me", *store)
    assert "TOT (°C) from 755 to 655" in cli("fleet", "readings", *store).out
