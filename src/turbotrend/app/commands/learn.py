"""turbotrend learn"""

from pathlib import Path
from typing import Annotated

import typer

from turbotrend.app import options, terminal


def register(app: typer.Typer) -> None:
    app.command()(learn)


def learn(
    paths: options.Paths,
    save: Annotated[Path, typer.Option(metavar="MODEL", help="The file to save the model in.")],
    first: Annotated[
        int | None, typer.Option("--learn", min=1, metavar="N", help="Use only each aircraft's first N logs.")
    ] = None,
    aircraft: Annotated[
        str | None, typer.Option(metavar="ID", help="Which of a fleet's aircraft it is for, or a lone one's name.")
    ] = None,
    profile: options.Profiles = None,
    map_file: options.MapFile = None,
    events: options.Events = None,
    method: options.Method = None,
    as_json: options.AsJson = False,
) -> None:
    """Learn an aircraft's baseline from healthy logs, for `watch` and `export`."""
    from turbotrend.api.learn import learn
    from turbotrend.app import summary, wording

    with terminal.progress() as advance:
        result = learn(
            paths,
            save,
            learn=first,
            aircraft=aircraft,
            profile=options.by_aircraft(profile),
            map_file=map_file,
            events=events,
            method=method,
            progress=advance,
        )
    summary.print_warnings(result.files, result.notes)
    for alert in result.alerts:
        terminal.warn(
            f"These logs may not be healthy. Engine {alert.engine}, {wording.when(alert.onset)}: {alert.summary}"
        )
    if as_json:
        terminal.print_json(result)
    else:
        pool = f", together with {result.pooled_with} other aircraft" if result.pooled_with else ""
        terminal.say(
            f"Learned {result.aircraft} from {wording.counted(result.flights, 'flight')}{pool}.",
            f"Watched on {wording.counted(len(result.engines), 'engine')}: {', '.join(result.channels)}.",
            f"Saved in {save}. Next: turbotrend watch {save}",
        )
    raise typer.Exit(terminal.exit_status(result.files))
