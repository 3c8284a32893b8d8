"""Measured against expected, through one flight."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import reduce

import numpy as np

from turbotrend.baseline.blocks import MEAN
from turbotrend.baseline.model import Dynamics
from turbotrend.baseline.screening import Screen, ScreenedBlocks, columns
from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Role, Signal
from turbotrend.core.profile import Profile
from turbotrend.faults.scatter import covariance_of
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.digest import Segment


@dataclass(frozen=True)
class Trace:
    """One flight of one engine, block by block. Each dictionary is by channel, with NaN where there is no value."""

    log: str
    seconds: Floats
    ng: Floats
    measured: dict[str, Floats]
    expected: dict[str, Floats]  # by the baseline, from speed and air alone
    estimated: dict[str, Floats]  # from the other sensors too: what a failed sensor should have read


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
    """With no baseline there is only what was measured."""
    header, screen = flight[0].header, Screen()
    screen.begin_flight(header.signals, flight[0].flight_start, profile)
    screened = reduce(ScreenedBlocks.then, (screen.screen(each.blocks, profile)[0] for each in flight))
    means = np.concatenate([each.blocks.stats[:, :, MEAN] for each in flight]).astype(np.float64)
    shown = [
        (signal.channel, index)
        for index, signal in enumerate(header.signals)
        if signal.engine in (position, None) and profile.channels[signal.channel].role is not Role.RECORD
    ]
    ng = columns(means, header.signals, (Signal("ng", position),))[:, 0]
    found = Trace(header.name, screened.seconds, ng, {name: means[:, index] for name, index in shown}, {}, {})
    if baseline and position in baseline.maps.sensors.engines and len(screened.seconds):
        maps = baseline.maps
        residuals = maps.residuals(screened, Dynamics.at_rest(maps.sensors)).values
        expected, estimated = maps.predict(screened), maps.predict(screened, _from_the_others(residuals, baseline))
        for index, signal in enumerate(maps.sensors.signals):
            if signal.engine == position:
                found.expected[signal.channel], found.estimated[signal.channel] = (
                    expected[:, index],
                    estimated[:, index],
                )
    return found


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
