"""A maintenance log beside flight logs: its words are checked before they are read, and the rest once they are."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import EventKind, Maintenance
from turbotrend.core.wording import listed
from turbotrend.ingest.identity.paths import aircraft_key
from turbotrend.ingest.maintenance.reader import entries_in, refusals_of_log
from turbotrend.ingest.maintenance.table import Heading, WordTable, read_word_table
from turbotrend.ingest.options import Options
from turbotrend.ingest.parsing.text_names import SERIAL, text_signal
from turbotrend.ingest.sources.files import File, Input
from turbotrend.ingest.sources.frames import PathOrFrame, as_table
from turbotrend.ingest.table import only_file


class Flown(NamedTuple):
    """What an aircraft's flight logs show of it."""

    engines: Collection[int]  # positions
    is_dated: bool  # whether any of them is


class OwnEntries(NamedTuple):
    entries: list[Maintenance]
    others: list[str]  # the aircraft that the rest of the log is of


@dataclass(frozen=True)
class MaintenanceLog:
    source: PathOrFrame
    path: str  # of its table, which may be in an archive
    table: WordTable
    day_first: bool | None

    @classmethod
    def read(cls, source: Input, map_file: str | Path | None = None) -> Self:
        """Refuses it for any word or date that is not understood. The map may say which of day and month is first."""
        source = as_table(source)
        day_first = Options.of(None, Path(map_file)).mapping.day_first if map_file else None
        with refusals_of_log(source):
            file = only_file(source)
            log = cls(source, file.path, read_word_table(file), day_first)
            entries_in(log.table, None, day_first)
        return log

    def is_file(self, file: File) -> bool:
        """Whether this file is the maintenance log, which may lie among the flight logs."""
        if isinstance(self.source, pl.DataFrame) or file.name != Path(self.path).name:
            return False
        return os.path.realpath(file.path) == os.path.realpath(self.path)

    def of_one(self, aircraft: str, engines: Collection[int]) -> OwnEntries:
        """One aircraft's entries, for a caller that knows of no other, and must say which it passed over."""
        named = {self.table.cell(row, Heading.AIRCRAFT) for row in self.table.rows}
        others = sorted(name for name in named if name and aircraft_key(name) != aircraft_key(aircraft))
        return OwnEntries(self.place({aircraft: Flown(engines, is_dated=True)}, others).get(aircraft, []), others)

    def place(self, fleet: Mapping[str, Flown], others: Collection[str] = ()) -> dict[str, list[Maintenance]]:
        """Each aircraft's entries in time order, with repeated rows taken once. Only `others` may be passed over."""
        with refusals_of_log(self.source):
            entries = [e for e in entries_in(self.table, [*fleet, *others], self.day_first) if e.aircraft in fleet]
            if problems := list(dict.fromkeys(_problems(entries, fleet))):
                raise InputError("; ".join(problems))
            self._check_engines_are_told_apart(entries, fleet)
        placed: dict[str, dict[object, Maintenance]] = {}
        for entry in entries:
            each_engine = entry.kind is EventKind.ENGINE_CHANGE and entry.position is None  # each has its own serial
            for position in sorted(fleet[entry.aircraft].engines) if each_engine else [entry.position]:
                work = replace(entry, position=position)
                identity = replace(work, words="") if work.kind.changes_engine else work
                placed.setdefault(work.aircraft, {}).setdefault(identity, work)
        return {aircraft: list(own.values()) for aircraft, own in placed.items()}

    def _check_engines_are_told_apart(self, entries: list[Maintenance], fleet: Mapping[str, Flown]) -> None:
        """Work on the one engine that a serial number names must not go to its siblings too."""
        unplaced = (each for each in entries if each.position is None and each.kind.changes_engine)
        several = next((each.aircraft for each in unplaced if len(fleet[each.aircraft].engines) > 1), None)
        for name, cells in self.table.other_columns().items():
            signal = text_signal(name)
            if several and cells and signal and signal.channel == SERIAL and Heading.ENGINE not in self.table.places:
                raise InputError(
                    f"{several} has several engines, and only the column {name!r} says which is meant: "
                    "add a column 'engine' with each row's position, or 'both'"
                )


def _problems(entries: Iterable[Maintenance], fleet: Mapping[str, Flown]) -> Iterable[str]:
    for entry in entries:
        aircraft, (engines, is_dated) = entry.aircraft, fleet[entry.aircraft]
        if not is_dated:
            yield f"{aircraft}'s logs have no dates, so its events can't be placed among its flights"
        if entry.position is not None and entry.position not in engines:
            has = listed([str(position) for position in sorted(engines)]) or "none"
            yield f"{aircraft} has no engine {entry.position}: its logs have {has}"
