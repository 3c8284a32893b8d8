"""One aircraft's monitor, following a stream. Each flight is a log of its own, so seconds count from its first row."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np

from turbotrend.assessment.standing import open_alerts
from turbotrend.baseline.blocks import BLOCK_S
from turbotrend.core.channels import Role, Signal
from turbotrend.core.findings import Alert, Kind, Status, worst
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.core.profile import Profile
from turbotrend.ingest.stream import Rows
from turbotrend.ingest.time.times import EPOCH, moment
from turbotrend.live.aircraft_model import AircraftModel
from turbotrend.live.decoder import Decoder, StreamHeader
from turbotrend.live.gaps import LostRows, cut_short
from turbotrend.live.history import WatchedFlight
from turbotrend.live.order import RowRun, StreamOrder
from turbotrend.monitor.alerts import AlertId
from turbotrend.monitor.digest import LogHeader
from turbotrend.monitor.monitor import Monitor
from turbotrend.monitor.view import MonitorView

STATUS_CHECK_S = 180.0  # in flight, open alerts are given their status afresh this often
WARM_UP_BLOCKS = 400  # that `load_kernels` puts through a monitor
FULL_FLIGHTS = 20  # of older ones the logbook keeps only when they were, which is all that an onset needs
_LEARNING = "it is learning a new baseline."
_NO_DATA = "it had no usable data in conditions like those that were learned."


@dataclass
class StreamProgress:
    """How far a stream has been followed. With the monitor's state, this is all that a restart needs."""

    order: StreamOrder = field(default_factory=StreamOrder)
    columns: StreamHeader | None = None
    flights: int = 0
    statuses: dict[AlertId, Status] = field(default_factory=dict)  # the highest yet queued, of each open alert
    next_look_s: float = 0.0


