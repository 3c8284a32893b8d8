"""A flight's levels, as the logbook keeps them: against the baseline, in canonical units, with their wear."""

from collections.abc import Collection

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.gaussian import Gaussian
from turbotrend.monitor.context import WatchContext
from turbotrend.monitor.logbook import Deviation, Flight


def note_deviations(
    flight: Flight, level: Gaussian, wear: Floats, positions: Collection[int], context: WatchContext
) -> None:
    """Of the engines at these positions. `level` is without the error of the maps, and both are in %."""
    engines, channels = context.maps.scale.shape
    # A row for each engine and channel, and last for each engine at equal power, that turns levels into its figure.
    rows = np.zeros((engines, channels + 1, engines * channels))
    rows[:, :channels] = np.diag(np.nan_to_num(context.maps.scale).ravel()).reshape(engines, channels, -1)
    for engine, at_power in enumerate(context.equal_power):
        rows[engine, channels] = at_power.tgt if at_power else 0.0
    known = np.asarray(rows.any(axis=2) & ~rows[..., np.isnan(level.mean)].any(axis=2))

    siblings = (1 - np.eye(engines))[..., None] * known  # engines × engines × figures
    apart = rows - np.einsum("efc,fcs->ecs", siblings / np.maximum(siblings.sum(axis=1, keepdims=True), 1), rows)
    both = np.stack([rows, apart])
    values, sigmas = both @ np.nan_to_num(level.mean), np.sqrt(np.abs((both @ level.covariance * both).sum(axis=3)))
    table = np.stack([values[0], sigmas[0], values[1], sigmas[1], *(both @ wear)], axis=2).round(4).tolist()

    has_siblings = np.asarray(siblings.any(axis=1))

    def deviation(engine: int, figure: int) -> Deviation:
        value, sigma, from_siblings, sigma_from_siblings, worn, worn_apart = table[engine][figure]
        if has_siblings[engine, figure]:
            return Deviation(value, sigma, from_siblings, sigma_from_siblings, worn, worn_apart)
        return Deviation(value, sigma, None, None, worn)

    for engine, position in enumerate(context.positions):
        if position in positions and position in flight.engines:
            own = flight.engines[position]
            own.deviations = {name: deviation(engine, n) for n, name in enumerate(context.channels) if known[engine, n]}
            own.at_power = deviation(engine, channels) if known[engine, channels] else None
