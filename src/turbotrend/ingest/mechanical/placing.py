"""Which engine each sample is of: by its aircraft and position, or else by where its serial number was that day."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from turbotrend.core.errors import InputError
from turbotrend.core.mechanical import METALS, Sample
from turbotrend.core.wording import listed
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.losses import Loss, LossKind
from turbotrend.ingest.mechanical.table import SampleTable
from turbotrend.ingest.sheets.events import RowEvent

REPEATED_DATES = 0.3  # a share of dates: a table with more, and no word of which engine, is of several
MOST_PROBLEMS_SHOWN = 3
_OFF_THE_AIRCRAFT = "Samples are left out, since their engine was in no aircraft on record that day"


class Stay(NamedTuple):
    """An engine's time at one position."""

    serial: str
    aircraft: str
    position: int
    since: datetime = datetime.min
    until: datetime = datetime.max


@dataclass(frozen=True)
class KnownFleet:
    engines: Mapping[str, Collection[int]]  # the positions that have logs, by aircraft
    stays: Sequence[Stay]
    spares: bool  # an unknown serial number stands for an aircraft of its own

    def place(self, table: SampleTable, folder: str | None) -> None:
        """`folder` is the aircraft of a sample that nothing else names."""
        if _is_of_several_engines(table.samples):
            table.samples, table.problem = [], "its dates repeat, as if of several engines: add a column 'Engine'"
            return
        serials = {each.serial for each in table.samples if each.serial and not each.aircraft}
        if len(serials) == 1 and folder and self._may_be_its_engine(min(serials), folder):
            table.samples = [replace(each, aircraft=each.aircraft or folder) for each in table.samples]
            table.notes.append(f"Engine {min(serials)} is taken to be {folder}'s, in whose folder its table lies.")
        placed, problems, off = [], dict[str, None](), Counter[str]()
        for sample in table.samples:
            try:
                if found := self._placed(sample, folder):
                    placed.append(found)
                else:
                    off[str(sample.serial)] += 1
            except InputError as problem:
                problems[str(problem)] = None
        table.samples = placed
        table.losses += [Loss(LossKind.DROPPED_ROWS, _OFF_THE_AIRCRAFT, "", n, serial) for serial, n in off.items()]
        if problems or not placed:
            rest = f". Its other samples, {len(placed):,} of them, are taken" * bool(placed)
            table.problem = ("; ".join(list(problems)[:MOST_PROBLEMS_SHOWN]) or _OFF_THE_AIRCRAFT.lower()) + rest

    @cached_property
    def _by_serial(self) -> dict[str, list[Stay]]:
        found = defaultdict(list)
        for stay in self.stays:
            found[aircraft_key(stay.serial)].append(stay)
        return found

    def _may_be_its_engine(self, serial: str, aircraft: str) -> bool:
        is_unnamed = len(self.engines.get(aircraft, ())) == 1 and all(s.aircraft != aircraft for s in self.stays)
        return is_unnamed and aircraft_key(serial) not in self._by_serial

    def _placed(self, sample: Sample, folder: str | None) -> Sample | None:
        name = sample.aircraft
        known = self._by_serial.get(aircraft_key(sample.serial), []) if sample.serial else []
        stays = [each for each in known if name in (None, each.aircraft)]
        if stays and not (name and sample.position):
            # With only a date, it may be from any hour of a day on which its engine was changed.
            stay = next((s for s in reversed(stays) if s.since.date() <= sample.time.date() <= s.until.date()), None)
            return stay and replace(sample, aircraft=stay.aircraft, position=stay.position)
        if sample.serial and not name and self.spares:
            return replace(sample, aircraft=sample.serial, position=1)
        if sample.serial and not name:
            raise InputError(
                f"no engine with the serial number {sample.serial} is on record: "
                "record where it is installed, or add a column of tail numbers"
            )
        if not (name := name or folder):
            raise InputError("it has no tail number: say which aircraft it is of")
        positions = sorted(self.engines.get(name, ()))
        if sample.position is None and len(positions) > 1:
            raise InputError(f"{name} has engines {listed([*map(str, positions)])}: say which in a column 'Engine'")
        return replace(sample, aircraft=name, position=sample.position or min(positions, default=1))


def _is_of_several_engines(samples: Iterable[Sample]) -> bool:
    """An aircraft's runs may be timed twice a day, but its oil is not sampled so."""
    oil = {repr(each): each for each in samples if not METALS.keys().isdisjoint(each.values)}.values()
    unplaced = [each for each in oil if each.position is None]
    dates = Counter((each.aircraft, each.time) for each in unplaced if not each.serial)
    return len(dates) > 1 and sum(count > 1 for count in dates.values()) > REPEATED_DATES * len(dates)


def stays_in_sheets(events: Mapping[str, Sequence[RowEvent]]) -> list[Stay]:
    """Where the engines have been, by the serial numbers in sheets of readings."""
    stays: list[Stay] = []
    for aircraft, own in events.items():
        for position in {each.work.position for each in own if each.serial and each.work.position}:
            fitted = [(each.serial, each.work.time) for each in own if each.serial and each.work.position == position]
            stays += _stays_at(aircraft, position, fitted)
    return stays


def stays_in_samples(samples: Iterable[Sample], engines: Mapping[str, Collection[int]]) -> list[Stay]:
    """Where the engines have been, by the samples that give both a serial number and a place."""
    by_place: dict[tuple[str, int], list[tuple[str, datetime]]] = defaultdict(list)
    for sample in sorted(samples, key=lambda each: each.time):
        if not (sample.serial and sample.aircraft):
            continue
        positions = engines.get(sample.aircraft, ())
        if position := sample.position or (min(positions) if len(positions) == 1 else None):
            fitted = by_place[sample.aircraft, position]
            if not fitted or aircraft_key(fitted[-1][0]) != aircraft_key(sample.serial):
                fitted.append((sample.serial, sample.time))
    return [stay for place, fitted in by_place.items() for stay in _stays_at(*place, fitted)]


def _stays_at(aircraft: str, position: int, fitted: Sequence[tuple[str, datetime]]) -> list[Stay]:
    """`fitted` has each serial number in turn, with when it was first seen.

    Each stays until the next is seen, and the first is taken to have been there before, too.
    """
    spans = pairwise([datetime.min, *(time for _, time in fitted[1:]), datetime.max])
    return [Stay(serial, aircraft, position, *span) for (serial, _), span in zip(fitted, spans, strict=True)]
