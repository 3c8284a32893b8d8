"""turbotrend fleet: the commands that only read."""

import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from turbotrend.app import options, terminal
from turbotrend.app.commands.fleet import OneAircraft, Store, commands, opened, print_table
from turbotrend.app.terminal import say
from turbotrend.core.errors import InputError

if TYPE_CHECKING:
    from turbotrend.core.gauge import Gauge
    from turbotrend.fleet.results import Case, PlacedEvent

EngineId = Annotated[str, typer.Argument(metavar="ENGINE", help="As in AC07/2.")]

EXPORTED = "engines, flights, trends, checks, alerts, reviews, events, logs, samples, or usage (hours and cycles)."


def register(app: typer.Typer) -> None:
    for command in (
        status,
        alerts,
        engine,
        flight,
        serials,
        history,
        audit,
        events,
        logs,
        original,
        outlook,
        report,
        export,
    ):
        commands.command()(command)


def status(
    store: Store,
    aircraft: OneAircraft = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Say only what has changed since then: 2026-03-14, or 7d for a week."),
    ] = None,
    fail_on: Annotated[
        Literal["unchecked", "watch", "action", "immediate"] | None,
        typer.Option(help=f"Exit with {terminal.AT_STATUS} if any engine is at this status or a worse one."),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Say how every engine stands today."""
    from turbotrend.app import summary
    from turbotrend.assessment.brief import brief
    from turbotrend.core.findings import Status
    from turbotrend.ingest.sources.files import natural_order

    with opened(store) as fleet:
        engines, today = [line.engine for line in fleet.ranked(aircraft)], fleet.today
        start = None if since is None else _start_of_brief(since, today)
        news = brief(engines, start) if start else []
        if as_json:
            # An aircraft at a time, so that a large fleet's histories are never all in memory.
            names = sorted({engine.aircraft for engine in engines}, key=natural_order)
            known = {engine.id: engine.comparison for engine in engines}
            histories = (engine for name in names for engine in fleet.status(name, compare=False).engines)
            in_full = [terminal.plain(replace(engine, comparison=known.get(engine.id))) for engine in histories]
            terminal.print_json(
                {"engines": in_full, "as_of": today} | ({"since": start, "brief": news} if start else {})
            )
        elif not engines:
            say("The store has no logs yet.")
        elif start:
            summary.print_brief(engines, news, start)
        else:
            summary.print_engines(engines)
    # A store with no logs has checked nothing.
    worst = engines[0].status if engines else Status.UNCHECKED
    if fail_on and worst.rank >= Status(fail_on).rank:
        raise typer.Exit(terminal.AT_STATUS)


def _start_of_brief(typed: str, today: datetime) -> datetime:
    if days := re.fullmatch(r"([0-9]{1,4})d", typed):
        return datetime.combine(today.date() - timedelta(days=int(days[1])), time())
    try:
        return datetime.fromisoformat(typed).replace(tzinfo=None)
    except ValueError:
        raise InputError(f"--since: {typed!r} is neither a date, as in 2026-03-14, nor days, as in 7d") from None


def alerts(
    store: Store,
    everything: Annotated[
        bool, typer.Option("--all", help="Also those that are over, dealt with or withdrawn.")
    ] = False,
    state: Annotated[
        str | None, typer.Option("--state", metavar="STATE", help="All that are dismissed, or confirmed, and so on.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """List the open alerts, with the numbers to review them by."""
    with opened(store) as fleet:
        cases = fleet.cases(everything, state)
    if as_json:
        terminal.print_json({"alerts": cases})
    else:
        _print_cases(cases)


def engine(engine: EngineId, store: Store, as_json: options.AsJson = False) -> None:
    """Show one engine: its status, alerts, reviews, events and outlook."""
    from turbotrend.app import summary

    with opened(store) as fleet:
        file = fleet.engine(engine)
    if as_json:
        return terminal.print_json(file)
    say(f"{engine}, serial number {file.serial or 'not recorded'}: {len(file.engine.flights):,} flights or readings.")
    for line in (*file.engine.notes, file.outlook.summary):
        say(line)
    _print_record(file.cases + file.withdrawn, file.marks, file.engine.gauge("tgt"))
    say("")
    return summary.print_engines([file.engine])


def flight(
    engine: EngineId,
    number: Annotated[int, typer.Argument(metavar="FLIGHT", help="Its place among the engine's flights, from 0.")],
    store: Store,
    as_json: options.AsJson = False,
) -> None:
    """Set one flight's readings against those expected. --json gives every 10 s of it."""
    import numpy as np

    with opened(store) as fleet:
        trace, file = fleet.flight(engine, number), fleet.engine(engine)
    if as_json:
        return terminal.print_json(trace)
    say(f"{engine} in {trace.log}: means over the time that could be checked.")
    rows = []
    for name, expected in trace.expected.items():
        measured = trace.measured.get(name, expected * np.nan)
        if (both := np.isfinite(measured + expected)).any():
            gauge = file.engine.gauge(name)
            mean, expected_mean = gauge.value(measured[both].mean()), gauge.value(expected[both].mean())
            rows.append(
                [gauge.label, f"{mean:.1f}", f"{expected_mean:.1f}", f"{mean - expected_mean:+.1f}", gauge.unit]
            )
    return print_table(["Channel", "Measured", "Expected", "Difference", "Unit"], rows)


def serials(store: Store, as_json: options.AsJson = False) -> None:
    """List the engines' serial numbers, and where each engine is."""
    with opened(store) as fleet:
        found = fleet.serials()
    if as_json:
        return terminal.print_json({"serials": found})
    rows = []
    for each in found:
        stays = each.installations
        since = (stays[-1].until or stays[-1].since or "first log") if stays else None
        before = (f"{stay.aircraft}/{stay.position}" for stay in stays if stay.until)
        rows.append([each.serial or "not recorded", each.engine or "removed", since, ", ".join(before)])
    return print_table(["Serial", "Is at", "Since", "Was at"], rows)


def history(
    store: Store,
    serial: Annotated[str | None, typer.Argument(metavar="[SERIAL]", help="By default, list them all.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Follow an engine's serial number from one airframe to the next."""
    with opened(store) as fleet:
        stints = fleet.history(serial) if serial else []
        places = [stint.installation for stint in stints] or fleet.installations()
    if as_json:
        return terminal.print_json({"stints": stints} if serial else {"installations": places})
    rows = [
        [i.serial or "unknown", f"{i.aircraft}/{i.position}", i.since or "first log", i.until or "now"] for i in places
    ]
    print_table(["Serial", "Position", "From", "Until"], rows)
    for stint in stints:
        where = f"{stint.installation.aircraft}/{stint.installation.position}"
        say(f"\nAt {where}: {len(stint.flights):,} flights or readings, {stint.hours:,.1f} h.")
        _print_record(stint.cases, stint.marks, stint.file.engine.gauge("tgt"))
    return None


def audit(
    serial: Annotated[str, typer.Argument(metavar="SERIAL", help="The engine's serial number.")],
    store: Store,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="By default, from the first record.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="That day is included. By default, now.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default, engine-SERIAL.html.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Write one engine's whole file for an auditor, as one page that opens offline and prints."""
    from turbotrend.app.report.audit import write_audit
    from turbotrend.app.report.folder import page_names

    with opened(store) as fleet:
        file = fleet.audit(serial, since, until)
    path = out or page_names([file.serial])[file.serial]
    written = write_audit(file, path) if out or not as_json else None
    if as_json:
        terminal.print_json(file)
    else:
        say(f"The file of engine {file.serial}: {written}")


def events(store: Store, aircraft: OneAircraft = None, as_json: options.AsJson = False) -> None:
    """List the events on record, and what upgrades have done to the store."""
    with opened(store) as fleet:
        found, notes = fleet.events(aircraft), fleet.notes()
    rows = (
        [
            e.id,
            f"{e.aircraft}/{e.position or 'all'}",
            e.when,
            e.kind,
            e.serial,
            e.by,
            _with_remark(e.note, "Undone", e.undone),
        ]
        for e in found
    )
    header = ["Event", "Engine", "Time", "Kind", "Serial", "By", "Note"]
    if as_json:
        return terminal.print_json({"events": found, "notes": notes})
    print_table(header, rows)
    if notes:
        say("")
        print_table(["Noted", "Of the whole store"], ([note.time, note.text] for note in notes))
    return None


def logs(store: Store, aircraft: OneAircraft = None, as_json: options.AsJson = False) -> None:
    """List the stored logs and readings, the last added first."""
    with opened(store) as fleet:
        found = fleet.logs(aircraft)
    rows = (
        [log.id, log.aircraft, log.start, log.rows, _with_remark(log.name, "Removed", log.removed)] for log in found
    )
    if as_json:
        terminal.print_json({"logs": found})
    else:
        print_table(["Log", "Aircraft", "Start", "Rows", "Name"], rows)


def original(log: Annotated[int, typer.Argument(metavar="LOG", help="Its number.")], store: Store) -> None:
    """Write a log's file, just as it was added, to standard output."""
    with opened(store) as fleet, fleet.original(log)[1].open("rb") as content:
        shutil.copyfileobj(content, sys.stdout.buffer)


def outlook(
    store: Store,
    hours: Annotated[int, typer.Option(min=1, metavar="N", help="Look this many hours of running ahead.")] = 100,
    as_json: options.AsJson = False,
) -> None:
    """Give the chance of a fault, from the fleet's alerts, reviews and repairs."""
    from turbotrend.expert.states_record import MarkovState

    with opened(store) as fleet:
        found = fleet.outlook(hours)
    if as_json:
        return terminal.print_json(found)
    say(found.summary)
    if found.long_run is None:
        return say(f"There are no long-run figures: {found.long_run_declined}.")
    shares = zip((state.name.lower() for state in MarkovState), found.long_run, strict=True)
    return say(f"In the long run: {', '.join(f'{share:.1%} {name}' for name, share in shares)}.")


def report(
    store: Store,
    aircraft: OneAircraft = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The report's folder.")] = Path("turbotrend-report"),
) -> None:
    """Write a report that opens offline, and prints."""
    from turbotrend.app.report.write import write_report

    with opened(store) as fleet:
        analysis = fleet.report(aircraft)
    if not analysis.engines:
        raise InputError("there are no logs to report on")
    say(f"Report: {write_report(analysis, out)}")


def export(
    table: Annotated[str, typer.Argument(metavar="TABLE", help=EXPORTED)],
    store: Store,
    engine: Annotated[str | None, typer.Argument(metavar="[ENGINE]", help="Or an aircraft. By default, all.")] = None,
    metric: Annotated[bool, typer.Option("--metric", help="In metric units, as the JSON is.")] = False,
) -> None:
    """Write a table as CSV, in the units of the logs, to standard output."""
    with opened(store) as fleet:
        sys.stdout.buffer.write(fleet.export(table, engine, metric=metric).encode())


def _with_remark(text: str, what: str, how: str | None) -> str:
    return f"{text} ({what} {how})" if how else text


def _print_cases(cases: Sequence["Case"]) -> None:
    from turbotrend.app.wording import when

    def state(case: "Case") -> str:
        over = "withdrawn" if case.flight is None else "ended" if case.alert.ended else ""
        return over if over and not case.reviews else f"{case.state}, {over}".strip(", ")

    rows = ([c.id, c.engine, c.alert.status, state(c), when(c.alert.raised), c.flight, c.alert.summary] for c in cases)
    print_table(["Alert", "Engine", "Status", "State", "Raised", "Flight", "Summary"], rows)
    if decided := [[case.id, case.reviewed, case.decision.why] for case in cases if case.decision]:
        say("")
        print_table(["Alert", "Review that counts", "Why"], decided)
    if notes := [[case.id, note.time, note.text] for case in cases for note in case.notes]:
        say("")
        print_table(["Alert", "Noted", "Note"], notes)


def _print_record(cases: Sequence["Case"], marks: Sequence["PlacedEvent"], tgt: "Gauge") -> None:
    if cases:
        say("")
        _print_cases(cases)
    if reviews := [[r.alert, r.time, r.verdict, r.by, r.cause, r.why] for case in cases for r in case.reviews]:
        say("")
        print_table(["Alert", "Reviewed", "Verdict", "By", "Cause", "Why"], reviews)
    if marks:
        say("")
        rows = ([m.event.id, m.event.when, f"{m.hours:.1f}", m.event.kind, m.event.by, _note_on(m, tgt)] for m in marks)
        print_table(["Event", "Time", "Hours", "Kind", "By", "Note"], rows)


def _note_on(mark: "PlacedEvent", tgt: "Gauge") -> str:
    recovery = mark.recovery
    gain = None
    if recovery and recovery.gain is not None:
        gain = (
            f"Recovery: {tgt.change(recovery.gain):.1f} ± {tgt.change(recovery.sigma or 0):.1f} {tgt.unit} of margin."
        )
    return " ".join(str(part) for part in (mark.event.serial, mark.event.note, gain) if part)
