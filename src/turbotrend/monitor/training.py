"""The one place that decides what a baseline is learned from.

- Which flights: the first ones, or the first after a change. Not ground runs, nor typed readings beside recordings.
- How many: as many logs as the user said, or else `Training.flights_needed`.
- Which sensors: those that the flights recorded, so one that has been fitted since the last baseline is included.
- With which other aircraft: those of the same `pools` entry that have the same sensors and prove to be of one type.
- What is kept after a change, or when an engine is first seen: the baselines of the other engines.
"""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from turbotrend.baseline.envelope import Envelope
from turbotrend.baseline.learning import FittedMaps, find_sensor_set, learn_maps
from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.baseline.sensor_set import SensorSet
from turbotrend.core.arrays import Floats
from turbotrend.core.gaussian import Gaussian
from turbotrend.core.profile import Profile
from turbotrend.core.regime import Regime
from turbotrend.core.work import Mapper
from turbotrend.faults.drift import find_drifts
from turbotrend.faults.noise import NoiseSamples, estimate_noise, sample_noise
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.context import WatchContext
from turbotrend.monitor.digest import Segment
from turbotrend.monitor.logbook import FlightKey, Logbook
from turbotrend.monitor.methods import PARTS
from turbotrend.monitor.training_slips import FEWEST_READINGS, TrainingSlips, find_training_slips, without_slips
from turbotrend.monitor.wear_training import hours_of

ENOUGH_FLIGHTS, ENOUGH_READINGS = 15, 30
ENOUGH_LONG_FLIGHTS, LONG_HOURS = 8, 20.0  # fewer will do once they add up to this long
NEWCOMER_FLIGHTS, NEWCOMER_WITHIN = 3, 9  # an engine that shows in fewer of the last flights may be a slip of the pen
POOL_AIRCRAFT = 32  # more would add little, and a pool must fit in memory
FEWEST_TO_PACE = 3  # other aircraft, for their pace of wear to tell of this one's


@dataclass(frozen=True)
class TrainingFlights:
    """All that one aircraft brings to a baseline."""

    blocks: list[ScreenedBlocks]  # of each flight
    numbers: list[int]  # of each in the logbook
    keys: list[FlightKey]  # to know them again, for `Monitor.train_on`; a flight in several logs has one for each
    engines: list[int] | None  # that the baseline is for; None for all
    kept: Baseline | None  # today's baseline, if some other engine is to keep its part of it

    def checksum(self) -> str:
        """A hash of the engines and their screened blocks."""
        checksum = hashlib.sha256(repr(self.engines).encode())
        for flight in self.blocks:
            checksum.update(repr(flight.signals).encode() + flight.values.tobytes() + flight.regimes.tobytes())
        return checksum.hexdigest()


class TrainingProgress(NamedTuple):
    flights: int
    flights_needed: int  # unless `wanted_logs` says
    logs: int
    wanted_logs: int | None
    failed: bool


