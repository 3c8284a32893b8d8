"""From an empty store to the right statuses, in real Chromium and with no command line."""

import zipfile
from datetime import date, timedelta

import polars as pl
import pytest

from tests.app.browser import browser_page
from tests.app.flights import LEARN, write_logs
from turbotrend.api.fleet import Fleet

FLIGHTS = 10  # the probe drifts in the last
UNKNOWN = {"E1 ng (%)": "Ch A", "E2 ng (%)": "Ch B", "E1 tgt (°F)": "Ch C", "E2 tgt (°F)": "Ch D"}


@pytest.fixture
def fleet(tmp_path):
    with Fleet(tmp_path / "new", create=True) as empty:
        yield empty


def drop(page, address, paths):
    page.goto(address)
    page.get_by_role("link", name="Add logs").last.click()
    page.get_by_label("Healthy first logs").fill(str(LEARN))
    page.get_by_label("Choose files").set_input_files(paths)
    page.get_by_role("heading", name="Check before adding").wait_for()
    page.wait_for_load_state()


def add(page, outcome):
    page.get_by_role("button", name="Add the logs").click()
    page.get_by_role("heading", name=f"Files: {outcome}", exact=True).wait_for()


def needing_attention(fleet):
    assert {each.status for each in fleet.ranked()} <= {"normal", "watch", "action"}
    return [each.id for each in fleet.ranked() if each.status != "normal"]


def test_unknown_headers_are_asked_about_once(address, fleet, logs, tmp_path):
    paths = [tmp_path / path.name for path in logs[:FLIGHTS]]
    for source, path in zip(logs, paths, strict=False):
        kept = ["time", *UNKNOWN, "^(oat|pressure_altitude) .*$"]
        pl.read_parquet(source).select(kept).rename(UNKNOWN).write_parquet(path)
    with browser_page(address, viewport={"width": 390, "height": 800}) as page:
        drop(page, address, paths[:-1])
        assert "9 files can't be read yet" in page.locator(".lead").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        for header, column in UNKNOWN.items():
            engine, channel, unit = header.split()
            page.get_by_label(f"Meaning of {column}").select_option(channel)
            page.get_by_label(f"Engine of {column}").select_option(engine[1])
            page.get_by_label(f"Unit of {column}").select_option(unit.strip("()"))
        page.get_by_placeholder("Which aircraft?").fill("H-21")
        assert fleet.logs() == []
        add(page, "9 accepted")
        page.reload()
        assert "for H-21" in page.locator("#outcome").inner_text()
    assert needing_attention(fleet) == []
    assert [case.engine for case in fleet.add(paths[-1], aircraft="H-21").raised] == ["H-21/2"]
    assert fleet.flight("H-21/2", 0).measured["tgt"][100] == pytest.approx(
        (pl.read_parquet(paths[0])["Ch D"][1000:1010].mean() - 32) / 1.8, abs=30
    )


def test_a_flat_zip_of_two_aircraft_takes_one_click_and_a_slip_is_put_right(address, fleet, logs, tmp_path):
    healthy = write_logs(tmp_path / "healthy", (), FLIGHTS, number=2, until=date.today() - timedelta(5))
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as archive:
        for registration, paths in (("G-ABCD", logs[:FLIGHTS]), ("G-EFGH", healthy)):
            for path in paths:
                archive.write(path, f"{registration}_{path.name}")
        archive.writestr("Thumbs.db", "")
    with browser_page(address) as page:
        drop(page, address, tmp_path / "logs.zip")
        assert [field.input_value() for field in page.get_by_placeholder("Which aircraft?").all()] == [
            "G-ABCD",
            "G-EFGH",
        ]
        add(page, "20 accepted")
        assert needing_attention(fleet) == ["G-ABCD/2"] and len(fleet.ranked()) == 4

        page.goto(f"{address}logs?aircraft=G-ABCD&named={logs[FLIGHTS - 1].stem}")
        page.get_by_label("Choose all 1").check()
        page.locator("#logs").get_by_label("Your name").fill("planner")
        page.get_by_label("Why").fill("a bench run")
        page.get_by_role("button", name="Remove").click()
        page.get_by_role("link", name="Removed or replaced: 1").wait_for()
        assert needing_attention(fleet) == []
