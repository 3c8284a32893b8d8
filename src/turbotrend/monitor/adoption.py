"""Taking up a new baseline: the first, or one that is joined to the last after some engines have changed."""

from dataclasses import replace
from itertools import takewhile
from typing import TypeVar

import numpy as np

from turbotrend.baseline.residuals import LEARNED_ON
from turbotrend.baseline.screening import ScreenedBlocks
from turbotrend.baseline.sensor_set import SensorSet
from turbotrend.core.arrays import Ints
from turbotrend.core.gaussian import Gaussian
from turbotrend.core.profile import Profile
from turbotrend.faults.detector import DetectorMemory
from turbotrend.monitor.alerts import AlertBook
from turbotrend.monitor.baseline import Baseline, join
from turbotrend.monitor.context import WatchContext
from turbotrend.monitor.culprits import find_culprits, find_system
from turbotrend.monitor.episodes import Origin, TrendEpisode, fault_in
from turbotrend.monitor.held_readings import ReadingMemory
from turbotrend.monitor.logbook import Logbook
from turbotrend.monitor.reading_watch import ReadingWatch
from turbotrend.monitor.recoveries import Recoveries
from turbotrend.monitor.training import TrainingFlights
from turbotrend.monitor.training_slips import TrainingSlips, training_queries
from turbotrend.monitor.trends import TrendState, TrendWatch
from turbotrend.monitor.wear_training import flight_levels, retrain_filter, train_filter
from turbotrend.wear.filter import WearFilter

T = TypeVar("T")


def adopt(
    learned: Baseline,
    training: TrainingFlights,
    slips: TrainingSlips,
    before: TrendWatch | None,
    logbook: Logbook,
    book: AlertBook,
    profile: Profile,
) -> TrendWatch:
    """The watch against the new baseline, which takes over from the one `before`."""
    flights = [logbook.flights[number] for number in training.numbers]
    changed = training.engines or list(learned.maps.sensors.engines)
    last_slips = _note_queries(training, slips, changed, logbook, profile)
    if before:
        before.finish_deferred()
    kept = before.state if before and training.kept else None
    unsound = {*changed, *(before.drifting() if before else ())}
    sound = next((position for position in learned.maps.sensors.engines if position not in unsound), None)
    baseline = join(kept.baseline, learned, changed, sound) if kept else learned
    context = WatchContext.of(baseline, profile)

    drift, channels, shift = learned.drift, context.in_gas_path, None
    culprits = find_culprits(drift.shift, np.inf, context) if drift else []
    drifting = [engine for engine in culprits if context.positions[engine] in changed]
    if drift and drifting:
        channels = find_system(drift.shift, drifting[0], context)
        signals = context.wear_model.of_engines(drifting, channels)
        shift = fault_in(drift.shift.as_likelihood(), signals, context.wear_model).mean
    levels = flight_levels(baseline, flights, shift)

    memory = DetectorMemory.empty(len(baseline.maps.sensors.signals), len(LEARNED_ON))
    hours = {position: logbook.hours.get(position, 0.0) for position in context.positions}
    if kept:
        old = kept.baseline.maps
        wear = WearFilter(context.wear_model, kept.kalman, kept.severest)
        retrain_filter(wear, old, baseline, levels, changed, sound, context)
        state = replace(kept, baseline=baseline, envelope=baseline.maps.envelope, detector=memory, dynamics=None)
        state.baseline_hours |= {position: hours[position] for position in changed}
        state.episodes = [_with_new_sensors(episode, old.sensors, context) for episode in kept.episodes]
        state.wear_episodes = _renumbered(kept.wear_episodes, old.sensors, context)
        if old.sensors != baseline.maps.sensors:
            state.readings = ReadingMemory()
    else:
        wear = train_filter(baseline, levels, context)
        recoveries = Recoveries(before.state.recoveries.found if before else [])
        state = TrendState(baseline, baseline.maps.envelope, wear.kalman, memory, hours, dict(hours))
        state.recoveries, state.severest = recoveries, wear.severest

    watch = TrendWatch(state, context, logbook, book)
    for flight, summary in zip(flights, baseline.summaries, strict=True):
        if summary.weight > 0:
            watch.note(flight, summary, changed, in_training=True)
    if drift and drifting:
        first = flights[int(np.flatnonzero(drift.course)[0])]
        onsets = [first.moment(context.positions[engine], first.first_s) for engine in drifting]
        episode = watch.faults.open(drifting, channels, Origin.TRAINING, drift.shift, logbook.latest.last_s, onsets)
        watch.wear.change([episode.part], Gaussian(episode.fault.mean, np.zeros_like(episode.fault.covariance)))
    for number, reading in last_slips.items():
        logbook.flights[number].learning = []
        ReadingWatch(watch, number).take(reading, logbook.sources)
    return watch


def _note_queries(
    training: TrainingFlights, slips: TrainingSlips, positions: list[int], logbook: Logbook, profile: Profile
) -> dict[int, ScreenedBlocks]:
    """Write the training readings' queries in the logbook.

    Where the last several don't fit, a fault may have begun. Those are returned instead, by number, to be watched.
    """
    queries = training_queries(slips, training.numbers, positions, logbook, profile)
    queried = {number for by_number in queries.values() for number in by_number}
    last = list(takewhile(queried.__contains__, reversed(training.numbers)))
    watched = last if len(last) > 1 and not training.kept else []
    for position, by_number in queries.items():
        for number in by_number.keys() - watched:
            logbook.flights[number].engines[position].queries += by_number[number]
    readings = zip(training.numbers, training.blocks, strict=True)
    return {number: reading for number, reading in readings if number in watched}


def _renumbered(by_engine: dict[int, T], old: SensorSet, context: WatchContext) -> dict[int, T]:
    """The same items, by their engines' places in the new baseline."""
    return {context.positions.index(old.engines[engine]): each for engine, each in by_engine.items()}


def _with_new_sensors(episode: TrendEpisode, old: SensorSet, context: WatchContext) -> TrendEpisode:
    """Make room in a kept engine's episode for channels and engines that it has never seen."""
    signals = context.maps.sensors.signals
    places: Ints = np.array([signals.index(signal) for signal in old.signals])

    def widened(shift: Gaussian, if_new: float = np.nan) -> Gaussian:
        wider = Gaussian(np.full(len(signals), if_new), np.zeros((len(signals),) * 2))
        wider.mean[places], wider.covariance[np.ix_(places, places)] = shift
        return wider

    return replace(
        episode,
        alerts=_renumbered(episode.alerts, old, context),
        channels=np.pad(episode.channels, (0, len(context.channels) - len(old.channels))),
        shift=widened(episode.shift),
        fault=widened(episode.fault, 0.0),
        height=widened(episode.height),
        recent=list(map(widened, episode.recent)),
    )
