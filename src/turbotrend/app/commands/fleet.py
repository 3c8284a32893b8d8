"""turbotrend fleet: what its commands share, and those that look after the store itself."""

import gc
import getpass
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from turbotrend.app import options, terminal
from turbotrend.app.terminal import say

if TYPE_CHECKING:
    from turbotrend.api.fleet import Fleet
    from turbotrend.fleet.db.tables import StoredNote

NOTES_TOLD = 20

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
    for command in (profile, method, rebuild):
        commands.command()(command)


def opened(store: Path, create: bool = False) -> "Fleet":
    from turbotrend.api.fleet import Fleet

    gc.freeze()  # the imports' objects live to the end, and one search of them for cycles takes a twentieth of a second
    with terminal.progress() as advance:
        fleet = Fleet(store, create, progress=advance, warn=terminal.warn)
    tell_of(fleet.upgrade_notes)
    return fleet


def tell_of(notes: Sequence["StoredNote"]) -> None:
    for note in notes[:NOTES_TOLD]:
        terminal.warn(f"Alert {note.alert}: {note.text}" if note.alert else note.text)
    if notes[NOTES_TOLD:]:
        terminal.warn(f"{len(notes) - NOTES_TOLD:,} more notes are in `turbotrend fleet alerts --all`.")


def who(by: str | None) -> str:
    try:
        return getpass.getuser() if by is None else by
    except (ImportError, KeyError, OSError):  # an account with no name: the store will ask for one
        return ""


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


def profile(
    store: Store,
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME|FILE]", help="The profile to change to, or a chart to add.")
    ] = None,
    aircraft: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Whose; it may be repeated. By default every aircraft's, and any new one's."),
    ] = None,
    by: By = None,
    as_json: options.AsJson = False,
) -> None:
    """List which aircraft have which profile, or check their flights against another."""
    from turbotrend.fleet.db.tables import PROGRAM

    with opened(store, create=bool(name and not aircraft)) as fleet:
        with terminal.progress() as advance:
            notes = fleet.set_profile(name, advance, aircraft=aircraft or None, by=who(by) or PROGRAM) if name else []
        in_use = fleet.profiles()
    if as_json:
        return terminal.print_json({"profiles": in_use, "notes": notes})
    for note in notes:
        say(note)
    rows = (
        [
            each.name,
            each.engine_type,
            each.limits,
            ", ".join(each.aircraft + ["any new one"] * each.is_for_new_aircraft),
        ]
        for each in in_use
    )
    return print_table(["Profile", "Engine type", "Limits", "Aircraft"], rows)


def method(
    store: Store,
    name: Annotated[str | None, typer.Argument(metavar="[default|paper]", help="The method to change to.")] = None,
    by: By = None,
) -> None:
    """Say by which method the store's engines are watched, or analyse every flight again by the other."""
    from turbotrend.fleet.db.tables import PROGRAM

    with opened(store) as fleet, terminal.progress() as advance:
        notes = fleet.add(method=name, by=who(by) or PROGRAM, progress=advance).notes if name else []
        said = notes or [f"The store's method is {' and '.join(fleet.methods())}."]
    say(" ".join(said))


def rebuild(store: Store) -> None:
    """Analyse every stored flight again. The record is kept: where the analysis disagrees, an alert gets a note."""
    with opened(store) as fleet, terminal.progress() as advance:
        notes = fleet.rebuild(advance)
    tell_of(notes)
    say("Every flight has been analysed again.")
