"""What the monitor says: alerts, their causes, and statuses."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.maintenance import EventKind
from turbotrend.core.results import BaseResult


class Status(StrEnum):
    """In rising need of attention. An engine has the last that applies."""

    LEARNING = "learning"
    NORMAL = "normal"
    UNCHECKED = "unchecked"
    WATCH = "watch"
    ACTION = "action"
    IMMEDIATE = "immediate"

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {status: rank for rank, status in enumerate(Status)}


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=lambda status: status.rank)


class Kind(StrEnum):
    TREND = "trend"
    WEAR = "wear"
    SENSOR = "sensor"
    EXCEEDANCE = "exceedance"


@dataclass(frozen=True)
class Moment:
    """A place in an aircraft's logs."""

    log: str
    seconds: float  # since the log's first row
    hours: float = 0.0  # that the engine has run in the logs up to here
    time: datetime | None = None  # where the log is dated


@dataclass(frozen=True)
class Cause:
    name: str
    probability: float


@dataclass(frozen=True)
class Confirmation:
    """What a person found."""

    cause: str  # as the knowledge base names it, or else in their own words
    by: str
    time: datetime


@dataclass(frozen=True)
class Crossing:
    """An alert passed one of the profile's sizes, up or down, and has stood at `size` since."""

    at: Moment
    size: Status
    of_margin: bool  # the size is that of gas temperature at equal power, and not of a channel at equal speed


@dataclass
class Recovery:
    """A wash or a repair of one engine, and what it gave back."""

    engine: int
    kind: EventKind  # a wash or a repair
    recorded: bool  # in the maintenance log; else it was recognised in the flights
    time: datetime | None  # as recorded, or else the start of the first flight after it; None in undated logs
    hours: float  # that the engine had run
    gain: float | None = None  # °C of gas temperature margin, at equal power; None until a flight has shown it
    sigma: float | None = None  # of `gain`


@dataclass(frozen=True)
class Evidence:
    """How an aircraft's sensors have moved since a trend began, at equal `ng` and in equal air.

    The signals are those of every engine, the alerted one's siblings too, that could be watched.
    """

    engine: int
    signals: tuple[Signal, ...]
    shift: Floats  # measured minus expected, by now, in canonical units
    covariance: Floats  # of `shift`, with all that healthy flights vary by: noise, weather and unrecorded bleed
    expected: Floats  # the baseline's values at the operating point
    operating_point: dict[str, float]  # typical `ng`, `oat`, `pressure_altitude` and `ias`, as far as recorded


@dataclass
class Alert(BaseResult):
    """One episode on one engine. `raised` never changes; the rest is the best estimate so far."""

    engine: int
    kind: Kind
    channels: list[str]
    raised: Moment
    onset: Moment
    summary: str  # the evidence, in a sentence
    status: Status = Status.WATCH
    ended: Moment | None = None  # None while it lasts
    causes: list[Cause] = field(default_factory=list)  # likeliest first
    checks: list[str] = field(default_factory=list)  # what to do, in order
    caveats: list[str] = field(default_factory=list)  # what is missing or can't be told apart
    shifts: dict[str, float] = field(default_factory=dict)  # of a trend: by channel, in canonical units
    peak: float | None = None  # of an exceedance, in canonical units
    duration_s: float | None = None  # of an exceedance
    crossings: list[Crossing] = field(default_factory=list)  # of a trend or of wear, in order
    confirmed: Confirmation | None = None  # then `causes` has only what was found
    of_chart: bool = False  # an exceedance of the maker's chart: a failed power check, which ends when one passes
    mechanical: bool = False  # its channels are measures of mechanical health, and it has no `shifts`
