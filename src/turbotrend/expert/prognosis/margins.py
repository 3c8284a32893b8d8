"""Power assurance, and oil consumption."""

from dataclasses import dataclass, field

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.findings import Status
from turbotrend.core.limits import PowerAssurance
from turbotrend.expert.prognosis.time_to_limit import TimeToLimit

RECENT_TOP_UPS = 3


@dataclass(frozen=True)
class Margin:
    """An engine's gas temperature against the power assurance thresholds, in °C."""

    deviation: float  # over the baseline, now
    margin: float  # left until the engine must be investigated
    status: Status  # as a trend of this size would have
    standing: str  # in words
    forecast: TimeToLimit
    by_flight: Floats = field(repr=False)  # each flight's own margin


@dataclass(frozen=True)
class OilConsumption:
    """In the unit of the top-ups, an engine hour."""

    overall: float
    recent: float  # over the last three top-ups
    hours: Floats = field(repr=False)  # at each top-up but the first
    rates: Floats = field(repr=False)  # since the top-up before


def power_assurance(
    thresholds: PowerAssurance, deviations: Floats, noise_sd: float, forecast: TimeToLimit
) -> Margin | None:
    """From each flight's gas temperature over its baseline, oldest first. None if no flight has one."""
    recent = deviations[np.isfinite(deviations)][-3:]
    if not len(recent):
        return None
    # Three flights steady the figure, but must not hide a jump in the last that noise can't explain.
    now = float(np.clip(np.median(recent), recent[-1] - 2 * noise_sd, recent[-1] + 2 * noise_sd))
    if now >= thresholds.investigate:
        status, standing = Status.IMMEDIATE, f"{thresholds.investigate:g} °C or more over: investigate before flight"
    elif now >= thresholds.note:
        status, standing = Status.ACTION, f"{thresholds.note:g} °C or more over: note it, and check at maintenance"
    elif now <= -thresholds.note:
        status, standing = Status.ACTION, f"{thresholds.note:g} °C or more under: a probe reading low hides overheating"
    else:
        status, standing = Status.NORMAL, f"within {thresholds.note:g} °C of the baseline"
    return Margin(now, thresholds.investigate - now, status, standing, forecast, thresholds.investigate - deviations)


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
