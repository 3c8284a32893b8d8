"""Which monitors a change to the events or reviews touches, and how far back."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from turbotrend.fleet.cache.replay import rewind
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import Checkpoint
from turbotrend.fleet.records.alerts import Change, ChangeKind
from turbotrend.fleet.records.installations import installations
from turbotrend.fleet.records.work import Work, work_on
from turbotrend.fleet.results import Installation


@dataclass(frozen=True)
class WorkSnapshot:
    """The work that monitors have been told of, before some aircraft's record is changed."""

    aircraft: Collection[str]
    installations: set[Installation]
    work: dict[str, set[Work]]  # also of each aircraft that an engine has left, since that may turn up on these

    @classmethod
    def of(cls, store: Store, aircraft: Collection[str]) -> Self:
        known = installations(store)
        names = {*aircraft, *(each.aircraft for each in known if each.until)}
        return cls(aircraft, set(known), {name: set(work_on(store, name, known)) for name in names})

    def rewind(self, store: Store, words: str) -> dict[str, Change]:
        """After the change: go back to the first work that has come or gone. Returns the monitors to be run."""
        after, changes = self.of(store, self.aircraft), {}
        for name in {*self.aircraft, *(each.aircraft for each in self.installations ^ after.installations)}:
            if differing := self.work.get(name, set()) ^ after.work.get(name, set()):
                rewind(store, name, Checkpoint.until >= min(work.entry.time for work in differing))
            changes[name] = Change(ChangeKind.PAST if differing else ChangeKind.REVIEW_OR_NOTE, words)
        return changes
