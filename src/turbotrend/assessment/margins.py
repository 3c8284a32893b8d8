"""Power assurance: what is left to the baseline's thresholds and to the maker's chart, and what wear has cost."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.findings import Alert, Kind, Moment, Recovery, Status
from turbotrend.core.gauge import Gauge
from turbotrend.core.knowledge import SENSOR
from turbotrend.core.limits import PowerAssurance
from turbotrend.core.maintenance import EventKind
from turbotrend.core.profile import Profile
from turbotrend.core.results import BaseResult
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit
from turbotrend.monitor.alerts import AlertId
from turbotrend.monitor.chart_check import CheckOutcome
from turbotrend.monitor.logbook import Flight
from turbotrend.monitor.power_check import PowerCheck

HOT_SIGMAS = 3.5  # a check this far over the engine's level is more than scatter
LEAST_SIGMA = 3.0  # °C: the scatter of a gauge that is read to the nearest 10 °C
MOST_TYPED_SIGMA = 15.0  # °C: a steady check scatters less than one sample of a recorded flight would
LEAST_RISE = 2.0  # °C: a trend that adds less has no part in the margin
AIR_AND_SPEED = ("ng", "oat", "tat", "pressure_altitude")  # the baseline is read at these
SHOWN_SIGMAS = 2.0  # a recorded repair that gave back less than this does not show in the data


class Basis(StrEnum):
    """What a margin rests on."""

    MEASURED = "measured"
    ESTIMATED = "estimated"  # from the wear and the other sensors, without one that is at fault
    SUSPECT = "suspect"  # a hot reading whose sensor is blamed, but which could be true
    LAST_CHECK = "last check"  # one far hotter than those before it


class Rise(NamedTuple):
    """How far gas temperature stands over the baseline, at equal power, in °C."""

    value: float
    basis: Basis


@dataclass(frozen=True)
class Margin:
    """An engine's gas temperature against the power assurance thresholds, in °C, at equal power."""

    deviation: float  # over the baseline, now: by wear and by any fault
    margin: float  # left until the engine must be investigated
    basis: Basis
    status: Status  # the least that the engine has
    standing: str  # in words
    forecast: TimeToLimit  # until the margin is gone, with no wash or repair
    sigma: float  # of `deviation`
    held_equal: str  # the channel that stands for power: "torque" or "fan_speed", or "ng" where neither is recorded
    ng_rise: float | None  # % of gas generator speed that the same power now takes; None where power is not recorded
    by_flight: Floats = field(repr=False)  # each flight's own margin
    chart: dict[str, float] | None = None  # by channel: what the last check left to the maker's chart, if it was judged


@dataclass(frozen=True)
class ChartOnly:
    """Stands for the `Margin` of an engine that has the maker's chart, and as yet no margin from its own baseline."""

    chart: dict[str, float] | None
    deviation: None = None
    margin: None = None


@dataclass(frozen=True)
class ChartMargin:
    """What one channel has left to the chart, by the latest checks together, in its canonical unit."""

    level: float
    sigma: float
    checks: int  # that it rests on
    status: Status
    forecast: TimeToLimit  # until it is gone, with no wash or repair


@dataclass(frozen=True)
class ChartSeries:
    """What one channel has left to the chart, with a value for each of the engine's flights; NaN with no check."""

    hours: Floats
    left: Floats
    level: Floats


@dataclass(frozen=True)
class ChartStanding:
    """An engine against the maker's chart."""

    name: str  # of the chart's file
    outcome: CheckOutcome  # of the last check; but a failure stands until a check passes
    checked: Moment | None = None  # the last check, whether or not it could be judged
    left: dict[str, float] | None = None  # by channel: what that check left; None if it was declined
    declined: str | None = None  # why it was, in whole or in part
    findings: list[str] = field(default_factory=list)  # sentences
    status: Status = Status.NORMAL  # the least that the engine has
    check: str | None = None  # the first thing to do, if it needs attention
    is_the_limit: bool = False  # it has passed of late, so that ordinary wear calls for no check before flight
    margins: dict[str, ChartMargin] = field(default_factory=dict)  # by channel
    series: dict[str, ChartSeries] = field(default_factory=dict, repr=False)
    queried: list[int] = field(default_factory=list, repr=False)  # the flights whose checks rest on a queried entry


@dataclass(frozen=True)
class Wear(BaseResult):
    """Ordinary wear since the learning flights, at equal power. Temperatures are in °C."""

    tgt_at_power: float
    sigma: float
    ng_at_power: float | None  # %; None where power is not recorded
    per_100_hours: float | None  # the present pace of `tgt_at_power`; None for readings that have no engine hours
    wash_gain: float  # the margin that a wash would give back now
    wash_gain_sigma: float
    recoveries: list[Recovery]  # in order of engine hours


