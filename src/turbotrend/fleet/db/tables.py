"""The store's tables. A change to any of them needs a migration.

The record is what people gave or were told: it is never deleted, and never changes unseen. The cache is what the
monitor made of it, and can be made again.
"""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

from sqlalchemy import JSON, ColumnElement, Enum, ForeignKey, Index, TypeDecorator, exists
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedAsDataclass, mapped_column

from turbotrend.core.maintenance import EventKind

PROGRAM = "turbotrend"  # the author of what the store records by itself

Key = Annotated[int, mapped_column(primary_key=True)]
OfAircraft = Annotated[str, mapped_column(ForeignKey("aircraft.name"), index=True)]
AircraftKey = Annotated[str, mapped_column(ForeignKey("aircraft.name"), primary_key=True)]


class ReviewState(StrEnum):
    """Where an alert stands with the people who answer for it."""

    OPEN = "open"  # nobody has looked
    ACKNOWLEDGED = "acknowledged"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"
    REOPENED = "reopened"


DECISIONS = (ReviewState.CONFIRMED, ReviewState.DISMISSED)  # the reviews that settle an alert


class Removal(StrEnum):
    """Why a log is out of its aircraft's history."""

    BY_A_PERSON = "by_a_person"  # it stays out, even if its file comes again
    REPLACED = "replaced"  # by a fuller copy, or by its own file read again
    FILES_LOST = "files_lost"  # until a check finds that they are back


def _by_value(kind: type[StrEnum]) -> Enum:
    return Enum(kind, native_enum=False, length=20, values_callable=lambda members: [each.value for each in members])


class _CorrectedValue(TypeDecorator[Any]):
    """A number, words or a blank. SQLite gives a whole number back as an integer."""

    impl, cache_ok = JSON, True

    def process_result_value(self, value: Any, dialect: Any) -> Any:
        return float(value) if isinstance(value, int) else value


class Table(MappedAsDataclass, DeclarativeBase):
    pass


# The record


class Setting(Table, kw_only=True):
    __tablename__ = "settings"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


class StoredProfile(Table, kw_only=True):
    """A profile as it was given, so that the store needs none of the user's files."""

    __tablename__ = "profiles"

    id: Mapped[Key] = mapped_column(init=False)
    content: Mapped[str] = mapped_column(repr=False)  # a `Profile` as JSON
    layers: Mapped[list[Any]] = mapped_column(JSON, repr=False)  # that it was made from: see ingest.profiles.Layer


class StoredAircraft(Table, kw_only=True):
    __tablename__ = "aircraft"

    name: Mapped[str] = mapped_column(primary_key=True)
    learn: Mapped[int | None] = mapped_column(default=None)  # its first logs that are healthy
    folder: Mapped[str | None] = mapped_column(default=None)  # of its first log, if that gave it its name
    former_names: Mapped[list[str]] = mapped_column(JSON, default_factory=list)  # which its logs may still give
    profile: Mapped[int | None] = mapped_column(ForeignKey("profiles.id"), default=None)  # None until it has a log
    profile_is_chosen: Mapped[bool] = mapped_column(default=False)  # by a person, and not by its data
    units: Mapped[dict[str, str]] = mapped_column(JSON, default_factory=dict)  # see profile_choice.SettledProfile


class StoredLog(Table, kw_only=True):
    __tablename__ = "logs"
    __table_args__ = (  # A row is long, so what is asked of all the logs is answered from an index alone.
        Index("ix_logs_place", "aircraft", "place", "start"),
        Index("ix_logs_span", "aircraft", "end"),
        Index("ix_logs_recorder", "recorder", "aircraft", "place"),
    )

    id: Mapped[Key] = mapped_column(init=False)
    aircraft: Mapped[str] = mapped_column(ForeignKey("aircraft.name"))
    name: Mapped[str]
    path: Mapped[str]  # as it was given
    start: Mapped[datetime | None] = mapped_column(index=True)
    end: Mapped[datetime | None]
    rows: Mapped[int] = mapped_column(index=True)
    added: Mapped[datetime]
    place: Mapped[int | None] = mapped_column(default=None)  # in flight order, or among the sheets; None if removed
    removed: Mapped[str | None] = mapped_column(default=None)  # by whom, when and why
    removal: Mapped[Removal | None] = mapped_column(_by_value(Removal), default=None, repr=False)
    original: Mapped[str] = mapped_column(index=True, repr=False)  # these three are names in the file store
    samples: Mapped[str] = mapped_column(repr=False)
    map_file: Mapped[str | None] = mapped_column(repr=False)
    recorder: Mapped[str | None] = mapped_column(default=None, repr=False)  # its header's key, if that is known
    settled: Mapped[bool] = mapped_column(default=True, repr=False)  # no other log in its file was refused
    fingerprint: Mapped[bytes] = mapped_column(deferred=True, repr=False)  # to know it again: see placing.Fingerprint

    @property
    def is_removed_by_a_person(self) -> bool:
        return self.removal is Removal.BY_A_PERSON

    def remove(self, removal: Removal, words: str) -> None:
        """Mark it as removed. A person's `words` are signed already, and the store's own are given their time."""
        self.removal = removal
        self.removed = words if removal is Removal.BY_A_PERSON else f"on {datetime.now():%Y-%m-%d %H:%M}: {words}"

    def let_back(self) -> None:
        self.removal = self.removed = None


