"""The wear filter's start: from a new baseline, and the flights that it was learned from."""

from collections.abc import Sequence

import numpy as np

from turbotrend.baseline.blocks import BLOCK_S
from turbotrend.baseline.model import Maps
from turbotrend.core.arrays import Floats
from turbotrend.core.gaussian import Gaussian
from turbotrend.faults.expectation import features_of
from turbotrend.faults.scatter import covariance_of
from turbotrend.faults.summary import FlightSummary
from turbotrend.monitor.baseline import Baseline
from turbotrend.monitor.context import WatchContext
from turbotrend.monitor.logbook import Flight
from turbotrend.wear.filter import FlightLevel, WearFilter

# How wrong the maps may be in the effect of one unit of each feature: of warmth (14 K), pressure (1,000 m), power
# (10 % of speed) and warmth squared. These are multiples of the error below.
AIR_ERRORS = (1.0, 0.7, 1.0, 0.15)
# That error is a share of a flight's noise, which falls with the flights that were pooled ...
OWN_AIR_VARIANCE, SHARED_AIR_FLIGHTS = 0.1, 2.0
# ... and, however many those were, a share of each channel's usual scatter, and of the bleed, which goes with the cold.
SCATTER_AIR_ERROR, BLEED_AIR_ERROR = 0.1, 0.15
# Typed readings span so little of each feature that its effect is left much in doubt: by these multiples of a channel's
# usual scatter, less what the other aircraft's readings have shown. Among those, each feature varies by so much.
TYPED_AIR_ERRORS, TYPED_FEATURE_SPREADS = (1.0, 0.6, 4.0, 0.1), (0.3, 0.3, 0.15, 0.1)
LEAST_HOURS = 0.1  # that a flight wears an engine by, whatever an hour meter says
PACE_SPREAD = 0.5  # of one aircraft's wear about its fleet's


def hours_of(flight: FlightSummary) -> float:
    """A flight's hours where no logbook says: its time at power, or an hour for a typed reading."""
    return 1.0 if flight.blocks == 1 else flight.blocks * BLOCK_S / 3600


def flight_levels(baseline: Baseline, flights: Sequence[Flight] = (), drift: Floats | None = None) -> list[FlightLevel]:
    """The training flights, less the `drift` that they show by their end. `flights` are their logbook entries."""
    positions, levels = baseline.maps.sensors.engines, []
    ends = [max(entry.hours for entry in flight.engines.values()) for flight in flights]
    for number, summary in enumerate(baseline.summaries):
        if not summary.weight > 0:
            continue
        hours = ends[number] - ends[number - 1] if flights and number else hours_of(summary)
        washed = [engine for engine, each in enumerate(positions) if flights and flights[number].was_washed(each)]
        level = baseline.noise.level_of(summary)
        if baseline.drift and drift is not None:
            level = level.less(baseline.drift.course[number] * drift)
        levels.append(FlightLevel(hours, washed, level, features_of(summary.conditions)))
    return levels


def train_filter(baseline: Baseline, flights: Sequence[FlightLevel], context: WatchContext) -> WearFilter:
    model = context.wear_model
    wear = WearFilter.trained(model, _air_errors(baseline, context), flights)
    if baseline.pool_pace and flights:
        hours = np.mean([flight.hours for flight in flights]).clip(min=LEAST_HOURS)
        pace = np.tile(baseline.pool_pace.mean, model.engines) / hours
        error = np.kron(np.ones((model.engines,) * 2), baseline.pool_pace.covariance) / hours**2
        usual = model.fouling_limit.second_moment / model.usual.fouling_hours**2 + model.decay_rate.second_moment
        wear.learn_pace(Gaussian(pace, error + PACE_SPREAD**2 * (np.outer(pace, pace) + usual)))
    return wear


def retrain_filter(
    wear: WearFilter,
    old: Maps,
    baseline: Baseline,
    flights: Sequence[FlightLevel],
    changed: list[int],
    sound: int | None,
    context: WatchContext,
) -> None:
    """The engines at the `changed` positions have new maps, which `join` has set against a `sound` sibling's."""
    learned = dict(zip(old.sensors.signals, old.is_learned.ravel().tolist(), strict=True))
    sources = []
    for signal in baseline.maps.sensors.signals:
        like = signal._replace(engine=sound) if signal.engine in changed else signal
        sources.append(old.sensors.signals.index(like) if learned.get(like) else -1)
    renewed = np.array([signal.engine in changed for signal in baseline.maps.sensors.signals]) | (np.array(sources) < 0)
    # Each of two siblings' maps is in error by the mean of its flights' noise.
    of_an_engine = 2 * baseline.noise.level.own / max(len(flights), 1)
    apart = np.asarray(np.kron(np.eye(len(context.positions)), of_an_engine), np.float64)
    wear.retrain(np.array(sources), renewed, _air_errors(baseline, context), flights, apart)


def _air_errors(baseline: Baseline, context: WatchContext) -> list[Floats]:
    """For each feature of the air, the S × S covariance of the maps' error in its effect, in %²."""
    noise, profile = baseline.noise, context.profile
    scatter = np.array([profile.channels[name].scatter for name in context.channels])
    bleed = context.wear_model.bleed * (not noise.of_readings)
    own = OWN_AIR_VARIANCE * noise.level.own
    shared = own + SHARED_AIR_FLIGHTS / (noise.flights * (baseline.pooled_with + 1)) * noise.level.shared
    shared += np.diag(SCATTER_AIR_ERROR * scatter) ** 2 + BLEED_AIR_ERROR**2 * np.outer(bleed, bleed)
    covariance = covariance_of(noise.level._replace(own=own, shared=shared), len(context.positions), 0.0)
    errors = [size**2 * covariance for size in AIR_ERRORS]
    if noise.of_readings:
        alike = np.ones((len(context.positions),) * 2)
        borrowed = noise.flights * baseline.pooled_with
        for error, size, spread in zip(errors, TYPED_AIR_ERRORS, TYPED_FEATURE_SPREADS, strict=True):
            information = (size * scatter) ** -2 + borrowed * spread**2 / np.diag(noise.level.shared)
            error += np.kron(alike, np.diag(1 / information))
    return errors
