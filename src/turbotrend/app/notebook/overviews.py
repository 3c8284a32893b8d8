"""What each result says of itself, in a few lines: the answer first, and whatever was refused or not checked."""

from dataclasses import fields, replace
from datetime import datetime
from functools import singledispatch
from pathlib import Path
from typing import Any

import polars as pl

from turbotrend.api.flights import Flights
from turbotrend.api.forecast import Forecast
from turbotrend.api.identify import Identification
from turbotrend.api.inspect import Inspection
from turbotrend.api.reproduce import Reproduction
from turbotrend.api.states import States
from turbotrend.api.trend import Trends
from turbotrend.app import papers_method, wording
from turbotrend.app.comparison_words import ComparedFleet
from turbotrend.app.notebook.frames import frame_of
from turbotrend.app.notebook.overview import ROWS_AS_TEXT, Overview, cell
from turbotrend.app.pages.engine import EngineView
from turbotrend.app.report.demo import Demo
from turbotrend.assessment.results import Analysis, Engine
from turbotrend.core.errors import IN_PYTHON, with_cure
from turbotrend.core.findings import Alert
from turbotrend.core.results import PlottedResult, ResultTable, table_fields
from turbotrend.core.wording import capital, counted, some_of
from turbotrend.expert.states import Outlook
from turbotrend.fleet.results import Added, Case, EngineFile
from turbotrend.ingest.intake import FileOutcome, Outcome
from turbotrend.live.snapshot import LiveAlert
from turbotrend.papers.experiments import Experiment, Figures

MOST_NAMED = 3  # files, or engines that stand out
MOST_CAUSES = 3
MOST_LISTED = 8  # words in a list


@singledispatch
def overview_of(result: Any) -> Overview:
    """Its plain fields, and its main table."""
    values = {field.name: getattr(result, field.name) for field in fields(result) if field.repr}
    notes = [note for name in ("notes", "warnings") for note in values.pop(name, ()) if isinstance(note, str)]
    said = [f"{name}: {words}" for name, value in values.items() if name[0] != "_" and (words := _in_words(value))]
    table, refused = frame_of(result), _refused(getattr(result, "files", ()))
    is_itself = table.height == 1 and table.columns[0] in values
    lines = ["; ".join(said), *refused]
    return Overview(type(result).__name__, lines, None if is_itself else table, notes, _more(result))


@overview_of.register(ResultTable)
def _table(table: ResultTable[Any]) -> Overview:
    title = counted(len(table), "row") + (f" of {table.kind.__name__}" if table.kind else "")
    return Overview(title, table=frame_of(table), more=["to_pandas()", "to_polars()"] if table else [])


@overview_of.register
def _analysis(analysis: Analysis) -> Overview:
    engines = analysis.engines
    read = f"{wording.file_counts(analysis.files)}." if analysis.files or not engines else ""
    lines = [read, *_refused(analysis.files), wording.age(analysis.as_of, engines) or ""]
    lines += papers_method.lines(analysis)
    gaps = [f"Not checked. {where}: {gap}" for gap, where in wording.not_checked(engines).items()]
    if queries := sum(len(engine.queries) for engine in engines):
        lines.append(f"Typed entries to check: {queries:,}, in the engines' .queries.")
    if compared := ComparedFleet.of(engines):
        lines += [f"{compared.title}.", *(f"{each.id}: {said}" for each, said in compared.lines[:MOST_NAMED])]
        lines.append(compared.closing)
    margins = pl.Series("margin", [_margin(engine) for engine in analysis.ranked], pl.String)
    table = frame_of(analysis).select("id", "status", "cause", margins, "headline")
    if not engines:
        return Overview("No engine was found", lines, notes=analysis.notes, more=["files"])
    if below := [engine.id for engine in analysis.ranked[ROWS_AS_TEXT:] if engine.needs_attention]:
        lines.append(f"After the first {ROWS_AS_TEXT}, these need attention too: {some_of(below, ROWS_AS_TEXT)}.")
    title = wording.verdict(engines)
    return Overview(title, lines, table, [*gaps, *analysis.notes], _more(analysis, "ranked", "alerts", "engine(id)"))


