"""Which alert on record each of a monitor's alerts is. A monitor that is run again may raise it at another time."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from turbotrend.core.findings import Alert, Kind, Moment
from turbotrend.fleet.db.tables import StoredAlert
from turbotrend.ingest.sources.files import natural_order


@dataclass(eq=False)
class RecordedAlert:
    """An alert on record, and what the analysis makes of it.

    The analysis has one alert for it as a rule. A newer one may have none, or several that follow each other.
    """

    row: StoredAlert
    alert: Alert  # as people were told it
    found: list[Alert]  # what the analysis last gave for it, in order
    seen_until: Moment  # its end, or else that of the last flight in which the analysis had it going on
    ids: list[int] = field(default_factory=list)  # of the monitor's alerts that are now this one

    @property
    def is_held(self) -> bool:
        """Whether it stays open although a newer analysis does not have it going on."""
        return self.row.held_since is not None and self.alert.ended is None


def match(records: list[RecordedAlert], alerts: Mapping[int, Alert], now: Moment, new_analysis: bool) -> list[int]:
    """Gives each record its `ids` among a monitor's `alerts`, and returns those of the alerts that are new."""
    unchanged = defaultdict(list)
    for record in records:
        record.ids = []
        for alert in record.found:
            unchanged[identity(alert)].append((record, alert))
    others, new = [], []
    for number, alert in alerts.items():
        twins = unchanged[identity(alert)]
        twins.sort(key=lambda twin: not _share_a_channel(twin[1], alert))
        # One that a newer analysis no longer ends may have run on into a later alert, which is still open.
        if twins and not (new_analysis and twins[0][1].ended and not alert.ended):
            twins.pop(0)[0].ids.append(number)
        else:
            others.append(number)
    for number in others:
        alert = alerts[number]
        free = (each for each in records if _can_take(each, alert, alerts, new_analysis))
        if fitting := [each for each in free if _is_same_episode(each, alert, now)]:
            best = min(fitting, key=lambda each: _misfit(each, alert))
            best.ids = sorted([*best.ids, number])
        else:
            new.append(number)
    return new


def moment_key(moment: Moment) -> tuple[datetime, list[str | int], float]:
    """A key by which moments sort in time. Undated logs go by their names."""
    return (moment.time, [], 0.0) if moment.time else (datetime.min, natural_order(moment.log), moment.seconds)


def overlaps(record: RecordedAlert, alert: Alert, now: Moment) -> bool:
    """Whether two alerts overlap in time, on whichever engines they are."""
    old = record.alert
    if alert.kind is Kind.EXCEEDANCE:
        apart_s = seconds_between(old.onset, alert.onset)
        return apart_s is not None and -(alert.duration_s or 0) <= apart_s <= (old.duration_s or 0)
    # A held alert lasts to this day, but a later one in which a channel moves the other way is another fault.
    is_contrary = any(shift * alert.shifts.get(channel, 0.0) < 0 for channel, shift in old.shifts.items())
    until = now if record.is_held and not is_contrary else record.seen_until
    return moment_key(old.onset) <= moment_key(alert.ended or now) and moment_key(alert.onset) <= moment_key(until)


def seconds_between(first: Moment, second: Moment) -> float | None:
    """The time from one moment to another; None between two undated logs."""
    if first.time and second.time:
        return (second.time - first.time).total_seconds()
    return second.seconds - first.seconds if first.log == second.log else None


def identity(alert: Alert) -> tuple[Any, ...]:
    """What tells an alert from the others of one monitor, however it has grown."""
    channels = () if alert.kind is Kind.TREND else tuple(alert.channels)
    if alert.mechanical:  # one row of a sheet may raise several
        channels = (alert.channels[0],)
    return alert.engine, alert.kind, alert.raised.log, alert.raised.time, alert.raised.seconds, channels


def _share_a_channel(one: Alert, other: Alert) -> bool:
    return not {*one.channels, *one.shifts}.isdisjoint({*other.channels, *other.shifts})


def _can_take(record: RecordedAlert, alert: Alert, alerts: Mapping[int, Alert], new_analysis: bool) -> bool:
    """Whether a record can stand for one more alert.

    Only a newer analysis cuts an episode in pieces, and two alerts that are open at once are two faults.
    """
    if not record.ids:
        return True
    if not (new_analysis or record.is_held or len(record.found) > 1):
        return False
    return all(_ends_before(alerts[own], alert) or _ends_before(alert, alerts[own]) for own in record.ids)


def _ends_before(first: Alert, second: Alert) -> bool:
    return first.ended is not None and moment_key(first.ended) <= moment_key(second.raised)


def _is_same_episode(record: RecordedAlert, alert: Alert, now: Moment) -> bool:
    old = record.alert
    alike = (old.engine, old.kind) == (alert.engine, alert.kind) and _share_a_channel(old, alert)
    return alike and overlaps(record, alert, now)


def _misfit(record: RecordedAlert, alert: Alert) -> tuple[bool, ...]:
    """A key by which the record that fits an alert best sorts first: an open alert stays with an open one."""
    return record.row.withdrawn, (record.alert.ended is None) != (alert.ended is None), bool(record.ids)
