"""Telling a table that a person types, a row for each check, from a recorder's log."""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.log import FLIGHT_GAP_S

_APART_S = 60.0  # nobody writes a time more finely
_FEW_ROWS = 4  # one check of each engine
_ROWS_AT_ONCE = 8  # more to a time are a recorder's, whose clock is coarse
_LONG_GAP_SHARE = 0.2  # of the gaps between typed rows, at least so many are from one flight to another
_SAMPLE_ROWS = 2000


def looks_typed(seconds: Floats) -> bool:
    """Whether a table with these times, in any order and with NaN among them, was typed.

    A check's rows may be minutes apart, as when each engine has its own.
    """
    some = seconds[:_SAMPLE_ROWS]
    steps = some[1:] - some[:-1]
    short_steps = np.count_nonzero((steps > 0) & (steps < _APART_S))
    if len(some) > 100 and short_steps > 0.9 * len(some):  # this settles most logs, and needs no sorting
        return False
    some = some[~np.isnan(some)]
    gaps = np.diff(np.unique(some))
    if len(some) > _ROWS_AT_ONCE * (len(gaps) + 1):
        return False
    if not len(gaps):
        return True
    return bool(
        np.median(gaps) >= _APART_S and (len(gaps) < _FEW_ROWS or np.mean(gaps > FLIGHT_GAP_S) >= _LONG_GAP_SHARE)
    )
