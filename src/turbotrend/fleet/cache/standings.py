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
from turbotrend.fleet.records.matching import RecordedAlert, in_order, match
from turbotrend.fleet.results import Installation


@garbage_collection_paused()
def conclude(store: Store, monitor: StoredMonitor, known: list[Installation], change: Change) -> None:
    """Write down an aircraft's alerts, and each engine's line in the fleet's list."""
    aircraft = monitor.aircraft
    store.session.execute(delete(StoredEngine).where(StoredEngine.aircraft == aircraft))
    now = Assessment(store, monitor, known, on_record(store, aircraft))
    ends = [monitor.logbook[-1].end(0) if len(monitor.logbook) else Moment("", 0.0)]
    latest = max(ends + [Moment(each.file, 0.0, time=each.time) for each in now.samples[-1:]], key=in_order)
    records, recorder = now.records, AlertRecorder(store, aircraft, change, latest)
    new = match(records, now.alerts, latest, change.is_new_analysis)
    records += recorder.enter({number: now.alerts[number] for number in new})
    positions = now.positions
    if not change.is_new_analysis:
        _reopen(now)
    for position in positions:
        _write_line(now, _record_alerts(now, position, recorder, change))
    for record in records:
        if record.row.position not in positions:  # it has no logs left
            recorder.withdraw(record)
        if record.row.withdrawn:
            record.row.flight, record.row.active, record.row.left_with = None, False, None


def _record_alerts(now: Assessment, position: int, recorder: AlertRecorder, change: Change) -> Engine:
    """Returns the engine as it then stands."""
    analysed = now.analysed(position, whole=False)
    found, numbers = analysed.alerts, now.contents.numbers(position)
    latest = (flight.engines[position].deviations for flight in analysed.flights[-ranking.RECENT_FLIGHTS :])
    worn = {channel: each.wear for own in latest for channel, each in own.items() if each.wear is not None}
    for record in (record for record in now.records if record.row.position == position):
        recorder.update(record, [found[number] for number in record.ids], worn)
        if record.row.held_since and not (change.is_new_analysis or record.alert.mechanical):
            _end_if_due(now, record, recorder)
    for record in now.listed(position):
        record.row.active, record.row.left_with = now.is_active(record), now.left_with(record)
        record.row.flight = min(bisect_left(numbers, now.raised_in(record)), max(len(numbers) - 1, 0))
    return now.with_record(analysed)


def _end_if_due(now: Assessment, record: RecordedAlert, recorder: AlertRecorder) -> None:
    recorder.end_held(record, holding.end_by_work(now, record), "its engine was worked on")
    if record.is_held and (end := holding.end_by_flights(now, record)):
        recorder.end_held(
            record, end, f"for {holding.SOUND_FLIGHTS} flights its readings have been back at the baseline"
        )
        record.row.held_since = None  # for good, whatever later flights show


def _write_line(now: Assessment, engine: Engine) -> None:
    active = [record for record in now.listed(engine.position) if record.row.active]
    brief, recent = ranking.pack(engine)
    now.store.session.add(
        StoredEngine(
            aircraft=now.aircraft,
            position=engine.position,
            serial=serial_at(now.installations, now.aircraft, engine.position),
            last_flight=now.last_flight(engine),
            unreviewed=sum(map(now.awaits_review, active)),
            brief=brief,
            recent=recent,
            tally=chain.pack_tally(chain.tally_of(now, engine)),
        )
    )


def _reopen(now: Assessment) -> None:
    extents = now.extents() if now.dismissed() else {}
    for record in now.dismissed():
        review = now.decision(record)
        assert review and review.extent
        if why := why_it_is_back(EXTENT.load(review.extent), extents[record.row.id], now.profile):
            reopened = StoredReview(alert=review.alert, verdict=ReviewState.REOPENED, by=PROGRAM, why=why)
            now.store.session.add(reopened)
            now.reviews[review.alert].append(reopened)