@overview_of.register
def _engine(engine: Engine) -> Overview:
    alerts = frame_of(engine.open_alerts).select("kind", "status", "onset", "raised", "cause", "probability", "summary")
    margin = _margin(engine)
    lines = [engine.headline, engine.instruction or "", f"Gas temperature margin: {margin}." if margin else ""]
    if compared := ComparedFleet.of([engine]):
        lines += [f"{compared.title}.", *(said for _, said in compared.lines), compared.closing]
    notes = [*(f"Not checked: {gap}" for gap in engine.not_checked), *engine.notes]
    return Overview(f"{engine.id}: {engine.status}", lines, alerts, notes, _more(engine, "trends[channel]"))


@overview_of.register
def _engine_file(file: EngineFile) -> Overview:
    return replace(_engine(file.engine), more=_more(file, "engine"))


@overview_of.register
def _demo(demo: Demo) -> Overview:
    return replace(_analysis(demo.analysis), notes=[f"The report is {demo.report}"], more=["analysis", "logs"])


@overview_of.register
def _inspection(inspection: Inspection) -> Overview:
    files = inspection.files
    table = frame_of(files).select("path", "outcome", "aircraft", "start", "rows", "flights", "channels", "ignored")
    notes = list(dict.fromkeys(note for file in files for note in file.notes))
    return Overview(
        wording.file_counts(list({file.path: file for file in files}.values())),
        _refused(files),
        table,
        notes,
        _more(inspection, "files[0].channels"),
    )


@overview_of.register
def _flights(flights: Flights) -> Overview:
    table = frame_of(flights)
    title = f"{counted(table.height, 'row')}, one for each engine and flight"
    first = table.select("engine", "flight", "time", "hours", pl.col("^(cruise|corrected|peak|deviation)_(ng|tgt)$"))
    table = pl.DataFrame([*first, *table.drop(first.columns)])
    return Overview(title, _refused(flights.files), table, flights.notes, _more(flights, "write_csv(path)"))


@overview_of.register
def _added(added: Added) -> Overview:
    title = f"{wording.file_counts(added.files)}; {counted(len(added.raised), 'new alert')}"
    table = frame_of(added.raised).select("id", "engine", "kind", "status", "raised", "summary")
    return Overview(title, _refused(added.files), table, added.notes, _more(added))


@overview_of.register
def _alert(alert: Alert) -> Overview:
    title = f"{capital(alert.kind)} alert on engine {alert.engine}: {alert.status}"
    ended = f"; ended {wording.when(alert.ended)}" if alert.ended else ""
    lines = [alert.summary, f"Since {wording.since(alert)}; raised {wording.when(alert.raised)}{ended}."]
    return Overview(
        title, lines, frame_of(alert.causes).head(MOST_CAUSES), [*alert.checks, *alert.caveats], _more(alert)
    )


@overview_of.register
def _live_alert(live: LiveAlert) -> Overview:
    return replace(_alert(live.alert), title=f"{live.engine}: {live.alert.status}", notes=(), more=["alert"])


@overview_of.register
def _case(case: Case) -> Overview:
    alert, cause = case.alert, wording.likeliest(case.alert, case.profile)
    title = f"Alert {case.id} on {case.engine}: {alert.kind}, {case.closed_as or alert.status}"
    lines = [
        f"Since {wording.since(alert)}: {alert.summary}",
        f"Likely cause: {cause}." if cause else "",
        case.reviewed,
    ]
    return Overview(title, lines, more=_more(case, "alert"))


@overview_of.register
def _trends(trends: Trends) -> Overview:
    alarmed = [column for column in trends.columns if column.episodes]
    tested = counted(len(trends.columns), "column")
    title = f"Alarms in {len(alarmed)} of {tested}" if alarmed else f"No alarm in {tested}"
    how = (
        f"By {trends.method}, after learning from {trends.learn:,} of {trends.rows:,} rows. "
        f"By chance, a column alarms once in {trends.false_alarm_every:,} rows."
    )
    lines = [how, f"The effect of {some_of(trends.given, MOST_LISTED)} is taken out." if trends.given else ""]
    rows = [
        {
            "column": column.name,
            "alarms": column.alarm_count,
            "first onset": trends.date(column.episodes[0].onset) or f"row {column.episodes[0].onset:,}",
            "first alarm": trends.date(column.episodes[0].first) or f"row {column.episodes[0].first:,}",
            "latest shift": column.episodes[-1].shift,
            "healthy level": column.level,
            "noise": column.noise,
        }
        for column in alarmed
    ]
    table = pl.DataFrame(rows).sort("alarms", descending=True, maintain_order=True) if rows else None
    notes = [f"Not tested: {each.column}, as {each.reason}." for each in trends.untested if each.refused]
    quiet = sorted((column for column in trends.columns if not column.episodes), key=lambda column: not column.is_weak)
    notes += [f"{column.name}: mind that {column.caution}." for column in trends.columns if column.caution]
    unseen = [f"No alarm: {column.name}; {column.sensitivity}." for column in quiet]
    return Overview(title, lines, table, [*notes, *trends.notes, *unseen], _more(trends))


