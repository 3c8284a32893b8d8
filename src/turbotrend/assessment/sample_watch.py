"""The watch of one engine's samples, which hands each measure to its own watch, and raises alerts and queries."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import accumulate
from typing import NamedTuple

from turbotrend.assessment.queries import in_time_order
from turbotrend.assessment.series import Series, SeriesPoint
from turbotrend.core.findings import Alert, Kind, Moment, Status
from turbotrend.core.log import Source
from turbotrend.core.mechanical import (
    CHIPS,
    ENGINE_HOURS,
    MEASURES,
    METALS,
    OIL_ADDED,
    OIL_CHANGED,
    OIL_HOURS,
    RATE,
    START_PEAK,
    START_TIME,
    Debris,
    Sample,
)
from turbotrend.core.numbers import to_figures
from turbotrend.core.profile import Profile
from turbotrend.core.units import conversion
from turbotrend.core.wording import listed, when
from turbotrend.expert.mechanical import advice
from turbotrend.expert.mechanical.causes import likely_causes
from turbotrend.expert.mechanical.excursions import WildSample
from turbotrend.expert.mechanical.levels import LevelWatch
from turbotrend.expert.mechanical.metals import MetalWatch
from turbotrend.expert.mechanical.oil_fills import OilFills
from turbotrend.ingest.mechanical.words import debris_in
from turbotrend.monitor.alerts import AlertBook, AlertId
from turbotrend.monitor.logbook import EngineFlight, Flight
from turbotrend.monitor.mechanical_alerts import MechanicalAlerts
from turbotrend.monitor.queries import Query

REPEATED_CHIPS = timedelta(days=30)  # a second chip finding within this time calls for a check before flight
LOGS_LAG = timedelta(days=7)  # a sample later than this after the last flight has hours that the logs don't know
UNKNOWN_WORDS = "These words are not known, so they are taken for a finding. Write “clean” for none."
UNREPEATED = "It rests on one sample, far from the ones before. Check the entry, and repeat it."


class FlightHours(NamedTuple):
    """An engine's flights, of which only those that are asked for need be read."""

    times: Sequence[datetime]
    entry: Callable[[int], EngineFlight]
    has_hours: bool  # and not only a count of readings

    @classmethod
    def of(cls, position: int, flights: Sequence[Flight], has_hours: bool) -> "FlightHours":
        """An undated flight is taken to be as late as the one before."""
        times = list(accumulate((flight.start or datetime.min for flight in flights), max))
        return cls(times, lambda number: flights[number].engines[position], has_hours)

    def hours_at(self, time: datetime) -> float:
        if not self.times:
            return 0.0
        begun = bisect_right(self.times, time)
        return round(self.entry(begun - 1).hours if begun else self.entry(0).first_hours, 3)

    def knows_hours_at(self, time: datetime) -> bool:
        is_near = bool(self.times) and max(self.times[0] - time, time - self.times[-1]) <= LOGS_LAG
        return self.has_hours and is_near

    def oil_added(self, after: datetime, until: datetime) -> float:
        flights = range(bisect_right(self.times, after), bisect_right(self.times, until))
        return sum(self.entry(number).oil_added or 0.0 for number in flights)


class UnrepeatedSample(NamedTuple):
    """A latest sample that would be a fault if it were true."""

    words: str
    check: str


@dataclass
class Sampled:
    """The series and the queries are of the engine that is there now. The alerts are of all that have been."""

    alerts: dict[AlertId, Alert] = field(default_factory=dict)
    series: list[Series] = field(default_factory=list)
    queries: list[Query] = field(default_factory=list)
    unrepeated: list[UnrepeatedSample] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    latest: datetime | None = None
    hours: float = 0.0  # the last that a sample gave


