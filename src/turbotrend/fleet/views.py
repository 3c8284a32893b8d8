"""An engine's whole history, by position or by serial number, and any one of its flights."""

from datetime import datetime

from sqlalchemy import select

from turbotrend.assessment.results import Analysis, Engine
from turbotrend.core.saving import garbage_collection_paused
from turbotrend.fleet.cache import chain, ranking
from turbotrend.fleet.cache.assessment import Assessment
from turbotrend.fleet.cache.logbook import unpack
from turbotrend.fleet.cache.replay import BASELINE, StoredMonitor
from turbotrend.fleet.db.store import LARGEST_ID, NotFoundError, Store
from turbotrend.fleet.db.tables import LearnedBaseline, StoredAlert, StoredFlight, StoredLog, StoredReading
from turbotrend.fleet.records import cases
from turbotrend.fleet.records.alerts import on_record
from turbotrend.fleet.records.installations import installations, installations_at_position, installations_of, serial_at
from turbotrend.fleet.records.readings import rows_of, with_readings
from turbotrend.fleet.records.work import entry_of, work_on
from turbotrend.fleet.results import Case, EngineFile, PlacedEvent, QueriedReading, Stint
from turbotrend.ingest.sheets.table import as_log
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.digest import digest
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.traces import Trace, trace

OUTLOOK_HOURS = 100


def assess(store: Store, aircraft: str) -> Assessment:
    known = installations(store)
    monitor = StoredMonitor(store, aircraft, work_on(store, aircraft, known))
    due = monitor.next_due()  # its checkpoint is after the last log, so this only takes the work since
    assert not due
    return Assessment(store, monitor, known, on_record(store, aircraft))


@garbage_collection_paused()
def engine_file(store: Store, engine_id: str, today: datetime) -> EngineFile:
    aircraft, position = store.engine(engine_id)
    return _file(assess(store, aircraft), position, today)


def _file(assessed: Assessment, position: int, today: datetime) -> EngineFile:
    store, aircraft = assessed.store, assessed.aircraft
    engine = assessed.engine(position)
    engine = _as_of(today, assessed, engine)
    own = {c.id: c for c in cases.find_cases(store, StoredAlert.aircraft == aircraft, StoredAlert.position == position)}
    return EngineFile(
        engine=engine,
        serial=serial_at(assessed.installations, aircraft, position),
        stale=engine.stale,
        cases=[own[record.row.id] for record in assessed.listed(position)],
        withdrawn=[case for case in own.values() if case.flight is None],
        marks=_marks(assessed, engine),
        installations=installations_at_position(assessed.installations, aircraft, position),
        tables=list(dict.fromkeys(each.file for each in assessed.samples if each.position == position)),
        outlook=chain.outlook(store, OUTLOOK_HOURS),
        queries=with_readings(store, aircraft, engine.queries),
    )


def _as_of(today: datetime, assessed: Assessment, engine: Engine) -> Engine:
    serial = serial_at(assessed.installations, engine.aircraft, engine.position)
    brought = cases.unsettled_at_removal(assessed.store).get(serial, []) if serial else []
    return ranking.as_of(today, engine, assessed.last_flight(engine), brought)


def _marks(assessed: Assessment, engine: Engine) -> list[PlacedEvent]:
    # Not `engine.wear`'s, which is gone while a new engine is learning.
    recoveries = (each for each in assessed.view.recoveries if each.engine == engine.position)
    measured = {(each.kind, each.time): each for each in recoveries if each.recorded and each.gain is not None}
    events = assessed.events_of(engine.position)
    hours = assessed.hours_at(
        engine.position, [entry_of(event).takes_effect if event.time else None for event in events]
    )
    return [
        PlacedEvent(event, round(run, 3), measured.get((event.kind, entry_of(event).time)) if event.time else None)
        for event, run in zip(events, hours, strict=True)
    ]


