"""The numbers that recorders write where they have no value."""

from collections.abc import Mapping

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Channel, Role
from turbotrend.core.log import Source
from turbotrend.core.stack import stacked

Bounds = tuple[float, float]  # the least and the most in a column, as written; NaN if it is empty

SENTINELS = (-999.0, -999.25, -999.9, -999.99, -9999.0, -9999.9, -9999.99, -99999.0, -999999.0, -32767.0, -32768.0)
HUGE = 1e30  # any number beyond this, of either sign, is a sentinel
# These could be measured too, so only logs take them for missing: the first where no value is near them, and the second
# where the channel can't read so.
_FULL_REGISTERS = (9999.0, 9999.9, 9999.99, 32767.0, 65535.0, 99999.0, 999999.0, 2147483647.0, 4294967295.0)
_SHORT_LOW, _SHORT_HIGH = -99.0, 999.0
_SHORT_SENTINELS = (_SHORT_LOW, -99.9, _SHORT_HIGH, 999.9)

# A word that a recorder loses has all its bits set: 1023, or 127.875 in steps of 1/8, perhaps printed as 127.9.
_STEPS_FROM_BITS = {0.1: 12, 2.0: 12, 4.0: 12, 8.0: 12, 0.01: 14} | {2.0**-n: max(n + 7, 8) for n in range(10)}
_ALL_ONES = frozenset(
    round((2**bits - 1) * step, digits)
    for step, fewest_bits in _STEPS_FROM_BITS.items()
    for bits in range(fewest_bits, 17)
    for digits in (1, 2, 3, 4, 10)
) - {255.0, 256.0, 511.0, 512.0}  # every start passes through these
_LEAP = 0.08  # of a lost word: no engine moves so far between two samples, from a steady run
_NEAR_SHARE = 0.02  # of a full register: a value so near it shows that it was measured
_FEW_ROWS = 20_000
_HIGHEST_NEGATIVE, _LOWEST_FULL = max(SENTINELS), min(_FULL_REGISTERS)
_EVERY_SENTINEL = frozenset((*SENTINELS, *_FULL_REGISTERS, *_SHORT_SENTINELS, *_ALL_ONES))


def may_hold_sentinels(numbers: list[float]) -> bool:
    """Whether any of a few numbers could be a sentinel."""
    return not _EVERY_SENTINEL.isdisjoint(numbers) or any(map(HUGE.__lt__, map(abs, numbers)))


def is_filler(value: float) -> bool:
    """Whether recorders fill a column with it where no sensor is fitted."""
    return value in _EVERY_SENTINEL or value == -1


def bounds_allow_sentinels(bounds: Bounds) -> bool:
    """Whether a column with these bounds could hold a sentinel, but for the short ones, which need a unit."""
    return bounds[0] <= _HIGHEST_NEGATIVE or bounds[1] >= _LOWEST_FULL or bounds[1] in _ALL_ONES


def bounds_of(written: Floats) -> Bounds:
    return float(np.fmin.reduce(written)), float(np.fmax.reduce(written))


def bounds_of_each(columns: Mapping[int, Floats]) -> dict[int, Bounds]:
    """Short columns are done in one call, and long ones with no copy."""
    if len(next(iter(columns.values()))) > _FEW_ROWS:
        return {place: bounds_of(column) for place, column in columns.items()}
    table = stacked(columns)
    lows, highs = np.fmin.reduce(table, axis=1).tolist(), np.fmax.reduce(table, axis=1).tolist()
    return dict(zip(columns, zip(lows, highs, strict=True), strict=True))


def blank_sentinels(written: Floats) -> Bounds:
    """Make NaN of what is a sentinel in any unit, in place. Returns the bounds of the rest."""
    low, high = bounds_of(written)
    if low <= _HIGHEST_NEGATIVE:
        written[np.isin(written, SENTINELS) | (written < -HUGE)] = np.nan
    if high >= _LOWEST_FULL:
        is_full = np.isin(written, _FULL_REGISTERS)
        written[written > HUGE] = np.nan
        for value in np.unique(written[is_full]):
            # An aircraft may well climb through 9,999 ft, but then it has values on the way there.
            is_near = (written > (1 - _NEAR_SHARE) * value) & (written < (1 + _NEAR_SHARE) * value)
            if not np.any(is_near & ~is_full):
                written[written == value] = np.nan
    return bounds_of(written)


def blank_lost_words(written: Floats, highest: float, channel: Channel) -> bool:
    """Make NaN of the column's `highest` value, in place, where it is all ones and is leapt to. True if it did.

    A gauge that is driven to its stop reads all ones too, and that must be kept. But it has values on the way there.
    """
    if highest not in _ALL_ONES or channel.role is Role.RECORD:
        return False
    words, others = np.flatnonzero(written == highest), np.flatnonzero(written < highest)
    if len(others):
        latest = np.searchsorted(others, words) - 1
        last, last_but_one = (written[others[np.maximum(latest - back, 0)]] for back in (0, 1))
        leap = highest - last
        words = words[(leap > _LEAP * highest) & (leap > 3 * (last - last_but_one))]
    elif channel.role is Role.AMBIENT:  # a field may lie at 1,023 m
        return False
    written[words] = np.nan
    return bool(len(words))


def short_sentinels(bounds: Bounds, source: Source, channel: Channel) -> list[float]:
    """The sentinels such as 999 that a column may hold, and that its channel can't read in its unit."""
    if bounds[0] > _SHORT_LOW and bounds[1] < _SHORT_HIGH:
        return []
    within = (value for value in _SHORT_SENTINELS if bounds[0] <= value <= bounds[1] and not channel.is_switch)
    return [value for value in within if not channel.is_possible(value * source.scale + source.offset)]
