"""What is done for each aircraft, wherever it runs."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import NamedTuple, Self

from turbotrend.assessment.results import Engine
from turbotrend.assessment.standing import standing
from turbotrend.core.maintenance import Maintenance
from turbotrend.core.mechanical import Sample
from turbotrend.core.profile import Profile
from turbotrend.ingest.maintenance.log import Flown, MaintenanceLog
from turbotrend.ingest.sheets.events import RowEvent, is_same_work
from turbotrend.monitor.digest import Segment
from turbotrend.monitor.monitor import Monitor
from turbotrend.monitor.traces import Trace, flight_at, trace
from turbotrend.monitor.training import TrainingOutcome
from turbotrend.monitor.view import MonitorView

TraceKey = tuple[str, int]  # an engine's id, and a place among its alerts


@dataclass(frozen=True)
class DigestedLog:
    """A log's digest, which may be in memory, on disk or on a worker. `open` fetches it."""

    name: str
    latest: datetime | None  # its last flight's start
    engines: frozenset[int]
    flights: int
    open: Callable[[], list[Segment]]

    @classmethod
    def of(cls, segments: list[Segment], open: Callable[[], list[Segment]]) -> Self:
        last = segments[-1]
        engines = frozenset(signal.engine for signal in last.header.signals if signal.engine is not None)
        return cls(last.header.name, last.began, engines, sum(each.ends_flight for each in segments), open)


def work_by_aircraft(
    log: MaintenanceLog | None,
    fleet: Mapping[str, Sequence[DigestedLog]],
    row_events: Mapping[str, Sequence[RowEvent]],
    samples: Mapping[str, list[Sample]] | None = None,
) -> dict[str, list[Maintenance]]:
    """Each aircraft's maintenance: the log's entries, and the events in its typed readings that the log lacks."""
    flown = {
        aircraft: Flown({position for each in logs for position in each.engines}, any(each.latest for each in logs))
        for aircraft, logs in fleet.items()
    }
    for aircraft, its_samples in (samples or {}).items():
        engines, is_dated = flown.get(aircraft, Flown((), True))
        flown[aircraft] = Flown({*engines, *(each.position for each in its_samples if each.position)}, is_dated)
    work = log.place(flown) if log and flown else {}
    for aircraft, events in row_events.items():
        logged = work.get(aircraft, [])
        work[aircraft] = logged + [e.work for e in events if not any(is_same_work(e, other) for other in logged)]
    return work


def pack(segments: list[Segment]) -> bytes:
    """A digest as a worker keeps it. Pickle is safe here, since these bytes never outlive the analysis."""
    return pickle.dumps(segments, pickle.HIGHEST_PROTOCOL)


def unpack(packed: bytes) -> list[Segment]:
    segments: list[Segment] = pickle.loads(packed)
    return segments


def segments_in(logs: Iterable[DigestedLog]) -> Iterator[Segment]:
    """One log is open at a time, however long the aircraft's history."""
    return (segment for log in logs for segment in log.open())


class Findings(NamedTuple):
    engines: list[Engine]
    traces: dict[TraceKey, Callable[[], Trace]]


@dataclass(frozen=True)
class Job:
    profiles: Mapping[str, Profile]  # by aircraft
    learn: int | None
    as_of: datetime | None
    work: Mapping[str, list[Maintenance]]  # by aircraft
    samples: Mapping[str, list[Sample]] = field(default_factory=dict)  # likewise

    def only(self, *aircraft: str) -> Self:
        """The job with only these aircraft, which is all that a task for them has to be sent."""
        return replace(
            self,
            profiles={name: self.profiles[name] for name in aircraft},
            work={name: self.work.get(name, []) for name in aircraft},
            samples={name: self.samples.get(name, []) for name in aircraft},
        )

    def begin(self, aircraft: str) -> Monitor:
        monitor = Monitor(self.profiles[aircraft], self.learn)
        monitor.schedule(self.work.get(aircraft, []), self.learn)
        return monitor

    def finish(
        self,
        aircraft: str,
        monitor: Monitor,
        rest: Iterable[Segment],
        logs: Sequence[DigestedLog],
        learned: TrainingOutcome | None = None,
    ) -> Findings:
        """Adopt what was `learned` in its pool, watch the `rest` of its logs, and take in the work done since."""
        if learned:
            monitor.adopt(learned.baseline, learned.slips)
        monitor.watch(rest)
        monitor.learn_alone()
        monitor.catch_up()
        return self._conclude(aircraft, monitor.view, logs)

    def _conclude(self, aircraft: str, monitor: MonitorView, logs: Sequence[DigestedLog]) -> Findings:
        """An aircraft's findings. Of its logs, only the flights that raised an alert are kept, for their traces."""
        profile, samples, work = self.profiles[aircraft], self.samples.get(aircraft, []), self.work.get(aircraft, [])
        found = Findings(standing(aircraft, monitor, profile, self.as_of, samples, work), {})
        alerted = {alert.raised.log for alert in monitor.alerts.values() if not alert.mechanical}
        kept = list(segments_in(log for log in logs if log.name in alerted))
        for engine in found.engines:
            for place, alert in enumerate(engine.alerts):
                if alert.mechanical:
                    continue
                flight = flight_at(kept, alert.raised.log, alert.raised.seconds, alert.raised.time)
                found.traces[engine.id, place] = partial(trace, flight, engine.position, monitor.baseline, profile)
        return found


class Traces(Mapping[TraceKey, Trace]):
    """The alerts' traces, each of which is built when it is first read."""

    def __init__(self, builders: dict[TraceKey, Callable[[], Trace]]) -> None:
        self._builders = builders
        self._built: dict[TraceKey, Trace] = {}

    def __getitem__(self, key: TraceKey) -> Trace:
        if key not in self._built:
            self._built[key] = self._builders[key]()
        return self._built[key]

    def __iter__(self) -> Iterator[TraceKey]:
        return iter(self._builders)

    def __len__(self) -> int:
        return len(self._builders)
