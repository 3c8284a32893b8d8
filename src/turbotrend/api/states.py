"""The fleet's Markov chain, from its flight logs."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from turbotrend.api.analyze import analyze
from turbotrend.api.arguments import checked
from turbotrend.assessment.results import Analysis, Engine
from turbotrend.core.results import PlottedResult
from turbotrend.core.work import Progress
from turbotrend.expert.states import Outlook, check_horizon, outlook
from turbotrend.expert.states_record import EngineRecord
from turbotrend.ingest.intake import FileOutcome
from turbotrend.ingest.profile_choice import Profiles
from turbotrend.ingest.sources.files import Input


@dataclass(frozen=True)
class States(PlottedResult):
    outlook: Outlook | None  # None if no engine ran in a recorded flight
    files: list[FileOutcome]
    notes: list[str]


@checked
def states(
    logs: Input | Iterable[Input],
    *,
    learn: int | None = None,
    hours: int = 100,
    aircraft: str | None = None,
    profile: Profiles | None = None,
    map_file: str | Path | None = None,
    method: str | None = None,
    progress: Progress | None = None,
) -> States:
    """Estimate how engines pass between idle, work and fault, and the chance of trouble ahead.

    The logs are analysed as by `analyze`, and one chain is estimated from all their engines. Logs hold no reviews and
    no repairs, so an alert counts as unconfirmed, and there are no long-run figures.

    Args:
        logs: Recorded flights, as for `analyze`. Typed readings are left out.
        learn: How many of each aircraft's first logs are healthy.
        hours: How far to look ahead, in hours of running.
        aircraft: The aircraft that all the logs belong to.
        profile: A built-in profile's name, or a TOML file.
        map_file: A TOML file that names the columns that can't be guessed.
        method: "paper" or "default", as for `analyze`.
        progress: Called with a step's name, how much of it is done, and its total.

    Returns:
        `States`. Its `outlook` has the 4 × 4 `transitions` in one second, and the `chance` of an alert with its 90 %
        interval, or why that is declined.

    Example:
        >>> import tempfile, turbotrend
        >>> fleet = turbotrend.simulate(tempfile.mkdtemp(), aircraft=1, flights=12)
        >>> turbotrend.states(fleet.logs, learn=fleet.learn).outlook.transitions.shape
        (4, 4)

    Method:
        The Markov chain of S. Vladov, Yu. Shmelov and R. Yakovliev, CMIS-2021. See docs/methods/papers.md.
    """
    check_horizon(hours)
    analysis = analyze(
        logs, learn=learn, aircraft=aircraft, profile=profile, map_file=map_file, method=method, progress=progress
    )
    typed = [engine.id for engine in analysis.engines if _has_readings(engine)]
    notes = [f"Left out, as typed readings don't show what an engine did between them: {', '.join(typed)}."]
    return States(outlook_of(analysis, hours), analysis.files, analysis.notes + (notes if typed else []))


def outlook_of(analysis: Analysis, hours: int = 100) -> Outlook | None:
    """The outlook of an analysis that has already been made. None if no engine ran in a recorded flight."""
    records = [
        EngineRecord(
            each.regimes, each.alerts, watched_from=each.baseline_from.hours if each.baseline_from else math.inf
        )
        for each in analysis.engines
        if not _has_readings(each)
    ]
    found = outlook(records, hours)
    return found if found.state_hours.any() else None


def _has_readings(engine: Engine) -> bool:
    return any(flight.is_reading for flight in engine.flights)
