"""Whose log it is, whether it has been seen before, and where it goes among the aircraft's others."""

import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import product

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Signal
from turbotrend.core.log import Log
from turbotrend.ingest.files import natural_order
from turbotrend.ingest.recorders import is_registration
from turbotrend.ingest.timeline import flight_spans
from turbotrend.ingest.times import EPOCH

UNNAMED = "aircraft"
_LEAD = Signal("ng", 1)
_PARTS = 16  # of a log, each of which is averaged
_OPENING_ROWS = 16
_ROUNDING = (0.02, 4e-4)  # absolute and relative: what averaging leaves of the rounding of a copy in other units
_ZONES_S = 14 * 3600  # the same flight may be exported in UTC and in local time
_OVERLAP_S = 30  # less is one recording split in two, or a clock being corrected

_MONTH = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|"
    "dec(ember)?|январь|февраль|март|апрель|май|июнь|июль|август|сентябрь|октябрь|ноябрь|декабрь|січень|лютий|"
    "березень|квітень|травень|червень|липень|серпень|вересень|жовтень|листопад|грудень"
)
_YEAR, _PART = r"(19[89]\d|20\d\d)", rf"(\d\d?|q[1-4]|w\d\d|{_MONTH})"
_DATE = re.compile(
    rf"({_YEAR}([-_. ]{_PART}){{0,2}}|({_PART}[-_. ]){{1,2}}{_YEAR}|\d\d?([-_.]\d\d?){{2}}"
    rf"|(\d\d?[-_ ]?)?({_MONTH})([-_ ]?{_YEAR})?"
    rf"|{_YEAR}(0[1-9]|1[0-2])([0-3]\d)?|{_YEAR}q[1-4])([-_ t]\d\d([-_.:]?\d\d){{1,2}})?",
    re.IGNORECASE,
)
_PLAIN_WORD = (
    "logs?|data|csv|excel|parquet|raw|exports?|flights?|downloads?|fdr|hums|engines?|recorder|files|old|new|archive|"
    "backup|данные|полёты|полеты|выгрузк[аи]|архив|дані|польоти|архів"
)
_PLAIN_FOLDER = re.compile(rf"({_PLAIN_WORD})([-_ ]?({_PLAIN_WORD})){{0,3}}([-_ ]({_DATE.pattern}))?", re.IGNORECASE)


@dataclass(frozen=True)
class Identity:
    """Enough of a log to know it again, once its rows are gone."""

    rows: int
    start: datetime | None
    tail: str | None
    spans: list[tuple[float, float]]  # each flight's, in seconds since 1970; empty where the clock can't be trusted
    signals: tuple[Signal, ...]
    means: Floats  # for each signal: of its opening rows, then of each part of the log

    @property
    def fingerprint(self) -> str:
        """The same for the same readings, in any format. A copy in other units is rounded: `same_flight` knows it."""
        readings = [float(f"{mean:.9g}") for mean in self.means.ravel().tolist()]
        day = self.start.date() if self.start and self.rows < _OPENING_ROWS else None
        return hashlib.blake2b(repr((self.rows, day, self.signals, readings)).encode(), digest_size=16).hexdigest()


