"""One transaction's view of a store, and the look-ups that every part of it needs."""

from dataclasses import dataclass, field
from datetime import datetime
from difflib import get_close_matches
from functools import lru_cache
from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import EventKind
from turbotrend.core.profile import MonitorMethod, Profile
from turbotrend.fleet.db.files import FileStore
from turbotrend.fleet.db.tables import (
    PROGRAM,
    Setting,
    StoredAircraft,
    StoredEngine,
    StoredEvent,
    StoredNote,
    StoredProfile,
    Table,
)
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.profiles import load_profile
from turbotrend.ingest.sources.files import natural_order

Row = TypeVar("Row", bound=Table)

LARGEST_ID = 2**63 - 1


class NotFoundError(InputError):
    """The store has no such aircraft, engine, log, flight, event or alert."""


class ConflictError(InputError):
    """What a person decided on has changed since they saw it."""


@dataclass
class Store:
    session: Session
    files: FileStore
    _profiles: dict[str, Profile] = field(default_factory=dict)

    def setting(self, name: str) -> str | None:
        return self.session.scalar(select(Setting.value).where(Setting.name == name))

    def set(self, name: str, value: str) -> None:
        self.session.merge(Setting(name=name, value=value))

    def profile_of(self, aircraft: str) -> Profile:
        """In the units of its gauges. One that has no log yet has the fleet's, or else a generic one."""
        if aircraft not in self._profiles:
            own = self.find_aircraft(aircraft)
            number = (own and own.profile) or self.fleet_profile
            profile = self.stored_profile(number) if number else load_profile("turboshaft")
            self._profiles[aircraft] = profile.in_units(own.units if own else {}).with_method(self.method)
        return self._profiles[aircraft]

    @property
    def method(self) -> MonitorMethod | None:
        """The one that was named for the whole store. With none, each profile says."""
        named = self.setting("method")
        return MonitorMethod(named) if named else None

    def stored_profile(self, number: int) -> Profile:
        return _profile(self.get(StoredProfile, number, "profile").content)

    @property
    def fleet_profile(self) -> int | None:
        """The one that was given to every aircraft, for as long as none has another."""
        return int(self.setting("fleet_profile") or 0) or None

    def forget_profiles(self) -> None:
        """After a change to any aircraft's."""
        self._profiles.clear()

    def names(self) -> list[str]:
        """Of the aircraft."""
        return sorted(self.session.scalars(select(StoredAircraft.name)), key=natural_order)

    def find_aircraft(self, name: str) -> StoredAircraft | None:
        """However it is spelt, as logs are filed: h21 is H-21. A name that it once had will do too."""
        if found := self.session.get(StoredAircraft, name):
            return found
        fleet, key = self.session.scalars(select(StoredAircraft)).all(), aircraft_key(name)
        by_name = (each for each in fleet if aircraft_key(each.name) == key)
        by_former_name = (each for each in fleet if key in map(aircraft_key, each.former_names))
        return next(by_name, None) or next(by_former_name, None)

    def aircraft(self, name: str) -> StoredAircraft:
        if found := self.find_aircraft(name):
            return found
        close = get_close_matches(name, self.names(), 1) or get_close_matches(name.upper(), self.names(), 1)
        raise NotFoundError(f"the store has no aircraft {name!r}" + (f"; did you mean {close[0]!r}?" if close else ""))

    def positions(self, aircraft: str) -> list[int]:
        query = select(StoredEngine.position).where(StoredEngine.aircraft == aircraft)
        return sorted(self.session.scalars(query))

    def engine(self, engine_id: str) -> tuple[str, int]:
        """The aircraft and position of an id such as "AC07/2"."""
        typed, slash, position = engine_id.rpartition("/")
        aircraft = self.aircraft(typed if slash else engine_id).name
        positions = self.positions(aircraft)
        if not slash or position not in map(str, positions):
            ids = ", ".join(f"{aircraft}/{each}" for each in positions)
            raise NotFoundError(f"the store has no engine {engine_id!r}; that aircraft has {ids or 'none'}")
        return aircraft, int(position)

    def get(self, table: type[Row], number: int, what: str) -> Row:
        if found := self.session.get(table, number) if 0 <= number <= LARGEST_ID else None:
            return found
        raise NotFoundError(f"the store has no {what} {number}")

    def events(self, aircraft: str) -> list[StoredEvent]:
        """Those that stand, in time order."""
        query = select(StoredEvent).where(StoredEvent.aircraft == aircraft, StoredEvent.undone.is_(None))
        return list(self.session.scalars(query.order_by(StoredEvent.time, StoredEvent.id)))

    def notes(self) -> list[StoredNote]:
        """Those of the store as a whole, oldest first."""
        return list(self.session.scalars(select(StoredNote).where(StoredNote.alert.is_(None)).order_by(StoredNote.id)))

    def add_note_event(self, aircraft: str, text: str, by: str = PROGRAM) -> None:
        self.session.add(StoredEvent(kind=EventKind.NOTE, aircraft=aircraft, time=datetime.now(), by=by, note=text))


@lru_cache(maxsize=64)
def _profile(saved: str) -> Profile:
    return Profile.model_validate_json(saved)
