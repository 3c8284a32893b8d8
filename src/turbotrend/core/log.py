"""A recording, as every step after the reader sees it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal

FLIGHT_GAP_S = 600.0  # a longer silence starts a new flight


class Source(NamedTuple):
    """The column that a signal came from. A canonical value is written * `scale` + `offset`."""

    header: str
    unit: str  # as reports should show it, such as "°F"
    scale: float = 1.0
    offset: float = 0.0


class UnreadColumn(NamedTuple):
    header: str
    engine: int | None  # where the header says
    looks_like_an_engines: bool


@dataclass(frozen=True)
class Log:
    """One file's rows, in time order and canonical units, at the rates at which they were recorded.

    A value that was not recorded is NaN. An impossible one stays as written, so that the sensor checks can see it.
    """

    name: str
    seconds: Floats  # since the first row; never decreasing
    values: dict[Signal, Floats]
    start: datetime | None = None  # of the first row, without a zone; in UTC where the file gives an offset
    tail: str | None = None
    sources: dict[Signal, Source] = field(default_factory=dict)
    is_typed: bool = False  # each row is a reading of its own, however soon the next follows
    unread: tuple[UnreadColumn, ...] = ()  # the columns that were not understood
    blank: tuple[Signal, ...] = ()  # the columns that were understood, but have no values

    @property
    def engines(self) -> list[int]:
        return sorted({signal.engine for signal in self.values if signal.engine is not None})
