"""From a file's numbers as written to canonical values: codes are blanked, and units settled and applied."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np
import polars as pl

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Channel, Role
from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.log import Source
from turbotrend.ingest.losses import Loss, LossKind, coded_cells, unreadable_cells
from turbotrend.ingest.parsing import canonical
from turbotrend.ingest.parsing.columns import ColumnPlan, LogColumn, empty_column, source_of
from turbotrend.ingest.parsing.gather import Gathered
from turbotrend.ingest.parsing.mapping import ColumnMap
from turbotrend.ingest.parsing.sentinels import (
    Bounds,
    blank_lost_words,
    blank_sentinels,
    bounds_allow_sentinels,
    bounds_of,
    bounds_of_each,
    short_sentinels,
)
from turbotrend.ingest.time.typed import looks_typed

_MOST_UNREADABLE_SHARE = 0.2  # of a column's cells: more than this are not slips of the hand


def convert(
    gathered: Gathered,
    plan: ColumnPlan,
    mapping: ColumnMap,
    has_canonical_names: bool,
    seconds: Floats,
    notes: list[str],
) -> dict[int, Source]:
    """Make the numbers canonical, in place, and return the source of each column that has any, by place.

    With `has_canonical_names`, a column that has no unit and is named exactly as its channel is in the channel's
    unit. The rows' `seconds` tell a recorder, which may lose words, from a person.

    A column's least and most value decide nearly everything, so its cells get a second look only where those are odd.
    """
    numbers, losses = gathered.numbers, gathered.losses
    bounds = bounds_of_each(numbers)
    for place, channel in plan.channels.items():
        bounds[place] = _blank_non_readings(gathered, plan.numeric[place], channel, bounds[place], seconds)
    filled = tuple(place for place in plan.channels if not math.isnan(bounds[place][0]))
    channels, written = _written_sources(plan, filled, tuple(gathered.cell_units.items()), mapping, has_canonical_names)
    sources = dict(written)
    if len(sources) < len(filled):
        notes += canonical.settle_units(channels, sources, mapping, numbers)
    bounds_by_channel: dict[str, list[Bounds]] = {}
    for channel, columns in channels.items():
        bounds_by_channel[channel.name] = of_channel = []
        for place, _, _ in columns:
            codes = short_sentinels(bounds[place], sources[place], channel)
            of_channel.append(
                _blank_codes(numbers[place], codes, sources[place].header, losses) if codes else bounds[place]
            )
    for channel, columns in channels.items():
        # A few small values among zeros are noise, not fractions.
        if (
            channel.unit == "%"
            and canonical.may_be_fractions(channel.name, bounds_by_channel)
            and canonical.high_value([numbers[column.place] for column in columns]) > canonical.LEAST_FRACTION
        ):
            sources |= {place: sources[place]._replace(scale=100.0) for place, _, _ in columns}
            notes.append(f"{columns[0].label!r} holds fractions of 1, which are read as percentages.")
        floor, ceiling = channel.possible
        for place, _, _ in columns:
            source, (low, high) = sources[place], bounds[place]
            canonical.make_canonical(numbers[place], source, channel)
            if low * source.scale + source.offset < floor or high * source.scale + source.offset > ceiling:
                _note_impossible(numbers[place], source, channel, losses)
        source, (_, high) = sources[columns[0].place], bounds[columns[0].place]
        if channel.unit and high * source.scale + source.offset > ceiling:
            canonical.check_unit([numbers[column.place] for column in columns], source, channel)
    return sources


def _blank_non_readings(
    gathered: Gathered, column: LogColumn, channel: Channel, bounds: Bounds, seconds: Floats
) -> Bounds:
    """Blank what is no reading in a column, and say so. Returns the bounds of the rest."""
    written, losses = gathered.numbers[column.place], gathered.losses
    if column.place in gathered.unreadable:
        _note_unreadable(gathered.unreadable[column.place], column, written, losses)
        if channel.role is Role.FLAG:  # any of those cells may say that the light was on
            what = "Not checked where its cells are neither on nor off"
            losses[-1] = replace(losses[-1], kind=LossKind.UNREAD_COLUMN, what=what)
    if bounds_allow_sentinels(bounds):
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


def _note_unreadable(unreadable: pl.Series, column: LogColumn, values: Floats, losses: list[Loss]) -> None:
    with_digits = unreadable.filter(unreadable.str.contains(r"\d"))
    if len(with_digits) > max(3, _MOST_UNREADABLE_SHARE * np.count_nonzero(~np.isnan(values))):
        raise InputError(
            f"{column.label!r} holds cells such as {with_digits[0][:40]!r}, which are not numbers: correct them, "
            "or have the column ignored",
            Cure(CureKind.MAP, f'"{column.label}" = "ignore"', "columns"),
        )
    losses.append(unreadable_cells(column.label, len(unreadable), unreadable[0]))


def _is_a_light(column: LogColumn, written: Floats, bounds: Bounds) -> bool:
    """One light is 0 or 1, and a word of four lights is 0 or 15. If it never changes, a doubtful header tells."""
    if column.meaning.is_doubtful and bounds in ((0, 0), (1, 1), (15, 15)):
        return True
    return bounds in ((0, 1), (0, 15)) and not np.any((written > 0) & (written < bounds[1]))


def _blank_codes(written: Floats, codes: list[float], label: str, losses: list[Loss]) -> Bounds:
    """Make NaN of these `codes`, in place, and say so. Returns the bounds of the rest."""
    before = written.copy()
    written[np.isin(before, codes)] = np.nan
    _note_codes(before, written, label, losses)
    return bounds_of(written)


def _note_codes(before: Floats, after: Floats, label: str, losses: list[Loss]) -> None:
    if len(codes := before[np.isnan(after) & ~np.isnan(before)]):
        losses.append(coded_cells(label, len(codes), codes[0]))


def _note_impossible(values: Floats, source: Source, channel: Channel, losses: list[Loss]) -> None:
    """Tell of the values that no sensor gives. They stay in the log, for the sensor checks to see."""
    if len(wrong := values[(values < channel.possible[0]) | (values > channel.possible[1])]):
        what = "Values that no working sensor gives count as dropouts"
        written = (wrong[0] - source.offset) / source.scale
        losses.append(Loss(LossKind.UNREAD_CELLS, what, source.header, len(wrong), f"{written:g}"))


@lru_cache(maxsize=256)
def _written_sources(
    plan: ColumnPlan,
    filled: tuple[int, ...],
    cell_units: tuple[tuple[int, str], ...],
    mapping: ColumnMap,
    has_canonical_names: bool,
) -> tuple[dict[Channel, list[LogColumn]], dict[int, Source]]:
    """The `filled` columns by channel, and the sources of those whose unit is written or goes without saying."""
    channels, in_cells = plan.by_channel(filled), dict(cell_units)
    sources = {place: plan.sources[place] for place in filled if place in plan.sources}
    for channel, columns in channels.items():
        for place, label, _ in columns:
            if unit := in_cells.get(place):
                source = source_of(label, unit, channel, mapping)
                if source is None or sources.setdefault(place, source).unit != source.unit:
                    raise InputError(f"the cells of {label!r} are in {unit}, which its header is not: correct one")
        lacking = [column for column in columns if column.place not in sources]
        if has_canonical_names and all(channel.name in column.label for column in lacking):
            for place, label, _ in lacking:
                sources[place] = source_of(label, channel.unit, channel, mapping) or Source(label, channel.unit)
    return channels, sources
