"""When a recorder loses its link to the engines it may go on writing the last values. Those rows are a gap.

A row is judged only by the rows before it, so a file and a stream lose the same ones. Where a log begins frozen, none
show how noisy its sensors are. Those rows are kept for the limits, and the sensor checks keep them from the trends.
"""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from turbotrend.core.arrays import Bools, Floats, Ints
from turbotrend.core.channels import Role, Signal
from turbotrend.ingest.long_arrays import keep_rows
from turbotrend.ingest.losses import Loss, LossKind
from turbotrend.ingest.parsing.names import Vocabulary
from turbotrend.ingest.parsing.sentinels import bounds_of

_WINDOW_ROWS = 120  # before a standstill, that show how noisy the sensors are
_FEWEST_REPEATS, _SHORTEST_S = 4, 8.0
_SHORTEST_OPENING_S = 60.0
_FALSE_ALARM_CHANCE = 1e-9  # that working sensors repeat themselves so often
_LONGEST_STEP_S = 30.0  # rows further apart may be typed
_RUNNING_NG = 40.0  # %: a stopped engine's sensors do stand still
_FEWEST_REVERSALS = 4  # in the window, of a sensor that has noise
_LEAP_RATIO = 3  # of a last step to the largest before it, beyond which it is a leap and no freeze
_ENGINE_COLUMNS = 4  # so many, standing still, say enough without the air data


def frozen_loss(rows: int = 0) -> Loss:
    return Loss(LossKind.DROPPED_ROWS, "Rows in which all the engines' columns stand still count as a gap", count=rows)


def still_loss(rows: int = 0) -> Loss:
    what = "Rows in which no engine reading has moved since the log began are checked against limits only"
    return Loss(LossKind.STILL_ROWS, f"{what}, as the recorder may have frozen", count=rows)


def without_frozen_rows(
    seconds: Floats, values: dict[Signal, Floats], vocabulary: Vocabulary, losses: list[Loss]
) -> Floats:
    """The times of the other rows, for a log in time order. `values` are changed in place."""
    signals = _watched_signals(tuple(values), vocabulary)
    columns = [values[signal] for signal in signals]
    losses += _still_opening(seconds, columns, signals)
    if not len(frozen := _frozen_rows(seconds, columns, signals)):
        return seconds
    del columns  # so that a large log is never held twice
    losses.append(frozen_loss(len(frozen)))
    is_live = np.ones(len(seconds), bool)
    is_live[frozen] = False
    keep_rows(values, is_live)
    return seconds[is_live]


def _still_opening(seconds: Floats, columns: Sequence[Floats], signals: Sequence[Signal]) -> list[Loss]:
    """What to say of a log that is frozen from its first row."""
    head = int(np.searchsorted(seconds, seconds[0] + _SHORTEST_OPENING_S)) + 1
    if not _opens_frozen(seconds[:head], (column[:head] for column in columns), signals):
        return []
    moves = (np.flatnonzero(_changes(column))[1:2] for column in columns)
    return [still_loss(int(np.concatenate([*moves, [len(seconds)]]).min()))]


def _frozen_rows(seconds: Floats, columns: Sequence[Floats], signals: Sequence[Signal]) -> Ints:
    found = [np.empty(0, np.int64)]
    for first, end in _standstills(columns, len(seconds)):
        before = slice(max(first + 1 - _WINDOW_ROWS, 0), first + 1)
        most = _most_repeats(seconds[before], np.array([column[before] for column in columns]), signals)
        if most < end - first:
            rows = np.arange(first + math.ceil(most), end)
            has_values = np.any([~np.isnan(column[rows]) for column in columns], axis=0)
            found.append(rows[has_values & (seconds[rows] - seconds[first] >= _SHORTEST_S)])
    return np.concatenate(found)


