"""The first call of any kernel imports numba and sets it up, which takes a fifth of a second."""

import numpy as np

from turbotrend.core.arrays import Floats
from turbotrend.core.compiled import brief_kernel


def start_numba() -> None:
    """Set numba up now: while another core works, or before forks that would each do it for themselves."""
    _length(np.empty(0))


@brief_kernel
def _length(values: Floats) -> int:
    return len(values)
