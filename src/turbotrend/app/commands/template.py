"""turbotrend template: an empty sheet of daily checks."""

from pathlib import Path
from typing import Annotated

import typer

from turbotrend.app.terminal import say
from turbotrend.core.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(template)


def template(file: Annotated[Path, typer.Argument(help="The file to write.")] = Path("checks.csv")) -> None:
    """Write an empty sheet of daily checks, for aircraft that have no recorder."""
    from turbotrend.api.template import template

    if file.suffix.lower() != ".csv":
        raise InputError("give it a name that ends in .csv: a spreadsheet program can then save it as a workbook")
    if file.exists():
        raise InputError(f"{file} exists: choose another name")
    file.write_bytes(template())
    say(f"Wrote {file}. Type a row for each engine's check, below the example.")
