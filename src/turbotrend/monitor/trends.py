"""The monitor's work against its baseline, flight by flight.

Before a flight the wear filter says what to expect. During it the detector searches the residuals for departures from
that, and each alarm is interpreted and acted on. After it the filter takes in the flight's level.
"""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from turbotrend.baseline.blocks import BLOCK_S
from turbotrend.baseline.envelope import MAX_NOVELTY, Envelope, grow_toward
from turbotrend.baseline.gaps import blank_unsettled
from turbotrend.baseline.model import Dynamics
from turbotrend.baseline.residuals import Residuals
from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.findings import Alert, Evidence, Recovery
from turbotrend.core.gaussian import Gaussian
from turbotrend.core.knowledge import Precedent
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.faults.across import NEW_TRIALS
from turbotrend.faults.alarm import FaultAlarm
from turbotrend.faults.detector import STEP_NOW, DetectorMemory
from turbotrend.faults.expectation import Expectation, features_of
from turbotrend.faults.looks import Look
from turbotrend.faults.summary import FlightSummary
from turbotrend.monitor.alerts import AlertBook, AlertId
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.context import WatchContext
from turbotrend.monitor.culprits import URGENT_EXCESS, find_system
from turbotrend.monitor.deviations import note_deviations
from turbotrend.monitor.episodes import STEADY_POWER, Origin, TrendEpisode
from turbotrend.monitor.fault_watch import FaultWatch
from turbotrend.monitor.held_readings import ReadingMemory
from turbotrend.monitor.logbook import Flight, Logbook
from turbotrend.monitor.methods import detector_for
from turbotrend.monitor.reactions import Reactions
from turbotrend.monitor.recoveries import Recoveries
from turbotrend.monitor.wash_hint import hints_at_a_wash
from turbotrend.monitor.wear_alerts import Creep, WearAlerts, WearEpisode
from turbotrend.monitor.wear_training import LEAST_HOURS, hours_of
from turbotrend.wear.filter import DECAY, FOULING, WEAR, Severity, WearFilter
from turbotrend.wear.kalman import Kalman

# For each flight that an alarm has waited, it counts as this much further past its threshold.
EXCESS_A_FLIGHT = URGENT_EXCESS / 2
MUCH_WEAR = 0.6  # large shifts: with more, a recorded repair may be for the wear as well as for an open fault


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
    is_deferred: bool = False  # it has yet to take that flight in, since the next log may go on with it
    undecided: int = 0  # flights in a row that have ended with an alarm still waiting
    severest: Severity = field(default_factory=Severity)
    readings: ReadingMemory = field(default_factory=ReadingMemory)
    changing: dict[int, bool] = field(default_factory=dict)  # by position: changed at some time today; whether seen yet