@dataclass
class Training:
    """A monitor's gathering of flights for its next baseline."""

    underway: bool = True
    engines: list[int] | None = None  # None for all of them
    wanted_logs: int | None = None  # None for as many as it takes
    logs: int = 0
    failed: bool = False  # a whole set of flights has already taught nothing
    blocks: list[ScreenedBlocks] = field(default_factory=list)  # of each flight so far
    numbers: list[int] = field(default_factory=list)  # of those flights, in the logbook
    awaited: list[FlightKey] | None = None  # where the flights are prescribed: those that are yet to end

    def among(self, engines: Iterable[int]) -> list[int]:
        """The engines that are learning; `engines` are all that there are."""
        return (self.engines or list(engines)) if self.underway else []

    def prescribe(self, flights: Collection[FlightKey]) -> None:
        assert self.underway, "flights are prescribed for a baseline that is yet to be learned"
        self.awaited = list(flights) or None

    def add(self, segment: Segment, screened: ScreenedBlocks, logbook: Logbook) -> None:
        """Keep the latest flight's next blocks, if it is one to learn from."""
        if not self._takes(segment, logbook):
            return
        if self.numbers[-1:] == [logbook.flight_number]:
            self.blocks[-1] = self.blocks[-1].followed_by(screened)
        else:
            self.blocks.append(screened)
            self.numbers.append(logbook.flight_number)

    def end_flight(self, last: Segment, logbook: Logbook) -> None:
        flight = logbook.latest
        if self._takes(last, logbook):
            self.logs += last.ends_log or (flight.is_reading and (self.wanted_logs or 0) >= FEWEST_READINGS)
            if self.blocks and not self._teaches(self.blocks[-1]):
                del self.blocks[-1], self.numbers[-1]
        if self.awaited:
            if flight.key in self.awaited:
                self.awaited.remove(flight.key)  # only one: undated logs may share a name
            # One whose time has passed will never come, and must not keep the engines unwatched.
            self.awaited = [key for key in self.awaited if not key.is_before(flight.key)]
            if not self.awaited and not self.blocks:
                self.awaited = None

    def _teaches(self, flight: ScreenedBlocks) -> bool:
        """Whether a learning engine was at power in this flight, which it is not in a ground run."""
        learning = [place for place, position in enumerate(flight.engines) if position in self.among([position])]
        return bool((flight.regimes[:, learning] >= Regime.STEADY.value).any())

    def _takes(self, segment: Segment, logbook: Logbook) -> bool:
        if self.awaited is not None:
            return logbook.latest.key in self.awaited
        return self.underway and not logbook.is_spot_check(segment)

    def flights_needed(self, logbook: Logbook) -> int:
        """How many it takes, if it was not told."""
        if logbook.latest.is_reading:
            return ENOUGH_READINGS
        flights = (logbook.flights[number] for number in self.numbers)
        hours = sum(flight.last_s - flight.first_s for flight in flights) / 3600
        return ENOUGH_LONG_FLIGHTS if hours > LONG_HOURS else ENOUGH_FLIGHTS

    def progress(self, logbook: Logbook) -> TrainingProgress:
        flights, needed = len(self.blocks), self.flights_needed(logbook)
        return TrainingProgress(flights, needed, self.logs, self.wanted_logs, self.failed)

    def due(self, logbook: Logbook, baseline: Baseline | None) -> TrainingFlights | None:
        """The flights, once they are all in. `baseline` is today's."""
        if not self.blocks or logbook.in_flight or not self._is_complete(logbook):
            return None
        others = baseline and self.engines and set(baseline.maps.sensors.engines) - set(self.engines)
        keys = [part.key for number in self.numbers for part in logbook.parts_of(number)]
        return TrainingFlights(self.blocks, self.numbers, keys, self.engines, baseline if others else None)

    def _is_complete(self, logbook: Logbook) -> bool:
        if self.awaited is not None:
            return not self.awaited
        if self.wanted_logs is None:
            return len(self.blocks) >= self.flights_needed(logbook)
        too_few = logbook.latest.is_reading and len(self.blocks) < FEWEST_READINGS
        return self.logs >= self.wanted_logs and not too_few

    def finish(self, failed: bool) -> None:
        """End the gathering. If its flights `failed` to teach anything, as many are gathered again."""
        self._clear()
        self.underway = self.failed = failed

    def restart(self, changed: list[int], wanted_logs: int | None, baseline: Baseline | None) -> list[int]:
        """Begin again after a change to these engines. Returns the engines whose part of `baseline` no longer holds."""
        known = baseline.maps.sensors.engines if baseline else ()
        # An engine in a new position can't be joined to a baseline that has no place for it.
        if not set(known) >= set(changed) or (self.underway and self.engines is None):
            self.engines = None
        else:
            self.engines = sorted({*changed, *self.among(())})
        self._clear()
        self.underway, self.failed, self.wanted_logs = True, False, wanted_logs
        return self.among(known)

    def begin_for_newcomers(self, known: Collection[int], logbook: Logbook) -> None:
        """After a flight: begin to gather for any engine that is not `known` to the baseline, and is often flown."""
        latest = logbook.latest
        newcomers = [
            position for position, entry in latest.engines.items() if position not in known and entry.was_at_power
        ]
        if not newcomers:
            return
        last = (logbook.flights[number] for number in range(len(logbook.flights))[-NEWCOMER_WITHIN:])
        flown = Counter(position for flight in last for position, entry in flight.engines.items() if entry.was_at_power)
        if often := sorted(position for position in newcomers if flown[position] >= NEWCOMER_FLIGHTS):
            self.underway, self.failed, self.engines, self.wanted_logs = True, False, often, None

    def is_for_newcomers(self, known: Collection[int]) -> bool:
        return self.engines is not None and set(self.engines).isdisjoint(known)

    def _clear(self) -> None:
        self.logs, self.blocks, self.numbers, self.awaited = 0, [], [], None


