"""Trend episodes: from the alarm that opens one, through its growth, to its end. One episode is one alert."""

from dataclasses import dataclass

import numpy as np

from turbotrend.baseline.model import Maps
from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.findings import Evidence
from turbotrend.core.profile import Profile
from turbotrend.expert.diagnosis.solver import diagnose
from turbotrend.faults.alarm import Alarm
from turbotrend.faults.detector import JointDetector
from turbotrend.monitor.alerts import AlertId

SURE_ODDS = 30.0  # of having the right engine, for an alarm at its threshold ...
PATIENCE = 15.0  # ... falling to even odds for one that is this far past it, or large enough to call for action
HOTTER = 8.0  # of two engines that look alike, passing over the hotter is this much worse
SLACK = 0.1  # of the size that calls for action: what an alerted engine's other channels may move in sympathy
RECENT_FLIGHTS = 3  # that the size of a shift is taken from
CALM_FLIGHTS, CALM_SIGMAS = 5, 2.5  # an episode ends when the mean of so many flights is this close to the baseline


@dataclass
class TrendEpisode:
    alert: AlertId
    engine: int  # place among the baseline's engines
    clearest: int  # the channel that it first showed most in
    channels: Bools  # the system that this is part of: the gas path, or all the rest
    flight: int  # in which it was raised
    shift: Floats  # of every signal by now, in %
    covariance: Floats
    before: Floats | None  # each signal's level before an onset inside that flight
    in_learning: bool  # it showed in the learning flights themselves
    is_open: bool = True
    peak: float = 0.0  # the clearest channel's largest shift from the siblings, in %

    def evidence(self, maps: Maps) -> Evidence:
        return evidence(self.shift, self.covariance, self.engine, maps)

    def moved(self, maps: Maps) -> list[str]:
        """The channels that have clearly moved, the clearest first."""
        clearness = _clearness(self.shift, self.covariance, self.engine, len(self.channels)) * self.channels
        return [maps.sensors.channels[index] for index in np.argsort(-clearness)[: max(1, (clearness > 3).sum())]]


def evidence(shift: Floats, covariance: Floats, engine: int, maps: Maps) -> Evidence:
    """A shift in %, as the expert system takes it."""
    present = np.flatnonzero(~np.isnan(shift) & ~np.isnan(maps.expected.ravel()))
    scale, signals = maps.scale.ravel()[present], maps.sensors.signals
    return Evidence(
        engine=maps.sensors.engines[engine],
        signals=tuple(signals[index] for index in present),
        shift=(shift * (1 + maps.rooted * np.maximum(shift, -200) / 400))[present] * scale,
        covariance=covariance[np.ix_(present, present)] * np.outer(scale, scale),
        expected=maps.expected.ravel()[present],
        operating_point=maps.operating_point,
    )


def culprits(alarm: Alarm, maps: Maps, profile: Profile) -> list[int]:
    """The engines to alert; none while it is worth waiting to be surer.

    One engine hotter looks much like its sibling cooler. What the faults would show decides between them.
    """
    positions = maps.sensors.engines
    shifts = alarm.shift.reshape(len(positions), -1)
    seen = np.flatnonzero(~np.isnan(shifts).all(axis=1)).tolist()
    if len(seen) == 1:
        return list(seen)
    found = diagnose(evidence(alarm.shift, alarm.covariance, seen[0], maps), profile)
    odds: dict[int | None, float] = {None: found.shared}
    odds |= {engine: found.engines.get(positions[engine], 0) for engine in seen}
    if maps.sensors.channels[clearest := system_of(alarm, seen[0], maps)[0]] == "tgt":
        odds[int(np.nanargmax(shifts[:, clearest]))] *= HOTTER
    suspect = max(odds, key=odds.__getitem__)
    chance = odds[suspect] / sum(odds.values())
    size = np.nanmax((np.fmax.reduce(shifts) - np.fmin.reduce(shifts)) / action_sizes(maps, profile).min(axis=0))
    odds_wanted = SURE_ODDS ** (1 - max(alarm.margin / PATIENCE, size**2))
    if chance < odds_wanted / (1 + odds_wanted):
        return []
    return list(seen) if suspect is None else [suspect]


def system_of(alarm: Alarm, engine: int, maps: Maps) -> tuple[int, Bools]:
    """The channel that an alarm shows most in, and with it either the gas path's channels or all the others."""
    gas_path: Bools = maps.envelope.corrections.in_gas_path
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


def action_sizes(maps: Maps, profile: Profile) -> Floats:
    """Engines × channels: the shift that calls for action, in %; infinite for a sensor that reads nothing."""
    sizes = [profile.size(name) for name in maps.sensors.channels]
    amounts = [
        [size.amounts(value)[0] for size, value in zip(sizes, row, strict=True)] for row in maps.expected.tolist()
    ]
    with np.errstate(divide="ignore", invalid="ignore"):
        percent = np.array(amounts) / maps.scale
    return np.where(percent > 0, percent, np.inf)


def slack(episodes: list[TrendEpisode], learning: list[int], maps: Maps, profile: Profile) -> Floats:
    """What the detector is to put up with. An alerted engine stays watched for a fault in its other system."""
    allowed = np.zeros(maps.scale.shape)
    for episode in episodes:
        sympathy = SLACK * action_sizes(maps, profile)[episode.engine]
        allowed[episode.engine] = np.maximum(allowed[episode.engine], np.where(episode.channels, np.inf, sympathy))
    allowed[[engine in learning for engine in maps.sensors.engines]] = np.inf
    return allowed.ravel()


def follow(episode: TrendEpisode, detector: JointDetector) -> bool:
    """Bring an episode's shift up to date at the end of a flight. True if it is over: the engine is as it was."""
    later = [flown for flown in detector.history if flown.number > episode.flight]
    shifts = episode.shift.reshape(-1, len(episode.channels))[:, episode.clearest]
    apart = shifts[episode.engine] - np.nan_to_num(np.fmin.reduce(np.delete(shifts, episode.engine), initial=np.nan))
    episode.peak = float(max(episode.peak, np.nan_to_num(apart), key=abs))
    if len(later) >= CALM_FLIGHTS:
        level, covariance = detector.mean_level(later[-CALM_FLIGHTS:])
        clearness = _clearness(level, covariance, episode.engine, len(episode.channels))
        # A sibling that catches up, or a sensor that has gone silent, has not shown that all is well.
        own = level[episode.engine * len(episode.channels) + episode.clearest]
        if own * np.sign(episode.peak) <= abs(episode.peak) / 3 and clearness[episode.channels].max() < CALM_SIGMAS:
            detector.clear(np.outer(np.arange(detector.engines) == episode.engine, episode.channels).ravel())
            return True
    if later:
        episode.shift, episode.covariance = _kept(episode, *detector.mean_level(later[-RECENT_FLIGHTS:]))
    return False


def follow_inside(episode: TrendEpisode, detector: JointDetector) -> None:
    """Bring up to date an episode that began and was raised in this flight."""
    if episode.before is not None and episode.flight == detector.number and detector.sums.count:
        level, covariance = detector.recent_level()
        episode.shift, episode.covariance = _kept(episode, level - episode.before, covariance)


def _kept(episode: TrendEpisode, shift: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """The new estimate, unless it says nothing of the episode's channels."""
    own = shift.reshape(-1, len(episode.channels))[episode.engine, episode.channels]
    return (episode.shift, episode.covariance) if np.isnan(own).all() else (shift, covariance)
