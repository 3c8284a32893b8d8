"""When a held alert ends: one that is open on record, though a newer analysis does not have it going on.

That analysis may be blind to the fault, so its silence ends nothing. Only work on the engine does, or the engine's own
readings coming back.
"""

from turbotrend.core.findings import Alert, Kind, Moment
from turbotrend.fleet.cache.assessment import Assessment
from turbotrend.fleet.records.matching import RecordedAlert, moment_key
from turbotrend.fleet.records.work import work_on
from turbotrend.monitor.logbook import Deviation

SOUND_FLIGHTS = 3  # in a row
REMAINING_SHARE = 0.5  # of a trend's shift, below which a flight counts as sound
SENSOR_SIGMAS = 3.0  # within which a sensor reads right again


def end_by_work(assessed: Assessment, record: RecordedAlert) -> Moment | None:
    """Where a new baseline or a repair ends a held alert, if either does.

    A repair that the older analysis knew of does not count: had it cured the fault, the alert would have ended then.
    """
    position, raised = record.row.position, assessed.flights.times[assessed.raised_in(record)]
    held_since = record.row.held_since
    assert held_since
    work = [each.entry for each in work_on(assessed.store, assessed.aircraft, assessed.installations)]
    times = [each.takes_effect for each in work if each.kind.starts_baseline and each.position in (position, None)]
    times += [e.time for e in assessed.events_of(position) if e.time and e.kind.repairs and e.recorded > held_since]
    if record.alert.kind is Kind.EXCEEDANCE or not (later := [time for time in times if time > raised]):
        return None
    numbers = assessed.flights.numbers(position)
    return assessed.monitor.logbook[numbers[max(assessed.flights.flown_by(min(later), numbers) - 1, 0)]].end(position)


def end_by_flights(assessed: Assessment, record: RecordedAlert) -> Moment | None:
    """The end of the latest flights, if they all came after the upgrade and all read as the baseline does."""
    alert, position = record.alert, record.row.position
    flights = [assessed.monitor.logbook[number] for number in assessed.flights.numbers(position)[-SOUND_FLIGHTS:]]
    if alert.kind is Kind.EXCEEDANCE or moment_key(flights[0].end(position)) <= moment_key(record.seen_until):
        return None
    is_sound = all(_reads_right(alert, flight.engines[position].deviations) for flight in flights)
    return flights[-1].end(position) if is_sound else None


def _reads_right(alert: Alert, deviations: dict[str, Deviation]) -> bool:
    """Whether a flight shows no sign of an alert.

    A channel that was not checked is no such proof. Bleed can hide a shift from the baseline, so the difference from
    the siblings must be small too.
    """
    if not deviations.keys() >= {*alert.channels, *alert.shifts}:
        return False
    if alert.kind is Kind.SENSOR or not alert.shifts:
        return all(abs(deviations[name].value) < SENSOR_SIGMAS * deviations[name].sigma for name in alert.channels)
    return all(
        value * shift < REMAINING_SHARE * shift**2
        for name, shift in alert.shifts.items()
        for value in (deviations[name].value, deviations[name].from_siblings)
        if value is not None
    )
