"""What the monitor has found, for commands, pages and Python. Values are in canonical units.

Fields with `repr=False` are too bulky to print, and are left out of the JSON too.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from turbotrend.assessment.margins import Margin, Wear
from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.findings import Alert, Moment, Status
from turbotrend.core.log import Source
from turbotrend.core.profile import Profile
from turbotrend.core.regime import Regime
from turbotrend.expert.exceedances.watch import Usage
from turbotrend.expert.prognosis.oil import OilConsumption
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit
from turbotrend.ingest.intake import FileOutcome
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.traces import Trace


@dataclass(frozen=True)
class Trend:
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


@dataclass(frozen=True)
class Engine:
    id: str  # such as "AC07/2"
    aircraft: str
    position: int
    status: Status
    headline: str  # the status, in a sentence
    alerts: list[Alert]  # in the order raised; one that has ended no longer sets the status
    hours: float  # run in these logs, or by the hour meter where one is recorded
    hours_are_readings: bool  # typed readings with no hour meter: each counts as one "hour"
    baseline_from: Moment | None  # the end of the learning flights
    last_checked: Moment | None  # against the baseline
    watched: list[str]  # channels
    not_checked: list[str]  # what could not be, and why
    notes: list[str]
    dropouts: dict[str, int]  # impossible readings, by channel
    usage: Usage | None
    margin: Margin | None  # of gas temperature, at equal power
    wear: Wear | None
    forecasts: dict[str, TimeToLimit]  # for each channel of an open trend: until it calls for immediate attention
    oil: OilConsumption | None
    flights: list[Flight] = field(repr=False)
    trends: dict[str, Trend] = field(repr=False)  # at equal speed
    tgt_at_power: Trend | None = field(repr=False)  # that the margin is of
    regimes: list[tuple[Regime, float]] = field(repr=False)  # runs over all flights, in s
    sources: dict[Signal, Source] = field(repr=False)  # the user's own units, from the latest log


@dataclass(frozen=True)
class Analysis:
    engines: list[Engine]  # by aircraft and position
    files: list[FileOutcome]
    notes: list[str]
    as_of: datetime | None  # the latest flight's start: an engine is stale or not as of then
    profile: Profile = field(repr=False)
    traces: Mapping[tuple[str, int], Trace] = field(repr=False)  # by engine id and place among its alerts

    @property
    def ranked(self) -> list[Engine]:
        """The engines, most in need of attention first."""
        return rank(self.engines)


def rank(engines: list[Engine]) -> list[Engine]:
    return sorted(engines, key=lambda engine: -engine.status.rank)
