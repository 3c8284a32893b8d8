"""From the numbers in a column to canonical values: the unit is settled, checked and applied."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Channel
from turbotrend.core.errors import Cure, CureKind, InputError
from turbotrend.core.log import Source
from turbotrend.core.units import common_units, conversion, find_unit
from turbotrend.ingest.parsing.columns import LogColumn, source_of
from turbotrend.ingest.parsing.mapping import ColumnMap
from turbotrend.ingest.parsing.sentinels import Bounds

SAMPLE_VALUES = 2000  # enough to judge a column by
LARGEST_FRACTION = 1.5  # a value above this, under %, is surely a percentage
LEAST_FRACTION = 0.1  # a column that stays below this, under %, is noise around zero
_HOT_GAS = 330  # gas is this hot, in any unit but the coldest kelvins, only in an engine that has been lit
_IDLE_NG = 55  # %: a gas generator that is slower is still starting


def settle_units(
    by_channel: Mapping[Channel, Sequence[LogColumn]],
    sources: dict[int, Source],
    mapping: ColumnMap,
    numbers: Mapping[int, Floats],
) -> list[str]:
    """Add to `sources` each column that has no unit yet: it takes its sibling's, or the only one possible.

    `sources` and `numbers` are by place; a stream has no `numbers` yet. Returns a note on each unit that was taken.
    """
    notes, questions = [], {}
    for channel, columns in by_channel.items():
        lacking = [column for column in columns if column.place not in sources]
        if not lacking:
            continue
        units = sorted({sources[column.place].unit for column in columns if column.place in sources})
        why = "as another engine's is"
        if len(units) != 1:
            high = high_value([numbers[column.place] for column in lacking if column.place in numbers])
            units, why = possible_units(channel, high), "the only unit that its values allow"
        if len(units) != 1:
            choice = f"could be {' or '.join(units)}" if units else f"is not plausible as {channel.unit}"
            questions[channel.name] = f"{' and '.join(repr(column.label) for column in lacking)} {choice}"
            continue
        for place, label, _ in lacking:
            sources[place] = source_of(label, units[0], channel, mapping) or Source(label, units[0])
            notes.append(f"{label!r} is taken to be in {units[0]}, {why}.")
    if questions:
        raise InputError(
            f"units are missing, and the values don't settle them: {'; '.join(questions.values())}. Add them to the "
            "headers, or say what they are",
            Cure(CureKind.MAP, f'{next(iter(questions))} = "..."', "units"),
        )
    return notes


def make_canonical(written: Floats, source: Source, channel: Channel) -> None:
    """Convert in place."""
    if channel.is_switch:
        np.sign(np.abs(written), out=written)
    if source.scale != 1:
        written *= source.scale
    if source.offset:
        written += source.offset


def thinned(values: Floats) -> Floats:
    """About `SAMPLE_VALUES` of them, evenly spread. The stride is odd, so as not to keep missing a slower channel."""
    return values[:: len(values) // SAMPLE_VALUES | 1]


def sample(values: Floats) -> Floats:
    """Some of the values that are not missing, evenly spread."""
    some = thinned(values)
    some = some[~np.isnan(some)]
    return some if len(some) else values[~np.isnan(values)]


def high_value(columns: Sequence[Floats]) -> float:
    """What a channel reads at high power, by the highest of its columns; NaN if they are empty."""
    highs = [np.quantile(some, 0.9) for some in map(sample, columns) if len(some)]
    return float(max(highs, default=np.nan))


def possible_units(channel: Channel, high: float) -> list[str]:
    """The units in which `high` is usual for the channel. NaN, for no values yet, rules out none."""
    low, top = channel.usual or channel.possible
    units = common_units(channel.unit)
    if channel.name == "fuel_flow":
        units += ["l/h", "gal/h"]
    factors = {unit: conversion(unit, channel.unit) or (1.0, 0.0) for unit in units}
    return [
        unit
        for unit, (scale, offset) in factors.items()
        if not (high * scale + offset < low or high * scale + offset > top)
    ]


def may_be_fractions(channel: str, bounds: Mapping[str, Sequence[Bounds]]) -> bool:
    """Whether a channel headed % moves only within fractions of 1. `bounds` are those of each channel's columns.

    An engine that is stopped or starting also reads about 1 %, so one must have run.
    """
    if not LEAST_FRACTION < highest(bounds[channel]) <= LARGEST_FRACTION or not any(
        low < high for low, high in bounds[channel]
    ):
        return False
    hottest, fastest = (highest(bounds.get(name, ())) for name in ("tgt", "ng"))
    return not (hottest <= _HOT_GAS or LARGEST_FRACTION < fastest < _IDLE_NG)


def highest(bounds: Iterable[Bounds]) -> float:
    """NaN if the columns are all empty."""
    return max((high for _, high in bounds if not math.isnan(high)), default=math.nan)


def check_unit(columns: Sequence[Floats], source: Source, channel: Channel) -> None:
    """Refuse canonical values that are too high on every engine, most of the time, yet right in another unit."""
    if any(not len(some) or np.median(some) <= channel.possible[1] for some in map(sample, columns)):
        return
    if all(np.ptp(sample(column)) == 0 for column in columns):  # pegged: a failed sensor
        return
    others = possible_units(channel, (high_value(columns) - source.offset) / source.scale)
    if others and find_unit(source.unit):
        raise InputError(
            f"{source.header!r} is too high to be in {source.unit}, and looks like {' or '.join(others)}: "
            "correct the header, or say what its unit is",
            Cure(CureKind.MAP),
        )
