"""Bring one aircraft's monitor up to date, from the last checkpoint that still holds."""

import hashlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate

from sqlalchemy import ColumnElement, delete, select, update

from turbotrend.core.errors import InputError
from turbotrend.core.saving import Codec
from turbotrend.fleet.cache import UNREADABLE
from turbotrend.fleet.cache.logbook import Origin, StoredLogbook
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import Checkpoint, LearnedBaseline, StoredBaseline, StoredLog
from turbotrend.fleet.records import baselines
from turbotrend.fleet.records.baselines import FLIGHT_KEYS, TrainingPeriod
from turbotrend.fleet.records.work import Work
from turbotrend.monitor.alerts import AlertId
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.digest import digest
from turbotrend.monitor.monitor import Monitor
from turbotrend.monitor.training import TrainingFlights, logs_after_a_change

CHECKPOINT_EVERY = 50  # logs: the most that a late flight has redone before its own place


@dataclass
class Bookmark:
    """What the store must know of a monitor to go on with it, besides the monitor's own state."""

    training: TrainingPeriod | None  # None while no engine is learning
    checksum: str = ""  # of today's baseline
    raised_in: dict[AlertId, int] = field(default_factory=dict)  # each alert's flight


BASELINE = Codec(Baseline, None, UNREADABLE)
_BOOKMARK = Codec(Bookmark, None, UNREADABLE)


def rewind(store: Store, aircraft: str, *outdated: ColumnElement[bool]) -> None:
    """Drop the checkpoints that a change in the past has made wrong; with no condition, all of them."""
    store.session.execute(delete(Checkpoint).where(Checkpoint.aircraft == aircraft, *outdated))


