"""turbotrend export"""

from pathlib import Path
from typing import Annotated

import typer

from turbotrend.app import options, terminal


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="Saved by `learn`, `identify` or `train-trend`.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the networks.")],
    as_json: options.AsJson = False,
) -> None:
    """Write a model's networks as ONNX steps, with a manifest and check vectors."""
    from turbotrend.api.export import export

    with terminal.progress():
        result = export(model, out)
    if as_json:
        terminal.print_json(result)
        return
    for name, about in result.networks.items():
        terminal.out.print(f"{name}: {about}")
    terminal.say(f"Inputs, units and states are in {result.manifest}.")
