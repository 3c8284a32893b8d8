"""turbotrend analyze"""

from pathlib import Path
from typing import Annotated

import typer

from turbotrend.app import options, terminal


def register(app: typer.Typer) -> None:
    app.command()(analyze)


def analyze(
    paths: options.Paths,
    learn: options.Learn = None,
    aircraft: options.Aircraft = None,
    profile: options.ProfileName = None,
    map_file: options.MapFile = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where to write the report.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Say which engine is drifting, since when, why, and how long it has."""
    from turbotrend.api.analyze import analyze

    with terminal.progress() as advance:
        result = analyze(paths, learn=learn, aircraft=aircraft, profile=profile, map_file=map_file, progress=advance)
    terminal.print_json(result)
