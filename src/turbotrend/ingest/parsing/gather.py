"""Reading the columns that a plan names, batch by batch, and making their values canonical."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Channel
from turbotrend.core.errors import InputError
from turbotrend.core.log import Source
from turbotrend.ingest import limits
from turbotrend.ingest.long_arrays import GrowingArray
from turbotrend.ingest.parsing import canonical, names
from turbotrend.ingest.parsing.cells import as_text, to_numbers
from turbotrend.ingest.parsing.columns import ColumnPlan, LogColumn, channel_of, source_of
from turbotrend.ingest.parsing.long_table import Labels
from turbotrend.ingest.parsing.mapping import ColumnMap
from turbotrend.ingest.parsing.names import Vocabulary
from turbotrend.ingest.sources.sheet import Sheet, Wanted
from turbotrend.ingest.time.time_columns import TimeColumn, utc_offsets

_UNREADABLE = 0.2  # of a column's cells: more than this are not slips of the hand


@dataclass
class Gathered:
    numbers: dict[int, Floats]  # by place
    times: list[TimeColumn]
    labels: dict[str, Labels]  # tail and engine
    utc_offsets: Floats | None = None  # in seconds
    cell_units: dict[int, str] = field(default_factory=dict)


def gather(sheet: Sheet, plan: ColumnPlan) -> Gathered:
    numeric = {column.place: column for column in plan.signals}
    if altimeter := plan.others.get(names.ALTIMETER):
        numeric[altimeter.place] = altimeter
    numbers, offsets = {place: GrowingArray() for place in numeric}, GrowingArray()
    labels = {name: Labels() for name in (names.TAIL, names.ENGINE) if name in plan.others}
    gathered = Gathered({}, [TimeColumn(column) for column in plan.times], labels)
    texts = [column.place for column in (*plan.times, *plan.others.values()) if column.place not in numeric]
    unread: dict[int, list[pl.Series]] = defaultdict(list)
    rows = 0
    for batch in sheet.read(Wanted(list(numeric), texts)):
        rows += len(batch[texts[0]])
        limits.check_values(rows * len(batch))
        for place, read in to_numbers(
            {place: batch[place] for place in numeric}, sheet.decimal_comma, plan.switches
        ).items():
            numbers[place].add(read.values.to_numpy())
            if read.unread is not None:
                unread[place].append(read.unread)
            if read.unit:
                gathered.cell_units[place] = read.unit
        for time in gathered.times:
            time.add(batch[time.column.place])
        for name, words in labels.items():
            words.add(batch[plan.others[name].place])
        if names.UTC_OFFSET in plan.others:
            offsets.add(utc_offsets(as_text(batch[plan.others[names.UTC_OFFSET].place]).to_list()))
    if not rows:
        raise InputError("it has no rows of data")
    gathered.numbers = {place: column.values for place, column in numbers.items()}
    gathered.utc_offsets = offsets.values if len(offsets.values) else None
    for place, cells in unread.items():
        _account_for(pl.concat(cells), numeric[place], gathered.numbers[place], sheet.notes)
    return gathered


def _account_for(unread: pl.Series, column: LogColumn, values: Floats, notes: list[str]) -> None:
    with_digits = unread.filter(unread.str.contains(r"\d"))
    if len(with_digits) > max(3, _UNREADABLE * np.count_nonzero(~np.isnan(values))):
        raise InputError(
            f"{column.label!r} holds cells such as {with_digits[0][:40]!r}, which are not numbers: correct them, "
            "or ignore the column with --map"
        )
    notes.append(
        f"Cells of {column.label!r} that are not numbers, such as {unread[0][:40]!r}, count as missing: {len(unread)}."
    )


class _Group(NamedTuple):
    """The columns of one channel."""

    channel: Channel
    columns: list[LogColumn]


def convert(
    gathered: Gathered, plan: ColumnPlan, words: Vocabulary, mapping: ColumnMap, own_names: bool, notes: list[str]
) -> dict[int, Source]:
    """Make the numbers canonical, in place, and return the source of each column that has any.

    With `own_names`, a column that has no unit and is named exactly as its channel is in the channel's unit.
    """
    numbers = gathered.numbers
    bounds = {column.place: canonical.blank_sentinels(numbers[column.place]) for column in plan.signals}
    groups: dict[str, _Group] = {}
    for column in plan.signals:
        if math.isnan(bounds[column.place][0]):
            notes.append(f"{column.label!r} has no values.")
        else:
            groups.setdefault(column.meaning.name, _Group(channel_of(column, words), [])).columns.append(column)
    sources = {
        column.place: plan.sources[column.place]
        for group in groups.values()
        for column in group.columns
        if column.place in plan.sources
    }
    questions: dict[str, str] = {}
    for group in groups.values():
        if gathered.cell_units or any(column.place not in sources for column in group.columns):
            _settle_units(group, gathered, sources, mapping, own_names, questions, notes)
    if questions:
        raise canonical.ask_for_units(questions)
    # Gas is this hot, in any unit but the coldest kelvins, only in an engine that runs.
    running = "tgt" not in groups or any(bounds[column.place][1] > 330 for column in groups["tgt"].columns)
    for channel, columns in groups.values():
        places = [column.place for column in columns]
        written = [numbers[place] for place in places]
        if channel.unit == "%" and canonical.is_fraction(written, [bounds[place] for place in places], running):
            sources |= {place: sources[place]._replace(scale=100.0) for place in places}
            notes.append(f"{columns[0].label!r} holds fractions of 1, which are read as percentages.")
        for place in places:
            canonical.make_canonical(numbers[place], bounds[place], sources[place], channel)
        source = sources[places[0]]
        if channel.unit and bounds[places[0]][1] * source.scale + source.offset > channel.possible[1]:
            canonical.check_unit(written, source, channel)
    return sources


def _settle_units(
    group: _Group,
    gathered: Gathered,
    sources: dict[int, Source],
    mapping: ColumnMap,
    own_names: bool,
    questions: dict[str, str],
    notes: list[str],
) -> None:
    """Find the units that headers lack: in the cells, in a sibling's header, or as the only one possible."""
    channel, columns = group
    for column in columns:
        if unit := gathered.cell_units.get(column.place):
            source = source_of(column.label, unit, channel, mapping)
            if source is None or sources.setdefault(column.place, source)[2:] != source[2:]:
                raise InputError(f"the cells of {column.label!r} are in {unit}, which its header is not: correct one")
    lacking = [column for column in columns if column.place not in sources]
    if not lacking:
        return
    units = sorted({sources[column.place].unit for column in columns if column.place in sources})
    why = "as its sibling is"
    if own_names and all(channel.name in column.label for column in lacking):
        units = [channel.unit]
    elif len(units) != 1:
        high = canonical.high_value([gathered.numbers[column.place] for column in lacking])
        units, why = canonical.possible_units(channel, high), "the only unit that its values allow"
    if len(units) != 1:
        questions[channel.name] = canonical.unit_question([column.label for column in lacking], channel, units)
        return
    for column in lacking:
        sources[column.place] = source_of(column.label, units[0], channel, mapping) or Source(column.label, units[0])
        if not own_names:
            notes.append(f"{column.label!r} is taken to be in {units[0]}, {why}.")
