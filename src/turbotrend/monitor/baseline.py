"""An aircraft's baseline, and how a new one is joined to it when only some engines have changed."""

from dataclasses import dataclass, replace

import numpy as np

from turbotrend.baseline.model import Maps
from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.gaussian import Gaussian
from turbotrend.faults.drift import Drift
from turbotrend.faults.noise import Noise
from turbotrend.faults.scatter import Scatter
from turbotrend.faults.summary import FlightSummary
from turbotrend.faults.sums import JumpLimits


@dataclass(frozen=True)
class Baseline:
    """All that watching needs. It is fixed once made."""

    maps: Maps
    noise: Noise
    pooled_with: int  # other aircraft
    summaries: list[FlightSummary]  # of the training flights, held out
    left_out: int  # training flights in which some value was an outlier, and so was not learned
    drift: Drift | None  # that they already show
    pool_pace: Gaussian | None = None  # C: how fast the other aircraft wore meanwhile, in % a flight


def join(old: Baseline, new: Baseline, changed: list[int], sound: int | None) -> Baseline:
    """The baseline after the `changed` engines were learned again. Engines are given by position.

    The others keep their maps, so that their decay stays in view. A changed engine's maps are set against a `sound`
    sibling's old ones: whatever the two sets of training flights differed in, such as the use of bleed, then stays out
    of the difference between the engines.

    `new` has the channels of `old` first, and then any that have been fitted since. It alone knows those.
    """
    engines, known = new.maps.sensors.engines, slice(len(old.maps.sensors.channels))
    old = replace(old, maps=_with_room_for(engines, old.maps))
    kept = [index for index, engine in enumerate(engines) if engine not in changed]
    weights, expected = new.maps.weights.copy(), new.maps.expected.copy()
    if sound is not None:
        sibling = engines.index(sound)
        weights[..., known] += np.nan_to_num(old.maps.weights[sibling] - new.maps.weights[sibling, :, known])
    weights[kept, :, known], expected[kept, known] = old.maps.weights[kept], old.maps.expected[kept]
    # The envelope is the new one, since the changed engine is known only in the conditions of its own flights.
    maps = replace(new.maps, weights=weights, expected=expected)
    # Where an engine has gained a sensor, the old noise knows nothing of how it differs from its siblings'.
    gained = old.maps.is_learned < maps.is_learned[:, known]
    return replace(new, maps=maps, noise=_joined_noise(old.noise, new.noise, np.flatnonzero(~gained.any(axis=0))))


def _with_room_for(engines: tuple[int, ...], maps: Maps) -> Maps:
    """The maps with a place for each of these engines. One that they lacked has NaN, as for a sensor not learned."""
    places = [engines.index(position) for position in maps.sensors.engines]
    weights, expected = (np.full((len(engines), *each.shape[1:]), np.nan) for each in (maps.weights, maps.expected))
    weights[places], expected[places] = maps.weights, maps.expected
    return replace(maps, sensors=replace(maps.sensors, engines=engines), weights=weights, expected=expected)


def _joined_noise(old: Noise, new: Noise, known: Ints) -> Noise:
    """The old for the `known` channels, since a pool may have taught it. The others are taken to be independent."""
    others = np.setdiff1d(np.arange(len(new.level.own)), known)
    if not len(others):
        return old

    def covariance(of_old: Floats, of_new: Floats) -> Floats:
        joined = np.zeros_like(of_new)
        for part, source in ((np.ix_(known, known), of_old), (np.ix_(others, others), of_new)):
            joined[part] = source[part]
        return joined

    def scatter(of_old: Scatter, of_new: Scatter) -> Scatter:
        """It has the new degrees of freedom, since the other channels' noise rests on fewer flights."""
        return of_new._replace(own=covariance(of_old.own, of_new.own), shared=covariance(of_old.shared, of_new.shared))

    limits = JumpLimits(*(each.copy() for each in new.jump_limits))
    for joined, before in zip(limits, old.jump_limits, strict=True):
        joined[known] = before[known]
    ramps = list(map(scatter, old.ramps, new.ramps))
    level, change = scatter(old.level, new.level), scatter(old.change, new.change)
    return replace(old, ramps=ramps, level=level, change=change, jump_limits=limits)
