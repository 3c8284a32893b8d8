"""A small simulated fleet's year in service, which shows what turbotrend can tell."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from turbotrend.api.analyze import analyze
from turbotrend.api.arguments import checked
from turbotrend.api.simulate import for_each_aircraft, maintenance_table, table_of
from turbotrend.app.report import folder as disk
from turbotrend.app.report.write import write_report
from turbotrend.assessment.results import Analysis
from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.files import move, scratch_folder
from turbotrend.core.first_kernel import start_numba
from turbotrend.core.forks import in_a_fork
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.core.results import BaseResult
from turbotrend.core.work import Progress, silent
from turbotrend.sim.year import FLIGHTS_A_YEAR, Fault, MaintenanceJob, simulate_aircraft_year

LEARN, PROFILE = 15, "tv3-117"
LOGS, MAINTENANCE, STAMP = "simulated-logs", "maintenance.csv", ".turbotrend-demo"
FLIGHT_S = 3000
SEED = 8  # a region that is cool enough for sound engines to stay within the profile's limits all year


@dataclass(frozen=True)
class Story:
    """What happens to one aircraft. Flights count from 0."""

    washes: tuple[int, ...] = ()  # the first flight after each
    unrecorded_washes: tuple[int, ...] = ()
    faults: tuple[Fault, ...] = ()
    wear: float = 1.0  # times the usual
    flights: int = FLIGHTS_A_YEAR
    days_since_flown: int = 1


# Each fault and each rate of wear is well clear of the monitor's thresholds, on one side or the other.
FLEET = (
    # An air leak that was mended months ago, and on the other engine a turbine that is decaying now
    Story(
        washes=(60, 180),
        unrecorded_washes=(125,),
        faults=(
            Fault("bleed_leak", 1, flight=85, repaired=100),
            Fault("gas_generator_turbine", 2, flight=222, growth_s=22 * FLIGHT_S),
        ),
    ),
    # A dusty base, and a wash that is overdue
    Story(washes=(45, 135), unrecorded_washes=(90,), wear=4.2),
    # A stuck sensor, and on the other engine a probe that has begun to read low
    Story(
        washes=(30,),
        faults=(
            Fault("sensor_fuel_flow", 1, flight=59, seconds=1200, manner="stuck"),
            Fault("sensor_tgt", 2, flight=45, growth_s=12 * FLIGHT_S, size=-0.7),
        ),
        flights=60,
    ),
    # A large leak, which began two flights ago
    Story(faults=(Fault("bleed_leak", 1, flight=28, size=1.8),), flights=30),
    Story(flights=25, days_since_flown=45),  # laid up
    Story(flights=9),  # new to the fleet
)


@dataclass(frozen=True)
class Demo(BaseResult):
    logs: Path
    analysis: Analysis
    report: Path  # its first page


@checked
def demo(out: str | Path = "turbotrend-demo", progress: Progress | None = None) -> Demo:
    """Simulate six helicopters' year, analyse their logs, and write the report. A later run uses the same logs.

    Args:
        out: The folder for the logs and the report.
        progress: Called with a step's name, how much of it is done, and its total.

    Returns:
        A `Demo`: the `analysis`, the folder of its `logs`, and the path of the `report`.

    Example:
        >>> import turbotrend
        >>> turbotrend.demo().analysis.plot()  # doctest: +SKIP
    """
    disk.check(Path(out))
    logs = simulated_logs(Path(out), progress)
    analysis = analyze(logs, learn=LEARN, profile=PROFILE, events=maintenance_log(logs), progress=progress)
    return Demo(logs, analysis, write_report(analysis, out, "Simulated fleet"))


def maintenance_log(logs: Path) -> Path | None:
    """It lies among the logs, unless the user has taken it away to see what is found without it."""
    return logs / MAINTENANCE if (logs / MAINTENANCE).exists() else None


def simulated_logs(out: Path, progress: Progress | None = None) -> Path:
    logs = out / LOGS
    if (logs / STAMP).exists():
        return logs
    if logs.exists():
        raise InputError(f"{logs} is not from a demo, so it was left alone. Name another folder.", Cure(CureKind.OUT))
    out.mkdir(parents=True, exist_ok=True)
    with scratch_folder(out) as scratch:  # so that an interrupted run leaves no half of a fleet
        draft = scratch / LOGS
        written = for_each_aircraft(partial(_write_aircraft, draft), len(FLEET), progress or silent)
        entries = [entry for _, its_entries in written for entry in its_entries]
        in_a_fork(partial(_write_maintenance, draft / MAINTENANCE, entries), meanwhile=start_numba)
        (draft / STAMP).touch()
        move(draft, logs)
    return logs


def _write_maintenance(path: Path, entries: list[Maintenance]) -> None:
    maintenance_table(entries).sort("date").write_csv(path, datetime_format="%Y-%m-%d %H:%M")


def _write_aircraft(folder: Path, number: int) -> list[Maintenance]:
    """Dated so that the story ends today. Returns the aircraft's entries for the maintenance log."""
    story = FLEET[number - 1]
    jobs = [MaintenanceJob(EventKind.WASH, flight) for flight in story.washes]
    jobs += [MaintenanceJob(EventKind.WASH, flight, recorded=False) for flight in story.unrecorded_washes]
    year = simulate_aircraft_year(number, story.flights, SEED, faults=story.faults, jobs=jobs, wear=story.wear)
    assert year.logs[-1].start
    later = date.today() - timedelta(story.days_since_flown) - year.logs[-1].start.date()
    (folder / year.tail).mkdir(parents=True)
    for log in year.logs:
        start = log.start and log.start + later
        table_of(replace(log, start=start)).write_parquet(folder / year.tail / f"{start:%Y%m%d_%H%M}.parquet")
    return [replace(entry, time=entry.time + later) for entry in year.maintenance]
