"""turbotrend demo"""

from pathlib import Path
from typing import Annotated

import typer

from turbotrend.app import terminal


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For its logs and its report.")] = Path("turbotrend-demo"),
) -> None:
    """Simulate a small fleet with faults, analyse it, and write its report."""
    from turbotrend.app import summary
    from turbotrend.app.report.demo import demo

    with terminal.progress() as advance:
        made = demo(out, advance)
    summary.print_engines(made.analysis.engines, made.analysis.profile)
    terminal.out.print(terminal.printable(f"Simulated logs: {made.logs}"), soft_wrap=True)
    terminal.out.print(terminal.printable(f"Report: {made.report}"), soft_wrap=True)
