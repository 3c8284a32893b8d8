"""`turbotrend simulate`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from turbotrend.app import options, terminal
from turbotrend.core.errors import InputError

if TYPE_CHECKING:
    from turbotrend.api.simulate import SimulatedFleet, SimulatedYear


def register(app: typer.Typer) -> None:
    app.command()(simulate)


def simulate(
    out: Annotated[Path, typer.Argument(metavar="OUT", help="The folder for logs/ and truth.json.")],
    aircraft: Annotated[
        int | None, typer.Option(metavar="N", help="Twin-engine helicopters: 24, or 12 with --year.")
    ] = None,
    flights: Annotated[
        int | None, typer.Option(metavar="N", help="Flights of each, about 50 minutes long: 32, or 240 with --year.")
    ] = None,
    seed: options.Seed = 0,
    faults: Annotated[
        Literal["single", "shared", "sensors", "none"],
        typer.Option(help="Drifts of a single engine, drifts shared by both, sensors that fail outright, or none."),
    ] = "single",
    year: Annotated[
        bool, typer.Option("--year", help="A year in service, with wear, washes, repairs and seasons.")
    ] = False,
    csv: Annotated[bool, typer.Option("--csv", help="Write CSV instead of Parquet.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Write the logs of a simulated fleet, and the truth about its faults."""
    from turbotrend.api.simulate import simulate, simulate_year

    if year and faults not in ("single", "none"):
        raise InputError(f"A year has its own mix of faults. Leave out --faults {faults}, or give --faults none.")
    size: dict[str, Any] = {name: n for name, n in (("aircraft", aircraft), ("flights", flights)) if n is not None}
    with terminal.progress() as advance:
        written = (
            simulate_year(out, **size, seed=seed, faults=faults != "none", csv=csv, progress=advance)
            if year
            else simulate(out, **size, seed=seed, faults=faults, csv=csv, progress=advance)
        )
    if as_json:
        terminal.print_json(written)
    else:
        terminal.out.print(_summary(written), soft_wrap=True)


def _summary(written: "SimulatedFleet | SimulatedYear") -> str:
    from turbotrend.api.simulate import SimulatedYear

    command = ["turbotrend", "analyze", str(written.logs), "--learn", str(written.learn)]
    if isinstance(written, SimulatedYear):
        faults = f"Faults, each of them repaired: {written.faults:,}"
        command += ["--events", str(written.maintenance)]
    else:
        faults = f"Engines with a fault: {len(written.faults):,}"
    aircraft = sum(1 for _ in written.logs.iterdir())
    return (
        f"Wrote {written.engine_hours:,.0f} engine-hours of {aircraft:,} aircraft to {written.logs}.\n"
        f"{faults}. See {written.truth}.\n"
        f"Next: {shlex.join(command)}"
    )
