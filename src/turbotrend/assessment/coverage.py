"""What has been checked on an engine, and what has not. `normal` is said only of what was."""

from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from turbotrend.core.channels import Role, Signal
from turbotrend.core.findings import Moment, Status
from turbotrend.core.profile import Profile
from turbotrend.core.regime import Regime
from turbotrend.core.wording import capital
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.state import ENOUGH_FLIGHTS, FEWEST_READINGS, State

RECENT_FLIGHTS = 3  # with nothing to check in so many, an engine is unchecked
NOVEL = 1.0
USUAL_CHANNELS = {"turboshaft": ("tgt", "fuel_flow", "p3", "torque"), "turbofan": ("tgt", "fuel_flow", "fan_speed")}
OIL_CHANNELS = ("oil_temp", "oil_pressure")


@dataclass
class Coverage:
    status: Status  # before any alert
    headline: str
    first_flight: int = 0  # that today's baseline was learned from
    baseline_from: Moment | None = None
    last_checked: Moment | None = None
    watched: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def assess(position: int, flights: list[Flight], state: State, profile: Profile, now: datetime | None) -> Coverage:
    """`flights` are this engine's."""
    if Signal("ng", position) not in state.screen.signals:
        found = Coverage(Status.UNCHECKED, "Not checked for trends: its gas generator speed is not recorded.")
    elif not any(position in flight.engines for flight in state.logbook[-RECENT_FLIGHTS:]):
        found = Coverage(Status.UNCHECKED, "Not checked: it is missing from the aircraft's last logs.")
    elif position in state.learning_among([position]):
        found = _learning(state, flights[-1])
    elif state.baseline and position in state.baseline.maps.layout.engines:
        found = _watching(position, flights, state, profile)
    else:
        found = Coverage(Status.UNCHECKED, "Not checked for trends: it was not at power in the learning flights.")
    latest = found.last_checked.time if found.last_checked else flights[-1].time(flights[-1].last_s)
    if now and latest and (days := (now - latest).total_seconds() / 86_400) > profile.stale_days:
        found.status, found.headline = Status.UNCHECKED, f"No usable data for {days:.0f} days, since {latest:%Y-%m-%d}."
    if not profile.limits:
        found.not_checked.append("Limits: the profile has none. Add those of your engine's manual.")
    found.not_checked += state.unchecked_limits
    return found


def _learning(state: State, last: Flight) -> Coverage:
    assert state.learning
    learning, unit = state.learning, "reading" if last.is_reading else "flight"
    if learning.fruitless or (learning.logs >= (learning.wanted or ENOUGH_FLIGHTS) and not learning.flights):
        return Coverage(
            Status.UNCHECKED, "Not checked for trends: no log has its speed and another channel above idle."
        )
    if last.is_reading and learning.wanted and learning.wanted < FEWEST_READINGS:
        progress = (
            f"{len(learning.flights)} readings, and needs {learning.wanted} logs and {FEWEST_READINGS} readings to"
        )
    elif learning.wanted is None:
        progress = f"{len(learning.flights)} of the {learning.enough(state.logbook)} {unit}s that it needs"
    else:
        progress = f"{learning.logs} of the {learning.wanted} {unit if last.is_reading else 'log'}s that it was told to"
    found = Coverage(Status.LEARNING, f"Learning: it has {progress}{'' if learning.wanted is None else ' learn from'}.")
    found.not_checked.append("Trends: there is no baseline yet. Sensors and limits are checked all the same.")
    if not any(regime >= Regime.STEADY for own in last.engines.values() for regime, _ in own.regimes):
        found.notes.append("The last flight has no time above idle. If that is wrong, set `regimes` in a profile.")
    return found


