"""turbotrend states"""

from typing import TYPE_CHECKING, Annotated

import typer

from turbotrend.app import options, terminal
from turbotrend.core.errors import InputError

if TYPE_CHECKING:
    from turbotrend.expert.states import Outlook


def register(app: typer.Typer) -> None:
    app.command()(states)


def states(
    paths: options.Paths,
    learn: options.Learn = None,
    hours: Annotated[int, typer.Option(min=1, metavar="N", help="Look this many hours of running ahead.")] = 100,
    aircraft: options.AircraftName = None,
    profile: options.Profiles = None,
    map_file: options.MapFile = None,
    method: options.Method = None,
    as_json: options.AsJson = False,
) -> None:
    """Estimate how engines pass between idle, work and fault, and the chance of trouble ahead."""
    from turbotrend.api.states import states
    from turbotrend.app import summary

    with terminal.progress() as advance:
        result = states(
            paths,
            learn=learn,
            hours=hours,
            aircraft=aircraft,
            profile=options.by_aircraft(profile),
            map_file=map_file,
            method=method,
            progress=advance,
        )
    summary.print_warnings(result.files, result.notes)
    if result.outlook is None:
        raise InputError("the chain needs recorded flights in which an engine runs, and there are none in these logs")
    if as_json:
        terminal.print_json(result.outlook, files=result.files)
    else:
        terminal.say(*_lines(result.outlook))
        summary.print_files(result.files)
    raise typer.Exit(terminal.exit_status(result.files))


def _lines(outlook: "Outlook") -> list[str]:
    lines = [outlook.summary, "", "The chance of each transition in one second of running:"]
    lines.append(f"{'From':14}" + "".join(f"{f'to S{state}':>12}" for state in range(4)) + f"{'Hours seen':>12}")
    for name, chances, hours in zip(outlook.names, outlook.transitions, outlook.state_hours, strict=True):
        cells = [f"{chance:.6f}" if chance > 0.1 else f"{chance:.3g}" for chance in chances] if hours else ["-"] * 4
        lines.append(f"{name:14}" + "".join(f"{cell:>12}" for cell in cells) + f"{hours:12,.1f}")
    return [*lines, "", f"There are no long-run figures: {outlook.long_run_declined}. The fleet store records repairs."]
