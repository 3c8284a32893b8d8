"""Trend episodes: from the alarm that opens one, through its growth, to its end. One episode is one alert."""

from dataclasses import dataclass

import numpy as np

from turbotrend.baseline.model import Maps
from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.findings import Evidence
from turbotrend.core.profile import Profile
from turbotrend.detect.joint.alarm import Alarm, blame
from turbotrend.detect.joint.detector import JointDetector

SURE = 0.97  # of which engine has moved ...
PATIENCE = 4.0  # ... unless the alarm is this far past its threshold: then the likeliest is named
HOTTER = 2.5  # log odds that a fault makes an engine hotter rather than cooler
SLACK = 0.1  # of the size that calls for action: what an alerted engine's other channels may move in sympathy
RECENT_FLIGHTS = 3  # that the size of a shift is taken from
CALM_FLIGHTS, CALM_SIGMAS = 5, 2.5  # an episode ends when the mean of so many flights is this close to the baseline


@dataclass
class Episode:
    alert: int  # its place among the monitor's alerts
    engine: int  # place in the layout
    clearest: int  # the channel that it first showed most in
    channels: Bools  # the system that this is part of: the gas path, or all the rest
    flight: int  # in which it was raised
    shift: Floats  # of every signal by now, in %
    covariance: Floats
    certainty: float  # that it is this engine's
    before: Floats | None  # each signal's level before an onset inside that flight
    in_learning: bool  # it showed in the learning flights themselves
    is_open: bool = True

    def evidence(self, maps: Maps) -> Evidence:
        present = np.flatnonzero(~np.isnan(self.shift) & ~np.isnan(maps.expected.ravel()))
        scale = maps.scale.ravel()[present]
        return Evidence(
            engine=maps.layout.engines[self.engine],
            signals=tuple(maps.layout.signals[index] for index in present),
            shift=self.shift[present] * scale,
            covariance=self.covariance[np.ix_(present, present)] * np.outer(scale, scale),
            expected=maps.expected.ravel()[present],
            operating_point=maps.operating_point,
        )

    def moved(self, maps: Maps) -> dict[str, float]:
        """The channels that have clearly moved, the clearest first, with their shifts in canonical units."""
        clearness = np.where(self.channels, _clearness(self.shift, self.covariance, self.engine, len(self.channels)), 0)
        order = np.argsort(-clearness)[: max(1, int((clearness > 3).sum()))]
        shifts = self.shift.reshape(maps.scale.shape)[self.engine] * maps.scale[self.engine]
        return {maps.layout.channels[index]: float(f"{shifts[index]:.3g}") for index in order}


def culprits(alarm: Alarm, maps: Maps) -> tuple[list[int], float]:
    """The engines to alert, and the chance that this is right; none while it is worth waiting for more evidence."""
    layout = maps.layout
    adverse = np.array([HOTTER if name in ("tgt", "oil_temp", "vibration") else 0.0 for name in layout.channels])
    chances = blame(alarm.shift, alarm.covariance, len(layout.engines), adverse)
    seen = np.flatnonzero(~np.isnan(alarm.shift.reshape(len(layout.engines), -1)).all(axis=1)).tolist()
    best = int(chances.argmax())
    if len(seen) == 1:
        return seen, 1.0
    if chances[best] < SURE and alarm.margin < PATIENCE:
        return [], float(chances[best])
    return seen if best == len(layout.engines) else [best], float(chances[best])


def system_of(alarm: Alarm, engine: int, maps: Maps) -> tuple[int, Bools]:
    """The channel that an alarm shows most in, and with it either the gas path's channels or all the others."""
    gas_path: Bools = maps.frame.corrections[:, 3] > 0
    clearest = _clearness(alarm.shift, alarm.covariance, engine, len(gas_path)).argmax()
    return int(clearest), gas_path if gas_path[clearest] else ~gas_path


def _clearness(shift: Floats, covariance: Floats, engine: int, channels: int) -> Floats:
    """Each channel's shift in σ: the engine's own, or its difference from a sibling's, whichever is clearer."""
    own = np.arange(channels) + engine * channels
    clearness = np.zeros(channels)
    with np.errstate(invalid="ignore", divide="ignore"):
        for other in np.arange(len(shift)).reshape(-1, channels):
            apart = covariance[own, own] + covariance[other, other] - 2 * covariance[own, other]
            alone = other[0] == own[0]
            z = shift[own] / np.sqrt(covariance[own, own]) if alone else (shift[own] - shift[other]) / np.sqrt(apart)
            clearness = np.fmax(clearness, np.abs(z))
    return np.where(np.isnan(shift[own]), -1.0, clearness)


def slack(episodes: list[Episode], learning: list[int], maps: Maps, profile: Profile) -> Floats:
    """What the detector is to put up with. An alerted engine stays watched for a fault in its other system."""
    allowed = np.zeros(maps.scale.shape)
    for episode in episodes:
        expected = maps.expected[episode.engine].tolist()
        sizes = [
            profile.size(name).amounts(value)[0] for name, value in zip(maps.layout.channels, expected, strict=True)
        ]
        sympathy = np.nan_to_num(SLACK * np.array(sizes) / maps.scale[episode.engine])
        allowed[episode.engine] = np.maximum(allowed[episode.engine], np.where(episode.channels, np.inf, sympathy))
    allowed[[engine in learning for engine in maps.layout.engines]] = np.inf
    return allowed.ravel()


def follow(episode: Episode, detector: JointDetector) -> None:
    """Bring an episode's shift up to date at the end of a flight, and close it if the engine is as it was."""
    later = [flown for flown in detector.history if flown.number > episode.flight]
    if not later:
        return
    episode.shift, episode.covariance = _kept(episode, *detector.mean_level(later[-RECENT_FLIGHTS:]))
    if len(later) >= CALM_FLIGHTS:
        level, covariance = detector.mean_level(later[-CALM_FLIGHTS:])
        clearness = _clearness(level, covariance, episode.engine, len(episode.channels))
        # A sensor that has gone silent has not shown that all is well.
        if (clearness[episode.clearest] >= 0) and clearness[episode.channels].max() < CALM_SIGMAS:
            episode.is_open = False
            detector.clear(np.outer(np.arange(detector.engines) == episode.engine, episode.channels).ravel())


def follow_inside(episode: Episode, detector: JointDetector) -> None:
    """Bring up to date an episode that began and was raised in this flight."""
    if episode.before is not None and episode.flight == detector.number and detector.sums.count:
        level, covariance = detector.recent_level()
        episode.shift, episode.covariance = _kept(episode, level - episode.before, covariance)


def _kept(episode: Episode, shift: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """The new estimate, unless it says nothing of the episode's channels."""
    own = shift.reshape(-1, len(episode.channels))[episode.engine, episode.channels]
    return (episode.shift, episode.covariance) if np.isnan(own).all() else (shift, covariance)