@overview_of.register
def _forecast(forecast: Forecast) -> Overview:
    title = f"Cycles left to {counted(len(forecast.units), 'unit')}, the soonest first"
    how = (
        f"From low to high is a 90 % interval. Learned from {forecast.histories:,} histories; "
        f"tried on others, its error was {forecast.held_out_rmse:g} cycles (RMSE), "
        f"and {forecast.age_rmse:g} by age alone."
    )
    return Overview(title, [how], frame_of(forecast).sort("low", "remaining"), forecast.notes, _more(forecast))


@overview_of.register
def _identification(result: Identification) -> Overview:
    lines = [f"From {some_of(result.inputs, MOST_LISTED)}.", *_refused(result.files)]
    return Overview(
        result.description.removesuffix("."), lines, frame_of(result), result.warnings, _more(result, "model")
    )


@overview_of.register
def _states(states: States) -> Overview:
    found = _outlook(states.outlook) if states.outlook else Overview("No engine ran in a recorded flight")
    lines = [*found.lines, *_refused(states.files)]
    return replace(found, lines=lines, notes=states.notes, more=_more(states, "outlook"))


@overview_of.register
def _outlook(outlook: Outlook) -> Overview:
    title = f"The chance of each transition in {outlook.step_s:g} s of running"
    # To four figures, the chance of staying would be 1.
    table = frame_of(outlook).with_columns(pl.col("^to_.*$").map_elements("{:.6g}".format, pl.String))
    return Overview(title, [outlook.summary], table, more=_more(outlook))


@overview_of.register
def _reproduction(result: Reproduction) -> Overview:
    table = frame_of(result).select("title", "verdict", "ours", "paper")
    return Overview(result.title, [result.citation], table, more=_more(result))


@overview_of.register
def _experiment(experiment: Experiment) -> Overview:
    lines = [f"The paper ({experiment.source}): {experiment.paper}", f"Ours: {experiment.ours}"]
    return Overview(f"{experiment.title}: {experiment.verdict}", lines, notes=[experiment.method], more=["tables"])


@overview_of.register
def _figures(figures: Figures) -> Overview:
    return Overview(figures.title, table=frame_of(figures), more=_more(figures))


def _margin(engine: Engine) -> str | None:
    """As the fleet's page has it: in the units of its logs, and to the maker's chart if it goes by that."""
    in_brief = EngineView(engine, link="").margin_in_brief
    return in_brief[0] if in_brief else None


def _in_words(value: object) -> str:
    """Of a figure, a name or a list of those. Nothing for anything larger."""
    if isinstance(value, list):
        return "" if isinstance(value, ResultTable) else some_of(list(filter(None, map(_in_words, value))), MOST_LISTED)
    return cell(value) if isinstance(value, str | int | float | Path | datetime) else ""


def _refused(files: Any) -> list[str]:
    refused = [file for file in files if file.outcome is Outcome.REFUSED] if isinstance(files, list) else []
    lines = [f"Refused: {file.path}: {_reason(file)}" for file in refused[:MOST_NAMED]]
    if len(refused) > MOST_NAMED:
        lines.append(f"… and {len(refused) - MOST_NAMED:,} more")
    return lines


def _reason(file: FileOutcome) -> str:
    reason = (file.reason or "").removeprefix(f"{file.path}: ")
    return with_cure(reason, file.cure, IN_PYTHON)


def _more(result: Any, *first: str) -> list[str]:
    tables = [name for name in table_fields(result) if getattr(result, name)]
    methods = ["to_pandas()", "plot()"] if isinstance(result, PlottedResult) else ["to_pandas()"]
    return [*first, *tables, *methods]
