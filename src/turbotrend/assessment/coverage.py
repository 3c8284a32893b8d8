"""What has been checked on an engine, and what has not. `normal` is said only of what was."""

from dataclasses import dataclass, field

import numpy as np

from turbotrend.assessment.unread import unread_of
from turbotrend.core.channels import Role, Signal
from turbotrend.core.findings import Moment, Status
from turbotrend.core.profile import MonitorMethod, Profile
from turbotrend.core.regime import Regime
from turbotrend.core.wording import capital
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.training import ENOUGH_FLIGHTS, TrainingProgress
from turbotrend.monitor.training_slips import FEWEST_READINGS
from turbotrend.monitor.view import MonitorView

RECENT_FLIGHTS = 3  # with nothing to check in so many, an engine is unchecked
NOVEL = 1.0
USUAL_CHANNELS = {
    "turboshaft": ("tgt", "fuel_flow", "p3", "torque"),
    "turboprop": ("tgt", "fuel_flow", "torque"),
    "turbofan": ("tgt", "fuel_flow", "fan_speed"),
}
OIL_CHANNELS = ("oil_temp", "oil_pressure")


@dataclass
class Coverage:
    status: Status  # before any alert
    headline: str
    first_flight: int = 0  # that today's baseline was learned from
    baseline_from: Moment | None = None
    last_checked: Moment | None = None
    watched: list[str] = field(default_factory=list)
    gas_path: list[str] = field(default_factory=list)  # those of them that are in it
    not_checked: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unread: str = ""  # a sentence on columns that may be the engine's, which any headline must be read with


def assess(position: int, flights: list[Flight], monitor: MonitorView, profile: Profile) -> Coverage:
    """`flights` are this engine's."""
    if Signal("ng", position) not in monitor.signals:
        found = Coverage(Status.UNCHECKED, "Not checked for trends: its gas generator speed is not recorded.")
    elif not any(position in flight.engines for flight in monitor.flights[-RECENT_FLIGHTS:]):
        found = Coverage(Status.UNCHECKED, "Not checked: it is missing from the aircraft's last logs.")
    elif training := monitor.training(position):
        found = _learning(training, flights[-1])
    elif monitor.baseline and position in monitor.baseline.maps.sensors.engines:
        found = _watching(position, flights, monitor, profile)
    else:
        found = Coverage(Status.UNCHECKED, _left_out_of_baseline(position, flights))
    if unread := unread_of(position, monitor, profile):
        found.not_checked.insert(0, unread.in_full)
        if unread.was_watched:
            found.status, found.headline = Status.UNCHECKED, unread.in_brief
        else:
            found.unread = unread.in_brief
    if not profile.limits:
        found.not_checked.append("Limits: the profile has none. Add those of your engine's manual.")
    found.not_checked += [
        gap for gap in monitor.unchecked_limits if " on engine " not in gap or f" on engine {position}" in gap
    ]
    return found


def _left_out_of_baseline(position: int, flights: list[Flight]) -> str:
    """A baseline has no room for another engine, and changes only on purpose."""
    unit = "reading" if flights[-1].is_reading else "flight"
    said = f"Not checked for trends: it was at power in too few of the {unit}s that its aircraft learned from."
    if not any(flight.engines[position].was_at_power for flight in flights[-RECENT_FLIGHTS:]):
        return said
    return f"{said} Record a new baseline for the aircraft, dated when its engines were sound and each was being read."


def _learning(learning: TrainingProgress, last: Flight) -> Coverage:
    unit = "reading" if last.is_reading else "flight"
    if learning.failed or (learning.logs >= (learning.wanted_logs or ENOUGH_FLIGHTS) and not learning.flights):
        return Coverage(
            Status.UNCHECKED, "Not checked for trends: no log has its speed and another channel above idle."
        )
    if last.is_reading and learning.wanted_logs and learning.wanted_logs < FEWEST_READINGS:
        progress = (
            f"{learning.flights} readings, and needs {learning.wanted_logs} logs and {FEWEST_READINGS} readings to"
        )
    elif learning.wanted_logs is None:
        progress = f"{learning.flights} of the {learning.flights_needed} {unit}s that it needs"
    else:
        progress = (
            f"{learning.logs} of the {learning.wanted_logs} {unit if last.is_reading else 'log'}s that it was told to"
        )
    found = Coverage(
        Status.LEARNING, f"Learning: it has {progress}{'' if learning.wanted_logs is None else ' learn from'}."
    )
    found.not_checked.append("Trends: there is no baseline yet. Sensors and limits are checked all the same.")
    if not any(own.was_at_power for own in last.engines.values()):
        found.notes.append("The last flight has no time above idle. If that is wrong, set `regimes` in a profile.")
    return found