class StoredSheet(Table, kw_only=True):
    """A log that is a table of typed readings. Its place is not among the flights: each reading has its own."""

    __tablename__ = "sheets"

    log: Mapped[int] = mapped_column(ForeignKey("logs.id"), primary_key=True)
    book: Mapped[int]  # the first log of all the copies of its file, whichever aircraft they are of
    columns: Mapped[dict[str, list[Any]]] = mapped_column(JSON)  # each one's source, by a name such as "tgt 1"
    unread: Mapped[list[list[Any]]] = mapped_column(JSON)  # the columns that were not understood
    blank: Mapped[list[str]] = mapped_column(JSON)  # and those that were, and had no values
    checksum: Mapped[str]  # of its times and cells
    # What it said of each reading, for its next copy to be set against; None once that has come.
    rows: Mapped[bytes | None] = mapped_column(deferred=True, default=None, repr=False)


IN_FLIGHT_ORDER = StoredLog.place.is_not(None) & ~exists().where(StoredSheet.log == StoredLog.id)  # the recorded logs


class StoredReading(Table, kw_only=True):
    """A typed reading as it now stands. Its corrections say how it stood before."""

    __tablename__ = "readings"
    __table_args__ = (Index("ix_readings_time", "aircraft", "time"),)

    id: Mapped[Key] = mapped_column(init=False)
    aircraft: Mapped[str] = mapped_column(ForeignKey("aircraft.name"))
    time: Mapped[datetime]
    log: Mapped[int] = mapped_column(ForeignKey("logs.id"))  # that brought it
    cells: Mapped[dict[str, float | str]] = mapped_column(JSON)  # canonical values and words, named as its columns are
    removed: Mapped[str | None] = mapped_column(default=None)  # by whom, when and why


class StoredCorrection(Table, kw_only=True):
    __tablename__ = "corrections"

    id: Mapped[Key] = mapped_column(init=False)
    reading: Mapped[int] = mapped_column(ForeignKey("readings.id"), index=True)
    column: Mapped[str]  # a cell's name, or else "time", "aircraft" or "removed"
    old: Mapped[Any] = mapped_column(_CorrectedValue, nullable=True)  # None for a blank
    new: Mapped[Any] = mapped_column(_CorrectedValue, nullable=True)
    by: Mapped[str]
    time: Mapped[datetime] = mapped_column(default_factory=datetime.now)
    why: Mapped[str] = mapped_column(default="")
    log: Mapped[int | None] = mapped_column(ForeignKey("logs.id"), default=None)  # the copy of a sheet that made it


class StoredSample(Table, kw_only=True):
    """An oil analysis, a run-down or the like. A correction is a new row, and marks the old one `removed`."""

    __tablename__ = "samples"

    id: Mapped[Key] = mapped_column(init=False)
    aircraft: Mapped[OfAircraft]
    position: Mapped[int]
    time: Mapped[datetime]
    sample: Mapped[bytes]  # see records/samples.py
    given_as: Mapped[str]  # the name of the file that brought it as it now stands
    original: Mapped[str] = mapped_column(repr=False)  # that file, in the file store
    added: Mapped[datetime]
    removed: Mapped[str | None] = mapped_column(default=None)  # by whom, when and why
    gave_way_to: Mapped[str | None] = mapped_column(default=None, repr=False)  # the original that corrected it


