"""turbotrend analyze"""

from pathlib import Path
from typing import Annotated

import typer

from turbotrend.app import options, terminal
from turbotrend.core.errors import InputError

REPORT = Path("turbotrend-report")


def register(app: typer.Typer) -> None:
    app.command()(analyze)


def analyze(
    paths: options.Paths,
    learn: options.Learn = None,
    aircraft: options.AircraftName = None,
    profile: options.Profiles = None,
    map_file: options.MapFile = None,
    events: options.Events = None,
    method: options.Method = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help=f"The report's folder: {REPORT} by default, none with --json.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers then do the work.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Say which engine is drifting, since when, why, and how long it has."""
    from turbotrend.api.analyze import analyze
    from turbotrend.app import papers_method, summary

    if folder := out or (None if as_json else REPORT):
        from turbotrend.app.report.folder import check

        check(folder)  # before the work, not after it
    with terminal.progress() as advance:
        result = analyze(
            paths,
            learn=learn,
            aircraft=aircraft,
            profile=options.by_aircraft(profile),
            map_file=map_file,
            events=events,
            method=method,
            scheduler=scheduler,
            progress=advance,
        )
    summary.print_warnings(result.files, result.notes if result.engines else ())
    page = None
    try:  # the report comes first, since a pipe may close; but a full disk must not cost the answer
        if folder and result.engines:
            from turbotrend.app.report.write import write_report

            page = write_report(result, folder)
    finally:
        if as_json:
            terminal.print_json(result, **papers_method.fields(result))
        elif result.engines:
            summary.print_engines(result.engines)
            terminal.say(*papers_method.lines(result))
            summary.print_age(result.as_of, result.engines)
            summary.print_files(result.files)
    if not result.engines:
        raise InputError("none of the files could be used" if result.files else "no logs were found there")
    if page:
        (terminal.warn if as_json else terminal.say)(f"Report: {page}")
    raise typer.Exit(terminal.exit_status(result.files))