class StoredMonitor:
    """An aircraft's monitor, which takes the stored logs and work in order. The cache is written by `save`."""

    def __init__(self, store: Store, aircraft: str, work: list[Work]) -> None:
        self.aircraft, self._store, self._learn = aircraft, store, store.aircraft(aircraft).learn
        self._profile = store.profile_of(aircraft)
        latest = select(Checkpoint).where(Checkpoint.aircraft == aircraft).order_by(Checkpoint.logs.desc()).limit(1)
        start = store.session.scalar(latest)
        self.logbook = StoredLogbook(store, aircraft, start.flights if start else 0)
        self._monitor = self._restored(start) if start else Monitor(self._profile, self._learn, self.logbook)
        self._bookmark = _BOOKMARK.load(start.bookmark) if start else Bookmark(TrainingPeriod(self._learn))
        self._logs, self._until = (start.logs, start.until) if start else (0, datetime.min)
        self.view, self.raised_in = self._monitor.view, self._bookmark.raised_in
        self.recorded: StoredBaseline | None = None  # the baseline that it is learning again, if that is on record
        self._first_flight = len(self.logbook)
        self._work = deque(each for each in work if not start or each.entry.takes_effect > start.until)
        self._checkpoints: list[Checkpoint] = []
        self._learned: list[LearnedBaseline] = []
        self._pauses = self._run()

    def next_due(self) -> TrainingFlights | None:
        """Go on until a baseline is due, which must then be adopted. None once all logs and work are taken."""
        return self._monitor.training_flights() or next(self._pauses, None)

    def cached(self) -> LearnedBaseline | None:
        """What the very flights that are due have taught before."""
        return self._store.session.get(LearnedBaseline, (self.aircraft, self._checksum()))

    def record(self, known: StoredBaseline | None = None) -> StoredBaseline:
        """The record of the baseline that is due. One that was learned from the same values may be `known`."""
        if self.recorded and known in (None, self.recorded):
            return self.recorded
        assert self._bookmark.training
        return baselines.put_on_record(self._store, self.aircraft, self._bookmark.training, self._due().keys, known)

    def adopt(self, baseline: Baseline | None, row: StoredBaseline | None) -> None:
        """Both are None if the flights taught nothing."""
        checksum, learned = self._checksum(), baseline and BASELINE.dump(baseline)
        self._monitor.adopt(baseline)
        self._note_alerts()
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
        redone = LearnedBaseline.first_flight > self._first_flight
        session.execute(update(LearnedBaseline).where(own, redone).values(first_flight=None))
        for learned in self._learned:
            session.merge(learned)
        in_use = set(session.scalars(select(LearnedBaseline.baseline).where(own, LearnedBaseline.first_flight >= 0)))
        for row in session.scalars(select(StoredBaseline).where(StoredBaseline.aircraft == self.aircraft)):
            row.in_use = row.id in in_use
        if self._checkpoints:
            rewind(self._store, self.aircraft, ~Checkpoint.lasting)
            session.add_all(self._checkpoints)
        self.logbook.save()

    def _restored(self, checkpoint: Checkpoint) -> Monitor:
        try:
            return Monitor.restore(self._profile, checkpoint.state, self.logbook)
        except InputError as error:
            raise InputError(UNREADABLE) from error

    def _run(self) -> Iterator[TrainingFlights]:
        store = self._store
        query = select(StoredLog.id, StoredLog.samples, StoredLog.start, StoredLog.added).order_by(StoredLog.place)
        query = query.where(StoredLog.aircraft == self.aircraft, StoredLog.place >= self._logs)
        logs = store.session.execute(query).all()
        ahead = deque(log.id for log in logs)
        # An undated log was flown before it was added, and before any that follows it was.
        latest = list(accumulate((log.start or log.added for log in reversed(logs)), min))[::-1]
        for log, undated in zip(logs, latest, strict=True):
            for segment in digest(store.files.read_log(log.samples, self._profile), self._profile):
                if not self.view.in_flight:
                    self._until = max(self._until, segment.began or undated)
                    self._maintain(self._until)
                    self._follow_training(ahead, segment.flight_start)
                    self.logbook.origin = Origin(log.id, self._until)
                self._monitor.watch([segment])
                self._note_alerts()
                if flights := self._monitor.training_flights():
                    yield flights
            ahead.popleft()
            self._logs += 1
            # Learning writes into earlier flights when it ends, so nothing may be rewound into the middle of it.
            lasting = self._logs % CHECKPOINT_EVERY == 0 and not self._bookmark.training
            if lasting or not ahead:
                self._checkpoints.append(self._checkpoint(lasting))
        self._maintain(datetime.max)

    def _maintain(self, now: datetime) -> None:
        while self._work and self._work[0].entry.takes_effect <= now:
            entry, learn = self._work.popleft()
            if entry.kind.starts_baseline:
                usual = logs_after_a_change(self._learn, self.view.baseline)
                self._monitor.relearn(None if entry.position is None else [entry.position], learn or usual, entry.kind)
                self._bookmark.training, self.recorded = TrainingPeriod(learn), None
            elif len(self.logbook):
                self._monitor.maintain(entry)
            self._note_alerts()

    def _follow_training(self, logs_ahead: deque[int], flight_start_s: float) -> None:
        """Before each flight, which is in the first of `logs_ahead`. A baseline on record prescribes its flights."""
        period, log = self._bookmark.training, logs_ahead[0]
        if not period:
            return
        if not period.logs:
            period.first_s, is_first = flight_start_s, not self.view.baseline
            self.recorded = baselines.recorded_for(self._store, self.aircraft, period, list(logs_ahead), is_first)
            if self.recorded:
                self._monitor.train_on(FLIGHT_KEYS.load(self.recorded.flights))
        elif self.recorded and log not in self.recorded.logs:  # a newer analysis cuts the logs into other flights
            self.recorded = None
            self._monitor.train_on([])
        if period.logs[-1:] != [log]:
            period.logs.append(log)

    def _note_alerts(self) -> None:
        if len(self.view.alerts) > len(self.raised_in):
            self.raised_in |= dict.fromkeys(self.view.alerts.keys() - self.raised_in.keys(), len(self.logbook) - 1)

    def _due(self) -> TrainingFlights:
        flights = self._monitor.training_flights()
        assert flights, "a baseline is due"
        return flights

    def _checksum(self) -> str:
        """Of all that the baseline now due is learned from, other aircraft aside."""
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