class SampleWatch:
    """Takes one engine's samples in order."""

    def __init__(
        self, position: int, book: AlertBook, flown: FlightHours, oil_changes: Sequence[datetime], profile: Profile
    ) -> None:
        self._position, self._book, self._flown, self._profile = position, book, flown, profile
        self._oil_changes, self._alerts = oil_changes, MechanicalAlerts(position)
        self._fills = OilFills(profile.mechanical.oil_litres)
        self._last_oil: Sample | None = None
        self._steps_taken: dict[str, int] = {}  # by each metal
        self._watches: dict[str, LevelWatch | MetalWatch] = {}
        self._sources: dict[str, Source] = {}
        self._points: dict[str, list[SeriesPoint]] = {}
        self._queries: list[Query] = []
        self._wild: dict[str, Query] = {}  # by measure, where its latest sample is wild
        self._unrepeated_alerts: dict[str, AlertId] = {}  # by measure: exceedances that rest on a wild sample alone
        self._last_chips: datetime | None = None
        self._hours = 0.0
        self._has_top_ups = False

    def take(self, sample: Sample) -> None:
        self._hours = sample.values.get(ENGINE_HOURS, self._hours)
        at, measured = Moment(sample.file, 0.0, self._hours, sample.time), {}
        for name, source in sample.sources.items():
            earlier = self._sources.get(name, source).unit
            if source.unit != earlier and not conversion(source.unit, earlier):
                self._watches.pop(name, None)  # a survey in g can't be set against one in mm/s
                self._points.pop(name, None)
            self._sources[name], value = source, sample.values[name]
            if MEASURES[name].is_possible(value) and (value or name in (*METALS, CHIPS)):
                measured[name] = value
            else:
                self._queries.append(self._query(name, at, value, None))
        if metals := {name: value for name, value in measured.items() if name in METALS}:
            self._take_oil(sample, metals)
        if CHIPS in measured:
            self._take_chips(sample, Debris(int(measured.pop(CHIPS))), at)
        for name, value in measured.items():
            self._take_measure(name, value, sample, at)
        for family in dict.fromkeys(map(advice.family_of, measured)):
            self._alerts.follow(family, self._watches, at, self._sources, self._book, self._profile)

    def _take_oil(self, sample: Sample, metals: dict[str, float]) -> None:
        time, since = sample.time, self._last_oil.time if self._last_oil else sample.time
        hours = sample.values.get(ENGINE_HOURS)
        if hours is None and not self._hours and self._flown.knows_hours_at(time):
            hours = self._flown.hours_at(time)
        litres = sample.values.get(OIL_ADDED)
        self._has_top_ups |= bool(litres)
        if litres is None and self._profile.mechanical.oil_litres:
            litres = self._flown.oil_added(since, time)
        days = [each.date() for each in self._oil_changes]
        self._fills.take(
            time,
            metals,
            hours,
            sample.values.get(OIL_HOURS),
            litres or 0.0,
            changed_before=any(since.date() < day < time.date() for day in days),
            changed_that_day=OIL_CHANGED in sample.values or time.date() in days,
        )
        self._last_oil = sample

    def _take_measure(self, name: str, value: float, sample: Sample, at: Moment) -> None:
        if name not in self._watches:
            self._watches[name] = MetalWatch(name) if name in METALS else LevelWatch(name)
        watch, rate, new_oil = self._watches[name], None, False
        size, is_bound = self._profile.sizes.get(name), name in sample.below
        if isinstance(watch, MetalWatch):
            steps, self._steps_taken[name] = self._fills.steps[self._steps_taken.get(name, 0) :], len(self._fills.steps)
            watch.take(value, is_bound, at, steps, size)
            rate, new_oil = watch.rate, steps[-1].is_new_oil
        else:
            watch.take(value, at, size)
        point = SeriesPoint(
            sample.time, sample.values.get(ENGINE_HOURS), value, is_bound, watch.expected, rate, new_oil
        )
        self._points.setdefault(name, []).append(point)
        was_wild = self._wild.pop(name, None)
        if was_wild and not watch.excursion:
            self._queries.append(was_wild)
        if watch.wild:
            self._note_wild(name, watch.wild)
        if self._profile.limits and not is_bound:
            self._check_limits(name, value, at, watch)
            if point.rate is not None:
                self._check_limits(name + RATE, point.rate, at, watch)

    def _note_wild(self, name: str, wild: WildSample) -> None:
        query = self._query(name, wild.at, wild.value, wild.expected)
        if wild.is_worse:
            self._wild[name] = query
        else:
            self._queries.append(query)

    def _check_limits(self, name: str, value: float, at: Moment, watch: LevelWatch | MetalWatch) -> None:
        """A limit holds for one sample. But if that was wild, and the next is as usual, it was wrong."""
        unrepeated = self._unrepeated_alerts.pop(name, None)
        is_new = name not in self._alerts.exceedances
        number = self._alerts.check_limits(name, value, at, self._sources, self._book, self._profile)
        if unrepeated is not None and number is None and not watch.is_off:
            self._book.end(unrepeated, at)
        elif unrepeated is not None:
            self._book[unrepeated].caveats = []
        # Another start says nothing of whether the last was hot.
        if number is not None and is_new and watch.wild and name not in (START_PEAK, START_TIME):
            self._unrepeated_alerts[name], alert = number, self._book[number]
            alert.caveats, alert.checks = [UNREPEATED], [alert.checks[-1], *alert.checks[:-1]]

    def _take_chips(self, sample: Sample, debris: Debris, at: Moment) -> None:
        self._points.setdefault(CHIPS, []).append(SeriesPoint(sample.time, None, float(debris), words=sample.debris))
        if debris < Debris.CHIPS:
            return
        is_known = debris_in(sample.debris) is not None
        is_repeated = (
            is_known and self._last_chips is not None and timedelta() < sample.time - self._last_chips <= REPEATED_CHIPS
        )
        summary = f"A chip finding reads “{sample.debris[:200]}”."
        if is_repeated:
            summary += f" There was another on {self._last_chips:%Y-%m-%d}."
        off = [name for name, watch in self._watches.items() if watch.excursion]
        causes = likely_causes([CHIPS], off, [], self._profile) if is_known else []
        if is_repeated or debris is Debris.HEAVY:
            status = Status.IMMEDIATE
        else:
            status = Status.ACTION if is_known else Status.WATCH
        checks = [advice.IDENTIFY, advice.REPEAT[CHIPS]]
        caveats = [] if is_known else [UNKNOWN_WORDS]
        alert = Alert(self._position, Kind.EXCEEDANCE, [CHIPS], at, at, summary, status, mechanical=True)
        self._book.add(replace(alert, causes=causes, checks=checks, caveats=caveats))
        self._last_chips = sample.time if is_known else self._last_chips

    def _query(self, name: str, at: Moment, value: float, expected: float | None) -> Query:
        gauge, column = advice.gauge_of(name, self._sources), self._sources[name].header
        fit = "which it can't be" if expected is None else f"where about {advice.roughly(expected, gauge)} was expected"
        said = f"“{column}” of {when(at)} is {gauge.say_exactly(value, 6)}, {fit}."
        typed = to_figures(gauge.value(value), 6)
        return Query(at.time, at.log, at.seconds, name, self._position, column, value, typed, expected, said)

    def result(self) -> Sampled:
        series = [Series.of(name, self._points[name], self._sources[name]) for name in MEASURES if name in self._points]
        by_family: dict[str, list[str]] = {}
        for name, query in self._wild.items():
            by_family.setdefault(advice.family_of(name), []).append(query.summary)
        unrepeated = [
            UnrepeatedSample(
                f"{' '.join(said[:3])} One sample is no trend: it may be mistyped, or a fault.", advice.ASK[family]
            )
            for family, said in by_family.items()
        ]
        queries = in_time_order([*self._queries, *self._wild.values()])
        return Sampled({}, series, queries, unrepeated, self._not_checked(), hours=self._hours)

    def _not_checked(self) -> list[str]:
        notes = []
        if few := [MEASURES[name].label for name, watch in self._watches.items() if watch.expected is None]:
            notes.append(f"Trends of {listed(few).replace(' in the oil', '')}: there are too few samples yet.")
        if len(self._fills.steps) > 1 and not self._fills.steps[-1].is_timed:
            notes.append("The rate of metal into the oil: the last samples' engine hours are missing or mistyped.")
        if self._has_top_ups and not self._profile.mechanical.oil_litres:
            notes.append("Top-ups are not allowed for in the metals' rates: the profile has no `oil_litres`.")
        return notes
