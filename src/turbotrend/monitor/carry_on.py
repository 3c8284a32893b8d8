"""Carrying on from a state of version 1, whose monitor had a baseline but no wear filter."""

from dataclasses import dataclass

import numpy as np

from turbotrend.baseline.model import Dynamics
from turbotrend.baseline.residuals import LEARNED_ON
from turbotrend.core.arrays import Bools
from turbotrend.core.gaussian import Gaussian
from turbotrend.core.profile import Profile
from turbotrend.faults.detector import DetectorMemory, FlightSoFar
from turbotrend.faults.summary import FlightSummary
from turbotrend.monitor.alerts import AlertBook, AlertId
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.context import WatchContext
from turbotrend.monitor.episodes import ANY_SIZE, Origin, TrendEpisode, fault_in
from turbotrend.monitor.logbook import Logbook
from turbotrend.monitor.trends import TrendState, TrendWatch
from turbotrend.monitor.wear_training import flight_levels, train_filter
from turbotrend.wear.filter import FAULT


@dataclass(frozen=True)
class EarlierEpisode:
    alert: AlertId
    engine: int
    channels: Bools
    flight: int  # in which it was raised
    shift: Gaussian
    in_training: bool


@dataclass(frozen=True)
class EarlierTrends:
    baseline: Baseline
    dynamics: Dynamics | None
    latest: FlightSoFar
    flights: dict[int, FlightSummary]  # the last that were watched, by number
    episodes: list[EarlierEpisode]  # the open ones


def carry_on(earlier: EarlierTrends, logbook: Logbook, book: AlertBook, profile: Profile) -> TrendWatch:
    """Train a filter, and bring it up to date. It takes the open faults as they stand, and raises and ends no alert."""
    baseline, context = earlier.baseline, WatchContext.of(earlier.baseline, profile)
    flights = [logbook.flights[number] for number in range(len(logbook.flights))]
    trained = {
        position: max((f.engines[position].hours for f in flights if position in f.learning), default=0.0)
        for position in context.positions
    }
    kalman = train_filter(baseline, flight_levels(baseline), context).kalman
    memory = DetectorMemory.empty(kalman.signals, len(LEARNED_ON))
    state = TrendState(baseline, baseline.maps.envelope, kalman, memory, dict(trained), trained, earlier.dynamics)
    watch, model = TrendWatch(state, context, logbook, book), context.wear_model

    faulty = np.zeros(kalman.signals, bool)
    for each in earlier.episodes:
        faulty |= model.of_engines([each.engine], each.channels)
    for number, summary in earlier.flights.items():
        if not (logbook.in_flight and number == logbook.flight_number):
            level, change = (np.where(faulty, np.nan, each) for each in (summary.level, summary.change))
            watch.take_earlier_flight(number, summary._replace(level=level, change=change))
    for each in earlier.episodes:
        signals = model.of_engines([each.engine], each.channels)
        origin = Origin.TRAINING if each.in_training else Origin.ALARM
        fault = fault_in(each.shift.as_likelihood(), signals, model)
        episode = TrendEpisode(
            f"{FAULT}{each.alert}", {each.engine: each.alert}, each.channels, origin, each.shift, fault, each.shift
        )
        watch.wear.change([episode.part], Gaussian(fault.mean, model.in_any_channel(ANY_SIZE)).only(signals))
        state.episodes.append(episode)
    memory.flight = earlier.latest
    watch.finish_deferred()
    return watch
