"""A flight's levels, as the logbook keeps them: against the baseline, in canonical units, with their wear."""

import math
from collections.abc import Collection

from turbotrend.core.arrays import Floats
from turbotrend.core.gaussian import Gaussian
from turbotrend.monitor.context import WatchContext
from turbotrend.monitor.deviation_table import tabulate
from turbotrend.monitor.logbook import Deviation, Flight

DECIMALS = 4


def note_deviations(
    flight: Flight, level: Gaussian, wear: Floats, positions: Collection[int], context: WatchContext
) -> None:
    """Write them for the engines at these positions. `level` is without the maps' error; it and `wear` are in %."""
    table = tabulate(context.figures, level, wear).round(DECIMALS).tolist()
    for position, figures in zip(context.positions, table, strict=True):
        if position in positions and position in flight.engines:
            entry = flight.engines[position]
            *of_channels, entry.at_power = map(_deviation, figures)
            entry.deviations = {name: each for name, each in zip(context.channels, of_channels, strict=True) if each}


def _deviation(figure: list[float]) -> Deviation | None:
    value, sigma, worn, from_siblings, sigma_from_siblings, worn_apart = figure
    if math.isnan(value):
        return None
    if math.isnan(from_siblings):
        return Deviation(value, sigma, None, None, worn)
    return Deviation(value, sigma, from_siblings, sigma_from_siblings, worn, worn_apart)
