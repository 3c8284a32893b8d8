"""Which alerts had been passed on, when a journal that does not name them is gone over again.

Release 0.1.0 wrote only that the first waiting alert was delivered. Sensor alerts and exceedances are raised again just
as they were then. But today's detector may raise a trend sooner, later or not at all, and wear had no alerts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from turbotrend.core.findings import Alert, Kind


@dataclass
class UnnamedReceipts:
    """One outlet's. An alert is sent unless something shows that it was before: a repeat is safer than a loss."""

    unmatched: list[int] = field(default_factory=list)  # the flight of each trend that only the old detector raised
    _passed_over: list[Alert] = field(default_factory=list)

    def step_begins(self, waiting: Sequence[Alert]) -> None:
        """A trend that is still waiting now was probably not raised so soon by the old detector."""
        self._passed_over = [alert for alert in waiting if alert.kind is Kind.TREND]

    def match_receipt(self, waiting: Sequence[Alert], flight: int) -> int | None:
        """The place of the alert that the next receipt is for, if that is waiting."""
        places = [place for place, alert in enumerate(waiting) if alert.kind is not Kind.WEAR]
        if not places:
            self.unmatched.append(flight)
        return min(places, key=lambda place: waiting[place] in self._passed_over, default=None)

    def was_delivered_earlier(self, alert: Alert, flight: int) -> bool:
        """Whether an alert that has just been raised is one that the old detector raised sooner in the same flight."""
        if alert.kind is Kind.TREND and flight in self.unmatched:
            self.unmatched.remove(flight)
            return True
        return False
