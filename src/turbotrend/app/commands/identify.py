"""`turbotrend identify` and `turbotrend predict`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from turbotrend.app import terminal
from turbotrend.app.options import AsJson, Seed

if TYPE_CHECKING:
    from turbotrend.api.identify import Identification


def identify(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables: a recording each, one row a step.")],
    inputs: Annotated[list[str], typer.Option("--input", metavar="COL", help="A column that drives the plant.")],
    outputs: Annotated[list[str], typer.Option("--output", metavar="COL", help="A column to predict.")],
    save: Annotated[Path, typer.Option(metavar="MODEL", help="The JSON file to keep the model in.")],
    neurons: Annotated[
        int | None, typer.Option(metavar="N", help="Lag neurons, which hold the state. [default: by validation]")
    ] = None,
    tanh_neurons: Annotated[
        int | None, typer.Option(metavar="N", help="Nonlinear neurons; 0 is a linear model. [default: by validation]")
    ] = None,
    trainer: Annotated[
        Literal["levenberg", "evolutionary"], typer.Option(help="The evolutionary one is the 2021 paper's, and slow.")
    ] = "levenberg",
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The HTML report. [default: beside the model, unless --json]")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Learn a dynamic model of any plant from recordings of its inputs and outputs."""
    from turbotrend.api.identify import identify

    if report and report.suffix.lower() not in (".html", ".htm"):
        raise typer.BadParameter("the report's name must end in .html", param_hint="--report")
    if report and report.resolve() == save.resolve():
        raise typer.BadParameter("the report would replace the model", param_hint="--report")
    report = report or (None if as_json else save.with_suffix(".report.html"))
    if report:
        from turbotrend.app.pages.render import check_page_replaceable

        check_page_replaceable(report)
    with terminal.progress() as progress:
        result = identify(
            files,
            inputs,
            outputs,
            save,
            neurons=neurons,
            tanh_neurons=tanh_neurons,
            seed=seed,
            trainer=trainer,
            progress=progress,
        )
    refusals = [f"refused {file.reason}" for file in result.files if file.outcome == "refused"]
    _warn(refusals + result.warnings)
    if report:
        from turbotrend.app.pages.identification import write_report

        write_report(report, result)
    if as_json:
        terminal.print_json(result)
    else:
        terminal.say(*_summary(result), f"Model:  {save}", f"Report: {report}")
    raise typer.Exit(terminal.exit_status(result.files))


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `identify` saved.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table with the model's input columns.")],
    warmup: Annotated[
        int, typer.Option(min=0, metavar="N", help="Set the state from the first N rows' outputs; 0 starts at rest.")
    ] = 0,
    signals: Annotated[bool, typer.Option("--signals", help="Add the virtual signals as further columns.")] = False,
) -> None:
    """Run an identified model on a table's inputs, and print its outputs as CSV."""
    from turbotrend.api.predict import predict

    result = predict(model, file, warmup, signals=signals)
    _warn(result.warnings)
    sys.stdout.buffer.write(result.table.write_csv().encode())


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        terminal.warn(f"turbotrend: {warning}")


def _summary(result: "Identification") -> list[str]:
    lines = [result.description]
    for fit in result.outputs:
        held_out = "" if fit.validation_rmse is None else f", {fit.validation_rmse:.3g} on rows not trained on"
        lines.append(f"{fit.name}: fit {fit.fit_percent:.1f} %; free-run RMSE {fit.rmse:.3g} in training{held_out}")
    return lines


def register(app: typer.Typer) -> None:
    app.command()(identify)
    app.command()(predict)