class StoredRecorder(Table, kw_only=True):
    """A header that logs have come with, and what people have said of it."""

    __tablename__ = "recorders"

    id: Mapped[Key] = mapped_column(init=False)
    key: Mapped[str] = mapped_column(unique=True)  # see mapping.recorder_key
    answers: Mapped[dict[str, Any]] = mapped_column(JSON, default_factory=dict)  # the tables of a map file
    changed: Mapped[datetime | None] = mapped_column(default=None)


class StoredImport(Table, kw_only=True):
    """What was said when some files were added. Only the latest imports are kept."""

    __tablename__ = "imports"

    id: Mapped[Key] = mapped_column(init=False)
    time: Mapped[datetime] = mapped_column(default_factory=datetime.now)
    notes: Mapped[list[str]] = mapped_column(JSON)
    raised: Mapped[list[int]] = mapped_column(JSON)  # the alerts' numbers


class StoredOutcome(Table, kw_only=True):
    __tablename__ = "outcomes"
    __table_args__ = (Index("ix_outcomes_import", "import_id", "outcome"),)

    id: Mapped[Key] = mapped_column(init=False)
    import_id: Mapped[int] = mapped_column(ForeignKey("imports.id"))
    path: Mapped[str]
    outcome: Mapped[str]
    aircraft: Mapped[str | None]  # that its logs went to, as they were then called
    rows: Mapped[int]
    reason: Mapped[str | None]
    notes: Mapped[list[str]] = mapped_column(JSON)


class FileStamp(Table, kw_only=True):
    """How an original looked where it was last found. See imports/stamps.py."""

    __tablename__ = "stamps"

    original: Mapped[str] = mapped_column(primary_key=True)
    stamp: Mapped[bytes] = mapped_column(index=True)


class StoredEvent(Table, kw_only=True):
    __tablename__ = "events"

    id: Mapped[Key] = mapped_column(init=False)
    kind: Mapped[EventKind] = mapped_column(_by_value(EventKind))
    aircraft: Mapped[OfAircraft]
    position: Mapped[int | None] = mapped_column(default=None)  # None for all of the aircraft's engines
    time: Mapped[datetime | None]  # on the logs' clock; None for an engine that was there from the first log
    has_hour: Mapped[bool] = mapped_column(default=True)  # without one, `time` is the day's end
    part: Mapped[str | None] = mapped_column(default=None)  # that its words point to
    by: Mapped[str]
    note: Mapped[str] = mapped_column(default="")
    serial: Mapped[str | None] = mapped_column(default=None)
    learn: Mapped[int | None] = mapped_column(default=None)  # logs for the new baseline
    recorded: Mapped[datetime] = mapped_column(default_factory=datetime.now)
    undone: Mapped[str | None] = mapped_column(default=None)  # by whom, when and why
    reading: Mapped[int | None] = mapped_column(default=None, repr=False)  # whose remark or serial number tells of it

    @property
    def when(self) -> str | None:
        """Its time as people gave it, with or without the hour."""
        return self.time.strftime("%Y-%m-%d %H:%M" if self.has_hour else "%Y-%m-%d") if self.time else None


class StoredBaseline(Table, kw_only=True):
    """What a baseline is learned from. Any release can learn it again from this; the numbers are in the cache."""

    __tablename__ = "baselines"

    id: Mapped[Key] = mapped_column(init=False)
    aircraft: Mapped[OfAircraft]
    flights: Mapped[bytes] = mapped_column(default=b"")  # each by its log's name and start, and its own start in that
    pool: Mapped[list[int]] = mapped_column(JSON, default_factory=list)  # those learned with it, if it is a first one
    learn: Mapped[int | None] = mapped_column(default=None)  # these three: see baselines.TrainingPeriod
    logs: Mapped[list[int]] = mapped_column(JSON, default_factory=list)
    first_s: Mapped[float] = mapped_column(default=0.0)
    corrections: Mapped[int] = mapped_column(default=0)  # the last that had been made to any reading by then
    in_use: Mapped[bool] = mapped_column(default=False)  # one that is not may still be in another's pool


