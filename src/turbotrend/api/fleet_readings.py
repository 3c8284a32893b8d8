"""The part of `Fleet` that looks after typed readings and samples."""

from datetime import datetime

from turbotrend.api.fleet_base import FleetBase, of_aircraft
from turbotrend.core.results import ResultTable
from turbotrend.fleet import views
from turbotrend.fleet.db.tables import (
    StoredReading,
)
from turbotrend.fleet.imports import reading_changes
from turbotrend.fleet.imports.readings import Values
from turbotrend.fleet.imports.samples import remove_samples
from turbotrend.fleet.records.inputs import When
from turbotrend.fleet.records.readings import typed_readings
from turbotrend.fleet.results import (
    Added,
    QueriedReading,
    TypedReading,
)


class FleetReadings(FleetBase):
    def add_reading(self, aircraft: str, when: When | None, values: Values, *, by: str, ask: bool = False) -> Added:
        """One steady reading, or one engine's, or an oil top-up by itself.

        `values` are named as a log's columns are, such as "tgt 1", "OAT (°F)" or "remark". With no unit in its name, a
        value is in its channel's canonical unit. Blank ones are left out. With `ask`, a reading that would be queried
        is not stored: a `QueriedError` has the questions.
        """
        with self._writing() as store:
            return reading_changes.add(store, aircraft, when or self.today, values, self.today, by, ask)

    def correct_reading(
        self,
        reading_id: int,
        values: Values | None = None,
        *,
        when: When | None = None,
        aircraft: str | None = None,
        by: str,
        why: str = "",
    ) -> list[str]:
        """Change some of a reading's values, its time or its aircraft, and return any notes.

        A value with no unit in its name is in the unit that the reading was typed in. None makes it blank.
        """
        with self._writing() as store:
            return reading_changes.correct(store, reading_id, values or {}, when, aircraft, self.today, by, why)

    def remove_reading(self, reading_id: int, *, by: str, why: str) -> list[str]:
        """Leave it out of the analysis, even if its sheet is added again. It stays on record. Returns any notes."""
        with self._writing() as store:
            return reading_changes.remove(store, reading_id, by, why)

    def restore_reading(self, reading_id: int, *, by: str, why: str) -> list[str]:
        """Bring a removed reading back into the analysis, and return any notes."""
        with self._writing() as store:
            return reading_changes.restore(store, reading_id, by, why)

    def reading(self, reading_id: int) -> TypedReading:
        """One reading as it now stands, with its corrections."""
        with self._reading() as store:
            number = store.get(StoredReading, reading_id, "reading").id
            return next(typed_readings(store, StoredReading.id == number))

    def readings(self, aircraft: str | None = None, time: datetime | None = None) -> ResultTable[TypedReading]:
        """In time order, with those that were removed; or only those of one `time`."""
        with self._reading() as store:
            conditions = of_aircraft(store, StoredReading.aircraft, aircraft)
            if time:
                conditions.append(StoredReading.time == time)
            return ResultTable(typed_readings(store, *conditions), TypedReading)

    def queries(self, aircraft: str) -> ResultTable[QueriedReading]:
        """The typed entries that are to be checked, in time order."""
        with self._reading() as store:
            return ResultTable(views.queries(store, aircraft), QueriedReading)

    def remove_samples(self, table: str, aircraft: str | None = None, *, by: str, why: str) -> int:
        """Take out the samples that a file of this name brought, and return how many. Adding it brings them back."""
        with self._writing() as store:
            return remove_samples(store, table, [aircraft] if aircraft else [], by, why)
