"""What an engine's samples say: their series, their alerts, and the ones to ask about.

Samples are few, and any may be corrected, so they are all gone through afresh each time. No alert depends on a later
sample. The starts and run-downs that a recorder shows are the monitor's to watch; here they only join the series.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from turbotrend.assessment.sample_watch import FlightHours, Sampled, SampleWatch
from turbotrend.core.findings import Alert, Moment
from turbotrend.core.log import Source
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.core.mechanical import (
    CHIPS,
    ENGINE_HOURS,
    Debris,
    Sample,
)
from turbotrend.core.profile import Profile
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.mechanical.words import debris_in, tells_of_chips, tells_of_oil_change
from turbotrend.monitor.alerts import AlertBook

IDS_PER_ENGINE = 10**9  # an engine's alerts from samples are numbered from its position times this, past any monitor's


def with_noted_chips(samples: Sequence[Sample], work: Iterable[Maintenance], engines: Collection[int]) -> list[Sample]:
    """A remark or a note that tells of chips is a finding too, unless that engine has one that day.

    One that names no engine is of them all.
    """
    with_chips, source = list(samples), {CHIPS: Source("Remarks", "")}
    for note in (each for each in work if each.kind is EventKind.NOTE and tells_of_chips(each.words)):
        values = {CHIPS: float(debris_in(note.words) or Debris.CHIPS)}
        that_day = (each for each in with_chips if each.time.date() == note.time.date())
        known = {each.position for each in that_day if each.values.get(CHIPS, 0) >= Debris.CHIPS}
        for position in (each for each in engines if note.position in (each, None) and each not in known):
            with_chips.append(Sample(note.time, "remarks", values, source, [], note.words, note.aircraft, position))
    return with_chips


def examine_samples(
    position: int, samples: Sequence[Sample], work: Sequence[Maintenance], flown: FlightHours, profile: Profile
) -> Sampled:
    """`samples` and `work` are the aircraft's, in any order."""
    its_samples = sorted((each for each in samples if each.position == position), key=lambda each: each.time)
    if not its_samples:
        return Sampled()
    work = [each for each in work if each.position in (position, None)]
    oil_changes = sorted(each.time for each in work if tells_of_oil_change(each.words))
    book = AlertBook(next_id=position * IDS_PER_ENGINE)
    for of_one_engine, removed in _by_engine_fitted(its_samples, work):
        watch = SampleWatch(position, book, flown, oil_changes, profile)
        for sample in of_one_engine:
            watch.take(sample)
        for number in (number for number, alert in book.by_id.items() if removed and not alert.ended):
            book.end(
                number, Moment(book[number].raised.log, 0.0, of_one_engine[-1].values.get(ENGINE_HOURS, 0.0), removed)
            )
    alerts = {number: _with_flight_hours(alert, flown) for number, alert in book.by_id.items()}
    return replace(watch.result(), alerts=alerts, latest=its_samples[-1].time)


def _with_flight_hours(alert: Alert, flown: FlightHours) -> Alert:
    """With the hours of its moments counted as the flights' are, where there are any."""

    def placed(at: Moment) -> Moment:
        return replace(at, hours=flown.hours_at(at.time)) if flown.times and at.time else at

    return replace(
        alert, onset=placed(alert.onset), raised=placed(alert.raised), ended=alert.ended and placed(alert.ended)
    )


def _by_engine_fitted(
    samples: list[Sample], work: Sequence[Maintenance]
) -> Iterator[tuple[list[Sample], datetime | None]]:
    """The samples of each engine that has been at the position, and when it left. The last may have none yet."""
    changes = sorted(
        entry.takes_effect for entry in work if entry.kind in (EventKind.ENGINE_CHANGE, EventKind.MODULE_CHANGE)
    )
    serials = [aircraft_key(each.serial) for each in samples if each.serial]
    of_one_engine: list[Sample] = []
    fitted, serials_seen = None, 0
    for sample in samples:
        serials_seen += bool(sample.serial)
        # A serial number that the next sample takes back was a slip.
        is_slip = fitted is not None and serials[serials_seen : serials_seen + 1] == [fitted]
        serial = serials[serials_seen - 1] if sample.serial and not is_slip else fitted
        is_changed = bool(changes) and changes[0] <= sample.time
        if of_one_engine and (is_changed or (fitted and serial != fitted)):
            yield of_one_engine, changes[0] if is_changed else sample.time
            of_one_engine, serial = [], serial if sample.serial else None
        changes = [each for each in changes if each > sample.time]
        of_one_engine.append(sample)
        fitted = serial
    if changes:
        yield of_one_engine, changes[0]
    yield [] if changes else of_one_engine, None
