"""Whether a log has been seen before, and where it goes among the aircraft's others."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.channels import Signal
from turbotrend.core.log import Log
from turbotrend.core.stack import stacked
from turbotrend.ingest.identity.paths import aircraft_key, name_order
from turbotrend.ingest.time.timeline import flight_spans
from turbotrend.ingest.time.times import DAY_S, EPOCH

_KEY_SIGNAL = Signal("ng", 1)
_PARTS = 16  # of a log, each of which is averaged
_OPENING_ROWS = 16
_OPENING, _SPREAD = np.arange(_OPENING_ROWS), np.arange(_PARTS * _OPENING_ROWS)  # of the rows that are averaged
_ABSOLUTE_ROUNDING, _RELATIVE_ROUNDING = 0.02, 4e-4  # what averaging leaves of the rounding of a copy in other units
_ZONES_S = 14 * 3600  # the same flight may be exported in UTC and in local time
_ZONE_STEP_S = 15 * 60  # all zones differ by whole quarters of an hour
_OVERLAP_S = 30  # less is one recording split in two, or a clock being corrected


@dataclass(frozen=True)
class Identity:
    """Enough of a log to know it again, once its rows are gone."""

    rows: int
    start: datetime | None
    tail: str | None
    spans: list[tuple[float, float]]  # each flight's, in seconds since 1970; empty where the clock can't be trusted
    signals: tuple[Signal, ...]
    means: Floats  # for each signal: of its opening rows, then of each part of the log


class _Span(NamedTuple):
    first: float  # in seconds since 1970
    last: float
    log: int  # its number


def identify(log: Log, exact: bool = True) -> Identity:
    """A log's identity. `exact` is `ParsedLog.exact`."""
    rows = len(log.seconds)
    signals, order = _in_order(tuple(log.values))
    picked = np.concatenate((_OPENING % rows, _SPREAD * rows // len(_SPREAD)))
    # Single precision, which is all that some formats keep.
    some = stacked(log.values, picked).clip(-1e30, 1e30).astype(np.float32).reshape(-1, _OPENING_ROWS)
    is_blank, ones = np.isnan(some), np.ones(_OPENING_ROWS)  # a product sums short rows several times as fast as `sum`
    some[is_blank] = 0
    means = (some @ ones / np.maximum(~is_blank @ ones, 1)).reshape(len(signals), -1).take(order, axis=0)
    spans = []
    if log.start and (exact or rows == 1 or log.seconds[1] % DAY_S == 0):
        origin = (log.start - EPOCH).total_seconds()
        spans = [(origin + first, origin + last) for first, last in flight_spans(log.seconds)]
    return Identity(rows, log.start, log.tail, spans, signals, means)


@lru_cache(maxsize=256)
def _in_order(signals: tuple[Signal, ...]) -> tuple[tuple[Signal, ...], Ints]:
    """Sorted, so that the order of a file's columns doesn't count; and where each stood."""
    in_order = tuple(sorted(signals, key=lambda signal: (signal.channel, signal.engine or 0)))
    return in_order, np.array([signals.index(signal) for signal in in_order])


def same_flight(a: Identity, b: Identity) -> bool:
    """Whether two logs are one flight: under another name, format or unit, with fewer columns, or cut short."""
    if not _may_be_one(a, b):
        return False
    shared = [signal for signal in a.signals if signal in b.signals]
    if not any(signal.engine for signal in shared):
        return False
    first, second = (one.means[[one.signals.index(signal) for signal in shared]] for one in (a, b))
    if a.rows != b.rows:
        first, second = first[:, :1], second[:, :1]
    tolerance = _ABSOLUTE_ROUNDING + _RELATIVE_ROUNDING * np.abs(first).max(axis=1, keepdims=True)
    return bool(np.all(np.abs(first - second) <= tolerance))


def _may_be_one(a: Identity, b: Identity) -> bool:
    if a.tail and b.tail and aircraft_key(a.tail) != aircraft_key(b.tail):
        return False
    if not (a.start and b.start):
        return a.rows == b.rows
    is_same_start = round((a.start - b.start).total_seconds()) == 0
    return is_same_start or (a.rows == b.rows and may_be_one_time(a.start, b.start))


def may_be_one_time(a: datetime, b: datetime) -> bool:
    """Whether they could be one moment on the clocks of two zones."""
    apart = round(abs((a - b).total_seconds()))
    return apart <= _ZONES_S and apart % _ZONE_STEP_S == 0


def find_duplicates(logs: Sequence[Identity]) -> dict[int, int]:
    """For each log that repeats another, the one that is kept: the fullest, or else the earlier in `logs`."""
    fullest_first = sorted(range(len(logs)), key=lambda n: (-logs[n].rows, -len(logs[n].signals), not logs[n].start))
    kept: dict[object, list[int]] = defaultdict(list)  # only logs that share a key can be the same
    duplicates = {}
    for number in fullest_first:
        log = logs[number]
        start_key = log.start or number
        level_key, *nearby_keys = product([log.rows], *((level, level - 1, level + 1) for level in _coarse_levels(log)))
        rivals = (other for key in (start_key, level_key, *nearby_keys) for other in kept.get(key, ()))
        if (original := next((other for other in rivals if same_flight(log, logs[other])), None)) is not None:
            duplicates[number] = original
        else:
            kept[start_key].append(number)
            kept[level_key].append(number)
    return duplicates


def _coarse_levels(log: Identity) -> list[int]:
    """Three of its means, in steps that are wider than rounding, so that logs need not be compared pair by pair.

    A step is 0.06 near zero, and an 800th of a large value.
    """
    row = log.signals.index(_KEY_SIGNAL) if _KEY_SIGNAL in log.signals else -1
    return [round(800 * math.asinh(mean / 50)) for mean in log.means[row, 2::6].tolist()]


def find_overlaps(logs: Sequence[Identity]) -> dict[int, int]:
    """For each of one aircraft's logs that was recorded while another was, that other."""
    spans = sorted(_Span(first, last, number) for number, log in enumerate(logs) for first, last in log.spans)
    flights = [span for span in spans if span.last > span.first]
    readings = [span for span in spans if span.last == span.first]
    overlaps: dict[int, int] = {}
    for alike in (flights, readings):
        latest = None  # the span so far that ends last
        for span in alike:
            if latest and latest.log != span.log:
                shared_s = min(span.last, latest.last) - span.first
                if shared_s >= min(_OVERLAP_S, (span.last - span.first) / 2, (latest.last - latest.first) / 2):
                    overlaps.setdefault(span.log, latest.log)
                    overlaps.setdefault(latest.log, span.log)
            if latest is None or span.last > latest.last:
                latest = span
    return overlaps


def flight_order(logs: Sequence[tuple[str, datetime | None]]) -> list[int]:
    """The order of one aircraft's logs, given as path and start. An undated one follows the log that its name does."""
    keys, latest = {}, datetime.min
    for rank, number in enumerate(name_order([path for path, _ in logs])):
        latest = logs[number][1] or latest
        keys[number] = (latest, rank)
    return sorted(keys, key=keys.__getitem__)
