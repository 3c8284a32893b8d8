"""Make the guide's pictures, by following the demo's air leak through the dashboard as the guide does.

    python docs/make_pictures.py

It needs the `dev` extra, and Chromium. The demo's story ends today, so the dates change. Afterwards, read the guide's
sentences against the new pictures.
"""

import queue
import shutil
import tempfile
import threading
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from playwright.sync_api import Locator, Page, sync_playwright

from turbotrend import serve
from turbotrend.api.simulate import table_of
from turbotrend.app.report.demo import FLEET, SEED, simulated_logs
from turbotrend.app.web.demo import demo_store
from turbotrend.sim.year import simulate_aircraft_year

PICTURES = Path(__file__).parent / "guide/pictures"
LEAKING = 4  # the aircraft's number in the demo
WIDTH_PX, BORDER_PX = 960, 4
ENGINEER = "Day shift"


def picture(name: str, top: Locator, bottom: Locator | None = None) -> None:
    """The page's whole width, from the top of one element to the bottom of another."""
    page = top.page
    page.set_viewport_size({"width": WIDTH_PX, "height": page.evaluate("document.body.scrollHeight")})
    page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
    page.mouse.move(0, 0)
    page.wait_for_load_state("networkidle")
    page.wait_for_timeout(2000)  # charts are drawn once they are in view
    first, last = top.bounding_box(), (bottom or top).bounding_box()
    start, end = first["y"] - BORDER_PX, last["y"] + last["height"] + BORDER_PX
    page.screenshot(path=PICTURES / f"{name}.png", clip={"x": 0, "y": start, "width": WIDTH_PX, "height": end - start})


def write_flight_after_repair(folder: Path) -> Path:
    story = FLEET[LEAKING - 1]
    mended = [replace(fault, repaired=story.flights) for fault in story.faults]
    year = simulate_aircraft_year(LEAKING, story.flights + 1, SEED, faults=mended, jobs=[])
    start = datetime.now().replace(second=0, microsecond=0) + timedelta(minutes=30)
    path = folder / f"{year.tail}_{start:%Y%m%d_%H%M}.csv"
    table_of(replace(year.logs[-1], start=start)).write_csv(path)
    return path


def read_the_list(page: Page) -> None:
    picture("morning", page.locator("h1"), page.locator("#brief"))
    picture("list", page.get_by_role("heading", name="Needs attention"), page.locator(".ranking li").first)


def read_the_evidence(page: Page) -> None:
    page.get_by_role("link", name="AC04/1").first.click()
    page.get_by_role("link", name="Open the alert").click()
    picture("alert", page.locator("article.alert"))
    picture("charts", page.locator("section.card").last)


def confirm(page: Page) -> None:
    page.locator("input[value=confirmed]").check()
    page.locator("select[name=cause]").select_option("bleed_leak")
    page.get_by_label("Your name").fill(ENGINEER)
    page.locator("input[name=why]").fill("Anti-ice valve stuck half open")
    picture("review", page.locator("section.card", has_text="Record the review"))
    with page.expect_navigation():
        page.get_by_role("button", name="Record the review").click()


def record_the_repair(page: Page) -> None:
    page.get_by_role("link", name="AC04/1").first.click()
    form = page.locator("section.card", has_text="Record an event")
    form.get_by_label("What was done").select_option("repair")
    form.get_by_label("Your name").fill(ENGINEER)
    form.get_by_label("Note", exact=True).fill("Anti-ice valve replaced")
    picture("repair", form)
    with page.expect_navigation():
        form.get_by_role("button", name="Record the event").click()


def add_the_next_flight(page: Page, log: Path) -> None:
    page.get_by_role("link", name="Add logs").first.click()
    page.locator("input[type=file]").set_input_files(log)
    add = page.get_by_role("button", name="Add the logs")
    add.wait_for()
    picture("upload", page.locator("h1"), add)
    add.click()
    page.get_by_role("link", name="See the fleet").click()
    page.get_by_role("link", name="AC04/1").first.click()
    picture("closed", page.locator("h1"), page.get_by_text("channels watched").locator(".."))


def look_at_wear(page: Page) -> None:
    page.get_by_role("link", name="Fleet").first.click()
    page.get_by_role("link", name="AC02/1").first.click()
    picture("wear", page.locator("#wear + section"), page.get_by_text("The margin is what is left"))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        store, address = demo_store(simulated_logs(Path(scratch))), queue.Queue()
        threading.Thread(target=lambda: serve(store, 0, ready=address.put), daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": WIDTH_PX, "height": 800})
        page.goto(address.get(timeout=300))
        read_the_list(page)
        read_the_evidence(page)
        confirm(page)
        record_the_repair(page)
        add_the_next_flight(page, write_flight_after_repair(Path(scratch)))
        look_at_wear(page)


if __name__ == "__main__":
    main()