class FreezeWatch:
    """Finds the same rows in a stream."""

    def __init__(self, signals: Sequence[Signal], vocabulary: Vocabulary) -> None:
        self._signals = _watched_signals(tuple(signals), vocabulary)
        self._places = [signals.index(signal) for signal in self._signals]
        self._recent: deque[tuple[float, list[float]]] = deque(maxlen=_WINDOW_ROWS + _FEWEST_REPEATS)
        self._latest = [math.nan] * len(self._places)  # each column's last value
        self._repeats, self._most_repeats, self._changed_s = 0, math.inf, math.inf
        self._opening: list[tuple[float, list[float]]] | None = []  # the first rows, until they have been judged
        self.opened_frozen = False

    def are_frozen(self, seconds: Floats, values: Floats) -> list[bool]:
        """`values` is signals × rows."""
        return list(map(self._is_frozen, seconds.tolist(), values.T.tolist()))

    def _is_frozen(self, second: float, whole_row: list[float]) -> bool:
        row = [whole_row[place] for place in self._places]
        self._recent.append((second, row))
        if self._opening is not None:
            self._opening.append((second, row))
            if not 0 <= second - self._opening[0][0] < _SHORTEST_OPENING_S:
                seconds, rows = zip(*self._opening, strict=True)
                self.opened_frozen = _opens_frozen(np.array(seconds), np.array(rows).T, self._signals)
                self._opening = None
        latest = [old if math.isnan(new) else new for new, old in zip(row, self._latest, strict=True)]
        if latest != self._latest:
            self._latest, self._repeats, self._most_repeats, self._changed_s = latest, 0, math.inf, second
            return False
        self._repeats += 1
        if self._repeats == _FEWEST_REPEATS and len(self._recent) > _FEWEST_REPEATS:
            seconds, rows = zip(*list(self._recent)[:-_FEWEST_REPEATS], strict=True)
            self._most_repeats = _most_repeats(np.array(seconds), np.array(rows).T, self._signals)
        is_long = self._repeats >= self._most_repeats and second - self._changed_s >= _SHORTEST_S
        return is_long and not all(map(math.isnan, row))


@lru_cache(maxsize=256)
def _watched_signals(signals: tuple[Signal, ...], vocabulary: Vocabulary) -> list[Signal]:
    """The sensors that must all stand still."""
    channels = vocabulary.channels
    of_engines = [signal for signal in signals if channels[signal.channel].role in (Role.POWER, Role.RESPONSE)]
    of_air = [signal for signal in signals if channels[signal.channel].role is Role.AMBIENT]
    lights = [signal for signal in signals if channels[signal.channel].role is Role.FLAG]  # so that none is lost
    return of_engines + lights if len(of_engines) >= _ENGINE_COLUMNS else of_engines + of_air + lights


def _opens_frozen(seconds: Floats, columns: Iterable[Floats], signals: Sequence[Signal]) -> bool:
    """Whether two or more sensors of a running engine never move in a log's first minute, nor does any other."""
    if len(seconds) <= _FEWEST_REPEATS or seconds[-1] - seconds[0] < _SHORTEST_OPENING_S:
        return False
    constant = {}
    for signal, column in zip(signals, columns, strict=True):
        low, high = bounds_of(column)
        if low < high:
            return False
        if signal.engine and low == high:
            constant[signal] = high
    return len(constant) > 1 and any(
        signal.channel == "ng" and value > _RUNNING_NG for signal, value in constant.items()
    )


def _standstills(columns: Sequence[Floats], rows: int) -> list[tuple[int, int]]:
    """For each standstill, the row that the next few repeat, and the next row that differs.

    Mostly the first columns already show that there is none.
    """
    changes = np.zeros(rows + 1, bool)
    changes[[0, -1]] = True
    for column in columns:
        changes[:-1] |= _changes(column)
        if bytes(_FEWEST_REPEATS) not in changes.tobytes():  # so many rows in a run, with no change
            return []
    firsts = np.flatnonzero(changes)
    long = np.flatnonzero(np.diff(firsts) > _FEWEST_REPEATS)
    return list(zip(firsts[long].tolist(), firsts[long + 1].tolist(), strict=True))


def _changes(column: Floats) -> Bools:
    """Where a value differs from the last one that was recorded."""
    changes = ~np.isnan(column)
    if changes.all():
        np.not_equal(column[1:], column[:-1], out=changes[1:])
    else:
        changes[changes] = np.diff(column[changes], prepend=np.nan) != 0
    return changes


def _most_repeats(seconds: Floats, window: Floats, signals: Sequence[Signal]) -> float:
    """How many repeats of its last row show that a window, signals × rows, has frozen; infinite if none would.

    If a share p of its rows repeat the one before, working sensors give k repeats in a row with a chance of pᵏ. That
    holds only for sensors with noise, on a running engine. And a freeze keeps the last values, and makes no leap.
    """
    speeds = (column for signal, column in zip(signals, window, strict=True) if signal.channel == "ng")
    if not any((speed[~np.isnan(speed)][-1:] > _RUNNING_NG).any() for speed in speeds):
        return math.inf
    noisy = 0
    for column in window:
        steps = np.diff(column[~np.isnan(column)])
        if len(steps) > 1 and abs(steps[-1]) > _LEAP_RATIO * np.abs(steps[:-1]).max() > 0:
            return math.inf
        noisy += int(np.count_nonzero(np.diff(np.sign(steps[steps != 0]))) >= _FEWEST_REVERSALS)
    if noisy < 2 or np.median(np.diff(seconds)) > _LONGEST_STEP_S:
        return math.inf
    repeats = np.count_nonzero(~np.any([_changes(column) for column in window], axis=0))
    return max(math.log(_FALSE_ALARM_CHANCE) / math.log((repeats + 1) / (len(seconds) + 2)), _FEWEST_REPEATS)
