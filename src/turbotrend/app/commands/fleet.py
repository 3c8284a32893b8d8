"""turbotrend fleet: the group of commands, and what they share."""

import gc
import getpass
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from turbotrend.app import terminal

if TYPE_CHECKING:
    from turbotrend.api.fleet import Fleet
    from turbotrend.fleet.db.tables import StoredNote

MOST_NOTES = 20

commands = typer.Typer(
    help="Keep a fleet's logs, maintenance and alerts in a store, from day to day.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Store = Annotated[Path, typer.Option(metavar="DIR", envvar="TURBOTREND_STORE", help="The store's folder.")]
By = Annotated[str | None, typer.Option(metavar="NAME", help="Who did it. By default, your user name.")]
Why = Annotated[str, typer.Option(metavar="TEXT", help="The reason, for the record.")]
At = Annotated[
    str | None, typer.Option(metavar="TIME", help="As in 2026-03-14, or '2026-03-14 16:30' on the logs' clock.")
]
OneAircraft = Annotated[str | None, typer.Argument(metavar="[AIRCRAFT]", help="By default, all of them.")]


def register(app: typer.Typer) -> None:
    app.add_typer(commands, name="fleet")


def opened(store: Path, create: bool = False) -> "Fleet":
    from turbotrend.api.fleet import Fleet

    gc.freeze()  # the imports' objects live to the end, and one search of them for cycles takes a twentieth of a second
    with terminal.progress() as advance:
        fleet = Fleet(store, create, progress=advance, warn=terminal.warn)
    warn_of_notes(fleet.upgrade_notes)
    return fleet


def warn_of_notes(notes: Sequence["StoredNote"]) -> None:
    for note in notes[:MOST_NOTES]:
        terminal.warn(f"Alert {note.alert}: {note.text}" if note.alert else note.text)
    if notes[MOST_NOTES:]:
        terminal.warn(f"{len(notes) - MOST_NOTES:,} more notes are in `turbotrend fleet alerts --all`.")


def who(by: str | None) -> str:
    try:
        return getpass.getuser() if by is None else by
    except (ImportError, KeyError, OSError):  # an account with no name: the store will ask for one
        return ""


def who_or_program(by: str | None) -> str:
    """For a change that a scheduled job may make, and that needs no person's name."""
    from turbotrend.fleet.db.tables import PROGRAM

    return who(by) or PROGRAM


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """The last column may be as long as it likes."""
    from turbotrend.core.wording import aligned

    cells = [[_shown(cell) for cell in row] for row in rows]
    print("\n".join(aligned([header, *cells])) if cells else "None.")


def _shown(cell: Any) -> str:
    if isinstance(cell, datetime):
        from turbotrend.core.wording import dated

        return dated(cell)
    return "" if cell is None else terminal.printable(" ".join(str(cell).split()))
