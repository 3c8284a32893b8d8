"""What is written down after an aircraft's monitor has run, so that the fleet's pages need not run it."""

from bisect import bisect_left

from sqlalchemy import delete

from turbotrend.assessment.results import Engine
from turbotrend.core.findings import Moment
from turbotrend.core.saving import garbage_collection_paused
from turbotrend.fleet.cache import chain, holding, ranking
from turbotrend.fleet.cache.assessment import Assessment
from turbotrend.fleet.cache.replay import StoredMonitor
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import PROGRAM, ReviewState, StoredEngine, StoredReview
from turbotrend.fleet.records.alerts import AlertRecorder, Change, on_record
from turbotrend.fleet.records.dismissals import EXTENT, why_it_is_back
from turbotrend.fleet.records.installations import serial_at
from turbotrend.fleet.records.matching import RecordedAlert, match, moment_key
from turbotrend.fleet.results import Installation


@garbage_collection_paused()
def write_standings(store: Store, monitor: StoredMonitor, known: list[Installation], change: Change) -> None:
    """Write down an aircraft's alerts, and each engine's line in the fleet's list."""
    aircraft = monitor.aircraft
    store.session.execute(delete(StoredEngine).where(StoredEngine.aircraft == aircraft))
    assessed = Assessment(store, monitor, known, on_record(store, aircraft))
    ends = [monitor.logbook[-1].end(0) if len(monitor.logbook) else Moment("", 0.0)]
    latest = max(ends + [Moment(each.file, 0.0, time=each.time) for each in assessed.samples[-1:]], key=moment_key)
    records, recorder = assessed.records, AlertRecorder(store, aircraft, change, latest)
    new = match(records, assessed.alerts, latest, change.is_new_analysis)
    records += recorder.enter({number: assessed.alerts[number] for number in new})
    positions = assessed.positions
    if not change.is_new_analysis:
        _reopen(assessed)
    for position in positions:
        _write_line(assessed, _record_alerts(assessed, position, recorder, change))
    for record in records:
        if record.row.position not in positions:  # it has no logs left
            recorder.withdraw(record)
        if record.row.withdrawn:
            record.row.flight, record.row.active, record.row.left_with = None, False, None


def _record_alerts(assessed: Assessment, position: int, recorder: AlertRecorder, change: Change) -> Engine:
    """Bring one engine's alerts on record up to date, and return the engine as it then stands."""
    analysed = assessed.analysed(position, whole=False)
    found, numbers = analysed.alerts, assessed.flights.numbers(position)
    latest = (flight.engines[position].deviations for flight in analysed.flights[-ranking.RECENT_FLIGHTS :])
    worn = {channel: each.wear for own in latest for channel, each in own.items() if each.wear is not None}
    for record in (record for record in assessed.records if record.row.position == position):
        recorder.update(record, [found[number] for number in record.ids], worn)
        if record.row.held_since and not (change.is_new_analysis or record.alert.mechanical):
            _end_if_due(assessed, record, recorder)
    for record in assessed.listed(position):
        record.row.active, record.row.left_with = assessed.is_active(record), assessed.left_with(record)
        record.row.flight = min(bisect_left(numbers, assessed.raised_in(record)), max(len(numbers) - 1, 0))
    return assessed.with_record(analysed)


def _end_if_due(assessed: Assessment, record: RecordedAlert, recorder: AlertRecorder) -> None:
    recorder.end_held(record, holding.end_by_work(assessed, record), "its engine was worked on")
    if record.is_held and (end := holding.end_by_flights(assessed, record)):
        recorder.end_held(
            record, end, f"for {holding.SOUND_FLIGHTS} flights its readings have been back at the baseline"
        )
        record.row.held_since = None  # for good, whatever later flights show


def _write_line(assessed: Assessment, engine: Engine) -> None:
    active = [record for record in assessed.listed(engine.position) if record.row.active]
    brief, recent = ranking.pack(engine)
    assessed.store.session.add(
        StoredEngine(
            aircraft=assessed.aircraft,
            position=engine.position,
            serial=serial_at(assessed.installations, assessed.aircraft, engine.position),
            last_flight=assessed.last_flight(engine),
            unreviewed=sum(map(assessed.awaits_review, active)),
            brief=brief,
            recent=recent,
            tally=chain.pack_tally(chain.tally_of(assessed, engine)),
        )
    )


def _reopen(assessed: Assessment) -> None:
    """Reopen the dismissed alerts that have grown since."""
    extents = assessed.extents() if assessed.dismissed() else {}
    for record in assessed.dismissed():
        review = assessed.decision(record)
        assert review and review.extent
        if why := why_it_is_back(EXTENT.load(review.extent), extents[record.row.id], assessed.profile):
            reopened = StoredReview(alert=review.alert, verdict=ReviewState.REOPENED, by=PROGRAM, why=why)
            assessed.store.session.add(reopened)
            assessed.reviews[review.alert].append(reopened)
