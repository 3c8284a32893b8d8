"""What became of each file of the latest imports, kept so that it can be looked at later."""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import delete, func, insert, select

from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import StoredAlert, StoredImport, StoredOutcome
from turbotrend.fleet.records.cases import find_cases
from turbotrend.fleet.results import Added
from turbotrend.ingest.intake import FileOutcome, Outcome
from turbotrend.ingest.sources.files import natural_order

IMPORTS_KEPT = 30


@dataclass(frozen=True)
class PastImport:
    id: int
    time: datetime
    accepted: int  # files
    duplicate: int
    refused: int


def keep(store: Store, added: Added) -> Added:
    """Put an import's outcomes on record, drop the oldest, and return it with its number."""
    row = StoredImport(notes=added.notes, raised=[case.id for case in added.raised])
    store.session.add(row)
    store.session.flush()
    files = [
        {
            "import_id": row.id,
            "path": file.path,
            "outcome": file.outcome.value,
            "aircraft": "\n".join(file.aircraft) or None,
            "rows": file.rows,
            "reason": file.reason,
            "notes": file.notes,
        }
        for file in added.files
    ]
    if files:
        store.session.connection().execute(insert(StoredOutcome), files)
    store.session.execute(delete(StoredOutcome).where(StoredOutcome.import_id <= row.id - IMPORTS_KEPT))
    store.session.execute(delete(StoredImport).where(StoredImport.id <= row.id - IMPORTS_KEPT))
    return replace(added, id=row.id)


def latest(store: Store) -> list[PastImport]:
    """The imports that are kept, the last first."""
    kind = (StoredOutcome.import_id, StoredOutcome.outcome)
    counts = {(row[0], row[1]): row[2] for row in store.session.execute(select(*kind, func.count()).group_by(*kind))}
    return [
        PastImport(row.id, row.time, **{outcome.value: counts.get((row.id, outcome), 0) for outcome in Outcome})
        for row in store.session.scalars(select(StoredImport).order_by(StoredImport.id.desc()))
    ]


def of_import(store: Store, number: int) -> Added:
    """What was said of an import at the time, but for its alerts, which are as they now stand."""
    row = store.get(StoredImport, number, "import")
    query = select(StoredOutcome).where(StoredOutcome.import_id == number).order_by(StoredOutcome.id)
    files = [
        FileOutcome(
            each.path,
            Outcome(each.outcome),
            each.rows,
            each.reason,
            each.notes,
            aircraft=each.aircraft.split("\n") if each.aircraft else [],
        )
        for each in store.session.scalars(query)
    ]
    aircraft = sorted({name for file in files for name in file.aircraft}, key=natural_order)
    return Added(files, row.notes, aircraft, find_cases(store, StoredAlert.id.in_(row.raised)), id=row.id)