class StoredAlert(Table, kw_only=True):
    """An alert, under the number by which people know it. See records/alerts.py for how it may change."""

    __tablename__ = "alerts"

    id: Mapped[Key] = mapped_column(init=False)
    aircraft: Mapped[OfAircraft]
    position: Mapped[int]
    alert: Mapped[bytes] = mapped_column(default=b"")  # as people were told it
    found: Mapped[bytes] = mapped_column(default=b"")  # these three: see matching.RecordedAlert
    found_ids: Mapped[list[int]] = mapped_column(JSON, default_factory=list)
    seen_until: Mapped[bytes] = mapped_column(default=b"")
    withdrawn: Mapped[bool] = mapped_column(default=False)  # by a change that a person made to the past
    held_since: Mapped[datetime | None] = mapped_column(default=None)  # when a newer analysis would have closed it
    flight: Mapped[int | None] = mapped_column(default=None)  # among its engine's; None if it is withdrawn
    active: Mapped[bool] = mapped_column(default=False, index=True)  # it sets its engine's status
    left_with: Mapped[str | None] = mapped_column(default=None, index=True)  # the serial that was removed with it open


class StoredNote(Table, kw_only=True):
    """What the store has to say of a change that nobody asked for by name."""

    __tablename__ = "notes"

    id: Mapped[Key] = mapped_column(init=False)
    alert: Mapped[int | None] = mapped_column(ForeignKey("alerts.id"), index=True, default=None)  # None: of the store
    time: Mapped[datetime] = mapped_column(default_factory=datetime.now)
    text: Mapped[str]


class StoredReview(Table, kw_only=True):
    __tablename__ = "reviews"

    id: Mapped[Key] = mapped_column(init=False)
    alert: Mapped[int] = mapped_column(ForeignKey("alerts.id"), index=True)
    verdict: Mapped[ReviewState] = mapped_column(_by_value(ReviewState))
    by: Mapped[str]
    time: Mapped[datetime] = mapped_column(default_factory=datetime.now)
    why: Mapped[str] = mapped_column(default="")
    cause: Mapped[str | None] = mapped_column(default=None)
    extent: Mapped[bytes | None] = mapped_column(default=None, repr=False)  # of what was dismissed
    precedent: Mapped[str | None] = mapped_column(default=None, repr=False)  # that a confirmed trend leaves


# The cache


class LearnedBaseline(Table, kw_only=True):
    """A baseline's numbers, under a checksum of its flights' values, so that a replay need not learn them again."""

    __tablename__ = "learned_baselines"

    aircraft: Mapped[AircraftKey]
    checksum: Mapped[str] = mapped_column(primary_key=True)
    baseline: Mapped[int] = mapped_column(ForeignKey("baselines.id"))
    first_flight: Mapped[int | None]  # that it watched; None while it is not in use
    learned: Mapped[bytes] = mapped_column(deferred=True)
    joined: Mapped[bytes] = mapped_column(deferred=True)  # with the baselines of the engines that were not changed


class Checkpoint(Table, kw_only=True):
    """A monitor between two logs."""

    __tablename__ = "checkpoints"

    aircraft: Mapped[AircraftKey]
    logs: Mapped[Key]  # that it has taken
    flights: Mapped[Key]
    until: Mapped[datetime]  # the latest flight's start
    lasting: Mapped[bool]  # or only until there is a later one
    bookmark: Mapped[bytes]  # see replay.Bookmark
    state: Mapped[bytes]  # without its logbook


class StoredFlight(Table, kw_only=True):
    __tablename__ = "flights"

    aircraft: Mapped[AircraftKey]
    number: Mapped[Key]
    log: Mapped[int] = mapped_column(ForeignKey("logs.id"))
    reading: Mapped[int | None]  # that it is
    time: Mapped[datetime]  # of its start, or of an earlier flight's if that is later
    positions: Mapped[int]  # a bit for each engine
    learning: Mapped[bool]
    runs: Mapped[bytes]  # its regimes, packed
    entry: Mapped[bytes]  # in the monitor's logbook

    @classmethod
    def has_engine(cls, position: int) -> ColumnElement[bool]:
        return cls.positions.bitwise_and(1 << position) > 0


class StoredEngine(Table, kw_only=True):
    __tablename__ = "engines"

    aircraft: Mapped[AircraftKey]
    position: Mapped[Key]
    serial: Mapped[str | None]
    last_flight: Mapped[datetime]
    unreviewed: Mapped[int]
    brief: Mapped[bytes]  # see ranking.PackedEngine
    recent: Mapped[bytes]  # the ends of its trends, packed
    tally: Mapped[bytes]  # for the Markov chain


CACHE = (StoredEngine, StoredFlight, Checkpoint, LearnedBaseline)