def history(store: Store, serial: str, today: datetime) -> list[Stint]:
    stints = []
    for installation in installations_of(store, serial):
        aircraft, position = installation.aircraft, installation.position
        if position not in store.positions(aircraft):
            continue
        assessed = assess(store, aircraft)
        file, numbers = _file(assessed, position, today), assessed.flights.numbers(position)
        since, until = installation.since or datetime.min, installation.until or datetime.max
        flights = range(assessed.flights.flown_by(since, numbers), assessed.flights.flown_by(until, numbers))
        flown = [file.engine.flights[number].engines[position] for number in flights]
        hours = round(flown[-1].hours - flown[0].first_hours, 2) if flown else 0.0
        marks = [mark for mark in file.marks if since <= (mark.event.time or datetime.min) < until]
        own: list[Case] = [case for case in file.cases if _was_raised_in(case, flights, since, until)]
        stints.append(Stint(installation, hours, flights, own, marks, file))
    return stints


def _was_raised_in(case: Case, flights: range, since: datetime, until: datetime) -> bool:
    sampled = case.alert.mechanical and case.alert.raised.time
    return since <= sampled < until if sampled else case.flight in flights


def flight_trace(store: Store, aircraft: str, position: int, number: int) -> Trace:
    """One flight's values, against the baseline that watched it or else that was learned from it."""
    own = select(StoredFlight).where(StoredFlight.aircraft == aircraft, StoredFlight.has_engine(position))
    own = own.order_by(StoredFlight.number).offset(number).limit(1)
    row = store.session.scalar(own) if 0 <= number <= LARGEST_ID else None
    if row is None:
        raise NotFoundError(f"{aircraft}/{position} has no flight {number}")
    (flight,) = unpack([row.entry])
    profile = store.profile_of(aircraft)
    if row.reading:
        segments = digest(as_log(rows_of(store, StoredReading.id == row.reading), profile.channels), profile)
    else:
        segments = store.digests.take(store.get(StoredLog, row.log, "log").samples, profile)
    stretches = [each for each in segments if each.flight_start == flight.first_s]
    return trace(stretches, position, _baseline_of(store, row, flight, position), profile)


def _baseline_of(store: Store, row: StoredFlight, flight: Flight, position: int) -> Baseline | None:
    """The baseline that watched an engine in this flight, or else that was learned from it."""
    first = LearnedBaseline.first_flight
    own = select(LearnedBaseline.joined).where(LearnedBaseline.aircraft == row.aircraft).limit(1)
    earlier, later = (
        own.where(first <= row.number).order_by(first.desc()),
        own.where(first > row.number).order_by(first),
    )
    is_learning = position in flight.learning
    saved = store.session.scalar(later if is_learning else earlier)
    baseline = BASELINE.load(saved) if saved else None
    if baseline and position in baseline.maps.sensors.engines:
        return baseline
    # An engine that was first seen after its aircraft was learned has its baseline only in the monitor.
    if not (is_learning or flight.engines[position].deviations) or store.session.scalar(later):
        return None
    view = assess(store, row.aircraft).view
    return None if view.training(position) else view.baseline


def analysis(store: Store, aircraft: str | None, today: datetime, traces: bool) -> Analysis:
    engines, traced = [], {}
    for name in filter(store.positions, [store.aircraft(aircraft).name] if aircraft else store.names()):
        assessed = assess(store, name)
        for engine in map(assessed.engine, assessed.positions):
            engines.append(_as_of(today, assessed, engine))
            for index, record in enumerate(assessed.listed(engine.position) if traces else []):
                if not record.alert.mechanical:
                    traced[engine.id, index] = flight_trace(store, name, engine.position, record.row.flight or 0)
    return Analysis(engines, [], [], today, traced)


def queries(store: Store, aircraft: str) -> list[QueriedReading]:
    """The queries of all of an aircraft's engines, in time order, each once."""
    if not store.positions(store.aircraft(aircraft).name):
        return []
    assessed = assess(store, aircraft)
    found = [query for position in assessed.flights.engines for query in assessed.engine(position).queries]
    return with_readings(store, aircraft, found)
