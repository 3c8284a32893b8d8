"""Measured against expected, through one flight."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import reduce

import numpy as np

from turbotrend.baseline.model import Dynamics
from turbotrend.baseline.screening import Screen, ScreenedBlocks, columns
from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Role, Signal
from turbotrend.core.profile import Profile
from turbotrend.core.results import PlottedResult
from turbotrend.expert.exceedances.watch import Exceedance
from turbotrend.faults.scatter import covariance_of
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.digest import Segment


@dataclass(frozen=True)
class Trace(PlottedResult):
    """One flight of one engine, block by block. Each dictionary is by channel, with NaN where there is no value."""

    log: str
    seconds: Floats
    ng: Floats
    measured: dict[str, Floats]
    expected: dict[str, Floats]  # by the baseline, from speed and air alone
    estimated: dict[str, Floats]  # from the other sensors too: what a failed sensor should have read
    siblings: dict[int, dict[str, Floats]] = field(default_factory=dict)  # what they measured, by position
    failures: dict[str, tuple[float, float]] = field(default_factory=dict)  # when a sensor first and last failed, in s
    exceedances: list[Exceedance] = field(default_factory=list)


def flight_at(segments: Iterable[Segment], log: str, seconds: float, time: datetime | None = None) -> list[Segment]:
    """The segments of the flight that holds this moment. Its `time` tells logs of one name apart."""
    earlier = [
        each
        for each in segments
        if each.header.name == log and each.flight_start <= seconds and not (time and each.began and each.began > time)
    ]
    return [
        each for each in earlier if (each.header, each.flight_start) == (earlier[-1].header, earlier[-1].flight_start)
    ]


def trace(flight: list[Segment], position: int, baseline: Baseline | None, profile: Profile) -> Trace:
    """The trace of the engine at this position. With no baseline, it has only what was measured."""
    header = flight[0].header
    screened, failures = _screened(flight, position, profile)
    means = np.concatenate([each.blocks.stats["mean"] for each in flight]).astype(np.float64)
    measured: dict[int, dict[str, Floats]] = {position: {}}
    for index, (channel, engine) in enumerate(header.signals):
        if profile.channels[channel].role is not Role.RECORD:
            measured.setdefault(position if engine is None else engine, {})[channel] = means[:, index]
    exceedances = [
        each
        for each in flight[-1].exceedances
        if each.signal.engine in (position, None) and each.raised_s >= flight[0].flight_start
    ]
    ng = columns(means, header.signals, (Signal("ng", position),))[:, 0]
    its = measured.pop(position)
    found = Trace(header.name, screened.seconds, ng, its, {}, {}, measured, failures, exceedances)
    if baseline and position in baseline.maps.sensors.engines and len(screened.seconds):
        maps = baseline.maps
        residuals = maps.residuals(screened, Dynamics.at_rest(maps.sensors)).values
        expected = maps.predict(screened)
        estimated = maps.predict(screened, _from_the_others(residuals, baseline))
        for index, signal in enumerate(maps.sensors.signals):
            if signal.engine == position:
                found.expected[signal.channel] = expected[:, index]
                found.estimated[signal.channel] = estimated[:, index]
    return found


def _screened(
    flight: list[Segment], position: int, profile: Profile
) -> tuple[ScreenedBlocks, dict[str, tuple[float, float]]]:
    screen, parts, failures = Screen(), [], dict[str, tuple[float, float]]()
    screen.begin_flight(flight[0].header.signals, flight[0].flight_start, profile)
    for segment in flight:
        part, faults = screen.screen(segment.blocks, profile)
        parts.append(part)
        for fault in faults:
            if fault.signal.engine in (position, None):
                first, _ = failures.get(fault.signal.channel, (fault.since_s, None))
                failures[fault.signal.channel] = first, float(segment.blocks.known[fault.last_block])
    return reduce(ScreenedBlocks.followed_by, parts), failures


def _from_the_others(residuals: Floats, baseline: Baseline) -> Floats:
    """Each residual's conditional mean given the other signals', which know the day's bleed and weather."""
    minute, ramp = baseline.noise.minute, baseline.noise.ramps[0]
    of_a_block = minute._replace(own=minute.own + ramp.own / 2, shared=minute.shared + ramp.shared / 2)
    covariance = covariance_of(of_a_block, len(baseline.maps.sensors.engines), 0.0)
    estimates = np.zeros_like(residuals)
    patterns, which = np.unique(~np.isnan(residuals), axis=0, return_inverse=True)
    for number, present in enumerate(patterns):
        blocks, known = np.flatnonzero(which == number), np.flatnonzero(present)
        precision = np.linalg.inv(covariance[np.ix_(known, known)])
        values = residuals[np.ix_(blocks, known)]
        scores = values @ precision
        estimates[blocks] = scores @ covariance[known]
        estimates[np.ix_(blocks, known)] = values - scores / np.diag(precision)
    return estimates
