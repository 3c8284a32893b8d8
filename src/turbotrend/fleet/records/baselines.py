"""What each baseline is learned from: its flights, and the pool that it borrows from. Neither changes unseen."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from sqlalchemy import select

from turbotrend.core.saving import Codec
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredBaseline, StoredCorrection
from turbotrend.monitor.logbook import FlightKey

FLIGHT_KEYS = Codec(list[FlightKey], {FlightKey: "log log_start first_s"})


@dataclass
class TrainingPeriod:
    """The time from an aircraft's first flight, or the first after a change, until a baseline is made."""

    learn: int | None  # how many logs were asked for
    logs: list[int] = field(default_factory=list)  # so far
    first_s: float = 0.0  # when its first flight starts, in the first log


def recorded_for(
    store: Store, aircraft: str, period: TrainingPeriod, logs_ahead: Sequence[int], is_first: bool
) -> StoredBaseline | None:
    """The baseline that came of a period which begins now, unless a log has since been put into it or taken out."""
    same_start = (StoredBaseline.learn == period.learn, StoredBaseline.first_s == period.first_s)
    query = select(StoredBaseline).where(StoredBaseline.aircraft == aircraft, *same_start)
    rows = store.session.scalars(query.order_by(StoredBaseline.in_use.desc(), StoredBaseline.id.desc()))
    return next((row for row in rows if bool(row.pool) == is_first and row.logs == logs_ahead[: len(row.logs)]), None)


def put_on_record(
    store: Store, aircraft: str, period: TrainingPeriod, flights: list[FlightKey], row: StoredBaseline | None
) -> StoredBaseline:
    """Record what a baseline is learned from.

    A `row` that is given has these very flights, though perhaps in other logs, such as a longer table.
    """
    row = row or StoredBaseline(aircraft=aircraft)
    row.learn, row.logs, row.first_s, row.flights = period.learn, period.logs, period.first_s, FLIGHT_KEYS.dump(flights)
    row.corrections = store.last_id(StoredCorrection)
    store.session.add(row)
    store.session.flush()
    return row


def in_use(store: Store, aircraft: Collection[str]) -> list[StoredBaseline]:
    query = select(StoredBaseline).where(StoredBaseline.in_use, StoredBaseline.aircraft.in_(aircraft))
    return list(store.session.scalars(query.order_by(StoredBaseline.id)))


def replaced(before: Sequence[StoredBaseline]) -> list[str]:
    """The aircraft that no longer use all of these baselines."""
    return sorted({row.aircraft for row in before if not row.in_use})
