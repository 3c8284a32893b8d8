"""A small simulated fleet that shows what turbotrend can tell."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from turbotrend.api.analyze import analyze
from turbotrend.api.simulate import table_of
from turbotrend.app.report import folder as disk
from turbotrend.app.report.write import write_report
from turbotrend.assessment.results import Analysis
from turbotrend.core.errors import InputError
from turbotrend.core.work import Progress
from turbotrend.sim.fleet import Fault, simulate_aircraft

FLIGHTS, LEARN, PROFILE = 40, 15, "tv3-117"
LOGS, STAMP = "simulated-logs", ".turbotrend-demo"
FLIGHT_S = 3000
# Each aircraft's number of flights, the days since its last, and its faults.
FLEET: tuple[tuple[int, int, list[Fault]], ...] = (
    (FLIGHTS, 1, []),
    (FLIGHTS, 1, [Fault("gas_generator_turbine", 2, flight=22, growth_s=22 * FLIGHT_S, size=1.1)]),
    (FLIGHTS, 2, [Fault("compressor", 1, flight=33, size=1.0)]),
    (FLIGHTS, 1, [Fault("sensor_tgt", 2, flight=27, growth_s=20 * FLIGHT_S, size=-0.7)]),
    (FLIGHTS, 3, [Fault("sensor_fuel_flow", 1, flight=39, seconds=1200, manner="stuck")]),
    (FLIGHTS, 1, [Fault("bleed_leak", 1, flight=38, size=1.8)]),
    (FLIGHTS, 45, []),
    (9, 1, []),
)


@dataclass(frozen=True)
class Demo:
    logs: Path
    analysis: Analysis
    report: Path  # its first page


def demo(out: str | Path = "turbotrend-demo", progress: Progress | None = None) -> Demo:
    """Simulate eight helicopters, analyse their logs, and write the report. A later run uses the same logs again."""
    disk.check(Path(out))
    logs = simulated_logs(Path(out), progress)
    analysis = analyze(logs, learn=LEARN, profile=PROFILE, progress=progress)
    return Demo(logs, analysis, write_report(analysis, out, "Simulated fleet"))


def simulated_logs(out: Path, progress: Progress | None = None) -> Path:
    logs = out / LOGS
    if (logs / STAMP).exists():
        return logs
    if logs.exists():
        raise InputError(f"{logs} is not from a demo, so it was left alone. Name another folder with --out.")
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=out) as scratch:  # so that an interrupted run leaves no half of a fleet
        draft = Path(scratch, LOGS)
        for number, (flights, days_ago, faults) in enumerate(FLEET, 1):
            if progress:
                progress("Simulating flights", number - 1, len(FLEET))
            _write_aircraft(draft, number, flights, date.today() - timedelta(days_ago), faults)
        (draft / STAMP).touch()
        draft.rename(logs)
    return logs


def _write_aircraft(folder: Path, number: int, flights: int, last_day: date, faults: list[Fault]) -> None:
    logs = simulate_aircraft(number, flights, faults)
    assert logs[-1].start and logs[-1].tail
    later, folder = last_day - logs[-1].start.date(), folder / logs[-1].tail
    folder.mkdir(parents=True)
    for log in logs:
        start = log.start and log.start + later
        table_of(replace(log, start=start)).write_parquet(folder / f"{start:%Y%m%d_%H%M}.parquet")
