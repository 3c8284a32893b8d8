"""Which units are lives of one engine, where the tables don't say: those whose readings begin alike."""

from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.fitting import squared_distances
from turbotrend.expert.prognosis.life_features import EARLY, Histories

ALIKE = 2.0  # times the distance within which nine history units in ten have another
MOST_LIVES = 10  # of one engine; more units that begin alike are a fleet of like engines
MOST_COMPARED = 2000  # history units; among more, the lives of one engine can't mislead the model much


class EngineNumbers(NamedTuple):
    """Each unit's engine, as any whole number. A current unit's need not be in the history."""

    past: Ints
    now: Ints


def engines_by_likeness(
    history: Histories, past: Floats, current: Histories, now: Floats, life: float
) -> EngineNumbers:
    """`past` and `now` are the standardised readings, and `life` is a typical one."""
    count = len(history.lasts)
    if count > MOST_COMPARED:
        return EngineNumbers(np.arange(count), np.full(len(current.lasts), -1))
    (levels, rows), (new_levels, new_rows) = _early_levels(history, past, life), _early_levels(current, now, life)
    distances = squared_distances(levels, levels)
    reach = ALIKE**2 * np.quantile(np.partition(distances, 1, axis=1)[:, 1], 0.9)
    engines = _linked(distances <= reach + 1e-12)
    engines = np.where(np.bincount(engines)[engines] > MOST_LIVES, np.arange(count), engines)

    # The level of a record with few early rows is less sure, so it may lie further off.
    noise = np.mean(np.diff(past, axis=0) ** 2, axis=0).sum() / 2
    reaches = reach + ALIKE**2 * noise * np.maximum(1 / new_rows - 1 / np.median(rows), 0)
    distances = squared_distances(new_levels, levels)
    return EngineNumbers(engines, np.where(distances.min(axis=1) <= reaches, engines[distances.argmin(axis=1)], -1))


def _early_levels(units: Histories, readings: Floats, life: float) -> tuple[Floats, Ints]:
    """Units × readings, and the number of rows that each unit's are the mean of."""
    is_early = units.ages <= EARLY * life
    rows = np.bincount(units.units[is_early])
    return np.add.reduceat(readings[is_early], rows.cumsum() - rows) / rows[:, None], rows


def _linked(is_alike: Bools) -> Ints:
    """For each unit, the first unit to which a chain of like ones leads."""
    firsts = np.arange(len(is_alike))
    while ((reached := np.where(is_alike, firsts, len(firsts)).min(axis=1)) < firsts).any():
        firsts = reached[reached]
    return firsts
