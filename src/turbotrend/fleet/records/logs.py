"""Searching and counting the logs on record."""

from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase

import sqlalchemy as sql

from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import Removal, StoredLog
from turbotrend.fleet.records.inputs import When, read_period
from turbotrend.fleet.results import LogCount


def logs_matching(
    logs: Iterable[StoredLog], named: str | None, since: When | None, until: When | None
) -> list[StoredLog]:
    """The logs flown in a period whose path or name holds `named`, in which `*` stands for anything."""
    pattern = f"*{(named or '').strip().casefold().replace('[', '[[]')}*"
    found = [
        log for log in logs if fnmatchcase(log.path.casefold(), pattern) or fnmatchcase(log.name.casefold(), pattern)
    ]
    first, last = read_period(since, until)
    if first or last:
        found = [log for log in found if log.start and (first or log.start) <= log.start <= (last or log.start)]
    return found


def count_logs(store: Store) -> list[LogCount]:
    def count(*conditions: sql.ColumnElement[bool]) -> Counter[str]:
        query = sql.select(StoredLog.aircraft, sql.func.count()).where(*conditions).group_by(StoredLog.aircraft)
        return Counter(dict(store.session.execute(query).all()))

    in_use = count(StoredLog.place.is_not(None))
    removed = count(StoredLog.place.is_(None), StoredLog.removal == Removal.BY_A_PERSON)
    return [LogCount(name, in_use[name], removed[name]) for name in store.names()]
