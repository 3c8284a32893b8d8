"""Which of a stream's rows are new, and where each flight begins. A stream can't be sorted, so late rows are lost."""

import math
import zlib
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.log import FLIGHT_GAP_S
from turbotrend.ingest.stream import Rows
from turbotrend.ingest.time.times import DAY_S

# After a longer step, a row waits for the next to bear it out. One wild stamp would make every later row late.
JUMP_S = 30.0


class Run(NamedTuple):
    """Consecutive new rows of one flight."""

    first: float  # the time of the flight's first row
    dated: bool
    begins_flight: bool
    times: Floats
    values: Floats


@dataclass
class HeldRow:
    """A row that came after a jump in time, and waits for the next."""

    time: float
    values: Floats
    dated: bool


@dataclass
class ResentFlight:
    """A flight that is being sent again."""

    first: float  # the times of its first row, of the row that it has come to, and of the last that was watched
    now: float
    last: float


@dataclass
class Order:
    """What must be remembered of a stream's times. They are in seconds, as `Rows.seconds` are."""

    first: float = -math.inf  # the times of the latest flight's first and last rows
    last: float = -math.inf
    before: float = -math.inf  # and of the last row before that flight
    dated: bool = True
    ended: bool = True  # the next new row begins a flight, however soon it comes
    held: HeldRow | None = None
    # Undated flights may all count from zero, so they are known again by a checksum of their first rows.
    lengths: dict[int, float] = field(default_factory=dict)  # of each flight, by checksum; -1 if two open alike
    opening: int | None = None  # the latest flight's checksum
    resuming: bool = False  # there has been no new row since a restart
    resent: ResentFlight | None = None
    shift: float = 0.0  # whole days, that a time of day lost by the restart

    def resume(self) -> None:
        self.resuming, self.resent, self.shift = self.last > -math.inf, None, 0.0

    def goes_back(self, rows: Rows) -> bool:
        """Whether a source that begins with these rows is not carrying on."""
        if rows.dated:
            return self.dated and rows.seconds[0] <= self.first
        return _checksum(float(rows.seconds[0]), rows.values[:, 0]) in self.lengths

    def take(self, rows: Rows, counts: Counter[str]) -> list[Run]:
        """The new rows. The others are added to `counts`."""
        runs: list[Run] = []
        following: list[int] = []  # rows that simply follow on, and are yet to be put in a run

        def flush() -> None:
            if following:
                times = rows.seconds[following] + self.shift
                runs.append(Run(self.first, self.dated, False, times, rows.values.take(following, axis=1)))
                following.clear()

        for place, time in enumerate(rows.seconds.tolist()):
            if self.resuming and not rows.dated and self._is_resent(time, rows.values[:, place]):
                counts["repeated"] += 1
                continue
            time += self.shift
            follows = self._follows(time, rows.dated)
            if self.held or not follows:
                flush()
                if why := self._why_passed_over(time, rows.dated):
                    counts[why] += 1
                    continue
                runs += self._judge_held_row(time, rows.dated, follows, counts)
                if not self._follows(time, rows.dated):
                    self.held = HeldRow(time, rows.values[:, place].copy(), rows.dated)
                    continue
            following.append(place)
            self.last, self.resuming = time, False
        flush()
        return runs

    def release(self) -> list[Run]:
        """Take the row that is waiting, since there is no other to judge it by."""
        held, self.held = self.held, None
        if held is None:
            return []
        begins = self.ended or held.dated != self.dated or not 0 < held.time - self.last <= FLIGHT_GAP_S
        if begins:
            if self.opening is not None and self.lengths[self.opening] >= 0:
                self.lengths[self.opening] = self.last - self.first
            self.opening = None if held.dated else _checksum(held.time, held.values)
            if self.opening is not None:
                # Flights that open alike can't be told apart, and it is safer to watch one twice than never.
                self.lengths[self.opening] = -1.0 if self.opening in self.lengths else 0.0
            self.before = self.last if self.last < held.time else self.before
            self.first, self.dated, self.ended = held.time, held.dated, False
        self.last, self.resuming = held.time, False
        return [Run(self.first, self.dated, begins, np.array([held.time]), held.values[:, None])]

    def _follows(self, time: float, dated: bool) -> bool:
        return 0 < time - self.last <= JUMP_S and dated == self.dated and not self.ended

    def _why_passed_over(self, time: float, dated: bool) -> str | None:
        if (self.held and time == self.held.time) or (time == self.last and dated == self.dated):
            return "repeated"
        if time > self.last or dated != self.dated:
            return None
        if dated and self.first == self.last and self.before < time < self.last - JUMP_S:
            return None  # the last row was alone, and its stamp was wild after all
        if not dated and (_starts_again(time, self.first, self.last) or self._follows_held_row(time)):
            return None
        return "repeated" if self.resuming else "late"

    def _follows_held_row(self, time: float) -> bool:
        return self.held is not None and 0 < time - self.held.time <= JUMP_S

    def _judge_held_row(self, time: float, dated: bool, follows: bool, counts: Counter[str]) -> list[Run]:
        """Judge the waiting row by the next one."""
        if self.held and (follows or dated != self.held.dated or time < self.held.time):
            counts["late" if self.held.time < self.last and self.held.dated == self.dated else "malformed"] += 1
            self.held = None
        return self.release()

    def _is_resent(self, time: float, values: Floats) -> bool:
        """Whether an undated row is of a flight that was watched before the restart."""
        resent = self.resent
        if resent and time <= resent.last + 1e-6 and not _starts_again(time, resent.first, resent.now):
            resent.now = max(resent.now, time)
            return True
        checksum = _checksum(time, values)
        length = self.lengths.get(checksum, -1.0)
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
