"""turbotrend flights"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from turbotrend.app import options, terminal
from turbotrend.core.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(flights)


def flights(
    paths: options.Paths,
    learn: options.Learn = None,
    aircraft: options.AircraftName = None,
    profile: options.Profiles = None,
    map_file: options.MapFile = None,
    events: options.Events = None,
    method: options.Method = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="A new CSV file, and not standard output.")] = None,
    metric: Annotated[bool, typer.Option("--metric", help="In metric units, as the JSON is.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Write a row for each engine and flight, as CSV: cruise point, take-off margin, peaks, cycles and deviations."""
    from turbotrend.api.flights import check_new, flights
    from turbotrend.app import summary, wording

    if out:
        check_new(out)  # before the work, not after it
    with terminal.progress() as advance:
        result = flights(
            paths,
            learn=learn,
            aircraft=aircraft,
            profile=options.by_aircraft(profile),
            map_file=map_file,
            events=events,
            method=method,
            progress=advance,
        )
    summary.print_warnings(result.files, result.notes if result.flights else ())
    if out and result.flights:
        result.write_csv(out, metric=metric)
        terminal.warn(f"Wrote {wording.counted(len(result.flights), 'row')} to {out}")
    if as_json:
        terminal.print_json(result)
    elif result.flights and not out:
        sys.stdout.buffer.write(result.to_csv(metric=metric).encode(errors="replace"))
    if not result.flights:
        raise InputError("none of the files has a flight or a reading" if result.files else "no logs were found there")
    raise typer.Exit(terminal.exit_status(result.files))
