"""A monitor's logbook, kept in the database. A flight is read only when it is asked for, so age costs nothing."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import bindparam, delete, insert, select, update

from turbotrend.core.regime import Regime
from turbotrend.core.saving import Codec
from turbotrend.fleet.db.damage import DamagedCacheError
from turbotrend.fleet.db.store import Store, in_batches
from turbotrend.fleet.db.tables import StoredFlight, StoredLog
from turbotrend.monitor.logbook import EngineFlight, Flight

Runs = list[tuple[Regime, float]]
_FLIGHT = Codec(Flight, None, DamagedCacheError)
_ENGINE_FLIGHT = Codec(EngineFlight, None, DamagedCacheError)
_RUNS = Codec(Runs, None, DamagedCacheError)
_ENTRIES = select(StoredFlight.number, StoredFlight.entry).where(
    StoredFlight.aircraft == bindparam("aircraft"), StoredFlight.number.in_(bindparam("numbers", expanding=True))
)


def pack(flight: Flight) -> bytes:
    """A line for the flight and one for each engine, whose parts are split by tabs, so that each can be read alone."""
    engines = [
        b"%d\t%b\t%b" % (position, _ENGINE_FLIGHT.dump(replace(own, regimes=[])), _RUNS.dump(own.regimes))
        for position, own in flight.engines.items()
    ]
    return b"\n".join([_FLIGHT.dump(replace(flight, engines={})), *engines])


def unpack(entries: list[bytes], only: int | None = None, regimes_from: int = 0) -> list[Flight]:
    """Read flights that `pack` wrote, with every engine or `only` one.

    With one, the flights before `regimes_from` are given no regimes, which saves time.
    """
    lines = [entry.split(b"\n") for entry in entries]
    flights = _FLIGHT.load_all([own[0] for own in lines])
    mark = b"" if only is None else b"%d\t" % only
    wanted = [
        (flight, line.split(b"\t"))
        for flight, own in zip(flights, lines, strict=True)
        for line in own[1:]
        if line.startswith(mark)
    ]
    engines = _ENGINE_FLIGHT.load_all([parts[1] for _, parts in wanted])
    for (flight, parts), own in zip(wanted, engines, strict=True):
        flight.engines[int(parts[0])] = own
    regimes = _RUNS.load_all([parts[2] for _, parts in wanted[regimes_from:]])
    for own, runs in zip(engines[regimes_from:], regimes, strict=True):
        own.regimes = runs
    return flights


class FlightOrigin(NamedTuple):
    log: int
    time: datetime
    reading: int | None = None


class StoredLogbook:
    """A `monitor.logbook.FlightList`."""

    def __init__(self, store: Store, aircraft: str, length: int) -> None:
        self._session, self._aircraft, self._length = store.session, aircraft, length
        self._own = StoredFlight.aircraft == aircraft
        self._saved = length
        self._flights: dict[int, Flight] = {}
        self._as_saved: dict[int, bytes] = {}  # of the old flights that have been given out
        self._origins: list[FlightOrigin] = []  # of the new flights, and of those that are about to begin

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, number: int) -> Flight:
        number = range(self._length)[number]
        if number not in self._flights:
            self.fetch([number])
        return self._flights[number]

    def append(self, flight: Flight) -> None:
        self._flights[self._length] = flight
        self._length += 1

    def expect(self, origin: FlightOrigin) -> None:
        """Say where each new flight comes from, in turn, before the monitor is given it."""
        self._origins.append(origin)

    def fetch(self, numbers: Iterable[int]) -> None:
        """Read at once the flights that will be asked for."""
        if wanted := sorted(set(numbers) - self._flights.keys()):
            entries = self._entries(wanted)
            self._as_saved |= zip(wanted, entries, strict=True)
            self._flights |= zip(wanted, unpack(entries), strict=True)

    def of_engine(self, position: int, numbers: list[int], regimes_from: int) -> list[Flight]:
        """Saved flights, in order, with nothing of the other engines."""
        return unpack(self._entries(numbers), position, regimes_from)

    def numbers_in(self, log_name: str) -> list[int]:
        """The numbers of the saved flights that are in logs of this name."""
        query = select(StoredFlight.number).join(StoredLog).where(self._own, StoredLog.name == log_name)
        return sorted(self._session.scalars(query))

    def _entries(self, numbers: list[int]) -> list[bytes]:
        entries: dict[int, bytes] = {}
        for batch in in_batches(numbers):
            rows = self._session.connection().execute(_ENTRIES, {"aircraft": self._aircraft, "numbers": batch})
            entries |= rows.all()
        return [entries[number] for number in numbers]

    def save(self) -> None:
        """Write the new flights in place of any that followed, and the old ones that the monitor has changed."""
        database = self._session.connection()
        database.execute(delete(StoredFlight).where(self._own, StoredFlight.number >= self._saved))
        if new := [self._row(number, origin) for number, origin in enumerate(self._origins, self._saved)]:
            database.execute(insert(StoredFlight), new)
        for number, saved in self._as_saved.items():
            if (entry := pack(self._flights[number])) != saved:
                database.execute(update(StoredFlight).where(self._own, StoredFlight.number == number), {"entry": entry})

    def _row(self, number: int, origin: FlightOrigin) -> dict[str, Any]:
        flight = self._flights[number]
        runs = [(position, *run) for position, own in flight.engines.items() for run in own.regimes]
        return {
            "aircraft": self._aircraft,
            "number": number,
            **origin._asdict(),
            "positions": sum(1 << position for position in flight.engines),
            "learning": bool(flight.learning),
            "runs": b"" if flight.is_reading else np.array(runs, "<f8").tobytes(),
            "entry": pack(flight),
        }


@dataclass(frozen=True)
class FlightIndex:
    """The little that is needed of every one of an aircraft's flights."""

    times: tuple[datetime, ...]
    positions: tuple[int, ...]
    learning: tuple[bool, ...]
    runs: tuple[bytes, ...]

    @classmethod
    def of(cls, store: Store, aircraft: str) -> "FlightIndex":
        query = select(StoredFlight.time, StoredFlight.positions, StoredFlight.learning, StoredFlight.runs)
        query = query.where(StoredFlight.aircraft == aircraft).order_by(StoredFlight.number)
        rows = store.session.connection().execute(query).all()
        return cls(*zip(*rows, strict=True)) if rows else cls((), (), (), ())

    @property
    def engines(self) -> list[int]:
        bits = reduce(or_, self.positions, 0)
        return [position for position in range(bits.bit_length()) if bits >> position & 1]

    def numbers(self, position: int) -> list[int]:
        """The numbers of the flights in which this engine was recorded."""
        return [number for number, bits in enumerate(self.positions) if bits >> position & 1]

    def flown_by(self, time: datetime, numbers: list[int]) -> int:
        """How many of these flights began before `time`."""
        return bisect_left(numbers, bisect_left(self.times, time))

    def regimes(self, position: int) -> Any:
        """Runs × (regime, seconds)."""
        runs = np.frombuffer(b"".join(self.runs), "<f8").reshape(-1, 3)
        return runs[runs[:, 0] == position, 1:]
