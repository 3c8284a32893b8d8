"""Bring one aircraft's monitor up to date, from the last checkpoint that still holds."""

import hashlib
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from itertools import accumulate

from sqlalchemy import ColumnElement, delete, select, update

from turbotrend.core.errors import InputError
from turbotrend.core.saving import Codec
from turbotrend.fleet.cache import UNREADABLE
from turbotrend.fleet.cache.logbook import StoredLogbook
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import Checkpoint, StoredBaseline, StoredLog
from turbotrend.fleet.records.installations import Restart
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.digest import digest
from turbotrend.monitor.monitor import Monitor
from turbotrend.monitor.training import TrainingFlights, learn_baseline, logs_after_a_change

CHECKPOINT_EVERY = 50  # logs: the most that a late flight has redone before its own place
BASELINE = Codec(Baseline, None, UNREADABLE)
_NUMBERS = Codec(list[int], None, UNREADABLE)


def rewind(store: Store, aircraft: str, *outdated: ColumnElement[bool]) -> None:
    """Drop the checkpoints that a change in the past has made wrong; with no condition, all of them."""
    store.session.execute(delete(Checkpoint).where(Checkpoint.aircraft == aircraft, *outdated))


def _restored(store: Store, checkpoint: Checkpoint, flights: StoredLogbook) -> Monitor:
    try:
        return Monitor.restore(store.profile, checkpoint.state, flights)
    except InputError as error:
        raise InputError(UNREADABLE) from error


class StoredMonitor:
    """Nothing is written until `save`. With `afresh` it begins at the first log, whatever the checkpoints."""

    def __init__(self, store: Store, aircraft: str, restarts: list[Restart], afresh: bool = False) -> None:
        self.aircraft, self._store, self._learn = aircraft, store, store.aircraft(aircraft).learn
        latest = select(Checkpoint).where(Checkpoint.aircraft == aircraft).order_by(Checkpoint.logs.desc()).limit(1)
        start = None if afresh else store.session.scalar(latest)
        self.logbook = StoredLogbook(store, aircraft, start.flights if start else 0)
        self.monitor = (
            _restored(store, start, self.logbook) if start else Monitor(store.profile, self._learn, self.logbook)
        )
        self.raised_in = _NUMBERS.load(start.raised_in) if start else []  # each alert's flight
        self._logs, self._until, self._lesson = (
            (start.logs, start.until, start.lesson) if start else (0, datetime.min, "")
        )
        self._first_flight = len(self.logbook)
        self._restarts = deque(restart for restart in restarts if not start or restart.time > start.until)
        self._checkpoints: list[Checkpoint] = []
        self._baselines: list[StoredBaseline] = []
        self._trainings = self._run()

    def next_training(self) -> TrainingFlights | None:
        """Go on until a baseline is due, which must then be adopted. None at the end of the logs."""
        return next(self._trainings, None)

    def known_baseline(self) -> Baseline | None:
        """The one that these very flights have taught before."""
        stored = self._store.session.get(StoredBaseline, (self.aircraft, self._key()))
        return BASELINE.load(stored.learned) if stored else None

    def adopt(self, baseline: Baseline | None) -> None:
        key, learned = self._key(), baseline and BASELINE.dump(baseline)
        self.monitor.adopt(baseline)
        self._note_alerts()
        if learned and (joined := self.monitor.view.baseline):
            self._lesson = key
            self._baselines.append(
                StoredBaseline(
                    aircraft=self.aircraft,
                    lesson=key,
                    first_flight=len(self.logbook),
                    learned=learned,
                    joined=BASELINE.dump(joined),
                )
            )

    def finish(self) -> None:
        """Take the rest of the logs, and then the changes that have been made since the last flight."""
        while flights := self.next_training():
            self.adopt(self.known_baseline() or learn_baseline(flights, self._store.profile))
        self._restart(datetime.max)

    def save(self) -> None:
        session, redone = self._store.session, StoredBaseline.first_flight > self._first_flight
        session.execute(
            update(StoredBaseline).where(StoredBaseline.aircraft == self.aircraft, redone).values(first_flight=None)
        )
        for baseline in self._baselines:
            session.merge(baseline)
        if self._checkpoints:
            rewind(self._store, self.aircraft, ~Checkpoint.lasting)
            session.add_all(self._checkpoints)
        self.logbook.save()

    def _run(self) -> Iterator[TrainingFlights]:
        store = self._store
        query = select(StoredLog.id, StoredLog.samples, StoredLog.start, StoredLog.added).order_by(StoredLog.place)
        logs = store.session.execute(
            query.where(StoredLog.aircraft == self.aircraft, StoredLog.place >= self._logs)
        ).all()
        # An undated log was flown before it was added, and before any that follows it was.
        latest = list(accumulate((log.start or log.added for log in reversed(logs)), min))[::-1]
        for log, undated in zip(logs, latest, strict=True):
            for stretch in digest(store.files.read_log(log.samples, store.profile), store.profile):
                if not self.monitor.view.in_flight:
                    self._until = max(self._until, stretch.began or undated)
                    self._restart(self._until)
                    self.logbook.origin = (log.id, self._until)
                self.monitor.watch([stretch])
                self._note_alerts()
                if flights := self.monitor.training_flights():
                    yield flights
            self._logs += 1
            # Learning writes into earlier flights when it ends, so nothing may be rewound into the middle of it.
            lasting = self._logs % CHECKPOINT_EVERY == 0 and not self.monitor.view.is_learning
            if lasting or log is logs[-1]:
                self._checkpoints.append(self._checkpoint(lasting))

    def _restart(self, now: datetime) -> None:
        while self._restarts and self._restarts[0].time <= now:
            _, position, learn = self._restarts.popleft()
            usual = logs_after_a_change(self._learn, self.monitor.view.baseline)
            self.monitor.relearn(None if position is None else [position], learn or usual)

    def _note_alerts(self) -> None:
        self.raised_in += [len(self.logbook) - 1] * (len(self.monitor.view.alerts) - len(self.raised_in))

    def _key(self) -> str:
        """A checksum of all that the baseline now due is learned from, other aircraft aside."""
        flights = self.monitor.training_flights()
        assert flights
        return hashlib.sha256((self._lesson + flights.checksum()).encode()).hexdigest()

    def _checkpoint(self, lasting: bool) -> Checkpoint:
        return Checkpoint(
            aircraft=self.aircraft,
            logs=self._logs,
            flights=len(self.logbook),
            until=self._until,
            lasting=lasting,
            lesson=self._lesson,
            raised_in=_NUMBERS.dump(self.raised_in),
            state=self.monitor.save(with_flights=False).encode(),
        )
