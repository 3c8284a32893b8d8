"""One aircraft's monitor. It takes rows in time order, in chunks of any size, and returns the alerts that they raise.

No alert depends on a later row, so a folder of logs, a fleet's store and a live stream all give the same ones.
"""

import copy
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Self

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.errors import InputError
from turbotrend.core.findings import Alert
from turbotrend.core.log import Log
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.core.profile import Profile
from turbotrend.core.work import Mapper
from turbotrend.monitor.adoption import adopt
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.carry_on import carry_on
from turbotrend.monitor.context import WatchContext
from turbotrend.monitor.digest import Digester, LogHeader, Segment, UnfinishedLog
from turbotrend.monitor.formats import STATE
from turbotrend.monitor.logbook import FlightKey, FlightList
from turbotrend.monitor.plain_slips import note_plain_slips
from turbotrend.monitor.reading_watch import ReadingWatch
from turbotrend.monitor.state import MonitorState, Schedule
from turbotrend.monitor.training import Training, TrainingFlights, TrainingOutcome, learn_baselines, logs_after_a_change
from turbotrend.monitor.training_slips import TrainingSlips, find_training_slips
from turbotrend.monitor.trends import TrendWatch
from turbotrend.monitor.view import MonitorView


class Monitor:
    """`learn` says how many of the first logs are healthy; from 8 up, it counts typed readings as logs.

    `flights` is where the logbook is to keep its flights, if not in memory. What the monitor knows is in `view`.
    """

    def __init__(self, profile: Profile, learn: int | None = None, flights: FlightList | None = None) -> None:
        self.profile = profile
        self._set_state(MonitorState(Training(wanted_logs=learn)), flights)

    @classmethod
    def restore(cls, profile: Profile, saved: str | bytes, flights: FlightList | None = None) -> Self:
        """Go on from what `save` gave, in this release or an earlier one. `flights` stand in for the saved ones."""
        monitor = cls(profile)
        try:
            monitor._set_state(STATE.loads(saved), flights)
        except InputError as error:
            raise InputError(f"the saved monitor can't be read, since {error}") from error
        return monitor

    def save(self, with_flights: bool = True) -> str:
        """All that it knows, to the bit, as a line of JSON. Whoever keeps its flights elsewhere may leave them out."""
        logbook = replace(self._state.logbook, flights=self.view.flights if with_flights else [])
        return STATE.dumps(replace(self._state, logbook=logbook)).decode()

    def copy(self) -> Self:
        return self.restore(self.profile, self.save())

    def _set_state(self, state: MonitorState, flights: FlightList | None) -> None:
        if flights is not None:
            state.logbook.flights = flights
        self._state = state
        self._digester = Digester(self.profile, state.unfinished_log) if state.unfinished_log else None
        self._trends: TrendWatch | None = None  # until there is a baseline
        if state.trends:
            context = WatchContext.of(state.trends.baseline, self.profile)
            self._trends = TrendWatch(state.trends, context, state.logbook, state.alerts)
        elif state.earlier_trends:
            self._trends = carry_on(state.earlier_trends, state.logbook, state.alerts, self.profile)
            state.trends, state.earlier_trends = self._trends.state, None
        self.view = MonitorView(state, self.profile, lambda: self._trends)

    # Watching

    def feed(self, rows: Log) -> list[Alert]:
        """Take the next rows. Another name, start or set of signals, or an earlier time, begins a new log."""
        return self.feed_table(LogHeader.of(rows), rows.seconds, np.array(list(rows.values.values())))

    def feed_table(self, header: LogHeader, seconds: Floats, values: Floats) -> list[Alert]:
        """The same, with `values` as the header's signals × rows."""
        last = self._digester
        raised = self.end_log() if last and (last.header != header or (seconds[:1] < last.latest_s).any()) else []
        if not self._digester:
            self._state.unfinished_log = UnfinishedLog.begin(header)
            self._digester = Digester(self.profile, self._state.unfinished_log)
        return raised + self.watch(self._digester.feed(seconds, values))

    def end_log(self) -> list[Alert]:
        digester, self._digester, self._state.unfinished_log = self._digester, None, None
        return self.watch(digester.finish()) if digester else []

    def watch(self, segments: Iterable[Segment]) -> list[Alert]:
        """Take what `digest` made of the next rows. If a baseline is due and none was given, it learns one alone."""
        first_new = self._state.alerts.next_id
        for segment in segments:
            self.learn_alone()
            self._watch(segment)
        return copy.deepcopy(self._state.alerts.since(first_new))

    def thin_logbook(self, full_flights: int) -> None:
        """For a monitor that runs for years in one file: keep the details of only the latest flights."""
        self._state.logbook.thin(full_flights)

    # Learning

    def training_flights(self) -> TrainingFlights | None:
        """What its next baseline is to be learned from, once that is all in and until a baseline is adopted."""
        return self._state.training.due(self._state.logbook, self.view.baseline)

    def gather(self, segments: Iterable[Segment]) -> Iterator[Segment]:
        """Watch only until its training flights are in, and return the segments that are left."""
        rest = iter(segments)
        while self._state.training.underway and not self.training_flights() and (segment := next(rest, None)):
            self._watch(segment)
        return rest

    def learn_alone(self) -> None:
        """If a baseline is due, learn it with no other aircraft to borrow from."""
        if flights := self.training_flights():
            (outcome,) = learn_baselines({"": flights}, self.profile).values()
            self.adopt(outcome.baseline, outcome.slips)

    def adopt(self, baseline: Baseline | None, slips: TrainingSlips | None = None) -> None:
        """Watch against a baseline learned from `training_flights`; if they taught nothing, gather others.

        Their `slips` are sought again, unless they are given.
        """
        state, flights = self._state, self.training_flights()
        assert flights, "a baseline is adopted only when one is due"
        state.training.finish(failed=baseline is None)
        if baseline:
            slips = find_training_slips(flights.blocks, self.profile) if slips is None else slips
            self._trends = adopt(baseline, flights, slips, self._trends, state.logbook, state.alerts, self.profile)
            state.trends = self._trends.state

    def train_on(self, flights: Collection[FlightKey]) -> None:
        """Before they come: the next baseline is to be learned from exactly these flights, as it was once before."""
        self._state.training.prescribe(flights)

    def relearn(
        self, engines: list[int] | None = None, learn: int | None = None, why: EventKind = EventKind.REBASELINE
    ) -> None:
        """Between flights: these engines or their sensors were changed, by default all. The others stay watched."""
        state = self._state
        changed = engines or sorted({signal.engine for signal in self.view.signals if signal.engine is not None})
        state.chart.note_work(why, changed, state.logbook, state.alerts)
        unwatched = state.training.restart(changed, learn, self.view.baseline)
        if self._trends:
            self._trends.forget(unwatched)
        for engine in changed:
            if why in (EventKind.ENGINE_CHANGE, EventKind.MODULE_CHANGE):
                state.timings.forget(engine, state.logbook, state.alerts)
            for alert_id in state.alerts.open_faults(engine):
                state.alerts.end(alert_id, state.logbook.latest.end(engine))
            state.sensors.forget(engine, state.alerts)

    # Maintenance

    def maintain(self, work: Maintenance, learn: int | None = None) -> None:
        """Between flights: this has just been done. If it starts a new baseline, that is learned from `learn` logs."""
        state = self._state
        if work.kind.starts_baseline:
            if work.position is None or work.position in state.logbook.hours:
                self.relearn(None if work.position is None else [work.position], learn, work.kind)
        elif work.kind in (EventKind.WASH, EventKind.REPAIR):
            state.logbook.note_work(work)
            state.chart.note_work(work.kind, state.logbook.engines_of(work), state.logbook, state.alerts)
            if self._trends:
                self._trends.maintain(work)

    def schedule(self, log: Iterable[Maintenance], learn: int | None = None) -> None:
        """Take this aircraft's maintenance log. Each entry is acted on before the first flight that begins after it.

        `learn` is how many logs the aircraft's first baseline is to be learned from, if that was said.
        """
        work = sorted(log, key=lambda entry: entry.takes_effect)
        self._state.schedule = Schedule(work, learn or self._state.schedule.first_logs)
        if self._state.trends:  # a change that is no longer in the log must not excuse a step
            self._state.trends.changing.clear()

    def catch_up(self, now: datetime = datetime.max) -> None:
        """Between flights: act on the maintenance log up to this time, by default to its end."""
        schedule = self._state.schedule
        while schedule.work and schedule.work[0].takes_effect <= now:
            work = schedule.work.pop(0)
            if self._state.logbook.hours:  # before the first flight there is nothing that it could change
                self.maintain(work, logs_after_a_change(schedule.first_logs, self.view.baseline))
        self.allow_for_changes(schedule.work, now)

    def allow_for_changes(self, work: Iterable[Maintenance], now: datetime) -> None:
        """Between flights: allow for a step from `work` of today that has no hour, since it may already be done."""
        if trends := self._state.trends:
            for entry in (each for each in work if each.time <= now):
                for position in trends.baseline.maps.sensors.engines if entry.position is None else [entry.position]:
                    trends.changing.setdefault(position, False)

    # The steps, in order

    def _watch(self, segment: Segment) -> None:
        state, blocks = self._state, segment.blocks
        if not state.logbook.in_flight:
            self._begin_flight(segment)
        if len(blocks.seconds):
            flight = state.logbook.latest
            screened, failures = state.sensors.screen.screen(blocks, self.profile)
            state.logbook.add(segment, screened)
            state.sensors.report(failures, blocks, flight, state.alerts, self.profile)
            if chart := self.profile.power_assurance.chart:
                state.chart.add(screened, chart)
            if flight.part:  # from here on, time counts from the flight's first log
                screened = replace(screened, seconds=screened.seconds + flight.offset_s)
            state.timings.add(screened)
            state.points.add(segment, screened, flight)
            state.training.add(segment, screened, state.logbook)
            if segment.is_reading:
                note_plain_slips(segment, screened, flight, self.profile)
            if self._trends and segment.is_reading:
                ReadingWatch(self._trends, state.logbook.flight_number).take(screened, segment.header.units)
            elif self._trends:
                self._trends.update(screened, blocks.known)
        state.exceedances.report(segment.exceedances, state.logbook, state.alerts)
        if segment.ends_flight:
            self._end_flight(segment)

    def _begin_flight(self, first: Segment) -> None:
        state, screen = self._state, self._state.sensors.screen
        if first.began:
            self.catch_up(first.began)
        unread = [signal for signal in screen.signals if first.header.could_be(signal)] if first.header.unread else []
        screen.begin_flight(first.header.signals, first.flight_start, self.profile, unread)
        flight = state.logbook.next_flight(first, screen.engines, state.training.among(screen.engines))
        if self._trends and not flight.part:
            self._trends.finish_deferred()
        state.logbook.begin_flight(flight, first)
        state.timings.begin_flight()
        state.points.begin_flight(flight)
        if self._trends and not first.is_reading:  # a `ReadingWatch` begins that
            self._trends.begin_flight()

    def _end_flight(self, last: Segment) -> None:
        state = self._state
        state.logbook.end_flight()
        state.points.end_flight(last, state.logbook)
        if self._trends:
            self._trends.end_flight()
        state.training.end_flight(last, state.logbook)
        state.timings.end_flight(last.timings, state.logbook, state.alerts, self.profile)
        if self.profile.power_assurance.chart:
            state.chart.end_flight(last, state.logbook.latest, state.alerts, self.profile)
        state.sensors.end_flight(last.header.signals, state.logbook.hours, state.alerts)
        if last.ends_log:
            state.exceedances.end_log(last, state.logbook)
        if baseline := self.view.baseline:
            self._learn_newcomers(baseline.maps.sensors.engines)

    def _learn_newcomers(self, known: Collection[int]) -> None:
        """An engine that the baseline has no place for learns its own, unasked, while its siblings stay watched."""
        training = self._state.training
        if not training.underway:
            training.begin_for_newcomers(known, self._state.logbook)
        elif training.is_for_newcomers(known) and self.training_flights():
            self.learn_alone()


def learn_together(
    monitors: Mapping[str, Monitor], segments: Mapping[str, Iterable[Segment]], profile: Profile
) -> dict[str, Iterator[Segment]]:
    """Give new monitors their first baselines, pooled. Returns the segments that each aircraft has yet to watch."""
    rest, outcomes = learn_pool(monitors, segments, profile)
    for aircraft, outcome in outcomes.items():
        monitors[aircraft].adopt(outcome.baseline, outcome.slips)
    return rest


def learn_pool(
    monitors: Mapping[str, Monitor], segments: Mapping[str, Iterable[Segment]], profile: Profile, mapper: Mapper = map
) -> tuple[dict[str, Iterator[Segment]], dict[str, TrainingOutcome]]:
    """As `learn_together`, but the outcomes are returned, for the caller to have each adopted where it is watched."""
    rest = {aircraft: monitor.gather(segments[aircraft]) for aircraft, monitor in monitors.items()}
    due = {aircraft: monitor.training_flights() for aircraft, monitor in monitors.items()}
    return rest, learn_baselines(due, profile, mapper)
