"""An analysis as HTML: a page for the fleet, and one for each engine."""

from pathlib import Path

from turbotrend.api.arguments import checked
from turbotrend.api.states import outlook_of
from turbotrend.app import wording
from turbotrend.app.pages.engine import EngineView
from turbotrend.app.pages.fleet import FleetView
from turbotrend.app.pages.render import standalone, static_files
from turbotrend.app.report import folder as disk
from turbotrend.assessment.results import Analysis
from turbotrend.core.errors import InputError
from turbotrend.ingest.sources.frames import described

SIGNED = f'/* "generator" content="{disk.SIGNATURE}" */'
LINKS_SHOWN = f"{SIGNED}\n:root {{ --links: visible; --clicks: auto; --link-colour: var(--accent); }}\n"


@checked
def write_report(
    analysis: Analysis,
    folder: str | Path,
    title: str | None = None,
) -> Path:
    """Write a report that opens offline: a page for the fleet, and one for each engine.

    Args:
        analysis: What `analyze` or `Fleet.report` gave.
        folder: An earlier report in it is replaced. Any other file is left alone: if one is in the way, this raises
            `InputError` and writes nothing.
        title: The fleet's name.

    Returns:
        The path of its first page. See docs/guide/alert.md.

    Example:
        >>> import tempfile, turbotrend
        >>> fleet = turbotrend.simulate(tempfile.mkdtemp(), aircraft=1, flights=12)
        >>> turbotrend.write_report(turbotrend.analyze(fleet.logs), tempfile.mkdtemp()).name
        'index.html'
    """
    if not isinstance(analysis, Analysis):
        raise InputError(f"a report is written of what `analyze` or `Fleet.report` gives, not of {described(analysis)}")
    folder = Path(folder)
    names = disk.page_names(engine.id for engine in analysis.engines)
    disk.check(folder, names.values())

    def fleet_seen_from(prefix: str) -> FleetView:
        views = (EngineView(engine, prefix + names[engine.id]) for engine in analysis.engines)
        return FleetView(views, analysis.as_of)

    common = {"words": wording, "title": title, "generator": disk.SIGNATURE}
    beside = fleet_seen_from("")
    for view in beside.views.values():
        context = {
            "view": view,
            "siblings": beside.siblings(view),
            "traces": analysis.traces,
            "home": f"../{disk.INDEX}",
        }
        page = standalone("engine.html", disk.SCRIPT, **context, **common)
        disk.write(folder / disk.PAGES / view.link, page)
    disk.write(folder / disk.PAGES / disk.SCRIPT, _script())
    disk.write(folder / disk.PAGES / disk.LINKS, LINKS_SHOWN)
    fleet, outlook = fleet_seen_from(f"{disk.PAGES}/"), outlook_of(analysis)
    index = standalone(
        "fleet.html",
        None,
        fleet=fleet,
        outlook=outlook,
        files=analysis.files,
        notes=analysis.notes,
        links=f"{disk.PAGES}/{disk.LINKS}",
        **common,
    )
    disk.write(folder / disk.INDEX, index)
    disk.remove_others(folder, names.values())
    return folder / disk.INDEX


def _script() -> str:
    """All the engines' pages share one copy, and the fleet's page needs none."""
    parts = [static_files()[name].read_text(encoding="utf-8") for name in ("plotly.min.js", "charts.js")]
    return "\n;\n".join([SIGNED, *parts])
