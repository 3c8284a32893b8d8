"""Which of a stream's rows are new, and where each flight begins.

A stream can't be sorted, and its clock can't be trusted. A row that follows the last is taken at once. Any other waits
until the next rows show whether it is a stray, a repeat, or the first of a clock that now runs from there.
"""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.log import FLIGHT_GAP_S
from turbotrend.ingest.stream import Rows
from turbotrend.ingest.time.times import DAY_S, YEAR_S
from turbotrend.live.history import MARK_S, WatchedFlight, WatchedFlights

JUMP_S = 30.0  # a row that is later than the last by more does not simply follow it
WAIT_AFTER_GAP_S = 10.0  # how long the clock must run on after a jump forward, to be believed
WAIT_AFTER_RESET_S = 2 * MARK_S  # and after a jump back, or of over a year
STEP_WEIGHT = 0.1  # of each step between rows, in the running mean that is the usual step
AMBIGUOUS = -1.0  # in place of a flight's length, where two flights open alike
GAP_STEPS, SHORTEST_GAP_S = 3.5, 3.0  # rows are missing after a step of so many usual ones, and so long


class RowRun(NamedTuple):
    """Consecutive new rows of one flight."""

    first: float  # the time of the flight's first row
    dated: bool
    begins_flight: bool
    times: Floats
    values: Floats
    began_same_minute: int  # earlier flights that began in the same minute


class Jump(NamedTuple):
    """A step between two watched rows that a person should know of: back, of over a year, or over missing rows."""

    before: float
    after: float
    dated: bool


@dataclass
class HeldRow:
    """A row that came after a jump in time, and waits for the next."""

    time: float
    values: Floats
    dated: bool


@dataclass
class ResentFlight:
    """An undated flight that is being sent again."""

    first: float  # the times of its first row, of the row that it has come to, and of the last that was watched
    now: float
    last: float


