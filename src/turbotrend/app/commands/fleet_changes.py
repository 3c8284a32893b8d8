"""turbotrend fleet: the commands that add to the record."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from turbotrend.app import options, terminal
from turbotrend.app.commands.fleet import At, By, Store, Why, commands, opened, who, who_or_program
from turbotrend.app.terminal import say
from turbotrend.core.errors import InputError

if TYPE_CHECKING:
    from turbotrend.api.fleet import Fleet
    from turbotrend.fleet.results import Added

MOST_DUPLICATES = 10  # that are named
KINDS = "installed, engine-change, module-change, sensor-change, rebaseline, wash, repair, inspection or note."
AlertId = Annotated[int, typer.Argument(metavar="ALERT", help="Its number, from `fleet alerts`.")]


def register(app: typer.Typer) -> None:
    for command in (add, remove_samples, event, undo, acknowledge, confirm, dismiss, reopen):
        commands.command()(command)


def add(
    store: Store,
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH...]", help="Flight logs, or folders of them.")
    ] = None,
    learn: options.Learn = None,
    aircraft: options.AircraftName = None,
    profile: options.Profiles = None,
    map_file: options.MapFile = None,
    events: options.Events = None,
    method: options.Method = None,
    by: By = None,
    as_json: options.AsJson = False,
) -> None:
    """Add logs, in any order, or a maintenance log, and watch them. The store is made if there is none."""
    from turbotrend.core.profile import MonitorMethod
    from turbotrend.ingest.maintenance.log import MaintenanceLog

    if not (paths or events):
        hint = ". To change only the method, use `turbotrend fleet method`" if method else ""
        raise InputError(f"name some flight logs, or a maintenance log with --events{hint}")
    method = MonitorMethod.named(method)  # a bad method or maintenance log must not leave a new store
    maintenance = MaintenanceLog.read(events, map_file) if events else None
    with opened(store, create=bool(paths)) as fleet, terminal.progress() as advance:
        added = fleet.add(
            paths or [],
            learn=learn,
            aircraft=aircraft,
            profile=options.by_aircraft(profile),
            map_file=map_file,
            events=maintenance,
            method=method,
            by=who_or_program(by),
            progress=advance,
        )
    print_added(added, as_json)
    if not (added.files or events):
        raise InputError("no logs were found there")
    raise typer.Exit(terminal.exit_status(added.files) if added.files else 0)


def print_added(added: "Added", as_json: bool) -> None:
    from turbotrend.app import summary

    # A folder that is added again each morning is mostly duplicates.
    duplicates = sum(file.outcome == "duplicate" for file in added.files)
    summary.print_warnings(
        [f for f in added.files if duplicates <= MOST_DUPLICATES or f.outcome != "duplicate"], added.notes
    )
    if as_json:
        terminal.print_json(added)
    else:
        if added.files:
            summary.print_files(added.files)
        for case in added.raised:
            say(f"New alert {case.id}, on {case.engine} ({case.alert.status}): {case.alert.summary}")


def remove_samples(
    table: Annotated[str, typer.Argument(metavar="FILE", help="The name of the table that brought them.")],
    store: Store,
    why: Why,
    aircraft: Annotated[str | None, typer.Option(metavar="ID", help="Only this aircraft's.")] = None,
    by: By = None,
) -> None:
    """Take a table's oil samples, run-downs and the like out of the history. Adding it by name brings them back."""
    with opened(store) as fleet:
        say(f"Samples removed: {fleet.remove_samples(Path(table).name, aircraft, by=who(by), why=why):,}.")


