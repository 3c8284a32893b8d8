"""One transaction's view of a store, and the look-ups that every part of it needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import TypeVar

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import EventKind
from turbotrend.core.profile import MonitorMethod, Profile
from turbotrend.fleet.db.digests import Digests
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
Value = TypeVar("Value")

LARGEST_ID = 2**63 - 1
_BATCH = 5000  # values in one query, well within what SQLite allows


class NotFoundError(InputError):
    """The store has no such aircraft, engine, log, flight, event or alert."""


class ConflictError(InputError):
    """What a person decided on has changed since they saw it."""


@dataclass
class Store:
    """The database and the files, in one transaction.

    The settings, the aircraft and their profiles are asked for at every turn, and so are read only once.
    """

    session: Session
    files: FileStore
    _profiles: dict[str, Profile] = field(default_factory=dict)  # by aircraft
    _stored_profiles: dict[int, Profile] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.digests = Digests(self.files)

    @cached_property
    def _settings(self) -> dict[str, Setting]:
        return {row.name: row for row in self.session.scalars(select(Setting))}

    @cached_property
    def _fleet(self) -> dict[str, StoredAircraft]:
        return {row.name: row for row in self.session.scalars(select(StoredAircraft))}

    def forget_rows(self) -> None:
        """Drop the rows that are held in memory, after a change that was made in the database itself."""
        self.session.expunge_all()
        for name in ("_settings", "_fleet"):
            vars(self).pop(name, None)
        self.forget_profiles()

    def setting(self, name: str) -> str | None:
        return row.value if (row := self._settings.get(name)) else None

    def set(self, name: str, value: str) -> None:
        self._settings[name] = self.session.merge(Setting(name=name, value=value))

    def profile_of(self, aircraft: str) -> Profile:
        """An aircraft's profile, in the units of its gauges.

        One that has no log yet has the fleet's, or else a generic one.
        """
        if aircraft not in self._profiles:
            own = self.find_aircraft(aircraft)
            number = (own and own.profile) or self.fleet_profile
            profile = self.stored_profile(number) if number else load_profile("turboshaft")
            self._profiles[aircraft] = profile.in_units(own.units if own else {}).with_method(self.method)
        return self._profiles[aircraft]

    @property
    def method(self) -> MonitorMethod | None:
        """The method that was named for the whole store. With none, each profile names its own."""
        named = self.setting("method")
        return MonitorMethod(named) if named else None

    def stored_profile(self, number: int) -> Profile:
        if number not in self._stored_profiles:
            self._stored_profiles[number] = _profile(self.get(StoredProfile, number, "profile").content)
        return self._stored_profiles[number]

    @property
    def fleet_profile(self) -> int | None:
        """The number of the profile that was given to every aircraft, for as long as none has another."""
        return int(self.setting("fleet_profile") or 0) or None

    def forget_profiles(self) -> None:
        """Drop the profiles that are held in memory, after a change to any aircraft's."""
        self._profiles.clear()
        self._stored_profiles.clear()

    def names(self) -> list[str]:
        """The aircraft's names, in natural order."""
        return sorted(self._fleet, key=natural_order)

    def fleet(self) -> list[StoredAircraft]:
        return list(self._fleet.values())

    def add_aircraft(self, new: StoredAircraft) -> None:
        self._fleet[new.name] = new
        self.session.add(new)
        self.session.flush()  # before any row that refers to it

    def has_aircraft(self, name: str) -> bool:
        """Whether an aircraft has this name, spelt just so."""
        return name in self._fleet

    def find_aircraft(self, name: str) -> StoredAircraft | None:
        """Find an aircraft by its present or a former name, however it is spelt: h21 is H-21."""
        if found := self._fleet.get(name):
            return found
        if present := self.name_as_stored(name):
            return self._fleet[present]
        key = aircraft_key(name)
        return next((each for each in self.fleet() if key in map(aircraft_key, each.former_names)), None)

    def name_as_stored(self, name: str) -> str | None:
        """The store's spelling of an aircraft's present name; None if no aircraft is called that today."""
        key = aircraft_key(name)
        return next((each for each in self._fleet if aircraft_key(each) == key), None)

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

    def last_id(self, table: type[Table]) -> int:
        """The highest number that a table has given out; 0 if it is empty."""
        return self.session.scalar(select(func.max(table.__table__.c.id))) or 0

    def all_events(self, *conditions: ColumnElement[bool]) -> list[StoredEvent]:
        """The events in time order, with those that were undone."""
        query = select(StoredEvent).where(*conditions).order_by(StoredEvent.time, StoredEvent.id)
        return list(self.session.scalars(query))

    def events(self, aircraft: str) -> list[StoredEvent]:
        """An aircraft's events in time order, without those that were undone."""
        return self.all_events(StoredEvent.aircraft == aircraft, StoredEvent.undone.is_(None))

    def notes(self) -> list[StoredNote]:
        """The notes on the store as a whole, oldest first."""
        return list(self.session.scalars(select(StoredNote).where(StoredNote.alert.is_(None)).order_by(StoredNote.id)))

    def add_note_event(self, aircraft: str, text: str, by: str = PROGRAM) -> None:
        self.session.add(StoredEvent(kind=EventKind.NOTE, aircraft=aircraft, time=datetime.now(), by=by, note=text))


def in_batches(values: Sequence[Value]) -> Iterator[Sequence[Value]]:
    """Cut values into batches that one query can ask for."""
    return (values[first : first + _BATCH] for first in range(0, len(values), _BATCH))


@lru_cache(maxsize=64)
def _profile(saved: str) -> Profile:
    return Profile.model_validate_json(saved)
