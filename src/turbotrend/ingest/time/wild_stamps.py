"""Which of a log's stamps to believe.

Rows whose times follow on at the log's pace are of one clock, whatever stands between them. The clock with more rows is
believed, and the stamps that break into it, or dangle far from it, are wild.
"""

from dataclasses import dataclass

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.log import FLIGHT_GAP_S
from turbotrend.ingest.long_arrays import steps_outside
from turbotrend.ingest.time.times import DAY_S, EARLIEST_SET_S, TimeKind, is_unset

_FEW_ROWS = 10  # so few rows are no flight
_SMALL_SHARE = 0.2  # of a clock's rows
_CLOCKS_TRIED = 20  # the latest, for each run of rows


@dataclass
class _Clock:
    runs: list[tuple[int, int]]  # of rows: each one's first and last
    rows: int

    @property
    def first(self) -> int:
        return self.runs[0][0]

    @property
    def last(self) -> int:
        return self.runs[-1][1]


def blank_wild_stamps(times: Floats, step: float, kind: TimeKind) -> None:
    """Blank wild stamps in place, and those of a clock that falls back to unset. `step` is the usual one, in s."""
    jumps = steps_outside(times, -FLIGHT_GAP_S, FLIGHT_GAP_S)
    if not len(jumps):
        return
    rows = np.flatnonzero(~np.isnan(times))
    for first, last in _wild_runs(times[rows], rows, step, kind):
        times[first : last + 1] = np.nan
    is_set = times > EARLIEST_SET_S
    if is_set.any():
        first = int(is_set.argmax())
        times[first:][~is_set[first:]] = np.nan


def _wild_runs(stamps: Floats, rows: np.ndarray, step: float, kind: TimeKind) -> list[tuple[int, int]]:
    """`stamps` are those that can be read, of these `rows`."""
    jumps = steps_outside(stamps, -FLIGHT_GAP_S, FLIGHT_GAP_S)
    firsts, lasts = np.append(0, jumps + 1), np.append(jumps, len(stamps) - 1)
    if not len(jumps) or len(jumps) > len(stamps) / 2:  # shuffled rows are for sorting
        return []
    longest = int(np.argmax(lasts - firsts))
    pace = abs(stamps[lasts[longest]] - stamps[firsts[longest]]) / (rows[lasts[longest]] - rows[firsts[longest]])
    ends = np.concatenate((firsts, lasts))
    time_at = dict(zip(rows[ends].tolist(), stamps[ends].tolist(), strict=True))

    def follows_on(earlier: int, later: int) -> bool:
        expected = (later - earlier) * pace
        return bool(abs(time_at[later] - time_at[earlier] - expected) <= expected / 2 + 2 * step)

    clocks: list[_Clock] = []  # the one that was last heard of comes last
    for first, last in zip(rows[firsts].tolist(), rows[lasts].tolist(), strict=True):
        tried = range(len(clocks) - 1, max(len(clocks) - _CLOCKS_TRIED, 0) - 1, -1)
        own = next((clocks.pop(number) for number in tried if follows_on(clocks[number].last, first)), _Clock([], 0))
        own.runs.append((first, last))
        own.rows += last - first + 1
        clocks.append(own)

    def is_wild_beside(clock: _Clock, believed: _Clock) -> bool:
        is_set = kind is not TimeKind.MOMENT or not is_unset(time_at[believed.first])
        if clock.rows >= believed.rows:
            return False
        if believed.first < clock.last and clock.first < believed.last:
            return is_set or clock.rows <= _FEW_ROWS
        # At an end of the log only a wrong date shows it: a flight may begin at any time of day.
        apart = time_at[clock.first] - time_at[believed.first] - (clock.first - believed.first) * pace
        is_same_time_of_day = abs(apart - DAY_S * round(apart / DAY_S)) <= 10 * step
        is_no_flight = clock.rows <= _FEW_ROWS or is_same_time_of_day or time_at[clock.first] == time_at[clock.last]
        is_small = clock.rows <= _SMALL_SHARE * believed.rows and is_no_flight
        touches = clock.first <= believed.last + _FEW_ROWS and believed.first <= clock.last + _FEW_ROWS
        return is_set and is_small and touches and kind is not TimeKind.CLOCK and abs(apart) > DAY_S - FLIGHT_GAP_S

    largest = sorted(clocks, key=lambda clock: -clock.rows)[: 10 * _CLOCKS_TRIED]
    return [run for clock in clocks if any(is_wild_beside(clock, other) for other in largest) for run in clock.runs]
