"""One aircraft's monitor, following a stream. Each flight is a log of its own, so seconds count from its first row."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from turbotrend.core.channels import Role, Signal
from turbotrend.core.findings import Alert, Kind, Status
from turbotrend.core.regime import Regime
from turbotrend.ingest.stream import Rows
from turbotrend.ingest.time.times import moment
from turbotrend.live.aircraft_model import AircraftModel
from turbotrend.live.decoder import Decoder, StreamHeader
from turbotrend.live.order import Order, Run
from turbotrend.monitor.digest import Header
from turbotrend.monitor.episodes import follow_inside
from turbotrend.monitor.explain import explain
from turbotrend.monitor.monitor import Monitor
from turbotrend.monitor.state import State

LOOK_S = 180.0  # between looks, in flight, at how far an open trend has grown
FULL_FLIGHTS = 20  # of older ones the logbook keeps only when they were, which is all that an onset needs


@dataclass
class Place:
    """How far a stream has been followed. With the monitor's state, this is all that a restart needs."""

    order: Order = field(default_factory=Order)
    columns: StreamHeader | None = None
    flights: int = 0
    statuses: dict[int, Status] = field(default_factory=dict)  # the gravest yet told of each open alert


class Follower:
    """The same calls give the same alerts, so a journal of the calls can stand in for a saved state."""

    def __init__(self, model: AircraftModel, state: State, place: Place) -> None:
        self.model, self.place, self.state = model, place, state
        self.counts: Counter[str] = Counter()
        self.notices: list[str] = []
        self.graver: list[Alert] = []  # open alerts whose status has risen
        self.latest: Run | None = None
        self._monitor = Monitor(model.profile, state=state)
        self._header: Header | None = None
        self._reviewed = ""
        self._next_look_s = 0.0

    def saved_monitor(self) -> str:
        return self._monitor.state.to_json()

    def use(self, columns: StreamHeader) -> list[Alert]:
        """The rows that come next have these columns."""
        raised = self.release()
        self.place.columns, self._header = columns, None
        assert self.state.baseline
        layout = self.state.baseline.maps.layout
        needed = (*(Signal("ng", engine) for engine in layout.engines), *layout.signals, *layout.air)
        if lacking := [self._label(signal) for signal in needed if signal not in columns.signals]:
            self.notices.append(f"The stream lacks what the baseline was learned with: {', '.join(lacking)}.")
        return raised

    def take(self, rows: Rows) -> list[Alert]:
        return self._watch(self.place.order.take(rows, self.counts))

    def release(self) -> list[Alert]:
        return self._watch(self.place.order.release())

    def end(self) -> list[Alert]:
        """Say what the flight's end would. Unless that raises an alert it stays open, as more may yet come."""
        raised = self.release()
        if not self.place.order.ended:
            trial = Monitor(self.model.profile, state=State.from_json(self.saved_monitor()))
            if trial.end_log():
                return raised + self._end_flight()
            self._review(trial.state)
        return raised

    def open_alerts(self, state: State | None = None) -> dict[int, Alert]:
        """As they now stand, by their places among the monitor's. An exceedance counts until its flight is over."""
        state = state or self.state
        flight = state.logbook[-1].log
        alerts = {
            place: alert
            for place, alert in enumerate(state.alerts)
            if alert.ended is None and (alert.kind is not Kind.EXCEEDANCE or alert.raised.log == flight)
        }
        for episode in map(replace, state.episodes):  # copies, since a look must not change what the monitor says
            if episode.alert in alerts:
                if state.detector and state.in_flight:
                    follow_inside(episode, state.detector)
                alerts[episode.alert] = explain(alerts[episode.alert], episode, state, self.model.profile)
        return alerts

    def _watch(self, runs: list[Run]) -> list[Alert]:
        raised: list[Alert] = []
        for run in runs:
            if run.begins_flight:
                raised += self._end_flight()
                self.place.order.ended, self._header, self._next_look_s = False, None, LOOK_S
                self.place.flights += 1
            self._header = self._header or self._header_of(run)
            seconds = (run.times - run.first).round(6)  # as a file's reader does
            found = self._monitor.feed_table(self._header, seconds, run.values)
            raised += sorted(found, key=lambda alert: (alert.raised.seconds, alert.kind, alert.engine, alert.channels))
            self.counts["watched"] += len(seconds)
            self.latest = run
            if found or self.state.exceedances:
                self._note_statuses({p: self.state.alerts[p] for own in self.state.exceedances for p in own})
                first = len(self.state.alerts) - len(found)
                self.place.statuses |= {place: alert.status for place, alert in enumerate(found, start=first)}
            if self.place.statuses and seconds[-1] >= self._next_look_s:
                self._next_look_s = seconds[-1] + LOOK_S
                self._note_statuses(self.open_alerts())
        return raised

    def _header_of(self, run: Run) -> Header:
        assert self.place.columns
        start = moment(run.first) if run.dated else None
        name = f"{start:%Y%m%d_%H%M}" if start else f"flight {self.place.flights}"
        return Header(name, start, self.place.columns.signals, self.place.columns.sources)

    def _end_flight(self) -> list[Alert]:
        raised = self._monitor.end_log()
        self.place.order.ended = True
        if self.place.flights:
            self._review(self.state)
        self.place.statuses = {
            place: status
            for place, status in self.place.statuses.items()
            if (alert := self.state.alerts[place]).kind is not Kind.EXCEEDANCE and alert.ended is None
        }
        for flight in self.state.logbook[-FULL_FLIGHTS - 5 : -FULL_FLIGHTS]:
            for own in flight.engines.values():
                own.regimes, own.deviations = [], {}
        return raised

    def _review(self, state: State) -> None:
        """At a flight's end: which alerts have grown, and which engines it could not check."""
        self._note_statuses(self.open_alerts(state))
        flight = state.logbook[-1]
        if flight.log != self._reviewed:
            self._reviewed = flight.log
            self.notices += [
                f"{self.model.aircraft}/{position} was not checked for trends in {flight.log}: it had no usable data "
                "in conditions like those that were learned."
                for position, own in flight.engines.items()
                if not own.deviations and any(not Regime.OFF <= regime <= Regime.IDLE for regime, _ in own.regimes)
            ]

    def _note_statuses(self, alerts: dict[int, Alert]) -> None:
        for place, alert in alerts.items():
            if alert.status.rank > self.place.statuses.setdefault(place, alert.status).rank:
                self.place.statuses[place] = alert.status
                self.graver.append(replace(alert))

    def _label(self, signal: Signal) -> str:
        label = self.model.profile.channels[signal.channel].label
        return label if signal.engine is None else f"{label} of engine {signal.engine}"


def load_kernels(model: AircraftModel) -> None:
    """Put a spare monitor through a faulty flight, so that neither the first row nor the first alert has to wait."""
    flight, monitor = model.flight, Monitor(model.profile, state=model.state())
    header = Header("", None, flight.signals, (None,) * len(flight.signals))
    values = np.ascontiguousarray(flight.values[:400].T)
    for row, signal in enumerate(flight.signals):
        if signal.engine == flight.engines[0] and model.profile.channels[signal.channel].role is Role.RESPONSE:
            values[row, values.shape[1] // 2 :] *= 1.1
    for rows in np.split(np.arange(values.shape[1]), [1, 2, 3]):
        if len(rows):
            monitor.feed_table(header, flight.seconds[rows] - flight.seconds[0], values.take(rows, axis=1))
    monitor.end_log()
    message = '{"time": "2026-01-01 12:00:00", "E1 ng (%)": 90, "E1 tgt (degC)": 700}'
    list(Decoder(model, None, lambda line: None, lambda text: None).decode([message]))
