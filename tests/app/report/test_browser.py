"""The report, opened from disk with no network."""

import shutil

import pytest

from tests.app.browser import browser_page, firefox, wait_for
from tests.app.flights import AWKWARD, LEARN, PROBE, write_logs
from turbotrend.api.analyze import analyze
from turbotrend.app.report.write import write_report
from turbotrend.sim.fleet import Fault

FAULTY = f"{AWKWARD}/2"
DESKTOP = {"viewport": {"width": 1280, "height": 900}}
TABLET = {"viewport": {"width": 768, "height": 1024}, "has_touch": True, "is_mobile": True}
PHONE = TABLET | {"viewport": {"width": 375, "height": 740}}

DRAW_FOR_PRINT = "dispatchEvent(new Event('beforeprint')); document.querySelectorAll('.scatterlayer').length"
# In characters a line, of the table cells that have several words.
NARROWEST_CELL = """Math.min(...[...document.querySelectorAll("td")]
    .filter((cell) => cell.offsetWidth && cell.innerText.length > 30)
    .map((cell) => cell.offsetWidth / (0.5 * parseFloat(getComputedStyle(cell).fontSize))))"""


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """Of an aircraft with a drifting probe on one engine, and exceedances on the other."""
    folder = tmp_path_factory.mktemp("fleet")
    write_logs(folder / "logs" / AWKWARD, faults=[PROBE, Fault("sensor_tgt", 1, flight=11, size=12)])
    return write_report(analyze(folder / "logs", learn=LEARN, profile="tv3-117"), folder / "report")


def swipe_up(page, x, y):
    session = page.context.new_cdp_session(page)
    session.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]})
    for step in range(1, 9):
        finger = {"x": x + 3 * step, "y": y - 12 * step}
        session.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [finger]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@pytest.mark.parametrize("device", [DESKTOP, TABLET, PHONE], ids=["desktop", "tablet", "phone"])
def test_the_report_fits_the_screen_and_prints_every_chart(index, device):
    with browser_page(index.parent.as_uri(), offline=True, **device) as page:

        def check_layout():
            assert page.evaluate("document.documentElement.scrollWidth") == device["viewport"]["width"]
            assert page.evaluate(NARROWEST_CELL) > 20

        page.goto(index.as_uri())
        check_layout()
        page.get_by_role("link", name=f"{AWKWARD}/1").first.click()
        page.wait_for_url("**/engine-*")
        assert page.locator("h1").text_content() == f"{AWKWARD}, engine 1"
        assert page.get_by_text("is advisory").is_visible()

        figure = page.locator("figure:visible", has_text="Difference from the other engines").last
        figure.scroll_into_view_if_needed()
        plot, toolbar = figure.locator(".nsewdrag").bounding_box(), figure.locator(".modebar").bounding_box()
        assert toolbar["x"] >= plot["x"] + plot["width"]
        check_layout()

        if device.get("has_touch"):
            ranges = "chart => JSON.stringify([chart.layout.xaxis.range, chart.layout.yaxis.range])"
            before, top = figure.locator(".chart").evaluate(ranges), page.evaluate("scrollY")
            swipe_up(page, plot["x"] + plot["width"] / 2, plot["y"] + plot["height"] - 10)
            wait_for(lambda: page.evaluate("scrollY") > top + 40)
            assert figure.locator(".chart").evaluate(ranges) == before
        else:
            assert page.evaluate(DRAW_FOR_PRINT) == page.locator(".chart").count() >= 14


def test_the_first_page_mailed_alone_has_its_alerts_and_no_dead_link(index, tmp_path):
    alone = shutil.copy(index, tmp_path)
    with browser_page(tmp_path.as_uri(), offline=True, expected="ERR_FILE_NOT_FOUND") as page:
        page.goto(f"file://{alone}")
        targets = [link.get_attribute("href") for link in page.get_by_role("link").all()]
        assert targets and all(target.startswith("#") and page.locator(target).is_visible() for target in targets)
        assert page.get_by_text(FAULTY, exact=True).first.is_visible()
        assert page.get_by_role("heading", name="What to check").first.is_visible()


def test_firefox_follows_the_links_and_draws_the_charts(index, tmp_path):
    with firefox(tmp_path) as send:

        def evaluate(expression):
            return send("ExecuteScript", script=f"return {expression}", args=[])

        send("Navigate", url=index.as_uri())
        (link,) = send("FindElement", using="css selector", value=".ranking a").values()
        send("ElementClick", id=link)
        wait_for(lambda: ", engine " in evaluate("document.querySelector('h1')?.textContent ?? ''"))
        wait_for(lambda: evaluate("document.readyState") == "complete")
        evaluate("document.querySelector('.chart').scrollIntoView()")
        wait_for(lambda: evaluate("document.querySelector('.scatterlayer .trace path')?.getBBox().width > 100"))
