"""After a gap in a log, nobody knows what the engine did, and so how warm its metal and its oil are."""

import numpy as np

from turbotrend.baseline.screening import BlockArrays
from turbotrend.core.arrays import Bools, Floats
from turbotrend.core.compiled import brief_kernel, piece
from turbotrend.core.regime import Regime

SHORTEST_GAP_S = 60.0
GAP_RATIO = 3.0  # to the time between the blocks before it: a slow recorder's silences are no gaps
LONGEST_SETTLING_S = 300.0  # the oil takes about so long to forget
WARM_UP_S = 900.0  # from a flight's start; the maps follow the oil through it only if they see how it began
EARLY_S = 400.0  # a gap that begins sooner than this has hidden that

# A flight's memory of its gaps: the times of its first and last blocks, the step to the last from the one before,
# when it will have settled, and the end of an early gap.
FIRST_S, LAST_S, LAST_STEP_S, SETTLED_S, MISSED_START_S = range(5)
NO_GAPS = np.array([np.nan, np.nan, np.nan, -np.inf, np.inf])


@brief_kernel
def blank_unsettled(
    residuals: Floats, blocks: BlockArrays, in_gas_path: Bools, only_steady: bool, gaps: Floats
) -> None:
    """Make NaN the `residuals` (blocks × signals) in which the baseline's dynamics can't be trusted.

    Those are all of them soon after a gap, and the oil's through a warm-up whose beginning was missed. A baseline of
    typed readings knows `only_steady` engines that have warmed up. `in_gas_path` is by channel. `gaps` is moved on.
    """
    for block in range(len(residuals)):
        now = blocks.seconds[block]
        _note_block(gaps, now)
        is_warming_up = now < gaps[FIRST_S] + WARM_UP_S
        is_unsettled = now < gaps[SETTLED_S] or (only_steady and is_warming_up)
        for engine in range(blocks.regimes.shape[1] if only_steady else 0):
            is_unsettled |= blocks.regimes[block, engine] != Regime.STEADY.value
        if is_unsettled or (is_warming_up and now >= gaps[MISSED_START_S]):
            for signal in range(residuals.shape[1]):
                if is_unsettled or not in_gas_path[signal % len(in_gas_path)]:
                    residuals[block, signal] = np.nan


@piece
def _note_block(gaps: Floats, now: float) -> None:
    """Take in the next block's time. After a gap, the engine is given as long to settle as the gap lasted."""
    step = now - gaps[LAST_S]
    if np.isnan(gaps[FIRST_S]):
        gaps[FIRST_S] = now
    if step > SHORTEST_GAP_S and step > GAP_RATIO * gaps[LAST_STEP_S]:
        gaps[SETTLED_S] = max(gaps[SETTLED_S], now + min(step, LONGEST_SETTLING_S))
        if gaps[LAST_S] < gaps[FIRST_S] + EARLY_S:
            gaps[MISSED_START_S] = min(gaps[MISSED_START_S], now)
    gaps[LAST_S], gaps[LAST_STEP_S] = now, step
