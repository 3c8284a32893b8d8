"""Put a trend episode to the expert system."""

from collections.abc import Sequence
from dataclasses import replace

from turbotrend.core.findings import Alert
from turbotrend.core.knowledge import Precedent
from turbotrend.core.profile import Profile
from turbotrend.expert.diagnosis.solver import diagnose
from turbotrend.monitor.episodes import Episode
from turbotrend.monitor.state import State


def explain(
    alert: Alert, episode: Episode, state: State, profile: Profile, precedents: Sequence[Precedent] = ()
) -> Alert:
    """The alert with its causes, status and checks, as the episode now stands."""
    assert state.baseline and state.header
    maps = state.baseline.maps
    found = diagnose(episode.evidence(maps), profile, precedents, state.header.units)
    summary, caveats = found.summary, list(found.caveats)
    if episode.in_learning:
        summary = f"It already drifted during its learning flights. {summary}"
        caveats.insert(0, "Its baseline includes part of this drift. Learn from earlier flights if there are any.")
    return replace(
        alert,
        summary=summary,
        status=found.status,
        causes=found.causes,
        checks=found.checks,
        caveats=caveats,
        shifts={name: float(f"{found.shifts[name]:.3g}") for name in found.channels},
    )