class TrendWatch:
    """It raises alerts in the book, and notes deviations in the logbook. Engines count from 0, unless by position."""

    def __init__(self, state: TrendState, context: WatchContext, logbook: Logbook, book: AlertBook) -> None:
        self.state, self.context, self.logbook, self._book = state, context, logbook, book
        self.detector = detector_for(state.baseline, context, state.detector)
        self.wear = WearFilter(context.wear_model, state.kalman, state.severest)
        self.faults = FaultWatch(state.episodes, self.wear, context, logbook, book)
        pace = state.baseline.pool_pace
        hours = np.mean([hours_of(each) for each in state.baseline.summaries])
        fleet_pace = pace and np.tile(pace.mean, len(context.positions)) / hours
        self.wear_alerts = WearAlerts(state.wear_episodes, self.wear, fleet_pace, context, logbook, book)
        self._reactions = Reactions(
            state.detector.trials, self.wear, self.faults, state.recoveries, state.changing, context, logbook
        )
        state.envelope = copy.deepcopy(state.envelope)  # it is grown in place, and may be the baseline's own
        self.maps = replace(context.maps, envelope=state.envelope)
        self._expectation: Expectation | None = None  # until the filter next changes

    # Between flights

    def maintain(self, work: Maintenance) -> None:
        """Tell the wear filter of a recorded wash or repair."""
        self.finish_deferred()
        positions = self.context.positions
        engines = [engine for engine, position in enumerate(positions) if work.position in (position, None)]
        if not engines:
            return
        hours = {positions[engine]: round(self.logbook.hours.get(positions[engine], 0.0), 3) for engine in engines}
        record = self.state.recoveries.add([Recovery(each, work.kind, True, work.time, hours[each]) for each in hours])
        if work.kind is EventKind.WASH:
            self.wear.wash(engines, record)
            return
        has_faults = self.faults.repair(engines, record)
        worn = self.state.kalman.mean_of(WEAR)
        # A repair is taken to be for the open fault, unless there is much wear, of which the fault's start may be part.
        if work.part or not has_faults or self.wear.model.size_of(worn)[engines].max() > MUCH_WEAR:
            self.wear.change([DECAY, record], self.wear.expected_repair(engines, work.part, recorded=True))

    def forget(self, positions: list[int]) -> None:
        """Close the open trend and wear alerts of these engines, whose baselines no longer hold."""
        self.finish_deferred()
        self.state.readings = ReadingMemory()
        for engine, position in enumerate(self.context.positions):
            if position in positions:
                self.state.changing.pop(position, None)
                self.wear_alerts.close(engine)
                for episode in [each for each in self.state.episodes if engine in each.alerts]:
                    self.faults.close(episode, engine, self.logbook.flight_number)

    def finish_deferred(self) -> None:
        """Take in the last flight, if that was put off: it is now known that no later log goes on with it."""
        if self.state.is_deferred:
            self.state.is_deferred = False
            self._take_in(self.detector.look(self.expectation()))
        self._expectation = None

    # A flight

    def begin_flight(self) -> None:
        state = self.state
        if self.logbook.latest.part and state.dynamics:
            state.is_deferred = False
            return
        self.begin(self.logbook.flight_number)

    def begin(self, number: int) -> None:
        """Begin the flight or the typed reading with this number in the logbook."""
        state = self.state
        state.dynamics, state.is_prepared = Dynamics.at_rest(self.context.maps.sensors), False
        self.detector.begin_flight(number)

    def update(self, screened: ScreenedBlocks, known_s: Floats) -> None:
        """Search the flight's next blocks, and act on their alarms. `known_s` is when each block was complete."""
        self.state.readings.held = []  # a recorded flight is no repeat of a typed check
        if self.state.dynamics is None:
            return
        sums = self.state.detector.flight.sums
        searched = sums.count
        admitted = self.detector.add(*self.residuals(screened, self.logbook.latest))
        if not len(admitted):
            return
        self._advance_once()
        first = searched + 1  # the count of blocks at the first of those admitted
        while searched < sums.count:
            alarms = self.detector.search(searched, self.expectation())
            acted_on = (each for each in alarms if self._act_on(each, float(known_s[admitted[each.count - first]])))
            searched = next((alarm.count for alarm in acted_on), sums.count)

    def end_flight(self) -> None:
        state, flight = self.state, self.logbook.latest
        last_part = self.detector.summary()
        whole = self.detector.summary(whole=True) if state.detector.flight.since else last_part
        if whole is None or state.dynamics is None or flight.is_reading:
            return
        if whole.blocks == 1 and flight.last_s - flight.first_s > 2 * BLOCK_S:
            return  # one sample is all that is left of a slow recorder's flight, if it was frozen from its first row
        if state.episodes:
            self.faults.follow_inside(self.detector.recent_level())
        if last_part:
            self._advance_once()
            look = self._last_look(last_part)
            state.is_deferred = flight.ends_at_power()
            if not state.is_deferred:
                self._take_in(look)
        self.note_watched(flight, whole)

    def search_reading(self, number: int, summary: FlightSummary) -> None:
        """Search a typed reading that is taken to be true, and take it in."""
        flight = self.logbook.flights[number]
        self.detector.begin_flight(number)
        self._advance_to(flight)
        self._take_in(self._last_look(summary))
        self.note_watched(flight, summary)

    def note_watched(self, flight: Flight, summary: FlightSummary) -> None:
        """Write a flight's deviations in the logbook, for the engines that are not learning."""
        self.note(flight, summary, [each for each in self.context.positions if each not in flight.learning])

    def note(self, flight: Flight, summary: FlightSummary, positions: list[int], in_training: bool = False) -> None:
        """Write a flight's deviations in the logbook. A training flight's level is of its own maps, and has no wear."""
        level = self.state.baseline.noise.level_of(summary)
        error, wear = self.wear.error_and_wear(features_of(summary.conditions))
        flight.novelty = round(summary.novelty, 2)
        if in_training:
            error, wear = np.zeros_like(error), np.zeros_like(wear)
        note_deviations(flight, level.less(error), wear, positions, self.context)

    def take_earlier_flight(self, number: int, summary: FlightSummary) -> None:
        """Take in a flight that was watched before there was a wear filter. It raises no trend alert now."""
        self.detector.begin_flight(number)
        self._advance_to(self.logbook.flights[number])
        self._take_in(self.detector.look_at(summary, self.expectation()))

    def residuals(self, screened: ScreenedBlocks, flight: Flight) -> Residuals:
        """The residuals of the flight's next blocks, without those that are not to be tested."""
        assert self.state.dynamics, "the flight has begun"
        residuals = self.maps.residuals(screened, self.state.dynamics)
        only_steady = self.state.baseline.noise.of_readings and not flight.is_reading
        in_gas_path, gaps = self.context.in_gas_path, self.state.dynamics.gaps
        blank_unsettled(residuals.values, screened.arrays, in_gas_path, only_steady, gaps)
        if learning := [engine for engine, each in enumerate(self.context.positions) if each in flight.learning]:
            residuals.values[:, self.wear.model.of_engines(learning)] = np.nan
        return residuals

    def _advance_once(self) -> None:
        """Advance to the latest flight, when it first has something to test."""
        if not self.state.is_prepared:
            self._advance_to(self.logbook.latest)
            self.state.is_prepared = True

    def _advance_to(self, flight: Flight) -> None:
        """Wear the engines up to this flight, and begin its trials."""
        state = self.state
        hours = {position: entry.first_hours for position, entry in flight.engines.items()}
        self.wear.advance(max(LEAST_HOURS, *(run - state.hours.get(each, run) for each, run in hours.items())))
        state.hours |= {position: max(run, state.hours.get(position, run)) for position, run in hours.items()}
        self.faults.advance()
        self._begin_trials(flight.first_s + flight.offset_s)

    def _begin_trials(self, seconds: float, afresh: bool = False) -> None:
        self.state.kalman.renew_trials(self.detector.begin_trials(seconds, afresh), len(NEW_TRIALS))
        self._expectation = None

    def expectation(self) -> Expectation:
        """What the detector is to expect of this flight. It is worked out again only when the filter has changed."""
        if self._expectation is None:
            episodes, model = self.state.episodes, self.wear.model
            with_power = sum((episode.with_power(model) for episode in episodes), self.wear.with_power())
            growth = sum((episode.growth(model) for episode in episodes), np.zeros(with_power.shape))
            tolerance = self.wear.unmapped + STEADY_POWER**2 * with_power
            self._expectation = Expectation(*self.wear.expected_levels(), tolerance, with_power, growth)
        return self._expectation

    def _last_look(self, summary: FlightSummary) -> Look:
        """Look at all the trials at a flight's end, and act on an alarm or on a hint of a wash."""
        look = self.detector.look_at(summary, self.expectation())
        is_alarming = self.detector.is_alarming(look)
        worth_asking = is_alarming or self._hints_at_a_wash(look)
        if worth_asking and self._act_on(self.detector.alarm_across(look), self.logbook.latest.last_s):
            return self.detector.look_at(summary, self.expectation())
        self.state.undecided = self.state.undecided + 1 if is_alarming else 0
        return look

    def _hints_at_a_wash(self, look: Look) -> bool:
        model = self.wear.model
        steps = self.detector.recent_steps()
        fouling = self.state.kalman.mean_of({FOULING: 1.0})
        return hints_at_a_wash(look.score, look.information, steps, fouling, model.fouling_limit.mean, model.engines)

    def _act_on(self, alarm: FaultAlarm, now_s: float) -> bool:
        """Returns whether anything was done. The searches then begin afresh, against what is now expected."""
        if alarm.excess > 0:  # meanwhile the filter takes the shift for wear, so waiting must not go on for long
            alarm = replace(alarm, excess=alarm.excess + EXCESS_A_FLIGHT * self.state.undecided)
        departure = self._reactions.react_to(alarm, now_s)
        if departure is None:
            return False
        self.state.undecided = 0
        if departure.trial is None:
            self.detector.restart(alarm.count)
            self._begin_trials(now_s + self.logbook.latest.offset_s, afresh=True)
        else:
            self._begin_trials(float(self.state.detector.trials.table[STEP_NOW]["seconds"]), afresh=True)
        return True

    def _take_in(self, look: Look) -> None:
        """The flight is over: give the filter its level, and follow the open faults and the wear."""
        state, summary, number = self.state, look.summary, self.state.detector.flight.number
        level, features = state.baseline.noise.level_of(summary), features_of(summary.conditions)
        self.wear.observe(level, features, self.detector.finish(look))
        state.recoveries.measure(self.wear, self.context)
        changed = self.faults.follow(level, features, number)
        flown = self.wear.model.engines_with_values(level.mean)
        faulty = sum((each.signals(self.wear.model) for each in state.episodes), np.zeros(len(level.mean), bool))
        for creep in self.wear_alerts.check(flown, state.baseline_hours, faulty):
            self._alert_creep(creep)
            changed = True
        if changed:  # the trials' evidence was against another expectation
            state.detector.trials.drop()
        if summary.novelty < MAX_NOVELTY:
            grow_toward(state.envelope.arrays, summary.conditions)
        self._expectation = None

    def _alert_creep(self, creep: Creep) -> None:
        context, position = self.context, self.context.positions[creep.engine]
        since = max(self.logbook.hours[position] - creep.hours, self.state.baseline_hours[position])
        system = find_system(creep.shift, creep.engine, context)
        onset = self.logbook.moment_at(position, since)
        raised_s = self.logbook.latest.last_s
        episode = self.faults.open([creep.engine], system, Origin.CREEP, creep.shift, raised_s, [onset])
        episode.age = len(self.logbook.flights)
        self.wear.wear_to_fault(episode.part, self.wear.model.of_engines([creep.engine], creep.channels))

    # What `MonitorView` shows. These change nothing.

    def drifting(self) -> set[int]:
        return {self.context.positions[engine] for episode in self.state.episodes for engine in episode.alerts}

    def open_alerts(self, precedents: Sequence[Precedent]) -> dict[AlertId, Alert]:
        return self.faults.open_alerts(self._recent_level(), precedents) | self.wear_alerts.open_alerts()

    def evidence(self, alert: AlertId) -> Evidence | None:
        return self.faults.evidence(alert) or self.wear_alerts.evidence(alert)

    def recent_deviations(self) -> dict[Signal, float]:
        level = self._recent_level()
        whole = self.detector.summary(whole=True)
        maps = self.context.maps
        if level is None or whole is None:
            return {}
        error, _ = self.wear.error_and_wear(features_of(whole.conditions))
        values = ((level.mean - error) * maps.scale.ravel()).tolist()
        pairs = zip(maps.sensors.signals, values, strict=True)
        return {signal: value for signal, value in pairs if not math.isnan(value)}

    def _recent_level(self) -> Gaussian | None:
        has_blocks = self.logbook.in_flight and self.state.detector.flight.sums.count
        return self.detector.recent_level() if has_blocks else None
