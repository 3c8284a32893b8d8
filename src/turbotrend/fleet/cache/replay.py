"""Bring one aircraft's monitor up to date, from the last checkpoint that still holds."""

import hashlib
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate, groupby
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, select, update

from turbotrend.core.errors import InputError
from turbotrend.core.findings import Alert
from turbotrend.core.saving import Codec
from turbotrend.fleet.cache.logbook import FlightOrigin, StoredLogbook
from turbotrend.fleet.cache.pieces import key_of, next_piece
from turbotrend.fleet.db.damage import DamagedCacheError
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import (
    IN_FLIGHT_ORDER,
    Checkpoint,
    LearnedBaseline,
    StoredBaseline,
    StoredLog,
    StoredReading,
)
from turbotrend.fleet.records import baselines
from turbotrend.fleet.records.baselines import FLIGHT_KEYS, TrainingPeriod
from turbotrend.fleet.records.readings import NOT_REMOVED, corrected_since, rows_of
from turbotrend.fleet.records.work import Work
from turbotrend.fleet.results import may_be_in
from turbotrend.ingest.sheets.table import Row, checks_of, interleave
from turbotrend.monitor.alerts import AlertId
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.digest import Segment
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.monitor import Monitor
from turbotrend.monitor.training import TrainingFlights, logs_after_a_change
from turbotrend.monitor.training_slips import FEWEST_READINGS, TrainingSlips

CHECKPOINT_EVERY = 50  # logs or readings, at the end of a history. Further back there are fewer
LONGEST_RUN = 500  # segments that are gathered for the monitor to watch in one go


@dataclass
class Bookmark:
    """What the store must know of a monitor to go on with it, besides the monitor's own state."""

    training: TrainingPeriod | None  # None while no engine is learning
    checksum: str = ""  # of today's baseline
    raised_in: dict[AlertId, int] = field(default_factory=dict)  # each alert's flight
    read_until: datetime = datetime.min  # the time of the last typed reading
    is_exceeding: bool = False  # whether that reading was beyond a limit
    steps: int = 0  # logs and readings since a lasting checkpoint was last due


class _RecordedLog(NamedTuple):
    id: int
    samples: str
    start: datetime | None
    added: datetime


BASELINE = Codec(Baseline, None, DamagedCacheError)
_BOOKMARK = Codec(Bookmark, None, DamagedCacheError)


def rewind(store: Store, aircraft: str, *outdated: ColumnElement[bool]) -> None:
    """Drop the checkpoints that a change in the past has made wrong; with no condition, all of them."""
    store.session.execute(delete(Checkpoint).where(Checkpoint.aircraft == aircraft, *outdated))


def forget_baselines(store: Store, aircraft: str) -> None:
    """Drop an aircraft's learned baselines from the cache, so that each is learned again from its flights on record."""
    store.session.execute(delete(LearnedBaseline).where(LearnedBaseline.aircraft == aircraft))


def _hours_apart(flight: Flight, alert: Alert) -> float:
    """How many engine hours an alert is from its moment in this flight; infinite if it can't be of this flight.

    The hours tell apart undated logs that share a name.
    """
    raised = alert.raised
    if not may_be_in(raised, flight):
        return math.inf
    return abs(flight.moment(alert.engine, raised.seconds).hours - raised.hours)