def event(
    kind: Annotated[str, typer.Argument(metavar="KIND", help=KINDS)],
    engine: Annotated[str, typer.Argument(metavar="ENGINE", help="As in AC07/2; or AC07, for all its engines.")],
    store: Store,
    at: At = None,
    serial: Annotated[str | None, typer.Option(metavar="TEXT", help="Of the engine that is there afterwards.")] = None,
    note: Annotated[str, typer.Option(metavar="TEXT", help="What was done, and why.")] = "",
    learn: Annotated[int | None, typer.Option(min=1, metavar="N", help="Logs to learn the new baseline from.")] = None,
    moved: Annotated[
        bool,
        typer.Option("--moved", help="The serial number comes from another position, where no change is on record."),
    ] = False,
    by: By = None,
    as_json: options.AsJson = False,
) -> None:
    """Record maintenance, name an engine's serial number, or start a new baseline."""
    with opened(store) as fleet, nullcontext() if as_json else saying_what_changed(fleet):
        recorded = fleet.record(
            kind, engine, at, by=who(by), note=note, serial=serial, learn=learn, moved=moved or None
        )
        for effect in fleet.effects(recorded.id):
            terminal.warn(effect)
        if as_json:
            terminal.print_json(recorded)
            return
        when = f", {'at' if recorded.has_hour else 'on'} {recorded.when}" if recorded.time else ""
        say(f"Event {recorded.id} is on record{when}. `fleet undo {recorded.id}` takes it back.")
        if recorded.kind.starts_baseline:
            say("A new baseline is learned from the flights after it.")


def undo(
    event: Annotated[int, typer.Argument(metavar="EVENT", help="Its number, from `fleet events`.")],
    store: Store,
    why: Why,
    by: By = None,
) -> None:
    """Take an event back. If it started a baseline, the old one returns."""
    with opened(store) as fleet, saying_what_changed(fleet):
        say(f"Event {event} was undone {fleet.undo(event, by=who(by), why=why).undone}")


@contextmanager
def saying_what_changed(fleet: "Fleet") -> Iterator[None]:
    """After the block, name each alert that it has opened or closed."""
    before = {case.id for case in fleet.cases()}
    yield
    now = {case.id for case in fleet.cases()}
    for number in sorted(before ^ now):
        case, state = fleet.case(number), "open" if number in now else "no longer open"
        say(f"Alert {number}, on {case.engine}, is {state}: {case.alert.summary}")


def acknowledge(alert: AlertId, store: Store, why: Why = "", by: By = None) -> None:
    """Say that an alert has been seen. It still sets its engine's status."""
    _review(store, alert, "acknowledged", by, why)


def confirm(
    alert: AlertId,
    store: Store,
    cause: Annotated[str, typer.Option(metavar="NAME", help="What was found, such as compressor or sensor_tgt.")],
    why: Why = "",
    by: By = None,
) -> None:
    """Record an alert's cause. A trend's pattern then counts as a precedent."""
    _review(store, alert, "confirmed", by, why, cause)


def dismiss(alert: AlertId, store: Store, why: Why, by: By = None) -> None:
    """Close an alert as it stands. It comes back if it gets worse."""
    _review(store, alert, "dismissed", by, why)


def reopen(alert: AlertId, store: Store, why: Why, by: By = None) -> None:
    """Take back a dismissal or a confirmation. A confirmation before it counts again."""
    _review(store, alert, "reopened", by, why)


def _review(store: Store, alert: int, verdict: str, by: str | None, why: str, cause: str | None = None) -> None:
    with opened(store) as fleet:
        before = fleet.case(alert)
        case = fleet.review(alert, verdict, by=who(by), why=why, cause=cause, seen=before.revision)
        status = next((f" The engine is at {e.status}." for e in fleet.ranked() if e.id == case.engine), "")
        say(f"Alert {alert}, on {case.engine}, is {case.state}.{status}")
        if case.state != verdict:
            say(f"What counts is an earlier review. {case.reviewed}.")
        elif verdict != "reopened" and before.state in ("confirmed", "dismissed"):
            say(f"This takes the place of an earlier review. {before.reviewed}.")
        known = fleet.causes(alert)
        if cause and case.reviews[-1].cause not in known | fleet.causes():
            say(f"{cause!r} is kept as a cause of your own. The known ones are {', '.join(known)}.")
