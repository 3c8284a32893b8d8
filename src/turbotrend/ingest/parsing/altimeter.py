"""From what an altimeter shows to pressure altitude."""

import math

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.atmosphere import BAROMETRIC_EXPONENT, LAPSE_K_PER_M, STANDARD_PRESSURE_KPA, STANDARD_TEMP_K
from turbotrend.ingest.parsing import names
from turbotrend.ingest.parsing.columns import LogColumn

_KPA_IN_EACH_UNIT = (3.386389, 0.1, 0.133322)  # inHg, hPa and mmHg
_FURTHEST_FROM_STANDARD = 0.09  # as a share: no weather goes further, and the three units' ranges don't meet


def is_indicated(column: LogColumn) -> bool:
    """Whether the column is the altitude as the altimeter shows it, with the pilot's setting in it."""
    return column.meaning.name == "pressure_altitude" and column.meaning.spelling in names.INDICATED_ALTITUDES


def undo_altimeter_setting(altitude: Floats, settings: Floats, earlier_ratio: float = math.nan) -> float:
    """Make indicated altitudes, in m, into pressure altitudes, in place, by adding (T0 / L) (1 - (setting / p0)^n).

    T0, p0 and the lapse rate L are the standard atmosphere's, and n is R L / g.

    A row with no usable setting takes the one above it, or else the first. Returns the last setting's ratio to p0, to
    give as `earlier_ratio` with the next rows. If there is none, that is NaN, and the altitudes stay as they are.
    """
    ratios = np.full(1 + len(settings), np.nan)
    ratios[0] = earlier_ratio
    for kpa in _KPA_IN_EACH_UNIT:
        ratio = settings * (kpa / STANDARD_PRESSURE_KPA)
        np.copyto(ratios[1:], ratio, where=np.abs(ratio - 1) < _FURTHEST_FROM_STANDARD)
    known = np.flatnonzero(~np.isnan(ratios))
    if not len(known):
        return math.nan
    in_force = ratios[known[np.maximum(np.searchsorted(known, np.arange(1, len(ratios)), side="right") - 1, 0)]]
    altitude += STANDARD_TEMP_K / LAPSE_K_PER_M * (1 - in_force ** (1 / BAROMETRIC_EXPONENT))
    return float(ratios[known[-1]])
