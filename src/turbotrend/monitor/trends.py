"""The monitor's work against its baseline: residuals go to the detector, and its alarms become trend alerts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from turbotrend.baseline.model import Dynamics, Maps
from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.findings import Alert, Evidence, Kind, Moment
from turbotrend.core.knowledge import Precedent
from turbotrend.core.profile import Profile
from turbotrend.expert.diagnosis.solver import diagnose
from turbotrend.faults.alarm import Alarm
from turbotrend.faults.detector import JointDetector
from turbotrend.faults.sums import COVERAGE, LEVEL
from turbotrend.monitor import episodes
from turbotrend.monitor.alerts import AlertBook, AlertId
from turbotrend.monitor.baseline import Baseline, join
from turbotrend.monitor.episodes import TrendEpisode
from turbotrend.monitor.logbook import Deviation, Flight, Logbook
from turbotrend.monitor.training import Training, TrainingFlights


@dataclass
class TrendState:
    baseline: Baseline | None = None
    detector: JointDetector | None = None
    dynamics: Dynamics | None = None
    episodes: list[TrendEpisode] = field(default_factory=list)


class TrendWatch:
    """Does nothing until it has a baseline. It raises alerts in the book, and notes deviations in the logbook."""

    def __init__(
        self, state: TrendState, logbook: Logbook, training: Training, book: AlertBook, profile: Profile
    ) -> None:
        self._state, self._logbook, self._training, self._book, self._profile = state, logbook, training, book, profile

    def adopt(self, baseline: Baseline, training: TrainingFlights) -> None:
        state, sensors = self._state, baseline.maps.sensors
        changed = training.engines or list(sensors.engines)
        if training.kept and state.detector:
            state.baseline = join(training.kept, baseline, changed, self.drifting())
            if sensors != training.kept.maps.sensors:
                state.detector = self._with_new_channels(state.detector, state.baseline)
            state.detector.noise = state.baseline.noise
            state.detector.clear(np.repeat([engine in changed for engine in sensors.engines], len(sensors.channels)))
        else:
            state.baseline, state.detector, state.episodes = baseline, self._new_detector(baseline), []
        flights = [self._logbook.flights[number] for number in training.numbers]
        for flight, summary in zip(flights, baseline.summaries, strict=True):
            if summary[COVERAGE, -1] > 0:
                _note_deviations(flight, summary, state.detector, state.baseline.maps, changed)
        if drift := baseline.drift:
            onset = replace(drift, flight=training.numbers[drift.flight], seconds=flights[drift.flight].first_s)
            self._raise(replace(onset, margin=np.inf), self._logbook.latest.last_s, in_learning=True)
        self._set_slack()

    def forget(self, engines: list[int]) -> None:
        """These engines' baselines no longer hold."""
        for episode in self._open():
            if self._book[episode.alert].engine in engines:
                self._close(episode)
        self._set_slack()

    def begin_flight(self) -> None:
        state = self._state
        if not (state.baseline and state.detector):
            return
        if self._logbook.latest.part:
            state.detector.resume_flight()
        else:
            state.dynamics = Dynamics.at_rest(state.baseline.maps.sensors)
            state.detector.begin_flight(self._logbook.flight_number)

    def update(self, screened: ScreenedBlocks, known_s: Floats) -> None:
        state = self._state
        if state.baseline and state.detector and state.dynamics:
            for alarm in state.detector.update(*state.baseline.maps.residuals(screened, state.dynamics)):
                self._raise(alarm, float(known_s[alarm.block]))

    def end_flight(self) -> None:
        state = self._state
        if not (state.baseline and state.detector):
            return
        flight, maps, was_open = self._logbook.latest, state.baseline.maps, self._open()
        for episode in was_open:
            episodes.follow_inside(episode, state.detector)
        if flown := state.detector.end_flight(may_resume=flight.ends_at_power()):
            watched = [engine for engine in maps.sensors.engines if engine not in flight.learning]
            _note_deviations(flight, flown.summary, state.detector, maps, watched)
            for episode in was_open:
                if episodes.follow(episode, state.detector):
                    self._close(episode)
                    self._set_slack()

    # What `MonitorView` shows. These change nothing.

    def drifting(self) -> set[int]:
        return {self._book[episode.alert].engine for episode in self._open()}

    def open_alerts(self, precedents: Sequence[Precedent]) -> dict[AlertId, Alert]:
        alerts = {}
        for episode in map(replace, self._open()):  # copies, since a look must not change what the monitor says
            if self._state.detector and self._logbook.in_flight:
                episodes.follow_inside(episode, self._state.detector)
            alerts[episode.alert] = self._diagnosed(self._book[episode.alert], episode, precedents)
        return alerts

    def evidence(self, alert: AlertId) -> Evidence | None:
        episode = next((each for each in self._state.episodes if each.alert == alert), None)
        return episode.evidence(self._state.baseline.maps) if episode and self._state.baseline else None

    def recent_deviations(self) -> dict[Signal, float]:
        state = self._state
        if not (state.baseline and state.detector and self._logbook.in_flight and state.detector.sums.count):
            return {}
        maps = state.baseline.maps
        levels = (state.detector.recent_level()[0] * maps.scale.ravel()).tolist()
        return {signal: level for signal, level in zip(maps.sensors.signals, levels, strict=True) if level == level}

    def _new_detector(self, baseline: Baseline) -> JointDetector:
        large = episodes.action_sizes(baseline.maps, self._profile).min(axis=0)
        signals = len(baseline.maps.sensors.signals)
        return JointDetector.start(baseline.noise, large, signals, self._profile.false_alert_hours)

    def _with_new_channels(self, old: JointDetector, baseline: Baseline) -> JointDetector:
        """Make room, in the detector's history and in the episodes, for channels that they have never seen."""
        detector, in_gas_path = self._new_detector(baseline), baseline.maps.envelope.corrections.in_gas_path
        signals, known = len(detector.slack), len(old.large)
        places = np.arange(signals).reshape(old.engines, -1)[:, :known].ravel()  # of the old signals among the new

        def widened(by_signal: Floats) -> Floats:
            wider = np.full(signals, np.nan)
            wider[places] = by_signal
            return wider

        for flown in old.history:
            summary = np.array([[*widened(row[:-1]), row[-1]] for row in flown.summary])
            summary[COVERAGE] = np.nan_to_num(summary[COVERAGE])
            detector.history.append(replace(flown, summary=summary))
        for episode in self._state.episodes:
            covariance = np.zeros((signals, signals))
            covariance[np.ix_(places, places)] = episode.covariance
            episode.shift, episode.covariance, episode.before = widened(episode.shift), covariance, None
            episode.channels = in_gas_path == in_gas_path[episode.clearest]
        return detector

    def _diagnosed(self, alert: Alert, episode: TrendEpisode, precedents: Sequence[Precedent] = ()) -> Alert:
        """The alert with its causes, status and checks, as the episode now stands."""
        assert self._state.baseline
        evidence = episode.evidence(self._state.baseline.maps)
        found = diagnose(evidence, self._profile, precedents, self._logbook.sources)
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

    def _close(self, episode: TrendEpisode) -> None:
        """Its alert keeps what was last known of it."""
        alert = self._diagnosed(self._book[episode.alert], episode)
        self._book.revise(episode.alert, replace(alert, ended=self._logbook.latest.end(alert.engine)))
        episode.is_open = False

    def _open(self) -> list[TrendEpisode]:
        return [episode for episode in self._state.episodes if episode.is_open]

    def _set_slack(self) -> None:
        state = self._state
        if state.baseline and state.detector:
            maps = state.baseline.maps
            learning = self._training.among(maps.sensors.engines)
            state.detector.slack = episodes.slack(self._open(), learning, maps, self._profile)

    def _onset(self, alarm: Alarm, position: int) -> Moment:
        """In whichever of its flight's logs holds it."""
        first, *later = self._logbook.parts_of(alarm.flight)
        part = next((part for part in reversed(later) if part.offset_s <= alarm.seconds), first)
        return part.moment(position, min(alarm.seconds - part.offset_s, part.last_s))

    def _raise(self, alarm: Alarm, seconds: float, in_learning: bool = False) -> None:
        state = self._state
        assert state.baseline
        maps, flight, number = state.baseline.maps, self._logbook.latest, self._logbook.flight_number
        engines = episodes.culprits(alarm, maps, self._profile)
        for engine in engines:
            position, (clearest, system) = maps.sensors.engines[engine], episodes.system_of(alarm, engine, maps)
            if any(each.engine == engine and (each.channels == system).all() for each in self._open()):
                continue
            found = (alarm.shift, alarm.covariance, alarm.before, in_learning)
            episode = TrendEpisode(self._book.next_id, engine, clearest, system, number, *found)
            raised, onset = flight.moment(position, seconds), self._onset(alarm, position)
            alert = Alert(position, Kind.TREND, episode.moved(maps), raised, onset, "")
            self._book.add(self._diagnosed(alert, episode))
            state.episodes.append(episode)
        if engines:
            self._set_slack()


