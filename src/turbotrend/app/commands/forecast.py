"""`turbotrend forecast`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from turbotrend.app import terminal
from turbotrend.app.options import AsJson

if TYPE_CHECKING:
    from turbotrend.api.forecast import Forecast


def register(app: typer.Typer) -> None:
    app.command()(forecast)


def forecast(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The units in service: unit, cycle and readings.")],
    history: Annotated[Path, typer.Option(metavar="FILE", help="The same columns, for units that ran to failure.")],
    condition: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="A column that describes the operating point. Repeatable.")
    ] = None,
    horizon: Annotated[float | None, typer.Option(metavar="N", help="Give longer lives as N cycles.")] = None,
    engine: Annotated[
        str | None, typer.Option(metavar="COL", help="The column that says which units are lives of one engine.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Learn remaining life from units that ran to failure."""
    from turbotrend.api import forecast as api

    result = api.forecast(file, history, condition or (), horizon, engine)
    for note in result.notes:
        terminal.warn(note)
    if as_json:
        terminal.print_json(result)
    else:
        _show(result, horizon)


def _show(result: "Forecast", horizon: float | None) -> None:
    from rich import box
    from rich.table import Column, Table

    def cycles(value: float) -> str:
        digits = 0 if result.held_out_rmse >= 2 else 1
        return f"{value:.{digits}f}" + ("+" if horizon is not None and value >= horizon else "")

    figures = [Column(name, justify="right") for name in ("At cycle", "Cycles left", "90 % interval")]
    table = Table("Unit", *figures, "", box=box.SIMPLE_HEAD)
    for unit in result.soonest_first:
        interval = f"{cycles(unit.low)} to {cycles(unit.high)}"
        remark = "unlike the history" if unit.unfamiliar else "by age alone" if unit.age_alone else ""
        table.add_row(str(unit.unit), f"{unit.cycle:g}", cycles(unit.remaining), interval, remark)
    terminal.out.print(table)
    terminal.out.print(
        f"Learned from {result.histories} histories and {len(result.columns)} columns. "
        f"Tried on histories that it had not learned from, its error was {result.held_out_rmse:g} cycles (RMSE), "
        f"and {result.age_rmse:g} by age alone."
    )
