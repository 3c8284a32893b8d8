"""What the monitor has found, for commands, pages and Python. Values are in canonical units.

Fields with `repr=False` are too bulky to print, and are left out of the JSON too.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import SkipValidation

from turbotrend.assessment.cruise import RecentCruise
from turbotrend.assessment.differences import Comparison
from turbotrend.assessment.margins import Basis, ChartOnly, ChartStanding, Margin, Wear
from turbotrend.assessment.series import Series
from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.errors import InputError
from turbotrend.core.findings import Alert, Kind, Moment, Status
from turbotrend.core.gauge import Gauge
from turbotrend.core.log import Source
from turbotrend.core.profile import Profile
from turbotrend.core.regime import Regime
from turbotrend.core.results import PlottedResult, ResultTable
from turbotrend.core.settings import unknown
from turbotrend.expert.exceedances.watch import Usage
from turbotrend.expert.prognosis.oil import OilConsumption
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit
from turbotrend.ingest.intake import FileOutcome
from turbotrend.ingest.sources.files import natural_order
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.queries import Query
from turbotrend.monitor.traces import Trace


@dataclass(frozen=True)
class Trend(PlottedResult):
    """A channel's deviation from its baseline, with a value for each of the engine's flights; NaN where unchecked."""

    hours: Floats  # of the engine, at the middle of the flight
    deviation: Floats
    sigma: Floats  # of a healthy flight's deviation, in that flight's conditions
    from_siblings: Floats  # the deviation less the siblings' mean, which is free of weather and bleed
    sigma_from_siblings: Floats
    level: Floats  # the deviation, smoothed
    slope: Floats  # of the level, an engine hour
    wear: Floats  # the part of the deviation that is ordinary wear, as it was known after each flight
    wear_from_siblings: Floats  # and that part of `from_siblings`
    times: Sequence[datetime | None] = field(default=(), repr=False)  # of the flights' starts, where dated


@dataclass(frozen=True)
class Deadline:
    """The first limit that an engine is forecast to reach, at which it must be checked before flight."""

    channel: str
    limit: str  # in words, such as "gas temperature up 30 °C at equal torque"
    forecast: TimeToLimit


@dataclass(frozen=True)
class Engine(PlottedResult):
    """One engine: its status and why, its alerts, its margin, and its trends."""

    _SHARED = ("id", "position")

    id: str  # such as "AC07/2"
    aircraft: str
    position: int
    status: Status
    headline: str  # why it has that status
    instruction: str | None  # when to do what, if it needs attention
    alerts: list[Alert]  # in the order raised
    open_places: list[int]  # among `alerts`, of those that have neither ended nor been dealt with; most urgent first
    unreviewed_places: list[int]  # those of them that await a review in a store
    is_only_worn: bool  # all that it needs is planning
    is_by_old_exceedance: bool  # nothing that goes on now gives it its status
    deadline: Deadline | None  # never of an engine that is already past a limit
    hours: float  # run in these logs, or by the hour meter where one is recorded
    position_hours: float  # counted on past a change of engine or of meter: the hours of moments, trends and charts
    hours_are_readings: bool  # typed readings with no hour meter: each counts as one "hour"
    baseline_from: Moment | None  # the end of the learning flights
    last_checked: Moment | None  # against the baseline
    watched: list[str]  # channels
    not_checked: list[str]  # what could not be, and why
    notes: list[str]
    queries: list[Query]  # typed entries to check, in order of time
    dropouts: dict[str, int]  # impossible readings, by channel
    usage: Usage | None
    margin: Margin | ChartOnly | None  # of gas temperature, at equal power
    wear: Wear | None
    forecasts: dict[str, TimeToLimit]  # for each channel of an open trend: until it calls for immediate attention
    oil: OilConsumption | None
    mechanical: list[Series]  # oil metals, run-downs, starts, vibration surveys and chip findings
    flights: list[Flight] = field(repr=False)
    trends: dict[str, Trend] = field(repr=False)  # at equal speed
    tgt_at_power: Trend | None = field(repr=False)  # that the margin is of
    regimes: list[tuple[Regime, float]] = field(repr=False)  # runs over all flights, in s
    sources: dict[Signal, Source] = field(repr=False)  # the user's own units, from the latest log
    profile: SkipValidation[Profile] = field(repr=False, compare=False)  # its aircraft's, which no cache holds
    has_only_samples: bool = False  # and no flight or reading
    stale: bool = False  # it has had no usable data for the profile's `stale_days`
    chart: ChartStanding | None = None  # where the profile has the maker's chart
    comparison: Comparison | None = None  # with its siblings and the fleet's others, while it is learning
    cruise: RecentCruise | None = field(default=None, repr=False)  # that comparisons rest on

    @property
    def needs_attention(self) -> bool:
        return self.status.rank >= Status.WATCH.rank

    @property
    def baseline_margin(self) -> Margin | None:
        return self.margin if isinstance(self.margin, Margin) else None

    @property
    def goes_by_chart(self) -> bool:
        """Whether its margin is that to the maker's chart. A fault is held to the baseline's, if that is less."""
        chart, margin = self.chart, self.baseline_margin
        if not (chart and chart.margins):
            return False
        if margin is None or chart.status.rank >= self.status.rank >= Status.ACTION.rank:
            return True
        is_worn = margin.basis is Basis.MEASURED and all(alert.kind is not Kind.TREND for alert in self.open_alerts)
        return (chart.is_the_limit and is_worn) or (
            "tgt" in chart.margins and chart.margins["tgt"].level < margin.margin
        )

    @property
    def least_margin(self) -> float:
        """°C of gas temperature that are left before it must be checked; infinite where that is not known."""
        if self.chart and self.goes_by_chart and "tgt" in self.chart.margins:
            return self.chart.margins["tgt"].level
        return self.baseline_margin.margin if self.baseline_margin else math.inf

    @property
    def open_alerts(self) -> ResultTable[Alert]:
        return self._table((self.alerts[place] for place in self.open_places), Alert)

    def gauge(self, channel: str) -> Gauge:
        """To show a channel in the unit of this engine's logs."""
        return Gauge.of(channel, self.position, self.sources, self.profile)


