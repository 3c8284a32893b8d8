"""The watch, for a person: the engines as they are now, under a list of what has been said."""

import math
from contextlib import ExitStack

from rich.console import Group
from rich.live import Live
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from turbotrend.app import terminal, wording
from turbotrend.app.live.outlets import Silence
from turbotrend.app.summary import STYLES
from turbotrend.core.channels import Role, Signal
from turbotrend.core.findings import Alert, worst
from turbotrend.core.gauge import Gauge
from turbotrend.core.profile import Profile
from turbotrend.core.regime import Regime
from turbotrend.core.wording import counted
from turbotrend.ingest.time.times import moment
from turbotrend.live.follower import Follower
from turbotrend.live.snapshot import OUT, LiveAlert
from turbotrend.live.watcher import Watcher


class TerminalOutlet(ExitStack):
    def __init__(self, profile: Profile) -> None:
        super().__init__()
        self._profile = profile
        self._live = self.enter_context(Live(console=terminal.out, auto_refresh=False))

    def deliver(self, watcher: Watcher) -> None:
        while waiting := watcher.pending[OUT]:
            self._announce(waiting[0], wording.when(waiting[0].alert.raised))
            watcher.mark_delivered(OUT)
        while rises := watcher.escalated[OUT]:
            self._announce(rises[0], f"The alert of {wording.when(rises[0].alert.raised)} has escalated")
            watcher.mark_escalation_delivered(OUT)

    def notice(self, text: str) -> None:
        terminal.out.print(terminal.printable(text))

    def _announce(self, live: LiveAlert, heading: str) -> None:
        alert, lines = live.alert, [live.alert.summary]
        if cause := wording.likeliest(alert, self._profile):
            lines.append(f"Likely cause: {cause}.")
        lines += [f"Next: {check}" for check in alert.checks[:1]]
        terminal.out.bell()
        title = terminal.printable(f"  {live.engine}  {heading}")
        terminal.out.print(Text.assemble("\n", (alert.status.upper(), STYLES[alert.status]), title))
        terminal.out.print(Padding(Text("\n".join(map(terminal.printable, lines))), (0, 0, 0, 2), expand=False))

    def show(self, watcher: Watcher, silence: Silence | None) -> None:
        self._live.update(panel(watcher.follower, silence.seconds if silence else None), refresh=True)


def row_counts(follower: Follower) -> str:
    counts = follower.counts
    passed = ", ".join(f"{counts[kind]:,} {kind}" for kind in ("late", "repeated", "malformed"))
    if counts["foreign"]:
        passed += f", {counts['foreign']:,} of other aircraft"
    gaps = follower.gaps
    missing = f" Missing: {gaps.seconds:,.0f} s, in {counted(gaps.count, 'gap')}." if gaps.count else ""
    return f"{counted(counts['watched'], 'row')} watched. Passed over: {passed}.{missing}"


def panel(follower: Follower, silent_s: float | None) -> Group:
    title, run = Text("\n" + terminal.printable(follower.model.aircraft), "bold"), follower.latest
    if run:
        now = f"{moment(run.times[-1]):%Y-%m-%d %H:%M:%S}, " if run.dated else ""
        title.append(f"  {now}{run.times[-1] - run.first:,.0f} s into the flight", "not bold")
    if silent_s:
        title.append("  ").append(f"NO DATA for {silent_s:,.0f} s", "bold white on red")
    elif not run:
        title.append("  waiting for rows", "not bold")
    return Group(title, *([_table(follower, bool(silent_s))] if run else []), Text(row_counts(follower), "dim"))


def _table(follower: Follower, is_silent: bool) -> Table:
    """A column for each engine, in the stream's own units. In brackets: the last minutes against the baseline."""
    columns, run, channels = follower.progress.columns, follower.latest, follower.model.profile.channels
    assert columns and run
    latest = dict(zip(columns.signals, zip(run.values[:, -1].tolist(), columns.sources, strict=True), strict=False))
    engines = sorted({signal.engine for signal in latest if signal.engine})
    deviations, alerts = follower.monitor.view.recent_deviations(), list(follower.open_alerts().values())
    table = Table("", "", box=None, pad_edge=False)
    for engine in engines:
        table.add_column(f"Engine {engine}", justify="right")
        table.add_column()
    verdicts = [_verdict(follower, engine, alerts, deviations, is_silent) for engine in engines]
    table.add_row("", "", *(cell for verdict in verdicts for cell in verdict))
    for name in dict.fromkeys(signal.channel for signal in latest if signal.engine):
        if channels[name].role not in (Role.POWER, Role.RESPONSE):
            continue
        cells, unit = [], ""
        for signal in (Signal(name, engine) for engine in engines):
            value, source = latest.get(signal, (math.nan, None))
            if source is None or math.isnan(value):
                cells += ["-", ""]
                continue
            gauge = Gauge.showing(source)
            deviation = f"({gauge.change(deviations[signal]):+.1f})" if signal in deviations else ""
            cells, unit = [*cells, f"{gauge.value(value):,.1f}", deviation], gauge.unit
        labels = (channels[name].label, unit.replace("degF", "°F"))
        table.add_row(*(Text(terminal.printable(cell)) for cell in (*labels, *cells)), style="dim" if is_silent else "")
    return table


def _verdict(
    follower: Follower, engine: int, alerts: list[Alert], deviations: dict[Signal, float], is_silent: bool
) -> tuple[Text, Text]:
    """An engine is said to have no alert only while it is being checked."""
    entry = follower.monitor.view.latest_flight.engines.get(engine)
    regime = entry.regimes[-1][0] if entry and entry.regimes and follower.monitor.view.in_flight else Regime.UNKNOWN
    doing = Text({Regime.UNKNOWN: "", Regime.STEADY: "at power"}.get(regime, regime.name.lower()), "dim")
    if statuses := [alert.status for alert in alerts if alert.engine == engine]:
        return Text(worst(statuses).upper(), STYLES[worst(statuses)]), doing
    if regime is Regime.STEADY and not is_silent and any(signal.engine == engine for signal in deviations):
        return Text("no alert", "green"), doing
    return Text("not checked"), doing
