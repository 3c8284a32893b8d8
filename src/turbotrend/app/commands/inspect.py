"""turbotrend inspect"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from turbotrend.app import options, terminal
from turbotrend.app.cures import for_command

if TYPE_CHECKING:
    from turbotrend.api.inspect import ChannelSummary, FileSummary

_COLOURS = {"accepted": "green", "duplicate": "yellow", "refused": "red"}


def register(app: typer.Typer) -> None:
    app.command()(inspect)


def inspect(
    paths: options.Paths,
    profile: options.Profiles = None,
    map_file: options.MapFile = None,
    write_map: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write what was understood as a new map file, to correct.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Show what is understood of each log, and what is assumed."""
    from turbotrend.api import inspect as api

    with terminal.progress() as advance:
        found = api.inspect(
            paths, profile=options.by_aircraft(profile), map_file=map_file, write_map=write_map, progress=advance
        )
    if as_json:
        terminal.print_json(found)
    else:
        shown: set[tuple[object, ...]] = set()
        for file in found.files:
            _print_file(file, shown)
        if found.passed_over:
            terminal.say(f"Passed over, as not logs: {', '.join(found.passed_over)}")
    if write_map:
        terminal.warn(f"Wrote {write_map}. Correct it, then give it to --map.")
    if not found.files:
        terminal.warn("turbotrend: no logs were found there")
    raise typer.Exit(terminal.exit_status(found.files))


def _print_file(file: "FileSummary", shown: set[tuple[object, ...]]) -> None:
    """A file's columns are listed only the first time that they are met, so that a fleet stays readable."""
    from turbotrend.core.wording import counted
    from turbotrend.ingest.losses import sentences

    reason = f": {for_command(file.reason, file.cure)}" if file.reason else ""
    terminal.say(f"{file.path}: {file.outcome}{reason}", style=_COLOURS[file.outcome])
    if file.outcome != "accepted":
        return
    minutes, seconds = divmod(round(file.duration_s), 60)
    start = f"from {file.start:%Y-%m-%d %H:%M:%S}" if file.start else "undated"
    flights = counted(file.flights, "flight")
    flown = f", {flights}, {minutes // 60}:{minutes % 60:02}:{seconds:02}" if file.flights else ""
    terminal.say(f"  {file.aircraft}, {start}: {file.rows:,} rows{flown}")
    columns = (*((channel.source, channel.source_unit) for channel in file.channels), *file.ignored)
    if columns not in shown:
        shown.add(columns)
        _print_channels(file.channels)
        if file.ignored:
            terminal.say(f"  Ignored: {', '.join(file.ignored)}", style="dim")
    elif dropouts := [f"{channel.source} {channel.dropouts:,}" for channel in file.channels if channel.dropouts]:
        terminal.say(f"  Dropouts: {', '.join(dropouts)}")
    of_header = sentences(loss for loss in file.losses if loss.column and not loss.count)
    for note in file.notes:
        if (columns, note) not in shown or not (note.startswith("Read as") or note in of_header):
            shown.add((columns, note))
            terminal.say(f"  {note}")


def _print_channels(channels: "list[ChannelSummary]") -> None:
    from rich.padding import Padding
    from rich.table import Column, Table

    from turbotrend.core.channels import Signal
    from turbotrend.core.headers import header_of

    figures = ["Count", "Min", "Mean", "Max"]
    if any(channel.dropouts for channel in channels):
        figures.append("Dropouts")
    table = Table(
        Column("Column", overflow="fold"),
        Column("Read as", no_wrap=True),
        Column("Unit", no_wrap=True),
        *(Column(name, justify="right", no_wrap=True) for name in figures),
        box=None,
        padding=(0, 1, 0, 0),
    )
    for channel in channels:
        name = header_of(Signal(channel.name, channel.engine))
        cells = [f"{channel.count:,}", *map(_figure, (channel.min, channel.mean, channel.max)), f"{channel.dropouts:,}"]
        table.add_row(terminal.printable(channel.source), name, channel.unit, *cells[: len(figures)])
    terminal.out.print(Padding(table, (0, 0, 0, 2), expand=False))


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}" if abs(value) >= 10 else f"{value:.2f}"
