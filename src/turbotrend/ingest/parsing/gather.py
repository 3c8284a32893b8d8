"""Reading the columns that a plan names, batch by batch, and making their values canonical."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Channel
from turbotrend.core.errors import InputError
from turbotrend.core.log import Source
from turbotrend.ingest import limits
from turbotrend.ingest.long_arrays import GrowingArray
from turbotrend.ingest.losses import Loss, LossKind
from turbotrend.ingest.parsing import canonical, names
from turbotrend.ingest.parsing.columns import ColumnPlan, LogColumn, by_channel, source_of
from turbotrend.ingest.parsing.hours import split_hours
from turbotrend.ingest.parsing.long_table import Labels
from turbotrend.ingest.parsing.mapping import ColumnMap
from turbotrend.ingest.parsing.names import Vocabulary
from turbotrend.ingest.parsing.numbers import NumberColumns, as_text
from turbotrend.ingest.parsing.sentinels import Bounds, blank_sentinels, blank_short_sentinels
from turbotrend.ingest.parsing.texts import TextColumns
from turbotrend.ingest.sources.sheet import Sheet, Wanted
from turbotrend.ingest.time.time_columns import TimeColumn, utc_offsets

NOT_NUMBERS = "Cells that are not numbers count as missing"
_UNREADABLE = 0.2  # of a column's cells: more than this are not slips of the hand


@dataclass
class Gathered:
    numbers: dict[int, Floats]  # by place
    times: list[TimeColumn]
    labels: dict[str, Labels]  # tail and engine
    texts: TextColumns
    utc_offsets: Floats | None = None  # in seconds
    cell_units: dict[int, str] = field(default_factory=dict)
    losses: list[Loss] = field(default_factory=list)  # of its cells and columns
    minutes: dict[int, GrowingArray] = field(default_factory=dict)  # in hours, that a meter's cells hold besides

    @property
    def has_durations(self) -> bool:
        """Whether a meter's cells were a workbook's durations."""
        return any((rest.values >= 1).any() for rest in self.minutes.values())


def gather(sheet: Sheet, plan: ColumnPlan) -> Gathered:
    numeric = {column.place: column for column in plan.signals}
    if altimeter := plan.others.get(names.ALTIMETER):
        numeric[altimeter.place] = altimeter
    gathered, columns = _read_batches(sheet, plan, list(numeric), careful=False)
    if columns.needs_care:
        del gathered, columns  # so that a large log is never held twice
        gathered, columns = _read_batches(sheet, plan, list(numeric), careful=True)
    numbers = columns.settled()
    for time in gathered.times:
        if time.column.place in numbers:
            time.add_numbers(numbers.pop(time.column.place).values)
    for place, column in numeric.items():
        gathered.numbers[place], unreadable, unit = numbers[place]
        if unit:
            gathered.cell_units[place] = unit
        if place in gathered.minutes:
            gathered.numbers[place] = gathered.numbers[place] + gathered.minutes[place].values
        if unreadable is not None:
            _note_unreadable(unreadable, column, gathered.numbers[place], gathered.losses)
    return gathered


def _read_batches(sheet: Sheet, plan: ColumnPlan, numeric: list[int], careful: bool) -> tuple[Gathered, NumberColumns]:
    """All but the numbers, and the numbers: those at the `numeric` places, and times that are written as numbers."""
    labels = {name: Labels() for name in (names.TAIL, names.ENGINE) if name in plan.others}
    time_places = {column.place for column in plan.times}
    words = TextColumns(sheet.preamble.header.labels, plan.unknown)
    gathered, offsets = Gathered({}, [TimeColumn(column) for column in plan.times], labels, words), GrowingArray()
    gathered.minutes = {c.place: GrowingArray() for c in plan.signals if c.meaning.name == "engine_hours"}
    numbers = NumberColumns(sheet.decimal_comma, plan.switches, time_places, sheet.typed_mark, careful)
    texts = [column.place for column in (*plan.times, *plan.others.values()) if column.place not in numeric]
    texts += words.signals
    rows = 0
    for batch in sheet.read(Wanted([], texts + numeric) if careful else Wanted(numeric, texts)):
        rows += len(batch[texts[0]])
        limits.check_values(rows * len(batch))
        places = list(numeric)
        for time in gathered.times:
            if time.is_written_as_numbers(batch[time.column.place]):
                places.append(time.column.place)
            else:
                time.add(batch[time.column.place])
        for place, minutes in gathered.minutes.items():
            batch[place], rest = split_hours(batch[place])
            minutes.add(rest)
        gathered.texts.add(batch)
        numbers.add({place: batch[place] for place in places})
        for name, label in labels.items():
            label.add(batch[plan.others[name].place])
        if names.UTC_OFFSET in plan.others:
            offsets.add(utc_offsets(as_text(batch[plan.others[names.UTC_OFFSET].place]).to_list()))
    if not rows:
        raise InputError("it has no rows of data")
    gathered.utc_offsets = offsets.values if len(offsets.values) else None
    return gathered, numbers


def _note_unreadable(unreadable: pl.Series, column: LogColumn, values: Floats, losses: list[Loss]) -> None:
    with_digits = unreadable.filter(unreadable.str.contains(r"\d"))
    if len(with_digits) > max(3, _UNREADABLE * np.count_nonzero(~np.isnan(values))):
        raise InputError(
            f"{column.label!r} holds cells such as {with_digits[0][:40]!r}, which are not numbers: correct them, "
            "or ignore the column with --map"
        )
    losses.append(Loss(LossKind.UNREAD_CELLS, NOT_NUMBERS, column.label, len(unreadable), unreadable[0][:40]))


def convert(
    gathered: Gathered, plan: ColumnPlan, words: Vocabulary, mapping: ColumnMap, own_names: bool, notes: list[str]
) -> dict[int, Source]:
    """Make the numbers canonical, in place, and return the source of each column that has any.

    With `own_names`, a column that has no unit and is named exactly as its channel is in the channel's unit.
    """
    numbers = gathered.numbers
    bounds = {column.place: blank_sentinels(numbers[column.place]) for column in plan.signals}
    empty = {place for place, (low, _) in bounds.items() if math.isnan(low)}
    gathered.losses += [
        Loss(LossKind.EMPTY_COLUMN, "Columns that have no values", column.label)
        for column in plan.signals
        if column.place in empty
    ]
    channels = by_channel((column for column in plan.signals if column.place not in empty), words)
    sources: dict[int, Source] = {}
    for channel, columns in channels.items():
        sources |= _written_sources(channel, columns, plan, gathered.cell_units, mapping, own_names)
    notes += canonical.settle_units(channels, sources, mapping, numbers)
    by_name: dict[str, list[Bounds]] = defaultdict(list)
    for channel, columns in channels.items():
        for place, _, _ in columns:
            by_name[channel.name].append(blank_short_sentinels(numbers[place], bounds[place], sources[place], channel))
    for channel, columns in channels.items():
        places = [column.place for column in columns]
        values = [numbers[place] for place in places]
        # A few small values among zeros are noise, not fractions.
        if (
            channel.unit == "%"
            and canonical.may_be_fractions(channel.name, by_name)
            and canonical.high_value(values) > 0.1
        ):
            sources |= {place: sources[place]._replace(scale=100.0) for place in places}
            notes.append(f"{columns[0].label!r} holds fractions of 1, which are read as percentages.")
        for place in places:
            canonical.make_canonical(numbers[place], sources[place], channel)
        source = sources[places[0]]
        if channel.unit and bounds[places[0]][1] * source.scale + source.offset > channel.possible[1]:
            canonical.check_unit(values, source, channel)
    return sources


def _written_sources(
    channel: Channel,
    columns: list[LogColumn],
    plan: ColumnPlan,
    cell_units: dict[int, str],
    mapping: ColumnMap,
    own_names: bool,
) -> dict[int, Source]:
    """The sources of those of a channel's columns whose unit is in the header or the cells, or goes without saying."""
    sources = {column.place: plan.sources[column.place] for column in columns if column.place in plan.sources}
    for place, label, _ in columns:
        if unit := cell_units.get(place):
            source = source_of(label, unit, channel, mapping)
            if source is None or sources.setdefault(place, source).unit != source.unit:
                raise InputError(f"the cells of {label!r} are in {unit}, which its header is not: correct one")
    lacking = [column for column in columns if column.place not in sources]
    if own_names and all(channel.name in column.label for column in lacking):
        for place, label, _ in lacking:
            sources[place] = source_of(label, channel.unit, channel, mapping) or Source(label, channel.unit)
    return sources
