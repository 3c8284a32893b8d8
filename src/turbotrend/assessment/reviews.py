"""What people have made of the alerts, as the plain data that a store hands in."""

from dataclasses import dataclass, replace
from datetime import datetime

from turbotrend.core.findings import Alert, Cause, Confirmation, Kind

MEND = "Mend what was found, and record the work. Even then, the alert stays open until later readings are sound."
PLAN = "Plan a wash or a repair of the worn part, and record it when it is done."


@dataclass(frozen=True)
class Dismissal:
    by: str
    time: datetime


@dataclass(frozen=True)
class AlertOnRecord:
    alert: Alert  # as people were told it
    number: int | None = None  # by which they know it; None where there is no store
    counts: bool = True  # towards its engine's status: it has not ended, and has not been dealt with
    awaits_review: bool = False
    is_held: bool = False  # it stays open, though a newer analysis does not have it going on
    confirmed: Confirmation | None = None
    dismissed: Dismissal | None = None
    goes_on: bool = False  # in the flights, though it is dismissed
    came_from: str | None = None  # the position, such as "AC07/2", that its engine was taken out of

    @property
    def as_reviewed(self) -> Alert:
        return as_confirmed(self.alert, self.confirmed)


def as_confirmed(alert: Alert, confirmation: Confirmation | None) -> Alert:
    """What a person found takes the place of our guess, and of the checks and doubts that went with it."""
    if confirmation is None:
        return alert
    checks = alert.checks if alert.kind is Kind.EXCEEDANCE else [PLAN if alert.kind is Kind.WEAR else MEND]
    caveats = alert.caveats if alert.kind is Kind.SENSOR else []
    return replace(
        alert, confirmed=confirmation, causes=[Cause(confirmation.cause, 1.0)], checks=checks, caveats=caveats
    )
