"""Labels each second that an engine has run with one of the 2021 paper's four states, and counts the transitions."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Ints
from turbotrend.core.findings import Alert, Kind, Status
from turbotrend.core.regime import Regime

HOUR = 3600  # steps of the chain, which are seconds of running


class MarkovState(IntEnum):
    IDLE = 0
    WORKING = 1
    READJUSTING = 2  # sound, just after a repair
    FAULTY = 3

    @property
    def label(self) -> str:
        """Such as "S0 idle"."""
        return f"S{self.value} {self.name.lower()}"


STATES = len(MarkovState)


@dataclass(frozen=True)
class Repair:
    hours: float
    readjusting_hours: float = 1.0  # the running after it that counts as S2: ground runs and a check flight


@dataclass(frozen=True)
class EngineRecord:
    """One engine's past. Hours are those of `Moment.hours`: the running time in `regimes`, from its start."""

    regimes: Sequence[tuple[Regime, float]]  # in order, each with its seconds. Those below idle are passed over
    alerts: Sequence[Alert] = ()
    reviews: Mapping[int, bool] = field(default_factory=dict)  # by place in `alerts`: confirmed, or dismissed
    repairs: Sequence[Repair] = ()  # any work that removes a fault, a change of engine or sensor included
    washes: Sequence[float] = ()  # hours
    watched_from: float = 0.0  # hours. Learning flights can raise no trend alert, so they say nothing of its chance


class FaultPeriod(NamedTuple):
    """A time in S3, in seconds of running."""

    start: int
    end: int
    sound: int  # when the readjustment after its repair is over; equal to `end` if there was no repair
    confirmed: bool


@dataclass
class Tally:
    """What engines have done, in steps of the chain."""

    steps: Ints = field(default_factory=lambda: np.zeros(STATES, np.int64))  # taken from each state
    watched: Ints = field(default_factory=lambda: np.zeros(STATES, np.int64))  # those on which a fault could be seen
    changes: Ints = field(default_factory=lambda: np.zeros((STATES, STATES), np.int64))  # [from, to]
    confirmed: int = 0  # entries into S3 by a confirmed fault or a serious exceedance
    unconfirmed: int = 0  # by an alert that nobody has reviewed
    cleared: int = 0  # unreviewed alerts that ended with no repair: the chain has no transition for that

    def add(self, record: EngineRecord) -> None:
        runs = np.fromiter(chain.from_iterable(record.regimes), np.float64).reshape(-1, 2)
        regimes, seconds = runs[runs[:, 0] >= Regime.IDLE].T
        ends = np.rint(np.cumsum(seconds)).astype(np.int64)
        if not len(ends) or ends[-1] < 2:
            return
        total = int(ends[-1])
        periods = list(_fault_periods(record, total))
        watched_from = _second(min(record.watched_from, total / HOUR))
        if periods and periods[0].start <= watched_from:  # an exceedance, which is seen in any flight
            watched_from = 0
        bounds = [second for period in periods for second in (period.start, period.end, period.sound)]
        cuts = np.unique(np.concatenate([[0, watched_from], ends, np.array(bounds, np.int64)]))
        starts, lengths = cuts[:-1], np.diff(cuts)
        is_working = regimes[np.searchsorted(ends, starts, side="right")] > Regime.IDLE
        states = np.where(is_working, MarkovState.WORKING, MarkovState.IDLE)
        for period in periods:
            states[slice(*np.searchsorted(starts, [period.end, period.sound]))] = MarkovState.READJUSTING
            states[slice(*np.searchsorted(starts, [period.start, period.end]))] = MarkovState.FAULTY
        before, after = states[:-1], states[1:]
        cleared = (before == MarkovState.FAULTY) & (after < MarkovState.READJUSTING)
        changed = (before != after) & ~cleared
        lengths[-1] -= 1  # the last second leads nowhere yet
        np.add.at(self.steps, states, lengths)
        np.add.at(self.watched, states, lengths * (starts >= watched_from))
        np.add.at(self.changes, (before[changed], after[changed]), 1)
        self.confirmed += sum(period.confirmed for period in periods)
        self.unconfirmed += sum(not period.confirmed for period in periods)
        self.cleared += int(cleared.sum())


def _second(hours: float) -> int:
    return round(hours * HOUR)


def _fault_spans(record: EngineRecord) -> Iterator[tuple[float, float, bool]]:
    """For each alert that puts the engine in S3: the hours at which it does, those at which it would leave it with no
    repair, and whether it is confirmed."""
    for place, alert in enumerate(record.alerts):
        review, raised, ended = record.reviews.get(place), alert.raised.hours, alert.ended
        if review is False or alert.kind is Kind.WEAR:  # a worn engine is not a faulty one
            continue
        if alert.kind is Kind.EXCEEDANCE:
            if review or alert.status is Status.IMMEDIATE:
                yield raised, math.inf, True
            continue
        washed = ended and any(raised <= hours <= ended.hours for hours in record.washes)
        if not washed or (ended and any(raised <= repair.hours <= ended.hours for repair in record.repairs)):
            yield raised, ended.hours if ended and not review else math.inf, bool(review)


def _fault_periods(record: EngineRecord, total: int) -> Iterator[FaultPeriod]:
    """In order. Alerts that overlap are one period; each state lasts at least a second, so no transition is lost."""
    repairs = sorted(record.repairs, key=lambda repair: repair.hours)
    last: FaultPeriod | None = None
    for raised, ended, confirmed in sorted(_fault_spans(record)):
        start = min(max(_second(raised), 1), total - 1)
        repair = next((repair for repair in repairs if raised <= repair.hours <= ended), None)
        end = min(max(_second(repair.hours if repair else min(ended, total / HOUR)), start + 1), total)
        sound = min(end + max(_second(repair.readjusting_hours), 1), total) if repair else end
        period = FaultPeriod(start, end, sound, confirmed)
        if last and start <= last.end:
            end, sound = max((last.end, last.sound), (end, sound))
            period = FaultPeriod(last.start, end, sound, confirmed or last.confirmed)
        elif last:
            yield last._replace(sound=min(last.sound, start))
        last = period
    if last:
        yield last