def _watching(position: int, flights: list[Flight], monitor: MonitorView, profile: Profile) -> Coverage:
    assert monitor.baseline
    sensors = monitor.baseline.maps.sensors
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
    watched = [name for name in sensors.channels if any(name in f.engines[position].deviations for f in recent)]
    gas_path = [
        name
        for name in sensors.channels
        if profile.channels[name].correction and _has_baseline(name, position, monitor)
    ]
    unit = "reading" if flights[-1].is_reading else "flight"
    date = f"{since.time:%Y-%m-%d}" if since.time else since.log
    if not recent:
        found = Coverage(Status.LEARNING, f"Its baseline is ready, but there is no later {unit} to check.")
    elif not watched or (gas_path and not set(gas_path) & set(watched)):
        found = Coverage(
            Status.UNCHECKED, f"Its last {unit}s had no usable data of its gas path, or were too unlike any learned."
        )
    else:
        found = Coverage(Status.NORMAL, f"Unchanged since {date}.")
    found.first_flight, found.baseline_from, found.watched = first, since, watched
    found.gas_path = [name for name in watched if name in gas_path]
    found.last_checked = checked[-1].moment(position, checked[-1].last_s) if checked else None
    found.not_checked = _gaps(position, watched if recent else list(sensors.channels), recent, monitor, profile)
    if idle := len(later) - 1 - max((n for n, f in enumerate(later) if f.engines[position].deviations), default=-1):
        found.not_checked.append(_why_unchecked(position, later[-idle:]))
    learned_from = "reading" if flights[last].is_reading else "flight"
    company = f", together with {monitor.baseline.pooled_with} other aircraft" if monitor.baseline.pooled_with else ""
    found.notes.append(f"Its baseline was learned from {last - first + 1} {learned_from}s up to {date}{company}.")
    if profile.method is MonitorMethod.PAPER:
        found.notes.append(_papers_parts(monitor.baseline))
    if left_out := monitor.baseline.left_out:
        found.notes.append(
            f"In {left_out} of the aircraft's learning {learned_from}s a wild value was left out. Look them over."
        )
    return found


def _papers_parts(baseline: Baseline) -> str:
    said = "It is watched by the papers' method: Jordan filters and the α rule"
    if baseline.noise.of_readings:
        return f"{said}, from reading to reading. Typed readings have no dynamics, so no matrix network was trained."
    if baseline.maps.envelope.arcs is None:
        return f"{said}. Its learning flights could train no matrix network, so that has the default's fixed arcs."
    return f"{said}, on what a trained matrix network leaves."


def _why_unchecked(position: int, last: list[Flight]) -> str:
    unit = "reading" if last[-1].is_reading else "flight"
    these = unit if len(last) == 1 else f"{len(last)} {unit}s"
    if all(flight.engines[position].queries for flight in last):
        return f"Its last {these}: queried, and left out of its trends."
    return f"There was nothing to check in its last {these}."


def _may_have_flown(flight: Flight) -> bool:
    return any(not Regime.OFF <= regime <= Regime.IDLE for own in flight.engines.values() for regime, _ in own.regimes)


def _has_baseline(channel: str, position: int, monitor: MonitorView) -> bool:
    assert monitor.baseline
    maps = monitor.baseline.maps
    signal = Signal(channel, position)
    return signal in maps.sensors.signals and bool(maps.is_learned.ravel()[maps.sensors.signals.index(signal)])


def _is_blunt(channel: str, position: int, flight: Flight, monitor: MonitorView, profile: Profile) -> bool:
    assert monitor.baseline
    found = flight.engines[position].deviations.get(channel)
    action, _ = profile.size(channel).amounts(monitor.baseline.maps.typical_value(channel, position))
    return bool(found and 2.5 * min(found.sigma, found.sigma_from_siblings or np.inf) > action > 0)


def _gaps(position: int, watched: list[str], recent: list[Flight], monitor: MonitorView, profile: Profile) -> list[str]:
    assert monitor.baseline
    sensors, channels = monitor.baseline.maps.sensors, profile.channels
    recorded = [
        s.channel for s in monitor.signals if s.engine == position and channels[s.channel].role is Role.RESPONSE
    ]
    learned = [name for name in recorded if _has_baseline(name, position, monitor)]
    unit = "flight" if monitor.has_recorded_flights else "reading"
    reasons = {
        "not recorded": [n for n in (*USUAL_CHANNELS[profile.engine_type], *OIL_CHANNELS) if n not in recorded],
        f"missing from the learning {unit}s, so there is no baseline": [n for n in recorded if n not in learned],
        f"no usable data in the last {unit}s": [n for n in recorded if n in learned and n not in watched],
    }
    gaps = [
        f"{capital(', '.join(channels[n].label for n in names))}: {why}." for why, names in reasons.items() if names
    ]
    if recent and (
        blunt := [channels[n].label for n in watched if _is_blunt(n, position, recent[-1], monitor, profile)]
    ):
        gaps.append(f"{capital(', '.join(blunt))}: it scatters so widely that a large shift may be missed.")
    air = {signal.channel for signal in sensors.air}
    if not air & {"oat", "tat"}:
        gaps.append("Air temperature is not recorded, so weather may hide a change, or pass for one.")
    if "pressure_altitude" not in air:
        gaps.append("Altitude is not recorded, so height may hide a change, or pass for one.")
    if len(sensors.engines) == 1:
        gaps.append("There is no sibling to compare with, so a change must be larger to be seen.")
    if recent and recent[-1].novelty > NOVEL:
        gaps.append(f"The last {unit} lay outside the learned conditions, so only a larger change would show.")
    return gaps
