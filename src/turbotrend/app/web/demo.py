"""The demo's fleet in a store."""

from pathlib import Path

from turbotrend.api.fleet import Fleet
from turbotrend.app.report.demo import LEARN, PROFILE, maintenance_log
from turbotrend.core.files import move, scratch_folder
from turbotrend.core.maintenance import EventKind
from turbotrend.core.work import Progress

STORE, AUTHOR = "simulated-store", "demo"


def demo_store(logs: Path, progress: Progress | None = None) -> Path:
    """A store beside the demo's logs. One that is already there is kept, with whatever was done in it."""
    folder = logs.with_name(STORE)
    if folder.exists():
        Fleet(folder, progress=progress).close()  # a new release analyses it again
        return folder
    with scratch_folder(logs.parent) as scratch:
        with Fleet(scratch / STORE, create=True) as fleet:
            fleet.add(logs, learn=LEARN, profile=PROFILE, events=maintenance_log(logs), by=AUTHOR, progress=progress)
            for number, engine in enumerate(sorted(each.id for each in fleet.ranked()), 101):
                fleet.record(EventKind.INSTALLED, engine, by=AUTHOR, serial=f"SIM-{number}")
            flight = fleet.engine("AC01/1").engine.flights[-12]
            fleet.record(
                EventKind.INSPECTION, "AC01", flight.time(flight.last_s + 3600), by=AUTHOR, note="25-hour check"
            )
        move(fleet.folder, folder)
    return folder
