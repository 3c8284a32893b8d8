"""One engine's whole file, by serial number and dates. It comes from the record, and leaves out nothing taken back."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from importlib.metadata import version
from typing import NamedTuple

from sqlalchemy import func, select

from turbotrend.core.channels import Role, Signal
from turbotrend.core.errors import InputError
from turbotrend.core.findings import Kind
from turbotrend.core.gauge import Gauge
from turbotrend.core.log import Source
from turbotrend.core.mechanical import CHIPS, Sample
from turbotrend.core.profile import Profile
from turbotrend.core.wording import capital
from turbotrend.fleet.cache import ranking
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import (
    StoredAlert,
    StoredCorrection,
    StoredEvent,
    StoredFlight,
    StoredLog,
    StoredReading,
    StoredSample,
)
from turbotrend.fleet.records.cases import find_cases
from turbotrend.fleet.records.inputs import When, read_period
from turbotrend.fleet.records.installations import installations_of
from turbotrend.fleet.records.readings import AIRCRAFT, typed_readings, undated_readings
from turbotrend.fleet.records.samples import find_samples
from turbotrend.fleet.results import (
    AuditedLog,
    AuditedSample,
    AuditedStint,
    AuditFile,
    Case,
    Installation,
    TypedReading,
)


class Period(NamedTuple):
    """A span of time that includes both its ends."""

    first: datetime
    last: datetime

    def meets(self, start: datetime, end: datetime | None = None) -> bool:
        return start <= self.last and (end or start) >= self.first

    def shared_with(self, other: "Period") -> "Period":
        return Period(max(self.first, other.first), min(self.last, other.last))


def audit_file(store: Store, serial: str, since: When | None, until: When | None, today: datetime) -> AuditFile:
    start, end = read_period(since, until)
    asked = Period(start or datetime.min, end or datetime.max)
    if asked.first > asked.last:
        raise InputError(f"the dates are the wrong way round: {since} is after {until}")
    stays = installations_of(store, serial)
    latest = stays[-1]
    sources = next((line.engine.sources for line in ranking.ranked(store, today, latest.aircraft)), {})
    return AuditFile(
        serial=latest.serial or serial,
        since=start,
        until=end,
        made=today,
        version=version("turbotrend"),
        analysis=store.setting("analysed_by") or "",
        profile=store.profile_of(latest.aircraft).name,
        limits=list(_limits(store.profile_of(latest.aircraft), latest.position, sources)),
        stints=[_stint(store, stay, asked) for stay in stays if asked.meets(*_period_of(stay))],
        notes=store.notes(),
    )


def _period_of(stay: Installation) -> Period:
    """The instant of a change belongs to the next engine."""
    return Period(stay.since or datetime.min, stay.until - datetime.resolution if stay.until else datetime.max)


def _stint(store: Store, stay: Installation, asked: Period) -> AuditedStint:
    period = asked.shared_with(_period_of(stay))
    flights = store.session.execute(
        select(StoredFlight.time, StoredFlight.log, (StoredFlight.runs == b"").label("is_reading"))
        .where(StoredFlight.aircraft == stay.aircraft, StoredFlight.has_engine(stay.position))
        .order_by(StoredFlight.number)
    ).all()
    flown = [flight for flight in flights if period.meets(flight.time)]
    used, typed = {flight.log for flight in flown}, {flight.log for flight in flown if flight.is_reading}
    readings = _readings(store, stay, period)
    used |= {each.log for each in readings} | {made.log for each in readings for made in each.corrections if made.log}
    stored = store.session.scalars(
        select(StoredLog).where((StoredLog.aircraft == stay.aircraft) | StoredLog.id.in_(used))
    )
    logs = [log for log in stored if log.id in used or (log.removed and period.meets(log.start or log.added, log.end))]
    logs.sort(key=lambda log: (log.start or log.added, log.id))
    for log in (log for log in logs if not log.start and (log.id in typed or log.removed)):
        readings += undated_readings(store, log, stay.position)
    cases = find_cases(store, StoredAlert.aircraft == stay.aircraft, StoredAlert.position == stay.position)
    times = [flight.time for flight in flights]
    return AuditedStint(
        installation=stay,
        flights=len(flown),
        logs=[AuditedLog(log, log.original.rpartition("/")[2]) for log in logs],
        readings=readings,
        samples=list(_samples(store, stay, period)),
        cases=[case for case in cases if _belongs(case, times, stay, period)],
        events=_events(store, stay, asked),
    )


def _readings(store: Store, stay: Installation, period: Period) -> list[TypedReading]:
    """An engine's readings, with those that were removed or that a correction has given to another aircraft."""
    moved = select(StoredCorrection.reading).where(StoredCorrection.column == AIRCRAFT)
    moved = moved.where(func.json_extract(StoredCorrection.old, "$") == stay.aircraft)
    own = (StoredReading.aircraft == stay.aircraft) | StoredReading.id.in_(moved)
    return list(typed_readings(store, own, StoredReading.time.between(*period), position=stay.position))


