"""An engine's charts, as its page has them: in the units of its logs."""

from collections.abc import Sequence

from turbotrend.app.notebook.figure import Plot
from turbotrend.app.pages.engine import EngineView
from turbotrend.app.pages.marks import Figure
from turbotrend.assessment.results import Engine
from turbotrend.core.findings import Kind
from turbotrend.core.mechanical import RATE

WEAR, CHART = "tgt_at_power", "chart"  # what `plot` calls those two, beside the channels
DEVIATION_KEY = "Dots: flights or readings. Dark line: their level. Green: ordinary wear. Band: healthy range (±3σ)."
WEAR_KEY = "Green: ordinary wear. ▲ Wash, ■ repair; hollow if not recorded. Shaded: a fault. ◆ Margin gone."


def engine_plots(engine: Engine) -> dict[str, list[Plot]]:
    """By channel or measure. Those of its open alerts come first, and then its margins."""
    view = EngineView(engine, link="")
    plots: dict[str, list[Plot]] = {}

    def add(name: str, title: str, key: str, figure: Figure) -> None:
        plots.setdefault(name, []).append(Plot(f"{engine.id}, {engine.status}. {title}", key, figure))
        with_flights(figure, view.flight_names)

    for channel, margin in engine.chart.margins.items() if engine.chart else ():
        if margin.checks > 1 and channel in engine.chart.series:  # type: ignore[union-attr]
            title = f"{view.gauge(channel).label}: left to the maker's chart"
            add(CHART, title, "Dots: checks. Line: the checks together.", view.chart_margin(channel))
    if view.plan and (wear := view.wear_chart):
        add(WEAR, f"Gas temperature {view.plan.held_equal}", WEAR_KEY, wear)
    for pair in view.trend_pairs():
        add(pair.channel, f"{pair.gauge.label} at equal speed, from its baseline", DEVIATION_KEY, pair.left)
        if pair.right:
            add(pair.channel, f"{pair.gauge.label} at equal speed, from the other engines", DEVIATION_KEY, pair.right)
    for series in engine.mechanical:
        for panel in view.mechanical_panels([series.measure]):
            add(series.measure, panel.title, panel.latest, panel.figure)
    faults = [alert for alert in engine.open_alerts if alert.kind is not Kind.WEAR]
    first = [CHART if alert.of_chart else alert.channels[0].removesuffix(RATE) for alert in faults if alert.channels]
    return {name: plots[name] for name in (*first, *plots) if name in plots}


def main_plot(engine: Engine) -> Plot | None:
    return next((plots[0] for plots in engine_plots(engine).values()), None)


def with_flights(figure: Figure, names: Sequence[str]) -> Figure:
    """Name the dot of each flight. On a page, its script does that."""
    for trace in figure["data"]:
        if trace.get("meta") == "flights":
            trace["text"] = names or ""
    return figure
