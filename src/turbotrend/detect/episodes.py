"""A lasting trend alarms again and again. People want to hear of it once."""

from dataclasses import dataclass

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.detect.detector import Alarm

CLEARLY_BETTER = 25.0  # noise variances, by which a ramp that levels off must fit better than both a ramp and a step
SLOWEST_PACE = 3  # an alarm within this many of an episode's mean gaps between alarms belongs to it
STEP_ERROR_SHARE = 0.9  # of a ramp's errors: a step must leave less than this
GRID = 24  # rows tried for each end of a ramp, each time that the search closes in


@dataclass(frozen=True)
class AlarmEpisode:
    """Alarms of one trend. Its onset and slope are the last alarm's, which had the most to go on."""

    first: int  # rows of the alarms
    last: int
    alarms: int
    onset: int
    slope: float | None  # None for a step, which has none
    shift: float  # from the healthy level, at the last alarm
    levelled: int | None = None  # the row at which a ramp levelled off; `slope` is then that of the ramp


def episodes(alarms: list[Alarm], deviations: Floats) -> list[AlarmEpisode]:
    """Group one series' alarms, given its deviations from the healthy level."""
    groups: list[list[Alarm]] = []
    for alarm in alarms:
        if groups and _continues(groups[-1], alarm, deviations):
            groups[-1].append(alarm)
        else:
            groups.append([alarm])
    ends = [-1, *(group[-1].row for group in groups)]
    return [_episode(group, deviations, earliest=end + 1) for group, end in zip(groups, ends, strict=False)]


def _continues(group: list[Alarm], alarm: Alarm, deviations: Floats) -> bool:
    """Whether an alarm's trend began before the group's last alarm, or it keeps up the group's pace on that side."""
    last = group[-1]
    if alarm.onset <= last.row + 1 and alarm.slope * last.slope >= 0:
        return True
    pace = (last.row - group[0].row) / max(len(group) - 1, 1)
    return bool(alarm.row - last.row <= SLOWEST_PACE * pace and deviations[alarm.row] * deviations[last.row] > 0)


def _episode(alarms: list[Alarm], deviations: Floats, earliest: int) -> AlarmEpisode:
    last = alarms[-1]
    onset = last.onset if last.onset <= alarms[0].row else alarms[0].onset
    if len(alarms) > 2 and (plateau := _ramp_to_a_plateau(alarms, deviations, earliest)):
        return plateau
    values = deviations[onset : last.row + 1]
    ages = np.flatnonzero(np.isfinite(values))
    values = values[ages]
    from_step, from_ramp = np.abs(values - np.median(values)), np.abs(values - last.slope * (ages + 1))
    is_step = from_step.sum() < STEP_ERROR_SHARE * from_ramp.sum()
    if is_step and len(alarms) > 1:
        return AlarmEpisode(alarms[0].row, last.row, len(alarms), onset, None, float(np.median(values)))
    shift = float(np.median(values[-1 - len(values) // 20 :]))  # of the last twentieth
    return AlarmEpisode(alarms[0].row, last.row, len(alarms), onset, last.slope, shift)


def _ramp_to_a_plateau(alarms: list[Alarm], deviations: Floats, earliest: int) -> AlarmEpisode | None:
    """The episode as a ramp that has levelled off, if it is clearly neither a step nor a ramp that goes on."""
    raised, last = alarms[0].row, alarms[-1].row
    first = max(earliest, raised - 3 * (raised - alarms[0].onset) - GRID)
    values = deviations[first : last + 1]
    values = np.clip(values, *np.nanpercentile(values, [1, 99]))  # so that no spike bends the fit
    fits, count = _RampFits(values), len(values)
    start, end, shift, explained = fits.best(np.arange(raised - first + 1), np.arange(count))
    rows = np.arange(count)
    as_step = fits.of(rows, rows)[1].max()
    as_ramp = fits.of(rows, np.full(count, count - 1))[1].max()
    errors = values - shift * np.clip((rows - start + 1) / (end - start + 1), 0, 1)
    if explained - max(as_step, as_ramp) <= CLEARLY_BETTER * _long_run_variance(errors[np.isfinite(errors)]):
        return None
    return AlarmEpisode(raised, last, len(alarms), first + start, shift / (end - start + 1), shift, first + end)


class _RampFits:
    """Least squares of x(t) = shift · w(t), where w is 0 before `start`, 1 from `end` on, and straight between:

    shift = Σ x w / Σ w²,  and the sum of squares that it explains is (Σ x w)² / Σ w².
    """

    def __init__(self, values: Floats) -> None:
        t, known, x = np.arange(len(values), dtype=float), np.isfinite(values), np.nan_to_num(values)
        self._sums = np.pad(np.cumsum([x, x * t, known, known * t, known * t**2], axis=1), ((0, 0), (1, 0)))

    def of(self, start: Ints, end: Ints) -> tuple[Floats, Floats]:
        """The shift, and what it explains, for each pair of rows."""
        x, xt, n, t, tt = self._sums[:, end] - self._sums[:, start]  # on the ramp
        x_after, _, n_after, _, _ = self._sums[:, -1:] - self._sums[:, end]
        zero, rise = start - 1.0, end - start + 1.0
        xw = (xt - zero * x) / rise + x_after
        ww = np.maximum((tt - 2 * zero * t + zero**2 * n) / rise**2 + n_after, 1.0)
        return xw / ww, xw**2 / ww

    def best(self, starts: Ints, ends: Ints) -> tuple[int, int, float, float]:
        """The start and end, among these runs of rows, that explain most; with the shift and what they explain."""
        while True:
            steps = [-(-len(rows) // GRID) for rows in (starts, ends)]
            start, end = (grid.ravel() for grid in np.meshgrid(starts[:: steps[0]], ends[:: steps[1]]))
            end = np.maximum(start, end)
            shift, explained = self.of(start, end)
            best, near = explained.argmax(), 3 * max(steps)
            if max(steps) == 1:
                return int(start[best]), int(end[best]), float(shift[best]), float(explained[best])
            starts, ends = starts[np.abs(starts - start[best]) <= near], ends[np.abs(ends - end[best]) <= near]


def _long_run_variance(errors: Floats) -> float:
    """σ² (1 + ρ) / (1 − ρ): neighbours that are alike tell less than as many independent samples."""
    variance = float(np.mean(errors**2)) + 1e-300
    correlation = float(np.clip(np.mean(errors[1:] * errors[:-1]) / variance, 0, 0.99))
    return variance * (1 + correlation) / (1 - correlation)
