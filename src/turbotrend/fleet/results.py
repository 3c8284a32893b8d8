"""What the store answers, for commands, pages and Python. Values are in canonical units."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from turbotrend.assessment.results import Engine
from turbotrend.core.findings import Alert, Moment, Recovery, Status
from turbotrend.core.profile import Profile
from turbotrend.core.results import BaseResult, PlottedResult
from turbotrend.expert.states import Outlook
from turbotrend.fleet.db.tables import ReviewState, StoredEvent, StoredLog, StoredNote, StoredReview
from turbotrend.ingest.intake import FileOutcome
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.queries import Query


@dataclass(frozen=True)
class Standing:
    """An engine's line in the fleet's list."""

    id: str  # such as "AC07/2"
    aircraft: str
    position: int
    serial: str | None
    status: Status
    headline: str
    hours: float  # by the hour meter where one is recorded; else run at this position, by any engine
    last_flight: datetime  # with usable data; for an undated log, when it was added
    margin: float | None  # of gas temperature, °C
    wear: float | None  # of that margin, what ordinary wear has used
    wash_gain: float | None  # and what a wash would give back now
    hours_left: float | None  # until the margin is gone, with no wash or repair; None where that can't be said
    open_alerts: int  # that set the status
    unreviewed: int  # of those
    recent: list[float | None]  # gas temperature over the baseline in the last flights, °C
    stale: bool
    # It has only its open and latest alerts, and the ends of its main trends and recoveries.
    engine: Engine = field(repr=False)


@dataclass(frozen=True)
class Case(BaseResult):
    """An alert, with what people have made of it."""

    id: int
    engine: str
    alert: Alert
    state: ReviewState
    active: bool  # it sets its engine's status
    flight: int | None  # in which it was raised, among the engine's; None if it is withdrawn
    reviews: list[StoredReview]
    notes: list[StoredNote]  # how it has changed, and where a newer analysis disagrees; oldest first
    decision: StoredReview | None  # the review that its state comes from, which need not be the last
    reviewed: str  # that review in words: its verdict, by whom, when, and what was found
    revision: str  # changes with each review, and with what the alert says
    on_record: Alert = field(repr=False)  # with our own causes and checks, which in `alert` give way to what was found
    profile: Profile = field(repr=False, compare=False)  # of its aircraft

    @property
    def closed_as(self) -> str | None:
        """Why it does not set its engine's status, in a word."""
        if self.active:
            return None
        if self.flight is None:
            return "withdrawn"
        if self.state is ReviewState.DISMISSED:
            return "dismissed"
        return "ended" if self.alert.ended else "closed"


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
class SerialNumber:
    """A line in the list of engines."""

    serial: str | None  # None for an engine whose number nobody has given
    engine: str | None  # where it is now, such as "AC07/2"; None if it is on no aircraft
    installations: list[Installation]  # in time order


@dataclass(frozen=True)
class QueriedReading:
    reading: int | None  # None for a sample, and in a table that has no dates
    query: Query


@dataclass(frozen=True)
class EngineFile(PlottedResult):
    """All that is known of one engine position."""

    engine: Engine
    serial: str | None
    stale: bool
    cases: list[Case]  # one for each of `engine.alerts`
    withdrawn: list[Case]  # by a change to the logs, the events or the profile
    marks: list[PlacedEvent]
    installations: list[Installation]
    outlook: Outlook  # of the whole fleet
    tables: list[str]  # the files that its samples are from
    queries: list[QueriedReading]  # the engine's, with the readings to correct

    def flight_of(self, moment: Moment) -> int | None:
        """Its place among the engine's flights; None if its log is no longer there."""
        begun = (number for number, flight in enumerate(self.engine.flights) if may_be_in(moment, flight))
        return max(begun, default=None)


@dataclass(frozen=True)
class Stint(BaseResult):
    """One engine's time on one airframe."""

    installation: Installation
    hours: float
    flights: range = field(repr=False)  # its places in `file.engine.flights` and in that engine's trends
    cases: list[Case]
    marks: list[PlacedEvent]
    file: EngineFile = field(repr=False)


