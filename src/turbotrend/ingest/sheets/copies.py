"""Making one record of the tables that are analysed together. Of two copies of a sheet, the newer counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cmp_to_key
from pathlib import Path

from turbotrend.core.wording import counted
from turbotrend.ingest.identity.paths import name_order
from turbotrend.ingest.sheets.pairing import Overlap, changed_cells, pair_copies, pair_others
from turbotrend.ingest.sheets.table import ReadingTable, Row

SAVED_TOGETHER_S = 60.0  # files that were copied in one go say nothing of their age


@dataclass(eq=False)
class Copy:
    """One file's table, or one sheet of a workbook."""

    path: str
    name: str
    tables: dict[str, ReadingTable] = field(default_factory=dict)  # by aircraft

    def extent(self) -> tuple[datetime, int]:
        """How far it goes, by its last row but one, since a mistyped year can be the last; and its length."""
        latest = sorted(time for table in self.tables.values() for time in table.last_times(2))
        return latest[-2 if len(latest) > 1 else 0], sum(len(table.log.seconds) for table in self.tables.values())


def as_copies(tables: Iterable[tuple[str, str, ReadingTable]]) -> list[Copy]:
    """The copy that each table is part of. Each comes as its path, its aircraft and itself."""
    known: dict[tuple[str, str, int], Copy] = {}
    seen: Counter[tuple[str, str, str]] = Counter()  # a tail that is spelt in two ways makes two tables
    copies = []
    for path, aircraft, table in tables:
        name = table.log.name
        copies.append(known.setdefault((path, name, seen[path, name, aircraft]), Copy(path, name)))
        copies[-1].tables[aircraft] = table
        seen[path, name, aircraft] += 1
    return copies


def oldest_first(copies: Sequence[Copy]) -> list[Copy]:
    """By how far they go, then by when they were saved, and then by name."""
    extents = {copy: copy.extent() for copy in copies}

    def compare(one: Copy, other: Copy) -> int:
        if extents[one] != extents[other]:
            return -1 if extents[one] < extents[other] else 1
        paths = Path(one.path), Path(other.path)
        apart_s = paths[0].stat().st_mtime - paths[1].stat().st_mtime if all(map(Path.is_file, paths)) else 0.0
        return int(apart_s) if abs(apart_s) > SAVED_TOGETHER_S else 0

    return sorted((copies[number] for number in name_order([copy.path for copy in copies])), key=cmp_to_key(compare))


@dataclass
class Merged:
    rows: dict[Copy, dict[str, list[Row]]] = field(default_factory=dict)  # that count, by copy and aircraft
    newer: dict[Copy, Copy] = field(default_factory=dict)  # of each that has given up rows
    clashes: dict[tuple[Copy, str], Copy] = field(default_factory=dict)  # tables that can't both be that aircraft's
    notes: list[str] = field(default_factory=list)


def merge_copies(copies: Sequence[Copy]) -> Merged:
    """A row that only the older copy has is kept, and so is a column."""
    merged, ordered = Merged(), oldest_first(copies)
    on_day: dict[tuple[str, date], set[int]] = defaultdict(set)  # the places of the copies that have a row then
    for place, copy in enumerate(ordered):
        own = merged.rows[copy] = {name: table.rows(name) for name, table in copy.tables.items()}
        days = {(name, row.time.date()) for name, rows in own.items() for row in rows}
        for older in sorted({other for day in days for other in on_day[day]}, reverse=True):
            _supersede(merged, ordered[older], copy)
        for day in days:
            on_day[day].add(place)
    return merged


def _supersede(merged: Merged, older: Copy, newer: Copy) -> None:
    old, new = merged.rows[older], merged.rows[newer]
    overlaps = {name: Overlap.of(rows, old.get(name, ())) for name, rows in new.items()}
    clashing = [name for name, overlap in overlaps.items() if overlap.is_of_another_aircraft]
    for name in clashing:
        merged.clashes |= {(newer, name): older, (older, name): newer}
    is_copy = any(overlap.is_of_a_copy for overlap in overlaps.values())
    sides = ([row for name, rows in side.items() if name not in clashing for row in rows] for side in (old, new))
    pairs = (pair_copies if is_copy else pair_others)(*sides)
    differing = 0
    for row, was in pairs.items():
        own = newer.tables[row.aircraft].columns_for(was)
        differing += (row.aircraft, row.time) != (was.aircraft, was.time) or bool(changed_cells(was, row, own))
        for signal in was.cells.keys() - (own if is_copy else row.cells.keys()):
            row.cells[signal] = was.cells[signal]
            row.heading.columns.setdefault(signal, was.heading.columns[signal])
    if taken := set(pairs.values()):
        merged.rows[older] = {name: [row for row in rows if row not in taken] for name, rows in old.items()}
        merged.newer[older] = newer
    if differing:
        merged.notes.append(
            f"{older.name} and {newer.name} differ in {counted(differing, 'reading')}. "
            f"{newer.name} is taken for the newer, and counts."
        )
