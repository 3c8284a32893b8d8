"""What the store answers, for commands, pages and Python. Values are in canonical units."""

from dataclasses import dataclass, field
from datetime import datetime

from turbotrend.assessment.results import Engine
from turbotrend.core.findings import Alert, Recovery, Status
from turbotrend.expert.states import Outlook
from turbotrend.fleet.db.tables import ReviewState, StoredEvent, StoredNote, StoredReview
from turbotrend.ingest.intake import FileOutcome


@dataclass(frozen=True)
class Standing:
    """An engine's line in the fleet's list."""

    id: str  # such as "AC07/2"
    aircraft: str
    position: int
    serial: str | None
    status: Status
    headline: str
    hours: float  # run at this position, by any engine
    last_flight: datetime  # with usable data; for an undated log, when it was added
    margin: float | None  # of gas temperature, °C
    wear: float | None  # of that margin, what ordinary wear has used
    wash_gain: float | None  # and what a wash would give back now
    hours_left: float | None  # until the margin is gone, with no wash or repair; None where that can't be said
    open_alerts: int  # that set the status
    unreviewed: int  # of those
    recent: list[float | None]  # gas temperature over the baseline in the last flights, °C
    stale: bool
    engine: Engine = field(
        repr=False
    )  # with only its active alerts, and only the ends of its main trends and recoveries


@dataclass(frozen=True)
class Case:
    """An alert, with what people have made of it."""

    id: int
    engine: str
    alert: Alert
    state: ReviewState
    active: bool  # it sets its engine's status
    flight: int | None  # in which it was raised, among the engine's; None if it is withdrawn
    reviews: list[StoredReview]
    notes: list[StoredNote]  # how it has changed, and where a newer analysis disagrees; oldest first


@dataclass(frozen=True)
class PlacedEvent:
    """An event, placed on an engine's charts."""

    event: StoredEvent
    hours: float
    recovery: Recovery | None  # of a wash or a repair, once a flight has followed it


@dataclass(frozen=True)
class Installation:
    serial: str | None  # None where nobody has given it
    aircraft: str
    position: int
    since: datetime | None  # None: from the aircraft's first log
    until: datetime | None  # None: it is still there


@dataclass(frozen=True)
class EngineFile:
    """All that is known of one engine position."""

    engine: Engine
    serial: str | None
    stale: bool
    cases: list[Case]  # one for each of `engine.alerts`
    withdrawn: list[Case]  # by a change to the logs, the events or the profile
    marks: list[PlacedEvent]
    installations: list[Installation]
    outlook: Outlook  # of the whole fleet


@dataclass(frozen=True)
class Stint:
    """One engine's time on one airframe."""

    installation: Installation
    hours: float
    flights: range = field(repr=False)  # its places in `file.engine.flights` and in that engine's trends
    cases: list[Case]
    marks: list[PlacedEvent]
    file: EngineFile = field(repr=False)


@dataclass(frozen=True)
class Added:
    files: list[FileOutcome]
    notes: list[str]
    aircraft: list[str]  # that got new logs
    raised: list[Case]  # alerts that are new
