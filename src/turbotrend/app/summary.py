"""The answer, for a person at a terminal."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby

from rich.padding import Padding
from rich.text import Text

from turbotrend.app import terminal, wording
from turbotrend.assessment.results import Engine
from turbotrend.core.findings import Status
from turbotrend.core.profile import Profile
from turbotrend.core.wording import capital
from turbotrend.ingest.intake import FileOutcome, Outcome

STYLES = {
    Status.IMMEDIATE: "bold white on red",
    Status.ACTION: "bold dark_orange",
    Status.WATCH: "bold yellow",
    Status.UNCHECKED: "bold",
    Status.NORMAL: "bold green",
    Status.LEARNING: "bold blue",
}
WIDEST = 110  # columns: longer lines are hard to read


def print_engines(
    engines: Sequence[Engine], profile: Profile, closed: Mapping[str, Collection[int]] | None = None
) -> None:
    """`closed` has, by engine id, the places among its alerts of those that a person has dealt with."""
    _say(f"{wording.verdict(engines)}.", "bold")
    for status, group in groupby(wording.by_need(engines), key=lambda engine: engine.status):
        terminal.out.print(Text.assemble("\n", (status.upper(), STYLES[status]), f"  {wording.MEANINGS[status]}"))
        alike: dict[str, list[str]] = {}
        for engine in group:
            if wording.needs_attention(engine):
                _print_alerts(engine, profile, (closed or {}).get(engine.id, ()))
            else:
                alike.setdefault(engine.headline, []).append(engine.id)
        for headline, ids in alike.items():
            _say(f"{', '.join(ids)}: {headline}", indent=2)
    if gaps := wording.not_checked(engines):
        terminal.out.print("\nNot checked", style="bold")
        for gap, where in gaps.items():
            _say(f"{where}: {gap}", indent=2)
    terminal.out.print()
    _say(wording.ADVISORY, "dim")


def _print_alerts(engine: Engine, profile: Profile, closed: Collection[int]) -> None:
    _say(engine.id, "bold", indent=2)
    _say(engine.headline, indent=4)
    alerts = [engine.alerts[place] for place in wording.open_places(engine, closed)]
    if alerts and (cause := wording.likeliest(alerts[0], profile)):
        _say(f"Likely cause: {cause}.", indent=4)
    if soonest := wording.soonest(engine):
        left = wording.time_left(soonest[1])
        _say(f"Time to its limit for {profile.channels[soonest[0]].label}: {left[0].lower()}{left[1:]}.", indent=4)
    if alerts and alerts[0].checks:
        _say(f"Next: {alerts[0].checks[0]}", indent=4)
    for alert in alerts[1:4]:
        _say(f"Also, since {wording.when(alert.onset)}: {alert.summary}", indent=4)
    if len(alerts) > 4:
        _say(f"And {wording.count(len(alerts) - 4, 'more open alert')}.", indent=4)


def print_files(files: Sequence[FileOutcome]) -> None:
    _say(f"{wording.file_counts(files)}.")


def print_warnings(files: Sequence[FileOutcome], notes: Iterable[str] = ()) -> None:
    """On standard error: what was assumed, and each file that was not used."""
    for note in notes:
        terminal.warn(note)
    for file in files:
        if file.outcome is not Outcome.ACCEPTED:
            terminal.warn(f"{capital(file.outcome)}: {file.path}: {file.reason}")


def _say(line: str, style: str = "", indent: int = 0) -> None:
    """Lines are wrapped for a terminal, and left whole for a file or a pipe."""
    text = Text(terminal.printable(line), style)
    if terminal.out.is_terminal:
        terminal.out.print(Padding(text, (0, 0, 0, indent), expand=False), width=min(terminal.out.width, WIDEST))
    else:
        terminal.out.print(" " * indent + text.plain, soft_wrap=True)
