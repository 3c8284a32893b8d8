"""One aircraft's monitor. It takes rows in time order, in chunks of any size, and returns the alerts that they raise.

No alert depends on a later row, so a folder of logs, a fleet's store and a live stream all give the same ones.
"""

import copy
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from turbotrend.baseline.blocks import Blocks
from turbotrend.baseline.screening import Readings, SensorFault
from turbotrend.core.arrays import Floats
from turbotrend.core.findings import Alert, Kind, Moment
from turbotrend.core.log import Log
from turbotrend.core.profile import Profile
from turbotrend.core.regime import Regime
from turbotrend.expert.exceedances.watch import Exceedance, Usage
from turbotrend.monitor.baselines import Baseline, learn_baselines
from turbotrend.monitor.digest import Digester, Header, Stretch
from turbotrend.monitor.logbook import EngineFlight, Flight
from turbotrend.monitor.sensor_alerts import CLEAR_HOURS, SensorEpisode, sensor_alert
from turbotrend.monitor.state import FEWEST_READINGS, Learning, State
from turbotrend.monitor.trends import TrendWatch


class Monitor:
    """`learn` says how many of the first logs are healthy; from 8 up, it counts typed readings as logs."""

    def __init__(self, profile: Profile, learn: int | None = None, state: State | None = None) -> None:
        self.profile = profile
        self._state = state or State(Learning(None, learn))
        self._digester = Digester(profile, self._state.pending) if self._state.pending else None
        self._trends = TrendWatch(self._state, profile)

    @property
    def state(self) -> State:
        """Everything needed to go on from here, with `Monitor(profile, state=...)`. It changes as the monitor does."""
        self._state.pending = self._digester.state() if self._digester else None
        return self._state

    def feed(self, rows: Log) -> list[Alert]:
        """Take the next rows. Another name, start or set of signals, or an earlier time, begins a new log."""
        return self.feed_table(Header.of(rows), rows.seconds, np.array(list(rows.values.values())))

    def feed_table(self, header: Header, seconds: Floats, values: Floats) -> list[Alert]:
        """The same, with `values` as the header's signals × rows."""
        last = self._digester
        raised = self.end_log() if last and (last.header != header or (seconds[:1] < last.latest_s).any()) else []
        self._digester = self._digester or Digester(self.profile, header)
        return raised + self.watch(self._digester.feed(seconds, values))

    def end_log(self) -> list[Alert]:
        digester, self._digester = self._digester, None
        return self.watch(digester.finish()) if digester else []

    def watch(self, stretches: Iterable[Stretch]) -> list[Alert]:
        """Take what `digest` made of the next rows. If a baseline is due and none was given, it learns one alone."""
        known = len(self._state.alerts)
        for stretch in stretches:
            if self.lesson:
                self.learn_alone()
            self._watch(stretch)
        return copy.deepcopy(self._state.alerts[known:])

    @property
    def lesson(self) -> list[Readings] | None:
        """The learning flights, once they are all in and until a baseline is adopted."""
        state, learning = self._state, self._state.learning
        if not learning or not learning.flights or state.in_flight:
            return None
        if learning.wanted is not None:
            too_few = state.logbook[-1].is_reading and len(learning.flights) < FEWEST_READINGS
            return learning.flights if learning.logs >= learning.wanted and not too_few else None
        return learning.flights if len(learning.flights) >= learning.enough(state.logbook) else None

    def learn_alone(self) -> None:
        """Make a baseline from the flights gathered so far, with no other aircraft to borrow from."""
        state = self._state
        if state.learning and state.learning.flights:
            self.adopt(learn_baselines([state.learning.flights], self.profile, self._trends.kept(state.learning))[0])

    def adopt(self, baseline: Baseline | None) -> None:
        """Watch against a baseline learned from the lesson; if that taught nothing, start the lesson again."""
        learning = self._state.learning
        assert learning, "a baseline is adopted only at the end of learning"
        if baseline:
            self._state.learning = None
            self._trends.adopt(baseline, learning)
        else:
            self._state.learning = Learning(learning.engines, learning.wanted, fruitless=True)

    def relearn(self, engines: list[int], learn: int | None = None) -> None:
        """Between flights: these engines, or their sensors, were changed. The others stay watched meanwhile."""
        state = self._state
        known = set(state.baseline.maps.layout.engines) if state.baseline else set()
        if not known >= set(engines) or (state.learning and state.learning.engines is None):
            self._trends.forget(list(known))
            state.learning = Learning(None, learn)
        else:
            state.learning = Learning(sorted({*engines, *state.learning_among(())}), learn)
        for alert in state.alerts:
            if alert.engine in engines and alert.kind is not Kind.EXCEEDANCE and alert.ended is None:
                alert.ended = state.logbook[-1].moment(alert.engine, state.logbook[-1].last_s)
        state.sensor_episodes = [each for each in state.sensor_episodes if state.alerts[each.alert].ended is None]
        for engine in engines:
            state.screen.forget(engine)
        self._trends.forget(engines)

    def _watch(self, stretch: Stretch) -> None:
        state, blocks = self._state, stretch.blocks
        aside = stretch.is_reading and state.recorded
        state.recorded |= len(blocks.seconds) > 0 and not stretch.is_reading
        if not state.in_flight:
            self._begin_flight(stretch)
        state.header = state.header if aside else stretch.header
        flight = state.logbook[-1]
        if len(blocks.seconds):
            readings, faults = state.screen.screen(blocks, self.profile)
            flight.add(readings, blocks.known)
            if stretch.is_reading and (readings.regimes != Regime.OFF.value).any():
                flight.add_records(readings, state.logbook[-2] if len(state.logbook) > 1 else None, not aside)
            for fault in faults:
                self._report_sensor(fault, blocks)
            if flight.part:
                readings = replace(readings, seconds=readings.seconds + flight.offset_s)
            if state.learning and not aside:
                self._gather(readings, state.learning)
            self._trends.update(readings, blocks.known)
        self._report_exceedances(stretch.exceedances)
        if stretch.ends_flight:
            self._end_flight(stretch)

    def _begin_flight(self, stretch: Stretch) -> None:
        state, header = self._state, stretch.header
        state.in_flight = True
        state.screen.begin_flight(header.signals, stretch.flight_start, self.profile)
        hours = {engine: state.hours.get(engine, 0.0) for engine in state.screen.engines}
        engines = {engine: EngineFlight(run, run) for engine, run in hours.items()}
        learning = state.learning_among(engines)
        flight = Flight(header.name, header.start, stretch.flight_start, stretch.flight_start, learning, engines)
        if state.header and state.header.signals == header.signals and not stretch.is_reading:
            last = state.logbook[-1]
            if header.start and last.log_start and last.learning == learning and last.is_continued_by(flight):
                flight.part = last.part + 1
                flight.offset_s = last.offset_s + (header.start - last.log_start).total_seconds()
        state.logbook.append(flight)
        self._trends.begin_flight()

    def _gather(self, readings: Readings, learning: Learning) -> None:
        number = self._state.flight_number
        if learning.numbers[-1:] == [number]:
            learning.flights[-1] = learning.flights[-1].then(readings)
        else:
            learning.flights.append(readings)
            learning.numbers.append(number)

    def _end_flight(self, stretch: Stretch) -> None:
        state, flight = self._state, self._state.logbook[-1]
        state.in_flight = False
        state.hours |= {engine: own.hours for engine, own in flight.engines.items()}
        self._trends.end_flight()
        aside = flight.is_reading and state.recorded
        if (learning := state.learning) and not aside:
            learning.logs += stretch.ends_log or (flight.is_reading and (learning.wanted or 0) >= FEWEST_READINGS)
            if learning.flights and not (learning.flights[-1].regimes >= Regime.STEADY.value).any():
                del learning.flights[-1], learning.numbers[-1]  # a ground run teaches nothing
        for episode in list(state.sensor_episodes):
            alert = state.alerts[episode.alert]
            recorded = episode.signal in stretch.header.signals
            if recorded and state.hours.get(alert.engine, 0) - episode.last_seen.hours > CLEAR_HOURS:
                alert.ended = episode.last_seen
                state.sensor_episodes.remove(episode)
        if stretch.ends_log:
            state.exceedances, state.unchecked_limits = (
                [],
                state.unchecked_limits if aside else stretch.unchecked_limits,
            )
            for engine, usage in stretch.usage.items():
                state.usage[engine] = _total(state.usage[engine], usage) if engine in state.usage else usage

    def _engines_of(self, position: int | None) -> list[int]:
        """A sensor of the aircraft concerns every engine."""
        return self._state.screen.engines if position is None else [position]

    def _report_sensor(self, fault: SensorFault, blocks: Blocks) -> None:
        state, flight = self._state, self._state.logbook[-1]
        for engine in self._engines_of(fault.signal.engine):
            last_seen = flight.moment(engine, float(blocks.known[fault.last_block]))
            for episode in state.sensor_episodes:
                if episode.signal == fault.signal and state.alerts[episode.alert].engine == engine:
                    episode.last_seen = last_seen
                    break
            else:
                raised, onset = (
                    flight.moment(engine, s) for s in (float(blocks.known[fault.first_block]), fault.since_s)
                )
                state.sensor_episodes.append(SensorEpisode(len(state.alerts), fault.signal, last_seen))
                state.alerts.append(
                    sensor_alert(fault, self.profile.channels[fault.signal.channel], engine, raised, onset)
                )

    def _report_exceedances(self, exceedances: list[Exceedance]) -> None:
        state = self._state
        for exceedance in exceedances[len(state.exceedances) :]:
            engines = self._engines_of(exceedance.signal.engine)
            state.exceedances.append(list(range(len(state.alerts), len(state.alerts) + len(engines))))
            for engine in engines:
                raised, onset = (self._moment(engine, s) for s in (exceedance.raised_s, exceedance.onset_s))
                state.alerts.append(Alert(engine, Kind.EXCEEDANCE, [exceedance.signal.channel], raised, onset, ""))
        for exceedance, places in zip(exceedances, state.exceedances, strict=False):
            for alert in (state.alerts[place] for place in places):
                alert.summary, alert.status = exceedance.summary, exceedance.status
                alert.peak, alert.duration_s = exceedance.peak, exceedance.duration_s
                alert.checks = ["Look this exceedance up in the maintenance manual, and do what it prescribes."]

    def _moment(self, engine: int, seconds: float) -> Moment:
        """In this log, perhaps in an earlier flight of it."""
        flights = reversed(self._state.logbook)
        return next(flight for flight in flights if flight.first_s <= seconds).moment(engine, seconds)


def _total(before: Usage, now: Usage) -> Usage:
    ratings = {
        name: before.rating_s.get(name, 0) + now.rating_s.get(name, 0) for name in before.rating_s | now.rating_s
    }
    return replace(
        before,
        running_s=before.running_s + now.running_s,
        rating_s=ratings,
        starts=before.starts + now.starts,
        start_peaks=before.start_peaks + now.start_peaks,
    )