@dataclass
class StreamOrder:
    """What must be remembered of a stream's times. They are in seconds, as `Rows.seconds` are."""

    first: float = -math.inf  # the times of the latest flight's first and last rows
    last: float = -math.inf
    dated: bool = True
    ended: bool = True  # the next new row begins a flight, however soon it comes
    began_same_minute: int = 0
    usual_step: float = 0.0
    held: list[HeldRow] = field(default_factory=list)  # rows from later on
    behind: list[HeldRow] = field(default_factory=list)  # dated rows from earlier on, or from a time that was watched
    differences: int = 0  # how many of those differ from the row that is remembered at their time
    history: WatchedFlights = field(default_factory=WatchedFlights)
    furthest: float = -math.inf  # the latest date that was watched, before this flight
    next_mark: float = -math.inf
    # Undated flights may all count from zero, so they are known again by a checksum of their first rows.
    lengths: dict[int, float] = field(default_factory=dict)  # of each flight, by checksum, or AMBIGUOUS
    opening: int | None = None  # the latest flight's checksum
    resuming: bool = False  # there has been no new row since a restart
    resent: ResentFlight | None = None
    shift: float = 0.0  # whole days, that a time of day lost by the restart
    # The rest are not stored.
    marked: Sequence[int] = (0,)  # the places of the signals by which a row is known again
    last_known: float = -math.inf  # the time of the last row that was so known
    duplicates: int = 0  # the repeated rows that were surely watched before, unlike those of a clock that has stopped
    jumps: list[Jump] = field(default_factory=list)

    def recall(self, flights: Iterable[WatchedFlight]) -> None:
        """Begin the history with the flights that the monitor knows of."""
        latest = [WatchedFlight(self.first, self.last)] if self._has_dated_flight else []
        self.history = WatchedFlights([*flights, *latest])

    def resume(self) -> None:
        self.resuming, self.resent, self.shift = self.last > -math.inf, None, 0.0

    def goes_back(self, rows: Rows) -> bool:
        """Whether a source that begins with these rows is not carrying on. Years back, a clock was just wrong."""
        time = float(rows.seconds[0])
        if not rows.dated:
            return _checksum(time, rows.values[:, 0]) in self.lengths
        is_earlier_flight = self._was_watched(time) and not self.first < time <= self.last
        return self.dated and (0 <= self.first - time <= YEAR_S or is_earlier_flight)

    def take(self, rows: Rows, counts: Counter[str]) -> list[RowRun]:
        """The new rows. The others are held, or added to `counts`."""
        runs: list[RowRun] = []
        following: list[int] = []  # rows that simply follow on, and are yet to be put in a run

        def flush() -> None:
            if following:
                times, values = rows.seconds[following] + self.shift, rows.values.take(following, axis=1)
                runs.append(RowRun(self.first, self.dated, False, times, values, self.began_same_minute))
                following.clear()

        for place, time in enumerate(rows.seconds.tolist()):
            if self.resuming and not rows.dated and self._is_resent(time, rows.values[:, place]):
                counts["repeated"] += 1
                self.duplicates += 1
                continue
            time += self.shift
            if 0 < time - self.last <= JUMP_S and rows.dated == self.dated and not self.ended:
                if self.held or self.behind:
                    self.drop_waiting(counts)
                following.append(place)
                self._step_to(time, rows.values, place)
            else:
                flush()
                runs += self._take_out_of_step(HeldRow(time, rows.values[:, place].copy(), rows.dated), counts)
        flush()
        return runs

    def release(self, counts: Counter[str]) -> list[RowRun]:
        """Settle the rows that are waiting, since there are no others to judge them by."""
        if self.behind and not self.held:
            time = self.behind[-1].time
            if self.differences > 1 or (not self._was_watched(time) and time < self.last - FLIGHT_GAP_S):
                return self._accept(self.behind, counts)
        return self._accept(self.held, counts)

    def drop_stray(self, counts: Counter[str]) -> None:
        """The header is changing. A lone row that has jumped from a recorder's times is then another sender's."""
        if len(self.held) + len(self.behind) == 1 and 0 < self.usual_step <= JUMP_S:
            self.drop_waiting(counts)

    def drop_waiting(self, counts: Counter[str]) -> None:
        self._drop_held(counts)
        self._drop_behind(counts)

    @property
    def _has_dated_flight(self) -> bool:
        return self.dated and self.last > -math.inf

    def _was_watched(self, time: float) -> bool:
        if self._has_dated_flight and self.first <= time <= self.last:
            return True
        return time <= max(self.furthest, self.last) and self.history.covers(time)

    def _take_out_of_step(self, row: HeldRow, counts: Counter[str]) -> list[RowRun]:
        """Hold or count a row that does not simply follow the last."""
        stamps_before = [(rows[-1].time, rows[-1].dated) for rows in (self.held, self.behind) if rows]
        goes_back = row.time < self.last and row.dated == self.dated
        if (row.time, row.dated) in [(self.last, self.dated), *stamps_before]:
            counts["repeated"] += 1
        elif row.dated and (goes_back or self._was_watched(row.time)):
            return self._hold_behind(row, counts)
        elif goes_back and not _starts_again(row.time, self.first, self.last) and not self._follows_held(row):
            counts["repeated" if self.resuming else "late"] += 1
        else:
            return self._hold_ahead(row, counts)
        return []

    def _follows_held(self, row: HeldRow) -> bool:
        return bool(self.held) and 0 < row.time - self.held[-1].time <= JUMP_S

    def _hold_ahead(self, row: HeldRow, counts: Counter[str]) -> list[RowRun]:
        """Hold a row that has jumped forward, until enough others have followed it."""
        runs: list[RowRun] = []
        if self.held:
            step, is_alike = row.time - self.held[-1].time, row.dated == self.held[-1].dated
            if is_alike and -JUMP_S <= step < 0 and len(self.held) > 1:
                counts["late"] += 1
                return []
            if step < 0 or not is_alike:
                self._drop_held(counts)
            elif step > JUMP_S:  # rows that are all far apart, as typed readings are, bear each other out
                runs = self._accept(self.held, counts)
        self.held.append(row)
        if len(self.held) > 1 and row.time - self.held[0].time >= self._wait_s(row):
            runs += self._accept(self.held, counts)
        return runs

    def _wait_s(self, row: HeldRow) -> float:
        if self.last == -math.inf:
            return 0.0
        return WAIT_AFTER_RESET_S if row.time - self.last > YEAR_S else WAIT_AFTER_GAP_S

    def _hold_behind(self, row: HeldRow, counts: Counter[str]) -> list[RowRun]:
        """Hold a row from an earlier time. Such rows are new if that time was never watched, or had other readings."""
        is_watched_time = self._was_watched(row.time)
        if self.behind:
            before = self.behind[-1].time
            if -JUMP_S <= row.time - before < 0:
                counts["repeated" if self.resuming else "late"] += 1
                return []
            leaves_a_repeat = not is_watched_time and not self.differences and self._was_watched(before)
            if row.time < before or leaves_a_repeat or (is_watched_time and row.time - before > FLIGHT_GAP_S):
                self._drop_behind(counts)
        before = self.behind[-1].time if self.behind else row.time - 0.001
        self.behind.append(row)
        is_known = self.history.matches(before, row.time, row.values.take(self.marked).tolist())
        self.differences += is_known is False
        is_run = len(self.behind) > 2
        if is_run:
            self._drop_held(counts)
        if is_known:
            self.last_known = row.time if is_run else self.last_known
            self._drop_behind(counts)
        elif is_run and row.time - self.behind[0].time >= WAIT_AFTER_RESET_S:
            if self.differences > 1 or not is_watched_time:
                return self._accept(self.behind, counts)
            if not self.differences:
                self._drop_behind(counts)
        return []

    def _drop_held(self, counts: Counter[str]) -> None:
        for row in self.held:
            counts["late" if row.time < self.last and row.dated == self.dated else "malformed"] += 1
        self.held = []

    def _drop_behind(self, counts: Counter[str]) -> None:
        for row in self.behind:
            is_duplicate = abs(row.time - self.last_known) <= MARK_S or (self.resuming and self._was_watched(row.time))
            counts["repeated" if is_duplicate else "late"] += 1
            self.duplicates += is_duplicate
        self.behind, self.differences = [], 0

    def _accept(self, waiting: list[HeldRow], counts: Counter[str]) -> list[RowRun]:
        """Take the rows of `held` or of `behind`, and drop the others."""
        rows, runs = waiting.copy(), []
        waiting.clear()
        self.drop_waiting(counts)
        for row in rows:
            begins = self.ended or row.dated != self.dated or not 0 < row.time - self.last <= FLIGHT_GAP_S
            if begins:
                self._begin_flight(row)
            values = row.values[:, None]
            self._step_to(row.time, values, 0)
            runs.append(RowRun(self.first, self.dated, begins, np.array([row.time]), values, self.began_same_minute))
        return runs

    def _begin_flight(self, row: HeldRow) -> None:
        if self._has_dated_flight:
            self.history.flights[-1].last = self.last
            self.furthest = max(self.furthest, self.last)
            if row.dated and not 0 < row.time - self.last <= YEAR_S:
                self.jumps.append(Jump(self.last, row.time, True))
        if self.opening is not None and self.lengths[self.opening] >= 0:
            self.lengths[self.opening] = self.last - self.first
        self.opening = None if row.dated else _checksum(row.time, row.values)
        if self.opening is not None:
            # Flights that open alike can't be told apart, and it is safer to watch one twice than never.
            self.lengths[self.opening] = AMBIGUOUS if self.opening in self.lengths else 0.0
        self.began_same_minute = (
            self.history.began_same_minute(row.time) if row.dated and row.time <= self.furthest else 0
        )
        if row.dated:
            self.history.begin_flight(row.time)
        self.first = self.last = self.next_mark = row.time
        self.dated, self.ended = row.dated, False

    def _step_to(self, time: float, values: Floats, place: int) -> None:
        """Every watched row passes here. It is at this place in `values`, which are signals × rows."""
        step, usual = time - self.last, self.usual_step
        if step > SHORTEST_GAP_S and 0 < GAP_STEPS * usual < step:
            self.jumps.append(Jump(self.last, time, self.dated))
            step = GAP_STEPS * usual  # one gap must not pass for a slower pace
        self.usual_step = usual + STEP_WEIGHT * (step - usual) if usual else step
        self.last, self.resuming = time, False
        if time >= self.next_mark and self.dated:
            self.history.mark(time, values[:, place].take(self.marked).tolist())
            self.next_mark = time + MARK_S

    def _is_resent(self, time: float, values: Floats) -> bool:
        """Whether an undated row is of a flight that was watched before the restart."""
        resent = self.resent
        if resent and time <= resent.last + 1e-6 and not _starts_again(time, resent.first, resent.now):
            resent.now = max(resent.now, time)
            return True
        checksum = _checksum(time, values)
        length = self.lengths.get(checksum, AMBIGUOUS)
        if checksum == self.opening and length >= 0:
            length = self.last - self.first
        self.resent = ResentFlight(time, time, time + length) if length >= 0 else None
        days = round((self.last - time) / DAY_S) * DAY_S if not self.dated else 0.0
        self.shift = days if abs(time + days - self.last) <= FLIGHT_GAP_S else 0.0
        return self.resent is not None


def _starts_again(time: float, first: float, last: float) -> bool:
    """Whether an undated clock has gone back too far for the row to be merely late."""
    return time < last - FLIGHT_GAP_S or time <= first < last - JUMP_S


def _checksum(time: float, values: Floats) -> int:
    return zlib.crc32(repr((round(time % DAY_S, 3), values.tolist())).encode())
