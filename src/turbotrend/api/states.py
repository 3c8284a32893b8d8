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
    progress: Progress | None = None,
) -> States:
    """Analyse the logs as `analyze` does, estimate one chain from all their engines, and look `hours` ahead.

    Logs hold no reviews and no repairs, so an alert counts as unconfirmed, and there are no long-run figures.
    """
    check_horizon(hours)
    analysis = analyze(logs, learn=learn, aircraft=aircraft, profile=profile, map_file=map_file, progress=progress)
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