def identify(log: Log, exact: bool = True) -> Identity:
    """`exact` is `Reading.exact`."""
    rows = len(log.seconds)
    signals = tuple(sorted(log.values, key=lambda signal: (signal.channel, signal.engine or 0)))
    picked = np.concatenate(
        (np.arange(_OPENING_ROWS) % rows, np.arange(_PARTS * _OPENING_ROWS) * rows // (_PARTS * _OPENING_ROWS))
    )
    # Single precision, which is all that some formats keep.
    some = np.array([log.values[signal][picked] for signal in signals]).clip(-1e30, 1e30).astype(np.float32)
    parts = some.reshape(len(signals), _PARTS + 1, _OPENING_ROWS).astype(np.float64)
    read = parts == parts
    means = np.where(read, parts, 0).sum(axis=2) / np.maximum(read.sum(axis=2), 1)
    spans = []
    if log.start and (exact or rows == 1 or log.seconds[1] % 86_400 == 0):
        origin = (log.start - EPOCH).total_seconds()
        spans = [(origin + first, origin + last) for first, last in flight_spans(log.seconds)]
    return Identity(rows, log.start, log.tail, spans, signals, means)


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
    return bool(
        np.all(np.abs(first - second) <= _ROUNDING[0] + _ROUNDING[1] * np.abs(first).max(axis=1, keepdims=True))
    )


def _may_be_one(a: Identity, b: Identity) -> bool:
    if a.tail and b.tail and a.tail.casefold() != b.tail.casefold():
        return False
    if not (a.start and b.start):
        return a.rows == b.rows
    apart = round(abs((a.start - b.start).total_seconds()))
    return apart == 0 or (a.rows == b.rows and apart <= _ZONES_S and apart % 900 == 0)


def find_duplicates(logs: Sequence[Identity]) -> dict[int, int]:
    """For each log that repeats another, the one that is kept: the fullest, or else the earlier in `logs`."""
    fullest_first = sorted(range(len(logs)), key=lambda n: (-logs[n].rows, -len(logs[n].signals), not logs[n].start))
    kept: dict[object, list[int]] = defaultdict(list)  # only logs that share a key can be the same
    duplicates = {}
    for number in fullest_first:
        log = logs[number]
        # Three of its means, in steps wider than rounding makes, keep a large fleet from being compared pair by pair.
        row = log.signals.index(_LEAD) if _LEAD in log.signals else -1
        levels = [round(800 * math.asinh(mean / 50)) for mean in log.means[row, 2::6].tolist()]
        near = product([log.rows], *((level, level - 1, level + 1) for level in levels))
        keys: list[object] = [log.start or number, *near]
        rivals = (other for key in keys for other in kept.get(key, ()))
        if (original := next((other for other in rivals if same_flight(log, logs[other])), None)) is not None:
            duplicates[number] = original
        else:
            kept[keys[0]].append(number)
            kept[keys[1]].append(number)
    return duplicates


def find_overlaps(logs: Sequence[Identity]) -> dict[int, int]:
    """For each of one aircraft's logs that was recorded while another was, that other."""
    spans = sorted((first, last, number) for number, log in enumerate(logs) for first, last in log.spans)
    overlaps: dict[int, int] = {}
    # Flights are set against flights, and single readings against readings.
    for kind in ([span for span in spans if span[1] > span[0]], [span for span in spans if span[1] == span[0]]):
        latest = None
        for first, last, number in kind:
            if latest and latest[2] != number:
                shared = min(last, latest[1]) - first
                if shared >= min(_OVERLAP_S, (last - first) / 2, (latest[1] - latest[0]) / 2):
                    overlaps.setdefault(number, latest[2])
                    overlaps.setdefault(latest[2], number)
            if latest is None or last > latest[1]:
                latest = (first, last, number)
    return overlaps


def flight_order(logs: Sequence[tuple[str, datetime | None]]) -> list[int]:
    """The order of one aircraft's logs, given as path and start. An undated one follows the log that its name does."""
    keys, latest = {}, datetime.min
    for rank, number in enumerate(sorted(range(len(logs)), key=lambda number: natural_order(logs[number][0]))):
        latest = logs[number][1] or latest
        keys[number] = (latest, rank)
    return sorted(keys, key=keys.__getitem__)


def aircraft_of_folders(folders: Iterable[tuple[str, ...]]) -> dict[tuple[str, ...], str]:
    """The aircraft that each folder stands for: its name, passing over those named for a date.

    A name such as "logs" is passed over too where several folders have it, since those are different aircraft's, and
    where it lies in a folder named for a registration.
    """
    undated = {folder: _without_dates(folder) for folder in folders}
    holders = defaultdict(set)
    for own in filter(None, undated.values()):
        holders[own[-1]].add(_without_dates(own[:-1]))
    named = {}
    for folder, own in undated.items():
        above = own
        while above and _PLAIN_FOLDER.fullmatch(above[-1]):
            above = _without_dates(above[:-1])
        if own and (len(holders[own[-1]]) > 1 or (above and is_registration(above[-1]))):
            own = above
        named[folder] = own[-1] if own else UNNAMED
    return named


def _without_dates(folder: tuple[str, ...]) -> tuple[str, ...]:
    while folder:
        # A bare 03 is a month or a day only under a year: helicopters are numbered so too.
        numbers = next((count for count in (0, 1, 2) if not re.fullmatch(r"[0-3]?\d", folder[-1 - count :][0])), 0)
        if len(folder) <= numbers or not _DATE.fullmatch(folder[-1 - numbers]):
            break
        folder = folder[: -1 - numbers]
    return folder