class Follower:
    """The same calls give the same alerts, so a journal of the calls can stand in for a saved state."""

    def __init__(self, model: AircraftModel, monitor: Monitor, progress: StreamProgress) -> None:
        self.model, self.monitor, self.progress = model, monitor, progress
        self.counts: Counter[str] = Counter()
        self.notices: list[str] = []
        self.escalated: list[Alert] = []  # open alerts whose status has risen
        self.latest: RowRun | None = None
        self._header: LogHeader | None = None
        self._last_log_noted = ""
        self.gaps = LostRows()
        self.blank = 0  # watched rows with no reading of an engine
        if not progress.order.history.flights:
            progress.order.recall(_dated_flights(monitor.view))
        if progress.columns:
            progress.order.marked = _identifying_signals(progress.columns.signals)

    def use(self, columns: StreamHeader) -> None:
        """The rows that come next have these columns. Call `release` first."""
        self.progress.columns, self._header = columns, None
        self.progress.order.marked = _identifying_signals(columns.signals)
        baseline = self.monitor.view.baseline
        assert baseline
        sensors = baseline.maps.sensors
        needed = (*(Signal("ng", engine) for engine in sensors.engines), *sensors.signals, *sensors.air)
        if lacking := [self._label(signal) for signal in needed if signal not in columns.signals]:
            self.notices.append(f"The stream lacks what the baseline was learned with: {', '.join(lacking)}.")

    def take(self, rows: Rows) -> list[Alert]:
        return self._watch(self.progress.order.take(rows, self.counts))

    def release(self) -> list[Alert]:
        return self._watch(self.progress.order.release(self.counts))

    def end(self) -> list[Alert]:
        """Say what the flight's end would. Unless that raises an alert it stays open, as more may yet come."""
        raised = self.release()
        if not self.progress.order.ended:
            trial = self.monitor.copy()
            if trial.end_log():
                return raised + self._end_flight()
            self._note_flight_end(trial.view)
        return raised

    def schedule(self, log: Sequence[Maintenance]) -> None:
        """Take the aircraft's maintenance log. It is too late for the entries from before the latest flight."""
        starts = [flight.start for flight in self.monitor.view.flights]
        earliest = starts[0] or datetime.min  # a flight from before the first had a clock that was reset
        began = next(start for start in reversed(starts) if not start or start >= earliest) or datetime.min
        self.monitor.schedule(entry for entry in log if entry.takes_effect > began)
        if past := sum(entry.kind.changes_engine and entry.takes_effect <= began for entry in log):
            self.notices.append(
                f"Entries of the maintenance log from before {began:%Y-%m-%d %H:%M}, which count only if they were "
                f"given by then: {past:,}."
            )

    def raised_on_restoring(self, from_training: Collection[AlertId]) -> list[Alert]:
        """The alerts that a monitor has raised on being restored, as it may from an earlier release's state."""
        known = {*self.progress.statuses, *from_training}
        found = {
            alert_id: alert
            for alert_id, alert in self.monitor.view.alerts.items()
            if alert_id not in known and alert.kind in (Kind.TREND, Kind.WEAR) and alert.ended is None
        }
        self._note_statuses(found)
        return list(found.values())

    def open_alerts(self) -> dict[AlertId, Alert]:
        return _open_alerts(self.monitor.view, self.model.profile)

    def _watch(self, runs: list[RowRun]) -> list[Alert]:
        raised: list[Alert] = []
        order = self.progress.order
        while order.jumps:
            self.notices += self.gaps.note(order.jumps.pop(0))
        for run in runs:
            if run.begins_flight:
                raised += self._end_flight()
                order.ended, self._header, self.progress.next_look_s = False, None, STATUS_CHECK_S
                self.progress.flights += 1
            self._header = self._header or self._header_of(run)
            seconds = (run.times - run.first).round(6)  # as a file's reader does
            found = self.monitor.feed_table(self._header, seconds, run.values)
            raised += sorted(found, key=lambda alert: (alert.raised.seconds, alert.kind, alert.engine, alert.channels))
            self.counts["watched"] += len(seconds)
            if math.isnan(run.values.item(order.marked[0], -1)):
                self.blank += int(np.isnan(run.values.take(order.marked, axis=0)).all(axis=0).sum())
            self.latest = run
            view = self.monitor.view
            if found or view.exceedances_in_log:
                self._note_statuses({alert_id: view.alerts[alert_id] for alert_id in view.exceedances_in_log})
                newest = zip(reversed(list(view.alerts)), reversed(found), strict=False)
                self.progress.statuses |= {alert_id: alert.status for alert_id, alert in newest}
            if self.progress.statuses and seconds[-1] >= self.progress.next_look_s:
                self.progress.next_look_s = seconds[-1] + STATUS_CHECK_S
                self._note_statuses(self.open_alerts())
        return raised

    def _with_final_status(self, raised: list[Alert]) -> list[Alert]:
        """The alerts that a flight's end has raised, each with the status that the verdict gives it.

        One raised in flight gets that at the next check of statuses, so as not to depend on how the rows were cut.
        """
        if not raised:
            return raised
        now, newest = self.open_alerts(), list(self.monitor.view.alerts)[-len(raised) :]
        final = {
            alert_id: replace(alert, status=worst([alert.status, now.get(alert_id, alert).status]))
            for alert_id, alert in zip(newest, raised, strict=True)
        }
        self.progress.statuses |= {alert_id: alert.status for alert_id, alert in final.items()}
        return list(final.values())

    def _header_of(self, run: RowRun) -> LogHeader:
        assert self.progress.columns
        start = moment(run.first) if run.dated else None
        name = f"{start:%Y%m%d_%H%M}" if start else f"flight {self.progress.flights}"
        if run.began_same_minute:
            name += f" ({run.began_same_minute + 1})"
        columns = self.progress.columns
        return LogHeader(name, start, columns.signals, columns.sources, columns.unread)

    def _end_flight(self) -> list[Alert]:
        raised = self._with_final_status(self.monitor.end_log())
        self.progress.order.ended = True
        if self.progress.flights:
            self._note_flight_end(self.monitor.view)
        self.progress.statuses = {
            alert_id: status
            for alert_id, status in self.progress.statuses.items()
            if (alert := self.monitor.view.alerts[alert_id]).kind is not Kind.EXCEEDANCE and alert.ended is None
        }
        self.monitor.thin_logbook(FULL_FLIGHTS)
        return raised

    def _note_flight_end(self, view: MonitorView) -> None:
        """At a flight's end: which alerts have grown, and which engines it could not check."""
        self._note_statuses(_open_alerts(view, self.model.profile))
        flight = view.latest_flight
        if flight.log != self._last_log_noted:
            self._last_log_noted = flight.log
            self.notices += cut_short(flight)
            self.notices += [
                f"{self.model.aircraft}/{position} was not checked for trends in {flight.log}: "
                + (_LEARNING if position in flight.learning else _NO_DATA)
                for position, entry in flight.engines.items()
                if not entry.deviations and entry.may_have_flown
            ]

    def _note_statuses(self, alerts: dict[AlertId, Alert]) -> None:
        for alert_id, alert in alerts.items():
            if alert.status.rank > self.progress.statuses.setdefault(alert_id, alert.status).rank:
                self.progress.statuses[alert_id] = alert.status
                self.escalated.append(replace(alert))

    def _label(self, signal: Signal) -> str:
        label = self.model.profile.channels[signal.channel].label
        return label if signal.engine is None else f"{label} of engine {signal.engine}"


