"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Flight logs, or folders of them.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Learn = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Each aircraft's first N logs are healthy: learn from them.")
]
AircraftName = Annotated[str | None, typer.Option(metavar="ID", help="The aircraft that all these logs belong to.")]
ProfileName = Annotated[
    str | None, typer.Option("--profile", metavar="NAME|FILE", help="turboshaft, turbofan, tv3-117, or a TOML file.")
]
Events = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A maintenance log: the dates of washes, repairs and changes.")
]
MapFile = Annotated[
    Path | None, typer.Option("--map", metavar="FILE", help="A TOML file that names the columns that can't be guessed.")
]
