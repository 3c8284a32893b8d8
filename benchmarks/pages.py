"""How long the report takes to write and to open, and the dashboard's pages to be served from a large store.

python benchmarks/pages.py [--shared ../shared] [--only report|dashboard] [--aircraft 100] [--keep DIR]

The large store has a simulated year of each aircraft, with its own faults, wear and washes; every twelve are of another
engine design. It takes minutes to build, so `--keep` leaves it in DIR, where the next run finds it. Each page is timed
on its first visit after a change to the store, by a server in a process of its own.
"""

import argparse
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright
from processes import TURBOTREND
from store import LEARN

from turbotrend.api.analyze import analyze
from turbotrend.api.fleet import Fleet
from turbotrend.api.simulate import maintenance_table, table_of
from turbotrend.core.maintenance import Maintenance
from turbotrend.sim.year import FLIGHTS_A_YEAR, simulate_aircraft_year

FIRST_SEED, OF_ONE_DESIGN, VISITS = 500, 12, 3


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


def write_year(number: int, seed: int, folder: Path) -> list[Maintenance]:
    """One aircraft's logs, which end two days ago. Returns its maintenance log."""
    # Every fault is repaired before a simulation ends. This one is cut short, so that some are still open.
    year = simulate_aircraft_year(number, FLIGHTS_A_YEAR + 30, seed)
    logs = year.logs[:FLIGHTS_A_YEAR]
    later = timedelta((datetime.now() - logs[-1].start).days - 2)
    (folder / year.tail).mkdir()
    for log in (replace(log, start=log.start + later) for log in logs):
        table_of(log).write_parquet(folder / year.tail / f"{log.start:%Y%m%d_%H%M}.parquet")
    return [replace(entry, time=entry.time + later) for entry in year.maintenance if entry.time < logs[-1].start]


def build(folder: Path, aircraft: int) -> None:
    """Every engine has a serial number, and the first alerts have been reviewed."""
    with Fleet(folder, create=True) as fleet:
        for first in range(0, aircraft, OF_ONE_DESIGN):
            with tempfile.TemporaryDirectory() as logs:
                numbers = range(first + 1, min(first + OF_ONE_DESIGN, aircraft) + 1)
                work = [entry for number in numbers for entry in write_year(number, FIRST_SEED + first, Path(logs))]
                fleet.add(logs, events=maintenance_table(work))
        for number, line in enumerate(sorted(fleet.ranked(), key=lambda line: line.id)):
            fleet.record("installed", line.id, by="benchmark", serial=f"S{number}")
        for case in fleet.cases(everything=True)[:OF_ONE_DESIGN]:
            if case.alert.ended and case.alert.causes:
                fleet.review(case.id, "confirmed", by="benchmark", cause=case.alert.causes[0].name)


def addresses(fleet: Fleet) -> list[str]:
    """Of every page and data endpoint. Those of one engine are of the gravest, which has the most to show."""
    line, alert = fleet.ranked()[0], fleet.engine(fleet.ranked()[0].id).cases[-1].id
    engine, aircraft, serial, last = line.id, line.aircraft, line.serial, len(fleet.engine(line.id).engine.flights) - 1
    of_all = ["engines", "alerts", "reviews", "events", "logs", "samples", "checks"]
    return [
        *("/", "/report", "/alerts", "/alerts?show=all", "/alerts?show=confirmed", f"/alerts/{alert}"),
        *(f"/aircraft?name={aircraft}", f"/engine?id={engine}", f"/flight?engine={engine}&number={last}"),
        *("/events", "/serials", f"/serial?number={serial}", f"/audit?serial={serial}"),
        *("/upload", "/upload?import=1", "/logs", f"/logs?aircraft={aircraft}", "/recorders", "/profiles", "/api"),
        *("/reading", f"/reading?aircraft={aircraft}", f"/readings?aircraft={aircraft}"),
        *("/api/engines", f"/api/engines/{engine}", f"/api/engines/{engine}/trends"),
        *(f"/api/engines/{engine}/flights/{last}", "/api/outlook", "/api/causes", "/api/events", "/api/profiles"),
        *("/api/alerts", "/api/alerts?everything=true", f"/api/alerts/{alert}"),
        *("/api/serials", f"/api/serials/{serial}", f"/api/audit?serial={serial}"),
        *("/api/logs", "/api/imports", "/api/imports/1", "/api/recorders", "/api/readings"),
        f"/api/queries?aircraft={aircraft}",
        *(f"/api/export/{table}.csv" for table in [*of_all, "usage"]),
        *(f"/api/export/{table}.csv?engine={aircraft}" for table in ("flights", "trends")),
    ]


def dashboard(folder: Path, aircraft: int) -> None:
    if not folder.exists():
        build(folder, aircraft)
    serve = [*TURBOTREND, "serve", "--store", folder, "--port", "0"]
    with Fleet(folder) as fleet, subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(word for line in server.stdout for word in line.split() if word.startswith("http://"))
            alerts, names = len(fleet.cases(everything=True)), fleet.aircraft()
            print(f"\n| {len(names)} aircraft, {alerts} alerts | First visit, ms | Median ms | kB |\n|---|---|---|---|")
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                client.get("/api/progress")  # the connection
                for path in addresses(fleet):
                    visits = [visit(client, path, fleet) for _ in range(VISITS)]
                    times, size = [1000 * seconds for seconds, _ in visits], visits[0][1] / 1000
                    print(f"| `{path}` | {times[0]:.0f} | {statistics.median(times):.0f} | {size:.0f} |", flush=True)
        finally:
            server.terminate()


def visit(client: httpx.Client, path: str, fleet: Fleet) -> tuple[float, int]:
    """Seconds and bytes. Another process has just changed the store, as each morning's import does."""
    fleet.record("note", fleet.aircraft()[-1], by="benchmark", note=f"Before a visit, at {time.time()}")
    began = time.perf_counter()
    answer = client.get(path).raise_for_status()
    return time.perf_counter() - began, len(answer.content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--only", choices=["report", "dashboard"])
    parser.add_argument("--aircraft", type=int, default=100)
    parser.add_argument("--keep", type=Path, help="a folder to keep the large store in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.only != "dashboard":
            report(arguments.shared / "data/reference_fleet/logs", Path(scratch, "report"))
        if arguments.only != "report":
            dashboard(arguments.keep or Path(scratch, "store"), arguments.aircraft)


if __name__ == "__main__":
    main()
