"""The answer, for a person at a terminal."""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby

from rich.padding import Padding
from rich.text import Text

from turbotrend.app import planning, terminal, wording
from turbotrend.app.chart_words import AgainstChart
from turbotrend.app.comparison_words import ComparedFleet
from turbotrend.app.cures import for_command
from turbotrend.app.planning import Plan
from turbotrend.app.query_words import EntriesToCheck
from turbotrend.assessment.brief import BriefLine
from turbotrend.assessment.results import Engine, rank
from turbotrend.core.errors import Cure, CureKind
from turbotrend.core.findings import Kind, Status
from turbotrend.core.wording import aligned, capital, counted, dated, listed, lower_first
from turbotrend.ingest.intake import FileOutcome, Outcome
from turbotrend.ingest.losses import LossKind

STYLES = {
    Status.IMMEDIATE: "bold white on red",
    Status.ACTION: "bold dark_orange",
    Status.WATCH: "bold yellow",
    Status.UNCHECKED: "bold",
    Status.NORMAL: "bold green",
    Status.LEARNING: "bold blue",
}
MOST_PLANS = 10  # engines by their margin, and as many more by a wash's gain
MOST_CHARTS = MOST_SAMPLED = 20  # engines
MOST_ALERTS = 4  # of one engine
WIDEST = 110  # columns: longer lines are hard to read


def print_engines(engines: Sequence[Engine]) -> None:
    _say(f"{wording.verdict(engines)}.", "bold")
    for status, group in groupby(rank(engines), key=lambda engine: engine.status):
        terminal.out.print(Text.assemble("\n", (status.upper(), STYLES[status]), f"  {wording.MEANINGS[status]}"))
        alike: dict[str, list[str]] = {}
        for engine in group:
            if engine.needs_attention:
                _print_alerts(engine)
            else:
                alike.setdefault(engine.headline, []).append(engine.id)
        for headline, ids in alike.items():
            _say(f"{', '.join(ids)}: {headline}", indent=2)
    _print_comparisons(ComparedFleet.of(engines))
    _print_entries(EntriesToCheck.of(engines))
    _print_charts([against for engine in engines if (against := AgainstChart.of(engine))])
    _print_plans([plan for engine in engines if (plan := Plan.of(engine))])
    _print_mechanical(engines)
    if gaps := wording.not_checked(engines):
        _heading("Not checked")
        for gap, where in gaps.items():
            _say(f"{where}: {gap}", indent=2)
    terminal.out.print()
    _say(wording.ADVISORY, "dim")


def print_brief(engines: Sequence[Engine], lines: Sequence[BriefLine], since: datetime) -> None:
    _say(f"{wording.verdict(engines)}.", "bold")
    _say(f"Since {dated(since)}{':' if lines else ', nothing is new, worse, better or overdue.'}")
    for line in lines:
        _say(f"{line.aircraft} ({line.status}). {line.words}", indent=2)
    _print_entries(EntriesToCheck.of(engines, since))
    _say(wording.ADVISORY, "dim")


def print_age(as_of: datetime | None, engines: Sequence[Engine]) -> None:
    if said := wording.age(as_of, engines):
        _say(said)


def _print_alerts(engine: Engine) -> None:
    _say(engine.id, "bold", indent=2)
    _say(engine.headline, indent=4)
    alerts = engine.open_alerts
    if alerts and not alerts[0].confirmed and (cause := wording.likeliest(alerts[0], engine.profile)):
        _say(f"Likely {'part' if alerts[0].kind is Kind.WEAR else 'cause'}: {cause}.", indent=4)
    if engine.is_only_worn and not engine.chart and (plan := Plan.of(engine)):
        _say(plan.in_sentences, indent=4)
    elif engine.deadline:
        left = wording.time_left(engine.deadline.forecast)
        _say(f"Time to its limit, {engine.deadline.limit}: {lower_first(left)}.", indent=4)
    _say(engine.instruction or "", "bold", indent=4)
    for alert in alerts[1:MOST_ALERTS]:
        _say(f"Also, since {wording.since(alert)}: {alert.summary}", indent=4)
    if len(alerts) > MOST_ALERTS:
        _say(f"And {counted(len(alerts) - MOST_ALERTS, 'more open alert')}.", indent=4)


