"""How an alert counts where there is no store, and so nobody to close it.

A trend ends when the flights show that it has. An exceedance is an event, which no later flight undoes, so the
maintenance log and its age stand in for a review.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from turbotrend.assessment.alerts import is_old_exceedance
from turbotrend.assessment.reviews import AlertOnRecord
from turbotrend.core.findings import Alert, Kind, Status
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.core.profile import Profile

LOOKED_AT = (EventKind.INSPECTION, EventKind.REPAIR, EventKind.MODULE_CHANGE)
_URGENCY = {Status.WATCH: "watching", Status.ACTION: "action", Status.IMMEDIATE: "immediate attention"}
MAKE_SURE = "Make sure that it was dealt with, and put that inspection in the maintenance log."


def unreviewed(
    alert: Alert, work: Sequence[Maintenance], last_flown: datetime | None, profile: Profile
) -> AlertOnRecord:
    """Other work than an engine change may have been for something else, so it settles no recent exceedance."""
    raised = alert.raised.time
    if alert.kind is not Kind.EXCEEDANCE or alert.of_chart or alert.ended or raised is None:
        return AlertOnRecord(alert, counts=alert.ended is None)
    since = [each for each in work if each.position in (alert.engine, None) and each.time > raised]
    is_old = is_old_exceedance(alert, last_flown, profile)
    for entry in sorted(since, key=lambda each: each.time):
        if entry.kind is EventKind.ENGINE_CHANGE or (is_old and entry.kind in LOOKED_AT):
            said = f"It no longer counts, after the {entry.kind.replace('_', ' ')} of {entry.time:%Y-%m-%d}."
            return AlertOnRecord(replace(alert, caveats=[said, *alert.caveats]), counts=False)
    if is_old:
        said = f"It called for {_URGENCY[alert.status]} then, but that was over {profile.stale_days:g} days ago."
        alert = replace(alert, status=Status.WATCH, checks=[MAKE_SURE, *alert.checks], caveats=[said, *alert.caveats])
    return AlertOnRecord(alert)