@dataclass(frozen=True)
class EngineAlert:
    engine: str  # such as "AC07/2"
    is_open: bool  # it has neither ended nor been dealt with
    alert: Alert


@dataclass(frozen=True)
class Analysis(PlottedResult):
    """A fleet's engines as they stand, and what became of each file."""

    engines: list[Engine]  # by aircraft and position
    files: list[FileOutcome]
    notes: list[str]
    as_of: datetime | None  # the latest flight's start: an engine is stale or not as of then
    traces: Mapping[tuple[str, int], Trace] = field(repr=False)  # by engine id and place among its alerts

    @property
    def ranked(self) -> ResultTable[Engine]:
        """The engines, most in need of attention first."""
        return self._table(rank(self.engines), Engine)

    @property
    def alerts(self) -> ResultTable[EngineAlert]:
        """Of all the engines, open or not; engine by engine."""
        rows = (
            EngineAlert(engine.id, place in engine.open_places, alert)
            for engine in self.engines
            for place, alert in enumerate(engine.alerts)
        )
        return self._table(rows, EngineAlert)

    def engine(self, engine_id: str) -> Engine:
        """By its id, such as "AC07/2"."""
        by_id = {engine.id: engine for engine in self.engines}
        if engine_id not in by_id:
            raise InputError(unknown("engine", str(engine_id), by_id))
        return by_id[engine_id]


def rank(engines: Iterable[Engine]) -> list[Engine]:
    """The one order of every list.

    Status comes first. Within one, what goes on comes before old exceedances, and faults before wear. Then comes
    the engine with no margin or the least time left, and among those with no forecast, the least margin.
    """

    def order(engine: Engine) -> tuple[object, ...]:
        name = natural_order(engine.aircraft), engine.position
        if not engine.needs_attention:
            return -engine.status.rank, *name
        margin = engine.least_margin
        hours = 0.0 if margin <= 0 else engine.deadline.forecast.hours if engine.deadline else math.inf
        return -engine.status.rank, engine.is_by_old_exceedance, engine.is_only_worn, hours, margin, *name

    return sorted(engines, key=order)
