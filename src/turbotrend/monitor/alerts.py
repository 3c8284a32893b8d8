"""The alert book: every alert that one aircraft's monitor has raised."""

from dataclasses import dataclass, field

from turbotrend.core.findings import Alert, Kind, Moment

AlertId = int  # counts from 0 in the order raised, and is never changed or used again


@dataclass
class AlertBook:
    by_id: dict[AlertId, Alert] = field(default_factory=dict)  # in the order raised
    next_id: AlertId = 0

    def __getitem__(self, alert_id: AlertId) -> Alert:
        return self.by_id[alert_id]

    def add(self, alert: Alert) -> AlertId:
        alert_id = self.next_id
        self.by_id[alert_id] = alert
        self.next_id += 1
        return alert_id

    def revise(self, alert_id: AlertId, alert: Alert) -> None:
        """More is known of it now."""
        assert alert.raised == self.by_id[alert_id].raised, "when an alert was raised never changes"
        self.by_id[alert_id] = alert

    def end(self, alert_id: AlertId, moment: Moment) -> None:
        self.by_id[alert_id].ended = moment

    def since(self, first: AlertId) -> list[Alert]:
        return [self.by_id[alert_id] for alert_id in range(first, self.next_id)]

    def open_faults(self, engine: int) -> list[AlertId]:
        """An engine's alerts that go on against its baseline. An exceedance is an event, and is not among them."""
        return [
            alert_id
            for alert_id, alert in self.by_id.items()
            if alert.engine == engine and alert.kind is not Kind.EXCEEDANCE and not (alert.ended or alert.mechanical)
        ]
