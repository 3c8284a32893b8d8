"""Oil consumption, from the top-ups."""

from dataclasses import dataclass, field

import numpy as np

from turbotrend.core.arrays import Floats

RECENT_TOP_UPS = 3


@dataclass(frozen=True)
class OilConsumption:
    """The oil used in an engine hour, in the unit of the top-ups."""

    overall: float
    recent: float  # over the last three top-ups
    hours: Floats = field(repr=False)  # at each top-up but the first
    rates: Floats = field(repr=False)  # since the top-up before


def oil_consumption(engine_hours: Floats, oil_added: Floats) -> OilConsumption | None:
    """From a table's rows in time order. None until there are two top-ups with engine hours between them.

    A top-up replaces what was used since the one before, so the first only starts the count.
    """
    rows = np.flatnonzero(np.isfinite(engine_hours))
    rows = rows[_counting_up(engine_hours[rows])]
    if not len(rows):
        return None
    top_ups = rows[0] + np.flatnonzero(oil_added[rows[0] : rows[-1] + 1] > 0)
    hours, at = np.unique(np.interp(top_ups, rows, engine_hours[rows]), return_inverse=True)
    if len(hours) < 2:
        return None
    added, run = np.bincount(at, oil_added[top_ups])[1:], np.diff(hours)
    recent = added[-RECENT_TOP_UPS:].sum() / run[-RECENT_TOP_UPS:].sum()
    return OilConsumption(float(added.sum() / run.sum()), float(recent), hours[1:], added / run)


def _counting_up(hours: Floats) -> list[int]:
    """The entries since the counter was last set back, as at an engine change, without lone mistyped ones."""
    kept: list[int] = []
    for index, value in enumerate(hours):
        if kept and index + 1 < len(hours) and hours[kept[-1]] <= hours[index + 1]:
            if hours[kept[-1]] <= value <= hours[index + 1]:
                kept.append(index)
        elif not kept or hours[kept[-1]] <= value:
            kept.append(index)
        elif index + 1 < len(hours):  # the next entry bears it out
            kept = [index]
    return kept
