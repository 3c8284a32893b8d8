"""The monitor's work against its baseline: residuals go to the detector, and its alarms become trend alerts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from turbotrend.baseline.model import Dynamics, Maps
from turbotrend.baseline.screening import Readings
from turbotrend.core.arrays import Floats
from turbotrend.core.findings import Alert, Kind, Moment
from turbotrend.core.profile import Profile
from turbotrend.faults.alarm import Alarm
from turbotrend.faults.detector import JointDetector
from turbotrend.faults.sums import COVERAGE, LEVEL
from turbotrend.monitor import episodes
from turbotrend.monitor.baselines import Baseline, renew
from turbotrend.monitor.episodes import Episode
from turbotrend.monitor.explain import explain
from turbotrend.monitor.logbook import Deviation, Flight
from turbotrend.monitor.state import Learning, State


class TrendWatch:
    """Works on the monitor's state, and does nothing until that has a baseline."""

    def __init__(self, state: State, profile: Profile) -> None:
        self._state, self._profile = state, profile

    def kept(self, learning: Learning) -> Baseline | None:
        """Today's baseline, if some engine is to keep its part of it after this learning."""
        old = self._state.baseline
        return old if old and learning.engines and set(old.maps.layout.engines) - set(learning.engines) else None

    def adopt(self, baseline: Baseline, learning: Learning) -> None:
        state, old = self._state, self.kept(learning)
        layout = baseline.maps.layout
        changed = learning.engines or list(layout.engines)
        if old and state.detector:
            state.baseline = renew(old, baseline, changed, [layout.engines[each.engine] for each in self._open()])
            state.detector.noise = state.baseline.noise
            state.detector.clear(np.repeat([engine in changed for engine in layout.engines], len(layout.channels)))
        else:
            state.baseline, state.episodes = baseline, []
            large = episodes.action_sizes(baseline.maps, self._profile).min(axis=0)
            state.detector = JointDetector.start(
                baseline.noise, large, len(layout.signals), self._profile.false_alert_hours
            )
        flights = [state.logbook[number] for number in learning.numbers]
        for flight, summary in zip(flights, baseline.summaries, strict=True):
            if summary[COVERAGE, -1] > 0:
                _note_deviations(flight, summary, state.detector, state.baseline.maps, changed)
        if drift := baseline.drift:
            onset = replace(drift, flight=learning.numbers[drift.flight], seconds=flights[drift.flight].first_s)
            self._raise(replace(onset, margin=np.inf), state.logbook[-1].last_s, in_learning=True)
        self._set_slack()

    def forget(self, engines: list[int]) -> None:
        """These engines' baselines no longer hold."""
        for episode in self._open():
            if self._state.alerts[episode.alert].engine in engines:
                self._close(episode)
        self._set_slack()

    def begin_flight(self) -> None:
        state = self._state
        if not (state.baseline and state.detector):
            return
        if state.logbook[-1].part:
            state.detector.resume_flight()
        else:
            state.dynamics = Dynamics.at_rest(state.baseline.maps.layout)
            state.detector.begin_flight(state.flight_number)

    def update(self, readings: Readings, known_s: Floats) -> None:
        state = self._state
        if state.baseline and state.detector and state.dynamics:
            for alarm in state.detector.update(*state.baseline.maps.residuals(readings, state.dynamics)):
                self._raise(alarm, float(known_s[alarm.block]))

    def end_flight(self) -> None:
        state = self._state
        if not (state.baseline and state.detector):
            return
        flight, maps, was_open = state.logbook[-1], state.baseline.maps, self._open()
        for episode in was_open:
            episodes.follow_inside(episode, state.detector)
        if flown := state.detector.end_flight(may_resume=flight.ends_at_power()):
            watched = [engine for engine in maps.layout.engines if engine not in flight.learning]
            _note_deviations(flight, flown.summary, state.detector, maps, watched)
            for episode in was_open:
                if episodes.follow(episode, state.detector):
                    self._close(episode)
                    self._set_slack()

    def _close(self, episode: Episode) -> None:
        """Its alert keeps what was last known of it."""
        state, flight = self._state, self._state.logbook[-1]
        alert = explain(state.alerts[episode.alert], episode, state, self._profile)
        state.alerts[episode.alert] = replace(alert, ended=flight.moment(alert.engine, flight.last_s))
        episode.is_open = False

    def _open(self) -> list[Episode]:
        return [episode for episode in self._state.episodes if episode.is_open]

    def _set_slack(self) -> None:
        state = self._state
        if state.baseline and state.detector:
            maps = state.baseline.maps
            learning = state.learning_among(maps.layout.engines)
            state.detector.slack = episodes.slack(self._open(), learning, maps, self._profile)

    def _onset(self, alarm: Alarm, position: int) -> Moment:
        """In whichever of its flight's logs holds it."""
        logbook, number = self._state.logbook, alarm.flight
        while number + 1 < len(logbook) and 0 < logbook[number + 1].offset_s <= alarm.seconds:
            number += 1
        return logbook[number].moment(position, min(alarm.seconds - logbook[number].offset_s, logbook[number].last_s))

    def _raise(self, alarm: Alarm, seconds: float, in_learning: bool = False) -> None:
        state = self._state
        assert state.baseline
        maps, flight, number = state.baseline.maps, state.logbook[-1], state.flight_number
        engines = episodes.culprits(alarm, maps, self._profile)
        for engine in engines:
            position, (clearest, system) = maps.layout.engines[engine], episodes.system_of(alarm, engine, maps)
            if any(each.engine == engine and (each.channels == system).all() for each in self._open()):
                continue
            found = (alarm.shift, alarm.covariance, alarm.before, in_learning)
            episode = Episode(len(state.alerts), engine, clearest, system, number, *found)
            raised, onset = flight.moment(position, seconds), self._onset(alarm, position)
            alert = Alert(position, Kind.TREND, episode.moved(maps), raised, onset, "")
            state.alerts.append(explain(alert, episode, state, self._profile))
            state.episodes.append(episode)
        if engines:
            self._set_slack()


def _note_deviations(
    flight: Flight, summary: Floats, detector: JointDetector, maps: Maps, engines: Sequence[int]
) -> None:
    """Write a flight's levels in the logbook."""
    layout, scale = maps.layout, maps.scale
    flight.novelty = round(float(summary[LEVEL, -1]), 2)
    levels = summary[LEVEL, :-1].reshape(scale.shape)
    covariance = detector.level_covariance(summary).reshape(*scale.shape, *scale.shape)
    sigmas = np.sqrt(np.einsum("ecec->ec", covariance))
    # For each engine and channel: itself, less the mean of those siblings that have the channel.
    itself = np.eye(len(layout.engines))[..., None]
    siblings = (1 - itself) * ~np.isnan(levels)
    with np.errstate(invalid="ignore"):
        contrasts = itself - siblings / siblings.sum(axis=1, keepdims=True)
    apart = (contrasts * np.nan_to_num(levels)).sum(axis=1)
    sigmas_apart = np.sqrt(np.abs(np.einsum("efc,fcgc,egc->ec", contrasts, covariance, contrasts)))
    table = np.round(np.stack([levels, sigmas, apart, sigmas_apart], axis=2) * scale[..., None], 4).tolist()
    for engine, row in zip(layout.engines, table, strict=True):
        if engine in engines and engine in flight.engines:
            flight.engines[engine].deviations = {
                name: Deviation(*cells) if cells[2] == cells[2] else Deviation(cells[0], cells[1], None, None)
                for name, cells in zip(layout.channels, row, strict=True)
                if cells[0] == cells[0]
            }
