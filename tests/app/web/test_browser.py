"""A day's work, in real Chromium."""

import os
import signal
import subprocess
import sys
from datetime import date, timedelta

import pytest

from tests.app.browser import browser_page
from tests.app.flights import AWKWARD, words_of

ENGINE = f"{AWKWARD}/2"
PHONE, DESK = {"width": 390, "height": 800}, {"width": 1280, "height": 800}
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.querySelector(".drop").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture
def of_the_command(fleet):
    """The address that the real `serve` gives."""
    command = [sys.executable, "-m", "turbotrend", "serve", "--store", fleet.folder, "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"TURBOTREND_TOKEN": ""}
    ) as server:
        try:
            found = server.stdout.readline().split()[-1]
            assert found.startswith("http://127.0.0.1:")
            yield found
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


def add_logs(page, paths):
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Add logs").click()
    page.get_by_label("Aircraft", exact=True).fill(AWKWARD)
    page.get_by_label("Choose files").set_input_files(paths)
    page.get_by_role("button", name="Add the logs").click()
    page.get_by_role("heading", name=f"Files: {len(paths)} accepted").wait_for()


def open_engine(page, address):
    page.goto(address)
    page.get_by_role("link", name=ENGINE, exact=True).first.click()
    page.get_by_role("heading", name=f"{AWKWARD}, engine 2").wait_for()
    page.wait_for_load_state()
    return words_of(page.content())


def test_upload_review_change_the_engine_and_see_its_new_baseline(address, fleet, logs):
    with browser_page(address, viewport={"width": 820, "height": 1180}) as page:
        page.goto(address)
        assert page.locator("h1").text_content() == "No open alerts: 2 engines normal"
        add_logs(page, logs[9:10])
        page.get_by_role("link", name=f"New alert on {ENGINE}").click()
        page.get_by_text("Estimate", exact=True).first.wait_for()

        # By keyboard alone.
        page.get_by_role("radio", name="Acknowledge").focus()
        for key in ("ArrowRight", "Tab", "ArrowDown"):
            page.keyboard.press(key)
        for text in (AWKWARD, "Probe out of calibration"):
            page.keyboard.press("Tab")
            page.keyboard.insert_text(text)
        page.keyboard.press("Enter")
        page.get_by_text("The review is recorded.").wait_for()
        assert page.locator(".lead").text_content() == (
            f"Confirmed by {AWKWARD} on {date.today()}: a drifting gas temperature sensor."
        )
        (review,) = fleet.cases(everything=True)[0].reviews
        assert (review.cause, review.by, review.why) == ("sensor_tgt", AWKWARD, "Probe out of calibration")

        open_engine(page, address)
        flight = fleet.engine(ENGINE).engine.flights[-1]
        page.get_by_label("What was done").select_option("Engine change")
        changed = flight.time(flight.last_s) + timedelta(hours=1)
        page.get_by_label("Date (now if empty)").fill(f"{changed:%Y-%m-%d}")
        page.get_by_label("Time (if known").fill(f"{changed:%H:%M}")
        page.get_by_role("textbox", name="Serial number").fill(AWKWARD)
        page.get_by_label("Logs to learn from").fill("2")
        page.get_by_role("button", name="Record the event").click()
        page.get_by_text("The event is recorded.").wait_for()
        assert page.locator(".title .badge").text_content() == "Learning"

        add_logs(page, logs[10:])
        words = open_engine(page, address)
        assert f"Serial number {AWKWARD}" in words and "learned from 2 flights" in words
        chart = page.get_by_role("img", name="Gas temperature: deviation from its baseline")
        chart.scroll_into_view_if_needed()
        chart.get_by_text("engine change").wait_for()
        assert chart.get_by_text("learning").count() == 2
        # The probe still reads 45 °F high, and that is now this engine's normal.
        assert max(map(abs, chart.evaluate("chart => [...chart._fullData[1].y].slice(-2)"))) < 20
        assert page.evaluate("document.documentElement.scrollWidth") == 820

        page.get_by_role("main").get_by_role("link", name="Add a reading").click()
        page.wait_for_load_state()
        page.get_by_label("When").fill(f"{fleet.today - timedelta(days=1):%Y-%m-%dT%H:%M}")
        page.get_by_label("Gas generator speed, engine 1").fill("92.5")
        page.get_by_label("Gas temperature, engine 1").fill("1400")
        page.get_by_role("button", name="Add the reading").click()
        page.get_by_text("The reading is added.").wait_for()
        assert fleet.flight(f"{AWKWARD}/1", 12).measured["tgt"] == pytest.approx([760])

        page.goto(f"{address}upload")
        page.evaluate(DROP, ["<img src=x>.csv", ""])
        assert page.locator("#outcome td").first.text_content() == "<img src=x>.csv"
        assert page.locator("#outcome h2").text_content() == "Files: 1 refused"


