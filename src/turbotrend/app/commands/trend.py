"""`turbotrend trend` and `turbotrend train-trend`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from turbotrend.app import options, terminal
from turbotrend.core.errors import InputError

if TYPE_CHECKING:
    from rich.table import Table

    from turbotrend.api.trend import Backtest, ColumnTrend, Trends

EPISODES_SHOWN = 10  # of each column

ColumnNames = Annotated[
    list[str] | None, typer.Option("--column", metavar="COL", help="Use only this column. May be repeated.")
]


def register(app: typer.Typer) -> None:
    app.command()(trend)
    app.command()(train_trend)


def trend(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Any table with a header.")],
    columns: ColumnNames = None,
    learn: Annotated[
        int | None, typer.Option(metavar="N", help="The first N rows are healthy. Default: a quarter, up to 5,000.")
    ] = None,
    false_alarm_every: Annotated[
        int, typer.Option(metavar="N", help="Healthy rows between false alarms in one column, on average.")
    ] = 10_000,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="ewma, jordan, abbe, cusum and others, or a file from train-trend.")
    ] = "ewma",
    given: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="Take out this column's effect first, such as the load's. May be repeated."),
    ] = None,
    chart: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the charts to this HTML file.")] = None,
    backtest: Annotated[
        bool, typer.Option("--backtest", help="The whole table is healthy: count its false alarms at each setting.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Find trends in the numeric columns of any table, with their onsets and slopes."""
    from turbotrend.api import trend as api

    if chart:
        _check_chart(chart, backtest)
    with terminal.progress() as advance:
        run = api.backtest if backtest else api.trend
        result = run(file, columns or (), learn, false_alarm_every, method, given or (), progress=advance)

    if as_json:
        terminal.print_json(result)
    elif isinstance(result, api.Trends):
        _print_trends(result)
    else:
        _print_backtest(result)
    for note in result.notes:
        terminal.warn(note)
    for column in result.untested:
        terminal.warn(f"Not tested: {column.column}, as {column.reason}.")
    if isinstance(result, api.Trends):
        for tested in result.columns:
            if tested.caution:
                terminal.warn(f"In {tested.name}, {tested.caution}.")
        if chart:
            from turbotrend.app.pages.trend import write_trends

            terminal.warn(f"Charts: {write_trends(chart, result, file.name)}")
    if any(column.refused for column in result.untested):
        raise typer.Exit(terminal.SOME_REFUSED)


def _check_chart(chart: Path, backtest: bool) -> None:
    from turbotrend.app.pages.render import check_page_replaceable

    if backtest:
        raise InputError("A backtest has no chart. Leave out --backtest to chart the alarms at one setting.")
    if chart.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The chart is a web page, so its name must end in .html, unlike {chart}.")
    check_page_replaceable(chart)


def train_trend(
    save: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the committee, as JSON.")],
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A table of healthy rows. Default: white noise.")
    ] = None,
    columns: ColumnNames = None,
    network: Annotated[
        str, typer.Option(metavar="NAME", help="jordan, plain-jordan, elman, perceptron or perceptron-rbf.")
    ] = "jordan",
    trainer: Annotated[str, typer.Option(metavar="NAME", help="hybrid, gradient or genetic.")] = "hybrid",
    members: Annotated[int, typer.Option(metavar="N", help="Pairs of filters in the committee.")] = 10,
    epochs: Annotated[int, typer.Option(metavar="N", help="Epochs for each of the two filters.")] = 100,
    seed: options.Seed = 0,
) -> None:
    """Train a committee of networks for `trend`, on your healthy rows with synthetic trends added."""
    from turbotrend.api.trend import train_committee

    with terminal.progress() as advance:
        settings = {"members": members, "epochs": epochs, "seed": seed}
        train_committee(save, file, columns or (), network=network, trainer=trainer, progress=advance, **settings)
    terminal.say(f"Saved. Next: turbotrend trend FILE --method {shlex.quote(str(save))}")


def _print_trends(result: "Trends") -> None:
    alarmed = [column for column in result.columns if column.episodes]
    learned, tested = (
        f"{row:,}" + (f" ({terminal.printable(date)})" if (date := result.date(row)) else "")
        for row in (result.learn - 1, result.rows - 1)
    )
    terminal.out.print(
        f"Columns with alarms: {len(alarmed):,} of {len(result.columns):,}. "
        f"Learned from rows 0 to {learned}, and tested to row {tested}, by {result.method}.\n"
        f"At one false alarm in {result.false_alarm_every:,} rows, chance alone gives each column about "
        f"{(result.rows - result.learn) / result.false_alarm_every:,.2f}.",
        soft_wrap=True,
    )
    if given := terminal.printable(", ".join(result.given)):
        terminal.say(f"The effect of {given} was taken out first.")
    if alarmed:
        table = _table("Column", "Onset", "Raised", "Last", "Alarms", "Slope/row", "Shift")
        for column in alarmed:
            _add_episodes(table, column, result)
        terminal.out.print(table)
    for column in result.columns:
        if not column.episodes:
            terminal.say(f"No alarm: {column.name}; {column.sensitivity}.")


def _add_episodes(table: "Table", column: "ColumnTrend", result: "Trends") -> None:
    longest = column.longest(EPISODES_SHOWN)
    for episode in longest:
        rows = (_place(result, row) for row in (episode.onset, episode.first, episode.last))
        slope = "a step" if episode.slope is None else f"{episode.slope:+.3g}"
        if episode.levelled is not None:
            slope += f", level from\n{_place(result, episode.levelled)}"
        table.add_row(terminal.printable(column.name), *rows, f"{episode.alarms:,}", slope, f"{episode.shift:+.3g}")
    if more := len(column.episodes) - len(longest):
        table.add_row(f"and {more:,} shorter")


def _place(result: "Trends", row: int) -> str:
    date = result.date(row)
    return f"{terminal.printable(date)}\nrow {row:,}" if date else f"{row:,}"


def _print_backtest(result: "Backtest") -> None:
    terminal.out.print(
        f"Learned from rows 0 to {result.learn - 1:,}, and tested to row {result.rows - 1:,}, by {result.method}. "
        "Alarms far beyond those expected mean that the healthy rows differ from the later ones."
    )
    table = _table("Column", "False alarm every", "Expected", "Alarms", "Episodes")
    for trial in result.trials:
        counts = f"{trial.expected:,.2f}", f"{trial.alarms:,}", f"{trial.episodes:,}"
        table.add_row(terminal.printable(trial.column), f"{trial.false_alarm_every:,}", *counts)
    terminal.out.print(table)


def _table(name: str, *numbers: str) -> "Table":
    from rich import box
    from rich.table import Column, Table

    columns = (Column(header, justify="right") for header in numbers)
    return Table(Column(name, overflow="fold"), *columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
