"""An aircraft's baseline, and how a new one is joined to it when only some engines have changed."""

from dataclasses import dataclass, replace

import numpy as np

from turbotrend.baseline.model import Maps
from turbotrend.core.arrays import Floats, Ints
from turbotrend.faults.alarm import Alarm
from turbotrend.faults.noise import Noise


@dataclass(frozen=True)
class Baseline:
    """All that watching needs. It is fixed once made."""

    maps: Maps
    noise: Noise
    pooled_with: int  # other aircraft
    summaries: Floats  # of the training flights, held out
    left_out: int  # training flights in which some value was too wild to learn
    drift: Alarm | None  # that they already show


def join(old: Baseline, new: Baseline, changed: list[int], drifting: set[int]) -> Baseline:
    """The baseline after the `changed` engines were learned again. Engines are given by position.

    The others keep their maps, so that their decay stays in view. A changed engine's maps are set against a sound
    sibling's old ones: whatever the two sets of training flights differed in, such as the use of bleed, then stays out
    of the difference between the engines.

    `new` has the channels of `old` first, and then any that have been fitted since. It alone knows those.
    """
    engines, known = old.maps.sensors.engines, slice(len(old.maps.sensors.channels))
    kept = [index for index, engine in enumerate(engines) if engine not in changed]
    sound = [index for index in kept if engines[index] not in drifting]
    weights, expected = new.maps.weights.copy(), new.maps.expected.copy()
    if sound:
        weights[..., known] += np.nan_to_num(old.maps.weights[sound[0]] - new.maps.weights[sound[0], :, known])
    weights[kept, :, known], expected[kept, known] = old.maps.weights[kept], old.maps.expected[kept]
    # The envelope is the new one, since the changed engine is known only in the conditions of its own flights.
    maps = replace(new.maps, weights=weights, expected=expected)
    # Where an engine has gained a sensor, the old noise knows nothing of how it differs from its siblings'.
    gained = old.maps.is_learned < maps.is_learned[:, known]
    return replace(new, maps=maps, noise=_joined_noise(old.noise, new.noise, np.flatnonzero(~gained.any(axis=0))))


def _joined_noise(old: Noise, new: Noise, kept: Ints) -> Noise:
    """The old noise, which a pool of aircraft may have taught, in the `kept` channels, and the new in the others.

    The two groups are taken to be independent, so that the covariances stay positive definite.
    """
    covariances, freedom, gates = new.covariances.copy(), new.freedom.copy(), new.gates.copy()
    covariances[..., kept, :] = covariances[..., :, kept] = 0
    covariances[..., kept[:, None], kept] = old.covariances[..., kept[:, None], kept]
    freedom[..., kept], gates[:, kept] = old.freedom[..., kept], old.gates[:, kept]
    freedom[..., -1] = old.freedom[..., -1]  # of the test of all channels together
    return replace(old, covariances=covariances, freedom=freedom, gates=gates)
