"""What is written down after an aircraft's monitor has run, so that the fleet's pages need not run it."""

from bisect import bisect_left
from dataclasses import replace

from sqlalchemy import delete

from turbotrend.core.saving import garbage_collection_paused
from turbotrend.fleet.cache import chain, ranking
from turbotrend.fleet.cache.assessment import Assessment
from turbotrend.fleet.cache.replay import StoredMonitor
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import PROGRAM, ReviewState, StoredEngine, StoredReview
from turbotrend.fleet.records import cases
from turbotrend.fleet.records.dismissals import EXTENT, why_it_is_back
from turbotrend.fleet.records.installations import serial_at
from turbotrend.fleet.results import Installation
from turbotrend.monitor.formats import ALERT


@garbage_collection_paused()
def conclude(store: Store, replay: StoredMonitor, known: list[Installation]) -> None:
    """Write down an aircraft's alerts, and each engine's line in the fleet's list."""
    alerts, aircraft = list(replay.monitor.view.alerts.values()), replay.aircraft
    store.session.execute(delete(StoredEngine).where(StoredEngine.aircraft == aircraft))
    if not len(replay.logbook):
        cases.withdraw_all(store, aircraft)
        return
    last = replay.logbook[-1]
    now = Assessment(store, replay, known, cases.recognise(store, aircraft, alerts, last.moment(0, last.last_s)))
    _reopen(now)
    for engine in now.engines(whole=False):
        places, numbers = now.places(engine), now.contents.numbers(engine.position)
        for place, alert in zip(places, engine.alerts, strict=True):
            row = now.rows[place]
            row.alert, row.active = ALERT.dump(alert), now.is_active(place)
            row.left_with = now.left_with(place)
            row.flight = min(bisect_left(numbers, replay.raised_in[place]), len(numbers) - 1)
        active = {place: alert for place, alert in zip(places, engine.alerts, strict=True) if now.is_active(place)}
        brief, recent = ranking.pack(replace(engine, alerts=list(active.values())))
        store.session.add(
            StoredEngine(
                aircraft=aircraft,
                position=engine.position,
                serial=serial_at(known, aircraft, engine.position),
                last_flight=now.last_flight(engine),
                unreviewed=sum(now.verdict(place) in (ReviewState.OPEN, ReviewState.REOPENED) for place in active),
                brief=brief,
                recent=recent,
                tally=chain.pack_tally(chain.tally_of(now, engine, places)),
            )
        )


def _reopen(now: Assessment) -> None:
    extents = now.extents() if now.dismissed() else {}
    for place in now.dismissed():
        review = now.decision(place)
        assert review and review.extent
        if why := why_it_is_back(EXTENT.load(review.extent), extents[place], now.store.profile):
            reopened = StoredReview(alert=review.alert, verdict=ReviewState.REOPENED, by=PROGRAM, why=why)
            now.store.session.add(reopened)
            now.reviews[review.alert].append(reopened)
