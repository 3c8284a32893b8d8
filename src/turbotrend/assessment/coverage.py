"""What has been checked on an engine, and what has not. `normal` is said only of what was."""

from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np

from turbotrend.assessment.alerts import size_amounts
from turbotrend.assessment.unread import unread_of
from turbotrend.core.channels import Role, Signal
from turbotrend.core.findings import Moment, Status
from turbotrend.core.profile import MonitorMethod, Profile
from turbotrend.core.wording import capital
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.training import ENOUGH_FLIGHTS, TrainingProgress
from turbotrend.monitor.training_slips import FEWEST_READINGS
from turbotrend.monitor.view import MonitorView

RECENT_FLIGHTS = 3  # with nothing to check in so many, an engine is unchecked
NOVEL = 1.0  # a flight of greater `novelty` is said to lie outside the learned conditions
CLEAR_SIGMAS = 2.5  # a shift that calls for action should stand this far out of a flight's scatter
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
    gas_path: list[str] = field(default_factory=list)  # the watched channels that are in the gas path
    not_checked: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unread: str = ""  # a sentence on columns that may be the engine's, which any headline must be read with


def assess(position: int, flights: list[Flight], monitor: MonitorView, profile: Profile) -> Coverage:
    """What has been checked on the engine at this position. `flights` are this engine's."""
    if Signal("ng", position) not in monitor.signals:
        coverage = Coverage(Status.UNCHECKED, "Not checked for trends: its gas generator speed is not recorded.")
    elif not any(position in flight.engines for flight in monitor.flights[-RECENT_FLIGHTS:]):
        coverage = Coverage(Status.UNCHECKED, "Not checked: it is missing from the aircraft's last logs.")
    elif training := monitor.training(position):
        coverage = _learning_coverage(training, flights[-1])
    elif monitor.baseline and position in monitor.baseline.maps.sensors.engines:
        coverage = _watched_coverage(position, flights, monitor, profile)
    else:
        coverage = Coverage(Status.UNCHECKED, _left_out_of_baseline(position, flights))
    if unread := unread_of(position, monitor, profile):
        coverage.not_checked.insert(0, unread.in_full)
        if unread.was_watched:
            coverage.status, coverage.headline = Status.UNCHECKED, unread.in_brief
        else:
            coverage.unread = unread.in_brief
    if not profile.limits:
        coverage.not_checked.append("Limits: the profile has none. Add those of your engine's manual.")
    coverage.not_checked += [
        gap for gap in monitor.unchecked_limits if " on engine " not in gap or f" on engine {position}" in gap
    ]
    return coverage


def _noun(flight: Flight) -> str:
    return "reading" if flight.is_reading else "flight"


def _left_out_of_baseline(position: int, flights: list[Flight]) -> str:
    noun = _noun(flights[-1])
    said = f"Not checked for trends: it was at power in too few of the {noun}s that its aircraft learned from."
    if not any(flight.engines[position].was_at_power for flight in flights[-RECENT_FLIGHTS:]):
        return said
    return f"{said} It will begin to learn its own once it has been in a few more."


def _learning_coverage(learning: TrainingProgress, last: Flight) -> Coverage:
    noun = _noun(last)
    if learning.failed or (learning.logs >= (learning.wanted_logs or ENOUGH_FLIGHTS) and not learning.flights):
        return Coverage(
            Status.UNCHECKED, "Not checked for trends: no log has its speed and another channel above idle."
        )
    wanted = learning.wanted_logs
    if wanted is None:
        progress = f"{learning.flights} of the {learning.flights_needed} {noun}s that it needs"
    elif last.is_reading and 0 < wanted < FEWEST_READINGS:
        progress = f"{learning.flights} readings, and needs {wanted} logs and {FEWEST_READINGS} readings to learn from"
    else:
        logs = "readings" if last.is_reading else "logs"
        progress = f"{learning.logs} of the {wanted} {logs} that it was told to learn from"
    coverage = Coverage(Status.LEARNING, f"Learning: it has {progress}.")
    coverage.not_checked.append("Trends: there is no baseline yet. Sensors and limits are checked all the same.")
    if not any(entry.was_at_power for entry in last.engines.values()):
        coverage.notes.append("The last flight has no time above idle. If that is wrong, set `regimes` in a profile.")
    return coverage


