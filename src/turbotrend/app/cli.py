"""The `turbotrend` command."""

import atexit
import gc
import importlib
import os
import pkgutil
import sys
from typing import Annotated

import typer

import turbotrend
from turbotrend.app import commands, terminal
from turbotrend.app.cures import for_command
from turbotrend.core.errors import InputError

app = typer.Typer(
    help="Engine health monitoring for helicopter turboshafts and other gas turbines.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"turbotrend {turbotrend.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


for module in pkgutil.iter_modules(commands.__path__):
    importlib.import_module(f"{commands.__name__}.{module.name}").register(app)


def main() -> None:
    # The work is spread over threads of our own, and its matrices are too small to gain from more.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and results make many objects that live to the end. Searching them for cycles took a tenth of a run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    terminal.set_encodings()
    try:
        app()
    except (InputError, OSError) as error:
        cure = error.cure if isinstance(error, InputError) else None
        terminal.err.print(f"turbotrend: {for_command(error, cure)}", soft_wrap=True)
        sys.exit(terminal.NOTHING_DONE)
