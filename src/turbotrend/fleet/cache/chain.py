"""Feeding the Markov chain. Each engine's tally is kept, so the fleet's outlook is a sum."""

import math

import numpy as np
from sqlalchemy import select

from turbotrend.assessment.results import Engine
from turbotrend.core.maintenance import EventKind
from turbotrend.expert import states
from turbotrend.expert.states_record import EngineRecord, Repair, Tally
from turbotrend.fleet.cache.assessment import Assessment
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import ReviewState, StoredEngine, StoredReview
from turbotrend.fleet.records.installations import stays_at


def tally_of(assessed: Assessment, engine: Engine) -> Tally:
    """What an engine adds to the Markov chain. Typed readings say nothing of its time at idle and at work."""
    tally, position = Tally(), engine.position
    if engine.has_only_samples or not all(assessed.flights.runs):
        return tally
    verdicts = {index: assessed.verdict(record) for index, record in enumerate(assessed.listed(position))}
    decided = (ReviewState.CONFIRMED, ReviewState.DISMISSED)
    events, learning = assessed.events_of(position), assessed.flights.learning
    own = stays_at(assessed.installations, assessed.aircraft, position)
    repaired = {event.time for event in events if event.kind.repairs} | {each.until for each in own if each.until}
    first_watched = None if all(learning) else assessed.flights.times[learning.index(False)]
    tally.add(
        EngineRecord(
            assessed.flights.regimes(position).tolist(),
            engine.alerts,
            {index: verdict is ReviewState.CONFIRMED for index, verdict in verdicts.items() if verdict in decided},
            [Repair(hours) for hours in assessed.hours_at(position, list(repaired))],
            assessed.hours_at(position, [event.time for event in events if event.kind is EventKind.WASH]),
            assessed.hours_at(position, [first_watched])[0] if first_watched else math.inf,
        )
    )
    return tally


def pack_tally(tally: Tally) -> bytes:
    counts = [tally.confirmed, tally.unconfirmed, tally.cleared]
    return np.concatenate([tally.steps, tally.watched, tally.changes.ravel(), counts]).astype("<i8").tobytes()


def outlook(store: Store, hours: int) -> states.Outlook:
    """One Markov chain from all the engines, their reviews and their maintenance."""
    states.check_horizon(hours)
    packed = b"".join([pack_tally(Tally()), *store.session.scalars(select(StoredEngine.tally))])
    sums = np.frombuffer(packed, "<i8").reshape(-1, 4 + 4 + 16 + 3).sum(axis=0)
    total = Tally(sums[:4], sums[4:8], sums[8:24].reshape(4, 4), *sums[24:].tolist())
    decided = (
        select(StoredReview.id).where(StoredReview.verdict.in_((ReviewState.CONFIRMED, ReviewState.DISMISSED))).limit(1)
    )
    return states.estimate(total, store.session.scalar(decided) is not None, hours)
