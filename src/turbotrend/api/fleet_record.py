"""The part of `Fleet` that keeps the record: maintenance events, and alerts with their reviews."""

from sqlalchemy import select

from turbotrend.api.fleet_base import FleetBase, of_aircraft
from turbotrend.core.results import ResultTable
from turbotrend.fleet import maintenance, reviewing
from turbotrend.fleet.db.tables import (
    ReviewState,
    StoredAlert,
    StoredEvent,
    StoredNote,
)
from turbotrend.fleet.records import serials
from turbotrend.fleet.records.cases import find_cases
from turbotrend.fleet.records.inputs import When, checked_choice
from turbotrend.fleet.results import (
    Case,
)


class FleetRecord(FleetBase):
    def record(
        self,
        kind: str,
        engine: str,
        when: When | None = None,
        *,
        by: str,
        note: str = "",
        serial: str | None = None,
        learn: int | None = None,
        moved: bool | None = None,
    ) -> StoredEvent:
        """Record an event on an engine, or on all of an aircraft's.

        Args:
            kind: One of `EventKind`. A change of engine, module or sensor, or a `rebaseline`, starts a new baseline.
            when: A date will do. By default now; but `installed` names the engine that is there, for all its stay.
            serial: Of the engine that is there afterwards.
            learn: How many logs the new baseline is to be learned from.
            moved: Whether the `serial` is meant to come from another position, which then learns a new baseline too.
                By default that is refused if that position has flown since. `effects` tells of it.
        """
        with self._writing() as store:
            return maintenance.record(store, kind, engine, when, self.today, by, note, serial, learn, moved)

    def effects(self, event_id: int) -> list[str]:
        """In sentences, what an event means for which engine is where."""
        with self._reading() as store:
            return serials.effects(store, store.get(StoredEvent, event_id, "event"))

    def undo(self, event_id: int, *, by: str, why: str) -> StoredEvent:
        """Take an event back. If it started a baseline, the old one returns, and so do its alerts."""
        with self._writing() as store:
            return maintenance.undo(store, event_id, by, why)

    def events(self, aircraft: str | None = None) -> ResultTable[StoredEvent]:
        """In time order, with those that were undone."""
        with self._reading() as store:
            conditions = of_aircraft(store, StoredEvent.aircraft, aircraft)
            query = select(StoredEvent).where(*conditions).order_by(StoredEvent.time, StoredEvent.id)
            return ResultTable(store.session.scalars(query), StoredEvent)

    def review(
        self, alert_id: int, verdict: str, *, by: str, why: str = "", cause: str | None = None, seen: str | None = None
    ) -> Case:
        """Mark an alert "acknowledged", "confirmed" with its `cause`, or "dismissed" or "reopened" with `why`.

        Give the case's `revision` as `seen`, and the review is refused if the alert has changed or been reviewed since.
        """
        with self._writing() as store:
            reviewing.review(store, alert_id, verdict, by, why, cause, seen)
            return find_cases(store, StoredAlert.id == alert_id)[0]

    def case(self, alert_id: int) -> Case:
        """One alert, with its reviews."""
        with self._reading() as store:
            return find_cases(store, StoredAlert.id == store.get(StoredAlert, alert_id, "alert").id)[0]

    def cases(self, everything: bool = False, state: str | None = None) -> ResultTable[Case]:
        """The alerts that are open, on a removed engine too; with `everything`, all that were ever raised.

        With a `state`, such as "dismissed", all that are in it, open or not.
        """
        with self._reading() as store:
            if state is not None:
                wanted = checked_choice(ReviewState, state, "state")
                return ResultTable((case for case in find_cases(store) if case.state is wanted), Case)
            pending = StoredAlert.active.is_(True) | StoredAlert.left_with.is_not(None)
            return ResultTable(find_cases(store) if everything else find_cases(store, pending), Case)

    def causes(self, alert_id: int | None = None) -> dict[str, str]:
        """The known causes, or those that suit one alert, with their names for people. Any other may be given too."""
        with self._reading() as store:
            return reviewing.fleet_causes(store) if alert_id is None else reviewing.causes_to_offer(store, alert_id)

    def notes(self) -> ResultTable[StoredNote]:
        """What upgrades have done to the store as a whole, oldest first. An alert's own notes are in its `Case`."""
        with self._reading() as store:
            return ResultTable(store.notes(), StoredNote)
