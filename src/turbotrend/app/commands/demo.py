"""turbotrend demo"""

from pathlib import Path
from typing import Annotated

import typer

from turbotrend.app import terminal
from turbotrend.app.commands.serve import PortOption, announce_and_open


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For its logs and its report.")] = Path("turbotrend-demo"),
    serve: Annotated[bool, typer.Option("--serve", help="Then open the dashboard on this fleet.")] = False,
    port: PortOption = 8000,
) -> None:
    """Simulate a small fleet's year, with wear and faults, analyse it, and write its report."""
    from turbotrend.app import summary
    from turbotrend.app.report.demo import demo

    with terminal.progress() as advance:
        made = demo(out, advance)
    summary.print_engines(made.analysis.engines)
    terminal.say(f"Simulated logs: {made.logs}")
    terminal.say(f"Report: {made.report}")
    if serve:
        from turbotrend.app.web import server
        from turbotrend.app.web.demo import demo_store

        with terminal.progress() as advance:
            store = demo_store(made.logs, advance)
        server.serve(store, port, ready=announce_and_open)