def _watched_coverage(position: int, flights: list[Flight], monitor: MonitorView, profile: Profile) -> Coverage:
    assert monitor.baseline
    sensors = monitor.baseline.maps.sensors
    last_learned = max(number for number, flight in enumerate(flights) if position in flight.learning)
    first_learned = last_learned
    while first_learned and position in flights[first_learned - 1].learning:
        first_learned -= 1
    baseline_from = flights[last_learned].end(position)
    later = flights[last_learned + 1 :]
    checked = [flight for flight in later if flight.engines[position].deviations]
    # A ground run has nothing to check, but a flight with no usable speed may have had.
    flown = [flight for flight in later if any(entry.may_have_flown for entry in flight.engines.values())]
    recent = flown[-RECENT_FLIGHTS:]
    watched = [
        name for name in sensors.channels if any(name in flight.engines[position].deviations for flight in recent)
    ]
    gas_path = [
        name
        for name in sensors.channels
        if profile.channels[name].correction and _has_baseline(name, position, monitor)
    ]
    noun = _noun(flights[-1])
    date = f"{baseline_from.time:%Y-%m-%d}" if baseline_from.time else baseline_from.log
    if not recent:
        coverage = Coverage(Status.LEARNING, f"Its baseline is ready, but there is no later {noun} to check.")
    elif not watched or (gas_path and not set(gas_path) & set(watched)):
        coverage = Coverage(
            Status.UNCHECKED, f"Its last {noun}s had no usable data of its gas path, or were too unlike any learned."
        )
    else:
        coverage = Coverage(Status.NORMAL, f"Unchanged since {date}.")
    coverage.first_flight, coverage.baseline_from, coverage.watched = first_learned, baseline_from, watched
    coverage.gas_path = [name for name in watched if name in gas_path]
    coverage.last_checked = checked[-1].end(position) if checked else None
    coverage.not_checked = _what_is_not_checked(
        position, watched if recent else list(sensors.channels), recent, monitor, profile
    )
    if unchecked := list(takewhile(lambda flight: not flight.engines[position].deviations, reversed(later))):
        coverage.not_checked.append(_why_unchecked(position, unchecked[::-1]))
    learned_from, count = _noun(flights[last_learned]), last_learned - first_learned + 1
    pool = f", together with {monitor.baseline.pooled_with} other aircraft" if monitor.baseline.pooled_with else ""
    coverage.notes.append(f"Its baseline was learned from {count} {learned_from}s up to {date}{pool}.")
    if profile.method is MonitorMethod.PAPER:
        coverage.notes.append(_note_on_papers_method(monitor.baseline))
    if left_out := monitor.baseline.left_out:
        coverage.notes.append(
            f"In {left_out} of the aircraft's learning {learned_from}s an outlier was left out. Look them over."
        )
    return coverage


def _note_on_papers_method(baseline: Baseline) -> str:
    said = "It is watched by the papers' method: Jordan filters and the α rule"
    if baseline.noise.of_readings:
        return f"{said}, from reading to reading. Typed readings have no dynamics, so no matrix network was trained."
    if baseline.maps.envelope.arcs is None:
        return f"{said}. No matrix network could be trained on its learning flights, so fixed time lags are used."
    return f"{said}, on what a trained matrix network leaves."


def _why_unchecked(position: int, last: list[Flight]) -> str:
    noun = _noun(last[-1])
    these = noun if len(last) == 1 else f"{len(last)} {noun}s"
    if all(flight.engines[position].queries for flight in last):
        return f"Its last {these}: queried, and left out of its trends."
    return f"There was nothing to check in its last {these}."


def _has_baseline(channel: str, position: int, monitor: MonitorView) -> bool:
    assert monitor.baseline
    maps = monitor.baseline.maps
    signal = Signal(channel, position)
    return signal in maps.sensors.signals and bool(maps.is_learned.ravel()[maps.sensors.signals.index(signal)])


def _is_too_noisy(channel: str, position: int, flight: Flight, monitor: MonitorView, profile: Profile) -> bool:
    """Whether a shift that calls for action could hide in this flight's scatter."""
    deviation = flight.engines[position].deviations.get(channel)
    if deviation is None:
        return False
    sigma = min(deviation.sigma, deviation.sigma_from_siblings or np.inf)
    return 0 < size_amounts(channel, position, monitor, profile).action < CLEAR_SIGMAS * sigma


def _what_is_not_checked(
    position: int, watched: list[str], recent: list[Flight], monitor: MonitorView, profile: Profile
) -> list[str]:
    assert monitor.baseline
    sensors, channels = monitor.baseline.maps.sensors, profile.channels
    recorded = [
        signal.channel
        for signal in monitor.signals
        if signal.engine == position and channels[signal.channel].role is Role.RESPONSE
    ]
    learned = [name for name in recorded if _has_baseline(name, position, monitor)]
    noun = "flight" if monitor.has_recorded_flights else "reading"
    reasons = {
        "not recorded": [
            name for name in (*USUAL_CHANNELS[profile.engine_type], *OIL_CHANNELS) if name not in recorded
        ],
        f"missing from the learning {noun}s, so there is no baseline": [
            name for name in recorded if name not in learned
        ],
        f"no usable data in the last {noun}s": [name for name in recorded if name in learned and name not in watched],
    }
    gaps = [
        f"{capital(', '.join(channels[name].label for name in names))}: {why}."
        for why, names in reasons.items()
        if names
    ]
    if recent and (
        noisy := [
            channels[name].label for name in watched if _is_too_noisy(name, position, recent[-1], monitor, profile)
        ]
    ):
        gaps.append(f"{capital(', '.join(noisy))}: it scatters so widely that a large shift may be missed.")
    air = {signal.channel for signal in sensors.air}
    if not air & {"oat", "tat"}:
        gaps.append("Air temperature is not recorded, so weather may hide a change, or pass for one.")
    if "pressure_altitude" not in air:
        gaps.append("Altitude is not recorded, so height may hide a change, or pass for one.")
    if len(sensors.engines) == 1:
        gaps.append("There is no other engine to compare with, so a change must be larger to be seen.")
    if recent and recent[-1].novelty > NOVEL:
        gaps.append(f"The last {noun} lay outside the learned conditions, so only a larger change would show.")
    return gaps
