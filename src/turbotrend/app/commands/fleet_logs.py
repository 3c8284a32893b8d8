"""turbotrend fleet: the commands that look after stored logs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from turbotrend.app import options, terminal
from turbotrend.app.commands.fleet import By, Store, Why, commands, opened, print_table, who
from turbotrend.app.terminal import say
from turbotrend.core.errors import InputError

if TYPE_CHECKING:
    from turbotrend.api.fleet import Fleet
    from turbotrend.fleet.imports.look import Recorder

Numbers = Annotated[list[int] | None, typer.Argument(metavar="[LOG...]", help="Their numbers, from `fleet logs`.")]
OfAircraft = Annotated[str | None, typer.Option(metavar="ID", help="In place of numbers: this aircraft's logs.")]
Named = Annotated[str | None, typer.Option(metavar="TEXT", help="Of those, the ones whose path holds this.")]
Since = Annotated[str | None, typer.Option(metavar="DATE", help="Of those, the ones from this date on.")]
Until = Annotated[str | None, typer.Option(metavar="DATE", help="Of those, the ones up to this date.")]


def register(app: typer.Typer) -> None:
    for command in (move, remove, let_back, rename, recorders, imports):
        commands.command()(command)


def move(
    store: Store,
    to: Annotated[str, typer.Option(metavar="ID", help="The aircraft that they go to, which may be new.")],
    why: Why,
    logs: Numbers = None,
    aircraft: OfAircraft = None,
    named: Named = None,
    since: Since = None,
    until: Until = None,
    by: By = None,
) -> None:
    """Give logs to another aircraft."""
    with opened(store) as fleet:
        say(" ".join(fleet.move_log(*_chosen(fleet, logs, aircraft, named, since, until), to=to, by=who(by), why=why)))


def remove(
    store: Store,
    why: Why,
    logs: Numbers = None,
    aircraft: OfAircraft = None,
    named: Named = None,
    since: Since = None,
    until: Until = None,
    by: By = None,
) -> None:
    """Take logs or readings out of the history. They stay out when their folder is added again."""
    with opened(store) as fleet:
        chosen = _chosen(fleet, logs, aircraft, named, since, until)
        notes = fleet.remove_log(*chosen, by=who(by), why=why)
    say(" ".join([f"Removed: {len(chosen):,}. `fleet let-back` undoes it.", *notes]))


def let_back(
    store: Store,
    why: Why,
    logs: Numbers = None,
    aircraft: OfAircraft = None,
    named: Named = None,
    since: Since = None,
    until: Until = None,
    by: By = None,
) -> None:
    """Put removed logs back into the history."""
    with opened(store) as fleet:
        chosen = _chosen(fleet, logs, aircraft, named, since, until, removed=True)
        say(" ".join([f"Let back: {len(chosen):,}.", *fleet.let_back(*chosen, by=who(by), why=why)]))


def rename(
    aircraft: Annotated[str, typer.Argument(metavar="AIRCRAFT")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="Its new name.")],
    store: Store,
    by: By = None,
) -> None:
    """Rename an aircraft. Its record goes with it, and so do later logs that give its old name."""
    with opened(store) as fleet:
        say(f"{aircraft} is now {fleet.rename(aircraft, name, by=who(by))}.")


def recorders(
    store: Store,
    recorder: Annotated[int | None, typer.Argument(metavar="[RECORDER]", help="Show this one's columns.")] = None,
    map_file: Annotated[
        Path | None, typer.Option("--map", metavar="FILE", help="Make this its answers, and read its logs again.")
    ] = None,
    by: By = None,
    as_json: options.AsJson = False,
) -> None:
    """List the headers that logs came with, show how one is read, or change that."""
    if map_file and recorder is None:
        raise InputError("say which recorder the map is for: `turbotrend fleet recorders` lists them")
    with opened(store) as fleet:
        if recorder is not None and map_file:
            with terminal.progress() as advance:
                notes = fleet.set_answers(recorder, map_file, by=who(by), progress=advance)
            for note in notes:
                terminal.warn(note)
        found = fleet.recorders() if recorder is None else [fleet.recorder(recorder)]
    if as_json:
        terminal.print_json({"recorders": found})
    elif recorder is None:
        rows = ([each.id, sum(each.stored.values()), each.example, ", ".join(each.stored)] for each in found)
        print_table(["Recorder", "Logs", "Example", "Aircraft"], rows)
    else:
        _print_columns(found[0])


def _print_columns(recorder: "Recorder") -> None:
    rows = []
    for each in recorder.columns:
        meaning = (each.meaning or "read") if each.is_read else "not read"
        answer = "given" if each.is_answered else ""
        rows.append([each.column, meaning, each.engine, each.unit, answer, ", ".join(each.cells)])
    print_table(["Column", "Is", "Engine", "Unit", "Answer", "Some cells"], rows)
    for name, value in recorder.answers.items():
        if name != "columns":
            say(f"{name}: {value}")


def imports(
    store: Store,
    number: Annotated[int | None, typer.Argument(metavar="[IMPORT]", help="Give each file's outcome in it.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """List the latest imports, or say what became of each file of one."""
    with opened(store) as fleet:
        if number is None:
            found = fleet.imports()
            if as_json:
                return terminal.print_json({"imports": found})
            rows = ([each.id, each.time, each.accepted, each.duplicate, each.refused] for each in found)
            return print_table(["Import", "Time", "Accepted", "Duplicate", "Refused"], rows)
        added = fleet.outcomes(number)
    if as_json:
        return terminal.print_json(added)
    files = ([each.path, each.outcome, each.reason or ", ".join(each.aircraft)] for each in added.files)
    print_table(["File", "Outcome", "Aircraft, or reason"], files)
    for note in added.notes:
        say(note)
    return None


def _chosen(
    fleet: "Fleet",
    numbers: list[int] | None,
    aircraft: str | None,
    named: str | None,
    since: str | None,
    until: str | None,
    removed: bool = False,
) -> list[int]:
    if numbers and not (aircraft or named or since or until):
        return sorted(set(numbers))
    if numbers or not aircraft:
        raise InputError("give the logs' numbers, or else --aircraft, with any of --named, --since and --until")
    found = fleet.find_logs(aircraft, named=named, since=since, until=until)
    if chosen := [log.id for log in found if (log.is_removed_by_a_person if removed else not log.removed)]:
        return chosen
    raise InputError(f"{aircraft} has no such {'removed ' if removed else ''}logs")
