"""Learn together, watch apart: baselines are made once, each borrowing from the other aircraft of its type."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from turbotrend.baseline.learning import Learned, find_layout, learn_maps
from turbotrend.baseline.model import Layout, Maps
from turbotrend.baseline.screening import Readings
from turbotrend.core.arrays import Floats
from turbotrend.core.profile import Profile
from turbotrend.faults.alarm import Alarm
from turbotrend.faults.drift import find_drifts
from turbotrend.faults.noise import Noise, estimate, survey

POOL_AIRCRAFT = 32  # more would add little, and a pool must fit in memory
# Roughly what switching on anti-ice or cabin air does at equal speed, in %: hotter, thirstier and weaker.
BLEED = {"tgt": 1.5, "fuel_flow": 1.5, "p3": -0.9, "torque": -1.3, "fan_speed": -0.3}

Lesson = Sequence[Readings]  # an aircraft's learning flights


@dataclass(frozen=True)
class Baseline:
    """All that watching needs. It is fixed once made."""

    maps: Maps
    noise: Noise
    pooled_with: int  # other aircraft
    summaries: Floats  # of the learning flights, held out
    left_out: int  # learning flights in which some reading was too wild to learn
    drift: Alarm | None  # that they already show


def pools(aircraft: int) -> list[range]:
    """Which aircraft may learn together, by their places in order."""
    count = -(-aircraft // POOL_AIRCRAFT)
    return [range(aircraft * pool // count, aircraft * (pool + 1) // count) for pool in range(count)]


def learn_baselines(lessons: Sequence[Lesson], profile: Profile, old: Baseline | None = None) -> list[Baseline | None]:
    """One for each lesson; None where no engine recorded its speed and another channel at power.

    `old` is the baseline that a new one is to be joined to, by `renew`.
    """
    baselines: list[Baseline | None] = [None] * len(lessons)
    groups: dict[tuple[Layout, int], list[int]] = {}
    for number, pool in enumerate(pools(len(lessons))):
        for index in pool:
            if layout := old.maps.layout if old else find_layout(lessons[index], profile.channels):
                groups.setdefault((layout, number), []).append(index)
    waiting = [(layout, members) for (layout, _), members in groups.items()]
    while waiting:
        layout, members = waiting.pop()
        like = old.maps.frame if old else None
        learned = learn_maps([lessons[index] for index in members], layout, profile.channels, like)
        alike = [index for index, own in zip(members, learned, strict=True) if own]
        if len(alike) == len(members):
            for index, baseline in zip(members, _with_noise([own for own in learned if own], profile), strict=True):
                baselines[index] = baseline
        else:
            unlike = [index for index in members if index not in alike]
            waiting += [(layout, group) for group in ([alike, unlike] if alike else [[index] for index in unlike])]
    return baselines


def _with_noise(learned: list[Learned], profile: Profile) -> list[Baseline]:
    channels = learned[0].maps.layout.channels
    usual = np.array([profile.channels[name].scatter for name in channels])
    bleed = np.array([BLEED.get(name, 0.0) for name in channels])
    surveys = [survey([flight[1:] for flight in own.held_out], usual) for own in learned]
    drifts = find_drifts(surveys, usual, profile.false_alert_hours)
    noises = estimate(surveys, [drift is None for drift in drifts], usual, bleed)
    return [
        Baseline(own.maps, noise, len(learned) - 1, seen.summaries, own.left_out, drift)
        for own, noise, seen, drift in zip(learned, noises, surveys, drifts, strict=True)
    ]


def renew(old: Baseline, new: Baseline, changed: list[int], drifting: list[int]) -> Baseline:
    """The baseline after some engines were changed. The others keep theirs, so that their decay stays in view.

    A changed engine's maps are set against a sound sibling's old ones: whatever the two sets of learning flights
    differed in, such as the use of bleed, then stays out of the difference between the engines.
    """
    layout = old.maps.layout
    kept = [index for index, engine in enumerate(layout.engines) if engine not in changed]
    weights, expected = new.maps.weights.copy(), new.maps.expected.copy()
    sound = [index for index in kept if layout.engines[index] not in drifting]
    if sound:
        weights += np.nan_to_num(old.maps.weights[sound[0]] - new.maps.weights[sound[0]])
    weights[kept], expected[kept] = old.maps.weights[kept], old.maps.expected[kept]
    # The new engine is known only in the conditions of its own learning flights.
    return replace(new, maps=replace(new.maps, weights=weights, expected=expected), noise=old.noise)