def _identifying_signals(signals: Sequence[Signal]) -> list[int]:
    """The places of the signals by which a row is known again, in an order that does not depend on the columns'."""
    of_engines = sorted((signal.engine, signal.channel, place) for place, signal in enumerate(signals) if signal.engine)
    usual = [place for _, channel, place in of_engines if channel in ("ng", "tgt")]
    return usual or [place for _, _, place in of_engines] or [0]


def _dated_flights(view: MonitorView) -> list[WatchedFlight]:
    """The logbook gives a flight's end only to within a block."""
    starts = [((flight.log_start - EPOCH).total_seconds(), flight) for flight in view.flights if flight.log_start]
    return [WatchedFlight(start + flight.first_s, start + flight.last_s + BLOCK_S) for start, flight in starts]


def _open_alerts(view: MonitorView, profile: Profile) -> dict[AlertId, Alert]:
    """As they now stand. An exceedance counts until its flight is over."""
    return {
        alert_id: alert
        for alert_id, alert in open_alerts(view, profile).items()
        if alert.kind is not Kind.EXCEEDANCE or alert.raised.log == view.latest_flight.log
    }


def load_kernels(model: AircraftModel) -> None:
    """Put a spare monitor through a faulty flight and a wash, so that no row or alert has to wait later."""
    flight, monitor = model.flight, model.monitor()
    header = LogHeader("", None, flight.signals, (None,) * len(flight.signals))
    values = np.ascontiguousarray(flight.values[:WARM_UP_BLOCKS].T)
    for row, signal in enumerate(flight.signals):
        if signal.engine == flight.engines[0] and model.profile.channels[signal.channel].role is Role.RESPONSE:
            values[row, values.shape[1] // 2 :] *= 1.1
    for rows in np.split(np.arange(values.shape[1]), [1, 2, 3]):
        if len(rows):
            monitor.feed_table(header, flight.seconds[rows] - flight.seconds[0], values.take(rows, axis=1))
    monitor.end_log()
    _open_alerts(monitor.view, model.profile)
    monitor.maintain(Maintenance(EPOCH, "", None, EventKind.WASH, None, ""))
    message = '{"time": "2026-01-01 12:00:00", "E1 ng (%)": 90, "E1 tgt (degC)": 700}'
    list(Decoder.for_model(model, None, lambda line: None, lambda text: None).decode([message]))
