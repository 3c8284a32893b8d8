"""What the monitor does about an alarm, once it is sure enough of what that means. Engines count from 0."""

from dataclasses import dataclass, replace

import numpy as np

from turbotrend.core.findings import Moment, Recovery
from turbotrend.core.gaussian import Gaussian, Likelihood
from turbotrend.core.maintenance import EventKind
from turbotrend.faults.across import Trials
from turbotrend.faults.alarm import Departure, FaultAlarm
from turbotrend.monitor.context import WatchContext
from turbotrend.monitor.culprits import (
    MEANING_ODDS,
    are_agreed,
    find_culprits,
    find_system,
    is_sure_enough,
    is_worth_alerting,
    size_apart,
)
from turbotrend.monitor.episodes import Origin, TrendEpisode, fault_in
from turbotrend.monitor.fault_watch import FaultWatch
from turbotrend.monitor.interpretation import AlarmMeaning, Hypothesis, interpret
from turbotrend.monitor.logbook import Logbook
from turbotrend.monitor.recoveries import Recoveries
from turbotrend.wear.filter import DECAY, OFFSET, RealTrial, WearFilter

SURELY_WEAR = 0.75  # however long the wait: a fault that is taken for faster wear is learned as the engine's own


@dataclass(frozen=True)
class Reactions:
    trials: Trials
    wear: WearFilter
    faults: FaultWatch
    recoveries: Recoveries
    changing: dict[int, bool]  # the positions that are changed at some time today, and whether that has shown yet
    context: WatchContext
    logbook: Logbook

    def react_to(self, alarm: FaultAlarm, now_s: float) -> Departure | None:
        """Returns the departure that has been accounted for; None if it is better to wait for more."""
        found = interpret(alarm, self.faults.episodes, self.wear, self._since_wash())
        if found is None:
            return None
        hypothesis, shift, departure, probability = found
        meaning, engines = hypothesis.meaning, list(hypothesis.engines)
        size = size_apart(departure.evidence.estimate(), self.context) if alarm.excess > 0 else 0.0
        if alarm.excess > 0 and self._is_todays_change(engines, departure):
            return self._absorb_change(engines, departure)
        if not is_sure_enough(probability, MEANING_ODDS, max(alarm.excess, 0), size):
            return None
        if meaning in (AlarmMeaning.NEW_FAULT, AlarmMeaning.ENGINE_CHANGE):
            return departure if alarm.excess > 0 and self._alert(hypothesis, departure, alarm.excess, now_s) else None
        if hypothesis.episode:
            self._change(hypothesis.episode, hypothesis, departure)
        elif meaning is AlarmMeaning.WASH:
            self._wash(engines, departure)
        elif meaning is AlarmMeaning.REPAIR:
            record = self._note_unrecorded(EventKind.REPAIR, engines, departure)
            self.wear.change([DECAY, record], self.wear.expected_repair(engines), self._trial_of(departure))
        elif probability >= SURELY_WEAR:
            self._wear_faster(hypothesis, shift, departure)
        else:
            return None
        return departure

    def _is_todays_change(self, engines: list[int], departure: Departure) -> bool:
        """Whether a departure is the recorded change. What shows in flight before that is the old engine's."""
        seen = [self.changing.get(self.context.positions[engine]) for engine in engines]
        return None not in seen and (departure.is_step or all(seen))

    def _absorb_change(self, engines: list[int], departure: Departure) -> Departure:
        """Put a changed engine's step down to its maps, which then serve well enough for the rest of the day."""
        model = self.wear.model
        self.changing.update({self.context.positions[engine]: True for engine in engines})
        shift = fault_in(departure.evidence, model.of_engines(engines), model)
        self.wear.change([OFFSET], Gaussian(shift.mean, shift.second_moment), self._trial_of(departure))
        return departure

    def _alert(self, hypothesis: Hypothesis, departure: Departure, excess: float, now_s: float) -> bool:
        """Returns False while the shift is too small to alert, or it is unsure which engine has it."""
        context = self.context
        shift = departure.evidence.estimate()
        trial = self._trial_of(departure)
        if not is_worth_alerting(departure, hypothesis.engines, context):
            return False
        if hypothesis.meaning is AlarmMeaning.ENGINE_CHANGE:
            engines, channels = list(hypothesis.engines), np.ones(len(context.channels), bool)
            origin = Origin.ENGINE_CHANGE
        elif engines := find_culprits(shift, excess, context):
            if departure.is_step and not are_agreed(engines, hypothesis.engines, excess):
                return False
            channels = find_system(shift, engines[0], context)
            origin = Origin.STEP if departure.is_step else Origin.ALARM
            found = (engines, channels, departure, trial)
            if self.faults.absorb(*found) or self.faults.extend(*found):
                return True
        else:
            return False
        episode = self.faults.open(engines, channels, origin, shift, now_s, self._onsets(departure, engines))
        self.faults.begin(episode, departure, trial)
        return True

    def _change(self, episode: TrendEpisode, hypothesis: Hypothesis, departure: Departure) -> None:
        engines, is_repair = list(hypothesis.engines), departure.is_step and hypothesis.is_gone
        record = self._note_unrecorded(EventKind.REPAIR, engines, departure) if is_repair else None
        self.faults.change(episode, engines, departure, self._trial_of(departure), record)
        if hypothesis.washed:  # the fault has just taken up the trial's whole size, and will give the wash's part back
            self._wash(list(range(len(self.context.positions))), replace(departure, trial=None))

    def _wash(self, engines: list[int], departure: Departure) -> None:
        self.wear.wash(engines, self._note_unrecorded(EventKind.WASH, engines, departure), self._trial_of(departure))

    def _wear_faster(self, hypothesis: Hypothesis, shift: Gaussian, departure: Departure) -> None:
        engine = hypothesis.engines[0]
        (onset,), position = self._onsets(departure, [engine]), self.context.positions[engine]
        hours = max(self.logbook.hours.get(position, 0.0) - onset.hours, 1.0)
        change = shift.given(departure.evidence)
        fouling = hypothesis.meaning is AlarmMeaning.FASTER_FOULING
        self.wear.speed_up(fouling, shift, self._trial_of(departure), change, hours)

    def _since_wash(self) -> float:
        """Engine hours since the last wash of any engine."""
        washes = (each for each in self.recoveries.found if each.kind is EventKind.WASH)
        return min((self.logbook.hours.get(each.engine, 0.0) - each.hours for each in washes), default=np.inf)

    def _note_unrecorded(self, kind: EventKind, engines: list[int], departure: Departure) -> str:
        """Returns the part of the filter that is to measure its gain."""
        onsets = zip(engines, self._onsets(departure, engines), strict=True)
        found = [Recovery(self.context.positions[engine], kind, False, at.time, at.hours) for engine, at in onsets]
        return self.recoveries.add(found)

    def _onsets(self, departure: Departure, engines: list[int]) -> list[Moment]:
        positions = self.context.positions
        return [self.logbook.moment_in(departure.flight, positions[engine], departure.seconds) for engine in engines]

    def _trial_of(self, departure: Departure) -> RealTrial | None:
        """A departure's trial, with the evidence of the finished flights, which is what the filter has to take back."""
        if departure.trial is None:
            return None
        place = departure.trial
        evidence = Likelihood(self.trials.score[place], self.trials.information[place])
        return RealTrial(place, self.trials.level_gain(place), evidence)