def _watching(position: int, flights: list[Flight], state: State, profile: Profile) -> Coverage:
    assert state.baseline
    layout = state.baseline.maps.layout
    last = max(number for number, flight in enumerate(flights) if position in flight.learning)
    first = last
    while first and position in flights[first - 1].learning:
        first -= 1
    since = flights[last].moment(position, flights[last].last_s)
    later = flights[last + 1 :]
    checked = [flight for flight in later if flight.engines[position].deviations]
    # A ground run has nothing to check, but a flight with no usable speed may have had.
    flown = [flight for flight in later if _may_have_flown(flight)]
    recent = flown[-RECENT_FLIGHTS:]
    watched = [name for name in layout.channels if any(name in f.engines[position].deviations for f in recent)]
    gas_path = [
        name for name in layout.channels if profile.channels[name].correction and _has_baseline(name, position, state)
    ]
    date = f"{since.time:%Y-%m-%d}" if since.time else since.log
    if not recent:
        found = Coverage(Status.LEARNING, "Its baseline is ready, but there is no later flight to check.")
    elif not watched or (gas_path and not set(gas_path) & set(watched)):
        found = Coverage(
            Status.UNCHECKED, "Its last flights had no usable data of its gas path, or were too unlike any learned."
        )
    else:
        found = Coverage(Status.NORMAL, f"Unchanged since {date}.")
    found.first_flight, found.baseline_from, found.watched = first, since, watched
    found.last_checked = checked[-1].moment(position, checked[-1].last_s) if checked else None
    found.not_checked = _gaps(position, watched if recent else list(layout.channels), recent, state, profile)
    if idle := len(later) - 1 - max((n for n, f in enumerate(later) if f.engines[position].deviations), default=-1):
        found.not_checked.append(
            f"There was nothing to check in its last {'flight' if idle == 1 else f'{idle} flights'}."
        )
    unit = "reading" if flights[last].is_reading else "flight"
    company = f", together with {state.baseline.pooled_with} other aircraft" if state.baseline.pooled_with else ""
    found.notes.append(f"Its baseline was learned from {last - first + 1} {unit}s up to {date}{company}.")
    if left_out := state.baseline.left_out:
        found.notes.append(
            f"In {left_out} of the aircraft's learning {unit}s a wild value was left out. Look them over."
        )
    return found


def _may_have_flown(flight: Flight) -> bool:
    return any(not Regime.OFF <= regime <= Regime.IDLE for own in flight.engines.values() for regime, _ in own.regimes)


def _has_baseline(channel: str, position: int, state: State) -> bool:
    assert state.baseline
    maps = state.baseline.maps
    signal = Signal(channel, position)
    return signal in maps.layout.signals and not np.isnan(maps.weights[:, 0].ravel()[maps.layout.signals.index(signal)])


def _is_blunt(channel: str, position: int, flight: Flight, state: State, profile: Profile) -> bool:
    assert state.baseline
    found = flight.engines[position].deviations.get(channel)
    action, _ = profile.size(channel).amounts(state.baseline.maps.typical_reading(channel, position))
    return bool(found and 2.5 * min(found.sigma, found.sigma_from_siblings or np.inf) > action > 0)


def _gaps(position: int, watched: list[str], recent: list[Flight], state: State, profile: Profile) -> list[str]:
    assert state.baseline
    layout, channels = state.baseline.maps.layout, profile.channels
    recorded = [
        s.channel for s in state.screen.signals if s.engine == position and channels[s.channel].role is Role.RESPONSE
    ]
    learned = [name for name in recorded if _has_baseline(name, position, state)]
    reasons = {
        "not recorded": [n for n in (*USUAL_CHANNELS[profile.engine_type], *OIL_CHANNELS) if n not in recorded],
        "missing from the learning flights, so there is no baseline": [n for n in recorded if n not in learned],
        "no usable readings in the last flights": [n for n in recorded if n in learned and n not in watched],
    }
    gaps = [
        f"{capital(', '.join(channels[n].label for n in names))}: {why}." for why, names in reasons.items() if names
    ]
    if recent and (blunt := [channels[n].label for n in watched if _is_blunt(n, position, recent[-1], state, profile)]):
        gaps.append(f"{capital(', '.join(blunt))}: it scatters so widely that a large shift may be missed.")
    air = {signal.channel for signal in layout.air}
    if not air & {"oat", "tat"}:
        gaps.append("Air temperature is not recorded, so weather may hide a change, or pass for one in all engines.")
    if "pressure_altitude" not in air:
        gaps.append("Altitude is not recorded, so height may hide a change, or pass for one in all engines.")
    if len(layout.engines) == 1:
        gaps.append("There is no sibling to compare with, so a change must be larger to be seen.")
    elif any(each.is_open and layout.engines[each.engine] != position for each in state.episodes):
        gaps.append("A sibling is drifting and can't serve for comparison, so a change must be larger to be seen.")
    if recent and recent[-1].novelty > NOVEL:
        gaps.append("The last flight lay outside the learned conditions, so only a larger change would have been seen.")
    return gaps
