"""turbotrend reproduce"""

from pathlib import Path
from typing import Annotated

import typer

from turbotrend.app import options, terminal


def register(app: typer.Typer) -> None:
    app.command()(reproduce)


def reproduce(
    year: Annotated[str, typer.Argument(metavar="2021|2022", help="Matrix networks, or trends by a Jordan network.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE|DIR", help="The page: turbotrend-YEAR.html by default, and none with --json."),
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="The paper's own sizes, and more trials: minutes.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Repeat a paper's experiments, and write a page with its figures beside ours."""
    from turbotrend.api.reproduce import reproduce
    from turbotrend.app.pages.render import check_page_replaceable
    from turbotrend.app.pages.reproduction import write_reproduction

    name = Path(f"turbotrend-{year}.html")
    page = None if as_json else name
    if out:
        page = out if out.suffix and not out.is_dir() else out / name
    if page:
        check_page_replaceable(page)  # before the work, not after it
    with terminal.progress() as advance:
        result = reproduce(year, full=full, progress=advance)
    if page:
        write_reproduction(page, result)
    if as_json:
        terminal.print_json(result)
    else:
        for each in result.experiments:
            terminal.out.print(f"{each.title}: {each.verdict}", style="bold")
            terminal.say(f"  Paper: {each.paper}", f"  Ours:  {each.ours}")
    if page:
        (terminal.warn if as_json else terminal.say)(f"Page: {page}")