class StoredMonitor:
    """An aircraft's monitor, which takes the stored logs and work in order. The cache is written by `save`."""

    def __init__(self, store: Store, aircraft: str, work: list[Work]) -> None:
        self.aircraft, self._store, self._learn = aircraft, store, store.aircraft(aircraft).learn
        self._profile = store.profile_of(aircraft)
        start = self._starting_point()
        self.logbook = StoredLogbook(store, aircraft, start.flights if start else 0)
        self._monitor = self._restored(start) if start else Monitor(self._profile, self._learn, self.logbook)
        self._bookmark = _BOOKMARK.load(start.bookmark) if start else Bookmark(TrainingPeriod(self._learn))
        self._logs, self._until = (start.logs, start.until) if start else (0, datetime.min)
        self.view, self.raised_in = self._monitor.view, self._bookmark.raised_in
        self.recorded: StoredBaseline | None = None  # the baseline that it is learning again, if that is on record
        self._first_flight = len(self.logbook)
        self._gathered: list[Segment] = []  # that the monitor has yet to be given
        self._in_flight = False  # whether the last of those left its flight unfinished
        self._work = deque(each for each in work if not start or each.entry.takes_effect > start.until)
        self._checkpoints: list[Checkpoint] = []
        self._learned: list[LearnedBaseline] = []
        self._ahead: deque[_RecordedLog | Row] = deque()  # the logs and readings left, with the one in hand
        self._due_baselines = self._run()

    def next_due(self) -> TrainingFlights | None:
        """Go on until a baseline is due, which must then be adopted. None once all logs and work are taken."""
        return self._monitor.training_flights() or next(self._due_baselines, None)

    def cached(self) -> LearnedBaseline | None:
        """The baseline in the cache that was learned from the very flights that are due, if there is one."""
        return self._store.session.get(LearnedBaseline, (self.aircraft, self._checksum()))

    def record(self, known: StoredBaseline | None = None) -> StoredBaseline:
        """The record of the baseline that is due. One that was learned from the same values may be `known`."""
        if self.recorded and known in (None, self.recorded):
            return self.recorded
        assert self._bookmark.training
        return baselines.put_on_record(self._store, self.aircraft, self._bookmark.training, self._due().keys, known)

    def adopt(self, baseline: Baseline | None, row: StoredBaseline | None, slips: TrainingSlips | None = None) -> None:
        """Watch against a new baseline, which is on record as `row`.

        Both are None if the flights taught nothing. The flights' `slips` are sought, unless they are given.
        """
        checksum, learned = self._checksum(), baseline and BASELINE.dump(baseline)
        self._monitor.adopt(baseline, slips)
        self._note_alerts(len(self.logbook))
        self.recorded = None
        if learned and row and (joined := self.view.baseline):
            self._bookmark.training, self._bookmark.checksum = None, checksum
            self._learned.append(
                LearnedBaseline(
                    aircraft=self.aircraft,
                    checksum=checksum,
                    baseline=row.id,
                    first_flight=len(self.logbook),
                    learned=learned,
                    joined=BASELINE.dump(joined),
                )
            )

    def save(self) -> None:
        session, own = self._store.session, LearnedBaseline.aircraft == self.aircraft
        redone = update(LearnedBaseline).where(own, LearnedBaseline.first_flight > self._first_flight)
        has_redone = session.scalars(redone.values(first_flight=None).returning(LearnedBaseline.baseline)).all()
        if has_redone or self._learned or not self._first_flight:
            self._save_baselines()
        if self._checkpoints:
            rewind(self._store, self.aircraft, ~Checkpoint.lasting)
            session.add_all(self._checkpoints)
        self.logbook.save()

    def _save_baselines(self) -> None:
        session, own = self._store.session, LearnedBaseline.aircraft == self.aircraft
        for learned in self._learned:
            session.merge(learned)
        in_use = set(session.scalars(select(LearnedBaseline.baseline).where(own, LearnedBaseline.first_flight >= 0)))
        for row in session.scalars(select(StoredBaseline).where(StoredBaseline.aircraft == self.aircraft)):
            row.in_use = row.id in in_use

    def _restored(self, checkpoint: Checkpoint) -> Monitor:
        try:
            return Monitor.restore(self._profile, checkpoint.state, self.logbook)
        except InputError as error:
            raise DamagedCacheError from error

    def _starting_point(self) -> Checkpoint | None:
        """The latest checkpoint, unless new readings may prolong an exceedance that it cut short."""
        own = select(Checkpoint).where(Checkpoint.aircraft == self.aircraft)
        own = own.order_by(Checkpoint.logs.desc(), Checkpoint.flights.desc()).limit(1)
        latest = self._store.session.scalar(own)
        if latest and (bookmark := _BOOKMARK.load(latest.bookmark)).is_exceeding and self._checks(bookmark):
            return self._store.session.scalar(own.where(Checkpoint.lasting))
        return latest

    def _checks(self, after: Bookmark) -> list[Row]:
        own = (StoredReading.aircraft == self.aircraft, StoredReading.time > after.read_until, NOT_REMOVED)
        return checks_of(rows_of(self._store, *own), self._profile.channels)

    def _run(self) -> Iterator[TrainingFlights]:
        query = select(StoredLog.id, StoredLog.samples, StoredLog.start, StoredLog.added).order_by(StoredLog.place)
        query = query.where(StoredLog.aircraft == self.aircraft, IN_FLIGHT_ORDER, StoredLog.place >= self._logs)
        logs = [_RecordedLog(*log) for log in self._store.session.execute(query)]
        # An undated log was flown before it was added, and before any that follows it was.
        latest = list(accumulate((log.start or log.added for log in reversed(logs)), min))[::-1]
        undated = dict(zip(logs, latest, strict=True))
        steps = interleave(list(undated.items()), self._checks(self._bookmark))
        self._ahead.extend(each for step in steps for each in (step if isinstance(step, list) else [step]))
        for step in steps:
            yield from self._take_readings(step) if isinstance(step, list) else self._take_log(step, undated[step])
        self._maintain(datetime.max)

    def _take_log(self, log: _RecordedLog, undated: datetime) -> Iterator[TrainingFlights]:
        for segment in self._store.digests.take(log.samples, self._profile):
            yield from self._watch(segment, FlightOrigin(log.id, segment.began or undated))
        self._ahead.popleft()
        self._logs += 1
        self._bookmark.is_exceeding = False
        self._bookmark.steps += 1
        self._note_checkpoint(may_last=True)

    def _take_readings(self, run: list[Row]) -> Iterator[TrainingFlights]:
        """Watch typed readings in pieces, with a checkpoint between them.

        While a baseline is learned from a number of whole tables, they are not cut.
        """
        bookmark = self._bookmark
        while run:
            by_tables = bookmark.training and 0 < (bookmark.training.learn or 0) < FEWEST_READINGS
            piece = next_piece(run, len(run) if by_tables else self._steps_to_checkpoint(), self._profile)
            rows, run = deque(run[: piece.rows]), run[piece.rows :]
            bookmark.read_until, bookmark.is_exceeding = rows[-1].time, piece.is_exceeding
            for segment in piece.segments:
                yield from self._watch(segment, FlightOrigin(rows[0].heading.log, rows[0].time, rows[0].id))
                if segment.ends_flight:
                    rows.popleft()
                    self._ahead.popleft()
            bookmark.steps += piece.rows
            following = self._ahead[0] if self._ahead else None
            next_is_of_same_time = isinstance(following, Row) and following.time == bookmark.read_until
            self._note_checkpoint(may_last=not (piece.is_exceeding or next_is_of_same_time))

    def _watch(self, segment: Segment, origin: FlightOrigin) -> Iterator[TrainingFlights]:
        """Segments are gathered into runs, which end where there is work to tell of, or a baseline may be due."""
        if not self._in_flight:
            self._until = max(self._until, origin.time)
            self._maintain(self._until)
            self._follow_training(origin.log, segment.flight_start)
            self.logbook.expect(origin._replace(time=self._until))
        self._gathered.append(segment)
        self._in_flight = not segment.ends_flight
        if segment.ends_flight and (self._bookmark.training or len(self._gathered) >= LONGEST_RUN):
            self._watch_gathered()
            if flights := self._monitor.training_flights():
                yield flights

    def _watch_gathered(self) -> None:
        if self._gathered:
            first_new, run, self._gathered = len(self.logbook), self._gathered, []
            self._monitor.watch(run)
            self._note_alerts(first_new)

    def _steps_to_checkpoint(self) -> int:
        """How many more logs or readings there are before the next lasting checkpoint.

        It lies halfway to the end, so a long history has few, and a late log redoes at most twice what follows it.
        """
        steps = self._bookmark.steps
        return max(CHECKPOINT_EVERY, (steps + len(self._ahead)) // 2) - steps

    def _note_checkpoint(self, may_last: bool) -> None:
        """Make a checkpoint if a lasting one is due and `may_last`, or if nothing is left to take."""
        is_due = may_last and self._steps_to_checkpoint() <= 0
        if is_due:
            self._bookmark.steps = 0
            self._watch_gathered()
        # Learning writes into earlier flights when it ends, so nothing may be rewound into the middle of it.
        lasting = is_due and not self._bookmark.training and not self.view.first_training_flight()
        if lasting or not self._ahead:
            self._watch_gathered()
            self._checkpoints.append(self._checkpoint(lasting))

    def _maintain(self, now: datetime) -> None:
        """Tell the monitor of the work that has taken effect by `now`, and of any that may have."""
        while self._work and self._work[0].entry.takes_effect <= now:
            self._watch_gathered()
            entry, learn = self._work.popleft()
            if entry.kind.starts_baseline:
                usual = logs_after_a_change(self._learn, self.view.baseline)
                self._monitor.relearn(None if entry.position is None else [entry.position], learn or usual, entry.kind)
                self._bookmark.training, self.recorded = TrainingPeriod(learn), None
            elif len(self.logbook):
                self._monitor.maintain(entry)
            self._note_alerts(len(self.logbook))
        if any(each.entry.time <= now for each in self._work):
            self._watch_gathered()
            self._monitor.allow_for_changes((each.entry for each in self._work), now)

    def _follow_training(self, log: int, flight_start_s: float) -> None:
        """Before a flight, note its log in the training period.

        If that period's baseline is on record, have the monitor learn from the same flights.
        """
        period = self._bookmark.training
        if not period:
            return
        if not period.logs:
            period.first_s, is_first = flight_start_s, not self.view.baseline
            self.recorded = self._recorded_for(period, is_first)
            if self.recorded:
                self._monitor.train_on(FLIGHT_KEYS.load(self.recorded.flights))
        elif self.recorded and log not in self.recorded.logs:  # a newer analysis cuts the logs into other flights
            self.recorded = None
            self._monitor.train_on([])
        if period.logs[-1:] != [log]:
            period.logs.append(log)

    def _recorded_for(self, period: TrainingPeriod, is_first: bool) -> StoredBaseline | None:
        """The baseline on record for a period that begins now.

        There is none if a reading that it was learned from has since been corrected or removed.
        """
        logs = (each.heading.log if isinstance(each, Row) else each.id for each in self._ahead)
        row = baselines.recorded_for(self._store, self.aircraft, period, [log for log, _ in groupby(logs)], is_first)
        if not row:
            return None
        corrected = {made.reading for made in corrected_since(self._store, row)}
        readings = [each for each in self._ahead if isinstance(each, Row)]
        tables = {(each.heading.name, each.heading.start) for each in readings}
        as_they_were = {key_of(each) for each in readings} - {key_of(each) for each in readings if each.id in corrected}
        learned_from = (key for key in FLIGHT_KEYS.load(row.flights) if (key.log, key.log_start) in tables)
        return row if as_they_were.issuperset(learned_from) else None

    def _note_alerts(self, first_new: int) -> None:
        """Find each new alert's flight: from `first_new` on, or the one before, whose last look may be put off."""
        alerts, latest_first = self.view.alerts, range(max(first_new - 1, 0), len(self.logbook))[::-1]
        for number in alerts.keys() - self.raised_in.keys():
            self.raised_in[number] = min(
                latest_first, key=lambda each: _hours_apart(self.logbook[each], alerts[number])
            )

    def _due(self) -> TrainingFlights:
        flights = self._monitor.training_flights()
        assert flights, "a baseline is due"
        return flights

    def _checksum(self) -> str:
        """A checksum of all that the baseline now due is learned from, other aircraft aside."""
        return hashlib.sha256((self._bookmark.checksum + self._due().checksum()).encode()).hexdigest()

    def _checkpoint(self, lasting: bool) -> Checkpoint:
        return Checkpoint(
            aircraft=self.aircraft,
            logs=self._logs,
            flights=len(self.logbook),
            until=self._until,
            lasting=lasting,
            bookmark=_BOOKMARK.dump(self._bookmark),
            state=self._monitor.save(with_flights=False).encode(),
        )
