"""How long the report takes to write and to open, and the dashboard's pages to be served from a large store.

python benchmarks/pages.py [--shared ../shared] [--only report|dashboard] [--store DIR]

The large store is that of benchmarks/store.py. `--store` names one that is already there, or a folder to leave it in.
"""

import argparse
import queue
import shutil
import statistics
import tempfile
import threading
import time
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright
from store import LEARN, build, timed

from turbotrend.api.analyze import analyze
from turbotrend.api.fleet import Fleet

AIRCRAFT, FLIGHTS = 100, 1000


def report(logs: Path, folder: Path) -> None:
    analysis = analyze(logs, learn=LEARN)
    wall, cpu = time.perf_counter(), time.process_time()
    from turbotrend.app.report.write import write_report  # its imports count

    index = write_report(analysis, folder)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print("| The reference fleet's report | s |\n|---|---|")
    print(
        f"| Writing it, {sum(f.stat().st_size for f in folder.rglob('*')) / 1e6:.1f} MB | {wall:.2f} ({cpu:.2f} CPU) |"
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        first = browser.new_page()
        first.goto(index.as_uri())
        engine = (folder / first.locator(".who a").first.get_attribute("href")).as_uri()
        for name, address, sign in (
            ("Opening the first page", index.as_uri(), "footer"),
            ("Opening an engine's page, to its first chart", engine, ".scatterlayer .trace"),
        ):
            print(f"| {name} | {statistics.median(opening(browser, address, sign) for _ in range(5)):.2f} |")


def opening(browser, address: str, sign: str) -> float:
    """In a new tab with an empty cache."""
    with browser.new_page() as page:
        began = time.perf_counter()
        page.goto(address)
        page.locator(sign).first.wait_for()
        return time.perf_counter() - began


def dashboard(folder: Path) -> None:
    from turbotrend.app.web.server import serve

    if not (folder / "store").exists():
        build(folder, AIRCRAFT, FLIGHTS)
    with Fleet(folder / "store") as fleet:
        if not fleet.events():
            fleet.record("installed", "AC02/2", by="benchmark", serial="S1")
        alert = fleet.engine("AC02/2").cases[-1].id
    ready = queue.Queue()
    threading.Thread(target=lambda: serve(fleet.folder, 0, ready=ready.put), daemon=True).start()
    pages = {
        "Fleet": "/",
        "Printable report": "/report",
        "A healthy engine": "/engine?id=AC01/1",
        "A drifting engine": "/engine?id=AC02/2",
        "A flight": f"/flight?engine=AC02/2&number={FLIGHTS}",
        "Alerts": "/alerts",
        "An alert": f"/alerts/{alert}",
        "Maintenance": "/events",
        "A serial number": "/serial?number=S1",
        "An aircraft's logs": "/logs?aircraft=AC02",
        "Add logs": "/upload",
        "Add a reading": "/reading?aircraft=AC02",
        "API": "/api",
    }
    print(f"\n| Page, {AIRCRAFT} aircraft of {FLIGHTS:,} flights | Median ms | CPU ms | kB |\n|---|---|---|---|")
    with httpx.Client(base_url=ready.get(timeout=300), trust_env=False, timeout=60) as client:
        for name, path in pages.items():
            size = len(client.get(path).raise_for_status().content)
            wall, cpu = timed(lambda path=path: client.get(path))
            print(f"| {name} | {wall:.0f} | {cpu:.0f} | {size / 1000:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--only", choices=["report", "dashboard"])
    parser.add_argument("--store", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.only != "dashboard":
            report(arguments.shared / "data/reference_fleet/logs", Path(scratch, "report"))
        if arguments.only != "report":
            dashboard(arguments.store or Path(scratch))


if __name__ == "__main__":
    main()
