"""Which rows of two tables are one reading. A row has no number of its own, and any of its cells may be corrected."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from turbotrend.core.channels import Signal
from turbotrend.ingest.sheets.table import Cell, Row

FEWEST_SHARED = 3  # values: with fewer, two checks could well read the same
FEWEST_TO_DIFFER = 5  # values: with so many alike, a row is known again though a cell was corrected with its date
MOST_COMPARED = 50  # rows that have gone, each with every new one
STRAY_ROWS = 2  # beyond an end of a table. More were cut off, as when last year's are put away
FEWEST_DAYS = 5  # that two tables share, for them to be judged different aircraft's

Pairs = dict[Row, Row]  # the old row that each new one is


def same_cell(one: Cell | None, other: Cell | None) -> bool:
    """Some formats keep only seven figures."""
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-6)
    return one == other


class Likeness(NamedTuple):
    shared: int  # values that both rows have; none unless one of them is an engine's
    different: int  # of those

    @classmethod
    def of(cls, one: Row, other: Row) -> "Likeness":
        both = [signal for signal, cell in one.cells.items() if signal in other.cells and isinstance(cell, float)]
        if not any(signal.engine for signal in both):
            return cls(int(one.cells == other.cells), 0)
        return cls(len(both), sum(not same_cell(one.cells[signal], other.cells[signal]) for signal in both))

    @property
    def distance(self) -> int:
        """The values that differ, less those that agree."""
        return self.different - (self.shared - self.different)

    @property
    def is_same(self) -> bool:
        return self.shared > 0 and not self.different

    @property
    def is_alike(self) -> bool:
        """A second check on one day has other engine readings, though the air and the hours may be the same."""
        return self.shared > self.different and self.different <= max(1, self.shared // 3)


class Overlap(NamedTuple):
    """How many of a table's rows are like, and unlike, another table's row of the same time and engine."""

    alike: int
    unlike: int

    @classmethod
    def of(cls, rows: Iterable[Row], others: Iterable[Row]) -> "Overlap":
        at = _grouped(others, _aircraft_and_time)
        met = [[Likeness.of(other, row) for other in at.get(_aircraft_and_time(row), ())] for row in rows]
        verdicts = Counter(any(each.is_alike for each in own) for own in met if any(each.shared for each in own))
        return cls(verdicts[True], verdicts[False])

    @property
    def is_of_a_copy(self) -> bool:
        return self.alike > 0 and self.alike >= self.unlike

    @property
    def is_of_another_aircraft(self) -> bool:
        return self.unlike >= FEWEST_DAYS and self.unlike > self.alike


def pair_copies(old: Sequence[Row], new: Sequence[Row]) -> Pairs:
    """Pair the rows of two copies of one sheet, each with all its aircraft. The surest pairs are made first."""
    pairs: Pairs = {}
    _pair(pairs, old, new, _aircraft_and_time, lambda likeness: likeness.is_same)
    strays = _may_have_moved(_unpaired(old, pairs), new)
    _pair(pairs, strays, new, lambda row: (row.aircraft, *_values(row)), _shares_enough)  # another date
    _pair(pairs, _unpaired(old, pairs), new, lambda row: (row.time, *_values(row)), _shares_enough)  # another tail
    _pair(pairs, old, new, _aircraft_and_time, lambda likeness: likeness.is_alike)
    strays = _may_have_moved(_unpaired(old, pairs), new)
    _pair(pairs, strays, new, lambda row: tuple(_values(row)), _differs_by_one_cell_at_most)  # another date and tail
    if len(strays) <= MOST_COMPARED:  # and now with a cell corrected as well
        _pair(pairs, strays, new, lambda row: row.aircraft, _differs_by_one_cell_at_most)
    _pair(pairs, old, new, lambda row: row.time, _differs_by_one_cell_at_most)
    _unpair_absent(pairs, old, new)
    _pair(pairs, old, new, _aircraft_and_time, lambda likeness: likeness.shared > 0)
    _pair(pairs, old, new, _aircraft_and_time, lambda _: True)  # as when a remark's row is given its check
    return pairs


def pair_others(old: Sequence[Row], new: Sequence[Row]) -> Pairs:
    """Pair rows from different places, such as a sheet and the form. With only a date, unlike rows are two checks."""
    pairs: Pairs = {}
    _pair(pairs, old, new, _aircraft_and_time, lambda likeness: likeness.is_same)
    _pair(pairs, old, new, _aircraft_and_day, lambda likeness: likeness.is_same, _one_lacks_an_hour)
    _pair(pairs, old, new, _aircraft_and_time, lambda likeness: likeness.is_alike)
    _pair(pairs, old, new, _aircraft_and_time, lambda likeness: likeness.shared > 0, lambda _, row: has_hour(row.time))
    _pair(
        pairs,
        old,
        new,
        _aircraft_and_day,
        lambda likeness: _shares_enough(likeness) and likeness.different <= 1,
        _one_lacks_an_hour,
    )
    return pairs


def changed_cells(old: Row, new: Row, columns: Collection[Signal]) -> list[Signal]:
    if old.cells == new.cells:
        return []
    return [signal for signal in columns if not same_cell(old.cells.get(signal), new.cells.get(signal))]


def time_spans(rows: Iterable[Row]) -> dict[str, tuple[datetime, datetime]]:
    """Each aircraft's first and last time."""
    times = defaultdict(list)
    for row in rows:
        times[row.aircraft].append(row.time)
    return {aircraft: (min(its_times), max(its_times)) for aircraft, its_times in times.items()}


