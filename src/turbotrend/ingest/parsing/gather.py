"""Reading the columns that a plan names, batch by batch."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats, Ints
from turbotrend.core.errors import InputError
from turbotrend.ingest import limits
from turbotrend.ingest.long_arrays import GrowingArray
from turbotrend.ingest.losses import Loss, LossKind, flagged_cells
from turbotrend.ingest.parsing import names
from turbotrend.ingest.parsing.columns import ColumnPlan
from turbotrend.ingest.parsing.hours import split_hours
from turbotrend.ingest.parsing.long_table import Labels
from turbotrend.ingest.parsing.numbers import NumberColumns, as_text
from turbotrend.ingest.parsing.sentinels import (
    blank_sentinels,
    bounds_of,
    is_filler,
)
from turbotrend.ingest.parsing.texts import TextColumns
from turbotrend.ingest.parsing.unread import NOT_UNDERSTOOD
from turbotrend.ingest.sources.sheet import Batch, Sheet, Wanted
from turbotrend.ingest.sources.together import FileBatch
from turbotrend.ingest.time.row_times import utc_offsets
from turbotrend.ingest.time.time_columns import TimeColumn

_SPARSE_SHARE = 0.02  # of a rival's values: a column with fewer is as good as empty


@dataclass
class Gathered:
    numbers: dict[int, Floats]  # by place
    times: list[TimeColumn]
    labels: dict[str, Labels]  # tail and engine
    texts: TextColumns
    utc_offsets: Floats | None = None  # in seconds
    cell_units: dict[int, str] = field(default_factory=dict)
    losses: list[Loss] = field(default_factory=list)  # of its cells and columns
    unreadable: dict[int, pl.Series] = field(default_factory=dict)  # the cells that are no numbers
    minutes: dict[int, GrowingArray] = field(default_factory=dict)  # the part of 4201:23 after the colon, in hours
    may_be_shifted: bool = True  # False if a search of all the files that it was read with has ruled that out

    @property
    def tails(self) -> dict[str, Ints | slice]:
        """The rows of each word in its column of tail numbers."""
        return self.labels[names.TAIL].groups() if names.TAIL in self.labels else {}

    @property
    def has_durations(self) -> bool:
        """Whether a meter's cells were a workbook's durations."""
        return any((rest.values >= 1).any() for rest in self.minutes.values())


def gather(sheet: Sheet, plan: ColumnPlan) -> Gathered:
    gathered, columns = _read_batches(sheet, plan, checks_marks=False)
    if columns.needs_marks_checked:
        del gathered, columns  # so that a large log is never held twice
        gathered, columns = _read_batches(sheet, plan, checks_marks=True)
    numbers = columns.settled()
    for time in gathered.times:
        if time.column.place in numbers:
            time.add_numbers(numbers.pop(time.column.place).values)
    for place in plan.numeric if numbers else ():
        gathered.numbers[place], unreadable, unit, flagged = numbers[place]
        if unit:
            gathered.cell_units[place] = unit
        if place in gathered.minutes:
            gathered.numbers[place] = gathered.numbers[place] + gathered.minutes[place].values
        if unreadable is not None:
            gathered.unreadable[place] = unreadable
        if flagged is not None:
            gathered.losses.append(flagged_cells(plan.numeric[place].label, len(flagged), flagged[0]))
    return gathered


def poor_columns(gathered: Gathered, plan: ColumnPlan) -> frozenset[int]:
    """The places of the columns that are empty, all zero or all one code, beside another that gives their signal."""
    if not (contested := {column.signal for column in plan.spares}):
        return frozenset()
    rivals = [column for column in (*plan.signals, *plan.spares) if column.signal in contested]
    counts = {}
    for place, _, _ in rivals:
        readings = gathered.numbers.get(place, np.zeros(1)).copy()
        blank_sentinels(readings)
        low, high = bounds_of(readings)
        counts[place] = 0 if low == high and is_filler(high) else np.count_nonzero(np.abs(readings) > 0)
    most = {signal: max(counts[c.place] for c in rivals if c.signal == signal) for signal in contested}
    return frozenset(column.place for column in rivals if counts[column.place] < _SPARSE_SHARE * most[column.signal])


def _read_batches(sheet: Sheet, plan: ColumnPlan, checks_marks: bool) -> tuple[Gathered, NumberColumns]:
    """All that is settled, and apart from it the numbers, times among them, whose decimal mark may not be yet."""
    labels = {name: Labels() for name in (names.TAIL, names.ENGINE) if name in plan.others}
    time_places = {column.place for column in plan.times}
    text_columns = TextColumns(sheet.preamble.header.labels, plan.unknown)
    times = [TimeColumn(column, sheet.days_from_1904) for column in plan.times]
    gathered, offsets = Gathered({}, times, labels, text_columns), GrowingArray()
    numbers = NumberColumns(sheet.decimal_comma, plan.switches, time_places, sheet.assumed_mark, checks_marks)
    texts = [column.place for column in (*plan.times, *plan.others.values()) if column.place not in plan.numeric]
    # A first column with no name only counts the rows.
    unnamed = {place: 0 for place in plan.unknown if place and not sheet.preamble.header.labels[place]}
    texts += [*text_columns.signals, *unnamed]
    wanted = Wanted([], [*texts, *plan.numeric]) if checks_marks else Wanted(list(plan.numeric), texts)
    rows = 0
    for batch in sheet.read(wanted):
        if isinstance(batch, FileBatch) and (stack := batch.numbers()):
            gathered.numbers, cells = stack, {}
            gathered.may_be_shifted = batch.may_be_shifted(len(sheet.preamble.header.labels))
            numbers.note_ready_numbers()
        else:
            cells = _without_minutes(batch, plan, gathered.minutes)
        clocks = [batch[time.column.place] for time in times]
        rows += len(clocks[0])
        limits.check_values(rows * len(batch))
        for time, clock in zip(times, clocks, strict=True):
            if time.is_written_as_numbers(clock):
                cells[time.column.place] = clock
            else:
                time.add(clock)
        gathered.texts.add(batch)
        for place in unnamed:
            unnamed[place] += int(as_text(batch[place]).str.contains(r"\d").sum())
        numbers.add(cells)
        for name, label in labels.items():
            label.add(batch[plan.others[name].place])
        if names.UTC_OFFSET in plan.others:
            offsets.add(utc_offsets(as_text(batch[plan.others[names.UTC_OFFSET].place]).to_list()))
    if not rows:
        raise InputError("it has no rows of data: export it again")
    gathered.losses += [
        Loss(LossKind.UNKNOWN_COLUMN, NOT_UNDERSTOOD, f"column {place + 1}")
        for place, count in unnamed.items()
        if count
    ]
    gathered.utc_offsets = offsets.values if len(offsets.values) else None
    return gathered, numbers


def _without_minutes(batch: Batch, plan: ColumnPlan, minutes: dict[int, GrowingArray]) -> dict[int, pl.Series]:
    """The cells that are read as numbers. What a meter's cells hold besides whole hours goes to `minutes`."""
    cells = {place: batch[place] for place in plan.numeric}
    for place, channel in plan.channels.items():
        if channel.name == "engine_hours":
            cells[place], rest = split_hours(cells[place])
            minutes.setdefault(place, GrowingArray()).add(rest)
    return cells
