"""A lasting trend alarms again and again. People want to hear of it once."""

from dataclasses import dataclass

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.detect.detector import Alarm


@dataclass(frozen=True)
class AlarmEpisode:
    """Alarms of one trend. Its onset and slope are the last alarm's, which had the most to go on."""

    first: int  # rows of the alarms
    last: int
    alarms: int
    onset: int
    slope: float | None  # None for a step, which has none
    shift: float  # from the healthy level, at the last alarm


def episodes(alarms: list[Alarm], deviations: Floats) -> list[AlarmEpisode]:
    """Group one series' alarms, given its deviations from the healthy level."""
    groups: list[list[Alarm]] = []
    for alarm in alarms:
        if groups and _continues(groups[-1], alarm, deviations):
            groups[-1].append(alarm)
        else:
            groups.append([alarm])
    return [_episode(group, deviations) for group in groups]


def _continues(group: list[Alarm], alarm: Alarm, deviations: Floats) -> bool:
    """Its trend began before the group's last alarm, or it keeps up the group's pace on the same side."""
    last = group[-1]
    if alarm.onset <= last.row + 1 and alarm.slope * last.slope >= 0:
        return True
    pace = (last.row - group[0].row) / max(len(group) - 1, 1)
    return bool(alarm.row - last.row <= 3 * pace and deviations[alarm.row] * deviations[last.row] > 0)


def _episode(alarms: list[Alarm], deviations: Floats) -> AlarmEpisode:
    last = alarms[-1]
    onset = last.onset if last.onset <= alarms[0].row else alarms[0].onset
    values = deviations[onset : last.row + 1]
    ages = np.flatnonzero(np.isfinite(values))
    values = values[ages]
    is_step = np.abs(values - np.median(values)).sum() < 0.9 * np.abs(values - last.slope * (ages + 1)).sum()
    if is_step and len(alarms) > 1:
        return AlarmEpisode(alarms[0].row, last.row, len(alarms), onset, None, float(np.median(values)))
    shift = float(np.median(values[-1 - len(values) // 20 :]))
    return AlarmEpisode(alarms[0].row, last.row, len(alarms), onset, last.slope, shift)