def rise_now(
    power: PowerCheck, open_alerts: Sequence[Alert], gas_path: Collection[str], profile: Profile
) -> Rise | None:
    """The wear, plus what the `open_alerts` trends' own shifts come to at equal power. None where it can't be known.

    A sensor at fault is left out, and the wear in the other `gas_path` channels then stands in for it.
    But a reading that makes the engine hotter is taken as true until a person has confirmed its sensor's fault.
    """
    rests_on = {*power.rise_by, *AIR_AND_SPEED}
    trends = [alert for alert in open_alerts if alert.kind is Kind.TREND]
    blamed = [alert for alert in trends if _blamed_sensor(alert) in rests_on]
    failed = {alert.channels[0] for alert in open_alerts if alert.kind is Kind.SENSOR} & rests_on
    value = power.worn_tgt.value + sum(_rise_from(alert, power) for alert in trends if alert not in blamed)
    if could_be_true := [alert for alert in blamed if _rise_from(alert, power) > 0 and not alert.confirmed]:
        return Rise(value + sum(_rise_from(alert, power) for alert in could_be_true), Basis.SUSPECT)
    if not (blamed or failed):
        return Rise(value, Basis.MEASURED)
    # A fault of the gas path has no shift in a channel that has failed since, but the filter remembers it.
    lacks_a_shift = bool(failed) and any(alert not in blamed and set(alert.shifts) & set(gas_path) for alert in trends)
    if lacks_a_shift and not blamed:
        value = max(value, power.tgt.value)
    others = set(gas_path) - failed - {_blamed_sensor(alert) for alert in blamed}
    is_known = others and not lacks_a_shift and "ng" not in failed
    # A rise that calls for action is reported, however little it rests on.
    return Rise(value, Basis.ESTIMATED) if is_known or value >= profile.power_assurance.note else None


def trends_in_rise(open_alerts: Mapping[AlertId, Alert], power: PowerCheck, rise: Rise) -> list[AlertId]:
    """The trends that have added to the rise."""
    if rise.basis is Basis.LAST_CHECK or rise.value <= 0:
        return []
    return [
        number
        for number, alert in open_alerts.items()
        if alert.kind is Kind.TREND and _rise_from(alert, power) >= LEAST_RISE
        if rise.basis is not Basis.ESTIMATED or _blamed_sensor(alert) is None
    ]


def doubted_sensors(open_alerts: Collection[Alert]) -> set[str]:
    """The channels whose sensors have failed, or are the likeliest cause of a trend."""
    blamed = (_blamed_sensor(alert) for alert in open_alerts if alert.kind in (Kind.TREND, Kind.SENSOR))
    return {channel for channel in blamed if channel}


def _blamed_sensor(alert: Alert) -> str | None:
    """The channel whose sensor is its likeliest cause."""
    cause = alert.causes[0].name if alert.causes else ""
    return cause.removeprefix(SENSOR) if cause.startswith(SENSOR) else None


def _rise_from(alert: Alert, power: PowerCheck) -> float:
    """The °C that a trend's shifts, which are at equal speed, add to gas temperature at equal power."""
    return sum(weight * alert.shifts.get(channel, 0.0) for channel, weight in power.rise_by.items())


def rise_if_hot(flight: Flight, position: int, level: float, thresholds: PowerAssurance) -> float | None:
    """A flight's own rise, if that passes a threshold which the engine's `level` has not, by more than noise could."""
    entry = flight.engines[position]
    deviation = entry.at_power or entry.deviations.get("tgt")
    rise = deviation.value if deviation else entry.queried_rise
    if rise is None or not any(level < each <= rise for each in (thresholds.note, thresholds.investigate)):
        return None
    if deviation is None:  # it was queried for being more than noise
        return rise
    jump, sigma = deviation.value - level, deviation.sigma
    is_shared = deviation.from_siblings is not None and deviation.from_siblings < jump / 2
    if flight.is_reading:
        sigma = min(sigma, MOST_TYPED_SIGMA, (None if is_shared else deviation.sigma_from_siblings) or np.inf)
    elif is_shared:  # by the day's bleed air; the detector has seen the whole flight, and says if it is more
        return None
    return deviation.value if jump > HOT_SIGMAS * max(sigma, LEAST_SIGMA) else None


def margin_of(
    power: PowerCheck, rise: Rise, by_flight: Floats, thresholds: PowerAssurance, forecast: TimeToLimit, gauge: Gauge
) -> Margin:
    """The margin that a rise leaves. `by_flight` has each flight's own rise, in °C."""
    now = round(rise.value, 1)  # as it is shown, so that the status agrees with the figure
    note, investigate = gauge.say_size(thresholds.note), gauge.say_size(thresholds.investigate)
    if now >= thresholds.investigate:
        status, standing = Status.IMMEDIATE, f"{investigate} or more over the baseline"
    elif now >= thresholds.note:
        status, standing = Status.ACTION, f"{note} or more over the baseline"
    elif now <= -thresholds.note:
        status, standing = Status.ACTION, f"{note} or more under the baseline: a probe reading low hides overheating"
    else:
        status, standing = Status.NORMAL, f"within {note} of the baseline"
    speed = power.worn_ng if rise.basis is Basis.ESTIMATED else power.ng
    return Margin(
        deviation=now,
        margin=round(thresholds.investigate - now, 2),
        basis=rise.basis,
        status=status,
        standing=standing,
        forecast=forecast,
        sigma=power.tgt.sigma,
        held_equal=power.held_equal,
        ng_rise=None if power.held_equal == "ng" else speed.value,
        by_flight=thresholds.investigate - by_flight,
    )


def wear_of(power: PowerCheck, recoveries: list[Recovery], has_hours: bool) -> Wear:
    """The wear, with every wash, and those repairs that show in the data."""
    shown = [
        each
        for each in recoveries
        if each.kind is EventKind.WASH or not each.recorded or abs(each.gain or 0) > SHOWN_SIGMAS * (each.sigma or 0)
    ]
    return Wear(
        tgt_at_power=round(power.worn_tgt.value, 1),  # as it is shown: rounded twice, it could differ from its alert's
        sigma=round(power.worn_tgt.sigma, 2),
        ng_at_power=None if power.held_equal == "ng" else round(power.worn_ng.value, 3),
        per_100_hours=round(100 * power.pace.value, 2) if has_hours else None,
        wash_gain=round(max(power.wash_gain.value, 0.0), 2),
        wash_gain_sigma=round(power.wash_gain.sigma, 2),
        recoveries=sorted(shown, key=lambda each: each.hours),
    )
