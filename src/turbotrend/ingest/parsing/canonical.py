"""From the numbers in a column to canonical values: sentinels go, and the unit is settled and applied."""

from collections.abc import Sequence

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Channel
from turbotrend.core.errors import InputError
from turbotrend.core.log import Source
from turbotrend.core.units import common_units, conversion, find_unit
from turbotrend.ingest.parsing.cells import HUGE, SENTINELS

SAMPLE = 2000  # values: enough to judge a column by
_FULL_REGISTERS = (9999.0, 9999.9, 9999.99, 32767.0, 65535.0, 99999.0, 999999.0, 2147483647.0, 4294967295.0)
_LOW, _HIGH = max(SENTINELS), min(_FULL_REGISTERS)
_MAYBE_MEASURED = (-99.0, -99.9, 999.0, 999.9)  # sentinels only where the channel can't read so


_MAYBE_SENTINELS = frozenset((*SENTINELS, *_FULL_REGISTERS, *_MAYBE_MEASURED))


def are_plain(numbers: list[float]) -> bool:
    """Whether a few numbers surely hold no sentinel."""
    return _MAYBE_SENTINELS.isdisjoint(numbers) and not any(map(HUGE.__lt__, map(abs, numbers)))


def blank_sentinels(written: Floats) -> tuple[float, float]:
    """Make NaN of what stands for "no value" in any unit, in place. Returns the least and most of the rest."""
    low, high = np.fmin.reduce(written), np.fmax.reduce(written)
    if low > _LOW and high < _HIGH:
        return float(low), float(high)
    if low <= _LOW:
        written[np.isin(written, SENTINELS) | (written < -HUGE)] = np.nan
    if high >= _HIGH:
        is_full = np.isin(written, _FULL_REGISTERS)
        written[written > HUGE] = np.nan
        for value in np.unique(written[is_full]):
            # An aircraft may well climb through 9,999 ft, but then it has values on the way there.
            if not np.any(~is_full & (written > 0.98 * value) & (written < 1.02 * value)):
                written[written == value] = np.nan
    return float(np.fmin.reduce(written)), float(np.fmax.reduce(written))


def make_canonical(written: Floats, bounds: tuple[float, float], source: Source, channel: Channel) -> None:
    """Convert in place. `bounds` are from `blank_sentinels`."""
    if channel.is_switch:
        np.sign(np.abs(written), out=written)
        return
    for value in _MAYBE_MEASURED:
        if bounds[0] <= value <= bounds[1] and not channel.is_possible(value * source.scale + source.offset):
            written[written == value] = np.nan
    if source.scale != 1:
        written *= source.scale
    if source.offset:
        written += source.offset


def sample(values: Floats) -> Floats:
    """Some of the values, evenly spread. The stride is odd, so as not to keep missing a slower channel."""
    some = values[:: len(values) // SAMPLE | 1]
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


def unit_question(labels: Sequence[str], channel: Channel, units: Sequence[str]) -> str:
    choice = f"could be {' or '.join(units)}" if units else f"is not plausible as {channel.unit}"
    return f"{' and '.join(map(repr, labels))} {choice}"


def ask_for_units(questions: dict[str, str]) -> InputError:
    name = next(iter(questions))
    return InputError(
        f"units are missing, and the values don't settle them: {'; '.join(questions.values())}. Add them to the "
        f'headers, or give them with --map, as in {name} = "..." under [units] (see inspect --write-map)'
    )


def is_fraction(columns: Sequence[Floats], bounds: Sequence[tuple[float, float]], running: bool) -> bool:
    """Whether columns headed % hold fractions of 1. A stopped engine also reads about 1 %, hence `running`."""
    if not running or any(high > 1.5 for _, high in bounds if high < 999):
        return False
    return 0.1 < high_value(columns) <= 1.5 and any(low < high for low, high in bounds)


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
            "correct the header, or give its unit with --map"
        )
