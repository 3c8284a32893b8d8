"""The numbers that recorders write where they have no value."""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.channels import Channel
from turbotrend.core.log import Source

Bounds = tuple[float, float]  # the least and the most in a column, as written; NaN if it is empty

SENTINELS = (-999.0, -999.25, -999.9, -999.99, -9999.0, -9999.9, -9999.99, -99999.0, -999999.0, -32767.0, -32768.0)
HUGE = 1e30  # any number beyond this, of either sign, is a sentinel
# These could be measured too, so only logs take them for missing: the first where no value is near them, and the second
# where the channel can't read so.
_FULL_REGISTERS = (9999.0, 9999.9, 9999.99, 32767.0, 65535.0, 99999.0, 999999.0, 2147483647.0, 4294967295.0)
_SHORT_SENTINELS = (-99.0, -99.9, 999.0, 999.9)

_LOW, _HIGH = max(SENTINELS), min(_FULL_REGISTERS)
_ALL = frozenset((*SENTINELS, *_FULL_REGISTERS, *_SHORT_SENTINELS))


def may_hold_sentinels(numbers: list[float]) -> bool:
    """A test that is quick for a few numbers."""
    return not _ALL.isdisjoint(numbers) or any(map(HUGE.__lt__, map(abs, numbers)))


def blank_sentinels(written: Floats) -> Bounds:
    """Make NaN of what is a sentinel in any unit, in place. Returns the bounds of the rest."""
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


def blank_short_sentinels(written: Floats, bounds: Bounds, source: Source, channel: Channel) -> Bounds:
    """Make NaN of such as 999, in place, if the channel can't read so in its unit. Returns the bounds of the rest."""
    impossible = [
        value
        for value in _SHORT_SENTINELS
        if bounds[0] <= value <= bounds[1] and not channel.is_possible(value * source.scale + source.offset)
    ]
    if not impossible or channel.is_switch:
        return bounds
    for value in impossible:
        written[written == value] = np.nan
    return float(np.fmin.reduce(written)), float(np.fmax.reduce(written))
