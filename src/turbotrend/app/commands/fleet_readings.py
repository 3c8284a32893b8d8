"""turbotrend fleet: typed readings, one at a time."""

from typing import TYPE_CHECKING, Annotated

import typer

from turbotrend.app import options, terminal
from turbotrend.app.commands.fleet import At, By, OneAircraft, Store, Why, commands, opened, print_table, who
from turbotrend.app.commands.fleet_changes import print_added, saying_what_changed
from turbotrend.app.terminal import say
from turbotrend.core.errors import InputError

if TYPE_CHECKING:
    from turbotrend.api.fleet import Fleet
    from turbotrend.fleet.results import TypedReading

ReadingId = Annotated[int, typer.Argument(metavar="READING", help="Its number, from `fleet readings`.")]


def register(app: typer.Typer) -> None:
    for command in (reading, readings, correct, remove_reading, restore_reading):
        commands.command()(command)


def reading(
    aircraft: Annotated[str, typer.Argument(metavar="AIRCRAFT")],
    values: Annotated[list[str], typer.Argument(metavar="NAME=VALUE...", help="As in ng1=95.2 'tgt1 (°F)=1410'.")],
    store: Store,
    at: At = None,
    by: By = None,
    as_json: options.AsJson = False,
) -> None:
    """Enter one steady reading by hand, or an oil top-up."""
    named = _named(values)
    with opened(store, create=True) as fleet:
        added = fleet.add_reading(aircraft, at, named, by=who(by))
        print_added(added, as_json)
        for name in added.aircraft:
            _tell_of_queries(fleet, name, max(each.id or 0 for each in fleet.readings(name)))


def readings(store: Store, aircraft: OneAircraft = None, as_json: options.AsJson = False) -> None:
    """List the typed readings in time order, with their corrections."""
    with opened(store) as fleet:
        found = fleet.readings(aircraft)
    if as_json:
        return terminal.print_json({"readings": found})
    rows = ([each.id, each.aircraft, each.time, _in_words(each)] for each in found)
    return print_table(["Reading", "Aircraft", "When", "Values"], rows)


def correct(
    reading: ReadingId,
    store: Store,
    values: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME=VALUE...]", help="In its own units. NAME= makes one blank.")
    ] = None,
    at: At = None,
    aircraft: Annotated[str | None, typer.Option(metavar="ID", help="The aircraft that it was really of.")] = None,
    why: Why = "",
    by: By = None,
) -> None:
    """Correct a typed reading. The old value stays on record, and its sheet does not bring that back."""
    named = _named(values or [])
    with opened(store) as fleet:
        known = len(fleet.reading(reading).corrections)
        with saying_what_changed(fleet):
            notes = fleet.correct_reading(reading, named, when=at, aircraft=aircraft, by=who(by), why=why)
            now = fleet.reading(reading)
            say(" ".join([f"Corrected: {'; '.join(made.said for made in now.corrections[known:])}.", *notes]))
        _tell_of_queries(fleet, now.aircraft, reading)


def remove_reading(reading: ReadingId, store: Store, why: Why, by: By = None) -> None:
    """Leave a typed reading out of the analysis, even if its sheet is added again."""
    with opened(store) as fleet, saying_what_changed(fleet):
        say(" ".join(["Removed.", *fleet.remove_reading(reading, by=who(by), why=why)]))


def restore_reading(reading: ReadingId, store: Store, why: Why, by: By = None) -> None:
    """Bring back a typed reading that was removed."""
    with opened(store) as fleet, saying_what_changed(fleet):
        say(" ".join(["It is back.", *fleet.restore_reading(reading, by=who(by), why=why)]))


def _named(values: list[str]) -> dict[str, str]:
    named: dict[str, str] = {}
    for name, equals, value in (each.partition("=") for each in values):
        if not equals or name in named:
            raise InputError(f"give each value once, as in tgt1=780, not {name + equals + value!r}")
        named[name] = value
    return named


def _tell_of_queries(fleet: "Fleet", aircraft: str, reading: int) -> None:
    for each in (each for each in fleet.queries(aircraft) if each.reading == reading):
        terminal.warn(f"{each.query.summary} If it was mistyped, `fleet correct {reading}` puts it right.")


def _in_words(reading: "TypedReading") -> str:
    said = ["; ".join(f"{each.name}: {each.written}" for each in reading.values) + "."]
    said += [f"Corrected by {made.by} on {made.time:%Y-%m-%d}: {made.said}." for made in reading.corrections]
    if reading.removed:
        said.append(f"Removed {reading.removed}")
    return " ".join(said)
