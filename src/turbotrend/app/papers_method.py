"""What `analyze` adds to its answer when the engines were watched by the papers' method: the Markov chain's outlook."""

from turbotrend.api.states import outlook_of
from turbotrend.assessment.results import Analysis
from turbotrend.core.profile import MonitorMethod


def _was_used(analysis: Analysis) -> bool:
    return any(engine.profile.method is MonitorMethod.PAPER for engine in analysis.engines)


def fields(analysis: Analysis) -> dict[str, object]:
    """For its JSON."""
    return {"method": MonitorMethod.PAPER, "outlook": outlook_of(analysis)} if _was_used(analysis) else {}


def lines(analysis: Analysis) -> list[str]:
    """For its printed answer, at the terminal and in a notebook alike."""
    if not _was_used(analysis):
        return []
    said = "Trends were sought by the papers' method, which finds them later than the default."
    if any(flight.is_reading for engine in analysis.engines for flight in engine.flights):
        said += " Typed readings go through its Jordan filters and α rule, but train no matrix network."
    outlook = outlook_of(analysis)
    return [said, outlook.summary if outlook else "There is no outlook: it needs recorded flights."]
