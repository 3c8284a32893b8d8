"""The typed entries to check, as the terminal and the fleet's page list them."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple, Self

from turbotrend.assessment.results import Engine
from turbotrend.monitor.queries import Query

MOST_LISTED = 20


class EntriesToCheck(NamedTuple):
    listed: list[tuple[Engine, Query]]  # the latest first
    others: int  # that are too old, or too many, to list

    @classmethod
    def of(cls, engines: Sequence[Engine], since: datetime | None = None) -> Self:
        """An entry of the aircraft, such as its air temperature, is listed for only the first of its engines."""
        entries: dict[object, tuple[Engine, Query]] = {}
        for engine in engines:
            for query in (query for query in engine.queries if not since or _time(query) >= since):
                entries.setdefault((engine.aircraft, query.log, query.time, query.summary), (engine, query))
        recent = [(engine, query) for engine, query in entries.values() if _is_recent(engine, query)]
        listed = sorted(recent, key=lambda entry: _time(entry[1]), reverse=True)[:MOST_LISTED]
        return cls(listed, len(entries) - len(listed))

    @property
    def of_others(self) -> str:
        """With no count, since a store's list of the fleet does not read every old reading."""
        which = "More" if len(self.listed) == MOST_LISTED else "Older entries that may be mistyped"
        return f"{which} are on the engines' own pages."


def _time(query: Query) -> datetime:
    return query.time or datetime.max


def _is_recent(engine: Engine, query: Query) -> bool:
    checked = engine.last_checked and engine.last_checked.time
    return not checked or checked - _time(query) <= timedelta(days=engine.profile.stale_days)
