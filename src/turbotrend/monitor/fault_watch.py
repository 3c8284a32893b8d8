"""What the monitor does about an alarm, and how it follows the trends that it has alerted."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.findings import Alert, Evidence, Kind, Moment
from turbotrend.core.gaussian import Gaussian
from turbotrend.core.knowledge import UNKNOWN, Precedent
from turbotrend.core.numbers import to_figures
from turbotrend.expert.diagnosis.advice import SHIFT_FIGURES
from turbotrend.expert.diagnosis.solver import diagnose
from turbotrend.faults.alarm import Departure
from turbotrend.monitor.alerts import AlertBook, AlertId
from turbotrend.monitor.context import WatchContext
from turbotrend.monitor.crossings import counting_wear, with_crossings
from turbotrend.monitor.culprits import clearest_channels, find_true_culprit
from turbotrend.monitor.episodes import GONE_SIZE, Origin, TrendEpisode, fault_in, fault_of
from turbotrend.monitor.interpretation import chance_of_another_engine
from turbotrend.monitor.logbook import Logbook
from turbotrend.monitor.power_check import along
from turbotrend.wear.filter import DECAY, FAULT, WEAR, RealTrial, WearFilter

STILL_GROWING = 2.0  # a change that has just been noticed may go on to this many times itself, in the same flight
STEP_DOUBT = 0.2  # of a step's size, from the first minutes of a flight
MENDED, MENDED_SPREAD = 0.7, 0.5  # the share of a fault that a repair takes away
UNDONE = 0.7  # of a fault: a shift that leaves less of it than this is a change in it
# So is one whose cosine with it is above this. The oil's channels part ways as it warms, so there less will do.
ALONG_IN_GAS_PATH, ALONG_ELSEWHERE = 0.93, 0.5
DOUBTED_FLIGHTS = 3  # whole ones, in which an alert may yet prove to be of the wrong engine
CLEAR_SIGMAS = 2.5  # a channel that has moved by less is no part of its alert
LIKE_A_CHANGE = 0.25  # less than even, since whoever reads the alert can tell at once whether an engine was changed
SENSORS_OF_ALL_MAPS = ("sensor_ng", "sensor_oat", "sensor_pressure_altitude")
REMARKS = {
    Origin.TRAINING: (
        "It already drifted during its learning flights.",
        "Its baseline includes part of this drift. Learn from earlier flights if there are any.",
    ),
    Origin.ENGINE_CHANGE: (
        "It looks like an engine change that was not recorded.",
        "Its channels all stepped between two flights, as they do when another engine is fitted. If one was, record "
        "the change: that ends this alert and starts a new baseline. If not, treat it as a fault.",
    ),
    Origin.STEP: (
        "",
        "It came at once, between two flights. If an engine, a module or a sensor was changed then, record that.",
    ),
    Origin.CREEP: ("It has crept, in a way that ordinary wear does not.", ""),
}


class FaultWatch:
    """Keeps the open `episodes`, their parts of the wear filter and their alerts in step."""

    def __init__(
        self, episodes: list[TrendEpisode], wear: WearFilter, context: WatchContext, logbook: Logbook, book: AlertBook
    ) -> None:
        self.episodes, self._wear, self._context, self._logbook, self._book = episodes, wear, context, logbook, book
        self._model = wear.model

    def open(
        self,
        engines: list[int],
        channels: Bools,
        origin: Origin,
        shift: Gaussian,
        raised_s: float,
        onsets: list[Moment],
    ) -> TrendEpisode:
        """Alert these engines, each since its onset. The caller then fills the episode's part of the filter."""
        context, flight = self._context, self._logbook.latest
        fault = fault_of(shift, self._model.of_engines(engines, channels), self._model)
        alerts = {engine: self._book.next_id + number for number, engine in enumerate(engines)}
        episode = TrendEpisode(f"{FAULT}{self._book.next_id}", alerts, channels, origin, shift, fault, shift)
        for engine, onset in zip(engines, onsets, strict=True):
            position = context.positions[engine]
            moved = clearest_channels(shift, engine, channels, context)
            alert = Alert(position, Kind.TREND, moved, flight.moment(position, raised_s), onset, "")
            self._book.add(self._diagnosed(alert, episode, shift))
        self.episodes.append(episode)
        self._wear.kalman.add_part(episode.part)
        return episode

    def begin(self, episode: TrendEpisode, departure: Departure, trial: RealTrial | None) -> None:
        """Give a new episode the onset of the departure that opened it, and tell the filter of its fault."""
        episode.flight, episode.before, episode.whole_flight = departure.flight, departure.before, departure.is_step
        self._tell_filter(episode, episode.fault, departure, trial, None)
        for other in self.episodes if trial and trial.gain > 0 else ():
            if other is not episode and (other.signals(self._model) & episode.signals(self._model)).any():
                other.measure_afresh(self._wear.kalman.estimate({other.part: 1.0}), self._model)

    def absorb(self, engines: list[int], channels: Bools, departure: Departure, trial: RealTrial | None) -> bool:
        """Count a shift to these engines' open episode if it takes much of that back, or lies along it."""
        least_cosine = ALONG_IN_GAS_PATH if (channels & self._model.in_gas_path).any() else ALONG_ELSEWHERE
        for episode in self.episodes:
            if episode.alerts.keys() >= set(engines) and (episode.channels & channels).any():
                fault = episode.to_compare_with(departure, self._wear).mean * self._model.of_engines(engines)
                change = fault_in(departure.evidence, self._model.of_engines(engines, episode.channels), self._model)
                known, new = fault / self._model.large_signals, change.mean / self._model.large_signals
                size = np.linalg.norm(known)
                is_undone = np.linalg.norm(known + new) < UNDONE * size
                if is_undone or abs(known @ new) > least_cosine * size * np.linalg.norm(new):
                    self.change(episode, engines, departure, trial, None)
                    return True
        return False

    def extend(self, engines: list[int], channels: Bools, departure: Departure, trial: RealTrial | None) -> bool:
        """Count a shift in their other system to these engines' open episode, if one cause would show in both."""
        for episode in self.episodes:
            if list(episode.alerts) != engines or (episode.channels & channels).any():
                continue
            with_it = episode.origin is Origin.STEP and departure.is_step and departure.flight - episode.flight <= 1
            if with_it or self._spans_both(episode, channels, departure.evidence.estimate()):
                episode.channels = episode.channels | channels
                self.change(episode, engines, departure, trial, None)
                return True
        return False

    def _spans_both(self, episode: TrendEpisode, channels: Bools, seen: Gaussian) -> bool:
        """Whether a wrong speed or air sensor explains both systems' shifts, as every map is then misread."""
        context, new = self._context, np.tile(channels, self._model.engines)
        mean = np.where(new, np.nan_to_num(episode.shift.mean) + seen.mean, episode.shift.mean)
        both = Gaussian(mean, episode.shift.covariance + seen.only(new).covariance)
        cause = diagnose(context.evidence(both, next(iter(episode.alerts))), context.profile).causes[0].name
        return cause in SENSORS_OF_ALL_MAPS

    def change(
        self,
        episode: TrendEpisode,
        engines: list[int],
        departure: Departure,
        trial: RealTrial | None,
        record: str | None,
    ) -> None:
        """An open fault has grown or shrunk on these engines. The part named `record` is to measure by how much."""
        model = self._model
        known = episode.before_onset(departure, self._wear)
        seen = departure.evidence.estimate()
        change = fault_in(departure.evidence, model.of_engines(engines, episode.channels), model)
        if episode.before is None and departure.before is not None:
            episode.before = departure.before - known.mean
        episode.fault = known.plus(change)
        episode.age, episode.whole_flight = 0, episode.whole_flight and departure.trial is not None
        if change.mean @ (known.mean / model.large_signals**2) >= 0:
            episode.update_shift(known.plus(seen), model)
            episode.recent, episode.has_grown, episode.has_dropped = [], True, False
        else:
            episode.has_dropped |= departure.is_step or departure.trial is None
        self._tell_filter(episode, change, departure, trial, record)

    def _tell_filter(
        self, episode: TrendEpisode, change: Gaussian, departure: Departure, trial: RealTrial | None, record: str | None
    ) -> None:
        """Tell the filter roughly of a change in a fault. It measures the change itself, from the flight's level."""
        parts = [episode.part, record] if record else [episode.part]
        roughly = Gaussian(change.mean, STILL_GROWING**2 * change.second_moment)
        if trial and trial.gain > 0:
            self._wear.change(parts, roughly, trial)
            self._wear.change(parts, roughly._replace(mean=np.zeros_like(change.mean)))
        elif departure.is_step:  # it is all there, and the rest of the flight is to be searched against it
            self._wear.change(parts, Gaussian(change.mean, change.covariance + STEP_DOUBT**2 * change.second_moment))
        else:
            self._wear.change(parts, roughly)
        for other in self.episodes:
            if other is not episode:  # the levels that it was measured from no longer hold
                other.before = None

    def repair(self, engines: list[int], record: str) -> bool:
        """A recorded repair may have mended their faults. Returns whether they have any."""
        mended = [episode for episode in self.episodes if episode.alerts.keys() & engines]
        for episode in mended:
            fault = episode.fault.only(self._model.of_engines(engines))
            spread = MENDED_SPREAD**2 * fault.second_moment + episode.growth(self._model)
            change = Gaussian(-MENDED * fault.mean, spread)
            self._wear.change([episode.part, record], change)
            episode.repaired, episode.has_dropped, episode.recent = True, True, []
        return bool(mended)

    def advance(self) -> None:
        """Before each flight, let each open fault grow in the filter."""
        for episode in self.episodes:
            if not episode.repaired:  # else its growth is in the repair's change, and would blur what that gave back
                self._wear.widen(episode.part, episode.growth(self._model))

    def follow_inside(self, level: Gaussian) -> None:
        for episode in self.episodes:
            episode.follow_inside(level, self._model)

    def follow(self, level: Gaussian, features: Floats, ended: int) -> bool:
        """The filter has taken in the level of the flight numbered `ended`. Returns whether any alert has ended."""
        wear, any_ended = self._wear, False
        for episode in list(self.episodes):
            episode.fault = wear.kalman.estimate({episode.part: 1.0})
            if episode.whole_flight:
                without = wear.kalman.estimate({**wear.maps_error(features), **wear.deviation, episode.part: 0.0})
                shift = level.less(without.mean)
                over = episode.follow(shift, without.covariance, self._model)
                for engine in over or self._back_at_baseline(episode):
                    self.close(episode, engine, ended)
                    any_ended = True
                if not over and (moved := self._on_the_true_engine(episode, ended)):
                    episode, any_ended = moved, True
            self._note_crossings(episode, ended)
            episode.age += 1
            episode.before = None
            episode.whole_flight = True
            episode.repaired = False
        return any_ended

    def _on_the_true_engine(self, episode: TrendEpisode, ended: int) -> TrendEpisode | None:
        """A new episode in place of one that proves to be on the wrong engine. Later, a wash could look the same."""
        if len(episode.alerts) != 1 or len(episode.sizes) > DOUBTED_FLIGHTS or episode.has_dropped:
            return None
        [(blamed, alert_id)] = episode.alerts.items()
        engine = find_true_culprit(episode.shift, blamed, self._context)
        if engine is None or any(engine in other.alerts for other in self.episodes):
            return None
        position, wrong = self._context.positions[engine], self._book[alert_id]
        flight = self._logbook.parts_of(ended)[-1]
        summary = f"{wrong.summary} Later flights showed that it was engine {position} that moved, the other way."
        self._book.revise(alert_id, replace(wrong, summary=summary, ended=flight.end(wrong.engine)))
        self._remove(episode)
        hours = self._logbook.hours
        onset = self._logbook.moment_at(position, hours[position] - (hours[wrong.engine] - wrong.onset.hours))
        raised_s = self._logbook.latest.last_s
        moved = self.open([engine], episode.channels, episode.origin, episode.shift, raised_s, [onset])
        moved.flight, moved.age, moved.has_grown = episode.flight, episode.age, episode.has_grown
        self._wear.change([moved.part], moved.fault)
        return moved

    def _remove(self, episode: TrendEpisode) -> None:
        self.episodes[:] = [other for other in self.episodes if other is not episode]
        self._wear.kalman.remove_part(episode.part)

    def _note_crossings(self, episode: TrendEpisode, ended: int) -> None:
        if not episode.alerts:
            return
        context = self._context
        flight = self._logbook.parts_of(ended)[-1]
        worn = self._wear.kalman.estimate(WEAR)
        fault = fault_of(episode.shift, episode.signals(self._model), self._model)
        is_clear = np.abs(fault.mean) > CLEAR_SIGMAS * np.sqrt(np.abs(np.diag(fault.covariance)))
        fault = fault.only(is_clear)
        in_all = Gaussian(counting_wear(fault.mean, worn.mean), fault.covariance)
        others = self._wear.kalman.mean_of({**self._wear.deviation, episode.part: 0.0})
        clear, measured = (each.reshape(self._model.engines, -1) for each in (is_clear, ~np.isnan(episode.shift.mean)))
        for engine, alert_id in episode.alerts.items():
            position, at_power = context.positions[engine], context.equal_power[engine]
            alert = self._book[alert_id]
            # A channel that no longer clearly moves has fallen back, but one that has gone silent says nothing.
            named = np.array([name in alert.channels for name in context.channels])
            channels = list(compress(context.channels, clear[engine] | (measured[engine] & named)))
            rise = along(at_power.tgt, Gaussian(fault.mean + others, fault.covariance)) if at_power else None
            moved, end = context.evidence(in_all, engine), flight.end(position)
            worked_on = episode.repaired or flight.was_washed(position)
            alert = with_crossings(alert, moved, channels, rise, context.profile, end, worked_on)
            self._book.revise(alert_id, alert)

    def _back_at_baseline(self, episode: TrendEpisode) -> list[int]:
        """The engines that a repair has left reading as they first did, whatever had been counted to wear meanwhile."""
        if not episode.has_dropped:
            return []
        in_all = self._wear.kalman.mean_of({**WEAR, episode.part: 1.0})
        left = self._model.size_of(in_all * episode.signals(self._model))
        fault = self._model.size_of(episode.fault.mean)
        return [engine for engine in episode.alerts if left[engine] < min(GONE_SIZE, fault[engine] / 2)]

    def close(self, episode: TrendEpisode, engine: int, flight: int) -> None:
        """End an episode on one engine. Its alert keeps the words of its height, and what is left counts as wear."""
        alert_id = episode.alerts[engine]
        alert = self._diagnosed(self._book[alert_id], episode, episode.height)
        self._book.revise(alert_id, replace(alert, ended=self._logbook.parts_of(flight)[-1].end(alert.engine)))
        of_engine = self._model.of_engines([engine])
        self._wear.transfer(episode.part, DECAY, of_engine)
        del episode.alerts[engine]
        episode.fault = episode.fault.only(~of_engine)
        episode.height = Gaussian(np.where(of_engine, np.nan, episode.height.mean), episode.height.covariance)
        if not episode.alerts:
            self._remove(episode)

    # These change nothing.

    def open_alerts(self, recent_level: Gaussian | None, precedents: Sequence[Precedent]) -> dict[AlertId, Alert]:
        """The open alerts as they now stand. In flight, `recent_level` is that of the last few minutes."""
        alerts = {}
        for episode in map(replace, self.episodes):
            if recent_level:
                episode.follow_inside(recent_level, self._model)
            for alert_id in episode.alerts.values():
                alerts[alert_id] = self._diagnosed(self._book[alert_id], episode, episode.shift, precedents)
        return alerts

    def evidence(self, alert_id: AlertId) -> Evidence | None:
        for episode in self.episodes:
            for engine, its_alert in episode.alerts.items():
                if its_alert == alert_id:
                    return self._context.evidence(episode.shift, engine)
        return None

    def _diagnosed(
        self, alert: Alert, episode: TrendEpisode, shift: Gaussian, precedents: Sequence[Precedent] = ()
    ) -> Alert:
        """The alert with the causes, status and checks of this shift."""
        context, engine = self._context, self._context.positions.index(alert.engine)
        found = diagnose(context.evidence(shift, engine), context.profile, precedents, self._logbook.sources)
        could_be_change = episode.origin is Origin.STEP and len(episode.alerts) == 1 and len(found.channels) > 2
        is_change = could_be_change and (
            found.causes[0].name == UNKNOWN or chance_of_another_engine(shift, engine, self._wear) > LIKE_A_CHANGE
        )
        remark, caveat = REMARKS.get(Origin.ENGINE_CHANGE if is_change else episode.origin, ("", ""))
        return replace(
            alert,
            summary=f"{remark} {found.summary}".strip(),
            status=found.status,
            causes=found.causes,
            checks=found.checks,
            caveats=[caveat, *found.caveats] if caveat else found.caveats,
            shifts={name: to_figures(found.shifts[name], SHIFT_FIGURES) for name in found.channels},
        )
