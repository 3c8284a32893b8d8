"""`turbotrend knowledge`."""

from collections.abc import Mapping
from typing import Annotated

import typer

from turbotrend.app import options, terminal
from turbotrend.core.errors import InputError

FLAWED = 1  # exit status
POOR_MISFIT = 1.5
SpeedOption = Annotated[float, typer.Option("--ng", metavar="PERCENT", help="The corrected gas generator speed.")]
SIGNS_ONLY = "There is no model of this engine type: trust the signs, and not the sizes."


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Check and question what turbotrend knows about faults.", no_args_is_help=True)
    for command in (check, show, explain):
        group.command()(command)
    app.add_typer(group, name="knowledge")


def check(profile: options.ProfileName = "turboshaft", as_json: options.AsJson = False) -> None:
    """Look for contradictions, redundancy, and disagreement with the engine model."""
    from turbotrend.api.knowledge import check_knowledge

    audit = check_knowledge(str(profile))
    if as_json:
        terminal.print_json(audit)
    else:
        for problem in audit.problems:
            terminal.say(f"{problem.key}: {problem.kind}: {problem.message}")
        against = "each other and the engine model" if audit.modelled else "each other (there is no engine model)"
        terminal.out.print(
            f"Checked {audit.causes} causes, {audit.effects} effects and {audit.rules} rules against {against}. "
            f"Problems: {len(audit.problems) or 'none'}.",
            soft_wrap=True,
        )
    if audit.problems:
        raise typer.Exit(FLAWED)


def show(
    cause: Annotated[str, typer.Argument(metavar="CAUSE", help="Such as compressor, bleed_leak or sensor_oat.")],
    profile: options.ProfileName = "turboshaft",
    ng: SpeedOption = 90,
    as_json: options.AsJson = False,
) -> None:
    """What a fault would show, at equal gas generator speed."""
    from turbotrend.api.knowledge import show_fault
    from turbotrend.core.units import shown_unit

    fault = show_fault(cause, str(profile), ng)
    if as_json:
        terminal.print_json(fault)
        return
    lines = [f"{cause}: {fault.label}"]
    for form in fault.forms:
        lines.append(f"\nWith {_changes(form.changes)}:")
        for shift in form.shifts:
            unit = shown_unit(shift.unit)
            lines.append(
                f"  {shift.channel:<14}{shift.typical:+7.1f} {unit:<3} ({shift.low:+.1f} to {shift.high:+.1f})"
            )
    if not fault.forms:
        lines.append("It has no `leads_to`, so only a rule or a precedent can name it.")
    terminal.out.print("\n".join(lines if fault.modelled else [*lines, "", SIGNS_ONLY]), soft_wrap=True)


def explain(
    shifts: Annotated[
        list[str],
        typer.Argument(metavar="CHANNEL=SHIFT...", help="°C for a temperature, % otherwise: tgt=18 fuel_flow=3 p3=0"),
    ],
    profile: options.ProfileName = "turboshaft",
    ng: SpeedOption = 90,
    as_json: options.AsJson = False,
) -> None:
    """Which changes in an engine's health explain these shifts, several at once if need be."""
    from turbotrend.api.knowledge import explain_shifts

    parsed = dict(map(_shift, shifts))
    if len(parsed) < len(shifts):
        raise InputError("A channel is given twice.")
    explanations = explain_shifts(parsed, str(profile), ng)
    if as_json:
        terminal.print_json({"explanations": explanations})
        return
    for each in explanations:
        fit = "" if each.misfit < POOR_MISFIT else " (a poor fit)"
        line = f"{100 * each.probability:3.0f} %  {' + '.join(each.causes)}{fit}: {_changes(each.changes)}"
        terminal.say(line)
    if not explanations:
        terminal.out.print("No known cause shows in these channels.")


def _shift(text: str) -> tuple[str, float]:
    channel, _, number = text.partition("=")
    try:
        return channel.strip().lower(), float(number.replace("−", "-"))
    except ValueError:
        raise InputError(f"{text!r} is not CHANNEL=SHIFT with a plain number, such as tgt=18 or p3=-1.5") from None


def _changes(changes: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {amount:+.3g}" for name, amount in changes.items())
