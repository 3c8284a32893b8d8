"""A monitor's logbook, kept in the database. A flight is read only when it is asked for, so age costs nothing."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from sqlalchemy import delete, insert, select, update

from turbotrend.fleet import saving
from turbotrend.fleet.store import Store
from turbotrend.fleet.tables import StoredFlight
from turbotrend.monitor.logbook import Flight


class Logbook:
    """As much of a list as a monitor uses."""

    def __init__(self, store: Store, aircraft: str, length: int) -> None:
        self._session, self._aircraft, self._length = store.session, aircraft, length
        self._own = StoredFlight.aircraft == aircraft
        self._saved = length
        self._flights: dict[int, Flight] = {}
        self._origins: dict[int, tuple[int, datetime]] = {}  # of the new flights
        self.origin = (0, datetime.min)  # the log and the time of the flight that is about to begin

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, number: int) -> Flight:
        return self.take([range(self._length)[number]])[0]

    def append(self, flight: Flight) -> None:
        self._flights[self._length], self._origins[self._length] = flight, self.origin
        self._length += 1

    def take(self, numbers: Iterable[int]) -> list[Flight]:
        numbers = list(numbers)
        if missing := [number for number in numbers if number not in self._flights]:
            column = StoredFlight.number
            wanted = column.in_(missing) if len(missing) < 500 else column.between(min(missing), max(missing))
            rows = self._session.execute(select(column, StoredFlight.entry).where(self._own, wanted)).all()
            flights = saving.load_all(Flight, [entry for _, entry in rows])
            self._flights = {row[0]: flight for row, flight in zip(rows, flights, strict=True)} | self._flights
        return [self._flights[number] for number in numbers]

    def log_of(self, number: int) -> int:
        if number in self._origins:
            return self._origins[number][0]
        return self._session.scalars(select(StoredFlight.log).where(self._own, StoredFlight.number == number)).one()

    def save(self) -> None:
        """Write the new flights in place of any that followed, and the old ones that the monitor has had in hand."""
        self._session.execute(delete(StoredFlight).where(self._own, StoredFlight.number >= self._saved))
        rows = [self._row(number, flight) for number, flight in self._flights.items()]
        if new := [row for row in rows if "log" in row]:
            self._session.execute(insert(StoredFlight), new)
        if old := [row for row in rows if "log" not in row]:
            self._session.execute(update(StoredFlight), old)

    def _row(self, number: int, flight: Flight) -> dict[str, Any]:
        row = {"aircraft": self._aircraft, "number": number, "entry": saving.dump(Flight, flight)}
        if number not in self._origins:
            return row
        runs = [(position, *run) for position, own in flight.engines.items() for run in own.regimes]
        return row | {
            "log": self._origins[number][0],
            "time": self._origins[number][1],
            "positions": sum(1 << position for position in flight.engines),
            "learning": bool(flight.learning),
            "runs": b"" if flight.is_reading else np.array(runs, "<f8").tobytes(),
        }


@dataclass(frozen=True)
class Contents:
    """The little that is needed of every one of an aircraft's flights."""

    times: tuple[datetime, ...]
    positions: tuple[int, ...]
    learning: tuple[bool, ...]
    runs: tuple[bytes, ...]

    @classmethod
    def of(cls, store: Store, aircraft: str) -> "Contents":
        query = select(StoredFlight.time, StoredFlight.positions, StoredFlight.learning, StoredFlight.runs)
        query = query.where(StoredFlight.aircraft == aircraft).order_by(StoredFlight.number)
        return cls(*zip(*store.session.connection().execute(query).all(), strict=True))

    def numbers(self, position: int) -> list[int]:
        """Of the flights in which this engine was recorded."""
        return [number for number, bits in enumerate(self.positions) if bits >> position & 1]

    def flown_by(self, time: datetime, numbers: list[int]) -> int:
        """How many of these flights began before `time`."""
        return bisect_left(numbers, bisect_left(self.times, time))

    def regimes(self, position: int) -> Any:
        """Runs × (regime, seconds)."""
        runs = np.frombuffer(b"".join(self.runs), "<f8").reshape(-1, 3)
        return runs[runs[:, 0] == position, 1:]