def has_hour(time: datetime) -> bool:
    return time.time() != datetime.min.time()


def _pair(
    pairs: Pairs,
    old: Sequence[Row],
    new: Sequence[Row],
    key: Callable[[Row], Hashable],
    is_alike_enough: Callable[[Likeness], bool],
    may_pair: Callable[[Row, Row], bool] = lambda *_: True,
) -> None:
    """Add pairs among the unpaired rows that share a `key`, the most alike first."""
    rivals = _grouped(_unpaired(old, pairs), key)
    for shared, rows in _grouped((row for row in new if row not in pairs), key).items() if rivals else ():
        others = rivals.get(shared, [])
        if (
            len(rows) == len(others) == 1 and rows[0].cells == others[0].cells and key is _aircraft_and_time
        ):  # nearly all are
            pairs[rows[0]] = others[0]
            continue
        options = [(Likeness.of(one, row), one, row) for row in rows for one in others if may_pair(one, row)]
        taken = set()
        for likeness, one, row in sorted(options, key=lambda option: option[0].distance):
            if is_alike_enough(likeness) and row not in pairs and one not in taken:
                pairs[row] = one
                taken.add(one)


def _may_have_moved(gone: Sequence[Row], new: Sequence[Row]) -> list[Row]:
    """Among hundreds of rows that were cut off, one could read as a new row does by chance."""
    spans = time_spans(new)

    def side(row: Row) -> tuple[str, int]:
        first, last = spans[row.aircraft]
        return row.aircraft, (row.time > last) - (row.time < first)

    sides = _grouped((row for row in gone if row.aircraft in spans), side)
    return [row for rows in sides.values() if not side(rows[0])[1] or len(rows) <= STRAY_ROWS for row in rows]


def _unpair_absent(pairs: Pairs, old: Sequence[Row], new: Sequence[Row]) -> None:
    """A mistyped tail leaves the sheet with all its rows. An aircraft that leaves some behind was only not copied."""
    left_out = {row.aircraft for row in _unpaired(old, pairs)} - {row.aircraft for row in new}
    for row in [row for row, was in pairs.items() if was.aircraft in left_out]:
        del pairs[row]


def _unpaired(old: Sequence[Row], pairs: Pairs) -> list[Row]:
    taken = set(pairs.values())
    return [row for row in old if row not in taken]


def _grouped(rows: Iterable[Row], key: Callable[[Row], Hashable]) -> dict[Hashable, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def _aircraft_and_time(row: Row) -> Hashable:
    return row.aircraft, row.time


def _aircraft_and_day(row: Row) -> Hashable:
    return row.aircraft, row.time.date()


def _values(row: Row) -> list[float]:
    return sorted(float(f"{cell:.6g}") for cell in row.cells.values() if isinstance(cell, float))


def _shares_enough(likeness: Likeness) -> bool:
    return likeness.shared - likeness.different >= FEWEST_SHARED


def _differs_by_one_cell_at_most(likeness: Likeness) -> bool:
    return likeness.different <= 1 and likeness.shared - likeness.different >= FEWEST_TO_DIFFER


def _one_lacks_an_hour(one: Row, other: Row) -> bool:
    return has_hour(one.time) != has_hour(other.time)