def count_logs(segments: Iterable[Segment]) -> int:
    """How many logs there are to learn from. In a table of typed readings, each row counts as one."""
    return sum(segment.ends_log or segment.is_reading for segment in segments)


def logs_after_a_change(first_logs: int | None, baseline: Baseline | None) -> int | None:
    """How many logs to learn from again, for an aircraft that was told to learn from its `first_logs`.

    Many healthy logs at the start of a history are no reason to leave a new engine unwatched for as long.
    """
    return first_logs if baseline is None or (first_logs or 0) < ENOUGH_FLIGHTS else None


def pools(fleet: Mapping[str, Profile]) -> list[list[str]]:
    """Which aircraft may learn together: those with the same profile."""
    alike: dict[str, list[str]] = {}
    for aircraft, profile in fleet.items():
        alike.setdefault(profile.key, []).append(aircraft)
    return [pool for aircraft in alike.values() for pool in _split_into_pools(aircraft)]


def _split_into_pools(aircraft: Sequence[str]) -> list[list[str]]:
    """The aircraft in this order, in pools of nearly equal size and at most POOL_AIRCRAFT."""
    total, count = len(aircraft), -(-len(aircraft) // POOL_AIRCRAFT)
    return [list(aircraft[total * pool // count : total * (pool + 1) // count]) for pool in range(count)]


class TrainingOutcome(NamedTuple):
    baseline: Baseline | None  # None if no engine recorded its speed and another channel at power
    pool: tuple[str, ...]  # the aircraft that it was learned from, itself among them
    slips: TrainingSlips  # that were left out of its own readings


def learn_baseline(flights: TrainingFlights, profile: Profile) -> Baseline | None:
    """One aircraft's baseline, with no other to borrow from."""
    return learn_baselines({"": flights}, profile)[""].baseline


def learn_baselines(
    fleet: Mapping[str, TrainingFlights | None], profile: Profile, mapper: Mapper = map
) -> dict[str, TrainingOutcome]:
    """An outcome for each aircraft whose flights are in.

    Given again just the flights of an outcome's `pool`, in that order, it gives the same baseline. `mapper`
    shares out the work.
    """
    ready = {aircraft: flights for aircraft, flights in fleet.items() if flights}
    slips = {aircraft: find_training_slips(flights.blocks, profile) for aircraft, flights in ready.items()}
    due = {name: replace(flights, blocks=without_slips(flights.blocks, slips[name])) for name, flights in ready.items()}
    outcomes = {aircraft: TrainingOutcome(None, (aircraft,), slips[aircraft]) for aircraft in due}
    waiting = _candidate_groups(due, profile)
    while waiting:
        sensors, kept, members = waiting.pop()
        blocks = [due[aircraft].blocks for aircraft in members]
        fitted = learn_maps(blocks, sensors, profile.channels, kept, PARTS[profile.method].trains_arcs, mapper)
        alike = {aircraft: maps for aircraft, maps in zip(members, fitted, strict=True) if maps}
        if len(alike) == len(members):
            for aircraft, baseline in zip(members, _as_baselines(list(alike.values()), profile, mapper), strict=True):
                outcomes[aircraft] = TrainingOutcome(baseline, tuple(members), slips[aircraft])
        else:
            unlike = [aircraft for aircraft in members if aircraft not in alike]
            groups = [list(alike), unlike] if alike else [[aircraft] for aircraft in unlike]
            waiting += [_Candidates(sensors, kept, group) for group in groups]
    return outcomes


class _Candidates(NamedTuple):
    sensors: SensorSet
    kept: Envelope | None  # of a kept baseline, whose weights the new ones must be comparable with
    members: list[str]


def _candidate_groups(due: Mapping[str, TrainingFlights], profile: Profile) -> list[_Candidates]:
    """The aircraft that may learn together, if they prove to be of one type. One that keeps a baseline learns alone."""
    groups = []
    for pool in _split_into_pools(list(due)):
        by_sensors: dict[SensorSet, list[str]] = {}
        for aircraft in pool:
            recorded = find_sensor_set(due[aircraft].blocks, profile.channels)
            kept = due[aircraft].kept
            if kept:
                sensors = _with_new_sensors(kept.maps.sensors, recorded, due[aircraft].engines or [])
                groups.append(_Candidates(sensors, kept.maps.envelope, [aircraft]))
            elif recorded:
                by_sensors.setdefault(recorded, []).append(aircraft)
        groups += [_Candidates(sensors, None, members) for sensors, members in by_sensors.items()]
    return groups


def _with_new_sensors(kept: SensorSet, recorded: SensorSet | None, learning: list[int]) -> SensorSet:
    """The sensors of the air stay as they were, since the kept maps rest on them."""
    fitted_since = [name for name in recorded.channels if name not in kept.channels] if recorded else []
    return replace(kept, engines=tuple(sorted({*kept.engines, *learning})), channels=(*kept.channels, *fitted_since))


def _as_baselines(fitted: list[FittedMaps], profile: Profile, mapper: Mapper) -> list[Baseline]:
    """Complete each aircraft's maps to a baseline: with the pool's noise, its own drift and the others' pace."""
    channels = fitted[0].maps.sensors.channels
    usual = np.array([profile.channels[name].scatter for name in channels])
    model = WatchContext(fitted[0].maps, profile).wear_model
    sampled = list(mapper(lambda aircraft: sample_noise(aircraft.held_out, usual), fitted))
    hours = max(sum(map(hours_of, samples.summaries)) for samples in sampled)
    drifts = find_drifts(sampled, usual, model.most_in(hours), profile.false_alert_hours)
    noises = estimate_noise(sampled, [drift is None for drift in drifts], usual, model.bleed)
    paces = np.array([np.nan * usual if drift else _pace(each) for each, drift in zip(sampled, drifts, strict=True)])
    baselines = []
    for aircraft, (maps, _, left_out) in enumerate(fitted):
        noise = noises[aircraft]
        summaries = sampled[aircraft].summaries
        drift = drifts[aircraft]
        others_pace = _mean_pace(np.delete(paces, aircraft, 0))
        baselines.append(Baseline(maps, noise, len(fitted) - 1, summaries, left_out, drift, others_pace))
    return baselines


def _pace(flights: NoiseSamples) -> Floats:
    """C: the slope of the engines' mean level, in % a flight; NaN unless every signal was in most of the flights."""
    whole = np.flatnonzero(~np.isnan(flights.levels).any(axis=1))
    levels = flights.levels.reshape(len(flights.levels), -1, len(flights.jump_limits.alone)).mean(axis=1)
    if len(whole) < max(FEWEST_READINGS, len(levels) / 2):
        return np.full(levels.shape[1], np.nan)
    pace: Floats = np.polyfit(whole, levels[whole], 1)[0]
    return pace


def _mean_pace(paces: Floats) -> Gaussian | None:
    """The mean of aircraft × channels, with its error. A few show false correlations, so those are halved."""
    paces = paces[~np.isnan(paces).any(axis=1)]
    if len(paces) < FEWEST_TO_PACE:
        return None
    covariance = np.atleast_2d(np.cov(paces, rowvar=False)) / len(paces)
    return Gaussian(paces.mean(axis=0), covariance + np.diag(np.diag(covariance)))
