"""Feeding the Markov chain. Each engine's tally is kept, so the fleet's outlook is a sum."""

import math

import numpy as np
from sqlalchemy import select

from turbotrend.assessment.results import Engine
from turbotrend.core.maintenance import EventKind
from turbotrend.expert import states
from turbotrend.expert.states_record import STATES, EngineRecord, Repair, Tally
from turbotrend.fleet.cache.assessment import Assessment
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import DECISIONS, ReviewState, StoredEngine, StoredReview
from turbotrend.fleet.records.installations import installations_at_position

_PART_SIZES = (STATES, STATES, STATES * STATES, 3)  # of a packed tally: steps, watched, changes and the three counts


def tally_of(assessed: Assessment, engine: Engine) -> Tally:
    """What an engine adds to the Markov chain. Typed readings say nothing of its time at idle and at work."""
    tally, position = Tally(), engine.position
    if engine.has_only_samples or not all(assessed.flights.runs):
        return tally
    verdicts = {index: assessed.verdict(record) for index, record in enumerate(assessed.listed(position))}
    events, learning = assessed.events_of(position), assessed.flights.learning
    own = installations_at_position(assessed.installations, assessed.aircraft, position)
    repaired = {event.time for event in events if event.kind.repairs} | {each.until for each in own if each.until}
    first_watched = None if all(learning) else assessed.flights.times[learning.index(False)]
    tally.add(
        EngineRecord(
            assessed.flights.regimes(position).tolist(),
            engine.alerts,
            {index: verdict is ReviewState.CONFIRMED for index, verdict in verdicts.items() if verdict in DECISIONS},
            [Repair(hours) for hours in assessed.hours_at(position, list(repaired))],
            assessed.hours_at(position, [event.time for event in events if event.kind is EventKind.WASH]),
            assessed.hours_at(position, [first_watched])[0] if first_watched else math.inf,
        )
    )
    return tally


def pack_tally(tally: Tally) -> bytes:
    counts = [tally.confirmed, tally.unconfirmed, tally.cleared]
    return np.concatenate([tally.steps, tally.watched, tally.changes.ravel(), counts]).astype("<i8").tobytes()


def _sum_of_tallies(packed: bytes) -> Tally:
    """Add up one or more tallies that `pack_tally` wrote, and that lie end to end."""
    sums = np.frombuffer(packed, "<i8").reshape(-1, sum(_PART_SIZES)).sum(axis=0)
    steps, watched, changes, counts = np.split(sums, np.cumsum(_PART_SIZES[:-1]))
    return Tally(steps, watched, changes.reshape(STATES, STATES), *counts.tolist())


def outlook(store: Store, hours: int) -> states.Outlook:
    """One Markov chain from all the engines, their reviews and their maintenance."""
    states.check_horizon(hours)
    packed = b"".join([pack_tally(Tally()), *store.session.scalars(select(StoredEngine.tally))])
    total = _sum_of_tallies(packed)
    decided = select(StoredReview.id).where(StoredReview.verdict.in_(DECISIONS)).limit(1)
    return states.estimate(total, store.session.scalar(decided) is not None, hours)
