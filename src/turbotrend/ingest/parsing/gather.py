"""Reading the columns that a plan names, batch by batch, and making their values canonical."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Channel, Role
from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.log import Source
from turbotrend.ingest import limits
from turbotrend.ingest.long_arrays import GrowingArray
from turbotrend.ingest.losses import Loss, LossKind, coded_cells, flagged_cells, unreadable_cells
from turbotrend.ingest.parsing import canonical, names
from turbotrend.ingest.parsing.columns import ColumnPlan, LogColumn, by_channel, channel_of, empty_column, source_of
from turbotrend.ingest.parsing.hours import split_hours
from turbotrend.ingest.parsing.long_table import Labels
from turbotrend.ingest.parsing.mapping import ColumnMap
from turbotrend.ingest.parsing.names import Vocabulary
from turbotrend.ingest.parsing.numbers import NumberColumns, as_text
from turbotrend.ingest.parsing.sentinels import (
    Bounds,
    blank_lost_words,
    blank_sentinels,
    bounds_of,
    is_a_code,
    may_hold_codes,
    short_sentinels,
)
from turbotrend.ingest.parsing.texts import TextColumns
from turbotrend.ingest.parsing.unread import NOT_UNDERSTOOD
from turbotrend.ingest.sources.sheet import Sheet, Wanted
from turbotrend.ingest.time.time_columns import TimeColumn, utc_offsets
from turbotrend.ingest.time.typed import looks_typed

_SPARSE = 0.02  # of a rival's values: a column with fewer is as good as empty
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
    unreadable: dict[int, pl.Series] = field(default_factory=dict)  # the cells that are no numbers
    minutes: dict[int, GrowingArray] = field(default_factory=dict)  # in hours, that a meter's cells hold besides

    @property
    def has_durations(self) -> bool:
        """Whether a meter's cells were a workbook's durations."""
        return any((rest.values >= 1).any() for rest in self.minutes.values())


def gather(sheet: Sheet, plan: ColumnPlan) -> Gathered:
    numeric = {column.place: column for column in (*plan.signals, *plan.spares)}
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
        gathered.numbers[place], unreadable, unit, flagged = numbers[place]
        if unit:
            gathered.cell_units[place] = unit
        if place in gathered.minutes:
            gathered.numbers[place] = gathered.numbers[place] + gathered.minutes[place].values
        if unreadable is not None:
            gathered.unreadable[place] = unreadable
        if flagged is not None:
            gathered.losses.append(flagged_cells(column.label, len(flagged), flagged[0]))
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
        counts[place] = 0 if low == high and is_a_code(high) else np.count_nonzero(np.abs(readings) > 0)
    most = {signal: max(counts[c.place] for c in rivals if c.signal == signal) for signal in contested}
    return frozenset(column.place for column in rivals if counts[column.place] < _SPARSE * most[column.signal])


def _read_batches(sheet: Sheet, plan: ColumnPlan, numeric: list[int], careful: bool) -> tuple[Gathered, NumberColumns]:
    """All but the numbers, and the numbers: those at the `numeric` places, and times that are written as numbers."""
    labels = {name: Labels() for name in (names.TAIL, names.ENGINE) if name in plan.others}
    time_places = {column.place for column in plan.times}
    words = TextColumns(sheet.preamble.header.labels, plan.unknown)
    times = [TimeColumn(column, sheet.days_from_1904) for column in plan.times]
    gathered, offsets = Gathered({}, times, labels, words), GrowingArray()
    gathered.minutes = {c.place: GrowingArray() for c in plan.signals if c.meaning.name == "engine_hours"}
    numbers = NumberColumns(sheet.decimal_comma, plan.switches, time_places, sheet.typed_mark, careful)
    texts = [column.place for column in (*plan.times, *plan.others.values()) if column.place not in numeric]
    # A first column with no name only counts the rows.
    unnamed = {place: 0 for place in plan.unknown if place and not sheet.preamble.header.labels[place]}
    texts += [*words.signals, *unnamed]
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
        for place in unnamed:
            unnamed[place] += int(as_text(batch[place]).str.contains(r"\d").sum())
        numbers.add({place: batch[place] for place in places})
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


def _note_unreadable(unreadable: pl.Series, column: LogColumn, values: Floats, losses: list[Loss]) -> None:
    with_digits = unreadable.filter(unreadable.str.contains(r"\d"))
    if len(with_digits) > max(3, _UNREADABLE * np.count_nonzero(~np.isnan(values))):
        raise InputError(
            f"{column.label!r} holds cells such as {with_digits[0][:40]!r}, which are not numbers: correct them, "
            "or have the column ignored",
            Cure(CureKind.MAP, f'"{column.label}" = "ignore"', "columns"),
        )
    losses.append(unreadable_cells(column.label, len(unreadable), unreadable[0]))


def convert(
    gathered: Gathered,
    plan: ColumnPlan,
    words: Vocabulary,
    mapping: ColumnMap,
    own_names: bool,
    seconds: Floats,
    notes: list[str],
) -> dict[int, Source]:
    """Make the numbers canonical, in place, and return the source of each column that has any.

    With `own_names`, a column that has no unit and is named exactly as its channel is in the channel's unit. The rows'
    `seconds` tell a recorder, which may lose words, from a person.
    """
    numbers = gathered.numbers
    bounds = {column.place: _readings(gathered, column, channel_of(column, words), seconds) for column in plan.signals}
    channels = by_channel((column for column in plan.signals if not math.isnan(bounds[column.place][0])), words)
    sources: dict[int, Source] = {}
    for channel, columns in channels.items():
        sources |= _written_sources(channel, columns, plan, gathered.cell_units, mapping, own_names)
    notes += canonical.settle_units(channels, sources, mapping, numbers)
    by_name: dict[str, list[Bounds]] = defaultdict(list)
    for channel, columns in channels.items():
        for place, label, _ in columns:
            own = bounds[place]
            if codes := short_sentinels(own, sources[place], channel):
                before = numbers[place].copy()
                numbers[place][np.isin(before, codes)] = np.nan
                own = bounds_of(numbers[place])
                _note_codes(before, numbers[place], label, gathered.losses)
            by_name[channel.name].append(own)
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
            source = sources[place]
            canonical.make_canonical(numbers[place], source, channel)
            low, high = bounds[place]
            if (
                low * source.scale + source.offset < channel.possible[0]
                or high * source.scale + source.offset > channel.possible[1]
            ):
                _note_impossible(numbers[place], source, channel, gathered.losses)
        source = sources[places[0]]
        if channel.unit and bounds[places[0]][1] * source.scale + source.offset > channel.possible[1]:
            canonical.check_unit(values, source, channel)
    return sources


def _readings(gathered: Gathered, column: LogColumn, channel: Channel, seconds: Floats) -> Bounds:
    """Blank what is no reading in a column, and say so. Returns the bounds of the rest."""
    written, losses = gathered.numbers[column.place], gathered.losses
    if column.place in gathered.unreadable:
        _note_unreadable(gathered.unreadable[column.place], column, written, losses)
        if channel.role is Role.FLAG:  # any of those cells may say that the light was on
            what = "Not checked where its cells are neither on nor off"
            losses[-1] = replace(losses[-1], kind=LossKind.UNREAD_COLUMN, what=what)
    bounds = bounds_of(written)
    if may_hold_codes(bounds):
        before = written.copy()
        bounds = blank_sentinels(written)
        if not looks_typed(seconds) and blank_lost_words(written, bounds[1], channel):
            bounds = bounds_of(written)
        _note_codes(before, written, column.label, losses)
    if math.isnan(bounds[0]):
        losses.append(empty_column(column))
    elif not column.meaning.unit and channel.role is Role.RESPONSE and _is_a_light(column, written, bounds):
        losses.append(
            Loss(LossKind.UNREAD_COLUMN, "Not read, as it is only ever on or off, like a light", column.label)
        )
        return math.nan, math.nan
    return bounds


def _is_a_light(column: LogColumn, written: Floats, bounds: Bounds) -> bool:
    """One light is 0 or 1, and a word of four lights is 0 or 15. If it never changes, a doubtful header tells."""
    if column.meaning.is_doubtful and bounds in ((0, 0), (1, 1), (15, 15)):
        return True
    return bounds in ((0, 1), (0, 15)) and not np.any((written > 0) & (written < bounds[1]))


def _note_codes(before: Floats, after: Floats, label: str, losses: list[Loss]) -> None:
    if len(codes := before[np.isnan(after) & ~np.isnan(before)]):
        losses.append(coded_cells(label, len(codes), codes[0]))


def _note_impossible(values: Floats, source: Source, channel: Channel, losses: list[Loss]) -> None:
    """They stay in the log, for the sensor checks to see."""
    if len(wrong := values[(values < channel.possible[0]) | (values > channel.possible[1])]):
        what, written = (
            "Values that no working sensor gives count as dropouts",
            (wrong[0] - source.offset) / source.scale,
        )
        losses.append(Loss(LossKind.UNREAD_CELLS, what, source.header, len(wrong), f"{written:g}"))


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