def _print_comparisons(compared: ComparedFleet | None) -> None:
    if not compared:
        return
    _heading(compared.title)
    for engine, said in compared.lines:
        _say(f"{engine.id}: {said}", indent=2)
    _say(compared.closing, indent=2)


def _print_entries(entries: EntriesToCheck) -> None:
    if not (entries.listed or entries.others):
        return
    _heading("Entries to check")
    for engine, query in entries.listed:
        _say(f"{engine.id if query.engine else engine.aircraft}: {query.summary}", indent=2)
    if entries.others:
        _say(entries.of_others, indent=2)


def _print_charts(checked: Sequence[AgainstChart]) -> None:
    """A line an engine, the least left first."""
    if not checked:
        return
    _heading("Against the maker's chart")
    by_need = sorted(checked, key=lambda each: (-each.standing.status.rank, each.degrees_left))
    _print_rows([("Engine", "Last check", "Left", "Until it is gone"), *(each.row for each in by_need[:MOST_CHARTS])])
    if rest := by_need[MOST_CHARTS:]:
        _say(f"And {counted(len(rest), 'more engine')}.", indent=2)


def _print_plans(plans: Sequence[Plan]) -> None:
    """A line an engine, the least margin first. Of a large fleet: those with least, and those a wash helps most."""
    if not plans:
        return
    from_baseline = " from the baseline" if any(plan.engine.chart for plan in plans) else ""
    _heading(f"Margin and wear{from_baseline}, {listed(list(dict.fromkeys(plan.held_equal for plan in plans)), 'or')}")
    by_margin = sorted(plans, key=lambda plan: plan.margin.margin)
    washes = planning.by_gain(by_margin[MOST_PLANS:])[:MOST_PLANS]
    shown = [*by_margin[:MOST_PLANS], *sorted(washes, key=lambda plan: plan.margin.margin)]
    _print_rows([("Engine", "Margin left", "Wear", "Until it is gone", "A wash gives back"), *(p.row for p in shown)])
    listed_ids = {plan.engine.id for plan in shown}
    if rest := [plan for plan in by_margin if plan.engine.id not in listed_ids]:
        _say(f"And {counted(len(rest), 'more engine')}, with at least {rest[0].margin_in_brief} left.", indent=2)


def _print_rows(rows: Sequence[Sequence[str]]) -> None:
    for line in aligned(rows):
        _say(line, indent=2)


def _print_mechanical(engines: Sequence[Engine]) -> None:
    """The latest of each measure that people have sampled."""
    lines = {engine.id: said for engine in rank(engines) if (said := wording.latest_samples(engine))}
    if lines:
        _heading("Latest samples")
    for engine_id, said in list(lines.items())[:MOST_SAMPLED]:
        _say(f"{engine_id}: {said}", indent=2)
    if len(lines) > MOST_SAMPLED:
        _say(f"And {counted(len(lines) - MOST_SAMPLED, 'more engine')}.", indent=2)


def print_files(files: Sequence[FileOutcome]) -> None:
    _say(f"{wording.file_counts(files)}.")


def print_warnings(files: Sequence[FileOutcome], notes: Sequence[str] = ()) -> None:
    """On standard error: what was assumed or lost, and each file that was not used."""
    for note in notes:
        terminal.warn(note)
    if notes and any(loss.kind is LossKind.UNREAD_COLUMN for file in files for loss in file.losses):
        terminal.warn(for_command("You can say what a column is, or have it ignored", Cure(CureKind.MAP)))
    for file in files:
        if file.outcome is not Outcome.ACCEPTED:
            terminal.warn(f"{capital(file.outcome)}: {file.path}: {for_command(file.reason, file.cure)}")


def _heading(title: str) -> None:
    terminal.out.print()
    _say(title, "bold")


def _say(line: str, style: str = "", indent: int = 0) -> None:
    """Lines are wrapped for a terminal, and left whole for a file or a pipe."""
    text = Text(terminal.printable(line), style)
    if terminal.out.is_terminal:
        terminal.out.print(Padding(text, (0, 0, 0, indent), expand=False), width=min(terminal.out.width, WIDEST))
    else:
        terminal.out.print(" " * indent + text.plain, soft_wrap=True)
