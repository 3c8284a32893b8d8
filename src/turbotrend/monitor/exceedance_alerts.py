"""Alerts for limits that were passed, and each engine's usage."""

from dataclasses import dataclass, field

from turbotrend.core.findings import Alert, Kind
from turbotrend.expert.exceedances.watch import Exceedance, Usage
from turbotrend.monitor.alerts import AlertBook, AlertId
from turbotrend.monitor.digest import Segment
from turbotrend.monitor.logbook import Logbook

CHECK = "Look this exceedance up in the maintenance manual, and do what it prescribes."


@dataclass
class ExceedanceRecord:
    alerts: list[list[AlertId]] = field(default_factory=list)  # for each of this log's exceedances, one an engine
    unchecked_limits: list[str] = field(default_factory=list)  # in the latest log
    usage: dict[int, Usage] = field(default_factory=dict)  # by engine, over all the finished logs

    def report(self, exceedances: list[Exceedance], logbook: Logbook, book: AlertBook) -> None:
        """`exceedances` are all of this log's so far: the new ones are raised, and the others brought up to date."""
        for exceedance in exceedances[len(self.alerts) :]:
            engines = logbook.latest.engines_served_by(exceedance.signal)
            self.alerts.append([book.add(_new_alert(exceedance, engine, logbook)) for engine in engines])
        for exceedance, alert_ids in zip(exceedances, self.alerts, strict=False):
            for alert in (book[alert_id] for alert_id in alert_ids):
                alert.summary, alert.status = exceedance.summary, exceedance.status
                alert.peak, alert.duration_s = exceedance.peak, exceedance.duration_s

    def end_log(self, last: Segment, logbook: Logbook) -> None:
        self.alerts = []
        if not logbook.is_spot_check(last):
            self.unchecked_limits = last.unchecked_limits
        for engine, usage in last.usage.items():
            self.usage[engine] = self.usage[engine] + usage if engine in self.usage else usage


def _new_alert(exceedance: Exceedance, engine: int, logbook: Logbook) -> Alert:
    raised, onset = logbook.moment(engine, exceedance.raised_s), logbook.moment(engine, exceedance.onset_s)
    signal = exceedance.signal
    is_shared_light = not exceedance.unit and len(logbook.latest.engines_served_by(signal)) > 1
    caveats = ["The log doesn't say which engine's light it was, so it counts for each."] * is_shared_light
    return Alert(engine, Kind.EXCEEDANCE, [signal.channel], raised, onset, "", checks=[CHECK], caveats=caveats)
