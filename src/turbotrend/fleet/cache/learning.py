"""Giving stored monitors their baselines: from the cache, or else as the record says, or else anew."""

from collections.abc import Callable, Iterator

from sqlalchemy import func, select

from turbotrend.core.profile import Profile
from turbotrend.fleet.cache.pieces import key_of
from turbotrend.fleet.cache.replay import BASELINE, StoredMonitor, rewind
from turbotrend.fleet.db.store import Store
from turbotrend.fleet.db.tables import (
    LearnedBaseline,
    StoredBaseline,
    StoredFlight,
    StoredLog,
)
from turbotrend.fleet.records import baselines
from turbotrend.fleet.records.baselines import FLIGHT_KEYS
from turbotrend.fleet.records.lost_files import lost_files
from turbotrend.fleet.records.readings import as_learned
from turbotrend.fleet.records.sheets import is_sheet
from turbotrend.ingest.sheets.table import as_log, checks_of, runs_of
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.digest import Segment, digest
from turbotrend.monitor.monitor import Monitor
from turbotrend.monitor.training import TrainingFlights, TrainingOutcome, learn_baseline, learn_baselines


class BaselineLearner:
    """Learns the baselines of `members`, the aircraft that may learn together today.

    A pool that is on record may also hold other aircraft.
    """

    def __init__(self, store: Store, members: list[str]) -> None:
        self._store, self._members = store, members
        self._profile = store.profile_of(members[0])  # which they all have
        self._flights: dict[int, TrainingFlights | None] = {}  # by baseline
        self._outcomes: dict[tuple[int, ...], dict[str, TrainingOutcome]] = {}  # by pool

    def pool_first_baselines(self, monitors: dict[str, StoredMonitor], begin: Callable[[str], StoredMonitor]) -> None:
        """Learn those that are due for the first time together.

        The aircraft that have a baseline lend their flights, and keep it, unless it has yet to watch a flight: those
        are added to `monitors`. So it makes no difference whether the last learning flights come in one import or many.
        """
        due = {name: flights for name, own in monitors.items() if not own.view.baseline and (flights := own.next_due())}
        self._flights |= {row.id: flights for name, flights in due.items() if (row := monitors[name].recorded)}
        new = {name for name in due if not (monitors[name].recorded or monitors[name].cached())}
        if not new:
            return
        for name in (name for name in self._members if name not in new and self._has_watched_nothing(name)):
            rewind(self._store, name)
            monitors[name] = begin(name)
            if flights := monitors[name].next_due():
                due[name] = flights
                new.add(name)
        others = baselines.in_use(self._store, set(self._members) - set(due))
        rows = {row.aircraft: row for row in others if row.pool and self._has_its_logs(row)}
        rows |= {name: row for name in due if name not in new and (row := self._give(monitors[name], due[name]))}
        taking_part = (name for name in self._members if name in new or name in rows)
        fleet = {name: due.get(name) or self._flights_of(rows[name]) for name in taking_part}
        outcomes = learn_baselines(fleet, self._profile)
        rows |= {name: monitors[name].record() for name in fleet if name in new and outcomes[name].baseline}
        for name in new:
            if outcomes[name].baseline:
                rows[name].pool = [rows[member].id for member in outcomes[name].pool]
            monitors[name].adopt(outcomes[name].baseline, rows.get(name), outcomes[name].slips)

    def run_to_end(self, monitor: StoredMonitor) -> None:
        while flights := monitor.next_due():
            self._give(monitor, flights)

    def _give(self, monitor: StoredMonitor, flights: TrainingFlights) -> StoredBaseline | None:
        """Give a monitor the baseline that is due, and return its record; None if the flights taught nothing."""
        row, is_first = monitor.recorded, not monitor.view.baseline
        baseline: Baseline | None
        if cached := monitor.cached():
            baseline, row = BASELINE.load(cached.learned), self._store.get(StoredBaseline, cached.baseline, "baseline")
        elif row and row.pool:
            self._flights[row.id] = flights
            baseline = self._learned_together(tuple(row.pool))[str(row.id)].baseline
        else:
            baseline = learn_baseline(flights, self._profile)
        row = monitor.record(row) if baseline else None
        if row and is_first and not row.pool:
            row.pool = [row.id]
        monitor.adopt(baseline, row)
        return row

    def _learned_together(self, pool: tuple[int, ...]) -> dict[str, TrainingOutcome]:
        if pool not in self._outcomes:
            rows = (self._store.get(StoredBaseline, number, "baseline") for number in pool)
            flights = {str(row.id): self._flights_of(row) for row in rows}
            self._outcomes[pool] = learn_baselines(flights, self._profile)
        return self._outcomes[pool]

    def _flights_of(self, row: StoredBaseline) -> TrainingFlights | None:
        """A baseline's training flights, from its logs on record.

        A removed log still serves, unless its file is lost.
        """
        if row.id not in self._flights and self._has_lost_a_log(row):
            return None
        if row.id not in self._flights:
            profile = self._store.profile_of(row.aircraft)
            monitor = Monitor(profile)
            monitor.train_on(FLIGHT_KEYS.load(row.flights))
            monitor.gather(self._segments(row, profile))
            self._flights[row.id] = monitor.training_flights()
        return self._flights[row.id]

    def _has_lost_a_log(self, row: StoredBaseline) -> bool:
        lost = lost_files(self._store)
        return bool(lost) and any(log.samples in lost and not is_sheet(self._store, log) for log in self._logs(row))

    def _segments(self, row: StoredBaseline, profile: Profile) -> Iterator[Segment]:
        """Typed readings come first, since none that follows a recorded flight is learned from."""
        keys = set(FLIGHT_KEYS.load(row.flights))
        checks = checks_of(as_learned(self._store, row), profile.channels)
        for run in runs_of(each for each in checks if key_of(each) in keys):
            yield from digest(as_log(run, profile.channels), profile)
        for log in (log for log in self._logs(row) if not is_sheet(self._store, log)):
            yield from self._store.digests.take(log.samples, profile)

    def _logs(self, row: StoredBaseline) -> list[StoredLog]:
        return [self._store.get(StoredLog, number, "log") for number in row.logs]

    def _has_its_logs(self, row: StoredBaseline) -> bool:
        """Whether none of a baseline's logs has been removed, or moved to another aircraft."""
        return all(not log.removed and log.aircraft == row.aircraft for log in self._logs(row))

    def _has_watched_nothing(self, aircraft: str) -> bool:
        """Whether it had a baseline before this change, and no flight after that was made."""
        first = select(func.min(LearnedBaseline.first_flight)).where(LearnedBaseline.aircraft == aircraft)
        flights = select(func.count()).where(StoredFlight.aircraft == aircraft)
        return self._store.session.scalar(first) == self._store.session.scalar(flights)
