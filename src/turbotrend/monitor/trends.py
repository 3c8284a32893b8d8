"""The monitor's work against its baseline, flight by flight.

Before a flight the wear filter says what to expect. During it the detector searches the residuals for departures from
that, and each alarm is interpreted and acted on. After it the filter takes in the flight's level.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from turbotrend.baseline.model import MAX_NOVELTY, Dynamics, Envelope
from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.findings import Alert, Evidence, Recovery
from turbotrend.core.gaussian import Gaussian, Likelihood
from turbotrend.core.knowledge import Precedent
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.faults.across import NEW_TRIALS
from turbotrend.faults.alarm import Departure, FaultAlarm
from turbotrend.faults.detector import STEP_NOW, DetectorMemory, FaultDetector, Look
from turbotrend.faults.expectation import Expectation, features_of
from turbotrend.faults.summary import FlightSummary
from turbotrend.faults.thresholds import thresholds
from turbotrend.monitor.alerts import AlertBook, AlertId
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.context import WatchContext
from turbotrend.monitor.culprits import MEANING_ODDS, find_culprits, find_system, is_sure_enough, is_worth_telling
from turbotrend.monitor.deviations import note_deviations
from turbotrend.monitor.episodes import Origin, TrendEpisode
from turbotrend.monitor.fault_watch import FaultWatch
from turbotrend.monitor.interpretation import GONE, Interpretation, Meaning, hints_at_a_wash, interpret
from turbotrend.monitor.logbook import Flight, Logbook
from turbotrend.monitor.recoveries import Recoveries
from turbotrend.monitor.wear_alerts import Creep, WearAlerts, WearEpisode
from turbotrend.monitor.wear_training import hours_of
from turbotrend.wear.filter import DECAY, FOULING, LIMIT, RATE, WEAR, RealTrial, WearFilter
from turbotrend.wear.kalman import Kalman

WILD_SIGNIFICANCE = 6.0  # a typed reading that has this by itself counts only if the next one bears it out
# Wear, too, varies with the power within a flight: by this share of itself, and by this share into any other channel.
WEAR_WITH_POWER, WEAR_STRAYING = 0.1, 0.02
# Outside the gas path no law corrects for the air, so in a new season the maps are this many large shifts off in
# flight, on all engines alike.
UNMAPPED = 0.06
LEAST_HOURS = 0.1  # that a flight wears an engine by, whatever an hour meter says


@dataclass
class Deferred:
    """A flight that the filter has yet to take in: it may go on in the next log, or it is a wild reading."""

    number: int
    summary: FlightSummary
    is_wild: bool


@dataclass
class TrendState:
    baseline: Baseline
    envelope: Envelope  # the baseline's, grown by the air that the filter has learned since
    kalman: Kalman
    detector: DetectorMemory
    hours: dict[int, float]  # of each engine, up to which the filter has been moved on
    baseline_hours: dict[int, float]  # of each engine, at the end of its training flights
    dynamics: Dynamics | None = None
    episodes: list[TrendEpisode] = field(default_factory=list)  # the open ones
    wear_episodes: dict[int, WearEpisode] = field(default_factory=dict)
    recoveries: Recoveries = field(default_factory=Recoveries)
    is_prepared: bool = False  # the filter has been moved on to the latest flight
    deferred: Deferred | None = None


class TrendWatch:
    """It raises alerts in the book, and notes deviations in the logbook. Engines count from 0, unless by position."""

    def __init__(self, state: TrendState, context: WatchContext, logbook: Logbook, book: AlertBook) -> None:
        self.state, self.context, self._logbook, self._book = state, context, logbook, book
        noise, pace = state.baseline.noise, state.baseline.pool_pace
        limits = thresholds(context.profile.false_alert_hours, noise.of_readings)
        self.detector = FaultDetector(noise, limits, context.action_sizes.min(axis=0), state.detector)
        self.wear = WearFilter(context.wear_model, state.kalman)
        self.faults = FaultWatch(state.episodes, self.wear, context, logbook, book)
        hours = np.mean([hours_of(each) for each in state.baseline.summaries])
        fleet_pace = pace and np.tile(pace.mean, len(context.positions)) / hours
        self.wear_alerts = WearAlerts(state.wear_episodes, self.wear, fleet_pace, context, logbook, book)
        self._maps = replace(context.maps, envelope=state.envelope)
        self._expectation: Expectation | None = None  # until the filter next changes

    # Between flights

    def maintain(self, work: Maintenance) -> None:
        """A recorded wash or repair."""
        self.settle()
        positions = self.context.positions
        engines = [engine for engine, position in enumerate(positions) if work.position in (position, None)]
        if not engines:
            return
        hours = self._logbook.hours
        record = self.state.recoveries.add(
            [
                Recovery(positions[e], work.kind, True, work.time, round(hours.get(positions[e], 0.0), 3))
                for e in engines
            ]
        )
        if work.kind is EventKind.WASH:
            self.wear.wash(engines, record)
        elif not self.faults.repair(engines, record) or work.part:
            self.wear.change([DECAY, record], self.wear.expected_repair(engines, work.part, recorded=True))

    def forget(self, positions: list[int]) -> None:
        """These engines' baselines no longer hold."""
        self.settle()
        for engine, position in enumerate(self.context.positions):
            if position in positions:
                self.wear_alerts.close(engine)
                for episode in [each for each in self.state.episodes if engine in each.alerts]:
                    self.faults.close(episode, engine, self._logbook.flight_number)

    def settle(self, next_reading: FlightSummary | None = None) -> None:
        """Take in a deferred flight; or drop it, if it is a wild reading that the next does not bear out."""
        deferred, self.state.deferred = self.state.deferred, None
        if deferred and (not deferred.is_wild or (next_reading and self._agree(deferred.summary, next_reading))):
            self._take_in(self.detector.look_at(deferred.summary, self._expected()), deferred.number)
        self._expectation = None

    # A flight

    def begin_flight(self) -> None:
        state = self.state
        if self._logbook.latest.part and state.dynamics:
            state.deferred = state.deferred if state.deferred and state.deferred.is_wild else None
            return
        if state.deferred and not state.deferred.is_wild:
            self.settle()
        state.dynamics, state.is_prepared = Dynamics.at_rest(self.context.maps.sensors), False
        self.detector.begin_flight(self._logbook.flight_number)

    def update(self, screened: ScreenedBlocks, known_s: Floats) -> None:
        """`known_s` is when each block was complete."""
        flight, sums = self._logbook.latest, self.state.detector.flight.sums
        if self.state.dynamics is None:
            return
        residuals, searched = self._maps.residuals(screened, self.state.dynamics), sums.count
        if flight.learning:
            residuals.values[
                :, np.repeat(np.isin(self.context.positions, flight.learning), len(self.context.channels))
            ] = np.nan
        admitted = self.detector.add(*residuals)
        if flight.is_reading or not len(admitted):
            return
        self._prepare()
        while searched < sums.count:
            for alarm in self.detector.search(searched, self._expected()):
                if self._act_on(alarm, float(known_s[admitted[alarm.count - sums.count - 1]])):
                    searched = alarm.count
                    break
            else:
                break

    def end_flight(self) -> None:
        state, flight, number = self.state, self._logbook.latest, self._logbook.flight_number
        whole = self.detector.summary(whole=True)
        if whole is None or state.dynamics is None:
            return
        self.faults.follow_inside(self.detector.recent_level())
        if self.detector.summary():
            confirms = bool(state.deferred and flight.is_reading and self._agree(state.deferred.summary, whole))
            self._prepare(whole if flight.is_reading else None)
            look = self.detector.look(self._expected())
            is_wild = flight.is_reading and not confirms and look.significance[STEP_NOW].max() > WILD_SIGNIFICANCE
            if not is_wild and self._act_at_the_end(look, flight):
                look = self.detector.look(self._expected())
            if is_wild or (flight.ends_at_power() and not flight.is_reading):
                state.deferred = Deferred(number, look.summary, is_wild)
            else:
                self._take_in(look, number)
        self.note(flight, whole, [each for each in self.context.positions if each not in flight.learning])

    def note(self, flight: Flight, summary: FlightSummary, positions: list[int], in_training: bool = False) -> None:
        """Write a flight's deviations in the logbook. A training flight's level is of its own maps, and has no wear."""
        kalman, level = self.state.kalman, self.state.baseline.noise.level_of(summary)
        error, wear = kalman.means([self.wear.maps_error(features_of(summary.conditions)), WEAR])
        flight.novelty = round(summary.novelty, 2)
        if in_training:
            error, wear = np.zeros_like(error), np.zeros_like(wear)
        note_deviations(flight, Gaussian(level.mean - error, level.covariance), wear, positions, self.context)

    def catch_up(self, number: int, summary: FlightSummary) -> None:
        """Take in a flight that was watched before there was a wear filter. It raises no trend alert now."""
        self.detector.begin_flight(number)
        self._move_on(self._logbook.flights[number])
        self._take_in(self.detector.look_at(summary, self._expected()), number)

    def _prepare(self, reading: FlightSummary | None = None) -> None:
        """Once for each flight, when it first has something to test."""
        if not self.state.is_prepared:
            self.settle(reading)
            self._move_on(self._logbook.latest)
            self.state.is_prepared = True

    def _move_on(self, flight: Flight) -> None:
        """Wear the engines up to this flight, and begin its trials."""
        state = self.state
        hours = {position: own.first_hours for position, own in flight.engines.items()}
        self.wear.advance(max(LEAST_HOURS, *(run - state.hours.get(each, run) for each, run in hours.items())))
        state.hours |= hours
        self.faults.advance()
        self._begin_trials(flight.first_s + flight.offset_s)

    def _begin_trials(self, seconds: float, afresh: bool = False) -> None:
        self.state.kalman.renew_trials(self.detector.begin_trials(seconds, afresh), len(NEW_TRIALS))
        self._expectation = None

    def _expected(self) -> Expectation:
        if self._expectation is None:
            model, episodes, (worn,) = self.wear.model, self.state.episodes, self.state.kalman.means([WEAR])
            tolerance = WEAR_WITH_POWER**2 * np.outer(worn, worn) + model.in_any_channel(
                WEAR_STRAYING * model.size_of(worn)
            )
            tolerance += UNMAPPED**2 * model.alike_on_all(~model.in_gas_path)
            tolerance = sum((episode.tolerance(model) for episode in episodes), tolerance)
            growth = sum((episode.growth(model) for episode in episodes), np.zeros_like(tolerance))
            self._expectation = Expectation(*self.wear.expected_levels(), tolerance, growth)
        return self._expectation

    def _agree(self, wild: FlightSummary, later: FlightSummary) -> bool:
        """Whether a later reading is nearer to a wild one than to what was expected."""
        expected = self._expected().level
        first, second = (each.level - features_of(each.conditions) @ expected for each in (wild, later))
        covariance = self.state.baseline.noise.level_of(later).covariance
        score, _ = Gaussian(np.where(np.isnan(second), np.nan, first), covariance).as_likelihood()
        return bool(score @ np.nan_to_num(second - first / 2) > 0)

    def _take_in(self, look: Look, number: int) -> None:
        state, summary = self.state, look.summary
        level, features = state.baseline.noise.level_of(summary), features_of(summary.conditions)
        self.wear.observe(level, features, self.detector.finish(look))
        state.recoveries.measure(self.wear, self.context)
        changed = self.faults.follow(level, features, number)
        flown = np.flatnonzero(~np.isnan(level.mean).reshape(len(self.context.positions), -1).all(axis=1)).tolist()
        for creep in self.wear_alerts.check(flown, state.baseline_hours):
            self._alert_creep(creep)
            changed = True
        if changed:  # the trials' evidence was against another expectation
            state.detector.trials.drop()
        if summary.novelty < MAX_NOVELTY:
            state.envelope = state.envelope.reaching(summary.conditions)
            self._maps = replace(self._maps, envelope=state.envelope)
        self._expectation = None

    # Alarms

    def _act_at_the_end(self, look: Look, flight: Flight) -> bool:
        """A wash is worth knowing of long before it would pass a threshold."""
        if self.detector.is_alarming(look) or hints_at_a_wash(self.detector.recent_steps(look), self.wear):
            return self._act_on(self.detector.alarm_across(look), flight.last_s)
        return False

    def _act_on(self, alarm: FaultAlarm, now_s: float) -> bool:
        """Returns whether anything was done, rather than to wait for more."""
        found = interpret(alarm, self.state.episodes, self.wear)
        meaning, departure = found.hypothesis.meaning, found.departure
        if meaning is Meaning.NOTHING or not is_sure_enough(found.probability, MEANING_ODDS, max(alarm.excess, 0.0)):
            return False
        engines, trial = list(found.hypothesis.engines), self._real_trial(departure)
        if meaning in (Meaning.NEW_FAULT, Meaning.ENGINE_CHANGE):
            if alarm.excess <= 0 or not self._alert(found, alarm.excess, now_s):
                return False
        elif meaning in (Meaning.WASH, Meaning.REPAIR):
            self._recover(EventKind.WASH if meaning is Meaning.WASH else EventKind.REPAIR, engines, departure)
        elif found.hypothesis.episode:
            is_repair = departure.is_step and found.hypothesis.times == GONE
            record = self._unrecorded(EventKind.REPAIR, engines, departure) if is_repair else None
            self.faults.change(found.hypothesis.episode, engines, departure, trial, record)
            if found.hypothesis.washed:
                self._recover(EventKind.WASH, list(range(len(self.context.positions))), replace(departure, trial=None))
        else:
            self._quicken(meaning is Meaning.FASTER_FOULING, found.hypothesis.shift, departure)
        if departure.trial is None:
            self.detector.restart(alarm.count)
        self._begin_trials(
            now_s + self._logbook.latest.offset_s if departure.trial is None else self._trials_s(), afresh=True
        )
        return True

    def _trials_s(self) -> float:
        return float(self.state.detector.trials.table[STEP_NOW]["seconds"])

    def _real_trial(self, departure: Departure) -> RealTrial | None:
        if departure.trial is None:
            return None
        trials, index = self.state.detector.trials, departure.trial
        gain = trials.table[index]["elapsed"] if trials.table[index]["is_ramp"] else min(trials.table[index]["age"], 1)
        return RealTrial(index, max(float(gain), 0.0), Likelihood(trials.score[index], trials.information[index]))

    def _alert(self, found: Interpretation, excess: float, now_s: float) -> bool:
        """Returns False while the shift is too small to tell of, or it is unsure of which engine."""
        context, departure, shift = self.context, found.departure, found.departure.evidence.estimate()
        if not is_worth_telling(departure, found.hypothesis.engines, context):
            return False
        if found.hypothesis.meaning is Meaning.ENGINE_CHANGE:
            engines, origin = list(found.hypothesis.engines), Origin.ENGINE_CHANGE
            channels = np.ones(len(context.channels), bool)
        elif engines := find_culprits(shift, excess, context):
            channels, origin = (
                find_system(shift, engines[0], context),
                Origin.STEP if departure.is_step else Origin.ALARM,
            )
            if self.faults.extend(engines, channels, departure, self._real_trial(departure)):
                return True
        else:
            return False
        onsets = [self._logbook.moment_in(departure.flight, context.positions[e], departure.seconds) for e in engines]
        episode = self.faults.open(engines, channels, origin, shift, now_s, onsets)
        self.faults.begin(episode, departure, self._real_trial(departure))
        return True

    def _alert_creep(self, creep: Creep) -> None:
        context, position = self.context, self.context.positions[creep.engine]
        since = max(self._logbook.hours[position] - creep.hours, self.state.baseline_hours[position])
        system, onset = find_system(creep.shift, creep.engine, context), self._logbook.moment_at(position, since)
        episode = self.faults.open(
            [creep.engine], system, Origin.CREEP, creep.shift, self._logbook.latest.last_s, [onset]
        )
        episode.age = len(self._logbook.flights)
        self.wear.unwear(episode.part, self.wear.model.of_engines([creep.engine], creep.channels))

    def _unrecorded(self, kind: EventKind, engines: list[int], departure: Departure) -> str:
        """Note a wash or repair that nobody recorded. Returns the part of the filter that is to measure it."""
        positions = [self.context.positions[engine] for engine in engines]
        moments = [self._logbook.moment_in(departure.flight, position, departure.seconds) for position in positions]
        return self.state.recoveries.add(
            [
                Recovery(position, kind, False, at.time, at.hours)
                for position, at in zip(positions, moments, strict=True)
            ]
        )

    def _recover(self, kind: EventKind, engines: list[int], departure: Departure) -> None:
        record = self._unrecorded(kind, engines, departure)
        if kind is EventKind.WASH:
            self.wear.wash(engines, record, self._real_trial(departure))
        else:
            self.wear.change([DECAY, record], self.wear.expected_repair(engines), self._real_trial(departure))

    def _quicken(self, fouling: bool, prior: Gaussian, departure: Departure) -> None:
        """The wear has gone faster since the departure's onset, and may go on so."""
        flight = self._logbook.flights[departure.flight]
        hours = max(max(self.state.hours.get(each, 0.0) - own.first_hours for each, own in flight.engines.items()), 1.0)
        self.wear.change([FOULING if fouling else DECAY], prior, self._real_trial(departure))
        change, times = prior.given(departure.evidence), (self.wear.model.usual.fouling_hours if fouling else 1) / hours
        self.wear.change(
            [LIMIT if fouling else RATE], Gaussian(times * change.mean, times**2 * change.second_moment / 2)
        )

    # What `MonitorView` shows. These change nothing.

    def drifting(self) -> set[int]:
        return {self.context.positions[engine] for episode in self.state.episodes for engine in episode.alerts}

    def open_alerts(self, precedents: Sequence[Precedent]) -> dict[AlertId, Alert]:
        return self.faults.open_alerts(self._recent_level(), precedents) | self.wear_alerts.open_alerts()

    def evidence(self, alert: AlertId) -> Evidence | None:
        return self.faults.evidence(alert) or self.wear_alerts.evidence(alert)

    def recent_deviations(self) -> dict[Signal, float]:
        level, whole, maps = self._recent_level(), self.detector.summary(whole=True), self.context.maps
        if level is None or whole is None:
            return {}
        (error,) = self.state.kalman.means([self.wear.maps_error(features_of(whole.conditions))])
        values = ((level.mean - error) * maps.scale.ravel()).tolist()
        return {signal: value for signal, value in zip(maps.sensors.signals, values, strict=True) if value == value}

    def _recent_level(self) -> Gaussian | None:
        return (
            self.detector.recent_level() if self._logbook.in_flight and self.state.detector.flight.sums.count else None
        )
