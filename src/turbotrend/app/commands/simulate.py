"""`turbotrend simulate`."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from turbotrend.app import options, terminal


def register(app: typer.Typer) -> None:
    app.command()(simulate)


def simulate(
    out: Annotated[Path, typer.Argument(metavar="OUT", help="The folder for logs/ and truth.json.")],
    aircraft: Annotated[int, typer.Option(metavar="N", help="Twin-engine helicopters in the fleet.")] = 24,
    flights: Annotated[int, typer.Option(metavar="N", help="Flights of each, about 50 minutes long.")] = 32,
    seed: options.Seed = 0,
    faults: Annotated[
        Literal["single", "shared", "sensors", "none"],
        typer.Option(help="Drifts of a single engine, drifts shared by both, sensors that fail outright, or none."),
    ] = "single",
    csv: Annotated[bool, typer.Option("--csv", help="Write CSV instead of Parquet.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Write the logs of a simulated fleet, and the truth about its faults."""
    from turbotrend.api.simulate import simulate

    with terminal.progress() as advance:
        fleet = simulate(out, aircraft, flights, seed, faults=faults, csv=csv, progress=advance)
    if as_json:
        terminal.print_json(fleet)
        return
    terminal.out.print(
        f"Wrote {fleet.engine_hours:,.0f} engine-hours of {aircraft:,} aircraft to {fleet.logs}.\n"
        f"Engines with a fault: {len(fleet.faults):,}. See {fleet.truth}.\n"
        f"Next: turbotrend analyze {shlex.quote(str(fleet.logs))} --learn {fleet.learn}",
        soft_wrap=True,
    )
