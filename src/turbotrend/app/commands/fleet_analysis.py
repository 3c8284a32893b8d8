"""turbotrend fleet: the commands that set how a store is analysed."""

from typing import Annotated

import typer

from turbotrend.app import options, terminal
from turbotrend.app.commands.fleet import By, Store, commands, opened, print_table, warn_of_notes, who_or_program
from turbotrend.app.terminal import say


def register(app: typer.Typer) -> None:
    for command in (profile, method, rebuild):
        commands.command()(command)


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
    with opened(store, create=bool(name and not aircraft)) as fleet:
        with terminal.progress() as advance:
            notes = fleet.set_profile(name, advance, aircraft=aircraft or None, by=who_or_program(by)) if name else []
        in_use = fleet.profiles()
    if as_json:
        return terminal.print_json({"profiles": in_use, "notes": notes})
    for note in notes:
        say(note)
    rows = []
    for each in in_use:
        whose = [*each.aircraft, "any new one"] if each.is_for_new_aircraft else each.aircraft
        rows.append([each.name, each.engine_type, each.limits, ", ".join(whose)])
    return print_table(["Profile", "Engine type", "Limits", "Aircraft"], rows)


def method(
    store: Store,
    name: Annotated[str | None, typer.Argument(metavar="[default|paper]", help="The method to change to.")] = None,
    by: By = None,
) -> None:
    """Say by which method the store's engines are watched, or analyse every flight again by the other."""
    with opened(store) as fleet, terminal.progress() as advance:
        notes = fleet.add(method=name, by=who_or_program(by), progress=advance).notes if name else []
        said = notes or [f"The store's method is {' and '.join(fleet.methods())}."]
    say(" ".join(said))


def rebuild(store: Store) -> None:
    """Analyse every stored flight again. The record is kept: where the analysis disagrees, an alert gets a note."""
    with opened(store) as fleet, terminal.progress() as advance:
        notes = fleet.rebuild(advance)
    warn_of_notes(notes)
    say("Every flight has been analysed again.")