def test_a_maintenance_log_is_uploaded_to_the_real_command(of_the_command, fleet, tmp_path):
    (tmp_path / "work.csv").write_text(f"date,event\n{fleet.today:%Y-%m-%d},compressor wash\n")
    with browser_page(of_the_command) as page:
        page.goto(of_the_command.rstrip("/") + "/events")
        form = page.locator("form:has([type=file])")
        form.get_by_label("CSV or Excel file").set_input_files(tmp_path / "work.csv")
        form.get_by_label("Your name").fill("planner")
        form.get_by_role("button", name="Add the events").click()
        page.get_by_text("Events in the maintenance log: 1 new.").wait_for()
    assert [(event.kind, event.by) for event in fleet.events()] == [("wash", "planner")]


def test_review_print_and_export(address, fleet, logs):
    (case,) = fleet.add(logs[9]).raised
    fleet.record("installed", ENGINE, by="planner", serial="S1")
    with browser_page(address, viewport=PHONE, has_touch=True) as page:

        def follow(name, role="link"):
            with page.expect_navigation():
                page.get_by_role(role, name=name).first.click()
            for screen in (PHONE, DESK):
                page.set_viewport_size(screen)
                assert page.evaluate("document.documentElement.scrollWidth") == screen["width"], page.url
            page.set_viewport_size(PHONE)

        def printed():
            page.evaluate("() => { window.print = () => { window.asked = true; }; }")
            page.get_by_role("button", name="Print, or save as PDF").click()
            assert page.evaluate("window.asked") and page.pdf().startswith(b"%PDF")
            page.emulate_media(media="print")
            words = page.locator("body").inner_text()
            page.emulate_media(media="null")
            return words

        page.goto(f"{address}alerts/{case.id}")
        for key in ("Tab", "Enter", "Tab", "ArrowRight", "ArrowRight"):  # skip to the form, and choose Dismiss
            page.keyboard.press(key)
        for text in ("the night shift", "Only noise"):
            page.keyboard.press("Tab")
            page.keyboard.insert_text(text)
        page.keyboard.press("Enter")
        page.get_by_text("The review is recorded.").wait_for()
        follow("Alerts")
        follow("Dismissed")
        assert "Dismissed by the night shift" in page.locator("tbody").inner_text()
        page.locator(f'a[href="/alerts/{case.id}"]').click()
        page.wait_for_load_state()
        page.get_by_role("radio", name="Confirm").check()
        page.get_by_label("Cause found").select_option("Something else")
        page.get_by_label("Name it").fill("a chafed harness")
        page.get_by_role("button", name="Record the review").click()
        page.locator(".lead", has_text="a chafed harness").wait_for()
        follow("of its onset")
        assert page.locator("h1").text_content() == "Flight 10 of 10"

        follow(ENGINE)
        with page.expect_download() as download:
            page.get_by_role("link", name="Trends CSV").click()
        assert ",tgt,°F," in download.value.path().read_text(encoding="utf-8")
        follow("Print this aircraft")
        words = printed()
        assert "Confirmed by the night shift" in words and "a chafed harness" in words and "Print, or" not in words
        assert page.locator(".chart.js-plotly-plot").count() == 2

        follow("S1")
        page.get_by_label("From").fill("2020-01-01")
        follow("Show the file", "button")
        words = printed()
        assert all(said in words for said in ("From 2020-01-01", "Only noise", logs[9].name, "is advisory"))
