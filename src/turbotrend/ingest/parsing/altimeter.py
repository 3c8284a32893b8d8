"""From what an altimeter shows to pressure altitude."""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.atmosphere import LAPSE_K_PER_M, STANDARD_PRESSURE_KPA, STANDARD_TEMP_K


def undo_altimeter_setting(altitude: Floats, setting: Floats) -> bool:
    """Make an altimeter's values, in m, into pressure altitudes, in place. False if no setting can be used.

    The setting may be in inHg, hPa or mmHg: their ranges don't meet.
    """
    ratio = np.full_like(setting, np.nan)
    for kpa in (3.386389, 0.1, 0.133322):
        share = setting * (kpa / STANDARD_PRESSURE_KPA)
        np.copyto(ratio, share, where=np.abs(share - 1) < 0.09)
    known = np.flatnonzero(~np.isnan(ratio))
    if not len(known):
        return False
    held = ratio[known[np.maximum(np.searchsorted(known, np.arange(len(ratio)), side="right") - 1, 0)]]
    altitude += STANDARD_TEMP_K / LAPSE_K_PER_M * (1 - held**0.190263)
    return True