def _samples(store: Store, stay: Installation, period: Period) -> Iterator[AuditedSample]:
    own = StoredSample.aircraft == stay.aircraft, StoredSample.position == stay.position
    for row, sample in find_samples(store, *own, StoredSample.time.between(*period)):
        values = {source.header: _as_written(sample, name) for name, source in sample.sources.items()}
        yield AuditedSample(row.time, values, row.given_as, row.added, row.removed)


def _as_written(sample: Sample, measure: str) -> str:
    if measure == CHIPS:
        return sample.debris
    figure = Gauge.showing(sample.sources[measure]).say_exactly(sample.values[measure])
    return f"<{figure}" if measure in sample.below else figure


def _belongs(case: Case, flight_times: list[datetime], stay: Installation, period: Period) -> bool:
    """Whether it was raised on this engine, and stood at some time in the period. An undated one may have."""
    alert = case.alert
    raised = alert.raised.time or (None if case.flight is None else flight_times[case.flight])
    if raised is None:
        return True
    if alert.ended:
        lasted_until = alert.ended.time or datetime.max
    elif alert.kind is Kind.EXCEEDANCE and not case.active and case.decision:
        lasted_until = max(raised, case.decision.time)
    else:
        lasted_until = datetime.max
    return _period_of(stay).meets(raised) and period.meets(raised, lasted_until)


def _events(store: Store, stay: Installation, asked: Period) -> list[StoredEvent]:
    """The events of an installation, with the change that took the engine out."""
    period = asked.shared_with(Period(stay.since or datetime.min, stay.until or datetime.max))
    own = (
        each
        for each in store.all_events(StoredEvent.aircraft == stay.aircraft)
        if each.position in (stay.position, None)
    )
    return [event for event in own if period.meets(event.time or datetime.min)]


def _limits(profile: Profile, position: int, sources: Mapping[Signal, Source]) -> Iterator[str]:
    """A profile's limits in sentences, in the units of the engine's logs."""

    def gauge(channel: str) -> Gauge:
        return Gauge.of(channel, position, sources, profile)

    for limit in profile.limits.values():
        channel = profile.channels[limit.channel]
        for upper in limit.bounds(channel):
            yield f"{capital(limit.describe(channel, upper, gauge(limit.channel)))}: {limit.status}."
    note, investigate = (
        gauge("tgt").say_size(each) for each in (profile.power_assurance.note, profile.power_assurance.investigate)
    )
    yield f"Power assurance: note gas temperature at {note} over its baseline, and investigate at {investigate}."
    if profile.power_assurance.chart:
        yield "The maker's chart: a power check that fails it is immediate."
    for name in dict.fromkeys(signal.channel for signal in sources):
        if profile.channels[name].role is Role.RESPONSE:
            size = profile.size(name)
            action, immediate = (
                f"{each:g} %" if size.percent else gauge(name).say_size(each) for each in (size.action, size.immediate)
            )
            yield f"A drift of {profile.channels[name].label}: action at {action}, and immediate at {immediate}."