def _note_deviations(
    flight: Flight, summary: Floats, detector: JointDetector, maps: Maps, engines: Sequence[int]
) -> None:
    """Write a flight's levels in the logbook."""
    sensors, scale = maps.sensors, maps.scale
    flight.novelty = round(float(summary[LEVEL, -1]), 2)
    levels = summary[LEVEL, :-1].reshape(scale.shape)
    covariance = detector.level_covariance(summary).reshape(*scale.shape, *scale.shape)
    sigmas = np.sqrt(np.einsum("ecec->ec", covariance))
    # For each engine and channel: itself, less the mean of those siblings that have the channel.
    itself = np.eye(len(sensors.engines))[..., None]
    siblings = (1 - itself) * ~np.isnan(levels)
    with np.errstate(invalid="ignore"):
        contrasts = itself - siblings / siblings.sum(axis=1, keepdims=True)
    apart = (contrasts * np.nan_to_num(levels)).sum(axis=1)
    sigmas_apart = np.sqrt(np.abs(np.einsum("efc,fcgc,egc->ec", contrasts, covariance, contrasts)))
    table = np.round(np.stack([levels, sigmas, apart, sigmas_apart], axis=2) * scale[..., None], 4).tolist()
    for engine, row in zip(sensors.engines, table, strict=True):
        if engine in engines and engine in flight.engines:
            flight.engines[engine].deviations = {
                name: Deviation(*cells) if cells[2] == cells[2] else Deviation(cells[0], cells[1], None, None)
                for name, cells in zip(sensors.channels, row, strict=True)
                if cells[0] == cells[0]
            }