@dataclass(frozen=True)
class TypedValue:
    name: str  # as it was entered, such as "ITT 2 (°F)"
    value: float | str  # a number is in `unit`, which need not be the canonical one
    unit: str
    column: str  # as a correction may name it, such as "tgt 2"

    @property
    def written(self) -> str:
        return _written(self.value)

    @property
    def label(self) -> str:
        """Its name, with its unit if that has none."""
        return self.name if not self.unit or re.search(r"[(\[%,]", self.name) else f"{self.name} ({self.unit})"


def _written(entry: float | str | None) -> str:
    """Hours that were typed with minutes have no end of decimals."""
    return f"{entry:.7g}" if isinstance(entry, float) else entry or "blank"


@dataclass(frozen=True)
class ReadingCorrection:
    name: str  # of a value, as it was entered; or else "time", "aircraft", or "removed" for one that was brought back
    old: float | str | None  # in that value's unit; None for a blank
    new: float | str | None
    by: str
    time: datetime
    why: str
    log: int | None  # the copy of a sheet that made it

    @property
    def said(self) -> str:
        if self.name == "removed":
            return f"brought back, after it was removed {self.old}"
        return f"{self.name} from {_written(self.old)} to {_written(self.new)}"


@dataclass(frozen=True)
class TypedReading(BaseResult):
    """A reading as it now stands. In an engine's file, that engine's part of it, with the aircraft's own values."""

    time: datetime | None
    values: list[TypedValue]
    log: int
    removed: str | None  # by whom, when and why
    id: int | None  # None in a table that has no dates
    aircraft: str
    source: str  # its log's name
    corrections: list[ReadingCorrection]  # oldest first


@dataclass(frozen=True)
class AuditedSample:
    time: datetime
    values: dict[str, str]  # by column, each with its unit
    table: str
    added: datetime
    removed: str | None  # by whom, when and why; that is also how one is corrected


@dataclass(frozen=True)
class AuditedLog:
    log: StoredLog
    sha256: str  # of its file, as it came


@dataclass(frozen=True)
class AuditedStint(BaseResult):
    """What is on record of one engine on one airframe, between an audit's dates. Each list is oldest first."""

    installation: Installation
    flights: int  # and readings
    logs: list[AuditedLog]  # with those that were removed or replaced
    readings: list[TypedReading]  # likewise
    samples: list[AuditedSample]  # of mechanical health, with those that were corrected or removed
    cases: list[Case]  # with those that were withdrawn
    events: list[StoredEvent]  # with those that were undone


@dataclass(frozen=True)
class AuditFile(BaseResult):
    """All that is on record of one engine."""

    serial: str
    since: datetime | None
    until: datetime | None
    made: datetime
    version: str  # of turbotrend
    analysis: str  # a checksum of the code that analysed the store
    profile: str  # its name
    limits: list[str]  # that the profile sets today, in words
    stints: list[AuditedStint]
    notes: list[StoredNote]  # what upgrades have done to the store


@dataclass(frozen=True)
class ProfileInUse:
    id: int
    name: str  # which need not be unique: a file may have been edited, and given to some aircraft only
    engine_type: str
    aircraft: list[str]
    limits: int  # how many it has
    is_for_new_aircraft: bool
    profile: Profile = field(repr=False)


@dataclass(frozen=True)
class LogCount:
    aircraft: str
    in_use: int
    removed: int  # by a person


@dataclass(frozen=True)
class Added(BaseResult):
    files: list[FileOutcome]
    notes: list[str]
    aircraft: list[str]  # that got new logs
    raised: list[Case]  # alerts that are new
    id: int | None = None  # by which `Fleet.outcomes` gives this again


def may_be_in(moment: Moment, flight: Flight) -> bool:
    """Whether a moment is of this flight's log, and not before the flight began."""
    is_of_its_log = (flight.log, flight.time(moment.seconds)) == (moment.log, moment.time)
    return is_of_its_log and flight.first_s <= moment.seconds
